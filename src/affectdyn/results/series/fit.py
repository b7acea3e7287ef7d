"""The fit of one series or one dyad."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats, Ints
from affectdyn.data.study import Study
from affectdyn.engines.series.paths import Process
from affectdyn.errors import ModelError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.sample import Sample, columns_of
from affectdyn.results.base import Result
from affectdyn.results.series import summary, tables
from affectdyn.results.series.process import process_of, threshold_names
from affectdyn.results.series.profile import Profile
from affectdyn.results.series.solution import Solution
from affectdyn.results.viewable import Viewable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from affectdyn.analysis.series.bootstrap import RegimeTest
    from affectdyn.analysis.series.forecast import Forecast
    from affectdyn.analysis.series.skeleton import Skeleton


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(Viewable, Result):
    """A fitted model of one person or one dyad.

    Attributes
    ----------
    rows
        The occasions of `study`, from 0, that the model predicts.
    """

    model: SeriesModel
    study: Study
    rows: Ints
    solution: Solution

    @property
    def parameters(self) -> Mapping[str, float]:
        return MappingProxyType(self.solution.parameters)

    @property
    def thresholds(self) -> Floats:
        """From low to high; for a `TARSC`, the first partner's and then the second's."""
        names = dict.fromkeys(name for names in threshold_names(self.model) for name in names)
        return np.array([self.parameters[name] for name in names])

    @property
    def delay(self) -> int:
        return self.solution.delay

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def ssr(self) -> float:
        """The sum of squared residuals, over all outcomes."""
        return float((self.solution.residuals**2).sum())

    @property
    def loglik(self) -> float:
        """The normal log-likelihood, given the first scores of each run."""
        return self.solution.loglik

    @property
    def aic(self) -> float:
        return self.solution.criteria["aic"]

    @property
    def bic(self) -> float:
        return self.solution.criteria["bic"]

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """The profile likelihood of each searched threshold."""
        return MappingProxyType(self.solution.profiles)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the numbers."""
        return summary.notes(self)

    @cached_property
    def sample(self) -> Sample:
        return Sample(columns_of(self.model, self.study), self.study.run_start, self.rows)

    @cached_property
    def process(self) -> Process:
        return process_of(self.model, self.parameters, self.delay, self.sample.columns)

    def tidy(self, level: float = 0.95, robust: bool = False) -> pd.DataFrame:
        """Each parameter's estimate, standard error and interval.

        A threshold's interval spans its confidence set. `robust` allows for a variance that is not constant.
        """
        return tables.estimates(self, level, robust)

    def confidence_sets(
        self, level: float = 0.95, robust: bool = False
    ) -> dict[str, list[tuple[float, float]]]:
        """For each searched threshold, the stretches of values that the likelihood ratio does not reject."""
        return tables.confidence_sets(self, level, robust)

    def covariance(self, robust: bool = False) -> pd.DataFrame:
        names = list(self.solution.names)
        return pd.DataFrame(self.solution.covariances[int(robust)], index=names, columns=names)

    def occasions(self) -> pd.DataFrame:
        """For each predicted occasion (from 1) and outcome: the score, prediction, residual and regime.

        Markov models add the `smoothed` and `filtered` probability of each regime, and STAR its weight.
        """
        return tables.occasions(self)

    def statistics(self) -> dict[str, float]:
        return {
            "n": self.n,
            "delay": self.delay,
            "ssr": self.ssr,
            "loglik": self.loglik,
            "aic": self.aic,
            "bic": self.bic,
        }

    def summary(self) -> str:
        return summary.text(self)

    def to_dict(self) -> dict[str, Any]:
        return summary.facts(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, with the columns that it used, for `affectdyn.load`."""
        from affectdyn.results.series.saving import save_fit

        save_fit(self, path)

    def test_regimes(
        self,
        against: int = 1,
        *,
        resamples: int = 999,
        robust: bool | None = None,
        scores: str = "auto",
        scale: tuple[float, float] | None = None,
        seed: int | None = None,
    ) -> "RegimeTest":
        """Test this model against one with fewer regimes, repeating the search in every resample.

        Parameters
        ----------
        against
            The number of regimes under the null hypothesis.
        robust
            Let the variance change under the null. By default, only for a model with `regime_variance`.
        scores, scale
            How the null treats ratings and floors ("auto", "exact", "censored" or "intervals"), and the
            lowest and highest possible score.
        """
        from affectdyn.analysis.series.bootstrap import regime_test

        return regime_test(self, against, resamples, robust, scores, scale, seed)

    def diagnostics(self, lags: int = 10) -> pd.DataFrame:
        """Tests of the residuals for autocorrelation, changing variance and normality."""
        from affectdyn.analysis.series.diagnostics import diagnostics

        return diagnostics(self, lags)

    def simulate(self, length: int | None = None, *, seed: int | None = None) -> Study:
        """A new series from the estimates: on the same occasions with the same gaps, or of `length`."""
        from affectdyn.analysis.series.simulation import simulate_fit

        return simulate_fit(self, length, seed)

    def forecast(
        self,
        horizon: int = 10,
        *,
        future: "Mapping[str, ArrayLike] | pd.DataFrame | None" = None,
        draws: int = 5000,
        innovations: str = "residuals",
        seed: int | None = None,
    ) -> "Forecast":
        """The distribution of the next `horizon` scores, given the estimates.

        Parameters
        ----------
        future
            The coming values of covariates, and of a threshold variable that is no outcome.
        innovations
            "residuals" resamples them, "normal" draws them, and "none" follows the skeleton.
        """
        from affectdyn.analysis.series.forecast import forecast

        return forecast(self, horizon, future, draws, innovations, seed)

    def long_run(
        self, *, steps: int = 1_000_000, innovations: str = "residuals", seed: int | None = None
    ) -> pd.DataFrame:
        """The mean and variance, overall and by regime, and each regime's share of time and mean stay."""
        from affectdyn.analysis.series.long_run import long_run

        return long_run(self, steps, innovations, seed)

    def impulse_responses(
        self,
        horizon: int = 10,
        *,
        shocks: Sequence[float] = (-1.0, 1.0),
        draws: int = 5000,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Generalised responses to `shocks`, in standard deviations, by the regime in which they strike."""
        from affectdyn.analysis.series.long_run import impulse_responses

        return impulse_responses(self, horizon, shocks, draws, seed)

    def skeleton(self) -> "Skeleton":
        """Where the model goes without noise: its steady states, their stability, and its cycles."""
        from affectdyn.analysis.series.skeleton import skeleton

        return skeleton(self)

    def steady_states(self) -> pd.DataFrame:
        """The skeleton's steady states and their stability; for a dyad, the influenced steady states."""
        from affectdyn.analysis.series.skeleton import steady_states

        return steady_states(self)

    def influence(self, points: int = 200) -> pd.DataFrame:
        """Each partner's influence function and null-cline over the other's range of scores."""
        from affectdyn.analysis.series.skeleton import influence

        if self.model.form != "influence":
            raise ModelError("Influence functions belong to TARSC models.")
        return influence(self, points)
