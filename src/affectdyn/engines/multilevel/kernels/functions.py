"""Elementary functions and small linear algebra, for plain numbers and for lanes alike."""

import math
from typing import Any

from numba.extending import overload

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.lanes import (
    Lanes,
    bits_of,
    from_bits,
    lanes,
    nearest,
    to_lanes,
    to_words,
    where,
)

LOG_2 = math.log(2)
# Taylor coefficients, highest power first. On the reduced ranges below they err by about 1e-13.
_EXP = tuple(1 / math.factorial(n) for n in range(10, -1, -1))
_ATANH = tuple(1 / n for n in range(15, 0, -2))
_SINE = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(17, 0, -2))


@inline
def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return where(x < low, low, where(x > high, high, x))


@inline
def polynomial(coefficients: Any, x: Lanes) -> Lanes:
    value = coefficients[0] * x + coefficients[1]
    for n in range(2, len(coefficients)):
        value = value * x + coefficients[n]
    return value


@inline
def exp(x: Lanes) -> Lanes:
    """exp(x) = 2^n exp(x - n log 2). It saturates at |x| = 300, where squares still cannot overflow."""
    x = clip(x, -300.0, 300.0)
    n = nearest(x * (1 / LOG_2))
    return polynomial(_EXP, x - n * LOG_2) * from_bits(to_words(n + 1023) << 52)


@inline
def _log(x: Lanes) -> Lanes:
    """log(2^n m) = n log 2 + 2 atanh((m - 1) / (m + 1)) with m near 1; NaN unless 0 < x < inf."""
    n = to_lanes((bits_of(x * math.sqrt(2)) >> 52) + -1023)
    m = x * from_bits(to_words(1023 - n) << 52)
    s = (m - 1) / (m + 1)
    value = n * LOG_2 + 2 * s * polynomial(_ATANH, s * s)
    return where((x > 0) & (x < 1e307), value, math.nan)


@inline
def sine(x: Lanes) -> Lanes:
    """sin(x) for |x| <= pi / 2."""
    return x * polynomial(_SINE, x * x)


@overload(math.log, strict=False, jit_options={"forceinline": True})
def _log_of_lanes(x: Any) -> Any:
    return (lambda x: _log(x)) if x == lanes else None


@routine
def factor(matrix: Any, n: int) -> Any:
    """Overwrite the lower triangle with its Cholesky factor L, and return 1 / det L.

    The diagonal holds 1 / L[i, i], which spares the solvers their divisions.
    """
    inverse_determinant = 1.0
    for i in range(n):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = rest * matrix[j, j] if j < i else 1 / math.sqrt(rest)
        inverse_determinant *= matrix[i, i]
    return inverse_determinant


@inline
def solve_lower(lower: Any, x: Any, n: int) -> None:
    """x <- inverse(L) x."""
    for i in range(n):
        rest = x[i]
        for k in range(i):
            rest -= lower[i, k] * x[k]
        x[i] = rest * lower[i, i]


@inline
def solve_upper(lower: Any, x: Any, n: int) -> None:
    """x <- inverse(L') x."""
    for i in range(n - 1, -1, -1):
        rest = x[i]
        for k in range(i + 1, n):
            rest -= lower[k, i] * x[k]
        x[i] = rest * lower[i, i]


@inline
def copy(source: Any, target: Any) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inline
def copy_where(chosen: Any, source: Any, target: Any) -> None:
    for i in range(len(source)):
        target[i] = where(chosen, source[i], target[i])
