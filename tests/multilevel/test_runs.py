"""Which occasions enter a model, and how."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import affectdyn as ad
from affectdyn.models.multilevel.externals import External, Externals
from affectdyn.models.multilevel.observations import observe
from affectdyn.models.multilevel.runs import GIVEN, LONGEST_GAP, SCORED, START, find_runs

NONE = Externals((), (), None)


def runs_by_hand(known, mornings, horizon, conditioned):
    found, run = [], []
    for slot in [*range(len(known)), None]:
        answered = [at for at in run if known[at]]
        if (
            slot is None
            or mornings[slot]
            or (known[slot] and answered and slot - answered[-1] > LONGEST_GAP + 1)
        ):
            needed = horizon if conditioned else 1
            opening = [at for at in answered if all(at + lag in answered for lag in range(needed))]
            kept = range(opening[0], answered[-1] + 1) if opening else []
            found += [
                (at, SCORED if n >= horizon else GIVEN if conditioned else START) for n, at in enumerate(kept)
            ]
            run = []
        run.append(slot)
    return found


@given(
    st.lists(
        st.tuples(st.booleans(), st.sampled_from([1, 1, 1, 2, 12, 13]), st.booleans()),
        min_size=1,
        max_size=20,
    ),
    st.integers(1, 3),
    st.booleans(),
)
def test_no_lag_crosses_a_night_or_a_long_gap(stretches, horizon, conditioned):
    known = np.concatenate([[answered] * length for answered, length, _ in stretches])
    mornings = np.concatenate([[new] + [False] * (length - 1) for _, length, new in stretches])
    study = ad.Study.from_arrays({"y": np.zeros(len(known))}, run_start=mornings)
    slots, kinds, _ = find_runs(study, known[:, None], NONE, horizon, conditioned)
    assert list(zip(slots, kinds, strict=True)) == runs_by_hand(known, study.run_start, horizon, conditioned)


@pytest.mark.parametrize(("lag", "start"), [(0, 2), (1, 3)])
def test_a_missing_covariate_starts_a_run_and_is_counted(lag, start):
    study = ad.Study.from_arrays({"y": np.arange(6.0)})
    externals = Externals((), (External("event", np.array([0, 1, np.nan, 1, 0, 1]), lag=lag),), None)
    _, kinds, notes = find_runs(study, np.ones((6, 1), bool), externals, 1, False)
    assert np.flatnonzero(kinds == START).tolist() == [0, start]
    assert notes == ["1 score started a new run because 'event' was missing."]


@pytest.mark.parametrize("opening", [0.25, 1.0])
def test_a_constant_person_stays_in_with_one_score(opening):
    scores = np.random.default_rng(0).normal(size=(6, 30))
    scores[2], scores[2, 0] = 0.25, opening
    data = observe(ad.MultilevelTAR("y"), ad.Study.from_arrays({"y": scores}))
    assert np.bincount(data.person).tolist() == [30, 30, 1, 30, 30, 30]
    assert data.scores[data.person == 2] == 0.25
    assert "1 person ('3') kept giving the same 'y'" in data.notes[0]
