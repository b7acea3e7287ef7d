"""Persons, their occasions and their scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data import from_arrays
from affectdyn.data.cells import spelled
from affectdyn.data.column import Column
from affectdyn.data.filters import PersonFilters
from affectdyn.data.grid import NIGHT_RULES, Grid, frozen, starts_of
from affectdyn.data.numerals import Coding
from affectdyn.data.rows import Rows
from affectdyn.data.schedule import ON_A_GRID
from affectdyn.data.wording import find_column, option, several
from affectdyn.errors import DataError
from affectdyn.text import counted, listed, quoted

if TYPE_CHECKING:
    import xarray as xr

    from affectdyn.data.audit import Audit


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """An immutable study, made by `affectdyn.read` or `Study.from_arrays`.

    Occasions lie on one flat grid of n slots, person after person and in time order. A skipped
    occasion is a slot whose scores are NaN, so slot t - 1 is the lag of slot t unless `run_start[t]`.
    """

    grid: Grid
    _recorded: Mapping[str, Column] = field(default_factory=dict)
    _traits: Mapping[str, Column] = field(default_factory=dict)
    _given: Mapping[str, Floats] = field(default_factory=dict)
    """Scores that were handed over slot by slot. They hide a recorded column of the same name."""
    _design: tuple[str, ...] = ()
    _notes: tuple[str, ...] = ()
    _filters: PersonFilters = field(default_factory=PersonFilters)
    _scores: dict[str, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def from_arrays(
        cls,
        scores: Mapping[str, ArrayLike],
        offsets: ArrayLike | None = None,
        run_start: ArrayLike | None = None,
        ids: Sequence[object] | None = None,
        traits: Mapping[str, ArrayLike] | None = None,
    ) -> "Study":
        """Make a study from arrays that are already in order, as in a simulation.

        Parameters
        ----------
        scores
            By column: one series, a (persons, occasions) matrix, or a flat array cut by `offsets`.
        offsets
            Person i holds ``offsets[i]:offsets[i + 1]``.
        run_start
            Slots without a predecessor, besides each person's first.
        ids
            By default "1", "2", ...
        traits
            By column, one value a person.
        """
        grid = from_arrays.grid_for(scores, offsets, run_start, ids)
        return cls(
            grid, _traits=from_arrays.traits_for(grid, traits or {}), _given=from_arrays.on_grid(grid, scores)
        )

    @property
    def ids(self) -> tuple[str, ...]:
        """The persons, as their ids were typed."""
        return self.grid.ids

    @property
    def offsets(self) -> Ints:
        """Person i holds the slots ``offsets[i]:offsets[i + 1]``."""
        return self.grid.offsets

    @property
    def run_start(self) -> Bools:
        """Slots without a predecessor: a person's first, the first of a period, or after a night."""
        return self.grid.run_start

    @property
    def nights(self) -> str | None:
        """The night rule, or None if the design has no nights."""
        return self.grid.nights

    @property
    def elapsed(self) -> Floats:
        """Time since the person's first occasion in the period, in `elapsed_unit`."""
        return self.grid.elapsed

    @property
    def elapsed_unit(self) -> str:
        """Either "days" or "occasions"."""
        return "occasions" if self.grid.calendar is None else "days"

    @cached_property
    def day_phase(self) -> Floats | None:
        """Position in the day in [0, 1), by the clock or else by the beep number."""
        return (
            frozen(self.grid.calendar % 1)
            if self.grid.calendar is not None and self.grid.within_day
            else None
        )

    @cached_property
    def week_phase(self) -> Floats | None:
        """Position in the week in [0, 1), from Monday or else by the day number modulo 7."""
        return None if self.grid.calendar is None else frozen(self.grid.calendar % 7 / 7)

    @property
    def hours(self) -> Floats | None:
        """Timestamps in hours since 1970, NaN on skipped occasions."""
        return self.grid.hours

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed and what was left out, in sentences that belong with every result."""
        if self.nights is None:
            return self._notes
        return (
            *self._notes[:1],
            f"{NIGHT_RULES[self.nights]}: {option('nights', self.nights)}.",
            *self._notes[1:],
        )

    @property
    def notes_by_the_clock(self) -> tuple[str, ...]:
        """`notes` for a model that goes by the timestamps, and so needs neither grid nor night rule."""
        return tuple(note for note in self._notes if not note.startswith(ON_A_GRID))

    @property
    def columns(self) -> tuple[str, ...]:
        """The data columns, without those that place the occasions."""
        return tuple(name for name in self._names if name not in self._design)

    def scores(self, column: str) -> Floats:
        """The column's number on each slot, read-only, with NaN where it is missing."""
        if (found := self._scores.get(column)) is None:
            found = self._scores[column] = frozen(self._find_scores(find_column(column, self._names)))
        return found

    def labels(self, column: str) -> tuple[Ints, tuple[str, ...]]:
        """A categorical column as a code on each slot (-1 if missing) and the names of the codes."""
        name = find_column(column, self._names)
        if name in self._given:
            found, slots = self._as_column(name).labels, np.arange(len(self.elapsed))
        elif name in self._recorded:
            found, slots = self._recorded[name].labels, self.grid.record
        else:
            trait = self.trait(name).astype("category").cat
            return self.grid.per_slot(trait.codes.to_numpy(np.int64)), tuple(map(spelled, trait.categories))
        return found.codes[slots], tuple(found.levels)

    def is_numeric(self, column: str) -> bool:
        """Whether the column holds numbers rather than categories."""
        name = find_column(column, self._names)
        return name in self._given or (self._recorded.get(name) or self._traits[name]).is_numeric

    def trait(self, column: str) -> pd.Series:
        """A person-level column by id, numeric or categorical, with NaN for a person who has none."""
        name = find_column(column, self._names)
        source = (
            self._as_column(name) if name in self._given else self._traits.get(name) or self._recorded[name]
        )
        found = source.trait.reindex(pd.Index(self.ids, name="id")).copy()
        return found if source.is_numeric else found.cat.remove_unused_categories()

    def for_outcomes(self, columns: str | Iterable[str]) -> "Study":
        """Only the persons who have scores on each of these outcomes and pass the person filters."""
        study = self
        for name in several(columns):
            for reason, failed in self._filters.failures(self.grid, self.scores(name), name):
                study = study.without([self.ids[at] for at in np.flatnonzero(failed)], reason)
        return study

    def without(self, ids: Iterable[object], reason: str) -> "Study":
        """Leave out these persons, and say in the notes how many and why."""
        dropped = sorted(
            {self.grid.places[key] for key in map(spelled, several(ids)) if key in self.grid.places}
        )
        if not dropped:
            return self
        reason = reason.rstrip(".")
        if len(dropped) == len(self.ids):
            raise DataError(f"No person is left after dropping {counted(len(dropped), 'person')}: {reason}.")
        kept = np.ones(len(self.ids), dtype=bool)
        kept[dropped] = False
        who = listed(quoted(self.ids[at]) for at in dropped)
        slots = self.grid.per_slot(kept)
        others = tuple(self.ids[at] for at in np.flatnonzero(kept))
        grid = self.grid.take(slots, ids=others, offsets=starts_of(np.diff(self.offsets)[kept]))
        note = f"Dropped {counted(len(dropped), 'person')} ({who}): {reason}."
        return self._on(grid, slots, _notes=(*self._notes, note))

    def person(self, id: object) -> "Study":
        """The study of one person."""
        if (at := self.grid.places.get(spelled(id))) is None:
            raise DataError(f"There is no person {quoted(id)}; the ids are {listed(map(quoted, self.ids))}.")
        start, stop = self.offsets[at : at + 2]
        slots = slice(start, stop)
        return self._on(
            self.grid.take(slots, ids=(self.ids[at],), offsets=np.array([0, stop - start])), slots
        )

    def with_nights(self, rule: str) -> "Study":
        """The same data under the night rule "break", "bridge" or "gap"."""
        grid, slots = self.grid.with_nights(rule)
        given = {name: frozen(np.append(values, np.nan)[slots]) for name, values in self._given.items()}
        return replace(self, grid=grid, _given=given)

    def with_scores(self, scores: Mapping[str, ArrayLike]) -> "Study":
        """The same design with these columns added or replaced, one value a slot."""
        return replace(self, _given={**self._given, **from_arrays.on_grid(self.grid, scores)})

    def keep(self, columns: str | Iterable[str]) -> "Study":
        """Only these data columns."""
        names = dict.fromkeys(find_column(name, self._names) for name in several(columns))

        def among(source: Mapping[str, Any]) -> dict[str, Any]:
            return {name: source[name] for name in names if name in source}

        kept = {
            "_recorded": among(self._recorded),
            "_traits": among(self._traits),
            "_given": among(self._given),
        }
        return replace(self, _design=(), **kept)  # type: ignore[arg-type]

    def audit(self, columns: str | Iterable[str] | None = None) -> "Audit":
        """Describe the design and the scores: what an analysis can use, and what could mislead it."""
        from affectdyn.data.audit import audit

        return audit(self, None if columns is None else several(columns))

    def to_frame(self) -> pd.DataFrame:
        """A long table with `id`, then `day` and `beep` or else `time`, and `period` if there are several."""
        from affectdyn.data.export import to_frame

        return to_frame(self)

    def to_dataset(self) -> "xr.Dataset":
        """The study as plain arrays that NetCDF can hold."""
        from affectdyn.data.export import to_dataset

        return to_dataset(self)

    @classmethod
    def from_dataset(cls, dataset: "xr.Dataset") -> "Study":
        """Undo `to_dataset`."""
        from affectdyn.data.export import study_parts

        return cls(**study_parts(dataset))

    def __repr__(self) -> str:
        size = f"{counted(len(self.ids), 'person')}, {counted(len(self.elapsed), 'occasion')}"
        return f"<Study: {size}; columns {listed(map(quoted, self.columns), limit=8)}>"

    @cached_property
    def _names(self) -> Mapping[str, object]:
        return {**self._recorded, **self._given, **self._traits}

    def _find_scores(self, name: str) -> Floats:
        if name in self._given:
            return self._given[name]
        if name in self._recorded:
            return self._recorded[name].scores[self.grid.record]
        self._traits[name].numbers(self._traits[name].rows.owner >= 0)
        return self.grid.per_slot(self.trait(name).to_numpy(np.float64))

    def _as_column(self, name: str) -> Column:
        rows = Rows(np.arange(len(self.elapsed)), self.ids, self.grid.per_slot(np.arange(len(self.ids))))
        return Column(name, self._given[name], rows, Coding(trusted=True))

    def _on(self, grid: Grid, slots: Bools | slice, **changes: Any) -> "Study":
        given = {name: frozen(values[slots]) for name, values in self._given.items()}
        return replace(self, grid=grid, _given=given, **changes)
