import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import affectdyn as ad
from affectdyn.models.scale import Scale

NORMAL = np.random.default_rng(0).normal(size=2000)


@pytest.mark.parametrize(
    ("values", "kind", "floor", "ceiling"),
    [
        (NORMAL, "exact", -np.inf, np.inf),
        (np.maximum(NORMAL, -0.5), "censored", -0.5, np.inf),
        (np.clip(np.round(80 + 25 * NORMAL), 0, 100), "censored", -np.inf, 100),
        (np.clip(np.round(2 + NORMAL), 1, 5), "intervals", 1, 5),
        (np.clip(np.round(6 + 3 * NORMAL), 3, 21) / 3, "censored", 1, np.inf),  # the mean of three items
        (np.round(np.clip(np.round(6 + 2 * NORMAL), 3, 9) / 3, 2), "intervals", 1, 3),  # thirds, typed as .33
        (np.append(NORMAL[:60], [-9] * 4), "exact", -np.inf, np.inf),  # only a handful are tied
    ],
)
def test_treatment_follows_from_the_data(values, kind, floor, ceiling):
    scale = Scale.of(np.append(values, np.nan))
    assert (scale.kind, scale.floor, scale.ceiling) == (kind, floor, ceiling)


def test_unused_categories_and_stated_ends_are_kept():
    assert Scale.of(np.array([1.0, 2, 5])).categories == (1, 2, 3, 4, 5)
    lower, upper = Scale.of(np.array([2.0, 3, 4]), ends=(1, 7)).bounds(np.array([2.0, 4]))
    assert (lower.tolist(), upper.tolist()) == ([1.5, 3.5], [2.5, 4.5])


def test_scores_outside_a_stated_scale_are_refused():
    with pytest.raises(ad.DataError, match=r"'mood'.*outside the scale 1 to 5 \(9\)"):
        Scale.of(np.array([1.0, 2, 9]), ends=(1, 5), name="mood")


@given(
    st.lists(st.floats(-20, 20), min_size=1),
    st.sampled_from([Scale(), Scale("censored", -1, 2.5), Scale("intervals", 0, 4, (0, 1, 2, 4))]),
)
def test_a_latent_value_lies_within_the_bounds_of_its_score(latent, scale):
    latent = np.array([*latent, np.nan])
    lower, upper = scale.bounds(scale.observe(latent))
    assert ((lower <= latent) & (latent <= upper))[:-1].all()
    assert (lower[-1], upper[-1]) == (-np.inf, np.inf)
