"""The final regression of a fit, by orthogonalising its columns rather than squaring them."""

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.jit import kernel

# A column that keeps less than this share of its sum of squares is a combination of earlier ones.
DEPENDENT = 1e-24
# Rows summed at once, within the fastest cache.
BLOCK = 512


@kernel
def regress(columns: Floats, k: int) -> tuple[Floats, Floats, int]:
    """Regress the later `columns` on the first `k`, by modified Gram-Schmidt, in place.

    The later columns become residuals and the first `k` become (X'X)^-1 X', each row's influence on
    each coefficient. Returns the coefficients ``[outcome, k]``, the leverages, and the first column
    that depends on earlier ones, or -1.
    """
    size, n = columns.shape
    triangle, leverage = np.zeros((size, k)), np.zeros(n)
    for p in range(k):
        left = removed = 0.0
        for t in range(n):
            left += columns[p, t] ** 2
        for i in range(p):
            removed += triangle[p, i] ** 2
        if not left > DEPENDENT * removed:
            return triangle[k:], leverage, p
        triangle[p, p] = norm = np.sqrt(left)
        for t in range(n):
            columns[p, t] /= norm
            leverage[t] += columns[p, t] ** 2
        for i in range(p + 1, size):
            overlap = 0.0
            for t in range(n):
                overlap += columns[p, t] * columns[i, t]
            for t in range(n):
                columns[i, t] -= overlap * columns[p, t]
            triangle[i, p] = overlap
    for p in range(k - 1, -1, -1):
        for i in range(p + 1, k):
            overlap = triangle[i, p]
            for t in range(n):
                columns[p, t] -= overlap * columns[i, t]
            for outcome in range(k, size):
                triangle[outcome, p] -= overlap * triangle[outcome, i]
        norm = triangle[p, p]
        for t in range(n):
            columns[p, t] /= norm
        for outcome in range(k, size):
            triangle[outcome, p] /= norm
    return triangle[k:], leverage, -1


@kernel
def sandwich(influence: Floats, owner: Ints, errors: Floats) -> Floats:
    """The sum over rows of the outer products of ``influence[i] * errors[owner[i]]``."""
    size, n = influence.shape
    pulls, covariance = np.empty((size, BLOCK)), np.zeros((size, size))
    for start in range(0, n, BLOCK):
        width = min(BLOCK, n - start)
        for i in range(size):
            row, error = influence[i, start:], errors[owner[i], start:]
            for t in range(width):
                pulls[i, t] = row[t] * error[t]
            for j in range(i + 1):
                total = covariance[i, j]
                for t in range(width):
                    total += pulls[i, t] * pulls[j, t]
                covariance[i, j] = covariance[j, i] = total
    return covariance
