"""A cheap estimator of differences between regimes, for the data and their surrogates alike.

Each person's scores are regressed on a linear model's terms and, one at a time, on a term that applies
in one regime only. The persons' estimates are pooled by their precision, and divided by a standard
error taken from their scatter. Floors, ratings and short series bias it; the surrogates share the bias.
"""

from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.runs import SCORED
from affectdyn.models.multilevel.structure import ONES, Difference, Equation, Series, Structure, Switch

# Where an unknown threshold is tried: quantiles of an external series, and SDs from a person's own mean.
QUANTILES = (0.15, 0.3, 0.5, 0.7, 0.85)
OFFSETS = (-0.7, 0.0, 0.7)
BAND = 0.3
HEAVIEST = 4  # times the upper quartile of the persons' weights per occasion
FEWEST_ROWS = 5  # for a person to count


def complete_rows(data: Observations) -> Bools:
    """The occasions on which every score, and every lag that the model reads, was given."""
    known = ~np.isnan(data.scores).any(axis=1)
    return np.all([data.kind == SCORED, *(np.roll(known, lag) for lag in range(data.horizon + 1))], axis=0)


@dataclass
class Estimator:
    """`null` is the linear structure whose terms are controlled for, and `model` the one with regimes."""

    data: Observations
    null: Structure
    model: Structure
    differences: list[Difference]

    def __post_init__(self) -> None:
        self.rows = np.flatnonzero(complete_rows(self.data))
        persons, self.first, self.sizes = np.unique(
            self.data.person[self.rows], return_index=True, return_counts=True
        )
        self.traits = self.data.traits.matrix[persons]
        # In continuous time the last score counts for less the longer ago it was given.
        self.fading = 0.5 ** self.data.external[self.rows, self.null.gap.number] if self.null.gap else 1.0

    def __call__(self, scores: Floats) -> dict[Difference, Floats]:
        """For each difference, t values by (split, predictor); the first predictor is the population mean."""
        found = {}
        for c, equation in enumerate(self.null.equations):
            differences = [difference for difference in self.differences if difference.outcome == c]
            if not differences:
                continue
            columns = [self._columns(scores, difference) for difference in differences]
            targets = np.vstack([scores[self.rows, c], *columns])
            residuals = self._residuals(self._controls(scores, equation), targets)
            parts = np.split(residuals[1:], np.cumsum([len(each) for each in columns[:-1]], dtype=int))
            for difference, raw, part in zip(differences, columns, parts, strict=True):
                response, focus = (
                    (residuals[0], part)
                    if difference.series
                    else map(self._centred, (abs(residuals[0]), raw))
                )
                found[difference] = self._t_values(response, focus)
        return found

    def _controls(self, scores: Floats, equation: Equation) -> Floats:
        controls = [self._read(scores, ONES, 0), *self.data.external[self.rows, : len(equation.drift)].T]
        for term in equation.terms:
            applies = self._splits(scores, term.gate.switch)[term.gate.regime - 1] if term.gate else 1
            controls.append(applies * self._read(scores, term.series, term.lag))
        if self.null.gap:
            own = Series("outcome", self.null.equations.index(equation))
            controls += [controls[0] * self.fading, self._centred(self._read(scores, own, 1)) * self.fading]
        return np.array(controls)

    def _sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.first, axis=-1)

    def _spread_out(self, by_person: Floats) -> Floats:
        return np.repeat(by_person, self.sizes, axis=-1)

    def _centred(self, values: Floats) -> Floats:
        return values - self._spread_out(self._sums(values) / self.sizes)

    def _read(self, scores: Floats, series: Series, lag: int) -> Floats:
        if series == ONES:
            return np.ones(len(self.rows))
        return (scores if series.kind == "outcome" else self.data.external)[self.rows - lag, series.number]

    def _splits(self, scores: Floats, switch: Switch) -> list[Bools]:
        """Ways in which the occasions may divide into a lower and an upper regime."""
        z, named = self._read(scores, switch.series, switch.delay), self.model.parameters
        known = [
            named[cut.plus].start for cut in switch.cuts if cut.plus and named[cut.plus].role == "constant"
        ]
        if known:
            cuts, band = known, (known[-1] - known[0]) / 2
        elif switch.series.kind == "external":
            cuts, band = list(np.quantile(z, QUANTILES)), BAND
        else:
            z = self._centred(z)
            z = z / self._spread_out(np.sqrt(self._sums(z * z) / self.sizes) + 1e-9)
            on_equilibrium = switch.regimes == 2 and not switch.is_free
            cuts, band = [0.0] if on_equilibrium else list(OFFSETS), BAND
        splits = [z >= cut for cut in cuts]
        if switch.hysteresis:
            decided = abs(z - np.median(cuts)) >= band
            decided[self.first] = True
            splits.append(
                (z >= np.median(cuts))[np.maximum.accumulate(np.where(decided, np.arange(len(z)), 0))]
            )
        return splits

    def _columns(self, scores: Floats, difference: Difference) -> Floats:
        splits = np.array(self._splits(scores, difference.switch), dtype=np.float64)
        if difference.series is None or difference.series == ONES:
            return splits
        return splits * self._centred(self._read(scores, difference.series, difference.lag)) * self.fading

    def _residuals(self, controls: Floats, targets: Floats) -> Floats:
        """Of each target, regressed on the controls person by person."""
        products = self._sums(controls[:, None] * np.vstack([controls, targets])).transpose(2, 0, 1)
        count = len(controls)
        # The ridge only settles what a person's data cannot, as when their scores never vary.
        slopes = np.linalg.solve(products[..., :count] + 1e-9 * np.eye(count), products[..., count:])
        for control, slope in zip(controls, slopes.transpose(1, 2, 0), strict=True):
            targets -= control * self._spread_out(slope)
        return targets

    def _t_values(self, response: Floats, focus: Floats) -> Floats:
        variance = self._sums(response * response) / self.sizes
        precision = np.where(
            (variance > 1e-10) & (self.sizes >= FEWEST_ROWS), 1 / np.maximum(variance, 1e-10), 0
        )
        score, weight = self._sums(focus * response) * precision, self._sums(focus * focus) * precision
        # One person with a very smooth series, such as a steady drift, must not outweigh all the others.
        density = weight / self.sizes
        limit = HEAVIEST * np.sort(density)[:, [3 * density.shape[1] // 4]]
        share = np.minimum(1, (limit + 1e-12) / (density + 1e-12))
        score, weight, x = share * score, share * weight, self.traits
        bread = np.linalg.inv(np.einsum("si,ip,iq->spq", weight, x, x) + 1e-9 * np.eye(x.shape[1])) @ x.T
        estimate = np.einsum("spi,si->sp", bread, score)
        scatter = np.einsum("spi,si->sp", bread**2, (score - weight * (estimate @ x.T)) ** 2)
        return estimate / np.sqrt(scatter + 1e-18)
