"""Exact search for the two thresholds of a hysteretic model.

Given the lower threshold, an occasion is in the upper regime exactly when the *peak* of z since it
last fell below that threshold has reached the upper one. So the upper threshold is an ordinary
threshold on the peaks, and all its values are tried in one pass.
"""

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.jit import kernel, routine
from affectdyn.engines.series.segments import Regimes, fill_table, scratch_for

# Costs closer than this share differ only by rounding.
TIED = 1e-11


@kernel
def peaks(ranks: Ints, lower: int, start: int) -> Ints:
    """The highest rank since one was last below `lower`; `start` stands for the unseen past."""
    highest = np.empty(len(ranks), np.int64)
    peak = start
    for t in range(len(ranks)):
        peak = 0 if ranks[t] < lower else max(peak, ranks[t])
        highest[t] = peak
    return highest


@routine
def _moments_by_peak(columns: Floats, level: Ints, prefix: Floats, counts: Ints) -> None:
    """The cross-products and number of the rows whose level is below each cut."""
    for c in range(len(counts)):
        counts[c] = 0
    for t in range(len(level)):
        counts[level[t] + 1] += 1
    for c in range(1, len(counts)):
        counts[c] += counts[c - 1]
    for i in range(len(columns)):
        for j in range(i + 1):
            sums = prefix[i, j]
            for c in range(len(sums)):
                sums[c] = 0.0
            for t in range(len(level)):
                sums[np.uint64(level[t] + 1)] += columns[i, t] * columns[j, t]
            total = 0.0
            for c in range(len(sums)):
                total += sums[c]
                sums[c] = total


@kernel
def search_band(
    columns: Floats, ranks: Ints, seen: Ints, first: int, last: int, start: int, regimes: Regimes
) -> tuple[Floats, Ints, Floats]:
    """Try every pair of cuts ``first <= lower <= upper <= last``; a cut lies just below its rank.

    `ranks` holds z in time order, and row t goes by element ``seen[t]``. Returns the least cost
    and the best upper cut by lower cut, and the least cost by upper cut.
    """
    by_lower, by_upper = np.full(last + 1, np.inf), np.full(last + 1, np.inf)
    best_upper, level = np.zeros(last + 1, np.int64), np.empty(len(seen), np.int64)
    pad = scratch_for(len(columns))
    for lower in range(first, last + 1):
        if start > 0 and ranks[0] < lower:
            break
        highest = peaks(ranks, lower, start)
        for t in range(len(seen)):
            level[t] = min(max(highest[seen[t]] + 1, lower), last + 1) - lower
        cuts = last - lower + 3
        prefix, counts = np.empty((len(columns), len(columns), cuts)), np.empty(cuts, np.int64)
        _moments_by_peak(columns, level, prefix, counts)
        table = np.empty((2, cuts))
        fill_table(prefix, counts, regimes, pad, table, np.empty((2, cuts), np.int64))
        for upper in range(lower, last + 1):
            cost = table[1, upper - lower + 1]
            by_upper[upper] = min(by_upper[upper], cost)
            if cost + TIED * abs(cost) < by_lower[lower]:
                by_lower[lower], best_upper[lower] = cost, upper
    return by_lower, best_upper, by_upper
