"""Student-t innovations, as normal ones whose SD is multiplied by a draw for each occasion."""

from math import exp, lgamma, log, sqrt

from affectdyn.engines.jit import routine
from affectdyn.engines.multilevel.kernels.equations import load_block, squared_error, standardise
from affectdyn.engines.multilevel.kernels.lanes import total, where
from affectdyn.engines.multilevel.kernels.level2 import log_common_prior
from affectdyn.engines.multilevel.kernels.proposals import accept, propose
from affectdyn.engines.multilevel.kernels.randomness import gamma
from affectdyn.engines.multilevel.kernels.state import GIVEN, Chain

# df = FEWEST_DF + exp(theta[log_df]), so that innovations have a variance.
FEWEST_DF = 2


@routine
def _log_posterior(chain: Chain, log_df: float) -> float:
    """Of the degrees of freedom, with the multipliers integrated out; `chain.tail` holds squared errors."""
    df, dimension = FEWEST_DF + exp(log_df), chain.equations.outcomes
    constant = lgamma((df + dimension) / 2) - lgamma(df / 2) - dimension / 2 * log(df)
    density = 0.0
    for step in range(len(chain.tail)):
        term = constant - (df + dimension) / 2 * log(1 + chain.tail[step] * (1 / df))
        density += where(chain.timeline.kind[step] == GIVEN, 0, term)
    return total(density) + log_common_prior(chain.prior, chain.equations.log_df, log_df)


@routine
def update_tails(chain: Chain) -> None:
    eq, now, tail = chain.equations, chain.now, chain.tail
    for block in range(len(now.theta)):
        first, length = load_block(chain, now.theta[block], block)
        for t in range(eq.horizon, length):
            tail[first + t] = 1
            standardise(chain, now.theta[block], first + t, t)
            tail[first + t] = squared_error(chain)
    move, log_df = len(chain.tuning.kind) - 1, now.theta[0, eq.log_df, 0]
    change, correction = propose(chain, move, log_df)
    if accept(
        chain, move, _log_posterior(chain, log_df + change) - _log_posterior(chain, log_df) + correction
    ):
        log_df += change
        for block in range(len(now.theta)):
            now.theta[block, eq.log_df] = log_df
    df = FEWEST_DF + exp(log_df)
    for step in range(len(tail)):
        chi_square = 2 * gamma(chain.random, 0 * tail[step] + (df + eq.outcomes) / 2)
        tail[step] = where(chain.timeline.kind[step] == GIVEN, 1, sqrt((df + tail[step]) / chi_square))
