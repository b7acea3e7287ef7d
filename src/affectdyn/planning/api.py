"""`affectdyn.simulate` and `affectdyn.power`."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import product
from typing import Any

import numpy as np

from affectdyn import __version__
from affectdyn.data.study import Study
from affectdyn.engines.multilevel.sampler import some_seed
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.observations import FEWEST_PERSONS
from affectdyn.models.series.settings import check_whole, several
from affectdyn.planning.allocation import Allocation, Goal
from affectdyn.planning.analysis import Analysis
from affectdyn.planning.design import Design
from affectdyn.planning.experiment import Cell, Experiment
from affectdyn.planning.families import is_multilevel
from affectdyn.planning.ledger import open_ledger
from affectdyn.planning.population import Population
from affectdyn.planning.result import PowerAnalysis
from affectdyn.planning.runner import Runner, using_workers
from affectdyn.planning.simulation import check_size, draw_study
from affectdyn.planning.truth import Truth
from affectdyn.progress import showing_progress
from affectdyn.text import counted

MOST_CELLS = 10_000


def simulate(
    population: Any,
    design: Design | None = None,
    *,
    persons: int = 1,
    occasions: int | None = None,
    days: int | None = None,
    seed: int | None = None,
) -> Study:
    """Simulate one whole study.

    Parameters
    ----------
    population : Population or a pilot fit
    design : Design
        By default the pilot's, or else complete series of exact scores.
    persons : int
        Persons or dyads.
    occasions, days : int
        The prompts for each person, answered or not; or the days that hold them.
    """
    population, design = _with_design(population, design)
    design = design.covering(population.model)
    length, *others = design.occasions(occasions, days)
    if others or len(several(persons)) != 1:
        raise ModelError("One study has one size; give one number of persons, and of occasions or days.")
    check_whole("seed", seed or 0, 0)
    Truth.of(population, design)
    return draw_study(population, design, several(persons)[0], length, np.random.default_rng(seed))


def power(
    population: Any,
    design: Design | None = None,
    analysis: Any = None,
    *,
    persons: int | Sequence[int] = 1,
    occasions: int | Sequence[int] | None = None,
    days: int | Sequence[int] | None = None,
    target: float = 0.8,
    search: str | None = None,
    replications: int | None = None,
    precision: float = 0.03,
    false_alarms: bool = True,
    seed: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> PowerAnalysis:
    """Simulate and analyse many studies of each size, and count the findings.

    Parameters
    ----------
    population : Population, a pilot fit, or a dict of populations by name
    design : Design
        By default the pilot's, or else complete series of exact scores.
    analysis : Analysis or a model
        By default the default test of the (first) population's model.
    persons, occasions, days : int or list of int
        The sizes to cross. Occasions are prompts for each person, answered or not.
    target : float
        The wanted power.
    search : {"persons", "occasions"}
        Also try sizes between those given, to find the smallest that reaches `target`.
    replications : int
        For every design. By default each gets more until its power is clearly above or below `target`,
        or its rate is known to within `precision` with 95% confidence.
    false_alarms : bool
        Also simulate each population with the tested effect set to zero.
    seed : int
        The same seed gives the same tables on any workers. By default the checkpoint's, or a new one.
    checkpoint : path
        A file that keeps finished replications. The same call resumes from it; other settings are refused.
    workers : int
        Processes on this machine. By default one for each core.
    scheduler : str
        The address of a Dask scheduler, whose workers are used instead.
    progress : bool
        Print a time estimate, and show a progress bar.
    """
    populations, design = _named(population, design)
    analysis = next(iter(populations.values())).model if analysis is None else analysis
    analysis = analysis if isinstance(analysis, Analysis) else Analysis(analysis)
    goal = Goal(target, replications, precision, search)
    check_whole("seed", seed or 0, 0)
    sizes = _sizes(analysis.model, design, persons, design.occasions(occasions, days), search)
    with using_workers(workers, scheduler) as count, showing_progress(progress) as bar:
        experiment = Experiment.of(populations, design, analysis, false_alarms)
        cells = [Cell(name, *size) for name in experiment.truths for size in product(*sizes)]
        with open_ledger(checkpoint) as ledger:
            seed = int(some_seed(ledger.settings().get("seed") if seed is None else seed))
            ledger.begin(_settings(experiment, goal, sizes) | {"seed": seed}, checkpoint)
            allocation = Allocation(Runner(experiment, seed, ledger, count, bar), goal)
            allocation.runner.time_extremes(cells, goal.first)
            if progress:
                print(_estimate(allocation.runner, goal, cells), file=sys.stderr, flush=True)
            allocation.settle(cells)
            if search:
                allocation.search(search)
            return PowerAnalysis.of(allocation)


def _with_design(source: Any, design: Design | None) -> tuple[Population, Design]:
    if not isinstance(design, Design | None):
        raise ModelError(f"design must be a Design, not a {type(design).__name__}.")
    population = source if isinstance(source, Population) else Population.of(source)
    # Effects are in a pilot's units, so its columns keep their spread unless the design says otherwise.
    like = population.design
    design = design or like
    traits, covariates = {**like.traits, **design.traits}, {**like.covariates, **design.covariates}
    return population, replace(design, traits=traits, covariates=covariates)


def _named(source: Any, design: Design | None) -> tuple[dict[str, Population], Design]:
    if not isinstance(source, Mapping):
        population, design = _with_design(source, design)
        return {"stated" if population is source else "pilot": population}, design
    if not source or not all(isinstance(each, Population) for each in source.values()):
        raise ModelError("Give each name a Population(model, parameters), or Population.of(fit).")
    _, design = _with_design(next(iter(source.values())), design)
    return {str(name): each for name, each in source.items()}, design


def _sizes(
    model: Any, design: Design, persons: Any, lengths: Sequence[int], search: str | None
) -> tuple[list[int], list[int]]:
    check_whole("persons", persons, FEWEST_PERSONS if is_multilevel(model) else 1)
    counts = sorted(set(map(int, several(persons))))
    if not is_multilevel(model) and counts != [1]:
        raise ModelError(f"{type(model).__name__} tests one series at a time, so leave persons at 1.")
    if len(counts) * len(lengths) > MOST_CELLS:
        raise ModelError(f"The grid has over {MOST_CELLS:,} sizes; give a few, and search between them.")
    if search and len(counts if search == "persons" else lengths) < 2:
        raise ModelError(f"To search, give at least the smallest and the largest number of {search}.")
    check_size(model, design, counts[-1], lengths[-1])
    return counts, list(lengths)


def _settings(experiment: Experiment, goal: Goal, sizes: tuple[list[int], list[int]]) -> dict[str, Any]:
    stated = {
        x: each.population for x, each in experiment.truths.items() if x not in experiment.nulls.values()
    }
    parts = {"populations": stated, "design": experiment.design, "analysis": experiment.analysis}
    parts |= asdict(goal) | {"persons": sizes[0], "occasions": sizes[1], "false_alarms": experiment.nulls}
    return {name: repr(value) for name, value in parts.items()} | {"version": __version__}


def _estimate(runner: Runner, goal: Goal, cells: Sequence[Cell]) -> str:
    most = {null: goal.most(null) for null in (False, True)}
    shortest = _duration(runner.seconds_for(dict.fromkeys(cells, goal.first)))
    longest = _duration(runner.seconds_for({x: most[runner.experiment.is_null(x.population)] for x in cells}))
    time = f"about {shortest}" if shortest == longest else f"from {shortest} to {longest}"
    work = f"{counted(len(cells), 'cell')} on {counted(runner.workers, 'worker')}"
    return (
        f"Estimated time for {work}: {time}{', and then the search' * bool(goal.search)}. Seed {runner.seed}."
    )


def _duration(seconds: float) -> str:
    for unit, length in (("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")
