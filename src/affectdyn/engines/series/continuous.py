"""Profiles over parameters that move the fit smoothly: an equilibrium, or a gradual transition."""

from collections.abc import Callable

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.engines.series.pooled import residual_block

# Weights held in memory at once.
CELLS = 200_000


def zoom(
    cost: Callable[[Floats], Floats], lower: Floats, upper: Floats, points: int, rounds: int
) -> tuple[Floats, Floats]:
    """The minimum in each interval, by ever finer grids. `cost` works on ``[interval, point]``."""
    each = np.arange(len(lower))
    for _ in range(rounds):
        grid = lower[:, None] + (upper - lower)[:, None] * np.linspace(0, 1, points)
        costs = cost(grid)
        best = costs.argmin(1)
        lower, upper = grid[each, np.maximum(best - 1, 0)], grid[each, np.minimum(best + 1, points - 1)]
    return grid[each, best], costs[each, best]


def about(moments: Floats, scores: Bools, tau: Floats) -> Floats:
    """The moments of all but the first, constant column after taking `tau` from the columns of `scores`."""
    shift = scores[:, None] * tau
    sums = moments[0, 1:]
    return moments[1:, 1:] - shift[:, None] * sums - (sums - moments[0, 0] * shift)[:, None] * shift


def transition(distance: Floats, steepness: Floats | float, exponential: bool) -> Floats:
    """The weight of the second regime at `distance` from the threshold."""
    if exponential:
        return 1 - np.exp(-steepness * distance**2)
    return 0.5 + 0.5 * np.tanh(0.5 * steepness * distance)


def transition_slopes(distance: Floats, steepness: float, exponential: bool) -> Floats:
    """The derivatives of that weight by the threshold and by the log steepness."""
    weight = transition(distance, steepness, exponential)
    if exponential:
        return (1 - weight) * np.array([-2 * steepness * distance, steepness * distance**2])
    return weight * (1 - weight) * np.array([np.full_like(distance, -steepness), steepness * distance])


class Blend:
    """Least squares of the last of `columns` on two regimes' terms, mixed by a transition in `z`."""

    def __init__(self, columns: Floats, widths: tuple[int, int], z: Floats, exponential: bool) -> None:
        self.columns, self.widths, self.z, self.exponential = columns, widths, z, exponential
        lower = np.tril_indices(len(columns))
        self._products = (columns[lower[0]] * columns[lower[1]]).T
        self._sums = self._products.sum(0)
        entry = np.zeros((len(columns), len(columns)), np.int64)
        entry[lower] = entry[lower[::-1]] = np.arange(len(lower[0]))
        source = np.concatenate([np.arange(widths[0]), np.arange(widths[1]), [-1]])
        self._entry = entry[np.ix_(source, source)]
        # Each design column is (base + slope * weight) times its source.
        base, slope = (np.repeat(part, [*widths, 1]) for part in ([1.0, 0, 1], [-1.0, 1, 0]))
        cross = np.outer(base, slope)
        self._constant = np.outer(base, base) * self._sums[self._entry]
        self._linear, self._square = cross + cross.T, np.outer(slope, slope)

    def sums_of_squares(self, tau: Floats, steepness: Floats) -> Floats:
        tau, steepness = np.broadcast_arrays(tau, steepness)
        step, pairs = max(CELLS // len(self.z), 1), np.stack([tau.ravel(), steepness.ravel()])
        parts = [self._block(*pairs[:, start : start + step]) for start in range(0, tau.size, step)]
        return np.nan_to_num(np.concatenate(parts), nan=np.inf).reshape(tau.shape)

    def _block(self, tau: Floats, steepness: Floats) -> Floats:
        weight = transition(self.z - tau[:, None], steepness[:, None], self.exponential)
        once, twice = (weight @ self._products).T, (weight**2 @ self._products).T
        moments = self._constant[..., None] + self._linear[..., None] * once[self._entry]
        moments += self._square[..., None] * twice[self._entry]
        return residual_block(moments, self._sums[self._entry.diagonal()], len(moments) - 1)[0, 0]

    def _regress(self, point: Floats) -> Floats:
        weight = transition(self.z - point[0], np.exp(point[1]), self.exponential)
        design = np.vstack(
            [self.columns[: self.widths[0]] * (1 - weight), self.columns[: self.widths[1]] * weight]
        )
        return np.linalg.lstsq(design.T, self.columns[-1])[0]

    def _linearised(self, coefficients: Floats, point: Floats) -> tuple[Floats, Floats]:
        """The residuals, and the derivatives of the predictions by the coefficients and by `point`."""
        distance, steepness = self.z - point[0], np.exp(point[1])
        weight = transition(distance, steepness, self.exponential)
        first, second = (self.columns[:width] for width in self.widths)
        low, high = coefficients[: len(first)] @ first, coefficients[len(first) :] @ second
        slopes = transition_slopes(distance, steepness, self.exponential) * (high - low)
        return self.columns[-1] - low - weight * (high - low), np.vstack(
            [first * (1 - weight), second * weight, slopes]
        )

    def log_ssr(self, point: Floats) -> tuple[float, Floats]:
        """The log sum of squares at (threshold, log steepness), and its gradient."""
        residuals, jacobian = self._linearised(self._regress(point), point)
        ssr = residuals @ residuals + np.finfo(float).tiny
        return float(np.log(ssr)), -2 * jacobian[-2:] @ residuals / ssr

    def curvature(self, point: Floats) -> tuple[Floats, Floats]:
        """The Jacobian of the predictions, and half the second derivatives of the sum of squares."""
        coefficients, step = self._regress(point), 1e-6
        residuals, jacobian = self._linearised(coefficients, point)
        bending = np.zeros((len(jacobian), len(jacobian)))
        for i, nudge in zip((-2, -1), step * np.eye(2), strict=True):
            ahead, behind = (self._linearised(coefficients, point + side * nudge)[1] for side in (1, -1))
            bending[i] = bending[:, i] = (ahead - behind) @ residuals / (2 * step)
        return jacobian, jacobian @ jacobian.T - bending
