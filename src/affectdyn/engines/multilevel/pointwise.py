"""The one-step-ahead log likelihood of every occasion, for many draws of the parameters."""

import numpy as np
from scipy.special import gammainccinv, log_softmax, ndtr, ndtri

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.multilevel.kernels.filtering import Particles, filter_block
from affectdyn.engines.multilevel.kernels.lanes import LANES
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.engines.multilevel.tuning import Tuner

# A Korobov lattice, whose generator spreads the first few dimensions most evenly.
PARTICLES, GENERATOR = 53, 19
# The normal scores over which the Student-t multiplier is integrated; outliers need the far end.
TAIL_RANGE = (-4.0, 6.5)


class Pointwise:
    """One thread's filter. The problem must walk all occasions."""

    def __init__(self, problem: Problem) -> None:
        self.problem, start = problem, problem.start(np.random.default_rng(0))
        self._chain = problem.chain(start, Tuner(problem, start).tuning, np.random.SeedSequence(0))

    def of_block(self, block: int, theta: Floats) -> tuple[Ints, Floats]:
        """The rows of a block's persons, and their (row, draw) log likelihoods on the standardised scale.

        `theta` is (draw, person, parameter), for `layout.persons_in(block)`.
        """
        layout = self.problem.layout
        seated = np.zeros((len(theta), self._chain.now.theta.shape[1], LANES))
        seated[:, : theta.shape[2], : theta.shape[1]] = theta.swapaxes(1, 2)
        first, stop = layout.first_step[block : block + 2]
        particles = self._particles(seated, stop - first)
        filter_block(self._chain, particles, block)
        step, lane = layout.places
        inside = (step >= first) & (step < stop)
        return layout.rows[inside], particles.log_likelihood[:, step[inside] - first, lane[inside]].T

    def _particles(self, theta: Floats, steps: int) -> Particles:
        eq, series = self.problem.equations, self.problem.tables.series_count
        student = eq.log_df >= 0
        count = PARTICLES if student or self.problem.timeline.latent else 1
        # Particles lie in the order of their first outcome, and each further choice is a further dimension.
        ranks = np.arange(count)[:, None] * GENERATOR ** np.arange(eq.outcomes + 2) % count
        uniform, nodes = (
            (ranks[:, : eq.outcomes] + 0.5) / count,
            np.linspace(*TAIL_RANGE, count)[ranks[:, -1]],
        )
        half_df = 1 + np.exp(theta[:, eq.log_df, :1]) / 2
        tracked = [*range(eq.outcomes), *range(series - len(eq.memory_series), series)]
        past = np.zeros((count, eq.horizon, len(tracked), LANES))
        return Particles(
            series=tracked,
            uniform=uniform,
            normal=ndtri(uniform) / (ndtri(uniform).std() or 1),
            turn=np.argsort(ranks[:, -2]),
            tail=(gammainccinv(half_df, ndtr(nodes)) / half_df) ** -0.5 if student else np.empty((0, 0)),
            log_share=log_softmax(-student * nodes**2 / 2),
            past=past,
            extended=past,
            weight=np.zeros((count, LANES)),
            theta=theta,
            log_likelihood=np.zeros((len(theta), steps, LANES)),
        )
