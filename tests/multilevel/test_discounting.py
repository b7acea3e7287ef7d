import numpy as np
import pytest
from multilevel.studies import misses
from scipy.signal import lfilter

import affectdyn as ad

MODEL = ad.MultilevelDiscounting("y", inputs=["win", "loss"], predictors=["trait"])


def trials(decays=(0.6, 0.6), persons=60, length=120):
    rng, trait = np.random.default_rng(0), np.linspace(-1, 1, persons)
    win, loss = rng.exponential(10, (2, persons, length))
    y = rng.normal(50, 5, (persons, 1)) + 4 * rng.normal(size=win.shape)
    for x, weight, decay in zip((win, loss), (0.3, -0.5), decays, strict=True):
        own = 1 / (1 + (1 / decay - 1) * np.exp(-0.5 * trait))
        y += weight * np.array([lfilter([1], [1, -g], row) for g, row in zip(own, x, strict=True)])
    y[:, np.arange(length) % 3 > 0] = np.nan
    return {"y": y, "win": win, "loss": loss}, {"trait": trait}


def test_unrated_trials_count_and_a_trait_moves_the_decay(tmp_path):
    columns, traits = trials()
    fit = MODEL.fit(ad.Study.from_arrays(columns, traits=traits), seed=1)
    truth = {"alpha": 50, "b(win)": 0.3, "b(loss)": -0.5, "gamma": 0.6, "logit_gamma~trait": 0.5, "sigma": 4}
    assert fit.converged and misses(fit.tidy(), truth | {"half_life": np.log(0.5) / np.log(0.6)}) == {}
    fit.save(tmp_path / "fit.nc")
    assert ad.load(tmp_path / "fit.nc").summary() == fit.summary()
    assert fit.predictive_checks()["p_value"].between(0.01, 0.99).all()
    again = MODEL.simulate(fit.tidy()["estimate"].to_dict(), fit.study, seed=2)
    assert misses(MODEL.fit(again, seed=1).tidy(), truth, sds=5) == {}


def test_a_decay_for_each_input():
    columns, traits = trials((0.3, 0.8))
    model = ad.MultilevelDiscounting("y", inputs=["win", "loss"], predictors=["trait"], decay_per_input=True)
    table = model.fit(ad.Study.from_arrays(columns, traits=traits), seed=1).tidy()
    assert misses(table, {"gamma(win)": 0.3, "gamma(loss)": 0.8}) == {}


def test_missing_and_collinear_inputs_are_refused():
    columns, traits = trials()
    with pytest.raises(ad.DataError, match="collinear"):
        MODEL.fit(ad.Study.from_arrays(columns | {"loss": 2 * columns["win"]}, traits=traits))
    columns["win"][3, 10] = np.nan
    with pytest.raises(ad.DataError, match="Person '4': Input 'win' is missing on trial 11"):
        MODEL.fit(ad.Study.from_arrays(columns, traits=traits))


def test_the_gambling_data_converge(shared):
    study = ad.read(shared / "data/trials/vanhasbroeck2021_gamble.csv", id="person", time="trial")
    fit = ad.MultilevelDiscounting("happiness", inputs=["cr", "ev", "rpe"]).fit(study, seed=1)
    assert fit.converged and fit.tidy()["lower"]["b(rpe)"] > 0
    assert any(note.startswith("Person '41': Trimmed 60") for note in fit.notes)
