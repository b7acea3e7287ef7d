"""The `fit` and `demo` commands."""

from dataclasses import asdict, dataclass, fields
from json import dumps
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from affectdyn.cli.discounting import GamblingOptions, InputOptions
from affectdyn.cli.multilevel import MultilevelOptions, SamplingOptions, as_keywords
from affectdyn.cli.reading import ReadOptions
from affectdyn.cli.series import SeriesOptions, Specification
from affectdyn.errors import ModelError, StorageError
from affectdyn.views.report.destination import report_path

Flag = Annotated[bool, Parameter(negative=())]


@dataclass(frozen=True, kw_only=True)
class AnyModel(Specification):
    """Which model to fit.

    Parameters
    ----------
    model
        For a whole sample: multilevel-tar (the default), multilevel-ar, multilevel-star, multilevel-ou,
        multilevel-threshold-ou or multilevel-discounting. For each person or dyad apart: ar, tar,
        hysteretic-tar, star, tarma, change-point, markov-switching-ar, vector-tar, tarsc, discounting, var
        or varmax.
    """

    model: str = "multilevel-tar"


def given(*groups: Any) -> dict[str, Any]:
    """The options of these groups that the user set."""
    return {
        name: value for group in groups if group for name, value in asdict(group).items() if value is not None
    }


def build_model(options: dict[str, Any]) -> Any:
    from affectdyn.models.catalog import model_class

    name, outcomes = options.pop("model"), options.pop("y")
    kind = model_class(name)
    if name.startswith("multilevel"):
        options = as_keywords(options)
    refuse(name, options.keys() - {each.name for each in fields(kind)})
    return kind(outcomes, **options)


def refuse(model: str, options: Any) -> None:
    if options:
        raise ModelError(f"The model {model} has no option --{min(options).replace('_', '-')}.")


def fit(
    file: Path,
    /,
    *,
    specification: AnyModel,
    reading: ReadOptions | None = None,
    seed: int | None = None,
    json: Flag = False,
    save: Path | None = None,
    report: Path | None = None,
    checks: Flag = False,
    sensitivity: Flag = False,
    multilevel: MultilevelOptions | None = None,
    sampling: SamplingOptions | None = None,
    series: SeriesOptions | None = None,
    inputs: InputOptions | None = None,
    gambling: GamblingOptions | None = None,
) -> None:
    """Fit a model to a data file; by default, ask whether inertia depends on the state.

    Parameters
    ----------
    file
        A CSV, TSV, Excel, SPSS, Stata or Parquet file with one row for each occasion.
    seed
        The same seed gives the same result. One is made up and printed if none is given.
    json
        Print the result as JSON.
    save
        Also write the fit to this NetCDF file, for `affectdyn.load`.
    report
        Also write an HTML report to this file. An earlier report is replaced, any other file is not.
    checks
        Add posterior predictive checks (multilevel models).
    sensitivity
        Add delta under other score treatments, priors, night rules and trends (multilevel, with regimes).
    """
    name = specification.model
    model = build_model(given(specification, multilevel, series, inputs))
    sources = [each for each in (file, reading and reading.persons) if each and each.exists()]
    if save and save.exists() and any(map(save.samefile, sources)):
        raise StorageError(f"Saving to {save} would overwrite the data; choose another name.")
    if report and report_path(report).resolve() == (save and save.resolve()):
        raise StorageError("Give --save and --report a file each.")
    study = (reading or ReadOptions()).study(file)
    study = gambling.added_to(study) if gambling else study
    if name.startswith("multilevel"):
        result = model.fit(study, seed=seed, **given(sampling))
    else:
        refuse(name, [*given(sampling), *["checks"] * checks, *["sensitivity"] * sensitivity])
        study = study.for_outcomes(model.outcomes)
        result = model.fit(study) if len(study.ids) == 1 else model.fit_each(study)
    try:
        tables = {"predictive_checks": result.predictive_checks()} if checks else {}
        tables |= {"sensitivity": result.sensitivity()} if sensitivity else {}
        show(result, tables, json)
    finally:  # a closed pipe or a Ctrl-C now must not cost the fit
        if save:
            result.save(save)
    if report:
        result.report(report, seed=1 if seed is None else seed)


def show(result: Any, tables: dict[str, Any], json: bool) -> None:
    from affectdyn.results.base import jsonable, table_text

    if json:
        print(dumps(result.to_dict() | jsonable(tables), indent=2))
    else:
        extras = [
            f"{name.replace('_', ' ').capitalize()}\n{table_text(table)}" for name, table in tables.items()
        ]
        print(result.summary(), *extras, sep="\n\n")


def demo(*, json: Flag = False) -> None:
    """Run the main analysis on a simulated example.

    Parameters
    ----------
    json
        Print the result as JSON.
    """
    from affectdyn.demo import DESCRIPTION, MODEL, example

    if not json:
        print(DESCRIPTION, end="\n\n")
    show(MODEL.fit(example(), seed=1), {}, json)
