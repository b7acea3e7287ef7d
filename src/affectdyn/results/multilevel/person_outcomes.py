"""Person outcomes regressed on the random effects.

Given the predictors, the sampler takes outcomes z and effects b as jointly normal. Each draw of that
distribution gives a regression of z on b.
"""

from dataclasses import replace

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.multilevel.trace import Trace
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.structure import Structure


def split_off(structure: Structure, data: Observations, trace: Trace) -> tuple[Trace, dict[str, Floats]]:
    """The trace of the effects alone, and the draws of the outcomes' regressions by name."""
    outcomes, effects = data.person_outcomes, list(enumerate(structure.effects))
    if not outcomes.names:
        return trace, {}
    b, joint = slice(len(outcomes.names), None), np.linalg.inv(trace.precision)
    precision, found = np.linalg.inv(joint[..., b, b]), {}
    for z, (name, origin, unit) in enumerate(zip(outcomes.names, outcomes.mean, outcomes.unit, strict=True)):
        shared, whole = joint[..., b, z], joint[..., z, z]
        on_effects = (precision @ shared[..., None])[..., 0]
        direct = trace.gamma[..., z] - (trace.gamma[..., b] @ on_effects[..., None])[..., 0]
        explained = (shared * on_effects).sum(axis=-1)
        found[f"mean({name})"] = origin + unit * trace.gamma[..., 0, z]
        found |= {f"{name}~{each.name}": unit / each.unit * on_effects[..., k] for k, each in effects}
        for p, trait in enumerate(data.traits.names):
            found[f"{name}~{trait}"] = unit / data.traits.unit[p] * direct[..., p + 1]
        found[f"sd({name})"] = unit * np.sqrt(whole - explained)
        for k, each in effects:
            found[f"cor({each.name},{name})"] = shared[..., k] / np.sqrt(whole * joint[..., b, b][..., k, k])
    rest = {name: getattr(trace, name)[..., b] for name in ("gamma", "common", "persons")}
    return replace(trace, precision=precision, **rest), found
