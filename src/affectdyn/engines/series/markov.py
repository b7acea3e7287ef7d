"""The likelihood of a Markov-switching autoregression as a function of one vector, and its maximum."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.series.hamilton import Chain, Smoothed, smooth

# Limits on standardised data. A variance may otherwise shrink onto tied scores, without bound.
LOG_SIGMA_LIMITS = (np.log(1e-3), 3.0)
# A regime this narrow beside the widest, on so few occasions, is a chance alignment of scores.
NARROW, FEW = 0.25, 15
LOGIT_LIMIT = 15.0
TRIAL_STEPS = 12
FINALISTS = 3


class Parts(NamedTuple):
    """Coefficients ``[regime, term]``, log standard deviations, and logits ``[from, to, predictor]``."""

    coefficients: Floats
    log_sigma: Floats
    logits: Floats


@dataclass(frozen=True)
class Likelihood:
    """`places` gives each parameter's position in the vector, or -1 where it is zero.

    Terms are ``[occasion, term]``: a constant first and the `order` lags last. With `about_means` the
    constant's coefficient is a mean, which is also taken from each lag. Logits are against staying.
    """

    terms: Floats
    response: Floats
    predictors: Floats
    restart: Bools
    scored: Bools
    places: tuple[Ints, Ints, Ints]
    order: int
    about_means: bool

    @cached_property
    def digits(self) -> Ints:
        """The regime of each state ``[lag, state]``."""
        regimes, depth = len(self.places[1]), max(self.order * self.about_means, 1)
        return np.indices((regimes,) * (depth + 1)).reshape(depth + 1, -1)[::-1]

    @cached_property
    def _flat_places(self) -> Ints:
        return np.concatenate([place.ravel() for place in self.places]) + 1

    @cached_property
    def _members(self) -> Floats:
        """Whether each state has each regime at each lag: ``[lag, state, regime]``."""
        return np.eye(len(self.places[1]))[self.digits]

    def unpack(self, vector: Floats) -> Parts:
        padded = np.append(vector, 0.0)
        return Parts(*(padded[place] for place in self.places))

    def pack(self, parts: Parts, mean: bool = True) -> Floats:
        """The mean, or else the sum, of the entries that each position stands for."""
        sums = np.bincount(self._flat_places, np.concatenate([part.ravel() for part in parts]))[1:]
        return sums / (np.bincount(self._flat_places)[1:] if mean else 1.0)

    def smoothed(self, parts: Parts) -> tuple[Smoothed, Chain, Floats]:
        """Also returns the inverse of I - P + 1, whose column sums are the stationary distribution."""
        odds = np.exp(np.clip(parts.logits @ self.predictors.T, -30, 30)).transpose(2, 0, 1)
        moves = np.ascontiguousarray(odds / odds.sum(2, keepdims=True))
        starts = self.restart if len(moves) > 1 else slice(None)
        inverse = np.linalg.inv(np.eye(moves.shape[1]) - moves[starts] + 1)
        initial = np.ones(moves.shape[:2])
        initial[starts] = np.maximum(inverse.sum(1), 1e-20)
        chain = Chain(moves, initial, self.restart, self.scored)
        return (
            smooth(self.residuals(parts), self.offsets(parts), np.exp(parts.log_sigma), chain),
            chain,
            inverse,
        )

    def residuals(self, parts: Parts) -> Floats:
        return self.response[:, None] - self.terms @ parts.coefficients.T

    def offsets(self, parts: Parts) -> Floats:
        if not (self.about_means and self.order):
            return np.zeros(self.digits.shape[1])
        phi, means = parts.coefficients[:, -self.order :], parts.coefficients[:, 0]
        return -(phi[self.digits[0]].T * means[self.digits[1:]]).sum(0)

    def loss(self, vector: Floats) -> tuple[float, Floats]:
        """Minus the log-likelihood and its gradient, which is the expected gradient given the regimes."""
        parts = self.unpack(vector)
        expected, chain, inverse = self.smoothed(parts)
        by_coefficient = -expected.by_residual.T @ self.terms
        if self.about_means and self.order:
            phi, means = parts.coefficients[:, -self.order :], parts.coefficients[:, 0]
            by_pair = (self._members[0].T * expected.by_offset) @ self._members[1:]
            by_coefficient[:, -self.order :] -= (by_pair @ means).T
            by_coefficient[:, 0] -= np.einsum("lij,il->j", by_pair, phi)
        by_logit = self._by_logit(expected.pairs, chain, inverse)
        gradient = self.pack(Parts(by_coefficient, expected.by_log_sigma, by_logit), mean=False)
        return -expected.logliks.sum(), -gradient

    def _by_logit(self, pairs: Floats, chain: Chain, inverse: Floats) -> Floats:
        first, starts = pairs[self.restart].sum(2), self.restart if len(chain.moves) > 1 else slice(None)
        if len(chain.moves) == 1:
            first, pairs = first.sum(0, keepdims=True), pairs.sum(0, keepdims=True)
        # The stationary distribution that starts each run depends on the moves too.
        initial = chain.initial[starts]
        pull = (inverse @ (first / initial)[..., None])[:, None, :, 0]
        pairs[starts] += initial[..., None] * pull * chain.moves[starts]
        return (pairs - pairs.sum(2, keepdims=True) * chain.moves).transpose(1, 2, 0) @ self.predictors

    @cached_property
    def limits(self) -> Floats:
        """The lowest and highest value of each position."""
        upper = np.full(self._flat_places.max() + 1, np.inf)
        upper[self.places[2]] = LOGIT_LIMIT
        limits = np.stack([-upper, upper], axis=1)[:-1]
        limits[self.places[1]] = LOG_SIGMA_LIMITS
        return limits

    def climb(self, start: Floats, steps: int) -> OptimizeResult:
        options = {"maxiter": steps, "ftol": 1e-12, "gtol": 1e-5, "maxcor": 20}
        return minimize(self.loss, start, jac=True, method="L-BFGS-B", bounds=self.limits, options=options)

    def collapsed(self, vector: Floats) -> bool:
        parts = self.unpack(vector)
        occasions = self.smoothed(parts)[0].pairs[self.scored].sum((0, 1))
        spurious = (parts.log_sigma < parts.log_sigma.max() + np.log(NARROW)) & (occasions < FEW)
        return bool(spurious.any() or parts.log_sigma.min() < LOG_SIGMA_LIMITS[0] + 1e-3)


def maxima(likelihood: Likelihood, starts: list[Floats]) -> list[OptimizeResult]:
    """Climb a little from every start and fully from the most promising; best first, none collapsed."""
    trials = sorted((likelihood.climb(start, TRIAL_STEPS) for start in starts), key=lambda trial: trial.fun)
    found = []
    for trial in trials:
        top = likelihood.climb(trial.x, 2000)
        if not likelihood.collapsed(top.x):
            found.append(top)
        if len(found) >= max(FINALISTS, len(starts) // 4):
            break
    return sorted(found, key=lambda top: top.fun)


def curvature(likelihood: Likelihood, vector: Floats) -> tuple[Floats, Floats]:
    """The observed information, and each occasion's gradient ``[parameter, occasion]``."""
    step = 1e-5
    steps = step * np.eye(len(vector))
    information = np.array([likelihood.loss(vector + h)[1] - likelihood.loss(vector - h)[1] for h in steps])
    logliks = [likelihood.smoothed(likelihood.unpack(vector + h))[0].logliks for h in [0 * vector, *steps]]
    return (information + information.T) / (4 * step), (np.array(logliks[1:]) - logliks[0]) / step
