"""The report of one model fitted to each person separately."""

from functools import cached_property

import pandas as pd

from affectdyn.analysis.display.each import estimates, quartiles
from affectdyn.results.series.summary import heading
from affectdyn.text import counted, quoted
from affectdyn.views.report import single_methods
from affectdyn.views.report.chapters import Chapters, Finding, names
from affectdyn.views.report.single import without_bare_delta
from affectdyn.views.tables import Table

_SPREAD = "These estimates spread more than the persons do, as each has its own sampling error."


class EachChapters(Chapters):
    @property
    def title(self) -> str:
        return f"{heading(self.fit.model)}, person by person"

    @cached_property
    def _estimates(self) -> pd.DataFrame:
        return estimates(self.fit)

    @property
    def _counts(self) -> str:
        return f"{len(self.fit):,} of {counted(len(self.fit.study.ids), 'person')} could be fitted."

    def quick_findings(self) -> list[Finding]:
        details = [self._counts, "The table gives the median person and the middle half.", _SPREAD]
        if getattr(self.fit.model, "n_regimes", 1) > 1:
            details.append(
                "Whether the regimes are real has not been tested, and a search finds regimes in any series. "
                "A multilevel model answers that for the sample, and test_regimes() for one person."
            )
        return [Finding("What do the separate fits show?", "", tuple(details))]

    def findings(self) -> list[Finding]:
        return self.quick_findings()

    def warnings(self) -> list[str]:
        flagged = [id for id, fit in self.fit.items() if getattr(fit, "flags", None)]
        concern = f"The estimates of these persons are flagged, as the notes explain: {names(flagged)}."
        return [concern] * bool(flagged) + ["No person could be fitted."] * (not len(self.fit))

    def notes(self) -> list[str]:
        """Every failure, and each remark on a fit with the persons it concerns."""
        failed = [f"Person {quoted(id)} was not fitted. {why}" for id, why in self.fit.failures.items()]
        concerned: dict[str, list[str]] = {}
        for id, fit in self.fit.items():
            for note in fit.notes:
                if note not in self.fit.study.notes:
                    concerned.setdefault(note, []).append(id)
        remarks = [
            f"{'All fits' if len(ids) == len(self.fit) else f'Id {names(ids)}'}: {note}"
            for note, ids in concerned.items()
        ]
        return [*self.fit.study.notes, *failed, *remarks]

    def tables(self) -> dict[str, Table]:
        if not len(self.fit):
            return {}
        return {"estimates": Table("Estimates across persons", quartiles(self._estimates), _SPREAD)}

    def further_tables(self) -> dict[str, Table]:
        table = self.fit.tidy()
        return {"persons": Table("Each person's estimates", without_bare_delta(table, table["parameter"]))}

    def convergence(self) -> str:
        return f"{self._counts} The notes under Data name each failure, and each fit that needs caution."

    def methods(self) -> list[str]:
        return [*single_methods.sentences(self.fit, self.size(), apart=True), self._counts]
