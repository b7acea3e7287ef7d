"""New series and forecasts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import ndtri

from affectdyn.arrays import Floats
from affectdyn.data.limits import MAX_OCCASIONS
from affectdyn.data.study import Study
from affectdyn.engines.linear.likelihood import Likelihood
from affectdyn.errors import ModelError
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.trials import Trials
from affectdyn.models.series.settings import check_level, check_whole
from affectdyn.results.linear.fit import LinearFit
from affectdyn.results.linear.process import Process
from affectdyn.results.linear.responses import LONGEST_HORIZON
from affectdyn.text import quoted

Columns: TypeAlias = Mapping[str, Any] | pd.DataFrame | None


def simulate_new(process: Process, length: int, inputs: Columns, persons: int, seed: int | None) -> Study:
    check_whole("length", length, 1, MAX_OCCASIONS)
    check_whole("persons", persons, 1, MAX_OCCASIONS // length)
    model, trial = process.model, np.arange(length)
    given = _given(model, inputs, length, "inputs")
    design = model.design(Trials(np.zeros((length, len(model.outcomes))), given, trial == 0, trial))
    process.check(design.moderator_ends)
    scores = Likelihood.of(model, design).simulate(process.values, persons, np.random.default_rng(seed))
    columns = [*np.moveaxis(scores, -1, 0), *(np.tile(column, (persons, 1)) for column in given.T)]
    return Study.from_arrays(dict(zip(model.outcomes + model.given, columns, strict=True)))


def resampled(fit: LinearFit, count: int, rng: np.random.Generator) -> Floats:
    """`count` series from the estimates, with the person's gaps."""
    return np.where(
        np.isnan(fit.design.trials.scores), np.nan, fit.likelihood.simulate(fit.values, count, rng)
    )


def simulate_fit(fit: LinearFit, seed: int | None) -> Study:
    scores = np.full((len(fit.study.run_start), len(fit.model.outcomes)), np.nan)
    scores[fit.design.trials.occasions] = resampled(fit, 1, np.random.default_rng(seed))[0]
    return fit.study.with_scores(dict(zip(fit.model.outcomes, scores.T, strict=True)))


def forecast(fit: LinearFit, horizon: int, future: Columns, level: float) -> pd.DataFrame:
    """Coming trials are unrated ones, so the filter gives their exact distribution."""
    check_whole("horizon", horizon, 1, LONGEST_HORIZON)
    check_level(level)
    model, past = fit.model, fit.design.trials
    longer = Trials(
        np.vstack([past.scores, np.full((horizon, len(model.outcomes)), np.nan)]),
        np.vstack([past.inputs, _given(model, future, horizon, "future")]),
        np.append(past.run_start, np.zeros(horizon, dtype=bool)),
        np.arange(len(past.scores) + horizon),
    )
    # The coming inputs must not change what was assumed about the time before the first trial.
    design = replace(model.design(longer), past=fit.design.past)
    design.regressors[:-horizon] = fit.design.regressors
    mean, variance = fit.process.filtered(design).predictions[-horizon:].T.reshape(2, -1)
    sd, z = np.sqrt(variance), ndtri((1 + level) / 2)
    index = pd.MultiIndex.from_product([model.outcomes, range(1, horizon + 1)], names=["outcome", "horizon"])
    columns = {"mean": mean, "sd": sd, "lower": mean - z * sd, "upper": mean + z * sd}
    return pd.DataFrame(columns, index).reset_index()


def _given(model: LinearModel, columns: Columns, length: int, keyword: str) -> Floats:
    table = np.empty((length, len(model.given)))
    for i, name in enumerate(model.given):
        given: Any = [] if columns is None or name not in columns else columns[name]
        values = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(float)[:length]
        if len(values) < length or not np.isfinite(values).all():
            raise ModelError(
                f"This needs {length:,} numbers for {quoted(name)}, none missing; pass them in {keyword}=."
            )
        table[:, i] = values
    return table
