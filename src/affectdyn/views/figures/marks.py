"""Panels that several kinds of fit draw alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from affectdyn.arrays import Floats
from affectdyn.views.figures import canvas
from affectdyn.views.figures.canvas import GREY, INK, PALE, Figure, look, short
from affectdyn.views.figures.scores import dots

MOST_NAMED = 25


def draw_equality(axes: Axes, x: Floats, y: Floats, label: str, line: str = "Equal") -> None:
    """Pairs of like quantities on equal scales, with the line on which they would be equal."""
    dots(axes, x, y, 0, 2 * len(x), label)
    low, high = np.nanmin([x, y]), np.nanmax([x, y])
    margin = 0.08 * (high - low) or 0.5
    axes.axline((low, low), slope=1, color=GREY, linewidth=1, linestyle="--", label=line)
    axes.set(xlim=(low - margin, high + margin), ylim=(low - margin, high + margin), box_aspect=1)


def draw_persons(axes: Axes, rows: pd.DataFrame, interval: str) -> None:
    """Each person's estimate and interval, from low to high."""
    rows = rows.sort_values("estimate")
    places, few = np.arange(1, len(rows) + 1), len(rows) <= MOST_NAMED
    width = np.interp(len(rows), [MOST_NAMED, 150], [1.5, 0.7])
    axes.hlines(places, rows["lower"], rows["upper"], color="#9CC3DE", linewidth=width, label=interval)
    axes.plot(rows["estimate"], places, "o", color=look(0)[0], markersize=4 if few else 1.5, label="Estimate")
    if few:
        axes.set_yticks(places, [short(id) for id in rows["id"]], fontsize=8 if len(rows) < 15 else 6.5)
    axes.set_ylabel("Person" if few else "Persons in order")


def draw_curve(axes: Axes, curve: pd.DataFrame, number: int, label: str, band: str | None = None) -> None:
    """The columns `x` and `mean`, and `lower` and `upper` if it has them."""
    colour, _, dash = look(number)
    if "lower" in curve:
        axes.fill_between(
            curve["x"], curve["lower"], curve["upper"], color=colour, alpha=0.2, lw=0, label=band
        )
    axes.plot(curve["x"], curve["mean"], color=colour, linestyle=dash, linewidth=1.8, label=label)


def frame_response(axes: Axes, heading: str, outcome: str) -> None:
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_ylabel(canvas.wrapped(f"Change in {short(outcome)}", 28))
    canvas.count_along(axes, "Occasions later")
    canvas.title(axes, heading)


def draw_null(axes: Axes, resampled: Sequence[float] | Floats, observed: float, what: str) -> None:
    """A statistic among its values in data that lack the effect."""
    axes.hist(resampled, bins=20, color=PALE, label=what)
    axes.axvline(observed, color=look(5)[0], linewidth=2, label="The data")
    axes.set_ylabel("Count")


def profile_figure(profiles: dict, estimates: dict[str, float]) -> Figure:
    caption = (
        "How much worse the model fits at other values, with everything else refitted. "
        "Values under the dashed line form the 95% confidence set."
    )
    made, panels = canvas.panels(len(profiles), caption)
    for axes, (name, profile) in zip(panels, profiles.items(), strict=True):
        ends = np.column_stack([profile.left, profile.right]).ravel()
        deviance = np.where(np.isfinite(profile.deviance), profile.deviance, np.nan).repeat(2)
        axes.plot(ends, deviance, color=look(0)[0], linewidth=1.3, label="Profile")
        for low, high in profile.confidence_set():
            axes.axvspan(low, high, color=look(0)[0], alpha=0.15, linewidth=0, label="95% confidence set")
        axes.axhline(profile.critical(), color=INK, linestyle="--", linewidth=1, label="Critical value")
        axes.plot(estimates[name], 0, "^", color=look(5)[0], clip_on=False, zorder=5, label="Estimate")
        # A profile can rise so far that the part which decides the set would be lost.
        top = np.clip(np.nanmax(deviance), 1.3 * profile.critical(), 10 * profile.critical())
        axes.set(xlabel=short(name), ylabel="Likelihood ratio", ylim=(0, 1.05 * top))
    return made
