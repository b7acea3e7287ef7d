"""The list of population moves, and what warm-up teaches them."""

from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.multilevel.diagnostics import autocorrelation_time
from affectdyn.engines.multilevel.kernels.lanes import LANES
from affectdyn.engines.multilevel.kernels.proposals import ACCEPTANCE
from affectdyn.engines.multilevel.kernels.state import SCALE, SHIFT, Tuning
from affectdyn.engines.multilevel.problem import Point, Problem
from affectdyn.engines.multilevel.trace import Trace

# Below this autocorrelation time the optional moves cost more than they gain; each doubling buys one more.
# In continuous time a sweep walks the data for every effect, so that one more walk matters less.
QUICK_ENOUGH, QUICK_ENOUGH_WALKING = 6.0, 2.0
MOST_OPTIONAL_MOVES = 5.0
# Population means need 1,000 effective draws and the rest 400; in continuous time R-hat holds up the rest.
LESSER_NEED = 0.4
# A linear effect's row is cheap, so the slowest gets up to this many more updates a sweep.
EXTRA_LINEAR_ROWS = 2
# Where the likelihood jumps at every score that crosses a threshold, bold steps pay though few succeed.
ROUGH_ACCEPTANCE = 0.12


class Move(NamedTuple):
    kind: int
    target: int
    source: int = 0
    partial: bool = True


class Tuner:
    """Owns the `Tuning` that all chains of a problem read."""

    def __init__(self, problem: Problem, start: Point) -> None:
        self.problem = problem
        eq, effects, predictors = problem.equations, range(problem.equations.effects), len(start.gamma)
        common = [Move(SHIFT, eq.effects + k) for k in range(len(problem.structure.having("common")))]
        tails = [move for move in common if move.target == eq.log_df]
        weighing = [move for move in common if not eq.moves_moments[move.target]]
        walking = [move for move in common if move not in weighing + tails]
        shifts = [Move(SHIFT, k, p) for p in range(predictors) for k in effects]
        partial = [
            move
            for move in (*shifts, *(Move(SCALE, k) for k in effects))
            if move.target >= eq.person_outcomes
        ]
        self.optional = partial + [move._replace(partial=False) for move in partial]
        rows = [Move(SCALE, k) for k in effects for _ in range(2)]
        self.moves = [*weighing, *walking, *self.optional, *rows, *tails]

        first_special = len(common) - len(tails) + len(self.optional)
        self.tuning = self._allocate(start, len(weighing), first_special)
        self._optional_rates = self.tuning.rate[first_special - len(self.optional) : first_special]
        self._row_rates = self.tuning.rate[first_special:][: len(rows) : 2]
        self.tuning.rate[first_special - len(self.optional) : first_special + len(rows)] = 0
        if problem.structure.jumps:
            self.tuning.acceptance[len(weighing) : first_special] = ROUGH_ACCEPTANCE
        lower, upper = problem.data.bounds
        censored = np.mean(np.isinf(lower) ^ np.isinf(upper))
        self._censoring = 1.0 if problem.structure.noisy or problem.structure.gap else min(1, 4 * censored)
        self.tuning.rate[-1] = self._censoring
        self._need = np.zeros((predictors + eq.effects, eq.effects))

        covariance = np.tile(np.eye(eq.effects) * 0.15**2, (len(start.theta), 1, 1))
        self._set_persons(start.theta[:, : eq.effects], covariance, start.precision)
        self.tuning.centre[:] = self._coordinates(start.gamma, start.precision, start.theta[0])
        self._set_directions(np.eye(start.gamma.size + start.theta.shape[1]))

    def _allocate(self, start: Point, first_walking: int, first_special: int) -> Tuning:
        count, size = len(self.moves), self.problem.equations.effects
        kind, target, source, partial = np.transpose(self.moves)
        square = np.zeros((self.problem.layout.blocks, size, size, LANES))
        return Tuning(
            person_centre=square[:, 0],
            person_spread=square[:, 0],
            person_factor=square,
            response=square,
            follow=square,
            kind=kind,
            target=target,
            source=source,
            partial=partial,
            rate=np.ones(count + 1),
            acceptance=np.full(count, ACCEPTANCE),
            centre=np.zeros(count),
            spread=np.full(count, 0.2),
            gamma_direction=np.zeros((count, *start.gamma.shape)),
            common_direction=np.zeros((count, start.theta.shape[1])),
            first_walking=first_walking,
            first_special=first_special,
        )

    def learn(self, trace: Trace) -> None:
        """Fit the proposals to the draws of all chains, and spend the moves where mixing is slowest."""
        size = self.problem.equations.effects
        persons = trace.persons.reshape(-1, *trace.persons.shape[2:]).transpose(1, 0, 2).astype(np.float64)
        centre = persons.mean(axis=1)
        persons -= centre[:, None]
        covariance = persons.transpose(0, 2, 1) @ persons / persons.shape[1]
        covariance[:, range(size), range(size)] *= (
            1 + 3 * size / persons.shape[1]
        )  # few draws: trust them less
        between = np.linalg.inv(trace.precision).astype(np.float64)
        self._set_persons(centre, covariance + 1e-20 * np.eye(size), np.linalg.inv(between.mean(axis=(0, 1))))

        coordinates = self._coordinates(trace.gamma, trace.precision, trace.common)
        spread = (coordinates - coordinates[0, 0]).std(axis=(0, 1))
        self.tuning.centre[:] = coordinates.mean(axis=(0, 1))
        self.tuning.spread[:] = np.where(spread > 0, spread, self.tuning.spread / 10)
        self._learn_directions(trace)
        self._schedule(trace, between)

    def _coordinates(self, gamma: Floats, precision: Floats, common: Floats) -> Floats:
        """What each move proposes to change, on the last axis."""

        def coordinate(kind: int, k: int, source: int, partial: bool) -> Floats:
            if kind == SCALE:
                return precision[..., k, k] ** -0.5
            return gamma[..., source, k] if k < gamma.shape[-1] else common[..., k]

        return np.stack([coordinate(*move) for move in self.moves], axis=-1)

    def _set_persons(self, centre: Floats, covariance: Floats, precision: Floats) -> None:
        tuning, seat = self.tuning, self.problem.layout.by_block
        moved = np.arange(centre.shape[1]) >= self.problem.equations.person_outcomes
        known = np.diag(~moved)
        covariance = covariance * np.outer(moved, moved)
        variance, diagonal = np.einsum("ikk->ik", covariance + known), np.arange(centre.shape[1])
        lower = np.linalg.cholesky(covariance + known).astype(np.float64)
        lower[:, diagonal, diagonal] **= -1
        tuning.person_centre[:] = seat(centre)
        tuning.person_spread[:] = seat(np.sqrt(variance), 1.0)
        tuning.person_factor[:] = seat(lower, np.eye(len(diagonal)))
        tuning.response[:] = seat(covariance @ precision)
        tuning.follow[:] = seat(covariance / variance[:, None, :])

    def _set_directions(self, slopes: Floats) -> None:
        """slopes[a, b] is the change in b for a unit change in a, over gamma and then all parameters."""
        predictors, size = self.tuning.gamma_direction.shape[1:]
        for m, (kind, k, p, _) in enumerate(self.moves):
            if kind == SHIFT:
                direction = slopes[p * size + k if k < size else predictors * size + k]
                self.tuning.gamma_direction[m] = direction[: predictors * size].reshape(predictors, size)
                self.tuning.common_direction[m] = direction[predictors * size :]

    def _learn_directions(self, trace: Trace) -> None:
        eq, draws = self.problem.equations, len(trace.gamma) * trace.draws
        common = trace.common.reshape(draws, -1).copy()
        common[:, : eq.effects] = 0
        if eq.log_df >= 0:
            common[:, eq.log_df] = 0  # only its own move, which integrates the tails out, may change it
        location = np.hstack([trace.gamma.reshape(draws, -1), common])
        location -= location[0]
        sd = np.maximum(location.std(axis=0), 1e-100)
        correlation = np.cov(location / sd, rowvar=False, bias=True)
        correlation[np.abs(correlation) < 2 / np.sqrt(draws) + 0.1] = 0
        np.fill_diagonal(correlation, 1)
        self._set_directions(correlation * sd / sd[:, None])

    def _schedule(self, trace: Trace, between: Floats) -> None:
        size = self.problem.equations.effects
        sd = np.sqrt(np.einsum("...kk->...k", between))
        second = between / sd[..., None] / sd[..., None, :]
        second[..., range(size), range(size)] = np.log(sd)
        reported = np.concatenate([trace.gamma, second], axis=2)
        times = autocorrelation_time(reported.reshape(*reported.shape[:2], -1)).reshape(-1, size) * trace.thin
        times[-size:] *= 1 if self.problem.structure.gap else LESSER_NEED
        # A move that works lowers the need for it; remembering the need keeps it from being dropped again.
        self._need = np.maximum(times, 0.7 * self._need)
        of_gamma, of_second = np.split(self._need / self._need.max(), [len(times) - size])

        # Near 1 where the data say little about the persons. Such an effect is blamed for its correlations.
        looseness = np.clip(np.einsum("bkki->k", self.tuning.response) / self.problem.sample.persons, 0, 1)
        of_row = (of_second * (looseness[:, None] >= looseness)).max(axis=1)

        def weight(kind: int, k: int, source: int, partial: bool) -> float:
            need = of_gamma[source, k] if kind == SHIFT else of_row[k]
            return need**2 * (1 - looseness[k] ** 2 if partial else looseness[k] ** 2)

        weights = np.array([weight(*move) for move in self.optional])
        enough = QUICK_ENOUGH_WALKING if self.problem.structure.gap else QUICK_ENOUGH
        budget = np.clip(np.log2(self._need.max() / enough), 0, MOST_OPTIONAL_MOVES)
        self._optional_rates[:] = budget * weights / weights.sum()
        self.tuning.rate[-1] = self._censoring * np.clip(budget / 2, 0.5, 2)
        rows = np.maximum(of_row, of_gamma.max(axis=0)) * looseness**2
        if not self.problem.structure.noisy:
            rows[self.problem.equations.nonlinear :] *= EXTRA_LINEAR_ROWS
        self._row_rates[:] = rows
