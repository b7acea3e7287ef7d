"""Each extension on data written out from its equations: the truth is recovered, and judged rightly."""

import numpy as np
import pandas as pd
import pytest
from multilevel.studies import misses

import affectdyn as ad

N, T = 64, 120
TAR = ad.MultilevelTAR


def run(step, seed=0, outcomes=1):
    """`step(t, past, rng)` gives the next deviations from `past`, which is (time, outcome, person)."""
    rng, past = np.random.default_rng(seed), np.zeros((T + 2, outcomes, N))
    for t in range(T):
        past[t + 2] = step(t, past[: t + 2], rng)
    return (10 + rng.normal(0, 1, (outcomes, N, 1))) + past[2:].transpose(1, 2, 0)


def noise(rng):
    return 2 * rng.normal(size=N)


def judged(fit):
    assert fit.converged
    return {name for name, each in fit.verdicts().items() if each.verdict == "state-dependent"}


X = np.random.default_rng(9).normal(50, 10, (N, T))
LAGGED = np.roll(X, 1, axis=1)
TRAIT = np.linspace(-1, 1, N)


def study(y, **columns):
    return ad.Study.from_arrays({"y": y[0], "x": X, **columns}, traits={"trait": TRAIT})


def test_dyads_with_influence_by_the_partners_state():
    def step(t, past, rng):
        (husband, wife), shared = past[-1], noise(rng)
        return [
            np.where(husband < 0, 0.6, 0.2) * husband + 0.1 * wife + shared,
            0.3 * wife + np.where(husband < 0, 0.3, 0) * husband + 0.4 * shared + np.sqrt(0.84) * noise(rng),
        ]

    husband, wife = run(step, outcomes=2)
    fit = TAR(["husband", "wife"], influence="state-dependent").fit(
        ad.Study.from_arrays({"husband": husband, "wife": 10 * wife}), seed=1
    )
    truth = {
        "husband.phi1": 0.6,
        "husband.delta": -0.4,
        "wife.phi2": 0.3,
        "husband.beta1": 0.01,
        "wife.beta1": 3,
    }
    truth |= {
        "wife.beta2": 0,
        "wife.sigma": 20,
        "innovation_cor(husband,wife)": 0.4,
        "husband-wife.phi1": 0.3,
    }
    assert misses(fit.tidy(), truth) == {}
    assert judged(fit) == {"delta", "husband.delta", "wife.beta_delta"}
    assert (
        fit.credible_shares()["positive"]["wife.beta1"]
        > 0.9
        > 0.1
        > fit.credible_shares()["positive"]["wife.beta2"]
    )
    assert "influence of 'husband' on 'wife'" in fit.summary()


def test_long_dyad_data_give_a_var_and_count_lone_members():
    scores = run(
        lambda t, past, rng: [0.4 * past[-1, 0] + 0.2 * past[-1, 1] + noise(rng), noise(rng)], outcomes=2
    )
    role, couple, time = np.indices(scores.shape).reshape(3, -1)
    frame = pd.DataFrame(
        {"couple": couple, "role": np.array(["a", "b"])[role], "t": time, "y": scores.ravel()}
    )
    dyads = ad.read(frame[(couple > 0) | (role == 0)], id="couple", time="t", member="role")
    fit = ad.MultilevelAR(["y_a", "y_b"]).fit(dyads, seed=1)
    assert misses(fit.tidy(), {"y_a.phi": 0.4, "y_a.beta": 0.2, "y_b.phi": 0, "y_b.beta": 0}) == {}
    assert len(fit.study.ids) == N - 1 and any("'0'" in note for note in fit.notes)


def test_events_whose_effect_depends_on_state_and_trait():
    def step(t, past, rng):
        effect = np.where(past[-1, 0] < 0, 0.03, 0.1 + 0.04 * TRAIT)
        return 0.3 * past[-1] + effect * (X[:, t] - X.mean(axis=1)) + noise(rng)

    fit = TAR("y", regime_covariates=["x"], predictors=["trait"]).fit(study(run(step)), seed=1)
    assert (
        misses(fit.tidy(), {"beta1(x)": 0.03, "beta2(x)": 0.1, "beta_delta(x)~trait": 0.04, "delta": 0}) == {}
    )
    assert judged(fit) == {"beta_delta(x)", "beta_delta(x)~trait"}


@pytest.mark.parametrize("thresholds", ["random", "common", [55]])
def test_an_external_threshold_with_intercepts_and_variances(thresholds):
    def step(t, past, rng):
        return np.where(
            LAGGED[:, t] < 55, 0.2 * past[-1] + noise(rng), 1.5 + 0.6 * past[-1] + 1.5 * noise(rng)
        )

    model = TAR("y", threshold_variable="x", thresholds=thresholds, intercepts=True, regime_variance=True)
    fit = model.fit(study(run(step)), seed=1)
    truth = {"phi1": 0.2, "phi2": 0.6, "intercept2": 1.5, "sigma1": 2, "sigma2": 3, "mu": 10}
    assert misses(fit.tidy(), truth | ({} if thresholds == [55] else {"tau": 55})) == {}
    assert judged(fit) == {"delta", "intercept", "log_ratio"}


def test_an_external_variable_that_only_shifts_a_floored_score_is_no_threshold():
    scores = run(lambda t, past, rng: 0.5 * past[-1] + 0.15 * (LAGGED[:, t] - 50) + noise(rng))
    fit = TAR("y", threshold_variable="x", scores="exact").fit(study(np.maximum(scores, 9)), seed=1)
    assert judged(fit) == set()


def test_a_known_context_sets_the_regime():
    scores = run(lambda t, past, rng: np.where(X[:, t] > 52, 0.6, 0.2) * past[-1] + noise(rng))
    frame = pd.DataFrame({"id": np.repeat(np.arange(N), T), "y": scores.ravel()})
    frame["place"] = np.where(X.ravel() > 52, "work", "home")
    fit = TAR("y", threshold_variable="place").fit(ad.read(frame, id="id"), seed=1)
    assert misses(fit.tidy(), {"phi1": 0.2, "phi2": 0.6}) == {} and judged(fit) == {"delta"}
    assert "2 = when 'place' is 'work'" in " ".join(fit.summary().split())


def test_time_of_day_as_the_threshold_variable():
    scores = run(lambda t, past, rng: (0.1 if t % 12 < 7 else 0.6) * past[-1] + noise(rng))
    day, beep = np.divmod(np.tile(np.arange(T), N), 12)
    when = pd.Timestamp("2024-01-01 09:00") + pd.to_timedelta(24 * day + beep, "h")
    frame = pd.DataFrame({"id": np.repeat(np.arange(N), T), "when": when, "y": scores.ravel()})
    model = TAR("y", threshold_variable="time of day", thresholds="common")
    fit = model.fit(ad.read(frame, id="id", time="when"), seed=1)
    assert 15 < fit.tidy()["estimate"]["tau"] < 16 and judged(fit) == {"delta"}


def test_three_regimes_with_an_order_of_their_own():
    def step(t, past, rng):
        d = past[-1, 0]
        lines = 0.7 * np.minimum(d + 1.2, 0) - 0.1 * np.clip(d, -1.2, 1.2) + 0.4 * np.maximum(d - 1.2, 0)
        return lines + 0.2 * (d < -1.2) * past[-2] + noise(rng)

    fit = TAR("y", regimes=3, order=[2, 1, 1]).fit(study(run(step)), seed=1)
    truth = {
        "phi1": 0.7,
        "phi2": -0.1,
        "phi3": 0.4,
        "phi1_lag2": 0.2,
        "delta31": -0.3,
        "tau1": 8.8,
        "tau2": 11.2,
    }
    assert misses(fit.tidy(), truth) == {} and judged(fit) == {"delta"}
    assert {"n_regime1", "n_regime2", "n_regime3"} < set(fit.persons().columns)


def test_hysteresis():
    upper = np.zeros(N, bool)

    def step(t, past, rng):
        upper[:] = np.where(abs(past[-1, 0]) < 1, upper, past[-1, 0] > 0)
        return np.where(upper, 0.7 * past[-1] + 1.5 * noise(rng), 0.2 * past[-1] + noise(rng))

    fit = TAR("y", hysteresis=True, regime_variance=True).fit(study(run(step)), seed=1)
    assert misses(fit.tidy(), {"phi1": 0.2, "phi2": 0.7, "tau1": 9, "tau2": 11, "sigma2": 3}) == {}
    assert judged(fit) == {"delta", "log_ratio"}


@pytest.mark.parametrize(
    "options",
    [
        {"outcomes": ["y", "z"], "influence": "state-dependent", "innovations": "student"},
        {"outcomes": "y", "regime_covariates": ["x"], "covariates": ["z"]},
        {"outcomes": "y", "threshold_variable": "x", "delay": 2, "intercepts": True, "regime_variance": True},
        {"outcomes": "y", "regimes": 4, "order": 2, "thresholds": "common"},
        {"outcomes": "y", "hysteresis": True, "trend": True},
    ],
)
def test_every_extension_takes_traits_ratings_and_gaps_and_can_be_saved_and_simulated(options, tmp_path):
    y, z = np.clip(
        np.round(run(lambda t, past, rng: 0.3 * past[-1] + [noise(rng), noise(rng)], outcomes=2)), 9, 14
    )
    y[np.random.default_rng(0).random(y.shape) < 0.2] = np.nan
    model = TAR(**options, predictors=["trait"])
    fit = model.fit(study([y], z=z), seed=1, chains=2, draws=50, warmup=100)
    fit.save(tmp_path / "fit.nc")
    assert ad.load(tmp_path / "fit.nc").summary() == fit.summary()
    again = fit.simulate(seed=1).scores("y")
    np.testing.assert_array_equal(np.isnan(again), np.isnan(y.ravel()))
    assert np.nanmean(again == 9) == pytest.approx(np.nanmean(y == 9), abs=0.05)
    others = model.simulate(fit.tidy()["estimate"].to_dict(), fit.study, seed=1).scores("y")
    assert np.nanmean(others) == pytest.approx(10, abs=1)
