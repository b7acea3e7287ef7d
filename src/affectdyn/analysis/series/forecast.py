"""Forecast distributions by simulation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.series.simulation import continued, given_columns, histories, numeric, run
from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.paths import Paths
from affectdyn.errors import ModelError
from affectdyn.models.series.settings import check_level, check_whole, several
from affectdyn.results.base import Result, jsonable, paragraphs, table_text
from affectdyn.results.series.fit import SeriesFit
from affectdyn.text import quoted


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """Simulated futures. `draws` and `regimes` (from 0) are ``[draw, horizon, outcome]``."""

    outcomes: tuple[str, ...]
    draws: Floats
    regimes: Ints
    n_regimes: int
    notes: tuple[str, ...]

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """For each outcome and horizon: mean, SD, median, interval, and the probability of each regime."""
        check_level(level)
        lower, median, upper = np.quantile(self.draws, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=0)
        columns = {
            "mean": self.draws.mean(0),
            "sd": self.draws.std(0),
            "median": median,
            "lower": lower,
            "upper": upper,
        }
        if self.n_regimes > 1:
            columns |= {f"regime{j + 1}": (self.regimes == j).mean(0) for j in range(self.n_regimes)}
        index = pd.MultiIndex.from_product(
            [self.outcomes, range(1, len(median) + 1)], names=["outcome", "horizon"]
        )
        return pd.DataFrame({name: values.T.ravel() for name, values in columns.items()}, index).reset_index()

    def summary(self) -> str:
        title = f"Forecasts with 95% intervals, from {len(self.draws):,} simulated futures"
        return paragraphs(f"{title}\n{table_text(self.tidy())}", notes=self.notes)

    def to_dict(self) -> dict[str, Any]:
        return {"draws": len(self.draws), "forecasts": jsonable(self.tidy()), "notes": list(self.notes)}


def forecast(
    fit: SeriesFit,
    horizon: int,
    future: Mapping[str, Any] | pd.DataFrame | None,
    draws: int,
    innovations: str,
    seed: int | None,
) -> Forecast:
    check_whole("horizon", horizon, 1)
    check_whole("draws", draws, 1)
    rng, origin = np.random.default_rng(seed), histories(fit)[-1]
    trailing = len(fit.study.run_start) - 1 - origin
    paths = continued(fit, np.full(draws, origin), trailing + horizon, innovations, rng, observed=trailing)
    _set_future(fit, paths, horizon, {} if future is None else future)
    if (last := fit.solution.weights.get("last_state")) is not None:
        states, count = rng.choice(len(last), draws, p=last), fit.model.n_regimes
        for lag in range(fit.process.memory):
            paths.regimes[:, fit.process.memory - 1 - lag, 0] = states % count
            states //= count
    run(fit.process, paths)
    scores, regimes = paths.scores[:, -horizon:].copy(), paths.regimes[:, -horizon:].copy()
    return Forecast(fit.model.outcomes, scores, regimes, fit.model.n_regimes, tuple(_notes(fit, scores)))


def _notes(fit: SeriesFit, draws: Floats) -> Iterator[str]:
    yield "The intervals take the estimates as known."
    for e, outcome in enumerate(fit.model.outcomes):
        low, high = np.nanmin(fit.sample.columns[outcome]), np.nanmax(fit.sample.columns[outcome])
        if (share := 1 - ((low <= draws[..., e]) & (draws[..., e] <= high)).mean()) > 0.05:
            yield (
                f"{share:.0%} of the draws of {quoted(outcome)} lie outside {low:g} to {high:g}, its range: "
                "the model extrapolates there, and knows no floor or ceiling."
            )


def _set_future(fit: SeriesFit, paths: Paths, horizon: int, future: Mapping[str, Any] | pd.DataFrame) -> None:
    model = fit.model
    for name in given_columns(model):
        needed = horizon if name in several(model.covariates) else max(horizon - fit.delay, 0)
        values = numeric(model, name, future[name])[:horizon] if name in future else np.zeros(0)
        if len(values) < needed:
            raise ModelError(
                f"This forecast needs the next {needed} value(s) of {quoted(name)}; pass them in future=."
            )
        coming = slice(paths.scores.shape[1] - horizon, paths.scores.shape[1] - horizon + len(values))
        if name in model.inputs:
            paths.inputs[:, coming, model.inputs.index(name)] = values
        if name == model.outside:
            paths.outside[:, coming] = values
