"""Which occasions enter an autoregressive model, and in which role."""

import numpy as np

from affectdyn.arrays import Bools, Ints
from affectdyn.data.study import Study
from affectdyn.models.multilevel.externals import Externals
from affectdyn.text import counted, quoted

# An occasion only serves as the past, or is predicted from the past, or opens a run.
GIVEN, SCORED, START = 0, 1, 2
LONGEST_GAP = 12


def _since(flags: Bools) -> Ints:
    """For each slot, how many slots ago a flag was last set."""
    at = np.arange(len(flags))
    return at - np.maximum.accumulate(np.where(flags, at, -len(flags)))


def find_runs(
    study: Study, known: Bools, externals: Externals, horizon: int, conditioned: bool
) -> tuple[Ints, Ints, list[str]]:
    """The slots that enter the model, their kinds, and notes on runs that had to be broken.

    Missing scores inside a run are latent. At its ends they say nothing, and are left off.
    """
    answered, breaks, notes = np.asarray(known.any(axis=1)), study.run_start.copy(), []
    position = _since(study.run_start)
    for each in externals.all:
        lost = np.roll(np.isnan(each.values), each.lag) & (position >= max(each.lag, 1))
        if count := int((lost & answered & np.roll(answered, 1)).sum()):
            notes.append(
                f"{counted(count, 'score')} started a new run because {quoted(each.name)} was missing."
            )
        breaks |= lost
    gap = np.roll(_since(answered), 1)
    long_gap = answered & (gap > LONGEST_GAP) & (gap < _since(breaks))
    if long_gap.any():
        notes.append(
            f"{counted(int(long_gap.sum()), 'gap')} of over {LONGEST_GAP} occasions started a new run."
        )
    breaks |= long_gap

    opens = answered
    if conditioned:
        complete = np.minimum(_since(~np.asarray(known.all(axis=1))), _since(breaks) + 1) >= horizon
        opens = np.roll(complete, 1 - horizon)
    begun = _since(opens) <= _since(breaks)
    unfinished = (_since(answered[::-1]) <= _since(np.roll(breaks, -1)[::-1]))[::-1]
    kept = begun & unfinished
    slots = np.flatnonzero(kept)
    first = (breaks | ~np.roll(kept, 1))[slots]
    return slots, np.where(_since(first) >= horizon, SCORED, GIVEN if conditioned else START), notes
