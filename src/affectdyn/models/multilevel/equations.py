"""From a model and its data to its equations."""

from dataclasses import replace
from typing import Any

from affectdyn.errors import ModelError
from affectdyn.models.multilevel import defaults, derived
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.models.multilevel.discounting import MultilevelDiscounting
from affectdyn.models.multilevel.model import MultilevelAR
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.structure import Cut, Series, Structure, Switch, Term
from affectdyn.models.multilevel.writers.autoregression import AutoregressionWriter
from affectdyn.models.multilevel.writers.continuous import ContinuousWriter
from affectdyn.models.multilevel.writers.discounting import DiscountingWriter

MOST_EFFECTS = 40
_WRITERS: dict[type, Any] = {
    MultilevelAR: AutoregressionWriter,
    MultilevelOU: ContinuousWriter,
    MultilevelDiscounting: DiscountingWriter,
}


def build_structure(model: MultilevelModel, data: Observations) -> Structure:
    structure = Structure()
    writers = _writers(model, data, structure)
    for writer in writers:
        writer.open()
    for writer in writers:
        writer.write()
    if model.innovations == "student":
        structure.log_df = structure.add(defaults.LOG_DF)
        structure.derived["df"] = derived.degrees_of_freedom
    if len(model.outcomes) == 2:
        _add_member_differences(structure, *model.outcomes)
    if taken := set(model.person_outcomes) & structure.sums().keys():
        raise ModelError(f"The person outcome {min(taken)!r} has the name of a parameter; rename the column.")
    if len(structure.effects) > MOST_EFFECTS:
        raise ModelError(
            f"This model has {len(structure.effects)} random effects, and at most {MOST_EFFECTS} are "
            "possible; use fewer outcomes, regimes, lags or covariates."
        )
    return structure


def with_person_outcomes(structure: Structure, data: Observations) -> Structure:
    """What the sampler is given: the outcomes join the random effects, and share their covariance prior."""
    z = data.person_outcomes
    outcomes = [
        replace(defaults.PERSON_OUTCOME, name=f"outcome({name})", origin=mean, unit=unit)
        for name, mean, unit in zip(z.names, z.mean, z.unit, strict=True)
    ]
    parameters = {each.name: each for each in outcomes} | structure.parameters
    return replace(structure, parameters=parameters, person_outcomes=len(outcomes))


def _writers(model: MultilevelModel, data: Observations, structure: Structure) -> list[Any]:
    kind = next(writer for family, writer in _WRITERS.items() if isinstance(model, family))
    return [kind(model, data, structure, c) for c in range(len(model.outcomes))]


def linear_structure(
    model: MultilevelModel, data: Observations, tested: Structure, even_variance: bool
) -> Structure:
    """The null for `tested`: its slopes are the same in every state.

    An external threshold variable may still shift the score. Unless `even_variance`, innovations may be
    larger on one side of the equilibrium, which is common and biases every estimate of a slope's change.
    """
    structure, external = build_structure(model, data), data.externals.switch
    structure.parameters |= {each.name: each for each in tested.having("constant")}
    for c, writer in enumerate(_writers(model, data, structure)):
        switch = tested.equations[c].switch
        if switch and external and external.levels:
            writer.add_intercepts(switch)
        elif switch and external:
            writer.equation.terms.append(
                Term(writer.add("switch slope", defaults.SLOPE), switch.series, switch.delay)
            )
        if not even_variance:
            below = Switch(Series("outcome", c), 1, (Cut(),)).gates[0]
            writer.equation.stretches.append(
                (below, writer.add("log ratio below", defaults.COMMON, prior_sd=0.3))
            )
    return structure


def _add_member_differences(structure: Structure, first: str, second: str) -> None:
    effects = structure.sums()
    for name, weights in effects.items():
        plain = name.removeprefix(f"{first}.")
        if plain != name and (other := effects.get(f"{second}.{plain}")):
            difference = weights | {each: -weight for each, weight in other.items()}
            structure.member_differences[f"{first}-{second}.{plain}"] = difference
