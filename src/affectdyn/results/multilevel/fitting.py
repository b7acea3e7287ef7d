"""From a model and a study to a fit."""

from time import perf_counter

from affectdyn.data.study import Study
from affectdyn.engines.multilevel.problem import Problem
from affectdyn.engines.multilevel.sampler import Settings, sample
from affectdyn.engines.multilevel.trace import Trace
from affectdyn.errors import DataError
from affectdyn.models.multilevel.equations import build_structure
from affectdyn.models.multilevel.model import MultilevelAR
from affectdyn.models.multilevel.observations import observe, select
from affectdyn.progress import showing_progress
from affectdyn.results.multilevel.convergence import Convergence
from affectdyn.results.multilevel.fit import MultilevelFit, Sampling
from affectdyn.results.multilevel.labels import label


def fit(model: MultilevelAR, study: Study, settings: Settings, progress: bool) -> MultilevelFit:
    if not isinstance(study, Study):
        raise DataError(f"fit needs a Study, not a {type(study).__name__}; make one with affectdyn.read.")
    began = perf_counter()
    data = observe(model, select(model, study))
    structure = build_structure(model, data)

    def shortfall(trace: Trace) -> float:
        return Convergence.of(label(model, structure, data.traits, trace)).shortfall

    with showing_progress(progress) as bar:
        run = sample(Problem(model, structure, data), settings, shortfall, bar)
    posterior = label(model, structure, data.traits, run.trace)
    sampling = Sampling(settings.seed, run.warmup, run.trace.thin, run.capped, perf_counter() - began)
    return MultilevelFit(model, data, structure, posterior, sampling)
