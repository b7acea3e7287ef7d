"""How often the surrogates alone raise a false alarm in the models beyond the basic one.

    uv run python studies/verdict_extensions.py

The data are linear, with a quarter of the scores on a floor. A verdict also needs the credible interval,
so its false-alarm rate is at most the one here.
"""

import numpy as np
from resume import markdown, results
from scipy.signal import lfilter

import affectdyn as ad
from affectdyn.analysis.multilevel.comparison import ALPHA, Question, compare

PERSONS, OCCASIONS, REPLICATIONS = 50, 50, 200
MODELS = {
    "dyad": ad.MultilevelTAR(["y", "partner"], influence="state-dependent"),
    "events": ad.MultilevelTAR("y", regime_covariates=["x"]),
    "external threshold": ad.MultilevelTAR("y", threshold_variable="x", delay=0, intercepts=True),
    "three regimes of order 2": ad.MultilevelTAR("y", regimes=3, order=2, covariates=["x"]),
    "hysteresis": ad.MultilevelTAR("y", hysteresis=True, regime_variance=True, covariates=["x"]),
    "smooth transition": ad.MultilevelSTAR("y", covariates=["x"]),
    "continuous time": ad.MultilevelThresholdOU("y"),
}


def linear_study(rng: np.random.Generator) -> ad.Study:
    """Both x, on the same occasion, and the partner, one occasion later, move y."""
    x, own, other = rng.normal(size=(3, PERSONS, 30 + OCCASIONS))

    def carried_over(shocks: np.ndarray) -> np.ndarray:
        return np.array([lfilter([1], [1, -rng.normal(0.4, 0.1)], row) for row in shocks])

    partner = carried_over(other)
    y = carried_over(own + 0.3 * x + 0.15 * np.roll(partner, 1, axis=1))
    scores = {
        name: each[:, 30:] + rng.normal(size=(PERSONS, 1))
        for name, each in {"y": y, "partner": partner}.items()
    }
    floored = {name: np.maximum(each, np.quantile(each, 0.25)) for name, each in scores.items()}
    return ad.Study.from_arrays(floored | {"x": x[:, 30:]})


def replicate(name: str, seed: int) -> dict:
    study = linear_study(np.random.default_rng(seed))
    fit = MODELS[name].fit(study, seed=seed, chains=1, draws=10, warmup=0, progress=False)
    questions = {key: Question(tuple(each), 0) for key, each in fit.structure.questions.items()}
    found = compare(fit, questions.values())
    return {f"{name}: `{key}`": found[question].p_value <= ALPHA for key, question in questions.items()}


if __name__ == "__main__":
    table = results(
        "verdict_extensions", replicate, [(name, n) for n in range(REPLICATIONS) for name in MODELS]
    )
    print(
        markdown(table.astype(float).mean().round(3).rename_axis("verdict").reset_index(name="false alarms"))
    )
