"""Scale scores: the mean of several items, some of them reverse keyed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats
from affectdyn.data.column import Column
from affectdyn.data.numerals import Coding
from affectdyn.data.wording import find_column, folded, option
from affectdyn.errors import DataError
from affectdyn.text import counted, listed, quoted


@dataclass(frozen=True)
class Composite:
    name: str
    items: Sequence[str]
    """Column names, with a minus sign before those that are reverse keyed."""
    item_range: tuple[float, float] | None = None
    min_items: int | None = None

    def fits(self, columns: Mapping[str, Column]) -> bool:
        names = set(map(folded, columns))
        return all(folded(item) in names or folded(item.removeprefix("-")) in names for item in self.items)

    def compute(self, columns: Mapping[str, Column]) -> tuple[Column, str]:
        """The scale score on every row, and a note that defines it."""
        if self.name in columns or not self.items:
            raise DataError(f"The composite {quoted(self.name)} needs a name that no column has, and items.")
        keyed = [self._keyed(item, columns) for item in self.items]
        total, answered = np.zeros(len(keyed[0][0].cells)), np.zeros(len(keyed[0][0].cells))
        for column, reverse in keyed:
            values = self._item(column, reverse)
            total += np.nan_to_num(values)
            answered += ~np.isnan(values)
        needed = min(self.min_items or len(keyed), len(keyed))
        means = np.where(answered >= needed, total / np.maximum(answered, 1), np.nan)
        items = listed(
            (quoted(column.name) + " reversed" * reverse for column, reverse in keyed), limit=len(keyed)
        )
        note = f"{quoted(self.name)} is the mean of {items}"
        if partial := int(((answered > 0) & (answered < needed)).sum()):
            note += f"; {counted(partial, 'row')} had fewer items than {option('min_items', needed)}"
        scale = replace(
            keyed[0][0],
            name=self.name,
            cells=pd.Series(means),
            coding=Coding(trusted=True),
            categorical=False,
        )
        return scale, note + "."

    @staticmethod
    def _keyed(item: str, columns: Mapping[str, Column]) -> tuple[Column, bool]:
        reverse = item.startswith("-") and item not in columns
        return columns[find_column(item[reverse:], columns)], reverse

    def _item(self, column: Column, reverse: bool) -> Floats:
        values = column.numbers(column.rows.owner >= 0)
        if self.item_range is None:
            if reverse:
                raise DataError(
                    f"Reversing {quoted(column.name)} needs the ends of its scale, which the answers may not "
                    "reach; give them as in item_range=(1, 5) (--item-range 1 5)."
                )
            return values
        low, high = self.item_range
        if (outside := (values < low) | (values > high)).any() and reverse:
            remedy = f"correct them or {option('item_range')}, or declare them with {option('missing')}"
            raise column.error(f"values outside {low:g} to {high:g}", outside, remedy)
        return low + high - values if reverse else values
