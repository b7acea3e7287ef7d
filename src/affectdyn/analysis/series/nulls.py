"""Resamples of a series under the null hypothesis of fewer regimes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from affectdyn.analysis.series.simulation import blank_paths, unit_shocks
from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.latent import Conditionals, redraw
from affectdyn.engines.series.paths import Process, advance
from affectdyn.models.scale import Scale
from affectdyn.models.series.sample import Sample
from affectdyn.results.series.estimators.shared import design_of, membership, regime_scale, weighted
from affectdyn.results.series.fit import SeriesFit
from affectdyn.results.series.process import process_of

Resampler = Callable[[int, np.random.Generator], Sample]
# Rounds of stochastic EM, of which the later are averaged, and Gibbs sweeps in each.
ROUNDS, AVERAGED, SWEEPS = 160, 100, 4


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
    null: SeriesFit, scales: Sequence[Scale], varying: SeriesFit | None, rng: np.random.Generator
) -> Resampler:
    """Rebuild a latent series, and record it on the rating scale or against the floor.

    With `varying`, the latent variance differs between the regimes of that fit.
    """
    groups = (varying or null).solution.regimes * (varying is not None)
    em = _LatentModel(null, scales, groups)
    rounds = [em.improve(rng) for _ in range(ROUNDS)]
    coefficients, sigma, correlation = (
        np.mean(part, axis=0) for part in zip(*rounds[-AVERAGED:], strict=True)
    )
    estimates = {
        name: value
        for names, values in zip(em.names, coefficients, strict=True)
        for name, value in zip(names, values, strict=True)
    }
    means = process_of(null.model, {**null.parameters, **estimates}, null.delay, null.sample.columns)
    switching = (varying or null).process
    count = len(switching.mixing)
    mean_regime, variance_regime = (
        np.minimum(np.arange(count), len(part) - 1) for part in (means.mixing, sigma)
    )
    process = switching._replace(
        intercepts=means.intercepts.take(mean_regime, axis=1),
        lags=means.lags.take(mean_regime, axis=1),
        effects=means.effects.take(mean_regime, axis=1),
        levels=np.zeros_like(switching.levels),
        mixing=sigma[variance_regime, :, None] * np.linalg.cholesky(correlation),
        bends=means.bends,
    )
    return _rebuilding(
        null, varying or null, process, em.latent, unit_shocks(process, em.errors, groups), scales
    )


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
