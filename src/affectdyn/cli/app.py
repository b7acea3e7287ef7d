"""The commands."""

from typing import Any

from cyclopts import App

from affectdyn import __version__
from affectdyn.cli import discounting, planning, series
from affectdyn.cli.audit import audit
from affectdyn.cli.compare import compare
from affectdyn.cli.explore import explore
from affectdyn.cli.fit import demo, fit

app = App(name="affectdyn", help="Threshold models of how feelings change over time.", version=__version__)
COMMANDS: tuple[Any, ...] = (
    demo,
    audit,
    fit,
    compare,
    explore,
    *series.COMMANDS,
    *discounting.COMMANDS,
    *planning.COMMANDS,
)
for place, command in enumerate(COMMANDS):
    app.command(command, sort_key=place)
