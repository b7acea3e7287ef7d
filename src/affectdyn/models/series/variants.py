"""Models of one series that switch with memory, gradually, with moving averages, or by chance."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from affectdyn.errors import ModelError
from affectdyn.models.series import settings
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import Names, Term, lag_names, numbered
from affectdyn.models.series.settings import several

MOST_STATES = 2048


@dataclass(frozen=True)
class HystereticTAR(SeriesModel):
    """Regime 1 when ``z < tau1``, regime 2 when ``z >= tau2``, and otherwise the regime before.

    The regime is remembered across gaps and nights. Parameters are as for `TAR`; known
    `thresholds` are the pair (tau1, tau2).
    """

    title = "Hysteretic threshold autoregression"
    regimes = 2

    outcome: str | Sequence[str]
    _: KW_ONLY
    order: int | Sequence[int] = 1
    delay: int | Sequence[int] | None = 1
    threshold_variable: str | None = None
    difference: bool = False
    thresholds: float | Sequence[float] | None = None
    trim: float = 0.15
    covariates: str | Sequence[str] = ()
    regime_variance: bool = False

    @property
    def form(self) -> str:
        return "hysteresis"


@dataclass(frozen=True)
class STAR(SeriesModel):
    """A gradual blend of two regimes, with weight G on the second.

    Parameters
    ----------
    transition
        "logistic": ``G = 1 / (1 + exp(-gamma (z - tau)))``, or
        "exponential": ``G = 1 - exp(-gamma (z - tau)^2)``, where regime 1 is the inner one.
    outcome, order, delay, threshold_variable, difference, trim, covariates
        As for `TAR`.
    """

    title = "Smooth-transition autoregression"
    regimes = 2

    outcome: str | Sequence[str]
    _: KW_ONLY
    order: int | Sequence[int] = 1
    transition: str = "logistic"
    delay: int | Sequence[int] | None = 1
    threshold_variable: str | None = None
    difference: bool = False
    trim: float = 0.15
    covariates: str | Sequence[str] = ()

    @property
    def form(self) -> str:
        return self.transition

    def _check(self) -> None:
        settings.check_choice("transition", self.transition, ("logistic", "exponential"))


@dataclass(frozen=True)
class TARMA(SeriesModel):
    """A `TAR` with the terms ``theta e[t-1] + ...`` added, by conditional least squares.

    Parameters
    ----------
    ma_order
        The number of past errors, or one number for each regime. An error that a gap hides counts as zero.
    regimes
        Thresholds are searched for 2; more need known `thresholds`, and 1 gives an ARMA model.
    outcome, order, delay, threshold_variable, difference, thresholds, trim, covariates, regime_variance
        As for `TAR`.
    """

    title = "Threshold autoregressive moving average"

    outcome: str | Sequence[str]
    _: KW_ONLY
    order: int | Sequence[int] = 1
    ma_order: int | Sequence[int] = 1
    regimes: int | None = None
    delay: int | Sequence[int] | None = 1
    threshold_variable: str | None = None
    difference: bool = False
    thresholds: float | Sequence[float] | None = None
    trim: float = 0.15
    covariates: str | Sequence[str] = ()
    regime_variance: bool = False

    @property
    def form(self) -> str:
        return "arma"

    @cached_property
    def moving_names(self) -> list[tuple[str | None, ...]]:
        """The coefficients of past errors, by lag and regime."""
        orders = settings.per_regime("ma_order", self.ma_order, self.n_regimes)
        return [lag_names("theta", orders, lag) for lag in range(1, max(orders) + 1)]

    def _check(self) -> None:
        settings.check_whole("ma_order", self.ma_order, 0, settings.LONGEST_LAG)
        if not self.moving_names:
            raise ModelError("ma_order=0 leaves no moving average; use TAR.")
        if self.n_regimes > 2 and self.known is None:
            raise ModelError("TARMA searches one threshold; for more regimes give thresholds=.")


@dataclass(frozen=True)
class MarkovSwitchingAR(SeriesModel):
    """An autoregression whose unseen regime S follows a Markov chain, by maximum likelihood.

    Parameters
    ----------
    outcome, order, covariates, regimes, regime_variance
        As for `TAR`, with one order for all regimes.
    switching
        What differs by regime. "mean" is Hamilton's ``y[t] - mu(S[t]) = phi (y[t-1] - mu(S[t-1])) + e[t]``;
        "intercept" is ``y[t] = intercept(S[t]) + phi y[t-1] + e[t]``. Add "lags" or "covariates" to either.
    transition_covariates, delay
        Columns whose values at ``t - delay`` shift the log odds of each move into t.
    starts
        The number of starting points. They are the same on every run.
    """

    title = "Markov-switching autoregression"

    outcome: str | Sequence[str]
    _: KW_ONLY
    order: int | Sequence[int] = 1
    regimes: int | None = 2
    switching: str | Sequence[str] = "mean"
    regime_variance: bool = False
    covariates: str | Sequence[str] = ()
    transition_covariates: str | Sequence[str] = ()
    delay: int | Sequence[int] | None = 1
    starts: int = 16

    @property
    def form(self) -> str:
        return "markov"

    @cached_property
    def driver(self) -> None:
        return None

    @cached_property
    def delays(self) -> tuple[int, ...]:
        return several(self.delay) if self.transition_covariates else (0,)

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(several(self.covariates) + several(self.transition_covariates)))

    @property
    def about_means(self) -> bool:
        return "mean" in several(self.switching)

    def move_names(self, origin: int, target: int) -> list[str]:
        """The probability of one move, or else its log odds against staying and their slopes."""
        move, columns = f"({origin + 1}>{target + 1})", several(self.transition_covariates)
        return [f"logit{move}", *(f"logit{move}~{column}" for column in columns)] if columns else [f"p{move}"]

    def with_regimes(self, regimes: int, order: int | Sequence[int]) -> SeriesModel:
        return self._linear(1, order) if regimes == 1 else super().with_regimes(regimes, order)

    def _coefficients(self, outcome: str) -> list[Names]:
        apart, count = several(self.switching), self.n_regimes
        constant = (
            numbered("mu", count)
            if self.about_means
            else numbered("intercept", count, apart="intercept" in apart)
        )
        table = [Names(Term(), constant)]
        table += [
            Names(Term(x), numbered("b", count, f"({x})", "covariates" in apart))
            for x in several(self.covariates)
        ]
        lags = range(1, self.orders[0] + 1)
        return table + [
            Names(Term(outcome, k), lag_names("phi", self.orders, k, apart="lags" in apart)) for k in lags
        ]

    def _check(self) -> None:
        settings.check_choice("switching", self.switching, ("mean", "intercept", "lags", "covariates"))
        settings.check_whole("regimes", self.n_regimes, 2, 6)
        settings.check_whole("starts", self.starts, 1, 10_000)
        settings.check_whole("delay", self.delays, 0, settings.LONGEST_LAG)
        if len(set(self.orders)) > 1 or len(self.delays) > 1:
            raise ModelError("MarkovSwitchingAR takes one order and one delay.")
        if {"mean", "intercept"} <= set(several(self.switching)):
            raise ModelError("Let either the mean or the intercept switch, not both.")
        if self.equations[0].shared.all() and not self.regime_variance:
            raise ModelError("Nothing differs between the regimes; set switching= or regime_variance=.")
        if self.outcomes[0] in self.inputs:
            raise ModelError("The outcome cannot be a transition covariate; use TAR or STAR for that.")
        if self.about_means and self.n_regimes ** (self.orders[0] + 1) > MOST_STATES:
            raise ModelError(
                f"A switching mean at this order needs more than {MOST_STATES:,} states; "
                "lower the order or use switching='intercept'."
            )
