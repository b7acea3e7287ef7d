"""Options that state a simulated study: its model, its parameters and its design."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from affectdyn.cli.fit import build_model, given, refuse
from affectdyn.cli.multilevel import as_keywords, assignment
from affectdyn.cli.series import Many, Specification
from affectdyn.errors import ModelError
from affectdyn.text import quoted

Assignments = Annotated[tuple[str, ...] | None, Many]


@dataclass(frozen=True, kw_only=True)
class StatedModel(Specification):
    """The model, with the options of `affectdyn fit`.

    Parameters
    ----------
    y
        The name of the score, or those of a dyad. By default y.
    model
        Any model of `affectdyn fit`. By default multilevel-tar.
    """

    y: Annotated[tuple[str, ...] | None, Many] = None  # type: ignore[assignment]
    model: str | None = None  # type: ignore[assignment]


@Parameter(name="*", group="The population", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class PopulationOptions:
    """Where the true values come from.

    Parameters
    ----------
    parameters
        True values by the names that a fit prints, as in phi1=0.2 "sd(tau)=2".
    pilot
        A saved fit, whose model, estimates and design are used unless other options change them.
    true_model
        The model that makes the data, if it is not the one that is fitted.
    distributions
        Of a predictor or covariate, as in "age=normal(40,12)", "event=binary(0.2)", "arm=groups(a,b)" or,
        with an inertia, "stress=normal(0,1,0.3)". By default standard normal.
    """

    parameters: Annotated[Assignments, Parameter(name="--set")] = None
    pilot: Path | None = None
    true_model: str | None = None
    distributions: Annotated[Assignments, Parameter(name="--distribution")] = None


@Parameter(name="*", group="The design", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class DesignOptions:
    """The keywords of `Design`, as options.

    Parameters
    ----------
    beeps
        Prompts a day: 1 for a daily diary.
    night_length
        The unseen occasions through which the process runs each night. By default as many as --beeps.
    nights
        How the analysis treats nights.
    compliance
        The mean share of prompts that are answered.
    compliance_sd
        Its SD over persons.
    dropout
        The share of persons who leave early.
    floor
        The lowest possible score.
    ceiling
        The highest possible score.
    step
        Round scores to steps of this size: 1 for a rating scale.
    """

    beeps: int | None = None
    night_length: int | None = None
    nights: Literal["break", "bridge", "gap"] | None = None
    compliance: float | None = None
    compliance_sd: float | None = None
    dropout: float | None = None
    floor: float | None = None
    ceiling: float | None = None
    step: float | None = None


def build_scenario(
    options: dict[str, Any], source: PopulationOptions | None, design: DesignOptions | None
) -> tuple[Any, Any, Any]:
    """The population, the design and the model that is to be fitted."""
    import affectdyn as ad

    source = source or PopulationOptions()
    values = {name: _number(name, text) for name, text in _assignments(source.parameters).items()}
    if source.pilot is None:
        model = build_model({"model": "multilevel-tar", "y": ("y",)} | options)
        population = ad.Population(_true_model(model, source.true_model), values)
    elif source.true_model:
        raise ModelError("Give either --pilot or --true-model.")
    else:
        population = ad.Population.of(ad.load(source.pilot)).changing(values)
        model = _changed(population.model, options)
    stated = replace(population.design, **given(design)).covering(model, population.model)
    return population, _with_distributions(stated, _assignments(source.distributions)), model


def _assignments(texts: tuple[str, ...] | None) -> dict[str, str]:
    pairs = [assignment(text) for text in texts or ()]
    names = [name for name, _ in pairs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ModelError(f"{quoted(twice[0])} is stated twice; give it once.")
    return dict(pairs)


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ModelError(f"Parameter {quoted(name)} must be a number, not {quoted(text)}.") from None


def _true_model(fitted: Any, name: str | None) -> Any:
    """Another kind of model on the same columns."""
    from affectdyn.models.catalog import model_class

    if name is None:
        return fitted
    kind = model_class(name)
    shared = {each.name for each in fields(kind)} & {each.name for each in fields(fitted)}
    columns = {key: getattr(fitted, key) for key in shared & {"predictors", "covariates", "inputs"}}
    return kind(fitted.outcomes, **columns)


def _changed(pilot: Any, options: dict[str, Any]) -> Any:
    """The pilot's model with the options that were given, or another model if one is named."""
    from affectdyn.models.catalog import model_name

    if options.keys() & {"model", "y"}:
        return build_model({"model": model_name(pilot), "y": pilot.outcomes} | options)
    keywords = as_keywords(options) if model_name(pilot).startswith("multilevel") else options
    refuse(model_name(pilot), keywords.keys() - {each.name for each in fields(pilot)})
    return replace(pilot, **keywords)


def _with_distributions(design: Any, stated: dict[str, str]) -> Any:
    if unknown := stated.keys() - {*design.traits, *design.covariates}:
        raise ModelError(f"--distribution names {quoted(min(unknown))}, which is no predictor or covariate.")
    columns = {
        kind: {name: stated.get(name, each) for name, each in getattr(design, kind).items()}
        for kind in ("traits", "covariates")
    }
    return replace(design, **columns)
