"""What a fitted model does over time: its long-run behaviour and its response to shocks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from affectdyn.analysis.series.simulation import BURN_IN, continued, exploded, histories, run
from affectdyn.arrays import Bools, Floats
from affectdyn.engines.series.paths import Paths
from affectdyn.errors import DataError, ModelError
from affectdyn.models.series.equation import OCCASION
from affectdyn.models.series.settings import check_whole, several
from affectdyn.results.series.fit import SeriesFit

CHAINS = 50
# A stationary series is no more spread out in the second half of a long simulation than in the first.
MOST_GROWTH = 1.5


def long_run(fit: SeriesFit, steps: int, innovations: str, seed: int | None) -> pd.DataFrame:
    check_whole("steps", steps, 1000 * CHAINS)
    rng, origins, length = np.random.default_rng(seed), histories(fit), steps // CHAINS
    # After its last break a change-point model stays in its last phase.
    origins = np.full(CHAINS, origins[-1]) if fit.model.outside == OCCASION else rng.choice(origins, CHAINS)
    paths = run(fit.process, continued(fit, origins, BURN_IN + length, innovations, rng))
    scores, regimes = paths.scores[:, -length:], paths.regimes[:, -length:]
    if exploded(fit.process, scores) or _spreads_out(scores):
        raise DataError(
            "The fitted model explodes or drifts without returning, so it has no long run; see skeleton()."
        )
    rows = []
    for e, outcome in enumerate(fit.model.outcomes):
        groups = {"all": np.ones(scores.shape[:2], bool)}
        if fit.model.n_regimes > 1:
            groups |= {str(j + 1): regimes[..., e] == j for j in range(fit.model.n_regimes)}
        rows += [
            {"outcome": outcome, "regime": name, **_described(scores[..., e], inside)}
            for name, inside in groups.items()
            if inside.any()
        ]
    return pd.DataFrame(rows)


def _spreads_out(scores: Floats) -> bool:
    first, second = (
        np.abs(half - np.median(scores[:, 0], axis=0)).mean((0, 1))
        for half in np.array_split(scores, 2, axis=1)
    )
    return bool((second > MOST_GROWTH * first).any())


def _described(scores: Floats, inside: Bools) -> dict[str, float]:
    """`mean_error` is the simulation's own standard error, from the differences between its chains."""
    mean, exits = scores[inside].mean(), (inside[:, :-1] & ~inside[:, 1:]).sum()
    by_chain = ((scores - mean) * inside).sum(1)
    return {
        "share": inside.mean(),
        "mean_stay": inside[:, :-1].sum() / exits if exits else np.nan,
        "mean": mean,
        "variance": scores[inside].var(),
        "mean_error": np.sqrt((by_chain**2).sum()) / inside.sum(),
    }


def impulse_responses(
    fit: SeriesFit, horizon: int, shocks: Sequence[float], draws: int, seed: int | None
) -> pd.DataFrame:
    """Koop, Pesaran and Potter's responses: the mean gap between futures that differ in one innovation."""
    check_whole("horizon", horizon, 0)
    check_whole("draws", draws, 100)
    if not several(shocks) or not np.isfinite(several(shocks)).all():
        raise ModelError("shocks= must be one or more sizes in standard deviations, such as (-1, 1).")
    rng, process, outcomes = np.random.default_rng(seed), fit.process, fit.model.outcomes
    start = continued(fit, rng.choice(histories(fit), draws), horizon + 1, "residuals", rng)
    base, now, frames = run(process, _copy(start)), process.memory, []
    for e, impulse in enumerate(outcomes):
        regime = base.regimes[:, now, e]
        direction = process.mixing[regime, e] / np.linalg.norm(
            process.mixing[regime, e], axis=1, keepdims=True
        )
        for size in several(shocks):
            struck = _copy(start)
            struck.shocks[:, now] += size * direction
            gaps = (run(process, struck).scores - base.scores)[:, now:]
            groups = {"all": gaps} | {
                str(j + 1): gaps[regime == j] for j in np.unique(regime) if fit.model.n_regimes > 1
            }
            for name, part in groups.items():
                index = pd.MultiIndex.from_product(
                    [[impulse], [size], [name], outcomes, range(horizon + 1)],
                    names=["impulse", "shock", "regime", "outcome", "horizon"],
                )
                error = part.std(0).T.ravel() / np.sqrt(len(part))
                frames.append(
                    pd.DataFrame({"response": part.mean(0).T.ravel(), "simulation_error": error}, index)
                )
    return pd.concat(frames).reset_index()


def _copy(paths: Paths) -> Paths:
    return Paths._make(part.copy() for part in paths)
