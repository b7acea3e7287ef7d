"""The TAR whose threshold is also its equilibrium."""

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.series.continuous import about, zoom
from affectdyn.engines.series.moments import running_moments, symmetric
from affectdyn.engines.series.pooled import Pooling, pooled_cost, residual_block
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import Equation
from affectdyn.models.series.sample import Sample
from affectdyn.results.series.estimators import shared, threshold
from affectdyn.results.series.estimators.shared import EquationFit
from affectdyn.results.series.profile import Profile

# Evenly spaced thresholds tried besides the scores themselves, which on a rating scale lie far apart.
EXTRA_POINTS = 200
MOST_REFINED = 20


def estimate(model: SeriesModel, equation: Equation, sample: Sample, delay: int) -> EquationFit:
    table = sample.table(equation)
    z, resolution = threshold.driver_of(model, equation, sample, delay)
    scores = np.array([term.column in equation.outcomes for term in equation.terms] + [True])
    for row, (column, lag) in zip(table, equation.terms, strict=False):
        row -= 0 if lag else np.nanmean(sample.columns[str(column)])
    if equation.known:
        return threshold.fit_table(
            model, equation, table - equation.known[0] * scores[:, None], z, resolution
        )
    tau, profile = _search(model, equation, table, scores, resolution)
    regime = (z >= tau).astype(np.int64)
    design = shared.design_of(table - tau * scores[:, None], equation.layout, shared.membership(regime, 2))
    fit = shared.regress_regimes(equation.names, design.copy(), regime, model.regime_variance)
    pull = 1 - fit.estimates[0][equation.layout[:, scores[:-1]]].sum(1)
    fit = shared.with_smooth(fit, design, {"tau": (tau, pull[regime])}, model.regime_variance)
    fit.profiles = lambda: {"tau": profile}
    return fit


def _search(
    model: SeriesModel, equation: Equation, table: Floats, scores: Bools, resolution: float
) -> tuple[float, Profile]:
    """Try a threshold at and between all scores, then refine around each dip of that profile."""
    n, centre = table.shape[1], table[-1].mean()
    columns = np.vstack([np.ones(n), table - centre * scores[:, None]])
    z, order, least = columns[1], columns[1].argsort(), shared.least_rows(model, equation, n)
    prefix, counts = running_moments(columns, np.zeros(len(columns), bool), z, order, resolution)
    moments, values = symmetric(prefix), z[order][counts[:-1]]
    first, stop = np.searchsorted(counts, [least, n - least + 1])
    if first >= stop:
        raise shared.no_split(model, equation, table, least)
    totals = moments[..., -1].diagonal()[1:].copy()
    pooling = Pooling(
        ~equation.shared[None], equation.shared, 1, least, "separate" if model.regime_variance else "common"
    )

    def cost(tau: Floats) -> Floats:
        cut: Ints = np.searchsorted(values, tau.ravel())
        sides = (moments[..., cut], moments[..., -1:] - moments[..., cut])
        blocks = [residual_block(about(side, scores, tau.ravel()), totals, 1) for side in sides]
        return pooled_cost(blocks, [counts[cut], n - counts[cut]], totals[1:], pooling).reshape(tau.shape)

    grid = _grid(values[first - 1 : stop], resolution)
    costs = cost(grid)
    if costs.min() == np.inf:
        raise shared.no_split(model, equation, table, least)
    padded = np.pad(costs, 1, constant_values=np.inf)
    dips = np.flatnonzero((costs <= padded[:-2]) & (costs <= padded[2:]))
    dips = dips[costs[dips].argsort()[:MOST_REFINED]]
    lower, upper = np.clip([[*(dips - 1), *dips], [*dips, *(dips + 1)]], 0, len(grid) - 1)
    # The cost has a kink or a jump at each score, so no refinement crosses one.
    upper = np.where(
        np.searchsorted(values, grid[lower]) == np.searchsorted(values, grid[upper]), upper, lower
    )
    refined, lowest = zoom(cost, grid[lower], grid[upper], points=33, rounds=5)
    grid, costs = np.append(grid, refined[lowest.argmin()]), np.append(costs, lowest.min())
    ranked = grid.argsort()
    at = grid[ranked] + centre
    return float(grid[costs.argmin()] + centre), Profile(
        at, at, costs[ranked] - costs.min(), not model.regime_variance
    )


def _grid(values: Floats, resolution: float) -> Floats:
    """Points just beside each score, where regime variances make the fit jump, and evenly spaced ones."""
    margin = np.minimum(1e-6 * np.diff(values) + 4 * resolution, np.diff(values) / 2)
    even = np.linspace(values[0], values[-1], EXTRA_POINTS + 2)[1:-1] + margin.min() / 2
    return np.sort(np.concatenate([values[:-1] + margin, values[1:] - margin, even]))
