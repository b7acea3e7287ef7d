"""Linear, threshold and change-point autoregressions of one series."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from affectdyn.errors import DataError, ModelError
from affectdyn.models.series import settings
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import OCCASION, Names, Term, covariate_names, lag_names
from affectdyn.models.series.settings import several
from affectdyn.text import quoted

if TYPE_CHECKING:
    from affectdyn.data.study import Study


@dataclass(frozen=True)
class AR(SeriesModel):
    """The autoregression ``y[t] = intercept + phi y[t-1] + ... + b x[t] + e[t]``, by least squares.

    Parameters
    ----------
    outcome
        The column of scores.
    order
        The number of lags.
    covariates
        Numeric columns that act on the same occasion.
    """

    title = "Autoregression"
    regimes = 1

    outcome: str | Sequence[str]
    _: KW_ONLY
    order: int | Sequence[int] = 1
    covariates: str | Sequence[str] = ()


@dataclass(frozen=True)
class TAR(SeriesModel):
    """An autoregression whose regime at t is set by ``z[t - delay]``; the lower regime is ``z < tau``.

    Parameters
    ----------
    outcome, covariates
        As for `AR`.
    order
        The number of lags, or one number for each regime from low to high.
    regimes
        By default 2, or what `order`, `thresholds` or `context` imply.
    delay
        One delay, or several to search. By default 1, and 0 for a `context`.
    threshold_variable
        The column z. By default the outcome itself.
    difference
        Switch on the latest change in z rather than on its level.
    context, levels
        A categorical column whose values are the regimes, and those values in order (by default all).
    thresholds
        Known thresholds. By default every split between distinct values of z is tried.
    trim
        The smallest share of occasions in a regime when thresholds are searched.
    regime_variance
        Give each regime its own innovation variance, and maximise the likelihood.
    common
        Which of "intercept", "lags" and "covariates" are the same in all regimes.
    equilibrium
        Fit ``y[t] - tau = phi_j (y[t-1] - tau) + e[t]``, in which the two regimes meet at the
        threshold. Further lags are common to both, and so are covariates, which are centred.
    """

    title = "Threshold autoregression"

    outcome: str | Sequence[str]
    _: KW_ONLY
    order: int | Sequence[int] = 1
    regimes: int | None = None
    delay: int | Sequence[int] | None = None
    threshold_variable: str | None = None
    difference: bool = False
    context: str | None = None
    levels: Sequence[str] | None = None
    thresholds: float | Sequence[float] | None = None
    trim: float = 0.15
    covariates: str | Sequence[str] = ()
    regime_variance: bool = False
    common: str | Sequence[str] = ()
    equilibrium: bool = False

    @property
    def form(self) -> str:
        return "equilibrium" if self.equilibrium else "threshold"

    @cached_property
    def driver(self) -> str | None:
        return self.context or super().driver

    @cached_property
    def delays(self) -> tuple[int, ...]:
        return (int(self.context is None and self.n_regimes > 1),) if self.delay is None else super().delays

    @cached_property
    def known(self) -> tuple[float, ...] | None:
        if self.levels is None:
            return super().known
        return tuple(code + 0.5 for code in range(len(self.levels) - 1))

    def for_study(self, study: "Study") -> SeriesModel:
        if self.context is None or self.levels is not None:
            return self
        codes, names = study.labels(self.context)
        used = [names[code] for code in sorted(set(codes.tolist()) - {-1})]
        if not 2 <= len(used) <= settings.MOST_REGIMES:
            raise DataError(
                f"The context {quoted(self.context)} has {len(used)} distinct value(s), and needs 2 to "
                f"{settings.MOST_REGIMES}. For a numeric column use threshold_variable=."
            )
        return replace(self, levels=used)

    def with_regimes(self, regimes: int, order: int | Sequence[int]) -> SeriesModel:
        if (self.context or self.equilibrium) and regimes != self.n_regimes:
            return self._linear(regimes, order)
        return super().with_regimes(regimes, order)

    def _coefficients(self, outcome: str) -> list[Names]:
        if not self.equilibrium:
            return super()._coefficients(outcome)
        lags = range(1, max(self.orders) + 1)
        table = [
            Names(Term(outcome, lag), lag_names("phi", self.orders, lag, apart=lag == 1)) for lag in lags
        ]
        return table + covariate_names(several(self.covariates), 2, apart=False)

    def _check_columns(self) -> None:
        super()._check_columns()
        if self.context and (self.threshold_variable or self.difference or self.thresholds is not None):
            raise ModelError(
                "A context sets the regimes itself; drop threshold_variable, difference and thresholds."
            )
        if self.context and self.context in (*self.outcomes, *self.inputs):
            raise ModelError(f"The context {quoted(self.context)} cannot also be the outcome or a covariate.")
        if self.levels is not None and not (self.context and len(set(self.levels)) == len(self.levels) > 1):
            raise ModelError("levels= lists two or more distinct values of the column given as context=.")
        if self.equilibrium and (
            (self.n_regimes, self.delays, self.driver) != (2, (1,), self.outcomes[0])
            or self.difference
            or self.common
            or len(set(self.orders)) > 1
            or self.orders[0] == 0
        ):
            raise ModelError(
                "The equilibrium form has two regimes of one order of at least 1, and switches on the "
                "outcome's previous score; drop the settings that say otherwise."
            )


@dataclass(frozen=True)
class ChangePoint(SeriesModel):
    """An autoregression whose coefficients change at one or more moments.

    Parameters
    ----------
    outcome, order, covariates, trim, regime_variance, common
        As for `TAR`. With ``order=0`` only the mean changes.
    regimes
        The number of phases, one more than the number of breaks. By default 2.
    thresholds
        Known breaks, as the number of the first occasion of each new phase, counting from 1.
    """

    title = "Change-point autoregression"
    delay = 0
    threshold_variable = OCCASION

    outcome: str | Sequence[str]
    _: KW_ONLY
    order: int | Sequence[int] = 1
    regimes: int | None = None
    thresholds: float | Sequence[float] | None = None
    trim: float = 0.15
    covariates: str | Sequence[str] = ()
    regime_variance: bool = False
    common: str | Sequence[str] = ()
