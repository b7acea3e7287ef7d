"""The truth from which studies are simulated."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from affectdyn.errors import ModelError
from affectdyn.planning.design import Design
from affectdyn.planning.families import check_model
from affectdyn.text import quoted


@dataclass(frozen=True)
class Population:
    """A model with a value for each of its parameters.

    Parameters
    ----------
    model
        Any model.
    parameters : dict
        Named as in `fit.tidy()`. SDs, correlations and trait effects that are left out are zero.
    design : Design
        The design to use where none is given, and the source of the traits and covariates that one lacks.
    """

    model: Any
    parameters: Mapping[str, float] = field(hash=False)
    design: Design = field(default_factory=Design, repr=False)

    def __post_init__(self) -> None:
        check_model(self.model)
        stated = dict(self.parameters)
        for name, value in stated.items():
            if not isinstance(value, Real) or not math.isfinite(value):
                raise ModelError(f"Parameter {quoted(name)} must be a finite number, not {quoted(value)}.")
        object.__setattr__(self, "parameters", {name: float(stated[name]) for name in sorted(stated)})

    @classmethod
    def of(cls, fit: Any) -> "Population":
        """The estimates of a pilot fit, with its design."""
        from affectdyn.planning.pilot import population_of

        return population_of(fit)

    def changing(self, parameters: Mapping[str, float]) -> "Population":
        """The population with these parameters replaced."""
        return replace(self, parameters={**self.parameters, **parameters})
