"""The tracks of a fit to one person or dyad."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.display.tracks import UNKNOWN, Line, Track
from affectdyn.arrays import Bools, Floats
from affectdyn.results.series.fit import SeriesFit
from affectdyn.results.series.process import threshold_names


def on_grid(fit: Any, rows: pd.DataFrame, column: str) -> Floats:
    """A column of `fit.occasions()` on all occasions, with NaN on those that are not predicted."""
    return rows.set_index("occasion")[column].reindex(range(1, len(fit.study.run_start) + 1)).to_numpy(float)


def linear_tracks(fit: Any) -> list[Track]:
    """Scores and their one-step predictions, for a model without regimes."""
    size = len(fit.study.run_start)
    return [
        Track(
            str(outcome),
            fit.study.scores(outcome),
            fit.study.run_start,
            np.zeros(size, dtype=np.int64),
            predicted=on_grid(fit, rows, "predicted"),
        )
        for outcome, rows in fit.occasions().groupby("outcome", sort=False)
    ]


def series_tracks(fit: SeriesFit) -> list[Track]:
    return [_with_regimes(fit, e, track) for e, track in enumerate(linear_tracks(fit))]


def _with_regimes(fit: SeriesFit, e: int, track: Track) -> Track:
    model, equation = fit.model, fit.model.equations[min(e, len(fit.model.equations) - 1)]
    regimes = np.full(len(track.scores), UNKNOWN)
    regimes[fit.rows] = fit.solution.regimes[:, e]
    own = equation.driver == track.outcome and not model.difference
    cuts = [fit.parameters[name] for name in threshold_names(model)[e]] if own else []
    splits_lag, weights = own and fit.delay == 1, None
    if splits_lag and "weight" in fit.solution.weights:
        weights = np.zeros((len(regimes), equation.regimes))
        weights[fit.rows] = fit.solution.weights["weight"]
    return replace(
        track,
        regimes=regimes,
        n_regimes=equation.regimes,
        lines=tuple(_line(fit, e, r) for r in range(equation.regimes)) if max(model.orders) else (),
        thresholds=tuple(np.full(len(regimes), cut) for cut in cuts),
        lag_thresholds=tuple(cuts) if splits_lag else (),
        predicted=None if equation.regimes > 1 else track.predicted,
        weights=weights,
    )


def _line(fit: SeriesFit, e: int, r: int) -> Line:
    """Everything but the previous score is held at its mean in the regime."""
    outcome, inside = fit.model.outcomes[e], fit.solution.regimes[:, e] == r
    if not inside.any():
        inside = ~inside
    mixed = fit.solution.weights.keys() & {"weight", "smoothed"}
    predicted = (
        _unmixed(fit, r, inside)
        if mixed
        else (fit.sample.term(outcome) - fit.solution.residuals[:, e])[inside].mean()
    )
    return Line(fit.sample.term(outcome, 1)[inside].mean(), predicted, fit.process.lags[e, r, 0, e])


def _unmixed(fit: SeriesFit, r: int, inside: Bools) -> float:
    """A single outcome's mean prediction by regime `r` alone, where the fit's own predictions mix regimes."""
    process, outcome = fit.process, fit.model.outcomes[0]
    level, slopes = process.levels[0, r], process.lags[0, r, :, 0]
    past = np.array([fit.sample.term(outcome, lag)[inside].mean() for lag in range(1, len(slopes) + 1)])
    inputs = [np.nanmean(fit.sample.term(name)[inside]) for name in fit.model.inputs]
    return float(level + process.intercepts[0, r] + slopes @ (past - level) + process.effects[0, r] @ inputs)
