"""Default models of cases.py in NumPyro, written from the equations and priors in the docs.

    python numpyro_default.py censored [--draws 1000] [--centred tau,log_sigma]

Prints one JSON line: the speed, and each population parameter's mean, SD and ESS.
"""

import argparse
import json
import os
from itertools import combinations
from time import process_time

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import arviz as az
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from cases import CASES
from jax.scipy.linalg import solve_triangular
from jax.scipy.special import logsumexp, ndtr
from jax.scipy.stats import norm
from numpyro.infer import NUTS, init_to_value

numpyro.enable_x64()
HALF_T_DF = 3


class Scores:
    def __init__(self, data):
        self.origin, self.unit = np.nanmean(data["y"]), np.nanstd(data["y"])
        self.y = (data["y"] - self.origin) / self.unit
        trait = data.get("trait")
        self.trait_unit = None if trait is None else trait.std()
        self.x = np.column_stack(
            [np.ones(len(self.y)), *([] if trait is None else [(trait - trait.mean()) / trait.std()])]
        )
        within = np.log(np.nanmean((self.y - np.nanmean(self.y, axis=1, keepdims=True)) ** 2)) / 2
        # (prior mean, prior SD, half-t scale, origin, unit) of the effects that every model has
        self.level, self.log_sigma = (
            (0, 5, 1.5, self.origin, self.unit),
            (within, 2, 0.5, np.log(self.unit), 1),
        )


INERTIA = (0, 1, 0.25, 0, 1)


def population(effects, scores, centred, integrated=0):
    """Each person's effects by name. The last `integrated` are left as a conditional (mean, SD)."""
    names, (mean, sd, spread, origin, unit) = list(effects), np.array(list(effects.values()), float).T
    size, x = len(names), scores.x
    gamma = numpyro.sample("gamma", dist.Normal(np.eye(x.shape[1])[:, :1] * mean, sd))
    # Huang and Wand's prior: half-normal scales times an inverse Wishart, here by Bartlett's decomposition.
    scale = numpyro.sample("scale", dist.HalfNormal(np.sqrt(HALF_T_DF) * spread))
    chi2 = numpyro.sample("chi2", dist.Chi2(HALF_T_DF + np.arange(size)))
    below = numpyro.sample("below", dist.Normal().expand([size * (size - 1) // 2]))
    bartlett = jnp.diag(jnp.sqrt(chi2)).at[np.tril_indices(size, -1)].set(below)
    lower = scale[:, None] * solve_triangular(bartlett, jnp.eye(size), lower=True)

    raw = numpyro.sample("raw", dist.ImproperUniform(dist.constraints.real, (), (size - integrated, len(x))))
    person, z = {}, []
    for k, name in enumerate(names):
        expected = x @ gamma[:, k] + sum(lower[k, m] * each for m, each in enumerate(z))
        if k >= size - integrated:
            person[name] = expected, lower[k, k]
            continue
        z.append((raw[k] - expected) / lower[k, k] if name in centred else raw[k])
        person[name] = expected + lower[k, k] * z[k]
        numpyro.factor(
            f"prior of {name}", -(z[k] ** 2).sum() / 2 - (name in centred) * len(x) * jnp.log(lower[k, k])
        )

    covariance = lower @ lower.T
    sds = jnp.sqrt(jnp.diag(covariance))
    for k, name in enumerate(names):
        numpyro.deterministic(name, origin[k] + unit[k] * gamma[0, k])
        numpyro.deterministic(f"sd({name})", unit[k] * sds[k])
        if scores.trait_unit:
            numpyro.deterministic(f"{name}~trait", unit[k] * gamma[1, k] / scores.trait_unit)
    for (k, a), (m, b) in combinations(enumerate(names), 2):
        numpyro.deterministic(f"cor({a},{b})", covariance[k, m] / sds[k] / sds[m])
    return {name: value if isinstance(value, tuple) else value[:, None] for name, value in person.items()}


def first_scores(deviation, sigma):
    shift, ratio = (numpyro.sample(name, dist.Normal()) for name in ("start_shift", "start_log_ratio"))
    numpyro.factor("first", norm.logpdf(deviation[:, :1], shift * sigma, sigma * jnp.exp(ratio)).sum())


def censored(data, scores, centred):
    effects = {"tau": scores.level, "log_sigma": scores.log_sigma, "phi1": INERTIA, "phi2": INERTIA}
    b, floored = population(effects, scores, centred), np.nonzero(scores.y == scores.y.min())
    sigma = jnp.exp(b["log_sigma"])
    depth = numpyro.sample(
        "depth", dist.ImproperUniform(dist.constraints.softplus_positive, (), floored[0].shape)
    )
    d = jnp.asarray(scores.y).at[floored].add(-depth) - b["tau"]
    first_scores(d, sigma)
    mean = jnp.where(d[:, :-1] < 0, b["phi1"], b["phi2"]) * d[:, :-1]
    numpyro.factor("later", norm.logpdf(d[:, 1:], mean, sigma).sum())


def external(data, scores, centred):
    """The threshold only matters through the two ratings that it lies between, so it is summed out."""
    x = data["x"]
    effects = {"mu": scores.level, "log_sigma": scores.log_sigma, "phi1": INERTIA, "phi2": INERTIA}
    effects |= {"intercept2": (0, 1, 0.25, 0, scores.unit), "log_ratio2": (0, 0.75, 0.2, 0, 1)}
    b = population(effects | {"tau": (0, 0.75, 0.3, x.mean(), x.std())}, scores, centred, integrated=1)
    d, sigma, ratings = scores.y - b["mu"], jnp.exp(b["log_sigma"]), np.unique(x)
    first_scores(d, sigma)
    low = norm.logpdf(d[:, 1:], b["phi1"] * d[:, :-1], sigma)
    high = norm.logpdf(d[:, 1:], b["intercept2"] + b["phi2"] * d[:, :-1], sigma * jnp.exp(b["log_ratio2"]))
    upper = x[:, :-1, None] >= np.append(ratings, np.inf)
    by_cell = low.sum(axis=1)[:, None] + jnp.einsum("it,itc->ic", high - low, 1.0 * upper)
    below = ndtr(((ratings - x.mean()) / x.std() - b["tau"][0][:, None]) / b["tau"][1])
    chance = jnp.diff(below, prepend=0, append=1)
    numpyro.factor("later", logsumexp(by_cell + jnp.log(chance + 1e-300), axis=1).sum())


def discounting(data, scores, centred):
    inputs = ("cr", "ev", "rpe")
    effects = {"alpha": scores.level, "log_sigma": scores.log_sigma, "logit_gamma": (0, 1.5, 0.75, 0, 1)}
    b = population(
        effects | {f"b({x})": (0, 1, 0.25, 0, scores.unit / data[x].std()) for x in inputs}, scores, centred
    )
    decay, weighted = (
        jax.nn.sigmoid(b["logit_gamma"][:, 0]),
        sum(b[f"b({x})"] * data[x] / data[x].std() for x in inputs),
    )
    traces = jax.lax.scan(lambda s, x: (decay * s + x,) * 2, jnp.zeros(len(decay)), weighted.T)[1].T
    rated = ~np.isnan(scores.y[0])
    numpyro.factor(
        "ratings",
        norm.logpdf(scores.y[:, rated], b["alpha"] + traces[:, rated], jnp.exp(b["log_sigma"])).sum(),
    )


def smooth(data, scores, centred):
    effects = {"tau": scores.level, "log_sigma": scores.log_sigma, "phi1": INERTIA, "phi2": INERTIA}
    b = population(effects, scores, centred)
    log_steepness = numpyro.sample("standard_log_steepness", dist.Normal(1.4 - scores.log_sigma[0], 0.5))
    numpyro.deterministic("log_steepness", log_steepness - np.log(scores.unit))
    d, sigma = scores.y - b["tau"], jnp.exp(b["log_sigma"])
    first_scores(d, sigma)
    phi = b["phi1"] + (b["phi2"] - b["phi1"]) * jax.nn.sigmoid(jnp.exp(log_steepness) * d[:, :-1])
    numpyro.factor("later", norm.logpdf(d[:, 1:], phi * d[:, :-1], sigma).sum())


def continuous(data, scores, centred):
    gaps = np.diff(data["hours"])
    typical = float(f"{np.median(gaps):.2g}")
    effects = {"mu": scores.level, "log_sigma": scores.log_sigma}
    b = population(effects | {"log_half_life": (0, 1.5, 0.5, np.log(typical), 1)}, scores, centred)
    d, sigma = scores.y - b["mu"], jnp.exp(b["log_sigma"])
    kept = jnp.exp(-np.log(2) * gaps / typical * jnp.exp(-b["log_half_life"]))
    numpyro.factor("first", norm.logpdf(d[:, :1], 0, sigma).sum())
    numpyro.factor("later", norm.logpdf(d[:, 1:], kept * d[:, :-1], sigma * jnp.sqrt(1 - kept**2)).sum())


EFFECTS = {"censored": 4, "external": 7, "discounting": 6, "smooth": 4, "continuous": 3}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("case", choices=list(EFFECTS))
    parser.add_argument("--centred", default="tau,mu,alpha,log_sigma")
    parser.add_argument("--warmup", type=int, default=500)
    parser.add_argument("--draws", type=int, default=1000)
    arguments = parser.parse_args()
    data, centred = CASES[arguments.case](), arguments.centred.split(",")
    scores, model = Scores(data), globals()[arguments.case]
    size = EFFECTS[arguments.case]
    raw, gamma = np.zeros((size - (model is external), len(scores.y))), np.zeros((scores.x.shape[1], size))
    raw[0], raw[1], gamma[0, 1] = np.nanmean(scores.y, axis=1), *[scores.log_sigma[0]] * 2
    start = {
        "raw": raw,
        "gamma": gamma,
        "scale": np.full(size, 0.5),
        "chi2": HALF_T_DF + np.arange(size, dtype=float),
    }
    start |= {"below": np.zeros(size * (size - 1) // 2), "start_shift": 0.0, "start_log_ratio": 0.0}
    start["standard_log_steepness"] = 1.5

    def chain(key):  # driven by hand, so that compiling is timed apart
        kernel = NUTS(lambda: model(data, scores, centred), init_strategy=init_to_value(values=start))

        def step(state, _):
            state = kernel.sample(state, (), {})
            return state, (state.z, state.diverging)

        trace = jax.lax.scan(
            step, kernel.init(key, arguments.warmup), length=arguments.warmup + arguments.draws
        )[1]
        z, diverging = jax.tree.map(lambda each: each[arguments.warmup :], trace)
        return jax.vmap(kernel.postprocess_fn((), {}))(z), diverging.sum()

    compiled, began = jax.jit(chain).lower(jax.random.PRNGKey(0)).compile(), process_time()
    runs = [jax.block_until_ready(compiled(jax.random.PRNGKey(seed))) for seed in (1, 2)]
    seconds = process_time() - began
    draws, divergences = jax.tree.map(lambda *each: np.stack(each), *runs)
    table = {
        name: {"mean": x.mean(), "sd": x.std(), "ess": float(az.ess(x)), "rhat": float(az.rhat(x))}
        for name, x in draws.items()
        if x.ndim == 2 and not name.startswith("standard_")
    }
    lowest = min(each["ess"] for each in table.values())
    facts = {
        "peer": f"NumPyro {numpyro.__version__}",
        "divergences": int(divergences.sum()),
        "cpu_seconds": seconds,
    }
    print(json.dumps(facts | {"min_ess_per_second": lowest / seconds, "population": table}))


if __name__ == "__main__":
    main()
