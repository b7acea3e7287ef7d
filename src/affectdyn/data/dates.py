"""Dates, clock times and timestamps as people and apps spell them."""

import re
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from affectdyn.arrays import Bools, Floats
from affectdyn.data import cells
from affectdyn.data.calendar_days import days_from_text
from affectdyn.data.column import Column
from affectdyn.data.stamps import DAY, HOUR, clock_seconds, offset_hours, split
from affectdyn.data.wording import option
from affectdyn.errors import DataError
from affectdyn.text import quoted

_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?")
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SPREADSHEET_DAY_OF_1970 = 25_569


class Moments(NamedTuple):
    """Seconds since 1970 for each row, or since midnight if not `dated`."""

    local: Floats
    """By the participant's clock, which decides the day and the time of day."""
    instant: Floats
    """By a clock that never jumps, which decides intervals."""
    dated: bool = True
    spelling: str = ""

    @property
    def timed(self) -> bool:
        return not self.dated or any(
            cells.fractional(part / DAY).any() for part in (self.local[:99], self.local)
        )


def read_moments(column: Column, among: Bools, order: str | None, timezone: str | None) -> Moments | None:
    """The moments in the rows `among`, or None if the column holds plain numbers."""
    zone = None if timezone is None else _zone(timezone)
    if column.cells.dtype.kind == "M":
        return _from_datetimes(column.cells, zone)
    if column.cells.dtype.kind == "m":
        seconds = cells.as_floats(column.cells.dt.total_seconds())
        return Moments(seconds, seconds, dated=bool(np.nanmax(seconds) > 2 * DAY))
    filled = (cells.spelled(cell) for cell, used in zip(column.cells, among, strict=True) if used)
    first = (
        ""
        if cells.holds_numbers(column.cells)
        else next((text for text in filled if text not in column.coding.blanks), "")
    )
    if _PLAIN_ISO.fullmatch(first) and (quick := _plain_iso(column.cells)) is not None:
        return _from_datetimes(quick, zone)
    if cells.holds_numbers(column.cells) or (
        not re.search(r"\d[:/.-]\d+[:/.-]|\d:\d", first) and column.is_numeric
    ):
        return _from_numbers(column.numbers(among), among, zone)
    return _from_text(column, among, order, zone)


def on_dates(dates: Moments, clocks: Moments, timezone: str | None) -> Moments:
    return _from_local(dates.local // DAY * DAY + clocks.local, None if timezone is None else _zone(timezone))


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        example = option("timezone", "Europe/Amsterdam")
        raise DataError(f"There is no time zone {quoted(name)}; name one as in {example}.") from error


def _plain_iso(texts: pd.Series) -> pd.Series | None:
    try:
        parsed = pd.to_datetime(texts, format="ISO8601")
    except (ValueError, TypeError):
        return None
    return parsed if parsed.dtype.kind == "M" else None


def _seconds(times: pd.Series) -> Floats:
    return (times.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _from_datetimes(times: pd.Series, zone: ZoneInfo | None) -> Moments:
    if times.dt.tz is None:
        return _from_local(_seconds(times), zone)
    local = times if zone is None else times.dt.tz_convert(zone)
    return Moments(_seconds(local.dt.tz_localize(None)), _seconds(times.dt.tz_convert(None)))


def _datetimes(seconds: Floats) -> pd.Series:
    return pd.Series(np.round(seconds * 1000).astype("datetime64[ms]"))


def _from_local(local: Floats, zone: ZoneInfo | None) -> Moments:
    if zone is None:
        return Moments(local, local)
    summer = np.ones(len(local), dtype=bool)
    placed = _datetimes(local).dt.tz_localize(zone, ambiguous=summer, nonexistent=pd.Timedelta(hours=1))
    return Moments(local, _seconds(placed.dt.tz_convert(None)))


def _from_instants(instant: Floats, zone: ZoneInfo | None) -> Moments:
    if zone is None:
        return Moments(instant, instant)
    return _from_datetimes(_datetimes(instant).dt.tz_localize("UTC"), zone)


def _from_numbers(values: Floats, among: Bools, zone: ZoneInfo | None) -> Moments | None:
    high = np.fmax.reduce(values if among.all() else values[among], initial=-np.inf)
    if not 30_000 < high < np.inf:
        return None
    if (never := (values == 0) | ~among).any():  # apps write 0 for a beep that was never sent
        values = np.where(never, np.nan, values)
    low = np.nanmin(values)
    if (spelling := _COMPACT.get(len(f"{high:.0f}"))) and "1900" <= f"{low:.0f}"[:4] <= "2100":
        found = cells.words(values)
        parsed = _seconds(pd.Series(pd.to_datetime(found.levels, format=spelling, errors="coerce")))
        if not np.isnan(parsed).any():
            return _from_local(found.spread(parsed, np.nan), zone)
    for per_second in (1, 1e3, 1e6, 1e9):
        if low / per_second > 6e8 and high / per_second < 4.2e9:
            clock = "" if zone else f", with clock times as in UTC unless you give {option('timezone')}"
            return _from_instants(values / per_second, zone)._replace(spelling=f"Unix time{clock}")
    if low > 30_000 and high < 60_000 and cells.fractional(values).any():
        local = np.round((values - _SPREADSHEET_DAY_OF_1970) * DAY)
        return _from_local(local, zone)._replace(spelling="spreadsheet dates")
    return None


def _from_text(column: Column, among: Bools, order: str | None, zone: ZoneInfo | None) -> Moments:
    dates, clocks, zones = split(column.cells.where(among), column.coding.blanks)
    clock = clocks.spread([clock_seconds(text) for text in clocks.levels], np.nan)
    if (wrong := (clocks.codes >= 0) & np.isnan(clock)).any():
        raise column.error("impossible clock times", wrong, "correct them")
    if not dates.levels:
        return Moments(clock, clock, dated=False)
    if (undated := (clocks.codes >= 0) & (dates.codes < 0)).any():
        raise column.error("clock times without a date", undated, "add the date")
    local = days_from_text(column, dates, order) * DAY + np.nan_to_num(clock)
    offset = zones.spread([offset_hours(text) for text in zones.levels], np.nan) * HOUR
    zoned = ~np.isnan(offset)
    if zone is None and zones.levels and (unknown := ~zoned & ~np.isnan(local)).any():
        remedy = f"say where the clocks were with {option('timezone')}"
        raise column.error("times whose zone is missing or has several meanings", unknown, remedy)
    placed = _from_local(local, zone)
    instant = np.where(zoned, local - offset, placed.instant)
    return Moments(local, instant) if zone is None or not zoned.any() else _from_instants(instant, zone)
