"""Written timestamps, taken apart into a date, a clock time and a zone."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from affectdyn.arrays import Ints
from affectdyn.data import cells
from affectdyn.data.cells import Words

DAY = 86_400
HOUR = 3_600

# Hours ahead of UTC. Labels with several meanings (CST, IST, BST) are left out on purpose.
_ZONES = {
    **{"": np.nan, "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{
        "MSK": 3,
        "HKT": 8,
        "SGT": 8,
        "AWST": 8,
        "JST": 9,
        "KST": 9,
        "AEST": 10,
        "AEDT": 11,
        "NZST": 12,
        "NZDT": 13,
    },
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_STAMP = re.compile(
    r"(.*?)[ ,T]*(?<![\d:+])(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]\.?M\.?)?) *(.*)", re.I | re.S
)
_LONGEST = 48


def split(column: pd.Series, blanks: tuple[str, ...]) -> list[Words]:
    """The dates, the clock times and the zones. Each has few distinct values, to be parsed once."""
    if not any(":" in blank for blank in blanks) and (aligned := _split_aligned(column)):
        return aligned
    texts = cells.words(column, blanks)
    groups = [
        found.groups() if (found := _STAMP.fullmatch(text)) else (text, "", "") for text in texts.levels
    ]
    parts = (cells.words(np.array([group[at] for group in groups], dtype=object), ("",)) for at in range(3))
    return [Words(texts.spread(part.codes, -1), part.levels) for part in parts]


def _split_aligned(column: pd.Series) -> list[Words] | None:
    """The same, by slicing, if all cells differ only in their digits, as they do when an app wrote them."""
    filled = column.notna().to_numpy()
    values = column.to_numpy(dtype=object)[filled]
    first = values[0] if len(values) else None
    if (
        not isinstance(first, str)
        or first != first.strip()
        or len(first) > _LONGEST
        or not (found := _STAMP.fullmatch(first))
    ):
        return None
    try:
        # One letter more than the first cell has, so that a longer cell shows.
        letters = values.astype(f"S{len(first) + 1}").view(np.uint8).reshape(len(values), -1)
    except ValueError:
        return None
    digit = letters[0] - np.uint8(ord("0")) < 10
    lowest, highest = np.where(digit, ord("0"), letters[0]), np.where(digit, ord("9"), letters[0])
    if (letters.min(axis=0) < lowest).any() or (letters.max(axis=0) > highest).any():
        return None
    parts = []
    for start, stop in map(found.span, (1, 2, 3)):
        codes, example = np.full(len(column), -1), np.empty(0, dtype=np.int64)
        if start < stop:
            codes[filled], example = _distinct(letters, start + np.flatnonzero(digit[start:stop]))
        parts.append(Words(codes, [text[start:stop] for text in values[example]]))
    return parts


def _distinct(letters: NDArray[np.uint8], places: Ints) -> tuple[Ints, Ints]:
    """A code for each row's digits at `places`, and a row for each code."""
    key = np.zeros(len(letters), dtype=np.int64)
    for at in places:
        key *= 10
        key += letters[:, at]
    codes, distinct = pd.factorize(key)
    example = np.empty(len(distinct), dtype=np.int64)
    example[codes] = np.arange(len(codes))
    return codes, example


def clock_seconds(text: str) -> float:
    digits = text.upper().rstrip("APM. ")
    hour, minute, second = (float(part.replace(",", ".")) for part in [*digits.split(":"), "0"][:3])
    if digits != text:
        hour = hour % 12 + 12 * ("P" in text.upper()) if hour <= 12 else np.nan
    seconds = hour * HOUR + minute * 60 + second
    return seconds if minute < 60 and second < 61 and seconds <= DAY else np.nan


def offset_hours(text: str) -> float:
    if found := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(\d{1,2}):?(\d\d)?(?: .*)?", text):
        return int(found[1] + "1") * (int(found[2]) + int(found[3] or 0) / 60)
    return _ZONES.get(text.upper(), np.nan)
