"""Printing what a command found."""

from collections.abc import Sequence
from json import dumps
from typing import Any


def show_answer(result: Any, notes: Sequence[str], json: bool) -> None:
    """A result, or a table with one for each person, and the notes on the data."""
    from affectdyn.results.base import Result, jsonable, paragraphs, table_text

    if json:
        facts = result.to_dict() if isinstance(result, Result) else {"table": jsonable(result)}
        print(dumps(facts | {"data_notes": list(notes)}, indent=2))
    else:
        print(paragraphs(str(result) if isinstance(result, Result) else table_text(result), notes=notes))
