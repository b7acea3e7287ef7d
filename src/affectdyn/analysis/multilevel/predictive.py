"""Posterior predictive checks: does the fitted model produce data like the real ones?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.multilevel.regimes import recorded_scale
from affectdyn.analysis.multilevel.simulation import as_study, draw_scores
from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.engines.multilevel.replay import Replay
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.observations import FEWEST_PAIRS, Observations, usable_pairs
from affectdyn.models.scale import Scale
from affectdyn.results.multilevel.fit import MultilevelFit


def replications(fit: MultilevelFit, rng: np.random.Generator) -> Iterator[Floats]:
    """New scores for the same persons and rows, each from a posterior draw of its own."""
    replay = Replay(fit.model, fit.structure, fit.data)
    while True:
        theta = fit.theta(*rng.integers(fit.posterior.person_values.shape[:2]))
        yield draw_scores(replay, theta, rng)


def replicate_study(fit: MultilevelFit, seed: int | None) -> Study:
    return as_study(fit.model, fit.data, next(replications(fit, np.random.default_rng(seed))))


def describe(data: Observations, c: int, scale: Scale, scores: Floats) -> dict[str, float]:
    """Moments are of deviations from each person's own mean, pooled over persons."""
    known, pairs = ~np.isnan(scores), np.flatnonzero(usable_pairs(data, c))
    deviation = scores - data.person_means(scores)[data.person]
    now, before = deviation[pairs], deviation[pairs - 1]
    found: dict[str, Any] = {}
    if np.isfinite(scale.floor):
        found["floor share"] = np.mean(scores[known] <= scale.floor)
    if np.isfinite(scale.ceiling):
        found["ceiling share"] = np.mean(scores[known] >= scale.ceiling)
    variance = np.mean(deviation[known] ** 2)
    found |= {"within-person SD": np.sqrt(variance), "skew": np.mean(deviation[known] ** 3) / variance**1.5}
    if len(pairs) < FEWEST_PAIRS:  # as when only some trials are rated
        return found
    found["autocorrelation"] = now @ before / np.sqrt((now @ now) * (before @ before))
    # From the chance of leaving a side, so that nights and gaps do not cut runs short.
    for side, (was, stays) in {"below": (before < 0, now < 0), "above": (before > 0, now > 0)}.items():
        found[f"run length {side} the mean"] = was.sum() / max((was & ~stays).sum(), 1)
    return found


def predictive_checks(fit: MultilevelFit, count: int) -> pd.DataFrame:
    if count < 20:
        raise ModelError(f"replications={count} is too few for an interval; ask for at least 20.")
    scales = [recorded_scale(fit, c) for c in range(len(fit.model.outcomes))]

    def statistics(scores: Floats) -> dict[str, float]:
        return {
            equation.prefix + name: value
            for c, equation in enumerate(fit.structure.equations)
            for name, value in describe(fit.data, c, scales[c], scores[:, c]).items()
        }

    stream = replications(fit, np.random.default_rng([fit.sampling.seed, 2]))
    observed = pd.Series(statistics(fit.data.scores))
    predicted = pd.DataFrame([statistics(next(stream)) for _ in range(count)])
    table = {"observed": observed, "predicted": predicted.mean()}
    table |= {"lower": predicted.quantile(0.025), "upper": predicted.quantile(0.975)}
    table["p_value"] = (predicted > observed).mean() + (predicted == observed).mean() / 2
    return pd.DataFrame(table).rename_axis("statistic")
