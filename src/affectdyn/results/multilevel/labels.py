"""The sampler's draws under the names, and in the units, that users know."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.multilevel.priors import classic_basis
from affectdyn.engines.multilevel.trace import Trace
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.structure import Structure
from affectdyn.results.multilevel.person_outcomes import split_off

# The sections of a fit, in the order of its tables.
MEANS, DIFFERENCES, TRAITS, OUTCOMES, SDS, CORRELATIONS, SIZES, OTHERS = SECTIONS = (
    "Population means",
    "Differences between members",
    "Effects of person-level predictors",
    "Person outcomes",
    "Between-person SDs",
    "Between-person correlations",
    "Effect sizes",
    "Other parameters",
)
# Ratios with a between-person SD below the line have long tails, which would sway a mean.
BY_MEDIAN = (SIZES, OUTCOMES)


@dataclass(frozen=True)
class Posterior:
    """`values` is (chain, draw, parameter), and `person_values` is (chain, draw, person, effect).

    The latter stay standardised and in single precision, and cover every `person_thin`-th draw.
    """

    names: tuple[str, ...]
    sections: tuple[str, ...]
    values: Floats
    person_names: tuple[str, ...]
    person_values: Floats
    person_thin: int

    def __getitem__(self, name: str) -> Floats:
        return self.values[..., self.names.index(name)]


def reporting_order(structure: Structure) -> list[str]:
    """Slopes before levels, and members side by side."""
    effects = [each.name for each in structure.having("linear", "nonlinear")]
    plain = list(map(structure.plain, effects))
    return sorted(effects, key=lambda name: plain.index(structure.plain(name)))


def label(model: MultilevelModel, structure: Structure, data: Observations, trace: Trace) -> Posterior:
    (trace, outcomes), traits = split_off(structure, data, trace), data.traits
    effects, order = structure.effects, reporting_order(structure)
    unit, origin = (np.array([getattr(each, what) for each in effects]) for what in ("unit", "origin"))
    # Every reported effect is a weighted sum of the sampler's, a row of `weights`.
    sums = structure.sums()
    row = {name: at for at, name in enumerate(sums)}
    weights = np.array([[each.get(effect.name, 0) for effect in effects] for each in sums.values()])
    gamma = trace.gamma @ (weights * unit).T
    gamma[..., 0, :] += weights @ origin
    spread = np.einsum("...kl,rl->...rk", np.linalg.inv(trace.precision), weights * unit, optimize=True)
    sd = np.sqrt((spread * (weights * unit)).sum(axis=-1))

    within = [*order, *structure.contrasts]
    common = {
        each.name: each.in_user_units(trace.common[..., len(effects) + k])
        for k, each in enumerate(structure.having("common"))
    }
    means = {name: gamma[..., 0, row[name]] for name in within}
    derived = {name: function(means | common) for name, function in structure.derived.items()}
    technical = {name: (means | common)[name] for name, x in structure.parameters.items() if x.technical}
    basis = classic_basis(model, structure)
    pairs = dict.fromkeys(
        [*combinations(order, 2), *combinations([basis.get(name, name) for name in order], 2)]
    )
    products = traits.matrix[:, 1:].T @ traits.matrix[:, 1:] / len(traits.matrix)

    def total_sd(name: str) -> Floats:
        slopes = gamma[..., 1:, row[name]]
        return np.sqrt(sd[..., row[name]] ** 2 + ((slopes @ products) * slopes).sum(axis=-1))

    sections = {
        MEANS: {name: draws for name, draws in (means | common).items() if name not in technical} | derived,
        DIFFERENCES: {name: gamma[..., 0, row[name]] for name in structure.member_differences},
        TRAITS: {
            f"{name}~{trait}": gamma[..., p + 1, row[name]] / traits.unit[p]
            for p, trait in enumerate(traits.names)
            for name in within
        },
        OUTCOMES: outcomes,
        SDS: {f"sd({name})": sd[..., row[name]] for name in within},
        CORRELATIONS: {
            f"cor({a},{b})": spread[..., row[a], :]
            @ (weights * unit)[row[b]]
            / (sd[..., row[a]] * sd[..., row[b]])
            for a, b in pairs
        },
        SIZES: {f"cohens_d({name})": means[name] / total_sd(name) for name in structure.contrasts},
        OTHERS: technical,
    }
    return Posterior(
        names=tuple(name for section in sections.values() for name in section),
        sections=tuple(title for title, section in sections.items() for _ in section),
        values=np.stack([draws for section in sections.values() for draws in section.values()], axis=-1),
        person_names=tuple(each.name for each in effects),
        person_values=trace.persons,
        person_thin=trace.person_thin,
    )
