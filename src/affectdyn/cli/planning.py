"""The `simulate` and `power` commands."""

import shlex
from json import dumps
from pathlib import Path
from typing import Any, Literal

from affectdyn.cli.discounting import InputOptions
from affectdyn.cli.fit import Flag, given
from affectdyn.cli.multilevel import MultilevelOptions
from affectdyn.cli.outputs import check_outputs, write_csv, writing
from affectdyn.cli.power_options import AnalysisOptions, RunOptions
from affectdyn.cli.scenario import DesignOptions, PopulationOptions, StatedModel, build_scenario
from affectdyn.cli.series import Json, Seed, SeriesOptions
from affectdyn.errors import AffectdynError, ModelError, StorageError
from affectdyn.text import counted, visible

PICTURES = (".png", ".pdf", ".svg")


def simulate(
    *,
    out: Path,
    persons: int = 1,
    occasions: int | None = None,
    days: int | None = None,
    seed: Seed = None,
    overwrite: Flag = False,
    model: StatedModel | None = None,
    population: PopulationOptions | None = None,
    design: DesignOptions | None = None,
    multilevel: MultilevelOptions | None = None,
    series: SeriesOptions | None = None,
    inputs: InputOptions | None = None,
) -> None:
    """Simulate a study from stated parameters or a pilot fit, as a file for `affectdyn fit`.

    Parameters
    ----------
    out
        The CSV file to write.
    occasions
        Prompts for each person, answered or not.
    days
        Or the number of days.
    overwrite
        Replace the file if it exists.
    """
    import affectdyn as ad
    from affectdyn.engines.multilevel.sampler import some_seed
    from affectdyn.planning.simulation import as_frame

    check_outputs([out], overwrite, [population and population.pilot])
    options = given(model, multilevel, series, inputs)
    if population and population.pilot and options:
        raise ModelError("The data come from the pilot's own model, so leave out the model's options.")
    truth, stated, _ = build_scenario(options, population, design)
    seed = some_seed(seed)
    study = ad.simulate(truth, stated, persons=persons, occasions=occasions, days=days, seed=seed)
    frame = as_frame(study, stated)
    write_csv(frame, out, overwrite)
    reading = [word for name in stated.placing for word in (f"--{name}", name)]
    reading += ["--nights", stated.nights, "--night-length", str(stated.night)] * (stated.nights != "break")
    print(f"Wrote {counted(len(frame), 'row')} to {visible(out)} (seed {seed}). Give affectdyn fit:")
    print(visible(shlex.join([str(out), "--y", *truth.model.outcomes, *reading])))


def power(
    *,
    study: Literal["dehaan2016"] | None = None,
    out: Path | None = None,
    recovery: Path | None = None,
    plot: Path | None = None,
    overwrite: Flag = False,
    json: Json = False,
    run: RunOptions | None = None,
    model: StatedModel | None = None,
    population: PopulationOptions | None = None,
    design: DesignOptions | None = None,
    test: AnalysisOptions | None = None,
    multilevel: MultilevelOptions | None = None,
    series: SeriesOptions | None = None,
    inputs: InputOptions | None = None,
) -> None:
    """Find by simulation how many persons and occasions a study needs. The same command resumes a run.

    Parameters
    ----------
    study
        Run the simulation study of de Haan-Rietdijk et al. (2016), under --preset.
    out
        Write the table, a row for each population, N and T, to this CSV file.
    recovery
        Write every parameter's bias, coverage and interval width to this CSV file.
    plot
        Draw the power curves in this PNG, PDF or SVG file.
    overwrite
        Replace those files if they exist.
    """
    import affectdyn as ad

    options, kept = given(model, multilevel, series, inputs), (run and run.checkpoint) or _beside(out)
    checkpoint, outputs = kept or Path("power.progress"), [path for path in (out, recovery, plot) if path]
    check_outputs(outputs, overwrite or checkpoint.exists(), [checkpoint, population and population.pilot])
    if plot and plot.suffix.lower() not in PICTURES:
        raise StorageError(f"The name of the plot must end in one of {', '.join(PICTURES)}.")
    keywords = given(run) | {"checkpoint": checkpoint}
    try:
        if study is None:
            truth, stated, fitted = build_scenario(options, population, design)
            result = ad.power(truth, stated, ad.Analysis(fitted, **given(test)), **keywords)
        elif options.keys() - {"preset"} or given(population, design, test) or "days" in keywords:
            raise ModelError(f"--study {study} sets its own model, populations, design and test.")
        else:
            result = ad.dehaan2016(**options, **keywords)
    except KeyboardInterrupt:
        raise AffectdynError(f"Interrupted. The same command resumes from {visible(checkpoint)}.") from None
    _save(result, out, recovery, plot, overwrite)
    print(dumps(result.to_dict(), indent=2) if json else result)
    if not kept:
        checkpoint.unlink()


def _beside(out: Path | None) -> Path | None:
    return out and out.parent / f"{out.name}.progress"


def _save(result: Any, out: Path | None, recovery: Path | None, plot: Path | None, overwrite: bool) -> None:
    for path, table in [(out, result.tidy), (recovery, result.recovery)]:
        if path:
            write_csv(table(), path, overwrite)
    if plot:
        with writing(plot, overwrite) as scratch:
            result.plot().savefig(scratch, dpi=200)


COMMANDS = (simulate, power)
