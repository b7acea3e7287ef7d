"""The kernels against NumPy, SciPy, ArviZ and brute force."""

from math import log

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from multilevel import calibration
from numba import njit
from scipy import signal, stats

import affectdyn as ad
from affectdyn.engines import jit
from affectdyn.engines.multilevel.chains import Chains
from affectdyn.engines.multilevel.diagnostics import ess_and_rhat
from affectdyn.engines.multilevel.kernels import gaussian, state
from affectdyn.engines.multilevel.kernels.bundle import Bundle, Lanes2, Words1
from affectdyn.engines.multilevel.kernels.functions import exp, sine
from affectdyn.engines.multilevel.kernels.lanes import LANES
from affectdyn.engines.multilevel.kernels.randomness import gamma, normal, random_bits, seeded, uniform
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.engines.multilevel.replay import Replay
from affectdyn.models.multilevel import runs
from affectdyn.models.multilevel.equations import build_structure
from affectdyn.models.multilevel.observations import observe
from affectdyn.models.multilevel.runs import GIVEN


class Columns(Bundle):
    values: Lanes2
    bits: Words1


def columns(values):
    return Columns(values=values, bits=np.zeros((len(values), LANES)))


@njit
def apply_functions(table):
    for row in range(len(table.values)):
        x = table.values[row]
        x[0], x[1], x[2] = exp(x[0]), log(x[1]), sine(x[2])


@njit
def fill_randomly(table, random):
    for row in range(len(table.bits)):
        table.bits[row] = random_bits(random)
    for row in range(len(table.values)):
        x = table.values[row]
        x[0], x[1], x[2] = uniform(random), normal(random), gamma(random, x[2])


def test_elementary_functions_are_accurate():
    u = np.random.default_rng(0).uniform(-1, 1, (2000, LANES))
    x = np.stack([300 * u**3, np.exp(600 * u**5), np.pi / 2 * u], axis=1)
    table = columns(x)
    apply_functions(table)
    for found, given_, function in zip(
        table.values.swapaxes(0, 1), x.swapaxes(0, 1), (np.exp, np.log, np.sin), strict=True
    ):
        np.testing.assert_allclose(found, function(given_), rtol=1e-12, atol=1e-300)


@njit
def apply_gaussian(table):
    for row in range(len(table.values)):
        x = table.values[row]
        lower, upper = x[0], x[1]
        x[0], x[1] = gaussian.mean_and_variance(lower, upper)
        x[2], x[3] = gaussian.log_mass_and_quantile(lower, upper, x[2])


def test_truncated_normals_are_scipys():
    rng = np.random.default_rng(0)
    lower = rng.normal(0, 6, (200, LANES))
    upper, u = lower + rng.uniform(0.05, 3, lower.shape), rng.uniform(0.01, 0.99, lower.shape)
    lower[:50], upper[25:75] = -np.inf, np.inf
    table, law = columns(np.stack([lower, upper, u, u], axis=1)), stats.truncnorm(lower, upper)
    apply_gaussian(table)
    mean, variance, log_mass, quantile = table.values.swapaxes(0, 1)
    np.testing.assert_allclose([mean, variance], law.stats(), atol=1e-5)
    np.testing.assert_allclose(log_mass, stats.norm.logpdf(mean) - law.logpdf(mean), atol=1e-7)
    np.testing.assert_allclose(quantile, law.ppf(u), atol=5e-4)


def test_log_of_an_impossible_number_is_nan_which_rejects_a_move():
    table = columns(np.resize([0, -1, np.inf, np.nan], (1, 3, LANES)))
    apply_functions(table)
    assert np.isnan(table.values[0, 1]).all()


def test_random_numbers_are_numpys_and_have_their_distributions():
    random, table = seeded(np.random.SeedSequence(1)), columns(np.full((20_000, 3, LANES), 2.5))
    reference = np.random.SFC64()
    reference.state = reference.state | {"state": {"state": random.state[:, 5].copy()}}
    fill_randomly(table, random)
    np.testing.assert_array_equal(table.bits[:, 5], reference.random_raw(20_000))
    for draws, law in zip(
        table.values.swapaxes(0, 1), (stats.uniform, stats.norm, stats.gamma(2.5)), strict=True
    ):
        assert stats.kstest(draws.ravel(), law.cdf).pvalue > 0.01
        assert np.abs(np.corrcoef(draws.T) - np.eye(LANES)).max() < 0.03


def test_kernels_and_models_agree_on_the_kinds_of_occasion():
    assert [getattr(state, kind) for kind in ("GIVEN", "SCORED", "START")] == [
        getattr(runs, kind) for kind in ("GIVEN", "SCORED", "START")
    ]


def test_an_edit_to_a_callee_changes_the_cache_stamp(tmp_path):
    (tmp_path / "callee.py").write_text("x = 1")
    before = jit.source_stamp.__wrapped__(tmp_path)
    (tmp_path / "callee.py").write_text("x = 2")
    assert jit.source_stamp.__wrapped__(tmp_path) != before


@pytest.mark.parametrize(("chains", "draws"), [(4, 1000), (1, 601), (2, 5000)])
def test_diagnostics_are_arvizs(chains, draws):
    noise = np.random.default_rng(draws).normal(size=(chains, draws, 5))
    series = np.stack(
        [signal.lfilter([1], [1, -phi], noise[..., k]) for k, phi in enumerate([-0.3, 0, 0.5, 0.9, 0.3])], -1
    )
    series[..., 4] = np.round(series[..., 4]) * np.arange(1, chains + 1)[:, None]  # ties, and unequal spread
    ess, rhat = ess_and_rhat(series)
    np.testing.assert_allclose(ess, array_stats.ess(series, chain_axis=0, draw_axis=1), rtol=0.02)
    if chains > 1:
        np.testing.assert_allclose(rhat, array_stats.rhat(series, chain_axis=0, draw_axis=1), rtol=1e-9)


def log_likelihoods(problem, point):
    """Each person's, by the plain equations, with the normalising constant left out."""
    series = calibration.series_at(problem, point.theta)
    _, mean, sd = series.walk(point.scores)
    lower = series.correlation_factor()
    white = np.linalg.solve(lower, ((point.scores - mean) / sd).T).T
    rows = -(white**2 / 2 + np.log(sd)).sum(axis=1) - np.log(np.diag(lower)).sum()
    if problem.structure.noisy:
        low, high = ((bound - point.scores) / series.error_sd() for bound in problem.data.bounds)
        with np.errstate(divide="ignore"):
            mass = np.log(
                np.where(
                    low > 0,
                    stats.norm.sf(low) - stats.norm.sf(high),
                    np.diff(stats.norm.cdf([low, high]), axis=0)[0],
                )
            )
        rows += np.where(low == high, -(low**2) / 2 - np.log(series.error_sd()), mass).sum(axis=1)
    return problem.data.person_sums(rows * (problem.data.kind != GIVEN))


def likelihoods_from_moments(problem, seed):
    chains = Chains(problem, 1, seed)
    chains.tuner.tuning.rate[chains.tuner.tuning.first_walking :] = 0  # nothing walks after the moments
    chains.advance(3)
    found = problem.layout.by_person(chains.chains[0].now.log_likelihood[:, None])[:, 0]
    return found, log_likelihoods(problem, chains.point(0))


@pytest.mark.parametrize(
    "case", [name for name, (model, _) in calibration.CASES.items() if model.innovations == "normal"]
)
def test_moments_give_the_brute_force_likelihood(case):
    model, recording = calibration.CASES[case]
    data = observe(model, calibration.template(**recording))
    np.testing.assert_allclose(
        *likelihoods_from_moments(Problem(model, build_structure(model, data), data), 1)
    )


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.integers(5, 40),
    st.sampled_from([0, 0.03, 0.1]),
    st.integers(1, 3),
    st.booleans(),
)
def test_prefix_sums_equal_the_direct_loop(seed, persons, missing, order, tied):
    rng = np.random.default_rng(seed)
    offsets = np.append(0, np.cumsum(rng.integers(1, 70, persons) + 30 * (np.arange(persons) < 3)))
    scores = rng.normal(size=offsets[-1]) + np.repeat(rng.normal(0, 50, persons), np.diff(offsets))
    scores = np.where(rng.random(len(scores)) < missing / order, np.nan, scores.round(0 if tied else 9))
    study = ad.Study.from_arrays({"y": scores}, offsets, rng.random(len(scores)) < 0.05)
    model = ad.MultilevelTAR("y", order=order, regimes=2 + seed % 2, intercepts=seed % 4 > 0, scores="exact")
    data = observe(model, study)
    problem = Problem(model, build_structure(model, data), data)
    assert problem.table.used
    np.testing.assert_allclose(*likelihoods_from_moments(problem, seed), rtol=1e-7, atol=1e-7)


def innovations(model, study, values):
    data = observe(model, study)
    structure = build_structure(model, data)
    theta = np.tile([values.get(each.name, each.start) for each in structure.ordered], (len(study.ids), 1))
    return Replay(model, structure, data).innovations(theta, data.standardise(data.scores))


SIMPLE = {"tau": 0.2, "mu": 0.2, "log_sigma": -0.3, "phi1": 0.1, "phi2": 0.6}
EQUAL = {"tau": 0.2, "mu": 0.2, "log_sigma": -0.3} | dict.fromkeys(["phi", "phi1", "phi2", "phi3"], 0.4)


@pytest.mark.parametrize(
    ("general", "special", "values"),
    [
        (ad.MultilevelTAR("y", hysteresis=True), ad.MultilevelTAR("y"), SIMPLE | {"log_half_width": -40}),
        (ad.MultilevelTAR("y", intercepts=True, regime_variance=True), ad.MultilevelTAR("y"), SIMPLE),
        (
            ad.MultilevelTAR("y", regimes=3),
            ad.MultilevelTAR("y"),
            SIMPLE | {"log_gap_below": -40, "phi3": 0.6},
        ),
        (ad.MultilevelSTAR("y"), ad.MultilevelTAR("y"), SIMPLE | {"log_steepness": 30}),
        (ad.MultilevelSTAR("y"), ad.MultilevelAR("y"), EQUAL),
        (ad.MultilevelTAR("y"), ad.MultilevelAR("y"), EQUAL),
        (ad.MultilevelTAR("y", regimes=3), ad.MultilevelAR("y"), EQUAL),
        (ad.MultilevelTAR("y", threshold_variable="demand", hysteresis=True), ad.MultilevelAR("y"), EQUAL),
    ],
)
def test_likelihoods_agree_in_the_limits(general, special, values):
    study = calibration.template()
    np.testing.assert_allclose(
        innovations(general, study, values), innovations(special, study, values), atol=1e-12
    )
    changed = values | {"phi1": -0.2}
    assert not np.allclose(innovations(general, study, changed), innovations(special, study, values))


@pytest.mark.parametrize("continuous", [ad.MultilevelOU("y"), ad.MultilevelThresholdOU("y")])
def test_continuous_time_at_equal_intervals_is_the_ar(continuous):
    phi, log_half_life = 0.4, np.log(np.log(0.5) / np.log(0.4))
    widening = -np.log(1 - phi**2) / 2  # from the innovations' SD to the stationary one
    values = EQUAL | {f"log_half_life{r}": log_half_life for r in ("", 1, 2)} | {"log_sigma": widening - 0.3}
    discrete = innovations(
        ad.MultilevelAR("y"), calibration.template(), EQUAL | {"start_log_ratio": widening}
    )
    np.testing.assert_allclose(innovations(continuous, calibration.template(), values), discrete, atol=1e-9)
