"""Drawing a track: over time, against its own past, and as a distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes

from affectdyn.analysis.display.summaries import bin_edges, binned_means, density
from affectdyn.analysis.display.tracks import UNKNOWN, Track
from affectdyn.arrays import Floats
from affectdyn.views.figures import canvas
from affectdyn.views.figures.canvas import GREY, INK, Figure, look, short

THRESHOLD: dict[str, Any] = {"color": INK, "linewidth": 1, "linestyle": (0, (4, 2)), "label": "Threshold"}
OUTLINE = [patheffects.withStroke(linewidth=4, foreground="white")]


def dots(axes: Axes, x: Floats, y: Floats, regime: int, total: int, label: str | None = None) -> None:
    """Points that get smaller and fainter as their `total` grows."""
    colour, marker, _ = look(regime)
    axes.plot(
        *(x, y),
        linestyle="none",
        marker=marker,
        color=GREY if regime == UNKNOWN else colour,
        markersize=np.interp(total, [100, 5000], [3.8, 2.2]),
        markeredgewidth=0,
        alpha=float(np.clip(22 / np.sqrt(total + 1), 0.06, 0.9)),
        rasterized=total > canvas.MOST_VECTOR_POINTS,
        label=label,
    )


def _by_run(track: Track, values: Floats) -> tuple[Floats, Floats]:
    """Occasions and values with a gap before each run, so that no line crosses a night."""
    starts, occasions = np.flatnonzero(track.run_start), np.arange(1.0, len(values) + 1)
    return np.insert(occasions, starts, np.nan), np.insert(values, starts, np.nan)


def draw_series(axes: Axes, track: Track, regime_names: Sequence[str]) -> None:
    occasions, total = np.arange(1.0, len(track.scores) + 1), len(track.scores)
    axes.plot(*_by_run(track, track.scores), color="#B0B0B0", linewidth=0.7)
    several = track.n_regimes > 1
    for regime in range(track.n_regimes):
        inside = track.regimes == regime if several else np.full(total, True)
        dots(axes, occasions[inside], track.scores[inside], regime, total, regime_names[regime])
    if several and (unknown := (track.regimes == UNKNOWN) & ~np.isnan(track.scores)).any():
        style: dict[str, Any] = {"color": GREY, "markersize": 3, "markeredgewidth": 0.8}
        axes.plot(occasions[unknown], track.scores[unknown], "x", label="No regime known", **style)
    for regime, mean in track.regime_means().items() if several else ():
        axes.axhline(
            mean, color=look(regime)[0], linewidth=1.2, linestyle=":", label=f"Mean of regime {regime + 1}"
        )
    for threshold in track.thresholds:
        axes.plot(occasions, threshold, **THRESHOLD)
    level = track.equilibrium
    if level is not None and not any(np.array_equal(level, x) for x in track.thresholds):
        axes.plot(occasions, level, color=INK, linewidth=1, label="Equilibrium")
    if track.predicted is not None:
        axes.plot(*_by_run(track, track.predicted), color=look(1)[0], linewidth=1.2, label="Predicted")
    axes.set_ylabel(short(track.outcome))
    axes.margins(x=0.01)
    canvas.count_along(axes, "Occasion")


def draw_distribution(axes: Axes, track: Track, upright: bool = False) -> None:
    """A histogram of all scores, and each regime's density scaled to its share of them."""
    scores = track.scores[~np.isnan(track.scores)]
    heights, edges = np.histogram(scores, bin_edges(scores), density=True)
    axes.stairs(
        heights, edges, fill=True, color="#E4E4E4", orientation="vertical" if upright else "horizontal"
    )
    parts = {UNKNOWN: scores} | {r: track.scores_in(r) for r in range(track.n_regimes) if track.n_regimes > 1}
    for regime, values in parts.items():
        grid, height = density(values)
        curve = (grid, height * len(values) / len(scores))
        colour, _, dash = (GREY, "", "-") if regime == UNKNOWN else look(regime)
        axes.plot(*curve[:: 1 if upright else -1], color=colour, linestyle=dash, linewidth=1.3, gid="density")


def draw_lags(axes: Axes, track: Track, regime_names: Sequence[str]) -> None:
    pairs = [track.pairs_in(regime) for regime in range(track.n_regimes)]
    previous, present = np.concatenate(pairs, axis=1)
    for regime, (x, y) in enumerate(pairs):
        dots(axes, x, y, regime, len(previous), None if track.lines else regime_names[regime])
    for regime, line in enumerate(track.lines):
        if len(x := pairs[regime][0]):
            colour, _, dash = look(regime)
            ends = _reach(track, regime, x)
            style: dict[str, Any] = {
                "color": colour,
                "linestyle": dash,
                "linewidth": 2,
                "path_effects": OUTLINE,
            }
            name = regime_names[regime] if track.n_regimes > 1 else "Fitted line"
            axes.plot(ends, line.at(ends), label=name, gid="regime line", zorder=3, **style)
    if track.weights is not None:
        axes.plot(*track.blend(), color=INK, linewidth=1.5, label="Blend of the regimes", zorder=4)
    for threshold in track.lag_thresholds:
        axes.axvline(threshold, **THRESHOLD)
    if len((means := binned_means(previous, present))[0]):
        axes.plot(
            *means,
            "o",
            color=INK,
            markerfacecolor="white",
            markersize=4,
            zorder=5,
            label="Average of the data",
        )
    axes.set(xlabel=f"Previous {short(track.outcome)}", ylabel=short(track.outcome))


def _reach(track: Track, regime: int, previous: Floats) -> Floats:
    """Where a line is drawn: over its regime's scores, and up to a threshold that borders it."""
    cuts = track.lag_thresholds if len(track.lag_thresholds) == track.n_regimes - 1 else ()
    ends = [*previous, *cuts[max(regime - 1, 0) : regime + 1]]
    return np.array([min(ends), max(ends)])


def series_figure(rows: Sequence[tuple[str, Track, Sequence[str]]], caption: str) -> Figure:
    """For each title, track and names of its regimes: the scores over time, beside their distribution."""
    if any(track.n_regimes > 1 for _, track, _ in rows):
        caption += (
            " A score has the colour of the regime that produced it. The curves at the right are"
            " the regimes' densities and that of all scores (grey)."
        )
    made = canvas.blank(0.9 + max(1.55 * len(rows), 2.2), caption)
    grid = made.subplots(len(rows), 2, squeeze=False, sharey="row", width_ratios=[6, 1])
    for (heading, track, names), (along, beside) in zip(rows, grid, strict=True):
        draw_series(canvas.dress(along), track, names)
        draw_distribution(canvas.dress(beside), track)
        canvas.title(along, heading, 80)
        along.set_ylabel(canvas.wrapped(along.get_ylabel(), 20))
        beside.set(xticks=[], xlabel="Density")
    for axes in grid[:-1].flat:
        axes.set_xlabel("")
    return made
