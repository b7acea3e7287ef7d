"""A study as it enters a multilevel model: which occasions count, and what each score says."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.constant_persons import thin_constant_persons
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.models.multilevel.discounting import MultilevelDiscounting
from affectdyn.models.multilevel.externals import External, Externals
from affectdyn.models.multilevel.instants import find_instants
from affectdyn.models.multilevel.runs import GIVEN, SCORED, find_runs
from affectdyn.models.multilevel.traits import Traits, check_person_outcomes, encode_traits, notes_on_missing
from affectdyn.models.scale import Scale
from affectdyn.text import counted, listed, quoted

FEWEST_PERSONS = 5
FEWEST_PAIRS = 20


@dataclass(frozen=True)
class Observations:
    """One row for each occasion that enters the model, person after person.

    Attributes
    ----------
    slots : the rows' places on the study's grid
    scores : (row, outcome), in the user's units, NaN where missing
    origin, unit : for each outcome, what standardises its scores
    """

    study: Study
    traits: Traits
    person_outcomes: Traits
    externals: Externals
    scales: tuple[Scale, ...]
    horizon: int
    slots: Ints
    kind: Ints
    scores: Floats
    origin: Floats
    unit: Floats
    notes: tuple[str, ...] = ()

    @cached_property
    def person(self) -> Ints:
        return np.repeat(np.arange(len(self.study.ids)), np.diff(self.study.offsets))[self.slots]

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The limits of each latent score, standardised."""
        lower, upper = zip(*map(Scale.bounds, self.scales, self.scores.T), strict=True)
        unrated = np.isnan(self.scores) & (self.kind == GIVEN)[:, None]  # no equation reads these
        lowest, highest = (np.where(unrated, 0, self.standardise(np.column_stack(x))) for x in (lower, upper))
        return lowest, highest

    @cached_property
    def external(self) -> Floats:
        """(row, series). A missing value, which no equation reads, is zero."""
        values = np.array([each.values[self.slots] for each in self.externals.all])
        return np.nan_to_num(values.reshape(-1, len(self.slots)).T)

    def standardise(self, scores: Floats) -> Floats:
        return (scores - self.origin) / self.unit

    def person_sums(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.person, values, len(self.study.ids)).astype(np.float64)

    def person_means(self, values: Floats, otherwise: float = 0.0) -> Floats:
        """Each person's mean of the values that are not NaN."""
        count = self.person_sums(~np.isnan(values))
        return np.where(count > 0, self.person_sums(np.nan_to_num(values)) / np.maximum(count, 1), otherwise)


def usable_pairs(data: Observations, c: int) -> Bools:
    known = ~np.isnan(data.scores[:, c])
    return known & np.roll(known, 1) & (data.kind == SCORED)


def select(model: MultilevelModel, study: Study) -> Study:
    """The columns and persons that `model` can use."""
    columns = [*model.outcomes, *model.predictors, *model.person_outcomes, *model.time_varying]
    study = study.keep(columns).for_outcomes(model.outcomes)
    if len(study.ids) < FEWEST_PERSONS:
        raise DataError(
            f"Column {quoted(model.outcomes[0])} has usable scores of {counted(len(study.ids), 'person')} "
            f"({listed(map(quoted, study.ids), limit=4)}) but a multilevel model needs "
            f"{FEWEST_PERSONS}; name the person column with id= (--id), or fit each person with a "
            "single-series model (--model tar)."
        )
    return study


def observe(model: MultilevelModel, study: Study) -> Observations:
    """Arrange a study that `select` has passed."""
    traits, person_outcomes = _person_level(model, study)
    scores = np.column_stack([study.scores(name) for name in model.outcomes])
    scales = tuple(_scale(model, name, values) for name, values in zip(model.outcomes, scores.T, strict=True))
    origin, unit = np.nanmean(scores, axis=0), np.nanstd(scores, axis=0)
    notes = notes_on_missing(study, [*model.predictors, *model.person_outcomes])
    for name, values, scale in (
        zip(model.outcomes, scores.T, scales, strict=True) if not model.classic else ()
    ):
        notes += thin_constant_persons(study, name, values, scale)
    in_time = _as_instants if isinstance(model, MultilevelOU) else _as_runs
    arrange = _as_trials if isinstance(model, MultilevelDiscounting) else in_time
    externals, horizon, slots, kind, more = arrange(model, study, ~np.isnan(scores), scales)
    data = Observations(
        study,
        traits,
        person_outcomes,
        externals,
        scales,
        horizon,
        slots,
        kind,
        scores[slots],
        origin,
        unit,
        (*notes, *more),
    )
    if not isinstance(model, MultilevelDiscounting):
        _check_pairs(model, data)
    return data


def _person_level(model: MultilevelModel, study: Study) -> tuple[Traits, Traits]:
    check_person_outcomes(study, model.person_outcomes)
    regressors = encode_traits(study, [*model.predictors, *model.person_outcomes])
    known, count = (~regressors.missing).sum(axis=0), len(regressors.names)
    if known.min() < count + FEWEST_PERSONS - 1:
        having = f" with a value of {quoted(regressors.names[known.argmin() - 1])}" * bool(known.argmin())
        raise DataError(
            f"{known.min()} persons{having} are too few for {counted(count, 'predictor')}; use fewer."
        )
    return encode_traits(study, model.predictors), encode_traits(study, model.person_outcomes)


Arrangement = tuple[Externals, int, Ints, Ints, list[str]]


def _as_runs(model: Any, study: Study, known: Bools, scales: tuple[Scale, ...]) -> Arrangement:
    externals, delay = Externals.of(model, study), getattr(model, "delay", None) or 0
    horizon = max(*model.orders, delay, *(each.lag for each in externals.all))
    conditioned = model.classic and all(scale.kind == "exact" for scale in scales)
    return externals, horizon, *find_runs(study, known, externals, horizon, conditioned)


def _as_instants(model: Any, study: Study, known: Bools, scales: tuple[Scale, ...]) -> Arrangement:
    externals = Externals.of(model, study)
    gap, slots, kind, notes = find_instants(model, study, known, externals)
    return replace(externals, gap=gap), 1, slots, kind, notes


def _as_trials(model: Any, study: Study, known: Bools, scales: tuple[Scale, ...]) -> Arrangement:
    """Every trial is a row, since its inputs linger, but only the rated ones are scored."""
    slots, values, run_start, notes = model.trials(study)
    inputs: list[External] = []
    for name, column in [*zip(model.inputs, values.T, strict=True), ("continues", 1.0 - run_start)]:
        on_grid, unit = np.zeros(len(known)), float(column.std()) if len(inputs) < len(model.inputs) else 1.0
        on_grid[slots] = column / unit
        inputs.append(External(name, on_grid, unit=unit))
    kind = np.where(known[slots].any(axis=1), SCORED, GIVEN)
    return replace(Externals.of(model, study), inputs=tuple(inputs)), 1, slots, kind, notes


def _scale(model: MultilevelModel, name: str, values: Floats) -> Scale:
    lowest, highest = np.nanmin(values), np.nanmax(values)
    if not ((values > lowest) & (values < highest)).any():
        held = (
            f"only the value {lowest:g}"
            if lowest == highest
            else f"only the values {lowest:g} and {highest:g}"
        )
        raise DataError(
            f"Column {quoted(name)} holds {held}; a model needs a score with at least three levels."
        )
    return Scale.of(
        values, "exact" if model.classic and model.scores == "auto" else model.scores, model.scale, name
    )


def _check_pairs(model: MultilevelModel, data: Observations) -> None:
    for c, name in enumerate(model.outcomes):
        if (pairs := int(usable_pairs(data, c).sum())) < FEWEST_PAIRS:
            raise DataError(
                f"Column {quoted(name)} has {counted(pairs, 'usable pair')} of successive scores but inertia "
                f"needs {FEWEST_PAIRS}; check the time, day and beep columns with the audit."
            )
