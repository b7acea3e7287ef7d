"""The tables of a fit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtri, expit, logit, stdtrit

from affectdyn.arrays import Floats
from affectdyn.models.series.equation import Equation
from affectdyn.models.series.settings import check_level
from affectdyn.results.series.process import threshold_names
from affectdyn.results.series.uncertainty import correlation_names

if TYPE_CHECKING:
    from affectdyn.results.series.fit import SeriesFit

Row = tuple[float, float, float, float]


def estimates(fit: "SeriesFit", level: float, robust: bool) -> pd.DataFrame:
    check_level(level)
    solution, rows = fit.solution, dict.fromkeys(fit.parameters, (np.nan,) * 4)
    covariance = solution.covariances[int(robust)]
    for name, variance in zip(solution.names, covariance.diagonal(), strict=True):
        rows[name] = _wald(
            name, fit.parameters[name], np.sqrt(variance), solution.degrees.get(name, np.inf), level
        )
    if fit.model.form != "markov":
        rows |= dict(_spreads(fit, level, robust))
    for name, stretches in confidence_sets(fit, level, robust).items():
        rows[name] = (fit.parameters[name], rows[name][1], stretches[0][0], stretches[-1][1])
    rows = {name: (fit.parameters[name], *row[1:]) for name, row in rows.items()}
    for name, value, slopes in _derived(fit):
        gradient = np.array([slopes.get(other, 0.0) for other in solution.names])
        degrees = min(solution.degrees[other] for other in slopes)
        rows[name] = _wald(name, value, np.sqrt(gradient @ covariance @ gradient), degrees, level)
    if getattr(fit.model, "context", None):
        rows = {name: row for name, row in rows.items() if name not in threshold_names(fit.model)[0]}
    return pd.DataFrame(
        rows.values(), pd.Index(list(rows), name="parameter"), ["estimate", "se", "lower", "upper"]
    )


def _wald(name: str, estimate: float, se: float, degrees: float, level: float) -> Row:
    """An interval that is symmetric on the scale on which the parameter is unbounded."""
    margin = stdtrit(degrees, (1 + level) / 2) * se * np.array([-1, 1])
    with np.errstate(over="ignore"):
        if name.startswith("p(") and name.endswith(")"):
            ends = expit(logit(estimate) + margin / (estimate * (1 - estimate)))
        elif name.rstrip("0123456789") in ("gamma", "sigma"):
            ends = estimate * np.exp(margin / estimate)
        else:
            ends = estimate + margin
    return estimate, se, ends[0], ends[1]


def _spreads(fit: "SeriesFit", level: float, robust: bool) -> Iterator[tuple[str, Row]]:
    """Standard deviations and correlations of the innovations; `robust` does not take them to be normal."""
    model, solution = fit.model, fit.solution
    sigmas = [names for equation in model.equations for names in equation.sigma_names(model.regime_variance)]
    for e, names in enumerate(sigmas):
        for name in dict.fromkeys(names):
            sigma, degrees = fit.parameters[name], solution.degrees[name]
            squares = solution.residuals[np.array(names)[solution.regimes[:, e]] == name, e] ** 2
            degrees *= 2 * squares.mean() ** 2 / squares.var() if robust and np.ptp(squares) > 0 else 1
            lower, upper = sigma * np.sqrt(degrees / chdtri(degrees, [(1 - level) / 2, (1 + level) / 2]))
            yield name, (sigma, sigma / np.sqrt(2 * degrees), lower, upper)
    for pair, names in correlation_names(model).items():
        for name in dict.fromkeys(names):
            r, errors = (
                fit.parameters[name],
                solution.residuals[np.array(names)[solution.regimes[:, 0]] == name][:, pair],
            )
            u, v = (errors / np.sqrt((errors**2).mean(0))).T
            spread = (u * v - r * (u**2 + v**2) / 2).std() / (1 - r**2) if robust else 1.0
            se = spread / np.sqrt(max(len(u) - 3, 1))
            _, _, lower, upper = _wald("", np.arctanh(r), se, np.inf, level)
            yield name, (r, se * (1 - r**2), np.tanh(lower), np.tanh(upper))


def _derived(fit: "SeriesFit") -> Iterator[tuple[str, float, dict[str, float]]]:
    """Quantities that follow from the coefficients, each with its derivatives by them."""
    model, values = fit.model, fit.parameters
    # After a search that maximised their difference, an interval for delta would overstate the evidence.
    if (
        {"phi1", "phi2"} <= set(values)
        and model.n_regimes == 2
        and (model.known or model.form == "equilibrium")
    ):
        yield "delta", values["phi2"] - values["phi1"], {"phi1": -1.0, "phi2": 1.0}
    gottman = "full" not in getattr(model, "influences", ("full",))
    if not (gottman or (model.n_regimes == 1 and len(model.outcomes) == 1)):
        return
    for equation in model.equations:
        prefix, table = equation.prefixes[0], equation.coefficients[0]
        inertias = [f"{prefix}{names[0]}" for (column, _), names in table if column == equation.outcomes[0]]
        means = {f"{prefix}b({x})": float(fit.sample.term(x).mean()) for x in model.inputs} | {
            f"{prefix}intercept": 1.0
        }
        if (rest := 1 - sum(values[name] for name in inertias)) > 0:
            level = sum(values[name] * mean for name, mean in means.items()) / rest
            slopes = {name: mean / rest for name, mean in means.items()} | dict.fromkeys(
                inertias, level / rest
            )
            yield f"{prefix}{'uninfluenced' if gottman else 'mu'}", level, slopes


def confidence_sets(fit: "SeriesFit", level: float, robust: bool) -> dict[str, list[tuple[float, float]]]:
    return {
        name: profile.confidence_set(level, _widening(fit, name) if robust else 1.0)
        for name, profile in fit.profiles.items()
    }


def _widening(fit: "SeriesFit", name: str) -> float:
    """The factor by which unequal variances inflate a threshold's likelihood ratio (Hansen's eta squared).

    It is measured on the rows nearest the threshold on each side; the larger side counts, and at least 1.
    """
    if name in fit.solution.names:
        ordinary, robust = (fit.covariance(kind).loc[name, name] for kind in (False, True))
        return max(robust / ordinary, 1.0)
    e = next(e for e, names in enumerate(threshold_names(fit.model)) if name in names)
    equation = fit.model.equations[min(e, len(fit.model.equations) - 1)]
    below = min(threshold_names(fit.model)[e].index(name), equation.regimes - 2)
    distance = (
        fit.sample.driver(str(equation.driver), fit.delay, fit.model.difference)[0] - fit.parameters[name]
    )
    sigma = fit.process.mixing[fit.solution.regimes[:, e], e]
    squares = fit.solution.residuals[:, e] ** 2 / (sigma**2).sum(1)
    weights, ratios = _jump(fit, equation, below) ** 2, [1.0]
    for side in (distance < 0, distance >= 0):
        reach = np.sort(np.abs(distance[side]))[: round(fit.n ** (2 / 3))].max(initial=0)
        near = weights * (side & (np.abs(distance) <= reach))
        ratios.append(near @ squares / near.sum() if near.any() else 1.0)
    return float(max(ratios))


def _jump(fit: "SeriesFit", equation: Equation, below: int) -> Floats:
    """How far each row's prediction differs between a regime and the next."""
    values = np.array([*(fit.parameters[name] for name in equation.names[0]), 0.0])[equation.layout]
    return (values[below + 1] - values[below]) @ fit.sample.stack(equation.terms)


def occasions(fit: "SeriesFit") -> pd.DataFrame:
    solution, frames = fit.solution, []
    for e, outcome in enumerate(fit.model.outcomes):
        score, residual = fit.sample.term(outcome), solution.residuals[:, e]
        columns = {
            "occasion": fit.rows + 1,
            "outcome": outcome,
            "score": score,
            "predicted": score - residual,
        }
        columns |= {"residual": residual, "regime": solution.regimes[:, e] + 1}
        if driver := fit.model.equations[min(e, len(fit.model.equations) - 1)].driver:
            columns["z"] = fit.sample.driver(driver, fit.delay, fit.model.difference)[0]
        for kind in ("smoothed", "filtered", "weight"):
            columns |= {
                f"{kind}{j + 1}": part
                for j, part in enumerate(solution.weights.get(kind, np.zeros((0, 0))).T)
            }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)
