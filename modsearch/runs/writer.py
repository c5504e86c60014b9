"""Stored runs: a folder with one SQLite file, to which each finished range is committed. See docs/runs.md."""

import fcntl
import os
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from modsearch.errors import ModsearchError
from modsearch.evaluation.batch import Job
from modsearch.evaluation.outcome import Outcome
from modsearch.evaluation.problem import Problem
from modsearch.results.result import SearchResult, Summary
from modsearch.runs import codec, fingerprint
from modsearch.space.space import Space

FORMAT = 1
FILE_NAME = "run.sqlite"

_STORED_FIELDS = ("task", "modules", "rule", "database_name", "joints", "size", "seed")
_TABLES = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE ranges (name TEXT PRIMARY KEY, outcome BLOB NOT NULL)",
    "CREATE TABLE counted (search TEXT, name TEXT, PRIMARY KEY (search, name))",
)


@contextmanager
def reporting(folder: Path, action: str) -> Iterator[None]:
    """Turn the failures of a run's files into errors that name it."""
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        kept = "; the finished ranges are kept, and the same command resumes" if action == "written" else ""
        raise ModsearchError(
            f"{folder}: the run cannot be {action}: {getattr(error, 'strerror', error)}{kept}"
        ) from None
    except (sqlite3.Error, zlib.error, zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
        raise ModsearchError(f"{folder}: the run is damaged, or is not one of modsearch's: {error}") from None


def run_folder(run: str | os.PathLike[str]) -> Path:
    """The folder that the user means."""
    if not str(run):
        raise ModsearchError("a run's folder needs a name")
    path = Path(os.path.expanduser(run))
    return path.parent if path.name == FILE_NAME else path


def check_format(database: sqlite3.Connection, folder: Path) -> bool:
    """Whether the file holds a run; False if it is still empty."""
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise ModsearchError(f"{folder}: the run has format {version}, and this release reads {FORMAT}; upgrade")
    if not version and database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        raise ModsearchError(f"{folder}: {FILE_NAME} is not a run of modsearch's")
    return bool(version)


def read_fact(database: sqlite3.Connection, name: str) -> Any:
    """One stored value, or None."""
    row = database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return row and codec.loads(row[0])


class RunWriter:
    """The one process that may add to a run. It refuses a run of another problem.

    The table `ranges` has every outcome by the hash of its job. Each search of the problem, by one ranking
    or another, has its own account among the `facts`, and its ranges in `counted`.
    """

    def __init__(self, folder: str | os.PathLike[str], problem: Problem, space: Space) -> None:
        self._folder, self._method = run_folder(folder), fingerprint.method_name(problem)
        self._question = _question(problem)
        self._search = fingerprint.search_name(self._question)
        self._reused: list[str] = []
        self._replayed = 0
        self._wrote = False
        with reporting(self._folder, "opened"):
            self._folder.mkdir(parents=True, exist_ok=True)
            # The system drops this lock when the process ends, however it ends.
            self._lock = open(self._folder / "writer.lock", "ab")  # noqa: SIM115
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._lock.close()
                raise ModsearchError(f"{folder}: another search is writing this run") from None
            self._database = sqlite3.connect(self._folder / FILE_NAME, timeout=60, isolation_level=None)
            try:
                self._adopt(problem.portable(), space)
            except BaseException:
                self.close()
                raise

    def _adopt(self, problem: Problem, space: Space) -> None:
        parts, database = fingerprint.problem_parts(problem, space.options), self._database
        if not check_format(database, self._folder):
            with self._transaction():
                for table in _TABLES:
                    database.execute(table)
                database.execute(f"PRAGMA user_version = {FORMAT}")
                stored = {name: getattr(problem, name) for name in _STORED_FIELDS}
                self._put(parts=parts, space=space.options, problem=stored, searches=[self._search])
                self._put_account(Summary(problem.size))
        elif read_fact(database, "parts") != parts and (changed := self._changes(problem, parts)):
            more = f" and {len(changed) - 6} more" if len(changed) > 6 else ""
            raise ModsearchError(
                f"{self._folder}: this run is of another problem; what changed: {', '.join(changed[:6])}{more}. "
                "Undo the change, or give --out a new folder"
            )
        self._names = {name for (name,) in database.execute("SELECT name FROM ranges")}
        account = read_fact(database, self._search)
        self._before: Summary = account["summary"] if account else Summary(problem.size)

    def _changes(self, problem: Problem, parts: dict[str, str]) -> list[str]:
        """The stored problem is hashed afresh, since the release that stored it may have had fewer fields."""
        stored = replace(problem, **read_fact(self._database, "problem"))
        return fingerprint.changes(fingerprint.problem_parts(stored, read_fact(self._database, "space")), parts)

    @property
    def replaying(self) -> bool:
        """Whether the search is still behind the stored one."""
        return len(self._reused) < len(self._names) and not self._wrote

    def name(self, job: Job) -> str:
        """The name of a job's outcome."""
        return fingerprint.job_name(self._method, job)

    def has(self, name: str) -> bool:
        """Whether that outcome is stored. Any thread may ask."""
        return name in self._names

    def reuse(self, name: str) -> Outcome:
        """A stored outcome, which now counts for this search."""
        with reporting(self._folder, "read"):
            (blob,) = self._database.execute("SELECT outcome FROM ranges WHERE name = ?", (name,)).fetchone()
            outcome = codec.outcome_from_bytes(blob)
        self._reused.append(name)
        self._replayed += outcome.examined
        return outcome

    def save(self, name: str, outcome: Outcome, summary: Summary) -> None:
        """Commit one range together with the account so far."""
        with self._transaction():
            self._database.execute("INSERT OR REPLACE INTO ranges VALUES (?, ?)", (name, codec.outcome_bytes(outcome)))
            self._count([name], summary)

    def finish(self, result: SearchResult) -> SearchResult:
        """Store the final account, and return the result with what it owes to the stored run."""
        summary = result.summary
        resumed = (
            summary.evaluated if self._replayed and not self._wrote else max(self._before.evaluated, self._replayed)
        )
        if self._wrote or (summary.checked >= self._before.checked and (summary.checked or result.complete)):
            closest = [[r.assembly.module_ids, r.base, r.metrics, r.goals, r.reason] for r in result.closest]
            with self._transaction():
                self._count([], summary, closest)
        return replace(result, summary=replace(summary, resumed=min(resumed, summary.evaluated)))

    def close(self) -> None:
        """Let another writer in."""
        self._database.close()
        self._lock.close()

    def _count(self, names: list[str], summary: Summary, closest: Any = ()) -> None:
        database, search = self._database, self._search
        if not self._wrote:
            database.execute("DELETE FROM counted WHERE search = ?", (search,))
            self._put(searches=[*(other for other in read_fact(database, "searches") if other != search), search])
        database.executemany("INSERT OR IGNORE INTO counted VALUES (?, ?)", [(search, n) for n in self._reused + names])
        self._put_account(summary, closest)
        self._reused, self._wrote = [], True

    def _put_account(self, summary: Summary, closest: Any = ()) -> None:
        self._put(**{self._search: {"question": self._question, "summary": summary, "closest": closest}})

    def _put(self, **facts: Any) -> None:
        rows = [(name, codec.dumps(value)) for name, value in facts.items()]
        self._database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with reporting(self._folder, "written"), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield


def _question(problem: Problem) -> dict[str, Any]:
    ranking = problem.ranking
    return {
        "names": ranking.names,
        "top": ranking.top,
        "pareto": ranking.pareto,
        "own": [[metric.name, metric.higher_is_better] for metric in ranking.own],
        "columns": ranking.columns,
        "lists_all": problem.lists_all,
        "method": fingerprint.method_name(problem),
    }
