"""Small studies and one model of every kind, for the tests that hold for all of them."""

from functools import cache

import numpy as np
import pandas as pd

import affectdyn as ad

PAIR = ["y", "p"]
MODELS = {
    "ar": ad.AR("y", order=2, covariates="x"),
    "tar": ad.TAR("y", order=(2, 1), delay=(1, 2)),
    "external": ad.TAR("y", threshold_variable="z", regime_variance=True, covariates="x"),
    "three": ad.TAR("y", regimes=3, difference=True),
    "common": ad.TAR("y", common="lags", regime_variance=True),
    "context": ad.TAR("y", context="place"),
    "equilibrium": ad.TAR("y", equilibrium=True, order=2, covariates="x"),
    "change": ad.ChangePoint("y"),
    "hysteresis": ad.HystereticTAR("y", threshold_variable="z"),
    "logistic": ad.STAR("y", threshold_variable="z"),
    "exponential": ad.STAR("y", transition="exponential"),
    "arma": ad.TARMA("y", threshold_variable="z"),
    "markov": ad.MarkovSwitchingAR("y", regime_variance=True),
    "vector": ad.VectorTAR(PAIR),
    "unequal": ad.VectorTAR(PAIR, regime_variance=True),
    "partners": ad.TARSC(PAIR),
    "ojive": ad.TARSC(PAIR, influence=("ojive", "ojive3")),
    "repair": ad.TARSC(PAIR, influence="bilinear", repair=True, damping=True),
}


def frame(length=240, seed=3, gaps=True):
    """A diary in which `y` switches on `z`, follows a covariate `x` and is followed by a partner `p`."""
    rng = np.random.default_rng(seed)
    y, p, z, x = rng.standard_normal((4, length))
    for t in range(1, length):
        z[t] = 0.8 * z[t - 1] + 0.6 * z[t]
        y[t] = 0.3 * x[t] + (2 + 0.5 * y[t - 1] + y[t] if z[t - 1] > 0 else 0.1 * y[t - 1] + 0.7 * y[t])
        p[t] += 0.3 * p[t - 1] + 0.3 * y[t - 1]
    if gaps:
        y[rng.integers(5, length - 5, 8)] = np.nan
    day, beep = np.divmod(np.arange(length), 20 if gaps else length)
    place = np.where(np.roll(z, 1) > 0, "work", "home")
    return pd.DataFrame({"day": day + 1, "beep": beep + 1, "y": y, "p": p, "z": z, "x": x, "place": place})


@cache
def study(gaps=True):
    return ad.read(frame(gaps=gaps), day="day", beep="beep")


@cache
def fitted(name, gaps=True):
    return MODELS[name].fit(study(gaps))


def series(**columns):
    return ad.Study.from_arrays(columns)
