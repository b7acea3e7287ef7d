"""Finished replications, kept in an SQLite file: it survives a kill, and memory need not hold them."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from affectdyn.errors import StorageError
from affectdyn.planning.experiment import Cell, Outcome
from affectdyn.text import listed

# Rows are stored, and so summed, in the order of their keys, in whatever order they were finished.
_TABLES = """
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE replications (
    population TEXT, N INT, T INT, replication INT, seconds REAL, failure TEXT,
    rejected INT, unconverged INT, undetermined INT, ess REAL, rhat REAL,
    PRIMARY KEY (population, N, T, replication)) WITHOUT ROWID;
CREATE TABLE estimates (
    population TEXT, N INT, T INT, replication INT, parameter TEXT,
    truth REAL, estimate REAL, lower REAL, upper REAL,
    PRIMARY KEY (population, N, T, parameter, replication)) WITHOUT ROWID;
COMMIT;
"""
_FIRST_OF_CELL = "population = ? AND N = ? AND T = ? AND replication < ?"


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.row_factory = sqlite3.Row

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._connection.execute("SELECT * FROM settings")}

    def begin(self, settings: Mapping[str, Any], path: object) -> None:
        """Note the settings of a new run, or check them against those of the run that is resumed."""
        earlier = self.settings() if self.select_all("count(*)")[0][0] else {}
        if earlier and (changed := [name for name, value in settings.items() if earlier.get(name) != value]):
            raise StorageError(
                f"{path} holds a run with other settings ({listed(changed, limit=8)}). Restore them to "
                "resume, or name another file or delete this one to start afresh."
            )
        rows = [(name, json.dumps(value)) for name, value in settings.items()]
        with self._connection as connection:
            connection.executemany("REPLACE INTO settings VALUES (?, ?)", rows)

    def add(self, outcomes: Sequence[Outcome]) -> None:
        with self._connection as connection:
            for cell, replication, *facts, estimates in outcomes:
                key = (*cell, replication)
                connection.execute("REPLACE INTO replications VALUES (?,?,?,?,?,?,?,?,?,?,?)", (*key, *facts))
                rows = [(*key, *each) for each in estimates]
                connection.executemany("REPLACE INTO estimates VALUES (?,?,?,?,?,?,?,?,?)", rows)

    def select(self, columns: str, cell: Cell, count: int, table: str = "replications", by: str = "") -> Any:
        """Aggregates over the first `count` replications of a cell."""
        query = f"SELECT {columns} FROM {table} WHERE {_FIRST_OF_CELL}" + f" GROUP BY {by}" * bool(by)
        return self._connection.execute(query, (*cell, count)).fetchall()

    def select_all(self, columns: str, clause: str = "") -> Any:
        return self._connection.execute(f"SELECT {columns} FROM replications {clause}").fetchall()

    def missing(self, cell: Cell, start: int, stop: int) -> list[int]:
        query = f"SELECT replication FROM replications WHERE {_FIRST_OF_CELL} AND replication >= ?"
        done = {row[0] for row in self._connection.execute(query, (*cell, stop, start))}
        return [replication for replication in range(start, stop) if replication not in done]


@contextmanager
def open_ledger(path: str | os.PathLike[str] | None) -> Iterator[Ledger]:
    """Without a path, SQLite uses a temporary file."""
    try:
        with closing(sqlite3.connect("" if path is None else Path(path).expanduser())) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                connection.executescript(_TABLES)
            yield Ledger(connection)
    except sqlite3.Error as error:
        raise StorageError(f"Cannot keep progress in {path or 'a temporary file'}: {error}.") from error
