"""The equations of a `Structure` in plain NumPy, sharing no code with the kernels."""

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from affectdyn.models.multilevel.runs import GIVEN, SCORED, START


def cut_value(cut, value):
    total = cut_value(cut.anchor, value) if cut.anchor else 0
    total = total + value.get(cut.plus, 0) - value.get(cut.minus, 0)
    return total + cut.sign * np.exp(value[cut.gap]) if cut.gap else total


def bent_transition(start, gap, below, above, diffusion, steps=3):
    """The normal approximation of the docs: a line for the pull, fitted halfway through each step."""

    def relax(time):
        kept = np.exp(-rate * time)
        return target + (mean - target) * kept, variance * kept**2 + diffusion / rate * (1 - kept**2)

    mean, variance, rate, target = start, 0, np.where(start < 0, below, above), 0
    for _ in range(steps):
        middle, spread = relax(gap / steps / 2)
        sd = np.sqrt(spread)
        under, density = norm.cdf(-middle / sd), norm.pdf(middle / sd)
        rate = below * under + above * (1 - under)
        pull = below * (middle * under - sd * density) + above * (middle * (1 - under) + sd * density)
        target = middle - pull / rate
        mean, variance = relax(gap / steps)
    return mean, np.sqrt(variance)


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
        if switch.log_steepness:
            distance = self.read(switch.series, earlier) - self.cuts(switch, rows)[0]
            return expit((2 * gate.regime - 1) * np.exp(self.value[switch.log_steepness][rows]) * distance)
        if switch.hysteresis:
            return self.upper[switch][earlier] == gate.regime
        return sum(self.read(switch.series, earlier) >= cut for cut in self.cuts(switch, rows)) == gate.regime

    def term(self, term, rows):
        x = self.read(term.series, rows - term.lag)
        if not term.meets or term.gate.switch.log_steepness:
            return x * self.is_open(term.gate, rows)
        low, high = [-np.inf, *self.cuts(term.gate.switch, rows), np.inf][term.gate.regime :][:2]
        overlap = np.minimum(np.maximum(x, 0), high) - np.maximum(np.minimum(x, 0), low)
        return np.sign(x) * np.maximum(overlap, 0)

    def transition(self, c, rows):
        """In continuous time, given the outcomes before c."""
        follows = self.data.kind[rows] == SCORED
        gap, moments = np.where(follows, self.read(self.structure.gap, rows), np.inf), []
        for k, equation in enumerate(self.structure.equations[: c + 1]):
            below, above = (np.log(2) / np.exp(self.value[equation.log_half_lives[x]][rows]) for x in (0, -1))
            rate, start = np.sqrt(below * above), self.deviation[rows - 1, k] * follows
            diffusion = np.exp(2 * self.value[equation.log_sd][rows]) * rate
            moments.append([*bent_transition(start, gap, below, above, diffusion), rate])
        mean, sd, rate = np.transpose(moments, (1, 2, 0))
        lower, both = self.couplings(rows)[:, : c + 1], rate[:, :, None] + rate[:, None]
        shared = lower @ lower.mT * -np.expm1(-both * gap[:, None, None]) / both
        scale = sd / np.sqrt(np.einsum("ikk->ik", shared))
        covariance = shared * scale[:, :, None] * scale[:, None]
        slopes = np.linalg.solve(covariance[:, :c, :c], covariance[:, :c, c:])[..., 0]
        explained = (slopes * covariance[:, :c, c]).sum(axis=1)
        shift = (slopes * (self.deviation[rows, :c] - mean[:, :c])).sum(axis=1)
        return mean[:, c] + shift, np.sqrt(sd[:, c] ** 2 - explained)

    def predict(self, c, rows):
        if self.structure.gap:
            return self.transition(c, rows)
        equation = self.structure.equations[c]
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
            for c in range(scores.shape[1]):
                mean[rows, c], sd[rows, c] = self.predict(c, rows)
                if innovations is not None:
                    drawn = rows[self.data.kind[rows] != GIVEN], c
                    self.deviation[drawn] = mean[drawn] + sd[drawn] * innovations[drawn]
            self.remember(rows, "outcome")
        return self.level + self.deviation, self.level + mean, sd

    def couplings(self, rows):
        lower = np.tile(np.eye(len(self.structure.equations)), (len(rows), 1, 1))
        for c, equation in enumerate(self.structure.equations):
            for k, name in enumerate(equation.couplings):
                lower[:, c, k] = self.value[name][rows]
        return lower / np.linalg.norm(lower, axis=2, keepdims=True)

    def correlation_factor(self):
        return np.eye(len(self.structure.equations)) if self.structure.gap else self.couplings([0])[0]

    def error_sd(self):
        logs = [self.value[x.log_sd] + self.value[x.log_error_ratio] for x in self.structure.equations]
        return np.exp(np.column_stack(logs))
