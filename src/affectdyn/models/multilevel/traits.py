"""Person-level predictors as a centred design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.linear.trials import check_distinct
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
    if len(values) > len(columns):  # else there are too few persons, which is the better message
        check_distinct(values, list(columns), "Predictor")
    return Traits(tuple(columns), matrix, mean, unit)
