"""Each row's place in its day, and how many occasions each day has."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data import rhythm, spacing
from affectdyn.data.cells import fractional
from affectdyn.data.stamps import DAY
from affectdyn.data.timeline import Timeline, changes, steps_from_previous
from affectdyn.data.timing import Timing
from affectdyn.data.wording import option
from affectdyn.errors import DataError

ON_A_GRID = "Timestamps lie on a grid"
_NO_NIGHTS = f"the data give no way to tell nights (that takes {option('day')} or timestamps)"


@dataclass(frozen=True, eq=False)
class Schedule:
    """Rows in stretches of evenly spaced occasions: days or, in a design without nights, whole periods."""

    starts: Bools
    """The first row of each stretch."""
    place: Floats
    """Each row's occasion within its stretch, from 0."""
    length: Floats
    """The occasions in each stretch."""
    note: str
    step: float | None = None
    """Days from one occasion to the next."""
    nights: bool = False
    full_day: int = 0
    """The occasions in a day that has no row at all; 0 if they are already counted."""
    times: Floats | None = None
    """Each row's number in the time column, if putting it on an occasion lost that."""


def schedule_of(line: Timeline, timing: Timing) -> Schedule:
    """The schedule of rows that are in order and each on an occasion of its own."""
    fresh = changes(line.series)
    if line.day is None:
        return (
            _by_timestamps(line, fresh, timing)
            if line.count is None
            else _by_counts(line.count, fresh, timing)
        )
    _check_days(line.day, fresh, timing)
    starts = fresh | changes(line.day)
    if line.daily or (
        starts.all() and (line.count is None or "beep" not in timing.columns or np.ptp(line.count) == 0)
    ):
        return _by_days(line.day, fresh, timing)
    if line.count is not None:
        return _by_beeps(line.count, line, starts, fresh, timing)
    return _by_timestamps(line, starts, timing)


def _unpadded(advance: Floats, starts: Bools) -> tuple[Floats, Floats]:
    """Places and lengths, if each stretch runs from its first row to its last."""
    total = np.cumsum(advance)
    first = np.flatnonzero(starts)
    last = np.append(first[1:], len(starts)) - 1
    return total - np.repeat(total[first], last - first + 1), total[last] - total[first] + 1


def _by_counts(counts: Floats, fresh: Bools, timing: Timing) -> Schedule:
    if not timing.columns:
        note = f"Each row is taken as the occasion after the row above, and {_NO_NIGHTS}."
        return Schedule(fresh, *_unpadded(steps_from_previous(counts, fresh), fresh), note)
    advance, step, remark = spacing.of_counts(counts, fresh, timing)
    note = f"One occasion is a step of {step:g} in {timing.named('time', 'beep')}, and {_NO_NIGHTS}.{remark}"
    exact = timing.step is None and step == 1 and not fractional(counts).any()
    return Schedule(fresh, *_unpadded(advance, fresh), note, times=None if exact else counts)


def _by_days(days: Floats, fresh: Bools, timing: Timing) -> Schedule:
    advance, step, remark = spacing.of_days(days, fresh, timing)
    note = f"Occasions are {rhythm.duration(step * DAY)} apart, by {timing.named('day', 'time')}.{remark}"
    return Schedule(fresh, *_unpadded(advance, fresh), note, step)


def _check_days(days: Floats, fresh: Bools, timing: Timing) -> None:
    if "day" in timing.columns and 355 <= days.max() <= 366:
        first = np.flatnonzero(fresh)
        longest_pause = np.maximum.reduceat(steps_from_previous(days, fresh), first)
        if ((days[first] <= 10) & (np.maximum.reduceat(days, first) >= 355) & (longest_pause > 45)).any():
            raise DataError(
                f"Column {timing.named('day')} looks like the day of the year, which would put January "
                f"before the December it follows; give dates as {option('day')}, or mark separate waves "
                f"with {option('period')}."
            )


def _by_beeps(beeps: Floats, line: Timeline, starts: Bools, fresh: Bools, timing: Timing) -> Schedule:
    name = timing.named("beep", "time")
    intervals = steps_from_previous(beeps, fresh)
    overnight = intervals[starts & ~fresh]
    nights = bool(len(overnight))
    step = _beep_interval(line, intervals, starts)
    if len(overnight) >= 3 and (overnight > 0).all():
        place, length = _unpadded(np.where(starts, 0, intervals), starts)
        length += np.append(np.maximum(intervals[starts][1:] - 1, 0), 0)
        return Schedule(
            starts, place, length, f"Occasions are counted on through the days by {name}.", step, nights
        )
    low, high = beeps.min(), beeps.max()
    used = len(pd.unique(beeps)) if high - low > 10 else high - low + 1
    if high - low + 1 > 2 * used + 10 or ("beep" not in timing.columns and fractional(beeps).any()):
        raise DataError(
            f"Column {name} does not count the beeps of a day, as it has only {used:g} values from {low:g} "
            f"to {high:g}; number the beeps 1, 2, 3 and so on, or give clock times such as 09:30 as "
            f"{option('time')}."
        )
    width = int(high - low + 1)
    note = f"Each day has {width} occasions, {name} {low:g} to {high:g}."
    return Schedule(starts, beeps - low, np.full(starts.sum(), float(width)), note, step, nights, width)


def _beep_interval(line: Timeline, beeps_apart: Floats, starts: Bools) -> float | None:
    if line.instant is None:
        return None
    intervals = np.diff(line.instant, prepend=np.nan)
    known = ~starts & (intervals > 0)
    return float(np.median(intervals[known] / beeps_apart[known])) / DAY if known.any() else None


def _by_timestamps(line: Timeline, starts: Bools, timing: Timing) -> Schedule:
    assert line.instant is not None and line.local is not None
    advance, seconds, remark = spacing.of_instants(line.instant, starts, timing)
    note = (
        f"{ON_A_GRID} with a step of {rhythm.duration(seconds)}, the time unit of inertia; "
        f"{option('step')} sets another.{remark}"
    )
    place, length = _unpadded(advance, starts)
    step = seconds / DAY
    if line.day is None or starts.sum() == changes(line.series).sum():
        return Schedule(starts, place, length, note, step)
    first = np.flatnonzero(starts)
    rows = np.diff(first, append=len(starts))
    earliest, latest = ((line.local[at] - line.day[at]) / step for at in (first, first + rows - 1))
    before = _skipped_before(earliest, line.series[first])
    length += before + _skipped_before(-latest, line.series[first])
    return Schedule(starts, place + np.repeat(before, rows), length, note, step, True, int(np.median(length)))


def _skipped_before(first_answer: Floats, series: Ints) -> Floats:
    """How many steps later than on that person's early days each day's answers begin."""
    early = (
        pd.Series(first_answer).groupby(series).transform("quantile", 0.25, interpolation="lower").to_numpy()
    )
    return np.maximum(np.floor(first_answer - early + 0.4), 0)
