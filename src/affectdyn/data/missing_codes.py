"""Spotting numbers such as -999 or 99 that stand for "no answer"."""

from collections.abc import Collection

import numpy as np

from affectdyn.arrays import Floats, Ints

_LONG = [
    *(int(digit * length) for digit in "6789" for length in range(2, 9)),
    *(10**length - less for length in range(2, 7) for less in (2, 3, 4)),
    *(99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99),
]
CODES = frozenset([*_LONG, *(-code for code in _LONG), -1, -2, -3, -7, -8, -9, 8, 9])


def suspected_codes(values: Floats, valid: Collection[float] = ()) -> list[float]:
    """The customary codes among `values` that lie too far from all other values to be scores."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    customary = np.isin(levels, list(CODES.difference(valid)))
    if customary.all():
        return []
    low, high = np.flatnonzero(~customary)[[0, -1]]
    # Customary numbers that carry on from the others, like 8 and 9 on a nine-point scale, are scores.
    while low > 0 and _carries_on(levels[low - 1], levels[low], levels[high]):
        low -= 1
    while high + 1 < len(levels) and levels[high + 1] - levels[high] <= 1:
        high += 1
    scores = slice(low, high + 1)
    outside = [*range(low), *range(high + 1, len(levels))]
    return [
        levels[at] for at in outside if _stands_apart(levels[at], counts[at], levels[scores], counts[scores])
    ]


def _carries_on(level: float, lowest: float, highest: float) -> bool:
    # A lone -1 under a scale from 0 is a rating only if the scale is short enough to be bipolar.
    return lowest - level <= 1 and (lowest < 0 or highest <= 3)


def _stands_apart(code: float, count: int, levels: Floats, counts: Ints) -> bool:
    span = levels[-1] - levels[0]
    gap = max(levels[0] - code, code - levels[-1])
    if abs(code) < 10 and len(levels) < 3:
        return code == -9 or (code == 9 and len(levels) == 2 and counts.min() >= 10)
    if code < 0 <= levels[0]:
        return code <= -7 or counts.sum() >= 30 * (1 if count >= 3 else 10) or levels[-1] >= 50
    if abs(code) < 10:
        # A well-used top category, then nothing, then a 9: the scale ended before it.
        rating = (levels == np.round(levels)).all() and span <= 7
        return bool(rating and code == 9 and gap >= 2 and counts[-1] >= 5) or (code == -9 and gap > span)
    return gap > span * (1 if count >= 3 else 3) and (len(levels) > 1 or counts[0] >= 10)
