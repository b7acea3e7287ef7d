"""From a file or data frame to a `Study`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from affectdyn.data import assembly
from affectdyn.data.calendar_days import DATE_ORDERS
from affectdyn.data.column import Column
from affectdyn.data.composites import Composite
from affectdyn.data.filters import PersonFilters
from affectdyn.data.grid import NIGHT_RULES
from affectdyn.data.header import Request
from affectdyn.data.numerals import Coding
from affectdyn.data.persons import person_rows
from affectdyn.data.placing import place
from affectdyn.data.repeats import DUPLICATE_RULES
from affectdyn.data.rows import Rows
from affectdyn.data.selection import Where
from affectdyn.data.sources import open_table
from affectdyn.data.study import Study
from affectdyn.data.table import Table, from_wide
from affectdyn.data.timing import Timing
from affectdyn.data.wording import check_choice, check_range, find_column, option, several
from affectdyn.errors import DataError
from affectdyn.text import listed, quoted


def read(
    source: Any,
    *,
    id: str | None = None,
    time: str | None = None,
    day: str | None = None,
    beep: str | None = None,
    period: str | None = None,
    member: str | None = None,
    missing: Iterable[float | str] | float | str = (),
    valid: Iterable[float] | float = (),
    persons: Any = None,
    categorical: Iterable[str] | str = (),
    where: Where = None,
    composites: Mapping[str, Sequence[str]] | None = None,
    item_range: tuple[float, float] | None = None,
    min_items: int | None = None,
    nights: str = "break",
    night_length: int | None = None,
    step: Any = None,
    day_starts: float | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    duplicates: str = "stop",
    min_scores: int = 0,
    min_sd: float = 0.0,
    names: Sequence[str] | None = None,
    wide: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Study:
    """Read a study with one row for each occasion.

    Parameters
    ----------
    source
        A pandas or polars data frame, or the path of a CSV, TSV, Excel, SPSS, Stata or Parquet file.
    id
        The column of persons or dyads. Without it the data are one series.
    time, day, beep
        The columns that place a row in time. `time` holds occasion numbers, dates, timestamps or clock
        times, and `day` day numbers or dates. Without any of them, rows are taken in order.
    period
        The column of waves or bursts. No lag crosses from one to the next.
    member
        The column of roles in long dyad data. Each other column becomes ``<column>_<role>``.
    missing, valid
        Codes or words that mean no answer, and numbers that only look like such codes.
    persons
        A second file or frame with the same `id` column and one row of traits a person.
    categorical
        Columns whose numbers stand for groups.
    where
        Keep only some rows: ``{"phase": "main"}``, or texts such as ``"phase=main"`` and ``"id!=7"``.
    composites, item_range, min_items
        Scale scores, as ``{"calm": ["relaxed", "-tense"]}``: the mean of the items, those with a minus
        sign reversed within `item_range`. A row needs `min_items` answers, by default all.
    nights, night_length
        "break" starts a new run each morning, "bridge" ignores the night, and "gap" fills it with
        `night_length` missing occasions or as many as the timestamps leave room for.
    step
        The length of one occasion, such as "90min". By default, the usual interval.
    day_starts
        The hour at which timestamps pass to the next day. By default 4, or the nearest quiet hour.
    date_order
        "day-first", "month-first" or "year-first", for dates that can be read in two ways.
    timezone
        Where the participants were, such as "Europe/Amsterdam".
    duplicates
        For different rows on one occasion: "stop", keep the "first" or the "last", or "drop" all.
    min_scores, min_sd
        Analyses leave out persons with fewer scores, or a lower SD, on their outcome.
    names
        The column names of a file without a header.
    wide
        A name for the scores in a table with one column a person.
    sheet
        The sheet of a workbook. By default, the first with the named columns.
    decimal
        "." or ",", for numbers such as 1,234 that can be read in two ways.

    Raises
    ------
    DataError
        If the data cannot be read in just one way. A column of scores is checked when it is first used.
    """
    check_choice("nights", nights, NIGHT_RULES)
    check_choice("duplicates", duplicates, DUPLICATE_RULES)
    check_choice("date_order", date_order or "day-first", DATE_ORDERS)
    check_range(0, None, min_scores=min_scores, min_sd=min_sd, night_length=night_length, min_items=min_items)
    check_range(0, 24, day_starts=day_starts)
    coding = assembly.coding_for(missing, valid, decimal)
    wanted = {"id": id, "period": period, "member": member, "day": day, "beep": beep, "time": time}
    expected = tuple(name for name in wanted.values() if name is not None)
    table = open_table(source, Request(id, expected, tuple(several(names)), sheet, decimal, wide is not None))
    table, roles = _long(table, assembly.roles_in(table, wanted), wide)

    groups = [*several(categorical), *several(member)]
    rows, id_notes = assembly.rows_of(table, roles.get("id"))
    columns = assembly.columns_of(table, rows, coding, groups)
    traits, trait_notes = _traits(persons, table, roles, rows, coding, groups)
    for name in groups:
        find_column(name, columns | traits)
    scales = [
        Composite(name, several(items), item_range, min_items) for name, items in (composites or {}).items()
    ]
    scale_notes = [_add(scale, traits if scale.fits(traits) else columns) for scale in scales]

    design = {role: columns[name] for role, name in roles.items()}
    columns.pop(roles.get("id", ""), None)
    times = {role: column for role, column in design.items() if role in ("time", "day", "beep")}
    timing = Timing(times, date_order, timezone, day_starts, step, night_length)
    grid, placed, shared, notes = place(table, rows, columns, design, timing, where, duplicates)
    notes += [*table.notes, *id_notes, *assembly.declared_missing(coding), *trait_notes, *scale_notes]
    filters = PersonFilters(int(min_scores), float(min_sd))
    study = Study(grid, placed, shared | traits, {}, tuple(roles.values()), tuple(notes), filters)
    return study if nights == "break" else study.with_nights(nights)


def _long(table: Table, roles: dict[str, str], wide: str | None) -> tuple[Table, dict[str, str]]:
    if "id" in roles and wide is not None:
        raise DataError(f"With {option('wide')} the column names are the ids; leave out {option('id')}.")
    if wide is None:
        return table, roles
    table, id = from_wide(table, wide, list(roles.values()))
    return table, {"id": id, **roles}


def _traits(
    persons: Any,
    table: Table,
    roles: Mapping[str, str],
    rows: Rows,
    coding: Coding,
    categorical: Sequence[str],
) -> tuple[dict[str, Column], list[str]]:
    """The columns of the persons table and of one pasted beside the data."""
    tables = several(table.beside)
    if persons is not None:
        if "id" not in roles:
            raise DataError(f"{option('persons')} is joined by id; add {option('id')}.")
        tables.append(open_table(persons, Request(roles["id"], (roles["id"],), decimal=coding.decimal)))
    traits: dict[str, Column] = {}
    notes = []
    for second in tables:
        id = second.find(roles["id"], "The traits in the persons table")
        where, said = person_rows(second, id, rows.ids)
        traits |= assembly.columns_of(second, where, coding, categorical)
        del traits[id]
        notes += [*second.notes, *said]
    if both := [name for name in traits if name in table.columns]:
        notes.append(f"Both tables have {listed(map(quoted, both))}; traits come from the persons table.")
    return traits, notes


def _add(scale: Composite, columns: dict[str, Column]) -> str:
    columns[scale.name], note = scale.compute(columns)
    return note
