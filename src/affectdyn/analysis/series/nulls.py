"""Resamples of a series under the null hypothesis of fewer regimes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from affectdyn.analysis.series.simulation import blank_paths, unit_shocks
from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.latent import Conditionals, redraw
from affectdyn.engines.series.paths import THRESHOLD, Process, advance
from affectdyn.models.scale import Scale
from affectdyn.models.series.sample import Sample
from affectdyn.results.series.estimators.shared import design_of, membership, regime_scale, weighted
from affectdyn.results.series.fit import SeriesFit
from affectdyn.results.series.process import process_of

Resampler = Callable[[int, np.random.Generator], Sample]
# Rounds of stochastic EM, of which the later are averaged, and Gibbs sweeps in each.
ROUNDS, AVERAGED, SWEEPS = 160, 100, 4
# The fewest rows from which one step of a varying latent variance is estimated, and the most steps.
STEP_ROWS, MOST_STEPS = 25, 12


def wild(null: SeriesFit) -> Resampler:
    """Keep the regressors, and flip the sign of each residual at random (Hansen 1996)."""
    residuals = dict(zip(null.model.outcomes, null.solution.residuals.T, strict=True))

    def resample(count: int, rng: np.random.Generator) -> Sample:
        flipped = rng.integers(2, size=(count, null.n), dtype=bool)
        return replace(
            null.sample, responses={y: null.sample.term(y) - 2 * e * flipped for y, e in residuals.items()}
        )

    return resample


def recursive(null: SeriesFit) -> Resampler:
    """Rebuild each run from its observed first scores with resampled residuals."""
    shocks = unit_shocks(null.process, null.solution.residuals, null.solution.regimes)
    return _rebuilding(null, null, null.process, _scores(null), shocks, [Scale()] * len(null.model.outcomes))


def latent(
    null: SeriesFit, fit: SeriesFit, scales: Sequence[Scale], robust: bool, rng: np.random.Generator
) -> Resampler:
    """Rebuild a latent series, and record it on the rating scale or against the floor.

    If `robust`, the latent variance is a step function of the threshold variable.
    """
    source = fit if robust and null.model.n_regimes == 1 else null
    cuts, groups = (
        _variance_steps(null, source) if robust else (null.process.thresholds, null.solution.regimes)
    )
    em = _LatentModel(null, scales, groups * robust)
    rounds = [em.improve(rng) for _ in range(ROUNDS)]
    coefficients, sigma, correlation = (
        np.mean(part, axis=0) for part in zip(*rounds[-AVERAGED:], strict=True)
    )
    estimates = dict(zip(np.concatenate(em.names).tolist(), coefficients.ravel(), strict=True))
    means = process_of(null.model, {**null.parameters, **estimates}, null.delay, null.sample.columns)
    outcomes, steps = np.arange(len(scales))[:, None], np.arange(cuts.shape[1] + 1)
    regime = np.zeros((len(scales), len(steps)), np.int64)
    regime[outcomes.T, groups] = null.solution.regimes
    process = source.process._replace(
        levels=np.zeros(regime.shape),
        intercepts=means.intercepts[outcomes, regime],
        lags=means.lags[outcomes, regime],
        effects=means.effects[outcomes, regime],
        mixing=sigma[np.minimum(steps, len(sigma) - 1), :, None] * np.linalg.cholesky(correlation),
        bends=means.bends,
        rule=THRESHOLD if robust else means.rule,
        thresholds=cuts,
    )
    return _rebuilding(null, source, process, em.latent, unit_shocks(process, em.errors, groups), scales)


def _variance_steps(null: SeriesFit, source: SeriesFit) -> tuple[Floats, Ints]:
    """Cuts ``[outcome, cut]`` that split the null's regimes into like-sized groups, and each row's group."""
    model, fewest = source.model, max(STEP_ROWS, null.n // MOST_STEPS)
    drivers = [equation.driver for equation in model.equations for _ in equation.outcomes]
    cuts = np.full((len(drivers), MOST_STEPS + model.n_regimes), np.inf)
    groups = np.empty((null.n, len(drivers)), np.int64)
    for e, driver in enumerate(drivers):
        z, resolution = source.sample.driver(str(driver), source.delay, model.difference)
        found = null.process.thresholds[e].tolist()
        for regime in range(null.model.n_regimes):
            ranked, start = np.sort(z[null.solution.regimes[:, e] == regime]), 0
            for below in (np.flatnonzero(np.diff(ranked) > resolution) + 1).tolist():
                if start + fewest <= below <= len(ranked) - fewest * 2 // 3:
                    found.append((ranked[below - 1] + ranked[below]) / 2)
                    start = below
        cuts[e, : len(found)] = sorted(found)
        groups[:, e] = np.searchsorted(cuts[e], z, side="right")
    return cuts, groups


def _scores(fit: SeriesFit) -> Floats:
    return np.stack([fit.sample.columns[outcome] for outcome in fit.model.outcomes], -1)


def _rebuilding(
    null: SeriesFit,
    switching: SeriesFit,
    process: Process,
    start: Floats,
    shocks: Floats,
    scales: Sequence[Scale],
) -> Resampler:
    active = np.zeros(len(start), bool)
    active[null.rows] = True
    columns = {name: values[None] for name, values in switching.sample.columns.items()}

    def resample(count: int, rng: np.random.Generator) -> Sample:
        paths = blank_paths(
            switching.model, shocks.take(rng.integers(len(shocks), size=(count, len(start))), axis=0), columns
        )
        paths.scores[:, ~active] = start[~active]
        advance(process, paths, active)
        recorded = [scale.observe(paths.scores[..., e]) for e, scale in enumerate(scales)]
        return null.sample.with_columns(dict(zip(null.model.outcomes, recorded, strict=True)))

    return resample


class _LatentModel:
    """The null model of the values behind the scores, by stochastic EM."""

    def __init__(self, null: SeriesFit, scales: Sequence[Scale], groups: Ints) -> None:
        self.null, self.groups, self.latent = null, groups, _scores(null)
        self.lower, self.upper = np.stack(
            [scale.bounds(y) for scale, y in zip(scales, self.latent.T, strict=True)], -1
        )
        self.latent = np.where(np.isnan(self.latent), np.nan, np.clip(self.latent, self.lower, self.upper))
        self.observed = np.isfinite(self.latent)
        self.sample = null.sample.with_columns(dict(zip(null.model.outcomes, self.latent.T, strict=True)))
        self.equations = [equation for equation in null.model.equations for _ in equation.outcomes]
        self.names = [names for equation in null.model.equations for names in equation.names]
        self.members = [membership(regime, null.model.n_regimes) for regime in null.solution.regimes.T]
        self.row_of = np.full(len(self.latent), -1)
        self.row_of[null.rows] = np.arange(null.n)
        self.errors, self.sd = np.empty(groups.shape), np.ones(groups.shape)
        self.slopes = np.zeros((null.n, *null.process.lags[:, 0].shape))

    def improve(self, rng: np.random.Generator) -> tuple[list[Floats], Floats, Floats]:
        """Estimate coefficients, SDs and correlations from the latent values, and then redraw those."""
        coefficients = [self._regress(e) for e in range(len(self.names))]
        unit = self.errors / self.sd
        correlation = unit.T @ unit / len(unit)
        precision = np.linalg.inv(correlation) / (self.sd[:, :, None] * self.sd[:, None])
        marginal = self.latent.mean(0, where=self.observed), self.latent.var(0, where=self.observed)
        model = Conditionals(self.row_of, self.slopes, precision, *marginal)
        redraw(
            model,
            self.latent,
            self.lower,
            self.upper,
            self.errors,
            rng.random((SWEEPS, *self.latent.shape, 2)),
        )
        sigma = np.ones((self.groups.max() + 1, len(self.names)))
        sigma[self.groups, np.arange(len(self.names))] = self.sd
        return coefficients, sigma, correlation

    def _regress(self, e: int) -> Floats:
        equation, outcomes, regime = (
            self.equations[e],
            self.null.model.outcomes,
            self.null.solution.regimes[:, e],
        )
        design = design_of(
            self.sample.stack(equation.terms, outcomes[e : e + 1]), equation.layout, self.members[e]
        )
        fit = weighted([self.names[e]], design, regime, self.sd[:, e])
        self.errors[:, e], self.sd[:, e] = fit.residuals[0], regime_scale(fit.residuals[0], self.groups[:, e])
        for (column, lag), values in zip(equation.terms, fit.estimates[0][equation.layout].T, strict=True):
            if lag:
                self.slopes[:, e, lag - 1, outcomes.index(str(column))] = values[regime]
        return fit.estimates[0]
