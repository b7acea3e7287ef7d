"""Threshold models of how feelings change over time."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that the command line starts without pandas or numba.
_HOMES = {
    "AffectdynError": "errors",
    "DataError": "errors",
    "ModelError": "errors",
    "StorageError": "errors",
    "read": "data.read",
    "Study": "data.study",
    "MultilevelAR": "models.multilevel.model",
    "MultilevelTAR": "models.multilevel.model",
    "MultilevelSTAR": "models.multilevel.model",
    "MultilevelOU": "models.multilevel.continuous",
    "MultilevelThresholdOU": "models.multilevel.continuous",
    "MultilevelDiscounting": "models.multilevel.discounting",
    "compare": "analysis.multilevel.cross_validation",
    "Normal": "models.multilevel.priors",
    "HalfT": "models.multilevel.priors",
    "AR": "models.series.threshold",
    "TAR": "models.series.threshold",
    "ChangePoint": "models.series.threshold",
    "HystereticTAR": "models.series.variants",
    "STAR": "models.series.variants",
    "TARMA": "models.series.variants",
    "MarkovSwitchingAR": "models.series.variants",
    "VectorTAR": "models.series.dyads",
    "TARSC": "models.series.dyads",
    "Discounting": "models.linear.discounting",
    "VAR": "models.linear.varmax",
    "VARMAX": "models.linear.varmax",
    "gambling_inputs": "models.linear.gambling",
    "linearity_tests": "analysis.series.linearity",
    "rank_models": "analysis.series.selection",
    "Population": "planning.population",
    "Design": "planning.design",
    "Analysis": "planning.analysis",
    "simulate": "planning.api",
    "power": "planning.api",
    "dehaan2016": "planning.dehaan",
    "example": "demo",
    "load": "results.storage",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'affectdyn' has no attribute {name!r}")
    return getattr(import_module(f"affectdyn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
