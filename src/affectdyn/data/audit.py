"""What an analysis can use in a study, and what could mislead it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats
from affectdyn.data import drift
from affectdyn.data.advice import advice
from affectdyn.data.wording import find_column
from affectdyn.errors import DataError

if TYPE_CHECKING:
    from affectdyn.data.study import Study


class Spread(NamedTuple):
    min: float
    median: float
    max: float

    @classmethod
    def of(cls, values: Any) -> "Spread":
        return cls(*(float(summary(values)) for summary in (np.min, np.median, np.max)))


@dataclass(frozen=True)
class ScoreAudit:
    """One column of scores. The floor and the ceiling are the lowest and highest scores seen."""

    scores: int
    pairs: int
    """Scores whose preceding occasion, in the same run, has a score too."""
    missing_share: float
    lowest: float
    highest: float
    floor_share: float
    ceiling_share: float
    scores_per_person: Spread
    constant_persons: tuple[str, ...]
    persons_without_scores: tuple[str, ...]
    unused: int
    """Values in rows that were dropped or set aside."""
    patterns: dict[str, float]
    """The share of within-person variance in "trend", "own trends", "day" and "week", where it is clear."""


@dataclass(frozen=True, repr=False)
class Audit:
    """The result of `Study.audit`. Print it, or use `tidy` or `to_dict`."""

    persons: int
    occasions: int
    runs: int
    occasions_per_person: Spread
    interval_hours: Spread | None
    """Between the timestamps of adjacent occasions."""
    nights: str | None
    columns: dict[str, ScoreAudit]
    traits: dict[str, int]
    """Person-level columns, with how many persons have a value."""
    other_columns: tuple[str, ...]
    """Columns that are empty or hold text."""
    problems: dict[str, str]
    """Columns that an analysis would refuse, with the reason."""
    advice: tuple[str, ...]
    notes: tuple[str, ...]

    def tidy(self) -> pd.DataFrame:
        """One row for each column of scores."""
        rows = {
            name: {key: len(value) if "persons" in key else value for key, value in vars(found).items()}
            for name, found in self.columns.items()
        }
        frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis("column")
        return frame.drop(columns=["scores_per_person", "patterns"], errors="ignore")

    def to_dict(self) -> dict[str, Any]:
        """Everything, in types that JSON can hold."""
        return asdict(self, dict_factory=lambda items: {key: _plain(value) for key, value in items})

    def __repr__(self) -> str:
        from affectdyn.data.audit_text import describe

        return describe(self)


def _plain(value: object) -> object:
    return (
        value._asdict() if isinstance(value, Spread) else list(value) if isinstance(value, tuple) else value
    )


def audit(study: "Study", columns: Sequence[str] | None) -> Audit:
    """Audit `columns`, which must hold scores, or else whatever each column turns out to hold."""
    # The occasions that fill a night were never scheduled, so they are not missing.
    asleep = study.grid.asleep
    occasions = np.diff(study.offsets) if asleep is None else study.grid.per_person(~asleep)
    scores: dict[str, ScoreAudit] = {}
    traits, others, problems = {}, [], {}
    for name in study.columns if columns is None else [find_column(name, study._names) for name in columns]:
        try:
            if columns is None and (known := _persons_with_trait(study, name)):
                traits[name] = known
            elif (columns is not None or study.is_numeric(name)) and (
                found := _of_scores(study, name, occasions.sum())
            ):
                scores[name] = found
            else:
                others.append(name)
        except DataError as error:
            if columns is not None:
                raise
            problems[name] = str(error)
    return Audit(
        persons=len(study.ids),
        occasions=int(occasions.sum()),
        runs=int(study.run_start.sum()),
        occasions_per_person=Spread.of(occasions),
        interval_hours=_intervals(study),
        nights=study.nights,
        columns=scores,
        traits=traits,
        other_columns=tuple(others),
        problems=problems,
        advice=advice(scores),
        notes=study.notes,
    )


def _ranges(study: "Study", scores: Floats) -> tuple[Floats, Floats]:
    """Each person's lowest and highest score."""
    return np.fmin.reduceat(scores, study.offsets[:-1]), np.fmax.reduceat(scores, study.offsets[:-1])


def _persons_with_trait(study: "Study", name: str) -> int:
    """How many persons have a value, if the column never varies within one."""
    if name in study._traits and name not in study._recorded:
        return int(study.trait(name).notna().sum())
    if study.is_numeric(name):
        first = study.scores(name)[: study.offsets[1]]
        if np.fmin.reduce(first) < np.fmax.reduce(first):
            return 0
        lows, highs = _ranges(study, study.scores(name))
        if (lows < highs).any() or (len(study.ids) == 1 and not np.isnan(lows[0])):
            return 0
        if not np.isnan(lows).any():
            return len(lows)
    with suppress(DataError):
        return int(study.trait(name).notna().sum())
    return 0


def _of_scores(study: "Study", name: str, occasions: int) -> ScoreAudit | None:
    scores = study.scores(name)
    answered = ~np.isnan(scores)
    counts = study.grid.per_person(answered)
    if not (total := int(counts.sum())):
        return None
    lows, highs = _ranges(study, scores)
    lowest, highest = float(np.nanmin(lows)), float(np.nanmax(highs))
    return ScoreAudit(
        scores=total,
        pairs=int(np.count_nonzero(answered[1:] & answered[:-1] & ~study.run_start[1:])),
        missing_share=float(1 - total / occasions),
        lowest=lowest,
        highest=highest,
        floor_share=int(np.count_nonzero(scores == lowest)) / total,
        ceiling_share=int(np.count_nonzero(scores == highest)) / total,
        scores_per_person=Spread.of(counts),
        constant_persons=tuple(study.ids[at] for at in np.flatnonzero((lows == highs) & (counts > 1))),
        persons_without_scores=tuple(study.ids[at] for at in np.flatnonzero(counts == 0)),
        unused=study._recorded[name].unused_values() if name in study._recorded else 0,
        patterns=drift.patterns(study, scores),
    )


def _intervals(study: "Study") -> Spread | None:
    if study.hours is None:
        return None
    intervals = np.diff(study.hours)[~study.run_start[1:]]
    intervals = intervals[~np.isnan(intervals)]
    return Spread.of(intervals) if len(intervals) else None
