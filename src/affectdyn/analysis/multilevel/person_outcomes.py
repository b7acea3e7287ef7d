"""Person outcomes in a simulated study."""

from collections.abc import Mapping

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.structure import Structure


def parameters(model: MultilevelModel, structure: Structure, data: Observations) -> dict[str, bool]:
    """Each name that a fit reports for the person outcomes, and whether it can be set freely."""
    effects = [each.name for each in structure.effects]
    found: dict[str, bool] = {}
    for z in model.person_outcomes:
        slopes = [f"{z}~{name}" for name in (*effects, *data.traits.names)]
        found |= dict.fromkeys([f"mean({z})", f"sd({z})", *slopes], True)
        found |= {f"cor({name},{z})": False for name in effects}
    return found


def draw(
    z: str,
    structure: Structure,
    data: Observations,
    theta: Floats,
    stated: Mapping[str, float],
    rng: np.random.Generator,
) -> Floats:
    if not 0 < stated.get(f"sd({z})", 0) < np.inf:
        raise ModelError(f"Simulating needs a positive value for sd({z}), the outcome's residual SD.")
    centred = {
        each.name: each.in_user_units(theta[:, k]) - stated.get(each.name, 0)
        for k, each in enumerate(structure.effects)
    }
    centred |= dict(zip(data.traits.names, (data.traits.matrix[:, 1:] * data.traits.unit).T, strict=True))
    explained = sum(stated.get(f"{z}~{name}", 0) * values for name, values in centred.items())
    return rng.normal(stated.get(f"mean({z})", 0) + explained, stated[f"sd({z})"], len(theta))
