"""Thresholds at which the fit jumps: TAR, change points, vector TAR and influence functions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.moments import running_moments
from affectdyn.engines.series.pooled import Pooling, best_pooled
from affectdyn.engines.series.segments import Regimes, best_cuts, cost_profiles, cost_table
from affectdyn.errors import ModelError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import Equation
from affectdyn.models.series.sample import Sample
from affectdyn.results.series.estimators import shared
from affectdyn.results.series.estimators.shared import EquationFit
from affectdyn.results.series.profile import Profile

# Limits on pairs of cuts times the squared number of columns; each is about a minute.
ADDITIVE_EFFORT = 2e11
POOLED_EFFORT = 3e10


class Split(NamedTuple):
    """Rows in the order of z, the number below each cut, and the best cuts; no cuts if none has a fit."""

    ranked: Floats
    counts: Ints
    cuts: list[int]
    costs: Callable[[], list[Floats]]
    logarithmic: bool

    def thresholds(self) -> list[float]:
        return [float(self.ranked[self.counts[c] - 1] + self.ranked[self.counts[c]]) / 2 for c in self.cuts]

    def profiles(self, names: tuple[str, ...], outcomes: int) -> dict[str, Profile]:
        below, n = self.counts[1:-1], len(self.ranked) * outcomes
        left, right = self.ranked[below - 1], self.ranked[below]
        return {
            name: Profile(left, right, shared.deviances(costs[1:-1], n, self.logarithmic))
            for name, costs in zip(names, self.costs(), strict=True)
        }


def estimate(model: SeriesModel, equation: Equation, sample: Sample, delay: int) -> EquationFit:
    return fit_table(model, equation, sample.table(equation), *driver_of(model, equation, sample, delay))


def driver_of(model: SeriesModel, equation: Equation, sample: Sample, delay: int) -> tuple[Floats, float]:
    if equation.driver is None:
        return np.zeros(len(sample.rows)), 0.0
    z, resolution = sample.driver(equation.driver, delay, model.difference)
    return np.array(z), resolution


def fit_table(
    model: SeriesModel, equation: Equation, table: Floats, z: Floats, resolution: float
) -> EquationFit:
    if equation.known is not None or equation.regimes == 1:
        regime = shared.known_regimes(equation, z, resolution)
        shared.check_regimes(model, equation, regime)
        fit = shared.at_regimes(model, equation, table, regime)
        fit.thresholds = dict(zip(equation.threshold_names, equation.known or (), strict=True))
        return fit
    split = search(model, equation, table, z, resolution)
    if not split.cuts:
        raise shared.no_split(model, equation, table, shared.least_rows(model, equation, len(z)))
    thresholds = split.thresholds()
    regime = (z >= thresholds[0]).astype(np.int64)
    for threshold in thresholds[1:]:
        regime += z >= threshold
    fit = shared.at_regimes(model, equation, table, regime)
    fit.thresholds, fit.searched = (
        dict(zip(equation.threshold_names, thresholds, strict=True)),
        len(thresholds),
    )
    fit.profiles = lambda: split.profiles(equation.threshold_names, len(equation.outcomes))
    return fit


def is_additive(model: SeriesModel, equation: Equation) -> bool:
    """Whether the cost of a split is a sum over its regimes."""
    by_sums = len(equation.outcomes) == 1 or getattr(model, "criterion", None) == "ssr"
    return not equation.pooled and (by_sums or model.regime_variance)


def pairs_of_cuts(equation: Equation, distinct: int, trimmed: float) -> float:
    """About how many segments the inner regimes can occupy."""
    return max(equation.regimes - 2, 0) * (distinct * max(1 - equation.regimes * trimmed, 0)) ** 2 / 2


def search(model: SeriesModel, equation: Equation, table: Floats, z: Floats, resolution: float) -> Split:
    order, least = z.argsort(), shared.least_rows(model, equation, len(z))
    prefix, counts = running_moments(table, equation.centrable, z, order, resolution)
    outcomes = len(equation.outcomes)
    pairs = pairs_of_cuts(equation, len(counts), least / len(z))
    what = f"An exact search for {equation.regimes} regimes over {len(counts) - 1:,} distinct values"
    if is_additive(model, equation):
        shared.check_effort(pairs * len(table) ** 2, ADDITIVE_EFFORT, what)
        regimes = Regimes(equation.widths, outcomes, least, model.regime_variance)
        costs, previous = cost_table(prefix, counts, regimes)
        cuts = best_cuts(costs, previous)
        if equation.regimes == 2:
            # This profile is already there, so the moments need not stay in memory for it.
            return Split(z[order], counts, cuts, lambda: [costs[1]], regimes.separate)
        return Split(
            z[order], counts, cuts, partial(cost_profiles, prefix, counts, regimes, costs), regimes.separate
        )
    if equation.regimes > 3:
        raise ModelError(
            "With coefficients or a covariance matrix common to the regimes, thresholds are searched for "
            "at most three regimes; give thresholds=, or let everything switch."
        )
    shared.check_effort(pairs * len(table) ** 2 * (20 if model.regime_variance else 1), POOLED_EFFORT, what)
    own = (equation.layout >= 0) & ~equation.shared
    pooling = Pooling(
        own, equation.shared, outcomes, least, "separate" if model.regime_variance else "common"
    )
    cuts, profiles = best_pooled(prefix, counts, pooling)
    return Split(z[order], counts, cuts if profiles[0].min() < np.inf else [], lambda: profiles, True)
