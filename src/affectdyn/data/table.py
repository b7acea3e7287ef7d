"""A rectangle of cells with named columns, whatever it was read from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Ints
from affectdyn.data import cells
from affectdyn.data.wording import find_column, folded, option
from affectdyn.errors import DataError
from affectdyn.text import counted, listed, quoted

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, pd.Series]
    numbers: Ints
    """Each row's number as the user sees it."""
    notes: tuple[str, ...] = ()
    faults: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    comma_seen: bool = False
    """Whether the file writes decimal commas."""
    beside: "Table | None" = None
    """A table of persons that was pasted beside this one."""

    def find(self, name: str, place: str = "The data") -> str:
        found = find_column(name, self.columns, place)
        if found in self.faults:
            raise DataError(self.faults[found])
        return found

    def take(self, rows: Any) -> "Table":
        columns = {name: column.iloc[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, numbers=self.numbers[rows])

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def blank(self, rows: Ints) -> Bools:
        """Which of `rows` hold nothing at all."""
        blank = np.ones(len(rows), dtype=bool)
        for column in self.columns.values():
            blank[blank] = cells.empty(column.iloc[rows[blank]])
        return blank


def table_from(
    header: Sequence[object], columns: Sequence[pd.Series], numbers: Ints, id: str | None
) -> Table:
    """Name the columns, leaving out those without a name, such as row numbers."""
    named = [(name, column) for name, column in zip(map(_name, header), columns, strict=True) if name]
    if not named or not len(numbers):
        raise DataError("The data have no rows or no named columns; check that the export is complete.")
    own, beside = _split_off_persons(named, id)
    table = _without_summaries(_by_name(own, numbers), id)
    if not beside:
        return table
    note = f"The columns from the second {quoted(beside[0][0])} on are a table of persons, joined by id."
    return replace(table, beside=_by_name(beside, numbers)).noting(note)


def _name(cell: object) -> str:
    return "" if cell is None or cell != cell else cells.spelled(cell)


def _by_name(named: Sequence[tuple[str, pd.Series]], numbers: Ints) -> Table:
    columns: dict[str, pd.Series] = {}
    faults = {}
    for name, column in named:
        if name in columns and not _same(columns[name], column):
            faults[name] = f"Two different columns are named {quoted(name)}; rename one of them."
        columns.setdefault(name, column)
    return Table(columns, numbers, faults=faults)


def _same(one: pd.Series, other: pd.Series) -> bool:
    first, second = cells.words(one), cells.words(other)
    return first.levels == second.levels and np.array_equal(first.codes, second.codes)


def _split_off_persons(named: list[tuple[str, pd.Series]], id: str | None) -> tuple[Any, Any]:
    """Split at a second id column that lists each person once: its rows are not the rows beside it."""
    places = [at for at, (name, _) in enumerate(named) if id is not None and folded(name) == folded(id)]
    if len(places) == 2:
        first, second = (cells.words(named[at][1]) for at in places)
        listed_once = (second.codes >= 0).sum() == len(second.levels) < (first.codes >= 0).sum()
        right = named[places[1] :]
        if listed_once and all(cells.empty(column)[second.codes < 0].all() for _, column in right):
            return named[: places[1]], right
    return named, []


def _without_summaries(table: Table, id: str | None) -> Table:
    """Drop last rows that a spreadsheet user added to total or average the columns."""
    labels = [
        column
        for at, (name, column) in enumerate(table.columns.items())
        if at == 0 or folded(name) == folded(id)
    ]
    rows = np.arange(max(len(table.numbers) - 10, 0), len(table.numbers))
    rows = rows[~table.blank(rows)]
    summaries: list[int] = []
    for row in rows[:0:-1]:
        if not any(folded(column.iloc[row]).rstrip(":") in _SUMMARIES for column in labels):
            break
        summaries.insert(0, row)
    # A label that many rows carry is somebody's id or a category.
    if not summaries or len(summaries) > 3:
        return table
    note = f"Dropped the totals below the data (row {listed(table.numbers[summaries])})."
    return table.take(slice(summaries[0])).noting(note)


def from_wide(table: Table, outcome: str, design: Sequence[str]) -> tuple[Table, str]:
    """Stack a table with one column a person. Returns it with the name of its new id column."""
    persons = [table.find(name) for name in table.columns if name not in design]
    if not persons or outcome in design:
        raise DataError(f"{option('wide')} needs a new name for the scores, and a column for each person.")
    rows = np.tile(np.arange(len(table.numbers)), len(persons))
    id = "id" if "id" not in (outcome, *design) else "id of person"
    columns = {name: table.columns[name].iloc[rows] for name in design} | {
        id: pd.Series(pd.Categorical(persons).repeat(len(table.numbers))),
        outcome: pd.concat([table.columns[name] for name in persons]),
    }
    note = (
        f"Each of {counted(len(persons), 'column')} ({listed(map(quoted, persons))}) is one person's series."
    )
    return replace(table, columns=columns, numbers=table.numbers[rows]).noting(note), id
