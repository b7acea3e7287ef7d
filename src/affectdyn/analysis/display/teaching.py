"""Simulated series at chosen parameters, to see what the parameters do."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.display.tracks import UNKNOWN, Line, Track
from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.linear.discounting import Discounting
from affectdyn.models.series.threshold import TAR
from affectdyn.models.series.variants import HystereticTAR

SCORE, EVENT = "score", "event"
EVENT_SHARE = 0.15


def _track(scores: Floats, lines: tuple[Line, ...], *cuts: float) -> Track:
    """Two regimes, set by the previous score. Between two `cuts` the regime stays as it was."""
    first = np.arange(len(scores)) == 0
    previous = np.where(first, np.nan, np.roll(scores, 1))
    decided = np.select([previous < cuts[0], previous >= cuts[-1]], [0, 1], np.nan)
    regimes = pd.Series(decided).ffill().fillna(UNKNOWN).to_numpy(np.int64)
    thresholds = tuple(np.full(len(scores), cut) for cut in cuts)
    return Track(SCORE, scores, first, regimes, 2, lines, thresholds, cuts)


def switching(values: dict[str, float], length: int, seed: int) -> Track:
    """A SETAR with the threshold `tau`, or a hysteretic TAR with `tau1` and `tau2`."""
    kind, cuts = (TAR, ["tau"]) if "tau" in values else (HystereticTAR, ["tau1", "tau2"])
    study = kind(SCORE, regime_variance="sigma1" in values).simulate(values, length, seed=seed)
    lines = tuple(Line(0.0, values[f"intercept{r}"], values[f"phi{r}"]) for r in (1, 2))
    return _track(study.scores(SCORE), lines, *(values[name] for name in cuts))


def floored(values: dict[str, float], floor: float, length: int, seed: int) -> Track:
    """An equilibrium TAR, recorded on a scale that ends at `floor`."""
    latent = TAR(SCORE, equilibrium=True).simulate(values, length, seed=seed).scores(SCORE)
    lines = tuple(Line(values["tau"], values["tau"], values[f"phi{r}"]) for r in (1, 2))
    return replace(_track(latent, lines, values["tau"]), scores=np.maximum(latent, floor))


def naive_inertias(track: Track) -> tuple[float, float] | None:
    """What a fit finds that takes every recorded score as exact, if it finds anything."""
    try:
        fit = TAR(SCORE, equilibrium=True).fit(Study.from_arrays({SCORE: track.scores}))
    except DataError:
        return None
    return fit.parameters["phi1"], fit.parameters["phi2"]


def discounted(values: dict[str, float], length: int, seed: int) -> tuple[Study, Any, Any]:
    """Scores that follow good and bad events, their discounting model, and the VARMAX that equals it."""
    rng = np.random.default_rng([seed, 1])
    events = rng.choice([-1.0, 0.0, 1.0], length, p=[EVENT_SHARE / 2, 1 - EVENT_SHARE, EVENT_SHARE / 2])
    model = Discounting(SCORE, inputs=EVENT)
    process = model.fix(values)
    return model.simulate(values, length, inputs={EVENT: events}, seed=seed), process, process.to_varmax()
