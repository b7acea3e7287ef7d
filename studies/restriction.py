"""Size and power of the test of discounting against the VARMAX, and coverage of the decay's interval.

    python studies/restriction.py [--replications 1000] [--resamples 99] [--only WORD]

Exits with an error if a rate misses its target: a size of .03 to .07, or a coverage of .93 to .97.
The truth has one standard normal input, unit noise and a decay of .6. Chi-square rates are shown too.
"""

import argparse
import sys
import zlib
from functools import partial

import numpy as np
from scipy.stats import chi2

import affectdyn as ad

SIZE, COVERAGE, NO_TARGET = (0.03, 0.07), (0.93, 0.97), (0.0, 1.0)
MODEL, DECAY = ad.Discounting("y", inputs="x"), 0.6


def fitted(rng, length, weight=1.0, moving=-DECAY):
    """Simulated by the VARMAX recursion, apart from the library. `moving` = -DECAY is discounting."""
    x, noise, y = rng.standard_normal(length), rng.standard_normal(length), np.zeros(length)
    for t in range(length):
        y[t] = weight * x[t] + noise[t] + (DECAY * y[t - 1] + moving * noise[t - 1] if t else 0)
    return MODEL.fit(ad.Study.from_arrays({"y": y, "x": x}))


def rejects(rng, resamples, **design):
    test = fitted(rng, **design).test_restriction(resamples=resamples, seed=int(rng.integers(2**32)))
    return test.p_value <= 0.05, chi2.sf(test.statistic, test.restrictions) <= 0.05


def covers(rng, resamples, **design):
    return (any(low <= DECAY <= high for low, high in fitted(rng, **design).confidence_sets()["gamma"]),)


ROWS = {
    "size, T=50": (partial(rejects, length=50), SIZE),
    "size, T=150": (partial(rejects, length=150), SIZE),
    "size without an effect, T=50": (partial(rejects, length=50, weight=0.0), SIZE),
    "power against MA = -.3, T=150": (partial(rejects, length=150, moving=-0.3), NO_TARGET),
    "coverage, T=50": (partial(covers, length=50), COVERAGE),
    "coverage, T=150": (partial(covers, length=150), COVERAGE),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--resamples", type=int, default=99)
    parser.add_argument("--only", default="", help="run only the rows whose label holds this text")
    options, missed = parser.parse_args(), False
    for label, (trial, (low, high)) in ROWS.items():
        if options.only in label:
            rng = np.random.default_rng(zlib.crc32(label.encode()))
            rate, *naive = np.mean(
                [trial(rng, options.resamples) for _ in range(options.replications)], axis=0
            )
            remarks = [f"(chi-square {each:.3f})" for each in naive] + ["MISSED"] * (not low <= rate <= high)
            missed |= "MISSED" in remarks
            print(f"{label:<34}{rate:.3f}", *remarks, sep="  ", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
