"""Each effect's population distribution in turn, by `rows.update_row`.

For a linear effect the quadratic likelihood that it needs is exact. For a nonlinear one, and for any that
carries scores with measurement error along, it is an approximation, and the move is accepted on what the
approximation missed.
"""

from math import inf

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.carry import carried_log_likelihood
from affectdyn.engines.multilevel.kernels.copies import copy_parameters, copy_rows, keep_trial
from affectdyn.engines.multilevel.kernels.functions import copy
from affectdyn.engines.multilevel.kernels.lanes import Lanes, total, where
from affectdyn.engines.multilevel.kernels.moments import log_likelihood, refresh
from affectdyn.engines.multilevel.kernels.randomness import one_exponential
from affectdyn.engines.multilevel.kernels.rows import HIGHEST, INFORMATION, LOWEST, SCORE, update_row
from affectdyn.engines.multilevel.kernels.state import NO_EFFECT, Chain

# Where the walks that find the parabolas are dear, several updates share them.
SHARED_UPDATES = 5


@inline
def _find_stable_range(chain: Chain, k: int, block: int) -> None:
    eq, theta, row = chain.equations, chain.now.theta[block], chain.work.row[block]
    present, j = chain.sample.present[block] > 0, k - eq.nonlinear
    row[LOWEST], row[HIGHEST] = -inf, inf
    for q in range(len(eq.limits) if j >= 0 else 0):
        if eq.limits[q, j] != 0:
            room = 1 + eq.limits[q, j] * theta[eq.nonlinear + j]
            for i in range(len(eq.limits[q])):
                room -= eq.limits[q, i] * theta[eq.nonlinear + i]
            end = room * (1 / eq.limits[q, j])
            if eq.limits[q, j] > 0:
                row[HIGHEST] = where(present & (end < row[HIGHEST]), end, row[HIGHEST])
            else:
                row[LOWEST] = where(present & (end > row[LOWEST]), end, row[LOWEST])


@inline
def update_linear_row(chain: Chain, j: int) -> None:
    now, first = chain.now, chain.equations.nonlinear
    for block in range(len(now.theta)):
        system, row = now.system[block], chain.work.row[block]
        score = system[len(system) - 1, j]
        for i in range(len(system) - 1):
            if i != j:
                score -= system[max(i, j), min(i, j)] * now.theta[block, first + i]
        row[INFORMATION], row[SCORE] = system[j, j], score
        _find_stable_range(chain, first + j, block)
    update_row(chain, now, first + j)


@routine
def _trial_likelihood(chain: Chain, block: int, k: int, value: Lanes) -> Lanes:
    trial, moved = chain.trial, chain.equations.moves_moments[k] != 0
    trial.theta[block, k] = value
    if chain.timeline.noisy:
        return carried_log_likelihood(chain, trial, block, False)
    if not moved:
        copy(chain.now.moments[block], trial.moments[block])
    refresh(chain, trial, block, moved)
    return log_likelihood(trial.system[block], trial.theta[block], chain.equations.nonlinear)


@routine
def update_approximate_row(chain: Chain, k: int) -> None:
    now, trial, rows = chain.now, chain.trial, chain.work.row
    copy_parameters(now, trial)
    for block in range(len(now.theta)):
        # A parabola through three points that do not depend on the current value.
        centre, spread = chain.tuning.person_centre[block, k], chain.tuning.person_spread[block, k]
        low = _trial_likelihood(chain, block, k, centre - spread)
        high = _trial_likelihood(chain, block, k, centre + spread)
        curvature = (2 * _trial_likelihood(chain, block, k, centre) - low - high) / (spread * spread)
        rows[block, INFORMATION] = where(curvature > 0, curvature, 0)
        rows[block, SCORE] = (high - low) / (2 * spread) + rows[block, INFORMATION] * centre
        _find_stable_range(chain, k, block)
        trial.theta[block, k] = now.theta[block, k]
    for _ in range(SHARED_UPDATES if chain.timeline.noisy or chain.equations.gap != NO_EFFECT else 1):
        update_row(chain, trial, k)
    missed = 0.0
    for block in range(len(now.theta)):
        old, new = now.theta[block, k], trial.theta[block, k]
        trial.log_likelihood[block] = _trial_likelihood(chain, block, k, new)
        missed += trial.log_likelihood[block] - now.log_likelihood[block]
        missed -= (new - old) * (rows[block, SCORE] - rows[block, INFORMATION] * (new + old) / 2)
    if total(missed) > -one_exponential(chain.random):
        keep_trial(chain)
        if chain.timeline.noisy:
            copy_rows(trial.scores, now.scores)
