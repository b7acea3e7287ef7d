"""From a file or data frame to a `Study`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.data import cells
from affectdyn.data.column import Coding, Column, Rows
from affectdyn.data.filters import PersonFilters
from affectdyn.data.grid import Grid, places_within, starts_of
from affectdyn.data.study import Study


def read(
    source: Any,
    *,
    id: str | None = None,
    time: str | None = None,
    day: str | None = None,
    beep: str | None = None,
    period: str | None = None,
    missing: Iterable[float] = (),
    persons: Any = None,
    nights: str = "break",
    min_scores: int = 0,
    min_sd: float = 0.0,
) -> Study:
    """Read long data whose occasions are counted, or numbered by day and beep."""
    frame = source if isinstance(source, pd.DataFrame) else pd.read_csv(source, dtype={id: str})
    owner, ids = cells.in_natural_order(cells.words(frame[id] if id else np.ones(len(frame))))
    keys = pd.DataFrame({"id": owner, "period": frame[period].to_numpy() if period else 0})
    count = time or (day if not beep else beep if not day else None)
    if day and beep:
        width = int(frame[beep].max() - frame[beep].min() + 1)
        keys["tick"] = (frame[day] * width + frame[beep] - frame[beep].min()).to_numpy()
    else:
        width = 1
        keys["tick"] = frame[count].to_numpy() if count else keys.groupby("id").cumcount()
    keys = keys.dropna().astype(int).sort_values(["id", "period", "tick"])
    blocks = keys.groupby(["id", "period"])["tick"]
    first = blocks.min().to_numpy() // width * width
    lengths = (blocks.max().to_numpy() // width + 1) * width - first
    within = places_within(lengths)
    record = np.full(len(within), -1)
    record[(starts_of(lengths)[:-1] - first)[blocks.ngroup()] + keys["tick"]] = keys.index
    offsets = starts_of(np.bincount(blocks.min().index.get_level_values(0), lengths).astype(int))
    grid = Grid(
        tuple(ids),
        offsets,
        within == 0,
        record,
        within / width,
        (within + np.repeat(first, lengths)) / width if day else None,
        width > 1,
        None,
        nights if width > 1 else None,
        (within % width == 0) & (within > 0) if width > 1 else None,
    )
    rows = Rows(np.arange(len(frame)) + 2, tuple(ids), owner)
    columns = {name: Column(name, frame[name], rows, Coding(tuple(missing))) for name in frame if name != id}
    design = tuple(name for name in (time, day, beep, period) if name)
    return Study(grid, columns, _design=design, _filters=PersonFilters(min_scores, min_sd))
