"""Extended models against other samplers' posteriors for the same models and priors.

peers.json holds the output of numpyro_default.py and jags_events.py in benchmarks/multilevel.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.multilevel.cases import CASES, in_affectdyn

REFERENCE = json.loads(Path(__file__).with_name("peers.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_posteriors_agree_with_an_independent_sampler(case):
    model, study = in_affectdyn(case)
    table, z = model.fit(study, seed=1, draws=3000).tidy(), {}
    for name, known in REFERENCE[case]["population"].items():
        if name not in table.index:
            name = "cor({1},{0})".format(*name[4:-1].split(","))
        row = table.loc[name]
        errors = np.array([row["sd"] / np.sqrt(row["ess"]), known["sd"] / np.sqrt(known["ess"])])
        z[name] = (row["estimate"] - known["mean"]) / np.linalg.norm(errors)
        assert abs(row["sd"] - known["sd"]) < 4 * np.linalg.norm(errors), name
    assert {name: value for name, value in z.items() if abs(value) > 4} == {}
    assert np.sqrt(np.mean(np.square(list(z.values())))) < 1.5
