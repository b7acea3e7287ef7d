"""A fit in words."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from affectdyn.models.scale import Scale
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import OCCASION
from affectdyn.results.base import jsonable, number, paragraphs, table_text
from affectdyn.results.series.process import threshold_names
from affectdyn.text import listed, quoted, visible

if TYPE_CHECKING:
    from affectdyn.results.series.fit import SeriesFit


def heading(model: SeriesModel) -> str:
    return f"{model.title} of {listed(map(quoted, model.outcomes), limit=8)}"


def described(model: SeriesModel) -> dict[str, Any]:
    return {"name": type(model).__name__, "settings": jsonable(model.settings)}


def text(fit: "SeriesFit") -> str:
    size = f"{fit.n:,} of {len(fit.study.run_start):,} occasions predicted"
    quality = f"log-likelihood {fit.loglik:.2f}, AIC {fit.aic:.2f}, BIC {fit.bic:.2f}"
    regimes = table_text(regime_table(fit)) if fit.model.n_regimes > 1 else ""
    estimates = f"Estimates with 95% intervals\n{table_text(fit.tidy())}"
    steady = ""
    if fit.model.form == "influence":
        states = fit.steady_states()
        steady = (
            f"Influenced steady states\n{table_text(states)}"
            if len(states)
            else "No influenced steady state."
        )
    return paragraphs(f"{heading(fit.model)}\n{size}; {quality}", regimes, estimates, steady, notes=fit.notes)


def facts(fit: "SeriesFit") -> dict[str, Any]:
    found = {
        "model": described(fit.model),
        **fit.statistics(),
        "thresholds": fit.thresholds,
        "parameters": fit.tidy(),
    }
    found |= {"confidence_sets": fit.confidence_sets(), "regimes": regime_table(fit), "notes": fit.notes}
    if fit.model.form == "influence":
        found["steady_states"] = fit.steady_states()
    return jsonable(found)


def regime_table(fit: "SeriesFit") -> pd.DataFrame:
    rows = []
    for e, equation in enumerate(fit.model.equations):
        counts = np.bincount(fit.solution.regimes[:, e], minlength=equation.regimes)
        who = {"outcome": equation.outcomes[0]} if len(fit.model.equations) > 1 else {}
        for j, (rule, count) in enumerate(zip(_rules(fit, e), counts, strict=True)):
            rows.append(who | {"regime": j + 1, "when": rule, "occasions": count})
    return pd.DataFrame(rows)


def _rules(fit: "SeriesFit", e: int) -> list[str]:
    model, equation = fit.model, fit.model.equations[e]
    if model.form == "markov":
        return ["most probable"] * model.n_regimes
    if equation.regimes == 1:
        return ["always"]
    z = _lagged(str(equation.driver), fit.delay)
    if model.difference:
        z += f" - {_lagged(str(equation.driver), fit.delay + 1)}"
    if levels := getattr(model, "levels", None):
        return [f"{z} is {quoted(level)}" for level in levels]
    cuts = [number(fit.parameters[name]) for name in threshold_names(model)[e]]
    if model.form == "hysteresis":
        return [f"since {z} < {cuts[0]}", f"since {z} >= {cuts[1]}"]
    if model.form in ("logistic", "exponential"):
        sides = ("below", "above") if model.form == "logistic" else ("near", "far from")
        return [f"{z} {side} {cuts[0]}" for side in sides]
    middle = [f"{low} <= {z} < {high}" for low, high in pairwise(cuts)]
    return [f"{z} < {cuts[0]}", *middle, f"{z} >= {cuts[-1]}"]


def _lagged(column: str, lag: int) -> str:
    return "occasion" if column == OCCASION else f"{visible(column)}[t{f'-{lag}' if lag else ''}]"


def notes(fit: "SeriesFit") -> tuple[str, ...]:
    return (*fit.solution.notes, *_threshold_notes(fit), *_scale_notes(fit), *fit.study.notes)


def _threshold_notes(fit: "SeriesFit") -> Iterator[str]:
    for name, profile in fit.profiles.items():
        if profile.reaches_edge():
            yield f"The 95% set of {name} reaches the end of the searched range; it may extend beyond."
    if len(fit.model.delays) > 1:
        yield f"Delay {fit.delay} fitted best of {len(fit.model.delays)}; the intervals take it as known."
    if fit.profiles and fit.model.form != "equilibrium":
        yield (
            "A search finds regimes in any series, and the coefficients' intervals do not allow for that. "
            "Whether the regimes are real is a question for test_regimes() (affectdyn test-regimes)."
        )


def _scale_notes(fit: "SeriesFit") -> Iterator[str]:
    for outcome in fit.model.outcomes if fit.model.n_regimes > 1 else ():
        scale = Scale.of(fit.study.scores(outcome))
        if scale.kind != "exact":
            what = "is a rating scale" if scale.kind == "intervals" else "piles up at a floor or ceiling"
            yield (
                f"{quoted(outcome)} {what}, which alone can make regimes differ. "
                "The estimates take the scores as exact; test_regimes() does not."
            )
