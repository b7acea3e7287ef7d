"""When each row happened, from whichever of the time, day and beep columns there are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.data import rhythm
from affectdyn.data.cells import fractional
from affectdyn.data.column import Column
from affectdyn.data.dates import Moments, on_dates, read_moments
from affectdyn.data.stamps import DAY, HOUR
from affectdyn.data.timeline import Timeline, changes, sort_key, steps_from_previous
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.text import counted, quoted

# 1970 began on a Thursday. Counting days from a Monday makes the remainder by 7 the weekday.
_SINCE_MONDAY = 3
_ENOUGH_ROWS = 200_000


@dataclass(frozen=True)
class Timing:
    """The columns that place a row in time, and how to read them."""

    columns: Mapping[str, Column]
    """By role: any of "time", "day" and "beep"."""
    date_order: str | None = None
    timezone: str | None = None
    day_starts: float | None = None
    step: object = None
    night_length: int | None = None

    def named(self, *roles: str) -> str:
        """The column in the first of `roles` that has one."""
        return next(quoted(self.columns[role].name) for role in roles if role in self.columns)


def read_times(timing: Timing, among: Bools) -> tuple[dict[str, Any], dict[str, Bools], list[str]]:
    """Each role's numbers or moments; by column, the rows that it leaves without a time; and notes."""
    found = {
        role: _read(role, column.as_position(), among, timing) for role, column in timing.columns.items()
    }
    moments = {role: value for role, value in found.items() if isinstance(value, Moments)}
    # With days and beeps, a beep that has no time of answer still has its place.
    needed = [role for role in found if role != "time" or len(found) < 3]
    empty = {
        timing.columns[role].name: np.isnan(moments[role].local if role in moments else found[role])
        for role in needed
    }
    notes = [
        f"Read {timing.named(role)} as {value.spelling}." for role, value in moments.items() if value.spelling
    ]
    return found, empty, notes


def _read(role: str, column: Column, among: Bools, timing: Timing) -> Any:
    if role != "beep" and (moments := read_moments(column, among, timing.date_order, timing.timezone)):
        return moments
    values = column.numbers(among)
    if (
        role != "time"
        and column.cells.dtype.kind not in "iu"
        and (broken := among & fractional(values)).any()
    ):
        raise column.error("fractions", broken, f"give whole {role} numbers, or pass it as {option('time')}")
    return values


def timed(line: Timeline, found: Mapping[str, Any], timing: Timing) -> tuple[Timeline, list[str]]:
    """`line` with the times of its rows."""
    day, stamps, count = _sort_out({role: _take(value, line.row) for role, value in found.items()}, timing)
    days = np.floor(day.local / DAY) + _SINCE_MONDAY if isinstance(day, Moments) else day
    line = replace(line, day=days, count=count)
    if stamps is None or np.isnan(stamps.local).all():
        return replace(line, daily=count is None), []
    if not stamps.dated and isinstance(day, Moments):
        stamps = on_dates(day, stamps, timing.timezone)
    if stamps.dated:
        line = replace(line, local=stamps.local / DAY + _SINCE_MONDAY, instant=stamps.instant)
        # Day numbers, and dates that differ from the timestamps' own, already say which day is meant.
        own_dates = (
            isinstance(day, Moments)
            and not (np.abs(np.floor(stamps.local / DAY) * DAY - day.local) > 0).any()
        )
        return (
            _cut_into_days(line, stamps, timing)
            if day is None or own_dates
            else (_if_daily(line, timing), [])
        )
    return _with_clock(line, stamps.local, timing), []


def _take(value: Any, rows: Any) -> Any:
    if isinstance(value, Moments):
        return value._replace(local=_take(value.local, rows), instant=_take(value.instant, rows))
    return value if len(rows) == len(value) else value[rows]


def _sort_out(found: Mapping[str, Any], timing: Timing) -> tuple[Any, Moments | None, Floats | None]:
    """The days, the timestamps and the counts, in whichever role they were given."""
    time, day, beep = (found.get(role) for role in ("time", "day", "beep"))
    stamps = time if isinstance(time, Moments) and time.timed else None
    if isinstance(time, Moments) and stamps is None and day is None:
        day = time
    if isinstance(day, Moments) and not day.dated:
        raise DataError(f"Column {timing.named('day')} has no dates; pass it as {option('time')}.")
    if isinstance(day, Moments) and day.timed and stamps is None:
        day, stamps = None, day
    if beep is not None and time is not None and day is None and not (stamps and stamps.dated):
        raise DataError(
            f"Beeps cannot be placed without their days; add {option('day')} or leave out {option('beep')}."
        )
    return day, stamps, time if beep is None and isinstance(time, np.ndarray) else beep


def _typical_interval(line: Timeline) -> float:
    assert line.instant is not None
    # In a very large study, every so many persons tell the rhythm as well as all.
    stride = max(1, min(len(line.row) // _ENOUGH_ROWS, int(line.person.max()) // 200))
    known = ~np.isnan(line.instant) & (np.arange(line.person.max() + 1) % stride == 0)[line.person]
    series, instant = line.series[known], line.instant[known]
    order = np.argsort(sort_key(series, instant), kind="stable")
    intervals = steps_from_previous(instant[order], changes(series[order]))
    return float(np.median(intervals[intervals > 0])) if intervals.any() else DAY


def _if_daily(line: Timeline, timing: Timing, interval: float | None = None) -> Timeline:
    if line.count is not None:
        return line
    if timing.step is not None:
        return replace(line, daily=rhythm.seconds_in(timing.step) >= DAY)
    return replace(line, daily=(interval or _typical_interval(line)) >= 18 * HOUR)


def _day_start(clock: Floats, interval: float, timing: Timing) -> float | None:
    return rhythm.day_start(clock, interval) if timing.day_starts is None else timing.day_starts * HOUR


def _cut_into_days(line: Timeline, stamps: Moments, timing: Timing) -> tuple[Timeline, list[str]]:
    interval = _typical_interval(line)
    line = _if_daily(line, timing, interval)
    start = _day_start(stamps.local, interval, timing)
    if start is None and line.count is None and not line.daily:
        note = f"Answers come around the clock, so no night was found; {option('day_starts')} sets one."
        return replace(line, day=None), [note]
    start = rhythm.USUAL_DAY_START if start is None else start
    days = stamps.local - (start - _SINCE_MONDAY * DAY)
    days = np.floor(np.divide(days, DAY, out=days), out=days)
    late = int(np.count_nonzero(stamps.local / DAY >= days + (1 - _SINCE_MONDAY)))
    moved = f", so {counted(late, 'row')} after midnight went to the day before" if late else ""
    note = f"Days start at {rhythm.clock(start)}{moved}; {option('day_starts')} sets another hour."
    line = replace(line, day=days if line.day is None else np.where(np.isnan(days), line.day, days))
    return line, [note] if late or start != rhythm.USUAL_DAY_START else []


def _with_clock(line: Timeline, clock: Floats, timing: Timing) -> Timeline:
    if line.day is None:
        order = np.argsort(line.series, kind="stable")
        backward = steps_from_previous(clock[order], changes(line.series[order])) < 0
        if backward.any():
            rows = np.isin(np.arange(len(timing.columns["time"].cells)), line.row[order[backward]])
            raise timing.columns["time"].error("clock times that go back", rows, f"add {option('day')}")
        return replace(line, local=clock / DAY, instant=clock)
    # The small hours belong to the numbered day that they end.
    start = _day_start(clock, HOUR, timing) or 0.0
    seconds = line.day * DAY + clock + DAY * (clock < start)
    return _if_daily(replace(line, local=seconds / DAY, instant=seconds), timing)
