"""Checks of a fit's residuals."""

import numpy as np
import pandas as pd
from scipy import stats

from affectdyn.arrays import Floats
from affectdyn.models.series.settings import check_whole
from affectdyn.results.series.fit import SeriesFit

FEWEST_PAIRS = 5


def diagnostics(fit: SeriesFit, lags: int) -> pd.DataFrame:
    """Ljung-Box, McLeod-Li (the same on squares), Jarque-Bera, and Brown-Forsythe between regimes."""
    check_whole("lags", lags, 1, 1000)
    solution, rows = fit.solution, []
    fitted = max(fit.model.orders) + fit.process.moving.shape[1]
    for e, outcome in enumerate(fit.model.outcomes):
        regime = solution.regimes[:, e]
        residuals = solution.residuals[:, e] / np.linalg.norm(fit.process.mixing[regime, e], axis=1)
        normality = stats.jarque_bera(residuals)
        tests = {
            "autocorrelation": _portmanteau(fit, residuals, lags, fitted),
            "changing variance": _portmanteau(fit, residuals**2, lags, 0),
            "normality": (normality.statistic, 2, normality.pvalue),
        }
        groups = [residuals[regime == j] for j in np.unique(regime)]
        if len(groups) > 1 and not fit.model.regime_variance and fit.model.form != "markov":
            equal = stats.levene(*groups)
            tests["variance by regime"] = (equal.statistic, len(groups) - 1, equal.pvalue)
        rows += [(outcome, name, *result) for name, result in tests.items()]
    return pd.DataFrame(rows, columns=["outcome", "test", "statistic", "df", "p_value"])


def _portmanteau(fit: SeriesFit, values: Floats, lags: int, fitted: int) -> tuple[float, int, float]:
    """The Ljung-Box statistic over the pairs of occasions that lie in one run."""
    run = fit.study.run_start.cumsum()
    grid = np.full(len(run), np.nan)
    grid[fit.rows] = (values - values.mean()) / values.std()
    terms = []
    for lag in range(1, min(lags + 1, len(run))):
        products = (grid[lag:] * grid[:-lag])[run[lag:] == run[:-lag]]
        if (pairs := np.isfinite(products).sum()) >= FEWEST_PAIRS:
            terms.append((fit.n + 2) / fit.n * np.nansum(products) ** 2 / pairs)
    df = max(len(terms) - fitted, 0)
    return sum(terms), df, stats.chi2.sf(sum(terms), df) if df else np.nan
