"""Continuous time, smooth transitions, measurement error and person outcomes, as users meet them."""

import json

import numpy as np
import pandas as pd
import pytest
from multilevel.plain import bent_transition
from multilevel.studies import as_study, misses, tar_scores

import affectdyn as ad
from affectdyn.cli import main
from studies.continuous_time import at_random_beeps, finely, random_beeps

OU, BENT = ad.MultilevelOU, ad.MultilevelThresholdOU
SHORT = {"seed": 1, "chains": 2, "draws": 400, "warmup": 300}


@pytest.fixture(scope="module")
def bent():
    return BENT("y").fit(at_random_beeps((1, 3), persons=32, seed=1), seed=1)


def test_both_half_lives_are_recovered_from_a_fine_simulation(bent, tmp_path):
    assert misses(bent.tidy(), {"half_life1": 1, "half_life2": 3, "delta": np.log(3), "sigma": 10}) == {}
    assert bent.state_dependence().verdict == "state-dependent"
    assert "the half-life is" in str(bent)
    bent.report(tmp_path / "report.html")
    assert "Oravecz, Z." in (tmp_path / "report.html").read_text()


def test_inertia_follows_from_the_half_life_at_any_interval(bent):
    table, half_life = bent.inertia([0.5, 24]), bent.draws["half_life2"].to_numpy()
    assert table["estimate"][0.5, "phi2"] == pytest.approx(np.mean(0.5 ** (0.5 / half_life)))
    with pytest.raises(ad.ModelError, match="positive number"):
        bent.inertia(0)


def test_a_pilot_in_hours_plans_a_study_in_prompts(bent):
    planned = ad.simulate(ad.Population.of(bent), persons=60, days=12, seed=1)
    inertias = [fit.tidy()["estimate"][["phi1", "phi2"]] for fit in (bent, BENT("y").fit(planned, **SHORT))]
    np.testing.assert_allclose(*inertias, atol=0.1)


@pytest.mark.parametrize("gap", [0.3, 1, 3, 10])
def test_the_threshold_transition_is_close_to_a_fine_simulation(gap):
    rates, start = np.log(2) / np.array([0.5, 2]), np.linspace(-1.5, 2.5, 5)
    ends = finely(np.tile(start, (8000, 1)), gap, *rates, 1.0, np.random.default_rng(0), 200)
    mean, sd = bent_transition(start, gap, *rates, np.sqrt(rates.prod()))
    np.testing.assert_allclose((mean - ends.mean(axis=0)) / sd, 0, atol=0.08)
    np.testing.assert_allclose(sd, ends.std(axis=0), rtol=0.12)


def test_a_linear_process_at_random_beeps_gets_no_verdict_of_state_dependence():
    fit = BENT("y").fit(at_random_beeps((2, 2), persons=16, seed=2), seed=1)
    assert fit.state_dependence().verdict == "no evidence"


def test_the_unit_of_time_does_not_change_the_answer():
    frame = random_beeps((2, 2), persons=16, seed=3)
    hours = (frame["time"] - frame["time"].min()) / pd.Timedelta(hours=1)
    by_clock, by_number = (
        OU("y").fit(ad.read(x, id="id", time="time", **more), **SHORT).tidy().loc["half_life"]
        for x, more in ((frame, {}), (frame.assign(time=hours * 60), {"step": 90}))
    )
    assert by_number["estimate"] / 60 == pytest.approx(by_clock["estimate"], abs=by_clock["sd"] / 2)


def test_two_answers_at_one_instant_are_refused():
    frame = random_beeps((2, 2), persons=6, seed=0)
    frame["day"], frame["beep"] = (
        frame["time"].dt.day,
        frame.groupby(["id", frame["time"].dt.day]).cumcount() + 1,
    )
    frame.iloc[3, frame.columns.get_loc("time")] = frame["time"].iloc[2]
    with pytest.raises(ad.DataError, match="Answers 3 and 4 of person '0' were given at one instant"):
        OU("y").fit(ad.read(frame, id="id", time="time", day="day", beep="beep"))


SPREAD = {"sd(mu)": 1, "sd(log_sigma)": 0.2}
RECOVERED = {
    OU(["y", "z"]): {"y.mu": 3, "z.mu": 0, "y.sigma": 1, "z.sigma": 2, "y.half_life": 1, "z.half_life": 3}
    | {"innovation_cor(y,z)": 0.5, "sd(y.mu)": 1, "sd(z.log_half_life)": 0.3},
    OU("y", measurement_error=True): {"mu": 3, "sigma": 1, "half_life": 3, "error_sd": 0.6} | SPREAD,
    ad.MultilevelAR("y", measurement_error=True): {"mu": 3, "sigma": 1, "phi": 0.7, "error_sd": 1} | SPREAD,
    ad.MultilevelSTAR("y"): {"tau": 3, "sigma": 1, "phi1": 0.1, "phi2": 0.7, "steepness": 3, "sd(tau)": 1},
}


@pytest.mark.parametrize("model", RECOVERED, ids=lambda model: type(model).__name__)
def test_a_model_recovers_its_own_simulation_and_saves_it(model, tmp_path):
    fit = model.fit(model.simulate(RECOVERED[model], (32, 100), seed=1), **SHORT)
    assert misses(fit.tidy(), RECOVERED[model]) == {}
    assert fit.predictive_checks(40)["p_value"].between(0.01, 0.99).mean() > 0.7
    fit.save(tmp_path / "fit.nc")
    assert str(ad.load(tmp_path / "fit.nc")) == str(fit)


def test_ignored_measurement_error_lowers_inertia_and_modelled_error_does_not():
    scores = tar_scores((0.4, 0.8), persons=48, occasions=120)
    study = as_study(scores + np.random.default_rng(1).normal(0, 1.5, scores.shape))
    plain, noisy = (ad.MultilevelTAR("y", measurement_error=x).fit(study, **SHORT) for x in (False, True))
    assert misses(noisy.tidy(), {"phi1": 0.4, "phi2": 0.8, "error_sd": 1.5}) == {}
    assert "phi2" in misses(plain.tidy(), {"phi2": 0.8})


def test_person_outcomes_carry_the_uncertainty_of_the_effects():
    model = ad.MultilevelAR("y", predictors=["age"], person_outcomes=["later"])
    truth = {
        "mu": 0,
        "sigma": 1,
        "phi": 0.3,
        "sd(mu)": 1,
        "sd(phi)": 0.15,
        "sd(log_sigma)": 0.2,
        "phi~age": 0.01,
    }
    truth |= {"mean(later)": 10, "later~phi": 20, "later~mu": -1, "later~age": 0.3, "sd(later)": 2}
    rng = np.random.default_rng(0)
    age = rng.normal(40, 10, 400)
    full = model.simulate(
        truth, ad.Study.from_arrays({"y": np.zeros((400, 30))}, traits={"age": age}), seed=1
    )
    traits = {x: full.trait(x).mask(rng.random(400) < 0.2).to_numpy() for x in ("age", "later")}
    fit = model.fit(ad.Study.from_arrays({"y": full.scores("y").reshape(400, 30)}, traits=traits), **SHORT)
    assert len(fit.study.ids) == 400
    assert misses(fit.tidy(), truth) == {}
    assert fit.tidy()["lower"]["later~phi"] > 10
    assert "as if missing at random" in str(fit)


def test_power_for_a_person_outcome():
    model = ad.MultilevelAR("y", person_outcomes=["later"])
    truth = {"mu": 0, "sigma": 1, "phi": 0.3, "sd(mu)": 1, "later~mu": 2, "sd(later)": 1}
    truth |= {"sd(phi)": 0.2, "sd(log_sigma)": 0.3}
    analysis = ad.Analysis(model, of="later~mu", chains=1, draws=300, warmup=100)
    options = {"persons": 40, "occasions": 50, "replications": 10, "seed": 1, "workers": 1, "progress": False}
    rates = ad.power(ad.Population(model, truth), None, analysis, **options).tidy().set_index("measure")
    assert rates["rejection_rate"]["power"] == 1
    assert rates["rejection_rate"]["false alarms"] <= 0.2


def test_the_command_takes_the_options(tmp_path, capsys):
    frame = random_beeps((2, 2), persons=8, seed=0)
    frame.assign(later=frame["id"] % 5).to_csv(tmp_path / "beeps.csv", index=False)
    options = (
        "--y y --id id --time time --model multilevel-ou --measurement-error --interval 3 --no-overnight"
    )
    sampling = "--person-outcome later --draws 50 --warmup 50 --json"
    assert main(["fit", str(tmp_path / "beeps.csv"), *options.split(), *sampling.split()]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert {"half_life", "error_sd", "later~log_half_life"} <= printed["parameters"].keys()
    assert (printed["settings"]["interval"], printed["settings"]["overnight"]) == (3, False)
