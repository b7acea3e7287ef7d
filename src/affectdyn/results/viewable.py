"""The doors from any fit to its figures, tables and report."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from affectdyn.views.tables import Table


class Viewable:
    @property
    def plot(self) -> Any:
        """The figures, as in ``fit.plot.series()``. ``print(fit.plot)`` lists those that apply."""
        from affectdyn.views.figures.catalog import plots_of

        return plots_of(self)

    def tables(self) -> "dict[str, Table]":
        """The tables of the report by name, to export as APA-style text, LaTeX or CSV."""
        from affectdyn.views.report.page import chapters_of

        return chapters_of(self).all_tables()

    def report(self, path: str | os.PathLike[str], *, seed: int = 1, overwrite: bool = False) -> Path:
        """Write one self-contained HTML file: the answer, data, tables, figures, checks and methods.

        Parameters
        ----------
        seed : int
            For the test of one series' regimes. A multilevel fit uses the seed it was fitted with.
        overwrite : bool
            Also replace a file that is not an earlier report.
        """
        from affectdyn.views.report.page import write_report

        return write_report(self, path, seed, overwrite)

    def _repr_html_(self) -> str:
        from affectdyn.views.report.page import card

        return card(self)
