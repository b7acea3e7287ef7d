"""What a report says about any fit. Each kind of fit fills in its own parts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from affectdyn.text import counted, listed, quoted
from affectdyn.views.figures.canvas import Figure
from affectdyn.views.tables import Table

MOST_NAMED = 50


class Finding(NamedTuple):
    question: str
    answer: str
    details: tuple[str, ...] = ()


def names(columns: Iterable[object]) -> str:
    return listed(map(quoted, columns), limit=MOST_NAMED)


def model_call(model: Any) -> str:
    """The Python that makes this model, without the settings that are at their defaults."""
    settings = model.settings() if callable(model.settings) else model.settings
    _, *others = fields(model)
    changed = {x.name: settings[x.name] for x in others if settings[x.name] not in (x.default, {})}
    outcomes = list(model.outcomes)
    arguments = [repr(outcomes[0] if len(outcomes) == 1 else outcomes)]
    arguments += [f"{name}={list(x) if isinstance(x, tuple) else x!r}" for name, x in changed.items()]
    return f"ad.{type(model).__name__}({', '.join(arguments)})"


@dataclass
class Chapters(ABC):
    """`seed` serves whatever the report itself resamples."""

    fit: Any
    seed: int = 1

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def findings(self) -> list[Finding]:
        """The answer in plain words."""

    @abstractmethod
    def tables(self) -> dict[str, Table]:
        """The estimates."""

    @abstractmethod
    def methods(self) -> list[str]:
        """The sentences of the methods paragraph."""

    @abstractmethod
    def convergence(self) -> str: ...

    def quick_findings(self) -> list[Finding]:
        """Those that a notebook can show without a wait."""
        return []

    def warnings(self) -> list[str]:
        """Reasons not to use the numbers."""
        return []

    def notes(self) -> list[str]:
        return list(self.fit.notes)

    def check_tables(self) -> dict[str, Table]:
        return {}

    def further_tables(self) -> dict[str, Table]:
        """Tables that are exported, but left out of the page."""
        return {}

    def figures(self) -> list[Figure]:
        plot, elsewhere = self.fit.plot, ("forecast", "residuals", "checks", "traces", "surrogates")
        return [getattr(plot, name)() for name in plot.names if name not in elsewhere]

    def check_figures(self) -> list[Figure]:
        return []

    def seed_used(self) -> int | None:
        return None

    def all_tables(self) -> dict[str, Table]:
        return self.tables() | self.check_tables() | {"data": self.data_table()} | self.further_tables()

    @cached_property
    def audit(self) -> Any:
        return self.fit.study.audit(self.fit.model.outcomes)

    def size(self) -> str:
        audit, unit = self.audit, "dyad or person" if len(self.fit.model.outcomes) == 2 else "person"
        who = counted(audit.persons, unit).replace("dyad or persons", "dyads or persons")
        return f"{who}, with {counted(audit.occasions, 'occasion')} in {counted(audit.runs, 'run')}"

    def data_table(self) -> Table:
        return audit_table(self.audit)

    def data_cautions(self) -> list[str]:
        return audit_cautions(self.audit)


def audit_table(audit: Any) -> Table:
    rows = {
        name: {
            "scores": x.scores,
            "pairs": x.pairs,
            "missing": f"{x.missing_share:.1%}",
            "per person": "/".join(f"{count:,.0f}" for count in x.scores_per_person),
            "range": f"{x.lowest:.4g} to {x.highest:.4g}",
            "floor": f"{x.floor_share:.1%}",
            "ceiling": f"{x.ceiling_share:.1%}",
        }
        for name, x in audit.columns.items()
    }
    note = (
        "Pairs are scores that follow another in the same run. Per person: least/median/most. "
        "Floor and ceiling are the shares of scores on the lowest and highest value seen."
    )
    return Table("The scores", pd.DataFrame.from_dict(rows, "index").rename_axis("column"), note)


def audit_cautions(audit: Any) -> list[str]:
    constant = [
        f"These persons' scores on {quoted(name)} never vary: {names(x.constant_persons)}."
        for name, x in audit.columns.items()
        if x.constant_persons
    ]
    return [*constant, *audit.advice]
