"""The report of a multilevel fit."""

from functools import cached_property

import numpy as np
import pandas as pd

from affectdyn.results.base import number
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.multilevel.labels import BY_MEDIAN, MEANS, OUTCOMES, SECTIONS
from affectdyn.results.multilevel.verdict import NO_EVIDENCE, UNDETERMINED, Verdict
from affectdyn.text import counted
from affectdyn.views.figures.canvas import Figure
from affectdyn.views.glossary import carry_over, meaning, question, regime_names
from affectdyn.views.report import multilevel_methods
from affectdyn.views.report.chapters import Chapters, Finding, names
from affectdyn.views.tables import Table

_TABLE_NAMES = (
    "means",
    "members",
    "traits",
    "person_outcomes",
    "sds",
    "correlations",
    "effect_sizes",
    "other",
)
_COLUMNS = "Estimates are posterior means. CrI = credible interval."
_ONLY_VERDICTS = (
    " A floor, rounding or skew can move the interval of a difference between regimes away from zero, "
    "so only its verdict counts as a finding."
)


class MultilevelChapters(Chapters):
    fit: MultilevelFit

    @cached_property
    def family(self) -> str:
        return self.fit.summary().partition(":")[0]

    @property
    def title(self) -> str:
        return f"{self.family}: {names(self.fit.model.outcomes)}"

    @cached_property
    def _checks(self) -> pd.DataFrame:
        return self.fit.predictive_checks()

    def quick_findings(self) -> list[Finding]:
        return [self._judged(name, verdict) for name, verdict in self.fit.verdicts().items()]

    def findings(self) -> list[Finding]:
        return self.quick_findings() or [self._typical_person()]

    def _judged(self, name: str, verdict: Verdict) -> Finding:
        fit, details = self.fit, [*carry_over(self.fit, verdict), *verdict.reasons]
        if verdict.verdict == NO_EVIDENCE:
            details.append("This does not show that there is no difference.")
        return Finding(question(fit, name), verdict.verdict.capitalize(), tuple(details))

    def _typical_person(self) -> Finding:
        rows = self.tables()["means"].frame
        details = [
            f"{name}{f' ({row.meaning})' * bool(row.meaning)} is {number(row.estimate)}, "
            f"95% interval {number(row.lower)} to {number(row.upper)}."
            for name, row in rows.iterrows()
        ]
        return Finding("What is a typical person like?", "", tuple(details))

    def warnings(self) -> list[str]:
        return [] if self.fit.converged else [self.convergence()]

    def convergence(self) -> str:
        checks, (chains, draws) = self.fit.convergence, self.fit.posterior.values.shape[:2]
        run = f"{counted(chains, 'chain')} of {draws:,} draws"
        if not self.fit.converged:
            return f"Not converged after {run}, so do not report these numbers: {checks.failures()}."
        rhat, ess = checks.rhat.max(), checks.ess.min()
        return f"The {run} converged: R-hat is at most {rhat:.3f}, and ESS at least {ess:,.0f}."

    def _note(self, note: str) -> str:
        """An exported table must carry the warning too."""
        return "The chains did not converge; do not report these numbers. " * (not self.fit.converged) + note

    def _verdicts_by_row(self) -> dict[str, str]:
        """The verdict on each difference between regimes; an outcome's own overrides a joint one."""
        structure, verdicts = self.fit.structure, self.fit.verdicts()
        found = {
            name: "not tested" for name in structure.member_differences if "delta" in name.rpartition(".")[2]
        }
        for name, differences in structure.questions.items():
            for parameter in (x for each in differences for x in each.parameters):
                for suffix in ("", *(f"~{trait}" for trait in self.fit.data.traits.names)):
                    found[parameter + suffix] = verdicts[name + suffix].verdict
                found[f"cohens_d({parameter})"] = verdicts[name].verdict
        return found

    def tables(self) -> dict[str, Table]:
        table, sections = self.fit.tidy(), np.array(self.fit.posterior.sections)
        table["verdict"] = table.index.map(self._verdicts_by_row().get)
        table.loc[table["verdict"] == UNDETERMINED, ["estimate", "sd", "lower", "upper"]] = np.nan
        regimes = list(enumerate(regime_names(self.fit), start=1))
        found = {"verdicts": self._verdict_table()} if self.fit.verdicts() else {}
        for name, section in zip(_TABLE_NAMES, SECTIONS, strict=True):
            rows = table[sections == section].copy()
            if section in (MEANS, OUTCOMES):
                rows.insert(0, "meaning", [meaning(self.fit, parameter) for parameter in rows.index])
            if len(rows):
                note = _COLUMNS.replace("means", "medians") if section in BY_MEDIAN else _COLUMNS
                note += "".join(f" Regime {r}: {when}." for r, when in regimes if section == MEANS)
                note += _ONLY_VERDICTS * bool(rows["verdict"].notna().any())
                found[name] = Table(section, rows, self._note(note), "95% CrI")
        return found

    def _verdict_table(self) -> Table:
        columns = ("verdict", "parameter", "estimate", "lower", "upper", "level", "p_value")
        rows = {name: [getattr(x, column) for column in columns] for name, x in self.fit.verdicts().items()}
        table = pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("question")
        table.loc[table["verdict"] == UNDETERMINED, list(columns[2:])] = np.nan
        note = (
            "State dependence needs both a credible interval (CrI) without zero and p <= .05 among linear "
            "surrogates. Where several differences share a verdict, the clearest is shown, at a higher level."
        )
        return Table("Verdicts", table, self._note(note), "CrI")

    def check_tables(self) -> dict[str, Table]:
        note = "p is the share of simulated studies above the data; values near 0 or 1 show a misfit."
        return {
            "checks": Table("Posterior predictive checks", self._checks, self._note(note), "95% of studies")
        }

    def further_tables(self) -> dict[str, Table]:
        note = self._note(_COLUMNS + _ONLY_VERDICTS * bool(self.fit.verdicts()))
        return {"persons": Table("Each person's parameters", self.fit.persons(), note, "95% CrI")}

    def check_figures(self) -> list[Figure]:
        plot = self.fit.plot
        surrogates = [plot.surrogates()] if "surrogates" in plot.names else []
        return [*surrogates, plot.checks(self._checks), plot.traces()]

    def methods(self) -> list[str]:
        return multilevel_methods.sentences(self.fit, self.family, self.size())

    def seed_used(self) -> int:
        return self.fit.sampling.seed
