"""A simulated study to try things on."""

from importlib.resources import as_file, files

from affectdyn.data.read import read
from affectdyn.data.study import Study
from affectdyn.models.multilevel.model import MultilevelTAR

MODEL = MultilevelTAR("sad", predictors=["neuroticism"])
DESCRIPTION = """\
SIMULATED DATA: no real person gave these answers.
80 persons rate sadness on a 0-100 slider, 8 times a day for 12 days, and skip a fifth of the beeps.
In truth inertia is 0.25 below a person's equilibrium and 0.50 above it, and neuroticism raises the
equilibrium but leaves the inertias alone. For a file of your own:

    affectdyn fit FILE --y sad --id id --day day --beep beep --predictor neuroticism"""


def example() -> Study:
    """The simulated study of `affectdyn demo`, with the columns `sad` and `neuroticism`."""
    with as_file(files("affectdyn") / "simulated_example.csv") as path:
        return read(path, id="id", day="day", beep="beep")
