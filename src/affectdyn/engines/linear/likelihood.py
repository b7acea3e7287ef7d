"""A model's likelihood on one design, with its derivatives, and series simulated from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.linear.kalman import accumulate, advance_and_observe, run_forward
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.system import Design, first_state

# The step of a numerical derivative, in a parameter's natural units.
STEP = 1e-7
# Lanes filtered at once: enough to hide Python's overhead, few enough to stay in the cache.
MOST_LANES, MOST_ERRORS = 512, 2_000_000


class Filtered(NamedTuple):
    errors: Floats
    variances: Floats
    predictions: Floats


class Slopes(NamedTuple):
    """Minus twice the log-likelihood, with its gradient and expected curvature in natural units."""

    deviance: Floats
    gradient: Floats
    curvature: Floats


@dataclass(frozen=True, eq=False)
class Likelihood:
    """`series` is ``[series, trial, outcome]``: the person's scores, or resamples with the same gaps."""

    model: LinearModel
    design: Design
    series: Floats

    @classmethod
    def of(cls, model: LinearModel, design: Design) -> "Likelihood":
        return cls(model, design, design.trials.scores[None])

    @cached_property
    def units(self) -> Floats:
        """The natural size of each parameter, from the spread of the columns that it links."""
        spreads = [*np.nanstd(self.series[0], axis=0), *self.design.trials.inputs.std(axis=0)]
        of = dict(zip((*self.model.outcomes, *self.model.given), spreads, strict=True))
        sizes = [[of[str(name)] for name in each.units] or [1.0] for each in self.model.layout.places]
        return np.array([size[0] / np.prod(size[1:]) for size in sizes])

    @cached_property
    def drivers(self) -> Floats:
        """What multiplies the system's entries on each trial: 1, any moderator, and the regressors."""
        moderator = [self.design.moderator] if len(self.design.moderator) else []
        columns = [np.ones(len(self.design.scored)), *moderator, self.design.regressors]
        return np.ascontiguousarray(np.column_stack(columns))

    def filter(self, values: Floats, source: Ints) -> Filtered:
        """Filter under ``values[lane]``, with the lanes split evenly over the series `source`."""
        system = self.model.system(values)
        terms = system.transition.shape[1]
        term, row, column = np.nonzero(system.transition.any(axis=0))
        state, regressor = np.nonzero(system.loading.any(axis=0))
        cells = np.hstack([[row, column, term], [state, np.full(len(state), -1), terms + regressor]])
        entries = np.hstack([system.transition[:, term, row, column], system.loading[:, state, regressor]])
        noise = system.mixing @ system.covariance @ system.mixing.mT
        mean, spread = first_state(system, self.design.past)
        shape = self.design.scored.shape
        found = Filtered(
            np.empty((*shape, len(values))), np.empty((*shape, len(values))), np.empty((*shape, 2))
        )
        advance_and_observe(
            _lanes_last(cells),
            _lanes_last(entries),
            self.drivers,
            _lanes_last(noise),
            _lanes_last(system.level),
            system.summed,
            _lanes_last(mean),
            _lanes_last(spread),
            self.design.trials.run_start.copy(),
            _lanes_last(self.series[source]),
            *found,
        )
        return found

    def nudged(self, values: Floats) -> Floats:
        """Each vector, and then that vector with each parameter in turn one step higher."""
        steps = STEP * self.units * np.eye(len(self.units) + 1, len(self.units), -1)
        return (values[:, None] + steps).reshape(-1, len(self.units))

    def slopes(self, values: Floats, source: Ints) -> Slopes:
        """The deviance of series ``source[i]`` under ``values[i]``; infinite where it is not defined."""
        count, size = values.shape
        found = Slopes(np.empty(count), np.empty((count, size)), np.empty((count, size, size)))
        scored = self.design.scored.ravel().nonzero()[0]
        together = max(min(MOST_LANES, MOST_ERRORS // self.design.scored.size) // (size + 1), 1)
        for first in range(0, count, together):
            part = slice(first, first + together)
            filtered = self.filter(self.nudged(values[part]), source[part])
            errors, variances = (each.reshape(self.design.scored.size, -1, size + 1) for each in filtered[:2])
            accumulate(errors, variances, scored, *(each[part] for each in found))
        broken = ~(np.isfinite(found.deviance) & np.isfinite(found.curvature).all(axis=(1, 2)))
        if len(self.model.outcomes) > 2:
            broken |= np.linalg.eigvalsh(self.model.layout.take(values, "cor"))[:, 0] <= -1
        found.deviance[broken], found.gradient[broken], found.curvature[broken] = np.inf, 0.0, 0.0
        return Slopes(found.deviance, found.gradient / STEP, found.curvature / STEP**2)

    def trial_gradients(self, values: Floats) -> Floats:
        """The gradient of each trial's log-likelihood, in natural units."""
        errors, variances, _ = self.filter(self.nudged(values[None]), np.zeros(1, dtype=int))
        scored, terms = self.design.scored, np.zeros(errors.shape)
        terms[scored] = -(np.log(variances[scored]) + errors[scored] ** 2 / variances[scored]) / 2
        return (terms[..., 1:] - terms[..., :1]).sum(axis=1) / STEP

    def simulate(self, values: Floats, count: int, rng: np.random.Generator) -> Floats:
        """`count` new series with normal noise and no gaps."""
        system, design = self.model.system(values), self.design
        (trials, d), run_start = design.scored.shape, design.trials.run_start
        mean, spread = first_state(system, design.past)
        first = np.tile(mean, (count, run_start.sum(), 1))
        first[..., : len(spread)] += rng.multivariate_normal(
            np.zeros(len(spread)), spread, first.shape[:2], check_valid="ignore", method="eigh"
        )
        states = np.tile(design.regressors @ system.loading.T, (count, 1, 1))
        shocks = rng.standard_normal((count, trials, d))
        states[..., : len(spread)] += shocks @ (system.mixing @ np.linalg.cholesky(system.covariance)).T
        run_forward(system.transition, self.drivers, run_start.copy(), first, states)
        return system.level + states.reshape(count, trials, -1, d)[:, :, : system.summed].sum(axis=2)


def _lanes_last(array: np.ndarray) -> np.ndarray:
    return array.transpose(*range(1, array.ndim), 0).copy()
