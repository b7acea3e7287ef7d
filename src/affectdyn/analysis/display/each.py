"""Separate fits, described across persons."""

import pandas as pd

from affectdyn.results.series.each import EachFit


def estimates(each: EachFit) -> pd.DataFrame:
    """The rows of `tidy` for the persons with a fit."""
    return each.tidy().dropna(subset="parameter").drop(columns="reason")


def quartiles(table: pd.DataFrame) -> pd.DataFrame:
    """By parameter of `estimates`: how many persons have it, and how it spreads over them."""
    by_name = table.groupby("parameter", sort=False)["estimate"]
    shares = {"lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75}
    return pd.DataFrame({"persons": by_name.count()} | {k: by_name.quantile(q) for k, q in shares.items()})


def responses(each: EachFit, horizon: int) -> pd.DataFrame:
    """Linear models' impulse responses: a row for each impulse, outcome and lag, and a column a person."""
    keys = ["kind", "impulse", "outcome", "horizon"]
    found = {}
    for id, fit in each.items():
        process, usual = fit.process, fit.design.past.moderator  # type: ignore[attr-defined]
        found[id] = process.impulse_responses(horizon, moderator=usual).set_index(keys)["response"]  # type: ignore[attr-defined]
    return pd.DataFrame(found)
