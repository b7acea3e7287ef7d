"""The rhythm of a design: its usual interval, and when one day gives way to the next."""

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats
from affectdyn.data.stamps import DAY, HOUR
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.text import quoted

USUAL_DAY_START = 4 * HOUR
_QUARTER = 900
_ENOUGH = 200_000
_UNITS = {"day": DAY, "hour": HOUR, "minute": 60, "second": 1}


def usual_interval(intervals: Floats) -> float:
    """The median interval or, if nearly all are multiples of a shorter one, that: beeps were then skipped."""
    if len(intervals) > _ENOUGH:
        intervals = np.random.default_rng(0).choice(intervals, _ENOUGH)
    shortest = np.quantile(intervals, 0.1, method="lower")
    base = float(np.median(intervals[intervals < 1.5 * shortest]))
    multiples = intervals / base
    on_schedule = np.mean(np.abs(multiples - np.round(multiples)) < 0.2)
    return base if on_schedule >= 0.85 else float(np.median(intervals))


def rounded(seconds: float) -> float:
    """A step that can be typed back, so that a printed analysis can be repeated."""
    unit = 60 if seconds >= 600 else 1 if seconds >= 10 else 0.001
    return max(round(seconds / unit), 1) * unit


def day_start(local: Floats, interval: float) -> float | None:
    """Seconds from midnight to a moment at which people sleep; None if they answer around the clock.

    The quiet hours are looked up in the data, because timestamps may be in UTC or participants on shifts.
    """
    days = local[~np.isnan(local)] / DAY
    per_day = DAY // _QUARTER
    counts = np.bincount(((days - np.floor(days)) * per_day + 1e-6).astype(np.int64), minlength=per_day)[
        :per_day
    ]
    quarters = np.arange(len(counts))
    usual = USUAL_DAY_START // _QUARTER
    distance = np.abs((quarters[:, None] - quarters + len(counts) // 2) % len(counts) - len(counts) // 2)

    def crowding(hours: float) -> Floats:
        """The rows within a window around each quarter of an hour, against an even spread."""
        window = distance <= hours * 2
        return (window @ counts) / counts.sum() / window[0].mean()

    around = crowding(min(max(3.0, 1.5 * interval / HOUR), 8.0) if interval < 7 * HOUR else 8.0)
    if around.min() > 0.3:
        return None
    quiet = np.flatnonzero(around <= around.min() + 0.05)
    start = quiet[np.argmin(distance[usual, quiet])] * _QUARTER
    return float(start if start <= DAY / 2 else start - DAY)


def seconds_in(step: object) -> float:
    """A step such as "90min" or a `timedelta`, in seconds."""
    try:
        if (isinstance(step, str) and step.strip()[-1:].isalpha()) or hasattr(step, "total_seconds"):
            seconds = pd.Timedelta(
                step.replace("d", "D") if isinstance(step, str) and step.endswith("d") else step
            ).total_seconds()
            if seconds > 0:
                return seconds
    except ValueError:
        pass
    raise DataError(
        f"The step {quoted(step)} is no length of time; write it as in {option('step', '90min')}."
    )


def duration(seconds: float) -> str:
    """An exact length of time in the largest unit that keeps it tidy."""
    name = next(
        (name for name, size in _UNITS.items() if seconds >= size and seconds * 2 % size == 0), "second"
    )
    amount = seconds / _UNITS[name]
    return f"{amount:g} {name}{'' if amount == 1 else 's'}"


def clock(seconds: float) -> str:
    return f"{seconds % DAY // HOUR:02.0f}:{seconds % HOUR // 60:02.0f}"
