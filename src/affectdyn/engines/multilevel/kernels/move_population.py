"""Conjugate draws of the population means, precision and Wishart scale, given the persons."""

from math import sqrt
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.functions import factor, solve_upper
from affectdyn.engines.multilevel.kernels.lanes import LANES, total
from affectdyn.engines.multilevel.kernels.level2 import fill_means, psi_rate
from affectdyn.engines.multilevel.kernels.randomness import draw_gaussian, gamma, one_normal
from affectdyn.engines.multilevel.kernels.state import Chain


@routine
def _draw_gammas(chain: Chain, count: int, shape: float, decrement: float, drawn: Any) -> None:
    """Gamma draws with shapes that fall by `decrement`."""
    vector = chain.work.error
    for k in range(count):
        if k % LANES == 0:
            for i in range(LANES):
                vector[0, i] = max(shape - decrement * (k + i), 1)
            vector[0] = gamma(chain.random, vector[0])
        drawn[k] = vector[0, k % LANES]


@inline
def _update_means(chain: Chain) -> None:
    now, prior, sample, size = chain.now, chain.prior, chain.sample, chain.equations.effects
    matrix, drawn, sums = chain.work.small_matrix, chain.work.small_vectors[0], chain.work.small_vectors[1]
    for p in range(len(now.gamma)):
        for k in range(size):
            weighted = 0.0
            for block in range(len(now.theta)):
                weighted += sample.predictors[block, p] * now.theta[block, k]
            sums[k] = total(weighted)
        for k in range(size):
            at = p * size + k
            drawn[at] = prior.gamma_precision[p, k] * prior.gamma_mean[p, k]
            for m in range(size):
                drawn[at] += now.precision[k, m] * sums[m]
                for q in range(p + 1):
                    matrix[at, q * size + m] = sample.predictor_products[p, q] * now.precision[k, m]
            matrix[at, at] += prior.gamma_precision[p, k]
    draw_gaussian(chain.random, matrix, drawn, len(now.gamma) * size)
    for p in range(len(now.gamma)):
        for k in range(size):
            now.gamma[p, k] = drawn[p * size + k]
    fill_means(chain, now)


@inline
def _update_precision(chain: Chain) -> None:
    now, scatter = chain.now, chain.work.small_matrix
    for k in range(chain.equations.effects):
        for m in range(k + 1):
            products = 0.0
            for block in range(len(now.theta)):
                theta, mean = now.theta[block], now.mean[block]
                products += chain.sample.present[block] * (theta[k] - mean[k]) * (theta[m] - mean[m])
            scatter[k, m] = now.psi[k, m] + total(products)
    draw_wishart(chain, scatter, chain.prior.wishart_df + chain.sample.persons, now.precision)


@routine
def draw_wishart(chain: Chain, scatter: Any, df: float, drawn: Any) -> None:
    """With the scale inverse(scatter), by Bartlett's decomposition."""
    columns, gammas, size = chain.work.small_factor, chain.work.small_vectors[0], len(drawn)
    factor(scatter, size)
    _draw_gammas(chain, size, df / 2, 0.5, gammas)
    for m in range(size):
        for k in range(size):
            columns[m, k] = one_normal(chain.random) if k > m else 0.0
        columns[m, m] = sqrt(2 * gammas[m])
        solve_upper(scatter, columns[m], size)
    for k in range(size):
        for n in range(k + 1):
            entry = 0.0
            for m in range(size):
                entry += columns[m, k] * columns[m, n]
            drawn[k, n] = drawn[n, k] = entry


@routine
def update_population(chain: Chain) -> None:
    _update_means(chain)
    _update_precision(chain)
    now, prior, gammas = chain.now, chain.prior, chain.work.small_vectors[0]
    if prior.half_t_df > 0:
        _draw_gammas(chain, chain.equations.effects, (prior.wishart_df + 1) / 2, 0.0, gammas)
        for k in range(chain.equations.effects):
            now.psi[k, k] = gammas[k] / (now.precision[k, k] / 2 + psi_rate(prior, k))
