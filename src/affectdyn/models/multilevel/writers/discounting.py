"""The terms of the discounting model."""

from functools import partial

from affectdyn.models.multilevel import defaults, derived
from affectdyn.models.multilevel.discounting import MultilevelDiscounting
from affectdyn.models.multilevel.structure import (
    ONES,
    Series,
    Term,
    Trace,
)
from affectdyn.models.multilevel.writers.base import Writer


class DiscountingWriter(Writer[MultilevelDiscounting]):
    def open(self) -> None:
        # Without lags the baseline is an ordinary intercept, and can be integrated out with the weights.
        self.open_equation("alpha", "linear")
        self.equation.terms.append(Term(self.equation.level, ONES))

    def write(self) -> None:
        externals, traces = self.data.externals, self.structure.traces
        *inputs, _ = externals.inputs
        continues = Series("external", len(externals.all) - 1)
        for number, each in enumerate(inputs, start=len(externals.drift)):
            which = f"({each.name})" if self.model.decay_per_input else ""
            logit = self.add(f"logit_gamma{which}", defaults.LOGIT_DECAY)
            self.structure.derived[self.name(f"gamma{which}")] = partial(derived.decay, logit)
            self.structure.derived[self.name(f"half_life{which}")] = partial(derived.half_life, logit)
            weight = self.add(f"b({each.name})", defaults.SLOPE, unit=self.unit / each.unit)
            self.equation.terms.append(Term(weight, Series("trace", len(traces))))
            traces.append(Trace(Series("external", number), logit, continues))
        self.add_innovations()
