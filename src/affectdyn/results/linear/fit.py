"""The fit of a discounting, VAR or VARMAX model to one person."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.engines.linear.likelihood import Likelihood
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.discounting import Discounting
from affectdyn.models.linear.system import Design
from affectdyn.results.base import Result, jsonable, paragraphs, table_text
from affectdyn.results.linear import responses
from affectdyn.results.linear.flags import flags
from affectdyn.results.linear.process import Process
from affectdyn.results.linear.uncertainty import Uncertainty
from affectdyn.results.series.profile import Profile
from affectdyn.results.series.summary import described, heading
from affectdyn.results.viewable import Viewable
from affectdyn.text import counted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from affectdyn.analysis.linear.restriction import RestrictionTest


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(Viewable, Result):
    """Maximum-likelihood estimates. Standard errors, profiles and flags are worked out when first needed."""

    model: LinearModel
    whole_study: Study
    id: str
    design: Design
    values: Floats
    loglik: float
    converged: bool

    @cached_property
    def study(self) -> Study:
        return self.whole_study.person(self.id)

    @cached_property
    def process(self) -> Process:
        return Process(self.model, self.values)

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood.of(self.model, self.design)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(self.likelihood, self.values, -2 * self.loglik)

    @property
    def parameters(self) -> Mapping[str, float]:
        return self.process.parameters

    @property
    def n(self) -> int:
        """The number of occasions with a score that is predicted."""
        return int(np.count_nonzero(self.design.scored.any(axis=1)))

    @cached_property
    def ssr(self) -> float:
        """The sum of squared residuals, over all outcomes."""
        if isinstance(self.model, Discounting) and self.model.is_basic:
            return self.n * float(self.values[-1]) ** 2
        predicted = self.process.filtered(self.design).predictions[..., 0]
        return float(((self.design.trials.scores - predicted)[self.design.scored] ** 2).sum())

    @property
    def criteria(self) -> dict[str, float]:
        deviance, k, scores = -2 * self.loglik, len(self.values), int(self.design.scored.sum())
        aicc = deviance + 2 * k * scores / (scores - k - 1) if scores > k + 1 else math.inf
        return {"aic": deviance + 2 * k, "aicc": aicc, "bic": deviance + k * math.log(self.n)}

    @property
    def aic(self) -> float:
        return self.criteria["aic"]

    @property
    def bic(self) -> float:
        return self.criteria["bic"]

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """The profile likelihood of each decay."""
        return MappingProxyType(self.uncertainty.profiles)

    @cached_property
    def flags(self) -> Mapping[str, str]:
        """Whichever of "not converged", "degenerate", "boundary" and "unidentified" apply, with reasons."""
        return MappingProxyType(flags(self))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the numbers."""
        runs = int(self.design.trials.run_start.sum())
        afresh = [f"The process starts afresh in each of {runs:,} runs."] * (runs > 1)
        return (*self.flags.values(), *self.design.trials.notes, *afresh, *self.whole_study.notes)

    def tidy(self, level: float = 0.95, robust: bool = False) -> pd.DataFrame:
        """Each parameter's estimate, standard error and interval.

        The intervals of a decay and its half-life span the profile confidence set. `robust` allows for a
        variance that is not constant.
        """
        return self.uncertainty.table(level, robust)

    def confidence_sets(
        self, level: float = 0.95, robust: bool = False
    ) -> dict[str, list[tuple[float, float]]]:
        """For each decay, the stretches of values that the likelihood ratio does not reject."""
        return self.uncertainty.confidence_sets(level, robust)

    def covariance(self, robust: bool = False) -> pd.DataFrame:
        units = np.where(self.uncertainty.unidentified, np.nan, self.likelihood.units)
        names = list(self.parameters)
        return pd.DataFrame(self.uncertainty.covariance(robust) * units * units[:, None], names, names)

    def occasions(self) -> pd.DataFrame:
        """For each occasion (from 1) and outcome, rated or not: the score, prediction, residual and SD."""
        return self.process.occasions(self.design)

    def impulse_responses(
        self, horizon: int = 10, *, shocks: str = "unit", moderator: float | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Each outcome's response to one unit of each input (its discount curve) and to shocks, lag by lag.

        `shocks` are one "unit", or "orthogonal": one SD, made uncorrelated in the order of the outcomes.
        A moderator is held at its mean, or at `moderator`.
        """
        at = self.process.usable(self.design.past.moderator if moderator is None else moderator)
        spread = partial(self.uncertainty.spread, level=level, robust=False)
        unbiased = self.uncertainty.n / self.uncertainty.degrees
        return responses.impulse_table(self.model, self.values, horizon, shocks, at, spread, unbiased)

    def baseline(self, inputs: Mapping[str, float] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Where the scores settle if the inputs and any moderator stay at these values, or at their means."""
        levels = responses.levels_of(self.model, inputs, self.design.trials.inputs.mean(axis=0))
        self.process.usable(levels[len(self.model.input_names) :].sum())
        spread = partial(self.uncertainty.spread, level=level, robust=False)
        return responses.baseline_table(self.model, self.values, levels, spread)

    def forecast(
        self,
        horizon: int = 10,
        *,
        future: "Mapping[str, ArrayLike] | pd.DataFrame | None" = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The next scores' mean, SD and interval, given the estimates and the inputs in `future`."""
        from affectdyn.analysis.linear.simulation import forecast

        return forecast(self, horizon, future, level)

    def simulate(self, *, seed: int | None = None) -> Study:
        """New scores from the estimates, with the same inputs and gaps."""
        from affectdyn.analysis.linear.simulation import simulate_fit

        return simulate_fit(self, seed)

    def to_varmax(self) -> Process:
        """The VARMAX, started at rest, with the same predictions and likelihood."""
        return self.process.to_varmax()

    def to_discounting(self) -> Process:
        """The simplest discounting model that is exactly this one; `ModelError` says why there is none."""
        return self.process.to_discounting()

    def test_restriction(self, *, resamples: int = 999, seed: int | None = None) -> "RestrictionTest":
        """Test this discounting model against the VARMAX that contains it, by parametric bootstrap."""
        from affectdyn.analysis.linear.restriction import restriction_test

        return restriction_test(self, resamples, seed)

    def statistics(self) -> dict[str, Any]:
        fitness = {"n": self.n, "ssr": self.ssr, "loglik": self.loglik, "aic": self.aic, "bic": self.bic}
        return fitness | {"flags": ", ".join(self.flags)}

    def summary(self) -> str:
        size = f"{self.n:,} of {counted(len(self.design.scored), 'occasion')} predicted"
        quality = f"log-likelihood {self.loglik:.2f}, AIC {self.aic:.2f}, BIC {self.bic:.2f}"
        estimates = f"Estimates with 95% intervals\n{table_text(self.tidy())}"
        return paragraphs(f"{heading(self.model)}\n{size}; {quality}", estimates, notes=self.notes)  # type: ignore[arg-type]

    def to_dict(self) -> dict[str, Any]:
        found = {"model": described(self.model), **self.statistics(), "flags": list(self.flags)}  # type: ignore[arg-type]
        found |= {"parameters": self.tidy(), "confidence_sets": self.confidence_sets(), "notes": self.notes}
        return jsonable(found)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, with the columns that it used, for `affectdyn.load`."""
        from affectdyn.results.linear.saving import save

        save(path, self.model, self.study, {self.id: self}, None)
