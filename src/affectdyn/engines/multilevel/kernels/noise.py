"""Measurement error: a recorded score is the latent one plus noise, seen exactly or as an interval.

Every score is then latent, and held fixed they would pin the parameters down. A *guide* is a normal
approximation to a latent score given its past and all recorded scores; for a linear first-order model
with exact scores it is exact. Moves keep each score's place in its guide, so they are nearly as free as
if the scores were integrated out. A poor guide slows the chain, but cannot bias it.
"""

from math import inf, sqrt
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.equations import equilibrium, predict, remember
from affectdyn.engines.multilevel.kernels.gaussian import log_mass, mean_and_variance
from affectdyn.engines.multilevel.kernels.lanes import Lanes, any_lane, where
from affectdyn.engines.multilevel.kernels.state import SCORED, Chain

# `work.ahead` holds what later scores say of a deviation d, roughly: exp(shift d - precision d^2 / 2).
PRECISION, SHIFT = 0, 1


@inline
def _standardised_record(
    chain: Chain, step: int, c: int, mean: Lanes, sd: Lanes
) -> tuple[Lanes, Lanes, bool]:
    """The limits of the recorded score, and whether any lane's is neither a point nor missing."""
    lower, upper, per_sd = chain.timeline.seen_lower[step, c], chain.timeline.seen_upper[step, c], 1 / sd
    intervals = any_lane((lower < upper) & ((lower > -inf) | (upper < inf)))
    return (lower - mean) * per_sd, (upper - mean) * per_sd, intervals


@routine
def log_recording(chain: Chain, step: int, c: int, score: Lanes) -> Lanes:
    """The log probability of what was recorded, given the latent score."""
    sd = chain.work.error_sd[c]
    lower, upper, intervals = _standardised_record(chain, step, c, score, sd)
    inside = log_mass(lower, upper) if intervals else 0 * sd
    return where(lower == upper, -lower * lower / 2 - chain.work.log_error_sd[c], inside)


@routine
def given_record(chain: Chain, step: int, c: int, mean: Lanes, variance: Lanes) -> tuple[Lanes, Lanes]:
    """Kalman's update of a latent score's mean and variance; for an interval, it matches moments."""
    total = variance + chain.work.error_sd[c] * chain.work.error_sd[c]
    sd, gain = sqrt(total), variance / total
    lower, upper, intervals = _standardised_record(chain, step, c, mean, sd)
    surprise, doubt = mean_and_variance(lower, upper) if intervals else (0 * sd, 0 * sd + 1)
    surprise, doubt = where(lower == upper, lower, surprise), where(lower == upper, 0, doubt)
    return mean + gain * sd * surprise, variance * (1 - gain * (1 - doubt))


@inline
def guide(
    chain: Chain, step: int, t: int, c: int, level: Lanes, mean: Lanes, sd: Lanes
) -> tuple[Lanes, Lanes]:
    """From the prediction of a deviation to the mean and SD of its guide."""
    ahead = chain.work.ahead[t, c]
    shrink = 1 / (1 + sd * sd * ahead[PRECISION])
    mean, variance = (mean + sd * sd * ahead[SHIFT]) * shrink, sd * sd * shrink
    score, variance = given_record(chain, step, c, level + mean, variance)
    return score - level, sqrt(variance)


@routine
def look_ahead(chain: Chain, theta: Any, first: int, length: int) -> None:
    """Fill `work.ahead` by a backward filter, on the equations' secants around rough values of the scores.

    It must not depend on the latent scores, so it overwrites those in `work.series`.
    """
    eq, series, ahead = chain.equations, chain.work.series, chain.work.ahead
    for t in range(eq.horizon, length):
        for c in range(eq.outcomes):
            level, sd = equilibrium(chain, theta, first + t, c), chain.work.sd[c]
            ahead[t, c, PRECISION], ahead[t, c, SHIFT] = 0, 0
            series[t, c] = given_record(chain, first + t, c, level, sd * sd)[0] - level
        remember(chain, first + t, t)
    for t in range(length - 1, eq.horizon, -1):
        for c in range(eq.outcomes):
            _pass_back(chain, theta, first + t, t, c)


@inline
def _pass_back(chain: Chain, theta: Any, step: int, t: int, c: int) -> None:
    series, ahead = chain.work.series, chain.work.ahead
    rough, reach = series[t - 1, c], chain.work.sd[c] / 2
    series[t - 1, c] = rough - reach
    low, low_sd = predict(chain, theta, step, t, c)
    series[t - 1, c] = rough + reach
    high, high_sd = predict(chain, theta, step, t, c)
    series[t - 1, c] = rough
    slope = (high - low) / (2 * reach)
    intercept = (low + high) / 2 - slope * rough

    # What this and later records say of this occasion: its guide under a broad prior, less that prior.
    broad = 3 * reach
    mean, sd = guide(chain, step, t, c, equilibrium(chain, theta, step, c), 0 * broad, broad)
    precision, shift = 1 / (sd * sd) - 1 / (broad * broad), mean / (sd * sd)
    passed = where(chain.timeline.kind[step] == SCORED, slope / (1 + low_sd * high_sd * precision), 0)
    ahead[t - 1, c, PRECISION] = passed * slope * precision
    ahead[t - 1, c, SHIFT] = passed * (shift - precision * intercept)
