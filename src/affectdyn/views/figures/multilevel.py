"""The figures of a multilevel fit."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from affectdyn.analysis.display import multilevel as shapes
from affectdyn.analysis.display.summaries import spread_out
from affectdyn.data.wording import several
from affectdyn.errors import ModelError
from affectdyn.models.multilevel.model import MultilevelSTAR
from affectdyn.models.series.settings import check_whole
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.multilevel.labels import MEANS
from affectdyn.results.multilevel.verdict import UNDETERMINED, Verdict
from affectdyn.views.figures import canvas, marks, sampling, scores
from affectdyn.views.figures.canvas import Figure, look, short
from affectdyn.views.figures.gallery import figure, pick
from affectdyn.views.figures.persons import MOST_PANELS, PersonPlots
from affectdyn.views.glossary import meaning, regime_names

MOST_SERIES = 20


class MultilevelPlots(PersonPlots):
    """`fit.plot` of a multilevel model. Persons are drawn at their posterior means."""

    fit: MultilevelFit
    _interval = "95% credible interval"
    _caution = "Persons' estimates are drawn towards the mean, so they spread less than the persons do."

    @cached_property
    def _all_persons(self) -> pd.DataFrame:
        return self.fit.persons()

    @cached_property
    def _table(self) -> pd.DataFrame:
        technical = [name for name, each in self.fit.structure.parameters.items() if each.technical]
        return self._all_persons[~self._all_persons["parameter"].isin(technical)]

    @cached_property
    def _population(self) -> pd.DataFrame:
        return self.fit.tidy()

    @cached_property
    def _tracks(self) -> list[shapes.Tracks]:
        return [shapes.Tracks(self.fit, c) for c in range(len(self.fit.model.outcomes))]

    @property
    def _regime_names(self) -> list[str]:
        return [f"Regime {r}: {name}" for r, name in enumerate(regime_names(self.fit), start=1)] or ["Score"]

    @property
    def _judged(self) -> dict[str, Verdict]:
        return {name: x for name, x in self.fit.verdicts().items() if x.verdict != UNDETERMINED}

    @property
    def _is_smooth(self) -> bool:
        return isinstance(self.fit.model, MultilevelSTAR)

    def _is_difference(self, name: str) -> bool:
        return any(prefix + name in self.fit.structure.contrasts for prefix in ("", *self._prefixes))

    def _heading(self, name: str) -> str:
        return f"{short(name)} ({words})" if (words := meaning(self.fit, name)) else short(name)

    def _verdict_on(self, prefix: str) -> str:
        verdict = self.fit.verdicts().get(f"{prefix}delta")
        return f"Verdict: {verdict.verdict}" if verdict else ""

    def _add_population(self, axes: Axes, x: str, y: str | None = None) -> None:
        means = self._population["estimate"]
        style: dict[str, Any] = {"color": look(5)[0], "label": "Population"}
        if y is None:
            axes.axvline(means[x], linewidth=1.2, **style)
        else:
            axes.plot(means[x], means[y], "D", markeredgecolor="white", markersize=7, **style)

    def _place(self, id: object) -> int:
        return self.fit.study.ids.index(self.fit.study.person(id).ids[0])

    @figure()
    def series(self, persons: object = None, outcome: str | None = None) -> Figure:
        """Some persons' scores over time, by regime. By default, persons with low to high equilibria."""
        outcomes, caption = self._outcomes(outcome), "Scores over time."
        places = [self._place(id) for id in several(persons)]
        if len(places) > MOST_SERIES:
            raise ModelError(f"One figure holds at most {MOST_SERIES} persons, not {len(places):,}.")
        if not places:
            levels = self._estimates[self.fit.structure.equations[outcomes[0]].level]
            places = spread_out(levels[list(self.fit.study.ids)].to_numpy(), max(5 // len(outcomes), 1))
            caption = (
                f"Scores over time, for {len(places)} of {len(levels):,} persons from low to high levels."
            )
        rows = [
            (f"Id {short(self.fit.study.ids[at])}", self._tracks[c].of(at), self._regime_names)
            for at, c in product(places, outcomes)
        ]
        return scores.series_figure(rows, caption)

    @figure("a model with inertia", lambda self: shapes.inertias(self.fit, 0) and not self._is_smooth)
    def lag(self, person: object = None, outcome: str | None = None) -> Figure:
        """Each score against the one before, with the lines of the population or of one `person`."""
        whose = "the population's" if person is None else "this person's"
        caption = (
            "Each score against the previous one, both less the person's equilibrium. The slopes are "
            f"{whose} inertias. They describe the latent feeling, so the averages of recorded scores bend "
            "away from them near a floor or ceiling."
        )
        outcomes = self._outcomes(outcome)
        made, panels = canvas.panels(len(outcomes), caption, height=3.2)
        for axes, c in zip(panels, outcomes, strict=True):
            track = self._tracks[c].deviations(None if person is None else self._place(person))
            scores.draw_lags(axes, track, self._regime_names)
            axes.set_xlabel(canvas.wrapped(f"{axes.get_xlabel()} - equilibrium", 40))
            axes.set_ylabel(canvas.wrapped(f"{axes.get_ylabel()} - equilibrium", 40))
        return made

    @figure("person-level predictors", lambda self: self.fit.data.traits.names)
    def traits(self, parameters: str | Sequence[str] | None = None, trait: str | None = None) -> Figure:
        """Persons' estimates against a trait, with the population's regression line."""
        traits = list(self.fit.data.traits.names)
        estimates = self._all_persons.pivot(index="id", columns="parameter", values="estimate")
        logs = [name for each in self.fit.structure.equations for name in each.log_half_lives]
        regressed = [x for x in (*logs, *self._parameters) if f"{x}~{traits[0]}" in self._population.index]
        pairs = list(product([pick(trait, traits)] if trait else traits, self._chosen(parameters, regressed)))
        caption = "Effects of traits, with others at their means. Persons are drawn towards the line."
        if len(pairs) > MOST_PANELS:
            caption += (
                f" These are the first {MOST_PANELS} of {len(pairs)}; plot.traits(trait=...) has the others."
            )
        made, panels = canvas.panels(min(len(pairs), MOST_PANELS), caption, columns=3, height=2.3)
        for axes, (predictor, name) in zip(panels, pairs, strict=False):
            x, y = shapes.trait_values(self.fit, predictor), estimates[name][list(self.fit.study.ids)]
            x, y = x[~np.isnan(x)], y[~np.isnan(x)]
            scores.dots(axes, x, y.to_numpy(), 0, 2 * len(x), "Person")
            marks.draw_curve(
                axes, shapes.trait_line(self.fit, name, predictor), 5, "Population", self._interval
            )
            axes.set(xlabel=canvas.wrapped(predictor, 28), ylabel=canvas.wrapped(self._heading(name), 28))
            if len(levels := np.unique(x.round(9))) == 2:
                axes.set_xticks(levels)
        return made

    def _curves(self, c: int, horizon: int) -> dict[str, pd.DataFrame]:
        curves = shapes.discount_curves(self.fit, c, horizon)
        found = {f"After one unit of {short(name)}": curve for name, curve in curves.items()}
        terms = self.fit.structure.equations[c].terms
        # With further lags, partners or regimes, a shock does not simply fade by one factor.
        lagged = [term for term in terms if term.series.kind == "outcome"]
        if len(lagged) == 1 and not lagged[0].gate:
            found["After a unit shock"] = shapes.fading(self.fit, None, lagged[0].parameter, horizon)
        return found

    @figure("a discounting model or a first-order AR", lambda self: self._curves(0, 0))
    def responses(self, horizon: int = 10) -> Figure:
        """Discount curves or the impulse response, at the population's values."""
        check_whole("horizon", horizon, 1, 1000)
        curves = [(c, *item) for c in self._outcomes(None) for item in self._curves(c, horizon).items()]
        caption = "How long an event lasts in the scores of a person with the population's values."
        made, panels = canvas.panels(len(curves), caption, 2 + (len(curves) % 3 == 0), 2.2)
        for axes, (c, heading, curve) in zip(panels, curves, strict=True):
            marks.draw_curve(axes, curve, 0, "Population", self._interval)
            marks.frame_response(axes, heading, self.fit.model.outcomes[c])
        return made

    @figure("a continuous-time model", lambda self: self.fit.structure.gap)
    def decay(self, horizon: int = 6) -> Figure:
        """The inertia at every interval, up to `horizon` typical ones, at the population's values."""
        check_whole("horizon", horizon, 1, 1000)
        outcomes, gap = self._outcomes(None), self.fit.data.externals.gap
        assert gap is not None
        caption = "How much of a deviation from the equilibrium is left as time passes, for a typical person."
        made, panels = canvas.panels(len(outcomes), caption, height=2.8)
        for axes, c in zip(panels, outcomes, strict=True):
            for r, curve in enumerate(shapes.relaxation(self.fit, c, horizon)):
                label = self._regime_names[r] if self.fit.model.n_regimes > 1 else "Population"
                marks.draw_curve(axes, curve, r, label, self._interval)
            axes.set(
                xlabel=f"Interval in {gap.name}", ylabel=f"Inertia of {short(self.fit.model.outcomes[c])}"
            )
        return made

    @figure("a smooth transition", lambda self: self._is_smooth)
    def transition(self) -> Figure:
        """The weight of the upper regime around a person's threshold."""
        outcomes, switch = self._outcomes(None), self.fit.data.externals.switch
        caption = (
            "How the upper regime takes over. The data seldom say much about the steepness of this curve."
        )
        made, panels = canvas.panels(len(outcomes), caption, height=2.8)
        for axes, c in zip(panels, outcomes, strict=True):
            marks.draw_curve(axes, shapes.transition(self.fit, c), 0, "Population", self._interval)
            name = short(switch.name if switch else self.fit.model.outcomes[c])
            axes.set(xlabel=f"{name} - threshold", ylabel="Weight of regime 2")
        return made

    @figure('a verdict other than "undetermined"', lambda self: self._judged)
    def surrogates(self, of: str | None = None) -> Figure:
        """The data among the linear surrogates behind each verdict, or behind the one named."""
        names = [pick(of, list(self._judged))] if of else list(self._judged)[:MOST_PANELS]
        return sampling.surrogate_figure(self.fit, {name: self._judged[name] for name in names})

    @figure()
    def checks(self, table: pd.DataFrame | None = None) -> Figure:
        """Posterior predictive checks: `table`, or else ``fit.predictive_checks()``."""
        return sampling.checks_figure(self.fit.predictive_checks() if table is None else table)

    @figure()
    def traces(self, parameters: str | Sequence[str] | None = None) -> Figure:
        """The chains' draws: by default of the first population means, and of what converged worst."""
        table, posterior = self._population, self.fit.posterior
        names = [pick(name, list(table.index)) for name in several(parameters)]
        if not names:
            worst = [table["rhat"].fillna(np.inf).idxmax(), table["ess"].fillna(0).idxmin()]
            means = [name for name, x in zip(posterior.names, posterior.sections, strict=True) if x == MEANS]
            names = list(dict.fromkeys([*means[:4], *worst, *table.index]))[:6]
        return sampling.trace_figure(self.fit, names)
