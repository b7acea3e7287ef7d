"""Signs that a fit's numbers cannot be taken at face value."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from affectdyn.engines.linear.scoring import Search
from affectdyn.models.linear.discounting import Discounting
from affectdyn.models.linear.layout import LIMIT
from affectdyn.text import listed

if TYPE_CHECKING:
    from affectdyn.results.linear.fit import LinearFit

NEAR = 1e-6
# No event that occurred can really have moved a score by so many times the range of all scores.
ABSURD = 10


def flags(fit: "LinearFit") -> dict[str, str]:
    found = {
        "not converged": "" if fit.converged else "The search stopped while it was still improving.",
        "degenerate": _degenerate(fit),
        "boundary": _naming(
            list(_at_bounds(fit)),
            "At the edge of what the model allows, where standard errors do not hold: {}.",
        ),
        "unidentified": _naming(_unidentified(fit), "The data do not determine {}."),
    }
    return {flag: reason for flag, reason in found.items() if reason}


def _naming(names: list[str], sentence: str) -> str:
    return sentence.format(listed(names, limit=8)) if names else ""


def _at_bounds(fit: "LinearFit") -> Iterator[str]:
    search, values = Search(fit.likelihood), fit.values
    near = np.abs(search.bounds - values).min(axis=0) < NEAR * fit.likelihood.units
    yield from (fit.model.layout.names[place] for place in np.flatnonzero(near))
    if isinstance(fit.model, Discounting):
        blocks, margin = search.curved, NEAR
    else:
        # A series cannot tell a root this close to 1 from a unit root, and searches stop short of one.
        blocks, margin = tuple(fit.model.polynomials), 1 / len(fit.design.scored)
    for block in blocks:
        if search.radius(values, block) > LIMIT - margin and not near[fit.model.layout.among(block)].all():
            yield f"a root of {block}"


def _unidentified(fit: "LinearFit") -> list[str]:
    flat = [fit.model.layout.names[place] for place in np.flatnonzero(fit.uncertainty.unidentified)]
    anything = [
        name for name, sets in fit.confidence_sets().items() if sets[0][0] <= 0 and sets[-1][1] >= LIMIT
    ]
    return list(dict.fromkeys(flat + anything))


def _degenerate(fit: "LinearFit") -> str:
    model, trials = fit.model, fit.design.trials
    usual = float(fit.design.past.moderator)
    effects = np.abs(model.responses(fit.values, 0, usual)[0][0])
    effects *= np.ptp(trials.inputs[:, : len(model.input_names)], axis=0)
    effects /= (np.nanmax(trials.scores, axis=0) - np.nanmin(trials.scores, axis=0))[:, None]
    return _naming(
        [model.named(e, f"b({model.input_names[i]})") for e, i in np.argwhere(effects > ABSURD)],
        f"The fit is degenerate: by {{}}, one event moves the score by over {ABSURD} times its whole range. "
        "Too few ratings follow such events closely; do not interpret these estimates.",
    )
