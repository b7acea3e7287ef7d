"""The models by the names that the command line and saved fits use."""

from typing import Any

import affectdyn
from affectdyn.errors import ModelError

MODELS = {
    "multilevel-tar": "MultilevelTAR",
    "multilevel-ar": "MultilevelAR",
    "multilevel-star": "MultilevelSTAR",
    "multilevel-ou": "MultilevelOU",
    "multilevel-threshold-ou": "MultilevelThresholdOU",
    "multilevel-discounting": "MultilevelDiscounting",
    "ar": "AR",
    "tar": "TAR",
    "change-point": "ChangePoint",
    "hysteretic-tar": "HystereticTAR",
    "star": "STAR",
    "tarma": "TARMA",
    "markov-switching-ar": "MarkovSwitchingAR",
    "vector-tar": "VectorTAR",
    "tarsc": "TARSC",
    "discounting": "Discounting",
    "var": "VAR",
    "varmax": "VARMAX",
}


def model_class(name: str) -> Any:
    if name not in MODELS:
        raise ModelError(f"There is no model {name!r}; choose one of {', '.join(MODELS)}.")
    return getattr(affectdyn, MODELS[name])


def model_name(model: object) -> str:
    return next(name for name, kind in MODELS.items() if kind == type(model).__name__)
