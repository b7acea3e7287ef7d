"""The analysis whose power is wanted, run on one simulated study."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from affectdyn.analysis.multilevel.simulation import stand_in
from affectdyn.analysis.series.bootstrap import FEWEST_RESAMPLES
from affectdyn.analysis.series.linearity import linearity_tests
from affectdyn.data.study import Study
from affectdyn.engines.multilevel.sampler import Settings
from affectdyn.errors import DataError, ModelError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.settings import check_choice, check_level, check_whole
from affectdyn.planning.families import check_model, is_multilevel, regimes_of
from affectdyn.results.multilevel.verdict import STATE_DEPENDENT, UNDETERMINED
from affectdyn.text import listed, quoted, visible

LINEARITY_TESTS = ("keenan", "tsay", "tsay_threshold")
TESTS = ("verdict", "interval", "regimes", *LINEARITY_TESTS)


class UnknownEffect(ModelError):
    """A mistake in the settings, which must not be counted as a failed replication."""


class Finding(NamedTuple):
    """`ess` and `rhat` are the worst among the tested parameters."""

    estimates: pd.DataFrame
    rejected: bool
    unconverged: bool = False
    undetermined: bool = False
    ess: float | None = None
    rhat: float | None = None


@dataclass(frozen=True)
class Analysis:
    """The model that will be fitted, and the test that counts as a finding.

    Parameters
    ----------
    model
        Any model. It need not be the one that the data come from.
    of : str
        The tested effect, such as "delta" (the default for `MultilevelTAR`) or "tau~neuroticism".
    test : {"verdict", "interval", "regimes", "keenan", "tsay", "tsay_threshold"}
        `fit.state_dependence(of)`, the default where there is one; whether the interval of `of` excludes
        zero; or for one series `fit.test_regimes()`, the default without `of`, or a test of linearity.
    level : float
        Of the intervals; a test rejects at 1 - level. The verdict has its own, 0.95.
    chains, draws, warmup
        As in a multilevel model's `fit`.
    against, resamples
        As in `fit.test_regimes`.
    """

    model: Any
    _: KW_ONLY
    of: str | None = None
    test: str | None = None
    level: float = 0.95
    chains: int = 4
    draws: int | None = None
    warmup: int | None = None
    against: int = 1
    resamples: int = 999

    def __post_init__(self) -> None:
        check_model(self.model)
        check_choice("test", self.test or "interval", TESTS)
        check_level(self.level)
        check_whole("resamples", self.resamples, FEWEST_RESAMPLES, 1_000_000)
        check_whole("against", self.against, 1, max(regimes_of(self.model) - 1, 1))
        Settings(0, self.chains, self.draws, self.warmup)

    def settled(self, example: Study) -> tuple["Analysis", tuple[str, ...]]:
        """The analysis with its defaults filled in, and the parameters that are zero under its null."""
        if missing := {*self.model.outcomes, *getattr(self.model, "person_outcomes", ())} - {
            *example.columns
        }:
            raise ModelError(f"The analysis reads {quoted(min(missing))}, which the population lacks.")
        model, of, has_regimes = self.model, self.of, regimes_of(self.model) > 1
        if not is_multilevel(model):
            test = self.test or ("regimes" if of is None and has_regimes else "interval")
            possible = {"interval": True, "regimes": has_regimes}
            possible |= dict.fromkeys(LINEARITY_TESTS, isinstance(model, SeriesModel))
            effects: tuple[str, ...] = (of,) if of and test == "interval" else ()
        else:
            of = of or ("delta" if has_regimes else None)
            question, tilde, trait = (of or "").partition("~")
            asked = stand_in(model, example, np.random.default_rng(0))[2].questions.get(question, [])
            test, possible = self.test or ("verdict" if asked else "interval"), {"interval": True}
            possible["verdict"] = bool(asked) and self.level == 0.95
            names = [name + tilde + trait for each in asked for name in each.parameters]
            effects = tuple(names) if test == "verdict" else (of,) if of else ()
        if not possible.get(test):
            raise ModelError(f"test={test!r} does not suit this model, effect or level; try 'interval'.")
        if test == "interval" and of is None:
            raise ModelError("Name the effect to test with of= (--of), as in of='phi~neuroticism'.")
        return replace(self, of=of, test=test), effects

    def run(self, study: Study, effects: tuple[str, ...], seed: int) -> Finding:
        return (self._on_sample if is_multilevel(self.model) else self._on_series)(study, effects, seed)

    def _on_sample(self, study: Study, effects: tuple[str, ...], seed: int) -> Finding:
        sampling = {"chains": self.chains, "draws": self.draws, "warmup": self.warmup}
        fit = self.model.fit(study, seed=seed, threads=1, progress=False, **sampling)
        table = fit.tidy(self.level)
        tested = _rows(table, effects)
        verdict = fit.state_dependence(self.of).verdict if self.test == "verdict" else None
        rejected = verdict == STATE_DEPENDENT if verdict else _excludes_zero(tested)
        worst = float(tested["ess"].min()), float(tested["rhat"].max())
        return Finding(table, rejected, not fit.converged, verdict == UNDETERMINED, *worst)

    def _on_series(self, study: Study, effects: tuple[str, ...], seed: int) -> Finding:
        model = self.model
        fit = model.fit(study)
        table = fit.tidy(self.level)
        if self.test == "interval":
            tested = _rows(table, effects)
            return Finding(table, _excludes_zero(tested), undetermined=bool(tested["lower"].isna().any()))
        if self.test == "regimes":
            p_value = fit.test_regimes(self.against, resamples=self.resamples, seed=seed).p_value
        else:
            switch = {"delay": max(fit.delay, 1), "threshold_variable": model.threshold_variable}
            tests = linearity_tests(study, model.outcomes[0], order=max(model.orders), **switch)
            p_value = tests["p_value"][self.test]
        if np.isnan(p_value):
            raise DataError("The series is too short or too coarse for this test.")
        return Finding(table, bool(p_value <= round(1 - self.level, 12)))

    def describe(self) -> str:
        rules = {
            "verdict": f"the verdict on {visible(self.of)} is 'state-dependent'",
            "interval": f"the {100 * self.level:g}% interval of {visible(self.of)} excludes zero",
        }
        rule = rules.get(str(self.test), f"the {self.test} test rejects at {1 - self.level:.3g}")
        preset = " (classic)" * getattr(self.model, "classic", False)
        return f"{type(self.model).__name__}{preset}; a finding is that {rule}"


def _rows(table: pd.DataFrame, effects: tuple[str, ...]) -> pd.DataFrame:
    if unknown := [name for name in effects if name not in table.index]:
        raise UnknownEffect(
            f"The fit has no parameter {quoted(unknown[0])}; it has {listed(table.index, limit=16)}."
        )
    return table.loc[list(effects)]


def _excludes_zero(tested: pd.DataFrame) -> bool:
    return bool(tested["lower"].iloc[0] > 0 or tested["upper"].iloc[0] < 0)
