"""Showing text from a user's file in a terminal without letting it act as anything but text."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_LONGEST_QUOTE = 60


def visible(value: object) -> str:
    """`value` as typed, with line breaks, escape codes and direction overrides spelled out."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def quoted(value: object) -> str:
    """`value` in quotes and cut short, for use inside a message."""
    text = visible(value)
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[:_LONGEST_QUOTE]}...'"


def listed(items: Iterable[object], total: int | None = None, limit: int = 3) -> str:
    """The first few of `total` items as a phrase: "4, 9, 12 and 30 more"."""
    if total is None:
        items = list(items)
        total = len(items)
    shown = [visible(item) for item in islice(items, limit)]
    if total > len(shown):
        shown.append(f"{total - len(shown):,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 row", "2,600 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def console(*, stderr: bool = False) -> "Console":
    """A rich console that takes no string, in tables either, as markup or an emoji code."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
