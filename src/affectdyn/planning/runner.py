"""Replications spread over this machine's cores or a Dask cluster, and recorded as they finish."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (so that its BLAS is loaded by the time that threads are limited)
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

from affectdyn.errors import ModelError
from affectdyn.models.series.settings import check_whole
from affectdyn.planning.experiment import Cell, Experiment, Outcome
from affectdyn.planning.ledger import Ledger
from affectdyn.progress import Bar
from affectdyn.text import quoted

Counts = Mapping[Cell, int]
# Long enough to hide the cost of sending work, short enough to lose little to a kill.
BATCH_SECONDS, LARGEST_BATCH = 0.4, 200
MOST_RESTARTS = 3
WINDOW = 2000


def replicate_batch(experiment: Experiment, seed: int, cell: Cell, numbers: Sequence[int]) -> list[Outcome]:
    # A BLAS that splits a sum over threads rounds it differently.
    threadpool_limits(1)
    return [experiment.replicate(seed, cell, number) for number in numbers]


@contextmanager
def using_workers(workers: int | None, scheduler: str | None) -> Iterator[int]:
    """Point joblib at the cores or the cluster, and yield how many replications can run at once."""
    if workers is not None:
        check_whole("workers", workers, 1, 1024)
    if workers and scheduler:
        raise ModelError("Give either workers or a scheduler, whose cluster has its own.")
    with threadpool_limits(1):
        if scheduler is None:
            with parallel_config("loky", n_jobs=workers or cpu_count(), inner_max_num_threads=1):
                yield workers or cpu_count()
        else:
            with _connect(scheduler) as client, parallel_config("dask", n_jobs=-1, client=client):
                yield max(sum(client.nthreads().values()), 1)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client

        return Client(scheduler)
    except ImportError as error:
        raise ModelError("A scheduler needs Dask: pip install 'affectdyn[cluster]'.") from error
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot reach a Dask scheduler at {quoted(scheduler)}: {error}") from error


@dataclass
class Runner:
    experiment: Experiment
    seed: int
    ledger: Ledger
    workers: int
    bar: Bar
    _timings: dict[int, float] = field(default_factory=dict)

    def time_extremes(self, cells: Sequence[Cell], most: int) -> None:
        """Run the first replications of the smallest and the largest design here, to learn their cost.

        The very first also loads or compiles the code, once for all workers, so a second one is timed.
        """
        by_size = sorted(cells, key=_size)
        for cell, count in [(by_size[0], min(most, 2)), (by_size[-1], 1)]:
            self.ledger.add(
                replicate_batch(self.experiment, self.seed, cell, self.ledger.missing(cell, 0, count))
            )
            others = "avg(seconds) FILTER (WHERE replication > 0)"
            self._timings[_size(cell)] = self.ledger.select(f"coalesce({others}, min(seconds))", cell, most)[
                0
            ][0]

    def seconds_for(self, counts: Counts) -> float:
        """The time on the clock that these numbers of replications should still take."""
        return (
            sum(self._left(cell, count) * self._cost(cell) for cell, count in counts.items()) / self.workers
        )

    def complete(self, counts: Counts, stage: str) -> None:
        """Bring each cell up to its count. If a worker is killed, new ones take over what was left."""
        setbacks = 0
        while left := sum(map(self._left, counts, counts.values())):
            self.bar.begin(stage, sum(counts.values()))
            self.bar.advance(sum(counts.values()) - left)
            try:
                for window in self._windows(counts):
                    parallel = Parallel(return_as="generator_unordered", batch_size=1)
                    for outcomes in parallel(window):
                        self.ledger.add(outcomes)
                        self.bar.advance(len(outcomes))
                        setbacks = 0
            except BrokenExecutor as error:
                if (setbacks := setbacks + 1) > MOST_RESTARTS:
                    raise ModelError(
                        "The workers keep being killed, perhaps for lack of memory; resume with fewer."
                    ) from error

    def _windows(self, counts: Counts) -> Iterator[list[Any]]:
        """Lists of tasks: joblib would read a generator from another thread, which the ledger forbids."""
        tasks = self._tasks(counts)
        while window := list(islice(tasks, WINDOW)):
            yield window

    def _tasks(self, counts: Counts) -> Iterator[Any]:
        for cell, count in counts.items():
            size = int(np.clip(BATCH_SECONDS / self._cost(cell), 1, LARGEST_BATCH))
            for start in range(0, count, size):
                if numbers := self.ledger.missing(cell, start, min(start + size, count)):
                    yield delayed(replicate_batch)(self.experiment, self.seed, cell, numbers)

    def _left(self, cell: Cell, count: int) -> int:
        return count - self.ledger.select("count(*)", cell, count)[0][0]

    def _cost(self, cell: Cell) -> float:
        sizes = sorted(self._timings)
        return float(np.interp(_size(cell), sizes, [self._timings[size] for size in sizes]))


def _size(cell: Cell) -> int:
    return cell.persons * cell.occasions
