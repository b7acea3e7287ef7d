"""Simulated studies have the stated process and design."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning.populations import AR, TAR, THRESHOLD
from series.examples import MODELS

import affectdyn as ad
from affectdyn.planning.simulation import as_frame


def scores(population, design, persons, column="y", **length):
    return (
        ad.simulate(population, design, persons=persons, seed=1, **length).scores(column).reshape(persons, -1)
    )


def test_the_first_score_is_stationary():
    y = scores(AR.changing({"phi": 0.9}), None, 4000, occasions=2)
    assert y[:, 0].std() == pytest.approx(0.8 / np.sqrt(1 - 0.81), rel=0.04)


@pytest.mark.parametrize(("length", "steps"), [(None, 4), (0, 1), (1, 2)])
@pytest.mark.parametrize(
    "population",
    [AR, ad.Population(ad.AR("y"), {"intercept": 1, "phi": 0.6, "sigma": 1})],
    ids=["many", "one"],
)
def test_the_process_runs_through_the_night(population, length, steps):
    y = scores(population, ad.Design(beeps=3, night_length=length), 10, days=2000).reshape(10, -1, 3)
    assert np.corrcoef(y[..., 0].ravel(), y[..., 1].ravel())[0, 1] == pytest.approx(0.6, abs=0.02)
    assert np.corrcoef(y[:, :-1, 2].ravel(), y[:, 1:, 0].ravel())[0, 1] == pytest.approx(
        0.6**steps, abs=0.025
    )


def test_compliance_and_dropout():
    answered = ~np.isnan(scores(AR, ad.Design(compliance=0.7, compliance_sd=0.15), 1000, occasions=400))
    assert answered.mean() == pytest.approx(0.7, abs=0.015)
    assert answered.mean(axis=1).std() == pytest.approx(0.15, abs=0.012)
    answered = ~np.isnan(scores(AR, ad.Design(dropout=0.3), 3000, occasions=20))
    assert (np.diff(answered.astype(int)) <= 0).all()
    assert 1 - answered.mean(axis=0)[[0, 10, 19]] == pytest.approx([0, 0.3 * 10 / 19, 0.3], abs=0.025)


def test_ratings_are_the_nearest_to_the_feeling():
    feelings = scores(AR, None, 20, occasions=100)
    ratings = scores(AR, ad.Design(floor=1.5, ceiling=4.5, step=1), 20, occasions=100)
    levels = np.array([1.5, 2.5, 3.5, 4.5])
    assert (ratings == levels[np.abs(feelings[..., None] - levels).argmin(axis=-1)]).all()
    assert (scores(AR, ad.Design(floor=3), 20, occasions=100) == np.maximum(feelings, 3)).all()


def test_trends_and_cycles_are_centred_on_the_prompts():
    model = ad.MultilevelAR("y", trend=True, cycles=["day"])
    drift = {"trend": 0.5, "day_cos": 1.0, "day_sin": 0.0, "sigma": 1e-6}
    population = ad.Population(model, AR.parameters | drift)
    study = ad.simulate(population, ad.Design(beeps=4, night_length=3), persons=50, days=10, seed=1)
    expected = 3 + 0.5 * (study.elapsed - study.elapsed.mean()) + np.cos(2 * np.pi * study.day_phase)
    assert study.scores("y") == pytest.approx(expected, abs=0.01)


def test_a_fit_recovers_traits_and_covariates_and_serves_as_a_pilot():
    model = ad.MultilevelTAR("y", predictors=["age", "arm"], covariates=["event"])
    effects = {"tau~age": 0.1, "phi2~arm[b]": -0.2, "beta(event)": 1.5, "sd(log_sigma)": 0.1}
    design = ad.Design(
        beeps=6,
        compliance=0.8,
        compliance_sd=0.1,
        floor=11,
        traits={"age": "normal(40, 10)", "arm": "groups(a, b)"},
        covariates={"event": "binary(0.2)"},
    )
    study = ad.simulate(ad.Population(model, THRESHOLD | effects), design, persons=100, days=12, seed=2)
    assert study.trait("arm").value_counts().tolist() == [50, 50]
    fit = model.fit(study, seed=1, chains=1, draws=300, warmup=300)
    table, truth = fit.tidy(), pd.Series(THRESHOLD | effects)
    assert ((table["estimate"] - truth).abs() / table["sd"])[truth.index].max() < 3.5

    like = ad.Design.of(fit)
    assert (like.beeps, like.floor, like.ceiling, like.step) == (6, 11, None, None)
    assert (like.compliance, like.compliance_sd) == pytest.approx((0.8, 0.1), abs=0.03)
    assert like.covariates["event"].shares[1] == pytest.approx(0.2, abs=0.02)
    again = ad.simulate(fit, persons=400, days=12, seed=3)
    assert again.trait("age").std() == pytest.approx(study.trait("age").std(), rel=0.12)
    assert np.nanstd(again.scores("y")) == pytest.approx(np.nanstd(study.scores("y")), rel=0.08)
    wilder = ad.simulate(ad.Population.of(fit).changing({"sigma": 20}), persons=20, days=10, seed=1)
    assert np.nanstd(wilder.scores("y")) > 10 and np.nanmin(wilder.scores("y")) == 11


@pytest.mark.parametrize("name", MODELS)
def test_every_model_of_one_series_can_be_a_pilot(name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=[*"ypxz"]).assign(place=["home", "work"] * 150)
    fit = MODELS[name].fit(ad.read(frame))
    study = ad.simulate(fit, occasions=2000, seed=1)
    assert study.scores("y").std() == pytest.approx(frame["y"].std(), rel=0.15)


def test_task_inputs_start_from_rest_and_stay_known_on_unrated_trials():
    values = {"alpha": 5, "b(win)": 2, "sigma": 1e-6}
    many = ad.Population(ad.MultilevelDiscounting("y", inputs=["win"]), values | {"logit_gamma": 0})
    one = ad.Population(ad.Discounting("y", inputs=["win"]), values | {"gamma": 0.5})
    for population in (many, one):
        study = ad.simulate(population, ad.Design(compliance=0.5), occasions=30, seed=1)
        expected = 5 + 2 * np.convolve(study.scores("win"), 0.5 ** np.arange(30))[:30]
        rated = ~np.isnan(study.scores("y"))
        assert 5 < rated.sum() < 25
        assert study.scores("y")[rated] == pytest.approx(expected[rated], abs=1e-4)


@settings(max_examples=25)
@given(
    beeps=st.sampled_from([None, 1, 2, 5]),
    nights=st.sampled_from(["break", "bridge", "gap"]),
    compliance=st.floats(0.3, 1),
    persons=st.integers(1, 7),
    days=st.integers(2, 6),
)
def test_the_table_reads_back_as_the_same_study(beeps, nights, compliance, persons, days):
    design = ad.Design(beeps=beeps, nights=nights if (beeps or 1) > 1 else "break", compliance=compliance)
    study = ad.simulate(TAR, design, persons=persons, days=days, seed=1)
    placing = {name: name for name in design.placing}
    back = ad.read(
        as_frame(study, design), **placing, nights=design.nights, night_length=design.night or None
    )
    np.testing.assert_array_equal(back.scores("y"), study.scores("y"))
    np.testing.assert_array_equal(back.run_start, study.run_start)
    np.testing.assert_array_equal(back.elapsed, study.elapsed)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"delta": 0.1}, "follows from the others, which make it 0.3"),
        ({"sd(sigma)": 0.1}, r"no parameter 'sd\(sigma\)'"),
        ({"phi3": 0.1}, "no parameter 'phi3'"),
        ({"phi2": 3}, "explode"),
        ({"tau": np.nan}, "finite number"),
    ],
)
def test_no_stated_value_is_passed_over(change, message):
    with pytest.raises(ad.ModelError, match=message):
        ad.simulate(TAR.changing(change), persons=10, occasions=10)


def test_a_common_threshold_must_be_stated():
    model = ad.MultilevelTAR("y", thresholds="common")
    with pytest.raises(ad.ModelError, match="needs a value for tau"):
        model.simulate({"mu": 15, "phi1": 0.2, "phi2": 0.5, "sigma": 2}, (10, 10))


@pytest.mark.parametrize(
    ("design", "size", "message"),
    [
        ({"compliance": 80}, {}, "such as 0.8"),
        ({"compliance": 0.9, "compliance_sd": 0.4}, {}, "lower it"),
        ({"floor": 5, "ceiling": 1}, {}, "below the ceiling"),
        ({"beeps": 0}, {}, "whole number"),
        ({"beeps": 3}, {}, "not whole days"),
        ({"nights": "bridge"}, {}, "two or more beeps"),
        ({"traits": {"x": "normal(0)"}}, {}, "Write 'normal"),
        ({"traits": {"x": "normal(a, b)"}}, {}, "positive SD"),
        ({"traits": {"y": "binary(0.5)"}}, {}, "two columns 'y'"),
        ({}, {"days": 3}, "either occasions or days"),
        ({}, {"persons": 10**9}, "pass the limit"),
    ],
)
def test_senseless_designs_are_refused(design, size, message):
    with pytest.raises(ad.ModelError, match=message):
        ad.simulate(TAR, ad.Design(**design), **{"persons": 10, "occasions": 10} | size)
