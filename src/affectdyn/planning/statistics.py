"""Rates, bias, coverage and width, each with its Monte Carlo standard error."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from affectdyn.planning.experiment import Cell
from affectdyn.planning.ledger import Ledger

_COUNTS = (
    "count(*) AS replications, count(failure) AS failed, sum(unconverged) AS unconverged, "
    "sum(undetermined) AS undetermined, sum(rejected) AS rejections, "
    "min(ess) AS lowest_ess, max(rhat) AS highest_rhat"
)
# An estimate without an interval does not cover the truth.
_MEASURES = {
    "bias": "(estimate - truth)",
    "coverage": "coalesce(truth BETWEEN lower AND upper, 0)",
    "width": "(upper - lower)",
}
RECOVERY = ["parameter", "truth", "estimates", *(name + end for name in _MEASURES for end in ("", "_se"))]


def wilson(events: int, trials: int, level: float = 0.95) -> tuple[float, float]:
    """The score interval of a rate, which stays honest at rates of 0 and 1."""
    z = ndtri((1 + level) / 2)
    centre, margin = events + z * z / 2, z * np.sqrt(events * (1 - events / trials) + z * z / 4)
    lower, upper = np.array([centre - margin, centre + margin]) / (trials + z * z)
    return float(lower) if events else 0.0, float(upper) if events < trials else 1.0


def rejections(ledger: Ledger, cell: Cell, count: int) -> dict[str, Any]:
    """A replication that failed or gave no verdict is one without a finding."""
    row = dict(ledger.select(_COUNTS, cell, count)[0])
    rate, (lower, upper) = row["rejections"] / count, wilson(row["rejections"], count)
    diagnostics = {name: row.pop(name) or np.nan for name in ("lowest_ess", "highest_rhat")}
    row |= {"rejection_rate": rate, "rejection_rate_se": np.sqrt(rate * (1 - rate) / count)}
    return row | {"rejection_rate_lower": lower, "rejection_rate_upper": upper} | diagnostics


def recovery(ledger: Ledger, cell: Cell, count: int) -> pd.DataFrame:
    sums = ", ".join(f"count({x}), avg({x}), avg({x} * {x})" for x in _MEASURES.values())
    found = ledger.select(f"parameter, max(truth), count(*), {sums}", cell, count, "estimates", "parameter")
    rows = []
    for parameter, truth, estimates, *moments in found:
        n, mean, square = np.array(moments, dtype=float).reshape(-1, 3).T
        with np.errstate(invalid="ignore", divide="ignore"):
            error = np.sqrt(np.maximum(square - mean**2, 0) / (n - 1))
        rows.append([parameter, truth, estimates, *np.column_stack([mean, error]).ravel()])
    return pd.DataFrame(rows, columns=RECOVERY)
