"""Long dyad data: one column for each member, side by side on shared occasions."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from affectdyn.arrays import Bools, Ints
from affectdyn.data.column import Column
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.text import counted, listed, quoted

MAX_MEMBERS = 10


def side_by_side(
    columns: Mapping[str, Column], member: Column, rows: Ints, new_occasion: Bools
) -> tuple[dict[str, Column], list[str]]:
    """Each column once for each member. `rows` are in order, and `new_occasion` marks where one begins."""
    codes, where = member.words.codes, member.rows
    present = np.unique(codes[rows])
    roles = [member.words.levels[code] for code in present]
    _check(member, roles, new_occasion)
    # The grid knows each occasion by its first row.
    first_row = rows[new_occasion][np.cumsum(new_occasion) - 1]
    wide: dict[str, Column] = {}
    members_in = np.zeros(len(where.ids), dtype=np.int64)
    for code, role in zip(present, roles, strict=True):
        own = codes[rows] == code
        records = np.full(len(codes), -1)
        records[first_row[own]] = rows[own]
        members_in[np.unique(where.owner[rows[own]])] += 1
        view = replace(
            where.keeping(rows[own]), owner=np.where(codes == code, where.owner, -1), records=records
        )
        for name, column in columns.items():
            if (new := f"{name}_{role}") in wide or new in columns:
                raise DataError(
                    f"The members' column {quoted(new)} would be there twice; rename {quoted(name)}."
                )
            wide[new] = replace(column, name=new, rows=view)
    example = listed(quoted(f"{next(iter(columns), 'y')}_{role}") for role in roles)
    notes = [f"Each member in {quoted(member.name)} has columns of their own, such as {example}."]
    if lone := [where.ids[at] for at in np.flatnonzero((members_in > 0) & (members_in < len(roles)))]:
        notes.append(f"A member is absent from {counted(len(lone), 'dyad')} ({listed(map(quoted, lone))}).")
    return wide, notes


def shared(columns: Mapping[str, Column]) -> dict[str, Column]:
    """The columns that hold a trait of the dyad, such as the length of the relationship."""
    found = {}
    for name, column in columns.items():
        with suppress(DataError):
            if column.trait.notna().any():
                found[name] = column
    return found


def _check(member: Column, roles: list[str], new_occasion: Bools) -> None:
    if not 2 <= len(roles) <= MAX_MEMBERS:
        raise DataError(
            f"Column {quoted(member.name)} has {counted(len(roles), 'value')} "
            f"({listed(map(quoted, roles))}); {option('member')} takes the 2 to {MAX_MEMBERS} roles that "
            "recur in every dyad, such as 'wife' and 'husband'."
        )
    if np.mean(~new_occasion) < 0.1:
        raise DataError(
            f"The members in {quoted(member.name)} hardly ever share an occasion; check that {option('id')} "
            f"names the dyad, and match their answers with {option('day')} and {option('beep')}."
        )
