"""The parts of a study from plain arrays, cheaply enough to do for every simulated data set."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from affectdyn.arrays import Floats, Ints
from affectdyn.data.cells import spelled
from affectdyn.data.column import Column
from affectdyn.data.grid import Grid, frozen, places_within
from affectdyn.data.numerals import Coding
from affectdyn.data.rows import Rows
from affectdyn.errors import DataError
from affectdyn.text import listed, quoted


def grid_for(
    scores: Mapping[str, ArrayLike],
    offsets: ArrayLike | None,
    run_start: ArrayLike | None,
    ids: Sequence[object] | None,
) -> Grid:
    shapes = {np.shape(values) for values in scores.values()}
    if len(shapes) != 1 or len(shape := shapes.pop()) not in (1, 2) or 0 in shape:
        raise DataError(
            "Scores must be series, or (persons, occasions) matrices, of one shape and not empty."
        )
    size = shape[0] * shape[1] if len(shape) == 2 else shape[0]
    bounds = np.arange(0, size + 1, shape[-1]) if offsets is None else _checked_offsets(offsets, size)
    names = _numbered(len(bounds) - 1) if ids is None else tuple(map(spelled, ids))
    if ids is not None and not len(set(names)) == len(names) == len(bounds) - 1:
        raise DataError(f"ids must name each of the {len(bounds) - 1:,} persons once.")
    fresh = np.zeros(size, dtype=bool) if run_start is None else np.array(run_start, dtype=bool).ravel()
    if len(fresh) != size:
        raise DataError(
            f"run_start has {len(fresh):,} values; it needs one for each of the {size:,} occasions."
        )
    fresh[bounds[:-1]] = True
    return Grid(
        names, bounds, fresh, np.arange(size), places_within(bounds[1:] - bounds[:-1]).astype(np.float64)
    )


def on_grid(grid: Grid, scores: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    """Flat, read-only copies of `scores`."""
    flat = {name: frozen(np.array(values, dtype=np.float64).ravel()) for name, values in scores.items()}
    for name, values in flat.items():
        if len(values) != len(grid.fresh):
            raise DataError(
                f"Column {quoted(name)} has {len(values):,} values; "
                f"it needs one for each of the {len(grid.fresh):,} occasions."
            )
        if np.isinf(values).any():
            where = listed(np.flatnonzero(np.isinf(values)))
            raise DataError(
                f"Column {quoted(name)} is infinite at positions {where}; use NaN for a missing score."
            )
    return flat


def traits_for(grid: Grid, traits: Mapping[str, ArrayLike]) -> dict[str, Column]:
    if not traits:
        return {}
    places = np.arange(len(grid.ids))
    rows = Rows(places, grid.ids, places)
    columns = {}
    for name, values in traits.items():
        if np.shape(values) != places.shape:
            raise DataError(f"Trait {quoted(name)} needs one value for each of the {len(places):,} persons.")
        categorical = isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
        columns[name] = Column(
            name,
            pd.Series(values, copy=True) if categorical else np.array(values),
            rows,
            Coding(trusted=True),
            categorical,
        )
    return columns


def _checked_offsets(offsets: ArrayLike, size: int) -> Ints:
    bounds = np.array(offsets, dtype=np.int64)
    if (
        bounds.ndim != 1
        or len(bounds) < 2
        or bounds[0] != 0
        or bounds[-1] != size
        or (np.diff(bounds) < 1).any()
    ):
        raise DataError(f"offsets must rise from 0 to the number of occasions, {size:,}.")
    return bounds


@lru_cache(maxsize=8)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))
