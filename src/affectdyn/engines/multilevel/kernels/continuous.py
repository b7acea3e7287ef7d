"""Transitions in continuous time.

A deviation d from the equilibrium follows

    dd = -rate(d) d dt + sqrt(2 diffusion) dW,    diffusion = sd^2 sqrt(rate below * rate above)

With one rate the transition is exactly normal, and `sd` is the stationary SD. With two it is taken as
normal too: in each of a few steps, the pull is replaced by the line that fits it best over the normal
distribution halfway through that step. A run starts in the stationary state, as after an endless gap.
"""

from math import sqrt
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.functions import LOG_2, exp, factor, solve_lower
from affectdyn.engines.multilevel.kernels.gaussian import PEAK, mills
from affectdyn.engines.multilevel.kernels.lanes import Lanes, where
from affectdyn.engines.multilevel.kernels.state import SCORED, Chain

STEPS = 3
ENDLESS = 1e12
# What `work.pull` holds for each outcome.
BELOW, ABOVE, RATE, DIFFUSION, PULL_SIZE = range(5)


@routine
def derive_pulls(chain: Chain, theta: Any) -> None:
    """Also the correlations of the dW, whose Cholesky factor has the rows (couplings, 1) at unit length."""
    eq, work = chain.equations, chain.work
    for c in range(eq.outcomes):
        pull = work.pull[c]
        pull[BELOW], pull[ABOVE] = (
            LOG_2 * exp(-theta[eq.pull_below[c]]),
            LOG_2 * exp(-theta[eq.pull_above[c]]),
        )
        pull[RATE] = sqrt(pull[BELOW] * pull[ABOVE])
        pull[DIFFUSION] = work.sd[c] * work.sd[c] * pull[RATE]
        for k in range(c + 1):
            product = theta[eq.coupling[c, k]] if k < c else 1.0
            for m in range(k):
                product += theta[eq.coupling[c, m]] * theta[eq.coupling[k, m]]
            work.noise_products[c, k] = product


@inline
def _relax(
    mean: Lanes, variance: Lanes, rate: Lanes, target: Lanes, diffusion: Lanes, time: Lanes
) -> tuple[Lanes, Lanes]:
    """A normal distribution after some time under the pull -rate (d - target)."""
    kept, stationary = exp(-rate * time), diffusion / rate
    return target + (mean - target) * kept, stationary + (variance - stationary) * kept * kept


@inline
def _best_line(pull: Any, mean: Lanes, variance: Lanes) -> tuple[Lanes, Lanes]:
    """The rate and target of the regression of the bent pull on d ~ N(mean, variance)."""
    sd = sqrt(variance)
    z = mean / sd
    density = PEAK * exp(-z * z / 2)
    across = density * mills(abs(z))
    bend = pull[BELOW] - pull[ABOVE]
    rate = pull[ABOVE] + bend * where(z > 0, across, 1 - across)
    return rate, bend * sd * density / rate


@routine
def _bent_transition(pull: Any, start: Lanes, gap: Lanes) -> tuple[Lanes, Lanes]:
    mean, variance, time = start, 0 * start, gap * (1 / STEPS)
    rate, target = where(start < 0, pull[BELOW], pull[ABOVE]), 0 * start
    for _ in range(STEPS):
        halfway, spread = _relax(mean, variance, rate, target, pull[DIFFUSION], time / 2)
        rate, target = _best_line(pull, halfway, spread)
        mean, variance = _relax(mean, variance, rate, target, pull[DIFFUSION], time)
    return mean, sqrt(variance)


@inline
def _alone(chain: Chain, t: int, c: int, follows: Any, gap: Lanes) -> tuple[Lanes, Lanes]:
    pull, start = chain.work.pull[c], where(follows, chain.work.series[t - 1, c], 0)
    if chain.equations.pull_below[c] != chain.equations.pull_above[c]:
        return _bent_transition(pull, start, gap)
    kept = exp(-pull[RATE] * gap)
    return kept * start, chain.work.sd[c] * sqrt(1 - kept * kept)


@routine
def _given_earlier_outcomes(chain: Chain, t: int, c: int, follows: Any, gap: Lanes) -> tuple[Lanes, Lanes]:
    """Over a gap, two outcomes' noise covaries by the integral of exp(-(rate + other rate) s) ds."""
    work = chain.work
    covariance, white = work.transition, work.transition[len(work.pull)]
    mean, sd = 0 * gap, 0 * gap
    for a in range(c + 1):
        for b in range(a + 1):
            both = work.pull[a, RATE] + work.pull[b, RATE]
            covariance[a, b] = work.noise_products[a, b] * (1 - exp(-both * gap)) / both
        mean, sd = _alone(chain, t, a, follows, gap)
        white[a] = (work.series[t, a] - mean) * sqrt(covariance[a, a]) / sd
    scale = sd / sqrt(covariance[c, c])
    factor(covariance, c + 1)
    solve_lower(covariance, white, c)
    for k in range(c):
        mean += scale * covariance[c, k] * white[k]
    return mean, scale / covariance[c, c]


@inline
def transition(chain: Chain, step: int, t: int, c: int) -> tuple[Lanes, Lanes]:
    """The mean and SD of an outcome's deviation, given the last occasion and the outcomes before it."""
    follows = chain.timeline.kind[step] == SCORED
    gap = where(follows, chain.work.series[t, chain.equations.gap], ENDLESS)
    if c > 0 and chain.equations.coupled_in_time:
        return _given_earlier_outcomes(chain, t, c, follows, gap)
    return _alone(chain, t, c, follows, gap)
