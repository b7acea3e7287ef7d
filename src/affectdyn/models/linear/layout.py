"""The parameters of a model as one vector, and the matrices that they fill."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints

# The largest decay or spectral radius that a search may reach.
LIMIT = 0.999999


class Parameter(NamedTuple):
    """Its unit is that of the columns `units[0]` over the product of those in `units[1:]`."""

    name: str
    units: tuple[str | None, ...] = ()
    lower: float = -np.inf
    upper: float = np.inf


@dataclass
class Layout:
    """`blocks` holds, for each cell of each matrix, its place in the vector, or -1 where it is always 0."""

    places: dict[Parameter, int] = field(default_factory=dict)
    blocks: dict[str, Ints] = field(default_factory=dict)

    def add(self, block: str, shape: tuple[int, ...], describe: Callable[..., Parameter | None]) -> None:
        """Add a matrix. Cells that `describe` gives the same parameter are tied."""
        self.blocks[block] = np.full(shape, -1)
        for cell in np.ndindex(shape):
            if parameter := describe(*cell):
                self.blocks[block][cell] = self.places.setdefault(parameter, len(self.places))

    def take(self, values: Floats, block: str) -> Floats:
        """The matrix `block` of each vector in ``values[..., parameter]``."""
        places = self.blocks[block]
        return np.where(places < 0, 0.0, values[..., places])

    def put(self, values: Floats, block: str, matrix: Floats) -> None:
        """Undo `take`, in place."""
        places = self.blocks[block]
        matrix = np.broadcast_to(matrix, values.shape[:-1] + places.shape)
        values[..., places[places >= 0]] = matrix[..., places >= 0]

    def among(self, *blocks: str) -> Bools:
        """Which parameters belong to these blocks."""
        found = np.zeros(len(self.places) + 1, dtype=bool)
        for block in self.blocks.keys() & blocks:
            found[self.blocks[block]] = True
        return found[:-1]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.places)

    @cached_property
    def bounds(self) -> Floats:
        return np.array([(parameter.lower, parameter.upper) for parameter in self.places]).T


def companion(lags: Floats) -> Floats:
    """The first-order form of ``lags[..., lag, outcome, outcome]``."""
    *batch, order, d, _ = lags.shape
    matrix = np.zeros((*batch, order * d, order * d))
    matrix[..., :d, :] = side_by_side(lags)
    matrix[..., d:, :-d] = np.eye((order - 1) * d)
    return matrix


def side_by_side(matrices: Floats) -> Floats:
    """``[..., matrix, row, column]`` as one wide matrix."""
    *batch, count, rows, columns = matrices.shape
    return matrices.swapaxes(-3, -2).reshape(*batch, rows, count * columns)


def spectral_radius(lags: Floats) -> Floats:
    """The largest modulus among the roots of ``lags[..., lag, outcome, outcome]``."""
    return np.abs(np.linalg.eigvals(companion(lags))).max(axis=-1)
