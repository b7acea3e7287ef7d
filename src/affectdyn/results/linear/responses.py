"""Impulse responses and long-run levels, with intervals if the parameters are uncertain."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats
from affectdyn.errors import ModelError
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.system import Past, first_state
from affectdyn.models.series.settings import check_choice, check_whole
from affectdyn.text import listed, quoted

LONGEST_HORIZON = 10_000
# Takes a function of the parameters, and gives its standard error and interval as columns.
Uncertain = Callable[[Callable[[Floats], Floats]], Mapping[str, Floats]]


def impulse_table(
    model: LinearModel,
    values: Floats,
    horizon: int,
    shocks: str,
    moderator: float,
    uncertain: Uncertain | None = None,
    inflation: float = 1.0,
) -> pd.DataFrame:
    check_whole("horizon", horizon, 0, LONGEST_HORIZON)
    check_choice("shocks", shocks, ("unit", "orthogonal"))

    def paths(values: Floats) -> Floats:
        by_input, by_noise = model.responses(values, horizon, moderator)
        if shocks == "orthogonal":
            by_noise = by_noise @ np.linalg.cholesky(inflation * model.covariance(values))[..., None, :, :]
        return np.concatenate([by_input, by_noise], axis=-1).swapaxes(-1, -3).reshape(*values.shape[:-1], -1)

    axes = [model.input_names + model.outcomes, model.outcomes, range(horizon + 1)]
    index = pd.MultiIndex.from_product(axes, names=["impulse", "outcome", "horizon"])
    table = pd.DataFrame({"response": paths(values), **(uncertain(paths) if uncertain else {})}, index)
    table.insert(0, "kind", np.where(index.get_level_values(0).isin(model.outcomes), "shock", "input"))
    return table.reset_index()


def levels_of(model: LinearModel, inputs: Mapping[str, float] | None, usual: Floats) -> Floats:
    levels = dict(zip(model.given, usual, strict=True))
    for name in (inputs or {}).keys() - levels.keys():
        raise ModelError(
            f"{quoted(name)} is no input of this model, which has {listed(map(quoted, levels))}."
        )
    return np.array([*(levels | dict(inputs or {})).values()], dtype=float)


def baseline_table(
    model: LinearModel, values: Floats, levels: Floats, uncertain: Uncertain | None = None
) -> pd.DataFrame:
    settled = partial(_settled, model, levels)
    columns = {"baseline": settled(values), **(uncertain(settled) if uncertain else {})}
    return pd.DataFrame(columns, pd.Index(model.outcomes, name="outcome"))


def _settled(model: LinearModel, levels: Floats, values: Floats) -> Floats:
    inputs, moderator = np.split(levels, [len(model.input_names)])
    system = model.system(values)
    state, _ = first_state(system, Past(moderator.sum(), model.steady(inputs, moderator)))
    blocks = state.reshape(*values.shape[:-1], -1, len(model.outcomes))
    return system.level + blocks[..., : system.summed, :].sum(axis=-2)
