"""What an analysis should find in a population, and the same population without the tested effect."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from affectdyn.analysis.multilevel import person_outcomes
from affectdyn.analysis.multilevel.simulation import correlations, restate, stand_in
from affectdyn.data.study import Study
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.structure import Structure
from affectdyn.planning.design import Design
from affectdyn.planning.families import is_continuous, is_multilevel, regimes_of
from affectdyn.planning.population import Population
from affectdyn.planning.simulation import draw_study
from affectdyn.text import quoted

Sums = dict[str, dict[str, float]]
LONG_SERIES = 50_000
_NUMBERED = re.compile(r"\b(phi|beta|intercept|sigma|half_life|log_half_life)\d+")
_DIFFERENCE = re.compile(r"([^(~]*\.)?((beta_)?delta|log_ratio\d|intercept\d)")


@dataclass(frozen=True)
class Truth:
    """A population's parameters, and those that follow from them.

    Attributes
    ----------
    sums
        Each mean and trait effect as a weighted sum of the parameters that can be stated.
    """

    population: Population
    values: Mapping[str, float]
    sums: Sums

    @classmethod
    def of(cls, population: Population, design: Design) -> "Truth":
        """Raises if no study can be simulated from the population, or if its parameters disagree."""
        example = example_study(population, design)
        if not is_multilevel(population.model):
            sums = {name: {name: 1.0} for name in population.parameters}
            sums |= {"delta": {"phi1": -1.0, "phi2": 1.0}} if {"phi1", "phi2"} <= sums.keys() else {}
            return cls(population, _summed(sums, population.parameters), sums)
        _, data, structure = stand_in(population.model, example, np.random.default_rng(0))
        regressions = person_outcomes.parameters(population.model, structure, data)
        sums = _sums(structure, data.traits.names) | {x: {x: 1.0} for x, free in regressions.items() if free}
        values = _implied(structure, sums, population.parameters)
        _check_agreement(population.parameters, values)
        # After a burn-in, the parameters of a run's first score say nothing about the first prompt.
        unknown = [name for equation in structure.equations for name in equation.start or ()]
        if is_continuous(population.model) and population.model.interval is None:
            unknown += [x for x in values if structure.plain(x).startswith("phi")]  # each fit has its own
        return cls(population, {x: value for x, value in values.items() if x not in unknown}, sums)

    def value(self, name: str, model: Any) -> float | None:
        """The true value of a parameter of `model`, or None where the population has none."""
        own = self.population.model
        if is_multilevel(own) != is_multilevel(model) or regimes_of(own) not in (1, regimes_of(model)):
            return None
        if regimes_of(own) < regimes_of(model):
            # A linear process is a threshold model whose regimes are alike.
            if name == "delta" or (is_multilevel(model) and _DIFFERENCE.match(name)):
                return 0.0
            name = _NUMBERED.sub(r"\1", name)
            if is_multilevel(model) and not getattr(model, "free_thresholds", False):
                name = re.sub(r"\btau\b", "mu", name)
        if is_continuous(own) != is_continuous(model):  # the same names then mean other things
            return None
        effect, _, trait = name.partition("~")
        return self.values.get(name, 0.0 if trait and effect in self.values else None)

    def without(self, effects: Sequence[str]) -> Population | None:
        """The nearest population in which these effects are zero: inertias that differ meet halfway."""
        sums = [self.sums[name] for name in effects if name in self.sums]
        names = list(dict.fromkeys(name for each in sums for name in each))
        if not sums:
            return None
        weights = np.array([[each.get(name, 0.0) for name in names] for each in sums])
        values = np.array([self.values[name] for name in names])
        moved = (values - np.linalg.pinv(weights) @ weights @ values).round(12) + 0.0
        free = {x: value for x, value in self.population.parameters.items() if len(self.sums.get(x, {})) < 2}
        return replace(self.population, parameters=free | dict(zip(names, moved, strict=True)))


def example_study(population: Population, design: Design) -> Study:
    """A complete study of moderate size, to learn the names of a model's parameters from."""
    complete = replace(design, compliance=1.0, compliance_sd=0.0, dropout=0.0)
    persons, days = 60 if is_multilevel(population.model) else 1, max(60 // design.per_day, 7)
    return draw_study(population, complete, persons, days * design.per_day, np.random.default_rng(0))


def nearest_with_regimes(population: Population, design: Design, regimes: int) -> Population:
    """The model with fewer regimes that best fits a long series from the population."""
    plain = Design(covariates=design.covariates)
    series = draw_study(population, plain, 1, LONG_SERIES, np.random.default_rng(0))
    fit = population.model.with_regimes(regimes, max(population.model.orders)).fit(series)
    return Population(fit.model, fit.parameters)


def _sums(structure: Structure, traits: Sequence[str]) -> Sums:
    return structure.sums(traits) | {each.name: {each.name: 1.0} for each in structure.having("common")}


def _summed(sums: Sums, stated: Mapping[str, float]) -> dict[str, Any]:
    return {
        name: round(sum(weight * stated.get(part, 0.0) for part, weight in weights.items()), 12)
        for name, weights in sums.items()
    }


def _implied(structure: Structure, sums: Sums, parameters: Mapping[str, float]) -> dict[str, float]:
    stated = dict(parameters)
    restate(structure, stated)
    values = _summed(sums, stated)
    values |= {name: round(float(function(values)), 10) for name, function in structure.derived.items()}
    names = [each.name for each in structure.effects]
    sd = np.array([stated.get(f"sd({name})", 0.0) for name in names])
    covariance = np.outer(sd, sd) * correlations(names, stated)
    rows = {
        name: np.array([weights.get(part, 0.0) for part in names])
        for name, weights in sums.items()
        if weights.keys() <= set(names)
    }
    spread = {name: round(abs(row @ covariance @ row) ** 0.5, 8) for name, row in rows.items()}
    values |= {f"sd({name})": float(value) for name, value in spread.items()}
    for a, b in combinations([name for name in rows if spread[name] > 0], 2):
        cor = round(float(rows[a] @ covariance @ rows[b] / (spread[a] * spread[b])), 6)
        values |= {f"cor({a},{b})": cor, f"cor({b},{a})": cor}
    return values


def _check_agreement(stated: Mapping[str, float], implied: Mapping[str, float]) -> None:
    """The simulator passes over derived parameters, so a stated delta must not be mistaken for the truth."""
    for name, value in stated.items():
        if name not in implied and not name.startswith("cor("):
            raise ModelError(f"Parameter {quoted(name)} cannot be stated; check its spelling.")
        if abs(implied.get(name, value) - value) > 1e-5 * max(1, abs(value)):
            raise ModelError(
                f"Parameter {quoted(name)} follows from the others, which make it {implied[name]:g}, not "
                f"{value:g}. State those instead: for delta, phi1 and phi2."
            )
