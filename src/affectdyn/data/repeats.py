"""Several rows for one occasion."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Ints
from affectdyn.data import cells
from affectdyn.data.column import Column
from affectdyn.data.rows import Rows
from affectdyn.data.timeline import changes
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.text import counted, listed, quoted

DUPLICATE_RULES = {
    "stop": "",
    "first": "keeping the first of the fullest rows",
    "last": "keeping the last of the fullest rows",
    "drop": "keeping none of them",
}


def resolve(
    key: Ints, rows: Ints, columns: Mapping[str, Column], design: Mapping[str, Column], rule: str
) -> tuple[Bools | None, list[str]]:
    """Which of `rows`, sorted by `key` and then in file order, to keep; None for all."""
    new = changes(key)
    if new.all():
        return None, []
    involved = np.flatnonzero(~(new & np.append(new[1:], True)))
    content = {name: column.comparable(rows[involved]) for name, column in columns.items()}
    frame = pd.DataFrame(dict(enumerate([key[involved], *content.values()])))
    copy = frame.duplicated().to_numpy()
    where = next(iter(design.values())).rows
    keep = np.ones(len(key), dtype=bool)
    keep[involved[copy]] = False
    notes = [_dropped(where, rows[involved[copy]], "exact duplicates")] if copy.any() else []
    frame = frame[~copy]
    frame = frame[frame.duplicated(0, keep=False)]
    if frame.empty:
        return keep, notes
    if rule == "stop":
        raise _conflict(frame, rows[involved], list(content), design, where)
    losers = involved[_losers(frame, rule)]
    keep[losers] = False
    reason = f"conflicting rows for one occasion, {DUPLICATE_RULES[rule]}, by {option('duplicates', rule)}"
    return keep, [*notes, _dropped(where, rows[losers], reason)]


def _dropped(where: Rows, rows: Ints, reason: str) -> str:
    return f"Dropped {counted(len(rows), 'row')} ({where.named(rows)}): {reason}."


def _losers(conflicts: pd.DataFrame, rule: str) -> Ints:
    if rule == "drop":
        return conflicts.index.to_numpy()
    ordered = conflicts if rule == "first" else conflicts[::-1]
    winners = ordered.notna().sum(axis=1).groupby(ordered[0]).idxmax()
    return conflicts.index.difference(winners).to_numpy()


def _conflict(
    conflicts: pd.DataFrame, rows: Ints, names: list[str], design: Mapping[str, Column], where: Rows
) -> DataError:
    first = conflicts[conflicts[0] == conflicts[0].iloc[0]]
    occasion = ", ".join(
        f"{role if role != 'id' else 'person'} "
        f"{quoted(cells.spelled(column.cells.iloc[rows[first.index[0]]]))}"
        for role, column in design.items()
    )
    differing = [name for at, name in enumerate(names, 1) if first[at].nunique(dropna=False) > 1]
    occasions = conflicts[0].nunique()
    others = f", and so do those of {counted(occasions - 1, 'more occasion')}" if occasions > 1 else ""
    remedy = f"correct them, or choose a rule such as {option('duplicates', 'first')}"
    if occasions > 1:
        remedy = f"{_overlooked(conflicts, names, design)}{remedy}"
    return DataError(
        f"The rows for {occasion} ({where.named(rows[first.index])}) repeat one occasion but differ in "
        f"{listed(map(quoted, differing))}{others}; {remedy}."
    )


def _overlooked(conflicts: pd.DataFrame, names: list[str], design: Mapping[str, Column]) -> str:
    """Many repeats usually mean that a column of the design was not named."""
    roles = [role for role in ("id", "period", "beep", "member") if role not in design]
    if "day" not in design and "beep" in design:
        roles.insert(0, "day")
    if not roles:
        return ""
    per_occasion = conflicts[0].value_counts().max()
    telling = [
        name
        for at, name in enumerate(names, 1)
        if conflicts[at].nunique() <= 2 * per_occasion and not conflicts.duplicated([0, at]).any()
    ]
    column = f"(such as {quoted(telling[0])}) " if telling else ""
    return f"if a column {column}tells them apart, pass it as {' or '.join(map(option, roles))}; otherwise "
