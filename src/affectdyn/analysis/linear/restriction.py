"""Whether a discounting model is enough, or the data need the VARMAX that contains it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.linear.simulation import resampled
from affectdyn.analysis.series.bootstrap import FEWEST_RESAMPLES
from affectdyn.arrays import Floats
from affectdyn.engines.linear.estimation import ROUGH, estimate
from affectdyn.engines.linear.likelihood import Likelihood
from affectdyn.errors import ModelError
from affectdyn.models.linear.bridge import annihilator, as_varmax, containing_varmax
from affectdyn.models.linear.discounting import Discounting
from affectdyn.models.linear.varmax import VARMAX
from affectdyn.models.series.settings import check_whole
from affectdyn.results.base import Result, jsonable, paragraphs
from affectdyn.results.linear.fit import LinearFit
from affectdyn.results.linear.fitting import require
from affectdyn.text import counted

# Scores resampled at once.
BATCH = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class RestrictionTest(Result):
    """A likelihood-ratio test. `statistic` is twice the VARMAX's gain; `resampled`, each resample's."""

    null: Discounting
    alternative: VARMAX
    statistic: float
    resampled: Floats
    notes: tuple[str, ...]

    @property
    def p_value(self) -> float:
        """The share of resamples, counting the data as one, whose statistic is at least as large."""
        return float(1 + (self.resampled >= self.statistic).sum()) / (1 + len(self.resampled))

    @property
    def restrictions(self) -> int:
        return len(self.alternative.layout.names) - len(self.null.layout.names)

    def tidy(self) -> pd.DataFrame:
        row = {"statistic": self.statistic, "restrictions": self.restrictions, "p_value": self.p_value}
        row |= {"critical_95": np.quantile(self.resampled, 0.95), "resamples": len(self.resampled)}
        return pd.DataFrame([row])

    def summary(self) -> str:
        method = (
            f"{counted(len(self.resampled), 'resample')} from the fitted discounting model, with normal "
            "noise and the same inputs and gaps. A small p says that discounting is not enough."
        )
        answer = f"LR = {self.statistic:.2f}, p = {self.p_value:.3g}"
        return paragraphs(
            f"{self.null.title} against {self.alternative.title}: {answer}", notes=[method, *self.notes]
        )

    def to_dict(self) -> dict[str, Any]:
        titles = {"null": self.null.title, "alternative": self.alternative.title}
        return titles | jsonable(self.tidy())[0] | {"notes": list(self.notes)}


def restriction_test(fit: LinearFit, resamples: int, seed: int | None) -> RestrictionTest:
    null = fit.model
    if not isinstance(null, Discounting):
        raise ModelError("This test starts from the restricted model; fit a Discounting model and test that.")
    check_whole("resamples", resamples, FEWEST_RESAMPLES, 1_000_000)
    order = len(null.decay_blocks)
    alternative = replace(containing_varmax(null, order), ma_order=order)
    design = alternative.design(fit.design.trials)
    require(alternative, design)

    def ratios(series: Floats) -> Floats:
        restricted = estimate(replace(fit.likelihood, series=series), tolerance=ROUGH)
        same = as_varmax(null, restricted.values, alternative, annihilator(null, restricted.values))
        free = estimate(Likelihood(alternative, design, series), also=same, tolerance=ROUGH)
        return (restricted.deviance - free.deviance).clip(0)

    rng, together = np.random.default_rng(seed), max(BATCH // design.scored.size, 1)
    sizes = np.diff([*range(0, resamples + 1, together), resamples + 1])
    found = []
    for batch, size in enumerate(sizes):
        series = resampled(fit, size, rng)
        if batch == 0:
            # The data go through exactly the same search as the resamples.
            series[0] = fit.design.trials.scores
        found.append(ratios(series))
    statistics = np.concatenate(found)
    notes = (*fit.flags.values(), *fit.design.trials.notes)
    return RestrictionTest(null, alternative, float(statistics[0]), statistics[1:], notes)
