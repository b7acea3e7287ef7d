"""Estimates against other software and brute force."""

import json

import numpy as np
import pandas as pd
import pytest
from discounting import plain
from pytest import approx
from scipy import optimize, signal
from statsmodels.api import OLS
from statsmodels.tsa.statespace.varmax import VARMAX

import affectdyn as ad
from affectdyn.engines.linear.scoring import Search
from affectdyn.models.linear.bridge import forms

INPUTS = ["cr", "ev", "rpe"]


@pytest.fixture(scope="module")
def gamblers(shared):
    study = ad.read(shared / "data/trials/vanhasbroeck2021_gamble.csv", id="person", time="trial")
    return ad.Discounting("happiness", inputs=INPUTS).fit_each(study)


def case(shared, id):
    cases = json.loads((shared / "reference/single_series.json").read_text())["cases"]
    found = next(each for each in cases if each["id"] == id)
    return found, ad.read(pd.read_csv(shared / found["data_file"]))


def test_gamblers_match_the_reference(shared, gamblers):
    for person in json.loads((shared / "reference/discounting.json").read_text())["persons"]:
        fit = gamblers[person["person"]]
        assert fit.n == person["n_ratings"] and fit.ssr == approx(person["sse"], rel=1e-10)
        assert fit.parameters["gamma"] == approx(person["gamma"], abs=1e-5)
        assert 100 * fit.parameters["b(rpe)"] == approx(person["b_rpe"], abs=1e-5)
        assert ("boundary" in fit.flags) == person["at_bound"]


def test_no_gambler_is_above_a_fine_grid(gamblers):
    grid = np.append(np.linspace(0, 0.99, 400), 1 - np.geomspace(0.01, 1e-6, 100))
    assert len(gamblers) == 50
    for fit in gamblers.values():
        y, x = fit.study.scores("happiness"), plain.table(fit.study, INPUTS)
        rated = np.isfinite(y)
        sums = np.array([signal.lfilter([1], [1, -decay], x, axis=0)[rated] for decay in grid])
        basis = np.linalg.qr(np.dstack([np.ones(sums.shape[:2]), sums]))[0]
        least = ((y[rated] - (basis @ (y[rated] @ basis)[..., None])[..., 0]) ** 2).sum(axis=1).min()
        assert (fit.occasions()["residual"] ** 2).sum() == approx(fit.ssr, rel=1e-5)
        assert fit.ssr <= least * (1 + 1e-9)


def test_awkward_gamblers(gamblers):
    assert [id for id, fit in gamblers.items() if "degenerate" in fit.flags] == ["31"]
    assert len(gamblers[41].occasions()) == 90
    assert "'41': Trimmed 60 trailing trials" in gamblers.summary()


@pytest.mark.parametrize("id", ["var2_zeroyld", "var2_zeroyld_vars", "var1_couple", "varx1_sim"])
def test_var_matches_statsmodels_and_vars(shared, id):
    found, study = case(shared, id)
    y, x, results = found["columns"], found["spec"].get("predictors", []), found["results"]
    fit = ad.VAR(y, inputs=x, order=found["spec"]["order"]).fit(study)
    table = fit.tidy()
    for e, own in enumerate(y):
        lags = [
            f"ar{f'({other})' * (other != own)}{lag}" for lag in ["", "[2]"][: fit.model.order] for other in y
        ]
        terms = (
            [*lags, "intercept"] if found["peer"] == "vars" else ["intercept", *[f"b({i})" for i in x], *lags]
        )
        rows = table.loc[[f"{own}.{term}" for term in terms]]
        assert list(rows["estimate"]) == approx(results["coefficients"][e], abs=1e-6)
        assert list(rows["se"]) == approx(results["standard_errors"][e], rel=1e-5)
    assert fit.loglik == approx(results["loglik"], abs=1e-7)
    if found["peer"] == "statsmodels":
        assert fit.model.covariance(fit.values) == approx(
            np.array(results["residual_covariance_ml"]), rel=1e-5
        )
        for shocks, name in ("unit", "impulse"), ("orthogonal", "orthogonalised"):
            ours = fit.impulse_responses(5, shocks=shocks).query("kind == 'shock'")["response"].to_numpy()
            assert approx(np.array(results[f"{name}_responses_0_to_5"]), abs=1e-5) == ours.reshape(2, 2, 6).T
    if "forecast_1_to_5" in results:
        assert (
            approx(np.array(results["forecast_1_to_5"])) == fit.forecast(5)["mean"].to_numpy().reshape(2, 5).T
        )


def test_varmax_matches_statsmodels(shared):
    """statsmodels starts as if the second row's inputs had always held, and never reads the first row's."""
    found, study = case(shared, "varmax11_sim")
    inputs = {name: study.scores(name)[[1, *range(1, 200)]] for name in found["spec"]["predictors"]}
    model = ad.VARMAX(found["columns"], inputs=list(inputs), presample=[x[0] for x in inputs.values()])
    fit, results = model.fit(study.with_scores(inputs)), found["results"]
    assert (fit.loglik, fit.aic, fit.bic) == approx(
        [results[key] for key in ("loglik", "aic", "bic")], abs=1e-6
    )
    same = {
        "y1.intercept": "intercept.y1",
        "y1.ar": "L1.y1.y1",
        "y2.ar(y1)": "L1.y1.y2",
        "y1.sigma": "sqrt.var.y1",
    }
    same |= {"y1.ma(y2)": "L1.e(y2).y1", "y2.ma": "L1.e(y2).y2", "y2.b(x3)": "beta.x3.y2"}
    assert list(fit.tidy().loc[list(same), "estimate"]) == approx(
        [results["parameters"][name] for name in same.values()], abs=1e-4
    )


@pytest.mark.filterwarnings("ignore:Estimation of VARMA")
def test_missing_scores_errors_and_forecasts_match_statsmodels():
    model, rng = ad.VARMAX(["a", "b"]), np.random.default_rng(5)
    truth = dict.fromkeys(model.layout.names, 0.2) | {"a.ar": 0.6, "b.ar": -0.5, "b.ma": -0.4}
    y = plain.table(model.simulate(truth, 300, seed=1), model.outcomes)
    y[rng.random(y.shape) < 0.15] = np.nan
    fit = model.fit(ad.Study.from_arrays({"a": y[:, 0], "b": y[:, 1]}))
    table = fit.tidy()
    rows = table.loc[["a.intercept", "b.intercept", *table.index[2:10]]]
    root = np.linalg.cholesky(model.covariance(fit.values))[np.tril_indices(2)]
    peer = VARMAX(y, order=(1, 1)).filter([*rows["estimate"], *root], cov_type="oim")
    assert fit.loglik == approx(peer.llf, abs=1e-6)
    assert np.abs(peer.model.score(peer.params)).max() < 1e-2
    coming = peer.get_forecast(4)
    assert fit.forecast(4)["mean"].to_numpy() == approx(coming.predicted_mean.T.ravel())
    assert fit.forecast(4)["sd"].to_numpy() == approx(coming.se_mean.T.ravel())


@pytest.mark.parametrize("robust", [False, True])
def test_moderated_var_is_a_regression_with_products(robust):
    model, rng = ad.VAR("y", inputs="x", moderator="z"), np.random.default_rng(6)
    x, z = rng.normal(size=150), rng.random(150)
    study = model.simulate(plain.random_process(model, rng).parameters, 150, inputs={"x": x, "z": z}, seed=1)
    y = study.scores("y")
    plain_terms = np.column_stack([np.ones(149), x[1:], y[:-1]])
    peer = OLS(y[1:], np.hstack([plain_terms, plain_terms * z[1:, None]])).fit(
        "qr", "HC1" if robust else "nonrobust"
    )
    rows = (
        model.fit(study).tidy(robust=robust).loc[["intercept", "b(x)", "ar", "intercept:z", "b(x):z", "ar:z"]]
    )
    assert rows["estimate"].to_numpy() == approx(peer.params, abs=1e-6)
    assert rows["se"].to_numpy() == approx(peer.bse, rel=1e-4)


def test_standard_errors_and_profile_interval_match_least_squares():
    model, x = ad.Discounting("y", inputs="x"), np.random.default_rng(7).normal(size=80)
    study = model.simulate({"alpha": 3, "b(x)": 1, "gamma": 0.7, "sigma": 1}, 80, inputs={"x": x}, seed=1)
    y, fit = study.scores("y"), model.fit(study)

    def curve(x, alpha, b, decay):
        return alpha + b * signal.lfilter([1], [1, -decay], x)

    estimates, covariance = optimize.curve_fit(curve, x, y, [3, 1, 0.7])
    table = fit.tidy()
    assert table["estimate"][:3].to_numpy() == approx(estimates, rel=1e-4)
    assert table["se"][:3].to_numpy() == approx(np.sqrt(covariance.diagonal()), rel=1e-3)
    for end in table.loc["gamma", ["lower", "upper"]]:
        held = OLS(y, np.column_stack([np.ones(80), curve(x, 0, 1, end)])).fit().ssr
        assert (held / fit.ssr - 1) * 77 == approx(3.965, abs=0.01)  # F(1, 77) at 95%
    halved = table.loc["gamma"] ** table.loc["half_life"]
    assert list(halved.drop("se")) == approx([0.5] * 3)


SEARCHED = [
    *forms(ad.Discounting("y0", inputs=["x0", "x1"]))[1:],
    ad.Discounting(["y0", "y1"], inputs="x0", decay="full"),
    ad.Discounting(["y0", "y1"], inputs="x0", decay="scalar", weights="quasi-hyperbolic"),
    ad.VARMAX("y0", inputs="x0", order=2),
]


@pytest.mark.filterwarnings("ignore:invalid value")  # SciPy strays to a double unit root
@pytest.mark.parametrize("model", SEARCHED, ids=lambda model: model.title)
def test_scipy_finds_nothing_better_from_the_truth(model):
    rng = np.random.default_rng(8)
    truth, given = plain.random_process(model, rng), {name: rng.normal(size=90) for name in model.given}
    study = model.simulate(truth.parameters, 90, inputs=given, seed=2)
    study = study.with_scores({"y0": np.where(rng.random(90) < 0.3, np.nan, study.scores("y0"))})

    def loss(values):
        try:
            return -model.fix(dict(zip(model.layout.names, values, strict=True))).loglik(study)
        except ad.ModelError:
            return 1e6

    peer = optimize.minimize(loss, truth.values, method="SLSQP", bounds=model.layout.bounds.T, tol=1e-9)
    fit = model.fit(study)
    assert fit.converged and fit.loglik == approx(-loss(fit.values)) and fit.loglik > -peer.fun - 1e-6


@pytest.mark.filterwarnings("error")
def test_a_profile_keeps_a_full_decay_stable():
    model, rng = ad.Discounting(["a", "b"], inputs="x", decay="full"), np.random.default_rng(9)
    truth = dict.fromkeys(model.layout.names, 0.45)
    fit = model.fit(model.simulate(truth, 60, inputs={"x": rng.normal(size=60)}, seed=1))
    search, place = Search(fit.likelihood), model.layout.names.index("a.gamma")
    bounds = search.bounds[:, None].copy()
    bounds[:, :, place] = 0.98
    found = search.climb(fit.values[None], np.zeros(1, dtype=int), bounds).values[0]
    assert found[place] == 0.98 and np.abs(np.linalg.eigvals(model.decays(found))).max() < 1
    assert all(np.isfinite(profile.deviance).all() for profile in fit.profiles.values())


def test_profiles_of_two_outcomes_match_a_refit():
    model, rng = ad.Discounting(["a", "b"], inputs="x"), np.random.default_rng(9)
    truth = dict.fromkeys(model.layout.names, 0.6)
    study = model.simulate(truth, 100, inputs={"x": rng.normal(size=100)}, seed=1)
    fit = model.fit(study)
    end, place = fit.confidence_sets()["b.gamma"][0][1], model.layout.names.index("b.gamma")

    def loss(rest):
        return -model.fix(dict(zip(model.layout.names, np.insert(rest, place, end), strict=True))).loglik(
            study
        )

    bounds = np.delete(model.layout.bounds.T, place, axis=0) + np.array([0.05, -0.05])
    held = optimize.minimize(loss, np.delete(fit.values, place), bounds=bounds).fun
    assert 2 * (held + fit.loglik) == approx(100 * np.log1p(3.939 / 97), abs=0.02)  # F(1, 97) at 95%
