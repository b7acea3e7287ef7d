"""Which rows are occasions of the study."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from affectdyn.arrays import Bools
from affectdyn.data import cells
from affectdyn.data.rows import Rows
from affectdyn.data.table import Table
from affectdyn.data.wording import folded, option, several
from affectdyn.errors import DataError
from affectdyn.text import counted, listed, quoted

Where = Mapping[str, Any] | Iterable[str] | str | None


def matching(table: Table, where: Where) -> tuple[Bools, list[str]]:
    """The rows that pass the filter, and notes on the others."""
    passed = np.ones(len(table.numbers), dtype=bool)
    notes = []
    conditions = _conditions(where)
    for (name, wanted), values in conditions.items():
        failed = passed & (_among(table, table.find(name), values) != wanted)
        passed &= ~failed
        if failed.any():
            reason = f"{quoted(name)} is {'not ' * wanted}{' or '.join(map(quoted, values))}"
            notes.append(f"Set aside {counted(int(failed.sum()), 'row')} where {reason}.")
    if not passed.any():
        raise DataError(f"No row meets all conditions of {option('where')}; loosen them.")
    _check_one_questionnaire(table, passed, {folded(name) for name, _ in conditions})
    return passed, notes


def _conditions(where: Where) -> dict[tuple[str, bool], list[str]]:
    """The values that each column must have (True) or must not have (False)."""
    if isinstance(where, Mapping):
        return {
            (name, True): [cells.spelled(value) for value in several(given)] for name, given in where.items()
        }
    conditions: dict[tuple[str, bool], list[str]] = {}
    for text in several(where):
        name, sign, value = text.partition("=")
        if not sign or name.rstrip()[-1:] in "<>":
            raise DataError(
                f"Write the filter {quoted(text)} as in {option('where', 'phase=main')}, or with '!='."
            )
        conditions.setdefault((name.rstrip("!").strip(), not name.endswith("!")), []).append(
            value.lstrip("=").strip()
        )
    return conditions


def _among(table: Table, name: str, values: list[str]) -> Bools:
    found = cells.words(table.columns[name])
    labels = {cells.spelled(code): label for code, label in table.value_labels.get(name, {}).items()}
    chosen = np.zeros(len(found.levels), dtype=bool)
    for value in values:
        hits = np.array([value == level for level in found.levels], dtype=bool)
        if not hits.any():
            spellings = [(folded(level), folded(labels.get(level, level))) for level in found.levels]
            hits = np.array([folded(value) in spelling for spelling in spellings], dtype=bool)
        if not hits.any():
            choices = listed(map(quoted, found.levels), limit=8) or "none"
            raise DataError(
                f"Column {quoted(name)} never has the value {quoted(value)}; choose among {choices}."
            )
        chosen |= hits
    return found.spread(chosen, False)


def _check_one_questionnaire(table: Table, passed: Bools, filtered: set[str]) -> None:
    """m-Path exports all questionnaires in one table, and an evening diary is not the next beep."""
    for name in table.columns:
        if folded(name) == "questionlistname" and folded(name) not in filtered:
            found = cells.words(table.columns[name][passed])
            if len(found.levels) > 1:
                commonest = found.levels[np.argmax(np.bincount(found.codes + 1)[1:])]
                raise DataError(
                    f"Column {quoted(name)} shows that the table mixes questionnaires "
                    f"({listed(map(quoted, found.levels))}); choose those to analyse, as in "
                    f"{option('where', f'{name}={commonest}')}."
                )


def placeable(
    table: Table, passed: Bools, empty: Mapping[str, Bools], id: str | None
) -> tuple[Bools, list[str]]:
    """The rows among `passed` that no design column leaves `empty`, and notes on the others."""
    kept, notes = passed.copy(), []
    where = Rows(table.numbers)
    for name, is_empty in empty.items():
        rows = np.flatnonzero(kept & is_empty)
        kept[rows] = False
        rows = rows[~table.blank(rows)]
        if not kept.any() or (name == id and len(rows) > kept.sum()):
            raise DataError(
                f"Column {quoted(name)} is empty in {'most' if kept.any() else 'all'} "
                f"rows{f' ({where.named(rows)})' if len(rows) else ''}; fill it in on every row, or name "
                "another column."
            )
        if len(rows):
            notes.append(
                f"Dropped {counted(len(rows), 'row')} ({where.named(rows)}): no value in {quoted(name)}."
            )
    return kept, notes
