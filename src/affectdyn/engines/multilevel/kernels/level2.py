"""The population distribution of the random effects, and its prior.

    effects_i ~ N(gamma' x_i, inverse(precision)),    precision ~ Wishart(df, inverse(psi))

For half-t SDs psi is diagonal with psi_kk ~ Gamma(1/2, rate 1 / (2 nu A_k^2)) and df = nu + K - 1
(Huang and Wand 2013). Where persons must be stable, the joint prior is cut off, not each person's
distribution, so that no normalising constant enters any move.
"""

from math import exp
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.lanes import Lanes
from affectdyn.engines.multilevel.kernels.state import Chain, Prior, State


@routine
def fill_means(chain: Chain, state: State) -> None:
    for block in range(len(state.mean)):
        for k in range(chain.equations.effects):
            mean = 0.0
            for p in range(len(state.gamma)):
                mean += chain.sample.predictors[block, p] * state.gamma[p, k]
            state.mean[block, k] = mean


@routine
def log_person_prior(precision: Any, mean: Any, theta: Any, count: int) -> Lanes:
    """-u' precision u / 2, over the first `count` deviations u = theta - mean."""
    value = 0.0
    for k in range(count):
        slope = 0.5 * precision[k, k] * (theta[k] - mean[k])
        for m in range(k):
            slope += precision[k, m] * (theta[m] - mean[m])
        value -= slope * (theta[k] - mean[k])
    return value


@routine
def log_location_prior(chain: Chain, state: State) -> float:
    """The log prior of gamma and of the common parameters."""
    prior, value = chain.prior, 0.0
    for k in range(chain.equations.effects):
        for p in range(len(state.gamma)):
            value -= prior.gamma_precision[p, k] * (state.gamma[p, k] - prior.gamma_mean[p, k]) ** 2 / 2
    for k in range(chain.equations.effects, len(prior.common_mean)):
        value += log_common_prior(prior, k, state.theta[0, k, 0])
    return value


@inline
def log_common_prior(prior: Prior, k: int, x: float) -> float:
    value = -prior.common_precision[k] * (x - prior.common_mean[k]) ** 2 / 2
    if prior.common_rate[k] > 0:
        value -= 2 * prior.common_shape[k] * x + prior.common_rate[k] * exp(-2 * x)
    return value


@inline
def psi_rate(prior: Prior, k: int) -> float:
    return 1 / (2 * prior.half_t_df * prior.half_t_scale[k] ** 2)


@routine
def log_scaling_ratio(prior: Prior, state: State, k: int, log_factor: float) -> float:
    """The change in log prior, with its Jacobian, that `scale_effect` would make."""
    factor = exp(log_factor)
    if prior.half_t_df > 0:
        return log_factor - psi_rate(prior, k) * state.psi[k, k] * (factor * factor - 1)
    trace = state.psi[k, k] * state.precision[k, k] * (1 / (factor * factor) - 1)
    for m in range(len(state.psi)):
        if m != k:
            trace += 2 * state.psi[k, m] * state.precision[k, m] * (1 / factor - 1)
    return -prior.wishart_df * log_factor - trace / 2


@routine
def scale_effect(prior: Prior, state: State, k: int, factor: float) -> None:
    """Multiply the SD of effect k by `factor`, leaving its correlations as they are."""
    for m in range(len(state.psi)):
        state.precision[k, m] /= factor
        state.precision[m, k] /= factor
    if prior.half_t_df > 0:
        state.psi[k, k] *= factor * factor
