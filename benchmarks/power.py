"""Time the paper's simulation study as a command, on one worker and on two, and measure its memory.

python benchmarks/power.py                                  # a fifth of the study on 1 and 2 workers
python benchmarks/power.py --replications 100 --workers 2   # all 8,000 fits
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter


def run(replications: int, workers: int, *sizes: str) -> tuple[float, float, bytes]:
    """Seconds on the clock, the largest process's peak memory in MB (on Linux), and the table."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "table.csv")
        words = f"power --study dehaan2016 --preset classic --seed 1 --replications {replications}".split()
        command = [sys.executable, "-m", "affectdyn", *words, *sizes, "--workers", str(workers), "--out", out]
        began = perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise SystemExit("The study failed.")
        return perf_counter() - began, usage.ru_maxrss / 1024, out.read_bytes()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replications", type=int, nargs="+", default=[20])
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    run(1, 1, "--persons", "50", "--occasions", "50")  # compiles, if need be
    print("| Fits | Workers | Seconds | Speed-up | Peak MB | Same table |", "|---" * 6 + "|", sep="\n")
    for replications in options.replications:
        runs = {workers: run(replications, workers) for workers in options.workers}
        first, _, table = runs[options.workers[0]]
        for workers, (seconds, memory, own) in runs.items():
            cells = [f"{80 * replications:,}", workers, f"{seconds:.0f}", f"{first / seconds:.2f}"]
            print("|", " | ".join(map(str, [*cells, f"{memory:.0f}", own == table])), "|", flush=True)
