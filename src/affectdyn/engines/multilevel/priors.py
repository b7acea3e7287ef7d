"""A model's priors on the sampler's standardised scale."""

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.multilevel.kernels.state import Prior
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.priors import HalfT, Normal
from affectdyn.models.multilevel.structure import Structure
from affectdyn.models.multilevel.traits import Traits

HALF_T_DF = 3.0
CLASSIC_SD = 1e3
CLASSIC_GAMMA = 1e-3


def build_prior(model: MultilevelModel, structure: Structure, traits: Traits) -> tuple[Prior, Floats]:
    """The prior, and the Wishart scale: fixed under the classic preset, otherwise where it starts."""
    parameters, size = structure.ordered, len(structure.effects)
    names = [each.name for each in parameters]
    # Rows are the intercept and each trait's slope; only the random effects have slopes.
    unit = np.array([each.unit for each in parameters]) / np.append(1, traits.unit)[:, None]
    origin, mean = np.zeros_like(unit), np.zeros_like(unit)
    origin[0], mean[0] = [each.origin for each in parameters], [each.prior_mean for each in parameters]
    sd = np.tile([each.prior_sd * model.prior_scale for each in parameters], (len(unit), 1))
    spread = np.array([each.spread * model.prior_scale for each in structure.effects])
    shape, rate = np.zeros(len(names)), np.zeros(len(names))
    if model.classic:
        _check_classic_range(model, structure)
        mean[:, :size], sd[:, :size] = (-origin / unit)[:, :size], (CLASSIC_SD / unit)[:, :size]
        for k in (
            names.index(each.log_sd) for each in structure.equations if each.log_sd not in model.priors
        ):
            sd[0, k], shape[k], rate[k] = np.inf, CLASSIC_GAMMA, CLASSIC_GAMMA * np.exp(-2 * origin[0, k])

    normals = {each.name: (0, k) for k, each in enumerate(parameters) if each.role != "constant"}
    normals |= {f"{names[k]}~{x}": (p, k) for p, x in enumerate(traits.names, start=1) for k in range(size)}
    half_ts = {} if model.classic else {f"sd({names[k]})": k for k in range(size)}
    for name, given in model.priors.items():
        if isinstance(given, Normal) and name in normals:
            at = normals[name]
            mean[at], sd[at] = (given.mean - origin[at]) / unit[at], given.sd / unit[at]
        elif isinstance(given, HalfT) and name in half_ts:
            spread[half_ts[name]] = given.scale / unit[0, half_ts[name]]
        else:
            raise ModelError(
                f"{name!r} cannot have the prior {given}: this model takes normal priors on "
                f"{', '.join(normals)}, and half_t priors on {', '.join(half_ts) or 'nothing'}."
            )

    prior = Prior(
        gamma_mean=mean[:, :size],
        gamma_precision=sd[:, :size] ** -2,
        wishart_df=size if model.classic else HALF_T_DF + size - 1,
        half_t_df=0 if model.classic else HALF_T_DF,
        half_t_scale=spread,
        common_mean=mean[0],
        common_precision=sd[0] ** -2,
        common_shape=shape,
        common_rate=rate,
    )
    return prior, _classic_psi(model, structure) if model.classic else np.diag(spread**2)


def _check_classic_range(model: MultilevelModel, structure: Structure) -> None:
    for level in (structure.parameters[each.level] for each in structure.equations):
        if abs(level.origin) + level.unit > 1.5 * CLASSIC_SD and level.name not in model.priors:
            raise ModelError(
                f"The classic prior on {level.name} has SD {CLASSIC_SD:g}, which would distort scores around "
                f"{level.origin:.4g} with SD {level.unit:.4g}; rescale them, or use the default preset."
            )


def classic_basis(model: MultilevelModel, structure: Structure) -> dict[str, str]:
    """With predictors the paper models (phi1, delta): the contrast that takes each phi2's place."""
    if not (model.classic and model.predictors):
        return {}
    return {next(iter(weights)): name for name, weights in structure.contrasts.items()}


def _classic_psi(model: MultilevelModel, structure: Structure) -> Floats:
    """The identity, for the paper's effects in the data's own units."""
    replaced = classic_basis(model, structure)
    rows = [
        structure.contrasts[replaced[x.name]] if x.name in replaced else {x.name: 1}
        for x in structure.effects
    ]
    to_paper = np.array([[row.get(each.name, 0) * each.unit for each in structure.effects] for row in rows])
    back = np.linalg.inv(to_paper)
    return back @ back.T
