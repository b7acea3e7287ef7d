"""Leave-one-out by Pareto smoothed importance sampling (Vehtari et al. 2024), for many occasions at once."""

from math import sqrt

import numpy as np
from scipy.special import boxcox, logsumexp, softmax

from affectdyn.arrays import Floats


def leave_one_out(log_likelihood: Floats) -> tuple[Floats, Floats, Floats]:
    """From (occasion, draw): each log predictive density left out and left in, and the Pareto k."""
    draws = log_likelihood.shape[1]
    tail = int(min(draws / 5, 3 * sqrt(draws)))
    likelihood = -np.sort(-log_likelihood, axis=1)
    weights = np.exp(likelihood[:, -1:] - likelihood)  # ascending to 1
    cutoff = weights[:, -tail - 1, None]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        k, scale = _fit_pareto(weights[:, -tail:] - cutoff)
        quantiles = -scale[:, None] * boxcox(1 - (np.arange(tail) + 0.5) / tail, -k[:, None])
        weights[:, -tail:] = np.where(
            np.isnan(quantiles), weights[:, -tail:], np.minimum(cutoff + quantiles, 1)
        )
    left_out = logsumexp(likelihood, b=weights, axis=1) - np.log(weights.sum(axis=1))
    # No tail can be fitted where all weights are alike, or where a few hold everything.
    k = np.where(np.isnan(k), np.where(cutoff[:, 0] > 0.5, 0, np.inf), k)
    return left_out, logsumexp(likelihood, axis=1) - np.log(draws), k


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Shape and scale of each ascending row (Zhang and Stephens 2009), the shape drawn a little to 1/2."""
    n = excess.shape[1]
    size = 30 + int(sqrt(n))
    steps = 1 - np.sqrt(size / (np.arange(size) + 0.5))
    grid = 1 / excess[:, -1] + steps[:, None] / (3 * excess[:, int(n / 4 + 0.5) - 1])

    def shape(rate: Floats) -> Floats:
        return np.log1p(-rate[:, None] * excess).mean(axis=1)

    shapes = np.array([shape(rate) for rate in grid])
    rate = (softmax(n * (np.log(-grid / shapes) - shapes - 1), axis=0) * grid).sum(axis=0)
    k = shape(rate)
    return (n * k + 5) / (n + 10), -k / rate
