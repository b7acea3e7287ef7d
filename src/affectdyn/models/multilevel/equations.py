"""From a model and its data to equations, named parameters and default priors."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from affectdyn.models.multilevel import derived
from affectdyn.models.multilevel.model import MultilevelAR, MultilevelTAR
from affectdyn.models.multilevel.observations import GIVEN, Observations
from affectdyn.models.multilevel.structure import (
    ONES,
    Cut,
    Difference,
    Equation,
    Gate,
    Parameter,
    Role,
    Series,
    Structure,
    Switch,
    Term,
)

# Default priors, for scores standardised by their overall mean and SD. The latent level of an item
# that is mostly on its floor lies several such SDs below its mean.
LEVEL = Parameter("", "nonlinear", prior_sd=5.0, spread=1.5)
LOG_SD = Parameter("", "nonlinear", prior_sd=2.0, spread=0.5, technical=True)
INERTIA = Parameter("", "linear", prior_sd=1.0, spread=0.25)
SLOPE = Parameter("", "linear", prior_sd=1.0, spread=0.25)
DRIFT = Parameter("", "nonlinear", prior_sd=1.0, spread=0.25)
THRESHOLD = Parameter("", "nonlinear", prior_sd=0.75, spread=0.3)
LOG_GAP = Parameter("", "nonlinear", prior_sd=0.5, spread=0.15, technical=True)
LOG_RATIO = Parameter("", "nonlinear", prior_sd=0.75, spread=0.2)
COMMON = Parameter("", "common", prior_sd=1.0, technical=True)
LOG_DF = Parameter("log_df", "common", prior_mean=2.0, prior_sd=1.5, start=2.0, technical=True)


def build_structure(model: MultilevelAR, data: Observations) -> Structure:
    structure = Structure()
    writers = [_Writer(model, data, structure, c) for c in range(len(model.outcomes))]
    for writer in writers:
        writer.open_equation()
    for writer in writers:
        writer.add_inertias()
        writer.add_other_terms()
        writer.add_innovations()
    if model.innovations == "student":
        structure.log_df = structure.add(LOG_DF)
        structure.derived["df"] = derived.degrees_of_freedom
    if len(model.outcomes) == 2:
        _add_member_differences(structure, *model.outcomes)
    return structure


def linear_structure(
    model: MultilevelAR, data: Observations, tested: Structure, even_variance: bool
) -> Structure:
    """The null for `tested`: its slopes are the same in every state.

    An external threshold variable may still shift the score. Unless `even_variance`, innovations may be
    larger on one side of the equilibrium, which is common and biases every estimate of a slope's change.
    """
    structure, external = build_structure(model, data), data.externals.switch
    structure.parameters |= {each.name: each for each in tested.having("constant")}
    for c, equation in enumerate(tested.equations):
        switch, writer = equation.switch, _Writer(model, data, structure, c)
        if switch and external and external.levels:
            writer.add_intercepts(switch)
        elif switch and external:
            writer.equation.terms.append(Term(writer.add("switch slope", SLOPE), switch.series, switch.delay))
        if not even_variance:
            below = Switch(Series("outcome", c), 1, (Cut(),)).gates[0]
            writer.equation.stretches.append((below, writer.add("log ratio below", COMMON, prior_sd=0.3)))
    return structure


def _add_member_differences(structure: Structure, first: str, second: str) -> None:
    effects = {each.name: {each.name: 1.0} for each in structure.effects} | structure.contrasts
    for name, weights in effects.items():
        plain = name.removeprefix(f"{first}.")
        if plain != name and (other := effects.get(f"{second}.{plain}")):
            difference = weights | {each: -weight for each, weight in other.items()}
            structure.member_differences[f"{first}-{second}.{plain}"] = difference


@dataclass
class _Writer:
    """Writes the equation of outcome `c`."""

    model: MultilevelAR
    data: Observations
    structure: Structure
    c: int

    @property
    def equation(self) -> Equation:
        return self.structure.equations[self.c]

    @property
    def unit(self) -> float:
        return float(self.data.unit[self.c])

    def name(self, plain: str) -> str:
        return f"{self.model.outcomes[self.c]}.{plain}" if len(self.model.outcomes) > 1 else plain

    def add(self, plain: str, default: Parameter, **changes: float | Role) -> str:
        return self.structure.add(replace(default, name=self.name(plain), **changes))  # type: ignore[arg-type]

    def open_equation(self) -> None:
        model, data = self.model, self.data
        scores = data.standardise(data.scores)[:, self.c]
        within = np.sqrt(np.nanmean((scores - data.person_means(scores)[data.person]) ** 2))
        log_within = float(np.log(max(within, 1e-9)))
        on_threshold = (
            isinstance(model, MultilevelTAR) and not model.free_thresholds and model.regimes % 2 == 0
        )
        level = self.add("tau" if on_threshold else "mu", LEVEL, origin=data.origin[self.c], unit=self.unit)
        role: Role = "common" if model.classic else "nonlinear"
        log_sd = self.add(
            "log_sigma", LOG_SD, role=role, prior_mean=log_within, start=log_within, origin=np.log(self.unit)
        )
        drift = [self.add(each.name, DRIFT, unit=self.unit / each.unit) for each in data.externals.drift]
        self.structure.equations.append(Equation(self.name(""), level, log_sd, drift=drift))
        if isinstance(model, MultilevelTAR):
            self.equation.switch = self.switch(model, log_within)

    def switch(self, model: MultilevelTAR, log_within: float) -> Switch:
        external = self.data.externals.switch
        if external is None:
            series, delay = Series("outcome", self.c), model.delay or 1
            origin, unit, level = float(self.data.origin[self.c]), self.unit, self.equation.level
        else:
            series, delay = Series("external", len(self.data.externals.all) - 1), external.lag
            origin, unit, level, log_within = external.origin, external.unit, None, 0.0
        known = None if isinstance(model.thresholds, str) else [(x - origin) / unit for x in model.thresholds]
        if external and external.levels:
            known = [r + 0.5 for r in range(model.regimes - 1)]
        if known:
            fixed = [
                Parameter(f"known cut {r} of {series}", "constant", start=x) for r, x in enumerate(known)
            ]
            cuts = [Cut(plus=self.structure.add(each), minus=level) for each in fixed]
        else:
            cuts = self.estimated_cuts(model, level, origin, unit, log_within)
        return Switch(series, delay, tuple(cuts), model.hysteresis)

    def estimated_cuts(
        self, model: MultilevelTAR, level: str | None, origin: float, unit: float, log_within: float
    ) -> list[Cut]:
        """Thresholds stay in order because each is a positive gap away from the one nearer the middle."""
        role: Role = "common" if model.thresholds == "common" else "nonlinear"
        middle, centre = Cut(), self.equation.level
        if model.free_thresholds:
            centre = self.add("tau", THRESHOLD, role=role, origin=origin, unit=unit)
            middle = Cut(plus=centre, minus=level)

        def gap(plain: str, share: float) -> str:
            typical = log_within + np.log(share)
            return self.add(plain, LOG_GAP, role=role, prior_mean=typical, start=typical, origin=np.log(unit))

        if model.hysteresis or (model.free_thresholds and model.regimes % 2):
            half = gap("log_half_width", 0.3 if model.hysteresis else 0.5)
            cuts = [Cut(middle, sign=-1, gap=half), Cut(middle, sign=1, gap=half)]
        else:
            cuts = [] if model.regimes % 2 else [middle]
        for ring in range((model.regimes - 1 - len(cuts)) // 2):
            suffix = f"{ring + 1}" if ring else ""
            lowest, highest = (cuts[0], cuts[-1]) if cuts else (middle, middle)
            below = Cut(lowest, sign=-1, gap=gap(f"log_gap_below{suffix}", 0.6))
            cuts = [below, *cuts, Cut(highest, sign=1, gap=gap(f"log_gap_above{suffix}", 0.6))]
        if len(cuts) > 1:
            for r, cut in enumerate(cuts, start=1):
                self.structure.derived[self.name(f"tau{r}")] = partial(derived.threshold, centre, cut)
        return cuts

    def add_slopes(
        self, stem: str, suffix: str, default: Parameter, series: Series, lag: int, switch: Switch | None
    ) -> None:
        """One slope, or one for each regime of `switch` together with their differences."""
        gates: list[Gate | None] = [*switch.gates] if switch else [None]
        if stem == "phi" and switch:
            gates = [gate for gate, order in zip(gates, self.model.orders, strict=True) if order >= lag]
        names = {}
        for gate in gates:
            number = gate.regime + 1 if gate else ""
            names[number] = self.add(f"{stem}{number}{suffix}", default)
            self.equation.terms.append(Term(names[number], series, lag, gate))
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

    def ask(self, questions: list[str], difference: Difference) -> None:
        for question in dict.fromkeys(questions):
            self.structure.questions.setdefault(question, []).append(difference)

    def add_inertias(self) -> None:
        own = Series("outcome", self.c)
        for lag in range(1, max(self.model.orders) + 1):
            default = replace(INERTIA, start=0.3) if lag == 1 else replace(INERTIA, prior_sd=0.5, spread=0.15)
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
                default = replace(SLOPE, prior_sd=0.5, spread=0.15, unit=self.unit / self.data.unit[other])
                switch = self.structure.equations[other].switch if by_state else None
                suffix = f"({name})" if len(model.outcomes) > 2 else ""
                self.add_slopes("beta", suffix, default, Series("outcome", other), 1, switch)
        for number, each in enumerate(externals.covariates, start=len(externals.drift)):
            by_state = threshold_model and each.name in threshold_model.regime_covariates
            default, switch = (
                replace(SLOPE, unit=self.unit / each.unit),
                self.equation.switch if by_state else None,
            )
            self.add_slopes("beta", f"({each.name})", default, Series("external", number), 0, switch)
        if threshold_model and threshold_model.intercepts and self.equation.switch:
            self.add_intercepts(self.equation.switch)

    def add_intercepts(self, switch: Switch) -> None:
        names = tuple(self.add(f"intercept{r}", SLOPE, unit=self.unit) for r in range(2, switch.regimes + 1))
        self.equation.terms += [
            Term(name, ONES, 0, gate) for name, gate in zip(names, switch.gates[1:], strict=True)
        ]
        # A known context's intercept is an ordinary linear effect, which its interval tests.
        if not (self.data.externals.switch and self.data.externals.switch.levels):
            self.ask([self.name("intercept")], Difference(names, self.c, switch, ONES))

    def add_regime_variances(self, switch: Switch) -> None:
        log_sd = self.equation.log_sd
        ratios = tuple(self.add(f"log_ratio{r}", LOG_RATIO) for r in range(2, switch.regimes + 1))
        self.equation.stretches += zip(switch.gates[1:], ratios, strict=True)
        for r, logs in enumerate([[log_sd], *([log_sd, ratio] for ratio in ratios)], start=1):
            self.structure.derived[self.name(f"sigma{r}")] = partial(derived.exponential, logs)
        self.ask([self.name("log_ratio")], Difference(ratios, self.c, switch))

    def add_innovations(self) -> None:
        model, equation, exported = self.model, self.equation, self.structure.derived
        if isinstance(model, MultilevelTAR) and model.regime_variance and equation.switch:
            self.add_regime_variances(equation.switch)
        else:
            exported[self.name("sigma")] = partial(derived.exponential, [equation.log_sd])
        if not (self.data.kind == GIVEN).any():
            equation.start = self.add("start_shift", COMMON), self.add("start_log_ratio", COMMON, start=0.1)
        if not model.classic if model.correlated is None else model.correlated:
            for other, name in enumerate(model.outcomes[: self.c]):
                equation.couplings.append(self.add(f"coupling({name})", COMMON))
                rows = self.structure.equations[other].couplings, equation.couplings
                label = f"innovation_cor({name},{model.outcomes[self.c]})"
                exported[label] = partial(derived.innovation_correlation, *rows)
