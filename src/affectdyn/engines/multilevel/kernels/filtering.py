"""Each occasion's likelihood given the recorded scores before it, with the latent ones filtered out.

A particle is one possible recent past. It is weighed by the chance that it gives the next recorded score,
and then continued with a latent score that agrees with that record. The points of a lattice take the place
of random numbers, so the result is a smooth function of the parameters. With exact scores one particle
is the whole distribution.
"""

from math import inf, log, pi, sqrt
from typing import Any

from affectdyn.engines.jit import inline, kernel, routine
from affectdyn.engines.multilevel.kernels.bundle import (
    Bundle,
    Floats1,
    Floats2,
    Ints1,
    Lanes1,
    Lanes2,
    Lanes3,
)
from affectdyn.engines.multilevel.kernels.equations import equilibrium, load_block, predict, remember
from affectdyn.engines.multilevel.kernels.functions import copy, exp
from affectdyn.engines.multilevel.kernels.gaussian import log_mass_and_quantile
from affectdyn.engines.multilevel.kernels.lanes import LANES, Lanes, any_lane, where
from affectdyn.engines.multilevel.kernels.noise import given_record
from affectdyn.engines.multilevel.kernels.state import GIVEN, NO_EFFECT, Chain

LOG_PEAK = -log(2 * pi) / 2


class Particles(Bundle):
    series: Ints1  # those in which particles differ: the outcomes and the memories
    uniform: Floats2  # (particle, outcome)
    normal: Floats2  # the same points as normal quantiles
    turn: Ints1  # the particle that takes each successive quantile of the ancestors
    tail: Floats2  # (draw, particle): a quadrature over the Student-t multiplier
    log_share: Floats1  # and its weights
    past: Lanes3  # (particle, lag, series)
    extended: Lanes3
    weight: Lanes1
    theta: Lanes2  # (draw, parameter), for one block
    log_likelihood: Lanes2  # (draw, occasion)


@inline
def _given_earlier_outcomes(chain: Chain, c: int, mean: Lanes, sd: Lanes) -> tuple[Lanes, Lanes]:
    whitener, shift = chain.work.whitener[c], 0 * sd
    for k in range(c):
        shift -= whitener[k] * chain.work.error[k]
    return mean + sd * shift / whitener[c], sd / whitener[c]


@inline
def _record(
    chain: Chain, particles: Particles, g: int, step: int, c: int, mean: Lanes, sd: Lanes
) -> tuple[Lanes, Lanes]:
    """The log probability of a record, and a latent score behind it."""
    timeline = chain.timeline
    if timeline.noisy:
        lower, upper = timeline.seen_lower[step, c], timeline.seen_upper[step, c]
        spread = sqrt(sd * sd + chain.work.error_sd[c] * chain.work.error_sd[c])
    else:
        lower, upper, spread = timeline.lower[step, c], timeline.upper[step, c], sd
    z, exact, missing = (lower - mean) / spread, lower == upper, (lower == -inf) & (upper == inf)
    mass, quantile = 0.0, 0.0
    if any_lane(~(exact | missing)):
        mass, quantile = log_mass_and_quantile(z, (upper - mean) / spread, 0 * sd + particles.uniform[g, c])
    density = where(exact, LOG_PEAK - z * z / 2 - log(spread), where(missing, 0, mass))
    if timeline.noisy:
        centre, variance = given_record(chain, step, c, mean, sd * sd)
        return density, centre + sqrt(variance) * particles.normal[g, c]
    return density, where(exact, lower, mean + sd * where(missing, particles.normal[g, c], quantile))


@routine
def _extend(chain: Chain, particles: Particles, theta: Any, g: int, step: int, t: int) -> Lanes:
    eq, series, given = chain.equations, chain.work.series, chain.timeline.kind[step] == GIVEN
    for lag in range(eq.horizon):
        for s in range(len(particles.series)):
            series[t - 1 - lag, particles.series[s]] = particles.past[g, lag, s]
    log_weight = 0.0
    for c in range(eq.outcomes):
        level = equilibrium(chain, theta, step, c)
        alone, alone_sd = predict(chain, theta, step, t, c)
        mean, sd = _given_earlier_outcomes(chain, c, alone, alone_sd) if eq.correlated else (alone, alone_sd)
        density, score = _record(chain, particles, g, step, c, level + mean, sd)
        series[t, c] = where(given, chain.now.scores[step, c], score) - level
        chain.work.error[c] = (series[t, c] - alone) / alone_sd
        log_weight += where(given, 0, density)
    remember(chain, step, t)
    for lag in range(eq.horizon):
        for s in range(len(particles.series)):
            particles.extended[g, lag, s] = series[t - lag, particles.series[s]]
    return log_weight


@inline
def _normalise(weight: Any) -> Lanes:
    """Turn log weights into running shares; return the log of their sum."""
    highest, total = weight[0], 0.0
    for g in range(len(weight)):
        highest = where(weight[g] > highest, weight[g], highest)
    for g in range(len(weight)):
        total += exp(weight[g] - highest)
        weight[g] = total
    for g in range(len(weight)):
        weight[g] /= total
    return highest + log(total)


@routine
def _resample(particles: Particles) -> None:
    count = len(particles.weight)
    for lane in range(LANES):
        ancestor = 0
        for rank in range(count):
            while ancestor < count - 1 and particles.weight[ancestor, lane] * count < rank + 0.5:
                ancestor += 1
            source, target = particles.extended[ancestor], particles.past[particles.turn[rank]]
            for lag in range(len(source)):
                for s in range(len(particles.series)):
                    target[lag, s, lane] = source[lag, s, lane]


@kernel
def filter_block(chain: Chain, particles: Particles, block: int) -> None:
    eq, theta = chain.equations, chain.now.theta[block]
    for draw in range(len(particles.theta)):
        copy(particles.theta[draw], theta)
        first, length = load_block(chain, theta, block)
        for t in range(eq.horizon, length):
            for g in range(len(particles.weight)):
                if eq.log_df != NO_EFFECT:
                    chain.tail[first + t] = particles.tail[draw, g]
                particles.weight[g] = particles.log_share[g] + _extend(
                    chain, particles, theta, g, first + t, t
                )
            particles.log_likelihood[draw, t] = _normalise(particles.weight)
            _resample(particles)
