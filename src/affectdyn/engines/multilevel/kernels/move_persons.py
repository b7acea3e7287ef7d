"""Each person's effects, given the latent scores.

Given the nonlinear effects the linear ones are normal: mean + inverse(L') (centre + z), where L L' is
their posterior precision and z is standard normal. So z is drawn afresh, and then each nonlinear
effect is proposed with z held fixed, which is as good as integrating the linear effects out.
"""

from math import log, nan

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.equations import is_stable
from affectdyn.engines.multilevel.kernels.functions import copy, copy_where, factor, solve_lower, solve_upper
from affectdyn.engines.multilevel.kernels.lanes import Lanes, Mask, where
from affectdyn.engines.multilevel.kernels.level2 import log_person_prior
from affectdyn.engines.multilevel.kernels.moments import log_likelihood, refresh
from affectdyn.engines.multilevel.kernels.proposals import (
    ACCEPTANCE,
    accept_persons,
    log_correction,
    noise_sd,
)
from affectdyn.engines.multilevel.kernels.randomness import normal, uniform
from affectdyn.engines.multilevel.kernels.state import Chain, State

_CENTRE, _Z, _EFFECTS = 0, 1, 2


@routine
def _integrate(chain: Chain, state: State, block: int) -> Lanes:
    """The log posterior of the nonlinear effects alone. Leaves L and the centre in `work`."""
    first, precision = chain.equations.nonlinear, chain.now.precision
    theta, mean, system = state.theta[block], chain.now.mean[block], state.system[block]
    lower, centre, terms = chain.work.matrix, chain.work.vectors[_CENTRE], len(system) - 1
    for i in range(terms):
        pull = system[terms, i]
        for j in range(terms):
            pull -= system[max(i, j), min(i, j)] * mean[first + j]
        for k in range(first):
            pull -= precision[first + i, k] * (theta[k] - mean[k])
        centre[i] = pull
        for j in range(i + 1):
            lower[i, j] = system[i, j] + precision[first + i, first + j]
    density = log(factor(lower, terms))
    solve_lower(lower, centre, terms)
    for i in range(terms):
        density += centre[i] * centre[i] / 2
    return density + log_likelihood(system, mean, first) + log_person_prior(precision, mean, theta, first)


@routine
def _place_linear(chain: Chain, block: int) -> Mask:
    """Set the trial's linear effects from z, and say for whom they are stable."""
    eq, vectors, theta = chain.equations, chain.work.vectors, chain.trial.theta[block]
    terms = eq.effects - eq.nonlinear
    for i in range(terms):
        vectors[_EFFECTS, i] = vectors[_CENTRE, i] + vectors[_Z, i]
    solve_upper(chain.work.matrix, vectors[_EFFECTS], terms)
    for i in range(terms):
        theta[eq.nonlinear + i] = chain.now.mean[block, eq.nonlinear + i] + vectors[_EFFECTS, i]
    return is_stable(eq, theta)


@inline
def _redraw_linear(chain: Chain, block: int) -> None:
    eq, lower, vectors = chain.equations, chain.work.matrix, chain.work.vectors
    theta, mean, first = chain.now.theta[block], chain.now.mean[block], eq.nonlinear
    for i in range(eq.effects - first):
        vectors[_Z, i] = normal(chain.random)
    copy(theta, chain.trial.theta[block])
    stable = _place_linear(chain, block)
    copy_where(stable, chain.trial.theta[block], theta)
    if len(eq.limits):  # those who kept their effects keep their z
        for i in range(eq.effects - first):
            z = (theta[first + i] - mean[first + i]) / lower[i, i] - vectors[_CENTRE, i]
            for j in range(i + 1, eq.effects - first):
                z += lower[j, i] * (theta[first + j] - mean[first + j])
            vectors[_Z, i] = z


@inline
def _propose(chain: Chain, block: int, k: int) -> Lanes:
    random, step = chain.random, chain.steps.person[block, k]
    centre, spread = chain.tuning.person_centre[block, k], chain.tuning.person_spread[block, k]
    z = (chain.now.theta[block, k] - centre) / spread
    chi_square = -2 * log(uniform(random) * uniform(random) * uniform(random))
    new = (1 - step) * z + noise_sd(step, z * z, chi_square) * normal(random)
    chain.trial.theta[block, k] = centre + spread * new
    return log_correction(z * z, new * new, 1)


@routine
def update_persons(chain: Chain, block: int) -> None:
    eq, now, trial = chain.equations, chain.now, chain.trial
    density = _integrate(chain, now, block)
    _redraw_linear(chain, block)
    for k in range(eq.person_outcomes, eq.nonlinear):
        copy(now.theta[block], trial.theta[block])
        correction = _propose(chain, block, k)
        if not eq.moves_moments[k]:
            copy(now.moments[block], trial.moments[block])
        refresh(chain, trial, block, eq.moves_moments[k] != 0)
        proposed = _integrate(chain, trial, block)
        log_ratio = where(_place_linear(chain, block), proposed - density + correction, nan)
        accepted = accept_persons(chain, block, k, log_ratio, ACCEPTANCE)
        density = where(accepted, proposed, density)
        copy_where(accepted, trial.theta[block], now.theta[block])
        copy_where(accepted, trial.moments[block], now.moments[block])
        for i in range(len(now.system[block])):
            copy_where(accepted, trial.system[block, i], now.system[block, i])
