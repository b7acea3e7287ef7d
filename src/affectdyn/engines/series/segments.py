"""The exact best partition of sorted rows into regimes, by dynamic programming.

It applies when the cost is a sum over regimes: their residual sums of squares, or with
``separate`` variances their ``n log det(residual covariance)``.
"""

from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.jit import kernel, routine
from affectdyn.engines.series.moments import eliminate, mirrored, running_moments

# Candidates handled at once: few enough for their matrices to stay in the fastest cache.
BLOCK = 232


class Regimes(NamedTuple):
    """Regime j regresses the last `outcomes` columns on the first `widths[j]`, in `least` rows or more."""

    widths: Ints
    outcomes: int
    least: int
    separate: bool


class Scratch(NamedTuple):
    work: Floats
    totals: Floats
    costs: Floats


@routine
def scratch_for(size: int) -> Scratch:
    return Scratch(np.empty((size, size, BLOCK)), np.empty(size), np.empty(BLOCK))


@routine
def _segment_costs(
    prefix: Floats, counts: Ints, regimes: Regimes, j: int, anchor: int, start: int, width: int, pad: Scratch
) -> None:
    """The cost of regime `j` between the cut `anchor` and each of `width` cuts from `start` on."""
    k, work, costs = regimes.widths[j], pad.work, pad.costs
    size = k + regimes.outcomes
    skipped = len(prefix) - size
    sign = 1.0 if start > anchor else -1.0
    for a in range(size):
        row = a if a < k else a + skipped
        pad.totals[a] = prefix[row, row, -1]
        for c in range(a + 1):
            column = c if c < k else c + skipped
            base = prefix[row, column, anchor]
            for b in range(width):
                work[a, c, b] = sign * (prefix[row, column, np.uint64(start + b)] - base)
    eliminate(work, pad.totals[:size], size if regimes.separate else k, width)
    for b in range(width):
        costs[b] = 0.0
    for a in range(k, size):
        if regimes.separate:
            for b in range(width):
                n = abs(counts[start + b] - counts[anchor])
                costs[b] -= n * np.log(n * work[a, a, b])
        else:
            for b in range(width):
                costs[b] += work[a, a, b]


@routine
def _first_cut(counts: Ints, rows: int) -> int:
    """The first cut with at least `rows` rows below it."""
    low, high = 0, len(counts)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if counts[middle] < rows else (low, middle)
    return low


@routine
def fill_table(
    prefix: Floats, counts: Ints, regimes: Regimes, pad: Scratch, table: Floats, previous: Ints
) -> None:
    """Set ``table[j, c]`` to the least cost of regimes 0..j when regime j ends at cut c.

    ``previous[j, c]`` is where that regime starts. The last regime always ends at the last cut, so
    its row holds the whole cost by the cut at which it starts.
    """
    last, end, n = len(table) - 1, len(counts) - 1, counts[-1]
    for j in range(last + 1):
        for c in range(end + 1):
            table[j, c] = np.inf
        stop = _first_cut(counts, n - max(last - j, 1) * regimes.least + 1)
        for anchor in range(end if j == last else 0, 1 if j == 0 and j < last else end + 1):
            before = 0.0 if j in (0, last) else table[j - 1, anchor]
            if before == np.inf:
                continue
            fewest = last * regimes.least if j == last else counts[anchor] + regimes.least
            for start in range(_first_cut(counts, fewest), stop if last else 1, BLOCK):
                width = min(BLOCK, stop - start) if last else 1
                _segment_costs(prefix, counts, regimes, j, anchor, start, width, pad)
                _keep_better(pad.costs, before, anchor, start, width, table[j], previous[j])
    if last:
        for c in range(end + 1):
            table[last, c] += table[last - 1, c]


@routine
def _keep_better(
    costs: Floats, before: float, anchor: int, start: int, width: int, best: Floats, previous: Ints
) -> None:
    for b in range(width):
        c = np.uint64(start + b)
        if before + costs[b] < best[c]:
            best[c] = before + costs[b]
            previous[c] = anchor


@kernel
def cost_table(prefix: Floats, counts: Ints, regimes: Regimes) -> tuple[Floats, Ints]:
    shape = (len(regimes.widths), len(counts))
    table, previous = np.empty(shape), np.empty(shape, np.int64)
    fill_table(prefix, counts, regimes, scratch_for(len(prefix)), table, previous)
    return table, previous


def best_cuts(table: Floats, previous: Ints) -> list[int]:
    """The cuts of the best partition; none if no partition has a fit."""
    cuts = [int(table[-1].argmin())]
    if table[-1, cuts[0]] == np.inf:
        return []
    for j in range(len(table) - 2, 0, -1):
        cuts.insert(0, int(previous[j, cuts[0]]))
    return cuts


def cost_profiles(prefix: Floats, counts: Ints, regimes: Regimes, table: Floats) -> list[Floats]:
    """For each threshold, the least cost with that threshold at each cut and the others free."""
    backwards = regimes._replace(widths=regimes.widths[::-1].copy())
    from_top, _ = cost_table(*mirrored(prefix, counts), backwards)
    return [table[j] + from_top[-2 - j, ::-1] for j in range(len(table) - 1)]


@kernel
def least_costs(
    terms: Floats,
    responses: Floats,
    centred: Bools,
    z: Floats,
    order: Ints,
    resolution: float,
    regimes: Regimes,
) -> Floats:
    """The least cost in each resample of `responses`. Arrays with a first axis of one serve them all."""
    resamples, outcomes, n = responses.shape
    k = terms.shape[1]
    columns = np.empty((k + outcomes, n))
    pad = scratch_for(k + outcomes)
    costs = np.empty(resamples)
    for r in range(resamples):
        own_terms, own_z = r % len(terms), r % len(z)
        for i in range(k + outcomes):
            source = terms[own_terms, i] if i < k else responses[r, i - k]
            for t in range(n):
                columns[i, t] = source[t]
        prefix, counts = running_moments(columns, centred, z[own_z], order[own_z], resolution)
        shape = (len(regimes.widths), len(counts))
        table = np.empty(shape)
        fill_table(prefix, counts, regimes, pad, table, np.empty(shape, np.int64))
        costs[r] = np.inf
        for cost in table[-1]:
            costs[r] = min(costs[r], cost)
    return costs
