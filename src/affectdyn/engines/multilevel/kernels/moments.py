"""Cross-products of the design columns, and the likelihood that they make.

Given its nonlinear parameters a person's model is a regression, so these moments are all that the
moves of the linear effects need. Occasions with exact scores are looked up in prefix sums, at a cost
that barely grows with their number; the others are walked.
"""

from math import log
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.equations import (
    column_value,
    derive,
    load_block,
    squared_error,
    standardise,
    stretch,
    whitener_determinant,
)
from affectdyn.engines.multilevel.kernels.functions import copy
from affectdyn.engines.multilevel.kernels.lanes import LANES, Lanes, any_lane, where
from affectdyn.engines.multilevel.kernels.noise import log_recording
from affectdyn.engines.multilevel.kernels.state import (
    FIRST_PAIR,
    GIVEN,
    N_SCORED,
    N_START,
    NO_EFFECT,
    REMAINDER,
    SCORED,
    START,
    TOP,
    Chain,
    State,
)

# Occasions are taken this many at a time, so that their columns stay in the fastest cache.
TILE = 32


@inline
def _centre(chain: Chain, theta: Any, block: int, series: int) -> Lanes:
    """What separates a series in the table from the same series in the equations."""
    eq = chain.equations
    return theta[eq.level[series]] - chain.table.origin[block, series] if series < eq.outcomes else 0.0


@inline
def _sums_below(chain: Chain, block: int, switch: int, sums: Any) -> None:
    """Each person's sums over the occasions whose switching value is below `work.error[0]`."""
    table, rank, threshold = chain.table, chain.work.rank, chain.work.error
    ordered, first_row = table.ordered[switch], table.first_row[block]
    for i in range(LANES):
        rank[i] = first_row[i]
    # Bisection, all lanes abreast so that their memory reads overlap. A person's last row is infinite.
    for power in range(table.search_steps[block] - 1, -1, -1):
        for i in range(LANES):
            probe = min(rank[i] + (1 << power), first_row[i + 1])
            rank[i] += (ordered[probe - 1] < threshold[0, i]) << power
    prefix, first = table.prefix[switch], table.first_sum[switch]
    for p in range(table.first_sum[switch + 1] - first):
        for i in range(LANES):
            sums[first + p, i] = prefix[rank[i], p]


@routine
def look_up(chain: Chain, theta: Any, block: int, moments: Any) -> None:
    """Set `moments` to those of the tabled occasions. `work` must be derived from `theta`."""
    eq, table, work = chain.equations, chain.table, chain.work
    copy(table.totals[block], work.sums[TOP])
    for b in range(len(table.switch_of_cut)):
        switch = table.switch_of_cut[b]
        if switch >= 0:
            work.error[0] = work.cut[b] + _centre(chain, theta, block, table.switch_series[switch])
            _sums_below(chain, block, switch, work.sums[b])
    for p in range(len(eq.pair_left)):
        gate, at = table.pair_gate[p], table.pair_sums[p]
        low, high = work.sums[eq.gate_low[gate]], work.sums[eq.gate_high[gate]]
        n, x, y = high[at[0]] - low[at[0]], high[at[1]] - low[at[1]], high[at[2]] - low[at[2]]
        a = _centre(chain, theta, block, eq.column_series[eq.pair_left[p]])
        b = _centre(chain, theta, block, eq.column_series[eq.pair_right[p]])
        moments[FIRST_PAIR + p] = high[at[3]] - low[at[3]] - a * y - b * x + a * b * n
    moments[N_SCORED], moments[N_START] = table.counts[block, 0], table.counts[block, 1]
    moments[REMAINDER] = 0


@inline
def _add_tile(chain: Chain, first: int, begin: int, size: int, moments: Any) -> None:
    eq, kind, columns = chain.equations, chain.timeline.kind, chain.work.columns
    scored, starts = 0.0, 0.0
    for step in range(first + begin, first + begin + size):
        scored += where(kind[step] == SCORED, 1, 0)
        starts += where(kind[step] == START, 1, 0)
    moments[N_SCORED] += scored
    moments[N_START] += starts
    with_starts = any_lane(starts > 0)
    used = len(eq.column_kind) if with_starts else eq.scored_columns
    for j in range(used):
        column, wanted = columns[j], eq.column_kind[j]
        for t in range(size):
            column[t] = where(kind[first + begin + t] == wanted, column_value(chain, j, begin + t), 0)
    if eq.log_df != NO_EFFECT or len(eq.stretch_gate):
        _weigh_tile(chain, first, begin, size, used, moments)
    for p in range(len(eq.pair_left) if with_starts else eq.scored_pairs):
        x, y = columns[eq.pair_left[p]], columns[eq.pair_right[p]]
        even, odd = moments[FIRST_PAIR + p], 0.0
        for t in range(0, size, 2):
            even += x[t] * y[t]
            odd += x[t + 1] * y[t + 1]
        moments[FIRST_PAIR + p] = even + odd


@routine
def _weigh_tile(chain: Chain, first: int, begin: int, size: int, used: int, moments: Any) -> None:
    eq, work = chain.equations, chain.work
    for c in range(eq.outcomes):
        weight, product = work.cost[0], 1.0
        for t in range(size):
            weight[t] = 1 / stretch(chain, first + begin + t, begin + t, c)
            product *= weight[t]
        moments[REMAINDER] -= log(product)
        for j in range(used):
            if eq.column_outcome[j] == c:
                for t in range(size):
                    work.columns[j, t] *= weight[t]


@routine
def _whole_cost(chain: Chain, theta: Any, first: int, length: int) -> Lanes:
    cost, sds = 0.0, 1.0
    for t in range(chain.equations.horizon, length):
        modelled = chain.timeline.kind[first + t] != GIVEN
        sds *= where(modelled, standardise(chain, theta, first + t, t), 1)
        cost += where(modelled, squared_error(chain) / 2, 0)
        if t % 8 == 0:
            cost, sds = cost + log(sds), 1.0
    return cost + log(sds)


@routine
def _log_recordings(chain: Chain, first: int, length: int) -> Lanes:
    density = 0.0
    for step in range(first + chain.equations.horizon, first + length):
        for c in range(chain.equations.outcomes):
            recording = log_recording(chain, step, c, chain.now.scores[step, c])
            density += where(chain.timeline.kind[step] == GIVEN, 0, recording)
    return density


@routine
def fill_moments(chain: Chain, state: State, block: int) -> None:
    """The moments of all of a block's occasions. Leaves `work` derived from its parameters."""
    moments = state.moments[block]
    first, length = load_block(chain, state.theta[block], block)
    if chain.table.used:
        look_up(chain, state.theta[block], block, moments)
    else:
        for p in range(len(moments)):
            moments[p] = 0
    if chain.equations.gap != NO_EFFECT:  # nothing is linear in continuous time
        moments[REMAINDER] = _whole_cost(chain, state.theta[block], first, length)
    else:
        for begin in range(chain.equations.horizon, length, TILE):
            _add_tile(chain, first, begin, min(TILE, length - begin), moments)
    if chain.timeline.noisy:
        moments[REMAINDER] -= _log_recordings(chain, first, length)


@routine
def assemble(chain: Chain, theta: Any, moments: Any, system: Any) -> None:
    """Weigh the moments by the innovations' precision. `work` must be derived from `theta`."""
    eq, work = chain.equations, chain.work
    terms = len(system) - 1
    log_sds = moments[REMAINDER]
    for c in range(eq.outcomes):
        log_sds += (moments[N_SCORED] + moments[N_START]) * theta[eq.log_sd[c]]
        work.loading[terms + c] = 1 / work.sd[c]
        for j in range(eq.first_term[c], eq.first_term[c + 1]):
            work.loading[j] = work.loading[terms + c]
    for c in range(len(eq.start_shift)):
        log_sds += moments[N_START] * theta[eq.start_log_ratio[c]]
        work.loading[terms + eq.outcomes + c] = 1 / work.start_sd[c]
        work.loading[terms + 2 * eq.outcomes + c] = -work.start_mean[c] / work.start_sd[c]
    if eq.correlated:
        log_sds -= (moments[N_SCORED] + moments[N_START]) * log(whitener_determinant(chain))
    for i in range(terms + 1):
        for j in range(i + 1):
            system[i, j] = 0
    system[terms, terms] = 2 * log_sds
    for p in range(len(eq.pair_left)):
        left, right = eq.pair_left[p], eq.pair_right[p]
        value = work.loading[left] * work.loading[right] * moments[FIRST_PAIR + p]
        if eq.correlated:
            value *= _inverse_correlation(chain, eq.column_outcome[left], eq.column_outcome[right])
        both_orders = right >= terms and left != right
        system[min(left, terms), min(right, terms)] += 2 * value if both_orders else value


@inline
def _inverse_correlation(chain: Chain, a: int, b: int) -> Lanes:
    whitener, entry = chain.work.whitener, 0.0
    for c in range(max(a, b), chain.equations.outcomes):
        entry += whitener[c, a] * whitener[c, b]
    return entry


@routine
def refresh(chain: Chain, state: State, block: int, moments: bool) -> None:
    """Bring a block's system up to date with its parameters, and its moments too if they have moved."""
    if moments:
        fill_moments(chain, state, block)
    else:
        derive(chain, state.theta[block])
    assemble(chain, state.theta[block], state.moments[block], state.system[block])


@routine
def log_likelihood(system: Any, effects: Any, first: int) -> Lanes:
    """The log likelihood, up to a constant, if the linear effects are `effects[first:]`."""
    terms = len(system) - 1
    value = -0.5 * system[terms, terms]
    for i in range(terms):
        slope = system[terms, i] - 0.5 * system[i, i] * effects[first + i]
        for j in range(i):
            slope -= system[i, j] * effects[first + j]
        value += slope * effects[first + i]
    return value
