"""The options with which every command reads a data file."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import Parameter

if TYPE_CHECKING:
    from affectdyn.data.study import Study


@Parameter(name="*", group="Reading the data", negative=())
@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    id: str | None = None
    time: str | None = None
    day: str | None = None
    beep: str | None = None
    period: str | None = None
    nights: Literal["break", "bridge", "gap"] = "break"
    min_scores: int = 0
    min_sd: float = 0.0

    def study(self, path: str | Path) -> "Study":
        from affectdyn.data.read import read

        return read(path, **{field.name: getattr(self, field.name) for field in fields(self)})
