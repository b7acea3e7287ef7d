"""Standard errors, confidence sets, tests and selection, against independent computations."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.optimize import approx_fprime, curve_fit, least_squares
from scipy.special import expit
from scipy.stats import norm
from series import brute, examples
from series.examples import fitted, series
from statsmodels.tools.numdiff import approx_hess

import affectdyn as ad
from affectdyn.analysis.series import bootstrap, nulls
from affectdyn.models.scale import Scale
from affectdyn.results.series.estimators.markov import Switching

LINEAR = {"intercept": 0.0, "phi": 0.6, "sigma": 1.0}


def columns(fit, *names, lag=1):
    return [fit.sample.term(name, lag) for name in names]


@pytest.mark.parametrize("robust", [False, True])
def test_coefficients_and_their_intervals_match_statsmodels(robust):
    fit = ad.TAR("y", context="place", covariates="x").fit(examples.study())
    (y, x), (past,) = columns(fit, "y", "x", lag=0), columns(fit, "y")
    at_work = examples.frame()["place"].to_numpy()[fit.rows] == "work"
    design = brute.switching([[y**0, x, past]] * 2, at_work == (fit.model.levels[1] == "work"))
    peer = sm.OLS(y, design).fit(cov_type="HC3" if robust else "nonrobust", use_t=True)
    table = fit.tidy(0.9, robust)
    assert table.iloc[:6].to_numpy() == approx(np.column_stack([peer.params, peer.bse, peer.conf_int(0.1)]))
    assert table.loc["delta", "se"] == approx(peer.t_test([0, 0, -1, 0, 0, 1]).sd.item())
    assert fit.loglik == approx(peer.llf)


def test_smooth_parameters_have_the_covariance_of_nonlinear_least_squares():
    def equilibrium(past, phi1, phi2, tau):
        return tau + np.where(past < tau, phi1, phi2) * (past - tau)

    def logistic(past, a1, phi1, a2, phi2, tau, gamma):
        return a1 + phi1 * past + expit(gamma * (past - tau)) * (a2 - a1 + (phi2 - phi1) * past)

    truth = {"intercept1": 1, "phi1": 0.7, "intercept2": -1, "phi2": 0.2, "tau": 0, "gamma": 3, "sigma": 1}
    study = ad.STAR("y").simulate(truth, 2000, seed=1)
    for model, curve in (ad.TAR("y", equilibrium=True), equilibrium), (ad.STAR("y"), logistic):
        fit = model.fit(study)
        start = [fit.parameters[name] for name in fit.solution.names]
        estimates, covariance = curve_fit(curve, *columns(fit, "y"), fit.sample.term("y"), start)
        assert start == approx(estimates, abs=1e-3)
        if curve is logistic:
            y, (past,) = fit.sample.term("y"), columns(fit, "y")
            halved = approx_hess(
                np.array(start), lambda at, y=y, past=past: ((y - logistic(past, *at)) ** 2).sum() / 2
            )
            covariance = np.linalg.inv(halved) * fit.parameters["sigma"] ** 2
        assert fit.covariance().to_numpy() == approx(covariance, rel=0.02, abs=1e-5)
        assert fit.tidy(robust=True)["se"].to_numpy() == approx(fit.tidy()["se"].to_numpy(), rel=0.2)


def test_moving_averages_restart_after_gaps():
    fit = ad.TARMA("y", threshold_variable="z", ma_order=(2, 1)).fit(examples.study())
    y, upper, run = fit.study.scores("y"), fit.solution.regimes[:, 0], fit.study.run_start.cumsum()

    def errors(values):
        e = np.zeros(len(y))
        for t, j in zip(fit.rows, upper, strict=True):
            theta = [values[4:6], [values[6], 0]][j]
            moving = sum(theta[k - 1] * e[t - k] for k in (1, 2) if t >= k and run[t - k] == run[t])
            e[t] = y[t] - values[2 * j] - values[2 * j + 1] * y[t - 1] - moving
        return e[fit.rows]

    peer = least_squares(errors, np.zeros(7), xtol=1e-12, ftol=1e-12)
    assert [fit.parameters[name] for name in fit.solution.names] == approx(peer.x, abs=1e-4)
    assert fit.covariance().to_numpy() == approx(
        np.linalg.inv(peer.jac.T @ peer.jac) * fit.ssr / (fit.n - 7), abs=1e-5
    )


def test_a_long_tarma_search_finds_the_exhaustive_optimum(monkeypatch):
    monkeypatch.setattr("affectdyn.results.series.estimators.arma.EXHAUSTIVE", 1000)
    coarse = examples.MODELS["arma"].fit(examples.study())
    assert coarse.ssr == approx(fitted("arma").ssr)
    assert "was tried" in coarse.notes[0]


@pytest.mark.parametrize("regimes", [2, 3, 4])
def test_a_profile_is_the_best_fit_with_that_threshold_fixed(regimes):
    y = examples.frame(50, gaps=False)["y"].to_numpy()
    fit = ad.TAR("y", regimes=regimes, order=(1, 0, 1, 0)[:regimes]).fit(series(y=y))
    own = [[y[1:] ** 0, y[:-1]][: order + 1] for order in fit.model.orders]
    splits = list(brute.threshold_regimes(y[:-1], regimes, 8))
    values = np.array(
        [brute.deviance(brute.switching(own, regime), y[1:], regime, False) for regime in splits]
    )
    for j, profile in enumerate(fit.profiles.values()):
        first_above = np.array([y[:-1][regime > j].min() for regime in splits])
        table = profile.to_frame()
        assert table["right"].tolist() == sorted(set(first_above))
        assert table["deviance"].tolist() == approx(
            [values[first_above == z].min() - values.min() for z in table["right"]], abs=1e-8
        )


def test_confidence_sets_use_hansens_critical_value_and_span_ties():
    profile = fitted("tar").profiles["tau"]
    assert profile.critical(0.95) == approx(7.35, abs=0.005)
    inside = [any(low < at <= high for low, high in profile.confidence_set()) for at in profile.right]
    assert inside == (profile.deviance <= profile.critical()).tolist()
    truth = {"intercept1": 5, "phi1": 0, "intercept2": 2, "phi2": 0, "tau": 3.5, "sigma": 1}
    ratings = ad.TAR("y").simulate(truth, 300, seed=1).scores("y").round()
    assert ad.TAR("y").fit(series(y=ratings)).confidence_sets() == {"tau": [(3, 4)]}


def test_the_equilibrium_interval_ends_where_the_likelihood_ratio_is_critical():
    fit = fitted("equilibrium")
    for end in fit.tidy().loc["tau", ["lower", "upper"]]:
        assert 2 * (fit.loglik - replace(fit.model, thresholds=end).fit(fit.study).loglik) == approx(
            3.841, abs=0.02
        )


def test_robust_sets_widen_where_the_variance_is_high_near_the_threshold():
    rng = np.random.default_rng(2)
    z = rng.standard_normal(1500)
    y = 0.7 * (z > 0) + rng.standard_normal(1500) * np.where(abs(z) < 0.3, 2.5, 0.7)
    fit = ad.TAR("y", order=0, threshold_variable="z", delay=0).fit(series(y=y, z=z))
    plain, robust = (
        np.diff(fit.tidy(robust=kind).loc["tau", ["lower", "upper"]]).item() for kind in (False, True)
    )
    assert robust > 1.5 * plain


@pytest.mark.parametrize("switching", ["mean", ("intercept", "lags")])
def test_markov_likelihood_and_probabilities_sum_over_every_path(switching):
    rng = np.random.default_rng(4)
    y, x = rng.standard_normal((2, 13))
    y[4] = np.nan
    study = ad.Study.from_arrays({"y": y, "x": x}, run_start=np.arange(13) == 9)
    fit = ad.MarkovSwitchingAR(
        "y", switching=switching, order=1 if switching == "mean" else 0, transition_covariates="x", delay=0
    ).fit(study)
    value, paths = fit.parameters, np.array(list(product([0, 1], repeat=13)))
    leave = np.array(
        [expit(value[f"logit({move})"] + value[f"logit({move})~x"] * x) for move in ("1>2", "2>1")]
    )
    weight = np.ones(len(paths))
    for t in range(13):
        before = np.where(
            paths[:, t] == paths[:, t - 1], 1 - leave[paths[:, t - 1], t], leave[paths[:, t - 1], t]
        )
        weight *= leave[1 - paths[:, t], t] / leave[:, t].sum() if study.run_start[t] else before
    level = np.array([value[f"{'mu' if switching == 'mean' else 'intercept'}{j}"] for j in (1, 2)])[paths]
    for t in fit.rows:
        carried = value["phi"] * (y[t - 1] - level[:, t - 1]) if switching == "mean" else 0
        weight *= norm.pdf(y[t], level[:, t] + carried, value["sigma"])
    assert fit.loglik == approx(np.log(weight.sum()), abs=1e-5)
    assert fit.occasions()["smoothed2"].to_numpy() == approx(
        (weight @ paths / weight.sum())[fit.rows], abs=1e-5
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"order": 2, "switching": ("mean", "lags"), "transition_covariates": "z"},
        {"regimes": 3, "switching": ("intercept", "covariates")},
    ],
)
def test_markov_gradient(settings):
    model = ad.MarkovSwitchingAR("y", covariates="x", regime_variance=True, **settings)
    problem = Switching(
        model,
        fitted("external").sample
        if model.order == 1
        else fitted("ar").sample.with_columns({"z": examples.study().scores("z")}),
    )
    point = np.random.default_rng(1).normal(0, 0.3, len(problem.likelihood.limits))
    numeric = approx_fprime(point, lambda at: problem.likelihood.loss(at)[0], 1e-7)
    assert problem.likelihood.loss(point)[1] == approx(numeric, abs=1e-3)


@pytest.mark.parametrize("name", ["tar", "three", "context", "change"])
@pytest.mark.parametrize("robust", [False, True])
def test_the_batched_bootstrap_equals_refitting_each_resample(name, robust, monkeypatch):
    fit = replace(examples.MODELS[name], order=1).fit(examples.study())
    options = {"against": fit.model.n_regimes - 1, "resamples": 19, "robust": robust, "seed": 1}
    batched = fit.test_regimes(**options)
    monkeypatch.setattr(bootstrap, "_is_batched", lambda model: False)
    assert fit.test_regimes(**options).resampled == approx(batched.resampled, abs=1e-6)


@pytest.mark.parametrize("name", ["external", "context", "hysteresis", "logistic", "arma"])
def test_real_regimes_are_found(name):
    assert fitted(name).test_regimes(resamples=19, seed=1).p_value == 0.05


def test_markov_regimes_are_found_even_when_far_apart():
    model = ad.MarkovSwitchingAR("y", order=0, regime_variance=True, starts=4)
    truth = {"mu1": 0, "mu2": 100, "sigma1": 0.5, "sigma2": 8, "p(1>2)": 0.1, "p(2>1)": 0.1}
    fit = model.fit(model.simulate(truth, 200, seed=1))
    assert fit.parameters["sigma1"] == approx(0.5, rel=0.2)
    assert fit.test_regimes(resamples=19, seed=1).p_value == 0.05


def test_a_floor_is_not_reported_as_a_regime():
    people = ad.AR("y").simulate(LINEAR, 1000, persons=8, seed=1)
    each = ad.TAR("y", order=2).fit_each(people.with_scores({"y": np.maximum(people.scores("y"), -0.2)}))
    exact, aware = (
        each.apply(lambda fit, scores=scores: fit.test_regimes(resamples=39, scores=scores, seed=1))[
            "p_value"
        ]
        for scores in ("exact", "auto")
    )
    assert exact.median() < 0.1 < 0.25 < aware.median()


@pytest.mark.parametrize("record", [lambda y: np.maximum(y, 0), lambda y: np.clip(y.round(), -1, 2)])
def test_the_latent_null_recovers_the_process_behind_the_scores(record):
    y = record(ad.AR("y").simulate(LINEAR, 3000, seed=2).scores("y"))
    study = ad.Study.from_arrays(
        {"y": np.where(np.arange(3000) % 17, y, np.nan)}, run_start=np.arange(3000) % 10 == 0
    )
    null, rng = ad.AR("y").fit(study), np.random.default_rng(1)
    em = nulls._LatentModel(null, [Scale.of(y)], null.solution.regimes)
    rounds = [em.improve(rng) for _ in range(120)][60:]
    assert np.mean([[*coefficients[0], sigma.item()] for coefficients, sigma, _ in rounds], 0) == approx(
        [0, 0.6, 1], abs=0.05
    )


@pytest.mark.parametrize("name", ["external", "partners", "vector", "three", "hysteresis"])
@pytest.mark.parametrize("robust", [False, True])
def test_resampled_ratings_stay_on_their_scale(name, robust, monkeypatch):
    study = examples.study()
    rated = study.with_scores({column: np.clip(study.scores(column).round(), -1, 4) for column in "yp"})
    seen, original = [], bootstrap._deviances
    monkeypatch.setattr(
        bootstrap,
        "_deviances",
        lambda model, sample, *rest: seen.append(sample) or original(model, sample, *rest),
    )
    fit = examples.MODELS[name].fit(rated)
    fit.test_regimes(fit.model.n_regimes - 1, resamples=25, robust=robust, seed=1)
    drawn = seen[0].columns["y"]
    assert (np.isnan(drawn) == np.isnan(rated.scores("y"))).all()
    assert set(drawn[~np.isnan(drawn)]) == set(range(-1, 5))


def test_selection_uses_one_sample_and_counts_thresholds():
    ranking = ad.TAR("y", order=2, regimes=3, threshold_variable="z", covariates="x").select(
        examples.study(), delays=[1, 3]
    )
    table = ranking.tidy()
    assert len(table) == 2 + 2 * (4 + 8) and table["bic"].is_monotonic_increasing
    assert table.iloc[0][["regimes", "order", "delay", "parameters"]].tolist() == [2, "1,1", 1, 8]
    assert (table["bic"] + 2 * table["loglik"]).tolist() == approx(
        (table["parameters"] * np.log(ranking.best.n)).tolist()
    )
    assert ranking.best.n < ranking.best.model.fit(examples.study()).n


def test_diagnostics_match_statsmodels():
    fit = fitted("ar", gaps=False)
    residuals, table = fit.solution.residuals[:, 0], fit.diagnostics(8).set_index("test")
    peer = sm.stats.acorr_ljungbox(residuals, [8], model_df=2).iloc[0]
    assert table.loc["autocorrelation", ["statistic", "p_value"]].tolist() == approx(peer.tolist())
    assert table.loc["changing variance", "statistic"] == approx(
        sm.stats.acorr_ljungbox(residuals**2, [8]).iloc[0, 0]
    )
    assert table.loc["normality", "statistic"] == approx(sm.stats.jarque_bera(residuals)[0])


def test_classical_tests_tell_a_threshold_from_a_line():
    truth = {"intercept1": 1, "phi1": 0.8, "intercept2": 1, "phi2": -0.6, "tau": 0, "sigma": 1}
    assert (ad.linearity_tests(ad.TAR("y").simulate(truth, 300, seed=1), "y")["p_value"] < 0.001).all()
    assert (ad.linearity_tests(ad.AR("y").simulate(LINEAR, 300, seed=1), "y")["p_value"] > 0.05).all()
