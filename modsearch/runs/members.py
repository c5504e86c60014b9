"""The members of ranges that a stored run names. Each is a fact of its own, under its entry in a row."""

import sqlite3
from collections.abc import Iterable

from modsearch.evaluation.problem import Problem
from modsearch.robot.module import Module
from modsearch.runs import codec
from modsearch.tasks.overrides import stored_modules

_PREFIX = "member "


def member_entries(database: sqlite3.Connection) -> set[int]:
    """Those that are stored."""
    names = database.execute("SELECT name FROM facts WHERE name LIKE ?", (f"{_PREFIX}%",))
    return {int(name.removeprefix(_PREFIX)) for (name,) in names}


def member_facts(problem: Problem, entries: Iterable[int]) -> dict[str, Module]:
    """What to store for these."""
    return {f"{_PREFIX}{entry}": problem.numbering.module(entry) for entry in entries}


def read_members(database: sqlite3.Connection, problem: Problem) -> dict[int, Module]:
    """All that are stored, for the stored `problem`."""
    facts = database.execute("SELECT name, value FROM facts WHERE name LIKE ?", (f"{_PREFIX}%",)).fetchall()
    modules = stored_modules(problem.task, [*(codec.loads(value) for _, value in facts), *problem.modules])
    return {int(name.removeprefix(_PREFIX)): module for (name, _), module in zip(facts, modules, strict=False)}
