"""The multilevel models as the user states them."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import TYPE_CHECKING, Any

from affectdyn.errors import ModelError
from affectdyn.models.multilevel.priors import HalfT, Normal, as_prior
from affectdyn.models.scale import TREATMENTS

if TYPE_CHECKING:
    from affectdyn.data.study import Study
    from affectdyn.results.multilevel.fit import MultilevelFit

TIME_OF_DAY = "time of day"
MOST_OUTCOMES, MOST_REGIMES, LONGEST_LAG = 4, 5, 7


def _names(value: str | Sequence[str], what: str) -> tuple[str, ...]:
    names = (value,) if isinstance(value, str) else tuple(value)
    if len(set(names)) < len(names):
        raise ModelError(f"{what}={list(names)} names a column twice; give each once.")
    return names


def _choose(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ModelError(f"{name}={value!r} is not possible; choose one of {', '.join(map(str, choices))}.")


@dataclass(frozen=True)
class MultilevelAR:
    """The multilevel autoregressive model: one inertia for each person, whatever their state.

    Parameters
    ----------
    outcomes : str or list of str
        The score, or several, such as the two members of a dyad.
    predictors : list of str
        Person-level variables, numeric or categorical, on which every random effect is regressed.
    preset : {"default", "classic"}
        "classic" is the model of de Haan-Rietdijk et al. (2016), with our reading of its priors.
    priors : dict
        `Normal` priors by parameter name and `HalfT` priors by ``"sd(name)"``, in the data's units.
    prior_scale : float
        Widens or narrows every default prior.
    scores : {"auto", "exact", "censored", "intervals"}
        What a score says about the latent feeling. "auto" follows the data; under "classic" it is exact.
    scale : (float, float)
        The lowest and highest possible score.
    innovations : {"normal", "student"}
    trend : bool
        Let each person's equilibrium drift linearly.
    cycles : list of {"day", "week"}
        Let it follow a sine wave over the day or the week.
    covariates : list of str
        Time-varying predictors, such as events, acting on the score of the same occasion.
    order : int
        The number of own lags.
    correlated : bool
        Whether several outcomes' innovations correlate. By default they do, except under "classic".
    """

    outcomes: str | Sequence[str]
    _: KW_ONLY
    predictors: Sequence[str] = ()
    preset: str = "default"
    priors: Mapping[str, Normal | HalfT | str] = field(default_factory=dict, hash=False)
    prior_scale: float = 1.0
    scores: str = "auto"
    scale: tuple[float, float] | None = None
    innovations: str = "normal"
    trend: bool = False
    cycles: Sequence[str] = ()
    covariates: Sequence[str] = ()
    order: int | Sequence[int] = 1
    correlated: bool | None = None

    def __post_init__(self) -> None:
        for name in ("outcomes", "predictors", "cycles", "covariates"):
            self._set(name, _names(getattr(self, name), name))
        self._set("priors", {name: as_prior(prior) for name, prior in self.priors.items()})
        self._set("scale", None if self.scale is None else tuple(self.scale))
        self._set("order", tuple(self.order) if isinstance(self.order, Sequence) else self.order)
        _choose("preset", self.preset, ("default", "classic"))
        _choose("scores", self.scores, TREATMENTS)
        _choose("innovations", self.innovations, ("normal", "student"))
        for cycle in self.cycles:
            _choose("cycles", cycle, ("day", "week"))
        for order in self.orders:
            _choose("order", order, range(1, LONGEST_LAG + 1))
        if not 1 <= len(self.outcomes) <= MOST_OUTCOMES:
            raise ModelError(f"Give from 1 to {MOST_OUTCOMES} outcomes, not {len(self.outcomes)}.")
        if not 0 < self.prior_scale < float("inf"):
            raise ModelError(f"prior_scale={self.prior_scale} must be a positive number.")
        if self.classic and self.prior_scale != 1:
            raise ModelError("prior_scale widens the default priors, which preset='classic' does not use.")
        if self.correlated and len(self.outcomes) == 1:
            raise ModelError("correlated=True needs several outcomes, whose innovations can correlate.")
        if twice := set(self.outcomes) & {*self.covariates, *self.predictors}:
            raise ModelError(f"{min(twice)!r} is an outcome, so it cannot be a covariate or predictor too.")

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def classic(self) -> bool:
        return self.preset == "classic"

    @property
    def n_regimes(self) -> int:
        return 1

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

    def settings(self) -> dict[str, Any]:
        """The keyword arguments that make this model, as plain values."""
        settings = {each.name: getattr(self, each.name) for each in fields(self)}
        return settings | {"priors": {name: str(prior) for name, prior in self.priors.items()}}

    def fit(
        self,
        study: "Study",
        *,
        seed: int | None = None,
        chains: int = 4,
        draws: int | None = None,
        warmup: int | None = None,
        threads: int | None = None,
        progress: bool = True,
    ) -> "MultilevelFit":
        """Draw from the posterior.

        Parameters
        ----------
        seed : int
            The same seed gives the same draws on any number of threads. One is made up if none is given.
        draws : int
            Draws per chain. By default the chains run until they have converged, or reach a cap.
        warmup : int
            Sweeps per chain that tune the sampler and are then discarded.
        threads : int
            By default one per chain, as far as there are cores.
        progress : bool
            Show a progress bar, where there is a terminal or notebook to show it in.
        """
        from affectdyn.analysis.multilevel.fitting import fit
        from affectdyn.engines.multilevel.sampler import Settings, some_seed

        return fit(self, study, Settings(some_seed(seed), chains, draws, warmup, threads), progress)

    def simulate(
        self, parameters: Mapping[str, float], design: "Study | tuple[int, int]", seed: int | None = None
    ) -> "Study":
        """Simulate a study from population `parameters`, named as in `fit.tidy()`.

        `design` is (persons, occasions), or a study whose occasions, gaps, traits and covariates are kept.
        SDs and correlations that are left out are zero.
        """
        from affectdyn.analysis.multilevel.simulation import simulate_population

        return simulate_population(self, parameters, design, seed)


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
        _choose("regimes", self.regimes, range(2, MOST_REGIMES + 1))
        self._set("regime_covariates", _names(self.regime_covariates, "regime_covariates"))
        super().__post_init__()
        _choose("influence", self.influence, ("linear", "state-dependent"))
        if self.delay is not None:
            _choose("delay", self.delay, range(self.threshold_variable is None, LONGEST_LAG + 1))
        if isinstance(self.thresholds, str):
            _choose("thresholds", self.thresholds, ("random", "common"))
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
            (
                self.threshold_variable in self.outcomes,
                "threshold_variable names an outcome, which sets its own regime by default; for a partner's "
                "state use influence='state-dependent'.",
            ),
            (
                set(self.regime_covariates) & set(self.outcomes),
                "regime_covariates names an outcome; give other columns.",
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
