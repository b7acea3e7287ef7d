"""The occasions of one person that a model can use, and its terms on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.study import Study
from affectdyn.data.wording import folded
from affectdyn.errors import DataError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import OCCASION, Equation, Term
from affectdyn.models.series.threshold import TAR
from affectdyn.text import counted, quoted


@dataclass(frozen=True, eq=False)
class Sample:
    """Columns on the grid of occasions, and the `rows` that are predicted.

    A column may have a leading axis of resamples. `responses` replaces outcomes on the rows while
    their lags stay as they are.
    """

    columns: Mapping[str, Floats]
    run_start: Bools
    rows: Ints
    responses: Mapping[str, Floats] | None = None

    @classmethod
    def of(cls, models: Sequence[SeriesModel], study: Study) -> "Sample":
        """The occasions on which everything that any of `models` needs is observed within one run."""
        check_single(study)
        columns = {name: values for model in models for name, values in columns_of(model, study).items()}
        needed = {term for model in models for term in _needed(model)}
        return cls(columns, study.run_start, complete(columns, study.run_start, needed).nonzero()[0])

    @cached_property
    def _adjacent(self) -> bool:
        return len(self.rows) > 0 and self.rows[-1] - self.rows[0] == len(self.rows) - 1

    def term(self, column: str, lag: int = 0) -> Floats:
        if self._adjacent:
            return self.columns[column][..., self.rows[0] - lag : self.rows[-1] + 1 - lag]
        return self.columns[column].take(self.rows - lag, axis=-1)

    def response(self, outcome: str) -> Floats:
        return self.responses[outcome] if self.responses else self.term(outcome)

    def stack(self, terms: Sequence[Term], outcomes: Sequence[str] = ()) -> Floats:
        """The terms and then the outcomes as ``[..., column, row]``."""
        parts = [self.term(column, lag) if column else np.ones(1) for column, lag in terms]
        parts += [self.response(outcome) for outcome in outcomes]
        stacked = np.empty((*max(part.shape[:-1] for part in parts), len(parts), len(self.rows)))
        for i, part in enumerate(parts):
            stacked[..., i, :] = part
        return stacked

    def table(self, equation: Equation) -> Floats:
        return self.stack(equation.terms, equation.outcomes)

    def driver(self, column: str, delay: int, difference: bool) -> tuple[Floats, float]:
        """The threshold variable on each row, and the gap below which two of its values are tied."""
        level = self.term(column, delay)
        if not difference:
            return level, 1e-15 * float(np.abs(level).max())
        # Equal changes, such as 0.3 - 0.1 and 0.5 - 0.3, differ by the rounding of the levels.
        return level - self.term(column, delay + 1), 2e-15 * float(np.nanmax(np.abs(self.columns[column])))

    def with_columns(self, columns: Mapping[str, Floats]) -> "Sample":
        return replace(self, columns={**self.columns, **columns})

    def require(self, model: SeriesModel) -> None:
        """Refuse a sample that is too short for `model`, or in which a column never varies."""
        n = len(self.rows)
        fewest = max(len(eq.names[0]) + eq.regimes * (len(eq.outcomes) + 1) for eq in model.equations)
        if n < fewest:
            raise DataError(
                f"Too few observations: {counted(n, 'occasion')} of {len(self.run_start):,} can be predicted "
                f"from complete lags within a run, and this model needs at least {fewest}. "
                "Use a lower order or delay, fewer regimes, or more data."
            )
        for outcome in model.outcomes:
            scores = self.response(outcome)
            if scores.min() == scores.max():
                raise DataError(
                    f"{quoted(outcome)} is constant (always {scores[0]:g}), so there is nothing to model."
                )


def check_study(study: Study) -> None:
    if not isinstance(study, Study):
        raise DataError("Pass a Study, as made by affectdyn.read(...) or Study.from_arrays({'y': scores}).")


def check_single(study: Study) -> None:
    check_study(study)
    if len(study.ids) != 1:
        raise DataError(
            f"The study has {len(study.ids):,} persons; use fit_each(study), or study.person(id) for one."
        )


def columns_of(model: SeriesModel, study: Study) -> dict[str, Floats]:
    """Everything that `model` reads, by occasion. A context is the number of its level."""
    columns = {name: study.scores(name) for name in (*model.outcomes, *model.inputs)}
    if model.outside == OCCASION:
        columns[OCCASION] = np.arange(1.0, len(study.run_start) + 1)
    elif isinstance(model, TAR) and model.context:
        codes, names = study.labels(model.context)
        columns[model.context] = np.append(level_numbers(model, names), np.nan)[codes]
    elif model.outside:
        columns[model.outside] = study.scores(model.outside)
        # A study also finds a column under another spelling, but the outcome would then pass for an input.
        if any(
            folded(y) == folded(model.outside)
            and np.array_equal(columns[model.outside], columns[y], equal_nan=True)
            for y in model.outcomes
        ):
            raise DataError(f"Spell the threshold variable {quoted(model.outside)} exactly like the outcome.")
    return columns


def level_numbers(model: TAR, names: Iterable[object]) -> Floats:
    """The regime, from 0, that each value of the context stands for; NaN if none."""
    number = {str(level): float(j) for j, level in enumerate(model.levels or ())}
    return np.array([number.get(str(name), np.nan) for name in names])


def complete(columns: Mapping[str, Floats], run_start: Bools, needed: Iterable[tuple[str, int]]) -> Bools:
    """The occasions at which every needed (column, lag) is observed and lies in the same run."""
    usable, longest = np.ones(len(run_start), bool), 0
    for column, lag in needed:
        usable[lag:] &= np.isfinite(columns[column][: max(len(usable) - lag, 0)])
        longest = max(longest, lag)
    for lag in range(min(longest, len(usable))):
        usable[lag:] &= ~run_start[: len(usable) - lag]
    return usable


@lru_cache(maxsize=256)
def _needed(model: SeriesModel) -> set[tuple[str, int]]:
    needed = {(outcome, 0) for outcome in model.outcomes}
    for equation in model.equations:
        needed |= {(column, lag) for column, lag in equation.terms if column}
        if equation.driver:
            needed |= {
                (equation.driver, delay + back)
                for delay in model.delays
                for back in range(model.difference + 1)
            }
    return needed
