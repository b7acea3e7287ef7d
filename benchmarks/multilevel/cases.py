"""Simulated studies on which models are compared with NumPyro and JAGS. Only NumPy is needed.

Each is a dict of (person, occasion) arrays. Inertias are far from 1, so the stability limits of the
default prior, which the peers' models leave out, play no part.
"""

import numpy as np

PERSONS, OCCASIONS = 50, 60
TRAIT = np.linspace(-2, 2, PERSONS)


def _series(rng, step):
    level, sigma = rng.normal(15, 2, PERSONS), 2 * np.exp(rng.normal(0, 0.2, PERSONS))
    low, high = rng.normal([[0.2], [0.45]], 0.1, (2, PERSONS))
    path = [sigma * rng.normal(size=PERSONS)]
    for t in range(1, OCCASIONS):
        path.append(step(t, path[-1], low, high, sigma * rng.normal(size=PERSONS)))
    return level[:, None] + np.array(path).T


def censored():
    y = _series(np.random.default_rng(1), lambda t, d, low, high, e: np.where(d < 0, low, high) * d + e)
    return {"y": np.maximum(y, 13.5)}


def events():
    rng = np.random.default_rng(2)
    x, own = 1.0 * (rng.random((PERSONS, OCCASIONS)) < 0.3), rng.normal(0, 0.4, (2, PERSONS))

    def step(t, d, low, high, e):
        return (
            np.where(
                d < 0, low * d + (0.5 + own[0]) * x[:, t], high * d + (1.5 + 0.4 * TRAIT + own[1]) * x[:, t]
            )
            + e
        )

    return {"y": _series(rng, step), "x": x, "trait": TRAIT}


def external():
    rng = np.random.default_rng(3)
    x, tau = rng.integers(1, 8, (PERSONS, OCCASIONS)).astype(float), rng.normal(4.2, 0.8, PERSONS)

    def step(t, d, low, high, e):
        return np.where(x[:, t - 1] < tau, low * d + e, 1.5 + high * d + 1.3 * e)

    return {"y": _series(rng, step), "x": x}


def discounting():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(3, PERSONS, 150))
    decay, trace = 1 / (1 + np.exp(-rng.normal(0.4 + 0.2 * TRAIT, 0.6))), np.zeros(PERSONS)
    y, weights = np.empty((PERSONS, 150)), rng.normal([[4], [3], [6]], 1.5, (3, PERSONS))
    for t in range(150):
        trace = decay * trace + (weights * x[..., t]).sum(axis=0)
        y[:, t] = trace
    y += rng.normal(50, 10, (PERSONS, 1)) + 10 * np.exp(rng.normal(0, 0.3, (PERSONS, 1))) * rng.normal(
        size=y.shape
    )
    y[:, np.arange(150) % 3 < 2] = np.nan
    return {"y": y, "cr": x[0], "ev": x[1], "rpe": x[2], "trait": TRAIT}


def smooth():
    def step(t, d, low, high, e):
        return (low - 0.2 + (0.2 + high - low) / (1 + np.exp(-1.5 * d))) * d + e

    return {"y": _series(np.random.default_rng(5), step)}


def continuous():
    rng = np.random.default_rng(6)
    gaps, half_life = rng.uniform(0.3, 3, (PERSONS, OCCASIONS)), 1.5 * np.exp(rng.normal(0, 0.4, PERSONS))
    kept = 0.5 ** (gaps.T / half_life)
    y = _series(rng, lambda t, d, low, high, e: kept[t] * d + np.sqrt(1 - kept[t] ** 2) * e)
    return {"y": y, "hours": gaps.cumsum(axis=1)}


CASES = {each.__name__: each for each in (censored, events, external, discounting, smooth, continuous)}
# The same models in affectdyn: the class, and its keywords.
MODELS = {
    "censored": ("MultilevelTAR", {}),
    "events": ("MultilevelTAR", {"regime_covariates": ["x"], "predictors": ["trait"], "preset": "classic"}),
    "external": ("MultilevelTAR", {"threshold_variable": "x", "intercepts": True, "regime_variance": True}),
    "discounting": ("MultilevelDiscounting", {"inputs": ["cr", "ev", "rpe"], "predictors": ["trait"]}),
    "smooth": ("MultilevelSTAR", {}),
    "continuous": ("MultilevelOU", {}),
}


def in_affectdyn(name):
    import affectdyn as ad

    columns, (kind, keywords) = CASES[name](), MODELS[name]
    if "hours" in columns:
        import pandas as pd

        times = pd.Timestamp("2024-01-01") + pd.to_timedelta(columns["hours"].ravel(), "h")
        frame = pd.DataFrame(
            {"id": np.repeat(range(PERSONS), OCCASIONS), "time": times, "y": columns["y"].ravel()}
        )
        return getattr(ad, kind)("y", **keywords), ad.read(frame, id="id", time="time")
    traits = {"trait": columns.pop("trait")} if "trait" in columns else None
    return getattr(ad, kind)("y", **keywords), ad.Study.from_arrays(columns, traits=traits)
