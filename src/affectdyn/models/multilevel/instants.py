"""Which answers enter a continuous-time model, and how long after the one before each came."""

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.models.multilevel.externals import External, Externals
from affectdyn.models.multilevel.runs import SCORED, START
from affectdyn.text import counted, quoted

# As a share of the typical interval. Over so little time the model expects next to no change.
VERY_SOON = 0.02


def clock(study: Study) -> tuple[Floats, str]:
    """Each slot's time, as exactly as the data tell it, and its unit."""
    if study.hours is not None:
        return study.hours, "hours"
    if study.grid.times is not None:
        return study.grid.times, "time units"
    if study.elapsed_unit == "days" and not study.grid.within_day:
        return study.elapsed, "days"
    return np.arange(len(study.elapsed), dtype=np.float64), "occasions"


def find_instants(
    model: MultilevelOU, study: Study, known: Bools, externals: Externals
) -> tuple[External, Ints, Ints, list[str]]:
    """The intervals, the slots that enter the model, their kinds, and notes. Skipped beeps need no row."""
    (times, unit), answered, notes = clock(study), np.asarray(known.any(axis=1)), []
    needed = {"a time": times} | {f"a value of {quoted(x.name)}": x.values for x in externals.covariates}
    for what, values in needed.items():
        if count := int((answered & np.isnan(values)).sum()):
            notes.append(f"Left out {counted(count, 'answer')} without {what}.")
        answered = answered & ~np.isnan(values)
    slots, breaks = np.flatnonzero(answered), _breaks(model, study, unit)
    follows = np.diff(np.cumsum(breaks)[slots], prepend=0) == 0
    gaps = np.where(follows, np.diff(times[slots], prepend=np.nan), np.nan)
    _check_order(study, slots, gaps, unit)

    typical = float(f"{np.median(gaps[follows]):.2g}") if follows.any() else 1.0
    notes.insert(0, _describe(model, study, unit, typical))
    if (soon := int((gaps < VERY_SOON * typical).sum())) and not model.measurement_error:
        notes.append(
            f"{counted(soon, 'answer')} came within {VERY_SOON * typical:.2g} {unit} of the one before. Any "
            "change so soon shortens the half-life, unless measurement_error=True (--measurement-error)."
        )
    on_grid = np.full(len(times), np.nan)
    on_grid[slots] = gaps / typical
    return External(unit, on_grid, unit=typical), slots, np.where(follows, SCORED, START), notes


def _breaks(model: MultilevelOU, study: Study, unit: str) -> Bools:
    grid = study.grid
    if grid.morning is not None and not model.overnight:
        return grid.fresh | grid.morning
    return grid.fresh if unit == "hours" else study.run_start


def _check_order(study: Study, slots: Ints, gaps: Floats, unit: str) -> None:
    if not (wrong := np.flatnonzero(gaps <= 0)).size:
        return
    slot, gap = slots[wrong[0]], gaps[wrong[0]]
    person = np.searchsorted(study.offsets, slot, side="right") - 1
    number = wrong[0] - np.searchsorted(slots, study.offsets[person]) + 1
    fault = "were given at one instant" if gap == 0 else f"go back in time by {-gap:.3g} {unit}"
    others = f" ({counted(len(wrong) - 1, 'more pair')} too)" if len(wrong) > 1 else ""
    raise DataError(
        f"Answers {number - 1} and {number} of person {quoted(study.ids[person])} {fault}{others}, and a "
        "continuous-time model needs time to pass between answers; correct the times, or read the file by "
        "time= (--time) alone, with a rule such as duplicates='first' (--duplicates first)."
    )


def _describe(model: MultilevelOU, study: Study, unit: str, typical: float) -> str:
    note = f"Time is in {unit}, and answers are typically {typical:g} apart."
    if study.nights is None:
        return note
    if not model.overnight:
        return f"{note} Each morning starts afresh."
    if unit == "hours":
        return f"{note} The process runs on through the night; overnight=False (--no-overnight) stops that."
    return f"{note} Without timestamps the intervals within a day count as equal."
