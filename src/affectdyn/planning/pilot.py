"""A population and a design like those of a pilot study."""

from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.multilevel import person_outcomes
from affectdyn.data.study import Study
from affectdyn.errors import ModelError
from affectdyn.models.scale import Scale
from affectdyn.planning.design import Design
from affectdyn.planning.families import covariates_of, is_continuous, is_multilevel
from affectdyn.planning.population import Population
from affectdyn.planning.variables import Variable, variable_like


def _check_fit(fit: Any) -> None:
    if not (hasattr(fit, "study") and (hasattr(fit, "parameters") or hasattr(fit, "posterior"))):
        raise ModelError(
            f"This needs a Population, or the fit of one sample or one series, not a {type(fit).__name__}."
        )


def population_of(fit: Any) -> Population:
    _check_fit(fit)
    if is_continuous(fit.model):
        return _in_prompts(fit)
    if is_multilevel(fit.model):
        return Population(fit.model, _free_parameters(fit), design_of(fit))
    model = fit.model
    if len(getattr(model, "delays", ())) > 1:
        model = replace(model, delay=fit.delay)
    if getattr(model, "context", None):
        model = replace(model, levels=tuple(map(str, range(len(model.levels)))))
    return Population(model, fit.parameters, design_of(fit))


def _in_prompts(fit: Any) -> Population:
    """A planned study has evenly spaced prompts, which are its unit of time."""
    data, parameters = fit.data, _free_parameters(fit)
    steps = np.diff(data.slots, prepend=-1)
    prompt = np.nanmedian(data.externals.gap.values[data.slots] / steps) * data.externals.gap.unit
    for equation in fit.structure.equations:
        for name in equation.log_half_lives:
            parameters[name] -= np.log(prompt)
    model = replace(fit.model, interval=fit.model.interval and fit.model.interval / prompt)
    return Population(model, parameters, design_of(fit))


def _free_parameters(fit: Any) -> dict[str, float]:
    """Posterior means, without what follows from them, so that any one can be changed."""
    estimates, structure = fit.tidy()["estimate"], fit.structure
    effects = [each.name for each in structure.effects]
    names = [*effects, *(each.name for each in structure.having("common"))]
    names += [f"{name}~{trait}" for name in effects for trait in fit.data.traits.names]
    names += [f"sd({name})" for name in effects] + [f"cor({a},{b})" for a, b in permutations(effects, 2)]
    names += [x for x, free in person_outcomes.parameters(fit.model, structure, fit.data).items() if free]
    free = {name: estimates[name] for name in names if name in estimates}
    for equation in structure.equations:
        if (sigma := f"{equation.prefix}sigma") in structure.derived:
            free[sigma] = np.exp(free.pop(equation.log_sd))
    return free


def design_of(fit: Any) -> Design:
    _check_fit(fit)
    model, study = fit.model, fit.study.with_nights("break")
    return Design(
        **_schedule(study, fit.study.nights),
        **_compliance(study, model.outcomes[0]),
        # Other models describe the recorded scores, floor and all.
        **(_scale(fit) if is_multilevel(model) else {}),
        traits={name: variable_like(study.trait(name)) for name in getattr(model, "predictors", ())},
        covariates={name: _covariate(study, name, model) for name in covariates_of(model)},
    )


def _schedule(study: Study, nights: str | None) -> dict[str, Any]:
    beeps = 1 if nights is None else round(np.median(np.diff(np.flatnonzero([*study.run_start, True]))))
    if beeps == 1:
        return {"beeps": 1 if study.elapsed_unit == "days" else None}
    # Bridging nights is the claim that the process stands still in them.
    lengths, length = study.grid.night_length, 0 if nights == "bridge" else None
    if length is None and lengths is not None and lengths.any():
        length = round(np.median(lengths[lengths > 0]))
    return {"beeps": beeps, "nights": nights, "night_length": length}


def _compliance(study: Study, outcome: str) -> dict[str, Any]:
    prompts = np.diff(study.offsets)
    shares = study.grid.per_person(~np.isnan(study.scores(outcome))) / prompts
    mean = float(shares.mean())
    # Part of the shares' variance is the chance of single prompts.
    variance = shares.var() - np.mean(shares * (1 - shares) / prompts)
    return {"compliance": mean, "compliance_sd": float(np.sqrt(max(variance, 0)))}


def _scale(fit: Any) -> dict[str, Any]:
    scales = set(fit.data.scales)
    scale = scales.pop() if len(scales) == 1 else Scale.of(fit.data.scores.ravel())
    ends = {"floor": scale.floor, "ceiling": scale.ceiling}
    step = {"step": float(np.ptp(scale.categories)) / (len(scale.categories) - 1)} if scale.categories else {}
    return {name: float(end) for name, end in ends.items() if np.isfinite(end)} | step


def _covariate(study: Study, name: str, model: Any) -> Variable:
    if name == getattr(model, "context", None) or not study.is_numeric(name):
        codes, levels = study.labels(name)
        labels = pd.Series(pd.Categorical.from_codes(codes, levels)).cat.remove_unused_categories()
        return variable_like(
            labels.cat.set_categories(getattr(model, "levels", None) or labels.cat.categories)
        )
    values = pd.Series(study.scores(name))
    if values.nunique() <= 2:
        return variable_like(values)
    within = values - values.groupby(study.grid.per_slot(np.arange(len(study.ids)))).transform("mean")
    inertia = within.corr(within.shift().mask(study.run_start))
    return variable_like(within + values.mean(), float(np.clip(np.nan_to_num(inertia), -0.99, 0.99)))
