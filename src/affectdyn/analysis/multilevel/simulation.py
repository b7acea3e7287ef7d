"""Studies simulated from a multilevel model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from affectdyn.analysis.multilevel import person_outcomes
from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.engines.multilevel.replay import Replay
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.equations import build_structure
from affectdyn.models.multilevel.observations import Observations, observe, select
from affectdyn.models.multilevel.structure import Structure
from affectdyn.models.scale import Scale
from affectdyn.text import quoted

MOST_OCCASIONS = 20_000_000
MOST_REDRAWS = 200


def draw_scores(replay: Replay, theta: Floats, rng: np.random.Generator) -> Floats:
    """New scores as they would be recorded, with the gaps of the replayed data."""
    structure, data = replay.problem.structure, replay.problem.data
    latent = replay.scores(theta, _draw_innovations(structure, theta, len(data.kind), rng))
    if structure.noisy:
        eq = replay.problem.equations
        error_sd = np.exp(theta[:, eq.log_sd] + theta[:, eq.log_error_ratio])
        latent += error_sd[data.person] * rng.standard_normal(latent.shape)
    scores = latent * data.unit + data.origin
    recorded = np.column_stack([scale.observe(x) for scale, x in zip(data.scales, scores.T, strict=True)])
    return np.where(np.isnan(data.scores), np.nan, recorded)


def _draw_innovations(structure: Structure, theta: Floats, rows: int, rng: np.random.Generator) -> Floats:
    value = dict(zip((each.name for each in structure.ordered), theta[0], strict=False))
    factor = np.eye(len(structure.equations))
    # In continuous time each outcome's transition is already given the earlier ones.
    for c, equation in enumerate([] if structure.gap else structure.equations):
        factor[c, : len(equation.couplings)] = [value[name] for name in equation.couplings]
    innovations = rng.standard_normal((rows, len(factor))) @ (factor.T / np.linalg.norm(factor, axis=1))
    if structure.log_df:
        df = structure.derived["df"](value)
        innovations /= np.sqrt(rng.chisquare(df, (rows, 1)) / df)
    return innovations


def as_study(model: MultilevelModel, data: Observations, scores: Floats) -> Study:
    on_grid = np.full((len(data.study.run_start), scores.shape[1]), np.nan)
    on_grid[data.slots] = scores
    return data.study.with_scores(dict(zip(model.outcomes, on_grid.T, strict=True)))


def simulate_population(
    model: MultilevelModel, parameters: Mapping[str, float], design: Study | tuple[int, int], seed: int | None
) -> Study:
    rng = np.random.default_rng(seed)
    plain, data, structure = stand_in(model, design, rng)
    stated, regressions = dict(parameters), person_outcomes.parameters(model, structure, data)
    about_outcomes = {name: stated.pop(name) for name in parameters if name in regressions}
    theta = _draw_persons(structure, data, stated, rng)
    study = as_study(model, data, draw_scores(Replay(plain, structure, data), theta, rng))
    for name in model.person_outcomes:
        values = person_outcomes.draw(name, structure, data, theta, stated | about_outcomes, rng)
        study = study.with_scores({name: study.grid.per_slot(values)})
    return study


def stand_in(
    model: MultilevelModel, design: Study | tuple[int, int], rng: np.random.Generator
) -> tuple[MultilevelModel, Observations, Structure]:
    """The model's equations on a design, before there are any scores."""
    # Stand-in scores give the equations their rows; the default preset, that every row is modelled.
    plain = replace(model, preset="default", priors={}, prior_scale=1.0, scores="exact", scale=None)
    plain = replace(plain, person_outcomes=())
    data = observe(plain, select(plain, _with_stand_ins(model, design, rng)))
    data = replace(data, scales=(_stated_scale(model),) * len(model.outcomes))
    return plain, data, build_structure(plain, data)


def _with_stand_ins(
    model: MultilevelModel, design: Study | tuple[int, int], rng: np.random.Generator
) -> Study:
    if not isinstance(design, Study):
        if min(design) < 1 or np.prod(design, dtype=float) > MOST_OCCASIONS:
            raise ModelError(f"A design of {design} must have from 1 to {MOST_OCCASIONS:,} occasions in all.")
        return Study.from_arrays({name: rng.standard_normal(design) for name in model.outcomes})
    gaps = {name: 0 * design.scores(name) if name in design.columns else 0 for name in model.outcomes}
    return design.with_scores(
        {name: gaps[name] + rng.standard_normal(len(design.run_start)) for name in gaps}
    )


def _stated_scale(model: MultilevelModel) -> Scale:
    if model.scale is None or model.scores == "exact":
        return Scale()
    low, high = model.scale
    if model.scores == "intervals":
        return Scale("intervals", low, high, tuple(np.arange(low, high + 1.0)))
    return Scale("censored", low, high)


def _draw_persons(
    structure: Structure, data: Observations, stated: dict[str, float], rng: np.random.Generator
) -> Floats:
    """`theta` for persons from the stated population, redrawing those whose process would explode."""
    effects, persons = structure.effects, len(data.study.ids)
    restate(structure, stated)
    _check_complete(structure, stated)
    _check_consistent(structure, data.traits.names, stated)
    values = [
        x.start if x.role == "constant" else x.standardised(stated.get(x.name, 0)) for x in structure.ordered
    ]
    theta = np.tile(np.array(values), (persons, 1))
    for p, trait in enumerate(data.traits.names):
        slopes = [stated.get(f"{each.name}~{trait}", 0) / each.unit for each in effects]
        theta[:, : len(effects)] += np.outer(data.traits.matrix[:, p + 1] * data.traits.unit[p], slopes)
    sd = np.array([stated.get(f"sd({each.name})", 0) / each.unit for each in effects])
    correlation = correlations([each.name for each in effects], stated)
    if sd.min() < 0 or np.linalg.eigvalsh(correlation)[0] < -1e-12:
        raise ModelError("No population has these SDs and correlations; SDs must not be negative.")

    rows = [[limit.get(each.name, 0) for each in effects] for limit in structure.limits]
    limits = np.reshape(rows, (-1, len(effects)))
    means, unstable = theta[:, : len(effects)].copy(), np.ones(persons, bool)
    for _ in range(MOST_REDRAWS):
        noise = rng.multivariate_normal(np.zeros(len(effects)), correlation, unstable.sum())
        theta[unstable, : len(effects)] = means[unstable] + sd * noise
        unstable = (theta[:, : len(effects)] @ limits.T >= 1).any(axis=1)
        if not unstable.any():
            return theta
    raise ModelError("These inertias make the process explode; keep them between -1 and 1.")


def correlations(names: Sequence[str], stated: Mapping[str, float]) -> Floats:
    matrix = np.eye(len(names))
    for (k, a), (m, b) in combinations(enumerate(names), 2):
        matrix[k, m] = matrix[m, k] = stated.get(f"cor({a},{b})", stated.get(f"cor({b},{a})", 0))
    return matrix


def restate(structure: Structure, stated: dict[str, float]) -> None:
    """Accept sigma, a half-life and the like in place of their technical forms."""
    for name in structure.derived:
        if name not in stated:
            continue
        equation, value = structure.equations[structure.outcome_of(name)], stated[name]
        if name == "df":
            stated.setdefault("log_df", np.log(value - 2) if value > 2 else np.nan)
        elif structure.plain(name) == "sigma1" and value > 0:
            stated.setdefault(equation.log_sd, np.log(value))
        elif (
            logged := f"{equation.prefix}log_{structure.plain(name)}"
        ) in structure.parameters and value > 0:
            stated.setdefault(logged, np.log(value))
        elif structure.plain(name) == "error_sd" and value > 0 and equation.log_sd in stated:
            stated.setdefault(str(equation.log_error_ratio), np.log(value) - stated[equation.log_sd])
        elif structure.plain(name).startswith("gamma") and 0 < value < 1:
            stated.setdefault(f"{equation.prefix}logit_{structure.plain(name)}", np.log(value / (1 - value)))
        elif name.startswith("innovation_cor") and len(structure.equations) == 2 and abs(value) < 1:
            stated.setdefault(structure.equations[1].couplings[0], value / np.sqrt(1 - value**2))


def _check_complete(structure: Structure, stated: Mapping[str, float]) -> None:
    optional = {name for each in structure.equations for name in (*(each.start or ()), *each.couplings)}
    unknowns = [each.name for each in structure.having("nonlinear", "linear", "common")]
    if needed := ", ".join(name for name in unknowns if name not in {*stated, *optional}):
        plain = re.sub(r"log_(?=sigma|df|half_life|steepness)", "", needed).replace(
            "log_error_ratio", "error_sd"
        )
        raise ModelError(f"Simulating needs a value for {plain}.")
    if odd := [name for name, value in stated.items() if not np.isfinite(value)]:
        raise ModelError(f"Parameter {quoted(odd[0])} must be a finite number.")


def _check_consistent(structure: Structure, traits: Sequence[str], stated: Mapping[str, float]) -> None:
    """A fit's whole table can be passed, but what follows from other parameters cannot be set alone."""
    sums, means = structure.sums(traits), structure.sums()
    known = {
        *structure.parameters,
        *structure.derived,
        *sums,
        *(f"cohens_d({x})" for x in structure.contrasts),
    }
    known |= {f"sd({name})" for name in means} | {f"cor({a},{b})" for a, b in permutations(means, 2)}
    if unknown := [name for name in stated if name not in known]:
        raise ModelError(f"This model has no parameter {quoted(unknown[0])}; use the names of fit.tidy().")
    for name, weights in sums.items():
        implied = sum(weight * stated.get(part, 0) for part, weight in weights.items())
        if not np.isclose(stated.get(name, implied), implied, rtol=1e-3, atol=2e-3):
            raise ModelError(
                f"{name} follows from the others, which make it {implied:g}; state {' and '.join(weights)}."
            )
        if stated.get(f"sd({name})") and not any(stated.get(f"sd({part})") for part in weights):
            raise ModelError(f"sd({name}) follows from the SDs of {' and '.join(weights)}; state those.")
