"""Simulation of any single-series or dyadic model."""

from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.jit import inline, kernel

# How the regime is chosen. HELD keeps the previous one.
THRESHOLD, HYSTERESIS, LOGISTIC, EXPONENTIAL, MARKOV, HELD = range(6)


class Process(NamedTuple):
    """A model with numbers in it. Axes: outcomes e and f, regimes i and j, lag l, input c."""

    levels: Floats  # [e, j], taken from the score and from its lags
    intercepts: Floats  # [e, j]
    lags: Floats  # [e, j, l, f]
    effects: Floats  # [e, j, c]
    moving: Floats  # [j, l]
    mixing: Floats  # [j, e, f], from independent unit shocks to errors
    bends: Floats  # [e, 4]: size and start of repair, then of damping; no rows without them
    rule: int
    sources: Ints  # [e], the outcome that picks the regime, or -1 for a series outside the model
    delay: int
    difference: bool
    thresholds: Floats  # [e, j - 1], padded with infinity
    steepness: float
    logits: Floats  # [i, j, 1 + c]

    @property
    def memory(self) -> int:
        """How many past occasions the next one depends on."""
        return max(self.lags.shape[2], self.moving.shape[1], self.delay + self.difference, 1)


class Paths(NamedTuple):
    """Series ``[path, occasion, ...]``. `inputs` and `outside` may hold one path for all.

    `outside` is the threshold variable if that is no outcome, or uniform draws for a Markov chain.
    """

    scores: Floats
    errors: Floats
    regimes: Ints
    shocks: Floats
    inputs: Floats
    outside: Floats


@inline
def _driver(process: Process, y: Floats, outside: Floats, e: int, t: int) -> float:
    source, then = process.sources[e], t - process.delay
    z = y[then, source] if source >= 0 else outside[then]
    if process.difference:
        z -= y[then - 1, source] if source >= 0 else outside[then - 1]
    return z


@inline
def _odds(process: Process, inputs: Floats, before: int, after: int, t: int) -> float:
    logit = process.logits[before, after, 0]
    for c in range(inputs.shape[1]):
        logit += process.logits[before, after, c + 1] * inputs[t - process.delay, c]
    return np.exp(min(logit, 30.0))


@inline
def _markov_step(process: Process, inputs: Floats, before: int, uniform: float, t: int) -> int:
    total = 0.0
    for j in range(len(process.logits)):
        total += _odds(process, inputs, before, j, t)
    left = uniform * total
    for j in range(len(process.logits) - 1):
        left -= _odds(process, inputs, before, j, t)
        if left < 0:
            return j
    return len(process.logits) - 1


@inline
def _second_weight(process: Process, z: float) -> float:
    distance = z - process.thresholds[0, 0]
    if process.rule == LOGISTIC:
        return 1 / (1 + np.exp(-process.steepness * distance))
    return 1 - np.exp(-process.steepness * distance**2)


@inline
def _prediction(
    process: Process, y: Floats, errors: Floats, regimes: Ints, inputs: Floats, e: int, j: int, t: int
) -> float:
    mean = process.levels[e, j] + process.intercepts[e, j]
    for lag in range(1, process.lags.shape[2] + 1):
        for f in range(y.shape[1]):
            mean += process.lags[e, j, lag - 1, f] * (y[t - lag, f] - process.levels[f, regimes[t - lag, f]])
    for c in range(inputs.shape[1]):
        mean += process.effects[e, j, c] * inputs[t, c]
    for lag in range(1, process.moving.shape[1] + 1):
        mean += process.moving[j, lag - 1] * errors[t - lag, e]
    return mean


@inline
def _repair_and_damping(process: Process, e: int, partner: float) -> float:
    repair, below, damping, above = (
        process.bends[e, 0],
        process.bends[e, 1],
        process.bends[e, 2],
        process.bends[e, 3],
    )
    short, excess = max(below - partner, 0.0), max(partner - above, 0.0)
    return 2 * repair * short / (1 + short) + 2 * damping * excess / (1 + excess)


@kernel
def advance(process: Process, paths: Paths, active: Bools) -> None:
    """Step every path through the `active` occasions in place, filling in the scores that are NaN."""
    smooth = process.rule in (LOGISTIC, EXPONENTIAL)
    for b in range(len(paths.scores)):
        y, errors, regimes = paths.scores[b], paths.errors[b], paths.regimes[b]
        inputs, outside = paths.inputs[b % len(paths.inputs)], paths.outside[b % len(paths.outside)]
        for t in range(len(active)):
            for e in range(y.shape[1] if active[t] else 0):
                j, weight, z = regimes[t - 1, e], 0.0, 0.0
                if process.rule == MARKOV:
                    j = _markov_step(process, inputs, j, outside[t], t)
                elif process.rule != HELD:
                    z, passed = _driver(process, y, outside, e, t), 0
                    for i in range(process.thresholds.shape[1]):
                        passed += z >= process.thresholds[e, i]
                    if smooth:
                        weight = _second_weight(process, z)
                    elif process.rule != HYSTERESIS:
                        j = passed
                    elif passed != 1:
                        j = passed // 2
                mean = _prediction(process, y, errors, regimes, inputs, e, 0 if smooth else j, t)
                if smooth:
                    mean += weight * (_prediction(process, y, errors, regimes, inputs, e, 1, t) - mean)
                    j = int(weight >= 0.5)
                if len(process.bends):
                    mean += _repair_and_damping(process, e, z)
                if np.isnan(y[t, e]):
                    y[t, e] = mean
                    for f in range(y.shape[1]):
                        y[t, e] += process.mixing[j, e, f] * paths.shocks[b, t, f]
                errors[t, e], regimes[t, e] = y[t, e] - mean, j
