"""A study as it enters a multilevel model: which occasions count, and what each score says."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.multilevel.externals import Externals
from affectdyn.models.multilevel.model import TIME_OF_DAY, MultilevelAR, MultilevelTAR
from affectdyn.models.multilevel.traits import Traits, encode_traits, with_known_traits
from affectdyn.models.scale import Scale
from affectdyn.text import counted, listed, quoted

# An occasion only serves as the past, or is predicted from the past, or opens a run.
GIVEN, SCORED, START = 0, 1, 2
FEWEST_PERSONS = 5
FEWEST_PAIRS = 20
LONGEST_GAP = 12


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
        return self.standardise(np.column_stack(lower)), self.standardise(np.column_stack(upper))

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


def used_columns(model: MultilevelAR) -> list[str]:
    switch = model.threshold_variable if isinstance(model, MultilevelTAR) else None
    columns = [*model.outcomes, *model.predictors, *model.all_covariates, switch]
    return [name for name in columns if name and name != TIME_OF_DAY]


def select(model: MultilevelAR, study: Study) -> Study:
    """The columns and persons that `model` can use."""
    study = with_known_traits(study.keep(used_columns(model)).for_outcomes(model.outcomes), model.predictors)
    if len(study.ids) < FEWEST_PERSONS:
        raise DataError(
            f"Column {quoted(model.outcomes[0])} has usable scores of {counted(len(study.ids), 'person')} "
            f"({listed(map(quoted, study.ids), limit=4)}) but a multilevel model needs "
            f"{FEWEST_PERSONS}; name the person column with id= (--id), or fit each person with a "
            "single-series model (--model tar)."
        )
    return study


def observe(model: MultilevelAR, study: Study) -> Observations:
    """Arrange a study that `select` has passed."""
    traits = encode_traits(study, model.predictors)
    if len(study.ids) < len(traits.names) + FEWEST_PERSONS - 1:
        raise DataError(
            f"{len(study.ids)} persons are too few for {len(traits.names)} predictors; use fewer."
        )
    scores = np.column_stack([study.scores(name) for name in model.outcomes])
    scales = tuple(_scale(model, name, values) for name, values in zip(model.outcomes, scores.T, strict=True))
    origin, unit = np.nanmean(scores, axis=0), np.nanstd(scores, axis=0)
    notes = [] if model.classic else _thin_constant_persons(model, study, scores, scales)
    externals = Externals.of(model, study)
    horizon = horizon_of(model, externals)
    conditioned = model.classic and all(scale.kind == "exact" for scale in scales)
    slots, kind, gaps = find_runs(study, ~np.isnan(scores), externals, horizon, conditioned)
    data = Observations(
        study, traits, externals, scales, horizon, slots, kind, scores[slots], origin, unit, (*notes, *gaps)
    )
    _check_pairs(model, data)
    return data


def horizon_of(model: MultilevelAR, externals: Externals) -> int:
    delay = model.delay or 0 if isinstance(model, MultilevelTAR) else 0
    return max(*model.orders, delay, *(each.lag for each in externals.all))


def _scale(model: MultilevelAR, name: str, values: Floats) -> Scale:
    lowest, highest = np.nanmin(values), np.nanmax(values)
    if not ((values > lowest) & (values < highest)).any():
        held = (
            f"only the value {lowest:g}"
            if lowest == highest
            else f"only the values {lowest:g} and {highest:g}"
        )
        raise DataError(
            f"Column {quoted(name)} holds {held}; inertia needs a score with at least three levels."
        )
    return Scale.of(
        values, "exact" if model.classic and model.scores == "auto" else model.scores, model.scale, name
    )


def _thin_constant_persons(
    model: MultilevelAR, study: Study, scores: Floats, scales: tuple[Scale, ...]
) -> list[str]:
    """Blank all but the first of a person's identical exact scores, whose SD would otherwise run to zero."""
    notes, first, lengths = [], study.offsets[:-1], np.diff(study.offsets)
    for name, values, scale in zip(model.outcomes, scores.T, scales, strict=True):
        lowest, known = np.fmin.reduceat(values, first), ~np.isnan(values)
        constant = (lowest == np.fmax.reduceat(values, first)) & np.equal(*scale.bounds(lowest))
        constant &= np.add.reduceat(known, first) > 1
        if constant.any():
            count = np.cumsum(known)
            values[
                np.repeat(constant, lengths) & (count > np.repeat((count - known)[first], lengths) + 1)
            ] = np.nan
            who = listed(quoted(study.ids[at]) for at in np.flatnonzero(constant))
            notes.append(
                f"{counted(int(constant.sum()), 'person')} ({who}) always gave the same {quoted(name)}: "
                "that score tells their level, and nothing of inertia or variability."
            )
    return notes


def _since(flags: Bools) -> Ints:
    """For each slot, how many slots ago a flag was last set."""
    at = np.arange(len(flags))
    return at - np.maximum.accumulate(np.where(flags, at, -len(flags)))


def find_runs(
    study: Study, known: Bools, externals: Externals, horizon: int, conditioned: bool
) -> tuple[Ints, Ints, list[str]]:
    """The slots that enter the model, their kinds, and notes on runs that had to be broken.

    Missing scores inside a run are latent. At its ends they say nothing, and are left off.
    """
    answered, breaks, notes = np.asarray(known.any(axis=1)), study.run_start.copy(), []
    position = _since(study.run_start)
    for each in externals.all:
        lost = np.roll(np.isnan(each.values), each.lag) & (position >= max(each.lag, 1))
        if count := int((lost & answered & np.roll(answered, 1)).sum()):
            notes.append(
                f"{counted(count, 'score')} started a new run because {quoted(each.name)} was missing."
            )
        breaks |= lost
    gap = np.roll(_since(answered), 1)
    long_gap = answered & (gap > LONGEST_GAP) & (gap < _since(breaks))
    if long_gap.any():
        notes.append(
            f"{counted(int(long_gap.sum()), 'gap')} of over {LONGEST_GAP} occasions started a new run."
        )
    breaks |= long_gap

    opens = answered
    if conditioned:
        complete = np.minimum(_since(~np.asarray(known.all(axis=1))), _since(breaks) + 1) >= horizon
        opens = np.roll(complete, 1 - horizon)
    begun = _since(opens) <= _since(breaks)
    unfinished = (_since(answered[::-1]) <= _since(np.roll(breaks, -1)[::-1]))[::-1]
    kept = begun & unfinished
    slots = np.flatnonzero(kept)
    first = (breaks | ~np.roll(kept, 1))[slots]
    return slots, np.where(_since(first) >= horizon, SCORED, GIVEN if conditioned else START), notes


def _check_pairs(model: MultilevelAR, data: Observations) -> None:
    for c, name in enumerate(model.outcomes):
        if (pairs := int(usable_pairs(data, c).sum())) < FEWEST_PAIRS:
            raise DataError(
                f"Column {quoted(name)} has {counted(pairs, 'usable pair')} of successive scores but inertia "
                f"needs {FEWEST_PAIRS}; check the time, day and beep columns with the audit."
            )
