"""The simulation study of de Haan-Rietdijk, Gottman, Bergeman and Hamaker (2016)."""

from typing import Any

from affectdyn.models.multilevel.model import MultilevelAR, MultilevelTAR
from affectdyn.planning.analysis import Analysis
from affectdyn.planning.api import power
from affectdyn.planning.population import Population
from affectdyn.planning.result import PowerAnalysis

PERSONS, OCCASIONS = (50, 75, 100, 125, 150), (50, 100, 150, 200)
_LINEAR = {"mu": 15, "sd(mu)": 2, "phi": 0.4, "sd(phi)": 0.1, "sigma": 2}
_THRESHOLD = {"tau": 15, "sd(tau)": 2, "sd(phi1)": 0.1, "sd(phi2)": 0.1, "cor(phi1,phi2)": 0.5, "sigma": 2}
POPULATIONS = {"AR(0.4)": Population(MultilevelAR("y"), _LINEAR)} | {
    f"TAR(0.2, {phi2})": Population(MultilevelTAR("y"), _THRESHOLD | {"phi1": 0.2, "phi2": phi2})
    for phi2 in (0.3, 0.4, 0.5)
}


def dehaan2016(preset: str = "default", **options: Any) -> PowerAnalysis:
    """Run the paper's study: 4 populations, 20 sizes and 100 samples of each, judged by delta's interval.

    Parameters
    ----------
    preset : {"default", "classic"}
        Our priors, or the paper's as we read them. A seed gives both the same samples.
    **options
        Keywords of `affectdyn.power`, such as `seed`, `checkpoint`, `replications` or other sizes.
    """
    analysis = Analysis(MultilevelTAR("y", preset=preset), test="interval", chains=1, warmup=1000, draws=2000)
    paper: dict[str, Any] = {
        "persons": PERSONS,
        "occasions": OCCASIONS,
        "replications": 100,
        "false_alarms": False,
    }
    return power(POPULATIONS, None, analysis, **paper | options)
