"""From a model and a study to fits."""

import numpy as np

from affectdyn.data.study import Study
from affectdyn.engines.linear.estimation import estimate
from affectdyn.engines.linear.likelihood import Likelihood
from affectdyn.errors import DataError
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.system import Design
from affectdyn.models.linear.trials import TrialTable, check_distinct
from affectdyn.models.series.sample import check_single
from affectdyn.results.linear.each import EachLinearFit
from affectdyn.results.linear.fit import LinearFit
from affectdyn.text import counted, quoted


def fit(model: LinearModel, study: Study) -> LinearFit:
    check_single(study)
    return _fit_person(model, model.table(study), 0)


def fit_each(model: LinearModel, study: Study) -> EachLinearFit:
    each, first = fit_all(model, study), study.ids[0]
    if not each.fits:
        raise DataError(f"No person could be fitted. Person {quoted(first)}: {each.failures[first]}")
    return each


def fit_all(model: LinearModel, study: Study) -> EachLinearFit:
    table, fits, failures = model.table(study), {}, {}
    for place, id in enumerate(study.ids):
        try:
            fits[id] = _fit_person(model, table, place)
        except DataError as error:
            failures[id] = str(error)
    return EachLinearFit(model, study, fits, failures)  # type: ignore[arg-type]


def _fit_person(model: LinearModel, table: TrialTable, place: int) -> LinearFit:
    trials = table.person(place)
    if not len(trials.scores):
        raise DataError("No trial has all its inputs.")
    design = model.design(trials)
    require(model, design)
    values, deviance, converged = (part[0] for part in estimate(Likelihood.of(model, design)))
    if not np.isfinite(deviance):
        raise DataError("The likelihood is not finite anywhere; rescale the columns or simplify the model.")
    id = table.study.ids[place]
    return LinearFit(model, table.study, id, design, values, -float(deviance) / 2, bool(converged))


def require(model: LinearModel, design: Design) -> None:
    """Refuse data that are too few for `model`, or in which a column says nothing new."""
    scores, d = design.trials.scores, len(model.outcomes)
    fewest = -(-len(model.layout.names) // d) + d
    for e, outcome in enumerate(model.outcomes):
        own = scores[design.scored[:, e], e]
        if len(own) < fewest:
            given = ' With gaps, start="stationary" uses every score.' * (not design.predicted.all())
            raise DataError(
                f"Too few observations: {counted(len(own), 'score')} of {quoted(outcome)} can be predicted, "
                f"and this model needs at least {fewest}.{given}"
            )
        if own.min() == own.max():
            raise DataError(
                f"{quoted(outcome)} is constant (always {own[0]:g}), so there is nothing to model."
            )
    last = design.trials.rated.nonzero()[0][-1]
    check_distinct(design.regressors[: last + 1], model.regressor_names)
    if d > 1 and len(complete := scores[np.isfinite(scores).all(axis=1)]) >= fewest:
        check_distinct(complete, model.outcomes, "Outcome")
