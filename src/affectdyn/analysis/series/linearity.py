"""Classical F tests of linearity. They take the scores as exact, so a floor can trigger them."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.errors import DataError
from affectdyn.models.series.sample import Sample
from affectdyn.models.series.settings import LONGEST_LAG, check_whole
from affectdyn.models.series.threshold import AR, TAR
from affectdyn.results.series.fitting import solve

Statistic = tuple[float, int, int]
MOST_LAGS = LONGEST_LAG // 2


def linearity_tests(
    study: Study,
    outcome: str,
    *,
    order: int = 1,
    delay: int = 1,
    threshold_variable: str | None = None,
    initial: int | None = None,
) -> pd.DataFrame:
    """Three tests of an autoregression against nonlinear alternatives.

    - "keenan" (1985) adds the squared prediction;
    - "tsay" (1986) adds all squares and products of the lags;
    - "tsay_threshold" (1989) asks whether predictive residuals, taken in the order of the threshold
      variable, depend on the lags. Its recursion starts from `initial` rows, by default a tenth plus `order`.

    Returns a table of F statistics, their degrees of freedom and p-values. A test that the data are too
    short or too coarse for has an empty row.
    """
    check_whole("order", order, 1, MOST_LAGS)
    linear, switching = (
        AR(outcome, order=order),
        TAR(outcome, order=order, delay=delay, threshold_variable=threshold_variable),
    )
    sample = Sample.of([linear], study)
    solve(linear, sample, brief=True)
    x, y = _standardised(sample, linear)
    first, second = np.triu_indices(order)
    arranged = Sample.of([switching], study)
    arranged.require(switching)
    ranked = arranged.driver(str(switching.driver), delay, False)[0].argsort(kind="stable")
    x_ranked, y_ranked = (part[ranked] for part in _standardised(arranged, linear))
    initial = len(ranked) // 10 + order + 1 if initial is None else initial
    check_whole("initial", initial, order + 1, len(ranked))
    tests = {
        "keenan": _added(x, y, (y - _residuals(x, y)[0])[:, None] ** 2),
        "tsay": _added(x, y, x[:, 1 + first] * x[:, 1 + second]),
        "tsay_threshold": _arranged(x_ranked, y_ranked, initial),
    }
    table = pd.DataFrame(tests.values(), pd.Index(list(tests), name="test"), ["statistic", "df1", "df2"])
    if table["statistic"].isna().all():
        raise DataError("Too few observations or distinct scores for these tests; lower the order.")
    return table.assign(p_value=fdtrc(table["df1"], table["df2"], table["statistic"]))


def _standardised(sample: Sample, model: AR) -> tuple[Floats, Floats]:
    table = sample.table(model.equations[0])
    table[1:] = (table[1:] - table[-1].mean()) / table[-1].std()
    return table[:-1].T, table[-1]


def _residuals(x: Floats, y: Floats) -> tuple[Floats, int]:
    coefficients, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-9)
    return y - x @ coefficients, int(rank)


def _added(x: Floats, y: Floats, extra: Floats) -> Statistic:
    """The F test of adding the columns `extra` to a regression."""
    (before, rank), (after, full_rank) = _residuals(x, y), _residuals(np.hstack([x, extra]), y)
    df1, df2 = full_rank - rank, len(y) - full_rank
    return (
        ((float(before @ before / (after @ after)) - 1) * df2 / df1 if min(df1, df2) > 0 else np.nan),
        df1,
        df2,
    )


def _arranged(x: Floats, y: Floats, initial: int) -> Statistic:
    # Tied ratings can leave the first rows without variation in a lag; wait until they have some.
    while initial < len(y) and np.linalg.matrix_rank(x[:initial], tol=1e-7) < x.shape[1]:
        initial += 1 + initial // 20
    if len(y) - initial <= x.shape[1]:
        return np.nan, x.shape[1], 0
    moments, products, errors = x[:initial].T @ x[:initial], x[:initial].T @ y[:initial], []
    for row, score in zip(x[initial:], y[initial:], strict=True):
        gain = np.linalg.solve(moments, row)
        errors.append((score - gain @ products) / np.sqrt(1 + gain @ row))
        moments += np.outer(row, row)
        products += row * score
    return _added(x[initial:, :0], np.array(errors), x[initial:])
