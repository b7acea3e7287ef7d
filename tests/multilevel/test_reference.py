"""The classic preset against posteriors from NumPyro, which were cross-checked with JAGS."""

import json

import numpy as np
import pytest

import affectdyn as ad

MODELS = {
    "ar_basic": ad.MultilevelAR("y", preset="classic"),
    "tar_basic": ad.MultilevelTAR("y", preset="classic"),
    "tar_diary": ad.MultilevelTAR("y", preset="classic", predictors=["neuroticism"]),
    "tar_dyads": ad.MultilevelTAR(["husband", "wife"], preset="classic"),
}


def assert_agrees(row, known, name):
    error = np.hypot(known["mcse_mean"], row["sd"] / np.sqrt(row["ess"]))
    assert abs(row["estimate"] - known["mean"]) < 4 * error, name
    # The Monte Carlo error of an SD is sd / sqrt(2 ESS) for a normal posterior; skewed ones need more.
    assert abs(row["sd"] / known["sd"] - 1) < 5 * np.sqrt(0.5 / row["ess"] + 0.5 / known["ess_bulk"]), name


@pytest.mark.parametrize("case", MODELS)
def test_classic_preset_agrees_with_independent_samplers(shared, case):
    reference = json.loads((shared / "reference/multilevel.json").read_text())["models"][case]
    study = ad.read(shared / reference["data"], id="id", time="time")
    fit = MODELS[case].fit(study, seed=1, draws=8000)
    table, persons = fit.tidy(), fit.persons(diagnostics=True).set_index(["id", "parameter"])
    for name, known in reference["population"].items():
        assert_agrees(table.loc[name], known, name)
    for person, effects in reference["persons"].items():
        for name, known in effects.items():
            assert_agrees(persons.loc[person, name], known, (person, name))
