"""The threshold OU model against a fine simulation of its process: the tables of docs/continuous-time.md.

uv run python -m studies.continuous_time [transitions] [recovery] [--workers 2]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

import affectdyn as ad
from affectdyn.engines.multilevel.replay import Replay
from affectdyn.models.multilevel.equations import build_structure
from affectdyn.models.multilevel.observations import observe
from studies.resume import markdown, results

DAYS, BEEPS, WINDOW = 10, 8, 90  # one beep at a random minute of each window, from nine in the morning
HALF_LIVES, SAMPLES = [(1.5, 1.5), (1, 2), (1, 3)], 100


def finely(start, time, below, above, sd, rng, steps):
    """The deviations after `time`, in small steps that are each exact for the side they start on."""
    deviation, diffusion = start, sd**2 * np.sqrt(below * above)
    for _ in range(steps):
        rate = np.where(deviation < 0, below, above)
        kept = np.exp(-rate * time / steps)
        deviation = kept * deviation + np.sqrt(diffusion / rate * (1 - kept**2)) * rng.normal(size=kept.shape)
    return deviation


def random_beeps(half_lives, persons, seed):
    """Half-lives in hours vary over persons, and so does their ratio unless it is 1. 85% answer."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 0.3, persons) + rng.normal(0, 0.15 * (len(set(half_lives)) - 1), (2, persons))
    rates = np.log(2) / np.array(half_lives)[:, None] / np.exp(logs)
    tau, sd = rng.normal(50, 10, persons), 10 * np.exp(rng.normal(0, 0.25, persons))
    opens = (np.arange(1, DAYS + 1)[:, None] * 1440 + 540 + np.arange(BEEPS) * WINDOW).ravel()
    minutes, path = opens[:, None] + rng.integers(5, WINDOW - 5, (len(opens), persons)), [np.zeros(persons)]
    for gap in np.diff(minutes, axis=0, prepend=0):
        path.append(finely(path[-1], gap / 60, *rates, sd, rng, gap.max()))
    frame = {"id": np.repeat(np.arange(persons), len(opens)), "y": (tau + path[1:]).T.ravel()}
    frame["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes.T.ravel(), "m")
    return pd.DataFrame(frame)[rng.random(minutes.size) < 0.85].reset_index(drop=True)


def at_random_beeps(half_lives, persons, seed):
    return ad.read(random_beeps(half_lives, persons, seed), id="id", time="time")


def approximate(starts, below, above):
    """The mean and SD that the sampler gives the deviation one unit of time after each start."""
    model, study = ad.MultilevelThresholdOU("y"), np.column_stack([starts, -starts])
    data = observe(model, ad.Study.from_arrays({"y": study}))
    theta = np.tile([0, 0, *np.log(np.log(2) / np.array([below, above]))], (len(starts), 1))
    innovation, sd = Replay(model, build_structure(model, data), data).innovations(
        theta, study.reshape(-1, 1)
    )
    return -starts - (innovation * sd)[1::2, 0], sd[1::2, 0]


def transitions(workers):
    """Root mean square errors over 40 quantiles of the stationary distribution, from 40,000 paths each."""
    rng, rows = np.random.default_rng(1), []
    for ratio, gap in product((2, 4), (0.3, 1, 3, 10)):
        below, above = np.log(2) * gap * np.sqrt([ratio, 1 / ratio])
        stationary = finely(np.zeros(20_000), 20 / gap, below, above, 1, rng, 1000)
        starts = np.quantile(stationary, (np.arange(40) + 0.5) / 40)
        ends = finely(np.tile(starts, (40_000, 1)), 1, below, above, 1, rng, int(40 * max(gap, 3)))
        mean, sd = approximate(starts, below, above)
        z = (ends - ends.mean(axis=0)) / ends.std(axis=0)
        errors = (
            (mean - ends.mean(axis=0)) / ends.std(axis=0),
            np.log(sd / ends.std(axis=0)),
            (z**3).mean(axis=0),
        )
        rows.append([ratio, gap, *(f"{np.sqrt(np.mean(each**2)):.3f}" for each in errors)])
    return pd.DataFrame(
        rows, columns=["ratio", "gap", "mean, in SDs", "log SD", "skew left out"], dtype=object
    )


def recover(low, high, seed):
    study = at_random_beeps((low, high), 48, seed)
    options = {"seed": seed, "threads": 1, "progress": False, "chains": 1, "draws": 1500}
    continuous, discrete = (
        x("y").fit(study, **options).draws for x in (ad.MultilevelThresholdOU, ad.MultilevelTAR)
    )
    found = {"truth": f"{low}, {high}"}
    for r, truth in enumerate((low, high), start=1):
        phi = discrete[f"phi{r}"].to_numpy().clip(1e-9)
        draws = {"OU": continuous[f"half_life{r}"].to_numpy(), "TAR": WINDOW / 60 * np.log(0.5) / np.log(phi)}
        for name, each in draws.items():
            lower, upper = np.quantile(each, [0.025, 0.975])
            found |= {
                f"{name} {r} estimate": each.mean(),
                f"{name} {r} coverage": float(lower < truth < upper),
            }
    for name, draws in {"OU": continuous, "TAR": discrete}.items():
        found[f"{name} delta off zero"] = float(np.prod(np.quantile(draws["delta"], [0.025, 0.975])) > 0)
    return found


def recovery(workers):
    keys = [(*pair, seed) for seed in range(SAMPLES) for pair in HALF_LIVES]
    table = results("continuous_time", recover, keys, workers).groupby("truth", sort=False).mean()
    return table.sort_index(axis=1).round(2).T.reset_index()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*", default=["transitions", "recovery"])
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.tables:
        print(
            markdown({"transitions": transitions, "recovery": recovery}[name](arguments.workers)), flush=True
        )
