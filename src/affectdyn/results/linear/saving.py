"""Saved fits of linear models: the data and the estimates, from which all else follows."""

import os
from collections.abc import Mapping
from typing import Any

import xarray as xr

from affectdyn.data.study import Study
from affectdyn.models.catalog import model_class, model_name
from affectdyn.models.linear.base import LinearModel
from affectdyn.results import storage
from affectdyn.results.linear.each import EachLinearFit
from affectdyn.results.linear.fit import LinearFit


def save(
    path: str | os.PathLike[str],
    model: LinearModel,
    study: Study,
    fits: Mapping[str, LinearFit],
    failures: dict[str, str] | None,
) -> None:
    facts = {
        "model": model_name(model),
        "settings": model.settings,
        "fits": {id: (fit.loglik, fit.converged) for id, fit in fits.items()},
        "failures": failures,
    }
    groups = {
        "study": study.keep(model.outcomes + model.given).to_dataset(),
        "fits": xr.Dataset({"estimates": (("person", "parameter"), [fit.values for fit in fits.values()])}),
    }
    storage.save(path, "linear", facts, groups)


def restore(facts: Mapping[str, Any], groups: Mapping[str, xr.Dataset]) -> LinearFit | EachLinearFit:
    model, study = model_class(facts["model"])(**facts["settings"]), Study.from_dataset(groups["study"])
    table = model.table(study)
    fits = {
        id: LinearFit(model, study, id, model.design(table.person(study.grid.places[id])), values, *rest)
        for (id, rest), values in zip(
            facts["fits"].items(), groups["fits"]["estimates"].to_numpy(), strict=True
        )
    }
    if facts["failures"] is None:
        return fits[study.ids[0]]
    return EachLinearFit(model, study, fits, facts["failures"])  # type: ignore[arg-type]
