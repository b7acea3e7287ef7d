"""The Play tab draws the model that its sliders describe."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from views.fits import drawn

from affectdyn.analysis.display import teaching
from affectdyn.errors import ModelError
from affectdyn.explorer.scenes import SCENES


def draw(key, values, length=2000):
    return SCENES[key].draw(dict(zip(SCENES[key].sliders, values, strict=True)), length, 1)


def test_the_four_teaching_cases():
    cases = [(2, 3.5, 0.4, 0.4), (2, 2, 0.2, 0.6), (2, 2, 0.6, 0.2), (2, 4, 0.6, 0.2)]
    for preset, (c1, c2, phi1, phi2) in zip(SCENES["setar"].presets.values(), cases, strict=True):
        low, high = drawn(draw("setar", preset).axes[1], "True line")
        assert_allclose([np.polyfit(*low.T, 1), np.polyfit(*high.T, 1)], [[phi1, c1], [phi2, c2]])
        assert low[1, 0] == high[0, 0] == 4


def test_variances_are_variances():
    low, high = draw("setar", (2, 2, 0.5, 0.5, 0.25, 4, 4)).axes[1].lines[:2]
    assert_allclose([np.var(x.get_ydata() - 0.5 * x.get_xdata()) for x in (low, high)], [0.25, 4], rtol=0.15)


def test_hysteresis_colours_the_regime_that_was_simulated():
    values = {"intercept1": 2, "intercept2": 3, "phi1": 0.4, "phi2": 0.4, "tau1": 3, "tau2": 5.5, "sigma": 1}
    track = teaching.switching(values, 20_000, 1)
    for regime, line in enumerate(track.lines):
        previous, present = track.pairs_in(regime)
        assert abs((present - line.at(previous))[(previous > 3) & (previous < 5.5)].mean()) < 0.05
    with pytest.raises(ModelError, match="lower threshold"):
        draw("hysteresis", (2, 3, 0.4, 0.4, 6, 5, 1))


def test_the_floor_cuts_scores_off():
    figure = draw("equilibrium", (0.4, 0.4, 4, 1, 4))
    scores = np.vstack(drawn(figure.axes[0], "Regime"))[:, 1]
    assert scores.min() == 4 and np.mean(scores == 4) == pytest.approx(0.5, abs=0.05)
    assert "is not possible" in draw("equilibrium", (0.4, 0.4, 0, 0.1, 8)).caption


def test_the_varmax_is_the_discounting_model():
    along, events, _ = draw("discounting", (5, 2, 0.8, 0.5), 100).axes
    assert_allclose(drawn(along, "Discounting"), drawn(along, "VARMAX"))
    assert_allclose([line.get_ydata() for line in events.lines], [2 * 0.8 ** np.arange(16)] * 2)
