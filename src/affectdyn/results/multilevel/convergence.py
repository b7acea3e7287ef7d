"""When chains count as converged."""

from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.multilevel.diagnostics import ess_and_rhat
from affectdyn.results.multilevel.labels import MEANS, TRAITS, Posterior
from affectdyn.text import listed

HIGHEST_RHAT = 1.01
FEWEST_DRAWS, FEWEST_FOR_MEANS = 400, 1000


@dataclass(frozen=True)
class Convergence:
    names: tuple[str, ...]
    ess: Floats
    rhat: Floats
    needed: Floats

    @classmethod
    def of(cls, posterior: Posterior) -> "Convergence":
        needed = np.where(np.isin(posterior.sections, [MEANS, TRAITS]), FEWEST_FOR_MEANS, FEWEST_DRAWS)
        return cls(posterior.names, *ess_and_rhat(posterior.values), needed)

    @property
    def _shortfalls(self) -> Floats:
        """How many times longer the chains should run; R-hat's excess over 1 shrinks with their length."""
        return np.nan_to_num(
            np.maximum(self.needed / self.ess, (self.rhat - 1) / (HIGHEST_RHAT - 1)), nan=1e6
        )

    @property
    def shortfall(self) -> float:
        return float(self._shortfalls.max())

    @property
    def reached(self) -> bool:
        return self.shortfall <= 1

    def failures(self) -> str:
        """The parameters that fall short, worst first."""
        worst = [at for at in np.argsort(-self._shortfalls) if self._shortfalls[at] > 1]
        return listed(
            f"{self.names[at]} (R-hat {self.rhat[at]:.3f}, ESS {self.ess[at]:,.0f} of {self.needed[at]:,})"
            for at in worst
        )
