"""How far the data stand out among linear surrogates, drawn until that is clear."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from affectdyn.analysis.multilevel.estimator import Estimator
from affectdyn.analysis.multilevel.surrogates import Surrogates
from affectdyn.arrays import Floats
from affectdyn.models.multilevel.structure import Difference
from affectdyn.results.multilevel.fit import MultilevelFit

ALPHA = 0.05
BATCH, ENOUGH_WHEN_CLEAR, MOST_SURROGATES = 20, 199, 399


class Question(NamedTuple):
    """Is any of `differences` there on average (predictor 0), or does it vary with a trait?"""

    differences: tuple[Difference, ...]
    predictor: int

    def statistics(self, t_values: Mapping[Difference, Floats]) -> Floats:
        return np.concatenate([t_values[each][:, self.predictor] for each in self.differences])


@dataclass(frozen=True)
class Comparison:
    """`statistics` has the data first and then each surrogate; a column is one difference at one split."""

    statistics: Floats

    @property
    def _distances(self) -> Floats:
        """Data and surrogates are standardised together, which keeps them exchangeable."""
        return (self.statistics - self.statistics.mean(axis=0)) / (self.statistics.std(axis=0) + 1e-12)

    @property
    def count(self) -> int:
        return len(self.statistics) - 1

    @property
    def exceeded(self) -> int:
        furthest = np.abs(self._distances).max(axis=1)
        return int((furthest[1:] >= furthest[0]).sum())

    @property
    def p_value(self) -> float:
        return (self.exceeded + 1) / (self.count + 1)

    @property
    def clearest(self) -> int:
        return int(np.abs(self._distances[0]).argmax())

    @property
    def direction(self) -> float:
        return float(np.sign(self._distances[0, self.clearest]))

    @property
    def settled(self) -> bool:
        """Once more surrogates cannot bring p under ALPHA (Besag and Clifford 1991), or hardly above it."""
        hopeless = self.exceeded >= ALPHA * (MOST_SURROGATES + 1)
        return hopeless or self.count >= (ENOUGH_WHEN_CLEAR if self.exceeded <= 1 else MOST_SURROGATES)


def compare(fit: MultilevelFit, questions: Iterable[Question]) -> dict[Question, Comparison]:
    """Questions about the innovation SD need a null of their own, in which it is the same in every state."""
    asked = list(dict.fromkeys(questions))
    about_sd = [each for each in asked if each.differences[0].series is None]
    about_slopes = [each for each in asked if each not in about_sd]
    return _compare(fit, about_slopes, even_variance=False) | _compare(fit, about_sd, even_variance=True)


def _compare(fit: MultilevelFit, waiting: list[Question], even_variance: bool) -> dict[Question, Comparison]:
    """One stream of surrogates serves all questions; each takes as many as it needs."""
    answered: dict[Question, Comparison] = {}
    if not waiting:
        return answered
    surrogates = Surrogates(fit, even_variance)
    differences = list(dict.fromkeys(each for question in waiting for each in question.differences))
    estimator = Estimator(surrogates.data, surrogates.structure, fit.structure, differences)
    t_values = [estimator(surrogates.observed)]
    while waiting:
        t_values += [estimator(surrogates.draw()) for _ in range(BATCH - len(t_values) % BATCH)]
        for question in waiting:
            answered[question] = Comparison(np.array([question.statistics(each) for each in t_values]))
        waiting = [question for question in waiting if not answered[question].settled]
    return answered
