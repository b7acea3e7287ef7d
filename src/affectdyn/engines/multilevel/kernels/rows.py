"""The population distribution of one effect, with that effect integrated out for every person.

Given a person's other effects, effect b has the prior N(m, variance), where m regresses b on the
predictors and on those other effects. If its log likelihood is score b - information b^2 / 2, the
integral over b is a scalar formula, so the regression and its variance can be drawn without the persons
holding them back, however little the persons differ. Each b keeps its standardised place z.
"""

from math import exp, log, nan, sqrt
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.functions import copy
from affectdyn.engines.multilevel.kernels.lanes import Lanes, any_lane, total
from affectdyn.engines.multilevel.kernels.level2 import log_scaling_ratio, scale_effect
from affectdyn.engines.multilevel.kernels.proposals import accept, propose_scaling
from affectdyn.engines.multilevel.kernels.randomness import draw_gaussian, one_normal
from affectdyn.engines.multilevel.kernels.state import Chain, State

# What `work.row` holds for each block: m is FIXED (from the predictors) + CROSS (from the other effects).
INFORMATION, SCORE, FIXED, CROSS, Z, LOWEST, HIGHEST, ROW_SIZE = range(8)


@inline
def _other(k: int, m: int) -> int:
    """The m-th effect that is not k."""
    return m + (m >= k)


@inline
def _posterior(row: Any, factor: float, variance: float) -> tuple[Lanes, Lanes]:
    """The mean and SD of b, with CROSS multiplied by `factor`."""
    m, shrunk = row[FIXED] + factor * row[CROSS], variance / (1 + variance * row[INFORMATION])
    return m + shrunk * (row[SCORE] - row[INFORMATION] * m), sqrt(shrunk)


@routine
def _log_marginal(chain: Chain, factor: float, variance: float) -> float:
    """The likelihood with b integrated out; NaN if some person would be unstable."""
    density, shrinkage = 0.0, 1.0
    for block in range(len(chain.work.row)):
        row = chain.work.row[block]
        m, shrink = row[FIXED] + factor * row[CROSS], 1 / (1 + variance * row[INFORMATION])
        pull = row[SCORE] - row[INFORMATION] * m
        density += variance * shrink * pull * pull + m * (row[SCORE] + pull)
        shrinkage *= shrink
        if block % 16 == 15:
            density, shrinkage = density + log(shrinkage), 1.0
        if len(chain.equations.limits):
            mean, sd = _posterior(row, factor, variance)
            if any_lane((mean + sd * row[Z] <= row[LOWEST]) | (mean + sd * row[Z] >= row[HIGHEST])):
                return nan
    return total(density + log(shrinkage)) / 2


@routine
def _regress(chain: Chain, coefficients: Any) -> None:
    predictors, work = len(chain.now.gamma), chain.work
    for block in range(len(work.row)):
        fixed, cross = 0.0, 0.0
        for q in range(predictors):
            fixed += coefficients[q] * work.regressors[block, q]
        for q in range(predictors, len(work.regressors[block])):
            cross += coefficients[q] * work.regressors[block, q]
        work.row[block, FIXED], work.row[block, CROSS] = fixed, cross


@inline
def _draw_coefficients(chain: Chain, state: State, k: int, variance: float, drawn: Any) -> None:
    """Weighted least squares, under the normal prior that the Wishart implies for the slopes."""
    work, prior, psi = chain.work, chain.prior, state.psi
    predictors, size, matrix = len(chain.now.gamma), len(work.regressors[0]), work.small_matrix
    for q in range(size):
        work.vectors[0, q] = 0
        for r in range(q + 1):
            work.matrix[q, r] = 0
    for block in range(len(work.row)):
        row, x = work.row[block], work.regressors[block]
        shrink = 1 / (1 + variance * row[INFORMATION])
        for q in range(size):
            work.vectors[0, q] += shrink * row[SCORE] * x[q]
            weighted = shrink * row[INFORMATION] * x[q]
            for r in range(q + 1):
                work.matrix[q, r] += weighted * x[r]
    for q in range(size):
        drawn[q] = total(work.vectors[0, q])
        for r in range(q + 1):
            matrix[q, r] = total(work.matrix[q, r])
    for p in range(predictors):
        matrix[p, p] += prior.gamma_precision[p, k]
        drawn[p] += prior.gamma_precision[p, k] * prior.gamma_mean[p, k]
    for m in range(size - predictors):
        drawn[predictors + m] += psi[k, _other(k, m)] / variance
        for n in range(m + 1):
            matrix[predictors + m, predictors + n] += psi[_other(k, m), _other(k, n)] / variance
    draw_gaussian(chain.random, matrix, drawn, size)


@routine
def _add_row(chain: Chain, state: State, k: int, coefficients: Any, weight: float) -> float:
    """Add weight v v' to the precision, with v = (-slopes, 1); return v' psi v."""
    v, size, squares = chain.work.small_vectors[2], len(state.psi), 0.0
    for m in range(size - 1):
        v[_other(k, m)] = -coefficients[len(state.gamma) + m]
    v[k] = 1
    for m in range(size):
        for n in range(size):
            state.precision[m, n] += weight * v[m] * v[n]
            squares += v[m] * state.psi[m, n] * v[n]
    return squares


@inline
def _update_coefficients(chain: Chain, state: State, k: int, marginal: float) -> float:
    coefficients, drawn = chain.work.small_vectors[0], chain.work.small_vectors[1]
    variance = 1 / state.precision[k, k]
    _draw_coefficients(chain, state, k, variance, drawn)
    _regress(chain, drawn)
    proposed = _log_marginal(chain, 1.0, variance)
    if proposed != proposed:
        _regress(chain, coefficients)
        return marginal
    _add_row(chain, state, k, coefficients, -1 / variance)
    _add_row(chain, state, k, drawn, 1 / variance)
    copy(drawn, coefficients)
    return proposed


@inline
def _update_variance(chain: Chain, state: State, k: int, marginal: float) -> float:
    coefficients, move = chain.work.small_vectors[0], chain.tuning.first_special + 2 * k
    variance = 1 / state.precision[k, k]
    change, log_ratio = propose_scaling(chain, move, 1 / variance)
    new = variance * exp(2 * change)
    log_ratio -= (chain.prior.wishart_df + len(state.psi) - 1) * change
    log_ratio -= _add_row(chain, state, k, coefficients, 0.0) * (1 / new - 1 / variance) / 2
    proposed = _log_marginal(chain, 1.0, new)
    if not accept(chain, move, log_ratio + proposed - marginal):
        return marginal
    _add_row(chain, state, k, coefficients, 1 / new - 1 / variance)
    return proposed


@inline
def _update_scale(chain: Chain, state: State, k: int, marginal: float) -> float:
    """The residual SD and the slopes together, which keeps the correlations."""
    coefficients, move = chain.work.small_vectors[0], chain.tuning.first_special + 2 * k + 1
    variance = 1 / state.precision[k, k]
    change, log_ratio = propose_scaling(chain, move, 1 / variance)
    factor = exp(change)
    proposed = _log_marginal(chain, factor, variance * factor * factor)
    if not accept(
        chain, move, log_ratio + log_scaling_ratio(chain.prior, state, k, change) + proposed - marginal
    ):
        return marginal
    scale_effect(chain.prior, state, k, factor)
    for q in range(len(state.gamma), len(chain.work.regressors[0])):
        coefficients[q] *= factor
    _regress(chain, coefficients)
    return proposed


@routine
def update_row(chain: Chain, state: State, k: int) -> None:
    """Move effect k of `state`, given each person's likelihood and stable range in `work.row`."""
    work, coefficients, predictors = chain.work, chain.work.small_vectors[0], len(state.gamma)
    variance = 1 / state.precision[k, k]
    for p in range(predictors):
        coefficients[p] = state.gamma[p, k]
    for block in range(len(work.row)):
        copy(chain.sample.predictors[block], work.regressors[block])
    for m in range(len(state.psi) - 1):
        other = _other(k, m)
        coefficients[predictors + m] = -state.precision[k, other] * variance
        for block in range(len(work.row)):
            work.regressors[block, predictors + m] = state.theta[block, other] - state.mean[block, other]
    _regress(chain, coefficients)
    for block in range(len(work.row)):
        mean, sd = _posterior(work.row[block], 1.0, variance)
        work.row[block, Z] = (state.theta[block, k] - mean) / sd

    # Forwards or backwards by the toss of a coin: that makes the whole reversible, and so a proposal.
    marginal, backwards = _log_marginal(chain, 1.0, variance), one_normal(chain.random) < 0
    for turn in range(3):
        if turn == 1:
            marginal = _update_variance(chain, state, k, marginal)
        elif (turn == 0) != backwards:
            marginal = _update_coefficients(chain, state, k, marginal)
        elif chain.prior.half_t_df > 0:
            marginal = _update_scale(chain, state, k, marginal)

    for p in range(predictors):
        state.gamma[p, k] = coefficients[p]
    for block in range(len(work.row)):
        mean, sd = _posterior(work.row[block], 1.0, 1 / state.precision[k, k])
        state.theta[block, k], state.mean[block, k] = mean + sd * work.row[block, Z], work.row[block, FIXED]
