"""Least squares over one decay: given the decay, the rest is a regression on discounted inputs."""

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.engines.jit import kernel
from affectdyn.models.linear.layout import LIMIT

# A pivot below this share of its column's sum of squares is rounding error.
COLLINEAR = 1e-12
# The fit changes fastest near 1, and near 0 when an input's trials are all unrated.
GRID = np.concatenate([[0, 1e-4, 1e-3, 0.005], np.linspace(0.02, 0.8, 33), 1 - np.geomspace(0.18, 1e-3, 24)])
GRID = np.concatenate([GRID, [0.9997, 0.9999, LIMIT]])
ZOOM_POINTS, ZOOMS = 16, 7


@kernel
def regressions(scores: Floats, inputs: Floats, run_start: Bools, decays: Floats) -> Floats:
    """At each decay: the input weights, the intercept and the residual sum of squares, as rows."""
    (trials, k), lanes = inputs.shape, len(decays)
    # The rows are the discounted inputs and then the score. Their moments are centred as they go.
    row, means = np.zeros((k + 1, lanes)), np.zeros((k + 1, lanes))
    gap, moments, n = np.zeros((k + 1, lanes)), np.zeros((k + 1, k + 1, lanes)), 0
    for t in range(trials):
        kept = 0.0 if run_start[t] else 1.0
        for i in range(k):
            fresh = inputs[t, i]
            for b in range(lanes):
                row[i, b] = kept * decays[b] * row[i, b] + fresh
        if np.isnan(scores[t]):
            continue
        n += 1
        for b in range(lanes):
            row[k, b] = scores[t]
        for i in range(k + 1):
            for b in range(lanes):
                gap[i, b] = row[i, b] - means[i, b]
                means[i, b] += gap[i, b] / n
            for j in range(i + 1):
                for b in range(lanes):
                    moments[i, j, b] += (n - 1) / n * gap[i, b] * gap[j, b]
    found = np.zeros((k + 2, lanes))
    for i in range(k):
        for b in range(lanes):
            gap[i, b] = COLLINEAR * moments[i, i, b]
    for p in range(k):
        for b in range(lanes):
            moments[p, p, b] = 1 / moments[p, p, b] if moments[p, p, b] > gap[p, b] else 0.0
        for i in range(p + 1, k + 1):
            for j in range(p + 1, i + 1):
                for b in range(lanes):
                    moments[i, j, b] -= moments[i, p, b] * moments[j, p, b] * moments[p, p, b]
    for b in range(lanes):
        found[k, b], found[k + 1, b] = means[k, b], moments[k, k, b]
        for p in range(k - 1, -1, -1):
            total = moments[k, p, b]
            for i in range(p + 1, k):
                total -= moments[i, p, b] * found[i, b]
            found[p, b] = total * moments[p, p, b]
            found[k, b] -= found[p, b] * means[p, b]
    return found


@kernel
def best_regression(scores: Floats, inputs: Floats, run_start: Bools, grid: Floats) -> tuple[float, Floats]:
    """The best decay and its column of `regressions`, after zooming in on every dip along the `grid`."""
    coarse = regressions(scores, inputs, run_start, grid)
    loss, last, points = coarse[-1], len(grid) - 1, np.empty(ZOOM_POINTS)
    decay, best = grid[0], coarse[:, 0]
    for g in range(last + 1):
        if (g > 0 and loss[g] >= loss[g - 1]) or (g < last and loss[g] > loss[g + 1]):
            continue
        low, high = grid[max(g - 1, 0)], grid[min(g + 1, last)]
        if loss[g] < best[-1]:
            decay, best = grid[g], coarse[:, g]
        for _ in range(ZOOMS):
            width = (high - low) / (ZOOM_POINTS + 1)
            for b in range(ZOOM_POINTS):
                points[b] = low + (b + 1) * width
            fine, at = regressions(scores, inputs, run_start, points), 0
            for b in range(ZOOM_POINTS):
                at = b if fine[-1, b] < fine[-1, at] else at
            low, high = points[at] - width, points[at] + width
            if fine[-1, at] < best[-1]:
                decay, best = points[at], fine[:, at]
    return decay, best


@kernel
def discounted(inputs: Floats, run_start: Bools, decays: Floats) -> Floats:
    """The discounted sums ``[trial, decay, input]``."""
    sums = np.empty((len(inputs), len(decays), inputs.shape[1]))
    for t in range(len(inputs)):
        for g in range(len(decays)):
            for i in range(inputs.shape[1]):
                sums[t, g, i] = inputs[t, i] + (0.0 if run_start[t] else decays[g] * sums[t - 1, g, i])
    return sums
