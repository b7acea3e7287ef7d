"""Options of the `power` command: the test, and the run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from affectdyn.cli.series import Numbers


@Parameter(name="*", group="The test", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class AnalysisOptions:
    """The keywords of `Analysis`, as options.

    Parameters
    ----------
    of
        The tested effect, such as delta (the default for multilevel-tar) or "tau~neuroticism".
    test
        By default the verdict where there is one, else the interval of --of, else the test of regimes.
    level
        Of the intervals. By default 0.95.
    chains
        As in `affectdyn fit`.
    draws
        Draws per chain. By default each fit runs until it has converged.
    warmup
        Sweeps per chain that tune the sampler.
    against
        The number of regimes under the null hypothesis of the test of regimes.
    resamples
        Bootstrap series for each test of regimes.
    """

    of: str | None = None
    test: Literal["verdict", "interval", "regimes", "keenan", "tsay", "tsay_threshold"] | None = None
    level: float | None = None
    chains: int | None = None
    draws: int | None = None
    warmup: int | None = None
    against: int | None = None
    resamples: int | None = None


@Parameter(name="*", group="The run", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The keywords of `power`, as options.

    Parameters
    ----------
    persons
        One or more numbers of persons.
    occasions
        One or more numbers of prompts for each person.
    days
        Or numbers of days.
    target
        The wanted power. By default 0.8.
    search
        Also try sizes between those given, to find the smallest that reaches the target.
    replications
        For every design. By default each gets more until its answer is clear.
    precision
        How closely a rate near the target should be known. By default to within 0.03.
    false_alarms
        Whether to simulate the population without the effect too. By default it is.
    seed
        The same seed gives the same tables. By default that of the resumed run, or a new one.
    checkpoint
        The file that keeps finished replications. By default the name of --out, with .progress added.
    workers
        By default one for each core.
    scheduler
        The address of a Dask scheduler, whose workers are used instead.
    """

    persons: Numbers = None
    occasions: Numbers = None
    days: Numbers = None
    target: float | None = None
    search: Literal["persons", "occasions"] | None = None
    replications: int | None = None
    precision: float | None = None
    false_alarms: Annotated[bool | None, Parameter(negative="--no-false-alarms")] = None
    seed: int | None = None
    checkpoint: Path | None = None
    workers: int | None = None
    scheduler: str | None = None
