"""Reported quantities that are functions of the parameters, all in the user's units."""

from collections.abc import Mapping, Sequence

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.models.multilevel.structure import Cut

Values = Mapping[str, Floats]


def exponential(logs: Sequence[str], values: Values) -> Floats:
    return np.exp(sum(values[name] for name in logs))


def degrees_of_freedom(values: Values) -> Floats:
    return 2 + np.exp(values["log_df"])


def threshold(centre: str, cut: Cut, values: Values) -> Floats:
    if cut.anchor is None or cut.gap is None:
        return values[centre]
    return threshold(centre, cut.anchor, values) + cut.sign * np.exp(values[cut.gap])


def innovation_correlation(earlier: Sequence[str], later: Sequence[str], values: Values) -> Floats:
    """The cosine between two rows (couplings, 1) of the correlations' Cholesky factor."""
    one = np.ones(())
    first, second = ([*(values[name] for name in row), one] for row in (earlier, later))
    squares = sum(x * x for x in first) * sum(x * x for x in second)
    return sum(x * y for x, y in zip(first, second, strict=False)) / np.sqrt(squares)


def inertia(log_half_life: str, interval: Floats | float, values: Values) -> Floats:
    return 0.5 ** (interval * np.exp(-values[log_half_life]))


def decay(logit: str, values: Values) -> Floats:
    return 1 / (1 + np.exp(-values[logit]))


def half_life(logit: str, values: Values) -> Floats:
    return np.log(2) / np.logaddexp(0, -values[logit])
