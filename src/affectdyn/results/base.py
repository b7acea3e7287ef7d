"""What every result offers: a table, a summary in plain text and a form for JSON."""

import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.text import visible

WIDTH = 100


class Result(ABC):
    @abstractmethod
    def tidy(self) -> pd.DataFrame:
        """The result as one table."""

    @abstractmethod
    def summary(self) -> str:
        """The result as plain text."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as values that JSON can hold."""

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return self.summary()


def flat(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with a named index as its first columns."""
    return frame if frame.index.names == [None] else frame.reset_index()


def jsonable(value: Any) -> Any:
    """`value` in built-in types, with None for whatever is missing or infinite and tables as records."""
    if isinstance(value, pd.DataFrame):
        return jsonable(flat(value).to_dict("records"))
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value


def number(value: float) -> str:
    """Three decimals, or three significant digits where those would hide the value."""
    return f"{value:.3f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3g}"


def table_text(frame: pd.DataFrame) -> str:
    """A table with its index as leading columns, text to the left and numbers to the right."""
    columns = []
    for name, values in flat(frame).items():
        cells = [
            "" if pd.isna(cell) else number(cell) if isinstance(cell, float) else visible(cell)
            for cell in values
        ]
        cells.insert(0, visible(name))
        pad = str.rjust if pd.api.types.is_numeric_dtype(values) else str.ljust
        width = max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def paragraphs(*blocks: str, notes: Iterable[str] = ()) -> str:
    """The blocks that are not empty and then the notes, with blank lines between."""
    listing = "\n".join(
        textwrap.fill(visible(note), WIDTH, initial_indent="- ", subsequent_indent="  ") for note in notes
    )
    return "\n\n".join(filter(None, [*blocks, listing and f"Notes\n{listing}"]))
