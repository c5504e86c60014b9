"""The members of ranges that a stored run names. Each is a fact of its own, under its entry in a row."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace

from modsearch.evaluation.problem import AdjustedTask, Problem
from modsearch.robot.module import Module
from modsearch.runs import codec
from modsearch.runs.file import task_prefix
from modsearch.tasks.overrides import stored_modules

_PREFIX = "member "


def member_entries(database: sqlite3.Connection) -> set[int]:
    """Those that are stored."""
    names = database.execute("SELECT name FROM facts WHERE name LIKE ?", (f"{_PREFIX}%",))
    return {int(name.removeprefix(_PREFIX)) for (name,) in names}


def member_facts(problem: Problem, entries: Iterable[int]) -> dict[str, Module]:
    """What to store for these."""
    return {
        f"{task_prefix(task)}{_PREFIX}{entry}": each.numbering.module(entry)
        for entry in entries
        for task, each in enumerate(problem.each)
    }


def with_members(database: sqlite3.Connection, problem: Problem) -> Problem:
    """The stored `problem` with all that are stored."""
    first, *others = (
        AdjustedTask(each.task, each.modules, _members(database, each, task_prefix(task) + _PREFIX))
        for task, each in enumerate(problem.each)
    )
    return replace(problem, members=first.members, others=tuple(others))


def _members(database: sqlite3.Connection, problem: Problem, prefix: str) -> dict[int, Module]:
    facts = database.execute("SELECT name, value FROM facts WHERE name LIKE ?", (f"{prefix}%",)).fetchall()
    modules = stored_modules(problem.task, [*(codec.loads(value) for _, value in facts), *problem.modules])
    return {int(name.removeprefix(prefix)): module for (name, _), module in zip(facts, modules, strict=False)}
