"""Rows in time order."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.cells import fractional


@dataclass(frozen=True, eq=False)
class Timeline:
    """Whose each row is and when it happened. Whatever the data do not tell is None."""

    row: Ints
    person: Ints
    series: Ints
    """A number for each period of each person, in order."""
    day: Floats | None = None
    count: Floats | None = None
    """The beep within the day or, without days, the occasion."""
    local: Floats | None = None
    """Time by the participant's clock, in days since a Monday."""
    instant: Floats | None = None
    """Seconds since 1970."""
    daily: bool = False
    """Whether a day is one occasion."""

    def take(self, chosen: Any) -> "Timeline":
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.series is self.person:
            del arrays["series"]
        taken = {name: array[chosen] for name, array in arrays.items() if np.ndim(array)}
        return replace(self, **{"series": taken["person"]} | taken)

    def occasion_key(self) -> Ints:
        """A number that is equal for rows of one occasion and rises with person and time."""
        within = None if self.daily else self.instant if self.count is None else self.count
        return sort_key(self.series, *(key for key in (self.day, within) if key is not None))


def sort_key(first: Ints, *others: Any) -> Ints:
    """Several keys as one integer, which sorts far faster."""
    key = first
    for other in others:
        low, span = other.min(), np.ptp(other)
        whole = (
            np.subtract(other, low, out=np.empty(len(key), np.int64), casting="unsafe")
            if span < 2**61
            else other
        )
        if (key.max() + 1.0) * span > 2**61 or (other.dtype.kind == "f" and fractional(other).any()):
            whole = np.unique(other, return_inverse=True)[1]
        key = key * (int(whole.max()) + 1)
        key += whole
    return key


def stable_order(key: Ints) -> Ints:
    """The stable argsort of a key from 0 up: with the position in its low bits, a plain sort is faster."""
    bits = len(key).bit_length()
    if int(key.max()).bit_length() + bits > 62:
        return np.argsort(key, kind="stable")
    return np.sort(key << bits | np.arange(len(key))) & (2**bits - 1)


def changes(values: Any) -> Bools:
    """Where a value differs from the one before it, and the first."""
    return np.concatenate([[True], values[1:] != values[:-1]])


def steps_from_previous(values: Any, starts: Bools) -> Any:
    """Each value less the one before it, and 0 at `starts`."""
    steps = np.zeros_like(values)
    np.subtract(values[1:], values[:-1], out=steps[1:])
    steps[starts] = 0
    return steps
