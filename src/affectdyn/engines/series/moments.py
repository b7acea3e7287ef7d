"""Cross-product matrices of sorted rows, and the regressions that they hold.

Matrices are stored as ``[row, column, candidate]`` and only their lower triangle is used, so that
each step of an elimination is one vectorised pass over many candidate splits.
"""

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.jit import kernel

# A pivot below this share of its column's total sum of squares is rounding error.
COLLINEAR = 1e-11


@kernel
def running_moments(
    columns: Floats, centred: Bools, z: Floats, order: Ints, resolution: float
) -> tuple[Floats, Ints]:
    """The cross-products and number of the rows below each cut between distinct values of `z`.

    `order` sorts `z`; values within `resolution` are tied. The first cut has no rows, the last all.
    """
    size, n = columns.shape
    cut_after = np.empty(n, np.uint64)
    counts = np.empty(n + 1, np.int64)
    counts[0] = 0
    cut = 1
    for t in range(n):
        if t > 0 and z[order[t]] - z[order[t - 1]] > resolution:
            cut += 1
        cut_after[t] = cut
        counts[cut] = t + 1
    ranked, products = np.empty((size, n)), np.empty(n)
    prefix = np.empty((size, size, cut + 1))
    for i in range(size):
        centre = 0.0
        if centred[i]:
            for t in range(n):
                centre += columns[i, t]
        for t in range(n):
            ranked[i, t] = columns[i, np.uint64(order[t])] - centre / n
        for j in range(i + 1):
            # Multiplying apart vectorises, and leaves only additions to wait for each other.
            for t in range(n):
                products[t] = ranked[i, t] * ranked[j, t]
            total = prefix[i, j, 0] = 0.0
            for t in range(n):
                total += products[t]
                prefix[i, j, cut_after[t]] = total
    return prefix, counts[: cut + 1]


@kernel
def eliminate(work: Floats, totals: Floats, pivots: int, width: int) -> None:
    """Regress the later columns on the first `pivots`, in place, for the first `width` candidates.

    `totals` holds each column's sum of squares in the whole sample. The trailing block becomes the
    residual cross-products and each pivot its reciprocal; collinear candidates become NaN.
    """
    for p in range(pivots):
        smallest = COLLINEAR * totals[p]
        for b in range(width):
            work[p, p, b] = 1.0 / work[p, p, b] if work[p, p, b] > smallest else np.nan
        for i in range(p + 1, len(totals)):
            for j in range(p + 1, i + 1):
                for b in range(width):
                    work[i, j, b] -= work[i, p, b] * work[j, p, b] * work[p, p, b]


@kernel
def back_substitute(work: Floats) -> Floats:
    """The coefficients ``[column, candidate]`` of the last column, once all others are eliminated."""
    last, width = work.shape[0] - 1, work.shape[2]
    coefficients = np.empty((last, width))
    for p in range(last - 1, -1, -1):
        for b in range(width):
            rest = work[last, p, b]
            for i in range(p + 1, last):
                rest -= work[i, p, b] * coefficients[i, b]
            coefficients[p, b] = rest * work[p, p, b]
    return coefficients


def mirrored(prefix: Floats, counts: Ints) -> tuple[Floats, Ints]:
    """The running moments of the same rows in descending order."""
    full = symmetric(prefix)
    return np.ascontiguousarray(full[..., -1:] - full[..., ::-1]), counts[-1] - counts[::-1]


def symmetric(matrices: Floats) -> Floats:
    lower = np.tri(len(matrices), dtype=bool)[..., None]
    return np.where(lower, matrices, matrices.swapaxes(0, 1))
