"""The state-space form that all linear models share, and the data in the shape that it needs."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.models.linear.trials import Trials


class System(NamedTuple):
    """With regressors w, moderator z and noise e ~ N(0, covariance)::

        s[t] = (transition[0] + z[t] transition[1]) s[t-1] + loading w[t] + mixing e[t]
        y[t] = level + the sum of the first `summed` blocks of s[t]

    A block has one state an outcome. `mixing` has rows only for the first states, those that noise
    reaches. Every array may have leading axes, for many parameter vectors at once.
    """

    level: Floats
    transition: Floats
    loading: Floats
    mixing: Floats
    covariance: Floats
    summed: int


@dataclass(frozen=True, eq=False)
class Past:
    """What is assumed before each run: the moderator, and the regressors' mean and covariance.

    Without a covariance the process was at rest, free of noise too.
    """

    moderator: float = 0.0
    mean: Floats = field(default_factory=lambda: np.zeros(0))
    covariance: Floats | None = None


@dataclass(frozen=True, eq=False)
class Design:
    """One person's trials for one model. Scores on trials that are not `predicted` are taken as given."""

    trials: Trials
    regressors: Floats
    predicted: Bools
    moderator: Floats
    past: Past = field(default_factory=Past)

    @cached_property
    def scored(self) -> Bools:
        """The scores ``[trial, outcome]`` that enter the likelihood."""
        return np.asarray((self.trials.scores == self.trials.scores) & self.predicted[:, None])

    @cached_property
    def moderator_ends(self) -> Floats:
        """The weights of the plain and the moderated coefficients at both ends of the moderator's range."""
        if not len(self.moderator):
            return np.ones((1, 1))
        return np.array([[1.0, self.moderator.min()], [1.0, self.moderator.max()]])


def first_state(system: System, past: Past) -> tuple[Floats, Floats]:
    """The mean of the state before a run, and the covariance of its noisy part."""
    *batch, terms, size, _ = system.transition.shape
    noisy = system.mixing.shape[-2]
    transition = system.transition[..., 0, :, :]
    if terms > 1:
        transition = transition + past.moderator * system.transition[..., 1, :, :]
    mean = np.zeros((*batch, size))
    if past.mean.any():
        mean = np.linalg.solve(np.eye(size) - transition, system.loading @ past.mean[:, None])[..., 0]
    if past.covariance is None:
        return mean, np.zeros((*batch, noisy, noisy))
    fresh = system.mixing @ system.covariance @ system.mixing.mT
    return mean, _accumulated(transition, fresh + system.loading @ past.covariance @ system.loading.mT)


def _accumulated(transition: Floats, total: Floats) -> Floats:
    """The sum over j of A^j V A^j', by doubling the number of terms."""
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(32):
            total = total + transition @ total @ transition.mT
            transition = transition @ transition
            if not (np.abs(transition) > 1e-8).any():
                break
    return total
