"""The columns of a table, ready to be placed and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from affectdyn.data import cells
from affectdyn.data.column import Column
from affectdyn.data.numerals import Coding, of_texts
from affectdyn.data.rows import Rows
from affectdyn.data.table import Table
from affectdyn.data.wording import check_choice, folded, option, several
from affectdyn.errors import DataError
from affectdyn.text import listed, quoted

_ID_NAMES = {
    f"{who}{id}" for who in ("person", "subject", "participant", "couple", "dyad") for id in ("", "id")
}
_ID_NAMES |= {"id", "pid", "connectionid"}


def coding_for(missing: object, valid: object, decimal: str | None) -> Coding:
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    codes, real = ([cells.spelled(code) for code in several(given)] for given in (missing, valid))
    values = of_texts(codes, ".")[0] if codes else np.empty(0)
    return Coding(
        missing=tuple(values[~np.isnan(values)].tolist()),
        missing_words=tuple(code for code, value in zip(codes, values, strict=True) if np.isnan(value)),
        valid=tuple(of_texts(real, ".")[0].tolist()) if real else (),
        decimal=decimal,
    )


def roles_in(table: Table, wanted: Mapping[str, str | None]) -> dict[str, str]:
    """The column for each role that the user gave one."""
    roles = {role: table.find(name) for role, name in wanted.items() if name is not None}
    for role, name in roles.items():
        if (first := next(other for other in roles if roles[other] == name)) != role:
            raise DataError(
                f"Column {quoted(name)} is both {option(first)} and {option(role)}; give it one role."
            )
    return roles


def rows_of(table: Table, id: str | None) -> tuple[Rows, list[str]]:
    """Whose each row is, and a note on ids that may be one person typed in two ways."""
    if id is None:
        _check_one_series(table)
        return Rows(table.numbers, ("1",), np.zeros(len(table.numbers), dtype=np.int64)), []
    owner, ids = cells.in_natural_order(cells.words(_observed(table.columns[id])))
    first: dict[str, str] = {}
    alike = [
        f"{quoted(other)} and {quoted(person)}"
        for person in ids
        if (other := first.setdefault(folded(person), person)) != person
    ]
    note = f"Ids that differ only in letter case or spaces are different persons: {listed(alike)}."
    return Rows(table.numbers, tuple(ids), owner), [note] if alike else []


def _observed(ids: pd.Series) -> pd.Series:
    return ids.cat.remove_unused_categories() if isinstance(ids.dtype, pd.CategoricalDtype) else ids


def _check_one_series(table: Table) -> None:
    for name, column in table.columns.items():
        if folded(name).replace("_", "").replace(" ", "") in _ID_NAMES:
            found = cells.words(column)
            if 1 < len(found.levels) <= (found.codes >= 0).sum() / 2:
                raise DataError(
                    f"Column {quoted(name)} seems to name {len(found.levels):,} persons, whose scores would "
                    f"be strung into one series; add {option('id', name)}, or remove the column."
                )


def columns_of(table: Table, rows: Rows, coding: Coding, categorical: Sequence[str]) -> dict[str, Column]:
    chosen = set(map(folded, categorical))
    coding = replace(coding, comma_seen=table.comma_seen)
    columns = {}
    for name, values in table.columns.items():
        column = Column(
            name, values, rows, coding, isinstance(values.dtype, pd.CategoricalDtype), table.faults.get(name)
        )
        if folded(name) in chosen:
            labels = {
                code: label
                for code, label in table.value_labels.get(name, {}).items()
                if code not in coding.missing
            }
            column = replace(column, cells=_labelled(values, labels) if labels else values, categorical=True)
        columns[name] = column
    return columns


def _labelled(values: pd.Series, labels: Mapping[object, str]) -> pd.Series:
    """SPSS or Stata codes as their labels, in the order of the codes."""
    names = {code: labels.get(code, cells.spelled(code)) for code in sorted(values.dropna().unique())}
    return pd.Series(pd.Categorical(values.map(names), list(dict.fromkeys(names.values()))))


def declared_missing(coding: Coding) -> list[str]:
    codes = [*map(cells.spelled, coding.missing), *map(quoted, coding.missing_words)]
    return [f"Cells with {listed(codes, limit=10).replace(' and ', ' or ')} are missing."] if codes else []
