"""Populations and a cheap analysis that the planning tests share."""

import affectdyn as ad

THRESHOLD = {"tau": 15, "sd(tau)": 2, "phi1": 0.2, "phi2": 0.5, "sd(phi1)": 0.1, "sd(phi2)": 0.1, "sigma": 2}
TAR = ad.Population(ad.MultilevelTAR("y"), THRESHOLD)
AR = ad.Population(ad.MultilevelAR("y"), {"mu": 3, "phi": 0.6, "sigma": 0.8})
QUICK = ad.Analysis(ad.MultilevelTAR("y"), test="interval", chains=1, warmup=100, draws=100)

# With no lags this is a regression, whose t test has a known power and exact coverage.
REGRESSION = ad.Population(ad.AR("y", order=0, covariates="x"), {"intercept": 1, "b(x)": 0.4, "sigma": 1})
SLOPE = ad.Analysis(REGRESSION.model, of="b(x)")


def power(population=REGRESSION, design=None, analysis=SLOPE, **options):
    return ad.power(population, design, analysis, **{"seed": 1, "workers": 1, "progress": False} | options)
