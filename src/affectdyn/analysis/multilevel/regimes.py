"""How much of each regime was really seen."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.engines.multilevel.replay import Replay
from affectdyn.models.multilevel.observations import usable_pairs
from affectdyn.models.scale import Scale
from affectdyn.results.multilevel.fit import MultilevelFit

# A regime is hardly observed with fewer pairs off the floor and ceiling than this, or, where a score
# sets the regime, with a smaller share of all pairs: its inertia then rests on imputed scores.
FEWEST_PAIRS, SMALLEST_SHARE = 30, 0.05


@dataclass(frozen=True)
class RegimeCounts:
    """(person, regime): pairs of successive scores, and those whose first is on neither floor nor ceiling."""

    pairs: Ints
    off_the_ends: Ints
    needed: int  # of the latter, over all persons


def mean_theta(fit: MultilevelFit) -> Floats:
    theta, effects = fit.theta(0, 0), len(fit.structure.effects)
    theta[:, :effects] = fit.posterior.person_values.mean(axis=(0, 1), dtype=np.float64)
    for k, each in enumerate(fit.structure.having("common"), start=effects):
        theta[:, k] = each.standardised(fit.posterior[each.name].mean())
    return theta


def recorded_scale(fit: MultilevelFit, c: int) -> Scale:
    """How outcome c was recorded, even where the model was told to take it as exact."""
    scores = "auto" if fit.model.scores == "exact" else fit.model.scores
    name = fit.model.outcomes[c]
    return Scale.of(fit.study.scores(name), scores, fit.model.scale, name)


def regime_counts(fit: MultilevelFit) -> list[RegimeCounts]:
    """For each outcome, at the posterior mean of the thresholds; empty for a model without regimes."""
    data, switches = fit.data, [each.switch for each in fit.structure.equations if each.switch]
    if not switches:
        return []
    replay, theta, scores = (
        Replay(fit.model, fit.structure, data),
        mean_theta(fit),
        data.standardise(data.scores),
    )
    filled = np.column_stack([np.where(np.isnan(x), data.person_means(x)[data.person], x) for x in scores.T])
    counts = []
    for c, switch in enumerate(switches):
        inside = replay.open_gates(theta, filled, switch.gates)
        scale, past, pairs = recorded_scale(fit, c), np.roll(data.scores[:, c], 1), usable_pairs(data, c)
        free = pairs & (past > scale.floor) & (past < scale.ceiling)
        tallies = (np.column_stack([data.person_sums(x & rows) for x in inside.T]) for rows in (pairs, free))
        in_regime, off_the_ends = (each.astype(np.int64) for each in tallies)
        share = SMALLEST_SHARE if switch.series.kind == "outcome" else 0
        counts.append(RegimeCounts(in_regime, off_the_ends, max(FEWEST_PAIRS, ceil(share * pairs.sum()))))
    return counts


def is_buried(fit: MultilevelFit) -> bool:
    """Whether every outcome is mostly on an end of its scale, and clearly has a regime hardly observed."""
    counts = regime_counts(fit)
    return bool(counts) and all(
        each.off_the_ends.sum() < each.pairs.sum() / 2
        and each.off_the_ends.sum(axis=0).min() < 0.9 * each.needed
        for each in counts
    )
