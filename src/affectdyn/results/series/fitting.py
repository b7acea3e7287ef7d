"""From a model and a study to a fit."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from types import ModuleType

from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.sample import Sample, check_single
from affectdyn.results.series.estimators.shared import EquationFit
from affectdyn.results.series.fit import SeriesFit
from affectdyn.results.series.solution import Solution
from affectdyn.results.series.uncertainty import conclude

# The estimator of each form. Some need parts of SciPy that are slow to import, so each loads on demand.
_ESTIMATORS = {
    "threshold": "threshold",
    "equilibrium": "equilibrium",
    "hysteresis": "hysteresis",
    "logistic": "smooth",
    "exponential": "smooth",
    "arma": "arma",
    "influence": "influence",
    "markov": "markov",
}


def fit(model: SeriesModel, study: Study) -> SeriesFit:
    check_single(study)
    model = model.for_study(study)
    sample = Sample.of([model], study)
    return SeriesFit(model, study, sample.rows, solve(model, sample))


def solve(model: SeriesModel, sample: Sample, brief: bool = False) -> Solution:
    """Estimate `model` at its best delay. A `brief` solution has no covariances or profiles."""
    sample.require(model)
    estimator = _estimator(model.form)
    if model.form == "markov":
        return estimator.solve(model, sample, brief)
    found: dict[int, Sequence[EquationFit]] = {}
    for delay in model.delays:
        try:
            found[delay] = [
                estimator.estimate(model, equation, sample, delay) for equation in model.equations
            ]
        except DataError:
            if not found and delay == model.delays[-1]:
                raise
    best = (
        next(iter(found)) if len(found) == 1 else min(found, key=lambda d: _loss(model, sample, found[d], d))
    )
    return conclude(model, sample, found[best], best, brief)


@cache
def _estimator(form: str) -> ModuleType:
    return import_module(f"affectdyn.results.series.estimators.{_ESTIMATORS[form]}")


def _loss(model: SeriesModel, sample: Sample, fits: Sequence[EquationFit], delay: int) -> float:
    if getattr(model, "criterion", None) == "ssr":
        return float((fits[0].residuals ** 2).sum())
    return -conclude(model, sample, fits, delay, brief=True).loglik
