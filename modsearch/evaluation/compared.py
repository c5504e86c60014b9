"""Arms that a search scores beside its ranking."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from modsearch.errors import ModsearchError
from modsearch.evaluation.single_arm import evaluate
from modsearch.results.result import Result
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database
from modsearch.tasks.task import Task


def compared_results(
    arms: Any, tasks: Sequence[Task], database: Database, rank_by: Any, seed: int
) -> tuple[Result, ...]:
    """Judge `arms`, as `search` takes them in `compare`. Ids are those of `database`."""
    results = []
    for number, (name, arm) in enumerate(_named(arms, database), 1):
        try:
            assembly = _assembly(arm, database)
            result = evaluate(assembly, tasks, rank_by=rank_by, seed=seed)
        except ModsearchError as error:
            raise ModsearchError(f"compared arm {number}: {error}") from None
        if name is None and isinstance(arm, str | os.PathLike) and not _are_ids(str(arm).split(","), database):
            name = os.fspath(arm)
        foreign = assembly.database_name if assembly.database_name != database.name else None
        results.append(replace(result, name=name or foreign or f"compared {number}"))
    return tuple(results)


def _named(arms: Any, database: Database) -> list[tuple[str | None, Any]]:
    if isinstance(arms, Mapping):
        return [(str(name), arm) for name, arm in arms.items()]
    if isinstance(arms, Assembly | str | os.PathLike) or not isinstance(arms, Iterable):
        return [] if arms is None else [(None, arms)]
    arms = list(arms)
    return [(None, arms)] if len(arms) > 1 and _are_ids(arms, database) else [(None, arm) for arm in arms]


def _are_ids(words: list[Any], database: Database) -> bool:
    return all(isinstance(word, str) and word.strip() in database for word in words)


def _assembly(arm: Any, database: Database) -> Assembly:
    if isinstance(arm, Assembly):
        return arm
    if isinstance(arm, list | tuple):
        return database.assemble(arm)
    if not isinstance(arm, str | os.PathLike):
        raise ModsearchError(f"an arm is an Assembly, its modules' ids or a file, not {type(arm).__name__}")
    if isinstance(arm, str) and "," in arm and not os.path.isfile(arm):
        return database.assemble(id_.strip() for id_ in arm.split(","))
    if os.fspath(arm).lower().endswith(".hrdf"):
        from modsearch.formats.hrdf.reader import load_hrdf

        return load_hrdf(os.fspath(arm))
    from modsearch.formats.load_arm import load_fixed_arm

    return load_fixed_arm(os.fspath(arm))
