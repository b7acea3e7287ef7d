"""The terms of the AR and TAR models."""

from dataclasses import replace
from functools import partial
from itertools import combinations

from affectdyn.models.multilevel import defaults, derived
from affectdyn.models.multilevel.model import MultilevelAR, MultilevelTAR
from affectdyn.models.multilevel.structure import ONES, Difference, Gate, Parameter, Series, Switch, Term
from affectdyn.models.multilevel.writers.base import Writer
from affectdyn.models.multilevel.writers.switch import write_switch


class AutoregressionWriter(Writer[MultilevelAR]):
    def open(self) -> None:
        model = self.model
        if isinstance(model, MultilevelTAR):
            self.open_equation("mu" if model.free_thresholds or model.regimes % 2 else "tau")
            self.equation.switch = write_switch(self, model)
        else:
            self.open_equation("mu")

    def write(self) -> None:
        self.add_inertias()
        self.add_other_terms()
        if isinstance(self.model, MultilevelTAR) and self.model.regime_variance and self.equation.switch:
            self.add_regime_variances(self.equation.switch)
        self.add_innovations()
        if self.model.measurement_error:
            self.add_measurement_error()

    def add_slopes(
        self, stem: str, suffix: str, default: Parameter, series: Series, lag: int, switch: Switch | None
    ) -> None:
        """One slope, or one for each regime of `switch` together with their differences."""
        gates: list[Gate | None] = [*switch.gates] if switch else [None]
        if stem == "phi" and switch:
            gates = [gate for gate, order in zip(gates, self.model.orders, strict=True) if order >= lag]
        # Two regimes that part at the equilibrium meet there anyway, and their gates allow prefix sums.
        meets = bool(
            switch
            and (switch.series, switch.delay) == (series, lag)
            and switch.regimes > 2
            and not switch.is_free
        )
        names = {}
        for gate in gates:
            number = gate.regime + 1 if gate else ""
            names[number] = self.add(f"{stem}{number}{suffix}", default)
            self.equation.terms.append(Term(names[number], series, lag, gate, meets))
        if switch is None:
            return
        delta = "delta" if stem == "phi" else f"{stem}_delta"
        contrasts = {
            self.name(f"{delta}{f'{high}{low}' if switch.regimes > 2 else ''}{suffix}"): {
                higher: 1.0,
                lower: -1.0,
            }
            for (low, lower), (high, higher) in combinations(names.items(), 2)
        }
        self.structure.contrasts |= contrasts
        # A lag that some regime lacks differs from that regime by its whole slope.
        parameters = (*contrasts, *(names.values() if len(names) < switch.regimes else ()))
        questions = ["delta", self.name("delta")] if stem == "phi" else [self.name(delta + suffix)]
        self.ask(questions, Difference(parameters, self.c, switch, series, lag))

    def add_inertias(self) -> None:
        own = Series("outcome", self.c)
        for lag in range(1, max(self.model.orders) + 1):
            default = (
                replace(defaults.INERTIA, start=0.3)
                if lag == 1
                else replace(defaults.INERTIA, prior_sd=0.5, spread=0.15)
            )
            self.add_slopes("phi", f"_lag{lag}" if lag > 1 else "", default, own, lag, self.equation.switch)
        if self.model.classic:
            return
        # In each regime: the AR polynomial is positive at 1 and -1, and its last coefficient is inside them.
        for regime in range(self.model.n_regimes):
            terms = [term for term in self.equation.terms if not term.gate or term.gate.regime == regime]
            self.structure.limits += [{term.parameter: sign**term.lag for term in terms} for sign in (1, -1)]
            if len(terms) > 1:
                self.structure.limits += [{terms[-1].parameter: sign} for sign in (1, -1)]

    def add_other_terms(self) -> None:
        model, externals = self.model, self.data.externals
        threshold_model = model if isinstance(model, MultilevelTAR) else None
        for other, name in enumerate(model.outcomes):
            if other != self.c:
                by_state = threshold_model and threshold_model.influence == "state-dependent"
                default = replace(
                    defaults.SLOPE, prior_sd=0.5, spread=0.15, unit=self.unit / self.data.unit[other]
                )
                switch = self.structure.equations[other].switch if by_state else None
                suffix = f"({name})" if len(model.outcomes) > 2 else ""
                self.add_slopes("beta", suffix, default, Series("outcome", other), 1, switch)
        for number, each in enumerate(externals.covariates, start=len(externals.drift)):
            by_state = threshold_model and each.name in threshold_model.regime_covariates
            default, switch = (
                replace(defaults.SLOPE, unit=self.unit / each.unit),
                self.equation.switch if by_state else None,
            )
            self.add_slopes("beta", f"({each.name})", default, Series("external", number), 0, switch)
        if threshold_model and threshold_model.intercepts and self.equation.switch:
            self.add_intercepts(self.equation.switch)

    def add_intercepts(self, switch: Switch) -> None:
        names = tuple(
            self.add(f"intercept{r}", defaults.SLOPE, unit=self.unit) for r in range(2, switch.regimes + 1)
        )
        self.equation.terms += [
            Term(name, ONES, 0, gate) for name, gate in zip(names, switch.gates[1:], strict=True)
        ]
        # A known context's intercept is an ordinary linear effect, which its interval tests.
        if not (self.data.externals.switch and self.data.externals.switch.levels):
            self.ask([self.name("intercept")], Difference(names, self.c, switch, ONES))

    def add_regime_variances(self, switch: Switch) -> None:
        log_sd = self.equation.log_sd
        ratios = tuple(self.add(f"log_ratio{r}", defaults.LOG_RATIO) for r in range(2, switch.regimes + 1))
        self.equation.stretches += zip(switch.gates[1:], ratios, strict=True)
        for r, logs in enumerate([[log_sd], *([log_sd, ratio] for ratio in ratios)], start=1):
            self.structure.derived[self.name(f"sigma{r}")] = partial(derived.exponential, logs)
        self.ask([self.name("log_ratio")], Difference(ratios, self.c, switch))
