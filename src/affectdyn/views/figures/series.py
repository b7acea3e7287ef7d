"""The figures of a threshold or switching model of one person or dyad."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from affectdyn.analysis.display.single import on_grid, series_tracks
from affectdyn.analysis.display.tracks import Track
from affectdyn.analysis.series.bootstrap import RegimeTest
from affectdyn.results.series.summary import regime_table
from affectdyn.views.figures import canvas, marks, scores
from affectdyn.views.figures.canvas import GREY, INK, Figure, look, short
from affectdyn.views.figures.gallery import figure
from affectdyn.views.figures.single import SinglePlots


class SeriesPlots(SinglePlots):
    """`fit.plot` of an `AR`, `TAR` or other model of one person or dyad."""

    def _tracks(self) -> list[Track]:
        return series_tracks(self.fit)

    def _regime_names(self, e: int) -> list[str]:
        table = regime_table(self.fit)
        if "outcome" in table:
            table = table[table["outcome"] == self.fit.model.outcomes[e]]
        if len(table) == 1:
            return ["Score"]
        return [f"Regime {row.regime}: {row.when}" for row in table.itertuples()]

    @figure("a HystereticTAR", lambda self: self.fit.model.form == "hysteresis")
    def hysteresis(self) -> Figure:
        """The loop: between the two thresholds, the regime depends on where one came from."""
        caption = (
            "Between the thresholds the regime stays as it was. It switches up at the upper threshold "
            "and back down at the lower one (left), so the same value can go with two levels (right)."
        )
        made, (loop, cloud) = canvas.panels(2, caption, height=2.8)
        rows, (low, high) = self.fit.occasions(), self.fit.thresholds
        for r, name in enumerate(self._regime_names(0)):
            inside = rows[rows["regime"] == r + 1]
            z = inside["z"].to_numpy()
            loop.plot(
                [rows["z"].min(), high] if r == 0 else [low, rows["z"].max()], [r + 1] * 2, color=look(r)[0]
            )
            loop.plot(z, np.full(len(z), r + 1), "|", color=look(r)[0], alpha=0.5)
            scores.dots(cloud, z, inside["score"].to_numpy(), r, len(rows), name)
        for at, start, end in ((high, 1, 2), (low, 2, 1)):
            loop.annotate("", (at, end), (at, start), arrowprops={"arrowstyle": "-|>", "color": INK})
            cloud.axvline(at, **scores.THRESHOLD)
        driver = f"{short(self.fit.model.driver)} at delay {self.fit.delay}"
        loop.set(xlabel=driver, ylabel="Regime", yticks=[1, 2], ylim=(0.7, 2.3))
        cloud.set(xlabel=driver, ylabel=short(self.fit.model.outcomes[0]))
        return made

    @figure("a Markov-switching model", lambda self: self.fit.model.form == "markov")
    def probabilities(self) -> Figure:
        """The probability of each regime over time."""
        rows, count = self.fit.occasions(), self.fit.model.n_regimes
        made, panels = canvas.panels(count, "The probability of each regime, given all scores.", 1, 1.3)
        edges = np.arange(len(self.fit.study.run_start) + 1) + 0.5
        for r, axes in enumerate(panels):
            chance = on_grid(self.fit, rows, f"smoothed{r + 1}")
            axes.stairs(np.nan_to_num(chance), edges, color=look(r)[0], fill=True)
            axes.stairs(np.isnan(chance), edges, color=canvas.PALE, fill=True, label="Not predicted")
            axes.set(ylabel=f"P(regime {r + 1})", ylim=(0, 1))
        canvas.count_along(panels[-1], "Occasion")
        return made

    @figure("a TARSC", lambda self: self.fit.model.form == "influence")
    def influence(self) -> Figure:
        """Each partner's influence function, and the null-clines with the steady states."""
        table, outcomes = self.fit.influence(400), self.fit.model.outcomes
        separable = bool(table["influence"].notna().all())
        caption = (
            "A null-cline is the score at which one partner would stay if the other held still. "
            "Where the two cross, the dyad has a steady state."
        )
        lead = "What each partner's score adds to the other's next one, and the null-clines. "
        made, panels = canvas.panels(3 if separable else 1, lead * separable + caption, columns=3, height=2.5)
        for e, outcome in enumerate(outcomes):
            rows, (colour, _, dash) = table[table["outcome"] == outcome], look(e)
            style: dict[str, Any] = {"color": colour, "linestyle": dash, "linewidth": 1.8}
            curve = self._broken(rows["partner_score"], rows["null_cline"], e)
            panels[-1].plot(*curve[:: 1 if e else -1], label=f"Null-cline of {short(outcome)}", **style)
            if separable:
                panels[e].axhline(0, color=GREY, linewidth=0.8)
                panels[e].plot(*self._broken(rows["partner_score"], rows["influence"], e), **style)
                panels[e].set(xlabel=short(outcomes[1 - e]), ylabel=f"Influence on {short(outcome)}")
        self._steady_states(panels[-1])
        return made

    def _broken(self, partner: Any, values: Any, e: int) -> tuple[Any, Any]:
        """A curve with a gap at each threshold, where it may jump."""
        cuts = [self.fit.parameters[name] for name in self.fit.model.equations[e].threshold_names]
        gaps = np.searchsorted(partner, cuts)
        return np.insert(partner.to_numpy(), gaps, np.nan), np.insert(values.to_numpy(), gaps, np.nan)

    def _steady_states(self, axes: Axes) -> None:
        states = self.fit.steady_states()
        for stable, rows in states.groupby("stable"):
            label, face = ("Stable state", INK) if stable else ("Unstable state", "white")
            axes.plot(rows.iloc[:, 0], rows.iloc[:, 1], "o", color=INK, markerfacecolor=face, label=label)
        first, second = map(short, self.fit.model.outcomes)
        axes.set(xlabel=first, ylabel=second)

    @figure("a model with lags", lambda self: max(self.fit.model.orders))
    def responses(self, horizon: int = 10, *, size: float = 1.0, seed: int = 1) -> Figure:
        """The average course after a shock up or down of `size` SDs, by the regime in which it strikes."""
        table = self.fit.impulse_responses(horizon, shocks=(size, -size), seed=seed)
        if self.fit.model.n_regimes > 1:
            table = table[table["regime"] != "all"]
        caption = (
            f"The average course after a shock of {size:g} SD up or down, taking the estimates as known."
        )
        outcomes = self.fit.model.outcomes
        made, panels = canvas.panels(len(outcomes) ** 2, caption, max(len(outcomes), 2), 2.3)
        for axes, (impulse, outcome) in zip(panels, product(outcomes, outcomes), strict=True):
            rows = table[(table["impulse"] == impulse) & (table["outcome"] == outcome)]
            for (regime, _), part in rows.groupby(["regime", "shock"]):
                curve = part.rename(columns={"horizon": "x", "response": "mean"})
                r, label = (
                    (0, "Response") if regime == "all" else (int(regime) - 1, f"Shock in regime {regime}")
                )
                marks.draw_curve(axes, curve, r, label)
            marks.frame_response(axes, f"After a shock to {short(impulse)}", outcome)
        return made

    @figure()
    def forecast(self, horizon: int = 10, *, future: Any = None, seed: int = 1) -> Figure:
        """A fan of forecasts. `future` holds the coming values of covariates, as in `fit.forecast`."""
        return self._fan(self.fit.forecast(horizon, future=future, seed=seed).tidy)

    @figure("regimes", lambda self: self.fit.model.n_regimes > 1)
    def surrogates(self, test: RegimeTest | None = None) -> Figure:
        """The data among resamples without regimes, for `test` or else ``fit.test_regimes(seed=1)``."""
        found = test or self.fit.test_regimes(seed=1)
        caption = "The gain from regimes in the data, and in series drawn from a model with fewer of them."
        made, (axes,) = canvas.panels(1, caption)
        marks.draw_null(axes, found.resampled, found.statistic, f"{len(found.resampled):,} resamples")
        axes.set_xlabel(f"{found.kind} statistic")
        canvas.title(axes, f"{found.null_regimes} against {found.regimes} regimes: p = {found.p_value:.3f}")
        return made
