"""The result of fitting a multilevel model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats, Ints
from affectdyn.data.study import Study
from affectdyn.engines.multilevel.diagnostics import ess_and_rhat
from affectdyn.errors import ModelError
from affectdyn.models.multilevel import derived
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.continuous import positive_time
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.structure import Structure
from affectdyn.results.multilevel.convergence import Convergence
from affectdyn.results.multilevel.labels import BY_MEDIAN, Posterior
from affectdyn.results.multilevel.verdict import Verdict
from affectdyn.results.viewable import Viewable

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Sampling:
    """How the draws were made. `warmup` and `thin` count sweeps.

    `stopped` says why an open-ended run ended unconverged: at its "cap", or as "pointless" because a
    regime lies under the floor.
    """

    seed: int
    warmup: int
    thin: int
    stopped: str | None
    seconds: float


@dataclass(frozen=True, eq=False, repr=False)
class MultilevelFit(Viewable):
    """Posterior draws, with the model and the data that they belong to. `print(fit)` gives a summary."""

    model: MultilevelModel
    data: Observations
    structure: Structure
    posterior: Posterior
    sampling: Sampling
    _verdicts: dict[str, Verdict] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.posterior.values.flags.writeable = False

    @property
    def study(self) -> Study:
        """The persons and columns that were analysed."""
        return self.data.study

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, and every row or person that was left out."""
        by_the_clock = self.structure.gap and self.study.hours is not None
        return (*(self.study.notes_by_the_clock if by_the_clock else self.study.notes), *self.data.notes)

    @cached_property
    def convergence(self) -> Convergence:
        return Convergence.of(self.posterior)

    @property
    def converged(self) -> bool:
        """R-hat below 1.01 and a bulk ESS of 400 for every population parameter, and 1,000 for means."""
        return self.convergence.reached

    @property
    def draws(self) -> "xr.Dataset":
        """The population parameters over (chain, draw)."""
        return _dataset({name: self.posterior[name] for name in self.posterior.names})

    @property
    def person_draws(self) -> "xr.Dataset":
        """Each person's effects over (chain, draw, id), for a regular subset of the draws."""
        dataset = _dataset(self._person_values(), "id")
        return dataset.assign_coords(draw=dataset.draw * self.posterior.person_thin, id=list(self.study.ids))

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """By parameter: posterior mean and SD, the central credible interval, bulk ESS and R-hat.

        Cohen's d and the regressions of person outcomes have long tails, and are estimated by their medians.
        """
        table = _describe(self.posterior.values, level)
        for at in np.flatnonzero(np.isin(self.posterior.sections, BY_MEDIAN)):
            table["estimate"][at] = np.median(self.posterior.values[..., at])
        table |= {"ess": self.convergence.ess, "rhat": self.convergence.rhat}
        return pd.DataFrame(table, index=pd.Index(self.posterior.names, name="parameter"))

    def persons(self, level: float = 0.95, diagnostics: bool = False) -> pd.DataFrame:
        """One row for each person and parameter.

        `n_regime1`, `n_regime2`, ... count the person's usable pairs of scores in each regime, at the
        estimated thresholds. With `diagnostics`, bulk ESS and R-hat are added.
        """
        from affectdyn.analysis.multilevel.regimes import regime_counts

        counts, tables = [each.pairs for each in regime_counts(self)], []
        for name, values in self._person_values().items():
            table = {"id": self.study.ids, "parameter": name, **_describe(values, level)}
            if diagnostics:
                table["ess"], table["rhat"] = ess_and_rhat(values)
            own = list(counts[self.structure.outcome_of(name)].T) if counts else []
            tables.append(pd.DataFrame(table | {f"n_regime{r}": n for r, n in enumerate(own, start=1)}))
        return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)

    def inertia(self, intervals: float | Sequence[float], level: float = 0.95) -> pd.DataFrame:
        """The typical person's inertia over each of `intervals`, in the unit of a continuous-time model."""
        if not self.structure.gap:
            raise ModelError("Only MultilevelOU and MultilevelThresholdOU have an inertia at any interval.")
        logs = {
            name: self.posterior[name] for each in self.structure.equations for name in each.log_half_lives
        }
        draws = {
            (time, "phi".join(name.rsplit("log_half_life", 1))): derived.inertia(name, time, logs)
            for time in map(positive_time, np.atleast_1d(intervals).tolist())
            for name in logs
        }
        index = pd.MultiIndex.from_tuples(draws, names=["interval", "parameter"])
        return pd.DataFrame(_describe(np.stack(list(draws.values()), axis=-1), level), index=index)

    def credible_shares(self, level: float = 0.95) -> pd.DataFrame:
        """For each slope and difference, the share of persons whose own interval lies below or above zero."""
        names, values = (
            [*(x.name for x in self.structure.having("linear")), *self.structure.contrasts],
            self._person_values(),
        )
        tables = {name: _describe(values[name], level) for name in names}
        shares = {name: [np.mean(x["upper"] < 0), np.mean(x["lower"] > 0)] for name, x in tables.items()}
        return pd.DataFrame.from_dict(shares, "index", columns=["negative", "positive"]).rename_axis(
            "parameter"
        )

    def _person_values(self) -> dict[str, Floats]:
        posterior, structure = self.posterior, self.structure
        values = {
            name: structure.parameters[name].in_user_units(posterior.person_values[..., k].astype(np.float64))
            for k, name in enumerate(posterior.person_names)
        }
        values |= {
            name: np.sum([values[x] * w for x, w in sums.items()], axis=0)
            for name, sums in structure.contrasts.items()
        }
        common = {
            x.name: posterior[x.name][:, :: posterior.person_thin, None] for x in structure.having("common")
        }
        implied = {name: function(values | common) for name, function in structure.derived.items()}
        values |= {name: draws for name, draws in implied.items() if draws.shape[-1] > 1}
        return {name: values[name] for name in posterior.names if name in values}

    def theta(
        self, chain: int | Ints, person_draw: int | Ints, persons: Ints | slice = slice(None)
    ) -> Floats:
        """Draws of all parameters as the sampler holds them: standardised, (..., person, parameter)."""
        posterior, ordered = self.posterior, self.structure.ordered
        effects = posterior.person_values[:, :, persons][chain, person_draw]
        theta = np.tile([each.start for each in ordered], (*effects.shape[:-1], 1))
        theta[..., : effects.shape[-1]] = effects
        for k, each in enumerate(self.structure.having("common"), start=effects.shape[-1]):
            theta[..., k] = each.standardised(
                posterior[each.name][chain, person_draw * posterior.person_thin, None]
            )
        return theta

    def verdicts(self) -> dict[str, Verdict]:
        """A verdict on each thing that the model lets differ between regimes, and on traits' part in it."""
        if not self._verdicts:
            from affectdyn.analysis.multilevel.state_dependence import judge

            self._verdicts.update(judge(self))
        return dict(self._verdicts)

    def state_dependence(self, of: str = "delta") -> Verdict:
        """Does inertia depend on the state?

        The answer is "state-dependent" only if the credible interval excludes zero and the data also
        stand out among linear surrogates that have the same floor, rounding, skew and gaps.

        Parameters
        ----------
        of : str
            Another of `verdicts()`, such as ``"delta~neuroticism"``, ``"wife.delta"`` or ``"beta_delta"``.
        """
        if self.model.n_regimes == 1:
            raise ModelError(
                f"{type(self.model).__name__} has no regimes; fit a threshold model for a verdict."
            )
        verdicts = self.verdicts()
        if of not in verdicts:
            raise ModelError(f"There is no verdict on {of!r}; choose one of {', '.join(verdicts)}.")
        return verdicts[of]

    def predictive_checks(self, replications: int = 200) -> pd.DataFrame:
        """Floor share, skew, autocorrelation and run lengths of the data, beside those the fit predicts."""
        from affectdyn.analysis.multilevel.predictive import predictive_checks

        return predictive_checks(self, replications)

    def sensitivity(self, progress: bool = True) -> pd.DataFrame:
        """Refit under other score treatments, priors, night rules and trends, and tabulate delta."""
        from affectdyn.analysis.multilevel.sensitivity import sensitivity

        return sensitivity(self, progress)

    def simulate(self, seed: int | None = None) -> Study:
        """The same persons and occasions again, with new scores from one posterior draw."""
        from affectdyn.analysis.multilevel.predictive import replicate_study

        return replicate_study(self, seed)

    def summary(self) -> str:
        from affectdyn.views.multilevel import summary

        return summary(self)

    def to_dict(self) -> dict[str, Any]:
        """The summary as plain values that JSON can hold."""
        from affectdyn.views.multilevel import as_dict

        return as_dict(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a NetCDF file that `affectdyn.load` opens. It holds the analysed columns and the ids."""
        from affectdyn.results.multilevel.storage import store

        store(self, path)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"<{type(self.model).__name__} fit of {list(self.model.outcomes)}: {len(self.study.ids)} persons>"
        )


def _describe(values: Floats, level: float) -> dict[str, Floats]:
    if not 0 < level < 1:
        raise ModelError(f"level={level} must lie between 0 and 1, such as 0.95.")
    draws = np.ascontiguousarray(values.reshape(-1, values.shape[-1]).T)
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1)
    return {"estimate": draws.mean(axis=1), "sd": draws.std(axis=1, ddof=1), "lower": lower, "upper": upper}


def _dataset(values: dict[str, Floats], *more_axes: str) -> "xr.Dataset":
    import xarray as xr

    chains, draws = next(iter(values.values())).shape[:2]
    variables = {name: (("chain", "draw", *more_axes), each) for name, each in values.items()}
    return xr.Dataset(variables, coords={"chain": np.arange(chains), "draw": np.arange(draws)})
