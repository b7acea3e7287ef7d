"""What each figure draws agrees with the fit's own numbers."""

import numpy as np
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from series.examples import MODELS, fitted
from views import fits
from views.fits import drawn

import affectdyn as ad
from affectdyn.analysis.display.multilevel import Tracks
from affectdyn.analysis.display.summaries import bin_edges, binned_means
from affectdyn.analysis.multilevel.regimes import mean_theta
from affectdyn.engines.multilevel.replay import Replay


def slope(points):
    return np.polyfit(*points.T, 1)[0]


def test_series_colours_each_score_by_the_previous_one():
    fit = fits.multilevel()
    axes = fit.plot.series("7").axes[0]
    scores = fit.study.person("7").scores("sad")
    tau = fit.persons().set_index(["id", "parameter"]).at[("7", "tau"), "estimate"]
    assert_allclose(drawn(axes, "Threshold")[0][:, 1], tau, rtol=1e-6)
    for regime, inside in enumerate([scores[:-1] < tau, scores[:-1] >= tau], start=1):
        (points,) = drawn(axes, f"Regime {regime}")
        assert_allclose(points, np.column_stack([np.arange(2, 81), scores[1:]])[inside])
        assert_allclose(drawn(axes, f"Mean of regime {regime}")[0][:, 1], np.nanmean(scores[1:][inside]))
    assert drawn(axes, "No regime")[0][:, 0].tolist() == [1, 12]


def test_no_line_crosses_a_night():
    x, _ = fitted("tar").plot.series().axes[0].lines[0].get_data()
    joined = x[1:][np.isfinite(x[1:] + x[:-1])]
    assert len(joined) == 240 - 12
    assert (joined % 20 != 1).all()


def test_regime_densities_hold_their_share_of_the_scores():
    fit = fitted("external", gaps=False)
    areas = [np.trapezoid(*line.get_data()) for line in fit.plot.series().axes[1].lines]
    assert_allclose(areas, [1, *np.bincount(fit.solution.regimes[:, 0]) / fit.n], atol=0.05)


@pytest.mark.parametrize(
    "settings",
    [{}, {"regimes": 3}, {"regimes": 4}, {"intercepts": True}, {"hysteresis": True}, {"trend": True}],
)
def test_a_persons_lines_are_the_samplers_predictions(settings):
    fit = fits.brief(**settings)
    data, track = fit.data, Tracks(fit, 0).deviations(0)
    scores = np.nan_to_num(data.standardise(data.scores))
    innovations, sd = Replay(fit.model, fit.structure, data).innovations(mean_theta(fit), scores)
    residuals = (innovations * sd * data.unit)[:80, 0]
    for regime, line in enumerate(track.lines):
        previous, present = track.pairs_in(regime)
        expected = residuals[(track.regimes == regime) & ~np.isnan(track.scores)]
        assert_allclose(present - line.at(previous), expected, atol=1e-4)
    assert (track.regimes >= 0).sum() > 70


def test_population_lines_meet_at_the_equilibrium():
    fit = fits.multilevel()
    axes = fit.plot.lag().axes[0]
    low, high = drawn(axes, "Regime")
    assert_allclose([slope(low), slope(high)], fit.tidy().loc[["phi1", "phi2"], "estimate"])
    assert_allclose([low[1], high[0]], 0, atol=1e-12)


def test_single_series_lines_are_the_estimates():
    fit = ad.TAR("sad").fit(fits.diary().person(1))
    for r, points in enumerate(drawn(fit.plot.lag().axes[0], "Regime"), start=1):
        assert_allclose(
            np.polyfit(*points.T, 1), [fit.parameters[f"phi{r}"], fit.parameters[f"intercept{r}"]]
        )
        assert fit.parameters["tau"] in points[:, 0]


def test_smooth_curve_and_markov_lines():
    fit = fitted("exponential")
    (curve,) = drawn(fit.plot.lag().axes[0], "Blend")
    assert_allclose(curve, fit.occasions().sort_values("z")[["z", "predicted"]])
    fit = fitted("markov")
    for r, points in enumerate(drawn(fit.plot.lag().axes[0], "Regime"), start=1):
        assert np.polyval(np.polyfit(*points.T, 1), fit.parameters[f"mu{r}"]) == pytest.approx(
            fit.parameters[f"mu{r}"]
        )
    chances = fit.plot.probabilities().axes[1].patches[0].get_data().values
    assert_allclose(chances[fit.rows], fit.occasions()["smoothed2"])


def test_persons_inertias_and_traits():
    fit = fits.multilevel()
    persons, table = fit.persons().set_index(["parameter", "id"]), fit.tidy()["estimate"]
    axes = fit.plot.inertias().axes[0]
    pairs = np.column_stack([persons.loc[name, "estimate"].sort_index() for name in ("phi1", "phi2")])
    assert_allclose(drawn(axes, "Person")[0], pairs)
    assert axes.get_xlim() == axes.get_ylim()
    assert axes.get_title("left") == "Verdict: state-dependent"

    bars = np.array(fit.plot.persons("tau").axes[0].collections[0].get_segments())
    assert_allclose(bars[..., 0], persons.loc["tau"].sort_values("estimate")[["lower", "upper"]])
    assert not any("delta" in axes.get_xlabel() for axes in fit.plot.persons().axes)

    axes = fit.plot.traits("tau").axes[0]
    worry, (line,) = fit.study.trait("worry"), drawn(axes, "Population")
    assert_allclose(
        drawn(axes, "Person")[0], np.column_stack([worry, persons.loc["tau", "estimate"][worry.index]])
    )
    assert_allclose([slope(line), np.interp(worry.mean(), *line.T)], table[["tau~worry", "tau"]])


def test_members_are_on_their_own_axes():
    fit = fits.couples()
    axes = fit.plot.members("tau").axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("wife", "husband")
    assert_allclose(drawn(axes, "Dyad")[0].mean(axis=0), [40, 20], rtol=0.2)


def test_traces_checks_and_surrogates():
    fit = fits.multilevel()
    for chain, points in zip(
        fit.posterior["tau"], drawn(fit.plot.traces("tau").axes[0], "Chain"), strict=True
    ):
        assert_allclose(points[:, 1], chain[points[:, 0].astype(int) - 1])
    checks = fit.predictive_checks(20)
    assert_allclose(
        [drawn(axes, "The data")[0][0, 0] for axes in fit.plot.checks(checks).axes], checks["observed"]
    )
    verdict, axes = fit.state_dependence(), fit.plot.surrogates("delta").axes[0]
    assert sum(bar.get_height() for bar in axes.patches) == len(verdict.surrogate_statistics)
    assert drawn(axes, "The data")[0][0, 0] == verdict.statistic


def test_profile_shades_the_confidence_set():
    fit = fitted("external")
    spans = [(x.get_x(), x.get_x() + x.get_width()) for x in fit.plot.profiles().axes[0].patches]
    assert_allclose(spans, fit.confidence_sets()["tau"])


def test_hysteresis_switches_up_at_the_upper_threshold():
    values = {"intercept1": 2, "intercept2": 3, "phi1": 0.4, "phi2": 0.4, "tau1": 3, "tau2": 5, "sigma": 1}
    model = ad.HystereticTAR("y", thresholds=(3, 5))
    arrows = model.fit(model.simulate(values, 300, seed=1)).plot.hysteresis().axes[0].texts
    assert [(x.xyann, x.xy) for x in arrows] == [((5, 1), (5, 2)), ((3, 2), (3, 1))]


def test_steady_states_lie_on_both_null_clines():
    axes = fitted("partners").plot.influence().axes[-1]
    (states,) = drawn(axes, "Stable")
    for cline in drawn(axes, "Null-cline"):
        assert np.nanmin(np.linalg.norm(cline[:, None] - states, axis=2), axis=0).max() < 0.05


def test_discount_curves():
    fit = fits.discounting()
    (curve,) = drawn(fit.plot.responses(6).axes[0], "Estimate")
    assert_allclose(curve[:, 1], fit.parameters["b(win)"] * fit.parameters["gamma"] ** np.arange(7))
    pooled = ad.MultilevelDiscounting("happy", inputs=["win"]).fit(
        fits.trials(8), seed=1, threads=1, draws=100
    )
    for many, label in ((pooled, "Population"), (fit.model.fit_each(fits.trials(8)), "Median")):
        assert_allclose(
            drawn(many.plot.responses(6).axes[0], label)[0][:, 1], 5 * 0.6 ** np.arange(7), atol=0.3
        )


def test_impulse_responses():
    fit = ad.AR("sad").fit(fits.diary().person(1))
    up = fit.parameters["sigma"] * fit.parameters["phi"] ** np.arange(5)
    assert_allclose([x[:, 1] for x in drawn(fit.plot.responses(4).axes[0], "Response")], [-up, up])
    pooled = fits.brief("MultilevelAR")
    curve = drawn(pooled.plot.responses().axes[0], "Population")[0]
    assert_allclose(curve[:2, 1], [1, pooled.tidy().at["phi", "estimate"]])


def test_forecast_fans():
    fit, future = fits.discounting(), {"win": [1, 0, 0]}
    table, axes = fit.forecast(3, future=future), fit.plot.forecast(3, future=future).axes[0]
    assert_allclose(drawn(axes, "Mean")[0], np.column_stack([[81, 82, 83], table["mean"]]))
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(table["upper"].max())
    fit = fitted("tar")
    assert_allclose(
        drawn(fit.plot.forecast(3).axes[0], "Mean")[0][:, 1], fit.forecast(3, seed=1).tidy()["mean"]
    )


@pytest.mark.parametrize("name", MODELS)
def test_every_series_model_draws_each_score_once(name):
    fit = fitted(name)
    for axes, outcome in zip(fit.plot.series().axes[::2], fit.model.outcomes, strict=True):
        points = np.vstack([x for label in ("Regime", "No regime", "Score") for x in drawn(axes, label)])
        points = points[np.isfinite(points[:, 1])]
        scores = fit.study.scores(outcome)
        assert_allclose(points[np.argsort(points[:, 0]), 1], scores[~np.isnan(scores)])
    assert (
        len(drawn(fit.plot.lag().axes[0], "Regime" if fit.model.n_regimes > 1 else "Fitted"))
        == fit.model.equations[0].regimes
    )


def test_a_figure_that_does_not_apply_says_so():
    plot = fits.brief("MultilevelAR").plot
    assert "inertias" not in plot.names and "plot.lag()" in repr(plot)
    with pytest.raises(ad.ModelError, match=r"needs an inertia for each regime. This fit has: series, lag"):
        plot.inertias()
    with pytest.raises(ad.ModelError, match="no 'tau' to plot; choose among 'phi', 'mu'"):
        plot.persons("tau")
    with pytest.raises(ad.DataError, match="no person 'x'"):
        plot.series("x")
    with pytest.raises(ad.ModelError, match="at most 20 persons"):
        plot.series(range(1, 31))


def test_names_stay_text():
    name = r"_$\nosuch{$ mood"
    scores = fits.diary().scores("sad").reshape(30, -1)[:3]
    each = ad.TAR(name).fit_each(ad.Study.from_arrays({name: scores}, ids=[name, "b\x1b[2J", "c"]))
    for figure in (each[name].plot.series(), each[name].plot.lag(), each.plot.persons("tau")):
        assert figure._repr_png_().startswith(b"\x89PNG")  # as a formula, the name would not draw
        texts = [text.get_text() for text in figure.findobj(Text)]
        assert name in texts and not any("\x1b" in text for text in texts)


def test_bins_respect_ratings():
    assert_allclose(bin_edges(np.array([1.0, 2, 2, 5])), [0.5, 1.5, 2.5, 3.5, 4.5, 5.5])
    x = np.repeat([1.0, 2.0], [150, 50])
    assert_allclose(binned_means(x, 3 * x), [[1, 2], [3, 6]])


def test_decay_passes_through_each_regimes_inertia():
    fit = fits.brief("MultilevelThresholdOU")
    axes = fit.plot.decay().axes[0]
    for regime in (1, 2):
        (curve,) = drawn(axes, f"Regime {regime}")
        assert np.interp(1, *curve.T) == pytest.approx(fit.tidy()["estimate"][f"phi{regime}"], abs=0.01)


def test_transition_has_the_fitted_steepness():
    fit = fits.brief("MultilevelSTAR")
    (curve,) = drawn(fit.plot.transition().axes[0], "Population")
    assert 4 * slope(curve[49:52]) == pytest.approx(fit.tidy()["estimate"]["steepness"], rel=0.05)
