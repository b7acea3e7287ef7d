"""Whole studies: a model's process, seen through a design."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats
from affectdyn.data.grid import Grid
from affectdyn.data.study import Study
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.observations import FEWEST_PERSONS
from affectdyn.models.series.equation import OCCASION
from affectdyn.models.series.settings import check_whole
from affectdyn.planning.design import Design
from affectdyn.planning.families import covariates_of, is_multilevel, task_inputs_of
from affectdyn.planning.population import Population

# Models of one series have a burn-in of their own.
BURN_IN = 100
MOST_OCCASIONS = 5_000_000
SEEDS = 2**62


def draw_study(
    population: Population, design: Design, persons: int, occasions: int, rng: np.random.Generator
) -> Study:
    """One study under a design that covers the population's columns."""
    model = population.model
    check_size(model, design, persons, occasions)
    # A multilevel model needs a few persons to lay out its equations.
    drawn = max(persons, FEWEST_PERSONS + len(design.traits)) if is_multilevel(model) else persons
    seen, inputs = _seen(model, design, occasions), task_inputs_of(model)
    traits = {name: each.for_persons(drawn, rng) for name, each in design.traits.items()}
    given = {name: each.for_occasions((drawn, len(seen)), rng) for name, each in design.covariates.items()}
    given |= {name: given[name] * seen for name in inputs}
    if is_multilevel(model):
        whole = _multilevel(population, _unbroken(design.grid(drawn, occasions), seen), given, traits, rng)
        feelings = {name: whole.scores(name).reshape(drawn, -1) for name in model.outcomes}
        traits |= {name: whole.trait(name).to_numpy() for name in model.person_outcomes}
    else:
        feelings = _one_by_one(population, (drawn, len(seen)), given, rng)

    answered = design.answered(persons, occasions, rng)
    columns = {name: design.recorded(values[:persons, seen]) for name, values in feelings.items()}
    columns |= {name: values[:persons, seen] for name, values in given.items()}
    columns |= {name: np.where(answered, x, np.nan) for name, x in columns.items() if name not in inputs}
    study = Study.from_arrays(columns, traits={name: values[:persons] for name, values in traits.items()})
    return replace(study, grid=design.grid(persons, occasions)).with_nights(design.nights)


def check_size(model: Any, design: Design, persons: int, occasions: int) -> None:
    check_whole("persons", persons, 1)
    if (
        int(persons) * (occasions // design.per_day * (design.per_day + design.night) + BURN_IN)
        > MOST_OCCASIONS
    ):
        raise ModelError(
            f"{persons:,} persons with {occasions:,} occasions pass the limit of {MOST_OCCASIONS:,} "
            "simulated occasions a study, nights and burn-in included."
        )
    if design.night and getattr(model, "outside", None) == OCCASION:
        raise ModelError("A change point is counted in occasions, so simulate it with night_length=0.")


def _seen(model: Any, design: Design, occasions: int) -> Bools:
    """Which occasions of the process are prompts."""
    day = np.arange(design.per_day + design.night) < design.per_day
    days = np.tile(day, occasions // design.per_day)
    return np.concatenate([np.zeros(BURN_IN * is_multilevel(model), bool), days[: len(days) - design.night]])


def _unbroken(prompts: Grid, seen: Bools) -> Grid:
    """One run for each person, through the burn-in and the nights.

    Unseen occasions borrow the prompts' times in turn, so that trends and cycles stay centred on the prompts.
    """
    persons, occasions = len(prompts.ids), int(seen.sum())
    is_prompt = np.tile(seen, persons)
    source = np.where(is_prompt, np.cumsum(is_prompt), np.cumsum(~is_prompt)) - 1
    slots = np.arange(len(source))
    return Grid(
        prompts.ids,
        np.arange(persons + 1) * len(seen),
        slots % len(seen) == 0,
        slots,
        prompts.elapsed[source % occasions],
        None if prompts.calendar is None else prompts.calendar[source % occasions],
        prompts.within_day,
    )


def _multilevel(
    population: Population,
    grid: Grid,
    given: dict[str, Floats],
    traits: dict[str, Any],
    rng: np.random.Generator,
) -> Study:
    model, shape = population.model, (len(grid.ids), grid.offsets[1])
    blank = Study.from_arrays({name: np.zeros(shape) for name in model.outcomes} | given, traits=traits)
    return model.simulate(population.parameters, replace(blank, grid=grid), int(rng.integers(SEEDS)))


def _one_by_one(
    population: Population, shape: tuple[int, int], given: dict[str, Floats], rng: np.random.Generator
) -> dict[str, Floats]:
    model = population.model
    if context := getattr(model, "context", None):
        given = given | {context: given[context].astype(int)}
    studies = (
        model.simulate(
            population.parameters,
            shape[1],
            inputs={name: given[name][person] for name in covariates_of(model)},
            seed=int(rng.integers(SEEDS)),
        )
        for person in range(shape[0])
    )
    scores = np.array([[study.scores(name) for name in model.outcomes] for study in studies])
    return dict(zip(model.outcomes, scores.swapaxes(0, 1), strict=True))


def as_frame(study: Study, design: Design) -> pd.DataFrame:
    """A long table that `affectdyn.read` places by `design.placing`."""
    return study.to_frame().rename(columns={"time": design.placing[1]})
