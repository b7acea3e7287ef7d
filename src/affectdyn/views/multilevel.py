"""A multilevel fit as text and as JSON."""

import textwrap
from dataclasses import asdict
from typing import Any

import numpy as np

from affectdyn import __version__
from affectdyn.models.catalog import model_name
from affectdyn.models.multilevel.observations import usable_pairs
from affectdyn.results.base import WIDTH, jsonable, number, paragraphs, table_text
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.multilevel.labels import CORRELATIONS, MEANS, OTHERS, OUTCOMES, SECTIONS
from affectdyn.results.multilevel.verdict import UNDETERMINED, Verdict
from affectdyn.text import counted, listed, quoted, visible
from affectdyn.views.glossary import carry_over, meaning, question, regime_names

MOST_CORRELATIONS = 10
_FAMILIES = {
    "multilevel-tar": "threshold autoregressive (TAR)",
    "multilevel-ar": "autoregressive (AR)",
    "multilevel-star": "smooth transition autoregressive (STAR)",
    "multilevel-ou": "Ornstein-Uhlenbeck (OU)",
    "multilevel-threshold-ou": "threshold Ornstein-Uhlenbeck (OU)",
    "multilevel-discounting": "discounting",
}
_REMEDIES = {
    "cap": "The sampler stopped at its cap; set draws= (--draws) for a longer run",
    "pointless": "The sampler stopped early, as no verdict is possible; set draws= (--draws) to go on",
    None: "Ask for more draws, or leave draws out to run until converged",
}


def summary(fit: MultilevelFit) -> str:
    answers = [_answer(fit, name, verdict) for name, verdict in fit.verdicts().items()]
    return paragraphs(
        _heading(fit), *answers, *_tables(fit), _influence(fit), _convergence(fit), notes=fit.notes
    )


def as_dict(fit: MultilevelFit) -> dict[str, Any]:
    verdicts = {name: asdict(verdict) for name, verdict in fit.verdicts().items()}
    for verdict in verdicts.values():
        del verdict["surrogate_statistics"]
    chains, draws = fit.posterior.values.shape[:2]
    sampling = asdict(fit.sampling) | {"chains": chains, "draws": draws}
    del sampling["seconds"]  # so that a seed always gives the same output
    return jsonable(
        {
            "model": model_name(fit.model),
            "settings": fit.model.settings(),
            "state_dependence": verdicts.get("delta"),
            "verdicts": verdicts,
            "converged": fit.converged,
            "parameters": fit.tidy().to_dict("index"),
            "persons": len(fit.study.ids),
            "outcomes": {name: _counts(fit, c) for c, name in enumerate(fit.model.outcomes)},
            "notes": fit.notes,
            "sampling": sampling,
            "version": __version__,
        }
    )


def _counts(fit: MultilevelFit, c: int) -> dict[str, Any]:
    scores, scale = fit.study.scores(fit.model.outcomes[c]), fit.data.scales[c]
    known = scores[~np.isnan(scores)]
    return {
        "scores": len(known),
        "pairs": usable_pairs(fit.data, c).sum(),
        "treatment": scale.kind,
        "floor": scale.floor,
        "ceiling": scale.ceiling,
        "floor_share": np.mean(known <= scale.floor),
        "ceiling_share": np.mean(known >= scale.ceiling),
    }


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(visible(text), WIDTH, initial_indent=indent, subsequent_indent=indent or "  ")


def _heading(fit: MultilevelFit) -> str:
    model, externals = fit.model, fit.data.externals
    family = _FAMILIES[model_name(model)]
    preset = ", classic preset" * model.classic + ", with measurement error" * fit.structure.noisy
    units = ("persons", "dyads or persons")[len(model.outcomes) == 2]
    lines = [f"Multilevel {family} model{preset}: {len(fit.study.ids):,} {units}"]
    for c, name in enumerate(model.outcomes):
        counts = _counts(fit, c)
        piles = [
            f"{counts[f'{end}_share']:.0%} on the {end}"
            for end in ("floor", "ceiling")
            if counts[f"{end}_share"]
        ]
        pairs = [] if externals.inputs else [counted(counts["pairs"], "usable pair")]
        sizes = ", ".join([counted(counts["scores"], "score"), *pairs, *piles])
        lines.append(f"{quoted(name)}: {sizes}. Scores are taken as {fit.data.scales[c].describe()}.")
    if names := regime_names(fit):
        lines.append("Regimes: " + "; ".join(f"{r} = {name}" for r, name in enumerate(names, start=1)) + ".")
    if centred := [quoted(each.name) for each in externals.covariates if each.centred]:
        lines.append(f"Centred on each person's own mean: {listed(centred, limit=10)}.")
    if traits := fit.data.traits.names:
        means = (
            f"{quoted(name)} = {number(mean)}"
            for name, mean in zip(traits, fit.data.traits.mean, strict=True)
        )
        lines.append(f"Population means are those of an average person: {listed(means, limit=10)}.")
    return "\n".join(map(_wrapped, lines))


def _answer(fit: MultilevelFit, name: str, verdict: Verdict) -> str:
    interval = f"{100 * verdict.level:.3g}% interval {number(verdict.lower)} to {number(verdict.upper)}"
    estimate = f"{verdict.parameter} = {number(verdict.estimate)} ({interval})."
    lines = [
        f"Verdict: {verdict.verdict}. {estimate}"
        if verdict.verdict != UNDETERMINED
        else "Verdict: undetermined."
    ]
    lines += carry_over(fit, verdict)
    return "\n".join(
        [_wrapped(question(fit, name)), *(_wrapped(line, "  ") for line in [*lines, *verdict.reasons])]
    )


def _tables(fit: MultilevelFit) -> list[str]:
    table, sections, blocks = fit.tidy(), np.array(fit.posterior.sections), []
    table = table.assign(ess=table["ess"].fillna(0).round().astype(int))
    table = table.rename(columns={"lower": "2.5%", "upper": "97.5%", "ess": "ESS", "rhat": "R-hat"})
    for title in SECTIONS:
        rows = table[sections == title]
        if title == CORRELATIONS and len(rows) > MOST_CORRELATIONS:
            rows = rows[[_same_effect(fit, name) for name in rows.index]]
            title += " (between members; tidy() or --json has all)" if len(rows) else ""
        if title in (MEANS, OUTCOMES):
            rows = rows.assign(meaning=[meaning(fit, name) for name in rows.index])
        if len(rows) and title != OTHERS:
            blocks.append(f"{title}\n{table_text(rows)}")
    return blocks


def _same_effect(fit: MultilevelFit, correlation: str) -> bool:
    effects = [each.name for each in fit.structure.effects]
    plain = fit.structure.plain
    return any(correlation == f"cor({a},{b})" for a in effects for b in effects if plain(a) == plain(b))


def _influence(fit: MultilevelFit) -> str:
    terms = [
        term
        for c, each in enumerate(fit.structure.equations)
        for term in each.terms
        if term.series.kind == "outcome" and term.series.number != c
    ]
    if not terms:
        return ""
    shares = fit.credible_shares().loc[[term.parameter for term in terms]]
    return f"Share of dyads whose own 95% interval shows an influence\n{table_text(shares)}"


def _convergence(fit: MultilevelFit) -> str:
    (chains, draws), sampling, checks = fit.posterior.values.shape[:2], fit.sampling, fit.convergence
    run = f"{counted(chains, 'chain')} of {draws:,} draws in {sampling.seconds:.1f} s, seed {sampling.seed}."
    if fit.converged:
        figures = f"R-hat at most {checks.rhat.max():.3f} and ESS at least {checks.ess.min():,.0f}"
        return _wrapped(f"Converged: {figures}. {run}")
    remedy = _REMEDIES[sampling.stopped]
    return _wrapped(f"NOT CONVERGED, so do not report these numbers: {checks.failures()}. {remedy}. {run}")
