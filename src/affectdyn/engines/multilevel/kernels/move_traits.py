"""Missing person outcomes and predictors, and the normal distribution that the predictors are drawn from.

A person's (1, x) is taken as normal around zero with a Wishart precision. Given the 1, that is the usual
conjugate model of the mean and covariance of x.
"""

from math import sqrt

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.functions import copy
from affectdyn.engines.multilevel.kernels.lanes import any_lane, total, where
from affectdyn.engines.multilevel.kernels.move_population import draw_wishart
from affectdyn.engines.multilevel.kernels.randomness import normal
from affectdyn.engines.multilevel.kernels.state import Chain


@inline
def _draw_missing(chain: Chain, block: int, p: int) -> None:
    """From what the person's other variables and their random effects say of it."""
    now, own, x = chain.now, chain.sample.trait_precision, chain.sample.predictors[block]
    slopes, theta, mean = now.gamma[p], now.theta[block], now.mean[block]
    precision, pull = own[p, p], 0 * x[p]
    for q in range(len(x)):
        pull -= own[p, q] * x[q]
    for k in range(len(slopes)):
        for m in range(len(slopes)):
            precision += slopes[k] * now.precision[k, m] * slopes[m]
            pull += slopes[k] * now.precision[k, m] * (theta[m] - mean[m])
    drawn = pull * (1 / precision) + normal(chain.random) * (1 / sqrt(precision))
    change = where(chain.sample.missing[block, p] > 0, drawn, 0)
    x[p] += change
    for k in range(len(slopes)):
        mean[k] += slopes[k] * change


@routine
def update_traits(chain: Chain) -> None:
    sample, scatter, size = chain.sample, chain.work.small_matrix, len(chain.now.gamma)
    for p in range(size):
        copy(sample.predictor_products[p], scatter[p])
        scatter[p, p] += 1
    draw_wishart(chain, scatter, float(size + sample.persons), sample.trait_precision)
    for block in range(len(sample.predictors)):
        for p in range(size):
            if any_lane(sample.missing[block, p] > 0):
                _draw_missing(chain, block, p)
    for p in range(size):
        for q in range(size):
            products = 0.0
            for block in range(len(sample.predictors)):
                products += sample.predictors[block, p] * sample.predictors[block, q]
            sample.predictor_products[p, q] = total(products)


@routine
def draw_missing_outcome(chain: Chain, k: int) -> None:
    precision = chain.now.precision[k]
    for block in range(len(chain.now.theta)):
        theta, pull = chain.now.theta[block], normal(chain.random) * sqrt(precision[k])
        for m in range(len(precision)):
            pull -= precision[m] * (theta[m] - chain.now.mean[block, m])
        theta[k] += where(chain.sample.missing_outcomes[block, k] > 0, pull * (1 / precision[k]), 0)
