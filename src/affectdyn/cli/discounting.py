"""Options and commands for discounting, VAR and VARMAX models."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from affectdyn.cli.output import show_answer
from affectdyn.cli.reading import ReadOptions
from affectdyn.cli.series import Json, Many, Names, Seed
from affectdyn.errors import DataError, ModelError

if TYPE_CHECKING:
    from affectdyn.data.study import Study
    from affectdyn.models.linear.base import LinearModel


@Parameter(name="*", group="Discounting, VAR and VARMAX", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """Keywords of the models with inputs, as options.

    Parameters
    ----------
    inputs
        A column of events that move the scores; repeat it for more.
    missing_inputs
        For a missing input: stop (the default), take it as zero, or break the run there.
    weights
        How events fade (discounting). By default exponential.
    decay
        With several outcomes: one decay, one each (the default), or a matrix (discounting).
    decay_per_input
        Give each input its own decay (discounting).
    residuals
        Whether noise is gone by the next trial (the default) or fades as events do (discounting).
    input_lags
        The number of lags of the inputs (var, varmax).
    start
        How each run begins. By default conditional for var, and stationary for varmax.
    presample
        The value of each input before a stationary start (var, varmax).
    moderator
        A column on which the coefficients depend (var, varmax).
    moderated
        What depends on it besides the intercept: lags, inputs, ma. By default the first two.
    """

    inputs: Annotated[Names, Parameter(name="--input")] = None
    missing_inputs: Literal["stop", "zero", "break"] | None = None
    weights: Literal["exponential", "quasi-hyperbolic", "double-exponential"] | None = None
    decay: Literal["scalar", "diagonal", "full"] | None = None
    decay_per_input: bool | None = None
    residuals: Literal["white", "discounted"] | None = None
    input_lags: int | None = None
    start: Literal["stationary", "rest", "conditional"] | None = None
    presample: Annotated[tuple[float, ...] | None, Many] = None
    moderator: str | None = None
    moderated: Names = None


@Parameter(name="*", group="Inputs cr, ev and rpe from a gambling task", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class GamblingOptions:
    """The keywords of `affectdyn.gambling_inputs`, as options.

    Parameters
    ----------
    certain
        The column of certain amounts.
    gamble
        The two columns of the gamble's possible outcomes.
    choice
        The column of choices.
    result
        The column of what the gamble paid.
    gambled
        The choice that means the gamble. By default 1.
    probability
        The chance of the first outcome, as a number or a column. By default 0.5.
    """

    certain: str
    gamble: tuple[str, str]
    choice: str
    result: str
    gambled: str = "1"
    probability: str = "0.5"

    def added_to(self, study: "Study") -> "Study":
        from affectdyn.models.linear.gambling import gambling_inputs

        options = dict(vars(self))
        with suppress(ValueError):
            options["probability"] = float(self.probability)
        return gambling_inputs(study, **options)


@Parameter(name="*", group="The model", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class LinearSpecification:
    """Which model to fit, with the options of `affectdyn fit`.

    Parameters
    ----------
    y
        The columns of scores.
    model
        By default discounting.
    order
        The number of lags of the scores (var, varmax).
    ma_order
        The number of moving-average terms (varmax).
    starts
        The number of starting points (var, varmax).
    """

    y: Annotated[tuple[str, ...], Many]
    model: Literal["discounting", "var", "varmax"] = "discounting"
    order: int | None = None
    ma_order: int | None = None
    starts: int | None = None


def _prepared(
    file: Path,
    what: LinearSpecification,
    options: InputOptions | None,
    gambling: GamblingOptions | None,
    reading: ReadOptions | None,
) -> tuple["LinearModel", "Study"]:
    from affectdyn.cli.fit import build_model, given

    model, study = build_model(given(what, options)), (reading or ReadOptions()).study(file)
    return model, (gambling.added_to(study) if gambling else study).for_outcomes(model.outcomes)


def _answer(model: "LinearModel", study: "Study", json: bool, job: Callable[[Any], Any]) -> None:
    """Print what `job` gives for the fit of the one series, or a table of it for each person."""

    fit = model.fit(study) if len(study.ids) == 1 else model.fit_each(study)
    result = fit.apply(job) if hasattr(fit, "apply") else job(fit)
    notes = [note for note in fit.notes if note not in getattr(result, "notes", ())]
    show_answer(result, notes, json)


def test_discounting(
    file: Path,
    /,
    *,
    what: LinearSpecification,
    resamples: int = 999,
    seed: Seed = None,
    json: Json = False,
    options: InputOptions | None = None,
    gambling: GamblingOptions | None = None,
    reading: ReadOptions | None = None,
) -> None:
    """Test by bootstrap whether a discounting model is enough, or the data need a VARMAX.

    Parameters
    ----------
    resamples
        The number of bootstrap series.
    """
    model, study = _prepared(file, what, options, gambling, reading)
    _answer(model, study, json, lambda fit: fit.test_restriction(resamples=resamples, seed=seed))


def compare_discounting(
    file: Path,
    /,
    *,
    what: LinearSpecification,
    by: Literal["aic", "aicc", "bic"] = "bic",
    each: Annotated[bool, Parameter(negative=())] = False,
    json: Json = False,
    options: InputOptions | None = None,
    gambling: GamblingOptions | None = None,
    reading: ReadOptions | None = None,
) -> None:
    """Rank every form of discounting, the VARX and the VARMAX.

    Parameters
    ----------
    by
        The information criterion.
    each
        Add the ranking for each person.
    """
    from affectdyn.cli.fit import show

    model, study = _prepared(file, what, options, gambling, reading)
    comparison = model.compare(study, criterion=by)
    show(comparison, {"persons": comparison.persons()} if each else {}, json)


def dynamics(
    topic: Literal["responses", "baseline", "occasions", "forecast", "as-varmax", "as-discounting"],
    file: Path,
    /,
    *,
    what: LinearSpecification,
    horizon: int = 10,
    shocks: Literal["unit", "orthogonal"] = "unit",
    future: Path | None = None,
    json: Json = False,
    options: InputOptions | None = None,
    gambling: GamblingOptions | None = None,
    reading: ReadOptions | None = None,
) -> None:
    """Impulse responses, long-run baseline, predictions, forecasts or the other form of a model with inputs.

    Parameters
    ----------
    horizon
        The number of lags or of coming occasions.
    shocks
        One unit, or one SD made uncorrelated in the order of the outcomes (responses).
    future
        A file with a row for each coming occasion, holding the inputs (forecast).
    """
    if future is not None and topic != "forecast":
        raise ModelError("--future belongs to the topic forecast.")
    coming = None if future is None else ReadOptions().study(future).to_frame()
    jobs: dict[str, Callable[[Any], Any]] = {
        "responses": lambda fit: fit.impulse_responses(horizon, shocks=shocks),
        "baseline": lambda fit: fit.baseline(),
        "occasions": lambda fit: fit.occasions(),
        "forecast": lambda fit: fit.forecast(horizon, future=coming),
        "as-varmax": lambda fit: fit.to_varmax(),
        "as-discounting": _as_discounting,
    }
    _answer(*_prepared(file, what, options, gambling, reading), json, jobs[topic])


def _as_discounting(fit: Any) -> Any:
    try:
        return fit.to_discounting()
    except ModelError as refusal:
        # One person's refusal is a row of the table, not the end of it.
        raise DataError(str(refusal)) from refusal


COMMANDS = (test_discounting, compare_discounting, dynamics)
