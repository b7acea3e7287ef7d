"""Discounting and VARMAX fits beside SciPy, NumPy and statsmodels, through the public interface.

    python benchmarks/discounting.py

Times are CPU seconds on one thread, each the best of several turns taken alternately with the peer.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

# This import sets the number of threads, so it comes before NumPy's.
from series import best_times, report  # isort: skip

import numpy as np
from scipy import optimize, signal
from statsmodels.tsa.statespace.varmax import VARMAX

import affectdyn as ad

DATA = Path(__file__).parents[2] / "shared" / "data"
INPUTS = ["cr", "ev", "rpe"]
GRID = np.concatenate([np.linspace(0, 0.98, 50), [0.99, 0.995, 0.999, 0.9999, 0.999999]])


def many_starts(y, x):
    rated, rng = ~np.isnan(y), np.random.default_rng(0)

    def loss(p):
        return ((y - p[0] - signal.lfilter([1], [1, -p[4]], x @ p[1:4]))[rated] ** 2).sum()

    bounds = [(None, None)] * 4 + [(0, GRID[-1])]
    return min(
        optimize.minimize(loss, start, method="L-BFGS-B", bounds=bounds).fun for start in rng.random((20, 5))
    )


def numpy_profile(y, x):
    rated = ~np.isnan(y)

    def loss(decay):
        design = np.column_stack([np.ones(rated.sum()), signal.lfilter([1], [1, -decay], x, axis=0)[rated]])
        return ((y[rated] - design @ np.linalg.lstsq(design, y[rated])[0]) ** 2).sum()

    losses = [loss(decay) for decay in GRID]
    best = int(np.argmin(losses))
    bracket = GRID[max(best - 1, 0)], GRID[min(best + 1, len(GRID) - 1)]
    return min(losses[best], optimize.minimize_scalar(loss, bounds=bracket, method="bounded").fun)


def against_least_squares():
    study = ad.read(DATA / "trials" / "vanhasbroeck2021_gamble.csv", id="person", time="trial")
    for peer, count in (many_starts, 5), (numpy_profile, 50):
        some = study.without(study.ids[count:], "not timed")
        persons = [
            (one.scores("happiness"), np.column_stack([one.scores(name) / 100 for name in INPUTS]))
            for one in map(some.person, some.ids)
        ]
        jobs = partial(our_sums, some), partial(their_sums, peer, persons)
        ours, theirs = best_times(*jobs, turns=3)
        report("fit_each, a person", ours / count, peer.__name__, theirs / count)
        assert (jobs[0]() <= jobs[1]() * (1 + 1e-7)).all(), "the peer found a lower sum of squares"


def our_sums(study):
    return np.array([fit.ssr for fit in ad.Discounting("happiness", inputs=INPUTS).fit_each(study).values()])


def their_sums(peer, persons):
    return np.array([peer(*person) for person in persons])


def against_statsmodels():
    """statsmodels starts as if the second row's inputs had always held, so both get that likelihood."""
    study = ad.read(DATA / "series" / "sim_varmax.csv")
    y, x = (np.column_stack(list(map(study.scores, names))) for names in (["y1", "y2"], ["x1", "x2", "x3"]))
    x[0] = x[1]
    study = study.with_scores({f"x{i + 1}": column for i, column in enumerate(x.T)})

    def ours():
        fit = ad.VARMAX(["y1", "y2"], inputs=["x1", "x2", "x3"], presample=x[0]).fit(study)
        fit.tidy()
        return fit.loglik

    def theirs():
        with warnings.catch_warnings(action="ignore"):
            return VARMAX(y, x, order=(1, 1)).fit(disp=False, maxiter=1000).llf

    our_time, their_time = best_times(ours, theirs, turns=3)
    report("VARMAX(1,1), 2 outcomes, T=200", our_time, "statsmodels", their_time)
    print(f"  log-likelihood {ours():.7f} against {theirs():.7f}")
    assert ours() >= theirs(), "statsmodels found a higher likelihood"


def by_length():
    truth = {"alpha": 0.5, "b(cr)": 0.3, "b(ev)": 0.2, "b(rpe)": 0.5, "gamma": 0.7, "sigma": 1.0}
    basic, rng = ad.Discounting("y", inputs=INPUTS), np.random.default_rng(1)
    double = ad.Discounting("y", inputs=INPUTS, weights="double-exponential")
    for length in 500, 5_000, 50_000:
        study = basic.simulate(
            truth, length, inputs={name: rng.normal(size=length) for name in INPUTS}, seed=1
        )
        for model in basic, double, ad.VARMAX("y", inputs=INPUTS):
            report(f"{model.title}, T={length:,}", *best_times(partial(model.fit, study), turns=1))


if __name__ == "__main__":
    if not DATA.is_dir():
        sys.exit("This benchmark needs ../shared.")
    against_least_squares()
    against_statsmodels()
    by_length()
