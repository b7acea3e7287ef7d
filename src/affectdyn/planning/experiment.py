"""Everything that decides the outcome of a replication, and one replication of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple
from zlib import crc32

import numpy as np

from affectdyn.data.study import Study
from affectdyn.errors import AffectdynError, ModelError
from affectdyn.models.series.base import SeriesModel
from affectdyn.planning.analysis import LINEARITY_TESTS, Analysis, UnknownEffect
from affectdyn.planning.design import Design
from affectdyn.planning.families import regimes_of
from affectdyn.planning.population import Population
from affectdyn.planning.simulation import SEEDS, draw_study
from affectdyn.planning.truth import Truth, example_study, nearest_with_regimes
from affectdyn.text import quoted


class Cell(NamedTuple):
    population: str
    persons: int
    occasions: int


class Outcome(NamedTuple):
    """One replication. `estimates` holds (parameter, truth, estimate, lower, upper)."""

    cell: Cell
    replication: int
    seconds: float
    failure: str | None = None
    rejected: bool = False
    unconverged: bool = False
    undetermined: bool = False
    ess: float | None = None
    rhat: float | None = None
    estimates: Sequence[tuple[str, float, float, float, float]] = ()


@dataclass(frozen=True)
class Experiment:
    """
    Attributes
    ----------
    effects
        The parameters that are zero under the analysis's null hypothesis.
    nulls
        For a population with the effect, the name of its counterpart without.
    """

    truths: Mapping[str, Truth]
    design: Design
    analysis: Analysis
    effects: tuple[str, ...]
    nulls: dict[str, str]

    @classmethod
    def of(
        cls, populations: Mapping[str, Population], design: Design, analysis: Analysis, false_alarms: bool
    ) -> "Experiment":
        design = design.covering(analysis.model, *(each.model for each in populations.values()))
        truths = {name: Truth.of(each, design) for name, each in populations.items()}
        settled = [analysis.settled(example_study(each, design)) for each in populations.values()]
        experiment = cls(truths, design, *settled[0], {})
        for name in populations if false_alarms else ():
            if not experiment.is_null(name):
                null = experiment.nulls[name] = f"{name}, no effect"
                if null in truths:
                    raise ModelError(f"The name {quoted(null)} is needed for false alarms; choose another.")
                truths[null] = Truth.of(experiment._without_effect(name), design)
        return experiment

    def is_null(self, name: str) -> bool:
        """Whether a finding in this population is a false alarm."""
        truth = self.truths[name]
        if self.effects:
            values = [truth.value(effect, self.analysis.model) for effect in self.effects]
            return all(value == 0 for value in values)
        return regimes_of(truth.population.model) <= self._null_regimes

    @property
    def _null_regimes(self) -> int:
        return 1 if self.analysis.test in LINEARITY_TESTS else self.analysis.against

    def _without_effect(self, name: str) -> Population:
        truth = self.truths[name]
        if not self.effects and isinstance(truth.population.model, SeriesModel):
            return nearest_with_regimes(truth.population, self.design, self._null_regimes)
        known = all(truth.value(effect, self.analysis.model) is not None for effect in self.effects)
        if known and (null := truth.without(self.effects)):
            return null
        raise ModelError(
            f"The population {quoted(name)} has no effect {quoted(self.analysis.of or 'of regimes')} that "
            "could be set to zero. Check the name, or pass false_alarms=False (--no-false-alarms)."
        )

    def study(self, seed: int, cell: Cell, replication: int) -> tuple[Study, int]:
        """A replication's data and the seed of its analysis, which depend on no other replication."""
        key = (crc32(cell.population.encode()), cell.persons, cell.occasions, replication)
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
        population = self.truths[cell.population].population
        return draw_study(population, self.design, *cell[1:], rng), int(rng.integers(SEEDS))

    def replicate(self, seed: int, cell: Cell, replication: int) -> Outcome:
        began, truth = perf_counter(), self.truths[cell.population]
        try:
            study, analysis_seed = self.study(seed, cell, replication)
            table, *decision = self.analysis.run(study, self.effects, analysis_seed)
        except UnknownEffect:
            raise
        except (ValueError, ArithmeticError) as error:
            kind = "" if isinstance(error, AffectdynError) else f"{type(error).__name__}: "
            return Outcome(cell, replication, perf_counter() - began, f"{kind}{error}")
        rows = zip(table.index, table[["estimate", "lower", "upper"]].to_numpy().tolist(), strict=True)
        estimates = [
            (name, value, *row)
            for name, row in rows
            # No interval covers an SD of exactly zero.
            if (value := truth.value(name, self.analysis.model)) is not None
            and (value or not name.startswith("sd("))
        ]
        return Outcome._make([cell, replication, perf_counter() - began, None, *decision, estimates])
