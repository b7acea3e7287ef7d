"""A model and the values of its parameters, as arrays that can be simulated."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.series import paths
from affectdyn.engines.series.paths import Process
from affectdyn.errors import ModelError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.dyads import TARSC
from affectdyn.models.series.settings import check_thresholds, several
from affectdyn.models.series.variants import TARMA, MarkovSwitchingAR
from affectdyn.results.series.uncertainty import correlation_names
from affectdyn.text import listed, quoted

_RULES = {
    "hysteresis": paths.HYSTERESIS,
    "logistic": paths.LOGISTIC,
    "exponential": paths.EXPONENTIAL,
    "markov": paths.MARKOV,
}


class _Values:
    """Parameter values that remember which names were asked for."""

    def __init__(self, given: Mapping[str, float]) -> None:
        self.given, self.asked = given, dict[str, None]()

    def __call__(self, name: str | None) -> float:
        if name is None:
            return 0.0
        self.asked[name] = None
        return float(self.given.get(name, np.nan))

    def check(self) -> None:
        wrong = [f"{quoted(name)} is missing" for name in self.asked if not np.isfinite(self(name))]
        wrong += [f"{quoted(name)} is unknown" for name in self.given if name not in self.asked]
        if wrong:
            raise ModelError(f"{listed(wrong)}. This model's parameters are {listed(self.asked, limit=100)}.")


def threshold_names(model: SeriesModel) -> list[tuple[str, ...]]:
    """For each outcome, the thresholds that pick its regime."""
    if model.form == "hysteresis":
        return [("tau1", "tau2")]
    return [equation.threshold_names for equation in model.equations for _ in equation.outcomes]


def process_of(
    model: SeriesModel, parameters: Mapping[str, float], delay: int, columns: Mapping[str, Floats]
) -> Process:
    """`columns` holds the covariates, which the equilibrium form takes from their means."""
    known = {
        name: at
        for names in threshold_names(model)
        for name, at in zip(names, model.known or (), strict=False)
    }
    value = _Values({**known, **parameters})
    thresholds = np.full((len(model.outcomes), max(map(len, threshold_names(model)))), np.inf)
    for row, names in zip(thresholds, threshold_names(model), strict=True):
        row[: len(names)] = [value(name) for name in names]
    intercepts, lags, effects = _linear_parts(model, value)
    levels = np.full_like(intercepts, thresholds[0, 0] if model.form == "equilibrium" else 0.0)
    if model.form == "equilibrium":
        intercepts -= effects @ [np.nanmean(columns[name]) for name in model.inputs]
    if isinstance(model, MarkovSwitchingAR) and model.about_means:
        levels, intercepts = intercepts, levels
    drivers = [equation.driver for equation in model.equations for _ in equation.outcomes]
    moving = [[value(name) for name in lag] for lag in model.moving_names] if isinstance(model, TARMA) else []
    sigma, correlations = _innovations(model, value)
    bends, logits = _bends(model, value), _logits(model, value)
    steepness = value("gamma" if model.form in ("logistic", "exponential") else None)
    value.check()
    for row in thresholds:
        check_thresholds(row[row < np.inf].tolist(), tied=True)
    return Process(
        *(levels, intercepts, lags, effects),
        moving=np.array(moving).reshape(-1, model.n_regimes).T.copy(),
        mixing=_mixing(sigma, correlations),
        bends=bends,
        rule=_RULES.get(model.form, paths.THRESHOLD if model.driver else paths.HELD),
        sources=np.array([model.outcomes.index(z) if z in model.outcomes else -1 for z in drivers]),
        delay=delay,
        difference=model.difference and model.driver is not None,
        thresholds=thresholds,
        steepness=steepness,
        logits=logits,
    )


def _linear_parts(model: SeriesModel, value: _Values) -> tuple[Floats, Floats, Floats]:
    shape = (len(model.outcomes), model.n_regimes)
    order = max(term.lag for equation in model.equations for term in equation.terms)
    intercepts, lags = np.zeros(shape), np.zeros((*shape, order, shape[0]))
    effects = np.zeros((*shape, len(model.inputs)))
    tables = [
        pair
        for equation in model.equations
        for pair in zip(equation.prefixes, equation.coefficients, strict=True)
    ]
    for e, (prefix, table) in enumerate(tables):
        for (column, lag), names in table:
            values = [value(name and prefix + name) for name in names]
            if column is None:
                intercepts[e, : len(values)] += values
            elif lag:
                lags[e, : len(values), lag - 1, model.outcomes.index(column)] = values
            else:
                effects[e, : len(values), model.inputs.index(column)] = values
    return intercepts, lags, effects


def _innovations(model: SeriesModel, value: _Values) -> tuple[Floats, Floats]:
    """Standard deviations ``[regime, outcome]`` and correlations ``[regime, outcome, outcome]``."""
    sigma = np.ones((model.n_regimes, len(model.outcomes)))
    by_outcome = [
        names for equation in model.equations for names in equation.sigma_names(model.regime_variance)
    ]
    for e, names in enumerate(by_outcome):
        sigma[: len(names), e] = [value(name) for name in names]
    correlations = np.tile(np.eye(len(model.outcomes)), (model.n_regimes, 1, 1))
    for (e, f), names in correlation_names(model).items():
        correlations[:, e, f] = correlations[:, f, e] = [value(name) for name in names]
    return sigma, correlations


def _mixing(sigma: Floats, correlations: Floats) -> Floats:
    if sigma.min() <= 0 or np.linalg.eigvalsh(correlations).min() <= 0:
        raise ModelError(
            "Each sigma must be positive, and the correlations must form a positive definite matrix."
        )
    return np.ascontiguousarray(sigma[..., None] * np.linalg.cholesky(correlations))


def _bends(model: SeriesModel, value: _Values) -> Floats:
    if not (isinstance(model, TARSC) and model.bends):
        return np.zeros((0, 4))
    names = [(kind, f"{k}{kind}") for kind in ("repair", "damping") for k in ("", "k_")]
    return np.array(
        [
            [value(f"{who}.{name}" if kind in model.bends else None) for kind, name in names]
            for who in model.outcomes
        ]
    )


def _logits(model: SeriesModel, value: _Values) -> Floats:
    logits = np.zeros((model.n_regimes, model.n_regimes, 1 + len(model.inputs)))
    if not isinstance(model, MarkovSwitchingAR):
        return logits
    places = [0, *(1 + model.inputs.index(column) for column in several(model.transition_covariates))]
    for i, j in permutations(range(model.n_regimes), 2):
        logits[i, j, places] = [value(name) for name in model.move_names(i, j)]
    if len(places) == 1:
        moves = logits[..., 0] + np.diag(1 - logits[..., 0].sum(1))
        if (moves < 0).any():
            raise ModelError(
                "The probabilities of leaving a regime must be positive and add up to at most 1."
            )
        log_moves = np.log(np.maximum(moves, 1e-12))
        logits[..., 0] = log_moves - log_moves.diagonal()[:, None]
    return logits
