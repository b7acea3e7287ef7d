"""What the cells of a column say: nothing, a number or a word."""

from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats, Ints

# How R, Stata, SPSS, Mplus, databases and spreadsheets write "no value".
BLANKS = ("", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", ".", "*", "#N/A", "#NULL!", "<NA>")

_UNSEEN = " \N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"


class Words(NamedTuple):
    """A column as its distinct texts. `codes` index `levels`; -1 is an empty cell."""

    codes: Ints
    levels: list[str]

    def spread(self, per_level: Any, empty: Any) -> Any:
        """One value for each level, as one value for each cell."""
        return np.append(per_level, empty)[self.codes]


def spelled(value: Any) -> str:
    """A cell as a user would type it: 7.0 in a spreadsheet is "7"."""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 2**63:
        return str(int(value))
    text = str(value).strip()
    # Spellings that look the same on screen must not make two persons.
    return (
        text if text.isascii() else normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip(_UNSEEN)
    )


def words(cells: Any, blanks: tuple[str, ...] = BLANKS) -> Words:
    """The distinct texts in order of appearance, or in the order that a categorical declares."""
    codes, distinct = _factorized(pd.Series(cells, copy=False))
    texts = [spelled(value) for value in distinct.tolist()]
    levels = list(dict.fromkeys(text for text in texts if text not in blanks))
    if len(levels) == len(texts):
        return Words(codes, levels)
    place = {text: at for at, text in enumerate(levels)}
    return Words(np.array([*(place.get(text, -1) for text in texts), -1])[codes], levels)


def _factorized(series: pd.Series) -> tuple[Ints, pd.Index]:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.cat.codes.to_numpy(np.int64), series.cat.categories
    if series.dtype != object:
        return pd.factorize(series)
    try:
        # Ids come in long runs, and comparing neighbours is far cheaper than hashing every cell.
        values = series.to_numpy()
        starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))[: len(values)]
        codes, distinct = pd.factorize(series.iloc[starts])
        return np.repeat(codes, np.diff(starts, append=len(values))), distinct
    except (TypeError, ValueError):  # cells that hold lists or pandas' NA
        return pd.factorize(series.map(spelled, na_action="ignore"))


def empty(cells: pd.Series) -> Bools:
    return cells.isna().to_numpy() if holds_numbers(cells) else words(cells).codes < 0


def in_natural_order(column: Words) -> Words:
    """The same column with numbers sorted by value and then the rest by text, whatever the row order."""
    value = np.nan_to_num(plain_numbers(pd.Series(column.levels, dtype=object)), nan=np.inf).tolist()
    order = sorted(range(len(value)), key=lambda at: (value[at], column.levels[at]))
    if order == list(range(len(order))):
        return column
    return Words(column.spread(np.argsort(order), -1), [column.levels[at] for at in order])


def holds_numbers(cells: Any) -> bool:
    return cells.dtype.kind in "fiub"


def fractional(values: Floats) -> Bools:
    return values > np.floor(values)


def as_floats(cells: Any) -> Floats:
    return pd.Series(cells, copy=False).to_numpy(dtype=np.float64, na_value=np.nan)


def plain_numbers(text: pd.Series) -> Floats:
    return as_floats(pd.to_numeric(text, errors="coerce"))
