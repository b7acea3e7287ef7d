"""Every kind of multilevel model, with data simulated from itself."""

from dataclasses import replace

import numpy as np

import affectdyn as ad
from affectdyn.models.multilevel.equations import build_structure
from affectdyn.models.multilevel.observations import observe

TAR = ad.MultilevelTAR
VARIANTS = {
    "AR": ad.MultilevelAR("y"),
    "TAR": TAR("y"),
    "floor": TAR("y", scale=(-0.8, 99)),
    "ratings": TAR("y", scale=(-2, 2), scores="intervals"),
    "Student-t": TAR("y", innovations="student"),
    "trend": TAR("y", trend=True),
    "dyad": TAR(["y", "z"]),
    "dyad, influence by state": TAR(["y", "z"], influence="state-dependent"),
    "events by state": TAR("y", regime_covariates=["x"]),
    "external threshold, intercepts": TAR("y", threshold_variable="x", intercepts=True),
    "three regimes": TAR("y", regimes=3),
    "order 2": TAR("y", order=2),
    "regime variances": TAR("y", regime_variance=True),
    "hysteresis": TAR("y", hysteresis=True),
    "discounting": ad.MultilevelDiscounting("y", inputs=["x"]),
    "STAR": ad.MultilevelSTAR("y"),
    "OU": ad.MultilevelOU("y"),
    "threshold OU": ad.MultilevelThresholdOU("y"),
    "TAR, measurement error": TAR("y", measurement_error=True),
    "OU, measurement error": ad.MultilevelOU("y", measurement_error=True),
}
MEANS = {"mu": 0, "tau": 0, "sigma": 1, "phi": 0.3, "phi1": 0.2, "phi2": 0.5, "phi3": 0.3, "beta": 0.1}
MEANS |= {"beta1": 0.2, "beta2": 0, "beta1(x)": 0.4, "beta2(x)": 0.8, "phi1_lag2": 0.1, "phi2_lag2": 0.1}
MEANS |= {"trend": 0.002, "log_df": 1, "intercept2": 0.4, "log_ratio2": 0.2, "log_half_width": -1}
MEANS |= {"log_gap_below": -0.5, "log_gap_above": -0.5, "alpha": 0, "b(x)": 1, "logit_gamma": 0.4}
MEANS |= {"log_sigma": 0, "log_steepness": 1, "log_error_ratio": -0.5}
MEANS |= {"log_half_life": 0.5, "log_half_life1": 0, "log_half_life2": 0.7}
SDS = {"mu": 0.5, "tau": 0.5, "alpha": 0.5, "trend": 0.001}  # 0.1 for the others


def simulated(model, persons, occasions):
    noise = np.random.default_rng(1).uniform(-0.8, 0.8, (3, persons, occasions))
    design = ad.Study.from_arrays(dict(zip("xyz", noise, strict=True)))
    structure = build_structure(model, observe(replace(model, scores="exact"), design))
    truth = {
        name: MEANS[structure.plain(name)] for name in structure.parameters if structure.plain(name) in MEANS
    }
    truth |= {f"sd({each.name})": SDS.get(structure.plain(each.name), 0.1) for each in structure.effects}
    return model.simulate(truth, design, seed=1)
