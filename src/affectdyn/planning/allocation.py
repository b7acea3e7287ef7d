"""Which designs to try, and how often.

Every choice rests on the first n replications of a cell, never on what happens to be finished, so it is
the same on any number of workers and after any interruption.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from affectdyn.errors import ModelError
from affectdyn.models.series.settings import check_choice, check_whole
from affectdyn.planning.experiment import Cell
from affectdyn.planning.runner import Runner
from affectdyn.planning.statistics import wilson

FIRST_ROUND, MOST_REPLICATIONS = 50, 1_000_000
# Higher than the reported intervals' level, since a cell is looked at after every round.
STOPPING_LEVEL = 0.99
# Power hardly tells apart two sizes that differ by a smaller share.
RESOLUTION = 0.05


@dataclass(frozen=True)
class Goal:
    target: float
    replications: int | None
    precision: float
    search: str | None

    def __post_init__(self) -> None:
        check_whole("replications", self.first, 1, MOST_REPLICATIONS)
        check_choice("search", self.search or "persons", ("persons", "occasions"))
        if not 0 < self.target < 1:
            raise ModelError(f"target={self.target} is the wanted power, between 0 and 1, such as 0.8.")
        if not 0.001 <= self.precision < 1:
            raise ModelError(f"precision={self.precision} must lie between 0.001 and 1, such as 0.03.")

    @property
    def first(self) -> int:
        return FIRST_ROUND if self.replications is None else self.replications

    def is_settled(self, rejections: int, count: int, null: bool) -> bool:
        lower, upper = wilson(rejections, count)
        if self.replications is not None or upper - lower <= 2 * self.precision:
            return True
        lower, upper = wilson(rejections, count, STOPPING_LEVEL)
        return not null and not lower <= self.target <= upper

    def following(self, count: int) -> int:
        return count + max(count // 2, FIRST_ROUND)

    def most(self, null: bool) -> int:
        """The replications of a cell whose rate is the hardest to settle that is likely."""
        count, rate = self.first, 0.05 if null else self.target
        while not self.is_settled(round(rate * count), count, True):
            count = self.following(count)
        return count


@dataclass
class Allocation:
    """The number of replications that each cell has been given."""

    runner: Runner
    goal: Goal
    counts: dict[Cell, int] = field(default_factory=dict)

    def settle(self, cells: Iterable[Cell]) -> None:
        """Add rounds to each of these cells until its answer is clear."""
        wanted = {cell: self.goal.first for cell in cells if cell not in self.counts}
        while wanted:
            self.runner.complete(wanted, "Refining" if self.counts else "Simulating")
            self.counts |= wanted
            wanted = {
                cell: self.goal.following(n) for cell, n in wanted.items() if not self._is_settled(cell)
            }

    def search(self, axis: str) -> None:
        """Bisect between the largest size that falls short and the next, which reaches the target."""
        experiment = self.runner.experiment
        unit = experiment.design.per_day if axis == "occasions" else 1
        while middles := [x for line in self._lines(axis) if (x := self._middle(line, axis, unit))]:
            self.settle(middles)
        found = [line[at] for line in self._lines(axis) if (at := self._first_enough(line)) < len(line)]
        nulls = experiment.nulls
        self.settle(x._replace(population=nulls[x.population]) for x in found if x.population in nulls)

    def smallest(self, axis: str) -> dict[Cell, bool]:
        """For each population and other size: the smallest design that suffices, or else the largest."""
        places = [(line, self._first_enough(line)) for line in self._lines(axis)]
        return {line[min(at, len(line) - 1)]: at < len(line) for line, at in places}

    def _rejections(self, cell: Cell) -> int:
        return self.runner.ledger.select("sum(rejected)", cell, self.counts[cell])[0][0]

    def _is_settled(self, cell: Cell) -> bool:
        null = self.runner.experiment.is_null(cell.population)
        return self.goal.is_settled(self._rejections(cell), self.counts[cell], null)

    def _lines(self, axis: str) -> list[list[Cell]]:
        """The cells with an effect that differ only along `axis`, from small to large."""
        lines: dict[object, list[Cell]] = {}
        for cell in self.counts:
            if not self.runner.experiment.is_null(cell.population):
                other = cell.occasions if axis == "persons" else cell.persons
                lines.setdefault((cell.population, other), []).append(cell)
        return list(map(sorted, lines.values()))

    def _first_enough(self, line: Sequence[Cell]) -> int:
        """From where on every design reaches the target; a lucky small one does not count."""
        short = [self._rejections(cell) / self.counts[cell] < self.goal.target for cell in line]
        return max((at + 1 for at, falls in enumerate(short) if falls), default=0)

    def _middle(self, line: Sequence[Cell], axis: str, unit: int) -> Cell | None:
        if not 0 < (at := self._first_enough(line)) < len(line):
            return None
        low, high = (getattr(cell, axis) // unit for cell in line[at - 1 : at + 1])
        if high - low <= max(1, RESOLUTION * high):
            return None
        middle = unit * min(max(round((low * high) ** 0.5), low + 1), high - 1)
        return line[at]._replace(persons=middle) if axis == "persons" else line[at]._replace(occasions=middle)
