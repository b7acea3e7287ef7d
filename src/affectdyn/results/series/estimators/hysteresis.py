"""Two thresholds with a band between them in which the regime stays as it was."""

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.hysteresis import TIED, peaks, search_band
from affectdyn.engines.series.segments import Regimes
from affectdyn.errors import DataError
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import Equation
from affectdyn.models.series.sample import Sample, complete
from affectdyn.results.series.estimators import shared
from affectdyn.results.series.estimators.shared import EquationFit
from affectdyn.results.series.profile import Profile

NAMES = ("tau1", "tau2")
# Limit on distinct values times rows times the squared number of columns; about a minute.
EFFORT = 5e10


def estimate(model: SeriesModel, equation: Equation, sample: Sample, delay: int) -> EquationFit:
    table = sample.table(equation)
    z, resolution, seen = _history(model, equation, sample, delay)
    if equation.known:
        return _at_known(model, equation, table, shared.known_regimes(equation, z, resolution), seen)
    ranked, least = np.sort(z), shared.least_rows(model, equation, len(seen))
    distinct = np.flatnonzero(np.diff(ranked, prepend=-np.inf) > resolution)
    values = ranked[distinct]
    ranks = np.searchsorted(values, z, side="right") - 1
    first, stop = np.searchsorted(distinct, [least, len(z) - least + 1])
    shared.check_effort(
        (stop - first) * len(z) * len(table) ** 2, EFFORT, "An exact search for both thresholds"
    )
    columns = table - table.mean(1, keepdims=True) * equation.centrable[:, None]
    regimes, starts = Regimes(equation.widths, 1, least, model.regime_variance), (0, len(values))
    found = [search_band(columns, ranks, seen, first, stop - 1, start, regimes) for start in starts]
    by_lower, uppers, by_upper = (np.array(part) for part in zip(*found, strict=True))
    if not np.isfinite(by_lower).any():
        raise shared.no_split(model, equation, table, least)
    # Many bands can give the same regimes; the narrowest claims the least hysteresis.
    tied = np.argwhere(by_lower <= by_lower.min() + TIED * abs(by_lower.min()))
    start, lower = min(tied, key=lambda pair: uppers[tuple(pair)] - pair[1])
    upper = uppers[start, lower]
    fit = shared.at_regimes(
        model, equation, table, (peaks(ranks, lower, starts[start])[seen] >= upper).astype(np.int64)
    )
    left, right = ranked[distinct[1:stop] - 1], values[1:stop]
    fit.thresholds = {
        name: float(left[cut - 1] + right[cut - 1]) / 2
        for name, cut in zip(NAMES, (lower, upper), strict=True)
    }
    fit.searched = 2
    fit.profiles = lambda: {
        name: Profile(left, right, shared.deviances(costs.min(0)[1:], len(seen), model.regime_variance))
        for name, costs in zip(NAMES, (by_lower, by_upper), strict=True)
    }
    return fit


def _history(
    model: SeriesModel, equation: Equation, sample: Sample, delay: int
) -> tuple[Floats, float, Ints]:
    """Every observed value of the threshold variable in time order, and the one that each row goes by."""
    column = str(equation.driver)
    needed = [(column, back) for back in range(model.difference + 1)]
    observed = np.flatnonzero(
        complete(sample.columns, sample.run_start, needed)[: sample.rows[-1] - delay + 1]
    )
    z, resolution = Sample(sample.columns, sample.run_start, observed).driver(column, 0, model.difference)
    return z, resolution, np.searchsorted(observed, sample.rows - delay)


def _at_known(model: SeriesModel, equation: Equation, table: Floats, zone: Ints, seen: Ints) -> EquationFit:
    """The better of the two regimes in which the series can have started. Zone 1 is the band."""
    fits, refusals = [], []
    for start in (0, 2):
        regime = (peaks(zone, 1, start)[seen] == 2).astype(np.int64)
        try:
            shared.check_regimes(model, equation, regime)
            fits.append(shared.at_regimes(model, equation, table, regime))
        except DataError as error:
            refusals.append(error)
    if not fits:
        raise refusals[0]
    fit = min(
        fits,
        key=lambda one: np.log(
            shared.regime_scale(one.residuals[0], one.regime * model.regime_variance)
        ).sum(),
    )
    fit.thresholds = dict(zip(NAMES, equation.known or (), strict=True))
    return fit
