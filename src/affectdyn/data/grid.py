"""The occasions of a study on one flat grid, person after person."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.limits import occasion_limit
from affectdyn.data.wording import check_choice, option
from affectdyn.errors import DataError

NIGHT_RULES = {
    "break": "Each night starts a new run, so no lag crosses it",
    "bridge": "Nights are bridged: a day's last beep and the next morning's first are adjacent",
    "gap": "Nights are filled with missing occasions",
}
PER_SLOT = ("fresh", "record", "elapsed", "calendar", "hours", "times", "morning", "night_length", "asleep")

Array = TypeVar("Array", bound=np.ndarray)


def frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


def starts_of(lengths: Ints) -> Ints:
    """Where each of consecutive blocks begins, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)])


def places_within(lengths: Ints) -> Ints:
    """0, 1, 2, ... through each of consecutive blocks."""
    starts = starts_of(lengths)
    places = np.arange(starts[-1])
    places -= np.repeat(starts[:-1], lengths)
    return places


@dataclass(frozen=True, eq=False)
class Grid:
    ids: tuple[str, ...]
    offsets: Ints
    fresh: Bools
    """Slots that start a run under every night rule: the first of a person or a period."""
    record: Ints
    """Where each slot's values are kept; -1 for a skipped occasion."""
    elapsed: Floats
    calendar: Floats | None = None
    """Local time in days since a Monday, or the day number."""
    within_day: bool = False
    """Whether the fraction of `calendar` tells the position in the day."""
    hours: Floats | None = None
    times: Floats | None = None
    """The numbers of a time column, where they do not simply count the slots."""
    nights: str | None = None
    morning: Bools | None = None
    night_length: Ints | None = None
    """On each morning slot, how many occasions the night before it would hold."""
    asleep: Bools | None = None
    """Slots that only fill a night."""

    def __post_init__(self) -> None:
        for array in (self.offsets, *self.arrays().values()):
            frozen(array)

    def arrays(self) -> dict[str, Any]:
        return {name: array for name in PER_SLOT if (array := getattr(self, name)) is not None}

    @cached_property
    def run_start(self) -> Bools:
        if self.nights == "break" and self.morning is not None:
            return frozen(self.fresh | self.morning)
        return self.fresh

    @cached_property
    def places(self) -> dict[str, int]:
        return {person: place for place, person in enumerate(self.ids)}

    def per_person(self, values: Any) -> Any:
        """The sum of `values` over each person's slots."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.result_type(values, np.int64))

    def per_slot(self, values: Any) -> Any:
        """One value a person, repeated on each of that person's slots."""
        return np.repeat(values, np.diff(self.offsets))

    def take(self, slots: Any, **changes: Any) -> "Grid":
        return replace(self, **{name: array[slots] for name, array in self.arrays().items()} | changes)

    def with_nights(self, rule: str) -> tuple["Grid", Ints]:
        """The grid under `rule`, and for each of its slots the slot here, or -1."""
        check_choice("nights", rule, NIGHT_RULES)
        slots = np.arange(len(self.fresh))
        if self.nights is None:
            return self, slots
        grid = replace(self, nights=rule)
        if self.asleep is not None:
            slots = slots[~self.asleep]
            grid = grid.take(slots, offsets=starts_of(self.per_person(~self.asleep)), asleep=None)
        return grid._with_filled_nights(slots) if rule == "gap" else (grid, slots)

    def _with_filled_nights(self, origins: Ints) -> tuple["Grid", Ints]:
        if self.night_length is None or self.calendar is None:
            raise DataError(
                "Filling nights needs their length, which beep numbers do not tell; give timestamps with "
                f"{option('time')} or the number of occasions in a night with {option('night_length')}."
            )
        copies = self.night_length + 1
        if copies.sum(dtype=float) > occasion_limit(len(copies)):
            raise DataError(
                f"Filling the nights would take {copies.sum():,} occasions, above the limit of "
                f"{occasion_limit(len(copies)):,}; use {option('nights', 'break')}."
            )
        slots = np.repeat(np.arange(len(copies)), copies)
        awake_at = np.cumsum(copies) - 1
        asleep = np.ones(len(slots), dtype=bool)
        asleep[awake_at] = False
        blanks = {"record": -1, "hours": np.nan, "morning": False, "night_length": 0}
        arrays = self.arrays()
        changes = {
            name: np.where(asleep, blank, arrays[name][slots])
            for name, blank in blanks.items()
            if name in arrays
        }
        for name in ("elapsed", "calendar"):
            changes[name] = np.interp(np.arange(len(slots)), awake_at, arrays[name])
        grid = self.take(slots, offsets=starts_of(self.per_person(copies)), asleep=asleep, **changes)
        return grid, np.where(asleep, -1, origins[slots])
