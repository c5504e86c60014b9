"""Hashes that tell whether a stored run belongs to a search, and what has changed if not."""

import dataclasses
import hashlib
import inspect
import json
import sys
from collections.abc import Sequence
from typing import Any

from modsearch.evaluation.outcome import Job
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.version import verdicts_version
from modsearch.metrics.custom import Metric
from modsearch.metrics.registry import ON_REQUEST
from modsearch.robot.module import NO_PURCHASE, Module
from modsearch.runs.codec import encode
from modsearch.space.options import SpaceOptions

# These decide no verdict, or are hashed where they take effect.
_APART = {"name", "goals", "obstacles", "database", "space_options", "overrides", "joint_stiffness", "rank_by"}
_APART |= {"distinct", "time_limit", "gap", "may_touch", "warnings"}
_TASK_KEYS = {"bases": "base", "base_regions": "base region", "stops": "order of the motion", "owned": "owned parts"}


def problem_parts(problem: Problem, options: SpaceOptions) -> dict[str, str]:
    """A hash of each part of a portable problem, meshes included, by the words that name the part."""
    slots = options.slots and [sorted(set(slot), key=str) for slot in options.slots]
    parts: dict[str, Any] = {
        "the space": (options.rules, slots, options.stock, *filter(None, [options.max_modules])),
        "the seed": problem.seed,
        "the rule for self-collision": problem.rule,
        "the number of tasks": len(problem.tasks),
    }
    for number, each in enumerate(problem.each, 1):
        parts |= {name + f" in task {number}" * (number > 1): value for name, value in _task_parts(each).items()}
    return {name: _digest(_rounded(encode(value))) for name, value in parts.items()}


def kit_parts(jobs: Sequence[tuple[Problem, SpaceOptions]]) -> dict[str, str]:
    """The same for the jobs of a kit."""
    parts = {"the number of tasks": str(len(jobs))}
    for number, job in enumerate(jobs, 1):
        parts |= {f"{name} in task {number}": value for name, value in problem_parts(*job).items()}
    return parts


def _task_parts(problem: Problem) -> dict[str, Any]:
    task = problem.task
    parts: dict[str, Any] = {
        "the order of the goals": [goal.name for goal in task.goals],
        **{f"module '{m.id}'": _without_labels(m) for m in problem.modules},
    }
    for field in dataclasses.fields(task):
        if field.name not in (*_APART, "files"):
            parts[f"the task's {_TASK_KEYS.get(field.name, field.name)}"] = getattr(task, field.name)
    for number, obstacle in enumerate(task.obstacles, 1):
        parts[f"obstacle {number} ('{obstacle.name}')"] = obstacle
    for goal in task.goals:
        for field in dataclasses.fields(goal):
            words = {"targets": "pose or tolerance", "wrench": "force"}.get(field.name, field.name)
            parts[f"the {words} of goal '{goal.name}'"] = getattr(goal, field.name)
    return parts


def _without_labels(module: Module) -> Module:
    return dataclasses.replace(module, name="", source="", origin=None, purchase=NO_PURCHASE)


def changes(stored: dict[str, str], present: dict[str, str]) -> list[str]:
    """The parts that differ. A part that only one side has counts if it is a module or an obstacle."""
    either = dict.fromkeys([*stored, *present])
    named = [n for n in either if (n in stored and n in present) or n.startswith(("module", "obstacle"))]
    return [name for name in named if stored.get(name) != present.get(name)]


def search_name(question: dict[str, Any]) -> str:
    """The name of one of a run's searches."""
    return _digest(question)[:16]


def method_name(problem: Problem) -> str:
    """A hash of all that, beside the problem and the job, decides an outcome."""
    ranking = problem.ranking
    # Without a cutoff, the ranking matters only through the postures that it prefers.
    cutoff = None if problem.lists_all else [ranking.names, ranking.top, ranking.pareto]
    choices = (
        ranking.names if any(t.motion or t.chooses_base for t in problem.tasks) else [ranking.best, ranking.rivals]
    )
    method: list[Any] = [problem.reference, cutoff, choices, [_metric_text(metric) for metric in ranking.own]]
    # Only what differs from the first release is added, so that its runs keep their names.
    version = verdicts_version(problem)
    method += [version] * (version > 1) + ["confirm each"] * problem.confirm_each + ["sifts"] * problem.sifts
    method += [name for name in ON_REQUEST if name in ranking.built_in]
    method += ["distinct"] * (ranking.distinct and not problem.lists_all)
    return _digest(method)


def job_name(method: str, job: Job, columns: list[int]) -> str:
    """The name of a job's outcome in a stored run. Only these `columns` count, so that a new metric changes none."""
    digest = hashlib.sha256(f"{method} {job.misses} {job.every_goal}".encode())
    digest.update(job.rows.tobytes())
    digest.update(job.cutoff.tobytes() + b"screen only" * job.screen_only + b"defers" * job.defers)
    digest.update(b"" if job.glance is None else repr(job.glance).encode())
    digest.update(b"" if job.levels is None else b"levels %d" % job.levels)
    digest.update(b"" if job.band is None else repr(job.band.high).encode())
    digest.update(b"" if job.found is None else job.found[:, columns].tobytes())
    digest.update(b"" if job.held is None else b"held" + job.held[:, columns].tobytes())
    return digest.hexdigest()[:32]


def _metric_text(metric: Metric) -> list[Any]:
    """A user's metric as the text of its files and the plain values that it holds, so that an edit is noticed."""
    from cloudpickle import list_registry_pickle_by_value

    function: Any = getattr(metric.function, "func", metric.function)
    code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)
    try:
        source = "".join(inspect.findsource(code)[0]) if code else ""
    except OSError:
        source = ""
    held = [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    held += [getattr(function, "__globals__", {}).get(name) for name in (code.co_names if code else ())]
    held += [getattr(metric.function, name, None) for name in ("args", "keywords", "__defaults__", "__dict__")]
    neighbours = [inspect.getsource(sys.modules[name]) for name in sorted(list_registry_pickle_by_value())]
    values = [text for text in map(repr, [*held, *(code.co_consts if code else ())]) if " at 0x" not in text]
    return [metric.name, metric.higher_is_better, source, code and code.co_code.hex(), values, neighbours]


def _rounded(data: Any) -> Any:
    """JSON data without the last digits, in which two machines that read one file may differ."""
    if isinstance(data, dict):
        return {key: _rounded(item) for key, item in data.items()}
    if isinstance(data, list):
        return [_rounded(item) for item in data]
    return round(float(data), 11) + 0.0 if isinstance(data, int | float) and abs(data) < 2**53 else data


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
