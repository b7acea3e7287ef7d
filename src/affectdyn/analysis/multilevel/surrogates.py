"""Scores from a linear process that are otherwise like the data.

A multilevel AR or OU model is fitted to the latent scores. A surrogate runs that process on each person's own
latent residuals, resampled, and records the result as the data were recorded: the same occasions are
missing, and the same values are handed out in the order of the latent ones, so that floor, ceiling,
rounding and heaps are all exactly the data's.
"""

from dataclasses import replace

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.multilevel.chains import Chains
from affectdyn.engines.multilevel.problem import Point, Problem
from affectdyn.engines.multilevel.replay import Replay
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.models.multilevel.equations import build_structure, linear_structure
from affectdyn.models.multilevel.model import MultilevelAR
from affectdyn.models.multilevel.observations import observe, usable_pairs
from affectdyn.results.multilevel.fit import MultilevelFit

WARMUP, STATES, SWEEPS_APART = 200, 10, 8
FEWEST_OWN_RESIDUALS = 8
BINS, ROUNDS = 60, 100


class Surrogates:
    """`observed` and each `draw()` are standardised scores on the rows of `data`."""

    def __init__(self, fit: MultilevelFit, even_variance: bool = False) -> None:
        assert isinstance(fit.model, MultilevelAR | MultilevelOU)
        # Whatever the fit assumed, the null must know how the scores were really recorded.
        scores = "auto" if fit.model.scores == "exact" else fit.model.scores
        model = replace(
            fit.model, preset="default", priors={}, prior_scale=1.0, scores=scores, correlated=None
        )
        # Residuals are resampled, so they keep the data's tails and take in any measurement error.
        model = replace(model, innovations="normal", measurement_error=False, person_outcomes=())
        linear = model.linear()
        self.data = data = observe(model, fit.study)
        self.structure = linear_structure(linear, data, build_structure(model, data), even_variance)
        self.observed = data.standardise(data.scores)
        self._known = [np.flatnonzero(~np.isnan(column)) for column in self.observed.T]
        self._values = [
            np.sort(column[known]) for column, known in zip(self.observed.T, self._known, strict=True)
        ]
        self._rng = np.random.default_rng([fit.sampling.seed, 1, even_variance])
        self._replay = Replay(linear, self.structure, data)

        self._pairs = np.all([usable_pairs(data, c) for c in range(len(data.scales))], axis=0)
        sizes = data.person_sums(self._pairs).astype(np.int64)
        own = sizes >= FEWEST_OWN_RESIDUALS
        self._first_residual = np.where(own, np.cumsum(sizes) - sizes, 0)[data.person]
        self._residual_count = np.where(own, sizes, sizes.sum())[data.person]

        chains = Chains(Problem(linear, self.structure, data), 1, int(self._rng.integers(2**63)))
        chains.warm_up(WARMUP)
        self._states = []
        for _ in range(STATES):
            chains.advance(1, SWEEPS_APART)
            point = chains.point(0)
            self._states.append((point.theta, self._residuals(point)))

    def _residuals(self, point: Point) -> Floats:
        innovations, sd = self._replay.innovations(point.theta, point.scores)
        lower, upper = (innovations + (bound - point.scores) / sd for bound in self.data.bounds)
        # Only after a score off the floor is it the data, not the imputation, that bounds an innovation.
        firm = self._pairs[:, None] & np.roll(np.isfinite(lower) & np.isfinite(upper), 1, axis=0)
        columns = zip(innovations.T, lower.T, upper.T, firm.T, strict=True)
        return np.column_stack(
            [reshape(e[self._pairs], low[rows], high[rows]) for e, low, high, rows in columns]
        )

    def draw(self) -> Floats:
        theta, residuals = self._states[self._rng.integers(STATES)]
        picked = self._first_residual + (self._rng.random(len(self.observed)) * self._residual_count).astype(
            np.int64
        )
        latent, recorded = self._replay.scores(theta, residuals[picked]), np.full(self.observed.shape, np.nan)
        for c, known in enumerate(self._known):
            recorded[known[np.argsort(latent[known, c])], c] = self._values[c]
        return recorded


def reshape(residuals: Floats, lower: Floats, upper: Floats) -> Floats:
    """Give `residuals`, rank by rank, the distribution that best fits the intervals (Turnbull 1976).

    Scores under a floor are imputed with a normal tail. Where innovations are skewed their real tail is
    shorter, as persons further from the floor show; a null with the wrong tail would fake a finding.
    """
    if np.array_equal(lower, upper):
        return residuals
    edges = np.quantile(residuals, np.arange(1, BINS) / BINS)
    spans = np.searchsorted(edges, lower) * (BINS + 1) + np.searchsorted(edges, upper) + 1
    spans, counts = np.unique(spans, return_counts=True)
    (first, stop), mass = np.divmod(spans, BINS + 1), np.full(BINS, 1 / BINS)
    for _ in range(ROUNDS):
        below = np.append(0, np.cumsum(mass))
        weight = counts / counts.sum() / (below[stop] - below[first])
        mass *= np.cumsum(np.bincount(first, weight, BINS + 1) - np.bincount(stop, weight, BINS + 1))[:-1]
    order, ranks = np.argsort(residuals), (np.arange(len(residuals)) + 0.5) / len(residuals)
    new_ranks = np.interp(ranks, np.append(0, np.cumsum(mass)), np.linspace(0, 1, BINS + 1))
    reshaped = np.empty(len(residuals))
    reshaped[order] = np.interp(new_ranks, ranks, residuals[order])
    return reshaped
