"""Phrases that the reader's messages share."""

import shlex
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Real
from typing import Any

from affectdyn.data.cells import spelled
from affectdyn.errors import DataError
from affectdyn.text import listed, quoted, visible


def option(name: str, value: object = ...) -> str:
    """An option spelled for both Python and the command line: `missing=[-9] (--missing=-9)`."""
    flag = "--" + name.replace("_", "-")
    if value is ...:
        return f"{name}= ({flag})"
    words = [shlex.quote(str(item)) for item in (value if isinstance(value, list) else [value])]
    command = " ".join(f"{flag}{'=' if word.startswith('-') else ' '}{word}" for word in words)
    return visible(f"{name}={value!r} ({command})")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise DataError(
            f"{option(name)} must be one of {', '.join(map(quoted, choices))}, not {quoted(value)}."
        )


def check_range(low: float, high: float | None, **settings: float | None) -> None:
    for name, value in settings.items():
        if value is not None and not (isinstance(value, Real) and low <= value <= (high or value)):
            allowed = f"{low} or more" if high is None else f"from {low} to {high}"
            raise DataError(f"{option(name)} must be a number {allowed}, not {quoted(value)}.")


def several(given: object) -> list[Any]:
    """One value, a collection of them or None, as a list."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def folded(name: object) -> str:
    """A name without the letter case and stray spaces that do not tell two names apart."""
    return " ".join(spelled(name).split()).casefold()


def find_column(name: str, names: Collection[str], place: str = "The data") -> str:
    """The one of `names` that the user means by `name`."""
    if name in names:
        return name
    alike = [other for other in names if folded(other) == folded(name)]
    if len(alike) == 1:
        return alike[0]
    close = alike or get_close_matches(str(name), list(names), n=2)
    remedy = (
        f"did you mean {' or '.join(map(quoted, close))}?"
        if close
        else f"choose among {listed(map(quoted, names), limit=20) or 'none'}."
    )
    raise DataError(f"{place} have no column {quoted(name)}; {remedy}")
