"""Ranking linear models by information criteria, for each person and for the sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.series.selection import CRITERIA
from affectdyn.data.study import Study
from affectdyn.errors import DataError, ModelError
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.bridge import forms
from affectdyn.models.linear.varmax import VARMAX
from affectdyn.models.series.settings import check_choice
from affectdyn.results.base import Result, jsonable, paragraphs, table_text
from affectdyn.results.linear.each import EachLinearFit
from affectdyn.results.linear.fitting import fit_all
from affectdyn.text import counted, listed, quoted


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The `fits` of each model by its label. Only persons whom every model could fit are compared."""

    fits: Mapping[str, EachLinearFit]
    criterion: str
    ids: tuple[str, ...]
    notes: tuple[str, ...]

    def persons(self) -> pd.DataFrame:
        """A row for each person and model, with its `difference` from the person's best and its `weight`."""
        table = pd.DataFrame(
            {"id": id, "model": label, "parameters": len(fit.values), "loglik": fit.loglik, **fit.criteria}
            for id in self.ids
            for label, each in self.fits.items()
            for fit in [each.fits[id]]
        )
        difference = table[self.criterion] - table.groupby("id")[self.criterion].transform("min")
        weight = np.exp(-difference / 2)
        return table.assign(
            difference=difference, weight=weight / weight.groupby(table["id"]).transform("sum")
        )

    def tidy(self) -> pd.DataFrame:
        """A row for each model, best first: sums over persons, and for how many persons it is best."""
        persons = self.persons()
        best = persons.loc[persons.groupby("id")[self.criterion].idxmin(), "model"].value_counts()
        models = persons.groupby("model", sort=False)
        table = models[["loglik", *CRITERIA]].sum().sort_values(self.criterion, kind="stable")
        table.insert(0, "parameters", models["parameters"].first())
        return table.assign(
            difference=table[self.criterion] - table[self.criterion].min(),
            best_for=best.reindex(table.index, fill_value=0),
            mean_weight=models["weight"].mean(),
        )

    def summary(self) -> str:
        persons = counted(len(self.ids), "person")
        title = f"{len(self.fits)} models by {self.criterion.upper()}, summed over {persons}"
        table = self.tidy().drop(columns=[name for name in CRITERIA if name != self.criterion])
        return paragraphs(f"{title}\n{table_text(table)}", notes=self.notes)

    def to_dict(self) -> dict[str, Any]:
        tables = {"models": self.tidy(), "persons": self.persons()}
        return jsonable({"criterion": self.criterion, **tables, "notes": self.notes})


def compare(
    model: LinearModel, study: Study, others: Sequence[LinearModel] | None, criterion: str
) -> Comparison:
    check_choice("criterion", criterion, CRITERIA)
    models = list(dict.fromkeys([model, *(_rivals(model) if others is None else others)]))
    if not all(isinstance(each, LinearModel) and each.outcomes == model.outcomes for each in models):
        raise ModelError("Compare discounting, VAR and VARMAX models of the same outcomes.")
    titles = [each.title for each in models]
    labels = [title if titles.count(title) == 1 else f"{title} [{i + 1}]" for i, title in enumerate(titles)]
    fits = {label: fit_all(each, study) for label, each in zip(labels, models, strict=True)}
    failures = {id: f"{label}: {why}" for label, each in fits.items() for id, why in each.failures.items()}
    ids = tuple(id for id in study.ids if id not in failures)
    if not ids:
        raise DataError(f"No person could be fitted with every model. {failures[study.ids[0]]}")
    for id in ids:
        _check_same_scores([each.fits[id] for each in fits.values()])
    notes = []
    if failures:
        first = next(iter(failures.values()))
        notes.append(
            f"Left out {counted(len(failures), 'person')} ({listed(map(quoted, failures))}). {first}"
        )
    if stopped := sum(not each.fits[id].converged for each in fits.values() for id in ids):
        notes.append(f"The search was still improving in {counted(stopped, 'fit')}.")
    return Comparison(fits, criterion, ids, (*notes, *study.notes))


def _rivals(model: LinearModel) -> list[LinearModel]:
    shared: dict[str, Any] = {"inputs": model.inputs, "missing_inputs": model.missing_inputs, "start": "rest"}
    return [*forms(model), *(VARMAX(model.outcome, ma_order=q, **shared) for q in (0, 1))]


def _check_same_scores(fits: Sequence[Any]) -> None:
    used = {fit.design.trials.occasions[fit.design.scored.any(axis=1)].tobytes() for fit in fits}
    if len(used) > 1:
        raise ModelError(
            "These models predict different scores, so their likelihoods cannot be compared. Give a VAR "
            'start="stationary" or "rest", and all models the same treatment of missing inputs.'
        )
