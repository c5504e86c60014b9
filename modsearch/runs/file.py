"""The SQLite file of a stored run: its format, its errors, and the facts in it. See docs/runs.md."""

import os
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from modsearch.errors import ModsearchError
from modsearch.evaluation.problem import AdjustedTask, Problem
from modsearch.metrics.registry import SUMS
from modsearch.results.jobs import for_all_jobs
from modsearch.results.result import Result, Summary
from modsearch.runs import codec

FORMAT = 2
FILE_NAME = "run.sqlite"
# The fact that has the jobs of a kit, and that the run of a search lacks.
KIT = "kit"
_STORED_FIELDS = ("task", "modules", "rule", "database_name", "joints", "size", "seed")
_FORMAT_1_VERSIONS = {"verdicts": 1, "schedule": 1}


class Account(NamedTuple):
    """One search of a run's problem."""

    question: dict[str, Any]  # its ranking, and a hash of the method
    summary: Summary
    closest: Any  # the fields of the arms that came nearest
    versions: dict[str, int]  # of the verdicts and the schedule, in the release that made it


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


@contextmanager
def reading(run: str | os.PathLike[str]) -> Iterator[sqlite3.Connection]:
    """The file of a stored run, within a transaction."""
    folder = run_folder(run)
    if not (folder / FILE_NAME).is_file():
        raise ModsearchError(f"{run}: no stored run; `modsearch search TASK --out {run}` makes one")
    with reporting(folder, "read"), closing(sqlite3.connect(folder / FILE_NAME, timeout=60)) as database:
        database.execute("BEGIN")
        if not check_format(database, folder):
            raise ModsearchError(f"{run}: the search has stored nothing yet")
        yield database


def read_fact(database: sqlite3.Connection, name: str) -> Any:
    """One stored value, or None."""
    row = database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return row and codec.loads(row[0])


def task_prefix(task: int) -> str:
    """What comes before the names of the things that are stored for each task, by its number from 0."""
    return f"task {task + 1} " * bool(task)


def problem_fact(problem: Problem) -> dict[str, Any]:
    """What a run keeps of a portable problem."""
    others = [{"task": other.task, "modules": other.modules} for other in problem.others]
    return {name: getattr(problem, name) for name in _STORED_FIELDS} | ({"others": others} if others else {})


def problem_fields(fact: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Problem`, from its stored `problem_fact`."""
    return fact | {"others": tuple(AdjustedTask(**other, members={}) for other in fact.get("others", ()))}


def closest_fact(result: Result) -> list[Any]:
    """What a run keeps of an arm that came close: its ids, and its fields in each task."""
    each = [[job.base, job.metrics, job.goals, job.reason] for job in result.jobs or (result,)]
    return [result.assembly.module_ids, *each[0], *each[1:]]


def closest_result(problem: Problem, fact: Sequence[Any]) -> Result:
    """The inverse of `closest_fact`."""
    numbers = {module.id: number for number, module in (*enumerate(problem.modules), *problem.members.items())}
    row, fields = [numbers[id_] for id_ in fact[0]], [fact[1:5], *fact[5:]]
    jobs = [Result(each.assembly(row), *own) for each, own in zip(problem.each, fields, strict=True)]
    return for_all_jobs(problem.tasks, jobs, problem.ranking) if problem.others else jobs[0]


def read_accounts(database: sqlite3.Connection) -> dict[str, Account]:
    """Each search by its name, the latest first."""
    accounts = {}
    for name in reversed(read_fact(database, "searches")):
        fields = read_fact(database, name)
        accounts[name] = Account(**fields) if "versions" in fields else _from_format_1(**fields)
    return accounts


def cuts_rest_on_postures(question: dict[str, Any]) -> bool:
    """Whether a search's cuts by rank are no proofs. Format 1 called them all proven."""
    return not set(question["names"][: None if question["pareto"] else 1]) <= set(SUMS)


def _from_format_1(question: dict[str, Any], summary: Summary, closest: Any) -> Account:
    if cuts_rest_on_postures(question):
        count = sum(r.assemblies for r in summary.rejections if r.reason == "ranking")
        rejections = tuple(r._replace(proven=False) if r.reason == "ranking" else r for r in summary.rejections)
        summary = replace(
            summary, checked=summary.checked + count, ruled_out=summary.ruled_out - count, rejections=rejections
        )
    return Account(question, summary, closest, _FORMAT_1_VERSIONS)
