"""Power curves."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from affectdyn.text import visible

# Okabe and Ito's colours, each with its own marker so that the lines also differ in grey.
STYLES = (
    ("#0072B2", "o"),
    ("#D55E00", "s"),
    ("#009E73", "^"),
    ("#CC79A7", "D"),
    ("#E69F00", "v"),
    ("k", "X"),
)
AXES = {"N": "Persons (N)", "T": "Occasions (T)"}


def power_curves(rates: pd.DataFrame, target: float, alpha: float) -> Figure:
    along, lines = ("N", "T") if rates["N"].nunique() >= rates["T"].nunique() else ("T", "N")
    populations = rates.groupby("population", sort=False)
    columns = min(len(populations), 2)
    rows = -(-len(populations) // columns)
    figure = Figure(figsize=(3.8 * columns + 1.2, 3.1 * rows), layout="constrained")
    styles, handles = dict(zip(sorted(rates[lines].unique()), cycle(STYLES), strict=False)), {}
    for place, (name, table) in enumerate(populations, start=1):
        panel = figure.add_subplot(rows, columns, place)
        for size, line in table.groupby(lines):
            handles[size] = _curve(panel, line.sort_values(along), along, *styles[size])
        panel.set_title(visible(name), parse_math=False, fontsize="medium")
        panel.set_xlabel(AXES[along])
        _frame(panel, table, target, alpha)
    sizes = sorted(handles)
    curves: list[Any] = [handles[size] for size in sizes]
    figure.legend(curves, [*map(str, sizes)], title=AXES[lines], loc="outside right upper")
    return figure


def _curve(panel: Axes, line: pd.DataFrame, along: str, colour: str, marker: str) -> ErrorbarContainer:
    rate = line["rejection_rate"]
    errors = [rate - line["rejection_rate_lower"], line["rejection_rate_upper"] - rate]
    return panel.errorbar(
        line[along], rate, errors, color=colour, marker=marker, markersize=4, elinewidth=0.7
    )


def _frame(panel: Axes, table: pd.DataFrame, target: float, alpha: float) -> None:
    is_power = table["measure"].iloc[0] == "power"
    top = 1 if is_power else min(max(4 * alpha, 1.05 * table["rejection_rate_upper"].max()), 1)
    reference = target if is_power else alpha
    panel.axhline(reference, color="0.4", linestyle="--", linewidth=0.8)
    label = f"Power (dashed: {reference:.3g})" if is_power else f"False alarms (dashed: {reference:.3g})"
    panel.set(ylim=(-0.03 * top, 1.03 * top), ylabel=label)
    panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    panel.spines[["top", "right"]].set_visible(False)
