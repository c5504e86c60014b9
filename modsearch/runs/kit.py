"""The stored run of a kit: the outcomes of all its searches by their jobs' hashes, and the kit as it last stood."""

import os
import sqlite3
from collections.abc import Sequence
from typing import Any

from modsearch.errors import ModsearchError
from modsearch.evaluation.outcome import Job, Outcome
from modsearch.evaluation.problem import Problem
from modsearch.kit.arms import Arm, kit_cost
from modsearch.kit.conclusion import Findings, Undone, conclude_kit
from modsearch.kit.searches import Search
from modsearch.metrics.ranking import make_ranking
from modsearch.results.kit import Kit
from modsearch.results.result import Summary
from modsearch.runs import fingerprint
from modsearch.runs.file import (
    KIT,
    check_format,
    closest_fact,
    closest_result,
    problem_fact,
    problem_fields,
    read_fact,
    reading,
    reporting,
)
from modsearch.runs.locked_file import LockedFile
from modsearch.runs.ranges import outcome_bytes, read_outcome
from modsearch.tasks.task import Task

_RANKING = make_ranking("to_buy", 1)
_QUESTION = {"own": ()}


class KitWriter(LockedFile):
    """The one process that may add to a kit's run. It refuses a run of other jobs than those of these `searches`."""

    def __init__(self, folder: str | os.PathLike[str], searches: Sequence[Search]) -> None:
        self._jobs = [(search.problem.portable(), search.numbered.space.options) for search in searches]
        self._reused, self._wrote = 0, False
        super().__init__(folder)

    def _adopt(self) -> None:
        if not check_format(self._database, self._folder):
            self._create(**{KIT: [{"problem": problem_fact(problem), "space": space} for problem, space in self._jobs]})
        elif (stored := read_fact(self._database, KIT)) is None:
            raise ModsearchError(f"{self._folder}: this is the run of a search, not of a kit; give --out a new folder")
        else:
            jobs = [(_problem(job["problem"]), job["space"]) for job in stored]
            self._refuse_if(fingerprint.changes(*(fingerprint.kit_parts(each) for each in (jobs, self._jobs))))

    def of(self, search: Search) -> "KitWriter":
        """The writer, for the jobs of this search from now on."""
        self._problem, self._method = search.problem, f"{search.name} {fingerprint.method_name(search.problem)}"
        return self

    @property
    def replaying(self) -> bool:
        """Whether the search is still behind the stored one."""
        return self._reused < len(self._names) and not self._wrote

    def name(self, job: Job) -> str:
        """The name of a job's outcome."""
        return fingerprint.job_name(self._method, job, _RANKING.columns_of(_RANKING.key_names))

    def reuse(self, name: str) -> Outcome:
        """A stored outcome."""
        self._reused += 1
        with reporting(self._folder, "read"):
            return read_outcome(self._range(name), self._problem, _QUESTION)

    def save(self, name: str, outcome: Outcome, summary: Summary) -> None:
        """Commit one range. A kit has no use for the `summary`."""
        with self._transaction():
            self._put_range(name, outcome_bytes(outcome, _RANKING))
        self._wrote = True

    def finish(self, found: Findings) -> None:
        """Store the kit, unless the stored one has got further."""
        arms = {job: arm for job, arm in enumerate(found.jobs) if isinstance(arm, Arm)}
        merit = [len(arms), found.complete, -kit_cost(arms, found.tasks[0].owned), found.bound or 0.0]
        with self._transaction():
            if (stored := read_fact(self._database, "findings")) and list(stored["merit"]) > merit:
                return
            jobs = [self._fact(f"arm {number}", job, found.tasks[number]) for number, job in enumerate(found.jobs)]
            single = found.single and self._fact("single arm", found.single, found.tasks[0])
            warnings = [task.warnings for task in found.tasks]
            facts = found._asdict() | {"jobs": jobs, "single": single, "tasks": None, "warnings": warnings}
            self._put(findings=facts | {"merit": merit})

    def _fact(self, name: str, job: Arm | Undone, task: Task) -> dict[str, Any]:
        if isinstance(job, Arm):
            none = job.finds.rows[:0]
            self._put_range(name, outcome_bytes(Outcome(job.finds, none, none, none, 1), _RANKING))
            return {"range": name, "problem": problem_fact(job.problem.portable())}
        if job.closest is None:
            return {"reason": job.reason}
        arm = job.closest.assembly
        problem = Problem(
            task, tuple(dict.fromkeys(arm.modules)), _RANKING, arm.ignore_collisions, arm.database_name, 0
        )
        return {"reason": job.reason, "problem": problem_fact(problem.portable()), "closest": closest_fact(job.closest)}


def is_kit(run: str | os.PathLike[str]) -> bool:
    """Whether a stored run is that of a kit."""
    with reading(run) as database:
        return database.execute("SELECT 1 FROM facts WHERE name = ?", (KIT,)).fetchone() is not None


def load_kit(run: str | os.PathLike[str]) -> Kit:
    """The kit that is stored in a folder.

    Args:
        run: The folder that `find_kit` was given as `out`.

    Returns:
        The kit as it stood when its search ended, or was stopped.
    """
    with reading(run) as database:
        if (jobs := read_fact(database, KIT)) is None:
            raise ModsearchError(f"{run}: this is the run of a search, not of a kit; `load_run` reads it")
        if (facts := read_fact(database, "findings")) is None:
            raise ModsearchError(f"{run}: the search has stored no kit yet; the same command resumes it")
        tasks = (job["problem"]["task"].warned(own) for job, own in zip(jobs, facts["warnings"], strict=True))
        single = facts["single"] and _job(database, facts["single"])
        found = Findings(
            tuple(tasks), tuple(_job(database, fact) for fact in facts["jobs"]), facts["bound"], facts["complete"],
            facts["single_summary"], single,
        )  # fmt: skip
    return conclude_kit(found)


def _problem(fact: dict[str, Any]) -> Problem:
    return Problem(ranking=_RANKING, **problem_fields(fact))


def _job(database: sqlite3.Connection, fact: dict[str, Any]) -> Any:
    if "range" not in fact:
        return Undone(
            fact["reason"], closest_result(_problem(fact["problem"]), fact["closest"]) if "closest" in fact else None
        )
    (blob,) = database.execute("SELECT outcome FROM ranges WHERE name = ?", (fact["range"],)).fetchone()
    return Arm(problem := _problem(fact["problem"]), read_outcome(blob, problem, _QUESTION).finds)
