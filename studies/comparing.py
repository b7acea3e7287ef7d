"""How often `compare` picks the model that made the data: the table of docs/comparing.md."""

from resume import markdown, results

import affectdyn as ad
from affectdyn.planning.dehaan import POPULATIONS

SAMPLES, SIZE = 50, (100, 100)


def pick(name: str, seed: int) -> dict:
    population = POPULATIONS[name]
    study = population.model.simulate(population.parameters, SIZE, seed)
    options = {"seed": seed, "threads": 1, "progress": False}
    fits = [kind("y").fit(study, **options) for kind in (ad.MultilevelAR, ad.MultilevelTAR)]
    table = ad.compare(fits, progress=False).tidy()
    right = table.index[0] == type(population.model).__name__
    clear = -table["difference"].iloc[1] > max(2 * table["difference_se"].iloc[1], 4)
    shares = {"true model first": right, "clearly": right and clear, "wrong one clearly": clear and not right}
    return {"population": name} | {key: float(value) for key, value in shares.items()}


if __name__ == "__main__":
    keys = [(name, seed) for seed in range(SAMPLES) for name in POPULATIONS]
    print(markdown(results("comparing", pick, keys).groupby("population").mean().round(2).reset_index()))
