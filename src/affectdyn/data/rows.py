"""The rows of a table, as the user numbers them and as the study uses them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from affectdyn.arrays import Bools, Ints
from affectdyn.text import listed


@dataclass(frozen=True, eq=False)
class Rows:
    numbers: Ints
    """Where the user finds each row."""
    ids: tuple[str, ...] = ()
    owner: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """Each row's place in `ids`, or -1."""
    records: Ints | None = None
    """For a dyad's member: their own row for each row that the grid points at, or -1."""
    place: str = ""
    occasions: Bools | None = None
    """The rows that are occasions; None for all."""

    def named(self, chosen: Bools | Ints) -> str:
        found = np.unique(self.numbers[chosen])
        return f"row{'s' if len(found) > 1 else ''} {listed(found, len(found))}{self.place}"

    def keeping(self, rows: Ints) -> "Rows":
        occasions = np.zeros(len(self.numbers), dtype=bool)
        occasions[rows] = True
        return replace(self, occasions=occasions)

    @cached_property
    def used(self) -> Bools:
        return np.ones(len(self.numbers), dtype=bool) if self.occasions is None else self.occasions
