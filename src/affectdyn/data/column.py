"""One column of the user's table, checked only when an analysis asks for it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data import cells
from affectdyn.data.cells import Words
from affectdyn.data.missing_codes import CODES, suspected_codes
from affectdyn.data.numerals import Coding, Parsed, parse
from affectdyn.data.rows import Rows
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.text import listed, quoted

_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Any
    rows: Rows
    coding: Coding
    categorical: bool = False
    fault: str | None = None
    """Why the column cannot be used at all."""

    @cached_property
    def words(self) -> Words:
        """The cells as text in natural order, with declared missing codes left empty."""
        found = cells.words(self.cells, self.coding.blanks)
        return found if isinstance(self.cells.dtype, pd.CategoricalDtype) else cells.in_natural_order(found)

    def as_position(self) -> "Column":
        """The column as days, beeps or times, where 99 is no missing code if it comes after 98."""
        missing = self.coding.missing
        if missing and cells.holds_numbers(self.cells):
            missing = tuple(
                code
                for code in missing
                if not self.cells.isin([code - 1, abs(code) + 1][: 1 + (code > 0)]).any()
            )
        return replace(
            self, coding=replace(self.coding, missing=missing, valid=(*self.coding.valid, *range(-9, 10)))
        )

    def comparable(self, rows: Ints) -> Floats:
        """For each of `rows` a number that is equal where the cells say the same; NaN if it is empty."""
        codes = cells.words(self.cells.iloc[rows], self.coding.blanks).codes
        return np.where(codes < 0, np.nan, codes)

    @cached_property
    def _parsed(self) -> Parsed:
        return parse(pd.Series(self.cells, copy=False), self.coding)

    @cached_property
    def is_numeric(self) -> bool:
        """Numbers with a few stray words count as numeric: they must be refused, not made categories."""
        values, text, _ = self._parsed
        if self.categorical or text is None:
            return not self.categorical
        numeric = ~np.isnan(values)
        kinds = [len(np.unique(self.words.codes[rows])) for rows in (numeric, text)]
        return bool(numeric.sum() >= text.sum() or kinds[0] > kinds[1])

    def numbers(self, among: Bools | None = None) -> Floats:
        """Each row's number, after making sure that the rows `among` hold nothing else."""
        self._check_usable()
        values, text, unsure = self._parsed
        among = np.ones(len(values), dtype=bool) if among is None else among
        if unsure is not None and (unsure & among).any():
            remedy = f"state the decimal mark with {option('decimal', ',')} or {option('decimal', '.')}"
            raise self.error("numbers that can be read in two ways", unsure & among, remedy)
        if text is not None and (text & among).any():
            declaring = self._declaring(self._examples(text & among))
            remedy = f"correct it or, if it means no answer, declare it with {declaring}"
            raise self.error("text where numbers belong", text & among, remedy)
        chosen = values if among.all() else values[among]
        ends = np.fmin.reduce(chosen, initial=np.inf), np.fmax.reduce(chosen, initial=-np.inf)
        if ends[0] < -_LARGEST or ends[1] > _LARGEST:
            huge = (np.abs(values) > _LARGEST) & among
            raise self.error("infinite or absurdly large values", huge, "correct or empty those cells")
        if not self.coding.trusted and not CODES.isdisjoint(ends):
            self._check_codes(values, among)
        return values

    @cached_property
    def scores(self) -> Floats:
        """The number in each record, and a last NaN for skipped occasions to point at."""
        return self.by_record(self.numbers(self.rows.used), np.nan)

    @cached_property
    def labels(self) -> Words:
        """The category of each record, and a last -1 for skipped occasions to point at."""
        self._check_usable()
        codes = self.by_record(np.where(self.rows.used, self.words.codes, -1), -1)
        seen = (np.bincount(codes + 1, minlength=len(self.words.levels) + 1)[1:] > 0) | self.coding.trusted
        renumbered = np.append(np.cumsum(seen) - 1, -1)[codes]
        return Words(renumbered, [level for level, kept in zip(self.words.levels, seen, strict=True) if kept])

    @cached_property
    def trait(self) -> pd.Series:
        """Each person's one value. Rows that are no occasion, like an intake, serve if the rest have none."""
        self._check_usable()
        owner = self.rows.owner
        codes = np.where(self.words.codes < 0, np.nan, self.words.codes) if not self.is_numeric else None
        values = self.numbers(owner >= 0) if codes is None else codes
        filled = ~np.isnan(values) & (owner >= 0)
        has_own = np.bincount(owner[filled & self.rows.used], minlength=len(self.rows.ids) + 1) > 0
        filled &= self.rows.used | ~has_own[owner]
        each = np.full(len(self.rows.ids) + 1, np.nan)
        each[owner[filled][::-1]] = values[filled][::-1]
        if (differs := filled & (values != each[owner])).any():
            raise self._varying(filled, differs)
        index = pd.Index(self.rows.ids, name="id")
        if codes is None:
            return pd.Series(each[:-1], index=index, name=self.name)
        found = pd.Categorical.from_codes(np.nan_to_num(each[:-1], nan=-1).astype(int), self.words.levels)
        return pd.Series(found, index=index, name=self.name)

    def unused_values(self) -> int:
        """How many numbers lie in rows that became no occasion."""
        unused = np.flatnonzero(~self.rows.used)
        return int(np.count_nonzero(~np.isnan(self._parsed.values[unused[self.rows.owner[unused] >= 0]])))

    def by_record(self, per_row: Any, empty: Any) -> Any:
        padded = np.append(per_row, empty)
        return padded if self.rows.records is None else padded[np.append(self.rows.records, -1)]

    def error(self, problem: str, rows: Bools, remedy: str) -> DataError:
        found = listed(map(quoted, self._examples(rows)))
        return DataError(
            f"Column {quoted(self.name)} has {problem} ({found} in {self.rows.named(rows)}); {remedy}."
        )

    def _examples(self, rows: Bools) -> list[str]:
        shown = pd.Series(self.cells, copy=False).iloc[np.flatnonzero(rows)[:1000]]
        return [text[:200] for text in dict.fromkeys(map(cells.spelled, shown))][:3]

    def _check_usable(self) -> None:
        if self.fault:
            raise DataError(self.fault)

    def _check_codes(self, values: Floats, among: Bools) -> None:
        codes = suspected_codes(values[among], self.coding.valid)
        if codes:
            suspect = np.isin(values, codes) & among
            rest = values[among & ~suspect]
            plain = _as_typed(codes)
            remedy = (
                f"the other values run from {np.nanmin(rest):g} to {np.nanmax(rest):g}, so declare it with "
                f"{self._declaring(plain)}, or with {option('valid', plain)} if it is a real score"
            )
            raise self.error("what looks like a code for a missing answer", suspect, remedy)

    def _declaring(self, codes: list[Any]) -> str:
        return option("missing", [*_as_typed(self.coding.missing), *self.coding.missing_words, *codes])

    def _varying(self, filled: Bools, differs: Bools) -> DataError:
        other = np.argmax(differs)
        person = self.rows.owner[other]
        pair = np.zeros(len(filled), dtype=bool)
        pair[[np.argmax(filled & (self.rows.owner == person)), other]] = True
        elsewhere = "" if self.rows.place else f" or give traits in a second table with {option('persons')}"
        remedy = f"a trait needs one value a person, so correct it{elsewhere}"
        return self.error(f"several values for person {quoted(self.rows.ids[person])}", pair, remedy)


def _as_typed(codes: Any) -> list[float]:
    return [int(code) if float(code).is_integer() else float(code) for code in codes]
