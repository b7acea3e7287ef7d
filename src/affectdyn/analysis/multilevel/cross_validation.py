"""Comparing multilevel fits by how well they predict each answer from those before it."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import pandas as pd

from affectdyn.analysis.multilevel.psis import leave_one_out
from affectdyn.arrays import Floats, Ints
from affectdyn.engines.multilevel.pointwise import Pointwise
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.runs import GIVEN
from affectdyn.progress import Bar, showing_progress
from affectdyn.results.multilevel.cross_validation import CrossValidation
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.text import quoted

FEWEST_DRAWS, MOST_DRAWS = 100, 1000


def compare(
    fits: Iterable[MultilevelFit] | Mapping[str, MultilevelFit], *, progress: bool = True
) -> CrossValidation:
    """Rank multilevel fits of the same scores by leave-one-out cross-validation.

    Each answer is predicted from the person's earlier ones, with missing, censored, rated and noisy scores
    integrated out. Only the answers that every model predicts count.

    Parameters
    ----------
    fits : list of fits, or dict of fits by name
    progress : bool
        Show a progress bar, where there is a terminal or notebook to show it in.
    """
    named = _by_name(fits)
    _check_comparable(named)
    with showing_progress(progress) as bar:
        tables = {name: _pointwise(fit, name, bar) for name, fit in named.items()}
    pointwise = pd.concat(tables, axis=1, join="inner", names=["model", None])
    return CrossValidation(
        pointwise.stack("model", future_stack=True).reset_index(),
        {name: fit.converged for name, fit in named.items()},
        left_out=max(map(len, tables.values())) - len(pointwise),
        draws=min(len(_chosen_draws(fit)[0]) for fit in named.values()),
        with_regimes=len({fit.model.n_regimes for fit in named.values()}) > 1,
    )


def _by_name(fits: Iterable[MultilevelFit] | Mapping[str, MultilevelFit]) -> dict[str, MultilevelFit]:
    given = list(fits.values() if isinstance(fits, Mapping) else fits) if isinstance(fits, Iterable) else []
    if len(given) < 2 or not all(isinstance(each, MultilevelFit) for each in given):
        raise ModelError(
            "compare needs a list of two or more multilevel fits; single series are ranked by rank_models."
        )
    if isinstance(fits, Mapping):
        return dict(zip(map(str, fits), given, strict=True))
    names = [_label(fit, given) for fit in given]
    return {x if names.count(x) == 1 else f"{x} [{at + 1}]": given[at] for at, x in enumerate(names)}


def _label(fit: MultilevelFit, fits: list[MultilevelFit]) -> str:
    """The kind of model, with the settings that set it apart from others of its kind."""
    model, own = fit.model, fit.model.settings()
    peers = [each.model.settings() for each in fits if type(each.model) is type(model)]
    apart = [
        f"{x.name}={own[x.name]}"
        for x in fields(model)
        if own[x.name] not in (x.default, {}) and any(peer[x.name] != own[x.name] for peer in peers)
    ]
    return type(model).__name__ + f"({', '.join(apart)})" * bool(apart)


def _answers(fit: MultilevelFit) -> tuple[Ints, Floats]:
    """The slots with a score, and the scores there."""
    scores = np.column_stack([fit.study.scores(name) for name in fit.model.outcomes])
    slots = np.flatnonzero(~np.isnan(scores).all(axis=1))
    return slots, scores[slots]


def _check_comparable(fits: Mapping[str, MultilevelFit]) -> None:
    (first_name, first), *others = fits.items()
    for name, fit in others:
        both = f"{quoted(first_name)} and {quoted(name)}"
        if fit.study.ids != first.study.ids or not np.array_equal(
            _answers(fit)[1], _answers(first)[1], equal_nan=True
        ):
            raise ModelError(f"{both} were fitted to different scores; use the same persons and outcomes.")
        for ours, theirs in zip(first.data.scales, fit.data.scales, strict=True):
            if ours != theirs:
                raise ModelError(
                    f"{both} treat the scores differently ({ours.describe()}; {theirs.describe()}), so their "
                    "likelihoods are not on one scale; give both the same scores= and scale=."
                )
    for name, fit in fits.items():
        if (count := len(_chosen_draws(fit)[0])) < FEWEST_DRAWS:
            raise ModelError(f"{quoted(name)} has {count} draws, but cross-validation needs {FEWEST_DRAWS}.")


def _chosen_draws(fit: MultilevelFit) -> tuple[Ints, ...]:
    chains, draws = fit.posterior.person_values.shape[:2]
    count = min(chains * draws, MOST_DRAWS)
    return np.divmod(np.arange(count) * (chains * draws) // count, draws)


def _pointwise(fit: MultilevelFit, name: str, bar: Bar) -> pd.DataFrame:
    data, problem = fit.data, Problem(fit.model, fit.structure, fit.data, walk_all=True)
    layout, (chain, draw) = problem.layout, _chosen_draws(fit)
    counted = (data.kind != GIVEN) & ~np.isnan(data.scores).all(axis=1)
    filters = [Pointwise(problem) for _ in range(min(os.cpu_count() or 1, layout.blocks))]
    found = np.empty((3, len(counted)))

    def fill(own: Pointwise, block: int) -> None:
        rows, log_likelihood = own.of_block(block, fit.theta(chain, draw, layout.persons_in(block)))
        found[:, rows[counted[rows]]] = leave_one_out(log_likelihood[counted[rows]])

    bar.begin(f"Cross-validating {name}", layout.blocks)
    with ThreadPoolExecutor(len(filters)) as pool:
        for first in range(0, layout.blocks, len(filters)):
            bar.advance(len(list(pool.map(fill, filters, range(first, layout.blocks)))))

    left_out, left_in, k = found[:, counted]
    # Densities are of standardised scores, and probabilities of intervals have no unit.
    log_unit = np.equal(*data.bounds)[counted] @ np.log(data.unit)
    answered, person = _answers(fit)[0], data.person[counted]
    number = np.searchsorted(answered, data.slots[counted]) - np.searchsorted(
        answered, fit.study.offsets[person]
    )
    index = pd.MultiIndex.from_arrays(
        [np.array(fit.study.ids, object)[person], number + 1], names=["id", "answer"]
    )
    return pd.DataFrame({"elpd": left_out - log_unit, "parameters": left_in - left_out, "pareto_k": k}, index)
