"""Running the chains for as long as is asked, or as long as convergence takes."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import ceil
from numbers import Integral
from secrets import randbelow
from typing import Protocol

from affectdyn.engines.multilevel.chains import Chains
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.engines.multilevel.trace import Trace
from affectdyn.errors import ModelError

FIRST_DRAWS = 2400  # over all chains, like the next two
KEPT_DRAWS = 16_000
PERSON_DRAWS = 2000
MOST_STORED_VALUES = 100_000_000
# The cap on an open-ended run: about two CPU minutes, within these bounds on the sweeps of a chain.
MOST_WORK = 4e9
CAP_RANGE = (4000, 150_000)
# How many times longer than its first stretch a run may have to be.
SOME_WAY_OFF, FAR_OFF = 4, 16
MOST_RETUNINGS = 2


class Progress(Protocol):
    def begin(self, stage: str, sweeps: int) -> None: ...
    def advance(self, sweeps: int) -> None: ...


@dataclass(frozen=True)
class Settings:
    seed: int
    chains: int = 4
    draws: int | None = None
    warmup: int | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        limits = {
            "seed": (0, 2**63),
            "chains": (1, 64),
            "draws": (10, 10**7),
            "warmup": (0, 10**7),
            "threads": (1, 4096),
        }
        for name, (lowest, highest) in limits.items():
            value = getattr(self, name)
            if value is None and name not in ("seed", "chains"):
                continue
            if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
                raise ModelError(f"{name}={value!r} must be a whole number from {lowest} to {highest:,}.")
            object.__setattr__(self, name, int(value))


def some_seed(seed: int | None) -> int:
    return randbelow(2**31) if seed is None else seed


@dataclass(frozen=True)
class Run:
    """`stopped` says why an open-ended run ended without converging: "cap" or "pointless"."""

    trace: Trace
    warmup: int
    stopped: str | None = None


@dataclass(frozen=True)
class Goal:
    shortfall: Callable[[Run], float]  # how many times longer a run should be: at most 1 once converged
    pointless: Callable[[Run], bool]  # whether even converged chains could give no answer


def sample(problem: Problem, settings: Settings, goal: Goal, progress: Progress) -> Run:
    per_draw = (problem.equations.effects + problem.data.traits.matrix.shape[1]) * problem.equations.effects
    if settings.chains * (settings.draws or 0) * per_draw > MOST_STORED_VALUES:
        most = MOST_STORED_VALUES // (settings.chains * per_draw)
        raise ModelError(
            f"draws={settings.draws:,} is too many to store for this model; ask for at most {most:,}."
        )
    threads = min(settings.chains, settings.threads or os.cpu_count() or 1)
    with ThreadPoolExecutor(threads) as pool:
        chains = Chains(
            problem, settings.chains, settings.seed, pool if threads > 1 else None, progress.advance
        )
        warmup = settings.warmup if settings.warmup is not None else 600 if problem.timeline.latent else 400
        progress.begin("Warming up", warmup)
        chains.warm_up(warmup)
        if settings.draws is None:
            return _until_converged(chains, settings, goal, progress)
        progress.begin("Sampling", settings.draws)
        return Run(
            chains.advance(settings.draws, 1, chains.person_thin(settings.draws, PERSON_DRAWS)), warmup
        )


def _until_converged(chains: Chains, settings: Settings, goal: Goal, progress: Progress) -> Run:
    first, thin = max(FIRST_DRAWS // settings.chains, 200), 1
    retunings = MOST_RETUNINGS if settings.warmup is None else 0

    def sweeps_left() -> float:
        cap = MOST_WORK / settings.chains / chains.work_per_sweep
        return min(max(cap, CAP_RANGE[0]), CAP_RANGE[1]) + (settings.warmup or 0) - chains.sweeps

    # A run that looks set to be long first serves to tune the sampler better.
    while True:
        progress.begin("Sampling", first * thin)
        run = Run(
            warmup=chains.sweeps,
            trace=chains.advance(first, thin, chains.person_thin(first, PERSON_DRAWS // 2)),
        )
        factor = goal.shortfall(run)
        if factor > SOME_WAY_OFF and goal.pointless(run):
            return replace(run, stopped="pointless")
        if factor < FAR_OFF or not retunings or sweeps_left() < 12 * first * thin:
            break
        chains.tuner.learn(run.trace)
        progress.begin("Tuning further", first * thin // 3)
        chains.advance(first // 3, thin, first, gain=0.05)
        thin, retunings = 3 * thin, retunings - 1

    while factor > 1:
        done, left = run.trace.draws * run.trace.thin, sweeps_left()
        out_of_reach = done * (factor - 1) > 3 * left and 3 * done > left
        if out_of_reach or left < 1:
            return replace(run, stopped="cap")
        run = replace(
            run, trace=_extended(chains, run.trace, min(done * min(max(factor - 1, 0.2), 1), left), progress)
        )
        factor = goal.shortfall(run)
    return run


def _extended(chains: Chains, trace: Trace, sweeps: float, progress: Progress) -> Trace:
    """`trace` with more sweeps, thinned so that it does not outgrow its memory."""
    while (trace.draws + sweeps / trace.thin) * len(chains.chains) > KEPT_DRAWS and trace.draws > 200:
        trace = trace.thinned()
    if chains.person_thin(trace.draws, PERSON_DRAWS) >= 2 * trace.person_thin:
        trace = trace.with_fewer_persons()
    draws = ceil(sweeps / trace.thin)
    progress.begin("Sampling until converged", draws * trace.thin)
    return trace.followed_by(chains.advance(draws, trace.thin, trace.person_thin, trace.draws))
