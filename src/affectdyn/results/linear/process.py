"""A linear model at known parameter values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.engines.linear.likelihood import Filtered, Likelihood
from affectdyn.errors import DataError, ModelError
from affectdyn.models.linear import bridge
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.discounting import Discounting
from affectdyn.models.linear.layout import spectral_radius
from affectdyn.models.linear.system import Design
from affectdyn.models.linear.varmax import VARMAX
from affectdyn.models.series.sample import check_single
from affectdyn.results.base import Result, jsonable, table_text
from affectdyn.results.linear import responses
from affectdyn.results.series.summary import described, heading
from affectdyn.text import listed, quoted


@dataclass(frozen=True, eq=False, repr=False)
class Process(Result):
    """A model with its parameters, as made by ``model.fix(...)`` or held in ``fit.process``."""

    model: LinearModel
    values: Floats

    @classmethod
    def named(cls, model: LinearModel, parameters: Mapping[str, float]) -> "Process":
        """Correlations that are left out are 0. A VARMAX takes its `intercept` in place of `alpha`."""
        layout, d = model.layout, len(model.outcomes)
        given = dict.fromkeys(np.array(layout.names)[layout.among("cor")].tolist(), 0.0) | dict(parameters)
        intercepts = {model.named(e, "intercept"): model.named(e, "alpha") for e in range(d)}
        by_intercept = isinstance(model, VARMAX) and intercepts.keys() <= given.keys()
        if by_intercept := by_intercept and given.keys().isdisjoint(intercepts.values()):
            given = {intercepts.get(name, name): value for name, value in given.items()}
        if odd := sorted(given.keys() ^ set(layout.names)):
            problem = "is no parameter" if odd[0] in given else "needs a value"
            raise ModelError(f"{quoted(odd[0])} {problem}; this model has {listed(layout.names, limit=40)}.")
        values = np.array([given[name] for name in layout.names], dtype=float)
        cls(model, values).check()
        if by_intercept:
            rest = np.eye(d) - layout.take(values, "ar")[0].sum(axis=0)
            layout.put(values, "alpha", np.linalg.solve(rest, layout.take(values, "alpha")))
        return cls(model, values)

    def check(self, moderator_ends: Floats | None = None) -> None:
        """Refuse values that are impossible. Moderated roots are checked once the moderator is known."""
        model, layout, values = self.model, self.model.layout, self.values
        if not np.isfinite(values).all():
            raise ModelError(f"{quoted(layout.names[np.isfinite(values).argmin()])} must be a finite number.")
        ends = np.ones((int(model.moderator is None), 1)) if moderator_ends is None else moderator_ends
        for block, sign in model.polynomials.items():
            for weights in ends:
                lags = sign * np.tensordot(weights, layout.take(values, block), 1)
                if (radius := spectral_radius(lags)) >= 1:
                    fault = "not invertible" if block == "ma" else "explosive"
                    raise ModelError(
                        f"{quoted(block)} is {fault}: its spectral radius, {radius:.4g}, must be below 1."
                    )
        for (name, _, lower, upper), value in zip(layout.places, values, strict=True):
            if lower == 0 and (value < 0 or value > upper == 1):
                raise ModelError(
                    f"{quoted(name)} is {value:g}; it cannot be {'negative' if value < 0 else 'above 1'}."
                )
        if not layout.take(values, "sigma").all() or np.linalg.eigvalsh(layout.take(values, "cor"))[0] <= -1:
            raise ModelError("Each sigma must be positive, and the correlations must be possible together.")

    @cached_property
    def parameters(self) -> Mapping[str, float]:
        return MappingProxyType(dict(zip(self.model.layout.names, self.values.tolist(), strict=True)))

    def loglik(self, study: Study) -> float:
        """The log-likelihood of one person's scores."""
        design = self._design(study)
        errors, variances = (each[design.scored] for each in self.filtered(design)[:2])
        return float(-(np.log(2 * np.pi * variances) + errors**2 / variances).sum() / 2)

    def predict(self, study: Study) -> pd.DataFrame:
        """For each occasion (from 1) and outcome: the score, its prediction from the past, and their SD."""
        return self.occasions(self._design(study))

    def occasions(self, design: Design) -> pd.DataFrame:
        predicted, variance = np.where(design.predicted, self.filtered(design).predictions.T, np.nan)
        scores = design.trials.scores.T
        columns = {
            "occasion": np.tile(design.trials.occasions + 1, len(scores)),
            "outcome": np.repeat(self.model.outcomes, scores.shape[1]),
            "score": scores,
            "predicted": predicted,
            "residual": scores - predicted,
            "sd": np.sqrt(variance),
        }
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})

    def filtered(self, design: Design) -> Filtered:
        return Likelihood.of(self.model, design).filter(self.values[None], np.zeros(1, dtype=int))

    def impulse_responses(
        self, horizon: int = 10, *, shocks: str = "unit", moderator: float = 0.0
    ) -> pd.DataFrame:
        """Each outcome's response, lag by lag, to one unit of each input and to a shock in each outcome.

        `shocks` are one "unit", or "orthogonal": one SD, made uncorrelated in the order of the outcomes.
        """
        return responses.impulse_table(self.model, self.values, horizon, shocks, self.usable(moderator))

    def baseline(self, inputs: Mapping[str, float] | None = None) -> pd.DataFrame:
        """Where the scores settle if the inputs and any moderator stay at these values, by default 0."""
        levels = responses.levels_of(self.model, inputs, np.zeros(len(self.model.given)))
        self.usable(levels[-1] if self.model.moderator else 0.0)
        return responses.baseline_table(self.model, self.values, levels)

    def to_varmax(self) -> "Process":
        """The VARMAX with the same predictions and likelihood."""
        if not isinstance(self.model, Discounting):
            return self
        return Process(*bridge.to_varmax(self.model, self.values))

    def to_discounting(self) -> "Process":
        """The simplest discounting model that is exactly this one; `ModelError` says why there is none."""
        if not isinstance(self.model, VARMAX):
            return self
        return Process(*bridge.to_discounting(self.model, self.values))

    def tidy(self) -> pd.DataFrame:
        derived = {name: float(value) for name, value in self.model.derived(self.values).items()}
        return pd.Series({**self.parameters, **derived}).rename_axis("parameter").to_frame("value")

    def summary(self) -> str:
        return f"{heading(self.model)}\n{table_text(self.tidy())}"  # type: ignore[arg-type]

    def to_dict(self) -> dict[str, Any]:
        return {"model": described(self.model), "parameters": jsonable(self.tidy())}  # type: ignore[arg-type]

    def usable(self, moderator: float) -> float:
        if self.model.moderator is not None:
            self.check(np.array([[1.0, moderator]]))
        return moderator

    def _design(self, study: Study) -> Design:
        check_single(study)
        trials = self.model.table(study).person(0)
        if not len(trials.scores):
            raise DataError("No trial has all its inputs.")
        design = self.model.design(trials)
        self.check(design.moderator_ends)
        return design
