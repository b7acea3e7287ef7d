"""Smooth transitions: a grid over threshold and steepness, polished from its best dips."""

import numpy as np
from scipy.ndimage import minimum_filter
from scipy.optimize import minimize

from affectdyn.arrays import Bools, Floats
from affectdyn.engines.series.continuous import Blend, transition, zoom
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import Equation
from affectdyn.models.series.sample import Sample
from affectdyn.results.series.estimators import shared, threshold
from affectdyn.results.series.estimators.shared import EquationFit
from affectdyn.results.series.profile import Profile

# Steepness is searched between these values for a threshold variable with unit standard deviation.
FLATTEST, STEEPEST = 0.2, 100.0
THRESHOLDS, STEEPNESSES, POLISHED = 60, 10, 3


def estimate(model: SeriesModel, equation: Equation, sample: Sample, delay: int) -> EquationFit:
    table, exponential = sample.table(equation), model.form == "exponential"
    z, _ = threshold.driver_of(model, equation, sample, delay)
    least, ranked = shared.least_rows(model, equation, len(z)), np.sort(z)
    if 2 * least > len(z) or ranked[least - 1] == ranked[-least]:
        raise shared.no_split(model, equation, table, least)
    centre, spread = z.mean(), z.std()
    columns = table - table.mean(1, keepdims=True) * equation.centrable[:, None]
    columns /= _sizes(table)[:, None]
    blend = Blend(columns, (equation.widths[0], equation.widths[1]), (z - centre) / spread, exponential)
    taus = _candidates((ranked[least - 1 : len(z) - least + 1] - centre) / spread)
    # An exponential transition any steeper leaves its inner regime less than the trimmed share of weight.
    steepest = (model.trim**-2 - 1) / 2 if exponential else STEEPEST
    logs = np.linspace(np.log(FLATTEST), np.log(steepest), STEEPNESSES)
    surface = blend.sums_of_squares(taus[:, None], np.exp(logs))
    if surface.min() == np.inf:
        raise shared.no_split(model, equation, table, least)
    best = _polish(blend, surface, taus, logs)
    weight = transition(blend.z - best[0], np.exp(best[1]), exponential)
    design = shared.design_of(table, equation.layout, np.array([1 - weight, weight]))
    fit = shared.least_squares(equation.names, design, (weight >= 0.5).astype(np.int64))
    fit.weights, fit.notes = np.array([1 - weight, weight]).T, _limit_notes(best[1], logs)
    values = {
        "tau": float(centre + spread * best[0]),
        "gamma": float(np.exp(best[1]) / spread ** (1 + exponential)),
    }
    fit.thresholds, fit.searched = values, 2
    free = np.array([taus[0] + 1e-9 < best[0] < taus[-1] - 1e-9, not fit.notes])
    _add_transition(fit, blend, best, free, _units(equation, table, [spread, values["gamma"]]))
    fit.profiles = lambda: {"tau": _profile(blend, surface, taus, logs, best, centre, spread)}
    return fit


def _candidates(inside: Floats) -> Floats:
    """Thresholds spread by rank, and evenly so as to fall between the points of a rating scale."""
    by_rank = inside[np.linspace(0, len(inside) - 1, THRESHOLDS * 2 // 3).astype(int)]
    return np.unique(np.concatenate([by_rank, np.linspace(inside[0], inside[-1], THRESHOLDS // 3)]).round(9))


def _polish(blend: Blend, surface: Floats, taus: Floats, logs: Floats) -> Floats:
    dips = np.argwhere((surface == minimum_filter(surface, size=3)) & np.isfinite(surface))
    dips = dips[surface[tuple(dips.T)].argsort()[:POLISHED]]
    bounds, options = [taus[[0, -1]], logs[[0, -1]]], {"ftol": 1e-13, "gtol": 1e-9}
    tops = [
        minimize(
            blend.log_ssr, [taus[i], logs[j]], jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        for i, j in dips
    ]
    return min(tops, key=lambda top: top.fun).x


def _sizes(table: Floats) -> Floats:
    return np.where(np.ptp(table, axis=1) > 0, table.std(1), 1.0)


def _units(equation: Equation, table: Floats, transition_units: list[float]) -> Floats:
    """The reported parameters' derivatives by the search's standardised ones, over the outcome's SD."""
    units = np.diag([1.0] * len(equation.names[0]) + transition_units)
    per_unit = _sizes(table)[-1] / _sizes(table)
    for places, width in zip(equation.layout, equation.widths, strict=True):
        units[places[:width], places[:width]] = per_unit[:width]
        units[places[0], places[1:width]] = -table[1:width].mean(1) * per_unit[1:width]
    return units / _sizes(table)[-1]


def _add_transition(fit: EquationFit, blend: Blend, best: Floats, free: Bools, units: Floats) -> None:
    """Let the standard errors allow for the `free` ones of tau and gamma.

    They use the full curvature of the sum of squares: its Gauss-Newton part is often singular at the optimum.
    """
    jacobian, curvature = blend.curvature(best)
    kept = np.append(np.ones(len(units) - 2, bool), free)
    curvature, size = curvature[np.ix_(kept, kept)], np.sqrt(np.abs(curvature.diagonal()[kept]))
    if size.min() == 0 or np.linalg.eigvalsh(curvature / size / size[:, None])[0] < 1e-10:
        fit.notes += (
            "Other values of tau and gamma fit equally well; the standard errors take them as known.",
        )
        return
    units, inverse = (
        units[np.ix_(kept, kept)],
        np.linalg.inv(curvature / size / size[:, None]) / size / size[:, None],
    )
    values = dict(fit.thresholds)
    moved = {name: values.pop(name) for name, is_free in zip(("tau", "gamma"), free, strict=True) if is_free}
    fit.names, fit.estimates = (
        [[*fit.names[0], *moved]],
        np.append(fit.estimates, [list(moved.values())], axis=1),
    )
    fit.influence, fit.bread = units @ inverse @ jacobian[kept], units @ inverse @ units.T
    fit.thresholds, fit.searched = values, len(values)


def _limit_notes(log_steepness: float, logs: Floats) -> tuple[str, ...]:
    if log_steepness > logs[-1] - 1e-6:
        return ("gamma is at its upper limit: the transition is abrupt, and a TAR is the simpler model.",)
    if log_steepness < logs[0] + 1e-6:
        return ("gamma is at its lower limit: no occasion is near either regime, so do not interpret them.",)
    return ()


def _profile(
    blend: Blend, surface: Floats, taus: Floats, logs: Floats, best: Floats, centre: float, spread: float
) -> Profile:
    """The grid's thresholds and more near the estimate, each with its best steepness."""
    near = np.clip(best[0] + np.outer([-1, 1], np.geomspace(0.002, 0.1, 5)).ravel(), taus[0], taus[-1])
    at = np.concatenate([taus, near])
    around, step = np.append(logs[surface.argmin(1)], np.full(len(near), best[1])), logs[1] - logs[0]
    lower, upper = np.clip([around - step, around + step], logs[0], logs[-1])
    _, sums = zoom(
        lambda grid: blend.sums_of_squares(at[:, None], np.exp(grid)), lower, upper, points=7, rounds=2
    )
    at, sums = np.append(at, best[0]), np.append(sums, np.exp(blend.log_ssr(best)[0]))
    order = at.argsort()
    places = centre + spread * at[order]
    return Profile(places, places, shared.deviances(sums[order], len(blend.z), False))
