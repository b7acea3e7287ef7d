"""The verdict: a finding needs the credible interval and the linear surrogates to agree."""

import numpy as np

from affectdyn.analysis.multilevel.comparison import ALPHA, Comparison, Question, compare
from affectdyn.analysis.multilevel.estimator import FEWEST_ROWS, complete_rows
from affectdyn.analysis.multilevel.regimes import RegimeCounts, regime_counts
from affectdyn.models.multilevel.observations import FEWEST_PERSONS
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.multilevel.verdict import NO_EVIDENCE, STATE_DEPENDENT, UNDETERMINED, Verdict
from affectdyn.text import quoted


def judge(fit: MultilevelFit) -> dict[str, Verdict]:
    suffixes = ["", *(f"~{trait}" for trait in fit.data.traits.names)]
    questions = {
        name + suffix: Question(tuple(differences), predictor)
        for name, differences in fit.structure.questions.items()
        for predictor, suffix in enumerate(suffixes)
    }
    counts = regime_counts(fit)
    obstacles = {question: _obstacles(fit, question, counts) for question in questions.values()}
    comparisons = compare(fit, [question for question, why in obstacles.items() if not why])
    return {
        name: _verdict(
            fit, question, suffixes[question.predictor], obstacles[question], comparisons.get(question)
        )
        for name, question in questions.items()
    }


def _obstacles(fit: MultilevelFit, question: Question, counts: list[RegimeCounts]) -> list[str]:
    reasons = []
    for each in question.differences:
        c = each.switch.series.number if each.switch.series.kind == "outcome" else each.outcome
        free, pairs, needed = counts[c].off_the_ends.sum(axis=0), counts[c].pairs.sum(), counts[c].needed
        reasons += [
            f"Regime {r + 1} of {quoted(fit.model.outcomes[c])} is hardly observed: {free[r]:,} of {pairs:,} "
            f"pairs start in it from a score off the floor and ceiling, and a verdict needs {needed:,}."
            for r in np.flatnonzero(free < needed)
        ]
    if (fit.data.person_sums(complete_rows(fit.data)) >= FEWEST_ROWS).sum() < FEWEST_PERSONS:
        reasons.append(
            f"The series are too short for surrogates: that takes {FEWEST_PERSONS} persons with "
            f"{FEWEST_ROWS} occasions on which the scores and their lags were all given."
        )
    if not fit.converged:
        reasons.append(f"The chains did not converge on {fit.convergence.failures()}.")
    return list(dict.fromkeys(reasons))


def _verdict(
    fit: MultilevelFit, question: Question, suffix: str, obstacles: list[str], comparison: Comparison | None
) -> Verdict:
    draws = {
        name + suffix: fit.posterior[name + suffix]
        for each in question.differences
        for name in each.parameters
    }
    name = max(draws, key=lambda each: abs(draws[each].mean() / draws[each].std()))
    level = 1 - ALPHA / len(draws)
    lower, upper = np.quantile(draws[name], [(1 - level) / 2, (1 + level) / 2]).tolist()
    interval = (name, float(draws[name].mean()), lower, upper, level)
    if comparison is None:
        return Verdict(UNDETERMINED, *interval, np.nan, tuple(obstacles), np.nan, ())

    credible, unusual = lower > 0 or upper < 0, comparison.p_value <= ALPHA
    # Among several differences the clearest need not be the same one for both, so signs cannot be compared.
    agreed = len(draws) > 1 or comparison.direction == np.sign(upper + lower)
    reasons = [
        f"The {100 * level:.3g}% credible interval of {name} {'excludes' if credible else 'includes'} zero.",
        f"{comparison.exceeded} of {comparison.count} linear surrogates, recorded like the data, stand out "
        f"as far as the data do (p = {comparison.p_value:.3f}).",
    ]
    if credible and not unusual:
        reasons.append(
            "So a floor, rounding, skew or chance could explain the interval without any state dependence."
        )
    if credible and unusual and not agreed:
        reasons.append("But the two point in opposite directions, so neither can be trusted.")
    data, *surrogates = comparison.statistics[:, comparison.clearest].tolist()
    verdict = STATE_DEPENDENT if credible and unusual and agreed else NO_EVIDENCE
    return Verdict(verdict, *interval, comparison.p_value, tuple(reasons), data, tuple(surrogates))
