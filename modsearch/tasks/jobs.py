"""Several tasks for the same modules. Users call each a job."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modsearch.errors import ModsearchError, expect
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.owned import most_of_each
from modsearch.robot.stand_in import kinematics_of
from modsearch.tasks.task import Goal, Task

MAX_JOBS = 32


def check_task(task: Task) -> None:
    """Refuse what is not a task."""
    expect(task, Task, "the task", "a Task from load_task or make_task")
    for goal in task.goals:
        expect(goal, Goal, "a goal", "made by make_task, which takes goals as dicts")


def as_jobs(tasks: Task | Sequence[Task]) -> tuple[Task, ...]:
    """One task or several, checked. Each has a name of its own, and owns what any of them does."""
    jobs: Any = tuple(tasks) if isinstance(tasks, list | tuple) else (tasks,)
    if not 1 <= len(jobs) <= MAX_JOBS:
        raise ModsearchError(f"give from 1 to {MAX_JOBS} tasks, not {len(jobs):,}")
    for task in jobs:
        check_task(task)
    if len(jobs) == 1:
        return tuple(jobs)
    named, taken, owned = [], Counter[str](), most_of_each(task.owned for task in jobs)
    for task in jobs:
        name = stem = task.name or "task"
        while name in taken:
            taken[stem] += 1
            name = f"{stem} {taken[stem]}"
        taken[name] = 1
        named.append(replace(task, name=name, owned=owned))
    _check_databases([task for task in named if task.database is not None])
    return tuple(named)


def job_number(names: Sequence[str], job: str | int) -> int:
    """The place, from 0, of the job that has this name, or else this number from 1."""
    if job in names:
        return names.index(job)
    if str(job).isdecimal() and len(str(job)) < 9 and 1 <= int(job) <= len(names):
        return int(job) - 1
    raise ModsearchError(f"there is no job '{job}'; choose one of {', '.join(names)}, or give its number from 1")


def goal_of_job(job: str, goal: str | None) -> str:
    """What a goal is called among those of several jobs. Without one, it is the job as a whole."""
    return job if goal is None else f"{job}/{goal}"


def _check_databases(tasks: list[Task]) -> None:
    for task in tasks[1:]:
        first, other = tasks[0].database, task.database
        if first is not None and other is not None and (difference := _difference(first, other)):
            raise ModsearchError(
                f"the tasks are on different databases: '{tasks[0].name}' on '{first.name}', and '{task.name}' on "
                f"'{other.name}' ({difference}); give them the same `modules`, or one for all with --db"
            )


def _difference(first: Database, second: Database) -> str | None:
    """Two readings of one file do not differ, and nor do subsets of one database."""
    if first is second:
        return None
    if not (first.left_out or second.left_out):
        for id_ in sorted(first.by_id.keys() ^ second.by_id.keys())[:1]:
            return f"only one has the module '{id_}'"
    elif first.name != second.name:
        return "their names differ"
    shared = (id_ for id_ in first.by_id if id_ in second.by_id)
    return next((f"the module '{id_}' differs" for id_ in shared if _marks(first[id_]) != _marks(second[id_])), None)


def _marks(module: Module) -> tuple[Any, ...]:
    drives = [(joint.peak_torque, joint.continuous_torque, joint.stiffness) for joint in module.joints]
    return module.part, module.cost, module.mass, module.inlet.plug, module.outlet.plug, drives, kinematics_of(module)
