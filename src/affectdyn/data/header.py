"""Finding the row that names the columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from affectdyn.data import cells
from affectdyn.data.wording import folded, option
from affectdyn.errors import DataError
from affectdyn.text import counted

HEAD_ROWS = 100


@dataclass(frozen=True)
class Request:
    """What the user said that helps to find the table in a file."""

    id: str | None = None
    expected: tuple[str, ...] = ()
    """Columns that the header must name."""
    names: tuple[str, ...] = ()
    sheet: str | None = None
    decimal: str | None = None
    numbered_header: bool = False


def header_row(head: Sequence[Sequence[str]], request: Request) -> int | None:
    """The row that names the columns, below any titles; None if the data start at once."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head]
    if not any(filled):
        raise DataError("The file is empty; check that the export is complete.")
    widest = max(map(len, filled))
    wide = [at for at, row in enumerate(filled) if 2 * len(row) > widest]
    if request.names:
        first = next(at for at, row in enumerate(filled) if row)
        return None if any(map(_is_number, filled[first])) else wide[0]
    expected = set(map(folded, request.expected))
    if naming := [at for at, row in enumerate(filled) if expected and expected <= set(map(folded, row))]:
        return max(naming, key=lambda at: len(filled[at]))
    data = next((at for at in wide if any(map(_is_number, filled[at]))), len(filled))
    if above := [at for at in wide if at < data]:
        return max(above, key=lambda at: len(filled[at]))
    if (
        all(_is_number(cell) or cell in cells.BLANKS for cell in filled[wide[0]])
        and not request.numbered_header
    ):
        raise DataError(
            f"Row {wide[0] + 1} holds numbers, not column names; name the columns with {option('names')}."
        )
    return wide[0]


def given_header(request: Request, width: int) -> list[str]:
    if len(request.names) != width:
        raise DataError(
            f"{option('names')} lists {counted(len(request.names), 'name')} but the data have "
            f"{counted(width, 'column')}; give one name a column."
        )
    return list(request.names)


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?", cell, re.IGNORECASE) is not None
