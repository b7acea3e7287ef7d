"""Markov switching by maximum likelihood, on standardised columns."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.series.hamilton import Chain, forward
from affectdyn.engines.series.markov import LOGIT_LIMIT, Likelihood, Parts, curvature, maxima
from affectdyn.engines.series.starts import starting_points
from affectdyn.errors import DataError
from affectdyn.models.series.sample import Sample
from affectdyn.models.series.settings import several
from affectdyn.models.series.variants import MarkovSwitchingAR
from affectdyn.results.series.estimators import shared
from affectdyn.results.series.solution import Solution
from affectdyn.text import counted, quoted

# Limit on occasions times states, which sets the memory of the filter.
EFFORT = 2e7
# A move that is expected fewer times than this is taken to never happen.
NEVER = 1e-3


class Switching:
    """One model on one sample: its likelihood, and its parameters in the data's units."""

    def __init__(self, model: MarkovSwitchingAR, sample: Sample) -> None:
        self.model, self.sample, self.equation = model, sample, model.equations[0]
        table, length, order = sample.table(self.equation), len(sample.run_start), model.orders[0]
        names = [[self.equation.names[0][place] for place in self.equation.layout[0]]]
        linear = shared.least_squares(names, table.copy(), np.zeros(len(sample.rows), np.int64))
        if not linear.residuals.std() > 1e-9 * table[-1].std():
            raise shared.perfect_fit()
        is_score = np.array([term.column in model.outcomes for term in self.equation.terms] + [True])
        self.spread = np.where(is_score, linear.residuals.std(), np.append(1.0, table[1:].std(1)))
        self.centre = np.where(is_score, table[-1].mean(), np.append(0.0, table[1:].mean(1)))
        # Centring a term whose slope switches would make a common intercept switch too.
        if self.equation.shared[0]:
            self.centre[:-1] *= self.equation.shared
        grid, scored = np.zeros((length, len(table))), np.zeros(length, bool)
        grid[sample.rows], scored[sample.rows] = (table.T - self.centre) / self.spread, True
        predictors = self._predictors()
        places = self._places(predictors.shape[1])
        restart = sample.run_start.copy()
        self.likelihood = Likelihood(
            grid[:, :-1].copy(),
            grid[:, -1].copy(),
            predictors,
            restart,
            scored,
            places,
            order,
            model.about_means,
        )
        if length * self.likelihood.digits.shape[1] > EFFORT:
            raise DataError(
                "The series is too long for a switching mean of this order; use switching='intercept'."
            )

    def _predictors(self) -> Floats:
        """A constant and the standardised transition covariates; an unobserved one is at its mean."""
        columns, delay = several(self.model.transition_covariates), self.model.delays[0]
        self.unseen, self.predictor_centre, self.predictor_spread = 0, np.zeros(0), np.ones(0)
        if not columns:
            return np.ones((1, 1))
        run = self.sample.run_start.cumsum()
        then = np.arange(len(run)) - delay
        values = np.array([self.sample.columns[name][np.maximum(then, 0)] for name in columns]).T
        values[(then < 0) | (run[np.maximum(then, 0)] != run)] = np.nan
        for name, column in zip(columns, values.T, strict=True):
            if len(np.unique(column[~np.isnan(column)])) < 2:
                raise DataError(f"The transition covariate {quoted(name)} is constant or never observed.")
        self.predictor_centre, self.predictor_spread = np.nanmean(values, 0), np.nanstd(values, 0)
        self.unseen = int(np.isnan(values[self.sample.rows]).any(1).sum())
        return np.column_stack(
            [np.ones(len(run)), np.nan_to_num((values - self.predictor_centre) / self.predictor_spread)]
        )

    def _places(self, predictors: int) -> tuple[Ints, Ints, Ints]:
        count, layout = self.model.n_regimes, self.equation.layout
        sigmas = layout.max() + 1 + np.arange(count) * self.model.regime_variance
        logits = np.full((count, count, predictors), -1)
        logits[~np.eye(count, dtype=bool)] = (
            sigmas[-1] + 1 + np.arange(count * (count - 1) * predictors).reshape(-1, predictors)
        )
        return layout, sigmas, logits

    def in_order(self, vector: Floats) -> Floats:
        """The same fit with regimes numbered by the first thing that differs between them."""
        parts, raw = self.likelihood.unpack(vector), self._coefficients(self.likelihood.unpack(vector))
        first = (
            parts.coefficients[:, 0] if not self.equation.shared[0] else raw[:, self.equation.shared.argmin()]
        )
        order = np.lexsort([parts.log_sigma, first])
        return self.likelihood.pack(
            Parts(parts.coefficients[order], parts.log_sigma[order], parts.logits[np.ix_(order, order)])
        )

    def _coefficients(self, parts: Parts) -> Floats:
        raw = parts.coefficients * self.spread[-1] / self.spread[:-1]
        shifted = slice(len(self.centre) - 1 - self.model.orders[0] * self.model.about_means)
        raw[:, 0] += self.centre[-1] - raw[:, shifted] @ self.centre[shifted]
        return raw

    def parameters(self, vector: Floats) -> dict[str, float]:
        parts, model = self.likelihood.unpack(vector), self.model
        raw = self._coefficients(parts)
        named = {self.equation.names[0][place]: raw[at] for at, place in np.ndenumerate(self.equation.layout)}
        named |= zip(
            self.equation.sigma_names(model.regime_variance)[0],
            np.exp(parts.log_sigma) * self.spread[-1],
            strict=True,
        )
        odds = np.exp(parts.logits[..., 0])
        for i, j in permutations(range(model.n_regimes), 2):
            slopes = parts.logits[i, j, 1:] / self.predictor_spread
            first = (
                parts.logits[i, j, 0] - slopes @ self.predictor_centre
                if len(slopes)
                else odds[i, j] / odds[i].sum()
            )
            named |= zip(model.move_names(i, j), [first, *slopes], strict=True)
        return {name: float(value) for name, value in named.items()}

    def maximum(self) -> tuple[Floats, float]:
        tops = maxima(self.likelihood, starting_points(self.likelihood, self.model.starts))
        if not tops:
            raise DataError(
                "A regime's variance shrinks to zero from every start, as happens with tied scores or "
                "too many regimes. Drop regime_variance, or use fewer regimes."
            )
        return self.in_order(tops[0].x), -tops[0].fun - len(self.sample.rows) * np.log(self.spread[-1])


def solve(model: MarkovSwitchingAR, sample: Sample, brief: bool) -> Solution:
    problem = Switching(model, sample)
    vector, loglik = problem.maximum()
    likelihood, rows = problem.likelihood, sample.rows
    parts, parameters = likelihood.unpack(vector), problem.parameters(vector)
    expected, chain, _ = likelihood.smoothed(parts)
    current = np.eye(model.n_regimes)[likelihood.digits[0]]
    smoothed = expected.states[rows] @ current
    residuals = _prediction_errors(likelihood, parts, chain)[rows] * problem.spread[-1]
    solution = Solution(
        parameters, residuals[:, None], smoothed.argmax(1)[:, None], loglik, len(vector), model.delays[0]
    )
    if brief:
        return solution
    never = np.zeros(len(vector) + 1, bool)
    never[likelihood.places[2][expected.pairs.sum(0) < NEVER]] = True
    free = ~never[:-1] & (np.abs(vector) < LOGIT_LIMIT - 1e-6)
    covariances, notes = _covariances(problem, vector, free)
    if problem.unseen:
        notes.append(
            f"On {counted(problem.unseen, 'occasion')} a missing transition covariate was set to its mean."
        )
    if smoothed.sum(0).min() < 5:
        notes.append(
            "One regime holds fewer than five occasions, so it describes outliers rather than a state."
        )
    weights = {
        "smoothed": smoothed,
        "filtered": expected.filtered[rows] @ current,
        "last_state": expected.filtered[rows[-1]],
    }
    return replace(
        solution, names=tuple(parameters), covariances=covariances, weights=weights, notes=tuple(notes)
    )


def _prediction_errors(likelihood: Likelihood, parts: Parts, chain: Chain) -> Floats:
    """Each score less its expectation given the scores before it."""
    residuals, offsets = likelihood.residuals(parts), likelihood.offsets(parts)
    _, predicted, _ = forward(residuals, offsets, np.exp(parts.log_sigma), chain)
    return (predicted * (residuals[:, likelihood.digits[0]] - offsets)).sum(1)


def _covariances(problem: Switching, vector: Floats, free: Bools) -> tuple[Floats, list[str]]:
    """The inverse information and the sandwich, carried to the reported parameters by the delta method."""
    information, gradients = curvature(problem.likelihood, vector)
    information, gradients = information[np.ix_(free, free)], gradients[free]
    if np.linalg.eigvalsh(information)[0] < 1e-6:
        note = "The likelihood is flat at its maximum, so there are no standard errors; use fewer regimes."
        return np.full((2, len(vector), len(vector)), np.nan), [note]

    def reported(point: Floats) -> Floats:
        return np.array(list(problem.parameters(point).values()))

    slopes = (
        np.array([reported(vector + h) - reported(vector - h) for h in 1e-4 * np.eye(len(vector))[free]])
        / 2e-4
    )
    bread = np.linalg.solve(information, slopes)
    covariances = np.array([slopes.T @ bread, bread.T @ gradients @ gradients.T @ bread])
    covariances[:, ~free] = covariances[:, :, ~free] = np.nan
    note = "A move between regimes is estimated as impossible or certain; that has no standard error."
    return covariances, [note] * (not free.all())
