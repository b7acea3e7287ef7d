"""The reports of fits to one person or dyad."""

from functools import cached_property

import numpy as np
import pandas as pd

from affectdyn.analysis.series.bootstrap import RegimeTest
from affectdyn.errors import AffectdynError
from affectdyn.results.base import number
from affectdyn.results.series.summary import heading, regime_table
from affectdyn.text import counted
from affectdyn.views.figures.canvas import Figure
from affectdyn.views.report import single_methods
from affectdyn.views.report.chapters import Chapters, Finding
from affectdyn.views.tables import Table, p_text

ALPHA = 0.05
# Each resample of these models costs a search by iteration.
RESAMPLES, FEWER_RESAMPLES, SLOW_MODELS = 999, 199, ("MarkovSwitchingAR", "TARMA", "STAR", "TARSC")
_KEY_PARAMETERS = {
    "phi": "inertia",
    "mu": "equilibrium",
    "alpha": "resting level",
    "gamma": "share of an effect left after one occasion",
    "half_life": "occasions until half of it is gone",
    "b": "immediate effect of one unit",
}


def without_bare_delta(table: pd.DataFrame, names: pd.Index | pd.Series) -> pd.DataFrame:
    """A floor can move the interval of `delta` away from zero, so a report shows the test instead."""
    table = table.copy()
    table.loc[np.asarray(names == "delta"), ["se", "lower", "upper"]] = np.nan
    return table


class SingleChapters(Chapters):
    @property
    def title(self) -> str:
        return heading(self.fit.model)

    def findings(self) -> list[Finding]:
        details = [
            f"{name} ({_KEY_PARAMETERS[stem]}) is {number(row.estimate)}"
            + (f", 95% interval {number(row.lower)} to {number(row.upper)}." if pd.notna(row.lower) else ".")
            for name, row in self.fit.tidy().iterrows()
            if (stem := name.partition("(")[0].rpartition(".")[2]) in _KEY_PARAMETERS
        ]
        return [Finding("How do the scores move?", "", tuple(details))]

    def tables(self) -> dict[str, Table]:
        fit, table = self.fit, self.fit.tidy()
        note = f"n = {fit.n:,}; log-likelihood {fit.loglik:.2f}, AIC {fit.aic:.2f}, BIC {fit.bic:.2f}."
        note += " Whether delta differs from zero is a matter for the test of the regimes." * (
            "delta" in table.index
        )
        return {
            "estimates": Table(
                "Estimates", without_bare_delta(table, table.index), " ".join([*self.warnings(), note])
            )
        }

    def check_figures(self) -> list[Figure]:
        return [self.fit.plot.residuals()]

    def methods(self) -> list[str]:
        used = f"The model predicted {counted(self.fit.n, 'occasion')}."
        return [*single_methods.sentences(self.fit, self.size()), used]


class LinearChapters(SingleChapters):
    def warnings(self) -> list[str]:
        return list(self.fit.flags.values())

    def convergence(self) -> str:
        return self.fit.flags.get("not converged", "The search for the estimates converged.")


class SeriesChapters(SingleChapters):
    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return self.fit.diagnostics()

    @property
    def _uneven(self) -> bool:
        """Unequal variances make the plain test reject too often."""
        tests = self._diagnostics
        return bool((tests.loc[tests["test"] == "variance by regime", "p_value"] < ALPHA).any())

    @cached_property
    def _test(self) -> RegimeTest | str | None:
        """The test of the regimes, or why there is none."""
        if self.fit.model.n_regimes == 1:
            return None
        resamples = FEWER_RESAMPLES if type(self.fit.model).__name__ in SLOW_MODELS else RESAMPLES
        try:
            return self.fit.test_regimes(resamples=resamples, robust=self._uneven or None, seed=self.seed)
        except AffectdynError as error:
            return "The residual variance differs between the regimes. " * self._uneven + str(error)

    def findings(self) -> list[Finding]:
        test, question = self._test, "Do the dynamics differ between regimes?"
        if test is None:
            return super().findings()
        if isinstance(test, str):
            return [Finding(question, "Undetermined", ("The regimes could not be tested.", test))]
        found = test.p_value <= ALPHA
        result = (
            f"Against a model without regimes, {test.kind} = {test.statistic:.2f} and "
            f"p = {p_text(test.p_value)} in {counted(len(test.resampled), 'resample')}."
        )
        more = f"The test does not say that all {test.regimes} regimes are needed."
        absent = "The regimes below may be chance. This does not show that there are none."
        details = [result, *[more] * (found and test.regimes > 2), *[absent] * (not found), *test.notes]
        return [Finding(question, "The regimes differ" if found else "No evidence", tuple(details))]

    def tables(self) -> dict[str, Table]:
        found = super().tables()
        if self.fit.model.n_regimes > 1:
            found["regimes"] = Table("Regimes", regime_table(self.fit))
        if self.fit.model.form == "influence" and len(states := self.fit.steady_states()):
            found["steady_states"] = Table(
                "Influenced steady states", states, "Stable where the modulus is below 1."
            )
        return found

    def check_tables(self) -> dict[str, Table]:
        note = "A small p shows a misfit. The p-values are approximate."
        return {"checks": Table("Tests of the residuals", self._diagnostics, note)}

    def check_figures(self) -> list[Figure]:
        tested = [self.fit.plot.surrogates(self._test)] if isinstance(self._test, RegimeTest) else []
        return [*tested, *super().check_figures()]

    def convergence(self) -> str:
        if self.fit.model.form == "markov":
            return "The likelihood can have several maxima: check that starts=100 gives the same fit."
        return "The estimates come from a search or a regression, so there are no chains that must converge."

    def methods(self) -> list[str]:
        if not isinstance(test := self._test, RegimeTest):
            return super().methods()
        tested = (
            f"We tested the model against one without regimes in {len(test.resampled):,} bootstrap "
            f"resamples (seed {self.seed}), repeating the estimation in each."
        )
        why = ["As the residual variance differed between regimes, we used the robust test."] * self._uneven
        return [*super().methods(), tested, *why, test.method]

    def seed_used(self) -> int | None:
        return self.seed if isinstance(self._test, RegimeTest) else None
