"""Persons who keep giving the same score, other than the floor or ceiling.

The model would fit them perfectly, so their SD would run to zero and drag the population's with it.
"""

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.data.study import Study
from affectdyn.models.scale import Scale
from affectdyn.text import counted, listed, quoted

# A few equal ratings are easily chance.
FEWEST_REPEATS = {"exact": 3, "censored": 3, "intervals": 15}


def _only_value(study: Study, values: Floats, among: Bools, fewest: int) -> Floats:
    """For each person the one value that they repeat on these slots, or NaN."""
    first, chosen = study.offsets[:-1], np.where(among, values, np.nan)
    lowest, highest = np.fmin.reduceat(chosen, first), np.fmax.reduceat(chosen, first)
    return np.where((lowest == highest) & (np.add.reduceat(among, first) >= fewest), lowest, np.nan)


def thin_constant_persons(study: Study, name: str, values: Floats, scale: Scale) -> list[str]:
    """Blank all but one of such a person's `values`, in place, and return a note on them."""
    known = ~np.isnan(values)
    # A different score at the start of a run would not stop the rest from being fitted perfectly.
    after_the_start = known & ~study.run_start & np.roll(known, 1)
    fewest = FEWEST_REPEATS[scale.kind]
    repeated = np.fmin(*(_only_value(study, values, among, fewest) for among in (known, after_the_start)))
    constant = np.flatnonzero((repeated > scale.floor) & (repeated < scale.ceiling))
    for person in constant:
        own = values[study.offsets[person] : study.offsets[person + 1]]
        own[np.arange(len(own)) != np.argmax(own == repeated[person])] = np.nan
    who = listed(quoted(study.ids[person]) for person in constant)
    note = (
        f"{counted(len(constant), 'person')} ({who}) kept giving the same {quoted(name)}: that score tells "
        "their level, and nothing of inertia or variability."
    )
    return [note] if len(constant) else []
