"""Written dates, whose order of day and month is asked about rather than guessed."""

import re
from datetime import date

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.data.cells import Words
from affectdyn.data.column import Column
from affectdyn.data.wording import option

# Where the year, the month and the day stand.
DATE_ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FILLERS = {"mon", "tue", "wed", "thu", "fri", "sat", "sun", "st", "nd", "rd", "th", "of", "at"}
_ORDINAL_OF_1970 = date(1970, 1, 1).toordinal()


def days_from_text(column: Column, dates: Words, order: str | None) -> Floats:
    """Days since 1970 for each row."""
    fields = [
        [part for part in re.findall(r"\d+|[^\W\d]+", text.lower()) if part[:3] not in _FILLERS]
        for text in dates.levels
    ]
    readings = {name: np.array([_day(parts, name) for parts in fields]) for name in DATE_ORDERS}
    # A year of four digits in front is never in doubt.
    if order is not None and not all(parts and len(parts[0]) == 4 for parts in fields):
        readings = {order: readings[order]}
    possible = {name: days for name, days in readings.items() if not np.isnan(days).any()}
    if not possible:
        best = min(readings, key=lambda name: np.isnan(readings[name]).sum())
        wrong = dates.spread(np.isnan(readings[best]), False)
        if np.isnan(list(readings.values())).all() and order is None:
            raise column.error(
                "neither numbers nor dates", wrong, "give numbers, or dates as in 2024-03-31 14:05"
            )
        raise column.error(f"cells that are not {best} dates", wrong, "spell all dates in one way")
    chosen, *rivals = _plausible(possible)
    for rival in rivals:
        if (differs := possible[rival] != possible[chosen]).any():
            remedy = f"choose {option('date_order', chosen)} or {option('date_order', rival)}"
            raise column.error("dates that can be read in two ways", dates.spread(differs, False), remedy)
    return dates.spread(possible[chosen], np.nan)


def _plausible(readings: dict[str, Floats]) -> list[str]:
    """13/08/12 could put the year first, but not in a diary whose days would then be years apart."""
    shortest = min(np.ptp(days) for days in readings.values())
    return [name for name, days in readings.items() if name != "year-first" or np.ptp(days) == shortest]


def _day(parts: list[str], order: str) -> float:
    if len(parts) == 2 and len(parts[0]) == 4:
        parts = [*parts, "1"]
    if len(parts) != 3:
        return np.nan
    year, month, day = (parts[at] for at in DATE_ORDERS[order])
    if len(year) not in (2, 4) or len(day) > 2:
        return np.nan
    try:
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        return date(century + int(year), number, int(day)).toordinal() - _ORDINAL_OF_1970
    except (ValueError, OverflowError):
        return np.nan
