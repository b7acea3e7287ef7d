"""Bootstrap tests of the number of regimes."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.series import nulls
from affectdyn.arrays import Floats
from affectdyn.engines.series.segments import Regimes, least_costs
from affectdyn.errors import DataError, ModelError
from affectdyn.models.scale import Scale
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.sample import Sample
from affectdyn.models.series.settings import check_whole
from affectdyn.progress import showing_progress
from affectdyn.results.base import Result, jsonable, paragraphs
from affectdyn.results.series.estimators import threshold
from affectdyn.results.series.estimators.shared import check_effort, known_regimes, least_rows
from affectdyn.results.series.fit import SeriesFit
from affectdyn.results.series.fitting import solve
from affectdyn.text import counted, quoted

FEWEST_RESAMPLES = 19
# Scores resampled at once: enough to hide Python's overhead, few enough to stay in the cache.
BATCH = 40_000


@dataclass(frozen=True, eq=False, repr=False)
class RegimeTest(Result):
    """A bootstrap test of `null_regimes` against `regimes`.

    Attributes
    ----------
    kind, statistic
        "F" is ``n (SSR0 - SSR1) / SSR1``; "LR" is twice the gain in log-likelihood.
    resampled
        The statistic in each resample that could be fitted.
    """

    null_regimes: int
    regimes: int
    kind: str
    statistic: float
    resampled: Floats
    method: str
    notes: tuple[str, ...]

    @property
    def p_value(self) -> float:
        """The share of resamples, counting the data as one, whose statistic is at least as large."""
        return float(1 + (self.resampled >= self.statistic * (1 - 1e-9)).sum()) / (1 + len(self.resampled))

    def tidy(self) -> pd.DataFrame:
        row = {
            name: getattr(self, name) for name in ("null_regimes", "regimes", "kind", "statistic", "p_value")
        }
        return pd.DataFrame(
            [row | {"critical_95": np.quantile(self.resampled, 0.95), "resamples": len(self.resampled)}]
        )

    def summary(self) -> str:
        answer = f"{self.kind} = {self.statistic:.2f}, p = {self.p_value:.3g}"
        title = f"Test of {counted(self.null_regimes, 'regime')} against {self.regimes}: {answer}"
        return paragraphs(
            title, notes=[f"{counted(len(self.resampled), 'resample')}. {self.method}", *self.notes]
        )

    def to_dict(self) -> dict[str, Any]:
        return jsonable(self.tidy())[0] | {"method": self.method, "notes": list(self.notes)}


def regime_test(
    fit: SeriesFit,
    against: int,
    resamples: int,
    robust: bool | None,
    scores: str,
    ends: tuple[float, float] | None,
    seed: int | None,
) -> RegimeTest:
    check_whole("resamples", resamples, FEWEST_RESAMPLES, 1_000_000)
    robust = fit.model.regime_variance and fit.model.form != "markov" if robust is None else robust
    model, null_model = _hypotheses(fit.model, against)
    rng = np.random.default_rng(seed)
    null = SeriesFit(null_model, fit.study, fit.rows, solve(null_model, fit.sample, brief=True))
    scales = [Scale.of(fit.study.scores(outcome), scores, ends, outcome) for outcome in model.outcomes]
    resample, method = _resampler(fit, null, scales, robust, rng)
    observed = 2 * (
        (fit.solution if model == fit.model else solve(model, fit.sample, brief=True)).loglik - null.loglik
    )
    ratios = _resampled_ratios(fit, null_model, model, resample, rng, resamples)
    usable = ratios[np.isfinite(ratios)]
    if len(usable) < FEWEST_RESAMPLES:
        raise DataError(
            f"Only {len(usable)} of {resamples:,} resamples could be fitted; the scores vary too little."
        )
    notes = [f"{resamples - len(usable):,} more could not be fitted and were left out."] * (
        len(usable) < resamples
    )
    by_sums = len(model.outcomes) == 1 and model.form != "markov"
    statistics = np.append(usable, observed)
    statistics = fit.n * np.expm1(statistics / fit.n) if by_sums else statistics
    return RegimeTest(
        against,
        model.n_regimes,
        "F" if by_sums else "LR",
        float(statistics[-1]),
        statistics[:-1],
        method,
        tuple(notes),
    )


def _resampled_ratios(
    fit: SeriesFit,
    null: SeriesModel,
    model: SeriesModel,
    resample: nulls.Resampler,
    rng: np.random.Generator,
    resamples: int,
) -> Floats:
    size, batches = max(BATCH // len(fit.study.run_start), 1), []
    with showing_progress(True) as bar:
        bar.begin("Resampling", resamples)
        for done in range(0, resamples, size):
            count = min(size, resamples - done)
            drawn = resample(count, rng)
            sample = replace(drawn, columns={**fit.sample.columns, **drawn.columns})
            batches.append(
                _deviances(null, sample, count, resamples) - _deviances(model, sample, count, resamples)
            )
            bar.advance(count)
    return np.concatenate(batches)


def _hypotheses(model: SeriesModel, against: int) -> tuple[SeriesModel, SeriesModel]:
    """The alternative and the null. The test concerns the means, so both have one variance."""
    if model.n_regimes == 1:
        raise ModelError("This model has one regime; fit one with two or more, and test that.")
    check_whole("against", against, 1, model.n_regimes - 1)
    if len(set(model.orders)) > 1:
        raise ModelError(
            "The test needs one order for all regimes, or a missing lag would pass for a regime."
        )
    if against > 1 and (model.known or model.form == "markov"):
        raise ModelError("Known thresholds and Markov models are tested against one regime only.")
    if model.regime_variance and model.form != "markov":
        model = replace(model, regime_variance=False)
    return model, model.with_regimes(against, model.orders[0])


def _resampler(
    fit: SeriesFit, null: SeriesFit, scales: list[Scale], robust: bool, rng: np.random.Generator
) -> tuple[nulls.Resampler, str]:
    exact = all(scale.kind == "exact" for scale in scales)
    if robust and fit.model.form in ("arma", "markov"):
        raise ModelError("TARMA and Markov models have no robust test; pass robust=False, or test a TAR.")
    if exact and robust:
        return nulls.wild(
            null
        ), "Residuals change sign at random while the regressors stay, so the variance may vary."
    if exact:
        return nulls.recursive(null), "The series is rebuilt from resampled residuals, with one variance."
    if fit.model.form == "arma":
        raise DataError(
            "The scores are ratings or pile up at an end, and the TARMA test cannot allow for that. "
            "Test a TAR, or pass scores='exact' and accept that a floor may pass for a regime."
        )
    recorded = "; ".join(
        f"{quoted(y)}: {scale.describe()}" for y, scale in zip(fit.model.outcomes, scales, strict=True)
    )
    variance = "a changing variance" if robust else "one variance"
    return nulls.latent(
        null, fit, scales, robust, rng
    ), f"A latent series with {variance} is rebuilt and recorded as the data were ({recorded})."


def _is_batched(model: SeriesModel) -> bool:
    """Whether one kernel can search all resamples."""
    return model.form == "threshold" and len(model.outcomes) == 1 and not model.equations[0].pooled


def _deviances(model: SeriesModel, sample: Sample, count: int, resamples: int) -> Floats:
    """Minus twice the maximised log-likelihood in each resample; not finite where there is no fit."""
    if _is_batched(model):
        n = len(sample.rows)
        with np.errstate(all="ignore"):
            sums = np.min([_least_sums(model, sample, delay, resamples) for delay in model.delays], axis=0)
            return np.where(sums < np.inf, n * (np.log(2 * np.pi * sums / n) + 1), np.nan)
    deviances = np.full(count, np.nan)
    for r in range(count):
        columns = {name: values[r] if values.ndim > 1 else values for name, values in sample.columns.items()}
        responses = sample.responses and {name: values[r] for name, values in sample.responses.items()}
        with suppress(DataError):
            deviances[r] = (
                -2 * solve(model, replace(sample, columns=columns, responses=responses), brief=True).loglik
            )
    return deviances


def _least_sums(model: SeriesModel, sample: Sample, delay: int, resamples: int) -> Floats:
    equation, n = model.equations[0], len(sample.rows)
    z, resolution = threshold.driver_of(model, equation, sample, delay)
    least = least_rows(model, equation, n)
    if equation.known:
        # With the regime itself as the threshold variable, only one split is left to find.
        z, resolution, least = (
            known_regimes(equation, z, resolution).astype(float),
            0.0,
            int(equation.widths[0]) + 1,
        )
    z = z.reshape(-1, n)
    order = z.argsort(axis=1)
    distinct = 1 + (np.diff(z[0, order[0]]) > resolution).sum()
    effort = (
        resamples * threshold.pairs_of_cuts(equation, distinct, least / n) * (len(equation.terms) + 1) ** 2
    )
    check_effort(effort, 10 * threshold.ADDITIVE_EFFORT, f"Repeating the search {resamples:,} times")
    terms = sample.stack(equation.terms).reshape(-1, len(equation.terms), n)
    responses = np.ascontiguousarray(sample.response(model.outcomes[0]))[:, None]
    regimes = Regimes(equation.widths, 1, least, False)
    return least_costs(terms, responses, equation.centrable, z, order, resolution, regimes)
