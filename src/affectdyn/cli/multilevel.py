"""Options of the multilevel models and their sampler."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from affectdyn.errors import ModelError
from affectdyn.text import quoted

Names = Annotated[tuple[str, ...] | None, Parameter(consume_multiple=True)]


@Parameter(name="*", group="Multilevel models", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class MultilevelOptions:
    """Keywords of the multilevel models, as options.

    Parameters
    ----------
    predictors
        Person-level columns, such as a trait or a group.
    person_outcomes
        Person-level scores, such as later depression, to regress on the random effects.
    preset
        classic is the model of de Haan-Rietdijk et al. (2016).
    priors
        As in "phi1=normal(0.3, 0.2)" or "sd(tau)=half_t(5)"; repeat it for more.
    prior_scale
        Widen (above 1) or narrow every default prior.
    scores
        What a score says about the latent feeling. By default this follows from the data.
    scale
        The lowest and the highest possible score.
    innovations
        student allows for outliers.
    trend
        Let each person's equilibrium drift linearly.
    cycles
        Let it follow a wave over the day, the week or both.
    regime_covariates
        Covariates whose effect differs between the regimes.
    common_thresholds
        Estimate one set of thresholds for all persons.
    intercepts
        Give each regime its own intercept.
    hysteresis
        Switch up at an upper threshold, and back below a lower one.
    correlated
        Whether several outcomes' innovations correlate. By default they do, except under the classic preset.
    measurement_error
        Take each score as the feeling plus noise that does not carry over.
    interval
        In continuous time, report the inertia over this long: hours for timestamps, days for dates.
    overnight
        In continuous time, whether the process runs on through the night. By default it does.
    """

    predictors: Annotated[Names, Parameter(name="--predictor")] = None
    person_outcomes: Annotated[Names, Parameter(name="--person-outcome")] = None
    preset: Literal["default", "classic"] | None = None
    priors: Annotated[tuple[str, ...] | None, Parameter(name="--prior")] = None
    prior_scale: float | None = None
    scores: Literal["auto", "exact", "censored", "intervals"] | None = None
    scale: Annotated[tuple[float, float] | None, Parameter(allow_leading_hyphen=True)] = None
    innovations: Literal["normal", "student"] | None = None
    trend: bool | None = None
    cycles: Annotated[Names, Parameter(name="--cycle")] = None
    regime_covariates: Annotated[Names, Parameter(name="--regime-covariate")] = None
    common_thresholds: bool | None = None
    intercepts: bool | None = None
    hysteresis: bool | None = None
    correlated: Annotated[bool | None, Parameter(negative="--independent")] = None
    measurement_error: bool | None = None
    interval: float | None = None
    overnight: Annotated[bool | None, Parameter(negative="--no-overnight")] = None


@Parameter(name="*", group="Sampling", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class SamplingOptions:
    """The keywords of a multilevel model's `fit`, as options.

    Parameters
    ----------
    chains
        By default 4.
    draws
        Draws per chain. By default the chains run until they have converged.
    warmup
        Sweeps per chain that tune the sampler.
    threads
        By default one per chain, as far as there are cores.
    """

    chains: int | None = None
    draws: int | None = None
    warmup: int | None = None
    threads: int | None = None


def as_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Options in the forms that the multilevel models take."""
    keywords = dict(given)
    if keywords.pop("common_thresholds", None):
        if "thresholds" in keywords:
            raise ModelError("Give either --thresholds, which are known, or --common-thresholds.")
        keywords["thresholds"] = "common"
    for name in keywords.keys() & {"delay", "influence"}:
        if len(keywords[name]) != 1:
            raise ModelError(f"A multilevel model takes one value for --{name}.")
        keywords[name] = keywords[name][0]
    if "priors" in keywords:
        keywords["priors"] = dict(map(assignment, keywords["priors"]))
    return keywords


def assignment(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name.strip():
        raise ModelError(f"Write {quoted(text)} as name=value.")
    return name.strip(), value.strip()
