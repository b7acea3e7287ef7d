"""Refit samples of the paper's study in JAGS (needs `jags`), where our power falls short of the paper's.

The samples are simulated here in plain NumPy, so that neither our simulator nor our sampler is trusted.
"""

import argparse
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from resume import markdown

import affectdyn as ad

# One node for each person's root sum of squares is several times quicker than one for each occasion.
# The normalising terms that this drops are added to the shape, so the posterior is the same.
MODEL = """model {
  for (i in 1:N) {
    b[i, 1:3] ~ dmnorm(mean[1:3], omega)
    d[i, 2:T] <- y[i, 1:(T - 1)] - b[i, 3]
    e[i, 2:T] <- y[i, 2:T] - b[i, 3] - ifelse(d[i, 2:T] < 0, b[i, 1], b[i, 2]) * d[i, 2:T]
    zero[i] ~ dnorm(sqrt(inprod(e[i, 2:T], e[i, 2:T])), precision)
  }
  for (k in 1:3) { mean[k] ~ dnorm(0, 1.0E-6) }
  omega ~ dwish(identity, 3)
  precision ~ dgamma(0.001 + N * (T - 2) / 2, 0.001)
  delta <- mean[2] - mean[1]
}"""
SCRIPT = """model in model.bug
data in data.R
compile
parameters in inits.R
initialize
adapt 1000
monitor delta
update {draws}
coda *
exit
"""


def sample(phi2: float, persons: int, occasions: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    below, above = rng.multivariate_normal([0.2, phi2], [[0.01, 0.005], [0.005, 0.01]], persons).T
    deviations = rng.normal(0, 2, (100 + occasions, persons))
    for last, now in pairwise(deviations):
        now += np.where(last < 0, below, above) * last
    return (rng.normal(15, 2, persons) + deviations[100:]).T


def r_values(**values: object) -> str:
    arrays = {name: np.atleast_1d(value) for name, value in values.items()}
    return "".join(
        f'"{name}" <- structure(c({",".join(map(str, x.ravel(order="F")))}), '
        f".Dim = c({','.join(f'{n}L' for n in x.shape)}))\n"
        for name, x in arrays.items()
    )


def by_jags(y: np.ndarray, draws: int, seed: int) -> np.ndarray:
    persons, occasions = y.shape
    start = np.column_stack([np.full((persons, 2), 0.3), y.mean(axis=1)])
    generator = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {seed + 1}\n'
    files = {
        "model.bug": MODEL,
        "data.R": r_values(y=y, N=persons, T=occasions, zero=np.zeros(persons), identity=np.eye(3)),
        "inits.R": r_values(b=start, mean=start.mean(axis=0), precision=0.25) + generator,
        "script": SCRIPT.format(draws=draws),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True)
        return np.loadtxt(Path(folder, "CODAchain1.txt"), usecols=1)


def by_affectdyn(y: np.ndarray, draws: int, seed: int) -> np.ndarray:
    model, study = ad.MultilevelTAR("y", preset="classic"), ad.Study.from_arrays({"y": y})
    return model.fit(study, seed=seed, chains=1, warmup=1000, draws=draws, progress=False).posterior["delta"]


def interval(draws: np.ndarray) -> tuple[str, bool]:
    lower, upper = np.quantile(draws, [0.025, 0.975])
    return f"{draws.mean():.3f} [{lower:.3f}, {upper:.3f}]", bool(lower * upper > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phi2", type=float, default=0.4)
    parser.add_argument("--samples", type=int, default=8)
    parser.add_argument("--draws", type=int, default=5000)
    options = parser.parse_args()
    samples = (sample(options.phi2, 50, 50, seed) for seed in range(400))
    rows, findings = [], []
    for seed, y in enumerate(samples):
        findings.append(interval(by_affectdyn(y, 2000, seed))[1])
        if seed < options.samples:
            ours, theirs = (interval(fit(y, options.draws, seed))[0] for fit in (by_affectdyn, by_jags))
            rows.append({"Sample": seed + 1, "affectdyn": ours, "JAGS": theirs})
    print(markdown(pd.DataFrame(rows)))
    print(f"Power of affectdyn on {len(findings)} such samples: {np.mean(findings):.3f}")
