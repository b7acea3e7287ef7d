"""What discounting, VAR and VARMAX models have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.errors import ModelError
from affectdyn.models.linear.layout import LIMIT, Layout, Parameter
from affectdyn.models.linear.system import Design, System
from affectdyn.models.linear.trials import MISSING_INPUTS, Trials, TrialTable
from affectdyn.models.series.settings import check_choice, plain, several
from affectdyn.text import quoted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from affectdyn.analysis.linear.comparison import Comparison
    from affectdyn.data.study import Study
    from affectdyn.results.linear.each import EachLinearFit
    from affectdyn.results.linear.fit import LinearFit
    from affectdyn.results.linear.process import Process

MOST_PARAMETERS = 300


class LinearModel(ABC):
    """Base of the models in which scores respond linearly to inputs.

    Methods that take ``values[..., parameter]`` work on many parameter vectors at once.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    outcome: str | Sequence[str]
    inputs: str | Sequence[str]
    missing_inputs: str
    moderator: str | None = None

    def __post_init__(self) -> None:
        for name in self.__dataclass_fields__:
            object.__setattr__(self, name, plain(getattr(self, name)))
        named = [*self.outcomes, *self.given]
        if not self.outcomes or not all(isinstance(name, str) for name in named):
            raise ModelError("Name the outcomes and the inputs by their columns.")
        for name in named:
            if named.count(name) > 1:
                raise ModelError(f"Column {quoted(name)} is named twice in the model.")
        check_choice("missing_inputs", self.missing_inputs, MISSING_INPUTS)
        self._check()
        if len(self.outcomes) ** 2 > MOST_PARAMETERS or len(self.layout.names) > MOST_PARAMETERS:
            raise ModelError(f"This model has over {MOST_PARAMETERS} parameters; use fewer columns or lags.")

    def fit(self, study: "Study") -> "LinearFit":
        """Fit the model to a study of one person, by maximum likelihood."""
        from affectdyn.results.linear.fitting import fit

        return fit(self, study)

    def fit_each(self, study: "Study") -> "EachLinearFit":
        """Fit the model to each person separately. A failure is listed with the reason."""
        from affectdyn.results.linear.fitting import fit_each

        return fit_each(self, study)

    def fix(self, parameters: Mapping[str, float]) -> "Process":
        """The model at these values, named as in ``fit.parameters``: to simulate, predict or convert."""
        from affectdyn.results.linear.process import Process

        return Process.named(self, parameters)

    def simulate(
        self,
        parameters: Mapping[str, float],
        length: int,
        *,
        inputs: Mapping[str, "ArrayLike"] | None = None,
        persons: int = 1,
        seed: int | None = None,
    ) -> "Study":
        """Simulate series of `length` trials, given `length` values of each input and of a moderator."""
        from affectdyn.analysis.linear.simulation import simulate_new

        return simulate_new(self.fix(parameters), length, inputs, persons, seed)

    def compare(
        self, study: "Study", others: "Sequence[LinearModel] | None" = None, criterion: str = "bic"
    ) -> "Comparison":
        """Rank this model and `others` by "aic", "aicc" or "bic", for each person and for the sample.

        By default the others are every form of discounting, and the VARX and VARMAX started at rest.
        """
        from affectdyn.analysis.linear.comparison import compare

        return compare(self, study, others, criterion)

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        return several(self.outcome)

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return several(self.inputs)

    @cached_property
    def given(self) -> tuple[str, ...]:
        """The columns that must be known on every trial: the inputs, and then the moderator."""
        return self.input_names + (() if self.moderator is None else (self.moderator,))

    @property
    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def regressor_names(self) -> tuple[str, ...]:
        return self.input_names

    def table(self, study: "Study") -> TrialTable:
        return TrialTable.of(study, self.outcomes, self.given, self.missing_inputs)

    @cached_property
    def layout(self) -> Layout:
        layout, y, d = Layout(), self.outcomes, len(self.outcomes)
        layout.add("alpha", (d,), lambda e: Parameter(self.named(e, "alpha"), (y[e],)))
        self._add_parameters(layout)
        layout.add("sigma", (d,), lambda e: Parameter(self.named(e, "sigma"), (y[e],), 0.0))

        def correlation(e: int, f: int) -> Parameter | None:
            return None if e == f else Parameter(f"cor({y[min(e, f)]},{y[max(e, f)]})", (), -LIMIT, LIMIT)

        layout.add("cor", (d, d), correlation)
        return layout

    def named(self, e: int, stem: str, source: int | None = None) -> str:
        """The name of a parameter in the equation of outcome `e`, which may weigh another outcome."""
        prefix = f"{self.outcomes[e]}." if len(self.outcomes) > 1 else ""
        return prefix + stem + ("" if source is None or source == e else f"({self.outcomes[source]})")

    def covariance(self, values: Floats) -> Floats:
        sigma = self.layout.take(values, "sigma")
        correlations = self.layout.take(values, "cor") + np.eye(len(self.outcomes))
        return correlations * sigma[..., None] * sigma[..., None, :]

    def steady(self, inputs: Floats, moderator: Floats) -> Floats:
        """The regressors when the inputs and the moderator have long stayed at these values."""
        return inputs

    def derived(self, values: Floats) -> dict[str, Floats]:
        """Quantities that follow from the parameters and are reported beside them."""
        return {}

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def design(self, trials: Trials) -> Design: ...

    @abstractmethod
    def system(self, values: Floats) -> System: ...

    @abstractmethod
    def responses(self, values: Floats, horizon: int, moderator: float = 0.0) -> tuple[Floats, Floats]:
        """The responses ``[..., lag, outcome, impulse]`` to one unit of each input, and of each noise."""

    @property
    @abstractmethod
    def polynomials(self) -> dict[str, float]:
        """The blocks ``[term, lag, outcome, outcome]`` whose roots must stay inside the unit circle.

        Each comes with the sign that turns it into the coefficients of a recursion.
        """

    @abstractmethod
    def _add_parameters(self, layout: Layout) -> None: ...

    @abstractmethod
    def _check(self) -> None: ...
