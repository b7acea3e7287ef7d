"""The multilevel models in continuous time, as the user states them."""

from collections.abc import Sequence
from dataclasses import dataclass

from affectdyn.errors import ModelError
from affectdyn.models.multilevel.base import MultilevelModel, column_names


@dataclass(frozen=True, kw_only=True)
class MultilevelOU(MultilevelModel):
    """The hierarchical Ornstein-Uhlenbeck model (Oravecz, Tuerlinckx and Vandekerckhove 2009).

    A feeling is pulled towards the person's `mu`, and loses half of its distance in `half_life`. Time is
    in hours for timestamps, in days for dates, and otherwise in the unit of the time column. It takes the
    parameters of `MultilevelModel`, and these.

    Parameters
    ----------
    covariates : list of str
        Time-varying predictors, which shift the equilibrium of the same occasion.
    measurement_error : bool
        Take each score as the feeling plus noise that does not carry over.
    interval : float
        The time over which the inertia `phi` is reported. By default the typical one between answers.
    overnight : bool
        Whether the process runs on through the night, where timestamps tell its length.
    """

    covariates: Sequence[str] = ()
    measurement_error: bool = False
    interval: float | None = None
    overnight: bool = True

    def __post_init__(self) -> None:
        self._set("covariates", column_names(self.covariates, "covariates"))
        super().__post_init__()
        if self.interval is not None:
            self._set("interval", positive_time(self.interval))
        if self.classic:
            raise ModelError("preset='classic' is the 2016 model, whose time is discrete; leave it out.")
        if self.innovations == "student":
            raise ModelError(
                "Student-t innovations over two intervals do not add up to those over one, so they have no "
                "continuous-time form; use measurement_error=True, or MultilevelAR or MultilevelTAR."
            )

    @property
    def all_covariates(self) -> tuple[str, ...]:
        return tuple(self.covariates)

    @property
    def time_varying(self) -> tuple[str, ...]:
        return self.all_covariates

    def linear(self) -> "MultilevelOU":
        """The same model without regimes."""
        return self._as(MultilevelOU)


@dataclass(frozen=True, kw_only=True)
class MultilevelThresholdOU(MultilevelOU):
    """The multilevel TAR model in continuous time: the pull differs below and above the equilibrium.

    The half-life is `half_life1` below the person's `tau` and `half_life2` above it, and `delta` is the log
    of their ratio. It takes the parameters of `MultilevelOU`.
    """

    @property
    def n_regimes(self) -> int:
        return 2


def positive_time(value: object) -> float:
    if isinstance(value, str) or not 0 < float(value) < float("inf"):  # type: ignore[arg-type]
        raise ModelError(f"An interval must be a positive number, such as 1.5 for hours, not {value!r}.")
    return float(value)  # type: ignore[arg-type]
