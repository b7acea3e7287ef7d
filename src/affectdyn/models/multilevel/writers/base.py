"""The parts of an equation that every model has: drift, innovations and names."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Generic

import numpy as np

from affectdyn.models.multilevel import defaults, derived
from affectdyn.models.multilevel.base import Model
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.runs import START
from affectdyn.models.multilevel.structure import (
    Difference,
    Equation,
    Parameter,
    Role,
    Structure,
)


@dataclass
class Writer(Generic[Model]):
    """Writes the equation of outcome `c`: first `open_equation` for all outcomes, then `write`."""

    model: Model
    data: Observations
    structure: Structure
    c: int

    @property
    def equation(self) -> Equation:
        return self.structure.equations[self.c]

    @property
    def unit(self) -> float:
        return float(self.data.unit[self.c])

    def name(self, plain: str) -> str:
        return f"{self.model.outcomes[self.c]}.{plain}" if len(self.model.outcomes) > 1 else plain

    def add(self, plain: str, default: Parameter, **changes: float | Role) -> str:
        return self.structure.add(replace(default, name=self.name(plain), **changes))  # type: ignore[arg-type]

    def ask(self, questions: list[str], difference: Difference) -> None:
        for question in dict.fromkeys(questions):
            self.structure.questions.setdefault(question, []).append(difference)

    @cached_property
    def log_within(self) -> float:
        """The log SD of the standardised scores around each person's mean."""
        scores = self.data.standardise(self.data.scores)[:, self.c]
        variance = np.nanmean((scores - self.data.person_means(scores)[self.data.person]) ** 2)
        return float(np.log(max(float(variance), 1e-18)) / 2)

    def open_equation(self, level: str, role: Role = "nonlinear") -> None:
        origin, typical = self.data.origin[self.c], self.log_within
        level = self.add(level, defaults.LEVEL, role=role, origin=origin, unit=self.unit)
        log_sd = replace(defaults.LOG_SD, prior_mean=typical, start=typical, origin=np.log(self.unit))
        shared = replace(log_sd, role="common") if self.model.classic else log_sd
        equation = Equation(self.name(""), level, self.add("log_sigma", shared))
        equation.drift = [
            self.add(x.name, defaults.DRIFT, unit=self.unit / x.unit) for x in self.data.externals.drift
        ]
        self.structure.equations.append(equation)

    def add_innovations(self) -> None:
        equation = self.equation
        if not equation.stretches:
            self.structure.derived[self.name("sigma")] = partial(derived.exponential, [equation.log_sd])
        if (self.data.kind == START).any():
            equation.start = (
                self.add("start_shift", defaults.COMMON),
                self.add("start_log_ratio", defaults.COMMON, start=0.1),
            )
        self.add_couplings("common")

    def add_measurement_error(self) -> None:
        ratio = self.equation.log_error_ratio = self.add("log_error_ratio", defaults.LOG_ERROR_RATIO)
        self.structure.derived[self.name("error_sd")] = partial(
            derived.exponential, [self.equation.log_sd, ratio]
        )

    def add_couplings(self, role: Role) -> None:
        model, equation, exported = self.model, self.equation, self.structure.derived
        if not model.classic if model.correlated is None else model.correlated:
            for other, name in enumerate(model.outcomes[: self.c]):
                equation.couplings.append(self.add(f"coupling({name})", defaults.COMMON, role=role))
                rows = self.structure.equations[other].couplings, equation.couplings
                label = f"innovation_cor({name},{model.outcomes[self.c]})"
                exported[label] = partial(derived.innovation_correlation, *rows)
