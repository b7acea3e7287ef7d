"""A population parameter together with every person's effects and latent scores.

Alone, a population parameter can only creep where the persons say little: they hold it in place and
it holds them. Here they move as one. A shift follows the ridge that warm-up found among the means and
common parameters, and a scaling changes one effect's SD. In a partial move each person follows only as
far as the data leave room.
"""

from math import exp, nan

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels import functions
from affectdyn.engines.multilevel.kernels.carry import carried_log_likelihood
from affectdyn.engines.multilevel.kernels.copies import (
    copy_parameters,
    copy_rows,
    keep_likelihood,
    keep_trial,
)
from affectdyn.engines.multilevel.kernels.equations import derive, is_stable
from affectdyn.engines.multilevel.kernels.lanes import Lanes, any_lane, total, where
from affectdyn.engines.multilevel.kernels.level2 import (
    fill_means,
    log_location_prior,
    log_person_prior,
    log_scaling_ratio,
    scale_effect,
)
from affectdyn.engines.multilevel.kernels.moments import assemble, log_likelihood
from affectdyn.engines.multilevel.kernels.proposals import accept, propose, propose_scaling
from affectdyn.engines.multilevel.kernels.state import SCALE, SHIFT, Chain


@routine
def _propose(chain: Chain, move: int) -> tuple[float, float]:
    now, k = chain.now, chain.tuning.target[move]
    if chain.tuning.kind[move] == SCALE:
        return propose_scaling(chain, move, now.precision[k, k])
    value = now.gamma[chain.tuning.source[move], k] if k < chain.equations.effects else now.theta[0, k, 0]
    return propose(chain, move, value)


@inline
def _change_population(chain: Chain, move: int, change: float) -> float:
    """Apply a move to the trial's population parameters; return the change in their log prior."""
    tuning, trial, k = chain.tuning, chain.trial, chain.tuning.target[move]
    if tuning.kind[move] == SHIFT:
        for p in range(len(trial.gamma)):
            for m in range(chain.equations.effects):
                trial.gamma[p, m] += change * tuning.gamma_direction[move, p, m]
        fill_means(chain, trial)
        for block in range(len(trial.theta)):
            for m in range(chain.equations.effects, len(trial.theta[block])):
                trial.theta[block, m] += change * tuning.common_direction[move, m]
        return log_location_prior(chain, trial) - log_location_prior(chain, chain.now)
    scale_effect(chain.prior, trial, k, exp(change))
    return log_scaling_ratio(chain.prior, chain.now, k, change) - chain.sample.persons * change


@inline
def _change_persons(chain: Chain, move: int, change: float, block: int) -> Lanes:
    """Apply a move to a block of the trial's persons; return its log Jacobian."""
    tuning, theta, mean = chain.tuning, chain.trial.theta[block], chain.now.mean[block]
    k, partial = tuning.target[move], tuning.partial[move]
    response, first, effects = (
        tuning.response[block],
        chain.equations.person_outcomes,
        chain.equations.effects,
    )
    if tuning.kind[move] == SCALE:
        log_factor = change * (response[k, k] if partial else 1.0)
        moved = (theta[k] - mean[k]) * (functions.exp(log_factor) - 1)
        for m in range(first, effects):
            theta[m] += moved * tuning.follow[block, m, k]
        return log_factor
    for n in range(effects):
        pushed = chain.trial.mean[block, n] - mean[n]
        for m in range(first, effects):
            theta[m] += pushed * (response[m, n] if partial else int(m == n))
    return 0.0


@routine
def move_together(chain: Chain, move: int) -> None:
    eq, now, trial = chain.equations, chain.now, chain.trial
    change, log_ratio = _propose(chain, move)
    copy_parameters(now, trial)
    log_ratio += _change_population(chain, move, change)
    gain = 0.0
    for block in range(len(now.theta)):
        person = _change_persons(chain, move, change, block)
        person += log_person_prior(trial.precision, trial.mean[block], trial.theta[block], eq.effects)
        person -= log_person_prior(now.precision, now.mean[block], now.theta[block], eq.effects)
        present = chain.sample.present[block] > 0
        gain += where(present, person, 0)
        if any_lane(present & ~is_stable(eq, trial.theta[block])):
            accept(chain, move, nan)
            return
    for block in range(len(now.theta)):
        trial.log_likelihood[block] = carried_log_likelihood(chain, trial, block, False)
        gain += where(
            chain.sample.present[block] > 0, trial.log_likelihood[block] - now.log_likelihood[block], 0
        )
    if accept(chain, move, log_ratio + total(gain)):
        keep_trial(chain)
        copy_rows(trial.scores, now.scores)


@routine
def move_common(chain: Chain, move: int) -> None:
    """A common parameter that the cross-products do not depend on, such as the innovation SD."""
    now, trial, k = chain.now, chain.trial, chain.tuning.target[move]
    change, log_ratio = _propose(chain, move)
    log_ratio -= log_location_prior(chain, now)
    old, gain = now.theta[0, k, 0], 0.0
    for block in range(len(now.theta)):
        theta = now.theta[block]
        theta[k] = old + change
        derive(chain, theta)
        assemble(chain, theta, now.moments[block], trial.system[block])
        trial.log_likelihood[block] = log_likelihood(trial.system[block], theta, chain.equations.nonlinear)
        gain += trial.log_likelihood[block] - now.log_likelihood[block]
    if accept(chain, move, log_ratio + log_location_prior(chain, now) + total(gain)):
        keep_likelihood(chain)
    else:
        for block in range(len(now.theta)):
            now.theta[block, k] = old
