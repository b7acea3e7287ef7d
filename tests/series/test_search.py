"""The searches equal brute force on short series with ties, gaps and nights, on any scale."""

from dataclasses import replace
from math import ceil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import differential_evolution
from series import brute, examples

import affectdyn as ad

TRIM = 0.15


@st.composite
def diaries(draw, length=60):
    """Two series, from continuous to a handful of tied values, with missing scores and several runs."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    step = draw(st.sampled_from([0.001, 0.1, 0.7]))
    scores = (rng.standard_normal((2, length)) / step).round() * step
    scores[rng.random(scores.shape) < draw(st.sampled_from([0, 0.05]))] = np.nan
    run_start = rng.random(length) < draw(st.sampled_from([0, 0.08]))
    return ad.Study.from_arrays(dict(zip("yp", scores, strict=True)), run_start=run_start)


def lag(study, column, k):
    return brute.lagged(study.scores(column), k, study.run_start)


def found(model, study):
    """The product's least deviance, on the scale of `brute.deviance`."""
    try:
        fit = model.fit(study)
    except ad.DataError:
        return np.inf
    return -2 * fit.loglik - fit.n * len(model.outcomes) * (1 + np.log(2 * np.pi))


@settings(max_examples=60)
@given(
    diaries(),
    st.sampled_from([(1, 1), (2, 0), (0, 1, 2), (1, 1, 1)]),
    st.sampled_from("yp"),
    st.integers(1, 2),
    st.booleans(),
    st.booleans(),
)
def test_threshold_autoregression(study, orders, driver, delay, difference, by_regime):
    z = lag(study, driver, delay) - (lag(study, driver, delay + 1) if difference else 0)
    y, z, *lags = brute.complete_rows(
        study.scores("y"), z, *(lag(study, "y", k + 1) for k in range(max(orders)))
    )
    own = [[np.ones(len(y)), *lags[:order]] for order in orders]
    splits = brute.threshold_regimes(z, len(orders), max(ceil(TRIM * len(y) - 1e-9), max(orders) + 3))
    model = ad.TAR(
        "y",
        order=orders,
        delay=delay,
        threshold_variable=driver,
        difference=difference,
        regime_variance=by_regime,
    )
    assert found(model, study) == approx(brute.best(splits, own, y, by_regime=by_regime), abs=1e-7)


@settings(max_examples=15)
@given(diaries(40), st.integers(2, 5))
def test_change_points(study, regimes):
    y, x, time = brute.complete_rows(study.scores("y"), lag(study, "y", 1), np.arange(40.0))
    splits = brute.threshold_regimes(time, regimes, max(ceil(TRIM * len(y) - 1e-9), 4))
    assert found(ad.ChangePoint("y", regimes=regimes), study) == approx(
        brute.best(splits, [[x**0, x]] * regimes, y), abs=1e-7
    )


@settings(max_examples=30)
@given(diaries(), st.integers(2, 3), st.sampled_from(["intercept", "lags"]), st.booleans())
def test_coefficients_common_to_the_regimes(study, regimes, common, by_regime):
    y, x = brute.complete_rows(study.scores("y"), lag(study, "y", 1))
    shared, own = (x**0, x) if common == "intercept" else (x, x**0)
    splits = brute.threshold_regimes(x, regimes, ceil(TRIM * len(y) - 1e-9))
    model = ad.TAR("y", regimes=regimes, common=common, regime_variance=by_regime)
    assert found(model, study) == approx(
        brute.best(splits, [[own]] * regimes, y, [shared], by_regime), abs=1e-5
    )


@settings(max_examples=25)
@given(diaries(), st.integers(2, 3), st.booleans())
def test_vector_thresholds(study, regimes, by_regime):
    y, p, *lags = brute.complete_rows(*(lag(study, column, k) for k in (0, 1) for column in "yp"))
    splits = brute.threshold_regimes(lags[0], regimes, max(ceil(TRIM * len(y) - 1e-9), 6))
    best = brute.best(splits, [[y**0, *lags]] * regimes, np.column_stack([y, p]), by_regime=by_regime)
    assert found(ad.VectorTAR(["y", "p"], regimes=regimes, regime_variance=by_regime), study) == approx(
        best, abs=1e-7
    )


@settings(max_examples=25)
@given(diaries(), st.sampled_from(["full", "bilinear", "ojive", "ojive3", "combined"]))
def test_influence_functions(study, form):
    y, _, x, s = brute.complete_rows(*(lag(study, column, k) for k in (0, 1) for column in "yp"))
    one = np.ones(len(y))
    own = {
        "full": [[one, x, s]] * 2,
        "bilinear": [[s], [s]],
        "ojive": [[one], []],
        "ojive3": [[one], [], [one]],
        "combined": [[one, s], [s]],
    }[form]
    splits = brute.threshold_regimes(s, len(own), ceil(TRIM * len(y) - 1e-9))
    residuals = ad.TARSC(["y", "p"], influence=form).fit(study).solution.residuals[:, 0]
    assert len(y) * np.log((residuals**2).mean()) == approx(
        brute.best(splits, own, y, [] if form == "full" else [one, x]), abs=1e-7
    )


@settings(max_examples=25)
@given(diaries(45), st.sampled_from("yp"), st.integers(1, 2), st.booleans())
def test_hysteresis(study, driver, delay, by_regime):
    y, x, _, time = brute.complete_rows(
        study.scores("y"), lag(study, "y", 1), lag(study, driver, delay), np.arange(45)
    )
    splits = brute.hysteretic_regimes(study.scores(driver), time - delay, max(ceil(TRIM * len(y) - 1e-9), 4))
    model = ad.HystereticTAR("y", threshold_variable=driver, delay=delay, regime_variance=by_regime)
    best = brute.best(splits, [[x**0, x]] * 2, y, by_regime=by_regime)
    assert found(model, study) == approx(best, abs=1e-7)
    if best < np.inf:
        assert found(replace(model, thresholds=model.fit(study).thresholds), study) <= best + 1e-7


@settings(max_examples=15)
@given(diaries(), st.booleans())
def test_equilibrium_is_at_least_as_good_as_a_fine_grid(study, by_regime):
    y, x = brute.complete_rows(study.scores("y"), lag(study, "y", 1))

    def deviance(tau):
        return brute.deviance(brute.switching([[x - tau]] * 2, x >= tau), y - tau, x >= tau, by_regime)

    least, model = ceil(TRIM * len(y) - 1e-9), ad.TAR("y", equilibrium=True, regime_variance=by_regime)
    grid = np.linspace(np.sort(x)[least - 1], np.sort(x)[-least], 400)[1:-1]
    assert found(model, study) == approx(deviance(model.fit(study).parameters["tau"]))
    assert found(model, study) <= min(map(deviance, grid)) + 1e-7


@pytest.mark.parametrize("shape", ["logistic", "exponential"])
@pytest.mark.parametrize("seed", range(3))
def test_smooth_transition_is_as_good_as_a_global_optimiser(shape, seed):
    scores = examples.frame(120, seed, gaps=False)["y"].to_numpy()
    y, x = scores[1:], scores[:-1]
    z = (x - x.mean()) / x.std()

    def deviance(point):
        distance, gamma = z - point[0], np.exp(point[1])
        g = (
            (1 + np.tanh(gamma * distance / 2)) / 2
            if shape == "logistic"
            else 1 - np.exp(-gamma * distance**2)
        )
        return brute.deviance(np.column_stack([x**0, x, g, g * x]), y, None, False)

    box = [np.sort(z)[[17, -18]], np.log([0.2, 100 if shape == "logistic" else (TRIM**-2 - 1) / 2])]
    best = differential_evolution(deviance, box, seed=1, tol=1e-7, popsize=20).fun
    assert found(ad.STAR("y", transition=shape), examples.series(y=scores)) <= best + 1e-5


def test_repair_and_damping_are_as_good_as_a_grid():
    fit = examples.fitted("repair", gaps=False)
    y, x, s = fit.sample.term("p"), fit.sample.term("p", 1), fit.sample.term("y", 1)
    starts = np.linspace(*np.sort(s)[[36, -37]], 9)
    splits = list(brute.threshold_regimes(s, 2, 36))[::4]

    def bend(beyond):
        return np.where(beyond > 0, 2 * beyond / (1 + np.abs(beyond)), 0)

    grid = [
        brute.best(splits, [[s], [s]], y, [x**0, x, bend(k - s), bend(s - d)])
        for k in starts
        for d in starts
        if k <= d
    ]
    assert len(y) * np.log((fit.solution.residuals[:, 1] ** 2).mean()) <= min(grid)


@pytest.mark.parametrize("name", sorted(set(examples.MODELS) - {"repair"}))
@pytest.mark.parametrize(("offset", "unit"), [(1e6, 1), (-3e-5, 1e-6), (0, 1e7)])
def test_shifting_and_scaling_change_nothing(name, offset, unit):
    study, fit = examples.study(), examples.fitted(name)
    moved = fit.model.fit(study.with_scores({c: offset + unit * study.scores(c) for c in "ypzx"}))
    assert (moved.solution.regimes == fit.solution.regimes).all()
    assert moved.solution.residuals / unit == approx(fit.solution.residuals, abs=1e-3)
    slopes = [row for row in fit.tidy().index if "phi" in row]
    for robust in False, True:
        assert moved.tidy(robust=robust).loc[slopes].to_numpy() == approx(
            fit.tidy(robust=robust).loc[slopes].to_numpy(), rel=1e-3, abs=1e-4
        )
    if name not in ("change", "context"):
        assert (moved.thresholds - offset * (name != "three")) / unit == approx(fit.thresholds, abs=1e-3)


def test_equal_changes_stay_tied_at_a_large_offset():
    y = np.random.default_rng(1).integers(0, 8, 150) / 10
    plain, moved = (ad.TAR("y", difference=True).fit(examples.series(y=y + offset)) for offset in (0, 1e6))
    assert len(moved.profiles["tau"].deviance) == len(np.unique(np.diff(y)[:-1].round(6))) - 1
    assert moved.ssr == approx(plain.ssr)
