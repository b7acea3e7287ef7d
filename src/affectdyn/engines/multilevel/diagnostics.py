"""Rank-normalised R-hat and bulk effective sample size (Vehtari et al. 2021), for many parameters at once.

They are ArviZ's figures, and tested to be. Importing it would take longer than a typical fit does.
Arrays are (chain, draw, parameter).
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from affectdyn.arrays import Floats


def _split(draws: Floats) -> Floats:
    """(parameter, half chain, draw)."""
    half = draws.shape[1] // 2
    return np.ascontiguousarray(np.concatenate([draws[:, :half], draws[:, -half:]]).transpose(2, 0, 1))


@lru_cache(maxsize=2)
def _scores_of_half_ranks(count: int) -> Floats:
    return ndtri((np.arange(2 * count - 1) / 2 + 1 - 3 / 8) / (count + 1 / 4))


def _normal_scores(chains: Floats) -> Floats:
    """Ties, as after rejected proposals, share their average rank."""
    values = chains.reshape(len(chains), -1)
    order, count = np.argsort(values), values.shape[1]
    ordered, at = np.take_along_axis(values, order, axis=1), np.arange(count)
    rises = np.diff(ordered, prepend=-np.inf, append=np.inf) > 0
    first = np.maximum.accumulate(np.where(rises[:, :-1], at, 0), axis=1)
    last = np.minimum.accumulate(np.where(rises[:, 1:], at, count - 1)[:, ::-1], axis=1)[:, ::-1]
    scores = np.empty_like(values)
    np.put_along_axis(scores, order, _scores_of_half_ranks(count)[first + last], axis=1)
    return scores.reshape(chains.shape)


def _variances(chains: Floats) -> tuple[Floats, Floats]:
    """The variance within chains, and the estimate that also counts the variance between them."""
    n, within = chains.shape[2], chains.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (n - 1) / n + chains.mean(axis=2).var(axis=1, ddof=1)


def _rhat(chains: Floats) -> Floats:
    within, pooled = _variances(chains)
    return np.sqrt(pooled / within)


def _time(chains: Floats) -> Floats:
    """Geyer's initial monotone sequence estimate of the autocorrelation time."""
    _, count, n = chains.shape
    size = 1 << (n + n // 2).bit_length()
    spectrum = np.fft.rfft(chains - chains.mean(axis=2, keepdims=True), size)
    covariance = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1), size)[:, : n // 4 * 2] / n
    within, pooled = _variances(chains)
    correlation = 1 - (within[:, None] - covariance) / pooled[:, None]
    correlation[:, 0] = 1
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1)
    stop = np.minimum((pairs > 0).sum(axis=1), pairs.shape[1] - 1)
    remainder = np.maximum(correlation[np.arange(len(stop)), 2 * stop], 0) * (pairs[:, -1] <= 0)
    return np.maximum(2 * np.maximum(pairs, 0).sum(axis=1) - 1 + remainder, 1 / np.log10(count * n))


@np.errstate(invalid="ignore", divide="ignore")
def autocorrelation_time(draws: Floats) -> Floats:
    """In draws, without ranks; a parameter that never moved gets the length of the chains."""
    return np.nan_to_num(_time(_split(draws)), nan=draws.shape[1])


@np.errstate(invalid="ignore", divide="ignore")
def ess_and_rhat(draws: Floats) -> tuple[Floats, Floats]:
    chains = _split(draws)
    scores = _normal_scores(chains)
    folded = _normal_scores(np.abs(chains - np.median(chains, axis=(1, 2), keepdims=True)))
    return chains[0].size / _time(scores), np.maximum(_rhat(scores), _rhat(folded))
