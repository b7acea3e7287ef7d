"""A model's structure as the integer tables that the kernels read."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from affectdyn.engines.multilevel.kernels.state import (
    ALWAYS,
    BLENDED,
    BOTTOM,
    MEETING,
    NO_EFFECT,
    SWITCHED,
    TOP,
    ZERO,
    Equations,
)
from affectdyn.models.multilevel.runs import SCORED, START
from affectdyn.models.multilevel.structure import ONES, Cut, Gate, Series, Structure, Switch


class Column(NamedTuple):
    series: Series
    lag: int
    gate: Gate | None
    meets: bool
    outcome: int
    kind: int

    @property
    def form(self) -> int:
        return (
            BLENDED if self.gate and self.gate.switch.log_steepness else MEETING if self.meets else SWITCHED
        )


@dataclass
class Tables:
    """Numbers the parameters, series, cuts, gates and design columns of a structure."""

    structure: Structure
    horizon: int
    externals: int
    cuts: dict[tuple[Switch, Cut], int] = field(default_factory=dict)
    gates: dict[Gate | None, int] = field(default_factory=lambda: {None: ALWAYS})

    def __post_init__(self) -> None:
        equations = self.structure.equations
        self.outcomes = len(equations)
        self.coupled = any(equation.couplings for equation in equations)
        self.correlated = self.coupled and not self.structure.gap  # else the transitions see to it
        # A constant zero follows the parameters, for the parts that a cut leaves out.
        names = [*(each.name for each in self.structure.ordered), None]
        self.index = {name: at for at, name in enumerate(names)}
        gates = [term.gate for each in equations for term in each.terms if term.gate]
        gates += [gate for each in equations for gate, _ in each.stretches]
        gates += [each.switch.gates[0] for each in equations if each.switch]
        self.switches = list(dict.fromkeys(gate.switch for gate in gates))
        self.memories = [switch for switch in self.switches if switch.hysteresis or switch.log_steepness]
        self.series_count = (
            self.outcomes + 1 + self.externals + len(self.structure.traces) + len(self.memories)
        )
        for switch in self.switches:
            for cut in switch.cuts:
                self._number_cut(switch, cut)
            for gate in switch.gates:
                self.gates[gate] = len(self.gates)
        self.columns = self._columns()
        self.pairs = [
            (i, j)
            for i, left in enumerate(self.columns)
            for j in range(i + 1)
            if self._meet(left, self.columns[j])
        ]

    def _number_cut(self, switch: Switch, cut: Cut) -> None:
        if cut.anchor:
            self._number_cut(switch, cut.anchor)
        self.cuts.setdefault((switch, cut), TOP + 1 + len(self.cuts))

    def _columns(self) -> list[Column]:
        equations = list(enumerate(self.structure.equations))
        starting = [c for c, equation in equations if equation.start]
        return [
            *(Column(*term[1:], c, SCORED) for c, equation in equations for term in equation.terms),
            *(Column(Series("outcome", c), 0, None, False, c, SCORED) for c, _ in equations),
            *(Column(Series("outcome", c), 0, None, False, c, START) for c in starting),
            *(Column(ONES, 0, None, False, c, START) for c in starting),
        ]

    def _meet(self, a: Column, b: Column) -> bool:
        """Whether two columns' product enters the likelihood."""
        exclusive = (
            a.gate
            and b.gate
            and a.gate.switch == b.gate.switch
            and a.gate != b.gate
            and a.form == b.form == SWITCHED
        )
        return a.kind == b.kind and (a.outcome == b.outcome or self.correlated) and not exclusive

    def series_number(self, series: Series) -> int:
        externals = self.outcomes + 1
        first = {
            "outcome": 0,
            "ones": self.outcomes,
            "external": externals,
            "trace": externals + self.externals,
        }
        return first[series.kind] + series.number

    def _gate_row(self, gate: Gate | None) -> tuple[int, int, int, int]:
        if gate is None:
            return self.outcomes, 0, BOTTOM, TOP
        switch, regime = gate
        if switch in self.memories:
            series, edges = self.series_count - 1 - self.memories.index(switch), [BOTTOM, ZERO, TOP]
        else:
            series = self.series_number(switch.series)
            edges = [BOTTOM, *(self.cuts[switch, cut] for cut in switch.cuts), TOP]
        return series, switch.delay, edges[regime], edges[regime + 1]

    def _weights_only(self) -> set[str]:
        """The parameters that weigh the moments without changing them."""
        equations = [] if self.structure.gap else self.structure.equations
        names = {name for each in equations for name in (*(each.start or ()), *each.couplings)}
        return names | {each.log_sd for each in equations if not self.structure.noisy}

    def equations(self) -> Equations:
        structure, index, equations = self.structure, self.index, self.structure.equations
        linear = [each.name for each in structure.having("linear")]
        cuts = [(ZERO, 0, 0, 0, 0)] * (TOP + 1) + [
            (
                self.cuts[switch, cut.anchor] if cut.anchor else ZERO,
                index[cut.plus],
                index[cut.minus],
                cut.sign,
                index[cut.gap],
            )
            for switch, cut in self.cuts
        ]
        columns = [
            (self.series_number(x.series), x.lag, self.gates[x.gate], x.form, x.outcome, x.kind)
            for x in self.columns
        ]
        stretches = [
            (c, self.gates[gate], index[ratio])
            for c, each in enumerate(equations)
            for gate, ratio in each.stretches
        ]
        memories = [
            (
                self.series_number(x.series),
                self.cuts[x, x.cuts[0]],
                self.cuts[x, x.cuts[-1]],
                index[x.log_steepness] if x.log_steepness else NO_EFFECT,
            )
            for x in self.memories
        ]
        number = self.series_number
        traces = [(number(x.source), index[x.logit], number(x.continues)) for x in structure.traces]
        starts = [[index[name] for name in each.start] for each in equations if each.start]
        pulls = [
            [index[each.log_half_lives[side]] for side in (0, -1)] for each in equations if structure.gap
        ]
        return Equations(
            outcomes=self.outcomes,
            horizon=self.horizon,
            person_outcomes=structure.person_outcomes,
            nonlinear=len(structure.having("nonlinear")),
            effects=len(structure.effects),
            level=[index[None if each.level in linear else each.level] for each in equations],
            drift=[[index[name] for name in each.drift] for each in equations],
            log_sd=[index[each.log_sd] for each in equations],
            correlated=self.correlated,
            coupling=[
                [index[name] for name in [*each.couplings, *[None] * len(equations)]][: len(equations)]
                for each in equations
            ],
            log_df=index[structure.log_df] if structure.log_df else NO_EFFECT,
            scored_columns=sum(each.kind == SCORED for each in self.columns),
            scored_pairs=sum(self.columns[i].kind == SCORED for i, _ in self.pairs),
            first_term=np.cumsum([0, *(len(each.terms) for each in equations)]),
            limits=np.reshape(
                [[row.get(name, 0) for name in linear] for row in structure.limits],
                (len(structure.limits), len(linear)),
            ),
            moves_moments=[name not in self._weights_only() for name in index],
            gap=number(structure.gap) if structure.gap else NO_EFFECT,
            coupled_in_time=self.coupled and not self.correlated,
            log_error_ratio=[index[each.log_error_ratio] for each in equations if structure.noisy],
            **_fields("pull", "below above", pulls),
            **_fields("start", "shift log_ratio", starts),
            **_fields("cut", "anchor plus minus sign gap", cuts),
            **_fields("gate", "series delay low high", [self._gate_row(gate) for gate in self.gates]),
            **_fields("column", "series lag gate form outcome kind", columns),
            **_fields("pair", "left right", self.pairs),
            **_fields("stretch", "outcome gate log_ratio", stretches),
            **_fields("trace", "series logit continues", traces),
            **_fields("memory", "series low high steepness", memories),
        )


def _fields(prefix: str, names: str, rows: list) -> dict:
    """The columns of `rows` as the fields prefix_name."""
    columns = np.reshape(rows, (-1, len(names.split()))).T
    return {f"{prefix}_{name}": column for name, column in zip(names.split(), columns, strict=True)}
