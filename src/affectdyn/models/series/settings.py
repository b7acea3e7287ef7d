"""Checks on the settings of a model."""

import math
from collections.abc import Collection, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from affectdyn.errors import ModelError
from affectdyn.text import quoted

LONGEST_LAG = 60
MOST_REGIMES = 30


def several(value: Any) -> tuple[Any, ...]:
    """One value or many, as a tuple."""
    return tuple(value) if hasattr(value, "__iter__") and not isinstance(value, str) else (value,)


def plain(value: Any) -> Any:
    """A setting as built-in values and tuples, which compare, hash and go into JSON."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return tuple(map(plain, value)) if isinstance(value, Iterable) else value


def check_whole(name: str, value: Any, lowest: int, highest: float = math.inf) -> None:
    """Each of one or more values is a whole number in the range."""
    values = several(value)
    if not values or not all(isinstance(v, int | np.integer) and lowest <= v <= highest for v in values):
        span = f"of at least {lowest}" if highest == math.inf else f"from {lowest} to {highest:,}"
        raise ModelError(f"{name}={value!r} must be a whole number {span}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    for one in several(value):
        if one not in choices:
            raise ModelError(f"{name}={quoted(one)} is unknown; choose from {', '.join(map(str, choices))}.")


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ModelError(f"level={level!r} must lie between 0 and 1, as in 0.95.")


def check_thresholds(thresholds: Sequence[Any], tied: bool = False) -> None:
    if not all(isinstance(value, Real) and math.isfinite(value) for value in thresholds):
        raise ModelError(f"thresholds={thresholds!r} must be finite numbers.")
    if list(thresholds) != sorted(thresholds if tied else set(thresholds)):
        raise ModelError(f"thresholds={thresholds!r} must be given from low to high.")


def check_trim(trim: Any, regimes: int) -> None:
    if not isinstance(trim, Real) or not 0 < float(trim) * regimes < 1:
        raise ModelError(
            f"trim={trim!r} is the smallest share of occasions in a regime; "
            f"with {regimes} regimes it must lie between 0 and {1 / regimes:.3g}."
        )


def per_regime(name: str, value: Any, regimes: int) -> tuple[int, ...]:
    values = several(value)
    if len(values) not in (1, regimes):
        raise ModelError(f"{name}={value!r} must be one number, or one for each of {regimes} regimes.")
    return values * regimes if len(values) == 1 else values
