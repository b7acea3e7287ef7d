"""The model's equations at one occasion.

With d the deviation of an outcome from its (drifting) equilibrium,

    d[t] = sum over terms j of theta[j] gate_j[t] series_j[t - lag_j] + sd[t] e[t]

and at the start of a run, d[t] = sd (shift + ratio e[t]). Continuous time has its own transitions.
"""

from math import log, sqrt
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.continuous import derive_pulls, transition
from affectdyn.engines.multilevel.kernels.functions import clip, exp
from affectdyn.engines.multilevel.kernels.lanes import Lanes, Mask, any_lane, where
from affectdyn.engines.multilevel.kernels.state import (
    ALWAYS,
    BLENDED,
    GIVEN,
    MEETING,
    NO_EFFECT,
    SCORED,
    START,
    TOP,
    ZERO,
    Chain,
    Equations,
)


@routine
def derive(chain: Chain, theta: Any) -> None:
    """Work out the cuts, SDs and innovation correlations that `theta` implies."""
    eq, work = chain.equations, chain.work
    for b in range(TOP + 1, len(eq.cut_anchor)):
        cut = work.cut[eq.cut_anchor[b]] + theta[eq.cut_plus[b]] - theta[eq.cut_minus[b]]
        work.cut[b] = cut + eq.cut_sign[b] * exp(theta[eq.cut_gap[b]]) if eq.cut_sign[b] else cut
    for c in range(eq.outcomes):
        work.sd[c] = exp(theta[eq.log_sd[c]])
    for c in range(len(eq.start_shift)):
        work.start_mean[c] = work.sd[c] * theta[eq.start_shift[c]]
        work.start_sd[c] = work.sd[c] * exp(theta[eq.start_log_ratio[c]])
    for s in range(len(eq.stretch_gate)):
        work.ratio[s] = exp(theta[eq.stretch_log_ratio[s]])
    if eq.correlated:
        _whiten(eq, theta, work.whitener)
    if eq.gap != NO_EFFECT:
        derive_pulls(chain, theta)
    for c in range(len(eq.log_error_ratio)):
        work.log_error_sd[c] = theta[eq.log_sd[c]] + theta[eq.log_error_ratio[c]]
        work.error_sd[c] = exp(work.log_error_sd[c])
    for m in range(len(eq.memory_series)):
        if eq.memory_steepness[m] != NO_EFFECT:
            work.steepness[m] = exp(theta[eq.memory_steepness[m]])


@inline
def _whiten(eq: Equations, theta: Any, whitener: Any) -> None:
    """Invert the Cholesky factor of the correlations, whose row c is (couplings, 1) at unit length."""
    for c in range(eq.outcomes):
        squares = 1.0
        for k in range(c):
            squares += theta[eq.coupling[c, k]] * theta[eq.coupling[c, k]]
            entry = 0.0
            for m in range(k, c):
                entry -= theta[eq.coupling[c, m]] * whitener[m, k]
            whitener[c, k] = entry
        whitener[c, c] = sqrt(squares)


@inline
def equilibrium(chain: Chain, theta: Any, step: int, c: int) -> Lanes:
    eq = chain.equations
    level = theta[eq.level[c]]
    for q in range(len(eq.drift[c])):
        level += theta[eq.drift[c, q]] * chain.timeline.external[step, q]
    return level


@inline
def remember(chain: Chain, step: int, t: int) -> bool:
    """Advance the memories to occasion t, and say whether any differs from what was there."""
    eq, series, cut = chain.equations, chain.work.series, chain.work.cut
    changed = False
    for m in range(len(eq.memory_series)):
        own = len(series[t]) - 1 - m
        z, low, high = series[t, eq.memory_series[m]], cut[eq.memory_low[m]], cut[eq.memory_high[m]]
        if eq.memory_steepness[m] != NO_EFFECT:
            state = 2 / (1 + exp(chain.work.steepness[m] * (low - z))) - 1
        else:
            nearer = where(2 * z < low + high, -1, 1)
            before = where(chain.timeline.kind[step] == SCORED, series[t - 1, own], nearer)
            state = where(z < low, -1, where(z >= high, 1, before))
        changed |= any_lane(state != series[t, own])
        series[t, own] = state
    return changed


@routine
def load_block(chain: Chain, theta: Any, block: int) -> tuple[int, int]:
    """Fill `work` with a block's current scores as `theta` sees them; return its first step and length."""
    eq, timeline, series = chain.equations, chain.timeline, chain.work.series
    first = timeline.first_step[block]
    length = timeline.first_step[block + 1] - first
    derive(chain, theta)
    for c in range(eq.outcomes):
        for t in range(eq.horizon, length):
            series[t, c] = chain.now.scores[first + t, c] - equilibrium(chain, theta, first + t, c)
    for x in range(len(timeline.external[0])):
        for t in range(eq.horizon, length):
            series[t, eq.outcomes + 1 + x] = timeline.external[first + t, x]
    for f in range(len(eq.trace_series)):
        own, source = eq.outcomes + 1 + len(timeline.external[0]) + f, eq.trace_series[f]
        decay, trace = 1 / (1 + exp(-theta[eq.trace_logit[f]])), 0.0
        for t in range(eq.horizon, length):
            trace = series[t, source] + decay * series[t, eq.trace_continues[f]] * trace
            series[t, own] = trace
    if len(eq.memory_series):
        for t in range(eq.horizon, length):
            remember(chain, first + t, t)
    return first, length


@inline
def is_open(chain: Chain, gate: int, t: int) -> Mask:
    eq, work = chain.equations, chain.work
    z = work.series[t - eq.gate_delay[gate], eq.gate_series[gate]]
    return (z >= work.cut[eq.gate_low[gate]]) & (z < work.cut[eq.gate_high[gate]])


@inline
def column_value(chain: Chain, j: int, t: int) -> Lanes:
    eq = chain.equations
    value = chain.work.series[t - eq.column_lag[j], eq.column_series[j]]
    gate = eq.column_gate[j]
    if gate == ALWAYS:
        return value
    if eq.column_form[j] == BLENDED:
        state = chain.work.series[t - eq.gate_delay[gate], eq.gate_series[gate]]
        return value * (0.5 + (0.5 if eq.gate_low[gate] == ZERO else -0.5) * state)
    if eq.column_form[j] == MEETING:
        low, high = chain.work.cut[eq.gate_low[gate]], chain.work.cut[eq.gate_high[gate]]
        return clip(value, low, high) - clip(0.0, low, high)
    return where(is_open(chain, gate, t), value, 0)


@inline
def stretch(chain: Chain, step: int, t: int, c: int) -> Lanes:
    """The factor by which regime and Student-t tails multiply the innovation SD."""
    eq = chain.equations
    factor = 1.0 if eq.log_df == NO_EFFECT else chain.tail[step]
    for s in range(len(eq.stretch_gate)):
        if eq.stretch_outcome[s] == c:
            applies = is_open(chain, eq.stretch_gate[s], t) & (chain.timeline.kind[step] == SCORED)
            factor = where(applies, factor * chain.work.ratio[s], factor)
    return factor


@routine
def _in_continuous_time(chain: Chain, step: int, t: int, c: int) -> tuple[Lanes, Lanes]:
    mean, sd = transition(chain, step, t, c)
    return mean, sd * stretch(chain, step, t, c)


@inline
def predict(chain: Chain, theta: Any, step: int, t: int, c: int) -> tuple[Lanes, Lanes]:
    """The mean and SD of an outcome's deviation, given the past."""
    eq, work = chain.equations, chain.work
    if eq.gap != NO_EFFECT:
        return _in_continuous_time(chain, step, t, c)
    mean = 0.0
    for j in range(eq.first_term[c], eq.first_term[c + 1]):
        mean += theta[eq.nonlinear + j] * column_value(chain, j, t)
    start = chain.timeline.kind[step] == START
    sd = where(start, work.start_sd[c], work.sd[c]) * stretch(chain, step, t, c)
    return where(start, work.start_mean[c], mean), sd


@inline
def squared_error(chain: Chain) -> Lanes:
    """e' inverse(correlations) e, for the standardised innovations in `work.error`."""
    eq, work = chain.equations, chain.work
    squares = 0.0
    for c in range(eq.outcomes):
        white = work.error[c]
        if eq.correlated:
            white *= work.whitener[c, c]
            for k in range(c):
                white += work.whitener[c, k] * work.error[k]
        squares += white * white
    return squares


@inline
def standardise(chain: Chain, theta: Any, step: int, t: int) -> Lanes:
    """Put the standardised innovations of an occasion in `work.error`; return the product of their SDs."""
    product = 1.0
    for c in range(chain.equations.outcomes):
        mean, sd = predict(chain, theta, step, t, c)
        chain.work.error[c] = (chain.work.series[t, c] - mean) / sd
        product *= sd
    return product


@inline
def occasion_cost(chain: Chain, theta: Any, step: int, t: int) -> Lanes:
    """Minus the log density of an occasion, as far as it depends on scores."""
    sds = standardise(chain, theta, step, t)
    cost = squared_error(chain) / 2
    if len(chain.equations.stretch_gate) or chain.equations.gap != NO_EFFECT:
        cost += log(sds)
    return where(chain.timeline.kind[step] == GIVEN, 0, cost)


@inline
def whitener_determinant(chain: Chain) -> Lanes:
    determinant = chain.work.whitener[0, 0]
    for c in range(1, chain.equations.outcomes):
        determinant *= chain.work.whitener[c, c]
    return determinant


@routine
def is_stable(eq: Equations, theta: Any) -> Mask:
    highest = 0 * theta[0]
    for q in range(len(eq.limits)):
        value = 0.0
        for j in range(eq.effects - eq.nonlinear):
            value += eq.limits[q, j] * theta[eq.nonlinear + j]
        highest = where(value > highest, value, highest)
    return highest < 1
