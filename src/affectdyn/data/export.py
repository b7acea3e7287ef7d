"""A study as a long data frame, or as arrays to save and restore."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Ints
from affectdyn.data.cells import holds_numbers
from affectdyn.data.column import Column
from affectdyn.data.filters import PersonFilters
from affectdyn.data.grid import NIGHT_RULES, PER_SLOT, Grid, frozen
from affectdyn.data.numerals import Coding
from affectdyn.data.rows import Rows
from affectdyn.errors import DataError

if TYPE_CHECKING:
    import xarray as xr

    from affectdyn.data.study import Study


def to_frame(study: "Study") -> pd.DataFrame:
    if study.nights == "gap":
        study = study.with_nights("break")
    design = _design_columns(study.grid)
    data = {}
    for name in study.columns:
        data[f"{name}_column" if name in design else name] = _frame_column(study, name)
    return pd.DataFrame(design | data)


def _design_columns(grid: Grid) -> dict[str, Any]:
    first = np.zeros(len(grid.fresh), dtype=bool)
    first[grid.offsets[:-1]] = True
    columns = {"id": grid.per_slot(np.array(grid.ids, dtype=object))}
    if grid.fresh.sum() > len(grid.ids):
        columns["period"] = _count(grid.fresh, since=first)
    every = np.ones(len(first), dtype=bool)
    if grid.morning is None:
        return columns | {"time": _count(every, since=grid.fresh)}
    day_start = grid.morning | grid.fresh
    return columns | {"day": _count(day_start, since=grid.fresh), "beep": _count(every, since=day_start)}


def _count(events: Bools, since: Bools) -> Ints:
    total = np.cumsum(events)
    return np.subtract(total + 1, np.maximum.accumulate(np.where(since, total, 0)))


def _frame_column(study: "Study", name: str) -> Any:
    values = _slot_values(study, name)
    if name in study._recorded and name not in study._given:
        with suppress(DataError):
            # A trait from an intake row lies on no occasion.
            lacking = study.grid.per_person(pd.notna(values)) == 0
            trait = study.trait(name).where(lacking)
            if trait.notna().any():
                return pd.Series(np.asarray(values)).fillna(pd.Series(study.grid.per_slot(np.asarray(trait))))
    return values


def _slot_values(study: "Study", name: str) -> Any:
    with suppress(DataError):
        if study.is_numeric(name):
            return study.scores(name)
    return pd.Categorical.from_codes(*study.labels(name))


def to_dataset(study: "Study") -> "xr.Dataset":
    import xarray as xr

    grid = study.grid
    arrays: dict[str, Any] = {name: ("slot", array) for name, array in grid.arrays().items()}
    arrays["record"] = ("slot", np.where(grid.record < 0, -1, np.arange(len(grid.record))))
    arrays["offsets"] = ("bound", grid.offsets)
    columns: list[dict[str, Any]] = []
    for kind, values, facts in _stored_columns(study):
        # Users' names may hold anything, and NetCDF names may not.
        arrays[f"column{len(columns)}"] = ("person" if kind == "trait" else "slot", values)
        columns.append({"kind": kind, **facts})
    described = {
        "ids": grid.ids,
        "nights": grid.nights,
        "within_day": grid.within_day,
        "columns": columns,
        "design": study._design,
        "notes": study._notes,
        "filters": asdict(study._filters),
    }
    return xr.Dataset(arrays, attrs={"study": json.dumps(described)})


def _stored_columns(study: "Study") -> list[tuple[str, Any, dict[str, Any]]]:
    stored: list[tuple[str, Any, dict[str, Any]]] = []
    for name in study._names:
        if name in study._given:
            stored.append(("given", study.scores(name), {"name": name}))
            continue
        if name in study._recorded and not study._recorded[name].fault:
            stored.append(("recorded", *_stored_records(study, study._recorded[name])))
        with suppress(DataError):
            trait = study.trait(name)
            if holds_numbers(trait):
                stored.append(("trait", trait.to_numpy(), {"name": name}))
            else:
                facts = {"name": name, "levels": list(trait.cat.categories), "categorical": True}
                stored.append(("trait", trait.cat.codes.to_numpy(np.int64), facts))
    return stored


def _stored_records(study: "Study", column: Column) -> tuple[Any, dict[str, Any]]:
    """Checked numbers where possible; otherwise the text, which then fails its checks again on use."""
    with suppress(DataError):
        if column.is_numeric:
            return study.scores(column.name), {"name": column.name}
    codes, levels = study.labels(column.name)
    return codes, {"name": column.name, "levels": levels, "categorical": not column.is_numeric}


def study_parts(dataset: "xr.Dataset") -> dict[str, Any]:
    facts = json.loads(dataset.attrs["study"])
    grid = _restored_grid(dataset, facts)
    persons = np.arange(len(grid.ids))
    rows = {
        "recorded": Rows(
            np.arange(len(grid.fresh)), grid.ids, grid.per_slot(persons), place=" of the saved study"
        ),
        "trait": Rows(persons, grid.ids, persons),
    }
    found: dict[str, dict[str, Any]] = {"given": {}, "recorded": {}, "trait": {}}
    for at, column in enumerate(facts["columns"]):
        kind, name = column["kind"], column["name"]
        values = np.array(dataset[f"column{at}"].transpose("person" if kind == "trait" else "slot"))
        if kind == "given":
            found[kind][name] = frozen(values.astype(np.float64))
            continue
        if "levels" in column:
            values = pd.Series(pd.Categorical.from_codes(values, column["levels"]))
        coding = Coding(trusted=column.get("categorical", True))
        found[kind][name] = Column(name, values, rows[kind], coding, column.get("categorical", False))
    return {
        "grid": grid,
        "_recorded": found["recorded"],
        "_traits": found["trait"],
        "_given": found["given"],
        "_design": tuple(facts["design"]),
        "_notes": tuple(facts["notes"]),
        "_filters": PersonFilters(**facts["filters"]),
    }


def _restored_grid(dataset: "xr.Dataset", facts: dict[str, Any]) -> Grid:
    arrays = {name: np.array(dataset[name].transpose("slot")) for name in PER_SLOT if name in dataset}
    offsets = np.array(dataset["offsets"], dtype=np.int64)
    grid = Grid(
        tuple(facts["ids"]), offsets, nights=facts["nights"], within_day=facts["within_day"], **arrays
    )
    # Compiled code indexes with these without checking.
    rising = offsets[0] == 0 and offsets[-1] == len(grid.fresh) and (np.diff(offsets) > 0).all()
    sound = rising and len(offsets) == len(grid.ids) + 1 and grid.fresh[offsets[:-1]].all()
    if not sound or grid.nights not in (None, *NIGHT_RULES) or grid.record.max() >= len(grid.fresh):
        raise DataError("The saved study is damaged: its persons and occasions do not fit together.")
    return grid
