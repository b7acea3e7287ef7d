"""The look that all figures share."""

import re
import textwrap
from base64 import b64encode
from io import BytesIO
from math import ceil
from typing import Any

from matplotlib import figure
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from affectdyn.text import visible

# Okabe and Ito's colours. Marker and dash repeat the colour's message, for print in grey.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
MARKERS = ("o", "^", "s", "D", "v", "P")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
INK, GREY, PALE = "#222222", "#777777", "#CCCCCC"
WIDTH = 7.0  # inches: a journal's page
LONGEST_LABEL = 40
# Beyond this many points a vector file holds them as one image.
MOST_VECTOR_POINTS = 3000


class Figure(figure.Figure):
    """A matplotlib figure with a `caption` that says what it shows."""

    caption = ""

    def png(self, dpi: int = 130) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=dpi)
        return image.getvalue()

    def address(self, dpi: int = 130) -> str:
        """The image as the `src` of an HTML tag."""
        return f"data:image/png;base64,{b64encode(self.png(dpi)).decode()}"

    def _repr_png_(self) -> bytes:
        return self.png()


def look(number: int) -> tuple[str, str, Any]:
    """The colour, marker and dash of a regime or a chain."""
    at = number % len(COLOURS)
    return COLOURS[at], MARKERS[at], DASHES[at]


def short(name: object) -> str:
    """A name from the user's file, printable and short enough for an axis."""
    text = visible(name)
    return (
        text
        if len(text) <= LONGEST_LABEL
        else f"{text[: LONGEST_LABEL // 2]}...{text[3 - LONGEST_LABEL // 2 :]}"
    )


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(visible(text), width, max_lines=3)


def dress(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
    for label in (axes.xaxis.label, axes.yaxis.label):
        label.set_fontsize(9)
    return axes


def title(axes: Axes, text: str, width: int = 44) -> None:
    axes.set_title(wrapped(text, width), fontsize=9, loc="left")


def count_along(axes: Axes, label: str) -> None:
    """Label a horizontal axis of whole numbers."""
    axes.set_xlabel(label)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def blank(height: float, caption: str, width: float = WIDTH) -> Figure:
    made = Figure((width, height), layout="constrained")
    made.caption = caption
    return made


def panels(count: int, caption: str, columns: int = 2, height: float = 2.6) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows of `columns`, each row about `height` inches."""
    alone, columns = count == 1 and columns > 1, min(columns, count)
    rows = ceil(count / columns)
    made = blank(rows * max(height, 3.2 * alone) + 0.5, caption, 5.0 if alone else WIDTH)
    return made, [dress(made.add_subplot(rows, columns, at + 1)) for at in range(count)]


def finish(made: Figure) -> Figure:
    """Add one legend for all panels, and keep names such as "cost in $" from being read as formulas."""
    entries: dict[str, Artist] = {}
    for axes in made.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        order = sorted(entries, key=lambda label: not re.match(r"Regime \d", label))
        labels, handles = [wrapped(label, 80) for label in order], [entries[label] for label in order]
        fitting = int(made.get_figwidth() / (0.065 * max(map(len, labels)) + 0.6))
        legend = made.legend(
            handles, labels, loc="outside lower center", ncols=max(fitting, 1), frameon=False, fontsize=8
        )
        for line in legend.get_lines():
            line.set(alpha=1, markersize=5, linewidth=max(line.get_linewidth(), 1.2))
    for text in made.findobj(Text):
        text.set(parse_math=False, usetex=False)
    return made
