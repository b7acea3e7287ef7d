"""The parameters of the Ornstein-Uhlenbeck models."""

from functools import partial

import numpy as np

from affectdyn.models.multilevel import defaults, derived
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.models.multilevel.structure import Cut, Difference, Series, Switch
from affectdyn.models.multilevel.writers.base import Writer


class ContinuousWriter(Writer[MultilevelOU]):
    def open(self) -> None:
        self.open_equation("mu" if self.model.n_regimes == 1 else "tau")

    def write(self) -> None:
        self.equation.drift += [
            self.add(f"beta({each.name})", defaults.DRIFT, unit=self.unit / each.unit)
            for each in self.data.externals.covariates
        ]
        self.add_half_lives()
        self.structure.derived[self.name("sigma")] = partial(derived.exponential, [self.equation.log_sd])
        self.add_couplings("nonlinear")
        if self.model.measurement_error:
            self.add_measurement_error()

    def add_half_lives(self) -> None:
        gap, exported = self.data.externals.gap, self.structure.derived
        assert gap is not None
        self.structure.gap = Series("external", len(self.data.externals.all) - 1)
        logs = {
            r: self.add(f"log_half_life{r}", defaults.LOG_HALF_LIFE, origin=np.log(gap.unit))
            for r in ([""] if self.model.n_regimes == 1 else ["1", "2"])
        }
        interval = self.model.interval or gap.unit
        exported |= {self.name(f"half_life{r}"): partial(derived.exponential, [x]) for r, x in logs.items()}
        exported |= {self.name(f"phi{r}"): partial(derived.inertia, x, interval) for r, x in logs.items()}
        self.equation.log_half_lives = tuple(logs.values())
        if len(logs) == 2:
            own, delta = Series("outcome", self.c), self.name("delta")
            self.equation.switch = Switch(own, 1, (Cut(),))
            self.structure.contrasts[delta] = {logs["2"]: 1.0, logs["1"]: -1.0}
            self.ask(["delta", delta], Difference((delta,), self.c, self.equation.switch, own, 1))
