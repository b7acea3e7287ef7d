"""Saved fits of single series. All persons' arrays share one vector, so that many save as fast as one."""

import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import xarray as xr

from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.models.catalog import MODELS, model_class
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import OCCASION
from affectdyn.models.series.sample import columns_of
from affectdyn.results import storage
from affectdyn.results.series.each import EachFit
from affectdyn.results.series.fit import SeriesFit
from affectdyn.results.series.profile import Profile
from affectdyn.results.series.solution import Solution
from affectdyn.results.series.summary import described

_CLASSES = {"Solution": Solution, "Profile": Profile}


def save_fit(fit: SeriesFit, path: str | os.PathLike[str]) -> None:
    _save(path, fit.model, fit.study, {fit.study.ids[0]: fit}, None)


def save_each(each: EachFit, path: str | os.PathLike[str]) -> None:
    _save(path, each.model, each.study, each.fits, dict(each.failures))


def _save(
    path: str | os.PathLike[str],
    model: SeriesModel,
    study: Study,
    fits: Mapping[str, SeriesFit],
    failures: dict[str, str] | None,
) -> None:
    packer = _Packer()
    packed = packer.pack({id: (fit.rows, fit.solution) for id, fit in fits.items()})
    used = study.keep(set(columns_of(model, study)) - {OCCASION})
    groups = {
        "study": used.to_dataset(),
        "fits": xr.Dataset({"values": ("position", np.concatenate(packer.arrays))}),
    }
    storage.save(path, "series", {"model": described(model), "fits": packed, "failures": failures}, groups)


def restore(facts: Mapping[str, Any], groups: Mapping[str, xr.Dataset]) -> SeriesFit | EachFit:
    name = {title: name for name, title in MODELS.items()}[facts["model"]["name"]]
    model, study = model_class(name)(**facts["model"]["settings"]), Study.from_dataset(groups["study"])
    parts = _unpack(facts["fits"], groups["fits"]["values"].to_numpy())
    fits = {id: SeriesFit(model, study.person(id), *part) for id, part in parts.items()}
    return fits[study.ids[0]] if facts["failures"] is None else EachFit(model, study, fits, facts["failures"])


class _Packer:
    """Turns nested results into JSON that points into one vector."""

    def __init__(self) -> None:
        self.arrays, self.length = [np.zeros(0)], 0

    def pack(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self.arrays.append(value.ravel())
            self.length += value.size
            return ["array", self.length - value.size, value.shape, value.dtype.kind == "i"]
        if is_dataclass(value):
            return [type(value).__name__, self.pack({f.name: getattr(value, f.name) for f in fields(value)})]
        if isinstance(value, Mapping):
            return {key: self.pack(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return ["tuple", *map(self.pack, value)]
        return value.item() if isinstance(value, np.generic) else value


def _unpack(packed: Any, values: Floats) -> Any:
    match packed:
        case ["array", start, shape, whole]:
            return (
                values[start : start + int(np.prod(shape))]
                .reshape(shape)
                .astype(np.int64 if whole else float)
            )
        case ["tuple", *items]:
            return tuple(_unpack(item, values) for item in items)
        case [kind, content]:
            return _CLASSES[kind](**_unpack(content, values))
        case dict():
            return {key: _unpack(item, values) for key, item in packed.items()}
    return packed
