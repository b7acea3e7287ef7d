"""The `events` case of cases.py in JAGS: an event whose effect depends on the state and on a trait.

    uv run python benchmarks/multilevel/jags_events.py

The likelihood jumps whenever a threshold passes a score, which defeats NumPyro's gradients but not JAGS's
slice sampler. It prints the same JSON line as numpyro_default.py.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats
from cases import events

EFFECTS = ["tau", "phi1", "delta", "beta1(x)", "beta_delta(x)"]
WARMUP, DRAWS, THIN = 2000, 20_000, 5
# One node a person holds the root of their squared errors; the gamma shape makes up for the others.
MODEL = """model {
  for (i in 1:N) {
    b[i, 1:5] ~ dmnorm(gamma[1:5] + slope[1:5] * trait[i], omega)
    d[i, 2:T] <- y[i, 1:(T - 1)] - b[i, 1]
    upper[i, 2:T] <- step(d[i, 2:T])
    e[i, 2:T] <- y[i, 2:T] - b[i, 1] - (b[i, 2] + b[i, 3] * upper[i, 2:T]) * d[i, 2:T]
                 - (b[i, 4] + b[i, 5] * upper[i, 2:T]) * x[i, 2:T]
    zero[i] ~ dnorm(sqrt(inprod(e[i, 2:T], e[i, 2:T])), precision)
  }
  for (k in 1:5) { gamma[k] ~ dnorm(0, 1.0E-6)  slope[k] ~ dnorm(0, 1.0E-6) }
  omega ~ dwish(identity, 5)
  precision ~ dgamma(0.001 + N * (T - 2) / 2, 0.001)
}"""
SCRIPT = f"""model in model.bug
data in data.R
compile
parameters in start.R
initialize
adapt {WARMUP}
{"".join(f"monitor {name}, thin({THIN}){chr(10)}" for name in ("gamma", "slope", "omega", "precision"))}
update {DRAWS}
coda *
exit
"""


def as_r(values):
    def array(x):
        cells = ",".join(map(repr, x.ravel(order="F").tolist()))
        return f"structure(c({cells}), .Dim = c({','.join(f'{n}L' for n in x.shape or (1,))}))"

    return "".join(f'"{name}" <- {array(np.asarray(x, float))}\n' for name, x in values.items())


def chain(data, seed):
    persons, occasions = data["y"].shape
    start = np.random.default_rng(seed).normal([0, 0.3, 0, 1, 0], 0.1, (persons, 5))
    start[:, 0] += data["y"].mean(axis=1)
    known = data | {"N": persons, "T": occasions, "identity": np.eye(5), "zero": np.zeros(persons)}
    generator = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {seed}\n'
    files = {"model.bug": MODEL, "script": SCRIPT, "data.R": as_r(known)}
    files["start.R"] = as_r({"b": start, "gamma": start.mean(axis=0), "precision": 0.25}) + generator
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        subprocess.run(["jags", "script"], cwd=folder, capture_output=True, check=True)
        return np.loadtxt(Path(folder, "CODAchain1.txt"), usecols=1).reshape(-1, DRAWS // THIN).T


if __name__ == "__main__":
    draws = np.stack([chain(events(), seed) for seed in (1, 2)])
    gamma, slope, omega, precision = np.split(draws, [5, 10, 35], axis=-1)
    sd = np.sqrt(np.einsum("...kk->...k", np.linalg.inv(omega.reshape(2, -1, 5, 5))))
    named = {"sigma": precision[..., 0] ** -0.5}
    for k, name in enumerate(EFFECTS):
        named |= {name: gamma[..., k], f"{name}~trait": slope[..., k], f"sd({name})": sd[..., k]}
    table = {
        name: {
            "mean": x.mean(),
            "sd": x.std(),
            "ess": float(array_stats.ess(x)),
            "rhat": float(array_stats.rhat(x)),
        }
        for name, x in named.items()
    }
    print(json.dumps({"peer": "JAGS 4.3", "population": table}))
