"""The Kalman filter, for many parameter vectors at once.

Each vector is a lane, and lanes are the last axis of every array, so that the innermost loops vectorise.
Outcomes are taken one at a time, which needs no matrix inverse and lets any of them be missing.
"""

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.jit import kernel


@kernel
def advance_and_observe(
    cells: Ints,
    entries: Floats,
    drivers: Floats,
    noise: Floats,
    level: Floats,
    summed: int,
    first_mean: Floats,
    first_spread: Floats,
    run_start: Bools,
    scores: Floats,
    errors: Floats,
    variances: Floats,
    predictions: Floats,
) -> None:
    """Fill in each score's prediction `errors` and their `variances`, both ``[trial, outcome, lane]``.

    Parameters
    ----------
    cells, entries, drivers
        A cell (i, j, c) adds its entry, times ``drivers[trial, c]``, times state j to the new state i.
        State -1 stands for the number 1.
    scores
        ``[trial, outcome, group]``. The lanes are split evenly over groups, which miss the same scores.
    predictions
        Gets the first lane's mean and variance given earlier trials only, as ``[trial, outcome, 2]``.
    """
    trials, d, groups = scores.shape
    size, lanes = first_mean.shape
    noisy, width = len(noise), lanes // groups
    seen = min(summed * d, noisy)
    mean, moved = np.empty((size, lanes)), np.empty((size, lanes))
    spread, half = np.empty((noisy, noisy, lanes)), np.empty((noisy, noisy, lanes))
    shared, gain = np.empty((noisy, lanes)), np.empty((noisy, lanes))
    for t in range(trials):
        old_mean, old_spread = (first_mean, first_spread) if run_start[t] else (mean, spread)
        moved.fill(0.0)
        half.fill(0.0)
        for c in range(len(cells)):
            i, j, weight = cells[c, 0], cells[c, 1], drivers[t, cells[c, 2]]
            if j < 0:
                for b in range(lanes):
                    moved[i, b] += weight * entries[c, b]
                continue
            for b in range(lanes):
                moved[i, b] += weight * entries[c, b] * old_mean[j, b]
            for m in range(noisy if j < noisy else 0):
                for b in range(lanes):
                    half[i, m, b] += weight * entries[c, b] * old_spread[j, m, b]
        mean, moved = moved, mean
        for i in range(noisy):
            for m in range(noisy):
                for b in range(lanes):
                    spread[i, m, b] = noise[i, m, b]
        for c in range(len(cells)):
            i, j, weight = cells[c, 0], cells[c, 1], drivers[t, cells[c, 2]]
            for m in range(noisy if 0 <= j < noisy else 0):
                for b in range(lanes):
                    spread[m, i, b] += weight * entries[c, b] * half[m, j, b]
        for e in range(d):
            predictions[t, e, 0], predictions[t, e, 1] = level[e, 0], 0.0
            for i in range(e, summed * d, d):
                predictions[t, e, 0] += mean[i, 0]
                for j in range(e, seen if i < seen else 0, d):
                    predictions[t, e, 1] += spread[i, j, 0]
        for e in range(d):
            if np.isnan(scores[t, e, 0]):
                continue
            for group in range(groups):
                for b in range(group * width, (group + 1) * width):
                    errors[t, e, b] = scores[t, e, group] - level[e, b]
                    variances[t, e, b] = 0.0
            for i in range(e, summed * d, d):
                for b in range(lanes):
                    errors[t, e, b] -= mean[i, b]
            shared.fill(0.0)
            for i in range(e, seen, d):
                for m in range(noisy):
                    for b in range(lanes):
                        shared[m, b] += spread[m, i, b]
            for i in range(e, seen, d):
                for b in range(lanes):
                    variances[t, e, b] += shared[i, b]
            for i in range(noisy):
                for b in range(lanes):
                    gain[i, b] = shared[i, b] / variances[t, e, b]
                    mean[i, b] += gain[i, b] * errors[t, e, b]
                for m in range(noisy):
                    for b in range(lanes):
                        spread[i, m, b] -= gain[i, b] * shared[m, b]


@kernel
def accumulate(
    errors: Floats, variances: Floats, scored: Ints, deviance: Floats, gradient: Floats, curvature: Floats
) -> None:
    """Each group's deviance, its gradient, and twice the information (Harvey 1989, section 3.4).

    A group's first lane is the point itself, and each further lane moves one parameter by one step.
    Derivatives are per step. `errors` and `variances` are ``[score, group, lane]``.
    """
    n, count = len(scored), gradient.shape[1]
    slopes, misfit = np.empty((count, 2 * n)), np.empty(2 * n)
    for group in range(len(deviance)):
        total = n * np.log(2 * np.pi)
        for r in range(n):
            error, variance = errors[scored[r], group, 0], variances[scored[r], group, 0]
            per_sd, per_variance = 1 / np.sqrt(variance), np.sqrt(0.5) / variance
            total += np.log(variance) + error * error / variance
            misfit[r], misfit[n + r] = error * per_sd, (variance - error * error) * per_variance
            for p in range(count):
                slopes[p, r] = (errors[scored[r], group, p + 1] - error) * per_sd
                slopes[p, n + r] = (variances[scored[r], group, p + 1] - variance) * per_variance
        deviance[group] = total
        for p in range(count):
            total = 0.0
            for r in range(2 * n):
                total += slopes[p, r] * misfit[r]
            gradient[group, p] = 2 * total
            for q in range(p + 1):
                total = 0.0
                for r in range(2 * n):
                    total += slopes[p, r] * slopes[q, r]
                curvature[group, p, q] = curvature[group, q, p] = 2 * total


@kernel
def run_forward(transition: Floats, drivers: Floats, run_start: Bools, first: Floats, states: Floats) -> None:
    """Add what each state inherits to ``states[series, trial]``, which comes holding what is new in it.

    ``first[series, run]`` is the state before each run.
    """
    series, trials, size = states.shape
    for s in range(series):
        run = -1
        for t in range(trials):
            run += run_start[t]
            old = first[s, run] if run_start[t] else states[s, t - 1]
            for term in range(len(transition)):
                for i in range(size):
                    for j in range(size):
                        states[s, t, i] += drivers[t, term] * transition[term, i, j] * old[j]
