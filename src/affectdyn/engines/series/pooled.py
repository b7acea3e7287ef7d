"""Exact search when regimes share coefficients or a covariance matrix, so that costs do not add up.

Each regime's own columns are eliminated first. What remains of the shared columns and the outcomes
is summed over regimes and eliminated in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.series.moments import back_substitute, eliminate, symmetric

REWEIGHTINGS = 200


class Pooling(NamedTuple):
    """Which terms each regime has to itself, which all share, and what is minimised.

    The cost is the residual sum of squares (``"ssr"``) or ``n log det`` of the residual covariance,
    which is ``"common"`` to the regimes or ``"separate"``.
    """

    own: Bools
    shared: Bools
    outcomes: int
    least: int
    cost: str


def best_pooled(prefix: Floats, counts: Ints, pooling: Pooling) -> tuple[list[int], list[Floats]]:
    """The best cuts for two or three regimes, and each threshold's cost by cut."""
    moments, n = symmetric(prefix), counts[-1]
    tail = np.concatenate([pooling.shared, np.ones(pooling.outcomes, bool)]).nonzero()[0]
    totals = moments[tail, tail, -1]
    picked = [np.concatenate([own.nonzero()[0], tail]) for own in pooling.own]
    running = [moments[np.ix_(columns, columns)] for columns in picked]

    def remainder(j: int, between: Floats) -> Floats:
        return residual_block(between, running[j][..., -1].diagonal().copy(), len(picked[j]) - len(tail))

    profiles = [np.full(len(counts), np.inf) for _ in running[1:]]
    first, stop = np.searchsorted(counts, [pooling.least, n - pooling.least + 1])
    low = remainder(0, running[0].copy())
    high = remainder(-1, running[-1][..., -1:] - running[-1])
    if len(running) == 2:
        span = slice(first, stop)
        sizes = [counts[span], n - counts[span]]
        profiles[0][span] = pooled_cost([low[..., span], high[..., span]], sizes, totals, pooling)
        return [int(profiles[0].argmin())], profiles
    partner = np.zeros(len(counts), np.int64)
    for a in range(first, stop):
        span = slice(np.searchsorted(counts, counts[a] + pooling.least), stop)
        if span.start >= stop:
            break
        middle = remainder(1, running[1][..., span] - running[1][..., a, None])
        sizes = [counts[a : a + 1], counts[span] - counts[a], n - counts[span]]
        costs = pooled_cost([low[..., a, None], middle, high[..., span]], sizes, totals, pooling)
        profiles[0][a], partner[a] = costs.min(), span.start + costs.argmin()
        np.minimum(profiles[1][span], costs, out=profiles[1][span])
    best = int(profiles[0].argmin())
    return [best, int(partner[best])], profiles


def residual_block(moments: Floats, totals: Floats, pivots: int) -> Floats:
    """What is left of the later columns after the first `pivots`. May overwrite `moments`."""
    work = np.ascontiguousarray(moments)
    eliminate(work, totals, pivots, work.shape[2])
    return work[pivots:, pivots:]


def pooled_cost(blocks: Sequence[Floats], sizes: Sequence[Ints], totals: Floats, pooling: Pooling) -> Floats:
    """The cost of each candidate from its regimes' remaining moments; infinite where it has no fit."""
    shared = len(totals) - pooling.outcomes
    if pooling.cost == "separate":
        costs = _reweighted_cost([symmetric(block) for block in blocks], sizes, totals)
    else:
        work = np.ascontiguousarray(sum(blocks[1:], blocks[0]))
        eliminate(work, totals, shared if pooling.cost == "ssr" else len(totals), work.shape[2])
        left, n = work.diagonal()[:, shared:], sum(sizes[1:], sizes[0])
        costs = left.sum(1) if pooling.cost == "ssr" else -n * np.log(n[:, None] * left).sum(1)
    return np.where(np.isfinite(costs), costs, np.inf)


@np.errstate(all="ignore")
def _reweighted_cost(blocks: Sequence[Floats], sizes: Sequence[Ints], totals: Floats) -> Floats:
    """Maximise the likelihood by turns over the shared coefficients and the regimes' variances."""
    variances = [np.ones(1)] * len(blocks)
    costs = np.full(1, np.inf)
    for _ in range(REWEIGHTINGS):
        work = np.ascontiguousarray(
            sum(b * (variances[0] / v) for b, v in zip(blocks, variances, strict=True))
        )
        eliminate(work, totals, len(totals) - 1, work.shape[2])
        weights = np.vstack([-back_substitute(work), np.ones(work.shape[2])])
        sums = [((block * weights).sum(1) * weights).sum(0) for block in blocks]
        variances = [
            np.where(s > 1e-11 * totals[-1], s, np.nan) / n for s, n in zip(sums, sizes, strict=True)
        ]
        before, costs = costs, np.sum([n * np.log(v) for n, v in zip(sizes, variances, strict=True)], axis=0)
        if not (before - costs > 1e-10).any():
            break
    return costs
