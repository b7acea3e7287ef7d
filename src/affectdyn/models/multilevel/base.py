"""What every multilevel model has in common."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeVar

from affectdyn.errors import ModelError
from affectdyn.models.multilevel.priors import HalfT, Normal, as_prior
from affectdyn.models.scale import TREATMENTS

if TYPE_CHECKING:
    from affectdyn.data.study import Study
    from affectdyn.results.multilevel.fit import MultilevelFit

MOST_OUTCOMES = 4
Model = TypeVar("Model", bound="MultilevelModel")


def column_names(value: str | Sequence[str], what: str) -> tuple[str, ...]:
    names = (value,) if isinstance(value, str) else tuple(value)
    if len(set(names)) < len(names):
        raise ModelError(f"{what}={list(names)} names a column twice; give each once.")
    return names


def choose(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ModelError(f"{name}={value!r} is not possible; choose one of {', '.join(map(str, choices))}.")


@dataclass(frozen=True)
class MultilevelModel:
    """A model whose parameters vary over persons, as correlated normal random effects.

    Parameters
    ----------
    outcomes : str or list of str
        The score, or several, such as the two members of a dyad.
    predictors : list of str
        Person-level variables, numeric or categorical, on which every random effect is regressed.
    person_outcomes : list of str
        Person-level scores, such as later depression, that are regressed on the random effects.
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
    correlated : bool
        Whether several outcomes' innovations correlate. By default they do, except under "classic".
    """

    outcomes: str | Sequence[str]
    _: KW_ONLY
    predictors: Sequence[str] = ()
    person_outcomes: Sequence[str] = ()
    preset: str = "default"
    priors: Mapping[str, Normal | HalfT | str] = field(default_factory=dict, hash=False)
    prior_scale: float = 1.0
    scores: str = "auto"
    scale: tuple[float, float] | None = None
    innovations: str = "normal"
    trend: bool = False
    cycles: Sequence[str] = ()
    correlated: bool | None = None

    def __post_init__(self) -> None:
        for name in ("outcomes", "predictors", "person_outcomes", "cycles"):
            self._set(name, column_names(getattr(self, name), name))
        self._set("priors", {name: as_prior(prior) for name, prior in self.priors.items()})
        self._set("scale", None if self.scale is None else tuple(map(float, self.scale)))
        choose("preset", self.preset, ("default", "classic"))
        choose("scores", self.scores, TREATMENTS)
        choose("innovations", self.innovations, ("normal", "student"))
        for cycle in self.cycles:
            choose("cycles", cycle, ("day", "week"))
        if not 1 <= len(self.outcomes) <= MOST_OUTCOMES:
            raise ModelError(f"Give from 1 to {MOST_OUTCOMES} outcomes, not {len(self.outcomes)}.")
        if not 0 < self.prior_scale < float("inf"):
            raise ModelError(f"prior_scale={self.prior_scale} must be a positive number.")
        if self.classic and self.prior_scale != 1:
            raise ModelError("prior_scale widens the default priors, which preset='classic' does not use.")
        if self.classic and self.person_outcomes:
            raise ModelError(
                "preset='classic' inflates the SDs of the random effects, which would bias the regression "
                "of a person outcome on them; use the default preset."
            )
        if self.correlated and len(self.outcomes) == 1:
            raise ModelError("correlated=True needs several outcomes, whose innovations can correlate.")
        if twice := set(self.outcomes) & {*self.time_varying, *self.predictors}:
            raise ModelError(f"{min(twice)!r} is an outcome, so it cannot be a covariate or predictor too.")
        if twice := set(self.person_outcomes) & {*self.outcomes, *self.time_varying, *self.predictors}:
            raise ModelError(f"{min(twice)!r} is a person outcome, so it can have no other role too.")

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _as(self, kind: type[Model], **changes: Any) -> Model:
        settings: dict[str, Any] = {each.name: getattr(self, each.name) for each in fields(kind)}
        return kind(**settings | changes)

    @property
    def classic(self) -> bool:
        return self.preset == "classic"

    @property
    def n_regimes(self) -> int:
        return 1

    @property
    def time_varying(self) -> tuple[str, ...]:
        """The other columns that the equations read occasion by occasion."""
        return ()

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
