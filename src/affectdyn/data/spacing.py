"""How many occasions lie between one row and the next."""

from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.data import rhythm
from affectdyn.data.cells import fractional
from affectdyn.data.stamps import DAY
from affectdyn.data.timeline import steps_from_previous
from affectdyn.data.timing import Timing
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.text import counted, quoted

# With fewer intervals than this, a common divisor may be chance.
_ENOUGH_INTERVALS = 10


class Spacing(NamedTuple):
    advance: Floats
    """Occasions since the row before; 0 where a stretch starts."""
    step: float
    remark: str = ""


def of_counts(counts: Floats, starts: Bools, timing: Timing) -> Spacing:
    """Numbers that count occasions, though perhaps in steps of 5 or 0.5."""
    intervals = steps_from_previous(counts, starts)
    if timing.step is not None:
        return _in_steps(intervals, starts, _number(timing.step))
    between = intervals[~starts]
    whole = not fractional(between).any()
    if whole and (len(between) < _ENOUGH_INTERVALS or np.mean(between == 1) >= 0.05):
        return Spacing(intervals, 1.0)
    step = rhythm.usual_interval(between)
    multiples = between / step
    if (np.abs(multiples - np.round(multiples)) > 0.1).any() or multiples.min() < 0.5:
        raise DataError(
            f"Column {timing.named('time', 'beep')} does not count occasions, as it rises by anything from "
            f"{between.min():g} to {between.max():g}; give timestamps, or say how much of it makes one "
            f"occasion, as in {option('step', float(f'{np.median(between):.3g}'))}. Continuous-time models "
            "then still use the exact times."
        )
    return _in_steps(intervals, starts, step)


def of_days(days: Floats, starts: Bools, timing: Timing) -> Spacing:
    """Days with one occasion each, though perhaps a week or a month apart."""
    intervals = steps_from_previous(days, starts)
    between = intervals[~starts]
    if timing.step is not None:
        bare = str(timing.step).replace(".", "").isdigit()
        return _in_steps(
            intervals, starts, _number(timing.step) if bare else rhythm.seconds_in(timing.step) / DAY
        )
    if len(between) < _ENOUGH_INTERVALS or np.mean(between == 1) >= 0.05:
        return Spacing(intervals, 1.0)
    return _in_steps(intervals, starts, float(round(rhythm.usual_interval(between))))


def of_instants(instants: Floats, starts: Bools, timing: Timing) -> Spacing:
    intervals = steps_from_previous(instants, starts)
    if timing.step is not None:
        return _in_steps(intervals, starts, rhythm.seconds_in(timing.step))
    between = intervals[intervals > 0]
    return _in_steps(
        intervals, starts, rhythm.rounded(rhythm.usual_interval(between)) if len(between) else DAY
    )


def _in_steps(intervals: Floats, starts: Bools, step: float) -> Spacing:
    """Round each interval on its own: errors do not add up, and no row has to make way for another."""
    advance = intervals / step
    advance += 0.5
    np.floor(advance, out=advance)
    short = (advance < 1) & ~starts
    advance[short] = 1
    remark = (
        f" {counted(int(short.sum()), 'interval')} under half a step counted as one step."
        if short.any()
        else ""
    )
    return Spacing(advance, step, remark)


def _number(step: object) -> float:
    try:
        if 0 < (value := float(str(step))) < np.inf:
            return value
    except ValueError:
        pass
    raise DataError(
        f"Occasions are numbered here, so {option('step')} must be a number above 0, not {quoted(step)}."
    )
