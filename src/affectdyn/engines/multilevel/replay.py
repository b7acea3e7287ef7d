"""A model's equations run over a study at given parameters: innovations to scores, and back."""

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.engines.multilevel.kernels.lanes import LANES
from affectdyn.engines.multilevel.kernels.state import Readout
from affectdyn.engines.multilevel.kernels.sweep import replay
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.engines.multilevel.tuning import Tuner
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.runs import GIVEN
from affectdyn.models.multilevel.structure import Gate, Structure


class Replay:
    """All arrays are standardised: `theta` is (person, parameter), and the others (row, outcome).

    It is the sampler's own walk, with every modelled score taken as missing: the position of a missing
    score is its standardised innovation.
    """

    def __init__(self, model: MultilevelModel, structure: Structure, data: Observations) -> None:
        self.problem = problem = Problem(model, structure, data, walk_all=True)
        self.layout = problem.layout
        start = problem.start(np.random.default_rng(0))
        self._given = start.scores
        modelled = (data.kind != GIVEN)[:, None]
        lower, upper = (np.where(modelled, end, start.scores) for end in (-np.inf, np.inf))
        problem.timeline = self.layout.timeline(lower, upper)
        self.chain = problem.chain(start, Tuner(problem, start).tuning, np.random.SeedSequence(0))
        gates = np.zeros((len(self.chain.carried), len(problem.tables.gates), LANES))
        self._readout = Readout(sd=self.chain.carried, open=gates)

    def _by_row(self, values: Floats, otherwise: Floats | float) -> Floats:
        found = np.empty((len(self._given), values.shape[1]))
        found[:] = otherwise
        found[self.layout.rows] = self.layout.by_row(values)
        return found

    def _walk(self, theta: Floats, find_positions: bool) -> None:
        self.chain.now.theta[:, : theta.shape[1]] = self.layout.by_block(theta)
        replay(self.chain, find_positions, self._readout)

    def scores(self, theta: Floats, innovations: Floats) -> Floats:
        self.chain.carried[:] = self.layout.by_step(innovations)
        self._walk(theta, False)
        return self._by_row(self.chain.now.scores, self._given)

    def innovations(self, theta: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """The standardised innovations behind `scores`, and their SDs."""
        self.chain.now.scores[:] = self.layout.by_step(scores)
        self._walk(theta, True)
        return self._by_row(self.chain.carried, 0.0), self._by_row(self._readout.sd, 1.0)

    def open_gates(self, theta: Floats, scores: Floats, gates: list[Gate]) -> Bools:
        """(row, gate)."""
        self.innovations(theta, scores)
        return (
            self._by_row(self._readout.open[:, [self.problem.tables.gates[gate] for gate in gates]], 0.0) > 0
        )
