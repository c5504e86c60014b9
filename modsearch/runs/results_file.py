"""Reading an arm back from the JSON that a search or a kit printed. That names its task, and does not hold it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.text import read_text
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.results.result import FORMAT, GoalResult, Result, Trajectory
from modsearch.robot.assembly import Assembly
from modsearch.robot.owned import Owned
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Task

# A list of all feasible arms is far longer than any input.
_MOST_BYTES = 2_000_000_000


class Listed(NamedTuple):
    """One arm of a results file. `task` and `db` are what the search read, if the file says."""

    ids: list[str]
    base: Array
    figures: tuple[float, float]  # mass and cost
    goals: tuple[GoalResult, ...]
    trajectory: Trajectory | None
    ranked_by: list[str]
    complete: bool
    task: str | None
    db: str | None
    collisions: bool | None


def read_results(path: Path) -> dict[str, Any] | None:
    """The data of a results file, or None if `path` is something else."""
    if not path.is_file() or path.suffix.lower() in (".yaml", ".yml"):
        return None
    text = read_text(path, limit=_MOST_BYTES)
    if not (text.lstrip().startswith("{") and any(key in text[:100_000] for key in ('"space_size"', '"undone"'))):
        return None
    with _reporting(path):
        data = json.loads(text)
        if data["format"] > FORMAT:
            raise ModsearchError(f"{path}: has format {data['format']}, and this release reads {FORMAT}; upgrade")
    return dict(data)


def check_rank(source: object, rank: int, count: int) -> None:
    """Refuse a rank that a list of `count` arms lacks."""
    if not 1 <= rank <= count:
        has = f"choose from 1 to {count}" if count else "the search found no feasible arm"
        raise ModsearchError(f"{source}: there is no rank {rank}; {has}")


def job_names(path: Path, data: dict[str, Any]) -> tuple[list[str], list[str] | None]:
    """Those of all the tasks, and for a kit those of the ones that have an arm."""
    with _reporting(path):
        names = [str(task["task"]) for task in data.get("tasks") or [data]]
        return names, [name for name in names if name not in data["undone"]] if "undone" in data else None


def listed_owned(path: Path, data: dict[str, Any]) -> Owned:
    """What a kit did not have to buy."""
    with _reporting(path):
        return tuple((str(part), int(count)) for part, count in data["owned"].items())


def listed_arm(path: Path, data: dict[str, Any], rank: int, job: int = 0) -> Listed:
    """The arm of that rank, from 1, in the job of that number, from 0. A kit has one arm a job, and no ranks."""
    with _reporting(path):
        if "undone" in data:
            arm, data = data["arms"][job], data | {"rank_by": ["to_buy"]}
        else:
            # Someone may have filtered the list.
            ranks = [arm["rank"] for arm in data["results"]]
            check_rank(path, rank, max(ranks, default=0))
            if rank not in ranks:
                raise ModsearchError(f"{path}: rank {rank} was taken out of the list")
            arm = data["results"][ranks.index(rank)]
            arm = {"modules": arm["modules"], **arm["jobs"][job]} if "tasks" in data else arm
        source = (data["tasks"][job] if "tasks" in data else data).get("source") or {}
        goals = tuple(
            GoalResult(
                goal["name"],
                _numbers(goal["q"], 1),
                _numbers(goal["torque"], 1),
                path=_numbers(goal["path"], 2) if "path" in goal else None,
                pose=_pose(goal["pose"]) if "pose" in goal else None,
            )
            for goal in arm["goals"]
        )
        motion = arm.get("trajectory") and Trajectory(*map(_numbers, map(arm["trajectory"].get, "tq"), (1, 2)))
        return Listed(
            [str(id_) for id_ in arm["modules"]],
            _pose(arm["base"]),
            (float(arm["mass"]), float(arm["cost"])),
            goals,
            motion or None,
            [str(name) for name in data.get("rank_by") or data["pareto"]],
            bool(data["complete"]),
            _located(source.get("task"), path),
            _located(source.get("db"), path),
            source.get("collisions"),
        )


def listed_result(listed: Listed, arm: Assembly, task: Task) -> Result | None:
    """The file's postures and motion as a result without metrics, if they still hold for this task and its arm."""
    from modsearch.collision.scene import Cell, Scene
    from modsearch.reference.statics import measure_task

    if [found.name for found in listed.goals] != [goal.name for goal in task.goals]:
        return None
    shapes = [
        (np.asarray(found.q).shape, np.asarray(found.torque).shape, _postures(found).shape) for found in listed.goals
    ]
    if shapes != [((arm.dof,), (arm.dof,), (len(goal.targets), arm.dof)) for goal in task.goals]:
        return None
    scene = Scene(arm, Cell.of(task), listed.base) if task.collisions else None
    for goal, found in zip(task.goals, listed.goals, strict=True):
        postures = _postures(found)
        # A region's postures are at its worst pose, which no target states.
        tried = replace(goal, targets=(Target(goal.targets[0].pose, ()),) * len(postures)) if goal.region else goal
        (statics,) = measure_task([arm.chain], listed.base, task.only(tried), postures[None], ())
        same = np.isclose(statics.working[0], np.asarray(found.torque), 1e-6, 1e-6).all(axis=1).any()
        if not (same and (statics.reached & statics.in_range & statics.held).all()):
            return None
        if scene and not all(scene.at(goal).free(q) for q in postures):
            return None
    result = Result(arm, listed.base, {}, listed.goals, trajectory=listed.trajectory)
    return result if _motion_holds(result, task, scene) else None


def _motion_holds(result: Result, task: Task, scene: Any) -> bool:
    from functools import partial

    from modsearch.reference.contacts import free_samples
    from modsearch.reference.trajectory import trajectory_fault

    if result.trajectory is None:
        return not task.motion
    (t, q), arm = result.trajectory, result.assembly
    if not len(t) or q.shape != (len(t), arm.dof):
        return False
    # The motion goes through a region's centre, whose posture the file does not have.
    if any(goal.region for goal in task.goals):
        touches = tuple(name for goal in task.goals for name in goal.touches)
        return bool((np.diff(t) > 0).all()) and (scene is None or all(map(scene.holding((), touches).free, q)))
    postures = np.concatenate([np.empty((0, arm.dof)), *map(_postures, result.goals)])
    free = scene and partial(free_samples, scene, task)
    return trajectory_fault(arm.chain, task, result.base, postures, t, q, free) is None


def _postures(found: GoalResult) -> Array:
    return np.array([found.q]) if found.path is None else found.path


def _located(name: str | None, results: Path) -> str | None:
    """A file that is gone may have been moved together with the results."""
    if name is None or not os.path.isabs(name) or os.path.exists(name):
        return name
    parts, folder = Path(name).parts, results.absolute().parent
    tails = [Path(*parts[start:]) for start in range(1, len(parts))]
    return next((str(folder / tail) for tail in tails if (folder / tail).is_file()), name)


def _numbers(values: Any, dimensions: int) -> Array:
    numbers = np.array(values, float)
    if numbers.ndim != dimensions or not np.isfinite(numbers).all():
        raise ValueError("a list of numbers is wrong")
    return numbers


def _pose(data: dict[str, Any]) -> Array:
    return make_pose(_numbers(data["position"], 1).reshape(3), rotation_from_rpy(_numbers(data["rpy"], 1).reshape(3)))


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
        raise ModsearchError(f"{path}: the results are damaged: {cause}") from None
