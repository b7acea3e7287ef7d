"""The figures of a discounting, VAR or VARMAX model of one person."""

from typing import Any

from affectdyn.views.figures import canvas, marks
from affectdyn.views.figures.canvas import Figure, short
from affectdyn.views.figures.gallery import figure
from affectdyn.views.figures.single import SinglePlots


def impulse_heading(kind: str, impulse: str) -> str:
    return f"After {'one unit of' if kind == 'input' else 'a unit shock to'} {short(impulse)}"


class LinearPlots(SinglePlots):
    """`fit.plot` of a `Discounting`, `VAR` or `VARMAX` model of one person."""

    @figure()
    def responses(self, horizon: int = 10, **options: Any) -> Figure:
        """Discount curves and impulse responses. It takes the options of `fit.impulse_responses`."""
        table = self.fit.impulse_responses(horizon, **options)
        if getattr(self.fit.model, "residuals", None) == "white":  # such a shock is gone at once
            table = table[table["kind"] == "input"]
        groups = table.groupby(["kind", "impulse", "outcome"], sort=False)
        made, panels = canvas.panels(
            len(groups), "How long an event lasts in the scores.", 2 + (len(groups) % 3 == 0), 2.2
        )
        for axes, ((kind, impulse, outcome), rows) in zip(panels, groups, strict=True):
            curve = rows.rename(columns={"horizon": "x", "response": "mean"})
            marks.draw_curve(
                axes, curve, 0, "Estimate", f"{options.get('level', 0.95):.0%} confidence interval"
            )
            heading = impulse_heading(kind, impulse)
            by_sd = options.get("shocks") == "orthogonal"
            marks.frame_response(axes, heading.replace("a unit", "a 1 SD", 1) if by_sd else heading, outcome)
        return made

    @figure()
    def forecast(self, horizon: int = 10, *, future: Any = None) -> Figure:
        """A fan of forecasts. `future` holds the coming inputs, as in `fit.forecast`."""
        return self._fan(lambda level: self.fit.forecast(horizon, future=future, level=level))
