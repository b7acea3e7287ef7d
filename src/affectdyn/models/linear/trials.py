"""Each person's trials: inputs on all of them, scores on some."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.study import Study
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.models.series.sample import check_study
from affectdyn.text import counted, listed, quoted

MISSING_INPUTS = ("stop", "zero", "break")
# An eigenvalue of the inputs' correlation matrix below this is rounding error.
COLLINEAR = 1e-10


@dataclass(frozen=True, eq=False)
class Trials:
    """One person's ``scores[trial, outcome]``, NaN where unrated, and complete ``inputs[trial, input]``.

    `occasions` tells where each trial lies among the person's occasions, from 0.
    """

    scores: Floats
    inputs: Floats
    run_start: Bools
    occasions: Ints
    notes: tuple[str, ...] = ()

    @cached_property
    def rated(self) -> Bools:
        return np.asarray((self.scores == self.scores).any(axis=1))


@dataclass(frozen=True, eq=False)
class TrialTable:
    """The outcomes and inputs of a whole study, as recorded."""

    study: Study
    names: tuple[str, ...]
    scores: Floats
    inputs: Floats
    missing_inputs: str

    @classmethod
    def of(
        cls, study: Study, outcomes: Sequence[str], inputs: Sequence[str], missing_inputs: str = "stop"
    ) -> "TrialTable":
        check_study(study)
        return cls(study, tuple(inputs), _table(study, outcomes), _table(study, inputs), missing_inputs)

    def person(self, place: int) -> Trials:
        """The trials of person number `place`, from 0. Raises `DataError` if a needed input is missing.

        Empty trials after the last rating of a run can affect no score, so they are trimmed.
        """
        own = slice(*self.study.offsets[place : place + 2])
        trials = Trials(
            self.scores[own], self.inputs[own], self.study.run_start[own], np.arange(own.stop - own.start)
        )
        return self._completed(trials) if np.isnan(trials.inputs).any() else trials

    def _completed(self, trials: Trials) -> Trials:
        lacking = np.isnan(trials.inputs).any(axis=1)
        trimmed = _so_far(lacking & ~_still_to_come(trials.rated, trials.run_start), trials.run_start)
        lacking &= ~trimmed
        notes = [f"Trimmed {counted(trimmed.sum(), 'trailing trial')} without inputs or ratings."]
        notes = notes if trimmed.any() else []
        kept, run_start = ~trimmed, trials.run_start
        if lacking.any():
            count = counted(lacking.sum(), "trial")
            if self.missing_inputs == "stop":
                raise self._missing(trials, lacking)
            if self.missing_inputs == "zero":
                notes.append(f"Missing inputs were taken as zero on {count}.")
            else:
                kept, run_start = kept & ~lacking, run_start | np.roll(lacking, 1)
                notes.append(f"Dropped {count} with a missing input; a new run starts after each.")
        inputs = np.nan_to_num(trials.inputs[kept])
        return Trials(trials.scores[kept], inputs, run_start[kept], trials.occasions[kept], tuple(notes))

    def _missing(self, trials: Trials, lacking: Bools) -> DataError:
        names = [quoted(self.names[i]) for i in np.flatnonzero(np.isnan(trials.inputs[lacking]).any(axis=0))]
        return DataError(
            f"Input {listed(names)} is missing on trial {listed(np.flatnonzero(lacking) + 1)}, and later "
            f"scores depend on it. Fill it in, or use {option('missing_inputs', 'zero')} if nothing happened "
            f"there, or {option('missing_inputs', 'break')} to start afresh after it."
        )


def _table(study: Study, names: Sequence[str]) -> Floats:
    table = np.empty((len(study.run_start), len(names)))
    for i, name in enumerate(names):
        table[:, i] = study.scores(name)
    return table


def _so_far(marked: Bools, run_start: Bools) -> Bools:
    """Whether this trial, or an earlier one in its run, is marked."""
    run = run_start.cumsum()
    return np.maximum.accumulate(np.where(marked, run, 0)) == run


def _still_to_come(marked: Bools, run_start: Bools) -> Bools:
    """Whether this trial, or a later one in its run, is marked."""
    return _so_far(marked[::-1], np.roll(run_start, -1)[::-1])[::-1]


def check_distinct(columns: Floats, names: Sequence[str], role: str = "Input") -> None:
    """Refuse columns of which one is constant or follows from the others."""
    if not names:
        return
    centred = columns - columns[0]
    totals = centred.sum(axis=0)
    products = centred.T @ centred - totals * totals[:, None] / len(columns)
    sizes = np.sqrt(products.diagonal())
    if not sizes.all():
        at = int(sizes.argmin())
        raise DataError(
            f"{role} {quoted(names[at])} never varies (always {columns[0, at]:g}), so its weight cannot be "
            "estimated; leave it out."
        )
    values, vectors = np.linalg.eigh(products / sizes / sizes[:, None])
    if values[0] < COLLINEAR:
        involved = [quoted(name) for name, part in zip(names, vectors[:, 0], strict=True) if abs(part) > 1e-4]
        raise DataError(
            f"{role}s {listed(involved, limit=8)} are collinear: one follows from the rest, so their weights "
            "cannot be told apart. Leave one out."
        )
