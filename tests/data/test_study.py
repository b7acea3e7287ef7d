import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from data.diaries import BY_BEEP, assert_same, diary, said, stamps

import affectdyn as ad


@pytest.fixture
def study():
    frame = diary().assign(secret="private words")
    frame["place/time"] = pd.Categorical(np.where(frame["beep"] == 2, "work", "home"), ["work", "home"])
    persons = pd.DataFrame({"id": ["p0", "p1", "p3"], "arm": ["b", "a", "b"]})
    return ad.read(frame.assign(when=stamps(frame)).drop(index=3), time="when", persons=persons, **BY_BEEP)


def test_scores_are_cached_and_cannot_be_changed(study):
    assert study.scores("mood") is study.scores("mood")
    for array in (study.scores("mood"), study.offsets, study.run_start, study.elapsed, study.day_phase):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_labels_keep_a_declared_order(study):
    codes, levels = study.labels("place/time")
    assert levels == ("work", "home") and codes[:4].tolist() == [1, 0, 1, -1]
    assert not study.is_numeric("place/time") and study.is_numeric("mood")


def test_persons_and_their_removal(study):
    np.testing.assert_array_equal(study.person("p2").scores("mood"), study.scores("mood")[40:60])
    rest = study.without(["p1"], "moved house")
    assert rest.ids == ("p0", "p2", "p3") and rest.notes[-1] == "Dropped 1 person ('p1'): moved house."
    assert_same(rest.person("p2"), study.person("p2"))
    assert list(rest.trait("arm").cat.categories) == ["b"]
    with pytest.raises(ad.DataError, match="No person is left"):
        study.without(study.ids, "all of them")


def test_person_filters_apply_to_the_outcome():
    frame = pd.DataFrame({"id": np.repeat(list("abcd"), 3), "other": np.arange(12)})
    frame["mood"] = [1, 2, 3, 2, 2, 2.1, 1, np.nan, 5, np.nan, np.nan, np.nan]
    study = ad.read(frame, id="id", min_scores=3, min_sd=0.1)
    assert study.for_outcomes(["other"]).ids == tuple("abcd")
    chosen = study.for_outcomes(["mood"])
    assert chosen.ids == ("a",)
    assert all(said(chosen, words) for words in ("('d'): no score", "('c'): fewer", "('b'): an SD"))


@pytest.mark.parametrize("nights", ["break", "gap"])
def test_netcdf_loses_nothing_and_leaks_nothing(study, nights, tmp_path):
    study = study.with_scores({"new": np.arange(80)}).with_nights(nights).without(["p0"], "pilot")
    kept = study.keep(["mood", "trait", "arm", "place/time", "new"])
    kept.to_dataset().to_netcdf(tmp_path / "study.nc", engine="h5netcdf")
    assert b"private words" not in (tmp_path / "study.nc").read_bytes()
    back = ad.Study.from_dataset(xr.load_dataset(tmp_path / "study.nc", engine="h5netcdf"))
    assert back.notes == kept.notes and set(back.columns) == set(kept.columns)
    for rule in ("break", "bridge", "gap"):
        one, other = back.with_nights(rule), kept.with_nights(rule)
        assert_same(one, other, ["mood", "new"])
        for name in ("elapsed", "day_phase", "week_phase", "hours"):
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
        np.testing.assert_equal(one.labels("place/time"), other.labels("place/time"))
    for name in ("trait", "arm"):
        pd.testing.assert_series_equal(back.trait(name), kept.trait(name))


def test_a_saved_study_with_wrong_offsets_is_refused(study):
    dataset = study.to_dataset()
    with pytest.raises(ad.DataError, match="damaged"):
        ad.Study.from_dataset(dataset.assign(offsets=dataset["offsets"] * 2))


def test_frames_and_pickles_read_back(study):
    back = ad.read(study.to_frame(), **BY_BEEP)
    assert_same(back, study)
    assert back.trait("arm").dropna().to_dict() == study.trait("arm").dropna().to_dict()
    assert_same(pickle.loads(pickle.dumps(study)), study)


def test_from_arrays():
    matrix = np.arange(6.0).reshape(2, 3)
    study = ad.Study.from_arrays({"y": matrix}, run_start=[0, 0, 1, 0, 0, 0], traits={"x": [0.5, 999]})
    matrix[0, 0] = 9
    assert study.ids == ("1", "2") and study.offsets.tolist() == [0, 3, 6] and study.scores("y")[0] == 0
    assert study.run_start.nonzero()[0].tolist() == [0, 2, 3] and study.trait("x").tolist() == [0.5, 999]
    assert study.with_scores({"y": np.ones(6)}).person(2).scores("y").tolist() == [1, 1, 1]
    assert_same(ad.read(study.to_frame(), id="id", period="period", time="time"), study, ["y"])


@pytest.mark.parametrize(
    "wrong",
    [{"offsets": [0, 2, 2, 4]}, {"ids": ["a", "b"]}, {"run_start": [True]}, {"traits": {"x": [1, 2]}}],
)
def test_arrays_that_do_not_fit_together(wrong):
    with pytest.raises(ad.DataError, match=f"(?i){next(iter(wrong)).rstrip('s')}"):
        ad.Study.from_arrays({"y": np.ones(4)}, **wrong)
