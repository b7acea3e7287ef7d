"""Draws as they leave the sampler, on its standardised scale."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from affectdyn.arrays import Floats

EVERY_DRAW = ("gamma", "precision", "common")
_ARRAYS = (*EVERY_DRAW, "persons")


@dataclass(frozen=True)
class Trace:
    """Arrays whose first axes are (chain, draw), with `thin` sweeps between draws.

    `persons` (..., person, effect) is in single precision and holds only every `person_thin`-th draw.
    `common` holds every parameter, but only those common to all persons mean anything there.
    """

    gamma: Floats
    precision: Floats
    common: Floats
    persons: Floats
    thin: int = 1
    person_thin: int = 1

    @property
    def draws(self) -> int:
        return self.gamma.shape[1]

    def followed_by(self, later: "Trace") -> "Trace":
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(later, name)], axis=1) for name in _ARRAYS
        }
        return replace(self, **joined)

    def thinned(self) -> "Trace":
        return replace(self, thin=2 * self.thin, **{name: getattr(self, name)[:, ::2] for name in _ARRAYS})

    def with_fewer_persons(self) -> "Trace":
        return replace(self, persons=self.persons[:, ::2], person_thin=2 * self.person_thin)
