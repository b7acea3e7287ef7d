"""Damped Fisher scoring within bounds, from many starting points at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.linear.likelihood import STEP, Likelihood
from affectdyn.models.linear.layout import LIMIT, spectral_radius

MOST_STEPS = 300
TOLERANCE = 1e-9
# After so many steps a start is given up if its deviance trails by this much, plus this much a score.
# Not so at rest, where narrow peaks near the unit circle are reached late and can be the highest.
PATIENCE, HOPELESS = 6, (30.0, 0.1)
# Once a step gains less deviance than this, secant updates learn the true curvature, where scoring crawls.
NEARBY = 0.1
# A residual SD this far below the outcome's own is an exact fit.
SMALLEST_SIGMA = 1e-8


class Optima(NamedTuple):
    values: Floats
    deviance: Floats
    converged: Bools


@dataclass(frozen=True, eq=False)
class Search:
    likelihood: Likelihood
    tolerance: float = TOLERANCE

    @cached_property
    def bounds(self) -> Floats:
        layout = self.likelihood.model.layout
        lower, upper = layout.bounds
        return np.array(
            [np.where(layout.among("sigma"), SMALLEST_SIGMA * self.likelihood.units, lower), upper]
        )

    @cached_property
    def curved(self) -> tuple[str, ...]:
        """The polynomials that the bounds alone do not keep stable."""
        model = self.likelihood.model
        return tuple(
            name for name in model.polynomials if np.isinf(self.bounds[1, model.layout.among(name)]).any()
        )

    def radius(self, values: Floats, block: str) -> Floats:
        model = self.likelihood.model
        terms = model.polynomials[block] * model.layout.take(values, block)
        at_ends = np.einsum("et,...tlij->...elij", self.likelihood.design.moderator_ends, terms)
        return spectral_radius(at_ends).max(axis=-1)

    def confined(self, values: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """`values` within the bounds and with all roots pulled in to the limit, and the radii before that."""
        values, radii = values.clip(lower, upper), np.empty((len(values), len(self.curved)))
        for i, block in enumerate(self.curved):
            radii[:, i] = self.radius(values, block)
            if radii[:, i].max() > LIMIT:
                values = self._pulled_in(values, block, LIMIT / np.maximum(radii[:, i], LIMIT), lower, upper)
        return values, radii

    def _pulled_in(self, values: Floats, block: str, factor: Floats, lower: Floats, upper: Floats) -> Floats:
        layout = self.likelihood.model.layout
        powers = np.arange(1, layout.blocks[block].shape[1] + 1)[:, None, None]

        def scaled(factor: Floats) -> Floats:
            found = values.copy()
            layout.put(found, block, factor[:, None, None, None, None] ** powers * layout.take(values, block))
            return found

        if (lower[..., layout.among(block)] > 0).any():
            # An entry that a profile holds cannot shrink, so bisection finds how far the rest must.
            low, high = np.where(factor < 1, 0.0, 1.0), factor
            for _ in range(16):
                middle = (low + high) / 2
                stable = self.radius(scaled(middle).clip(lower, upper), block) <= LIMIT
                low, high = np.where(stable, middle, low), np.where(stable, high, middle)
            factor = low
        return scaled(factor).clip(lower, upper)

    def with_best_weights(self, values: Floats, source: Ints) -> Floats:
        """`values` with `alpha` and the input weights at their optimum, which one undamped step finds."""
        linear = self.likelihood.model.layout.among("alpha", "b", "shift")
        values, _ = self.confined(values, *self.bounds)
        _, gradient, curvature = self.likelihood.slopes(values, source)
        step = _solve(
            _damped(curvature[:, linear][:, :, linear], np.full(len(values), 1e-12)), gradient[:, linear]
        )
        values[:, linear] += step * self.likelihood.units[linear]
        return values

    def climb(self, starts: Floats, source: Ints, bounds: Floats | None = None, group: int = 1) -> Optima:
        """The best optimum from every `group` starts. ``bounds[end, start, parameter]`` may be narrower."""
        lower, upper = np.broadcast_to(self.bounds[:, None] if bounds is None else bounds, (2, *starts.shape))
        values, radii = self.confined(starts, lower, upper)
        deviance, gradient, curvature = self.likelihood.slopes(values, source)
        damping, at, units = np.full(len(values), 1e-4), np.arange(len(values)), self.likelihood.units
        hopeless = HOPELESS[0] + HOPELESS[1] * self.likelihood.design.scored.sum()
        for taken in range(MOST_STEPS):
            if taken >= PATIENCE and self.likelihood.design.past.covariance is not None:
                at = at[deviance[at] <= deviance.reshape(-1, group).min(axis=1)[at // group] + hopeless]
            room = np.array([lower[at] - values[at], upper[at] - values[at]]) / units
            walls = self._walls(values[at], radii[at])
            step = _step(_damped(curvature[at], damping[at]), gradient[at], room, walls)
            promising = -(step * gradient[at]).sum(axis=1) > self.tolerance
            at, step = at[promising], _shortened(step, room)[promising]
            if not len(at):
                break
            tried, tried_radii = self.confined(values[at] + step * units, lower[at], upper[at])
            new = self.likelihood.slopes(tried, source[at])
            gain = deviance[at] - new.deviance
            secant = _secant(
                curvature[at], (tried - values[at]) / units, new.gradient - gradient[at], new.curvature
            )
            better = gain > 0
            damping[at] = np.where(better, damping[at] / 5, np.maximum(damping[at] * 10, 1e-4)).clip(1e-12)
            moved = at[better]
            values[moved], radii[moved] = tried[better], tried_radii[better]
            deviance[moved], gradient[moved] = new.deviance[better], new.gradient[better]
            curvature[moved] = np.where((gain < NEARBY)[:, None, None], secant, new.curvature)[better]
        best = deviance.reshape(-1, group).argmin(axis=1) + np.arange(0, len(values), group)
        return Optima(values[best], deviance[best], np.isfinite(deviance[best]) & ~np.isin(best, at))

    def _walls(self, values: Floats, radii: Floats) -> Floats:
        """The outward normal of each limit on the roots that has been reached, else zeros."""
        normals = np.zeros((*radii.shape, values.shape[1]))
        for i, block in enumerate(self.curved):
            if (there := radii[:, i] > LIMIT - 1e-9).any():
                near = self.radius(self.likelihood.nudged(values[there]), block).reshape(there.sum(), -1)
                normals[there, i] = (near[:, 1:] - near[:, :1]) / STEP
        return normals


def _damped(curvature: Floats, damping: Floats) -> Floats:
    diagonal = np.abs(curvature.diagonal(axis1=1, axis2=2))
    return curvature + (damping[:, None] * diagonal + 1e-20)[:, None] * np.eye(diagonal.shape[1])


def _solve(curvature: Floats, gradient: Floats) -> Floats:
    return np.asarray(-np.linalg.solve(curvature, gradient[..., None])[..., 0], dtype=float)


def _step(curvature: Floats, gradient: Floats, room: Floats, walls: Floats) -> Floats:
    """The Newton step, along those bounds and walls that it would otherwise cross at once."""
    at_lower, at_upper = room[0] > -1e-12, room[1] < 1e-12
    held = (at_lower & (gradient >= 0)) | (at_upper & (gradient <= 0))
    followed, size = np.zeros(walls.shape[:2], dtype=bool), gradient.shape[1]
    while True:
        free = ~held
        normals = walls * followed[..., None] * free[:, None]
        inner = np.where(free[:, None] & free[..., None], curvature, np.eye(size))
        slack = np.eye(walls.shape[1]) * np.where(normals.any(axis=2), -1e-14, 1.0)[:, None]
        system = np.block([[inner, normals.mT], [normals, slack]]) if followed.any() else inner
        right = np.hstack([gradient * free, np.zeros(followed.shape)])[:, : system.shape[1]]
        step = _solve(system, right)[:, :size] * free
        crossing = (at_lower & (step < 0)) | (at_upper & (step > 0))
        leaving = ((walls @ step[..., None])[..., 0] > 0) & ~followed
        if not (crossing.any() or leaving.any()):
            return step
        held, followed = held | crossing, followed | leaving


def _shortened(step: Floats, room: Floats) -> Floats:
    """`step` up to the first bound in its way."""
    share = np.divide(np.where(step < 0, *room), step, out=np.ones(step.shape), where=step != 0)
    return step * share.min(axis=1, keepdims=True).clip(0, 1)


def _secant(curvature: Floats, step: Floats, change: Floats, otherwise: Floats) -> Floats:
    """The BFGS update, with Powell's damping to keep it positive definite."""
    expected = (curvature @ step[..., None])[..., 0]
    assumed, found = ((step * each).sum(axis=1, keepdims=True) for each in (expected, change))
    with np.errstate(divide="ignore", invalid="ignore"):
        weight = np.where(found < 0.2 * assumed, 0.8 * assumed / (assumed - found), 1.0)
        change = weight * change + (1 - weight) * expected
        added = change / np.sqrt((step * change).sum(axis=1, keepdims=True))
        removed = expected / np.sqrt(assumed)
    updated = curvature + added[:, None] * added[..., None] - removed[:, None] * removed[..., None]
    return np.where(np.isfinite(updated).all(axis=(1, 2), keepdims=True), updated, otherwise)
