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
from variants import VARIANTS, simulated

import affectdyn as ad
from affectdyn.engines.multilevel.chains import Chains
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.models.multilevel.equations import build_structure
from affectdyn.models.multilevel.observations import observe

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
# Under the default priors: the effects that NumPyro does best to centre.
CENTRED = {"censored": "tau,log_sigma", "discounting": "alpha,log_sigma", "external": "mu,log_sigma"}
CENTRED |= {"smooth": "tau,log_sigma", "continuous": "mu,log_sigma,log_half_life"}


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


def default(python):
    for name, centred in CENTRED.items():
        theirs = peer(python, HERE / "numpyro_default.py", name, "--centred", centred, "--draws", 2500)
        ours = speed(*in_affectdyn(name))
        rate = theirs["min_ess_per_second"]
        print(f"{name}: {ours:,.0f}, NumPyro {rate:.1f}, ratio {ours / rate:.0f}")


def sweep_time(model, study, sweeps=500):
    data = observe(model, study)
    chains = Chains(Problem(model, build_structure(model, data), data), 1, seed=1)
    chains.warm_up(400)
    began = process_time()
    chains.advance(1, sweeps)
    return (process_time() - began) / sweeps


def cost(persons, occasions):
    """Milliseconds a sweep, and the peak megabytes of a default fit with its verdict, in a new process."""
    study = simulated(TAR("y"), persons, occasions)
    sweep = sweep_time(TAR("y"), study)
    began = perf_counter()
    TAR("y").fit(study, seed=1, progress=False).summary()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return 1e3 * sweep, perf_counter() - began, peak


def scale(python):
    for size in [(100, 200), (1000, 50), (1000, 200), (1000, 2000), (10_000, 200)]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(
                "N={}, T={}: {:.3f} ms a sweep; fit and verdict {:.1f} s, peak {:.0f} MB".format(
                    *size, *pool.submit(cost, *size).result()
                )
            )


def models(python):
    """Two chains of 2,000 draws, at a small and a large size."""
    for name, model in VARIANTS.items():
        cells = []
        for size in [(50, 50), (200, 150)]:
            cells.append(f"{speed(model, simulated(model, *size), 2000, [1]):,.1f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    sections = {each.__name__: each for each in (classic, default, scale, models)}
    parser = argparse.ArgumentParser()
    parser.add_argument("sections", nargs="*", default=list(sections), help=", ".join(sections))
    parser.add_argument("--peers", default=sys.executable)
    arguments = parser.parse_args()
    for section in arguments.sections:
        sections[section](arguments.peers)
