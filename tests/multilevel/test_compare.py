"""Cross-validation against exact filters, ArviZ and refits."""

import json
from dataclasses import replace

import numpy as np
import pytest
from arviz_stats.base import array_stats
from multilevel import calibration
from multilevel.studies import as_study, tar_scores
from scipy import special, stats

import affectdyn as ad
from affectdyn.analysis.multilevel.psis import leave_one_out
from affectdyn.cli import main
from affectdyn.engines.multilevel.chains import Chains
from affectdyn.engines.multilevel.pointwise import Pointwise
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.models.multilevel.equations import build_structure
from affectdyn.models.multilevel.observations import observe
from affectdyn.models.multilevel.runs import GIVEN, SCORED

AR, TAR = ad.MultilevelAR, ad.MultilevelTAR
VALUES = {"phi": 0.6, "phi1": 0.2, "phi2": 0.7, "log_sigma": -0.2, "tau": 0.2, "log_df": 0.5}
VALUES |= {"beta": 0.2, "coupling(y)": 0.8, "coupling(z)": -0.4, "phi_lag2": 0.2, "log_half_life2": 0.8}


def filtered(model, **recording):
    """A problem with scores from the model, its parameters, and each row's log likelihood."""
    data = observe(model, calibration.template(persons=16, **recording))
    problem = Problem(model, structure := build_structure(model, data), data, walk_all=True)
    theta = np.tile([VALUES.get(structure.plain(x.name), x.start) for x in structure.ordered], (16, 1))
    latent = calibration.draw_scores(problem, theta, np.random.default_rng(0)) * data.unit + data.origin
    seen = np.column_stack([scale.observe(x) for scale, x in zip(data.scales, latent.T, strict=True)])
    data = replace(data, scores=np.where(np.isnan(data.scores), np.nan, seen))
    problem = Problem(model, structure, data, walk_all=True)
    rows, found = Pointwise(problem).of_block(0, theta[None])
    assert rows.tolist() == list(range(len(data.kind)))
    return problem, theta, found[:, 0]


def by_quadrature(problem, theta):
    """A first-order model's filter on a fine grid of latent scores, by the plain equations."""
    data, series = problem.data, calibration.series_at(problem, theta)
    edges = np.linspace(-9, 9, 601)
    grid, found, belief = (edges[1:] + edges[:-1]) / 2, [], np.ones(1)
    past = grid[:1]
    for row, (lower, upper) in enumerate(np.hstack(data.bounds)):
        predictions = []
        for value in past:
            series.deviation[row - 1] = value - series.level[row - 1]
            predictions.append(np.ravel(series.predict(0, np.array([row]))))
        mean, sd = np.transpose(predictions)[:, :, None]
        mean = mean + series.level[row]
        law = (
            stats.t(2 + np.exp(VALUES["log_df"]), mean, sd)
            if problem.structure.log_df
            else stats.norm(mean, sd)
        )
        if problem.structure.noisy:
            error = stats.norm(grid, series.error_sd()[row])
            recorded = error.pdf(lower) if lower == upper else error.cdf(upper) - error.cdf(lower)
            past, joint = grid, belief @ np.diff(law.cdf(edges)) * recorded
        elif lower == upper:
            past, joint = [lower], belief @ law.pdf([lower])
        else:
            cuts = np.linspace(max(lower, -9), min(upper, 9), 120)
            past, joint = (cuts[1:] + cuts[:-1]) / 2, belief @ np.diff(law.cdf(cuts))
        found.append(np.log(joint.sum()))
        belief = joint / joint.sum()
        if row == 35:
            return np.array(found)


@pytest.mark.parametrize(
    ("model", "recording"),
    [
        (TAR("y"), {"missing": 0.3, "clip": (-0.3, 9)}),
        (TAR("y"), {"rated": True}),
        (TAR("y", measurement_error=True), {"missing": 0.1, "clip": (-0.7, 9)}),
        (TAR("y", innovations="student"), {"missing": 0.2}),
        (ad.MultilevelSTAR("y"), {"missing": 0.3}),
        (ad.MultilevelThresholdOU("y"), {"missing": 0.3, "clip": (-0.3, 9)}),
    ],
)
def test_the_filter_agrees_with_quadrature(model, recording):
    problem, theta, found = filtered(model, **recording)
    expected = by_quadrature(problem, theta)
    assert np.abs(found[: len(expected)] - expected).mean() < 0.01
    np.testing.assert_allclose(found[: len(expected)], expected, atol=0.06)


@pytest.mark.parametrize("missing", [0, 0.25])
@pytest.mark.parametrize("model", [AR(["y", "z"]), AR("y", order=2), ad.MultilevelOU(["y", "z", "demand"])])
def test_linear_models_have_their_joint_normal_density(model, missing):
    problem, theta, found = filtered(model, missing=missing)
    data, series = problem.data, calibration.series_at(problem, theta)
    factor, scores, errors = series.correlation_factor(), data.standardise(data.scores), []
    centre = series.walk(np.zeros(scores.shape), np.zeros(scores.shape))[0]
    place = np.arange(len(scores)) - np.searchsorted(data.person, data.person)
    shocks = [np.outer(place == t, column) for t in range(12) for column in factor.T]
    responses = np.stack([series.walk(0 * centre, shock)[0] - centre for shock in shocks], axis=-1)
    for person in range(16):
        own = (data.person == person)[:, None] & ~np.isnan(scores)
        law = stats.multivariate_normal(centre[own], responses[own] @ responses[own].T)
        errors.append(found[data.person == person].sum() - law.logpdf(scores[own]))
    assert np.abs(errors).mean() < (0.1 if missing else 1e-8)


def test_pareto_smoothing_is_arvizs():
    rng = np.random.default_rng(0)
    likelihood = stats.norm.logpdf(np.linspace(-6, 6, 30)[:, None], rng.normal(0, 0.5, (30, 1000)))
    weights, k = array_stats.psislw(likelihood)
    left_out, _, found = leave_one_out(likelihood)
    np.testing.assert_allclose(found, k, atol=1e-8)
    np.testing.assert_allclose(left_out, special.logsumexp(weights + likelihood, axis=1), atol=1e-8)
    np.testing.assert_allclose(leave_one_out(np.full((1, 200), -2.0)), [[-2], [-2], [0]])


def test_estimates_agree_with_refits():
    study, model = as_study(tar_scores(persons=6, occasions=15)), TAR("y")
    fits = [each.fit(study, seed=1, draws=2000) for each in (model, AR("y"))]
    found = ad.compare(fits).pointwise.query("model == 'MultilevelTAR'")
    data, structure, refitted = fits[0].data, fits[0].structure, []
    scores, rows = data.standardise(data.scores)[:, 0], np.flatnonzero(data.kind == SCORED)[::2]
    for row in rows:
        without = replace(data, kind=np.where(np.arange(len(scores)) == row, GIVEN, data.kind))
        chains = Chains(Problem(model, structure, without), 1, row)
        chains.warm_up(400)
        tau, log_sigma, phi1, phi2 = chains.advance(8000).persons[0, :, data.person[row]].T
        before = scores[row - 1] - tau
        mean = tau + np.where(before < 0, phi1, phi2) * before
        refitted.append(np.log(stats.norm.pdf(scores[row], mean, np.exp(log_sigma)).mean() / data.unit[0]))
    error = found["elpd"].to_numpy()[rows] - refitted
    assert np.abs(error).mean() < 0.025
    assert abs(error.sum()) < 0.15 * found["parameters"].to_numpy()[rows].sum()


@pytest.fixture(scope="module")
def fits():
    scores = tar_scores((0.0, 0.6), persons=30)
    scores[np.random.default_rng(0).random(scores.shape) < 0.1] = np.nan
    models = [AR("y"), TAR("y"), TAR("y", preset="classic"), ad.MultilevelOU("y")]
    return [model.fit(as_study(scores), seed=1, draws=100) for model in models]


def test_the_generating_model_wins_over_the_answers_that_all_predict(fits):
    result = ad.compare(fits)
    table = result.tidy()
    assert set(table.index[:2]) == {"MultilevelTAR", "MultilevelTAR(preset=classic)"}
    assert table["difference"]["MultilevelAR"] < -3 * table["difference_se"]["MultilevelAR"] < 0
    assert abs(table["elpd"]["MultilevelAR"] - table["elpd"]["MultilevelOU"]) < 5
    assert result.left_out == 30
    assert len(result.pointwise) == 4 * ((~np.isnan(fits[0].data.scores)).sum() - 30)
    assert "NOT CONVERGED" in str(result)


def test_the_command_ranks_saved_fits(fits, tmp_path, capsys):
    paths = [str(tmp_path / name) for name in ("ar.nc", "tar.nc")]
    for fit, path in zip(fits, paths, strict=False):
        fit.save(path)
    assert main(["compare", *paths, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["best"] == paths[1]
    assert printed["models"][0]["elpd"] == pytest.approx(ad.compare(fits[:2]).tidy()["elpd"].max())


def test_fits_that_cannot_be_compared_are_refused(fits):
    quick = {"seed": 1, "draws": 30, "warmup": 30}
    study = fits[0].study
    others = {
        "different scores": AR("y").fit(study.with_scores({"y": study.scores("y") * 2}), **quick),
        "treat the scores differently": AR("y", scale=(np.nanmin(study.scores("y")), 99)).fit(study, **quick),
        "needs 100": AR("y").fit(study, chains=1, **quick),
        "multilevel fits": ad.AR("y").fit(study.person(study.ids[0])),
    }
    for message, other in others.items():
        with pytest.raises(ad.ModelError, match=message):
            ad.compare([fits[0], other])
