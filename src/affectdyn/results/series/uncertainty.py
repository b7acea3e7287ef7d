"""Variances, the likelihood and the covariance of the estimates, from the fits of a model's equations."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.regression import sandwich
from affectdyn.errors import DataError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import numbered
from affectdyn.models.series.sample import Sample
from affectdyn.results.series.estimators.shared import EquationFit, perfect_fit
from affectdyn.results.series.solution import Solution

# A row that fixes a coefficient on its own has leverage 1, and would give 0 / 0.
HIGHEST_LEVERAGE = 0.95


class Spread(NamedTuple):
    """One outcome's residuals, in groups of rows that share a variance; without `group` there is one."""

    fit: EquationFit
    residuals: Floats
    names: Sequence[str]
    group: Ints | None
    counts: list[float]
    sums: list[float]
    degrees: list[float]

    def by_row(self, divisors: list[float]) -> Floats | float:
        """The standard deviation on each row."""
        if self.group is None:
            return math.sqrt(self.sums[0] / divisors[0])
        return np.sqrt(np.divide(self.sums, divisors))[self.group]


def correlation_names(model: SeriesModel) -> dict[tuple[int, int], tuple[str, ...]]:
    """For each pair of outcomes, the correlation of their innovations in each regime."""
    apart = model.regime_variance and len(model.equations) == 1
    return {
        (e, f): numbered("cor", model.n_regimes, f"({model.outcomes[e]},{model.outcomes[f]})", apart)
        for e, f in combinations(range(len(model.outcomes)), 2)
    }


def conclude(
    model: SeriesModel, sample: Sample, fits: Sequence[EquationFit], delay: int, brief: bool
) -> Solution:
    spreads = _spreads(model, sample, fits)
    parameters: dict[str, float] = {}
    for fit in fits:
        parameters.update(fit.thresholds)
        for names, estimates in zip(fit.names, fit.estimates.tolist(), strict=True):
            parameters.update(zip(names, estimates, strict=True))
    degrees, loglik = {}, 0.0
    for spread in spreads:
        for name, count, total, left in zip(
            spread.names, spread.counts, spread.sums, spread.degrees, strict=False
        ):
            parameters[name], degrees[name] = math.sqrt(total / left), left
            loglik -= count / 2 * (math.log(2 * math.pi * total / count) + 1)
    factors = None
    if len(spreads) > 1:
        correlations, gain, factors = _correlations(model, spreads)
        parameters, loglik = parameters | correlations, loglik + gain
    size = len(parameters) - sum(len(fit.thresholds) - fit.searched for fit in fits)
    residuals, regimes = (
        np.array([s.residuals for s in spreads]).T,
        _stacked([s.fit.regime[None] for s in spreads]).T,
    )
    if brief:
        return Solution(parameters, residuals, regimes, loglik, size, delay)
    return Solution(
        *(parameters, residuals, regimes, loglik, size, delay),
        names=tuple(name for fit in fits for names in fit.names for name in names),
        covariances=_covariances(spreads, factors),
        degrees=degrees | _coefficient_degrees(model, fits, spreads),
        profiles={name: profile for fit in fits for name, profile in fit.profiles().items()},
        weights={} if fits[0].weights is None else {"weight": fits[0].weights},
        notes=tuple({note: None for fit in fits for note in fit.notes}),
    )


def _stacked(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The parts under each other; a single one is not copied."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _spreads(model: SeriesModel, sample: Sample, fits: Sequence[EquationFit]) -> list[Spread]:
    spreads, n = [], len(sample.rows)
    for equation, fit in zip(model.equations, fits, strict=True):
        sigmas = equation.sigma_names(model.regime_variance)
        for outcome, names, residuals in zip(equation.outcomes, sigmas, fit.residuals, strict=True):
            if model.regime_variance:
                totals = (
                    np.bincount(fit.regime, part).tolist() for part in (None, residuals**2, 1 - fit.leverage)
                )
                spread = Spread(fit, residuals, names, fit.regime, *totals)
            else:
                spread = Spread(
                    fit, residuals, names, None, [n], [float(residuals @ residuals)], [n - len(fit.influence)]
                )
            if min(spread.sums) <= _rounding(sample.response(outcome)) or min(spread.degrees) < 0.5:
                raise perfect_fit()
            spreads.append(spread)
    return spreads


def _rounding(scores: Floats) -> float:
    """The sum of squares below which a search sees only rounding, of the moments or of the scores."""
    squares = scores @ scores
    return 1e-13 * (squares - scores.sum() ** 2 / len(scores)) + 1e-26 * squares


def _correlations(model: SeriesModel, spreads: Sequence[Spread]) -> tuple[dict[str, float], float, Floats]:
    """The innovations' correlations, their gain in log-likelihood, and each row's Cholesky factor of them."""
    unit = np.array([spread.residuals / spread.by_row(spread.counts) for spread in spreads])
    group = spreads[0].fit.regime * (model.regime_variance and len(model.equations) == 1)
    counts = np.bincount(group)
    matrices = np.array(
        [unit[:, group == g] @ unit[:, group == g].T / count for g, count in enumerate(counts)]
    )
    if np.linalg.eigvalsh(matrices).min() < 1e-10:
        raise DataError(
            "The outcomes are collinear: one's errors follow exactly from the others'. Drop one of them."
        )
    named = {
        name: float(matrix[pair])
        for pair, names in correlation_names(model).items()
        for name, matrix in zip(names, matrices, strict=False)
    }
    return named, float(-counts @ np.linalg.slogdet(matrices)[1] / 2), np.linalg.cholesky(matrices)[group]


def _covariances(spreads: Sequence[Spread], factors: Floats | None) -> Floats:
    """The usual covariance, and the sandwich with each residual divided by one less its leverage (HC3)."""
    influence = _stacked([spread.fit.influence for spread in spreads])
    owner = np.array([e for e, spread in enumerate(spreads) for _ in range(len(spread.fit.influence))])
    sd, corrected = np.empty((2, len(spreads), influence.shape[1]))
    for e, spread in enumerate(spreads):
        sd[e] = spread.by_row(spread.degrees)
        np.divide(spread.residuals, 1 - np.minimum(spread.fit.leverage, HIGHEST_LEVERAGE), out=corrected[e])
    shocks = [sd] if factors is None else [np.ascontiguousarray(sd * factor) for factor in factors.T]
    usual = reduce(np.add, [sandwich(influence, owner, shock) for shock in shocks])
    if spreads[0].fit.bread is not None:
        usual = spreads[0].fit.bread * sd[0, 0] ** 2
    return np.array([usual, sandwich(influence, owner, corrected)])


def _coefficient_degrees(
    model: SeriesModel, fits: Sequence[EquationFit], spreads: Sequence[Spread]
) -> dict[str, float]:
    """All residual degrees of freedom; a regime's own for coefficients that rest on its variance alone."""
    degrees = {}
    tables = [
        (equation, names) for equation, fit in zip(model.equations, fits, strict=True) for names in fit.names
    ]
    for (equation, names), spread in zip(tables, spreads, strict=True):
        degrees.update(dict.fromkeys(names, sum(spread.degrees)))
        if spread.group is not None:
            for places, left in zip(equation.layout[:, ~equation.shared], spread.degrees, strict=True):
                degrees.update({names[place]: left for place in places if place >= 0})
    return degrees
