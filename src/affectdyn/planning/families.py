"""What planning needs to know of a model, whichever family it belongs to."""

from typing import Any

from affectdyn.analysis.series.simulation import given_columns
from affectdyn.errors import ModelError
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.models.multilevel.discounting import MultilevelDiscounting
from affectdyn.models.series.base import SeriesModel

Model = MultilevelModel | SeriesModel | LinearModel


def check_model(model: object) -> None:
    if not isinstance(model, Model):
        raise ModelError(f"This needs a model, such as MultilevelTAR('sad'), not a {type(model).__name__}.")


def is_multilevel(model: Any) -> bool:
    return isinstance(model, MultilevelModel)


def is_continuous(model: Any) -> bool:
    return isinstance(model, MultilevelOU)


def regimes_of(model: Any) -> int:
    return getattr(model, "n_regimes", 1)


def covariates_of(model: Any) -> tuple[str, ...]:
    """The time-varying columns that a model reads and does not produce."""
    if isinstance(model, SeriesModel):
        return tuple(given_columns(model))
    return model.given if isinstance(model, LinearModel) else model.time_varying


def task_inputs_of(model: Any) -> tuple[str, ...]:
    """Those that a task presents: known on unrated trials, and absent before the task and at night."""
    if isinstance(model, MultilevelDiscounting):
        return model.time_varying
    return model.input_names if isinstance(model, LinearModel) else ()
