"""From discounting models to the VARMAX and back (Vanhasbroeck, Loossens and Tuerlinckx 2024).

Multiplying a discounting model by a lag polynomial that annihilates all its decays leaves a finite number
of lagged inputs and noise terms. Two models started at rest are the same if their responses are.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.errors import ModelError
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.discounting import DECAYS, RESIDUALS, WEIGHTS, Discounting
from affectdyn.models.linear.layout import companion, spectral_radius
from affectdyn.models.linear.varmax import VARMAX

# Responses are equal if they differ by less than this share of their size.
EXACT = 1e-9
MATCHES = 10


def to_varmax(model: Discounting, values: Floats) -> tuple[VARMAX, Floats]:
    """The VARMAX, started at rest, with the same predictions and likelihood."""
    lags = annihilator(model, values)
    varmax = containing_varmax(model, len(lags))
    converted = as_varmax(model, values, varmax, lags)
    if model.is_coupled and not (np.abs(lags).max() < 100 and _alike(model, values, varmax, converted)):
        # Two full decays whose difference is singular need their characteristic polynomials.
        polynomial = np.poly(np.linalg.eigvals(model.decays(values)).ravel()).real
        lags = -polynomial[1:, None, None] * np.eye(len(model.outcomes))
        varmax = containing_varmax(model, len(lags))
        converted = as_varmax(model, values, varmax, lags)
    return varmax, converted


def containing_varmax(model: Discounting, order: int) -> VARMAX:
    input_lags = order - (model.weights != "quasi-hyperbolic")
    return VARMAX(
        model.outcome,
        inputs=model.inputs,
        order=order,
        ma_order=order if model.residuals == "white" else input_lags,
        input_lags=input_lags,
        start="rest",
        missing_inputs=model.missing_inputs,
    )


def annihilator(model: Discounting, values: Floats) -> Floats:
    """``A[..., lag]`` with ``G^p = A[0] G^(p-1) + ... + A[p-1]`` for each of the model's p decays G."""
    decays = np.moveaxis(model.decays(values), -3, 0)
    if model.is_coupled and len(decays) == 2:
        g, n = decays
        first = g + n + (g @ n - n @ g) @ np.linalg.pinv(g - n)
        return np.stack([first, g @ g - first @ g], axis=-3)
    polynomial = [np.broadcast_to(np.eye(len(model.outcomes)), decays[0].shape)]
    for decay in decays:
        zero = np.zeros(decay.shape)
        polynomial = [a - b @ decay for a, b in zip([*polynomial, zero], [zero, *polynomial], strict=True)]
    return -np.stack(polynomial[1:], axis=-3)


def as_varmax(model: Discounting, values: Floats, varmax: VARMAX, lags: Floats) -> Floats:
    """The parameters of `varmax`, given its autoregressive `lags`."""
    responses = np.concatenate(model.responses(values, varmax.order), axis=-1)
    left, k = responses.copy(), len(model.input_names)
    for lag in range(varmax.order):
        left[..., lag + 1 :, :, :] -= lags[..., lag, None, :, :] @ responses[..., : -lag - 1, :, :]
    converted = _with_shared(model, values, varmax)
    weights, moving = left[..., : varmax.input_lags + 1, :, :k], left[..., 1 : varmax.ma_order + 1, :, k:]
    for block, matrices in ("ar", lags), ("b", weights), ("ma", moving):
        varmax.layout.put(converted, block, matrices[..., None, :, :, :])
    return converted


def to_discounting(varmax: VARMAX, values: Floats) -> tuple[Discounting, Floats]:
    """The simplest discounting model that equals this VARMAX. Raises `ModelError` if there is none."""
    if varmax.start != "rest":
        raise _refusal(f'it has a {varmax.start} start, where a discounting model needs start="rest"')
    if varmax.moderator is not None or not varmax.input_names:
        raise _refusal("it has no inputs" if varmax.moderator is None else "its coefficients are moderated")
    for model in forms(varmax):
        for candidate in _recovered(varmax, values, model):
            candidate = candidate.clip(*model.layout.bounds)
            stable = spectral_radius(model.decays(candidate)[:, None]).max() < 1
            if stable and _alike(model, candidate, varmax, values):
                return model, model.ordered(candidate)
    raise _refusal(_obstacle(varmax, values))


def forms(like: LinearModel) -> list[Discounting]:
    """Every form of discounting for these outcomes and inputs, from few parameters to many."""
    basic = Discounting(like.outcome, inputs=like.inputs, missing_inputs=like.missing_inputs)
    decays = DECAYS if len(like.outcomes) > 1 else (basic.decay,)
    found = [
        replace(basic, weights=w, decay=g, residuals=r) for w, g, r in product(WEIGHTS, decays, RESIDUALS)
    ]
    if len(like.input_names) > 1:
        found += [replace(basic, decay=g, decay_per_input=True) for g in decays if g != "full"]
    return sorted(found, key=lambda model: len(model.layout.names))


def _recovered(varmax: VARMAX, values: Floats, model: Discounting) -> Iterator[Floats]:
    """The parameters that `model` would have if it were this VARMAX."""
    by_input, by_noise = varmax.responses(values, 1)
    now, later = by_input
    if model.residuals == "discounted":
        now, later = np.concatenate([by_input, by_noise], axis=-1)
    for decays in _decays(varmax, values, model, by_input):
        found = _with_shared(varmax, values, model)
        model.layout.put(found, "b", by_input[0])
        for block, decay in zip(model.decay_blocks, decays, strict=True):
            model.layout.put(found, block, decay)
        if model.weights != "exponential":
            # The response at lag 1 is linear in the shares.
            places = np.unique(model.layout.blocks["share"])
            tried = np.tile(found, (len(places) + 1, 1))
            tried[np.arange(1, len(tried)), places] = 1.0
            first_lag = np.concatenate(model.responses(tried, 1), axis=-1)[:, 1, :, : now.shape[1]]
            slopes = (first_lag[1:] - first_lag[0]).reshape(len(places), -1).T
            found[places] = np.linalg.lstsq(slopes, (later - first_lag[0]).ravel())[0]
        yield found
    if model.is_coupled and model.weights == "double-exponential" and varmax.order > 1:
        yield from _matched(varmax, values, model)


def _matched(varmax: VARMAX, values: Floats, model: Discounting) -> Iterator[Floats]:
    """Full decays that share a root or a direction do not show in the eigenpairs, so they are searched."""
    from scipy.optimize import least_squares

    found, rng = _with_shared(varmax, values, model), np.random.default_rng(0)
    model.layout.put(found, "b", varmax.responses(values, 0)[0][0])
    free, horizon = model.layout.among(*model.decay_blocks, "share"), 4 * len(model.outcomes)
    wanted = _scaled(varmax, values, horizon)
    if model.residuals == "white" and np.abs(wanted[1:, :, len(model.input_names) :]).max() > EXACT:
        return

    def misfit(tried: Floats) -> Floats:
        found[free] = tried
        return (_scaled(model, found, horizon) - wanted).ravel()

    for start in rng.uniform(0, 1 / len(model.outcomes), (MATCHES, free.sum())):
        found[free] = least_squares(misfit, start, xtol=1e-15, ftol=1e-12, gtol=None, max_nfev=60).x
        yield found


def _decays(varmax: VARMAX, values: Floats, model: Discounting, by_input: Floats) -> Iterator[list[Floats]]:
    lags, d = varmax.coefficients(values, "ar"), len(model.outcomes)
    if model.decay_per_input or (model.weights == "exponential" and not model.is_coupled):
        now, later = by_input
        if not model.decay_per_input:
            now, later = (now * now).sum(axis=1, keepdims=True), (now * later).sum(axis=1, keepdims=True)
        yield [np.diag(ratio) for ratio in np.divide(later, now, out=0 * now, where=now != 0).T]
    if model.decay_per_input or not len(lags):
        return
    if model.weights != "double-exponential":
        yield [lags[0]]
    elif len(lags) == 2 and d <= 5:
        # Each decay is made of half of the companion matrix's eigenpairs.
        roots, vectors = np.linalg.eig(companion(lags))
        for half in combinations(range(1, 2 * d), d):
            halves = list(half), [i for i in range(2 * d) if i not in half]
            yield [(vectors[d:, h] * roots[h] @ np.linalg.pinv(vectors[d:, h])).real for h in halves]


def _with_shared(source: LinearModel, values: Floats, target: LinearModel) -> Floats:
    found = np.zeros((*values.shape[:-1], len(target.layout.names)))
    for block in "alpha", "sigma", "cor":
        target.layout.put(found, block, source.layout.take(values, block))
    return found


def _alike(model: Discounting, values: Floats, varmax: VARMAX, converted: Floats) -> bool:
    """Recursions that agree for as many lags as they have states together agree for ever."""
    states = len(model.decay_blocks) + 2 + varmax.order + max(varmax.ma_order, varmax.input_lags)
    horizon = states * len(model.outcomes)
    ours, theirs = _scaled(model, values, horizon), _scaled(varmax, converted, horizon)
    return bool((np.abs(ours - theirs) <= EXACT * np.abs(theirs).max(axis=(0, 1))).all())


def _scaled(model: LinearModel, values: Floats, horizon: int) -> Floats:
    """The responses to inputs and to one SD of noise, in each outcome's SD."""
    by_input, by_noise = model.responses(values, horizon)
    sigma = model.layout.take(values, "sigma")
    return np.concatenate([by_input, by_noise * sigma], axis=-1) / sigma[:, None]


def _obstacle(varmax: VARMAX, values: Floats) -> str:
    ar, ma = (varmax.coefficients(values, block) for block in ("ar", "ma"))
    if varmax.order == 1 and ar.min() < 0:
        return f"an autoregressive coefficient is negative ({ar.min():.3g}), which a decay cannot be"
    if varmax.order == varmax.ma_order and ma.any() and (gap := np.abs(ar + ma).max()) > EXACT:
        return (
            f"its noise neither vanishes (ma = -ar, missed by {gap:.3g}) nor fades as the inputs do. Whether "
            "that is chance is a question for the discounting fit's test_restriction()"
        )
    return "its responses to inputs and noise follow none of the forms of discounting"


def _refusal(reason: str) -> ModelError:
    return ModelError(f"This VARMAX is not a discounting model: {reason}.")
