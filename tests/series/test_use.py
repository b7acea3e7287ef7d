"""Refusals, many persons, and saved fits."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from series import examples
from series.examples import MODELS, PAIR, fitted, series

import affectdyn as ad

NOISE = np.random.default_rng(1).standard_normal((2, 100))


@pytest.mark.parametrize("name", MODELS)
def test_every_model_refuses_short_and_constant_series(name):
    model = fitted(name).model
    for frame, message in [
        (examples.frame(gaps=False)[:5], "Too few observations"),
        (examples.frame().assign(y=3.0), "'y' is constant"),
    ]:
        with pytest.raises(ad.DataError, match=message):
            model.fit(ad.read(frame, day="day", beep="beep"))


@pytest.mark.parametrize(
    "kind", [ad.AR, ad.TAR, ad.ChangePoint, ad.HystereticTAR, ad.STAR, ad.TARMA, ad.MarkovSwitchingAR]
)
def test_collinear_lags_and_covariates_are_named(kind):
    with pytest.raises(ad.DataError, match=r"collinear: 'phi1?\[3\]'"):
        kind("y", order=3).fit(series(y=np.append(np.sin(np.arange(99.0)), 5)))
    with pytest.raises(ad.DataError, match=r"collinear: 'b1?\(x\)'"):
        kind("y", covariates="x").fit(series(y=NOISE[0], x=np.full(100, 0.1)))


@pytest.mark.parametrize(
    ("model", "columns", "message"),
    [
        (ad.TAR("y", thresholds=50), {}, "Regime 2 is empty"),
        (ad.TAR("y", thresholds=np.sort(NOISE[0])[2]), {}, "Regime 1 is too small"),
        (ad.HystereticTAR("y", thresholds=(-50, 50)), {}, "is empty"),
        (ad.TAR("y"), {"y": 1.0 * (NOISE[0] > 0)}, "No threshold on 'y'"),
        (ad.TAR("y", equilibrium=True), {"y": np.maximum(NOISE[0], 1.5)}, "No threshold"),
        (ad.STAR("y", threshold_variable="z"), {"z": np.zeros(100)}, "No threshold on 'z'"),
        (ad.HystereticTAR("y", threshold_variable="z"), {"z": np.zeros(100)}, "No threshold on 'z'"),
        (ad.AR("y"), {"y": np.arange(100.0)}, "without any error"),
        (ad.TAR("y", threshold_variable="z"), {"y": np.arange(100.0)}, "without any error"),
        (ad.AR("y"), {"y": np.where(np.arange(100) % 2, NOISE[0], np.nan)}, "Too few observations: 0"),
        (ad.VectorTAR(["y", "z"], regimes=1, order=0), {"z": 2 * NOISE[0]}, "outcomes are collinear"),
        (ad.TARSC(["y", "z"], influence="linear", two_stage=True), {}, "scored exactly 0"),
        (ad.TAR("y", context="z"), {}, "100 distinct"),
        (ad.TAR("y", threshold_variable="Y"), {}, "exactly like the outcome"),
        (ad.TAR("mood"), {}, "no column 'mood'"),
    ],
)
def test_data_that_cannot_be_fitted(model, columns, message):
    with pytest.raises(ad.DataError, match=message):
        model.fit(series(**{"y": NOISE[0], "z": NOISE[1]} | columns))


@pytest.mark.parametrize(
    "model", [ad.TAR("y", regimes=3), ad.HystereticTAR("y"), ad.TAR("y", regimes=3, common="lags")]
)
def test_a_search_that_would_take_too_long_is_refused(model):
    with pytest.raises(ad.DataError, match="work allowed"):
        model.fit(series(y=np.random.default_rng(1).standard_normal(600_000)))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ad.TAR("y", order=1.5), "order=1.5"),
        (lambda: ad.TAR("y", order=(1, 2), regimes=3), "one for each of 3"),
        (lambda: ad.TAR("y", delay=0), "delay"),
        (lambda: ad.TAR("y", regimes=7), "trim"),
        (lambda: ad.TAR("y", thresholds=(2, 1)), "low to high"),
        (lambda: ad.TAR("y", thresholds=1, regimes=3), "2 threshold"),
        (lambda: ad.TAR("y", equilibrium=True, delay=2), "equilibrium form"),
        (lambda: ad.TAR("y", common=("intercept", "lags")), "Nothing differs"),
        (lambda: ad.TAR("y", covariates="y"), "named twice"),
        (lambda: ad.TAR(PAIR), "one outcome"),
        (lambda: ad.STAR("y", transition="smooth"), "logistic, exponential"),
        (lambda: ad.TARSC(PAIR, repair=True), "influence function"),
        (lambda: ad.MarkovSwitchingAR("y", order=12), "states"),
        (lambda: ad.AR("y").simulate({"phi": 0.5, "sd": 1}, 10), "'intercept' is missing.*'sd' is unknown"),
        (lambda: ad.AR("y").simulate({"intercept": 0, "phi": 1.2, "sigma": 1}, 10), "explode"),
        (lambda: fitted("tar").test_regimes(), "one order"),
        (lambda: fitted("ar").test_regimes(), "one regime"),
        (lambda: fitted("change").test_regimes(2), "against=2"),
        (lambda: fitted("ar").tidy(95), "level=95"),
        (lambda: fitted("tar").forecast(10**8), "at once"),
    ],
)
def test_settings_that_make_no_sense(build, message):
    with pytest.raises(ad.ModelError, match=message):
        build()


@pytest.fixture(scope="module")
def each():
    good = examples.frame()
    people = [
        good.assign(id="a"),
        good.assign(id="flat", y=1.0),
        good[:4].assign(id="short"),
        examples.frame(seed=5).assign(id="7"),
    ]
    return MODELS["context"].fit_each(ad.read(pd.concat(people), id="id", day="day", beep="beep"))


def test_one_failure_is_a_row_and_the_others_are_kept(each):
    assert set(each) == {"a", "7"} and each[7] is each["7"] and "flat" not in each
    assert each["a"].ssr == approx(fitted("context").ssr)
    for table in (
        each.tidy().set_index("id"),
        each.persons(),
        each.apply(lambda fit: fit.diagnostics()).set_index("id"),
    ):
        reasons = table["reason"].dropna()
        assert len(reasons) == 2 and "constant" in reasons["flat"] and "Too few" in reasons["short"]
    assert "2 of 4 persons fitted" in str(each) and "'flat' was not fitted" in str(each)
    with pytest.raises(ad.DataError, match="constant"):
        each["flat"]


def test_mistakes_of_the_caller_are_not_failures_of_persons(each):
    with pytest.raises(ad.DataError, match="no column"):
        ad.TAR("mood").fit_each(each.study)
    with pytest.raises(ad.DataError, match="use fit_each"):
        ad.TAR("y").fit(each.study)


def test_all_persons_are_saved_with_their_failures(each, tmp_path):
    each.save(tmp_path / "each.nc")
    loaded = ad.load(tmp_path / "each.nc")
    pd.testing.assert_frame_equal(loaded.tidy(), each.tidy())
    assert json.dumps(loaded.to_dict(), allow_nan=False) == json.dumps(each.to_dict())


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_fit_does_all_that_the_original_does(name, tmp_path):
    fit = fitted(name)
    fit.save(tmp_path / "fit.nc")
    loaded, future = ad.load(tmp_path / "fit.nc"), examples.frame()[:3]
    assert loaded.model == fit.model and str(loaded) == str(fit)
    assert json.loads(json.dumps(loaded.to_dict(), allow_nan=False))["ssr"] == approx(fit.ssr)
    for table in (
        lambda f: f.tidy(robust=True),
        lambda f: f.occasions(),
        lambda f: f.forecast(3, future=future, draws=50, seed=1).tidy(),
    ):
        pd.testing.assert_frame_equal(table(loaded), table(fit))


def test_summaries_warn_of_floors_and_keep_names_as_text():
    name = "\x1b[31mmood"
    text = str(ad.TAR(name).fit(series(**{name: np.maximum(NOISE[0], -1)})))
    assert "floor" in text and "\x1b" not in text


def test_an_abrupt_transition_on_ratings_is_fitted_and_flagged():
    z = np.random.default_rng(1).integers(1, 6, 100).astype(float)
    fit = ad.STAR("y", threshold_variable="z", delay=0).fit(series(y=NOISE[0] / 10 + 5 * (z > 3), z=z))
    assert 3 < fit.parameters["tau"] < 4 and fit.parameters["intercept2"] == approx(5, abs=0.1)
