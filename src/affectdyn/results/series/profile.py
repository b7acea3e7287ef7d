"""Profile likelihoods of thresholds, and the confidence sets that they give."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats
from affectdyn.models.series.settings import check_level


@dataclass(frozen=True, eq=False)
class Profile:
    """Twice the loss in log-likelihood when a threshold is moved and everything else is refitted.

    Attributes
    ----------
    left, right
        Where the fit jumps, every threshold in ``(left, right]`` gives the same `deviance`. Where it
        changes smoothly, the two are equal.
    regular
        Whether the deviance is chi-square, as for a continuous model. Otherwise it follows Hansen (2000).
    """

    left: Floats
    right: Floats
    deviance: Floats
    regular: bool = False

    def critical(self, level: float = 0.95) -> float:
        """The largest deviance inside the confidence set."""
        check_level(level)
        if self.regular:
            return NormalDist().inv_cdf((1 + level) / 2) ** 2
        return float(-2 * np.log(1 - np.sqrt(level)))

    def confidence_set(self, level: float = 0.95, scale: float = 1.0) -> list[tuple[float, float]]:
        """The stretches of threshold values that are not rejected; `scale` widens the critical value."""
        limit = self.critical(level) * scale
        change = np.diff(np.concatenate([[0], self.deviance <= limit, [0]]))
        starts, stops = np.flatnonzero(change > 0), np.flatnonzero(change < 0) - 1
        return [
            (self._edge(self.left, a, a - 1, limit), self._edge(self.right, b, b + 1, limit))
            for a, b in zip(starts.tolist(), stops.tolist(), strict=True)
        ]

    def reaches_edge(self, level: float = 0.95) -> bool:
        """Whether the set runs into the end of the range that was searched."""
        searched = self.deviance[np.isfinite(self.deviance)]
        return bool(searched[[0, -1]].min() <= self.critical(level))

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame({"left": self.left, "right": self.right, "deviance": self.deviance})
        return frame[np.isfinite(self.deviance)].reset_index(drop=True)

    def _edge(self, ends: Floats, inside: int, outside: int, limit: float) -> float:
        smooth = self.left[inside] == self.right[inside]
        if not (smooth and 0 <= outside < len(ends) and np.isfinite(self.deviance[outside])):
            return float(ends[inside])
        # The root of a deviance is close to linear in the parameter.
        pair = [inside, outside]
        return float(np.interp(np.sqrt(limit), np.sqrt(self.deviance[pair]), ends[pair]))
