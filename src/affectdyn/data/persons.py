"""Traits from a second table, joined by id and never by position."""

from collections.abc import Sequence

import numpy as np

from affectdyn.data import cells
from affectdyn.data.rows import Rows
from affectdyn.data.table import Table
from affectdyn.data.wording import folded
from affectdyn.errors import DataError
from affectdyn.text import counted, listed, quoted

PLACE = " of the persons table"


def person_rows(table: Table, id: str, ids: Sequence[str]) -> tuple[Rows, list[str]]:
    """Whose each row of the persons table is, and a note on persons that it lacks."""
    found = cells.words(table.columns[id])
    places = {person: at for at, person in enumerate(ids)}
    owner = found.spread(np.array([places.get(level, -1) for level in found.levels], dtype=np.int64), -1)
    listed_ids = set(found.levels)
    absent = [person for person in ids if person not in listed_ids]
    _check_spelling(id, absent, [level for level in found.levels if level not in places])
    if len(absent) == len(ids):
        raise DataError(
            f"No id in column {quoted(id)}{PLACE} ({listed(map(quoted, found.levels))}) is in the data "
            f"({listed(map(quoted, ids))}); use the same ids in both."
        )
    note = (
        f"The persons table has no row for {counted(len(absent), 'person')} ({listed(map(quoted, absent))})."
    )
    return Rows(table.numbers, tuple(ids), owner, place=PLACE), [note] if absent else []


def _check_spelling(id: str, absent: list[str], unclaimed: list[str]) -> None:
    """A spreadsheet that turned 007 into 7 would otherwise cost those persons their traits."""

    def loosely(person: str) -> str:
        return folded(person).lstrip("0").removesuffix(".0")

    near = {loosely(person): person for person in unclaimed}
    for person in absent:
        if loosely(person) in near:
            raise DataError(
                f"Column {quoted(id)} has {quoted(person)} in the data but {quoted(near[loosely(person)])} "
                "in the persons table, and ids are compared as text; spell them alike."
            )
