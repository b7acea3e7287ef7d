"""Which scores count as adjacent, against the definition."""

import numpy as np
import pandas as pd
import pytest
from data.diaries import BY_BEEP, assert_same, diary, pairs, said, stamps, timed
from hypothesis import given, settings
from hypothesis import strategies as st

import affectdyn as ad

occasions = st.tuples(
    st.sampled_from(["7", "007", "a"]), st.integers(1, 2), st.integers(1, 4), st.integers(1, 3)
)


def frame_of(keys):
    """Each score is its row's number, so that a pair of scores names two rows."""
    return pd.DataFrame(keys, columns=["id", "period", "day", "beep"]).assign(mood=np.arange(len(keys)) + 0.5)


@settings(max_examples=120)
@given(st.lists(occasions, unique=True, max_size=40), st.sampled_from(["break", "bridge", "gap"]))
def test_pairs_are_exactly_the_adjacent_beeps(drawn, nights):
    keys = [("z", 1, 1, 1), ("z", 1, 1, 3), ("z", 1, 2, 1), *drawn]
    study = ad.read(frame_of(keys), period="period", nights=nights, night_length=2, **BY_BEEP)
    row = {key: at + 0.5 for at, key in enumerate(keys)}
    expected = []
    for person, period, day, beep in keys:
        overnight = beep == 3 and nights == "bridge"
        following = (person, period, day + 1, 1) if overnight else (person, period, day, beep + 1)
        if following in row:
            expected.append((person, row[person, period, day, beep], row[following]))
    assert sorted(pairs(study)) == sorted(expected)
    assert sorted(study.scores("mood")[~np.isnan(study.scores("mood"))]) == sorted(row.values())


@settings(max_examples=60)
@given(st.lists(occasions, unique=True, min_size=1, max_size=30), st.randoms(use_true_random=False))
def test_row_order_copies_and_a_round_trip_change_nothing(keys, random):
    frame = frame_of(keys)
    study = ad.read(frame, period="period", **BY_BEEP)
    order = [*range(len(keys)), *random.choices(range(len(keys)), k=3)]
    random.shuffle(order)
    assert_same(study, ad.read(frame.iloc[order], period="period", **BY_BEEP))
    back = study.to_frame()
    roles = {role: role for role in ("id", "period", "day", "beep", "time") if role in back}
    assert pairs(ad.read(back, **roles)) == pairs(study)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(-5, 12)), unique=True, min_size=1, max_size=10))
def test_counted_occasions_are_adjacent_when_one_apart(keys):
    row = {key: at + 0.5 for at, key in enumerate(keys)}
    study = ad.read(pd.DataFrame(keys, columns=["id", "t"]).assign(mood=row.values()), id="id", time="t")
    expected = [(who, row[who, t], row[who, t + 1]) for who, t in keys if (who, t + 1) in row]
    assert sorted(pairs(study)) == sorted(expected)


@settings(max_examples=40)
@given(st.integers(0, 10_000), st.integers(-12, 12), st.sampled_from(["break", "bridge"]))
def test_timestamps_give_the_pairs_of_beeps_whatever_the_clock_zone(seed, shift, nights):
    frame = diary(days=16, seed=seed).dropna()
    jitter = np.random.default_rng(seed).integers(-600, 600, len(frame))
    when = stamps(frame) + pd.to_timedelta(shift * 3600 + jitter, unit="s")
    study = ad.read(timed(frame, when), id="id", time="when", nights=nights)
    assert pairs(study) == pairs(ad.read(frame, nights=nights, **BY_BEEP))


def test_a_filled_night_has_as_many_occasions_as_fit_in_it():
    frame = diary(persons=1, days=2)
    study = ad.read(timed(frame, stamps(frame)), id="id", time="when", nights="gap")
    np.testing.assert_allclose(study.elapsed * 24, np.arange(12) * 3, atol=1e-6)
    assert np.isnan(study.hours[4:8]).all() and np.isnan(study.scores("mood")[4:8]).all()
    assert study.run_start.sum() == 1 and said(study, "step of 3 hours")
    assert_same(study.with_nights("break"), ad.read(frame, **BY_BEEP))


def test_beep_numbers_alone_cannot_fill_a_night():
    with pytest.raises(ad.DataError, match="night_length"):
        ad.read(diary(), nights="gap", **BY_BEEP)


def test_beeps_that_count_on_through_the_days():
    frame = diary()
    running = frame.assign(beep=(frame["day"] - 1) * 4 + frame["beep"]).dropna()
    for nights in ("break", "bridge"):
        assert pairs(ad.read(running, nights=nights, **BY_BEEP)) == pairs(
            ad.read(frame, nights=nights, **BY_BEEP)
        )


@pytest.mark.parametrize("frequency", ["D", "7D", "MS"])
def test_dates_at_any_regular_distance_with_one_skipped(frequency):
    frame = pd.DataFrame(
        {"on": pd.date_range("2024-01-01", periods=15, freq=frequency), "mood": np.arange(15.0)}
    )
    study = ad.read(frame.drop(index=6), time="on")
    np.testing.assert_array_equal(study.scores("mood"), np.where(frame.index == 6, np.nan, frame["mood"]))
    assert study.nights is None and study.day_phase is None and study.week_phase[0] == 0


def test_phases_and_elapsed_time():
    frame = diary(persons=1, days=2)
    by_beep = ad.read(frame, **BY_BEEP)
    assert by_beep.day_phase.tolist() == [0, 0.25, 0.5, 0.75] * 2
    assert by_beep.elapsed.tolist() == [at / 4 for at in range(8)] and by_beep.elapsed_unit == "days"
    by_clock = ad.read(frame.assign(when=stamps(frame)).drop(index=[0, 6]), time="when", **BY_BEEP)
    np.testing.assert_allclose(by_clock.day_phase * 24, [9, 12, 15, 18] * 2)
    np.testing.assert_allclose(by_clock.week_phase[[0, 4]] * 7, [9 / 24, 1 + 9 / 24])
    assert np.isnan(by_clock.hours).nonzero()[0].tolist() == [0, 6]


def test_answers_around_the_clock_have_no_nights():
    frame = pd.DataFrame(
        {"when": pd.date_range("2024-01-01", periods=60, freq="4h"), "mood": np.arange(60.0)}
    )
    study = ad.read(frame, time="when")
    assert study.nights is None and len(pairs(study)) == 59 and said(study, "around the clock")


def test_counts_in_steps_and_times_that_are_no_counts():
    frame = pd.DataFrame({"t": np.arange(20) * 0.5, "mood": np.arange(20.0)}).drop(index=4)
    assert len(pairs(ad.read(frame, time="t"))) == 17
    frame["t"] = np.cumsum(np.random.default_rng(0).integers(80, 120, 19))
    with pytest.raises(ad.DataError, match=r"does not count occasions.*--step"):
        ad.read(frame, time="t")
    assert len(pairs(ad.read(frame, time="t", step=100))) == 18


def test_row_order_does_not_reach_across_a_filtered_row():
    frame = pd.DataFrame({"mood": [1.0, 2, 3, 4], "ok": [1, 1, 0, 1]})
    study = ad.read(frame, where={"ok": 1})
    assert pairs(study) == [("1", 1, 2)] and said(study, "no way to tell nights")


@pytest.mark.parametrize(
    ("columns", "roles", "cause"),
    [
        ({"t": [1, 2, 3, 1_709_370_000]}, {"time": "t"}, "above the limit"),
        ({"t": [1, 2, 3, 1e30]}, {"time": "t"}, "above the limit"),
        ({"d": [364, 365, 1, 2]}, {"day": "d"}, "day of the year"),
        (
            {"d": [1, 1, 2, 2], "b": [900, 1200, 900, 1200]},
            {"day": "d", "beep": "b"},
            "does not count the beeps",
        ),
        ({"t": ["09:00", "12:00", "10:00", "13:00"]}, {"time": "t"}, "go back"),
        ({"subject": [1, 1, 2, 2]}, {}, "--id subject"),
    ],
)
def test_designs_that_would_be_misread_are_refused(columns, roles, cause):
    with pytest.raises(ad.DataError, match=cause):
        ad.read(pd.DataFrame(columns).assign(mood=[1.0, 2, 3, 4]), **roles)
