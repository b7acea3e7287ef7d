"""The model without noise: steady states, their stability, cycles and influence functions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.series.simulation import blank_paths, histories, run
from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.paths import HELD, HYSTERESIS
from affectdyn.models.series.settings import check_whole
from affectdyn.results.base import Result, jsonable, paragraphs, table_text
from affectdyn.results.series.fit import SeriesFit

# All in standard deviations of the scores.
NUDGE, SETTLED, FAR, DIVERGED = 1e-5, 1e-6, 100.0, 1e6
STARTS, STEPS, LONGEST_CYCLE = 100, 5000, 100


@dataclass(frozen=True, eq=False, repr=False)
class Skeleton(Result):
    """Where a model goes without noise, with covariates at their means.

    A regime that is set from outside the model, by time or by chance is held fixed, each in turn.

    Attributes
    ----------
    steady_states
        Each state that maps to itself. It is stable when `modulus`, the factor by which a small
        disturbance changes per occasion, is below 1.
    attractors
        What becomes of paths from the observed histories, and from scores far outside their range.
    """

    steady_states: pd.DataFrame
    attractors: pd.DataFrame

    @property
    def bounded(self) -> bool:
        """Whether no path diverges."""
        return not (self.attractors["fate"] == "diverges").any()

    def tidy(self) -> pd.DataFrame:
        return self.steady_states

    def summary(self) -> str:
        states = (
            f"Steady states\n{table_text(self.steady_states)}"
            if len(self.steady_states)
            else "No steady state."
        )
        return paragraphs(states, f"Paths without noise\n{table_text(self.attractors)}")

    def to_dict(self) -> dict[str, Any]:
        return jsonable(
            {"steady_states": self.steady_states, "attractors": self.attractors, "bounded": self.bounded}
        )


class _Map:
    """The noiseless model, entered in `regime`."""

    def __init__(self, fit: SeriesFit, regime: int) -> None:
        self.model, self.regime = fit.model, regime
        self.process = fit.process if _self_exciting(fit) else fit.process._replace(rule=HELD)
        self.scores = np.array([fit.sample.columns[outcome] for outcome in fit.model.outcomes]).T
        self.unit = np.nanstd(self.scores, 0)
        self.means = {name: np.nanmean(values[fit.rows]) for name, values in fit.sample.columns.items()}

    def paths(self, history: Floats, steps: int) -> tuple[Floats, Ints]:
        """The scores and regimes that follow each ``history[path, occasion, outcome]``."""
        length = self.process.memory + steps
        columns = {name: np.full((1, length), mean) for name, mean in self.means.items()}
        paths = blank_paths(self.model, np.zeros((len(history), length, len(self.unit))), columns)
        paths.scores[:, :-steps], paths.regimes[:] = history, self.regime
        run(self.process, paths)
        return paths.scores[:, -steps:], paths.regimes[:, -steps:]

    def step(self, history: Floats) -> Floats:
        return self.paths(history, 1)[0][:, 0]

    def fixed_points(self) -> Floats:
        """By Newton's method, which from within a linear regime reaches that regime's point in one step."""
        low, high, size = np.nanmin(self.scores, 0), np.nanmax(self.scores, 0), len(self.unit)
        points = low + (high - low) * np.random.default_rng(0).uniform(-0.25, 1.25, (10 * STARTS, size))

        def gap(at: Floats) -> Floats:
            return (self.step(at[:, None]) - at) / self.unit

        for _ in range(30):
            now = gap(points)
            slopes = np.stack([gap(points + nudge) - now for nudge in np.diag(NUDGE * self.unit)], -1) / NUDGE
            usable = np.abs(np.linalg.det(slopes)) > 1e-9
            points = (
                points[usable] - np.linalg.solve(slopes[usable], now[usable, :, None])[..., 0] * self.unit
            )
        points = points[(np.abs(gap(points)) < SETTLED / 100).all(1)]
        distinct = []
        while len(points):
            distinct.append(points[0])
            points = points[(np.abs(points - points[0]) > 100 * SETTLED * self.unit).any(1)]
        return np.reshape(distinct, (-1, size))

    def modulus(self, point: Floats) -> float:
        """The spectral radius at `point`; at a kink, where it has none, the growth rate of disturbances."""
        memory, size = self.process.memory, len(point)
        nudges = np.eye(memory * size).reshape(-1, memory, size) * self.unit * NUDGE
        ahead, behind = (
            ((self.step(point + side * nudges) - point) / (side * NUDGE * self.unit)).T for side in (1, -1)
        )
        if np.allclose(ahead, behind, atol=1e-2):
            companion = np.vstack([np.eye(memory * size)[size:], (ahead + behind) / 2])
            return float(np.abs(np.linalg.eigvals(companion)).max())
        away, growth = np.concatenate([nudges, -nudges]), []
        for _ in range(400):
            away = np.concatenate([away[:, 1:], self.step(point + away)[:, None] - point], axis=1)
            growth.append(np.maximum(np.linalg.norm(away / self.unit, axis=(1, 2)) / NUDGE, 1e-12))
            away /= growth[-1][:, None, None]
        return float(np.exp(np.log(growth[200:]).mean(0).max()))


def _self_exciting(fit: SeriesFit) -> bool:
    return bool(fit.process.sources.max() >= 0)


def _maps(fit: SeriesFit) -> list[_Map]:
    remembers = not _self_exciting(fit) or fit.process.rule == HYSTERESIS
    return [_Map(fit, regime) for regime in range(fit.model.n_regimes if remembers else 1)]


def steady_states(fit: SeriesFit) -> pd.DataFrame:
    states = []
    for step in _maps(fit):
        for point in step.fixed_points():
            regimes = step.paths(point[None, None], 1)[1][0, 0, : len(fit.model.equations)]
            if fit.process.rule != HYSTERESIS or regimes[0] == step.regime:
                modulus = step.modulus(point)
                states.append((*point, ",".join(map(str, regimes + 1)), modulus, modulus < 1))
    return pd.DataFrame(sorted(states), columns=[*fit.model.outcomes, "regime", "modulus", "stable"])


def skeleton(fit: SeriesFit) -> Skeleton:
    fates = [
        (step.regime + 1, start, *_fate(path, step.unit))
        for step in _maps(fit)
        for start, history in _starts(fit, step).items()
        for path in step.paths(history, STEPS)[0]
    ]
    table = pd.DataFrame(fates, columns=["held_regime", "start", "fate", "period"])
    table = table.drop(columns=["held_regime"] * _self_exciting(fit))
    shares = table.groupby(list(table.columns[:-2])).value_counts(normalize=True)
    return Skeleton(steady_states(fit), shares.rename("share").reset_index())


def _starts(fit: SeriesFit, step: _Map) -> dict[str, Floats]:
    origins = histories(fit)
    origins = origins[np.unique(np.linspace(0, len(origins) - 1, STARTS).astype(int))]
    observed = step.scores[np.maximum(origins[:, None] + np.arange(1 - step.process.memory, 1), 0)]
    centre = np.nanmean(step.scores, 0)
    return {"data": observed, "far": centre + FAR * (observed - centre)}


def _fate(path: Floats, unit: Floats) -> tuple[str, int]:
    tail = (path[-3 * LONGEST_CYCLE :] - path[0]) / unit
    if not np.abs(tail).max() < DIVERGED:
        return "diverges", 0
    returns = np.flatnonzero(np.abs(tail[-2 : -2 - LONGEST_CYCLE : -1] - tail[-1]).max(1) < SETTLED) + 1
    for period in returns:
        if np.abs(tail[period:] - tail[:-period]).max() < SETTLED:
            return ("cycle" if period > 1 else "steady state"), int(period)
    return "unsettled", 0


def influence(fit: SeriesFit, points: int) -> pd.DataFrame:
    """The null-cline is the score at which a partner would stay if the other stayed at `partner_score`."""
    check_whole("points", points, 2, 1_000_000)
    step, frames = _Map(fit, 0), []
    for e, outcome in enumerate(fit.model.outcomes):
        history = np.zeros((points, 1, 2))
        history[:, 0, 1 - e] = partner = np.linspace(
            np.nanmin(step.scores[:, 1 - e]), np.nanmax(step.scores[:, 1 - e]), points
        )
        at_zero = step.step(history)[:, e]
        history[:, 0, e] = step.unit[e]
        inertia = (step.step(history)[:, e] - at_zero) / step.unit[e]
        alone = fit.parameters.get(f"{outcome}.intercept", np.nan)
        alone += sum(fit.parameters.get(f"{outcome}.b({x})", 0.0) * step.means[x] for x in fit.model.inputs)
        columns = {
            "partner_score": partner,
            "influence": at_zero - alone,
            "null_cline": at_zero / (1 - inertia),
        }
        frames.append(pd.DataFrame({"outcome": outcome, **columns}))
    return pd.concat(frames, ignore_index=True)
