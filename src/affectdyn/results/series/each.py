"""One model fitted to each person separately."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from affectdyn.data.cells import spelled
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.sample import check_study, columns_of
from affectdyn.progress import showing_progress
from affectdyn.results.base import Result, flat, jsonable, paragraphs, table_text
from affectdyn.results.series.summary import described, heading
from affectdyn.results.viewable import Viewable
from affectdyn.text import counted, listed, quoted

if TYPE_CHECKING:
    from affectdyn.results.series.fit import SeriesFit

Value = TypeVar("Value")
SHOWN_FAILURES = 10


class NoFit(DataError, KeyError):
    """A person has no fit."""

    __str__ = DataError.__str__


@dataclass(frozen=True, eq=False, repr=False)
class EachFit(Viewable, Result, Mapping[str, "SeriesFit"]):
    """The fits by person id, and in `failures` the reason for each person without one."""

    model: SeriesModel
    study: Study
    fits: Mapping[str, "SeriesFit"]
    failures: Mapping[str, str]

    def __getitem__(self, id: object) -> "SeriesFit":
        if (key := spelled(id)) in self.fits:
            return self.fits[key]
        if key in self.failures:
            raise NoFit(f"Person {quoted(key)} could not be fitted. {self.failures[key]}")
        raise NoFit(f"There is no person {quoted(key)}; the ids are {listed(map(quoted, self.study.ids))}.")

    def __iter__(self) -> Iterator[str]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    def tidy(self, level: float = 0.95, robust: bool = False) -> pd.DataFrame:
        """A row for each person and parameter. A person without a fit has one row, with the `reason`."""
        rows: list[tuple[Any, ...]] = []
        for id in self.study.ids:
            if id in self.fits:
                rows += [(id, *row, None) for row in self.fits[id].tidy(level, robust).itertuples()]
            else:
                rows.append((id, None, *[float("nan")] * 4, self.failures[id]))
        return pd.DataFrame(rows, columns=["id", "parameter", "estimate", "se", "lower", "upper", "reason"])

    def persons(self) -> pd.DataFrame:
        """A row for each person: the estimates and fit statistics, or the `reason` why there are none."""
        rows = {id: {**fit.parameters, **fit.statistics()} for id, fit in self.fits.items()}
        table = pd.DataFrame([rows.get(id, {}) for id in self.study.ids], pd.Index(self.study.ids, name="id"))
        return table.assign(reason=table.index.map(self.failures.get))

    def apply(self, job: Callable[["SeriesFit"], Result | pd.DataFrame]) -> pd.DataFrame:
        """The tables of `job`, such as ``lambda fit: fit.test_regimes(seed=1)``, for all persons."""
        return table_for_each(self.study, lambda person: job(self._fit_of(person)))

    def _fit_of(self, person: Study) -> "SeriesFit":
        if person.ids[0] in self.failures:
            raise DataError(self.failures[person.ids[0]])
        return self.fits[person.ids[0]]

    def summary(self) -> str:
        counts = f"{len(self.fits):,} of {counted(len(self.study.ids), 'person')} fitted, each on their own"
        estimates = pd.DataFrame([dict(fit.parameters) for fit in self.fits.values()])
        if getattr(self.model, "context", None):
            estimates = estimates.drop(columns=list(self.model.equations[0].threshold_names), errors="ignore")
        spread = estimates.quantile([0.25, 0.5, 0.75]).T.set_axis(["25%", "median", "75%"], axis=1)
        table = (
            f"Estimates across persons\n{table_text(spread.rename_axis('parameter'))}" if self.fits else ""
        )
        failed = [f"Person {quoted(id)} was not fitted. {why}" for id, why in self.failures.items()]
        if len(failed) > SHOWN_FAILURES:
            failed[SHOWN_FAILURES:] = [
                f"{len(failed) - SHOWN_FAILURES:,} more were not fitted; see the full table."
            ]
        spreading = "These estimates spread more than the persons do, as each has its own sampling error."
        return paragraphs(
            f"{heading(self.model)}\n{counts}", table, notes=[*failed, spreading, *self.study.notes]
        )

    def to_dict(self) -> dict[str, Any]:
        fits = {id: {k: v for k, v in fit.to_dict().items() if k != "model"} for id, fit in self.fits.items()}
        return {
            "model": described(self.model),
            "persons": fits,
            "failures": dict(self.failures),
            "notes": jsonable(self.study.notes),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all fits, with the columns that they used, for `affectdyn.load`."""
        from affectdyn.results.series.saving import save_each

        save_each(self, path)


def for_each(study: Study, job: Callable[[Study], Value]) -> tuple[dict[str, Value], dict[str, str]]:
    """What `job` gives for each person, and the reason for each whose data it refuses."""
    done, failures = {}, {}
    for id in study.ids:
        try:
            done[id] = job(study.person(id))
        except DataError as error:
            failures[id] = str(error)
    return done, failures


def table_for_each(study: Study, job: Callable[[Study], Result | pd.DataFrame]) -> pd.DataFrame:
    """The tables of all persons under each other. A person without one has a row with the `reason`."""
    done, failures = for_each(study, job)
    tables = {
        id: flat(result.tidy() if isinstance(result, Result) else result) for id, result in done.items()
    }
    tables |= {id: pd.DataFrame(index=[0]) for id in failures}
    table = pd.concat([tables[id] for id in study.ids], keys=study.ids, names=["id", None]).reset_index("id")
    # The empty cells of a failure would turn counts into decimals.
    counts = {name: "Int64" for id in islice(done, 1) for name in tables[id].select_dtypes("integer")}
    return table.astype(counts).assign(reason=table["id"].map(failures)).reset_index(drop=True)


def fit_each(model: SeriesModel, study: Study) -> EachFit:
    check_study(study)
    # A misspelt column is the caller's mistake, not each person's failure.
    columns_of(model, study)
    with showing_progress(True) as bar:
        bar.begin("Fitting each person", len(study.ids))

        def fit(person: Study) -> "SeriesFit":
            bar.advance(1)
            return model.fit(person)

        return EachFit(model, study, *for_each(study, fit))
