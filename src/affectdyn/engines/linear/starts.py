"""Where searches begin. Each function gives ``[series, start, parameter]``."""

from itertools import combinations, product

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.linear.decay import discounted
from affectdyn.engines.linear.likelihood import Likelihood
from affectdyn.models.linear.discounting import Discounting
from affectdyn.models.linear.layout import LIMIT
from affectdyn.models.linear.varmax import VARMAX

DECAYS = np.array([0, 0.1, 0.25, 0.4, 0.53, 0.65, 0.75, 0.83, 0.89, 0.93, 0.96, 0.98, 0.993, LIMIT])
SHARES = np.array([1, 0.99, 0.96, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1, 0.04, 0.01])
MOST_CANDIDATES, DISTINCT, SCATTERED = 3000, 5, 16
# The first lag's diagonal in AR and MA, None for that of a plain VAR. Most local optima of an ARMA lie
# where the two nearly cancel, or where the moving average reaches the unit circle.
ARMA_STARTS = ((None, 0.0), (0.9, -0.9), (-0.8, 0.8), (None, -0.97), (None, 0.97), (0.4, -0.4), (0.98, -0.97))


def discounting_starts(model: Discounting, likelihood: Likelihood) -> Floats:
    """The best distinct points of a grid over decays and shares, with the weights profiled out."""
    first, second, share = _candidates(model)
    loss = _grid_losses(likelihood, first, second, SHARES[share])
    places = np.column_stack([first, second, share])
    chosen = np.array([_chosen(model, places, each) for each in loss])
    values = _blank(likelihood, chosen.shape[1])
    decays = DECAYS[first] if model.decay_per_input else DECAYS[places[:, [0, -2]]]
    for i, block in enumerate(model.decay_blocks):
        matrices = decays[chosen, i][..., None] * np.eye(len(model.outcomes))
        model.layout.put(values, block, matrices[:, :, None, None])
    if model.weights != "exponential":
        model.layout.put(values, "share", SHARES[share[chosen]])
    if model.weights == "double-exponential" and len(model.outcomes) > 1:
        # The grid cannot tell which of one outcome's decays shares its weight with which of another's.
        scattered, free = _blank(likelihood, SCATTERED), model.layout.bounds[1] <= 1
        free &= ~model.layout.among("cor")
        scattered[..., free] = np.random.default_rng(0).uniform(0, 1, (SCATTERED, free.sum()))
        values = np.hstack([values, scattered])
    return np.hstack([values, _coupled(model, likelihood, values)]) if model.is_coupled else values


def _candidates(model: Discounting) -> tuple[Ints, Ints, Ints]:
    """As places in the grids: each input's first and second decay, and the share of the first."""
    k, decays, shares = len(model.input_names), range(len(DECAYS)), range(len(SHARES))
    alike = [(g, g, 0) for g in decays]
    if model.weights == "quasi-hyperbolic":
        alike = [(g, 0, s) for g in decays for s in shares]
    elif model.weights == "double-exponential":
        alike += [(g, h, s) for g, h in combinations(decays, 2) for s in shares[1:]]
    first, second, share = np.array(alike).T
    if not model.decay_per_input:
        return np.tile(first[:, None], k), np.tile(second[:, None], k), share
    if len(DECAYS) ** k <= MOST_CANDIDATES:
        own = np.array(list(product(decays, repeat=k)))
    else:
        scattered = np.random.default_rng(0).integers(len(DECAYS), size=(MOST_CANDIDATES, k))
        own = np.vstack([np.tile(first[:, None], k), scattered])
    return own, own, np.zeros(len(own), dtype=int)


def _grid_losses(likelihood: Likelihood, first: Ints, second: Ints, share: Floats) -> Floats:
    """The deviance ``[series, candidate, outcome]`` of each outcome's own regression, up to a constant."""
    trials, k = likelihood.design.trials, first.shape[1]
    sums = discounted(trials.inputs, trials.run_start.copy(), DECAYS).reshape(len(trials.inputs), -1)
    parts = [(first * k + np.arange(k), share[:, None]), (second * k + np.arange(k), 1 - share[:, None])]
    losses = []
    for e, rated in enumerate(likelihood.design.scored.T):
        x, y = sums[rated] - sums[rated].mean(axis=0), likelihood.series[:, rated, e].T
        y = y - y.mean(axis=0)
        xx, xy, yy = x.T @ x, x.T @ y, (y * y).sum(axis=0)
        gram = sum((u * v)[..., None] * xx[i[..., None], j[:, None]] for i, u in parts for j, v in parts)
        cross = sum(u[..., None] * xy[i] for i, u in parts)
        ridged = gram * (1 + 1e-10 * np.eye(k)) + 1e-100 * np.eye(k)
        left = yy - (cross * np.linalg.solve(ridged, cross)).sum(axis=1)
        losses.append(len(y) * np.log(np.maximum(left, 1e-16 * yy)).T)
    return np.stack(losses, axis=-1)


def _chosen(model: Discounting, places: Ints, loss: Floats) -> Ints:
    """The candidate ``[start, outcome]``. The best plain exponential is one, as every form contains it."""
    d, total = loss.shape[1], loss.sum(axis=1)
    plain = np.flatnonzero((places[:, -1] == 0) & (np.ptp(places[:, : len(model.input_names)], axis=1) == 0))
    chosen = [np.full(d, plain[total[plain].argmin()])]
    for _ in range(DISTINCT):
        chosen.append(np.full(d, best := total.argmin()))
        total = np.where(np.abs(places - places[best]).max(axis=1) <= 2, np.inf, total)
    if d > 1 and model.decay != "scalar":
        # Outcomes choose their own decays; a double exponential has one share for all.
        groups = [np.flatnonzero(places[:, -1] == s) for s in np.unique(places[:, -1])]
        groups = groups if model.weights == "double-exponential" else [np.arange(len(loss))]
        own = sorted(
            (rows[loss[rows].argmin(axis=0)] for rows in groups), key=lambda c: loss[c, range(d)].sum()
        )
        chosen += [plain[loss[plain].argmin(axis=0)], *own[:3]]
    return np.array(chosen)


def _coupled(model: Discounting, likelihood: Likelihood, values: Floats) -> Floats:
    """The same starts with half of each decay handed to the other outcomes."""
    layout, values, d = model.layout, values.copy(), len(model.outcomes)
    pattern = np.where(np.eye(d), 0.5, 0.5 / (d - 1))
    for block in model.decay_blocks:
        own = layout.take(values, block).diagonal(axis1=-2, axis2=-1)[..., None]
        layout.put(values, block, own * pattern * layout.take(likelihood.units, block))
    return values


def varmax_starts(model: VARMAX, likelihood: Likelihood) -> Floats:
    layout, d = model.layout, len(model.outcomes)
    fixed = ARMA_STARTS if model.ma_order else ((None, 0.0), (0.8, 0.0), (-0.5, 0.0))
    has_gaps = np.isnan(likelihood.series[0]).any()
    count = model.starts or (len(fixed) if model.ma_order or has_gaps else 1)
    values, rng = _blank(likelihood, count), np.random.default_rng(0)
    ar, ma = layout.take(values, "ar"), layout.take(values, "ma")
    plain = np.array([_autoregression(model, likelihood, scores) for scores in likelihood.series])
    for i, (own, moving) in enumerate(fixed[:count]):
        ar[:, i, 0] = plain if own is None else own * np.eye(model.order, 1)[..., None] * np.eye(d)
        ma[:, i, 0, :1] = moving * np.eye(d)
    for block, lags in ("ar", ar), ("ma", ma):
        extra = lags[:, len(fixed) :, 0]
        extra += rng.uniform(-1, 1, extra.shape[1:]) * layout.take(likelihood.units, block)[0]
        layout.put(values, block, lags)
    return values


def _autoregression(model: VARMAX, likelihood: Likelihood, scores: Floats) -> Floats:
    """Least squares ``[lag, outcome, outcome]``, with the mean in place of a missing lag."""
    design, d = likelihood.design, scores.shape[1]
    centred = np.nan_to_num(scores - np.nanmean(scores, axis=0))
    lags = [np.roll(centred, lag + 1, axis=0) for lag in range(model.order)]
    rows = design.scored.any(axis=1) & ~design.trials.run_start
    x = np.column_stack([*lags, np.ones(len(scores)), design.regressors])[rows]
    return np.linalg.lstsq(x, centred[rows])[0][: model.order * d].reshape(model.order, d, d).mT


def _blank(likelihood: Likelihood, count: int) -> Floats:
    """Starts with nothing but each outcome's mean and a guess at its noise."""
    layout = likelihood.model.layout
    values = np.zeros((len(likelihood.series), count, len(layout.names)))
    layout.put(values, "alpha", np.nanmean(likelihood.series, axis=1)[:, None])
    layout.put(values, "sigma", 0.8 * np.nanstd(likelihood.series, axis=1)[:, None])
    return values
