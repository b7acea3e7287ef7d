"""The figures of one model fitted to each person separately."""

from functools import cached_property

import pandas as pd

from affectdyn.analysis.display import each
from affectdyn.models.linear.base import LinearModel
from affectdyn.views.figures import canvas, marks
from affectdyn.views.figures.canvas import GREY, Figure
from affectdyn.views.figures.gallery import figure
from affectdyn.views.figures.linear import impulse_heading
from affectdyn.views.figures.persons import PersonPlots


class EachPlots(PersonPlots):
    """`each.plot`, for the result of `fit_each`. One person's own figures are under ``each[id].plot``."""

    @cached_property
    def _table(self) -> pd.DataFrame:
        return each.estimates(self.fit)

    @figure(
        "a discounting, VAR or VARMAX model",
        lambda self: isinstance(self.fit.model, LinearModel) and len(self.fit),
    )
    def responses(self, horizon: int = 10) -> Figure:
        """Each person's discount curves and impulse responses, with their median."""
        table = each.responses(self.fit, horizon)
        if getattr(self.fit.model, "residuals", None) == "white":
            table = table.loc[["input"]]
        groups = table.groupby(level=["kind", "impulse", "outcome"], sort=False)
        caption = f"How long an event lasts in each person's scores. {self._caution}"
        made, panels = canvas.panels(len(groups), caption, 2 + (len(groups) % 3 == 0), 2.2)
        for axes, ((kind, impulse, outcome), rows) in zip(panels, groups, strict=True):
            lags, faint = rows.index.get_level_values("horizon"), min(0.6, 2.5 / len(self.fit) ** 0.5)
            axes.plot(lags, rows.to_numpy(), color=GREY, linewidth=0.6, alpha=faint)[0].set_label("Person")
            marks.draw_curve(
                axes, pd.DataFrame({"x": lags, "mean": rows.median(axis=1).to_numpy()}), 0, "Median"
            )
            marks.frame_response(axes, impulse_heading(kind, impulse), outcome)
        return made
