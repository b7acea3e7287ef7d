"""Single cases of the verdict. Its error rates are measured by studies/verdict.py."""

import numpy as np
import pandas as pd
import pytest
from multilevel.studies import as_study, tar_scores
from scipy import stats

import affectdyn as ad
from affectdyn.analysis.multilevel.comparison import Comparison
from affectdyn.analysis.multilevel.estimator import Estimator
from affectdyn.analysis.multilevel.surrogates import Surrogates, reshape

LINEAR = tar_scores((0.45, 0.45), 100, 100)
FLOORED = as_study(np.maximum(LINEAR, 14.5))


@pytest.mark.parametrize(
    "record", [lambda y: y, lambda y: np.maximum(y, 13.3), lambda y: np.clip(np.round((y - 8) / 2.5), 1, 5)]
)
def test_real_state_dependence_is_found_on_any_scale(record):
    verdict = ad.MultilevelTAR("y").fit(as_study(record(tar_scores(persons=100))), seed=1).state_dependence()
    assert verdict.verdict == "state-dependent" and verdict.p_value <= 0.01
    assert verdict.lower < 0.3 < verdict.upper


def test_a_floor_fools_the_classic_interval_but_never_the_verdict():
    classic, default = (
        ad.MultilevelTAR("y", preset=x, predictors=["trait"]).fit(FLOORED, seed=1)
        for x in ("classic", "default")
    )
    assert classic.state_dependence().upper < 0
    assert classic.state_dependence().verdict == default.state_dependence().verdict == "no evidence"
    assert "could explain the interval" in str(classic.state_dependence())
    assert default.state_dependence().lower < 0 < default.state_dependence().upper
    assert "censored at or below 14.5" in " ".join(default.summary().split())


def test_a_trait_that_only_moves_the_floor_share_is_no_finding():
    scores = tar_scores((0.5, 0.5), 200, 100)
    scores = np.maximum(scores[np.argsort(scores.mean(axis=1))], 13.5)
    fit = ad.MultilevelTAR("y", predictors=["trait"], scores="exact").fit(as_study(scores), seed=1)
    verdict = fit.state_dependence("delta~trait")
    assert verdict.lower > 0 and verdict.verdict == "no evidence"


def test_a_real_trait_effect_is_found():
    study = as_study(tar_scores((0.3, 0.3), 100, 100, trait_effect=0.2))
    verdicts = ad.MultilevelTAR("y", predictors=["trait"]).fit(study, seed=1).verdicts()
    assert {name: each.verdict for name, each in verdicts.items()} == {
        "delta": "no evidence",
        "delta~trait": "state-dependent",
    }


def test_a_regime_under_the_floor_is_undetermined():
    scores = LINEAR[:30, :50] - LINEAR[:30].mean(axis=1, keepdims=True)
    verdict = (
        ad.MultilevelTAR("y").fit(as_study(np.maximum(scores, 0.5)), seed=1, draws=500).state_dependence()
    )
    assert verdict.verdict == "undetermined" and np.isnan(verdict.p_value)
    assert "Regime 1 of 'y' is hardly observed" in verdict.reasons[0]


def test_one_smoothly_drifting_person_does_not_hide_a_finding():
    scores = tar_scores(persons=40)
    scores[0] = np.linspace(10, 16, 80) + np.random.default_rng(0).normal(0, 0.02, 80)
    assert ad.MultilevelTAR("y").fit(as_study(scores), seed=1).state_dependence().verdict == "state-dependent"


def test_series_too_short_for_surrogates_are_undetermined():
    fit = ad.MultilevelTAR("y").fit(as_study(LINEAR[:, :4]), seed=1, draws=100)
    assert "too short for surrogates" in fit.state_dependence().reasons[0]


def test_surrogates_keep_values_gaps_and_inertia_but_not_state_dependence():
    scores = np.clip(np.round(tar_scores((0.1, 0.6), 100, 100) * 5 - 55), 0, 100)
    scores[abs(scores - 50) < 4] = 50
    scores[np.random.default_rng(0).random(scores.shape) < 0.2] = np.nan
    fit = ad.MultilevelTAR("y").fit(as_study(scores), seed=1, draws=10, warmup=0)
    surrogates = Surrogates(fit)
    data, drawn = surrogates.observed, surrogates.draw()
    np.testing.assert_array_equal(np.isnan(drawn), np.isnan(data))
    np.testing.assert_array_equal(np.sort(drawn, axis=0), np.sort(data, axis=0))
    assert pd.Series(drawn[:, 0]).autocorr() == pytest.approx(pd.Series(data[:, 0]).autocorr(), abs=0.03)
    (difference,) = fit.structure.questions["delta"]
    estimator = Estimator(surrogates.data, surrogates.structure, fit.structure, [difference])
    assert estimator(data)[difference][0, 0] > estimator(drawn)[difference][0, 0] + 5


def test_the_cheap_estimator_is_pooled_least_squares():
    scores = tar_scores(persons=12, occasions=40)
    fit = ad.MultilevelTAR("y").fit(as_study(scores), seed=1, draws=10, warmup=0)
    surrogates, (difference,) = Surrogates(fit), fit.structure.questions["delta"]
    found = Estimator(surrogates.data, surrogates.structure, fit.structure, [difference])(surrogates.observed)
    slopes, weights = [], []
    for before, now in zip(scores[:, :-1], scores[:, 1:], strict=True):
        design = np.column_stack([np.ones(39), before, np.maximum(before - before.mean(), 0)])
        slopes.append(np.linalg.lstsq(design, now)[0][2])
        weights.append(1 / np.linalg.inv(design.T @ design)[2, 2] / np.linalg.lstsq(design[:, :2], now)[1][0])
    slopes, weights = np.array(slopes), np.array(weights) / sum(weights)
    pooled = weights @ slopes
    assert found[difference][0, 0] == pytest.approx(pooled / np.linalg.norm(weights * (slopes - pooled)))


def test_residuals_under_a_floor_get_the_tail_that_others_show():
    rng = np.random.default_rng(0)
    true, bound = rng.exponential(size=20_000) - 1, rng.normal(-0.7, 0.7, 20_000)
    hidden = true < bound
    imputed = np.where(hidden, stats.truncnorm.rvs(-np.inf, bound, random_state=rng), true)
    reshaped = reshape(imputed, np.where(hidden, -np.inf, true), np.where(hidden, bound, true))
    assert stats.ks_2samp(imputed, true).statistic > 0.08 and stats.ks_2samp(reshaped, true).statistic < 0.025


def test_sequential_p_values_keep_their_level_and_stop_early():
    rng, p_values, counts = np.random.default_rng(0), [], []
    for _ in range(2000):
        statistics = rng.normal(size=(400, 2))
        comparison = next(x for n in range(20, 401, 20) if (x := Comparison(statistics[:n])).settled)
        p_values.append(comparison.p_value)
        counts.append(comparison.count)
    assert 0.035 < np.mean(np.array(p_values) <= 0.05) < 0.06
    assert np.mean(counts) < 120


def test_sensitivity_shows_the_floors_doing():
    frame = pd.DataFrame(np.indices((50, 10, 10)).reshape(3, -1).T + 1, columns=["id", "day", "beep"])
    study = ad.read(frame.assign(y=np.maximum(LINEAR[:50], 14.5).ravel()), id="id", day="day", beep="beep")
    table = ad.MultilevelTAR("y").fit(study, seed=1).sensitivity()
    assert list(table.index.unique("choice")) == ["none", "scores", "priors", "nights", "trend"]
    assert table["estimate"]["scores", "exact"] < table["estimate"]["none", "as fitted"] - 0.1
    assert "state-dependent" not in set(table["verdict"])
