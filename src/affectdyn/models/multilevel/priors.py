"""Priors that a user can set, in the units of the data."""

import re
from dataclasses import dataclass
from math import isfinite

from affectdyn.errors import ModelError


@dataclass(frozen=True)
class Normal:
    """A prior for a population mean, a trait effect or a parameter common to all persons."""

    mean: float
    sd: float

    def __post_init__(self) -> None:
        if not (isfinite(self.mean) and isfinite(self.sd) and self.sd > 0):
            raise ModelError(f"The prior {self} needs a finite mean and a positive SD.")

    def __str__(self) -> str:
        return f"normal({float(self.mean)}, {float(self.sd)})"


@dataclass(frozen=True)
class HalfT:
    """A prior for a between-person SD: half a Student-t with 3 degrees of freedom and this scale."""

    scale: float

    def __post_init__(self) -> None:
        if not (isfinite(self.scale) and self.scale > 0):
            raise ModelError(f"The prior {self} needs a positive scale.")

    def __str__(self) -> str:
        return f"half_t({float(self.scale)})"


def as_prior(prior: Normal | HalfT | str) -> Normal | HalfT:
    """Accept a prior, or its text such as ``"normal(0, 0.5)"`` or ``"half_t(2)"``."""
    if isinstance(prior, Normal | HalfT):
        return prior
    number = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
    text = re.sub(r"\s", "", str(prior).lower())
    if found := re.fullmatch(rf"normal\({number},{number}\)", text):
        return Normal(float(found[1]), float(found[2]))
    if found := re.fullmatch(rf"half_t\({number}\)", text):
        return HalfT(float(found[1]))
    raise ModelError(f"{prior!r} is not a prior; write normal(mean, sd) or half_t(scale).")
