"""Cells as numbers, with decimal commas, thousands separators and declared missing codes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats
from affectdyn.data import cells

_TRUTHS = {"true": "1", "false": "0"}
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+"


@dataclass(frozen=True)
class Coding:
    """What the user declared about the cells."""

    missing: tuple[float, ...] = ()
    missing_words: tuple[str, ...] = ()
    valid: tuple[float, ...] = ()
    decimal: str | None = None
    comma_seen: bool = False
    """Whether the file has decimal commas elsewhere, so that 1.234 may be a thousand and more."""
    trusted: bool = False
    """Whether the numbers were computed or already checked, and so hold no missing codes."""

    @property
    def blanks(self) -> tuple[str, ...]:
        return (*cells.BLANKS, *self.missing_words, *map(cells.spelled, self.missing))


class Parsed(NamedTuple):
    values: Floats
    text: Bools | None = None
    """Cells that hold something other than a number."""
    unsure: Bools | None = None
    """Cells whose comma or point may mark either decimals or thousands."""


def parse(column: pd.Series, coding: Coding) -> Parsed:
    parsed = Parsed(cells.as_floats(column)) if cells.holds_numbers(column) else _of_mixed(column, coding)
    if not coding.missing:
        return parsed
    return parsed._replace(values=np.where(np.isin(parsed.values, coding.missing), np.nan, parsed.values))


def _of_mixed(column: pd.Series, coding: Coding) -> Parsed:
    # Cells that are numbers already, as in a workbook, have no decimal mark to decide on.
    real = np.zeros(len(column), dtype=bool)
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object)
        real = np.array([isinstance(cell, float) for cell in column], dtype=bool)
    texts = cells.words(column.mask(real), coding.blanks)
    levels, doubts = of_texts(texts.levels, coding.decimal, coding.comma_seen)
    values = texts.spread(levels, np.nan)
    values[real] = cells.as_floats(column[real])
    return Parsed(values, texts.spread(np.isnan(levels), False), texts.spread(doubts, False))


def of_texts(texts: list[str], decimal: str | None, comma_seen: bool = False) -> tuple[Floats, Bools]:
    """Each text as a number or NaN, and whether it could be read in two ways."""
    text = pd.Series(texts, dtype="string").str.normalize("NFKC").str.lower().replace(_TRUTHS)
    text = text.str.replace("\N{MINUS SIGN}", "-").str.replace(r"^'|[ '](?=\d{3}(?!\d))", "", regex=True)
    grouped = {mark: text.str.fullmatch(_GROUPED.format(mark=mark)).to_numpy(bool) for mark in ",."}
    marks = (
        [decimal]
        if decimal
        else [mark for mark in ",." if (_has_fraction(text, mark) & ~grouped[mark]).any()]
    )
    unsure = np.zeros(len(text), dtype=bool)
    if len(marks) != 1:
        unsure = grouped[","] | (grouped["."] & (comma_seen or bool(marks)))
        return cells.plain_numbers(text.str.replace(",", ".")), unsure
    thousands = "." if marks == [","] else ","
    separated = text.str.fullmatch(_GROUPED.format(mark=thousands) + rf"(?:\{marks[0]}\d*)?")
    text = text.mask(separated, text.str.replace(thousands, ""))
    # Without the user's word, a lone 1,234 among decimal points may as well be a slip of the finger.
    return cells.plain_numbers(text.str.replace(marks[0], ".")), unsure if decimal else grouped[thousands]


def _has_fraction(text: pd.Series, mark: str) -> Bools:
    return text.str.fullmatch(rf"[+-]?[\d.,]*\{mark}\d+(?:e[+-]?\d+)?").to_numpy(bool)
