"""Ranking models by information criteria on a common sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.data.study import Study
from affectdyn.errors import DataError, ModelError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.sample import Sample
from affectdyn.models.series.settings import MOST_REGIMES, check_choice, check_whole, several
from affectdyn.results.base import Result, jsonable, paragraphs, table_text
from affectdyn.results.series.fit import SeriesFit
from affectdyn.results.series.fitting import solve
from affectdyn.results.series.process import threshold_names

CRITERIA = ("aic", "aicc", "bic")
MOST_MODELS = 20_000
SHOWN = 15
Choices = int | Sequence[int] | None


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """Models from best to worst, with `best` fitted on the occasions that all of them can use."""

    models: tuple[SeriesModel, ...]
    table: pd.DataFrame
    criterion: str
    best: SeriesFit

    def tidy(self) -> pd.DataFrame:
        """A row for each of `models`. One that could not be fitted comes last, with the `reason`."""
        return self.table.copy()

    def summary(self) -> str:
        fitted = self.table[self.table["reason"].isna()]
        title = (
            f"{len(self.models):,} models by {self.criterion.upper()} on the same {self.best.n:,} occasions"
        )
        notes = [
            "A searched threshold counts as one parameter. AIC still favours regimes that are not there."
        ]
        if len(fitted) < len(self.table):
            notes.append(
                f"{len(self.table) - len(fitted):,} could not be fitted. {self.table['reason'].iloc[-1]}"
            )
        return paragraphs(f"{title}\n{table_text(fitted.drop(columns='reason').head(SHOWN))}", notes=notes)

    def to_dict(self) -> dict[str, Any]:
        return {
            "criterion": self.criterion,
            "n": self.best.n,
            "models": jsonable(self.table),
            "best": self.best.to_dict(),
        }


def rank_models(models: Sequence[SeriesModel], study: Study, criterion: str = "bic") -> Ranking:
    """Rank models of the same outcomes by "aic", "aicc" or "bic", on the occasions that all can use."""
    check_choice("criterion", criterion, CRITERIA)
    if len({frozenset(model.outcomes) for model in models}) != 1:
        raise ModelError("Give one or more models, all of the same outcomes.")
    models = [model.for_study(study) for model in models]
    sample = Sample.of(models, study)
    table = pd.DataFrame([_row(model, sample) for model in models])
    if table["reason"].notna().all():
        raise DataError(f"No model could be fitted on the occasions that all can use. {table['reason'][0]}")
    table = table.sort_values(criterion, kind="stable").astype({"parameters": "Int64", "delay": "Int64"})
    table["difference"] = table[criterion] - table[criterion].min()
    table["reason"] = table.pop("reason")
    ranked = tuple(models[place] for place in table.index)
    best = SeriesFit(ranked[0], study, sample.rows, solve(ranked[0], sample))
    return Ranking(ranked, table.set_index(pd.RangeIndex(1, len(table) + 1, name="rank")), criterion, best)


def _row(model: SeriesModel, sample: Sample) -> dict[str, Any]:
    variant = ",".join(several(getattr(model, "influence", getattr(model, "transition", ""))))
    name = type(model).__name__ + (
        f" {variant}" if variant else " equilibrium" * (model.form == "equilibrium")
    )
    row = {"model": name, "regimes": model.n_regimes, "order": ",".join(map(str, model.orders))}
    try:
        solution = solve(model, sample, brief=True)
    except DataError as error:
        return row | {"reason": str(error)}
    names = dict.fromkeys(name for names in threshold_names(model) for name in names)
    return row | {
        "delay": solution.delay if model.n_regimes > 1 and model.driver else np.nan,
        "thresholds": ", ".join(f"{solution.parameters[name]:.6g}" for name in names),
        "parameters": solution.n_parameters,
        "loglik": solution.loglik,
        **solution.criteria,
        "reason": None,
    }


def select(
    model: SeriesModel, study: Study, regimes: Choices, orders: Choices, delays: Choices, criterion: str
) -> Ranking:
    flexible = (
        "regimes" in model.settings
        and not (model.known or model.form == "equilibrium")
        and "full" in getattr(model, "influences", ["full"])
    )
    usual = range(1, model.n_regimes + 1) if flexible else {1, model.n_regimes}
    counts = several(sorted(usual) if regimes is None else regimes)
    lags = several(range(min(*model.orders, 1), max(model.orders) + 1) if orders is None else orders)
    check_whole("regimes", counts, 1, MOST_REGIMES)
    check_whole("orders", lags, 0)
    if delays is not None and "delay" not in model.settings:
        raise ModelError(f"{type(model).__name__} has no delay to choose.")
    variants = list(
        islice(
            _variants(model, counts, lags, several(model.delays if delays is None else delays)),
            MOST_MODELS + 1,
        )
    )
    if len(variants) > MOST_MODELS:
        raise ModelError(f"That is more than {MOST_MODELS:,} models; try fewer orders, delays or regimes.")
    return rank_models(list(dict.fromkeys(variants)), study, criterion)


def _variants(
    model: SeriesModel, counts: Sequence[int], lags: Sequence[int], delays: Sequence[int]
) -> Iterator[SeriesModel]:
    one_order = (
        model.form in ("equilibrium", "markov")
        or "lags" in several(model.common)
        or "full" not in getattr(model, "influences", ["full"])
    )
    for count in counts:
        for order in lags if one_order or count == 1 else product(lags, repeat=count):
            variant = model.with_regimes(count, order)
            if count > 1 and "delay" in variant.settings:
                yield from (replace(variant, delay=delay) for delay in delays)
            else:
                yield variant
