"""Latent scores, one occasion at a time: missing, censored and rated scores alike."""

from math import log, sqrt
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.equations import (
    equilibrium,
    load_block,
    occasion_cost,
    predict,
    remember,
)
from affectdyn.engines.multilevel.kernels.functions import clip, exp
from affectdyn.engines.multilevel.kernels.lanes import Lanes, any_lane, where
from affectdyn.engines.multilevel.kernels.noise import given_record, log_recording
from affectdyn.engines.multilevel.kernels.randomness import uniform
from affectdyn.engines.multilevel.kernels.state import Chain

# The logistic distribution of this scale is close to the standard normal, and has a closed-form inverse.
LOGISTIC_SCALE = 0.58


@inline
def _truncated_logistic_odds(lower: Lanes, upper: Lanes, u: Lanes) -> Lanes:
    """exp(x) at quantile u of the logistic distribution on (lower, upper); stable far in either tail."""
    low, high = exp(clip(lower, -100.0, 100.0)), exp(clip(upper, -100.0, 100.0))
    weight_low, weight_high = (1 - u) * (1 + high), u * (1 + low)
    return (weight_low * low + weight_high * high) / (weight_low + weight_high)


@inline
def _update_score(chain: Chain, theta: Any, first: int, length: int, t: int, c: int) -> None:
    """Propose from the score's own prediction, cut to its interval; the occasions after it then judge."""
    horizon, work, step = chain.equations.horizon, chain.work, first + t
    lower, upper = chain.timeline.lower[step, c], chain.timeline.upper[step, c]
    level, old = equilibrium(chain, theta, step, c), work.series[t, c]
    mean, sd = predict(chain, theta, step, t, c)
    if chain.timeline.noisy:
        score, variance = given_record(chain, step, c, level + mean, sd * sd)
        mean, sd = score - level, sqrt(variance)
    scale, centre = LOGISTIC_SCALE * sd, level + mean
    per_scale = 1 / scale
    odds = _truncated_logistic_odds(
        (lower - centre) * per_scale, (upper - centre) * per_scale, uniform(chain.random)
    )
    old_odds = exp((old - mean) * per_scale)
    new = mean + scale * log(odds)
    work.series[t, c] = new
    # A changed hysteresis state reaches further than the horizon.
    gain, s, stop = 0.0, t, t + horizon + 1
    while s < min(stop, length):
        if remember(chain, first + s, s):
            stop = s + horizon + 1
        work.cost[1, s] = occasion_cost(chain, theta, first + s, s)
        gain += work.cost[0, s] - work.cost[1, s]
        s += 1
    if chain.timeline.noisy:
        gain += log_recording(chain, step, c, level + new) - log_recording(chain, step, c, level + old)
    old_density, new_density = old_odds * (1 + odds) * (1 + odds), odds * (1 + old_odds) * (1 + old_odds)
    accepted = uniform(chain.random) * new_density < exp(gain) * old_density
    accepted &= (level + new > lower) & (level + new < upper)
    work.series[t, c] = where(accepted, new, old)
    chain.now.scores[step, c] = where(accepted, level + new, chain.now.scores[step, c])
    for later in range(t, s):
        work.cost[0, later] = where(accepted, work.cost[1, later], work.cost[0, later])
        remember(chain, first + later, later)


@routine
def update_scores(chain: Chain, block: int) -> None:
    eq, timeline, theta = chain.equations, chain.timeline, chain.now.theta[block]
    first, length = load_block(chain, theta, block)
    for t in range(eq.horizon, length):
        chain.work.cost[0, t] = occasion_cost(chain, theta, first + t, t)
    # Scores a horizon apart do not depend on each other, so the processor can overlap their updates.
    for phase in range(eq.horizon + 1):
        for c in range(eq.outcomes):
            for t in range(eq.horizon + phase, length, eq.horizon + 1):
                if any_lane(timeline.lower[first + t, c] < timeline.upper[first + t, c]):
                    _update_score(chain, theta, first, length, t, c)
