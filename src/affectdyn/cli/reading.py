"""The options with which every command reads a data file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from affectdyn.errors import DataError
from affectdyn.text import quoted

if TYPE_CHECKING:
    from affectdyn.data.study import Study

Codes = Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group="Reading the data", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `affectdyn.read`, as options.

    Parameters
    ----------
    id
        The column of persons or dyads. Without it the data are one series.
    time
        The column of occasion numbers, dates, timestamps or clock times.
    day
        The column of day numbers or dates.
    beep
        The column of beep numbers within the day.
    period
        The column of waves or bursts.
    member
        The column of roles in long dyad data; `mood` becomes `mood_wife` and `mood_husband`.
    missing
        A code or word that means no answer; repeat it for more.
    valid
        A real score that looks like a missing code.
    persons
        A second file with the id column and one row of traits a person.
    categorical
        A column whose numbers stand for groups.
    where
        Keep only rows with `column=value`, or with `column!=value`; repeat it for more.
    composite
        A scale score, as `calm=relaxed,-tense`: the mean of items, reversed after a minus sign.
    item_range
        The lowest and highest possible answer to a reversed item.
    min_items
        The answers that a scale score needs. By default, all.
    nights
        Start a new run each morning (the default), bridge the night, or fill it with missing occasions.
    night_length
        The occasions that fill a night, if there are no timestamps.
    step
        The length of one occasion, such as 90min. By default, the usual interval.
    day_starts
        The hour at which timestamps pass to the next day. By default 4, or the nearest quiet hour.
    date_order
        For dates that can be read in two ways.
    timezone
        Where the participants were, such as Europe/Amsterdam.
    duplicates
        For different rows on one occasion: stop (the default), keep the first or the last, or drop all.
    min_scores
        Leave out persons with fewer scores on the outcome.
    min_sd
        Leave out persons with a lower SD on the outcome.
    names
        The column names of a file without a header, separated by commas or spaces.
    wide
        A name for the scores in a table with one column a person.
    sheet
        The sheet of a workbook. By default, the first with the named columns.
    decimal
        The decimal mark, for numbers such as 1,234.
    """

    id: str | None = None
    time: str | None = None
    day: str | None = None
    beep: str | None = None
    period: str | None = None
    member: str | None = None
    missing: Codes = ()
    valid: Codes = ()
    persons: Path | None = None
    categorical: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    composite: tuple[str, ...] = ()
    item_range: tuple[float, float] | None = None
    min_items: int | None = None
    nights: Literal["break", "bridge", "gap"] = "break"
    night_length: int | None = None
    step: str | None = None
    day_starts: float | None = None
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    timezone: str | None = None
    duplicates: Literal["stop", "first", "last", "drop"] = "stop"
    min_scores: int = 0
    min_sd: float = 0.0
    names: str | None = None
    wide: str | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None

    def study(self, path: str | Path) -> "Study":
        from affectdyn.data.read import read

        options = asdict(self)
        options["composites"] = dict(map(_composite, options.pop("composite")))
        if self.names is not None:
            options["names"] = self.names.split("," if "," in self.names else None)
        return read(path, **options)


def _composite(text: str) -> tuple[str, list[str]]:
    name, _, items = text.partition("=")
    if not name.strip() or not items.strip():
        raise DataError(f"Write the composite {quoted(text)} as in --composite calm=relaxed,-tense.")
    return name.strip(), [item.strip() for item in items.split(",")]
