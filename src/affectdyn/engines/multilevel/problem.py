"""Everything that the chains of one fit share, and a chain's own memory and starting point."""

from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.multilevel.kernels.continuous import PULL_SIZE
from affectdyn.engines.multilevel.kernels.lanes import LANES
from affectdyn.engines.multilevel.kernels.moments import TILE
from affectdyn.engines.multilevel.kernels.randomness import seeded
from affectdyn.engines.multilevel.kernels.rows import ROW_SIZE
from affectdyn.engines.multilevel.kernels.state import (
    BOTTOM,
    FIRST_PAIR,
    TOP,
    Chain,
    State,
    Steps,
    Tuning,
    Work,
)
from affectdyn.engines.multilevel.layout import Layout, touching_latent
from affectdyn.engines.multilevel.prefix import build_table, can_table
from affectdyn.engines.multilevel.priors import build_prior
from affectdyn.engines.multilevel.tables import Tables
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.runs import GIVEN
from affectdyn.models.multilevel.structure import Structure


@dataclass(frozen=True)
class Point:
    """A value of every unknown, standardised: `theta` by person, and `scores` by row."""

    gamma: Floats
    precision: Floats
    theta: Floats
    scores: Floats


class Problem:
    """A model and its data, as the kernels take them. With `walk_all` no occasion is tabled."""

    def __init__(
        self, model: MultilevelModel, structure: Structure, data: Observations, walk_all: bool = False
    ):
        self.structure, self.data = structure, data
        self.tables = Tables(structure, data.horizon, data.external.shape[1])
        modelled, touching = data.kind != GIVEN, touching_latent(data)
        # Rows beside a latent score are walked twice, as its past, so a table pays only for a majority.
        with_table = not walk_all and can_table(self.tables) and touching.sum() < 0.4 * modelled.sum()
        self.layout = Layout(data, touching if with_table else modelled)
        self.equations = self.tables.equations()
        self.timeline = self.layout.timeline(*data.bounds, structure.noisy)
        self.table = build_table(self.tables, self.layout, modelled & with_table & ~touching)
        self.sample = self.layout.sample()
        self.prior, self.psi = build_prior(model, structure, data.traits)

    def start(self, rng: np.random.Generator) -> Point:
        """A point scattered around the persons' own means and SDs; blind starts can find a false mode."""
        data, index, size = self.data, self.tables.index, self.equations.effects
        theta = np.tile([*(each.start for each in self.structure.ordered), 0.0], (len(data.study.ids), 1))
        free = len(self.structure.having("nonlinear", "linear", "common"))
        scatter = np.where(np.arange(free) < self.equations.nonlinear, 0.1, 0.06)
        theta[:, :free] += scatter * rng.uniform(-2, 2, free)
        theta[:, :size] += scatter[:size] * rng.uniform(-1, 1, (len(theta), size))
        known = self.equations.person_outcomes
        theta[:, :known] = data.person_outcomes.matrix[:, 1:][:, :known]
        lower, upper = data.bounds
        scores = data.standardise(data.scores)
        for c, equation in enumerate(self.structure.equations):
            within = np.exp(self.structure.parameters[equation.log_sd].start)
            beyond = within * rng.uniform(0.1, 1, len(scores))
            scores[:, c] += beyond * (np.isinf(upper[:, c]) * 1 - np.isinf(lower[:, c]))
            means = data.person_means(scores[:, c])
            theta[:, index[equation.level]] = means + within * theta[:, index[equation.level]]
            scores[:, c] = np.where(np.isnan(scores[:, c]), means[data.person], scores[:, c])
        for limit in self.structure.limits:
            names = [index[name] for name in limit]
            theta[:, names] /= np.maximum(np.abs(theta[:, names]).sum(axis=1, keepdims=True) / 0.9, 1)
        gamma = np.linalg.lstsq(data.traits.matrix, theta[:, :size])[0]
        return Point(gamma, np.diag(1 / theta[:, :size].var(axis=0)), theta, scores)

    def chain(self, point: Point, tuning: Tuning, seed: np.random.SeedSequence) -> Chain:
        blocks, moves, steps = self.layout.blocks, len(tuning.kind), len(self.timeline.kind)
        return Chain(
            equations=self.equations,
            timeline=self.timeline,
            table=self.table,
            sample=self.layout.sample(),
            prior=self.prior,
            tuning=tuning,
            steps=Steps(
                gain=[0.0],
                person=np.full((blocks, self.equations.nonlinear + 1, LANES), 0.3),
                move=np.full(moves, 0.3),
                due=np.arange(moves + 1) * 0.618 % 1,  # so that rare moves do not all fall in one sweep
            ),
            now=self._state(point),
            trial=self._state(point),
            carried=np.zeros((steps, self.equations.outcomes, LANES)),
            tail=np.ones((steps if self.structure.log_df else 0, LANES)),
            work=self._work(),
            random=seeded(seed),
        )

    def _state(self, point: Point) -> State:
        layout, eq = self.layout, self.equations
        system = eq.effects - eq.nonlinear + 1
        return State(
            gamma=point.gamma,
            precision=point.precision,
            psi=self.psi,
            mean=_lanes(layout.blocks, eq.effects),
            theta=layout.by_block(point.theta, padding=point.theta[0]),
            moments=_lanes(layout.blocks, FIRST_PAIR + len(eq.pair_left)),
            system=_lanes(layout.blocks, system, system),
            log_likelihood=_lanes(layout.blocks),
            scores=layout.by_step(point.scores),
        )

    def _work(self) -> Work:
        eq, blocks, predictors = self.equations, self.layout.blocks, self.data.traits.matrix.shape[1]
        longest = max(TILE, np.diff(self.layout.first_step).max())
        size, means = predictors + eq.effects, predictors * eq.effects + 1
        cut, series = _lanes(len(eq.cut_anchor)), _lanes(longest, self.tables.series_count)
        cut[BOTTOM], cut[TOP], series[:, eq.outcomes] = -np.inf, np.inf, 1
        return Work(
            cut=cut,
            sd=_lanes(eq.outcomes),
            start_mean=_lanes(eq.outcomes),
            start_sd=_lanes(eq.outcomes) + 1,
            ratio=_lanes(len(eq.stretch_gate)),
            whitener=_lanes(eq.outcomes, eq.outcomes) + np.eye(eq.outcomes)[..., None],
            steepness=_lanes(len(eq.memory_series)),
            pull=_lanes(eq.outcomes, PULL_SIZE),
            noise_products=_lanes(eq.outcomes, eq.outcomes),
            transition=_lanes(eq.outcomes + 1, eq.outcomes),
            error_sd=_lanes(eq.outcomes),
            log_error_sd=_lanes(eq.outcomes),
            ahead=_lanes(longest, eq.outcomes * self.structure.noisy, 2),
            series=series,
            error=_lanes(eq.outcomes),
            cost=_lanes(2, longest),
            columns=_lanes(len(eq.column_kind), TILE),
            loading=_lanes(len(eq.column_kind)),
            sums=_lanes(len(cut), self.table.totals.shape[1]),
            rank=np.zeros(LANES),
            matrix=_lanes(size, size),
            vectors=_lanes(3, size),
            row=_lanes(blocks, ROW_SIZE),
            regressors=_lanes(blocks, size - 1),
            small_matrix=np.zeros((means, means)),
            small_factor=np.zeros((size, size)),
            small_vectors=np.zeros((3, means)),
        )


def _lanes(*shape: int) -> Floats:
    return np.zeros((*shape, LANES))
