"""The parts from which every multilevel model's equations are put together.

Everything here is on standardised scales; a parameter's `origin` and `unit` lead back to the user's.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from affectdyn.arrays import Floats

Role = Literal["nonlinear", "linear", "common", "constant"]


@dataclass(frozen=True)
class Parameter:
    """One unknown. Nonlinear and linear ones are random effects; the equations are linear in the latter."""

    name: str
    role: Role
    prior_mean: float = 0.0
    prior_sd: float = 1.0
    spread: float = 0.25  # the scale of the half-t prior on its between-person SD
    start: float = 0.0
    origin: float = 0.0
    unit: float = 1.0
    technical: bool = False  # reported last, since something derived from it is easier to read

    def in_user_units(self, values: Floats) -> Floats:
        return self.origin + self.unit * values

    def standardised(self, values: Floats | float) -> Floats:
        return (np.asarray(values) - self.origin) / self.unit


class Series(NamedTuple):
    """An outcome's deviation from its equilibrium, an external series, a `Trace`, or ones."""

    kind: Literal["outcome", "external", "trace", "ones"]
    number: int = 0


ONES = Series("ones")


class Trace(NamedTuple):
    """s[t] = source[t] + decay continues[t] s[t - 1], where `logit` names the decay's logit."""

    source: Series
    logit: str
    continues: Series


@dataclass(frozen=True)
class Cut:
    """anchor + plus - minus + sign exp(gap), each part where it is given; `Cut()` is zero."""

    anchor: "Cut | None" = None
    plus: str | None = None
    minus: str | None = None
    sign: int = 0
    gap: str | None = None

    @property
    def root(self) -> "Cut":
        return self.anchor.root if self.anchor else self


@dataclass(frozen=True)
class Switch:
    """Regime r holds where cuts[r - 1] <= series[t - delay] < cuts[r].

    With hysteresis there are two cuts but two regimes: between the cuts the regime stays as it was.
    With a `log_steepness` the regimes' terms are blended by a logistic curve around the one cut.
    """

    series: Series
    delay: int
    cuts: tuple[Cut, ...]
    hysteresis: bool = False
    log_steepness: str | None = None

    @property
    def regimes(self) -> int:
        return 2 if self.hysteresis else len(self.cuts) + 1

    @property
    def is_free(self) -> bool:
        """Whether the thresholds have a place of their own, not one around the equilibrium."""
        return any(cut.root.plus for cut in self.cuts)

    @property
    def gates(self) -> list["Gate"]:
        return [Gate(self, regime) for regime in range(self.regimes)]


class Gate(NamedTuple):
    switch: Switch
    regime: int


class Term(NamedTuple):
    """parameter x series[t - lag], in the regime that `gate` names or in all.

    With `meets`, it is instead the part of the way from zero to that value which lies in the regime,
    so that the regimes' lines meet at the thresholds.
    """

    parameter: str
    series: Series
    lag: int = 0
    gate: Gate | None = None
    meets: bool = False


class Difference(NamedTuple):
    """Something in which regimes may differ: the slope on series[t - lag] or, without a series, the SD.

    If they do not, all of the reported `parameters` are zero.
    """

    parameters: tuple[str, ...]
    outcome: int
    switch: Switch
    series: Series | None = None
    lag: int = 0


@dataclass
class Equation:
    """One outcome's equation. The fields that are strings name parameters."""

    prefix: str  # of the names of its parameters
    level: str  # subtracted from the score, unless it is a linear parameter with a term of its own
    log_sd: str
    terms: list[Term] = field(default_factory=list)
    drift: list[str] = field(default_factory=list)  # slopes of the equilibrium on the first external series
    start: tuple[str, str] | None = None  # a run's first score: its shift and log SD ratio
    stretches: list[tuple[Gate, str]] = field(default_factory=list)  # log SD ratios of regimes
    couplings: list[str] = field(default_factory=list)  # with each earlier outcome's innovation
    switch: Switch | None = None
    log_half_lives: tuple[str, ...] = ()  # in continuous time, in place of terms: one, or one for each side
    log_error_ratio: str | None = None  # of the measurement error's SD to the innovations'


@dataclass
class Structure:
    """A whole model.

    Attributes
    ----------
    limits : list of dict
        Weighted sums of a person's linear effects that must stay below 1.
    contrasts, member_differences : dict
        Weighted sums of random effects, in the user's units: between regimes, and between outcomes.
    derived : dict
        Other reported quantities, as functions of the parameters in the user's units.
    questions : dict
        For each verdict, the differences that it is about.
    gap : Series
        In continuous time, the time since the answer before.
    person_outcomes : int
        How many of the first effects are person outcomes; only the sampler's structure has any.
    """

    parameters: dict[str, Parameter] = field(default_factory=dict)
    equations: list[Equation] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    limits: list[dict[str, float]] = field(default_factory=list)
    contrasts: dict[str, dict[str, float]] = field(default_factory=dict)
    member_differences: dict[str, dict[str, float]] = field(default_factory=dict)
    derived: dict[str, Callable[[Mapping[str, Floats]], Floats]] = field(default_factory=dict)
    questions: dict[str, list[Difference]] = field(default_factory=dict)
    log_df: str | None = None
    gap: Series | None = None
    person_outcomes: int = 0

    def add(self, parameter: Parameter) -> str:
        self.parameters[parameter.name] = parameter
        return parameter.name

    def sums(self, traits: Sequence[str] = ()) -> dict[str, dict[str, float]]:
        """Each reported mean and trait effect as a weighted sum of those of the random effects."""
        means = (
            {each.name: {each.name: 1.0} for each in self.effects} | self.contrasts | self.member_differences
        )
        slopes = {
            f"{name}~{trait}": {f"{part}~{trait}": weight for part, weight in weights.items()}
            for trait in traits
            for name, weights in means.items()
        }
        return means | slopes

    def outcome_of(self, name: str) -> int:
        """The equation that a reported name belongs to."""
        matches = [len(each.prefix) if name.startswith(each.prefix) else -1 for each in self.equations]
        return matches.index(max(matches))

    def plain(self, name: str) -> str:
        return name.removeprefix(self.equations[self.outcome_of(name)].prefix)

    def having(self, *roles: Role) -> list[Parameter]:
        """The parameters of these roles, role by role."""
        return [each for role in roles for each in self.parameters.values() if each.role == role]

    @property
    def jumps(self) -> bool:
        """Whether the likelihood jumps when a threshold passes a score, as it does unless lines meet."""
        gated = [
            (term.series, term.lag, term.gate)
            for each in self.equations
            for term in each.terms
            if not (term.meets or (term.gate and term.gate.switch.log_steepness))
        ]
        gated += [(ONES, 0, gate) for each in self.equations for gate, _ in each.stretches]
        return any(gate and gate.switch != Switch(series, lag, (Cut(),)) for series, lag, gate in gated)

    @property
    def noisy(self) -> bool:
        """Whether scores have measurement error."""
        return self.equations[0].log_error_ratio is not None

    @property
    def effects(self) -> list[Parameter]:
        return self.having("nonlinear", "linear")

    @property
    def ordered(self) -> list[Parameter]:
        """All parameters, in the order in which the sampler keeps them."""
        return self.having("nonlinear", "linear", "common", "constant")
