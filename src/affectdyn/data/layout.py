"""Laying rows out on the grid, with a slot for every skipped occasion."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.grid import Grid, places_within, starts_of
from affectdyn.data.limits import occasion_limit
from affectdyn.data.schedule import Schedule
from affectdyn.data.stamps import HOUR
from affectdyn.data.timeline import Timeline, changes, steps_from_previous
from affectdyn.data.timing import Timing
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.text import quoted


class Stretches(NamedTuple):
    """The schedule's stretches and, between them, the days without any row."""

    length: Ints
    row: Ints
    """The first row in or after each."""
    days_early: Ints
    """How many days it lies before that row; 0 if it holds the row."""


def lay_out(line: Timeline, schedule: Schedule, ids: tuple[str, ...], timing: Timing) -> Grid:
    """The grid, whose records are the rows of the table. Nights, if there are any, break runs."""
    stretches = _stretches(line, schedule, ids, timing)
    bounds = starts_of(stretches.length)
    rows_in = np.diff(np.flatnonzero(schedule.starts), append=len(line.row))
    slots = np.repeat(bounds[:-1][stretches.days_early == 0], rows_in) + schedule.place.astype(np.int64)
    record = np.full(bounds[-1], -1)
    record[slots] = line.row
    persons = line.person[stretches.row]
    fresh = _marks(bounds, changes(line.series[stretches.row]))
    calendar = _calendar(line, schedule, stretches, slots)
    clock = np.arange(len(record), dtype=np.float64) if calendar is None else calendar
    firsts = np.flatnonzero(fresh)
    grid = Grid(
        ids=tuple(ids[person] for person in persons[changes(persons)]),
        offsets=bounds[np.append(changes(persons), True)],
        fresh=fresh,
        record=record,
        elapsed=clock - np.repeat(clock[firsts], np.diff(firsts, append=len(fresh))),
        calendar=calendar,
        within_day=calendar is not None and (schedule.nights or (schedule.step or 0) < 1),
        hours=None if line.instant is None else _scattered(line.instant / HOUR, slots, len(record)),
        times=None if schedule.times is None else _scattered(schedule.times, slots, len(record)),
    )
    if not schedule.nights:
        return grid
    morning = _marks(bounds, ~changes(line.series[stretches.row]))
    return replace(
        grid, nights="break", morning=morning, night_length=_night_lengths(morning, clock, schedule, timing)
    )


def _scattered(values: Floats, slots: Ints, size: int) -> Floats:
    if len(slots) == size:
        return values
    spread = np.full(size, np.nan)
    spread[slots] = values
    return spread


def _marks(bounds: Ints, stretches: Bools) -> Bools:
    marks = np.zeros(bounds[-1], dtype=bool)
    marks[bounds[:-1][stretches]] = True
    return marks


def _stretches(line: Timeline, schedule: Schedule, ids: tuple[str, ...], timing: Timing) -> Stretches:
    first = np.flatnonzero(schedule.starts)
    skipped = np.zeros(len(first))
    if schedule.full_day and line.day is not None:
        skipped = np.maximum(steps_from_previous(line.day[first], changes(line.series[first])) - 1, 0)
    needed = schedule.length + skipped * schedule.full_day
    if needed.sum() > occasion_limit(len(line.row)):
        worst = ids[line.person[first[np.argmax(needed)]]]
        raise DataError(
            f"By {timing.named('day', 'time', 'beep')} the {len(line.row):,} rows would span "
            f"{needed.sum():,.0f} occasions, above the limit of {occasion_limit(len(line.row)):,}, with the "
            f"longest stretch for person {quoted(worst)}; correct any mistyped time, or give "
            f"{option('period')} or a longer {option('step')}."
        )
    copies = skipped.astype(np.int64) + 1
    days_early = np.repeat(copies - 1, copies) - places_within(copies)
    length = np.where(days_early == 0, np.repeat(schedule.length, copies), schedule.full_day)
    return Stretches(length.astype(np.int64), np.repeat(first, copies), days_early)


def _calendar(line: Timeline, schedule: Schedule, stretches: Stretches, slots: Ints) -> Floats | None:
    """Each slot's time in days: by the clock if it is known, else by the day and the beep."""
    by_clock = schedule.step is not None and (line.day is None or schedule.step < 1 or schedule.nights)
    known = line.local if by_clock and line.local is not None else line.day
    if known is None:
        return None
    if schedule.step is None:
        within = places_within(stretches.length)
        return (
            np.repeat(known[stretches.row] - stretches.days_early, stretches.length)
            + within / stretches.length.max()
        )
    calendar = _scattered(known, slots, int(stretches.length.sum()))
    return _with_skipped(calendar, schedule.step, line, stretches) if np.isnan(calendar).any() else calendar


def _with_skipped(calendar: Floats, step: float, line: Timeline, stretches: Stretches) -> Floats:
    """Give each skipped slot a time, as many steps after the last known one as it lies behind it."""
    since_start = places_within(stretches.length) * step
    origin = calendar - since_start
    firsts = starts_of(stretches.length)[:-1]
    fallback = _stretch_origins(origin, firsts, line, stretches)
    origin[firsts] = np.where(np.isnan(origin[firsts]), fallback, origin[firsts])
    return np.where(np.isnan(calendar), pd.Series(origin).ffill().to_numpy() + since_start, calendar)


def _stretch_origins(origin: Floats, firsts: Ints, line: Timeline, stretches: Stretches) -> Floats:
    """When each stretch starts, going by its own rows or else by the person's other days."""
    own = np.fmin.reduceat(origin, firsts)
    if line.day is None or not np.isnan(own).any():
        return own
    day = line.day[stretches.row] - stretches.days_early
    clock = pd.Series(own - day)
    usual = clock.groupby(line.series[stretches.row]).transform("median").fillna(clock.median())
    return day + clock.fillna(usual).to_numpy()


def _night_lengths(morning: Bools, calendar: Floats, schedule: Schedule, timing: Timing) -> Ints | None:
    if timing.night_length is not None:
        return morning * np.int64(timing.night_length)
    if schedule.step is None:
        return None
    lengths, at = np.zeros(len(morning), dtype=np.int64), np.flatnonzero(morning)
    lengths[at] = np.maximum(np.round((calendar[at] - calendar[at - 1]) / schedule.step) - 1, 0)
    return lengths
