"""Options and commands for models of one person or one dyad."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from affectdyn.cli.output import show_answer
from affectdyn.cli.reading import ReadOptions
from affectdyn.errors import ModelError

if TYPE_CHECKING:
    from affectdyn.data.study import Study
    from affectdyn.models.series.base import SeriesModel

Json = Annotated[bool, Parameter(negative=(), help="Print the result as JSON.")]
Seed = Annotated[int | None, Parameter(help="The same seed gives the same result.")]
Many = Parameter(consume_multiple=True, negative=())
Numbers = Annotated[tuple[int, ...] | None, Many]
Names = Annotated[tuple[str, ...] | None, Many]


@Parameter(name="*", group="Models of one person or dyad", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class SeriesOptions:
    """Keywords of the single-series models, as options.

    Parameters
    ----------
    thresholds
        Known thresholds, from low to high. By default they are searched.
    trim
        The smallest share of occasions in a regime. By default 0.15.
    difference
        Switch on the latest change in the threshold variable.
    context
        A categorical column whose values are the regimes (tar).
    levels
        The values of the context, in order (tar).
    equilibrium
        Make the threshold the equilibrium, where both regimes meet (tar).
    common
        What is the same in all regimes: intercept, lags, covariates (tar, change-point).
    transition
        The shape of the transition (star).
    ma_order
        The number of moving-average terms, or one number a regime (tarma).
    switching
        What differs by regime: mean or intercept, lags, covariates (markov-switching-ar).
    transition_covariates
        Columns that shift the odds of a switch (markov-switching-ar).
    starts
        The number of starting points (markov-switching-ar).
    criterion
        What the threshold search optimises (vector-tar).
    influence
        full, none, linear, bilinear, ojive, ojive3 or combined; one for both partners or one each (tarsc).
    repair
        Add a repair term (tarsc).
    damping
        Add a damping term (tarsc).
    two_stage
        Estimate inertia only after the partner scored 0 (tarsc).
    """

    thresholds: Annotated[tuple[float, ...] | None, Many] = None
    trim: float | None = None
    difference: bool | None = None
    context: str | None = None
    levels: Names = None
    equilibrium: bool | None = None
    common: Names = None
    transition: Literal["logistic", "exponential"] | None = None
    ma_order: Numbers = None
    switching: Names = None
    transition_covariates: Annotated[Names, Parameter(name="--transition-covariate")] = None
    starts: int | None = None
    criterion: Literal["likelihood", "ssr"] | None = None
    influence: Names = None
    repair: bool | None = None
    damping: bool | None = None
    two_stage: bool | None = None


@Parameter(name="*", group="The model", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class Specification:
    """Which model to fit, with the options of `affectdyn fit`.

    Parameters
    ----------
    y
        The column of scores, or the columns of a dyad.
    model
        A model of one person or dyad. By default tar.
    order
        The number of lags, or one number a regime.
    regimes
        The number of regimes.
    delay
        The lag of the threshold variable, or several to search.
    threshold_variable
        The column that picks the regime. By default the outcome.
    covariates
        Columns that act on the same occasion.
    regime_variance
        Give each regime its own variance.
    """

    y: Annotated[tuple[str, ...], Many]
    model: str = "tar"
    order: Numbers = None
    regimes: int | None = None
    delay: Numbers = None
    threshold_variable: str | None = None
    covariates: Annotated[Names, Parameter(name="--covariate")] = None
    regime_variance: bool | None = None

    def build(self, options: SeriesOptions | None) -> "SeriesModel":
        from affectdyn.cli.fit import build_model, given
        from affectdyn.models.series.base import SeriesModel

        model = build_model(given(self, options))
        if not isinstance(model, SeriesModel):
            raise ModelError(
                f"This command is for models of one person or dyad, and {self.model} is not one."
            )
        return model


def _answer(
    file: Path,
    reading: ReadOptions | None,
    model: "SeriesModel",
    json: bool,
    job: Callable[["SeriesModel", "Study"], Any],
) -> None:
    """Print what `job` gives for the one series in `file`, or a table of it for each person."""
    from affectdyn.models.series.sample import columns_of
    from affectdyn.results.series.each import table_for_each

    study = (reading or ReadOptions()).study(file).for_outcomes(model.outcomes)
    model = model.for_study(study)
    columns_of(model, study)
    result = job(model, study) if len(study.ids) == 1 else table_for_each(study, lambda one: job(model, one))
    show_answer(result, study.notes, json)


def test_regimes(
    file: Path,
    /,
    *,
    what: Specification,
    against: int = 1,
    resamples: int = 999,
    robust: bool | None = None,
    scores: Literal["auto", "exact", "censored", "intervals"] = "auto",
    scale: tuple[float, float] | None = None,
    seed: Seed = None,
    json: Json = False,
    options: SeriesOptions | None = None,
    reading: ReadOptions | None = None,
) -> None:
    """Test by bootstrap whether one person's or dyad's regimes are real.

    Parameters
    ----------
    against
        The number of regimes under the null hypothesis.
    resamples
        The number of bootstrap series.
    robust
        Let the variance change under the null.
    scores
        How the null treats ratings and floors.
    scale
        The lowest and highest possible score.
    """

    def job(model: "SeriesModel", study: "Study") -> Any:
        fit = model.fit(study)
        return fit.test_regimes(
            against, resamples=resamples, robust=robust, scores=scores, scale=scale, seed=seed
        )

    _answer(file, reading, what.build(options), json, job)


def linearity(
    file: Path,
    /,
    *,
    y: str,
    order: int = 1,
    delay: int = 1,
    threshold_variable: str | None = None,
    json: Json = False,
    reading: ReadOptions | None = None,
) -> None:
    """Keenan's and Tsay's tests of linearity, which take the scores as exact."""
    from affectdyn.analysis.series.linearity import linearity_tests
    from affectdyn.models.series.threshold import TAR

    def job(_: "SeriesModel", study: "Study") -> Any:
        return linearity_tests(study, y, order=order, delay=delay, threshold_variable=threshold_variable)

    _answer(file, reading, TAR(y, order=order, delay=delay, threshold_variable=threshold_variable), json, job)


def select(
    file: Path,
    /,
    *,
    what: Specification,
    by: Literal["aic", "aicc", "bic"] = "bic",
    json: Json = False,
    options: SeriesOptions | None = None,
    reading: ReadOptions | None = None,
) -> None:
    """Rank all models up to the given --regimes and --order, at each given --delay."""
    _answer(file, reading, what.build(options), json, lambda model, study: model.select(study, criterion=by))


def forecast(
    file: Path,
    /,
    *,
    what: Specification,
    horizon: int = 10,
    future: Path | None = None,
    seed: Seed = None,
    json: Json = False,
    options: SeriesOptions | None = None,
    reading: ReadOptions | None = None,
) -> None:
    """Forecast one person's or dyad's next scores.

    Parameters
    ----------
    future
        A file with a row for each coming occasion, holding the covariates and the threshold variable.
    """
    coming = None if future is None else ReadOptions().study(future).to_frame()
    _answer(
        file,
        reading,
        what.build(options),
        json,
        lambda model, study: model.fit(study).forecast(horizon, future=coming, seed=seed),
    )


def examine(
    topic: Literal["residuals", "occasions", "skeleton", "long-run", "responses", "influence"],
    file: Path,
    /,
    *,
    what: Specification,
    seed: Seed = None,
    json: Json = False,
    options: SeriesOptions | None = None,
    reading: ReadOptions | None = None,
) -> None:
    """Residual checks, regimes by occasion, steady states, the long run, impulse responses or influence."""
    jobs: dict[str, Callable[[Any], Any]] = {
        "residuals": lambda fit: fit.diagnostics(),
        "occasions": lambda fit: fit.occasions(),
        "skeleton": lambda fit: fit.skeleton(),
        "long-run": lambda fit: fit.long_run(seed=seed),
        "responses": lambda fit: fit.impulse_responses(seed=seed),
        "influence": lambda fit: fit.influence(),
    }
    _answer(file, reading, what.build(options), json, lambda model, study: jobs[topic](model.fit(study)))


COMMANDS = (test_regimes, linearity, select, forecast, examine)
