"""All of a person's effects at once, with the latent scores carried along."""

from math import nan

from affectdyn.engines.jit import routine
from affectdyn.engines.multilevel.kernels.carry import carried_log_likelihood
from affectdyn.engines.multilevel.kernels.equations import is_stable
from affectdyn.engines.multilevel.kernels.functions import copy, copy_where, solve_lower
from affectdyn.engines.multilevel.kernels.lanes import where
from affectdyn.engines.multilevel.kernels.level2 import log_person_prior
from affectdyn.engines.multilevel.kernels.proposals import (
    DF,
    JOINT_ACCEPTANCE,
    accept_persons,
    log_correction,
    noise_sd,
)
from affectdyn.engines.multilevel.kernels.randomness import gamma, normal
from affectdyn.engines.multilevel.kernels.state import Chain


@routine
def carry_persons(chain: Chain, block: int) -> None:
    eq, now, trial, z = chain.equations, chain.now, chain.trial, chain.work.vectors[0]
    centre, lower = chain.tuning.person_centre[block], chain.tuning.person_factor[block]
    theta, new, step = now.theta[block], trial.theta[block], chain.steps.person[block, eq.nonlinear]
    first, dimension = eq.person_outcomes, eq.effects - eq.person_outcomes
    for k in range(eq.effects):
        z[k] = (theta[k] - centre[k]) * int(k >= first)
    solve_lower(lower, z, eq.effects)
    squares, new_squares = 0.0, 0.0
    for k in range(eq.effects):
        squares += z[k] * z[k]
    noise = noise_sd(step, squares, 2 * gamma(chain.random, 0 * step + (DF + dimension) / 2))
    copy(theta, new)
    for k in range(first, eq.effects):
        z[k] = (1 - step) * z[k] + noise * normal(chain.random)
        new_squares += z[k] * z[k]
        new[k] = centre[k] + z[k] / lower[k, k]
        for m in range(k):
            new[k] += lower[k, m] * z[m]

    likelihood = carried_log_likelihood(chain, trial, block, False)
    log_ratio = likelihood - now.log_likelihood[block] + log_correction(squares, new_squares, dimension)
    log_ratio += log_person_prior(now.precision, now.mean[block], new, eq.effects)
    log_ratio -= log_person_prior(now.precision, now.mean[block], theta, eq.effects)
    log_ratio = where(is_stable(eq, new), log_ratio, nan)
    accepted = accept_persons(chain, block, eq.nonlinear, log_ratio, JOINT_ACCEPTANCE)
    copy_where(accepted, new, theta)
    now.log_likelihood[block] = where(accepted, likelihood, now.log_likelihood[block])
    for t in range(chain.timeline.first_step[block], chain.timeline.first_step[block + 1]):
        copy_where(accepted, trial.scores[t], now.scores[t])
