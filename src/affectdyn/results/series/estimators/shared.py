"""What the least-squares estimators share: their result, the final regression and its refusals."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.regression import regress
from affectdyn.errors import DataError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import Equation
from affectdyn.results.series.profile import Profile
from affectdyn.text import counted, quoted

REWEIGHTINGS = 200


@dataclass(eq=False)
class EquationFit:
    """The estimates of one equation.

    Attributes
    ----------
    names, estimates
        By outcome, the parameters that have standard errors.
    influence
        ``[parameter, row]``: how far an estimate moves per unit of a row's error.
    residuals
        ``[outcome, row]``.
    thresholds, searched
        The parameters without standard errors, and how many of them came from the data.
    profiles
        Computes the profiles, which a bootstrap does not need.
    bread
        The estimates' covariance per unit of error variance, where `influence` does not give it.
    """

    names: Sequence[Sequence[str]]
    estimates: Floats
    influence: Floats
    leverage: Floats
    residuals: Floats
    regime: Ints
    thresholds: Mapping[str, float] = field(default_factory=dict)
    searched: int = 0
    profiles: Callable[[], dict[str, Profile]] = dict
    notes: tuple[str, ...] = ()
    weights: Floats | None = None
    bread: Floats | None = None


def least_rows(model: SeriesModel, equation: Equation, n: int, extra: int = 0) -> int:
    """The fewest rows of a searched regime: the trimmed share, and more than its own coefficients."""
    own = max(equation.own_widths) + extra
    return max(math.ceil(model.trim * n - 1e-9), own + len(equation.outcomes) + 1)


def membership(regime: Ints, count: int) -> Floats:
    return np.equal(regime, np.arange(count)[:, None], out=np.empty((count, len(regime))))


def design_of(table: Floats, layout: Ints, weights: Floats) -> Floats:
    """A row for each coefficient, its term times the `weights` of its regimes; then the rest of `table`."""
    terms, count = layout.shape[1], max(layout.flat) + 1
    design = np.empty((count + len(table) - terms, table.shape[1]))
    design[count:] = table[terms:]
    filled = set()
    for weight, places in zip(weights, layout.tolist(), strict=True):
        for term, place in zip(table, places, strict=False):
            if place in filled:
                design[place] += term * weight
            elif place >= 0:
                np.multiply(term, weight, out=design[place])
                filled.add(place)
    return design


def least_squares(names: Sequence[Sequence[str]], design: Floats, regime: Ints) -> EquationFit:
    """Regress the outcomes that end `design` on its other rows. Overwrites `design`."""
    k = len(names[0])
    estimates, leverage, dependent = regress(design, k)
    if dependent >= 0:
        raise DataError(
            f"The lags or covariates are collinear: {quoted(names[0][dependent])} cannot be told from the "
            "other coefficients. Lower the order, or drop a covariate that is constant or repeats others."
        )
    return EquationFit(names, estimates, design[:k], leverage, design[k:], regime)


def weighted(names: Sequence[Sequence[str]], design: Floats, regime: Ints, scale: Floats) -> EquationFit:
    """Least squares with each row's error divided by `scale`."""
    fit = least_squares(names, design / scale, regime)
    fit.influence /= scale
    fit.residuals *= scale
    return fit


def regime_scale(residuals: Floats, regime: Ints) -> Floats:
    """The root mean square of each row's regime."""
    variances = np.bincount(regime, residuals**2)[regime] / np.bincount(regime)[regime]
    if not variances.min() > 1e-20 * variances.max():
        raise perfect_fit()
    return np.sqrt(variances)


def regress_regimes(
    names: Sequence[Sequence[str]], design: Floats, regime: Ints, reweight: bool
) -> EquationFit:
    """Least squares; with `reweight`, maximum likelihood for shared coefficients and unequal variances."""
    if not reweight:
        return least_squares(names, design, regime)
    scale = np.ones(len(regime))
    for _ in range(REWEIGHTINGS):
        fit = weighted(names, design, regime, scale)
        before, scale = scale, regime_scale(fit.residuals[0], regime)
        if np.abs(scale / before - 1).max() < 1e-9:
            break
    return fit


def at_regimes(model: SeriesModel, equation: Equation, table: Floats, regime: Ints) -> EquationFit:
    """The fit when each row's regime is given. `table` holds the terms and the outcomes."""
    design = design_of(table, equation.layout, membership(regime, equation.regimes))
    return regress_regimes(equation.names, design, regime, model.regime_variance and equation.pooled)


def with_smooth(
    fit: EquationFit, design: Floats, slopes: Mapping[str, tuple[float, Floats]], by_regime: bool
) -> EquationFit:
    """Add parameters on which the predictions depend smoothly, each with its value and their derivative."""
    scale, jacobian = regime_scale(fit.residuals[0], fit.regime * by_regime), design[:-1]
    for name, (value, slope) in slopes.items():
        names = [[*fit.names[0], name]]
        try:
            joint = weighted(names, np.vstack([jacobian, slope, fit.residuals]), fit.regime, scale)
        except DataError:
            fit.thresholds, fit.searched = {**fit.thresholds, name: value}, fit.searched + 1
            fit.notes += (
                f"Values of {name} near its estimate fit equally well, so it has no standard error.",
            )
            continue
        fit.names, fit.influence, fit.leverage = names, joint.influence, joint.leverage
        fit.estimates, jacobian = np.append(fit.estimates, [[value]], axis=1), np.vstack([jacobian, slope])
    return fit


def known_regimes(equation: Equation, z: Floats, resolution: float) -> Ints:
    return np.searchsorted(equation.known or (), z + resolution, side="right")


def check_regimes(model: SeriesModel, equation: Equation, regime: Ints, extra: int = 0) -> None:
    """Refuse given thresholds or contexts that leave a regime without enough rows."""
    own = np.array(equation.own_widths) + extra
    fewest = np.maximum(
        own + len(equation.outcomes) * (1 + model.regime_variance) * (own > 0), 1 + model.regime_variance
    )
    for j, rows in enumerate(np.bincount(regime, minlength=equation.regimes)):
        if rows < fewest[j]:
            levels = getattr(model, "levels", None)
            regime_name = f"{j + 1} ({quoted(levels[j])})" if levels else j + 1
            raise DataError(
                f"Regime {regime_name} is {'too small' if rows else 'empty'}: "
                f"it has {counted(int(rows), 'usable occasion')} and needs {fewest[j]}. "
                + (
                    "Merge or leave out that level."
                    if levels
                    else "Move the thresholds, or let them be searched."
                )
            )


def no_split(model: SeriesModel, equation: Equation, table: Floats, least: int) -> DataError:
    """Why a search found nothing. Terms that are collinear even without regimes raise their own error."""
    widest = int(equation.widths.argmax())
    used = (equation.layout[widest] >= 0) & (equation.shared | ~equation.shared.any())
    names = [[equation.names[0][place] for place in equation.layout[widest][used]]]
    least_squares(
        names, table[np.append(used, [True] * len(equation.outcomes))], np.zeros(table.shape[1], np.int64)
    )
    return DataError(
        f"No threshold on {quoted(equation.driver)} splits the {table.shape[1]:,} usable occasions into "
        f"{equation.regimes} regimes that each have at least {least} and can be estimated: a regime would be "
        "empty, too small, or hold one repeated score. Use fewer regimes, a lower order or a smaller trim."
    )


def perfect_fit() -> DataError:
    return DataError(
        "The model predicts the scores, or those of one regime, without any error, so their variance cannot "
        "be estimated. Check for a constant stretch or a covariate that repeats the outcome."
    )


def check_effort(effort: float, limit: float, what: str) -> None:
    if effort > limit:
        raise DataError(
            f"{what} would take {effort / limit:.1f} times the work allowed for one fit. Round the threshold "
            "variable to fewer distinct values, raise trim, or use fewer regimes, lags or occasions."
        )


def deviances(costs: Floats, n: int, logarithmic: bool) -> Floats:
    """Twice the loss in log-likelihood against the best of `costs`: sums of squares, or already deviances."""
    if logarithmic:
        return costs - costs.min()
    return n * np.log(costs / costs.min())
