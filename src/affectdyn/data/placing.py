"""From the rows of a table to the occasions of a study."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Ints
from affectdyn.data import repeats
from affectdyn.data.column import Column
from affectdyn.data.grid import Grid
from affectdyn.data.layout import lay_out
from affectdyn.data.members import shared, side_by_side
from affectdyn.data.rows import Rows
from affectdyn.data.schedule import schedule_of
from affectdyn.data.selection import Where, matching, placeable
from affectdyn.data.table import Table
from affectdyn.data.timeline import Timeline, changes, sort_key, stable_order
from affectdyn.data.timing import Timing, read_times, timed
from affectdyn.errors import DataError
from affectdyn.text import counted, listed, quoted


class Placed(NamedTuple):
    grid: Grid
    columns: dict[str, Column]
    shared: dict[str, Column]
    """With members, the columns that hold one value for the whole dyad."""
    notes: list[str]


def place(
    table: Table,
    rows: Rows,
    columns: Mapping[str, Column],
    design: Mapping[str, Column],
    timing: Timing,
    where: Where,
    duplicates: str,
) -> Placed:
    """Put each row on its occasion. `design` holds, by role, the columns that say whose it is and when."""
    line, notes = _timeline(table, rows, design, timing, where)
    key = line.occasion_key()
    member = design.get("member")
    own_key = key if member is None else sort_key(key, member.words.codes[line.row])
    if (own_key[1:] < own_key[:-1]).any():
        order = stable_order(own_key)
        line, own_key = line.take(order), own_key[order]
        key = own_key if member is None else key[order]
    data = {
        name: column
        for name, column in columns.items()
        if name not in {part.name for part in design.values()}
    }
    keep, dropped = repeats.resolve(own_key, line.row, data, design, duplicates)
    if keep is not None:
        if not keep.any():
            raise DataError(
                "Every row conflicts with another for its occasion; check the columns of the design."
            )
        line, key = line.take(keep), key[keep]
    notes += dropped
    wide: dict[str, Column] = {}
    if member is not None:
        wide, said = side_by_side(data, member, line.row, changes(key))
        line, notes = line.take(changes(key)), notes + said
    schedule = schedule_of(line, timing)
    grid = lay_out(line, schedule, rows.ids, timing)
    placed = rows.keeping(line.row)
    own = {
        name: replace(column, rows=placed) for name, column in columns.items() if not wide or name not in data
    }
    return Placed(
        grid, wide | own, shared(data) if wide else {}, [schedule.note, *notes, *_left_out(rows, grid)]
    )


def _timeline(
    table: Table, rows: Rows, design: Mapping[str, Column], timing: Timing, where: Where
) -> tuple[Timeline, list[str]]:
    passed, notes = matching(table, where)
    groups = {role: design[role].words.codes for role in ("period", "member") if role in design}
    empty = {design[role].name: codes < 0 for role, codes in groups.items()}
    id = design["id"].name if "id" in design else None
    if id is not None:
        empty = {id: rows.owner < 0} | empty
    found, timeless, read_as = read_times(timing, passed & (rows.owner >= 0))
    kept, dropped = placeable(table, passed, empty | timeless, id)
    series = sort_key(rows.owner, groups["period"]) if "period" in groups else rows.owner
    line = Timeline(np.arange(len(kept)), rows.owner, series)
    if timing.columns:
        line, said = timed(line if kept.all() else line.take(kept), found, timing)
        return line, [*read_as, *said, *notes, *dropped]
    # Rows that were filtered out still take their turn, so that no lag reaches across them.
    line = replace(
        line, count=_turns(series if "member" not in groups else sort_key(series, groups["member"]))
    )
    kept, said = _inner_rows(table, kept) if id is None else (kept, [])
    return line.take(kept), [*notes, *dropped, *said]


def _turns(series: Ints) -> np.ndarray:
    return pd.Series(series).groupby(series).cumcount().to_numpy(np.float64)


def _inner_rows(table: Table, kept: Bools) -> tuple[Bools, list[str]]:
    """In one series without times, an empty row between others is a skipped occasion."""
    filled = ~table.blank(np.arange(len(kept)))
    if not (filled & kept).any():
        raise DataError("The data have only empty rows; check that the export is complete.")
    first, last = np.flatnonzero(filled)[[0, -1]]
    empty = np.flatnonzero(~filled[first:last]) + first
    note = (
        f"Took {counted(len(empty), 'empty row')} ({Rows(table.numbers).named(empty)}) as skipped occasions."
    )
    return kept & filled, [note] if len(empty) else []


def _left_out(rows: Rows, grid: Grid) -> list[str]:
    lost = [person for person in rows.ids if person not in grid.places]
    return (
        [f"Dropped {counted(len(lost), 'person')} ({listed(map(quoted, lost))}): no row is left."]
        if lost
        else []
    )
