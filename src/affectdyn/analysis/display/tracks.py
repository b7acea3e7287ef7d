"""One series of scores with what a model says about it, in the form that all figures take."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints

UNKNOWN = -1


class Line(NamedTuple):
    """The expected score in one regime: it passes through (x, y) with this slope on the previous score."""

    x: float
    y: float
    slope: float

    def at(self, previous: Floats) -> Floats:
        return self.y + self.slope * (previous - self.x)


@dataclass(frozen=True)
class Track:
    """
    Attributes
    ----------
    regimes
        From 0, the regime that produced each score, or `UNKNOWN`.
    thresholds
        By occasion, those thresholds that lie on the scale of the scores.
    lag_thresholds
        Those that split the previous score.
    weights
        ``[occasion, regime]``, where the previous score blends the regimes' lines.
    """

    outcome: str
    scores: Floats
    run_start: Bools
    regimes: Ints
    n_regimes: int = 1
    lines: tuple[Line, ...] = ()
    thresholds: tuple[Floats, ...] = ()
    lag_thresholds: tuple[float, ...] = ()
    equilibrium: Floats | None = None
    predicted: Floats | None = None
    weights: Floats | None = field(default=None, repr=False)

    @property
    def previous(self) -> Floats:
        return np.where(self.run_start, np.nan, np.roll(self.scores, 1))

    def scores_in(self, regime: int) -> Floats:
        return self.scores[(self.regimes == regime) & ~np.isnan(self.scores)]

    def pairs_in(self, regime: int) -> tuple[Floats, Floats]:
        """The previous and the present scores of the occasions that have both."""
        previous = self.previous
        inside = (self.regimes == regime) & ~np.isnan(previous + self.scores)
        return previous[inside], self.scores[inside]

    def regime_means(self) -> dict[int, float]:
        return {r: float(x.mean()) for r in range(self.n_regimes) if len(x := self.scores_in(r))}

    def blend(self) -> tuple[Floats, Floats]:
        """The curve of a smooth transition, at the previous scores in order."""
        assert self.weights is not None
        previous = self.previous
        order = np.argsort(previous)
        order = order[self.regimes[order] != UNKNOWN]
        parts = np.column_stack([line.at(previous[order]) for line in self.lines])
        return previous[order], (parts * self.weights[order]).sum(axis=1)
