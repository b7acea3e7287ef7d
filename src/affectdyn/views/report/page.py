"""Putting a fit's chapters into HTML."""

import os
import platform
from base64 import b64encode
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from affectdyn import __version__
from affectdyn.files import replacing
from affectdyn.results.linear.fit import LinearFit
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.series.each import EachFit
from affectdyn.results.series.fit import SeriesFit
from affectdyn.text import visible
from affectdyn.views.report.chapters import Chapters, model_call
from affectdyn.views.report.destination import SIGNATURE, report_path
from affectdyn.views.report.each import EachChapters
from affectdyn.views.report.multilevel import MultilevelChapters
from affectdyn.views.report.references import cited_in
from affectdyn.views.report.single import LinearChapters, SeriesChapters

_CHAPTERS = {
    MultilevelFit: MultilevelChapters,
    SeriesFit: SeriesChapters,
    LinearFit: LinearChapters,
    EachFit: EachChapters,
}
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "matplotlib")

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: value if isinstance(value, Markup) else visible(value),
)
_TEMPLATES.filters["base64"] = lambda content: b64encode(content).decode()


def render(template: str, **parts: Any) -> str:
    return _TEMPLATES.get_template(template).render(parts)


def chapters_of(fit: object, seed: int = 1) -> Chapters:
    return next(chapters(fit, seed) for kind, chapters in _CHAPTERS.items() if isinstance(fit, kind))  # type: ignore[abstract]


def report_html(chapters: Chapters) -> str:
    methods = " ".join(chapters.methods())
    versions = {"affectdyn": __version__, "Python": platform.python_version()}
    return render(
        "report.html",
        signature=Markup(SIGNATURE),
        chapters=chapters,
        methods=methods,
        references=cited_in(methods),
        call=model_call(chapters.fit.model),
        versions=versions | {name: version(name) for name in _LIBRARIES},
    )


def write_report(fit: object, path: str | os.PathLike[str], seed: int, overwrite: bool) -> Path:
    target = report_path(path, overwrite)
    page = report_html(chapters_of(fit, seed))
    with replacing(target) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return target


def card(fit: object) -> str:
    """The answer and the main tables, for a notebook."""
    chapters = chapters_of(fit)
    minor = ("verdicts", "correlations", "other")
    return render(
        "card.html",
        title=chapters.title,
        warnings=chapters.warnings(),
        findings=chapters.quick_findings(),
        tables={name: table for name, table in chapters.tables().items() if name not in minor},
        notes=chapters.notes(),
    )
