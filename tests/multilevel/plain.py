"""The equations of a `Structure` in plain NumPy, sharing no code with the kernels."""

import numpy as np

from affectdyn.models.multilevel.runs import GIVEN, SCORED, START


def cut_value(cut, value):
    total = cut_value(cut.anchor, value) if cut.anchor else 0
    total = total + value.get(cut.plus, 0) - value.get(cut.minus, 0)
    return total + cut.sign * np.exp(value[cut.gap]) if cut.gap else total


class Series:
    """Walks all persons through their rows; `value` holds each parameter by person."""

    def __init__(self, structure, data, value):
        self.structure, self.data = structure, data
        self.value = {name: values[data.person] for name, values in value.items()}
        self.level = np.column_stack([self.equilibrium(each) for each in structure.equations])
        self.deviation = np.zeros(self.level.shape)
        self.upper = {
            each.switch: np.zeros(len(self.level), int) for each in structure.equations if each.switch
        }
        self.traces = [self.trace(each) for each in structure.traces]
        position = np.arange(len(data.person)) - np.searchsorted(data.person, data.person)
        self.steps = [np.flatnonzero(position == t) for t in range(position.max() + 1)]

    def equilibrium(self, equation):
        drift = (self.value[name] * self.data.external[:, q] for q, name in enumerate(equation.drift))
        subtracted = self.structure.parameters[equation.level].role == "nonlinear"
        return self.value[equation.level] * subtracted + sum(drift)

    def read(self, series, rows):
        if series.kind == "ones":
            return np.ones(len(rows))
        if series.kind == "trace":
            return self.traces[series.number][rows]
        return (self.deviation if series.kind == "outcome" else self.data.external)[rows, series.number]

    def trace(self, trace):
        """The sum over the run so far of each input, times the decay to the power of its age."""
        rows = np.arange(len(self.level))
        run, age = np.cumsum(1 - self.read(trace.continues, rows)), rows[:, None] - rows
        decay = 1 / (1 + np.exp(-self.value[trace.logit]))
        weights = np.where((run[:, None] == run) & (age >= 0), decay[:, None] ** np.abs(age), 0)
        return weights @ self.read(trace.source, rows)

    def cuts(self, switch, rows):
        return [cut_value(cut, {name: x[rows] for name, x in self.value.items()}) for cut in switch.cuts]

    def remember(self, rows, kind):
        for switch, upper in self.upper.items():
            if switch.hysteresis and switch.series.kind == kind:
                (low, high), z = self.cuts(switch, rows), self.read(switch.series, rows)
                before = np.where(self.data.kind[rows] == SCORED, upper[rows - 1], z >= (low + high) / 2)
                upper[rows] = np.where(z < low, 0, np.where(z >= high, 1, before))

    def is_open(self, gate, rows):
        if gate is None:
            return True
        switch, earlier = gate.switch, rows - gate.switch.delay
        if switch.hysteresis:
            return self.upper[switch][earlier] == gate.regime
        return sum(self.read(switch.series, earlier) >= cut for cut in self.cuts(switch, rows)) == gate.regime

    def term(self, term, rows):
        x = self.read(term.series, rows - term.lag)
        if not term.meets:
            return x * self.is_open(term.gate, rows)
        low, high = [-np.inf, *self.cuts(term.gate.switch, rows), np.inf][term.gate.regime :][:2]
        overlap = np.minimum(np.maximum(x, 0), high) - np.maximum(np.minimum(x, 0), low)
        return np.sign(x) * np.maximum(overlap, 0)

    def predict(self, equation, rows):
        value = {name: x[rows] for name, x in self.value.items()}
        mean = sum(value[term.parameter] * self.term(term, rows) for term in equation.terms)
        base = np.exp(value[equation.log_sd])
        sd = base * np.exp(sum(value[name] * self.is_open(gate, rows) for gate, name in equation.stretches))
        if equation.start:
            start, (shift, ratio) = self.data.kind[rows] == START, (value[name] for name in equation.start)
            mean, sd = np.where(start, base * shift, mean), np.where(start, base * np.exp(ratio), sd)
        return mean, sd

    def walk(self, scores, innovations=None):
        """Means and SDs of `scores`, whose modelled rows are first replaced if `innovations` are given."""
        mean, sd = np.zeros((2, *scores.shape))
        self.deviation = scores - self.level
        for rows in self.steps:
            self.remember(rows, "external")
            for c, equation in enumerate(self.structure.equations):
                mean[rows, c], sd[rows, c] = self.predict(equation, rows)
            if innovations is not None:
                rows_drawn = rows[self.data.kind[rows] != GIVEN]
                self.deviation[rows_drawn] = (mean + sd * innovations)[rows_drawn]
            self.remember(rows, "outcome")
        return self.level + self.deviation, self.level + mean, sd

    def correlation_factor(self):
        equations = self.structure.equations
        lower = np.eye(len(equations))
        for c, equation in enumerate(equations):
            lower[c, : len(equation.couplings)] = [self.value[name][0] for name in equation.couplings]
        return lower / np.linalg.norm(lower, axis=1, keepdims=True)
