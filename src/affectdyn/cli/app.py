"""The commands."""

from cyclopts import App

from affectdyn import __version__
from affectdyn.cli import series
from affectdyn.cli.audit import audit
from affectdyn.cli.fit import demo, fit

app = App(name="affectdyn", help="Threshold models of how feelings change over time.", version=__version__)
for place, command in enumerate((demo, audit, fit, *series.COMMANDS)):
    app.command(command, sort_key=place)
