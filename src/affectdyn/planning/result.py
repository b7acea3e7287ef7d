"""The result of a power analysis."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from affectdyn.planning import statistics
from affectdyn.planning.allocation import Allocation
from affectdyn.planning.experiment import Experiment
from affectdyn.planning.families import is_multilevel
from affectdyn.results.base import Result, jsonable, paragraphs, table_text
from affectdyn.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KEYS = ["population", "N", "T"]
POWER, FALSE_ALARMS = "power", "false alarms"
_SHORT = {"rejection_rate": "rate", "rejection_rate_lower": "lower", "rejection_rate_upper": "upper"}
_TROUBLES = {
    "failed": "failed, and count as no finding",
    "unconverged": "did not meet the standard of fit.converged for every parameter; their estimates are kept",
    "undetermined": "gave no answer, and count as no finding",
}


@dataclass(frozen=True, eq=False, repr=False)
class PowerAnalysis(Result):
    """How often the analysis found the effect, and how well it recovered the parameters.

    Attributes
    ----------
    failures : dict
        The ten commonest errors of failed replications, with their counts.
    """

    experiment: Experiment
    seed: int
    target: float
    failures: dict[str, int]
    _rates: pd.DataFrame
    _recovery: pd.DataFrame
    _smallest: pd.DataFrame

    @classmethod
    def of(cls, allocation: Allocation) -> "PowerAnalysis":
        runner, goal = allocation.runner, allocation.goal
        experiment, ledger, names = runner.experiment, runner.ledger, list(runner.experiment.truths)
        rates, recovery = [], {}
        for cell in sorted(allocation.counts, key=lambda cell: (names.index(cell.population), cell)):
            measure = FALSE_ALARMS if experiment.is_null(cell.population) else POWER
            row = dict(zip(KEYS, cell, strict=True)) | {"measure": measure}
            rates.append(row | statistics.rejections(ledger, cell, allocation.counts[cell]))
            recovery[tuple(cell)] = statistics.recovery(ledger, cell, allocation.counts[cell])
        axis = goal.search or ("persons" if is_multilevel(experiment.analysis.model) else "occasions")
        smallest = [(*cell, reached) for cell, reached in allocation.smallest(axis).items()]
        commonest = "WHERE failure IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
        return cls(
            experiment,
            runner.seed,
            goal.target,
            dict(map(tuple, ledger.select_all("failure, count(*)", commonest))),
            pd.DataFrame(rates),
            pd.concat(recovery, names=KEYS).reset_index(KEYS).reset_index(drop=True).infer_objects(),
            pd.DataFrame(smallest, columns=[*KEYS, "reached"]),
        )

    def tidy(self) -> pd.DataFrame:
        """A row for each population, N and T: the rejection rate, and the recovery of the tested effect.

        A column that ends in ``_se`` is a Monte Carlo standard error; the rate also has a 95% interval.
        """
        tested = self._recovery["parameter"].isin(self.experiment.effects[:1])
        return self._rates.merge(self._recovery[tested], how="left", on=KEYS)

    def recovery(self) -> pd.DataFrame:
        """Bias, coverage and interval width for each population, N, T and parameter with a known truth."""
        return self._recovery.copy()

    def smallest(self) -> pd.DataFrame:
        """For each population and T, the smallest N from which on the target power is `reached`.

        For one series, or after a search over occasions, it is the smallest T for each N. Where none
        reaches the target, the largest is shown. `certain` says that the rate's interval excludes it.
        """
        table = self._smallest.merge(self._rates[[*KEYS, *_SHORT]], on=KEYS)
        unclear = (table["rejection_rate_lower"] <= self.target) & (
            self.target <= table["rejection_rate_upper"]
        )
        return table.assign(certain=~unclear, prompts=table["N"] * table["T"])

    def plot(self) -> "Figure":
        """Power curves with their Monte Carlo intervals, a panel for each population."""
        from affectdyn.planning.curves import power_curves

        return power_curves(self._rates, self.target, 1 - self.experiment.analysis.level)

    @property
    def notes(self) -> list[str]:
        total = counted(int(self._rates["replications"].sum()), "replication")
        counts = {name: int(self._rates[name].sum()) for name in _TROUBLES}
        notes = [f"{counts[name]:,} of {total} {what}." for name, what in _TROUBLES.items() if counts[name]]
        notes += [f"{count:,} failed with: {message}" for message, count in self.failures.items()]
        return [*notes, "lower and upper give the 95% Monte Carlo interval of a rate.", f"Seed {self.seed}."]

    def summary(self) -> str:
        experiment, table = self.experiment, self.tidy()
        troubles = [name for name in _TROUBLES if table[name].any()]
        shown = table[[*KEYS, "measure", "replications", *_SHORT, *troubles, "bias", "coverage", "width"]]
        smallest = self.smallest().rename(columns=_SHORT)
        heading = f"Smallest designs with a power of {self.target:g}"
        return paragraphs(
            f"Analysis: {experiment.analysis.describe()}.\nDesign: {experiment.design.describe()}.",
            table_text(shown.dropna(axis=1, how="all").rename(columns=_SHORT).round(3)),
            f"{heading}\n{table_text(smallest.round(3))}" if len(smallest) else "",
            notes=self.notes,
        )

    def to_dict(self) -> dict[str, Any]:
        experiment = self.experiment
        facts = {"analysis": experiment.analysis.describe(), "design": experiment.design.describe()}
        populations = {name: truth.population.parameters for name, truth in experiment.truths.items()}
        tables = {"table": self.tidy(), "smallest": self.smallest(), "recovery": self._recovery}
        run = {"target": self.target, "seed": self.seed, "failures": self.failures, "notes": self.notes}
        return jsonable(facts | {"populations": populations} | tables | run)
