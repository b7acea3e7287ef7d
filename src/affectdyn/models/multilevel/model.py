"""The multilevel autoregressive models as the user states them."""

from collections.abc import Sequence
from dataclasses import dataclass

from affectdyn.errors import ModelError
from affectdyn.models.multilevel.base import MultilevelModel, choose, column_names

TIME_OF_DAY = "time of day"
MOST_REGIMES, LONGEST_LAG = 5, 7


@dataclass(frozen=True, kw_only=True)
class MultilevelAR(MultilevelModel):
    """The multilevel autoregressive model: one inertia for each person, whatever their state.

    It takes the parameters of `MultilevelModel`, and these.

    Parameters
    ----------
    covariates : list of str
        Time-varying predictors, such as events, acting on the score of the same occasion.
    order : int
        The number of own lags.
    measurement_error : bool
        Take each score as the feeling plus noise that does not carry over.
    """

    covariates: Sequence[str] = ()
    order: int | Sequence[int] = 1
    measurement_error: bool = False

    def __post_init__(self) -> None:
        self._set("covariates", column_names(self.covariates, "covariates"))
        super().__post_init__()
        for order in self.orders:
            choose("order", order, range(1, LONGEST_LAG + 1))
        self._set(
            "order", tuple(map(int, self.order)) if isinstance(self.order, Sequence) else int(self.order)
        )
        if self.classic and self.measurement_error:
            raise ModelError(
                "preset='classic' has flat priors, which cannot tell measurement error from innovations; "
                "use the default preset."
            )

    @property
    def orders(self) -> tuple[int, ...]:
        """The number of own lags in each regime."""
        orders = tuple(self.order) if isinstance(self.order, Sequence) else (self.order,)
        if len(orders) not in (1, self.n_regimes):
            raise ModelError(
                f"order={list(orders)} needs one number, or one for each of {self.n_regimes} regimes."
            )
        return orders * (self.n_regimes // len(orders))

    @property
    def all_covariates(self) -> tuple[str, ...]:
        return tuple(self.covariates)

    @property
    def time_varying(self) -> tuple[str, ...]:
        return self.all_covariates

    def linear(self) -> "MultilevelAR":
        """The same model without regimes."""
        return self._as(MultilevelAR, order=max(self.orders), covariates=self.all_covariates)


@dataclass(frozen=True, kw_only=True)
class MultilevelTAR(MultilevelAR):
    """The multilevel threshold autoregressive model: inertia that depends on the state a person is in.

    By default the state is whether the last score was below the person's equilibrium `tau`, with inertia
    `phi1`, or not, with inertia `phi2`. It takes the parameters of `MultilevelAR`, and these.

    Parameters
    ----------
    regimes : int
    order : int or list of int
        The number of own lags, in all regimes or in each.
    threshold_variable : str
        Another column that sets the regime: a score, a context such as work or home, or "time of day".
    delay : int
        How many occasions back the regime is read: 1 by default, or 0 for a context or the time of day.
    thresholds : {"random", "common"} or list of float
        Each person's own, one set for all, or known values.
    intercepts : bool
        Give each regime its own intercept, so that the lines need not meet.
    regime_variance : bool
        Give each regime its own innovation SD.
    hysteresis : bool
        Switch up at an upper threshold but back only below a lower one.
    regime_covariates : list of str
        Covariates whose effect differs between the regimes.
    influence : {"linear", "state-dependent"}
        Whether the effect of another outcome depends on the regime that that outcome is in.
    """

    regimes: int = 2
    threshold_variable: str | None = None
    delay: int | None = None
    thresholds: str | Sequence[float] = "random"
    intercepts: bool = False
    regime_variance: bool = False
    hysteresis: bool = False
    regime_covariates: Sequence[str] = ()
    influence: str = "linear"

    def __post_init__(self) -> None:
        choose("regimes", self.regimes, range(2, MOST_REGIMES + 1))
        self._set("regime_covariates", column_names(self.regime_covariates, "regime_covariates"))
        if self.threshold_variable in column_names(self.outcomes, "outcomes"):
            raise ModelError(
                "threshold_variable names an outcome, which sets its own regime by default; for a partner's "
                "state use influence='state-dependent'."
            )
        super().__post_init__()
        choose("influence", self.influence, ("linear", "state-dependent"))
        if self.delay is not None:
            choose("delay", self.delay, range(self.threshold_variable is None, LONGEST_LAG + 1))
        if isinstance(self.thresholds, str):
            choose("thresholds", self.thresholds, ("random", "common"))
        else:
            self._set("thresholds", tuple(map(float, self.thresholds)))
        for senseless, why in self._conflicts():
            if senseless:
                raise ModelError(why)

    def _conflicts(self) -> list[tuple[object, str]]:
        known = () if isinstance(self.thresholds, str) else self.thresholds
        needed = 2 if self.hysteresis else self.regimes - 1
        beyond_classic = self.free_thresholds or self.hysteresis or self.regime_variance or self.regimes > 2
        return [
            (
                self.classic and beyond_classic,
                "preset='classic' has flat priors, which cannot hold other thresholds, more regimes, "
                "intercepts, regime_variance or hysteresis; use the default preset.",
            ),
            (self.hysteresis and self.regimes > 2, "hysteresis=True joins two regimes; leave regimes at 2."),
            (
                not isinstance(self.thresholds, str)
                and (len(known) != needed or list(known) != sorted({*known})),
                f"thresholds={list(known)} must be {needed} increasing value(s) for this model.",
            ),
            (
                self.influence != "linear" and len(self.outcomes) == 1,
                "influence='state-dependent' needs a second outcome to exert it.",
            ),
        ]

    @property
    def n_regimes(self) -> int:
        return self.regimes

    @property
    def all_covariates(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.covariates, *self.regime_covariates]))

    @property
    def free_thresholds(self) -> bool:
        """Whether the thresholds are parameters of their own, not tied to the equilibrium."""
        return self.threshold_variable is not None or self.intercepts or self.thresholds != "random"

    @property
    def time_varying(self) -> tuple[str, ...]:
        switch = [] if self.threshold_variable in (None, TIME_OF_DAY) else [str(self.threshold_variable)]
        return (*self.all_covariates, *switch)


@dataclass(frozen=True, kw_only=True)
class MultilevelSTAR(MultilevelTAR):
    """The multilevel smooth transition model: inertia moves from `phi1` to `phi2` along a logistic curve.

    The curve is halfway at the person's threshold, and its `steepness` is common to all persons. It takes
    the parameters of `MultilevelTAR` that apply to two regimes with one variance.
    """

    def _conflicts(self) -> list[tuple[object, str]]:
        abrupt = {"regimes": self.regimes > 2, "hysteresis": self.hysteresis}
        abrupt |= {"regime_variance": self.regime_variance, "preset='classic'": self.classic}
        return [
            *(
                (given, f"{name} is for MultilevelTAR, whose regimes switch at once.")
                for name, given in abrupt.items()
            ),
            (len(set(self.orders)) > 1, "A smooth transition blends the same lags; give order one number."),
            *super()._conflicts(),
        ]
