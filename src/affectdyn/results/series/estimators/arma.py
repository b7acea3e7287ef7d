"""Threshold ARMA: a nonlinear fit at each candidate threshold."""

from collections.abc import Callable

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.arma import INVERTIBLE, Arma, descend, errors_and_slopes, largest_reflection
from affectdyn.models.series.equation import Equation
from affectdyn.models.series.sample import Sample
from affectdyn.models.series.variants import TARMA
from affectdyn.results.series.estimators import shared, threshold
from affectdyn.results.series.estimators.shared import EquationFit
from affectdyn.results.series.profile import Profile

# Every threshold is tried up to this many candidates times rows; beyond it, a grid and its best cells.
EXHAUSTIVE = 3_000_000
REFINED_CELLS = 8


def estimate(model: TARMA, equation: Equation, sample: Sample, delay: int) -> EquationFit:
    table, (z, resolution) = sample.table(equation), threshold.driver_of(model, equation, sample, delay)
    moving = [name for regime in zip(*model.moving_names, strict=True) for name in regime if name]
    names = [*equation.names[0], *moving]
    places = [[names.index(name) if name else -1 for name in lag] for lag in model.moving_names]
    layout = np.ascontiguousarray(np.column_stack([equation.layout, *places]))
    means = table.mean(1) * equation.centrable
    columns = table - means[:, None]
    arma = Arma(columns[:-1], columns[-1], _earlier(sample, len(places)), layout, model.regime_variance)
    notes: list[str]
    if equation.regimes == 1 or equation.known:
        regime, start, profile, notes = shared.known_regimes(equation, z, resolution), None, {}, []
        shared.check_regimes(model, equation, regime, extra=len(places))
        thresholds = equation.known or ()
    else:
        least = shared.least_rows(model, equation, len(z), extra=len(places))
        tau, start, found, notes = _search(arma, z, resolution, least)
        if start is None:
            raise shared.no_split(model, equation, table, least)
        regime, thresholds, profile = (z >= tau).astype(np.int64), (tau,), {"tau": found}
    fit = _at_regimes(arma, names, regime, start, table, means)
    fit.thresholds = dict(zip(equation.threshold_names, thresholds, strict=True))
    fit.searched, fit.profiles = len(profile), lambda: profile
    fit.notes = (*notes, *_cautions(arma, fit.estimates[0]))
    return fit


def _earlier(sample: Sample, order: int) -> Ints:
    """The row of each row's past errors; -1 where that occasion has none or lies in another run."""
    row_of = np.full(len(sample.run_start) + order, -1)
    row_of[sample.rows] = np.arange(len(sample.rows))
    run, then = sample.run_start.cumsum(), sample.rows - np.arange(1, order + 1)[:, None]
    return np.where(run[np.maximum(then, 0)] == run[sample.rows], row_of[then], -1)


def _best_descent(arma: Arma, regime: Ints, start: Floats | None, tolerance: float) -> tuple[float, Floats]:
    """The better of a descent from `start` and one from zero, which guards against a poor local optimum."""
    starts = [np.zeros(arma.layout.max() + 1)] + ([] if start is None else [start.copy()])
    return min(((descend(arma, regime, one, tolerance), one) for one in starts), key=lambda found: found[0])


def _search(
    arma: Arma, z: Floats, resolution: float, least: int
) -> tuple[float, Floats | None, Profile, list[str]]:
    ranked = np.sort(z)
    below = np.flatnonzero(np.diff(ranked) > resolution) + 1
    below = below[(below >= least) & (below <= len(z) - least)]
    left, right = ranked[below - 1], ranked[below]
    costs, solutions = np.full(len(below), np.inf), dict[int, Floats]()

    def sweep(candidates: range, start: Floats | None) -> None:
        for c in candidates:
            if c not in solutions:
                costs[c], solutions[c] = _best_descent(arma, (z >= right[c]).astype(np.int64), start, 1e-4)
            start = solutions[c] if costs[c] < np.inf else start

    stride = 1 if len(below) * len(z) <= EXHAUSTIVE else int(np.sqrt(len(below) / (2 * REFINED_CELLS))) + 1
    _coarse_to_fine(sweep, costs, solutions, stride)
    if not np.isfinite(costs).any():
        return np.nan, None, Profile(left, right, costs), []
    best, tried = int(costs.argmin()), np.array(sorted(solutions))
    profile = Profile(left[tried], np.append(left[tried[1:]], right[tried[-1]]), costs[tried] - costs[best])
    coarse = f"Of {len(below):,} possible thresholds, one in {stride} was tried, and then all near the best."
    return float(left[best] + right[best]) / 2, solutions[best], profile, [coarse] * (stride > 1)


def _coarse_to_fine(
    sweep: Callable[[range, Floats | None], None], costs: Floats, solutions: dict[int, Floats], stride: int
) -> None:
    sweep(range(0, len(costs), stride), None)
    for c in costs.argsort()[:REFINED_CELLS]:
        sweep(range(max(c - stride, 0), min(c + stride, len(costs))), solutions.get(c))


def _at_regimes(
    arma: Arma, names: list[str], regime: Ints, start: Floats | None, table: Floats, means: Floats
) -> EquationFit:
    _, coefficients = _best_descent(arma, regime, start, 1e-11)
    terms = arma.layout[:, : len(arma.terms)]
    coefficients[terms[:, 0]] += means[-1] - np.append(coefficients, 0.0)[terms] @ means[:-1]
    slopes = np.empty((len(names) + 1, len(regime)))
    errors_and_slopes(arma._replace(terms=table[:-1], response=table[-1]), regime, coefficients, slopes)
    fit = shared.weighted([names], slopes, regime, shared.regime_scale(slopes[-1], regime * arma.separate))
    fit.estimates, fit.residuals = coefficients[None], slopes[-1:]
    return fit


def _cautions(arma: Arma, coefficients: Floats) -> list[str]:
    notes = []
    if largest_reflection(arma, coefficients) > INVERTIBLE - 1e-3:
        notes.append(
            "A moving-average term is at the edge of invertibility; its standard errors do not hold."
        )
    if (hidden := (arma.earlier[0] < 0).mean()) > 0.1:
        notes.append(
            f"On {hidden:.0%} of occasions a gap or night hides the previous error, which counts as zero; "
            "this biases the moving-average terms."
        )
    return notes
