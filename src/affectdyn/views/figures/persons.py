"""Figures of a table with one row for each person and parameter."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd
from matplotlib.axes import Axes

from affectdyn.data.wording import several
from affectdyn.views.figures import canvas, marks
from affectdyn.views.figures.canvas import Figure, short
from affectdyn.views.figures.gallery import Gallery, figure, pick

MOST_PANELS = 12


class PersonPlots(Gallery):
    _interval = "95% confidence interval"
    _caution = "Separate fits spread more than the persons do, as each has its own sampling error."

    @cached_property
    def _table(self) -> pd.DataFrame:
        """The columns `id`, `parameter`, `estimate`, `lower` and `upper`."""
        raise NotImplementedError

    def _is_difference(self, name: str) -> bool:
        return name == "delta"

    def _heading(self, name: str) -> str:
        return short(name)

    def _add_population(self, axes: Axes, x: str, y: str | None = None) -> None:
        """Mark the population's value, if the model has one."""

    @cached_property
    def _estimates(self) -> pd.DataFrame:
        return self._table.pivot(index="id", columns="parameter", values="estimate")[self._parameters]

    @property
    def _parameters(self) -> list[str]:
        return list(self._table["parameter"].unique())

    def _chosen(self, parameters: str | Sequence[str] | None, among: list[str]) -> list[str]:
        """Differences between regimes are drawn only on request, as only a test can vouch for them."""
        if parameters:
            return [pick(name, among) for name in several(parameters)]
        return [name for name in among if not self._is_difference(name)][:MOST_PANELS]

    @property
    def _prefixes(self) -> list[str]:
        outcomes = self.fit.model.outcomes
        return [f"{name}." for name in outcomes] if len(outcomes) > 1 else [""]

    @property
    def _inertia_pairs(self) -> list[tuple[str, str]]:
        """For each outcome with regimes, its inertia in the lowest and in the highest."""
        numbered = [
            [f"{x}phi{r}" for r in range(1, 10) if f"{x}phi{r}" in self._parameters] for x in self._prefixes
        ]
        return [(names[0], names[-1]) for names in numbered if len(names) > 1]

    @property
    def _of_both_members(self) -> list[str]:
        if len(self._prefixes) != 2:
            return []
        first, second = self._prefixes
        plain = [name.removeprefix(first) for name in self._parameters if name.startswith(first)]
        return [name for name in plain if second + name in self._parameters]

    @figure("an inertia for each regime", lambda self: self._inertia_pairs)
    def inertias(self) -> Figure:
        """Each person's inertia in the upper regime against that in the lower one."""
        caption = (
            "Each person's inertia in the two regimes. Above the line, feelings carry over more in the upper "
            f"regime. The picture is no test: a floor or skew can shift all points. {self._caution}"
        )
        made, panels = canvas.panels(len(self._inertia_pairs), caption, height=3.4)
        for axes, (low, high) in zip(panels, self._inertia_pairs, strict=True):
            self._compare(axes, low, high, "Person", "Equal inertia")
            axes.set(xlabel=f"Inertia in regime {low[-1]} ({short(low)})")
            axes.set(ylabel=f"Inertia in regime {high[-1]} ({short(high)})")
            canvas.title(axes, self._verdict_on(low.removesuffix("phi1")))
        return made

    def _verdict_on(self, prefix: str) -> str:
        return ""

    @figure("two outcomes", lambda self: self._of_both_members)
    def members(self, parameters: str | Sequence[str] | None = None) -> Figure:
        """One member's estimates against the other's, with a point for each dyad."""
        chosen = self._chosen(parameters, self._of_both_members)
        made, panels = canvas.panels(len(chosen), f"One member against the other. {self._caution}", 3, 2.3)
        first, second = self.fit.model.outcomes
        for axes, name in zip(panels, chosen, strict=True):
            self._compare(axes, f"{first}.{name}", f"{second}.{name}", "Dyad", "Members equal")
            axes.set(xlabel=short(first), ylabel=short(second))
            canvas.title(axes, name, 28)
        return made

    def _compare(self, axes: Axes, x: str, y: str, point: str, line: str) -> None:
        marks.draw_equality(axes, self._estimates[x].to_numpy(), self._estimates[y].to_numpy(), point, line)
        self._add_population(axes, x, y)

    @figure("a person with estimates", lambda self: self._parameters)
    def persons(self, parameters: str | Sequence[str] | None = None) -> Figure:
        """Each person's estimate and interval, in order. Up to 25 persons are named."""
        chosen = self._chosen(parameters, self._parameters)
        caption = f"Each person's estimate, in order within each panel. {self._caution}"
        made, panels = canvas.panels(len(chosen), caption, 2 if len(chosen) in (2, 4) else 3, 2.5)
        for axes, name in zip(panels, chosen, strict=True):
            marks.draw_persons(axes, self._table[self._table["parameter"] == name], self._interval)
            self._add_population(axes, name)
            axes.set_xlabel(canvas.wrapped(self._heading(name), 30))
        return made
