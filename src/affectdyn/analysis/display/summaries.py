"""Descriptions of plain arrays: densities, averages in bins, quantiles."""

import numpy as np
from scipy import stats

from affectdyn.arrays import Floats

MOST_BINS, FEWEST_IN_BIN, MOST_FOR_DENSITY = 15, 25, 5000


def density(values: Floats, points: int = 120) -> tuple[Floats, Floats]:
    """A kernel estimate over the range of `values`; empty if they hardly vary."""
    if len(np.unique(values)) < 3:
        return np.zeros(0), np.zeros(0)
    grid = np.linspace(values.min(), values.max(), points)
    if len(values) > MOST_FOR_DENSITY:
        values = np.quantile(values, np.linspace(0, 1, MOST_FOR_DENSITY))
    kernel = stats.gaussian_kde(values)
    # Narrower than half a step, a kernel would draw ratings as a row of peaks.
    step = np.diff(np.unique(values)).min()
    kernel.set_bandwidth(max(kernel.factor, 0.5 * step / values.std(ddof=1)))
    return grid, kernel(grid)


def bin_edges(values: Floats) -> Floats:
    """Histogram bins that hold equally many possible values where the scores come in steps."""
    levels = np.unique(values)
    if len(levels) < 2:
        return levels[0] + np.array([-0.5, 0.5])
    step, span = np.diff(levels).min(), levels[-1] - levels[0]
    most = np.clip(np.sqrt(len(values)), 11, 30)
    width = step * np.ceil(span / most / step)
    return np.arange(levels[0] - step / 2, levels[-1] + width, width)


def binned_means(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The means of `x` and `y` in bins of `x` that are about equally full. Ties stay together."""
    count = min(MOST_BINS, len(x) // FEWEST_IN_BIN)
    if count < 2:
        return np.zeros(0), np.zeros(0)
    bins = np.searchsorted(np.quantile(x, np.arange(1, count) / count), x)
    _, bins, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    return np.bincount(bins, x) / sizes, np.bincount(bins, y) / sizes


def band(draws: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean and central 95% interval over the first axis."""
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    return draws.mean(axis=0), lower, upper


def normal_quantiles(values: Floats) -> tuple[Floats, Floats]:
    """The values in order, after what a normal distribution with their mean and SD would give."""
    expected, ordered = stats.probplot(values, fit=False)
    return values.mean() + values.std() * expected, ordered


def spread_out(values: Floats, count: int) -> list[int]:
    """The positions of `count` values at evenly spaced ranks, so that they typify the whole."""
    count = min(count, len(values))
    ranks = ((np.arange(count) + 0.5) / count * len(values)).astype(int)
    return np.argsort(values, kind="stable")[ranks].tolist()
