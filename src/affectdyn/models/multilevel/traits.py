"""Person-level predictors as a centred design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.text import listed, quoted

MOST_LEVELS = 12


@dataclass(frozen=True)
class Traits:
    """`matrix` is a column of ones, then each of `names` less its `mean` and divided by its `unit`."""

    names: tuple[str, ...]
    matrix: Floats
    mean: Floats
    unit: Floats


def with_known_traits(study: Study, predictors: Sequence[str]) -> Study:
    for name in predictors:
        trait = study.trait(name)
        study = study.without(trait.index[trait.isna()], f"no value of {quoted(name)}")
    return study


def encode_traits(study: Study, predictors: Sequence[str]) -> Traits:
    """A categorical predictor becomes one indicator for each level after its first."""
    columns: dict[str, Floats] = {}
    for name in predictors:
        trait = study.trait(name)
        if trait.nunique() < 2:
            raise DataError(f"Predictor {quoted(name)} is the same for every person; leave it out.")
        if study.is_numeric(name):
            columns[name] = trait.to_numpy(np.float64)
            continue
        levels = trait.cat.categories
        if len(levels) > MOST_LEVELS:
            raise DataError(
                f"Predictor {quoted(name)} has {len(levels)} categories ({listed(map(quoted, levels))}); "
                f"merge them into at most {MOST_LEVELS}, or turn them into numbers."
            )
        columns |= {f"{name}[{level}]": (trait == level).to_numpy(np.float64) for level in levels[1:]}
    values = np.array(list(columns.values())).reshape(len(columns), len(study.ids)).T
    mean, unit = values.mean(axis=0), values.std(axis=0)
    matrix = np.column_stack([np.ones(len(values)), (values - mean) / unit])
    if len(values) > len(columns) and (extra := first_redundant(matrix[:, 1:], list(columns))):
        raise DataError(f"Predictor {quoted(extra)} follows exactly from the ones before it; leave it out.")
    return Traits(tuple(columns), matrix, mean, unit)


def first_redundant(columns: Floats, names: Sequence[str]) -> str | None:
    """The first of these standardised columns that is a linear combination of those before it."""
    products = columns.T @ columns / len(columns)
    for count in range(2, len(names) + 1):
        if np.linalg.eigvalsh(products[:count, :count])[0] < 1e-9:
            return names[count - 1]
    return None
