"""Adding to a stored run: each finished range is committed together with the account so far."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Any

from modsearch.errors import ModsearchError, ModsearchWarning, warn
from modsearch.evaluation.outcome import NO_GOAL, Counts, Job, Outcome
from modsearch.evaluation.problem import AdjustedTask, Problem
from modsearch.evaluation.version import verdicts_version
from modsearch.formats.load_database import builtin_names
from modsearch.results.result import Result, Summary
from modsearch.robot.module import Module
from modsearch.runs import fingerprint
from modsearch.runs.file import (
    FILE_NAME,
    KIT,
    Account,
    check_format,
    closest_fact,
    problem_fact,
    problem_fields,
    read_accounts,
    read_fact,
    reporting,
)
from modsearch.runs.locked_file import LockedFile
from modsearch.runs.members import member_entries, member_facts
from modsearch.runs.ranges import outcome_bytes, read_outcome
from modsearch.space.space import Space
from modsearch.strategy.schedule import schedule_version
from modsearch.strategy.tally import PROVEN


class RunWriter(LockedFile):
    """The one process that may add to a run. It refuses a run of another problem.

    Each search of the problem, by one ranking or another, has its own account among the `facts`, and its ranges in
    `counted`.
    """

    def __init__(self, folder: str | os.PathLike[str], problem: Problem, space: Space, *, budgeted: bool) -> None:
        self._versions = {"verdicts": verdicts_version(problem), "schedule": schedule_version(problem)}
        # A budget changes the order of the work.
        self._question: dict[str, Any] = _question(problem) | ({"budgeted": True} if budgeted else {})
        self._space, self._problem, self._method = space, problem, fingerprint.method_name(problem)
        self._reused: list[str] = []
        self._replayed: Counts = Counter()
        self._wrote = self._searched = False
        super().__init__(folder)

    def _adopt(self) -> None:
        problem, space = self._problem.portable(), self._space
        parts, database = fingerprint.problem_parts(problem, space.options), self._database
        self._search = fingerprint.search_name(self._question | self._versions)
        if not check_format(database, self._folder):
            account = self._account(Summary(problem.size))
            self._create(
                parts=parts, space=space.options, problem=problem_fact(problem), searches=[self._search], **account
            )
        elif read_fact(database, KIT) is not None:
            raise ModsearchError(f"{self._folder}: this is the run of a kit, not of a search; give --out a new folder")
        elif read_fact(database, "parts") != parts and (changed := self._changes(problem, parts)):
            if self._changed_by_a_release(problem, changed):
                self._set_aside()
                self._adopt()
                return
            self._refuse_if(changed)
        self._members = member_entries(database)
        self._renew_purchases(problem)
        self._before, self._unused = Summary(problem.size), set[str]()
        self._find_earlier_search(read_accounts(database))

    def _renew_purchases(self, problem: Problem) -> None:
        """Part numbers and the like decide no verdict, but an order from the run must have the present ones."""
        stored = self._stored(problem)
        if any(old.purchase != new.purchase for old, new in zip(stored.modules, problem.modules, strict=True)):
            first, *others = (
                AdjustedTask(each.task, tuple(map(_with_purchase, each.modules, problem.modules)), {})
                for each in stored.each
            )
            fact = problem_fact(replace(stored, modules=first.modules, others=tuple(others)))
            with self._transaction():
                self._put(problem=fact, **member_facts(problem, self._members))

    def _stored(self, problem: Problem) -> Problem:
        return replace(problem, **problem_fields(read_fact(self._database, "problem")))

    def _find_earlier_search(self, accounts: dict[str, Account]) -> None:
        """Go on with the account of the same search. If another release made it, leave it as it is, and say so."""
        outdated = False
        for name, account in accounts.items():
            keys = {*self._question, *account.question} - {"columns"}
            differs = {key for key in keys if account.question.get(key) != self._question.get(key)}
            if "method" not in differs:
                self._question["columns"] = account.question["columns"]
            if not differs and account.versions == self._versions:
                self._search, self._before = name, account.summary
                counted = self._database.execute("SELECT name FROM counted WHERE search = ?", (name,))
                self._unused = {name for (name,) in counted}
                return
            outdated |= differs <= {"method"} and account.versions != self._versions
        if outdated:
            warn(
                f"{self._folder}: the release that stored this run judged arms, or divided the work, in another way. "
                "Its results are kept, but modsearch searches again"
            )

    def _changes(self, problem: Problem, parts: dict[str, str]) -> list[str]:
        """The stored problem is hashed afresh, since the release that stored it may have had fewer fields."""
        stored = fingerprint.problem_parts(self._stored(problem), read_fact(self._database, "space"))
        return fingerprint.changes(stored, parts)

    def _changed_by_a_release(self, problem: Problem, changed: list[str]) -> bool:
        """Whether only the modules differ, since a built-in database or the way of overriding was corrected."""
        stored = self._stored(problem)
        before, now = ([(task.overrides, task.joint_stiffness) for task in each.tasks] for each in (stored, problem))
        alike = before == now
        alike &= [module.id for module in stored.modules] == [module.id for module in problem.modules]
        if not alike or not all(name.startswith(("module ", "the rule")) for name in changed):
            return False
        if stored.database_name == problem.database_name in builtin_names():
            return True
        with warnings.catch_warnings(action="ignore", category=ModsearchWarning):
            modules = self._problem.task.adjust_modules(stored.modules, frozenset())
        options = read_fact(self._database, "space")
        redone = fingerprint.problem_parts(replace(stored, modules=modules), options)
        return redone == fingerprint.problem_parts(problem, options)

    def _set_aside(self) -> None:
        kept = next(folder for number in count(1) if not (folder := self._folder / f"earlier-{number}").exists())
        self._database.close()
        kept.mkdir()
        (self._folder / FILE_NAME).rename(kept / FILE_NAME)
        self._database = self._connect()
        warn(
            f"{self._folder}: this release has corrected figures of the run's modules, so modsearch searches again. "
            f"The earlier run is kept in {kept}"
        )

    @property
    def replaying(self) -> bool:
        """Whether the search is still behind the stored one."""
        return len(self._reused) < len(self._names) and not self._wrote

    def name(self, job: Job) -> str:
        """The name of a job's outcome."""
        ranking = self._problem.ranking
        stored = ranking.columns_of(name for name in self._question["columns"] if name in ranking.columns)
        return fingerprint.job_name(self._method, job, stored)

    def reuse(self, name: str) -> Outcome:
        """A stored outcome, which now counts for this search."""
        with reporting(self._folder, "read"):
            outcome = read_outcome(self._range(name), self._problem, self._question)
        self._reused.append(name)
        self._unused.discard(name)
        self._replayed.update(outcome.rejections + Counter({("feasible", NO_GOAL): outcome.feasible}))
        return outcome

    def save(self, name: str, outcome: Outcome, summary: Summary) -> None:
        """Commit one range together with the account so far."""
        with self._transaction():
            self._put_range(name, outcome_bytes(outcome, self._problem.ranking))
            rows = outcome.finds.rows
            self._put_members(rows[self._problem.numbering.is_range(rows)].tolist())
            self._count([name], summary)
        self._searched = True

    def finish(self, summary: Summary, closest: tuple[Result, ...]) -> Summary:
        """Store the final account, and return it with the number of verdicts that came from the stored run."""
        complete = not summary.not_visited
        if self._wrote or complete or summary.checked >= max(self._before.checked, 1):
            arms = [closest_fact(result) for result in closest]
            with self._transaction():
                named = {id_ for r in closest for id_ in r.assembly.module_ids} - {m.id for m in self._problem.modules}
                self._put_members(map(self._problem.numbering.entry_of, named))
                self._count([], summary, arms)
        if self._unused and self._searched and complete:
            warn(f"{self._folder}: not all stored ranges fit this search, so it searched again")
        return replace(summary, resumed=min(self._resumed(summary), summary.evaluated))

    def _resumed(self, summary: Summary) -> int:
        """Where `evaluated` counts the verdicts of bounds too, those that go with the reused ranges count here."""
        if self._replayed.total() and not self._searched:
            return summary.evaluated
        best_first = summary.evaluated == summary.checked
        reused = sum(arms for (why, _), arms in self._replayed.items() if not (best_first and why in PROVEN))
        return reused if self._unused else max(reused, self._before.evaluated)

    def _count(self, names: list[str], summary: Summary, closest: Any = ()) -> None:
        database, search = self._database, self._search
        if not self._wrote:
            database.execute("DELETE FROM counted WHERE search = ?", (search,))
            self._put(searches=[*(other for other in read_fact(database, "searches") if other != search), search])
        database.executemany("INSERT OR IGNORE INTO counted VALUES (?, ?)", [(search, n) for n in self._reused + names])
        self._put(**self._account(summary, closest))
        self._reused, self._wrote = [], True

    def _put_members(self, entries: Iterable[int]) -> None:
        new = set(entries) - self._members
        self._put(**member_facts(self._problem, new))
        self._members |= new

    def _account(self, summary: Summary, closest: Any = ()) -> dict[str, Any]:
        return {self._search: Account(self._question, summary, closest, self._versions)._asdict()}


def _with_purchase(old: Module, new: Module) -> Module:
    return replace(old, purchase=new.purchase)


def _question(problem: Problem) -> dict[str, Any]:
    ranking = problem.ranking
    return {
        "names": ranking.names,
        "top": ranking.top,
        "pareto": ranking.pareto,
        "own": tuple((metric.name, metric.higher_is_better) for metric in ranking.own),
        "columns": ranking.columns,  # of the ranges that do not name their own
        "lists_all": problem.lists_all,
        "method": fingerprint.method_name(problem),
    } | ({"distinct": True} if ranking.distinct else {})
