"""Simulation, forecasts, the long run, impulse responses and the skeleton."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm
from series.examples import MODELS, fitted, series

import affectdyn as ad
from affectdyn.analysis.series.simulation import continued, run

CHAIN = {"mu1": 0.0, "mu2": 4.0, "phi": 0.3, "sigma": 1.0, "p(1>2)": 0.1, "p(2>1)": 0.25}


def having(model, parameters, length=300):
    """A fit whose estimates are exactly `parameters`."""
    fit = model.fit(model.simulate(parameters, length, seed=1))
    return replace(fit, solution=replace(fit.solution, parameters=parameters))


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"markov"}))
def test_the_simulator_agrees_with_the_estimator(name):
    """Run along the data, the process must find the fit's regimes and residuals."""
    fit = fitted(name, gaps=False)
    steps = fit.n - 3
    paths = continued(fit, fit.rows[2:3], steps, "none", np.random.default_rng(0), observed=steps)
    run(fit.process, paths)
    assert paths.errors[0, -steps:] == approx(fit.solution.residuals[3:], abs=1e-8)
    assert (paths.regimes[0, -steps:] == fit.solution.regimes[3:]).all()


@pytest.mark.parametrize("name", ["external", "context", "change", "hysteresis", "arma", "markov", "unequal"])
def test_long_simulations_return_their_parameters(name):
    fit = fitted(name)
    again = fit.model.fit(fit.simulate(240 if name == "change" else 1500, seed=1)).tidy().dropna()
    truth = fit.tidy().loc[again.index, "estimate"]
    assert (abs(again["estimate"] - truth) < 4 * again["se"]).all()


def test_a_fit_simulates_its_own_design_reproducibly():
    fit = fitted("external")
    first, second = (fit.simulate(seed=1) for _ in range(2))
    assert np.array_equal(first.scores("y"), second.scores("y"), equal_nan=True)
    assert np.array_equal(np.isnan(first.scores("y")), np.isnan(fit.study.scores("y")))
    assert np.array_equal(first.run_start, fit.study.run_start)
    assert not np.allclose(first.scores("y"), fit.study.scores("y"), equal_nan=True)


def test_linear_forecasts_follow_the_formula_across_trailing_gaps():
    y = np.append(
        ad.AR("y").simulate({"intercept": 2, "phi": 0.7, "sigma": 1}, 200, seed=1).scores("y"), [np.nan] * 2
    )
    fit = ad.AR("y").fit(series(y=y))
    mu, phi, sigma = fit.tidy().loc[["mu", "phi", "sigma"], "estimate"]
    table, ahead = fit.forecast(4, draws=40_000, innovations="normal", seed=1).tidy(), np.arange(3, 7)
    mean, sd = mu + phi**ahead * (y[-3] - mu), sigma * np.sqrt((1 - phi ** (2 * ahead)) / (1 - phi**2))
    assert table["mean"].to_numpy() == approx(mean, abs=0.03)
    assert table["upper"].to_numpy() == approx(norm.ppf(0.975, mean, sd), abs=0.06)


def test_forecasts_use_the_future_that_is_given():
    fit = fitted("external")
    value, last = fit.parameters, fit.study.scores("y")[-1]
    table = fit.forecast(2, future={"x": [1, -2], "z": [9]}, innovations="none", draws=1).tidy()
    j = 1 + (fit.study.scores("z")[-1] >= value["tau"])
    first = value[f"intercept{j}"] + value[f"phi{j}"] * last + value[f"b{j}(x)"]
    assert table["mean"].tolist() == approx(
        [first, value["intercept2"] + value["phi2"] * first - 2 * value["b2(x)"]]
    )
    with pytest.raises(ad.ModelError, match=r"next 1 value.*'z'"):
        fit.forecast(2, future={"x": [1, -2]})


def test_markov_forecasts_and_long_run_follow_the_chain():
    fit = having(ad.MarkovSwitchingAR("y"), CHAIN)
    now, y = fit.occasions().iloc[-1][["filtered1", "filtered2"]].to_numpy(float), fit.study.scores("y")[-1]
    ahead = np.array([now @ np.linalg.matrix_power([[0.9, 0.1], [0.25, 0.75]], h) for h in (1, 2, 3)])
    table = fit.forecast(3, draws=50_000, seed=1).tidy()
    assert table["regime2"].to_numpy() == approx(ahead[:, 1], abs=0.01)
    assert table["mean"].to_numpy() == approx(
        4 * ahead[:, 1] + 0.3 ** np.arange(1, 4) * (y - 4 * now[1]), abs=0.04
    )
    lasting = fit.long_run(seed=1).set_index("regime")
    assert lasting.loc[["1", "2"], ["share", "mean_stay"]].to_numpy() == approx(
        np.array([[5 / 7, 10], [2 / 7, 4]]), rel=0.02
    )


def test_the_long_run_of_a_tar_matches_its_known_distribution():
    """With slopes a and -a about 0, the stationary law is skew normal (Andel, Netuka and Zvara 1984)."""
    fit = having(ad.TAR("y", equilibrium=True), {"tau": 0.0, "phi1": 0.7, "phi2": -0.7, "sigma": 1.0})
    row = fit.long_run(innovations="normal", seed=1).iloc[0]
    mean = -0.7 * np.sqrt(2 / np.pi / 0.51)
    assert abs(row["mean"] - mean) < 4 * row["mean_error"] < 0.01
    assert row["variance"] == approx(1 / 0.51 - mean**2, rel=0.01)


@pytest.mark.parametrize("phi", [1.0, 1.05])
def test_a_model_that_does_not_return_has_no_long_run(phi):
    fit = fitted("ar")
    runaway = replace(
        fit, solution=replace(fit.solution, parameters={**fit.parameters, "phi": phi, "phi[2]": 0})
    )
    with pytest.raises(ad.DataError, match="no long run"):
        runaway.long_run(seed=1)
    assert runaway.skeleton().bounded == (phi == 1)


def test_impulse_responses_depend_on_sign_and_regime():
    fit = having(ad.TAR("y", equilibrium=True), {"tau": 0.0, "phi1": 0.0, "phi2": 0.8, "sigma": 1.0})
    table = fit.impulse_responses(1, shocks=[-20, 20], seed=1).set_index(["shock", "regime", "horizon"])[
        "response"
    ]
    assert table[20, "all", 0] == approx(20)
    # Pushed far up, 0.8 of the shock carries over; pushed far down, only the lost carry-over shows.
    assert table[20, "all", 1] == approx(16, abs=0.3)
    assert -2 < table[-20, "2", 1] < table[-20, "1", 1] < 0


@pytest.mark.parametrize(
    ("lines", "states", "fate"),
    [((-1, 0.5, 1, 0.6), [(-2, 0.5), (2.5, 0.6)], ("steady state", 1)), ((1, 0, -1, 0), [], ("cycle", 2))],
)
def test_skeleton_finds_steady_states_and_cycles(lines, states, fate):
    values = dict(zip(["intercept1", "phi1", "intercept2", "phi2"], lines, strict=True))
    skeleton = having(ad.TAR("y"), values | {"tau": 0.0, "sigma": 1.5}).skeleton()
    assert skeleton.steady_states[["y", "modulus"]].to_numpy(float) == approx(np.reshape(states, (-1, 2)))
    assert set(zip(skeleton.attractors["fate"], skeleton.attractors["period"], strict=True)) == {fate}


@pytest.mark.parametrize(("phi1", "phi2", "modulus"), [(0.2, 0.6, 0.6), (-1.6, -0.4, 0.8), (-3, 0.5, 0.5)])
def test_stability_at_a_kink_is_not_that_of_either_side(phi1, phi2, modulus):
    fit = having(ad.TAR("y", equilibrium=True), {"tau": 5.0, "phi1": phi1, "phi2": phi2, "sigma": 1.0})
    assert fit.steady_states()[["y", "modulus"]].to_numpy() == approx(np.array([[5, modulus]]), abs=1e-3)


def test_influence_and_steady_states_follow_the_marriage_equations():
    fit = fitted("repair")

    def influence(who, s):
        value = {
            name.partition(".")[2]: v for name, v in fit.parameters.items() if name.startswith(f"{who}.")
        }
        short, excess = np.maximum(value["k_repair"] - s, 0), np.maximum(s - value["k_damping"], 0)
        bends = 2 * value["repair"] * short / (1 + short) + 2 * value["damping"] * excess / (1 + excess)
        return np.where(s < value["tau"], value["beta1"], value["beta2"]) * s + bends

    def null_cline(who, s):
        return (fit.parameters[f"{who}.intercept"] + influence(who, s)) / (1 - fit.parameters[f"{who}.phi"])

    for who, curve in fit.influence().groupby("outcome"):
        assert curve["influence"].to_numpy() == approx(influence(who, curve["partner_score"].to_numpy()))
        assert curve["null_cline"].to_numpy() == approx(null_cline(who, curve["partner_score"].to_numpy()))
    y = np.linspace(-10, 10, 400_001)
    gap = null_cline("y", null_cline("p", y)) - y
    crossings = y[1:][(gap[1:] * gap[:-1] < 0) & (abs(np.diff(gap)) < 0.01)]
    assert len(crossings) and fit.steady_states().query("abs(y) < 10")["y"].to_numpy() == approx(
        crossings, abs=1e-3
    )
