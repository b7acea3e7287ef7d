"""A multilevel model's parameters, regimes and questions in plain words."""

import re

from affectdyn.models.multilevel.continuous import MultilevelOU, MultilevelThresholdOU
from affectdyn.models.multilevel.model import MultilevelTAR
from affectdyn.results.base import number
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.multilevel.verdict import STATE_DEPENDENT, Verdict
from affectdyn.text import counted, quoted

_MEANINGS = {
    r"phi": "inertia",
    r"phi(\d)": r"inertia in regime \1",
    r"phi(\d?)_lag(\d)": r"carry-over from \2 occasions back",
    r"delta": "phi2 - phi1",
    r"delta(\d)(\d)": r"phi\1 - phi\2",
    r"mu": "equilibrium",
    r"tau(\d)": r"threshold \1",
    r"sigma": "innovation SD",
    r"sigma(\d)": r"innovation SD in regime \1",
    r"log_ratio(\d)": r"log(sigma\1 / sigma1)",
    r"beta": "influence of the partner",
    r"beta(\d)": r"influence, partner in regime \1",
    r"beta\(.*\)": "effect of one unit more",
    r"beta(\d)\(.*\)": r"its effect in regime \1",
    r"beta_delta(\(.*\))?": "beta2 - beta1",
    r"intercept(\d)": r"regime \1's intercept above regime 1's",
    r"(day|week)_(cos|sin)": r"cycle over the \1",
    r"alpha": "resting level",
    r"b\(.*\)": "immediate effect of one unit",
    r"gamma(\(.*\))?": "share left after one trial",
    r"half_life(\(.*\))?": "in trials",
    r"df": "degrees of freedom of the tails",
    r"innovation_cor.*": "same-occasion correlation",
    r"error_sd": "SD of the measurement error",
    r"steepness": "of the switch, per unit",
}
_IN_CONTINUOUS_TIME = {
    r"phi": "inertia over {interval}",
    r"phi(\d)": r"inertia over {interval} in regime \1",
    r"delta": "log(half_life2 / half_life1)",
    r"half_life": "in {unit}",
    r"half_life(\d)": r"in {unit}, in regime \1",
    r"sigma": "SD around the equilibrium",
    r"beta\(.*\)": "shift of the equilibrium per unit",
}


def meaning(fit: MultilevelFit, name: str) -> str:
    plain = fit.structure.plain(name)
    if plain == "tau":
        return (
            "equilibrium and threshold"
            if name in (each.level for each in fit.structure.equations)
            else "threshold"
        )
    if plain == "trend":
        return f"drift of the equilibrium per {fit.study.elapsed_unit.removesuffix('s')}"
    meanings: dict[str, str] = {}
    if isinstance(fit.model, MultilevelOU) and (gap := fit.data.externals.gap):
        time = fit.model.interval or gap.unit
        interval = f"{time:g} {gap.name.removesuffix('s' * (time == 1))}"
        meanings |= {
            x: words.format(interval=interval, unit=gap.name) for x, words in _IN_CONTINUOUS_TIME.items()
        }
    for z in map(re.escape, fit.model.person_outcomes):
        meanings |= {rf"{z}~.*": "slope, others held equal", rf"sd\({z}\)": "residual SD"}
    matches = (
        found.expand(words)
        for x, words in [*meanings.items(), *_MEANINGS.items()]
        if (found := re.fullmatch(x, plain))
    )
    return next(matches, "")


def carry_over(fit: MultilevelFit, verdict: Verdict) -> list[str]:
    """What a finding about delta says, if this is one."""
    if verdict.verdict != STATE_DEPENDENT or fit.structure.plain(verdict.parameter) != "delta":
        return []
    gap, prefix = fit.data.externals.gap, verdict.parameter.removesuffix("delta")
    name, what, unit = ("half_life", "the half-life", f" {gap.name}") if gap else ("phi", "inertia", "")
    low, high = (number(fit.posterior[f"{prefix}{name}{r}"].mean()) for r in (1, 2))
    more, less = (high, low) if verdict.estimate > 0 else (low, high)
    when = regime_names(fit)[verdict.estimate > 0]
    return [f"Feelings carry over more {when}: {what} is {more}{unit} then, and {less} otherwise."]


def regime_names(fit: MultilevelFit) -> list[str]:
    """Phrases that complete "feelings carry over more ..."."""
    model, switch, external = fit.model, fit.structure.equations[0].switch, fit.data.externals.switch
    if isinstance(model, MultilevelThresholdOU):
        return [f"while the feeling is {side} the person's equilibrium" for side in ("below", "above")]
    if not isinstance(model, MultilevelTAR) or switch is None:
        return []
    what = quoted(external.name) if external else "the score"
    when = {0: f"when {what} is", 1: f"after {what} was"}.get(
        switch.delay, f"{counted(switch.delay, 'occasion')} after {what} was"
    )
    if external and external.levels:
        return [f"{when} {quoted(level)}" for level in external.levels]
    if model.hysteresis:
        return [f"{when} last below the lower threshold", f"{when} last at or above the upper one"]
    if model.regimes == 2:
        cut = "the threshold" if model.free_thresholds else "the person's equilibrium"
        below, above = ("well below", "well above") if switch.log_steepness else ("below", "at or above")
        return [f"{when} {below} {cut}", f"{when} {above} {cut}"]
    between = [f"{when} between thresholds {r} and {r + 1}" for r in range(1, model.regimes - 1)]
    return [f"{when} below threshold 1", *between, f"{when} at or above threshold {model.regimes - 1}"]


def question(fit: MultilevelFit, name: str) -> str:
    """What the verdict called `name` answers."""
    for trait in fit.data.traits.names:
        if name.endswith(f"~{trait}") and name not in fit.structure.questions:
            subject = _subject(fit, name.removesuffix(f"~{trait}"))
            return f"Does the state dependence of {subject} vary with {quoted(trait)}?"
    return f"Does {_subject(fit, name)} depend on the state?"


def _subject(fit: MultilevelFit, name: str) -> str:
    differences = fit.structure.questions[name]
    first, outcomes = differences[0], fit.model.outcomes
    of = quoted(outcomes[first.outcome])
    if len({each.outcome for each in differences}) > 1:
        return "any outcome's inertia"
    if first.series is None:
        return f"the innovation SD of {of}"
    if first.series.kind == "ones":
        return f"the intercept of {of}"
    if first.series.kind == "external":
        return f"the effect of {quoted(fit.data.externals.all[first.series.number].name)} on {of}"
    if first.series.number != first.outcome:
        return f"the influence of {quoted(outcomes[first.series.number])} on {of}"
    return f"the inertia of {of}"
