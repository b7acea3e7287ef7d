"""Figures that every fit to one person or dyad has."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.analysis.display.single import linear_tracks
from affectdyn.analysis.display.summaries import normal_quantiles
from affectdyn.analysis.display.tracks import Track
from affectdyn.views.figures import canvas, marks, scores
from affectdyn.views.figures.canvas import GREY, Figure, look, short
from affectdyn.views.figures.gallery import Gallery, figure

FAN_LEVELS = (0.95, 0.8, 0.5)
SHOWN_PAST = 40


class SinglePlots(Gallery):
    def _tracks(self) -> list[Track]:
        return linear_tracks(self.fit)

    def _regime_names(self, e: int) -> list[str]:
        return ["Score"]

    @figure()
    def series(self, outcome: str | None = None) -> Figure:
        """The scores over time, by regime, beside their distribution."""
        tracks = self._tracks()
        rows = [("", tracks[e], self._regime_names(e)) for e in self._outcomes(outcome)]
        return scores.series_figure(
            rows, "The scores over time. Lines break at nights and skipped occasions."
        )

    @figure("scores on successive occasions", lambda self: all(len(x.pairs_in(0)[0]) for x in self._tracks()))
    def lag(self, outcome: str | None = None) -> Figure:
        """Each score against the one before, with each regime's line."""
        tracks, chosen = self._tracks(), self._outcomes(outcome)
        caption = "Each score against the previous one."
        if tracks[0].lines:
            caption += (
                " A line's slope is the inertia; any other predictor is held at its mean in the regime."
            )
        made, panels = canvas.panels(len(chosen), caption, height=3)
        for axes, e in zip(panels, chosen, strict=True):
            scores.draw_lags(axes, tracks[e], self._regime_names(e))
        return made

    @figure("two outcomes", lambda self: len(self.fit.model.outcomes) == 2)
    def members(self) -> Figure:
        """One member's scores against the other's."""
        first, second = self._tracks()
        made, (axes,) = canvas.panels(1, "The two series against each other, on the same occasion.")
        scores.dots(axes, first.scores, second.scores, 0, len(first.scores))
        axes.set(xlabel=short(first.outcome), ylabel=short(second.outcome))
        return made

    @figure("a searched threshold or a decay", lambda self: self.fit.profiles)
    def profiles(self) -> Figure:
        """The profile likelihood of each threshold or decay, with its confidence set."""
        return marks.profile_figure(dict(self.fit.profiles), self.fit.tidy()["estimate"].to_dict())

    @figure()
    def residuals(self) -> Figure:
        """Residuals against predictions, and against a normal distribution."""
        caption = (
            "Residuals should scatter evenly around zero (left) and follow the line (right). "
            "A funnel points to a changing variance, and a slanted edge to a floor or ceiling."
        )
        groups = self.fit.occasions().dropna(subset="residual").groupby("outcome", sort=False)
        made, panels = canvas.panels(2 * len(groups), caption)
        for (outcome, rows), left, right in zip(groups, panels[::2], panels[1::2], strict=True):
            residuals = rows["residual"].to_numpy()
            scores.dots(left, rows["predicted"].to_numpy(), residuals, 0, len(rows))
            left.axhline(0, color=GREY, linewidth=1)
            left.set(xlabel=f"Predicted {short(outcome)}", ylabel="Residual")
            scores.dots(right, *normal_quantiles(residuals), 0, len(rows))
            right.axline((0, 0), slope=1, color=GREY, linewidth=1)
            right.set(xlabel="Expected if normal", ylabel="Residual")
        return made

    def _fan(self, table_at: Callable[[float], pd.DataFrame]) -> Figure:
        caption = "Forecasts that take the estimates as known, and know no nights, floor or ceiling."
        made, panels = canvas.panels(len(self.fit.model.outcomes), caption, columns=1, height=2.4)
        tables: dict[float, Any] = {level: table_at(level) for level in FAN_LEVELS}
        for axes, outcome in zip(panels, self.fit.model.outcomes, strict=True):
            past = self.fit.study.scores(outcome)
            recent = np.arange(len(past))[-SHOWN_PAST:]
            axes.plot(recent + 1, past[recent], "o-", color=GREY, linewidth=0.8, markersize=3, label="Score")
            for (level, table), shade in zip(tables.items(), ("#D6E8F3", "#ADD1E6", "#7FB8D8"), strict=True):
                rows = table[table["outcome"] == outcome]
                ahead = len(past) + rows["horizon"]
                axes.fill_between(
                    ahead, rows["lower"], rows["upper"], color=shade, label=f"{level:.0%} interval"
                )
            axes.plot(ahead, rows["mean"], ".-", color=look(0)[0], label="Mean forecast")
            axes.set_ylabel(short(outcome))
            canvas.count_along(axes, "Occasion")
        return made
