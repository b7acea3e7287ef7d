"""The multilevel sampler beside general samplers, and by itself as models and data grow.

    uv run python benchmarks/multilevel/run.py --peers PYTHON [section ...]

PYTHON is an interpreter with ``numpyro pymc nutpie "arviz<1"``; the classic peers and their data are in
../shared. The figure is the lowest bulk ESS over population parameters per CPU second, warm-up included.
Run it on a quiet machine.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, process_time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from cases import in_affectdyn

import affectdyn as ad

HERE = Path(__file__).parent
SHARED = HERE.parents[2] / "shared"
TAR = ad.MultilevelTAR
# data set: our model, and the best form of each peer
CLASSIC = {
    "basic": (TAR("y", preset="classic"), {"nutpie": "centred", "numpyro": "mixed"}),
    "diary": (
        TAR("y", preset="classic", predictors=["neuroticism"]),
        {"nutpie": "mixed", "numpyro": "mixed"},
    ),
    "dyads": (TAR(["husband", "wife"], preset="classic"), {"nutpie": "centred", "numpyro": "centred"}),
}


def speed(model, study, draws=10_000, seeds=(1, 2, 3)):
    """The median over seeds, timing the whole `fit` call with compiled code warm."""
    model.fit(study, seed=0, chains=1, draws=10, warmup=0, progress=False)
    figures = []
    for seed in seeds:
        began = process_time()
        fit = model.fit(study, seed=seed, chains=2, draws=draws, threads=1, progress=False)
        seconds = process_time() - began
        figures.append(fit.tidy()["ess"].min() / seconds)
    return float(np.median(figures))


def peer(python, script, *arguments):
    one_core = ["taskset", "-c", "0"] if sys.platform == "linux" else []
    done = subprocess.run(
        [*one_core, python, script, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def seconds_of(*command, **environment):
    began = perf_counter()
    subprocess.run(command, capture_output=True, check=True, env=os.environ | environment)
    return perf_counter() - began


def classic(python):
    for name, (model, forms) in CLASSIC.items():
        path = SHARED / f"data/simulated/{name}.csv"
        study = ad.read(path, id="id", time="time")
        runs = {
            x: peer(python, SHARED / f"peers/{x}_tar.py", path, "--form", form) for x, form in forms.items()
        }
        theirs = {x: round(run["min_ess_per_second"]) for x, run in runs.items()}
        ours, best = speed(model, study), max(theirs.values())
        print(f"{name}: classic {ours:,.0f}, peers {theirs}, ratio {ours / best:.0f}")
        if name == "basic":
            default = speed(TAR("y"), study)
            print(f"{name}: default {default:,.0f}, ratio {default / best:.0f}")
            command(python, path, runs)


def command(python, path, runs):
    """Wall-clock seconds for the whole command, against a peer's import, compilation and sampling."""
    program = [str(Path(sys.executable).parent / "affectdyn")]
    fit = [*program, "fit", str(path), "--y", "y", "--id", "id", "--time", "time", "--seed", "1"]
    with tempfile.TemporaryDirectory() as empty:
        print(f"first run {seconds_of(*fit, NUMBA_CACHE_DIR=empty):.1f} s")
    print(f"--help {min(seconds_of(*program, '--help') for _ in range(3)):.2f} s")
    for preset in ("default", "classic"):
        ours = min(seconds_of(*fit, "--preset", preset) for _ in range(3))
        found = json.loads(
            subprocess.run([*fit, "--preset", preset, "--json"], capture_output=True, check=True).stdout
        )
        ess = min(row["ess"] for row in found["parameters"].values())
        theirs = {
            name: min(
                seconds_of(python, "-c", f"import {name}{', pymc' * (name == 'nutpie')}") for _ in range(2)
            )
            + run["compile_seconds"]
            + ess / run["min_ess_per_second"]
            for name, run in runs.items()
        }
        shown = {name: round(value, 1) for name, value in theirs.items()}
        share = ours / min(theirs.values())
        print(f"command, {preset}: {ours:.2f} s to ESS {ess:.0f}, peers {shown}, share {share:.2f}")


def latent(python):
    for name in ("censored", "discounting"):
        ours, theirs = speed(*in_affectdyn(name), draws=5000), peer(python, HERE / "numpyro_default.py", name)
        rate = theirs["min_ess_per_second"]
        print(f"{name}: {ours:,.0f}, NumPyro {rate:.1f}, ratio {ours / rate:.0f}")


def simulated(persons, occasions):
    truth = {"tau": 15, "phi1": 0.2, "phi2": 0.4, "sigma": 2, "sd(tau)": 2, "sd(phi1)": 0.1, "sd(phi2)": 0.1}
    return TAR("y").simulate(truth | {"sd(log_sigma)": 0.2}, (persons, occasions), seed=1)


def cost(persons, occasions):
    """Milliseconds a sweep, and the peak megabytes of a default fit with its verdict, in a new process."""
    study, times = simulated(persons, occasions), []
    for draws in (10, 10, 10 + 400_000 // persons):
        began = process_time()
        TAR("y").fit(study, seed=1, chains=1, draws=draws, warmup=100, progress=False)
        times.append(process_time() - began)
    began = perf_counter()
    TAR("y").fit(study, seed=1, progress=False).summary()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return 1e3 * (times[2] - times[1]) / (400_000 // persons), perf_counter() - began, peak


def scale(python):
    for size in [(100, 200), (1000, 50), (1000, 200), (1000, 2000), (10_000, 200)]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(
                "N={}, T={}: {:.3f} ms a sweep; fit and verdict {:.1f} s, peak {:.0f} MB".format(
                    *size, *pool.submit(cost, *size).result()
                )
            )


def models(python):
    """Each model on data simulated from itself, at a small and a large size."""
    usual = {"mu": 0, "tau": 0, "sigma": 1, "phi": 0.3, "phi1": 0.2, "phi2": 0.5, "phi3": 0.3, "beta": 0.1}
    usual |= {"beta1": 0.2, "beta2": 0, "beta1(x)": 0.2, "beta2(x)": 0.4, "phi1_lag2": 0.1, "phi2_lag2": 0.1}
    usual |= {"trend": 0.002, "log_df": 1, "intercept2": 0.4, "log_ratio2": 0.2, "log_half_width": -1}
    usual |= {"log_gap_below": -0.5, "log_gap_above": -0.5, "alpha": 0, "b(x)": 0.5, "logit_gamma": 0.4}
    usual["log_sigma"] = 0
    variants = {
        "AR": ad.MultilevelAR("y"),
        "TAR": TAR("y"),
        "floor": TAR("y", scale=(-0.8, 99)),
        "ratings": TAR("y", scale=(-2, 2), scores="intervals"),
        "Student-t": TAR("y", innovations="student"),
        "trend": TAR("y", trend=True),
        "dyad": TAR(["y", "z"]),
        "dyad, influence by state": TAR(["y", "z"], influence="state-dependent"),
        "events by state": TAR("y", regime_covariates=["x"]),
        "external threshold, intercepts": TAR("y", threshold_variable="x", intercepts=True),
        "three regimes": TAR("y", regimes=3),
        "order 2": TAR("y", order=2),
        "regime variances": TAR("y", regime_variance=True),
        "hysteresis": TAR("y", hysteresis=True),
        "discounting": ad.MultilevelDiscounting("y", inputs=["x"]),
    }
    for name, model in variants.items():
        figures = []
        for size in [(50, 50), (200, 150)]:
            noise = np.random.default_rng(1).normal(size=(3, *size))
            design = ad.Study.from_arrays(dict(zip("xyz", noise, strict=True)))
            structure = model.fit(design, seed=0, chains=1, draws=10, warmup=0, progress=False).structure
            truth = {
                x: usual[structure.plain(x)] for x in structure.parameters if structure.plain(x) in usual
            }
            truth |= {
                f"sd({x.name})": 0.5
                if structure.plain(x.name) in ("mu", "tau", "alpha")
                else 0.001
                if x.name == "trend"
                else 0.1
                for x in structure.effects
            }
            figures.append(
                speed(model, model.simulate(truth, design, seed=1), 200_000 // size[0], seeds=(1,))
            )
        print(f"| {name} | {figures[0]:,.0f} | {figures[1]:,.0f} |", flush=True)


if __name__ == "__main__":
    sections = {each.__name__: each for each in (classic, latent, scale, models)}
    parser = argparse.ArgumentParser()
    parser.add_argument("sections", nargs="*", default=list(sections), help=", ".join(sections))
    parser.add_argument("--peers", default=sys.executable)
    arguments = parser.parse_args()
    for section in arguments.sections:
        sections[section](arguments.peers)
