"""What sets the regime, and where its thresholds lie."""

from functools import partial

import numpy as np

from affectdyn.models.multilevel import defaults, derived
from affectdyn.models.multilevel.model import MultilevelSTAR, MultilevelTAR
from affectdyn.models.multilevel.structure import Cut, Parameter, Role, Series, Switch
from affectdyn.models.multilevel.writers.base import Writer


def write_switch(writer: Writer, model: MultilevelTAR) -> Switch:
    external, log_within = writer.data.externals.switch, writer.log_within
    if external is None:
        series, delay = Series("outcome", writer.c), model.delay or 1
        origin, unit, level = float(writer.data.origin[writer.c]), writer.unit, writer.equation.level
    else:
        series, delay = Series("external", len(writer.data.externals.all) - 1), external.lag
        origin, unit, level, log_within = external.origin, external.unit, None, 0.0
    known = None if isinstance(model.thresholds, str) else [(x - origin) / unit for x in model.thresholds]
    if external and external.levels:
        known = [r + 0.5 for r in range(model.regimes - 1)]
    if known:
        fixed = [Parameter(f"known cut {r} of {series}", "constant", start=x) for r, x in enumerate(known)]
        cuts = [Cut(plus=writer.structure.add(each), minus=level) for each in fixed]
    else:
        cuts = _estimated_cuts(writer, model, level, origin, unit, log_within)
    steepness = _steepness(writer, unit, log_within) if isinstance(model, MultilevelSTAR) else None
    return Switch(series, delay, tuple(cuts), model.hysteresis, steepness)


def _steepness(writer: Writer, unit: float, log_within: float) -> str:
    typical = defaults.LOG_STEEPNESS.prior_mean - log_within
    name = writer.add(
        "log_steepness", defaults.LOG_STEEPNESS, prior_mean=typical, start=typical, origin=-np.log(unit)
    )
    writer.structure.derived[writer.name("steepness")] = partial(derived.exponential, [name])
    return name


def _estimated_cuts(
    writer: Writer, model: MultilevelTAR, level: str | None, origin: float, unit: float, log_within: float
) -> list[Cut]:
    """Thresholds stay in order because each is a positive gap away from the one nearer the middle."""
    role: Role = "common" if model.thresholds == "common" else "nonlinear"
    middle, centre = Cut(), writer.equation.level
    if model.free_thresholds:
        centre = writer.add("tau", defaults.THRESHOLD, role=role, origin=origin, unit=unit)
        middle = Cut(plus=centre, minus=level)

    def gap(plain: str, share: float) -> str:
        typical = log_within + np.log(share)
        return writer.add(
            plain, defaults.LOG_GAP, role=role, prior_mean=typical, start=typical, origin=np.log(unit)
        )

    if model.hysteresis or (model.free_thresholds and model.regimes % 2):
        half = gap("log_half_width", 0.3 if model.hysteresis else 0.5)
        cuts = [Cut(middle, sign=-1, gap=half), Cut(middle, sign=1, gap=half)]
    else:
        cuts = [] if model.regimes % 2 else [middle]
    for ring in range((model.regimes - 1 - len(cuts)) // 2):
        suffix = f"{ring + 1}" if ring else ""
        lowest, highest = (cuts[0], cuts[-1]) if cuts else (middle, middle)
        below = Cut(lowest, sign=-1, gap=gap(f"log_gap_below{suffix}", 0.6))
        cuts = [below, *cuts, Cut(highest, sign=1, gap=gap(f"log_gap_above{suffix}", 0.6))]
    if len(cuts) > 1:
        for r, cut in enumerate(cuts, start=1):
            writer.structure.derived[writer.name(f"tau{r}")] = partial(derived.threshold, centre, cut)
    return cuts
