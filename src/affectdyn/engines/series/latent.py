"""Draws of the latent values behind ratings and censored scores, under an autoregression."""

from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.jit import inline, kernel


class Conditionals(NamedTuple):
    """The model on each row. An occasion that is no row (`row_of` is -1) has the marginal distribution."""

    row_of: Ints
    slopes: Floats  # [row, outcome, lag, source]
    precision: Floats  # [row, outcome, outcome]
    mean: Floats
    variance: Floats


@inline
def _effect(model: Conditionals, row: int, e: int, lag: int, f: int) -> float:
    """How a row's error in outcome e changes with the latent value of f, `lag` occasions earlier."""
    return -model.slopes[row, e, lag - 1, f] if lag else 1.0 * (e == f)


@kernel
def redraw(
    model: Conditionals, latent: Floats, lower: Floats, upper: Floats, errors: Floats, uniforms: Floats
) -> None:
    """Gibbs sweeps over `latent` ``[occasion, outcome]``, keeping the rows' `errors` in step.

    Each truncated normal is updated by slice sampling, from two of ``uniforms[sweep, occasion, outcome]``.
    """
    length, outcomes = latent.shape
    for draws in uniforms:
        for t in range(length):
            reach = min(model.slopes.shape[2] + 1, length - t)
            for f in range(outcomes):
                if np.isnan(latent[t, f]) or lower[t, f] == upper[t, f]:
                    continue
                precision = 1 / model.variance[f] if model.row_of[t] < 0 else 0.0
                pull = precision * (latent[t, f] - model.mean[f])
                for lag in range(reach):
                    row = model.row_of[t + lag]
                    for e in range(outcomes if row >= 0 else 0):
                        for g in range(outcomes):
                            weight = _effect(model, row, e, lag, f) * model.precision[row, e, g]
                            precision += weight * _effect(model, row, g, lag, f)
                            pull += weight * errors[row, g]
                centre = latent[t, f] - pull / precision
                half = np.sqrt((pull / precision) ** 2 - 2 * np.log(1 - draws[t, f, 0]) / precision)
                low, high = max(lower[t, f], centre - half), min(upper[t, f], centre + half)
                change = low + (high - low) * draws[t, f, 1] - latent[t, f]
                latent[t, f] += change
                for lag in range(reach):
                    row = model.row_of[t + lag]
                    for e in range(outcomes if row >= 0 else 0):
                        errors[row, e] += change * _effect(model, row, e, lag, f)
