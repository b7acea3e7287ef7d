"""The result of comparing multilevel fits."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.results.base import WIDTH, Result, jsonable, paragraphs, table_text
from affectdyn.text import counted, listed, quoted, visible

# Below this difference, its standard error cannot be relied on.
SMALL_DIFFERENCE = 4


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """`pointwise` has a row for each model and answer, which are counted from 1 within a person."""

    pointwise: pd.DataFrame
    converged: Mapping[str, bool]
    left_out: int
    draws: int
    with_regimes: bool

    @property
    def pareto_limit(self) -> float:
        """Above this Pareto k, an answer's estimate is unreliable."""
        return float(min(1 - 1 / np.log10(self.draws), 0.7))

    def tidy(self) -> pd.DataFrame:
        """A row for each model, best first.

        `elpd` is the expected log predictive density, summed over answers, and `difference` its distance
        from the best. `parameters` is their effective number, and `high_k` counts the unreliable answers.
        """
        wide = self.pointwise.set_index(["id", "answer", "model"]).unstack("model")
        elpd, k, root = wide["elpd"], wide["pareto_k"], np.sqrt(len(wide))
        difference = elpd.sub(elpd[elpd.sum().idxmax()], axis=0)
        table = {"elpd": elpd.sum(), "se": root * elpd.std()}
        table |= {"difference": difference.sum(), "difference_se": root * difference.std()}
        table |= {"parameters": wide["parameters"].sum(), "max_k": k.max()}
        table |= {"high_k": (k > self.pareto_limit).sum(), "converged": pd.Series(self.converged)}
        return pd.DataFrame(table).rename_axis("model").sort_values("elpd", ascending=False, kind="stable")

    @property
    def best(self) -> str:
        return str(self.tidy().index[0])

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes(self.tidy()))

    def _notes(self, table: pd.DataFrame) -> Iterator[str]:
        if unfinished := [quoted(name) for name, done in self.converged.items() if not done]:
            yield f"NOT CONVERGED, so do not report this comparison: {listed(unfinished)}."
        if high := int(table["high_k"].max()):
            yield (
                f"Up to {counted(high, 'answer')} had a Pareto k above {self.pareto_limit:.2f}. Each sways "
                "its person's estimates, as an outlier does, and is predicted less well than it seems here."
            )
        if self.left_out:
            yield f"Left out {counted(self.left_out, 'answer')} that not every model predicts."
        if self.with_regimes:
            yield "Skew alone can make regimes predict better; for state dependence, see the fit's verdict."

    def summary(self) -> str:
        table = self.tidy()
        close = table[-table["difference"] < np.maximum(2 * table["difference_se"], SMALL_DIFFERENCE)].index
        answer = f"{table.index[0]} predicts best, " + (
            f"but not clearly better than {listed(close[1:])}."
            if len(close) > 1
            else "by more than two standard errors."
        )
        title = f"Leave-one-out cross-validation over {counted(len(self.pointwise) // len(table), 'answer')}"
        shown = table.drop(columns="converged")
        return paragraphs(
            f"{title}\n{table_text(shown)}", textwrap.fill(visible(answer), WIDTH), notes=self.notes
        )

    def to_dict(self) -> dict[str, Any]:
        return jsonable({"best": self.best, "models": self.tidy(), "notes": self.notes})
