"""The standard normal distribution on an interval, for lanes. Nothing underflows, however far out."""

from math import log, pi, sqrt

import numpy as np
from scipy.special import erfcx

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.functions import clip, exp, polynomial
from affectdyn.engines.multilevel.kernels.lanes import Lanes, Mask, where

PEAK = 1 / sqrt(2 * pi)
FAR = 1e6
# Mills' ratio is t p(t) in t = 4 / (4 + x), with a relative error of 1e-9.
_MILLS = tuple(
    np.polynomial.Chebyshev.interpolate(lambda t: erfcx((4 / t - 4) / sqrt(2)) / (2 * PEAK * t), 13, [0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
    .tolist()
)
# Abramowitz and Stegun (1964), 26.2.23, with an error below 5e-4.
_QUANTILE_ABOVE, _QUANTILE_BELOW = (0.010328, 0.802853, 2.515517), (0.001308, 0.189269, 1.432788, 1.0)


@inline
def mills(x: Lanes) -> Lanes:
    """P(Z > x) over the density at x, for x >= 0."""
    t = 4 / (4 + x)
    return t * polynomial(_MILLS, t)


@inline
def _mirrored(lower: Lanes, upper: Lanes) -> tuple[Mask, Lanes, Lanes]:
    """The interval, turned so that its middle is not below zero."""
    lower, upper = clip(lower, -FAR, FAR), clip(upper, -FAR, FAR)
    turned = lower + upper < 0
    return turned, where(turned, -upper, lower), where(turned, -lower, upper)


@inline
def _ends(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """For a mirrored interval: a log unit and, in it, the density at each end and the mass above each."""
    log_unit = where(a > 0, -a * a / 2, 0)
    at_a, at_b = PEAK * exp(-a * a / 2 - log_unit), PEAK * exp(-b * b / 2 - log_unit)
    beyond_a = at_a * mills(abs(a))
    return log_unit, at_a, at_b, where(a > 0, beyond_a, 1 - beyond_a), at_b * mills(b)


@routine
def log_mass(lower: Lanes, upper: Lanes) -> Lanes:
    _, a, b = _mirrored(lower, upper)
    log_unit, _, _, above_a, above_b = _ends(a, b)
    return log_unit + log(above_a - above_b)


@routine
def mean_and_variance(lower: Lanes, upper: Lanes) -> tuple[Lanes, Lanes]:
    turned, a, b = _mirrored(lower, upper)
    _, at_a, at_b, above_a, above_b = _ends(a, b)
    per_mass = 1 / (above_a - above_b)
    mean = (at_a - at_b) * per_mass
    return where(turned, -mean, mean), clip(1 + (a * at_a - b * at_b) * per_mass - mean * mean, 0.0, 1.0)


@routine
def log_mass_and_quantile(lower: Lanes, upper: Lanes, u: Lanes) -> tuple[Lanes, Lanes]:
    turned, a, b = _mirrored(lower, upper)
    log_unit, _, _, above_a, above_b = _ends(a, b)
    above = above_b + where(turned, u, 1 - u) * (above_a - above_b)
    negative = (a < 0) & (above > 0.5)
    t = sqrt(-2 * (log_unit + log(where(negative, 1 - above, above))))
    x = t - polynomial(_QUANTILE_ABOVE, t) / polynomial(_QUANTILE_BELOW, t)
    x = clip(where(negative, -x, x), a, b)
    return log_unit + log(above_a - above_b), where(turned, -x, x)
