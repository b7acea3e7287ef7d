"""CSV, TSV and Mplus text files."""

import csv
import re
import warnings
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from affectdyn.data import cells
from affectdyn.data.header import HEAD_ROWS, Request, given_header, header_row
from affectdyn.data.table import Table, table_from
from affectdyn.data.wording import folded
from affectdyn.errors import DataError
from affectdyn.text import visible

_SPACES = " "


def read_delimited(path: Path, request: Request) -> Table:
    encoding = _encoding(path)
    with path.open(encoding=encoding) as text:
        lines = list(islice(text, HEAD_ROWS))
    separator = _separator(lines, request)
    head = _split(lines, separator)
    at = header_row(head, request)
    start, rows = (0, head) if at is None else (at + 1, head[at:])
    header = given_header(request, _filled_width(rows)) if request.names else rows[0]
    width = max(len(header), *map(len, rows))
    body = "".join(lines[start:])
    decimal = request.decimal or ("," if separator == ";" and re.search(r"\d,\d", body) else ".")
    frame = _parse(
        path,
        encoding,
        start,
        sep=r"\s+" if separator == _SPACES else separator,
        names=range(width),
        dtype={
            place: object
            for place, name in enumerate(header)
            if request.id and folded(name) == folded(request.id)
        },
        decimal=decimal,
        skipinitialspace=f"{separator} " in body,
    )
    numbers = np.arange(start + 1, start + 1 + len(frame))
    for place in range(len(header), width):
        if not (empty := cells.empty(frame[place])).all():
            raise _too_many_cells(numbers[~empty][0])
    table = table_from(header, [frame[place] for place in range(len(header))], numbers, request.id)
    return replace(table, comma_seen=decimal == ",")


def _encoding(path: Path) -> str:
    # The threshold is for how odd the text may look; a table of numbers and signs looks very odd.
    match = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None or "\0" in str(match):
        raise DataError(
            f"{visible(path)} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV (UTF-8)."
        )
    return "utf-8-sig" if match.bom and match.encoding == "utf_8" else match.encoding.replace("_", "-")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator == _SPACES:
        lines = [line.strip().replace("\t", " ") for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _filled_width(rows: list[list[str]]) -> int:
    return max(place + 1 for row in rows for place, cell in enumerate(row) if cell.strip())


def _separator(lines: list[str], request: Request) -> str:
    """The separator that reveals the columns the user named, or else splits most rows alike."""
    expected = set(map(folded, request.expected))

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for row in _split(lines, separator) if row]
        named = max((len(expected & set(map(folded, row))) for row in rows if len(row) > 1), default=0)
        alike = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        if separator == _SPACES:
            # Dates and sentences hold spaces too, so these count only if nothing else splits the rows.
            return named, int(2 * alike > len(rows))
        # Under a header with one name, a comma is a decimal comma.
        return named, alike if separator != "," or not _one_column(lines) else -1

    return max(["\t", ";", ",", "|", _SPACES], key=merit)


def _one_column(lines: list[str]) -> bool:
    return "," not in "".join(lines[:1]) and all(
        re.fullmatch(r"(-?\d+(,\d+)?)?\s*", line) for line in lines[1:]
    )


def _parse(path: Path, encoding: str, start: int, **dialect: Any) -> pd.DataFrame:
    try:
        # Python's own newline handling: pandas' `skiprows` loses a row after an old Mac line end.
        with path.open(encoding=encoding) as text, warnings.catch_warnings():
            list(islice(csv.reader(text, delimiter=dialect["sep"][-1]), start))
            # Columns that mix numbers and words are sorted out when they are used.
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                text,
                header=None,
                index_col=False,
                keep_default_na=False,
                na_values=cells.BLANKS,
                skip_blank_lines=False,
                **dialect,
            )
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(int(found[1]) + start) from error
        if found := re.search(r"inside string starting at row (\d+)", str(error)):
            row = int(found[1]) + start + 1
            raise DataError(f"A quotation mark in row {row} is never closed; close or remove it.") from error
        raise


def _too_many_cells(row: int) -> DataError:
    return DataError(
        f"Row {row} has more cells than the header has names; name every column, and put "
        "quotes around a cell that holds the separator."
    )
