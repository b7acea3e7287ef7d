"""False alarms, power and coverage of the default verdict, beside the classic preset's interval.

    uv run python studies/verdict.py [--replications 100] [--workers 2]

It can be stopped and resumed, prints the tables of docs/verdict.md, and fails if a target is missed.
"""

import argparse
import sys
import zlib

import numpy as np
import pandas as pd
from resume import markdown, results
from scipy.stats import binom
from verdict_data import ALTERNATIVES, NULLS, TAU

import affectdyn as ad

PROCESSES = NULLS | ALTERNATIVES
LARGE = [name for name, process in NULLS.items() if process.floor or process.skewed]
WITH_TRAIT = ["25% on a floor"]
POWER = dict(zip(ALTERNATIVES, (0.9, 0.9, 0.8), strict=True))
# (process, persons = occasions, the verdict that is counted)
ROWS = [
    *((name, 50, "delta") for name in NULLS),
    *((name, 100, "delta") for name in [*LARGE, *ALTERNATIVES]),
    *((name, 100, "delta~trait") for name in WITH_TRAIT),
]


def replicate(name: str, size: int, question: str, number: int) -> dict:
    process, predictors = PROCESSES[name], ["trait"] if "~" in question else []
    seed = zlib.crc32(f"{name} {size} {question} {number}".encode())
    study = process.study(size, size, np.random.default_rng(seed))
    fit = ad.MultilevelTAR("y", predictors=predictors).fit(study, seed=seed, threads=1, progress=False)
    classic = ad.MultilevelTAR("y", predictors=predictors, preset="classic")
    paper = classic.fit(study, seed=seed, chains=1, warmup=1000, draws=2000, progress=False).tidy()
    table, verdict, (origin, slope) = fit.tidy(), fit.state_dependence(question), process.unit()
    truth = pd.Series({"phi1": process.phi[0], "phi2": process.phi[1], "tau": origin + slope * TAU})
    covered = truth.between(table["lower"][truth.index], table["upper"][truth.index])
    return {
        "process": name,
        "N = T": size,
        "question": question,
        "found": verdict.verdict == "state-dependent",
        "undetermined": verdict.verdict == "undetermined",
        "converged": fit.converged,
        "interval": verdict.lower * verdict.upper > 0,
        "classic": bool(paper["lower"][question] * paper["upper"][question] > 0),
        **{key: bool(value) for key, value in covered.items()},
    }


def model_is_right(name: str) -> bool:
    process = PROCESSES[name]
    return not (process.slider or process.skewed or process.variance_grows or process.drift or process.noise)


def report(table: pd.DataFrame, replications: int) -> list[str]:
    """Print the tables, and return the targets that were missed."""
    rates = table.groupby(["question", "process", "N = T"], sort=False).mean().reset_index()
    shown = ["process", "N = T", "found", "undetermined", "interval", "classic"]
    null, about_delta = rates["process"].isin(NULLS), rates["question"] == "delta"
    parts = {"False alarms": null & about_delta, "Trait false alarms": ~about_delta, "Power": ~null}
    for title, rows in parts.items():
        print(f"\n{title}\n\n{markdown(rates.loc[rows, shown].round(2))}")
    pooled = rates.loc[parts["False alarms"], "found"].mean()
    # With a trait, tau is that of the sample's average person, which is not the population's.
    coverage = rates.loc[about_delta & rates["process"].map(model_is_right), ["phi1", "phi2", "tau"]].mean()
    print(
        f"\nPooled false alarms {pooled:.3f}; coverage where the model is right {coverage.round(3).to_dict()}"
    )

    too_many = binom.sf(rates["found"] * replications - 0.5, replications, 0.05) < 0.05 / null.sum()
    light_floor = rates["process"].map(lambda name: PROCESSES[name].floor <= 0.25)
    misses = {
        "false alarms": null & too_many,
        "undetermined": light_floor & (rates["undetermined"] > 0.1),
        "power": rates["found"] < rates["process"].map(POWER),
    }
    missed = [f"{what}: {name}" for what, rows in misses.items() for name in rates.loc[rows, "process"]]
    return (
        missed
        + ["pooled false alarms"] * int(pooled > 0.06)
        + list(coverage.index[~coverage.between(0.92, 0.98)])
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--replications", type=int, default=100)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    keys = [(*row, number) for number in range(arguments.replications) for row in ROWS]
    missed = report(results("verdict", replicate, keys, arguments.workers), arguments.replications)
    sys.exit(f"Missed: {missed}" if missed else 0)
