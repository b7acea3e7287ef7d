"""Single-series fits and tests beside their fastest peers, through the public interface.

    python benchmarks/series.py [--tsecon FOLDER] [--rscript PATH]

FOLDER holds tsecon (`uv pip install --target FOLDER --no-deps tsecon`), and PATH is an Rscript with tsDyn.
Times are CPU seconds on one thread, each the best of several turns taken alternately with the peer.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib import import_module
from pathlib import Path

for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS":
    os.environ[variable] = "1"

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

import affectdyn as ad  # noqa: E402

LENGTHS = (200, 2_000, 20_000)
GNP = Path(__file__).parents[2] / "shared" / "data" / "series" / "hamilton_gnp.csv"
TRUTH = {"intercept1": 0.6, "phi1": 0.5, "phi1[2]": -0.2, "intercept2": -0.4, "phi2": 0.1, "phi2[2]": 0.3}


def series(length):
    return (
        ad.TAR("y", order=2)
        .simulate(TRUTH | {"tau": 0.0, "sigma": 1.0}, length, seed=length)
        .scores("y")
        .copy()
    )


def best_times(*jobs, turns=5):
    """Each job's least CPU time per call, after a first call that may compile."""
    repeats = []
    for job in jobs:
        job()
        repeats.append(max(1, int(0.05 / max(cpu_time(job, 1), 1e-5))))
    rounds = [[cpu_time(job, count) for job, count in zip(jobs, repeats, strict=True)] for _ in range(turns)]
    return np.min(rounds, axis=0).tolist()


def cpu_time(job, repeats):
    start = time.process_time()
    for _ in range(repeats):
        job()
    return (time.process_time() - start) / repeats


def r_time(rscript, y, call):
    """CPU seconds of one call in R, without its start-up."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "y.txt", y)
        code = (
            "suppressMessages(library(tsDyn)); y <- scan('y.txt', quiet=TRUE); set.seed(1);"
            "invisible(capture.output(lstar(y[1:100], m=2, trace=FALSE)));"
            f"t <- system.time(invisible(capture.output({call}))); cat(t[1] + t[2])"
        )
        return float(
            subprocess.run([rscript, "-e", code], cwd=folder, capture_output=True, check=True).stdout
        )


def report(task, ours, peer="", theirs=None):
    versus = f"{peer:<12}{theirs * 1e3:>12.2f} ms{theirs / ours:>9.1f}x" if theirs else ""
    print(f"{task:<46}{ours * 1e3:>10.2f} ms  {versus}", flush=True)


def fitted(kind, study, **settings):
    """Describe the model and fit it, standard errors and threshold profile included."""
    return kind("y", **settings).fit(study)


def studied(y):
    return ad.Study.from_arrays({"y": y})


def tested(study, **options):
    return fitted(ad.TAR, study, order=2).test_regimes(resamples=1000, seed=1, **options)


def against_tsecon(tsecon):
    for length in LENGTHS:
        y = series(length)
        ours, theirs = partial(fitted, ad.TAR, studied(y), order=2), partial(tsecon.setar, y, 2)
        assert np.isclose(ours().ssr, theirs()["ssr"])
        times = best_times(ours, theirs, turns=15)
        report(f"TAR(2), T={length:,}", times[0], "tsecon", times[1])
    for length in LENGTHS:
        y = series(length)
        ours, theirs = partial(tested, studied(y), robust=True), partial(tsecon.setar_test, y, 2, n_boot=1000)
        assert np.isclose(ours().statistic, theirs()["stat"])
        times = best_times(ours, theirs, turns=10 if length == 200 else 1)
        report(f"1,000 fixed-regressor resamples, T={length:,}", times[0], "tsecon", times[1])


def against_tsdyn(rscript):
    y = series(200)

    def both_tests():
        """setarTest tests one regime against two and against three."""
        for regimes in 2, 3:
            fitted(ad.TAR, studied(y), order=2, regimes=regimes, trim=0.1).test_regimes(
                resamples=1000, seed=1
            )

    report(
        "1 v 2 and 1 v 3, 1,000 resamples, T=200",
        *best_times(both_tests),
        "tsDyn",
        r_time(rscript, y, "setarTest(y, m=2, nboot=1000)"),
    )
    for length in LENGTHS:
        y = series(length)
        ours = best_times(partial(fitted, ad.STAR, studied(y), order=2, trim=0.1), turns=3)
        report(
            f"logistic STAR(2), T={length:,}",
            *ours,
            "tsDyn",
            r_time(rscript, y, "lstar(y, m=2, trace=FALSE)"),
        )


def against_statsmodels():
    from statsmodels.tsa.api import MarkovAutoregression

    y = pd.read_csv(GNP)["growth"].to_numpy()
    ours = partial(fitted, ad.MarkovSwitchingAR, studied(y), order=4)

    def theirs():
        return MarkovAutoregression(y, k_regimes=2, order=4, switching_ar=False).fit()

    assert ours().loglik > theirs().llf - 1e-6
    times = best_times(ours, theirs, turns=3)
    report("Hamilton's model of GNP, T=135", times[0], "statsmodels", times[1])


def alone():
    for task, kind, settings, lengths in [
        ("three regimes", ad.TAR, {"order": 2, "regimes": 3}, LENGTHS),
        ("equilibrium TAR", ad.TAR, {"equilibrium": True}, LENGTHS),
        ("hysteresis", ad.HystereticTAR, {}, (200, 1_000, 2_000)),
        ("TARMA(1,1)", ad.TARMA, {}, LENGTHS),
    ]:
        for length in lengths:
            report(
                f"{task}, T={length:,}",
                *best_times(partial(fitted, kind, studied(series(length)), **settings), turns=1),
            )
    report("1,000 recursive resamples, T=200", *best_times(partial(tested, studied(series(200)))))
    report("the same on ratings", *best_times(partial(tested, studied(series(200).round()))))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tsecon")
    parser.add_argument("--rscript")
    options = parser.parse_args()
    if options.tsecon:
        sys.path.append(options.tsecon)
        against_tsecon(import_module("tsecon"))
    if options.rscript:
        against_tsdyn(options.rscript)
    if GNP.exists():
        against_statsmodels()
    alone()


if __name__ == "__main__":
    main()
