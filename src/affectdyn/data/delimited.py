"""CSV, TSV and Mplus text files."""

import csv
import io
import re
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from affectdyn.data import cells
from affectdyn.data.table import Request, Table, given_header, header_row, table_from
from affectdyn.data.wording import folded
from affectdyn.errors import DataError
from affectdyn.text import listed, visible

HEAD_ROWS = 100
_SPACES = " "


def read_delimited(path: Path, request: Request) -> Table:
    decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise DataError(
            f"{visible(path)} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV (UTF-8)."
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    lines = list(islice(io.StringIO(text[: 2**22]), HEAD_ROWS))
    separator = _separator(lines, request)
    head, ends = _split(lines, separator)
    at = header_row(head, request)
    start = 0 if at is None else at + 1
    width = max(map(len, head[at or 0 :]))
    header = given_header(request, _filled_width(head[at or 0 :])) if request.names else head[start - 1]
    commas = separator == ";" and re.search(r"\d,\d", "".join(lines[ends[start] :]))
    ids = [place for place, name in enumerate(header) if request.id and folded(name) == folded(request.id)]
    body = text[sum(map(len, lines[: ends[start]])) :].encode()
    frame = _parse(
        body, separator, max(width, len(header)), ids, request.decimal or ("," if commas else "."), start
    )
    numbers = np.arange(len(frame)) + start + 1
    for place in range(len(header), width):
        if not (empty := cells.empty(frame[place])).all():
            raise _too_many_cells(listed(numbers[~empty], (~empty).sum()))
    return table_from(header, [frame[place] for place in range(len(header))], numbers, request.id)


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The cells of each row, and how many lines lie before each row."""
    if separator == _SPACES:
        lines = [line.strip().replace("\t", " ") for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(row, reader.line_num) for row in reader]
    return [row for row, _ in rows], [0, *(end for _, end in rows)]


def _filled_width(rows: list[list[str]]) -> int:
    return max(place + 1 for row in rows for place, cell in enumerate(row) if cell.strip())


def _separator(lines: list[str], request: Request) -> str:
    """The separator that reveals the columns the user named, or else splits most rows alike."""
    expected = set(map(folded, request.expected))

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for row in _split(lines, separator)[0] if row]
        named = max((len(expected & set(map(folded, row))) for row in rows if len(row) > 1), default=0)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        alike = max(widths.values(), default=0)
        if separator == _SPACES:
            # Dates and sentences hold spaces too, so these count only if nothing else splits the rows.
            return named, int(2 * alike > len(rows) and not re.search(r"[,;|]", lines[-1]))
        # A comma in all rows but the header of a single column is a decimal comma.
        if (
            separator == ","
            and all(re.fullmatch(r"(-?\d+(,\d+)?)?\s*", line) for line in lines[1:])
            and not request.names
        ):
            return named, alike if rows and len(rows[0]) > 1 else -1
        return named, alike

    return max(["\t", ";", ",", "|", _SPACES], key=merit)


def _parse(
    body: bytes, separator: str, width: int, ids: list[int], decimal: str, skipped: int
) -> pd.DataFrame:
    try:
        with warnings.catch_warnings():
            # Columns that mix numbers and words are sorted out when they are used.
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if separator == _SPACES else separator,
                header=None,
                names=range(width),
                index_col=False,
                dtype=dict.fromkeys(ids, object),
                decimal=decimal,
                keep_default_na=False,
                na_values=cells.BLANKS,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(str(int(found[1]) + skipped)) from error
        if found := re.search(r"inside string starting at row (\d+)", str(error)):
            row = int(found[1]) + skipped + 1
            raise DataError(f"A quotation mark in row {row} is never closed; close or remove it.") from error
        raise


def _too_many_cells(rows: str) -> DataError:
    return DataError(
        f"Row {rows} has more cells than the header has names; name every column, and put "
        "quotes around a cell that holds the separator."
    )
