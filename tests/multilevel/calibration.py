"""A joint-distribution test of the sampler (after Geweke 2004).

Draw parameters from the prior and data from the model, start a chain at those very parameters, and run
it. If every move is right, the end point has the same joint distribution with the data as the start,
whether or not the chain mixes. So any function of the two must have a mean difference of zero.

The long form: ``uv run python tests/multilevel/calibration.py 5000 [case ...]``.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import wishart

sys.path.append(str(Path(__file__).parents[1]))

from multilevel.plain import Series

import affectdyn as ad
from affectdyn.engines.multilevel.chains import Chains
from affectdyn.engines.multilevel.problem import Point, Problem
from affectdyn.models.multilevel.equations import build_structure, with_person_outcomes
from affectdyn.models.multilevel.observations import observe
from affectdyn.models.multilevel.runs import GIVEN

TAR, AR = ad.MultilevelTAR, ad.MultilevelAR
OU, BENT, STAR = ad.MultilevelOU, ad.MultilevelThresholdOU, ad.MultilevelSTAR
NOISY = {"measurement_error": True}
DYAD = ["y", "z"]
TIGHT = {"prior_scale": 0.3}
# Flat priors cannot be drawn from; these stand in for them, and the Wishart and gamma priors stay.
PROPER = {"tau": "normal(0, 1)", "phi1": "normal(0.2, 0.2)", "phi2": "normal(0.3, 0.2)"}
PROPER |= {f"{name}~trait": "normal(0, 0.2)" for name in PROPER}

# name: (model, how the template's scores are recorded)
CASES = {
    "default priors": (TAR("y"), {"persons": 6}),
    "classic with a trait": (
        TAR("y", preset="classic", predictors=["trait"], priors=PROPER),
        {"missing": 0.1},
    ),
    "AR with traits": (AR("y", predictors=["trait", "group"], **TIGHT), {"missing": 0.3}),
    "few missing": (TAR("y", predictors=["trait"], **TIGHT), {"missing": 0.12}),
    "floor and ceiling": (TAR("y", prior_scale=0.5), {"clip": (-0.2, 1.2), "missing": 0.2}),
    "ratings": (TAR("y", **TIGHT), {"rated": True, "missing": 0.1}),
    "student": (TAR("y", innovations="student", **TIGHT), {"clip": (-0.7, 9), "missing": 0.1}),
    "trend and cycle": (TAR("y", trend=True, cycles=["day"], **TIGHT), {"clip": (-0.7, 9)}),
    "dyad": (TAR(DYAD, correlated=False, **TIGHT), {}),
    "dyad with floors": (
        TAR(DYAD, influence="state-dependent", **TIGHT),
        {"clip": (-0.4, 9), "missing": 0.2},
    ),
    "three outcomes": (AR([*DYAD, "demand"], innovations="student", **TIGHT), {"missing": 0.1}),
    "events": (
        TAR("y", regime_covariates=["event"], covariates=["demand"], predictors=["trait"], **TIGHT),
        {},
    ),
    "external threshold": (
        TAR("y", threshold_variable="demand", regime_variance=True, predictors=["trait"], **TIGHT),
        {"clip": (-0.7, 9), "missing": 0.1},
    ),
    "common threshold": (
        TAR("y", threshold_variable="demand", thresholds="common", intercepts=True, **TIGHT),
        {},
    ),
    "three regimes of order 2": (TAR("y", regimes=3, order=2, **TIGHT), {"missing": 0.06}),
    "discounting": (
        ad.MultilevelDiscounting("y", inputs=["demand", "event"], predictors=["trait"], **TIGHT),
        {"clip": (-0.7, 9), "missing": 0.4},
    ),
    "hysteresis": (TAR("y", hysteresis=True, regime_variance=True, prior_scale=0.5), {"missing": 0.3}),
    "OU with a floor": (OU("y", covariates=["demand"], **TIGHT), {"clip": (-0.7, 9), "missing": 0.3}),
    "OU of two with error": (OU(DYAD, **NOISY, **TIGHT), {"missing": 0.3, "persons": 8}),
    "threshold OU": (BENT("y", predictors=["trait"], prior_scale=0.5), {"missing": 0.3}),
    "smooth transition": (STAR("y", regime_covariates=["event"], **TIGHT), {"missing": 0.2}),
    "ratings with error": (TAR("y", **NOISY, prior_scale=0.5), {"rated": True, "missing": 0.1}),
    "person outcome, missing traits": (
        AR("y", predictors=["age"], person_outcomes=["later", "trait"], **TIGHT),
        {"clip": (-0.7, 9)},
    ),
}


def template(persons=18, missing=0.0, clip=None, rated=False):
    """A study that fixes the design, the scale and the data-scaled priors; its scores are then replaced."""
    rng = np.random.default_rng(0)
    person, day, beep = np.indices((persons, 2, 6)).reshape(3, -1)
    frame = {"id": person, "day": day + 1, "beep": beep + 1, "trait": np.sin(person), "group": person % 2}
    frame |= {"demand": rng.normal(size=len(day)), "event": rng.integers(2, size=len(day))}
    frame |= {"age": np.where(person % 3, np.cos(person), np.nan)}
    frame |= {"later": np.where(person % 4, np.sin(2 * person), np.nan)}
    for name in DYAD:
        scores = rng.normal(size=len(day))
        scores = np.clip(np.round(scores), -2, 2) if rated else np.clip(scores, *clip) if clip else scores
        frame[name] = np.where(rng.random(len(day)) < missing, np.nan, scores)
    return ad.read(pd.DataFrame(frame), id="id", day="day", beep="beep")


def tame(problem):
    """Give the classic residual precision a gamma prior that can be drawn from."""
    classic = problem.prior.common_rate > 0
    problem.prior.common_shape[classic], problem.prior.common_rate[classic] = 4, 3
    problem.psi = problem.psi / (20 if classic.any() else 1)
    return problem


def draw_traits(data, rng):
    """The person-level variables, and the precision of (1, x) where they are modelled."""
    persons, size = data.traits.matrix.shape
    if not data.traits.missing.any():
        return data.traits.matrix, np.empty((0, 0))
    precision = wishart.rvs(size, np.eye(size), random_state=rng)
    covariance = np.linalg.inv(precision[1:, 1:])
    x = rng.multivariate_normal(-covariance @ precision[1:, 0], covariance, persons)
    return np.column_stack([np.ones(persons), x]), precision


def draw_from_prior(problem, rng):
    prior, structure = problem.prior, problem.structure
    size, names = len(structure.effects), [each.name for each in structure.ordered]
    while True:
        psi, (x, trait_precision) = problem.psi, draw_traits(problem.data, rng)
        if prior.half_t_df:
            psi = np.diag(rng.gamma(0.5, 2 * prior.half_t_df * prior.half_t_scale**2))
        precision = wishart.rvs(prior.wishart_df, np.linalg.inv(psi), random_state=rng)
        gamma = rng.normal(prior.gamma_mean, prior.gamma_precision**-0.5)
        theta = np.tile([*(each.start for each in structure.ordered), 0.0], (len(x), 1))
        noise = np.linalg.solve(np.linalg.cholesky(precision).T, rng.normal(size=(size, len(x))))
        theta[:, :size] = x @ gamma + noise.T
        for k in range(size, size + len(structure.having("common"))):
            if prior.common_rate[k]:
                theta[:, k] = -np.log(rng.gamma(prior.common_shape[k], 1 / prior.common_rate[k])) / 2
            else:
                theta[:, k] = rng.normal(prior.common_mean[k], prior.common_precision[k] ** -0.5)
        value = dict(zip(names, theta.T, strict=False))
        if all((sum(value[name] * w for name, w in limit.items()) < 1).all() for limit in structure.limits):
            return gamma, precision, psi, theta, x, trait_precision


def series_at(problem, theta):
    names = [each.name for each in problem.structure.ordered]
    return Series(problem.structure, problem.data, dict(zip(names, theta.T, strict=False)))


def draw_scores(problem, theta, rng):
    data, series = problem.data, series_at(problem, theta)
    innovations = rng.normal(size=data.scores.shape) @ series.correlation_factor().T
    if problem.structure.log_df:
        df = 2 + np.exp(series.value["log_df"][0])
        innovations /= np.sqrt(rng.chisquare(df, (len(innovations), 1)) / df)
    return series.walk(np.nan_to_num(data.standardise(data.scores)), innovations)[0]


def features(problem, point, psi, x, trait_precision):
    """Bounded functions of the parameters, latent scores and data, by name."""
    data, size = problem.data, len(point.precision)
    names = [each.name for each in problem.structure.having("nonlinear", "linear", "common")]
    covariance = np.linalg.inv(point.precision)
    sd = np.sqrt(np.diag(covariance))
    prior = problem.prior
    gamma = (point.gamma - prior.gamma_mean) * prior.gamma_precision**0.5
    z = (point.theta[:, :size] - x @ point.gamma) @ np.linalg.cholesky(point.precision)
    found = {f"{name}[{p}]": gamma[p, k] for k, name in enumerate(names[:size]) for p in range(len(gamma))}
    found |= {f"sd({names[k]})": np.log(sd[k] / prior.half_t_scale[k]) / 2 for k in range(size)}
    found |= {f"psi({names[k]})": np.log(psi[k, k] * point.precision[k, k] / 6) for k in range(size)}
    found |= {f"z2({names[k]})": np.mean(z[:, k] ** 2) - 1 for k in range(size)}
    found |= {f"cor({k},{m})": covariance[k, m] / sd[k] / sd[m] for k in range(size) for m in range(k)}
    found |= {names[k]: 2 * (point.theta[0, k] - prior.common_mean[k]) for k in range(size, len(names))}
    if data.traits.missing.any():
        own = np.diag(trait_precision)
        surprise = (x @ trait_precision / np.sqrt(own))[:, 1:]
        for p, missing in enumerate(data.traits.missing.T[1:]):
            found[f"trait precision {p}"] = np.log(own[p + 1]) / 2
            found[f"trait surprise {p}"] = np.mean(surprise[:, p] ** 2) - 1
            found[f"missing trait {p}"] = np.mean(surprise[missing, p] ** 2) - 1
            found |= {
                f"missing trait {p}*z{k}": surprise[missing, p] @ z[missing, k] / 3 for k in range(size)
            }
    found |= {f"{name}^2": value**2 for name, value in found.items()}
    series = series_at(problem, point.theta)
    _, mean, spread = series.walk(point.scores)
    error = np.tanh((point.scores - mean) / spread / 2) * (data.kind != GIVEN)[:, None]
    past, latent = np.tanh(np.roll(point.scores - mean, 1, axis=0)), np.less(*data.bounds)
    products = {
        "error": error,
        "error^2": error**2,
        "error*past": error * past,
        "error*|past|": error * abs(past),
    }
    products["error*partner"] = error * error[:, ::-1]
    if problem.structure.noisy:
        noise = np.tanh(np.nan_to_num(data.standardise(data.scores) - point.scores) / series.error_sd() / 2)
        products |= {"noise": noise, "noise^2": noise**2, "noise*error": noise * error}
    for name, values in products.items():
        found |= {name: values.mean(), f"latent {name}": (values * latent).mean()}
        found[f"{name} after latent"] = (values * np.roll(latent, 1, axis=0)).mean()
    return {name: np.tanh(value) for name, value in found.items()}


def replicate(model, design, seed, sweeps):
    rng = np.random.default_rng(seed)
    while True:
        gamma, precision, psi, theta, x, trait_precision = draw_from_prior(design, rng)
        start, data = Point(gamma, precision, theta, draw_scores(design, theta, rng)), design.data
        noise = series_at(design, theta).error_sd() if design.structure.noisy else 0
        latent = (start.scores + noise * rng.normal(size=start.scores.shape)) * data.unit + data.origin
        seen = np.column_stack([scale.observe(latent[:, c]) for c, scale in enumerate(data.scales)])
        data = replace(data, scores=np.where(np.isnan(data.scores), np.nan, seen))
        known = {
            "traits": x,
            "person_outcomes": np.hstack([x[:, :1], theta[:, : len(model.person_outcomes)]]),
        }
        for name, values in known.items():
            own = getattr(data, name)
            data = replace(data, **{name: replace(own, matrix=np.where(own.missing, 0, values))})
        # Wildly explosive data would overflow. Selecting on the data alone leaves the test exact.
        if np.nanmax(np.abs(data.scores)) < 1e3:
            break
    problem = tame(Problem(model, design.structure, data))

    # Tuned on the data alone, with every move switched on, and then put at the true parameters.
    chains = Chains(problem, 1, seed)
    chains.warm_up(100)
    rate = chains.tuner.tuning.rate
    rate[:] = np.maximum(rate, 0.25)
    chain = problem.chain(start, chains.tuner.tuning, np.random.SeedSequence([seed, 1]))
    chain.steps.move[:], chain.steps.person[:] = chains.chains[0].steps.move, chains.chains[0].steps.person
    chain.now.psi[:], chains.chains[0] = psi, chain
    sample, layout = chain.sample, problem.layout
    sample.predictors[:], sample.predictor_products[:] = layout.by_block(x), x.T @ x
    chains.advance(1, sweeps)
    outcomes, observed = data.person_outcomes.matrix[:, 1:], ~data.person_outcomes.missing[:, 1:]
    assert (chains.point(0).theta[:, : outcomes.shape[1]] == outcomes)[observed].all()
    after = chains.point(0), chain.now.psi, layout.by_person(sample.predictors), sample.trait_precision
    return features(problem, start, psi, x, trait_precision), features(problem, *after)


def calibrate(case, seeds, sweeps=40):
    """The z score of each feature's mean change, and how far the features got from their start."""
    model, recording = CASES[case]
    data = observe(model, template(**recording))
    design = tame(Problem(model, with_person_outcomes(build_structure(model, data), data), data))
    pairs = [replicate(model, design, seed, sweeps) for seed in seeds]
    before, after = np.array([[list(each.values()) for each in pair] for pair in pairs]).transpose(1, 0, 2)
    change, moving = after - before, np.abs(after - before).max(axis=0) > 1e-9
    z = change.mean(axis=0)[moving] / change.std(axis=0)[moving] * np.sqrt(len(seeds))
    moved = np.median(change.std(axis=0)[moving] / before.std(axis=0)[moving])
    return dict(zip(np.array(list(pairs[0][0]))[moving].tolist(), z, strict=True)), moved


if __name__ == "__main__":
    failed = False
    for case in sys.argv[2:] or CASES:
        scores, _ = calibrate(case, range(int(sys.argv[1])))
        worst = max(scores, key=lambda name: abs(scores[name]))
        rms = np.sqrt(np.mean(np.square(list(scores.values()))))
        print(f"{case:26} {len(scores):3} features, rms z {rms:.2f}, worst {scores[worst]:+.1f} {worst}")
        failed |= abs(scores[worst]) > 4.5
    sys.exit(int(failed))
