"""Saved fits: one NetCDF file of arrays and JSON, so that loading never runs code."""

import json
import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from affectdyn import __version__
from affectdyn.errors import StorageError
from affectdyn.files import replacing

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1

# The module of each kind of fit. Its `restore(facts, groups)` undoes what the fit passed to `save`.
_KINDS = {
    "multilevel": "affectdyn.results.multilevel.storage",
    "series": "affectdyn.results.series.saving",
    "linear": "affectdyn.results.linear.saving",
}


def save(
    path: str | os.PathLike[str], kind: str, facts: Mapping[str, Any], groups: Mapping[str, "xr.Dataset"]
) -> None:
    """Write `facts` (anything JSON can hold) and named groups of arrays, all or nothing."""
    import xarray as xr

    header = {
        "affectdyn_format": FORMAT_VERSION,
        "affectdyn_version": __version__,
        "kind": kind,
        "facts": json.dumps(facts),
    }
    tree = xr.DataTree.from_dict({"/": xr.Dataset(attrs=header), **groups})
    with replacing(path) as scratch:
        tree.to_netcdf(scratch, engine="h5netcdf")


def load(path: str | os.PathLike[str]) -> Any:
    """Open a fit that `fit.save` wrote."""
    import xarray as xr

    source = Path(path).expanduser()
    if not source.is_file():
        raise StorageError(f"There is no saved fit at {source}; check the path.")
    try:
        tree = xr.load_datatree(source, engine="h5netcdf")
        version = int(tree.attrs["affectdyn_format"])
        if version <= FORMAT_VERSION:
            groups = {name: group.to_dataset() for name, group in tree.children.items()}
            return import_module(_KINDS[tree.attrs["kind"]]).restore(json.loads(tree.attrs["facts"]), groups)
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise StorageError(f"{source} is damaged, or is not a fit that affectdyn saved.") from error
    raise StorageError(f"{source} was saved by a newer affectdyn (format {version}); upgrade to open it.")
