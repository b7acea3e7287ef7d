"""How much the answer owes to choices that could have been made otherwise."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from affectdyn.analysis.multilevel.regimes import recorded_scale
from affectdyn.data.study import Study
from affectdyn.errors import AffectdynError, ModelError
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.results.multilevel.fit import MultilevelFit

_COLUMNS = ["choice", "setting", "parameter", "estimate", "lower", "upper", "p_value", "verdict", "converged"]


def _alternatives(fit: MultilevelFit) -> Iterator[tuple[str, str, dict[str, object], str | None]]:
    """(choice, setting, changes to the model, night rule), one change at a time."""
    model, used = fit.model, {scale.kind for scale in fit.data.scales}
    recorded = {recorded_scale(fit, c).kind for c in range(len(model.outcomes))}
    kinds = ["exact", *["censored"] * (recorded != {"exact"}), *["intervals"] * (recorded == {"intervals"})]
    for kind in kinds:
        if {kind} != used:
            yield "scores", kind, {"scores": kind}, None
    if model.classic:
        yield (
            "priors",
            "default",
            {"preset": "default", "scores": used.pop() if len(used) == 1 else "auto"},
            None,
        )
    else:
        yield "priors", "half as wide", {"prior_scale": model.prior_scale / 2}, None
        yield "priors", "twice as wide", {"prior_scale": model.prior_scale * 2}, None
        yield (
            "priors",
            "classic preset",
            {"preset": "classic", "scores": "auto", "prior_scale": 1.0, "priors": {}},
            None,
        )
    if isinstance(model, MultilevelOU) and fit.study.nights and fit.study.hours is not None:
        yield "nights", "break" if model.overnight else "overnight", {"overnight": not model.overnight}, None
    else:
        for rule in ("break", "bridge", "gap") if fit.study.nights else ():
            if rule != fit.study.nights:
                yield "nights", rule, {}, rule
    yield "trend", "none" if model.trend else "linear", {"trend": not model.trend}, None


def _variant(fit: MultilevelFit, changes: dict, nights: str | None) -> tuple[MultilevelModel, Study] | None:
    """None where it cannot be had: classic priors for three regimes, or a night of unknown length."""
    try:
        return replace(fit.model, **changes), fit.study.with_nights(nights) if nights else fit.study
    except AffectdynError:
        return None


def sensitivity(fit: MultilevelFit, progress: bool) -> pd.DataFrame:
    if fit.model.n_regimes == 1:
        raise ModelError("The sensitivity table is about delta, which only a model with regimes has.")

    def row(choice: str, setting: str, each: MultilevelFit) -> list[object]:
        verdict = each.state_dependence()
        return [choice, setting, *(getattr(verdict, name) for name in _COLUMNS[2:-1]), each.converged]

    rows = [row("none", "as fitted", fit)]
    for choice, setting, changes, nights in _alternatives(fit):
        if variant := _variant(fit, changes, nights):
            model, study = variant
            rows.append(row(choice, setting, model.fit(study, seed=fit.sampling.seed, progress=progress)))
    return pd.DataFrame(rows, columns=_COLUMNS).set_index(["choice", "setting"])
