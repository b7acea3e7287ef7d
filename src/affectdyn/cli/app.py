"""The commands."""

from cyclopts import App

from affectdyn import __version__

app = App(name="affectdyn", help="Threshold models of how feelings change over time.", version=__version__)
