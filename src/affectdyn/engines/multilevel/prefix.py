"""Prefix sums over the occasions with exact scores, from which moments are looked up at any threshold."""

from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.engines.multilevel.kernels.lanes import LANES
from affectdyn.engines.multilevel.kernels.state import TOP, Table
from affectdyn.engines.multilevel.layout import Layout
from affectdyn.engines.multilevel.tables import Tables
from affectdyn.models.multilevel.runs import SCORED, START
from affectdyn.models.multilevel.structure import ONES, Series, Switch

Lagged = tuple[Series, int]


class Sum(NamedTuple):
    """The sum of left * right over the rows of one kind, accumulated in the order of `switch`."""

    switch: Switch | None
    kind: int
    left: Lagged
    right: Lagged


def can_table(tables: Tables) -> bool:
    """Whether every cross-product depends on the parameters only through levels and one switch's cuts."""
    equations, columns = tables.structure.equations, tables.columns
    reweighted = tables.structure.log_df or any(each.drift or each.stretches for each in equations)
    two_gates = any(len({columns[i].gate, columns[j].gate} - {None}) > 1 for i, j in tables.pairs)
    unusual = tables.structure.traces or tables.structure.gap or tables.structure.noisy
    return not (reweighted or tables.memories or unusual or two_gates)


def _pair_sums(tables: Tables, i: int, j: int) -> list[Sum]:
    """The count, the two sums and the sum of products that a pair of columns needs."""
    left, right = tables.columns[i], tables.columns[j]
    gate, one, x, y = left.gate or right.gate, (ONES, 0), left[:2], right[:2]
    factors = [(one, one), (one, x), (one, y), (x, y)]
    return [Sum(gate.switch if gate else None, left.kind, *sorted(each)) for each in factors]


def build_table(tables: Tables, layout: Layout, tabled: Bools) -> Table:
    data, switches = layout.data, tables.switches
    needs = [_pair_sums(tables, i, j) for i, j in tables.pairs] if tabled.any() else []
    wanted = list(dict.fromkeys(each for pair in needs for each in pair))
    groups = [[each for each in wanted if each.switch == switch] for switch in [*switches, None]]
    sums = [each for group in groups for each in group]

    scores = data.standardise(data.scores)
    origin = np.column_stack([data.person_means(column) for column in scores.T])
    series = np.column_stack(
        [np.nan_to_num(scores - origin[data.person]), np.ones(len(scores)), data.external]
    )
    rows = {kind: np.flatnonzero(tabled & (data.kind == kind)) for kind in (SCORED, START)}

    def product(each: Sum, at: np.ndarray) -> Floats:
        left, right = (series[at - lag, tables.series_number(x)] for x, lag in (each.left, each.right))
        return left * right

    def person_total(kind: int, values: Floats | None) -> Floats:
        return np.bincount(data.person[rows[kind]], values, len(origin)).astype(np.float64)

    counts = np.column_stack([person_total(kind, None) for kind in rows])
    totals = np.array([person_total(each.kind, product(each, rows[each.kind])) for each in sums])

    # Each seat has its scored rows and then one more, which stands for a threshold above them all.
    sizes = layout.by_block(counts[:, 0]).astype(np.int64)
    first_row = np.concatenate([[0], np.cumsum(sizes + 1)])
    ordered = np.full((len(switches), first_row[-1]), np.inf)
    prefix = np.zeros((len(switches), first_row[-1], max(map(len, groups[:-1]), default=0)))
    seats = layout.seat[data.person[rows[SCORED]]]
    for s, switch in enumerate(switches):
        values = series[rows[SCORED] - switch.delay, tables.series_number(switch.series)]
        order = np.argsort(values)
        order = order[np.argsort(seats[order].astype(np.min_scalar_type(len(origin))), kind="stable")]
        places = np.arange(len(order)) + seats[order]
        ordered[s, places] = values[order]
        for p, each in enumerate(groups[s]):
            running = np.zeros(first_row[-1])
            running[places + 1] = product(each, rows[SCORED][order])
            np.cumsum(running, out=running)
            prefix[s, :, p] = running - np.repeat(running[first_row[:-1]], sizes.ravel() + 1)

    pair_gates = [tables.columns[i].gate or tables.columns[j].gate for i, j in tables.pairs]
    return Table(
        used=bool(tabled.any()),
        first_row=[first_row[block * LANES :][: LANES + 1] for block in range(layout.blocks)],
        search_steps=[int(longest).bit_length() for longest in sizes.max(axis=1)],
        switch_of_cut=[-1] * (TOP + 1)
        + [switches.index(x) if cut in x.cuts else -1 for x, cut in tables.cuts],
        switch_series=[tables.series_number(switch.series) for switch in switches],
        first_sum=np.cumsum([0, *map(len, groups)]),
        ordered=ordered,
        prefix=prefix,
        totals=layout.by_block(totals.reshape(len(sums), len(origin)).T),
        counts=layout.by_block(counts),
        origin=layout.by_block(origin),
        pair_gate=[tables.gates[gate] for gate in pair_gates],
        pair_sums=np.reshape([[sums.index(each) for each in pair] for pair in needs], (-1, 4)),
    )
