"""Person outcomes regressed on the random effects.

The sampler regresses the effects b on the outcomes z, which it can do conjugately. Given the predictors,
(b, z) is then jointly normal, and each draw of that distribution also gives the regression of z on b.
"""

from dataclasses import replace

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.multilevel.trace import Trace
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.structure import Structure


def turn_around(structure: Structure, data: Observations, trace: Trace) -> tuple[Trace, dict[str, Floats]]:
    """The trace as if the outcomes were no predictors, and the draws of their regressions by name."""
    size, regressors = data.traits.matrix.shape[1], data.regressors
    x, z = slice(size), slice(size, None)
    if regressors.matrix.shape[1] == size:
        return trace, {}
    variance = np.linalg.inv(trace.trait_precision[..., z, z])
    on_predictors = -trace.trait_precision[..., x, z] @ variance
    shared = trace.gamma[..., z, :].mT @ variance  # cov(b, z)
    gamma = trace.gamma[..., x, :] + on_predictors @ trace.gamma[..., z, :]
    between = np.linalg.inv(trace.precision) + shared @ trace.gamma[..., z, :]
    precision = np.linalg.inv(between)
    on_effects = precision @ shared
    direct, explained = on_predictors - gamma @ on_effects, (shared * on_effects).sum(axis=-2)

    found, effects = {}, list(enumerate(structure.effects))
    for o, name in enumerate(regressors.names[size - 1 :]):
        origin, unit, whole = (
            regressors.mean[size - 1 + o],
            regressors.unit[size - 1 + o],
            variance[..., o, o],
        )
        found[f"mean({name})"] = origin + unit * on_predictors[..., 0, o]
        found |= {f"{name}~{each.name}": unit / each.unit * on_effects[..., k, o] for k, each in effects}
        for p, trait in enumerate(data.traits.names):
            found[f"{name}~{trait}"] = unit / data.traits.unit[p] * direct[..., p + 1, o]
        found[f"sd({name})"] = unit * np.sqrt(whole - explained[..., o])
        found[f"r2({name})"] = explained[..., o] / whole
        for k, each in effects:
            found[f"cor({each.name},{name})"] = shared[..., k, o] / np.sqrt(whole * between[..., k, k])
    return replace(trace, gamma=gamma, precision=precision), found
