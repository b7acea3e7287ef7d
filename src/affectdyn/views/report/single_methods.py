"""The methods paragraph of a model that is fitted to one person at a time."""

from collections.abc import Iterator
from typing import Any

from affectdyn import __version__
from affectdyn.data.wording import several
from affectdyn.models.linear.base import LinearModel
from affectdyn.text import listed, quoted
from affectdyn.views.report.chapters import names
from affectdyn.views.report.multilevel_methods import nights

_SOURCES = {
    "TAR": "Tong & Lim, 1980",
    "HystereticTAR": "Li et al., 2015",
    "STAR": "Teräsvirta, 1994",
    "MarkovSwitchingAR": "Hamilton, 1989",
    "TARSC": "Hamaker et al., 2009",
    "Discounting": "Rutledge et al., 2014",
}


def sentences(fit: Any, size: str, apart: bool = False) -> list[str]:
    model = fit.model
    source = f" ({_SOURCES[kind]})" if (kind := type(model).__name__) in _SOURCES else ""
    title = model.title if model.title.startswith("VAR") else model.title[0].lower() + model.title[1:]
    opening = (
        f"We modelled {names(model.outcomes)} by {title}{source}{', for each person separately' * apart}, "
        f"using affectdyn {__version__}."
    )
    details = _linear(model) if isinstance(model, LinearModel) else _regimes(model)
    return [opening, f"The data came from {size}.", *details, *nights(fit.study.nights)]


def _linear(model: Any) -> Iterator[str]:
    if model.input_names:
        yield f"The inputs were {names(model.input_names)}."
    yield "Estimates maximise the normal likelihood, with scores taken as exact."
    if hasattr(model, "decay"):
        yield "Intervals for decays come from the profile likelihood."


def _regimes(model: Any) -> Iterator[str]:
    by_regime = len(set(model.orders)) > 1
    orders = f"{listed(model.orders, limit=10)}, by regime" if by_regime else model.orders[0]
    yield f"The autoregressive order was {orders}."
    if model.covariates:
        yield f"The covariates were {names(several(model.covariates))}."
    if model.driver and model.form != "markov":
        yield from _switch(model)
    if model.regime_variance:
        yield "Each regime had its own innovation variance."
    joint = len(model.equations[0].outcomes) > 1 and getattr(model, "criterion", "") != "ssr"
    by_likelihood = model.regime_variance or model.form == "markov" or joint
    method = "maximum likelihood" if by_likelihood else "least squares"
    if getattr(model, "two_stage", False):
        method += " in two stages"
    yield f"Parameters were estimated by conditional {method}, with scores taken as exact and none imputed."


def _switch(model: Any) -> Iterator[str]:
    what = "the partner's score" if model.form == "influence" else quoted(model.driver)
    delay = f" at delay {' or '.join(map(str, model.delays))}" * bool(max(model.delays))
    yield f"The regime was set by {'the change in ' * model.difference}{what}{delay}."
    if model.form == "equilibrium":
        yield "The threshold was also the equilibrium (de Haan-Rietdijk et al., 2016)."
    if model.known is None:
        source = " (Hansen, 2000)" * (model.form != "equilibrium")
        yield (
            f"Thresholds were searched with {model.trim:.0%} trimming, and their confidence sets invert the "
            f"likelihood ratio{source}."
        )
    elif not getattr(model, "context", None):
        yield f"The thresholds were fixed at {listed((f'{x:g}' for x in model.known), limit=10)}."
