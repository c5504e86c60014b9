"""A run's file, opened by the one process that may add to it."""

import fcntl
import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from modsearch.errors import ModsearchError
from modsearch.runs import codec
from modsearch.runs.file import FILE_NAME, FORMAT, reporting, run_folder

_TABLES = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE ranges (name TEXT PRIMARY KEY, outcome BLOB NOT NULL)",
    "CREATE TABLE counted (search TEXT, name TEXT, PRIMARY KEY (search, name))",
)


class LockedFile(ABC):
    """The table `ranges` has every outcome by the hash of its job."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = run_folder(folder)
        with reporting(self._folder, "opened"):
            self._folder.mkdir(parents=True, exist_ok=True)
            # The system drops this lock when the process ends, however it ends.
            self._lock = open(self._folder / "writer.lock", "ab")  # noqa: SIM115
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._lock.close()
                raise ModsearchError(f"{folder}: another search is writing this run") from None
            self._database = self._connect()
            try:
                self._adopt()
                self._names = {name for (name,) in self._database.execute("SELECT name FROM ranges")}
            except BaseException:
                self.close()
                raise

    @abstractmethod
    def _adopt(self) -> None:
        """Make the run if the file is empty, and refuse it if it is of another problem."""

    def has(self, name: str) -> bool:
        """Whether that outcome is stored. Any thread may ask."""
        return name in self._names

    def close(self) -> None:
        """Let another writer in."""
        self._database.close()
        self._lock.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._folder / FILE_NAME, timeout=60, isolation_level=None)

    def _create(self, **facts: Any) -> None:
        with self._transaction():
            for table in _TABLES:
                self._database.execute(table)
            self._put(**facts)

    def _refuse_if(self, changed: list[str]) -> None:
        if changed:
            more = f" and {len(changed) - 6} more" if len(changed) > 6 else ""
            raise ModsearchError(
                f"{self._folder}: this run is of another problem; what changed: {', '.join(changed[:6])}{more}. "
                "Undo the change, or give --out a new folder"
            )

    def _range(self, name: str) -> bytes:
        return bytes(self._database.execute("SELECT outcome FROM ranges WHERE name = ?", (name,)).fetchone()[0])

    def _put_range(self, name: str, outcome: bytes) -> None:
        self._database.execute("INSERT OR REPLACE INTO ranges VALUES (?, ?)", (name, outcome))

    def _put(self, **facts: Any) -> None:
        rows = [(name, codec.dumps(value)) for name, value in facts.items()]
        self._database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)
        self._database.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with reporting(self._folder, "written"), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield
