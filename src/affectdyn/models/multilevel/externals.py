"""Time-varying series beside the outcomes: drift terms, covariates and a threshold variable."""

from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.data.study import Study
from affectdyn.errors import DataError, ModelError
from affectdyn.models.linear.trials import check_distinct
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.models.multilevel.continuous import MultilevelOU
from affectdyn.models.multilevel.model import TIME_OF_DAY, MultilevelAR, MultilevelSTAR, MultilevelTAR
from affectdyn.text import listed, quoted


@dataclass(frozen=True)
class External:
    """A series on the study's grid, as (value - origin) / unit. A context holds the codes of its `levels`."""

    name: str
    values: Floats
    origin: float = 0.0
    unit: float = 1.0
    lag: int = 0
    levels: tuple[str, ...] = ()
    centred: bool = False  # on each person's own mean


@dataclass(frozen=True)
class Externals:
    """`inputs` are those of a discounting model, and last a series that is 0 where a run starts.

    `gap` is the time since the answer before, named after its unit.
    """

    drift: tuple[External, ...] = ()
    covariates: tuple[External, ...] = ()
    switch: External | None = None
    inputs: tuple[External, ...] = ()
    gap: External | None = None

    @classmethod
    def of(cls, model: MultilevelModel, study: Study) -> "Externals":
        drift = [_standardised("trend", study.elapsed)] if model.trend else []
        drift += [wave for cycle in model.cycles for wave in _waves(study, cycle)]
        names = model.all_covariates if isinstance(model, MultilevelAR | MultilevelOU) else ()
        covariates = [_covariate(study, name) for name in names]
        if covariates:
            check_distinct(np.nan_to_num(np.column_stack([x.values for x in covariates])), names, "Covariate")
        switch = _switch(model, study) if isinstance(model, MultilevelTAR) else None
        return cls(tuple(drift), tuple(covariates), switch)

    @property
    def all(self) -> tuple[External, ...]:
        return (*self.drift, *self.covariates, *filter(None, [self.switch, self.gap]), *self.inputs)


def _standardised(name: str, values: Floats, lag: int = 0) -> External:
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        raise DataError(f"{quoted(name)} never varies, so it cannot enter the model; leave it out.")
    return External(name, (values - known.mean()) / known.std(), known.mean(), known.std(), lag)


def _phase(study: Study, cycle: str) -> Floats:
    phase = study.day_phase if cycle == "day" else study.week_phase
    if phase is None:
        needs = "day= and beep=, or timestamps" if cycle == "day" else "day=, dates or timestamps"
        raise ModelError(f"These data do not tell the time within a {cycle}; read them with {needs}.")
    return phase


def _waves(study: Study, cycle: str) -> list[External]:
    """Centred, so that the equilibrium stays the average one over the times that were sampled."""
    angle = 2 * np.pi * _phase(study, cycle)
    waves = {f"{cycle}_cos": np.cos(angle), f"{cycle}_sin": np.sin(angle)}
    varying = {name: wave - wave.mean() for name, wave in waves.items() if wave.std() > 1e-9}
    if len(varying) == 2 and abs(np.corrcoef(*varying.values())[0, 1]) > 1 - 1e-9:
        varying.popitem()  # two beeps a day can only differ by one number
    return [External(name, wave) for name, wave in varying.items()]


def _covariate(study: Study, name: str) -> External:
    """A 0/1 event is left as it is; any other score is centred on each person's own mean."""
    values = study.scores(name)
    known, first = ~np.isnan(values), study.offsets[:-1]
    means = np.add.reduceat(np.nan_to_num(values), first) / np.maximum(np.add.reduceat(known, first), 1)
    within = values - np.repeat(means, np.diff(study.offsets))
    unit = float(np.sqrt(np.mean(within[known] ** 2))) if known.any() else 0.0
    if unit <= 1e-12 * np.abs(means).max():
        raise DataError(
            f"Covariate {quoted(name)} never varies within a person; use it as a predictor instead."
        )
    if np.isin(values[known], (0, 1)).all():
        return External(name, values)
    return External(name, within / unit, unit=unit, centred=True)


def _switch(model: MultilevelTAR, study: Study) -> External | None:
    name = model.threshold_variable
    if name is None:
        return None
    if name == TIME_OF_DAY:
        return _standardised(name, 24 * _phase(study, "day"), model.delay or 0)
    if study.is_numeric(name):
        values = study.scores(name)
        if len(np.unique(values[~np.isnan(values)])) > model.regimes:
            return _standardised(name, values, 1 if model.delay is None else model.delay)
    codes, levels = study.labels(name)
    used = np.unique(codes[codes >= 0])
    if len(used) != model.regimes:
        shown = listed(quoted(levels[at]) for at in used)
        raise ModelError(
            f"The context {quoted(name)} has {len(used)} values ({shown}) but the model has "
            f"{model.regimes} regimes; set regimes= (--regimes) or recode the column."
        )
    if isinstance(model, MultilevelSTAR):
        raise ModelError(f"The context {quoted(name)} has no values in between; use MultilevelTAR.")
    if model.hysteresis or model.thresholds != "random":
        raise ModelError(
            f"The context {quoted(name)} sets the regime itself: leave out thresholds and hysteresis."
        )
    values = np.where(codes < 0, np.nan, np.searchsorted(used, codes))
    return External(name, values, lag=model.delay or 0, levels=tuple(levels[at] for at in used))
