"""Every admissible split tried with a separate regression. Shares no code with the product."""

from itertools import combinations, combinations_with_replacement

import numpy as np


def lagged(values, lag, run_start):
    run = np.cumsum(run_start)
    return np.array(
        [values[t - lag] if t >= lag and run[t - lag] == run[t] else np.nan for t in range(len(run))]
    )


def complete_rows(*arrays):
    keep = np.isfinite(np.column_stack(arrays)).all(1)
    return [array[keep] for array in arrays]


def deviance(x, y, regime, by_regime):
    """The least sum of n log det(covariance); infinite without a unique fit."""
    if np.linalg.matrix_rank(x, tol=1e-6) < x.shape[1]:
        return np.inf
    y, weights, value = y.reshape(len(y), -1), np.ones(len(y)), np.inf
    groups = [regime == j for j in np.unique(regime)] if by_regime else [np.ones(len(y), bool)]
    for _ in range(500):
        errors = y - x @ np.linalg.lstsq(x * weights[:, None], y * weights[:, None])[0]
        covariances = [errors[rows].T @ errors[rows] / rows.sum() for rows in groups]
        if min(np.linalg.eigvalsh(matrix)[0] for matrix in covariances) < 1e-10:
            return np.inf
        before, value = (
            value,
            sum(rows.sum() * np.log(np.linalg.det(c)) for rows, c in zip(groups, covariances, strict=True)),
        )
        if not by_regime or before - value < 1e-11:
            break
        for rows, matrix in zip(groups, covariances, strict=True):
            weights[rows] = matrix[0, 0] ** -0.5
    return value


def threshold_regimes(z, regimes, least):
    z = z.round(9)
    for cuts in combinations(np.unique(z)[1:], regimes - 1):
        regime = np.searchsorted(cuts, z, side="right")
        if np.bincount(regime, minlength=regimes).min() >= least:
            yield regime


def hysteretic_regimes(z, seen, least):
    """`z` is the whole threshold variable with its gaps, and row i goes by its occasion ``seen[i]``."""
    known = z[: seen[-1] + 1][~np.isnan(z[: seen[-1] + 1])]
    cuts = [cut for cut in np.unique(known) if min((known < cut).sum(), (known >= cut).sum()) >= least]
    for low, high in combinations_with_replacement(cuts, 2):
        for state in 0, 1:
            states = [state := 0 if value < low else 1 if value >= high else state for value in z]
            regime = np.array(states)[seen]
            if np.bincount(regime, minlength=2).min() >= least:
                yield regime


def switching(own, regime, shared=()):
    """The design in which regime j has the columns ``own[j]``."""
    return np.column_stack(
        [column * (regime == j) for j, columns in enumerate(own) for column in columns] + list(shared)
    )


def best(partitions, own, y, shared=(), by_regime=False):
    return min((deviance(switching(own, r, shared), y, r, by_regime) for r in partitions), default=np.inf)
