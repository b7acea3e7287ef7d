"""Size of the single-series tests and coverage of threshold confidence sets.

    python studies/series.py [size | coverage] [--replications 1000] [--only WORD]

Exits with an error if a rate misses its target: a size of .03 to .07, or a coverage of at least .92.
Rows without a target show power, and what happens when the wrong test is used.
"""

import argparse
import sys
import zlib
from functools import partial

import numpy as np

import affectdyn as ad

LENGTH, RESAMPLES = 200, 199
SIZE, COVERAGE, NO_TARGET = (0.03, 0.07), (0.92, 1.0), (0.0, 1.0)
# For models that are refitted one resample at a time. Fewer resamples cost power, not size.
FEW = {"resamples": 19}
JUMP = {"intercept1": 0.7, "phi1": 0.6, "intercept2": -0.7, "phi2": 0.1, "sigma": 1.0}
SMALL_JUMP = JUMP | {"intercept1": 0.3, "phi1": 0.5, "intercept2": -0.3, "phi2": 0.3}


def autoregression(rng, shocks=None, spread=lambda past: 1.0):
    y = np.zeros(LENGTH + 100)
    for t, shock in enumerate(rng.standard_normal(len(y)) if shocks is None else shocks):
        y[t] = 0.5 * y[t - 1] + spread(y[t - 1]) * shock
    return y[100:]


def linear(rng, record=lambda y: y, skewed=False, **options):
    shocks = (rng.gamma(2, size=LENGTH + 100) - 2) / np.sqrt(2) if skewed else None
    return ad.Study.from_arrays(
        {"y": record(autoregression(rng, shocks, **options)), "z": autoregression(rng)}
    )


def diary(rng):
    y = np.where(rng.random(LENGTH) < 0.1, np.nan, autoregression(rng))
    return ad.Study.from_arrays({"y": y}, run_start=np.arange(LENGTH) % 10 == 0)


def couple(rng, record=lambda y: y):
    truth = {"y.phi": 0.5, "y.beta": 0.2, "p.phi": 0.3, "p.beta": 0.2, "cor(y,p)": 0.4}
    truth |= {f"{who}.{name}": value for who in "yp" for name, value in (("intercept", 0), ("sigma", 1))}
    study = ad.VectorTAR(["y", "p"], regimes=1).simulate(truth, LENGTH, seed=rng.integers(2**32))
    return study.with_scores({who: record(study.scores(who)) for who in "yp"})


def simulated(model, truth, rng, length=LENGTH):
    return model.simulate(
        truth,
        length,
        inputs={"z": autoregression(rng)} if model.outside == "z" else None,
        seed=rng.integers(2**32),
    )


def floor(y):
    return np.maximum(y, -0.6)


def high_floor(y):
    return np.maximum(y, 0)


def ratings(y):
    return np.clip(np.round(y + 2.5), 1, 5)


def unequal(past):
    return 0.7 if past < 0 else 1.4


def rejects(model, data, rng, resamples=RESAMPLES, **options):
    return (
        model.fit(data(rng)).test_regimes(resamples=resamples, seed=rng.integers(2**32), **options).p_value
        <= 0.05
    )


def classical(name, rng):
    return ad.linearity_tests(linear(rng), "y").loc[name, "p_value"] <= 0.05


def covers(model, truth, name, rng, drawn_from=None, robust=False):
    stretches = model.fit(simulated(drawn_from or model, truth, rng)).confidence_sets(robust=robust)[name]
    return any(low <= truth[name] <= high for low, high in stretches)


def size_rows():
    two, three, external = ad.TAR("y"), ad.TAR("y", regimes=3), ad.TAR("y", threshold_variable="z")
    changing, switching = partial(linear, spread=unequal), partial(simulated, two, JUMP | {"tau": 0.0})

    def floored_switching(rng):
        return ad.Study.from_arrays({"y": np.maximum(switching(rng).scores("y"), -1.5)})

    for label, model, data, options, target in [
        ("1 v 2", two, linear, {}, SIZE),
        ("1 v 2, order 2, delay searched", ad.TAR("y", order=2, delay=(1, 2)), linear, {}, SIZE),
        ("1 v 2, external threshold", external, linear, {}, SIZE),
        ("1 v 2, nights and 10% missing", two, diary, {}, SIZE),
        ("1 v 2, skewed innovations", two, partial(linear, skewed=True), {}, SIZE),
        ("1 v 3", three, linear, {}, SIZE),
        ("2 v 3", three, switching, {"against": 2}, SIZE),
        ("change point", ad.ChangePoint("y"), linear, {}, SIZE),
        ("robust 1 v 2", two, linear, {"robust": True}, SIZE),
        ("robust 1 v 2, SD doubles", two, changing, {"robust": True}, SIZE),
        ("robust 1 v 2, SD doubles, external threshold", external, changing, {"robust": True}, SIZE),
        ("robust 1 v 3, SD doubles", three, changing, {"robust": True}, SIZE),
        ("robust 2 v 3", three, switching, {"against": 2, "robust": True}, SIZE),
        ("1 v 2, 30% on a floor", two, partial(linear, record=floor), {}, SIZE),
        (
            "1 v 2, 50% on a floor, order 2",
            ad.TAR("y", order=2),
            partial(linear, record=high_floor),
            {},
            SIZE,
        ),
        ("1 v 2, five-point ratings", two, partial(linear, record=ratings), {}, SIZE),
        ("2 v 3, on a floor", three, floored_switching, {"against": 2}, SIZE),
        (
            "robust 1 v 2, SD doubles, on a floor",
            two,
            partial(changing, record=floor),
            {"robust": True},
            SIZE,
        ),
        ("robust 1 v 2, on a floor", two, partial(linear, record=floor), {"robust": True}, SIZE),
        (
            "robust 1 v 2, SD doubles, on ratings",
            two,
            partial(changing, record=ratings),
            {"robust": True},
            SIZE,
        ),
        ("equilibrium", ad.TAR("y", equilibrium=True), linear, FEW, SIZE),
        ("hysteresis", ad.HystereticTAR("y"), linear, FEW, SIZE),
        ("logistic STAR", ad.STAR("y"), linear, FEW, SIZE),
        ("vector TAR", ad.VectorTAR(["y", "p"]), couple, FEW, SIZE),
        ("TARSC, on a floor", ad.TARSC(["y", "p"]), partial(couple, record=floor), FEW, SIZE),
        ("power: a jump, on a floor", two, floored_switching, {}, NO_TARGET),
        ("power: the same, robust", two, floored_switching, {"robust": True}, NO_TARGET),
        ("wrong test: SD doubles, not robust", two, changing, {}, NO_TARGET),
        (
            "wrong test: 50% on a floor, order 2, taken as exact",
            ad.TAR("y", order=2),
            partial(linear, record=high_floor),
            {"scores": "exact"},
            NO_TARGET,
        ),
    ]:
        yield label, partial(rejects, model, data, **options), target
    for name in "keenan", "tsay", "tsay_threshold":
        yield name, partial(classical, name), SIZE


def coverage_rows():
    two, separate = ad.TAR("y"), ad.TAR("y", regime_variance=True)
    spread = {name: value for name, value in JUMP.items() if name != "sigma"} | {
        "sigma1": 0.7,
        "sigma2": 1.4,
        "tau": 0.0,
    }
    third = JUMP | {"intercept3": 0.8, "phi3": -0.2, "tau1": -0.6, "tau2": 0.5}
    band = JUMP | {"tau1": -0.5, "tau2": 0.5}
    for label, model, truth, name, options in [
        ("TAR", two, JUMP | {"tau": 0.0}, "tau", {}),
        ("TAR, small jump", two, SMALL_JUMP | {"tau": 0.0}, "tau", {}),
        ("TAR, external threshold", ad.TAR("y", threshold_variable="z"), JUMP | {"tau": 0.3}, "tau", {}),
        ("TAR, regime variances", separate, spread, "tau", {}),
        ("TAR, SD doubles, robust set", two, spread, "tau", {"drawn_from": separate, "robust": True}),
        ("three regimes, lower threshold", ad.TAR("y", regimes=3), third, "tau1", {}),
        ("three regimes, upper threshold", ad.TAR("y", regimes=3), third, "tau2", {}),
        (
            "equilibrium",
            ad.TAR("y", equilibrium=True),
            {"phi1": 0.2, "phi2": 0.6, "tau": 0.0, "sigma": 1.0},
            "tau",
            {},
        ),
        ("change point", ad.ChangePoint("y"), SMALL_JUMP | {"tau": 80.5}, "tau", {}),
        ("hysteresis, lower threshold", ad.HystereticTAR("y", threshold_variable="z"), band, "tau1", {}),
        ("hysteresis, upper threshold", ad.HystereticTAR("y", threshold_variable="z"), band, "tau2", {}),
        ("logistic STAR", ad.STAR("y", threshold_variable="z"), JUMP | {"tau": 0.0, "gamma": 4.0}, "tau", {}),
        ("TARMA", ad.TARMA("y"), JUMP | {"tau": 0.0, "theta1": 0.3, "theta2": -0.3}, "tau", {}),
    ]:
        yield label, partial(covers, model, truth, name, **options), COVERAGE


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=["size", "coverage"])
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--only", default="", help="run only the rows whose label holds this text")
    options, missed = parser.parse_args(), 0
    for part, rows in ("size", size_rows), ("coverage", coverage_rows):
        for label, trial, (low, high) in rows() if options.part in (None, part) else ():
            if options.only in label:
                rng = np.random.default_rng(zlib.crc32(label.encode()))
                rate = np.mean([trial(rng) for _ in range(options.replications)])
                missed += not low <= rate <= high
                print(
                    f"{part:<10}{label:<56}{rate:.3f}{'' if low <= rate <= high else '  MISSED'}", flush=True
                )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
