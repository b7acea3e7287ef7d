"""The scores of a multilevel fit at each person's posterior mean, and curves from its draws."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from affectdyn.analysis.display.summaries import band
from affectdyn.analysis.display.tracks import UNKNOWN, Line, Track
from affectdyn.analysis.multilevel.regimes import mean_theta
from affectdyn.arrays import Floats, Ints
from affectdyn.engines.multilevel.replay import Replay
from affectdyn.models.multilevel import derived
from affectdyn.models.multilevel.runs import SCORED
from affectdyn.models.multilevel.structure import ONES, Cut, Series
from affectdyn.results.multilevel.fit import MultilevelFit


def coefficients(fit: MultilevelFit, c: int, series: Series, lag: int) -> dict[int, str]:
    """By regime, the parameter that multiplies this series in equation `c`."""
    terms = [x for x in fit.structure.equations[c].terms if x.series == series and x.lag == lag]
    return {term.gate.regime if term.gate else 0: term.parameter for term in terms}


def inertias(fit: MultilevelFit, c: int) -> dict[int, str]:
    return coefficients(fit, c, Series("outcome", c), 1)


class Tracks:
    """The tracks of outcome `c`."""

    def __init__(self, fit: MultilevelFit, c: int) -> None:
        self.fit, self.c, self.equation = fit, c, fit.structure.equations[c]
        self._theta = mean_theta(fit)
        self._values = dict(zip((each.name for each in fit.structure.ordered), self._theta.T, strict=True))
        self._unit = float(fit.data.unit[c])

    def of(self, person: int) -> Track:
        """One person's scores in their own units."""
        slots, whole = slice(*self.fit.study.offsets[person : person + 2]), self._whole
        level = self._level[slots]
        return replace(
            whole,
            scores=whole.scores[slots],
            run_start=whole.run_start[slots],
            regimes=whole.regimes[slots],
            thresholds=tuple(level + cut[person] for cut in self._cuts),
            equilibrium=level,
        )

    def deviations(self, person: int | None = None) -> Track:
        """Scores less the person's equilibrium, with that person's lines or, for all, the population's."""
        track = replace(self._whole, equilibrium=self._level) if person is None else self.of(person)
        cuts = [float(cut.mean() if person is None else cut[person]) for cut in self._cuts]
        assert track.equilibrium is not None
        return replace(
            track,
            scores=track.scores - track.equilibrium,
            lines=self._lines(person, cuts),
            lag_thresholds=tuple(cuts) if self.equation.switch and self.equation.switch.delay == 1 else (),
        )

    def _lines(self, person: int | None, cuts: list[float]) -> tuple[Line, ...]:
        def values(names: dict[int, str]) -> Floats:
            by_regime = np.zeros(self._whole.n_regimes)
            for r, name in names.items():
                by_regime[r] = (
                    self.fit.posterior[name].mean() if person is None else self._in_units(name)[person]
                )
            return by_regime

        slopes, shifts = values(inertias(self.fit, self.c)), values(coefficients(self.fit, self.c, ONES, 0))
        starts = np.zeros(len(slopes))
        if any(term.meets and term.lag == 1 for term in self.equation.terms):
            # Each line starts where the way from the equilibrium enters its regime.
            lower, upper = np.array([-np.inf, *cuts]), np.array([*cuts, np.inf])
            starts = np.clip(0, lower, upper)
            shifts += (np.clip(starts[:, None], lower, upper) - starts) @ slopes
        return tuple(map(Line, starts, shifts, slopes))

    def _in_units(self, name: str) -> Floats:
        return self.fit.structure.parameters[name].in_user_units(self._values[name])

    @cached_property
    def _whole(self) -> Track:
        study, name, switch = self.fit.study, self.fit.model.outcomes[self.c], self.equation.switch
        regimes = np.full(len(study.run_start), UNKNOWN)
        regimes[self.fit.data.slots] = self._regimes()
        return Track(name, study.scores(name), study.run_start, regimes, switch.regimes if switch else 1)

    def _regimes(self) -> Ints:
        """A regime is left unknown where the score that set it is missing."""
        data, switch = self.fit.data, self.equation.switch
        if switch is None:
            return np.zeros(len(data.slots), dtype=np.int64)
        scores, known = data.standardise(data.scores), data.kind == SCORED
        if switch.series.kind == "outcome":
            known &= ~np.isnan(np.roll(scores[:, switch.series.number], switch.delay))
        means = np.column_stack([data.person_means(x)[data.person] for x in scores.T])
        replay = Replay(self.fit.model, self.fit.structure, data)
        gates = replay.open_gates(self._theta, np.where(np.isnan(scores), means, scores), switch.gates)
        return np.where(known, gates.argmax(axis=1), UNKNOWN)

    @cached_property
    def _level(self) -> Floats:
        """The equilibrium on each slot, which trends and cycles move."""
        per_slot, data = self.fit.study.grid.per_slot, self.fit.data
        level = per_slot(self._in_units(self.equation.level))
        for name, series in zip(self.equation.drift, data.externals.all, strict=False):
            level = level + self._unit * per_slot(self._values[name]) * series.values
        return level

    @cached_property
    def _cuts(self) -> list[Floats]:
        """By person, how far above the equilibrium each threshold on the outcome's own scale lies."""
        switch = self.equation.switch
        own = switch.cuts if switch and switch.series == Series("outcome", self.c) else ()
        return [self._unit * self._offset(cut) for cut in own]

    def _offset(self, cut: Cut | None) -> Floats:
        zero = np.zeros(len(self._theta))
        if cut is None:
            return zero
        plus, minus, gap = (self._values[name] if name else zero for name in (cut.plus, cut.minus, cut.gap))
        return self._offset(cut.anchor) + plus - minus + cut.sign * np.exp(gap)


def _curve(x: Floats, draws: Floats) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(("x", "mean", "lower", "upper"), (x, *band(draws)), strict=True)))


def fading(fit: MultilevelFit, size: str | None, decay: str, horizon: int) -> pd.DataFrame:
    """``size * decay ** lag`` at the population's values, with its 95% interval."""
    lags = np.arange(horizon + 1.0)
    start = fit.posterior[size].reshape(-1, 1) if size else 1.0
    return _curve(lags, start * fit.posterior[decay].reshape(-1, 1) ** lags)


def relaxation(fit: MultilevelFit, c: int, horizon: int) -> list[pd.DataFrame]:
    """In continuous time, each regime's inertia over up to `horizon` typical intervals."""
    gap = fit.data.externals.gap
    times = np.linspace(0, horizon * gap.unit if gap else 0, 100)
    logs = {x: fit.posterior[x].reshape(-1, 1) for x in fit.structure.equations[c].log_half_lives}
    return [_curve(times, derived.inertia(name, times, logs)) for name in logs]


def transition(fit: MultilevelFit, c: int) -> pd.DataFrame:
    """The weight of regime 2 in a smooth transition, by the distance from the threshold."""
    steepness = fit.posterior[f"{fit.structure.equations[c].prefix}steepness"].reshape(-1, 1)
    x = np.linspace(-6, 6, 101) / np.median(steepness)
    return _curve(x, expit(steepness * x))


def discount_curves(fit: MultilevelFit, c: int, horizon: int) -> dict[str, pd.DataFrame]:
    """By input, the effect of one unit as the trials pass."""
    structure, curves = fit.structure, {}
    for term in structure.equations[c].terms:
        if term.series.kind == "trace":
            trace = structure.traces[term.series.number]
            decay = structure.equations[c].prefix + structure.plain(trace.logit).removeprefix("logit_")
            curves[fit.data.externals.all[trace.source.number].name] = fading(
                fit, term.parameter, decay, horizon
            )
    return curves


def trait_values(fit: MultilevelFit, trait: str) -> Floats:
    traits = fit.data.traits
    p = traits.names.index(trait)
    return np.where(
        traits.missing[:, p + 1], np.nan, traits.matrix[:, p + 1] * traits.unit[p] + traits.mean[p]
    )


def trait_line(fit: MultilevelFit, parameter: str, trait: str) -> pd.DataFrame:
    """The population regression over the trait's range, with other traits at their means."""
    values = trait_values(fit, trait)
    x = np.linspace(np.nanmin(values), np.nanmax(values), 30)
    mean, slope = (fit.posterior[name].reshape(-1, 1) for name in (parameter, f"{parameter}~{trait}"))
    return _curve(x, mean + slope * (x - np.nanmean(values)))
