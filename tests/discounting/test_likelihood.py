"""The filter against plain sums, and the bridge between discounting and the VARMAX."""

import numpy as np
import pytest
from discounting import plain
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import affectdyn as ad
from affectdyn.models.linear.bridge import forms

SEEDS = st.integers(0, 2**32)
FORMS = [
    form
    for d, k in [(1, 1), (1, 3), (2, 2), (3, 1)]
    for form in forms(ad.Discounting(plain.names("y", d), inputs=plain.names("x", k)))
]
every_form = pytest.mark.parametrize("model", FORMS, ids=lambda m: f"{m.title} {m.outcome}{m.inputs}")


def assert_same(first, second, study):
    assert second.loglik(study) == approx(first.loglik(study), rel=1e-9, abs=1e-9)
    for column in "predicted", "sd":
        assert np.abs(first.predict(study)[column] - second.predict(study)[column]).max() < 1e-9


@every_form
def test_discounting_is_the_written_out_sum(model):
    rng = np.random.default_rng(1)
    process, study = plain.random_process(model, rng), plain.random_study(model, rng)
    assert process.loglik(study) == approx(plain.discounting_loglik(process, study), rel=1e-10)


@every_form
@settings(max_examples=6)
@given(seed=SEEDS, gaps=st.sampled_from([0.0, 0.4]))
def test_conversion_keeps_predictions_and_likelihood(model, seed, gaps):
    rng = np.random.default_rng(seed)
    process, study = plain.random_process(model, rng), plain.random_study(model, rng, 40, gaps)
    varmax = process.to_varmax()
    assert isinstance(varmax.model, ad.VARMAX) and varmax.model.order == len(model.decay_blocks)
    assert_same(process, varmax, study)
    back = varmax.to_discounting()
    assert isinstance(back.model, ad.Discounting) and len(back.values) <= len(process.values)
    assert_same(process, back, study)


@pytest.mark.parametrize(
    "options",
    [
        {"start": "rest"},
        {"start": "rest", "order": 2, "ma_order": 2, "input_lags": 2},
        {"start": "rest", "order": 0, "input_lags": 1},
        {"presample": (0.3, -1.0), "order": 2, "input_lags": 1},
        {"presample": (0.3, -1.0), "order": 2, "moderator": "z", "moderated": ("lags", "inputs", "ma")},
        {"presample": (0.3, -1.0), "moderator": "z", "moderated": "lags", "ma_order": 0},
    ],
    ids=str,
)
@pytest.mark.parametrize("d", [1, 2])
def test_varmax_is_the_written_out_normal(d, options):
    model, rng = ad.VARMAX(plain.names("y", d), inputs=["x0", "x1"], **options), np.random.default_rng(2)
    process, study = plain.random_process(model, rng), plain.random_study(model, rng)
    assert process.loglik(study) == approx(plain.varmax_loglik(process, study), rel=1e-8)


def test_unknown_earlier_inputs_widen_the_first_prediction():
    x = np.array([1.0, 3.0, 0.0, 4.0])
    process = ad.VAR("y", inputs="x", start="stationary").fix({"alpha": 1, "b(x)": 2, "ar": 0.5, "sigma": 1})
    first = process.predict(ad.Study.from_arrays({"y": x, "x": x})).iloc[0]
    assert first["predicted"] == approx(1 + 2 * x[0] + 0.5 * 2 * x.mean() / 0.5)
    assert first["sd"] ** 2 == approx(1 + 0.25 * (1 + 4 * x.var()) / 0.75)


def test_the_published_map():
    values = {"alpha": 2.0, "b(x)": 0.7, "gamma": 0.6, "sigma": 1.5}
    white = ad.Discounting("y", inputs="x").fix(values).to_varmax().tidy()["value"]
    assert dict(white) == approx(
        {"alpha": 2, "b(x)": 0.7, "ar": 0.6, "ma": -0.6, "sigma": 1.5, "intercept": 0.8}
    )
    assert ad.Discounting("y", inputs="x", residuals="discounted").fix(values).to_varmax().model.ma_order == 0
    given = ad.VARMAX("y", inputs="x", start="rest").fix(white.drop("alpha"))
    assert dict(given.to_discounting().parameters) == approx(values)


@pytest.mark.parametrize("second", [[[0.3, 0.1], [0.2, 0.4]], [[0.5, 0.3], [0.2, 0.4]], [[0, 0], [0, 0]]])
def test_full_decays_that_are_equal_or_partly_so(second):
    model = ad.Discounting(["a", "b"], inputs="x", weights="double-exponential", decay="full")
    rng = np.random.default_rng(3)
    values = plain.random_process(model, rng).values.copy()
    model.layout.put(values, "gamma1", np.array([[0.3, 0.1], [0.2, 0.4]]))
    model.layout.put(values, "gamma2", np.array(second))
    process = model.fix(dict(zip(model.layout.names, values, strict=True)))
    study = plain.random_study(model, rng)
    assert_same(process, process.to_varmax(), study)
    assert_same(process, process.to_varmax().to_discounting(), study)


@pytest.mark.parametrize(
    ("options", "values", "reason"),
    [
        ({}, {"ar": 0.6, "ma": -0.5}, "missed by 0.1"),
        ({}, {"ar": 0.6, "ma": -0.600001}, "missed by 1e-06"),
        ({}, {"ar": -0.6, "ma": 0.6}, "negative"),
        ({"start": "stationary"}, {"ar": 0.6, "ma": -0.6}, "stationary start"),
        ({"order": 2, "ma_order": 0}, {"ar": 0.6, "ar[2]": -0.5}, "none of the forms"),
    ],
)
def test_refusal_of_a_varmax_that_does_not_discount(options, values, reason):
    process = ad.VARMAX("y", inputs="x", **{"start": "rest"} | options).fix(
        {"alpha": 0, "b(x)": 1, "sigma": 1} | values
    )
    with pytest.raises(ad.ModelError, match=f"not a discounting model.*{reason}"):
        process.to_discounting()


@pytest.mark.parametrize(
    "model",
    [
        ad.VARMAX(["a", "b"], inputs="x", order=2, input_lags=1, moderator="z"),
        ad.Discounting(
            ["a", "b"], inputs="x", decay="full", weights="quasi-hyperbolic", residuals="discounted"
        ),
        ad.Discounting(["a", "b"], inputs="x", weights="double-exponential"),
    ],
    ids=lambda model: model.title,
)
def test_simulated_series_have_the_predicted_distribution(model):
    rng = np.random.default_rng(4)
    process, given = plain.random_process(model, rng), {name: rng.random(6) for name in model.given}
    many = model.simulate(process.parameters, 6, inputs=given, persons=20_000, seed=1)
    unrated = ad.Study.from_arrays(given | {name: np.full(6, np.nan) for name in model.outcomes})
    expected = process.predict(unrated)
    scores = np.hstack([many.scores(name).reshape(-1, 6) for name in model.outcomes])
    assert np.abs((scores.mean(axis=0) - expected["predicted"]) / expected["sd"]).max() < 0.03
    assert scores.std(axis=0) == approx(expected["sd"].to_numpy(), rel=0.02)
