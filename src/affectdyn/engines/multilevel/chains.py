"""Several chains advanced together, in blocks short enough for progress and Ctrl-C."""

from collections.abc import Callable
from concurrent.futures import Executor
from math import ceil

import numpy as np

from affectdyn.engines.multilevel.kernels.lanes import LANES
from affectdyn.engines.multilevel.kernels.state import Record
from affectdyn.engines.multilevel.kernels.sweep import run
from affectdyn.engines.multilevel.problem import Point, Problem
from affectdyn.engines.multilevel.trace import EVERY_DRAW, Trace
from affectdyn.engines.multilevel.tuning import Tuner
from affectdyn.errors import ModelError

# A unit of work is one block of persons at one occasion in one pass: some 30 ns on a recent processor.
WORK_BETWEEN_REPORTS = 2_000_000
MOST_PERSON_VALUES = 10_000_000


class Chains:
    """Each chain has its own random numbers and reads a tuning that only changes between calls.

    So the draws do not depend on how the chains are spread over threads.
    """

    def __init__(
        self,
        problem: Problem,
        count: int,
        seed: int,
        pool: Executor | None = None,
        advanced: Callable[[int], None] = lambda sweeps: None,
    ) -> None:
        seeds = [each.spawn(2) for each in np.random.SeedSequence(seed).spawn(count)]
        starts = [problem.start(np.random.default_rng(first)) for first, _ in seeds]
        self.problem, self.advanced, self.map = problem, advanced, pool.map if pool else map
        self.tuner = Tuner(problem, starts[0])
        self.chains = [
            problem.chain(x, self.tuner.tuning, seed) for x, (_, seed) in zip(starts, seeds, strict=True)
        ]
        self.sweeps = 0

    @property
    def work_per_sweep(self) -> float:
        """A rough cost, used in place of the clock so that a seed always gives the same draws."""
        problem, tuning, eq = self.problem, self.tuner.tuning, self.problem.equations
        carrying = tuning.rate[tuning.first_walking : tuning.first_special].sum() + tuning.rate[-1]
        products = (1 + eq.moves_moments[: eq.nonlinear].sum()) * len(eq.pair_left) / 12
        passes = eq.outcomes * (1 + carrying + 3 * problem.timeline.latent + 3 * (eq.log_df >= 0)) + products
        if problem.structure.gap:  # each nonlinear effect is then a walk, and a bent pull takes several steps
            passes = (passes + eq.outcomes * eq.nonlinear) * (4 if problem.structure.questions else 1)
        passes *= 3 if problem.structure.noisy else 1
        return len(problem.timeline.kind) * passes + problem.layout.blocks * eq.effects**2 * (
            2 + carrying / 2
        )

    def person_thin(self, draws: int, wanted: int) -> int:
        """How far to thin the persons' draws to keep about `wanted` over all chains, memory allowing."""
        affordable = MOST_PERSON_VALUES // (self.problem.sample.persons * self.problem.equations.effects)
        return max(1, draws * len(self.chains) // max(min(wanted, affordable), 25 * len(self.chains)))

    def advance(
        self, draws: int, thin: int = 1, person_thin: int = 1, before: int = 0, gain: float = 0.0
    ) -> Trace:
        """The draws that follow `before` others. A positive `gain` adapts the step sizes, for warm-up."""

        def with_persons(count: int) -> int:
            return ceil((before + count) / person_thin) - ceil(before / person_thin)

        layout, now, count = self.problem.layout, self.chains[0].now, len(self.chains)
        size = self.problem.equations.effects
        trace = Trace(
            gamma=np.empty((count, draws, *now.gamma.shape)),
            precision=np.empty((count, draws, size, size)),
            common=np.empty((count, draws, now.theta.shape[1])),
            persons=np.empty((count, with_persons(draws), len(layout.seat), size), np.float32),
            thin=thin,
            person_thin=person_thin,
        )
        block = max(1, int(WORK_BETWEEN_REPORTS / self.work_per_sweep / thin))

        def advance_one(c: int, done: int, n: int) -> None:
            kept = slice(with_persons(done), with_persons(done + n))
            record = Record(
                **{name: getattr(trace, name)[c, done : done + n] for name in EVERY_DRAW},
                persons=np.empty((kept.stop - kept.start, layout.blocks, size, LANES)),
            )
            self.chains[c].steps.gain[0] = gain
            run(self.chains[c], record, n, thin, before + done, person_thin)
            for name in EVERY_DRAW:
                getattr(trace, name)[c, done : done + n] = getattr(record, name)
            trace.persons[c, kept] = layout.by_person(record.persons)

        for done in range(0, draws, block):
            n = min(block, draws - done)
            list(self.map(advance_one, range(count), [done] * count, [n] * count))
            self.sweeps += n * thin
            self.advanced(n * thin)
        if not np.isfinite(trace.precision).all():
            raise ModelError(
                "The sampler overflowed: look in the audit for wild scores, or narrow the priors."
            )
        return trace

    def warm_up(self, sweeps: int) -> None:
        """Learn from windows that double in length, then let the step sizes settle."""
        edges = np.round(sweeps * np.array([0, 0.06, 0.14, 0.26, 0.46, 0.88, 1])).astype(int)
        for window, length in enumerate(np.diff(edges).tolist()):
            thin = 1 + length // 400
            draws = length // thin
            trace = self.advance(draws, thin, self.person_thin(draws, 400), gain=0.3 if window < 3 else 0.08)
            if 0 < window < len(edges) - 2 and draws >= 8:
                self.tuner.learn(trace)

    def point(self, chain: int) -> Point:
        """Where a chain is now."""
        now, layout, data = self.chains[chain].now, self.problem.layout, self.problem.data
        scores = data.standardise(data.scores)
        scores[layout.rows] = layout.by_row(now.scores)
        return Point(now.gamma.copy(), now.precision.copy(), layout.by_person(now.theta), scores)
