"""Regression equations whose coefficients may differ by regime, and the names of their parameters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Ints

# Stands in for a column where time itself picks the regime.
OCCASION = "(occasion)"


class Term(NamedTuple):
    """A column some occasions back, or without a column the constant."""

    column: str | None = None
    lag: int = 0


class Names(NamedTuple):
    """A term's coefficient in each regime; None where it has none, the same name where it is shared."""

    term: Term
    by_regime: tuple[str | None, ...]


def numbered(stem: str, count: int, suffix: str = "", apart: bool = True) -> tuple[str, ...]:
    """``phi1, phi2``; or ``phi`` for each, if there is only one or they are not kept `apart`."""
    return tuple(f"{stem}{j + 1 if apart and count > 1 else ''}{suffix}" for j in range(count))


def lag_names(
    stem: str, orders: Sequence[int], lag: int, label: str = "", apart: bool = True
) -> tuple[str | None, ...]:
    """``phi1`` at lag 1 and ``phi1[2]`` at lag 2, in the regimes whose order reaches that far."""
    names = numbered(stem, len(orders), label + (f"[{lag}]" if lag > 1 else ""), apart)
    return tuple(name if lag <= order else None for name, order in zip(names, orders, strict=True))


def covariate_names(covariates: Iterable[str], regimes: int, apart: bool) -> list[Names]:
    return [Names(Term(column), numbered("b", regimes, f"({column})", apart)) for column in covariates]


@dataclass(frozen=True)
class Equation:
    """The regressions of outcomes that have the same terms and switch together.

    Attributes
    ----------
    outcomes, prefixes
        The outcomes, and what each one's parameter names start with.
    coefficients
        For each outcome, its terms with their coefficients' names.
    driver
        The column that picks the regime.
    known
        The thresholds, where they are not searched.
    """

    outcomes: tuple[str, ...]
    prefixes: tuple[str, ...]
    coefficients: tuple[tuple[Names, ...], ...]
    driver: str | None = None
    known: tuple[float, ...] | None = None

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(names.term for names in self.coefficients[0])

    @cached_property
    def regimes(self) -> int:
        return len(self.coefficients[0][0].by_regime)

    @cached_property
    def names(self) -> list[list[str]]:
        """Each outcome's distinct coefficients, regime by regime."""
        return [
            [prefix + name for name in dict.fromkeys(_by_regime(table)) if name]
            for prefix, table in zip(self.prefixes, self.coefficients, strict=True)
        ]

    @cached_property
    def layout(self) -> Ints:
        """The position among `names` of each ``[regime, term]``, or -1."""
        place = {name.removeprefix(self.prefixes[0]): i for i, name in enumerate(self.names[0])}
        flat = [place[name] if name else -1 for name in _by_regime(self.coefficients[0])]
        return np.array(flat).reshape(self.regimes, -1)

    @cached_property
    def shared(self) -> Bools:
        """The terms with one coefficient for several regimes."""
        tables = self.coefficients[0]
        return np.array([self.regimes > 1 and len(set(names.by_regime)) == 1 for names in tables])

    @cached_property
    def widths(self) -> Ints:
        return (self.layout >= 0).sum(1)

    @cached_property
    def own_widths(self) -> list[int]:
        """The number of coefficients that each regime has to itself."""
        return (self.widths - self.shared.sum()).tolist()

    @cached_property
    def pooled(self) -> bool:
        return bool(self.shared.any())

    @cached_property
    def centrable(self) -> Bools:
        """The terms and outcomes whose mean can be removed, for precision, without changing the model."""
        own_constant = not self.shared[self.terms.index(Term())]
        terms = [
            bool(t.column) and (own_constant or same) for t, same in zip(self.terms, self.shared, strict=True)
        ]
        return np.array(terms + [True] * len(self.outcomes))

    @cached_property
    def threshold_names(self) -> tuple[str, ...]:
        prefix = self.prefixes[0] if len(self.prefixes) == 1 else ""
        return numbered(f"{prefix}tau", self.regimes - 1) if self.driver else ()

    def sigma_names(self, apart: bool) -> list[tuple[str, ...]]:
        """For each outcome, its innovation standard deviation in each regime."""
        return [numbered(f"{prefix}sigma", self.regimes, apart=apart) for prefix in self.prefixes]


def _by_regime(table: Sequence[Names]) -> list[str | None]:
    return [name for regime in zip(*(names.by_regime for names in table), strict=True) for name in regime]
