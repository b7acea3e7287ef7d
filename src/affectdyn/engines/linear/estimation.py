"""Maximum likelihood for any linear model, and the profile likelihood of a decay."""

import math

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.linear.decay import GRID, best_regression, regressions
from affectdyn.engines.linear.likelihood import Likelihood
from affectdyn.engines.linear.scoring import SMALLEST_SIGMA, TOLERANCE, Optima, Search
from affectdyn.engines.linear.starts import discounting_starts, varmax_starts
from affectdyn.models.linear.discounting import Discounting
from affectdyn.models.linear.system import Design
from affectdyn.models.linear.varmax import VARMAX

# All starts are followed until they gain less deviance than this; only the best is followed to the end.
ROUGH = 1e-3


def estimate(likelihood: Likelihood, also: Floats | None = None, tolerance: float = TOLERANCE) -> Optima:
    """The best parameters for each series. ``also[series]`` is a further place to start."""
    model, count = likelihood.model, len(likelihood.series)
    if isinstance(model, Discounting) and model.is_basic:
        found = np.array([_basic(likelihood.design, scores) for scores in likelihood.series])
        return Optima(found[:, :-1], found[:, -1], np.ones(count, dtype=bool))
    if isinstance(model, Discounting):
        starts = discounting_starts(model, likelihood)
    else:
        assert isinstance(model, VARMAX)
        starts = varmax_starts(model, likelihood)
    if also is not None:
        starts = np.hstack([starts, also[:, None]])
    search, each = Search(likelihood, ROUGH), starts.shape[1]
    source = np.repeat(np.arange(count), each)
    starts = search.with_best_weights(starts.reshape(len(source), -1), source)
    best = search.climb(starts, source, group=each)
    if tolerance < ROUGH:
        best = Search(likelihood, tolerance).climb(best.values, np.arange(count))
    return best._replace(values=model.ordered(best.values)) if isinstance(model, Discounting) else best


def _basic(design: Design, scores: Floats) -> list[float]:
    """The parameters in their order, and then the deviance."""
    column = scores[:, 0].copy()
    decay, found = best_regression(column, design.regressors, design.trials.run_start.copy(), GRID)
    *weights, alpha, ssr = found.tolist()
    n = np.count_nonzero(design.scored)
    variance = ssr / n if ssr > 0 else SMALLEST_SIGMA**2 * np.nanvar(column)
    return [alpha, *weights, decay, math.sqrt(variance), n * (math.log(2 * math.pi * variance) + 1)]


def profile(likelihood: Likelihood, values: Floats, place: int, points: Floats) -> Floats:
    """The least deviance with the decay at `place` held at each of `points`."""
    model, design = likelihood.model, likelihood.design
    assert isinstance(model, Discounting)
    if model.is_basic:
        scores, n = likelihood.series[0, :, 0].copy(), design.scored.sum()
        ssr = regressions(scores, design.regressors, design.trials.run_start.copy(), points)[-1]
        return n * (np.log(2 * np.pi * np.maximum(ssr / n, SMALLEST_SIGMA**2 * np.nanvar(scores))) + 1)
    search = Search(likelihood, ROUGH)
    origins = values[None]
    if model.weights != "exponential" or model.decay_per_input:
        origins = np.vstack([origins, discounting_starts(model, likelihood)[0, :3]])
    starts, held = np.tile(origins, (len(points), 1)), np.repeat(points, len(origins))
    bounds = np.repeat(search.bounds[:, None], len(starts), axis=1)
    bounds[:, :, place] = held
    if model.weights == "double-exponential":
        # Without an order the two decays would swap places, and each profile would cover both.
        fast, slow = (model.layout.blocks[block].flat[0] for block in model.decay_blocks)
        if place in (fast, slow):
            bounds[int(place == slow), :, fast + slow - place] = held
    source = np.zeros(len(starts), dtype=int)
    starts = search.with_best_weights(starts.clip(*bounds), source)
    return search.climb(starts, source, bounds, len(origins)).deviance
