"""The Analyse tab: from a file to a verdict, a report and the Python that repeats it."""

import asyncio
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, NamedTuple

from shiny import Inputs, reactive, render, req, ui

from affectdyn.data.header import Request
from affectdyn.data.read import read
from affectdyn.data.sources import open_table
from affectdyn.data.study import Study
from affectdyn.errors import AffectdynError
from affectdyn.explorer import form
from affectdyn.explorer.job import STAGES, Job
from affectdyn.explorer.recipe import Recipe, build_model
from affectdyn.models.series.settings import check_whole
from affectdyn.views.report.chapters import audit_cautions, audit_table
from affectdyn.views.report.page import render as render_html

_WELCOME = "Choose a CSV, Excel, SPSS or Stata file with a row for each occasion. It stays on this computer."


class Source(NamedTuple):
    """The name by which the user knows a file, and where its copy lies."""

    name: str
    path: str


def panel() -> Any:
    sidebar = ui.sidebar(
        ui.input_file("file", "Data file"),
        ui.input_action_link("example", "Or use a simulated example"),
        ui.output_ui("reading"),
        form.model_controls(),
        ui.input_task_button("run", "Fit", label_busy="Fitting...", onclick="scrollTo(0, 0)"),
        width=400,
        gap=10,
    )
    main = (ui.output_ui("progress"), ui.output_ui("result"), ui.output_ui("audit"))
    return ui.nav_panel("Analyse", ui.layout_sidebar(sidebar, *main))


def _alert(message: str, kind: str = "warning") -> Any:
    return ui.div(message, class_=f"alert alert-{kind}", role="alert")


def _audit_view(study: Study, outcomes: list[str]) -> Any:
    audit = study.audit([name for name in outcomes if name in study.columns] or None)
    page = render_html(
        "card.html",
        title=f"Persons: {audit.persons:,}. Occasions: {audit.occasions:,}. Runs: {audit.runs:,}.",
        warnings=list(audit.problems.values()),
        tables={"": audit_table(audit)} if audit.columns else {},
        notes=[*audit_cautions(audit), *audit.notes],
    )
    return ui.TagList(ui.h4("The data"), ui.HTML(page))


def _result_view(job: Job) -> Any:
    return ui.TagList(
        ui.h4("The answer"),
        ui.output_ui("stale"),
        ui.HTML(job.answer),
        ui.p(
            ui.download_button("report", "Download the report", class_="btn-primary me-2"),
            ui.download_button("script", "Download the Python lines"),
        ),
        ui.pre(job.recipe.script(), id="lines"),
        ui.tags.details(
            ui.tags.summary("Read the report here"),
            # A sandboxed copy has no address of its own, so its links to its sections would leave it.
            ui.tags.iframe(
                srcdoc=job.report.replace("<nav>", "<nav hidden>"), sandbox="allow-downloads", title="Report"
            ),
        ),
    )


def serve(input: Inputs) -> None:
    source: reactive.Value[Source] = reactive.value()

    @reactive.effect
    @reactive.event(input.file)
    def _upload() -> None:
        source.set(Source(input.file()[0]["name"], input.file()[0]["datapath"]))

    @reactive.effect
    @reactive.event(input.example)
    def _example() -> None:
        path = str(files("affectdyn") / "simulated_example.csv")
        source.set(Source(path, path))

    def explained(error: AffectdynError) -> str:
        return str(error).replace(source().path, source().name)

    @reactive.calc
    def columns() -> list[str] | str:
        try:
            return list(open_table(source().path, Request()).columns)
        except AffectdynError as error:
            return explained(error)

    @reactive.calc
    def study() -> Study | str:
        """The study, or why there is none."""
        if not source.is_set():
            return _WELCOME
        if isinstance(found := columns(), str):
            return found
        try:
            return read(source().path, **form.reading_keywords(input))
        except AffectdynError as error:
            return explained(error)

    @reactive.calc
    def recipe() -> Recipe | str:
        if isinstance(found := study(), str):
            return found
        try:
            check_whole("seed", -1 if input.seed() is None else input.seed(), 0)
            model = build_model(input.model(), form.outcomes(input), form.model_keywords(input))
        except AffectdynError as error:
            return str(error)
        return Recipe(source().name, form.reading_keywords(input), found, model, input.seed())

    @render.ui
    def reading() -> Any:
        return None if isinstance(found := columns(), str) else form.reading_controls(found)

    @reactive.effect
    def _offer_columns() -> None:
        if isinstance(found := study(), Study):
            with reactive.isolate():
                form.offer_columns(input, found.columns)

    @render.ui
    def audit() -> Any:
        if isinstance(found := study(), str):
            return _alert(found, "warning" if source.is_set() else "info")
        try:
            return _audit_view(found, form.outcomes(input))
        except AffectdynError as error:
            return _alert(explained(error))

    _serve_fitting(input, recipe)


def _serve_fitting(input: Inputs, recipe: Any) -> None:
    started: reactive.Value[Job] = reactive.value()

    @ui.bind_task_button(button_id="run")
    @reactive.extended_task
    async def task(job: Job | str) -> Job | str:
        try:
            if isinstance(job, Job):
                await asyncio.to_thread(job.run)
        except AffectdynError as error:
            return str(error)
        return job

    @reactive.effect
    @reactive.event(input.run)
    def _start() -> None:
        job = Job(chosen) if isinstance(chosen := recipe(), Recipe) else chosen
        started.set(job) if isinstance(job, Job) else started.unset()
        task(job)

    @render.ui
    def progress() -> Any:
        req(task.status() == "running")
        reactive.invalidate_later(0.5)
        job = started()
        share = f"width: {(job.stage + 1) / (len(STAGES) + 1):.0%}"
        bar = ui.div(ui.div(class_="progress-bar progress-bar-striped", style=share), class_="progress mb-2")
        return ui.div(bar, job.status(), ". A first fit also compiles for this computer.", role="status")

    @render.ui
    def result() -> Any:
        req(task.status() != "running")
        return _alert(job) if isinstance(job := task.result(), str) else _result_view(job)

    @render.ui
    def stale() -> Any:
        req(recipe() != started().recipe)
        return _alert("This answer belongs to earlier choices. Press Fit to bring it up to date.")

    @render.download_button(filename="report.html")
    def report() -> Iterator[str]:
        yield started().report

    @render.download_button(filename="analysis.py")
    def script() -> Iterator[str]:
        yield started().recipe.script()
