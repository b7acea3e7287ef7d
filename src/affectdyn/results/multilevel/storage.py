"""A multilevel fit as facts and arrays, and back."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import xarray as xr

from affectdyn.data.study import Study
from affectdyn.models.catalog import model_class, model_name
from affectdyn.models.multilevel.equations import build_structure
from affectdyn.models.multilevel.observations import observe
from affectdyn.results.multilevel.fit import MultilevelFit, Sampling
from affectdyn.results.multilevel.labels import Posterior
from affectdyn.results.multilevel.verdict import Verdict
from affectdyn.results.storage import save


def store(fit: MultilevelFit, path: str | os.PathLike[str]) -> None:
    posterior, effects = fit.posterior, fit.structure.effects
    facts = {
        "model": model_name(fit.model),
        "settings": fit.model.settings(),
        "sampling": asdict(fit.sampling),
        "person_thin": posterior.person_thin,
        "verdicts": {name: asdict(verdict) for name, verdict in fit._verdicts.items()},
    }
    draws = xr.Dataset(
        {
            "population": (("chain", "draw", "parameter"), posterior.values),
            "section": ("parameter", list(posterior.sections)),
            # In the data's units a person's effect is origin + unit * persons.
            "persons": (("chain", "person_draw", "person", "effect"), posterior.person_values),
            "origin": ("effect", [each.origin for each in effects]),
            "unit": ("effect", [each.unit for each in effects]),
        },
        coords={"parameter": list(posterior.names), "effect": list(posterior.person_names)},
    )
    save(path, "multilevel", facts, {"posterior": draws, "study": fit.study.to_dataset()})


def restore(facts: Mapping[str, Any], groups: Mapping[str, xr.Dataset]) -> MultilevelFit:
    model, draws = model_class(facts["model"])(**facts["settings"]), groups["posterior"]
    data = observe(model, Study.from_dataset(groups["study"]))
    names, sections, effects = (
        tuple(draws[key].values.tolist()) for key in ("parameter", "section", "effect")
    )
    posterior = Posterior(
        names, sections, draws["population"].values, effects, draws["persons"].values, facts["person_thin"]
    )
    verdicts = {
        name: Verdict(**saved | {key: tuple(saved[key]) for key in ("reasons", "surrogate_statistics")})
        for name, saved in facts["verdicts"].items()
    }
    return MultilevelFit(
        model, data, build_structure(model, data), posterior, Sampling(**facts["sampling"]), verdicts
    )
