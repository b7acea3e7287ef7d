"""Person-level variables as a centred design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.linear.trials import check_distinct
from affectdyn.text import counted, listed, quoted

MOST_LEVELS = 12


@dataclass(frozen=True)
class Traits:
    """`matrix` is a column of ones, then each of `names` less its `mean` and divided by its `unit`.

    It holds 0 where a value is `missing`; the sampler draws those.
    """

    names: tuple[str, ...]
    matrix: Floats
    missing: Bools
    mean: Floats
    unit: Floats


def encode_traits(study: Study, predictors: Sequence[str]) -> Traits:
    """A categorical predictor becomes one indicator for each level after its first."""
    columns: dict[str, Floats] = {}
    for name in predictors:
        trait = study.trait(name)
        if trait.nunique() < 2:
            fault = "is the same for every person" if trait.notna().any() else "has no value for any person"
            raise DataError(f"Predictor {quoted(name)} {fault}; leave it out.")
        if study.is_numeric(name):
            columns[name] = trait.to_numpy(np.float64)
            continue
        levels = trait.cat.categories
        if len(levels) > MOST_LEVELS:
            raise DataError(
                f"Predictor {quoted(name)} has {len(levels)} categories ({listed(map(quoted, levels))}); "
                f"merge them into at most {MOST_LEVELS}, or turn them into numbers."
            )
        columns |= {f"{name}[{x}]": np.where(trait.isna(), np.nan, trait == x) for x in levels[1:]}
    values = np.array(list(columns.values())).reshape(len(columns), len(study.ids)).T
    mean, unit = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    matrix = np.column_stack([np.ones(len(values)), (values - mean) / unit])
    missing = np.isnan(matrix)
    if len(values) > len(columns):  # else there are too few persons, which is the better message
        check_distinct(np.where(missing[:, 1:], mean, values), list(columns), "Predictor")
    return Traits(tuple(columns), np.nan_to_num(matrix), missing, mean, unit)


def check_person_outcomes(study: Study, names: Sequence[str]) -> None:
    for name in names:
        if not study.is_numeric(name) or study.trait(name).nunique() < 3:
            raise DataError(
                f"The person outcome {quoted(name)} must be a score with at least three values; for a group "
                "or a diagnosis, compare the groups by giving it as a predictor."
            )


def notes_on_missing(study: Study, names: Sequence[str]) -> list[str]:
    lacking = {name: [quoted(id) for id, lost in study.trait(name).isna().items() if lost] for name in names}
    return [
        f"{quoted(name)} is missing for {counted(len(who), 'person')} ({listed(who)}); it is estimated "
        "from their scores and other traits, as if missing at random."
        for name, who in lacking.items()
        if who
    ]
