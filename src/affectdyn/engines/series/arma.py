"""Conditional least squares for moving-average terms that switch with the regime."""

from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.jit import kernel, routine
from affectdyn.engines.series.moments import back_substitute, eliminate

STEPS = 200
# The largest partial autocorrelation of a moving-average polynomial that counts as invertible.
INVERTIBLE = 0.999


class Arma(NamedTuple):
    """One equation. ``layout[regime]`` numbers the coefficients of the terms and then of past errors.

    ``earlier[lag, t]`` is the row of a past error. Both hold -1 for what is absent.
    """

    terms: Floats
    response: Floats
    earlier: Ints
    layout: Ints
    separate: bool


@kernel
def errors_and_slopes(model: Arma, regime: Ints, coefficients: Floats, out: Floats) -> None:
    """Fill ``out[:, t]`` with the derivatives of the prediction and, last, the error."""
    k, size = len(model.terms), len(coefficients)
    for t in range(len(regime)):
        for a in range(size):
            out[a, t] = 0.0
        error = model.response[t]
        for c in range(model.layout.shape[1]):
            a = model.layout[regime[t], c]
            past = model.earlier[c - k, t] if c >= k else t
            if a < 0 or past < 0:
                continue
            value = model.terms[c, t] if c < k else out[size, past]
            error -= coefficients[a] * value
            out[a, t] += value
            if c >= k:
                for b in range(size):
                    out[b, t] -= coefficients[a] * out[b, past]
        out[size, t] = error


@kernel
def largest_reflection(model: Arma, coefficients: Floats) -> float:
    """The largest partial autocorrelation in any regime's moving average, by the step-down recursion."""
    k, order, largest = len(model.terms), len(model.earlier), 0.0
    theta = np.empty((2, order))
    for places in model.layout:
        for lag in range(order):
            theta[order % 2, lag] = coefficients[places[k + lag]] if places[k + lag] >= 0 else 0.0
        for q in range(order, 0, -1):
            now, top = q % 2, theta[q % 2, q - 1]
            largest = max(largest, abs(top))
            for lag in range(q - 1):
                theta[1 - now, lag] = (theta[now, lag] - top * theta[now, q - 2 - lag]) / (1 - top**2)
    return largest


@routine
def _deviance(errors: Floats, regime: Ints, regimes: int, separate: bool, weights: Floats) -> float:
    """The sum of n log variance; `weights` becomes each row's precision."""
    sums, counts = np.zeros(regimes), np.zeros(regimes)
    for t in range(len(errors)):
        sums[regime[t] * separate] += errors[t] ** 2
        counts[regime[t] * separate] += 1
    for t in range(len(errors)):
        weights[t] = counts[regime[t] * separate] / sums[regime[t] * separate]
    deviance = 0.0
    for j in range(regimes if separate else 1):
        deviance += counts[j] * np.log(sums[j] / counts[j])
    return deviance


@routine
def _newton_step(slopes: Floats, weights: Floats, damping: Floats) -> Floats:
    size = len(slopes)
    work, totals = np.empty((size, size, 1)), np.empty(size)
    for a in range(size):
        for b in range(a + 1):
            total = 0.0
            for t in range(len(weights)):
                total += slopes[a, t] * slopes[b, t] * weights[t]
            work[a, b, 0] = total
        totals[a] = work[a, a, 0]
        work[a, a, 0] *= 1 + damping[a]
    eliminate(work, totals, size - 1, len(work[0, 0]))
    return back_substitute(work)


@kernel
def descend(model: Arma, regime: Ints, coefficients: Floats, tolerance: float) -> float:
    """Improve `coefficients` in place by Gauss-Newton steps, and return the deviance.

    Only the moving-average coefficients are damped after a failed step: given them, the errors are
    linear in the others, which so reach their optimum even at the edge of invertibility.
    """
    size, n, regimes = len(coefficients), len(regime), len(model.layout)
    slopes, weights = np.empty((2, size + 1, n)), np.empty((2, n))
    trial, damping = np.empty(size), np.zeros(size + 1)
    errors_and_slopes(model, regime, coefficients, slopes[0])
    best = _deviance(slopes[0, size], regime, regimes, model.separate, weights[0])
    now, caution = 0, 1e-3
    for _ in range(STEPS):
        for places in model.layout:
            for a in places[len(model.terms) :]:
                damping[a] = caution
        step = _newton_step(slopes[now], weights[now], damping)
        if np.isnan(step[0, 0]):
            return np.inf
        for a in range(size):
            trial[a] = coefficients[a] + step[a, 0]
        gain = -np.inf
        if largest_reflection(model, trial) <= INVERTIBLE:
            errors_and_slopes(model, regime, trial, slopes[1 - now])
            gain = best - _deviance(slopes[1 - now, size], regime, regimes, model.separate, weights[1 - now])
        if gain > 0:
            best, now, caution = best - gain, 1 - now, caution / 4
            for a in range(size):
                coefficients[a] = trial[a]
        else:
            caution = max(8 * caution, 0.25)
        if abs(gain) < tolerance or caution > 1e12:
            break
    return best
