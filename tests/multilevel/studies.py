"""Studies with a known truth, written out from the equations in the docs."""

import numpy as np

import affectdyn as ad


def tar_scores(phi=(0.2, 0.5), persons=60, occasions=80, seed=0, shocks=None, trait_effect=0.0):
    rng = np.random.default_rng(seed)
    tau, trait = rng.normal(15, 2, persons), np.linspace(-1.7, 1.7, persons)
    low, high = np.array(phi)[:, None] + rng.normal(0, 0.08, persons)
    deviation, path = np.zeros(persons), []
    for _ in range(30 + occasions):
        shock = shocks(rng, persons) if shocks else rng.normal(size=persons)
        deviation = np.where(deviation < 0, low, high + trait_effect * trait) * deviation + 2 * shock
        path.append(tau + deviation)
    return np.array(path[30:]).T


def as_study(scores, **columns):
    traits = {"trait": np.linspace(-1.7, 1.7, len(scores))}
    return ad.Study.from_arrays({"y": scores, **columns}, traits=traits)


def misses(table, truth, sds=3.5):
    """The names whose true value is not within `sds` posterior SDs: none, if all is well."""
    return {
        name: (table["estimate"][name], value)
        for name, value in truth.items()
        if not abs(table["estimate"][name] - value) < sds * table["sd"][name]
    }
