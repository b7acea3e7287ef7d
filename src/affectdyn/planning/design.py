"""How a planned study asks its questions, and which answers it gets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats
from affectdyn.data.grid import NIGHT_RULES, Grid
from affectdyn.data.read import read
from affectdyn.errors import ModelError
from affectdyn.models.series.settings import check_choice, check_whole, several
from affectdyn.planning.families import covariates_of
from affectdyn.planning.variables import Continuous, Variable, as_variable
from affectdyn.text import counted, quoted

PLACING_COLUMNS = ("id", "time", "day", "beep")


@dataclass(frozen=True, kw_only=True)
class Design:
    """A study's schedule, missing answers, rating scale and other columns, whatever its size.

    Parameters
    ----------
    beeps : int
        Prompts a day: 1 for a daily diary. Without it, occasions simply follow one another.
    night_length : int
        The unseen occasions through which the process runs each night. By default as many as `beeps`.
    nights : {"break", "bridge", "gap"}
        How the analysis treats nights, as in `affectdyn.read`.
    compliance, compliance_sd : float
        The mean share of prompts that are answered, and its SD over persons.
    dropout : float
        The share of persons who leave early, each at a random occasion.
    floor, ceiling : float
        Feelings beyond these are recorded as them.
    step : float
        Scores are rounded to steps of this size, counted from the floor: 1 for a rating scale.
    traits, covariates : dict
        For person-level and time-varying columns: "normal(mean, sd)", "binary(share)", "groups(a, b)" or,
        for a covariate, "normal(mean, sd, inertia)". Others that a model names are standard normal.
    """

    beeps: int | None = None
    night_length: int | None = None
    nights: str = "break"
    compliance: float = 1.0
    compliance_sd: float = 0.0
    dropout: float = 0.0
    floor: float | None = None
    ceiling: float | None = None
    step: float | None = None
    traits: Mapping[str, Any] = field(default_factory=dict, hash=False)
    covariates: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name in ("traits", "covariates"):
            stated = sorted(getattr(self, name).items())
            object.__setattr__(self, name, {column: as_variable(each) for column, each in stated})
        check_whole("beeps", self.per_day, 1, 1440)
        check_whole("night_length", self.night_length or 0, 0, 1440)
        check_choice("nights", self.nights, NIGHT_RULES)
        for sound, remedy in self._requirements():
            if not sound:
                raise ModelError(remedy)

    def _requirements(self) -> list[tuple[bool, str]]:
        share, (floor, ceiling) = self.compliance, self.ends
        return [
            (0 < share <= 1, f"compliance={share} must be a share above 0 and up to 1, such as 0.8."),
            (0 <= self.dropout <= 1, f"dropout={self.dropout} must be a share from 0 to 1."),
            (
                self.compliance_sd == 0 or 0 < self.compliance_sd < abs(share * (1 - share)) ** 0.5,
                f"Shares with a mean of {share} cannot have compliance_sd={self.compliance_sd}; lower it.",
            ),
            (floor < ceiling, "The floor must lie below the ceiling."),
            (self.step is None or 0 < self.step < np.inf, f"step={self.step} must be a positive number."),
            (
                self.per_day > 1 or (not self.night_length and self.nights == "break"),
                "nights and night_length need a design with two or more beeps a day.",
            ),
            (self.nights != "gap" or self.night > 0, "nights='gap' needs a night_length above 0."),
        ]

    @classmethod
    def of(cls, fit: Any) -> "Design":
        """The beeps, nights, compliance, scale, traits and covariates of a pilot fit, without dropout."""
        from affectdyn.planning.pilot import design_of

        return design_of(fit)

    @property
    def per_day(self) -> int:
        return 1 if self.beeps is None else self.beeps

    @property
    def night(self) -> int:
        return self.per_day * (self.per_day > 1) if self.night_length is None else self.night_length

    @property
    def ends(self) -> tuple[float, float]:
        return -np.inf if self.floor is None else self.floor, np.inf if self.ceiling is None else self.ceiling

    @property
    def placing(self) -> tuple[str, ...]:
        """The columns that place a row, each named as its keyword of `affectdyn.read`."""
        return ("id", *(["time"] if self.beeps is None else ["day", "beep"][: self.beeps]))

    def occasions(self, occasions: Any, days: Any) -> tuple[int, ...]:
        """The prompts for each person, from one or more numbers of either."""
        if (occasions is None) == (days is None):
            raise ModelError("Give the length of the study as either occasions or days.")
        check_whole(*(("occasions", occasions) if days is None else ("days", days)), 1)
        counts = several(occasions) if days is None else [each * self.per_day for each in several(days)]
        if odd := [count for count in counts if count % self.per_day]:
            raise ModelError(f"{odd[0]} occasions are not whole days of {self.beeps} beeps; give days.")
        return tuple(sorted(set(map(int, counts))))

    def covering(self, *models: Any) -> "Design":
        """The design with a distribution for every column that these models read."""
        traits: dict[str, Variable] = {x: Continuous() for m in models for x in getattr(m, "predictors", ())}
        covariates: dict[str, Variable] = {x: Continuous() for m in models for x in covariates_of(m)}
        traits, covariates = traits | dict(self.traits), covariates | dict(self.covariates)
        made = {y for model in models for y in (*model.outcomes, *getattr(model, "person_outcomes", ()))}
        names = [*PLACING_COLUMNS, *made, *traits, *covariates]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ModelError(f"A simulated study cannot have two columns {quoted(twice[0])}; rename one.")
        return replace(self, traits=traits, covariates=covariates)

    def grid(self, persons: int, occasions: int) -> Grid:
        return _grid(self.placing, self.per_day, self.night, persons, occasions)

    def answered(self, persons: int, occasions: int, rng: np.random.Generator) -> Bools:
        """Whether each prompt is answered, which does not depend on the feeling."""
        share = np.full((persons, 1), self.compliance)
        if self.compliance_sd:
            weight = share * (1 - share) / self.compliance_sd**2 - 1
            share = rng.beta(share * weight, (1 - share) * weight)
        leaves = rng.random((persons, 1)) < self.dropout
        stay = np.where(leaves, rng.integers(1, max(occasions, 2), (persons, 1)), occasions)
        return (rng.random((persons, occasions)) < share) & (np.arange(occasions) < stay)

    def recorded(self, feelings: Floats) -> Floats:
        if self.step:
            origin = self.ends[0] if np.isfinite(self.ends[0]) else 0
            feelings = np.round(origin + self.step * np.round((feelings - origin) / self.step), 12)
        return np.clip(feelings, *self.ends)

    def describe(self) -> str:
        parts = [f"{counted(self.beeps, 'beep')} a day"] if self.beeps else []
        parts += [f"nights of {counted(self.night, 'occasion')} ({self.nights})"] * (self.per_day > 1)
        parts += [f"{self.compliance:.0%} answered"] + [f"{self.dropout:.0%} dropout"] * bool(self.dropout)
        scale = {"floor": self.floor, "ceiling": self.ceiling, "step": self.step}
        parts += [f"{name} {value:g}" for name, value in scale.items() if value is not None]
        return ", ".join(parts)


@lru_cache(maxsize=2)
def _grid(placing: tuple[str, ...], beeps: int, night: int, persons: int, occasions: int) -> Grid:
    """The reader lays out the occasions, so that they are those of a real file."""
    person, place = np.divmod(np.arange(persons * occasions), occasions)
    columns = {"id": person, "time": place, "day": place // beeps, "beep": place % beeps}
    frame = pd.DataFrame({name: columns[name] + 1 for name in placing} | {"score": 0.0})
    options: dict[str, Any] = {name: name for name in placing}
    return read(frame, **options, night_length=night or None).grid
