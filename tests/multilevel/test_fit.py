"""Fitting as a user does it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from multilevel.studies import as_study, misses, tar_scores

import affectdyn as ad
from affectdyn.engines.multilevel import sampler

SCORES = tar_scores()
STUDY = as_study(SCORES)
TRUTH = {"phi1": 0.2, "phi2": 0.5, "delta": 0.3, "tau": 15, "sigma": 2, "sd(tau)": 2}


@pytest.fixture(scope="module")
def fit():
    return ad.MultilevelTAR("y", predictors=["trait"]).fit(STUDY, seed=1)


def test_a_default_fit_converges_on_the_truth(fit):
    table = fit.tidy()
    assert misses(table, TRUTH | {"delta~trait": 0, "log_sigma~trait": 0}) == {}
    assert list(table.columns) == ["estimate", "sd", "lower", "upper", "ess", "rhat"]
    assert table["rhat"].max() < 1.01 and table["ess"].min() >= 400
    assert table["ess"][["tau", "phi1", "phi2", "delta"]].min() >= 1000
    assert list(fit.draws) == list(table.index) and fit.draws["delta"].dims == ("chain", "draw")
    np.testing.assert_allclose(fit.draws["delta"], fit.draws["phi2"] - fit.draws["phi1"], atol=1e-12)


def test_spread_and_effect_size_of_delta_follow_from_the_inertias(fit):
    draws = fit.draws
    variance = draws["sd(phi1)"] ** 2 + draws["sd(phi2)"] ** 2
    variance -= 2 * draws["cor(phi1,phi2)"] * draws["sd(phi1)"] * draws["sd(phi2)"]
    np.testing.assert_allclose(draws["sd(delta)"] ** 2, variance, rtol=1e-6)
    explained = draws["delta~trait"] ** 2 * STUDY.trait("trait").var(ddof=0)
    np.testing.assert_allclose(
        draws["cohens_d(delta)"], draws["delta"] / np.sqrt(variance + explained), rtol=1e-6
    )


def test_persons_have_their_own_effects_and_regime_counts(fit):
    table = fit.persons()
    assert table.groupby("id")["parameter"].agg(list).iloc[0][:5] == ["phi1", "phi2", "tau", "delta", "sigma"]
    tau = table[table["parameter"] == "tau"]
    assert list(tau["id"]) == list(STUDY.ids)
    assert np.corrcoef(tau["estimate"], SCORES.mean(axis=1))[0, 1] > 0.99
    below = (SCORES[:, :-1] < tau["estimate"].to_numpy()[:, None]).sum(axis=1)
    assert (tau["n_regime1"].tolist(), tau["n_regime2"].tolist()) == (below.tolist(), (79 - below).tolist())


def test_a_seed_gives_the_same_draws_on_any_number_of_threads():
    study = as_study(np.maximum(SCORES[:20, :40], 14))
    one, three, other = (
        ad.MultilevelTAR("y").fit(study, seed=s, threads=n) for s, n in [(5, 1), (5, 3), (6, 3)]
    )
    xr.testing.assert_identical(one.draws, three.draws)
    xr.testing.assert_identical(one.person_draws, three.person_draws)
    assert one.draws["tau"][0, 0] != other.draws["tau"][0, 0]


@pytest.mark.parametrize(("origin", "unit"), [(1e6, 1.0), (-3.0, 1e-4)])
def test_results_do_not_depend_on_the_unit_or_origin(fit, origin, unit):
    study = ad.Study.from_arrays(
        {"y": origin + unit * SCORES}, traits={"trait": 50 + 10 * STUDY.trait("trait")}
    )
    moved, table = fit.model.fit(study, seed=2).tidy(), fit.tidy()
    back = {"tau": (origin, unit), "sigma": (0, unit), "sd(tau)": (0, unit), "tau~trait": (0, unit / 10)}
    for name in ["phi1", "delta", "sd(phi2)", "cor(phi1,tau)", *back]:
        shift, scale = back.get(name, (0, 1))
        assert (
            abs((moved["estimate"][name] - shift) / scale - table["estimate"][name]) < 0.2 * table["sd"][name]
        )
        assert moved["sd"][name] / scale == pytest.approx(table["sd"][name], rel=0.15)


def test_categorical_predictors_compare_with_the_first_level():
    group = np.arange(60) % 3
    frame = pd.DataFrame(
        {"id": np.repeat(np.arange(60), 80), "y": (SCORES + 6 * (group == 2)[:, None]).ravel()}
    )
    frame["group"] = np.repeat(np.array(["a", "b", "c"])[group], 80)
    table = ad.MultilevelAR("y", predictors=["group"]).fit(ad.read(frame, id="id"), seed=1).tidy()
    assert (
        misses(table, {"mu~group[b]": 0, "mu~group[c]": 6, "mu": SCORES.mean() + 2, "phi~group[c]": 0}) == {}
    )


def test_priors_are_set_in_the_units_of_the_data():
    priors = {"tau": ad.Normal(17, 0.001), "phi2~trait": "normal(0.05, 0.0001)", "sd(phi1)": ad.HalfT(1e-4)}
    table = ad.MultilevelTAR("y", predictors=["trait"], priors=priors).fit(STUDY, seed=1, draws=500).tidy()
    assert table["estimate"][["tau", "phi2~trait", "sd(phi1)"]].tolist() == pytest.approx(
        [17, 0.05, 0], abs=2e-3
    )


def test_a_run_that_hits_its_cap_says_so_and_on_what(monkeypatch):
    monkeypatch.setattr(sampler, "CAP_RANGE", (1000, 1000))
    fit = ad.MultilevelTAR("y").fit(STUDY, seed=1, chains=1)
    assert not fit.converged and fit.state_dependence().verdict == "undetermined"
    text = " ".join(fit.summary().split())
    assert (
        "NOT CONVERGED" in text
        and "stopped at its cap" in text
        and "ESS" in fit.state_dependence().reasons[0]
    )


def test_trend_cycle_and_student_tails_are_recovered():
    scores = tar_scores(shocks=lambda rng, n: rng.standard_t(4, n))
    day, beep = np.divmod(np.arange(80), 8)
    frame = pd.DataFrame(
        {"id": np.repeat(np.arange(60), 80), "day": np.tile(day + 1, 60), "beep": np.tile(beep + 1, 60)}
    )
    angle = 2 * np.pi * ad.read(frame.assign(y=0.0), id="id", day="day", beep="beep").day_phase[:80]
    frame["y"] = (scores - 0.3 * (day + beep / 8 - 79 / 16) + 1.5 * np.cos(angle)).ravel()
    study = ad.read(frame, id="id", day="day", beep="beep", nights="bridge")
    table = ad.MultilevelTAR("y", trend=True, cycles=["day"], innovations="student").fit(study, seed=1).tidy()
    assert misses(table, TRUTH | {"trend": -0.3, "day_cos": 1.5, "day_sin": 0, "df": 4}) == {}


@pytest.mark.parametrize("scores", [np.maximum(SCORES, 12), np.clip(2 * np.round(SCORES / 2), 12, 20)])
def test_persons_on_the_floor_or_constant_do_not_distort_the_rest(scores):
    odd = np.vstack([scores, np.full((2, 80), 12.0), np.full((2, 80), 16.0)])
    plain, mixed = (ad.MultilevelTAR("y").fit(as_study(each), seed=1) for each in (scores, odd))
    assert mixed.converged and mixed.persons()["id"].nunique() == 64
    expected = plain.tidy()["estimate"][["phi1", "phi2", "sigma", "sd(log_sigma)"]]
    assert misses(mixed.tidy(), expected.to_dict(), sds=0.5) == {}


def test_simulation_is_recovered_and_takes_a_fits_own_table(fit):
    model = ad.MultilevelTAR("y", scale=(1, 7), scores="intervals")
    truth = {"tau": 2.5, "phi1": 0.5, "phi2": 0.1, "sigma": 1.2, "sd(tau)": 0.8, "sd(phi1)": 0.1}
    study = model.simulate(truth, (80, 80), seed=1)
    assert set(study.scores("y")) == set(range(1, 8))
    assert misses(model.fit(study, seed=1).tidy(), truth) == {}
    for again in (fit.model.simulate(fit.tidy()["estimate"].to_dict(), STUDY, seed=1), fit.simulate(seed=1)):
        assert (
            misses(fit.model.fit(again, seed=1).tidy(), fit.tidy()["estimate"][list(TRUTH)].to_dict()) == {}
        )


def test_predictive_checks_pass_for_the_true_model_and_catch_skew(fit):
    assert fit.predictive_checks()["p_value"].between(0.01, 0.99).all()
    skewed = np.maximum(tar_scores(shocks=lambda rng, n: rng.exponential(size=n) - 1), 12.5)
    checks = ad.MultilevelTAR("y").fit(as_study(skewed), seed=1).predictive_checks()
    assert checks["observed"]["floor share"] == np.mean(skewed == 12.5)
    assert checks["observed"]["skew"] > checks["upper"]["skew"]


def test_a_saved_fit_comes_back_whole_and_holds_no_other_column(tmp_path):
    model = ad.MultilevelTAR("y", priors={"phi1": ad.Normal(0, 0.5)}, scale=(12, 40))
    fit = model.fit(as_study(np.maximum(SCORES[:20], 12), diagnosis=SCORES[:20]), seed=1)
    summary = fit.summary()
    fit.save(tmp_path / "fit.nc")
    loaded = ad.load(tmp_path / "fit.nc")
    assert loaded.model == model and loaded.summary() == summary
    assert json.dumps(loaded.to_dict(), allow_nan=False) == json.dumps(fit.to_dict())
    pd.testing.assert_frame_equal(loaded.persons(), fit.persons())
    pd.testing.assert_frame_equal(loaded.predictive_checks(), fit.predictive_checks())
    assert b"diagnosis" not in (tmp_path / "fit.nc").read_bytes()


def test_damaged_foreign_and_newer_files_are_refused(fit, tmp_path, monkeypatch):
    path = tmp_path / "fit.nc"
    fit.save(path)
    path.write_bytes(path.read_bytes()[:5000])
    xr.Dataset({"x": [1]}).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
    for name in ("fit.nc", "other.nc"):
        with pytest.raises(ad.StorageError, match="damaged, or is not a fit"):
            ad.load(tmp_path / name)
    with monkeypatch.context() as patch:
        patch.setattr("affectdyn.results.storage.FORMAT_VERSION", 99)
        fit.save(path)
    with pytest.raises(ad.StorageError, match="newer affectdyn"):
        ad.load(path)


def test_a_failed_write_leaves_the_earlier_file(fit, tmp_path, monkeypatch):
    def fill_the_disk(tree, path, **options):
        Path(path).write_bytes(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "fit.nc").write_bytes(b"earlier")
    monkeypatch.setattr(xr.DataTree, "to_netcdf", fill_the_disk)
    with pytest.raises(ad.StorageError, match="No space left"):
        fit.save(tmp_path / "fit.nc")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: ad.MultilevelTAR("y").fit(as_study(SCORES[:3])), "3 persons.*needs 5"),
        (lambda: ad.MultilevelTAR("y").fit(as_study(1.0 * (SCORES > 15))), "only the values 0 and 1"),
        (lambda: ad.MultilevelTAR("y").fit(as_study(SCORES[:, :1])), "0 usable pairs"),
        (lambda: ad.MultilevelTAR("y").fit(pd.DataFrame()), "affectdyn.read"),
        (lambda: ad.MultilevelTAR("y").fit(STUDY, chains=0), "chains=0"),
        (lambda: ad.MultilevelTAR("y").fit(STUDY, draws=10**7), "too many to store"),
        (
            lambda: ad.MultilevelTAR("y", priors={"phi": "normal(0, 1)"}).fit(STUDY),
            "takes normal priors on tau",
        ),
        (lambda: ad.MultilevelTAR("y", cycles=["day"]).fit(STUDY), "time within a day"),
        (lambda: ad.MultilevelTAR("y", covariates=["trait"]).fit(STUDY), "use it as a predictor"),
        (lambda: ad.MultilevelTAR("y", preset="classic", regimes=3), "classic"),
        (lambda: ad.MultilevelTAR("y", hysteresis=True, regimes=3), "hysteresis"),
        (lambda: ad.MultilevelTAR("y", influence="state-dependent"), "second outcome"),
        (lambda: ad.MultilevelTAR("y", threshold_variable="y"), "names an outcome"),
        (lambda: ad.MultilevelTAR("y", delay=0), "delay=0"),
        (lambda: ad.MultilevelTAR("y").simulate(TRUTH | {"delta": 0.1}, (9, 9)), "make it 0.3"),
        (lambda: ad.MultilevelTAR("y").simulate(TRUTH | {"sd(delta)": 0.1}, (9, 9)), "SDs of phi2 and phi1"),
        (lambda: ad.MultilevelTAR("y", preset="classic").fit(as_study(1e4 * SCORES)), "rescale"),
        (lambda: ad.MultilevelTAR("y", regimes=5, order=7).fit(STUDY), "41 random effects"),
        (lambda: ad.MultilevelTAR("y", order=[1, 2, 3]), "one for each of 2 regimes"),
        (lambda: ad.MultilevelAR("y").fit(STUDY, draws=10).state_dependence(), "fit a threshold model"),
        (lambda: ad.MultilevelAR("y").simulate({"mu": 0, "phi": 1.2, "sigma": 1}, (9, 9)), "explode"),
        (lambda: ad.MultilevelAR("y").simulate({"mu": 0, "phi": 0, "sigma": 1, "sd(x)": 1}, (9, 9)), "sd"),
        (lambda: ad.MultilevelAR("y").simulate({"mu": 0, "phi": 0}, (9, 9)), "value for sigma"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(attempt, message):
    with pytest.raises(ad.AffectdynError, match=message):
        attempt()
