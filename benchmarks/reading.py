"""Time `read(...).audit()` beside `pandas.read_csv` on simulated files.

python benchmarks/reading.py [--rows 500000 5000000] [--designs beeps timestamps]

Each figure is the least CPU time of a few runs, each in a fresh process with the imports already done.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from affectdyn.data.read import read

DAYS, BEEPS = 50, 10
BY_BEEP = {"id": "id", "day": "day", "beep": "beep"}
DESIGNS = {
    "beeps": BY_BEEP,
    "shuffled": BY_BEEP,
    "counts": {"id": "id", "time": "time"},
    "unix": {"id": "id", "time": "time"},
    "timestamps": {"id": "id", "time": "time"},
    "day-first": {"id": "id", "time": "time"},
}


def simulate(design, rows):
    """Persons with 50 days of 10 beeps, three items with a fifth missing, and a trait."""
    random = np.random.default_rng(1)
    person, occasion = np.divmod(np.arange(rows), DAYS * BEEPS)
    day, beep = np.divmod(occasion, BEEPS)
    frame = pd.DataFrame({"id": person + 1})
    seconds = 1_704_096_000 + (person % 300 + day) * 86_400 + beep * 5400 + random.integers(0, 900, rows)
    if DESIGNS[design] is BY_BEEP:
        frame["day"], frame["beep"] = day + 1, beep + 1
    elif design in ("counts", "unix"):
        frame["time"] = occasion + 1 if design == "counts" else seconds
    else:
        stamps = pd.to_datetime(seconds, unit="s")
        frame["time"] = stamps if design == "timestamps" else stamps.strftime("%d/%m/%Y %H:%M:%S")
    skipped = random.random(rows) < 0.2
    for item in ("happy", "sad", "tense"):
        frame[item] = np.where(skipped, np.nan, random.normal(50, 12, rows).round(1))
    frame["trait"] = random.normal(3, 1, person[-1] + 1).round(2)[person]
    return frame.sample(frac=1, random_state=1) if design == "shuffled" else frame


def measure(who, design, path):
    """CPU seconds and the growth of peak memory in MB, in this process."""
    memory, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    if who == "pandas":
        pd.read_csv(path)
    else:
        read(path, **DESIGNS[design]).audit()
    return time.process_time() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024


def in_child(*task):
    # A child inherits its parent's peak memory, so the parent leaves even the simulation to one.
    command = [sys.executable, __file__, "--task", *map(str, task)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def compare(design, rows, repeats):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "study.csv"
        in_child(rows, design, path)
        runs = [[in_child(who, design, path) for who in ("pandas", "affectdyn")] for _ in range(repeats)]
    (base, base_memory), (ours, memory) = np.min(runs, axis=0)
    print(
        f"| {design} | {rows:,} | {base:.2f} s, {base_memory:.0f} MB | {ours:.2f} s, {memory:.0f} MB "
        f"| {ours / base:.1f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[500_000, 5_000_000])
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--task", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.task:
        what, design, path = given.task
        done = (
            simulate(design, int(what)).to_csv(path, index=False) if what.isdigit() else measure(*given.task)
        )
        print(json.dumps(done))
        return
    print("| Design | Rows | pandas.read_csv | read and audit | Ratio of times |\n|---|---|---|---|---|")
    for design in given.designs:
        for rows in given.rows:
            compare(design, rows, given.repeats)


if __name__ == "__main__":
    main()
