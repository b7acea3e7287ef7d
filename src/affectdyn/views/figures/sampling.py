"""Figures that say whether a multilevel fit can be trusted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.multilevel.verdict import Verdict
from affectdyn.views.figures import canvas, marks
from affectdyn.views.figures.canvas import Figure, look, short
from affectdyn.views.glossary import question

MOST_DRAWS_SHOWN = 1000


def trace_figure(fit: MultilevelFit, names: Sequence[str]) -> Figure:
    caption = "The draws of each chain. Chains that have converged overlap, and do not drift."
    made, panels = canvas.panels(len(names), caption, height=1.35)
    table = fit.tidy()
    for axes, name in zip(panels, names, strict=True):
        draws = fit.posterior[name]
        shown = np.arange(0, draws.shape[1], -(-draws.shape[1] // MOST_DRAWS_SHOWN))
        for number, chain in enumerate(draws):
            axes.plot(
                shown + 1, chain[shown], color=look(number)[0], lw=0.5, alpha=0.7, label=f"Chain {number + 1}"
            )
        canvas.title(
            axes, f"{short(name)}: R-hat {table.at[name, 'rhat']:.3f}, ESS {table.at[name, 'ess']:,.0f}", 48
        )
        axes.margins(x=0)
    for axes in panels[-2:]:
        axes.set_xlabel("Draw")
    return made


def checks_figure(table: pd.DataFrame) -> Figure:
    caption = (
        "Features of the data, and of studies simulated from the fit. "
        "Where the data lie outside the interval, the model misses that feature."
    )
    made, panels = canvas.panels(len(table), caption, columns=3, height=1.0)
    for axes, (name, row) in zip(panels, table.iterrows(), strict=True):
        axes.plot(
            [row["lower"], row["upper"]],
            [0, 0],
            color="#9CC3DE",
            lw=7,
            solid_capstyle="butt",
            label="95% of simulated studies",
        )
        axes.plot(row["observed"], 0, "D", color=look(5)[0], markersize=6, label="The data")
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
        axes.margins(x=0.2)
        axes.locator_params(axis="x", nbins=4)
        canvas.title(axes, str(name), 32)
    return made


def surrogate_figure(fit: MultilevelFit, verdicts: dict[str, Verdict]) -> Figure:
    caption = (
        "A quick estimate of state dependence in the data, and in linear series that have the same floor, "
        "rounding, skew and gaps. A finding must stand out from these."
    )
    made, panels = canvas.panels(len(verdicts), caption, height=2.4)
    for axes, (name, verdict) in zip(panels, verdicts.items(), strict=True):
        marks.draw_null(axes, verdict.surrogate_statistics, verdict.statistic, "Linear surrogates")
        axes.set_xlabel(f"t value\nVerdict: {verdict.verdict} (p = {verdict.p_value:.3f})")
        canvas.title(axes, question(fit, name), 40)
    return made
