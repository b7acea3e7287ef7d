"""How traits and covariates are distributed in a simulated study."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats
from affectdyn.errors import ModelError
from affectdyn.text import quoted


@dataclass(frozen=True)
class Continuous:
    """A normal variable. As a covariate it is a stationary autoregression with this `inertia`."""

    mean: float = 0.0
    sd: float = 1.0
    inertia: float = 0.0

    def __post_init__(self) -> None:
        if not (np.isfinite(self.mean) and 0 < self.sd < np.inf and abs(self.inertia) < 1):
            raise ModelError("A normal variable needs a mean, a positive SD and an inertia inside -1 and 1.")

    def for_persons(self, persons: int, rng: np.random.Generator) -> Any:
        return rng.normal(self.mean, self.sd, persons)

    def for_occasions(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        from scipy.signal import lfilter

        shocks = rng.standard_normal(shape)
        shocks[:, 1:] *= np.sqrt(1 - self.inertia**2)
        return self.mean + self.sd * lfilter([1], [1, -self.inertia], shocks)


@dataclass(frozen=True)
class Discrete:
    """Numbers or group names, each with its share."""

    values: tuple[Any, ...]
    shares: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(set(self.values)) < max(len(self.values), 2) or not all(share > 0 for share in self.shares):
            raise ModelError("A variable needs two or more different values, each with a share above 0.")

    def for_persons(self, persons: int, rng: np.random.Generator) -> Any:
        """Groups have their planned sizes, as under blocked randomisation."""
        codes = rng.permutation(np.searchsorted(np.cumsum(self.shares), (np.arange(persons) + 0.5) / persons))
        named = isinstance(self.values[0], str)
        return pd.Categorical.from_codes(codes, self.values) if named else np.array(self.values)[codes]

    def for_occasions(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        """Named contexts are coded 0, 1, ..."""
        values = range(len(self.values)) if isinstance(self.values[0], str) else self.values
        return rng.choice(np.array(values, dtype=np.float64), shape, p=self.shares)


Variable = Continuous | Discrete


def as_variable(stated: Variable | str) -> Variable:
    if isinstance(stated, Continuous | Discrete):
        return stated
    match = re.fullmatch(r"\s*(\w+)\((.*)\)\s*", str(stated))
    kind, parts = (match[1], [part.strip() for part in match[2].split(",")]) if match else ("", [])
    if kind == "groups" and all(parts):
        return Discrete(tuple(parts), (1 / len(parts),) * len(parts))
    numbers = pd.to_numeric(parts, errors="coerce").astype(float).tolist()
    if kind == "normal" and len(numbers) in (2, 3):
        return Continuous(*numbers)
    if kind == "binary" and len(numbers) == 1:
        return Discrete((0.0, 1.0), (1 - numbers[0], numbers[0]))
    raise ModelError(
        f"Write {quoted(stated)} as normal(mean, sd), normal(mean, sd, inertia), binary(share) "
        "or groups(a, b)."
    )


def variable_like(values: pd.Series, inertia: float = 0.0) -> Variable:
    """Categories and up to five different numbers keep their shares; anything else is taken as normal."""
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > 5:
        return Continuous(float(values.mean()), float(values.std()), inertia)
    shares = values.value_counts(normalize=True).sort_index()
    return Discrete(tuple(shares.index.tolist()), tuple(shares.tolist()))
