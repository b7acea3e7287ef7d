"""What all models of one series or one dyad have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from affectdyn.errors import ModelError
from affectdyn.models.series import settings
from affectdyn.models.series.equation import Equation, Names, Term, covariate_names, lag_names, numbered
from affectdyn.models.series.settings import several
from affectdyn.text import quoted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from affectdyn.analysis.series.selection import Ranking
    from affectdyn.data.study import Study
    from affectdyn.results.series.each import EachFit
    from affectdyn.results.series.fit import SeriesFit

PARTS = ("intercept", "lags", "covariates")


class SeriesModel:
    """Base of the models for one person or one dyad.

    The attributes here are what a model assumes where it has no field of that name.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    title: ClassVar[str]

    outcome: str | Sequence[str]
    order: int | Sequence[int] = 1
    covariates: str | Sequence[str] = ()
    regimes: int | None = None
    delay: int | Sequence[int] | None = 1
    threshold_variable: str | None = None
    difference: bool = False
    thresholds: float | Sequence[float] | None = None
    trim: float = 0.15
    regime_variance: bool = False
    common: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in self.__dataclass_fields__:
            object.__setattr__(self, name, settings.plain(getattr(self, name)))
        self._check_columns()
        self._check_numbers()
        self._check()

    def fit(self, study: "Study") -> "SeriesFit":
        """Fit the model to a study of one person or one dyad."""
        from affectdyn.results.series.fitting import fit

        return fit(self, study)

    def fit_each(self, study: "Study") -> "EachFit":
        """Fit the model to each person separately. A failure is listed with the reason."""
        from affectdyn.results.series.each import fit_each

        return fit_each(self.for_study(study), study)

    def simulate(
        self,
        parameters: Mapping[str, float],
        length: int,
        *,
        inputs: Mapping[str, "ArrayLike"] | None = None,
        persons: int = 1,
        seed: int | None = None,
    ) -> "Study":
        """Simulate series of `length` occasions with normal innovations.

        Parameters
        ----------
        parameters
            A value for each parameter, named as in ``fit.parameters``.
        inputs
            `length` values of each covariate, and of a threshold variable that is not an outcome.
        persons
            The number of independent series.
        """
        from affectdyn.analysis.series.simulation import simulate_model

        return simulate_model(self, parameters, length, inputs, persons, seed)

    def select(
        self,
        study: "Study",
        *,
        regimes: int | Sequence[int] | None = None,
        orders: int | Sequence[int] | None = None,
        delays: int | Sequence[int] | None = None,
        criterion: str = "bic",
    ) -> "Ranking":
        """Rank this model's variants on the occasions that all of them can use.

        By default these are: one regime up to the model's number, each regime's order from 1 up to the
        model's highest, and the model's delays.
        """
        from affectdyn.analysis.series.selection import select

        return select(self.for_study(study), study, regimes, orders, delays, criterion)

    @property
    def form(self) -> str:
        """How the regime is chosen, which decides how the model is estimated."""
        return "threshold"

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        return several(self.outcome)

    @cached_property
    def n_regimes(self) -> int:
        if self.regimes is not None:
            return self.regimes
        return max(len(several(self.order)), 2) if self.known is None else len(self.known) + 1

    @cached_property
    def orders(self) -> tuple[int, ...]:
        return settings.per_regime("order", self.order, self.n_regimes)

    @cached_property
    def delays(self) -> tuple[int, ...]:
        return tuple(sorted(set(several(self.delay)))) if self.driver else (0,)

    @cached_property
    def known(self) -> tuple[float, ...] | None:
        return None if self.thresholds is None else several(self.thresholds)

    @cached_property
    def driver(self) -> str | None:
        """The column that picks the regime."""
        return (self.threshold_variable or self.outcomes[0]) if self.n_regimes > 1 else None

    @property
    def inputs(self) -> tuple[str, ...]:
        """The numeric columns that enter the model without being outcomes or picking the regime."""
        return several(self.covariates)

    @property
    def outside(self) -> str | None:
        """The column that picks the regime, if it is not an outcome."""
        return None if self.driver in self.outcomes else self.driver

    @cached_property
    def equations(self) -> tuple[Equation, ...]:
        return _equations_of(self)

    def _equations(self) -> tuple[Equation, ...]:
        prefixes = tuple(f"{name}." if len(self.outcomes) > 1 else "" for name in self.outcomes)
        tables = tuple(tuple(self._coefficients(outcome)) for outcome in self.outcomes)
        return (Equation(self.outcomes, prefixes, tables, self.driver, self.known),)

    @property
    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def for_study(self, study: "Study") -> "SeriesModel":
        """The model with those settings filled in that come from the data."""
        return self

    def with_regimes(self, regimes: int, order: int | Sequence[int]) -> "SeriesModel":
        """The same kind of model with another number of regimes; with one, its linear counterpart."""
        if regimes == self.n_regimes:
            return replace(self, order=order)
        if "regimes" in self.settings:
            unknown: dict[str, Any] = {"thresholds": None} if self.known else {}
            return replace(self, regimes=regimes, order=order, **unknown)
        return self._linear(regimes, order)

    def _linear(self, regimes: int, order: int | Sequence[int]) -> "SeriesModel":
        from affectdyn.models.series.threshold import AR

        if regimes != 1:
            raise ModelError(
                f"This {type(self).__name__} has {self.n_regimes} regimes and cannot have {regimes}."
            )
        return AR(self.outcome, order=order, covariates=self.covariates)

    def _coefficients(self, outcome: str) -> list[Names]:
        count, common = self.n_regimes, several(self.common)
        table = [Names(Term(), numbered("intercept", count, apart="intercept" not in common))]
        table += covariate_names(several(self.covariates), count, "covariates" not in common)
        for lag in range(1, max(self.orders) + 1):
            for source in self.outcomes:
                stem = "phi" if source == outcome else "beta"
                label = f"({source})" if source != outcome and len(self.outcomes) > 2 else ""
                table.append(
                    Names(Term(source, lag), lag_names(stem, self.orders, lag, label, "lags" not in common))
                )
        return table

    def _check_columns(self) -> None:
        named = [*self.outcomes, *several(self.covariates)]
        if not self.outcomes or not all(isinstance(name, str) for name in named):
            raise ModelError("Name the outcome and the covariates by their columns, as in TAR('mood').")
        for name in named:
            if named.count(name) > 1:
                raise ModelError(f"Column {quoted(name)} is named twice among the outcomes and covariates.")
        self._check_outcomes()

    def _check_outcomes(self) -> None:
        if len(self.outcomes) != 1:
            raise ModelError(f"{type(self).__name__} takes one outcome; for several use VectorTAR or TARSC.")

    def _check_numbers(self) -> None:
        settings.check_whole("order", self.order, 0, settings.LONGEST_LAG)
        settings.check_whole("regimes", self.n_regimes, 1, settings.MOST_REGIMES)
        settings.check_choice("common", self.common, PARTS)
        if self.driver:
            settings.check_whole("delay", self.delays, int(self.outside is None), settings.LONGEST_LAG)
        if self.known is not None:
            settings.check_thresholds(self.known, tied=self.form == "hysteresis")
            wanted = 2 if self.form == "hysteresis" else self.n_regimes - 1
            if len(self.known) != wanted:
                raise ModelError(
                    f"This model has {wanted} threshold(s), but thresholds={self.known} were given."
                )
        elif self.driver:
            settings.check_trim(self.trim, self.n_regimes)
        if len(set(self.orders)) > 1 and "lags" in several(self.common):
            raise ModelError("Lags that are common to the regimes need one order for all of them.")
        if self.driver and self.equations[0].shared.all() and not self.regime_variance:
            raise ModelError("Nothing differs between the regimes; drop a part from common=.")

    def _check(self) -> None:
        """Checks of one model's own settings."""


@lru_cache(maxsize=256)
def _equations_of(model: SeriesModel) -> tuple[Equation, ...]:
    """Equal models share their equations, whose layout costs as much to work out as a short series to fit."""
    return model._equations()
