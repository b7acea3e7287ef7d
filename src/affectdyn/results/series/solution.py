"""Everything that estimating a model yields, as plain numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.results.series.profile import Profile


@dataclass(frozen=True, eq=False)
class Solution:
    """Estimates on the rows of one sample.

    Attributes
    ----------
    residuals, regimes
        ``[row, outcome]``, with regimes numbered from 0.
    names, covariances
        The ordinary and the robust covariance matrix of the parameters in `names`.
    degrees
        The residual degrees of freedom behind each of those, and behind each standard deviation.
    weights
        Arrays over regimes, where a row does not belong to just one.
    """

    parameters: Mapping[str, float]
    residuals: Floats
    regimes: Ints
    loglik: float
    n_parameters: int
    delay: int
    names: tuple[str, ...] = ()
    covariances: Floats = field(default_factory=lambda: np.zeros((2, 0, 0)))
    degrees: Mapping[str, float] = field(default_factory=dict)
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    weights: Mapping[str, Floats] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def criteria(self) -> dict[str, float]:
        """Information criteria, which count each searched threshold as a parameter."""
        deviance, k, n = -2 * self.loglik, self.n_parameters, len(self.residuals)
        aicc = deviance + 2 * k * n / (n - k - 1) if n > k + 1 else math.inf
        return {"aic": deviance + 2 * k, "aicc": aicc, "bic": deviance + k * math.log(n)}
