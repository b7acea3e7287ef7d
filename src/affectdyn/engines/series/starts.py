"""Starting points for a Markov-switching likelihood, which has many maxima.

Each start sorts the occasions into regimes by some signal, and estimates the model as if that were true.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.series.markov import Likelihood, Parts


def starting_points(likelihood: Likelihood, count: int) -> list[Floats]:
    """The same `count` points on every run: each signal cut into equal parts first, and then at random."""
    rng, regimes = np.random.default_rng(0), len(likelihood.places[1])
    signals, points = _signals(likelihood), []
    for start in range(count):
        signal = signals[start % len(signals)]
        shares = np.ones(regimes) if start < len(signals) else 0.1 / regimes + rng.dirichlet(np.ones(regimes))
        if start >= 2 * len(signals):
            signal = signal + 0.5 * signal.std() * rng.standard_normal(len(signal))
        labels = np.searchsorted(
            shares.cumsum()[:-1] / shares.sum() * len(signal), signal.argsort(kind="stable").argsort()
        )
        points.append(likelihood.pack(_as_if_known(likelihood, labels)))
    return points


def _signals(likelihood: Likelihood) -> list[Floats]:
    """Series that would tell regimes apart: lasting or fleeting ones, by level, variance or slope."""
    x, y = likelihood.terms[likelihood.scored], likelihood.response[likelihood.scored]
    # Rounded, so that tied scores stay tied on any scale.
    errors = (y - x @ np.linalg.lstsq(x, y)[0]).round(6)
    layout, sigmas, _ = likelihood.places
    signals = [y, uniform_filter1d(y, 5), y - uniform_filter1d(y, 3), errors, uniform_filter1d(y, 21)]
    spreads = [np.abs(errors)] if sigmas[0] != sigmas[1] else []
    slopes = [
        errors * term for term, places in zip(x.T[1:], layout.T[1:], strict=True) if places[0] != places[1]
    ]
    signals += [uniform_filter1d(signal, width) for signal in spreads + slopes for width in (1, 9)]
    return [signal.round(6) for signal in signals]


def _as_if_known(likelihood: Likelihood, labels: Ints) -> Parts:
    layout, _, logit_places = likelihood.places
    x, y, regimes = likelihood.terms[likelihood.scored], likelihood.response[likelihood.scored], len(layout)
    sizes = np.bincount(labels, minlength=regimes) + 1
    means = np.bincount(labels, y, regimes) / sizes * likelihood.about_means
    for lag in range(1, likelihood.order + 1):
        x[:, lag - 1 - likelihood.order] -= np.roll(means[labels], lag)
    design = np.zeros((len(y), layout.max() + 1))
    design[np.arange(len(y))[:, None], layout[labels]] = x
    # A little ridge keeps a small regime's coefficients finite.
    coefficients = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ y)
    variances = (np.bincount(labels, (y - design @ coefficients) ** 2, regimes) + 1) / sizes
    moves = np.bincount(labels[:-1] * regimes + labels[1:], minlength=regimes**2).reshape(regimes, -1) + 1.0
    logits = np.zeros(logit_places.shape)
    logits[..., 0] = np.log(moves / moves.diagonal()[:, None])
    return Parts(coefficients[layout], np.log(variances) / 2, logits)
