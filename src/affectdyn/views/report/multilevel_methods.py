"""The methods paragraph of a multilevel fit, from its settings and its run."""

from collections.abc import Iterator

from affectdyn import __version__
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.multilevel.verdict import UNDETERMINED
from affectdyn.text import counted, listed, quoted
from affectdyn.views.glossary import meaning, regime_names
from affectdyn.views.report.chapters import MOST_NAMED, names


def sentences(fit: MultilevelFit, family: str, size: str) -> list[str]:
    source = " (de Haan-Rietdijk et al., 2016)" * (fit.model.n_regimes > 1)
    source = " (Oravecz et al., 2009)" if fit.structure.gap else source
    source += " (Rutledge et al., 2014)" * bool(fit.data.externals.inputs)
    kind = family[0].lower() + family[1:].partition(",")[0]
    opening = f"We fitted a {kind}{source} to {names(fit.model.outcomes)}, using affectdyn {__version__}."
    return [
        opening,
        f"The data came from {size}.",
        *_model(fit),
        *_scores(fit),
        *_priors(fit),
        *_run(fit),
        *_verdict(fit),
    ]


def _model(fit: MultilevelFit) -> Iterator[str]:
    model, structure, externals = fit.model, fit.structure, fit.data.externals
    if regimes := regime_names(fit):
        yield f"Regime {'; regime '.join(f'{r} held {name}' for r, name in enumerate(regimes, start=1))}."
    effects = [
        f"{x.name} ({words})" if (words := meaning(fit, x.name)) else x.name for x in structure.effects
    ]
    yield f"The random effects, multivariate normal over persons, were {listed(effects, limit=MOST_NAMED)}."
    if model.predictors:
        yield f"Each was regressed on {names(model.predictors)}, centred on the sample mean."
    if model.person_outcomes:
        yield f"In the same model, we regressed {names(model.person_outcomes)} on the random effects."
    if fit.data.traits.missing.any() or fit.data.person_outcomes.missing.any():
        yield "Missing person-level values were modelled as normal, and as missing at random."
    if any(each.switch and each.switch.log_steepness for each in structure.equations):
        yield "The regimes were blended by a logistic curve (Teräsvirta, 1994) of one steepness for all."
    if externals.gap:
        yield f"Time was continuous, in {externals.gap.name}."
    if externals.gap and regimes:
        yield "Transitions between answers were approximated as normal, by statistical linearisation."
    if structure.noisy:
        yield "Each score had a normal measurement error, with an SD of its own for each person."
    if externals.inputs:
        yield f"The inputs were {names(model.time_varying)}."
    for each in externals.covariates:
        yield f"{quoted(each.name)} was a time-varying covariate{', centred within persons' * each.centred}."
    moves = ["a linear trend"] * model.trend + [f"a cycle over the {cycle}" for cycle in model.cycles]
    if moves:
        yield f"The equilibrium followed {listed(moves)}."
    related = any(equation.couplings for equation in structure.equations)
    law = "Student-t" if model.innovations == "student" else "normal"
    yield f"Innovations were {law}{', and correlated between outcomes' * related}."


def _scores(fit: MultilevelFit) -> Iterator[str]:
    for outcome, scale in zip(fit.model.outcomes, fit.data.scales, strict=True):
        yield f"Scores of {quoted(outcome)} were taken as {scale.describe()}."
    rule = fit.study.nights
    if rule and isinstance(fit.model, MultilevelOU) and not fit.model.overnight:
        yield from nights("break")
    elif rule and fit.structure.gap and fit.study.hours is not None:
        yield "The process ran on through the night."
    else:
        yield from nights(rule)


def nights(rule: str | None) -> list[str]:
    wording = {
        "break": "No score was predicted from one of the day before.",
        "bridge": "Each morning's first score was taken to follow the evening's last.",
        "gap": "Nights were filled with missing occasions.",
    }
    return [wording[rule]] if rule else []


def _priors(fit: MultilevelFit) -> Iterator[str]:
    model = fit.model
    if model.classic:
        yield (
            "Priors followed affectdyn's reading of the original model: normal with variance 1,000,000 for "
            "means, Wishart with an identity scale for the random effects' precision, and "
            "gamma(0.001, 0.001) for one innovation precision shared by all persons."
        )
    else:
        widened = f", with all scales multiplied by {model.prior_scale:g}" * (model.prior_scale != 1)
        yield (
            "Priors were weakly informative and scaled to the data: normal for means, and half-t for "
            f"between-person SDs (Huang & Wand, 2013){widened}."
        )
    if model.priors:
        own = (f"{prior} for {name}" for name, prior in model.priors.items())
        yield f"We set these priors ourselves: {listed(own, limit=MOST_NAMED)}."


def _run(fit: MultilevelFit) -> Iterator[str]:
    (chains, draws), sampling, checks = fit.posterior.values.shape[:2], fit.sampling, fit.convergence
    thinned = f", keeping one sweep in {sampling.thin}" * (sampling.thin > 1)
    yield (
        f"We drew {counted(chains, 'Markov chain')} of {draws:,} draws after {sampling.warmup:,} sweeps of "
        f"warm-up{thinned} (seed {sampling.seed})."
    )
    yield (
        f"The chains {'converged' if fit.converged else 'did NOT converge'}: over the population parameters, "
        f"rank-normalised R-hat was at most {checks.rhat.max():.3f} and the bulk effective sample size at "
        f"least {checks.ess.min():,.0f} (Vehtari et al., 2021)."
    )


def _verdict(fit: MultilevelFit) -> Iterator[str]:
    counts = {len(x.surrogate_statistics) for x in fit.verdicts().values() if x.verdict != UNDETERMINED}
    if counts:
        drawn = " to ".join(map(str, sorted({min(counts), max(counts)})))
        yield (
            "We concluded state dependence only if the credible interval of a difference between regimes "
            f"excluded zero and the data also stood out (p <= .05) among {drawn} surrogate data sets from a "
            "linear model, recorded with the same floor, ceiling, rounding and missing occasions."
        )
    if any(x.verdict == UNDETERMINED for x in fit.verdicts().values()):
        yield "Where a regime was hardly observed or the chains had not converged, we drew no conclusion."
