"""From a model and a study to a fit."""

from time import perf_counter

from affectdyn.analysis.multilevel.regimes import is_buried
from affectdyn.data.study import Study
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.engines.multilevel.sampler import Goal, Run, Settings, sample
from affectdyn.errors import DataError
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.equations import build_structure, with_person_outcomes
from affectdyn.models.multilevel.observations import observe, select
from affectdyn.progress import showing_progress
from affectdyn.results.multilevel.fit import MultilevelFit, Sampling
from affectdyn.results.multilevel.labels import label


def fit(model: MultilevelModel, study: Study, settings: Settings, progress: bool) -> MultilevelFit:
    if not isinstance(study, Study):
        raise DataError(f"fit needs a Study, not a {type(study).__name__}; make one with affectdyn.read.")
    began = perf_counter()
    data = observe(model, select(model, study))
    structure = build_structure(model, data)

    def as_fit(run: Run) -> MultilevelFit:
        sampling = Sampling(settings.seed, run.warmup, run.trace.thin, run.stopped, perf_counter() - began)
        return MultilevelFit(model, data, structure, label(model, structure, data, run.trace), sampling)

    goal = Goal(
        shortfall=lambda run: as_fit(run).convergence.shortfall,
        pointless=lambda run: is_buried(as_fit(run)),
    )
    with showing_progress(progress) as bar:
        return as_fit(
            sample(Problem(model, with_person_outcomes(structure, data), data), settings, goal, bar)
        )
