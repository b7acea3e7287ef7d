"""What the cells of a column say: nothing, a number or a word."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats, Ints

# How R, Stata, SPSS, Mplus, databases and spreadsheets write "no value".
BLANKS = ("", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", ".", "*", "#N/A", "#NULL!", "<NA>")

_TRUTHS = {"true": "1", "false": "0"}
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+"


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
    return str(value).strip()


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
    if series.dtype != object:
        return pd.factorize(series, sort=isinstance(series.dtype, pd.CategoricalDtype))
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
    value = np.nan_to_num(_plain_numbers(pd.Series(column.levels, dtype=object)), nan=np.inf).tolist()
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


def numbers(levels: list[str], decimal: str | None) -> tuple[Floats, Bools]:
    """Each text as a number or NaN, and whether its comma or point could also separate thousands."""
    text = pd.Series(levels, dtype="string").str.lower().replace(_TRUTHS).str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace(r"^'|[\s']+(\d{3})", r"\1", regex=True)
    unsure = np.zeros(len(text), dtype=bool)
    if decimal is None:
        has = {
            mark: text.str.fullmatch(rf"[+-]?[\d.,]*\{mark}\d+(?:e[+-]?\d+)?").to_numpy(bool) for mark in ",."
        }
        grouped = {mark: text.str.fullmatch(_GROUPED.format(mark=mark)).to_numpy(bool) for mark in ",."}
        settled = [mark for mark in ",." if (has[mark] & ~grouped[mark]).any()]
        decimal = "," if settled == [","] else "."
        if settled != [","]:
            unsure = grouped[","] & (len(settled) == 0)
        if len(settled) == 2:
            return _plain_numbers(text.str.replace(",", ".")), grouped[","] | grouped["."]
    thousands = "." if decimal == "," else ","
    whole = text.str.fullmatch(_GROUPED.format(mark=thousands) + rf"(?:\{decimal}\d*)?")
    text = text.mask(whole, text.str.replace(thousands, ""))
    return _plain_numbers(text.str.replace(decimal, ".")), unsure


def _plain_numbers(text: pd.Series) -> Floats:
    return as_floats(pd.to_numeric(text, errors="coerce"))
