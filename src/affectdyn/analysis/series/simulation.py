"""New series from stated parameters, or continued from a fit's own history."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats, Ints
from affectdyn.data.read import read
from affectdyn.data.study import Study
from affectdyn.engines.series.paths import MARKOV, Paths, Process, advance
from affectdyn.errors import DataError, ModelError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import OCCASION
from affectdyn.models.series.sample import complete, level_numbers
from affectdyn.models.series.settings import check_choice, check_whole
from affectdyn.models.series.threshold import TAR
from affectdyn.results.series.fit import SeriesFit
from affectdyn.results.series.process import process_of
from affectdyn.text import quoted

BURN_IN = 500
MOST_CELLS = 30_000_000
# Scores this many innovation standard deviations from where they started have exploded.
RUNAWAY = 1e8


def given_columns(model: SeriesModel) -> list[str]:
    """The columns that a model needs and does not itself produce."""
    return [name for name in dict.fromkeys([*model.inputs, model.outside]) if name and name != OCCASION]


def numeric(model: SeriesModel, name: str, values: Any) -> Floats:
    """A column that the user supplied, with a context's labels as regime numbers."""
    try:
        is_context = isinstance(model, TAR) and name == model.context
        numbers = (
            level_numbers(model, values)
            if isinstance(model, TAR) and is_context
            else np.asarray(values, float)
        )
    except (TypeError, ValueError) as error:
        raise DataError(f"The values of {quoted(name)} must be a list of numbers.") from error
    if numbers.ndim != 1 or not np.isfinite(numbers).all():
        raise DataError(
            f"The values of {quoted(name)} must be one list, with none missing or unknown to the model."
        )
    return numbers


def blank_paths(model: SeriesModel, shocks: Floats, columns: Mapping[str, Floats]) -> Paths:
    """Paths that are still to be filled in. Each of `columns` is ``[path or 1, occasion]``."""
    shape = shocks.shape
    inputs = (
        np.stack([columns[name] for name in model.inputs], -1) if model.inputs else np.zeros((1, shape[1], 0))
    )
    outside = np.array(columns[model.outside], order="C") if model.outside else np.zeros((1, shape[1]))
    return Paths(
        np.full(shape, np.nan),
        np.zeros(shape),
        np.zeros(shape, np.int64),
        shocks,
        np.ascontiguousarray(inputs),
        outside,
    )


def with_chance(process: Process, paths: Paths, rng: np.random.Generator) -> Paths:
    """Add the uniform draws that move a Markov chain."""
    return paths._replace(outside=rng.random(paths.scores.shape[:2])) if process.rule == MARKOV else paths


def run(process: Process, paths: Paths) -> Paths:
    """Fill in everything after the first `memory` occasions."""
    advance(process, paths, np.arange(paths.scores.shape[1]) >= process.memory)
    return paths


def check_size(*sizes: int) -> None:
    if np.prod(sizes, dtype=float) > MOST_CELLS:
        raise ModelError(
            f"That would simulate more than {MOST_CELLS:,} scores at once; ask for fewer or shorter series."
        )


@np.errstate(invalid="ignore")
def exploded(process: Process, scores: Floats) -> bool:
    return not np.abs(scores - scores[:, :1]).max() < RUNAWAY * np.abs(process.mixing).max()


def simulate_model(
    model: SeriesModel,
    parameters: Mapping[str, float],
    length: int,
    inputs: Mapping[str, Any] | None,
    persons: int,
    seed: int | None,
) -> Study:
    check_whole("length", length, 1)
    check_whole("persons", persons, 1)
    if len(model.delays) > 1 or (isinstance(model, TAR) and model.context and model.levels is None):
        raise ModelError("To simulate, give the model one delay, and a context its levels=.")
    inputs = {} if inputs is None else inputs
    for name in given_columns(model):
        if name not in inputs or np.shape(inputs[name]) != (length,):
            raise ModelError(f"Pass {length:,} values of {quoted(name)} as inputs={{{quoted(name)}: ...}}.")
    columns = {name: numeric(model, name, inputs[name]) for name in given_columns(model)}
    scores = _series(
        model, process_of(model, parameters, model.delays[0], columns), columns, length, persons, seed
    )
    simulated = {outcome: scores[..., e] for e, outcome in enumerate(model.outcomes)}
    if isinstance(model, TAR) and model.context:
        frame = {name: values.ravel() for name, values in simulated.items()} | {
            name: np.tile(inputs[name], persons) for name in columns
        }
        return read(
            pd.DataFrame(frame | {"(person)": np.repeat(np.arange(persons) + 1, length)}), id="(person)"
        )
    return Study.from_arrays(
        simulated | {name: np.tile(values, (persons, 1)) for name, values in columns.items()}
    )


def _series(
    model: SeriesModel,
    process: Process,
    columns: Mapping[str, Floats],
    length: int,
    persons: int,
    seed: int | None,
) -> Floats:
    check_size(persons, length + BURN_IN, len(model.outcomes))
    rng, occasions = np.random.default_rng(seed), np.arange(-BURN_IN, length)
    wrapped = {name: values[None, occasions % length] for name, values in columns.items()}
    shocks = rng.standard_normal((persons, len(occasions), len(model.outcomes)))
    paths = with_chance(
        process, blank_paths(model, shocks, wrapped | {OCCASION: (occasions[None] + 1).astype(float)}), rng
    )
    # Starting where the first regime would settle keeps the burn-in short on any scale.
    feedback = np.eye(len(model.outcomes)) - process.lags[:, 0].sum(1)
    push = process.intercepts[:, 0] + process.effects[:, 0] @ paths.inputs[0].mean(0)
    paths.scores[:, : process.memory] = process.levels[:, 0] + np.linalg.lstsq(feedback, push)[0]
    scores = run(process, paths).scores
    if exploded(process, scores):
        raise ModelError(
            "With these parameters the series explodes: in an outer regime the inertia is too strong."
        )
    return scores[:, BURN_IN:]


def simulate_fit(fit: SeriesFit, length: int | None, seed: int | None) -> Study:
    model, columns = fit.model, fit.sample.columns
    slots = np.arange(len(fit.study.run_start))
    if length is not None:
        check_whole("length", length, 1)
        inputs: dict[str, Any] = _replayed(fit, np.zeros(1, np.int64), length)
        inputs = {name: values[0] for name, values in inputs.items()}
        if isinstance(model, TAR) and model.context:
            inputs[model.context] = np.array(model.levels)[inputs[model.context].astype(int)]
        one_delay: dict[str, Any] = {"delay": fit.delay} if len(model.delays) > 1 else {}
        return simulate_model(replace(model, **one_delay), fit.parameters, length, inputs, 1, seed)
    spare = _replayed(fit, np.zeros(1, np.int64), len(slots))
    filled = {
        name: np.where(np.isnan(columns[name]), values[0], columns[name]) for name, values in spare.items()
    }
    scores = _series(model, fit.process, filled, len(slots), 1, seed)[0]
    return fit.study.with_scores(
        {y: np.where(np.isnan(columns[y]), np.nan, scores[:, e]) for e, y in enumerate(model.outcomes)}
    )


def histories(fit: SeriesFit) -> Ints:
    """The rows after which the model has all the scores that it needs to go on."""
    process = fit.process
    depth = max(process.lags.shape[2], (process.delay + process.difference) * (process.sources.max() >= 0), 1)
    needed = [(outcome, lag) for outcome in fit.model.outcomes for lag in range(depth)]
    found = fit.rows[complete(fit.sample.columns, fit.study.run_start, needed)[fit.rows]]
    if not len(found):
        raise DataError(f"The series never has the {depth} scores in a row from which the model could go on.")
    return found


def unit_shocks(process: Process, residuals: Floats, regimes: Ints) -> Floats:
    """The residuals as uncorrelated shocks with mean 0 and variance 1."""
    mixing = process.mixing[regimes, np.arange(regimes.shape[1])]
    shocks = np.linalg.solve(mixing, residuals[..., None])[..., 0]
    return (shocks - shocks.mean(0)) / shocks.std(0)


def continued(
    fit: SeriesFit, origins: Ints, steps: int, innovations: str, rng: np.random.Generator, observed: int = 0
) -> Paths:
    """Paths that hold the history up to each origin, then `steps` occasions to fill in.

    The data on the first `observed` of those are kept. Inputs that are not known are replayed from the data.
    """
    check_choice("innovations", innovations, ("residuals", "normal", "none"))
    model, process, length = fit.model, fit.process, len(fit.study.run_start)
    shape = (len(origins), process.memory + steps, len(model.outcomes))
    check_size(*shape)
    slots = origins[:, None] + np.arange(1 - process.memory, observed + 1)
    runs, past = fit.study.run_start.cumsum(), np.maximum(slots, 0)
    linked = (slots > origins[:, None]) | ((slots >= 0) & (runs[past] == runs[origins, None]))
    start = rng.integers(length, size=len(origins)) if observed else slots[:, 0]
    columns = _replayed(fit, start, shape[1])
    for name, values in columns.items():
        known = fit.sample.columns[name][past]
        np.copyto(values[:, : slots.shape[1]], known, where=linked & np.isfinite(known))
    if model.outside == OCCASION:
        columns[OCCASION] = slots[:, :1] + np.arange(1.0, shape[1] + 1)
    paths = with_chance(process, blank_paths(model, _shocks(fit, shape, innovations, rng), columns), rng)
    errors, regimes = np.zeros((length, shape[2])), np.zeros((length, shape[2]), np.int64)
    errors[fit.rows], regimes[fit.rows] = fit.solution.residuals, fit.solution.regimes
    paths.scores[:, : slots.shape[1]] = np.stack([fit.sample.columns[y][past] for y in model.outcomes], -1)
    paths.errors[:, : slots.shape[1]], paths.regimes[:, : slots.shape[1]] = (
        errors[past] * linked[..., None],
        regimes[past],
    )
    return paths


def _shocks(
    fit: SeriesFit, shape: tuple[int, int, int], innovations: str, rng: np.random.Generator
) -> Floats:
    if innovations == "none":
        return np.zeros(shape)
    # A Markov model's residuals include the surprise of a switch, so they are not its innovations.
    if innovations == "normal" or fit.model.form == "markov":
        return rng.standard_normal(shape)
    return rng.choice(unit_shocks(fit.process, fit.solution.residuals, fit.solution.regimes), shape[:2])


def _replayed(fit: SeriesFit, starts: Ints, length: int) -> dict[str, Floats]:
    """The given columns on their complete occasions from each start on, going round as often as needed."""
    names = given_columns(fit.model)
    if not names:
        return {}
    usable = np.flatnonzero(complete(fit.sample.columns, fit.study.run_start, [(name, 0) for name in names]))
    if not len(usable):
        raise DataError("The covariates and the threshold variable are never all observed on one occasion.")
    slots = usable[(np.searchsorted(usable, starts)[:, None] + np.arange(length)) % len(usable)]
    return {name: fit.sample.columns[name][slots] for name in names}
