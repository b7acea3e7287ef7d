"""Hamilton's filter and its smoother, which also gives the gradient of the likelihood.

A state is the current regime and at least one before it, written as digits in base `regimes` with
the current regime last. At a regime and state, the error is ``residuals[t, regime] - offsets[state]``.
"""

from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.engines.jit import kernel

HALF_LOG_TWO_PI = 0.5 * np.log(2 * np.pi)


class Chain(NamedTuple):
    """``moves[t, i, j]`` leads into occasion t, and `initial[t]` is used where `restart[t]`.

    Either may have a first axis of one. Occasions that are not `scored` only move the chain.
    """

    moves: Floats
    initial: Floats
    restart: Bools
    scored: Bools


class Smoothed(NamedTuple):
    """Expectations given all scores. The `by_` arrays are derivatives of the log-likelihood."""

    logliks: Floats
    filtered: Floats
    states: Floats
    pairs: Floats
    by_residual: Floats
    by_offset: Floats
    by_log_sigma: Floats


@kernel
def forward(residuals: Floats, offsets: Floats, sigma: Floats, chain: Chain) -> tuple[Floats, Floats, Floats]:
    """Each occasion's log-likelihood, and its state probabilities before and after its score."""
    length, regimes = residuals.shape
    states = len(offsets)
    pasts = states // regimes
    logliks, predicted, filtered = np.zeros(length), np.empty((length, states)), np.empty((length, states))
    before, density, log_sigma = np.empty(pasts), np.empty(states), np.empty(regimes)
    for j in range(regimes):
        log_sigma[j] = np.log(sigma[j])
    for t in range(length):
        moves = chain.moves[t % len(chain.moves)]
        for past in range(pasts):
            before[past] = chain.initial[t % len(chain.initial), past] if past < regimes else 0.0
            if not chain.restart[t]:
                before[past] = 0.0
                for oldest in range(regimes):
                    before[past] += filtered[t - 1, oldest * pasts + past]
        highest, s = -np.inf, 0
        for older in range(pasts // regimes):
            for i in range(regimes):
                for j in range(regimes):
                    predicted[t, s] = filtered[t, s] = before[older * regimes + i] * moves[i, j]
                    density[s] = -0.5 * ((residuals[t, j] - offsets[s]) / sigma[j]) ** 2 - log_sigma[j]
                    highest = max(highest, density[s])
                    s += 1
        if chain.scored[t]:
            total = 0.0
            for s in range(states):
                filtered[t, s] *= np.exp(max(density[s] - highest, -600.0))
                total += filtered[t, s]
            for s in range(states):
                filtered[t, s] /= total
            logliks[t] = highest + np.log(total) - HALF_LOG_TWO_PI
    return logliks, predicted, filtered


@kernel
def smooth(residuals: Floats, offsets: Floats, sigma: Floats, chain: Chain) -> Smoothed:
    """Run the filter and Kim's smoother. ``pairs[t, i, j]`` is the probability of that move into t."""
    logliks, predicted, filtered = forward(residuals, offsets, sigma, chain)
    length, regimes = residuals.shape
    pasts = len(offsets) // regimes
    states, pairs = np.empty((length, len(offsets))), np.zeros((length, regimes, regimes))
    by_residual, by_offset, by_log_sigma = (
        np.zeros((length, regimes)),
        np.zeros(len(offsets)),
        np.zeros(regimes),
    )
    for t in range(length - 1, -1, -1):
        for past in range(pasts):
            revision = 1.0
            if t + 1 < length and not chain.restart[t + 1]:
                known = expected = 0.0
                for s in range(past * regimes, (past + 1) * regimes):
                    known += states[t + 1, s]
                    expected += predicted[t + 1, s]
                revision = known / expected if expected > 1e-300 else 0.0
            for oldest in range(regimes):
                states[t, oldest * pasts + past] = filtered[t, oldest * pasts + past] * revision
        s = 0
        for _ in range(pasts // regimes):
            for i in range(regimes):
                for j in range(regimes):
                    pairs[t, i, j] += states[t, s]
                    if chain.scored[t]:
                        error = (residuals[t, j] - offsets[s]) / sigma[j]
                        by_residual[t, j] -= states[t, s] * error / sigma[j]
                        by_offset[s] += states[t, s] * error / sigma[j]
                        by_log_sigma[j] += states[t, s] * (error**2 - 1)
                    s += 1
    return Smoothed(logliks, filtered, states, pairs, by_residual, by_offset, by_log_sigma)
