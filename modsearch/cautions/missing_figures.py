"""Cautions on what an arm's description, or the payload's, does not state. What is not stated limits nothing."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from modsearch.geometry.triangles import triangles
from modsearch.results.cautions import Caution, Topic, listed
from modsearch.robot.assembly import Assembly
from modsearch.robot.module import Module
from modsearch.tasks.task import Task

# m. A module shorter than this may be a mere frame, which needs neither shape nor mass.
SHORT = 0.02

_NO_SHAPES = Topic(
    "no_shapes",
    "include{s} modules without shapes, which pass through anything",
    "give them `shapes`, or a DH table `link_radius`",
)
_BARE_PAYLOAD = Topic(
    "no_shapes", "take{s} a payload without shapes among obstacles, through which it may pass", "add `payload.shapes`"
)
_NO_MASS = Topic("no_mass", "include{s} modules without mass, so the torques are too low", "give them a `mass`")
_NO_LIMIT = Topic(
    "no_torque_limit", "include{s} joints without a torque limit, which hold anything", "give them a `peak_torque`"
)


def cautions_on_modules(assembly: Assembly, task: Task) -> Iterator[Caution]:
    """For modules without shapes, mass or torque limit."""
    modules = assembly.modules
    moving = modules[next((place for place, module in enumerate(modules) if module.dof), len(modules)) :]
    if task.collisions and (ids := _ids(m for m in moving if _lacks_shapes(m))):
        yield _NO_SHAPES.caution(None, f"Collisions are on, but no shapes are given for {ids}")
    # A tool without mass is only a frame, whose load the payload gives.
    lacking = [m for m in moving if not m.mass and _length(m) > SHORT and (m.dof or m.kind != "end_effector")]
    if ids := _ids(lacking if any(module.mass for module in moving) else lacking or moving):
        yield _NO_MASS.caution(None, f"No mass is given for {ids}, so the torques are too low")
    unlimited = (m for m in moving if any(math.isinf(joint.peak_torque) for joint in m.joints))
    if task.torque == "peak" and (ids := _ids(unlimited)):
        yield _NO_LIMIT.caution(None, f"No torque limit is given for {ids}, so any load can be held")


def cautions_on_payload(task: Task) -> Iterator[Caution]:
    """For a payload without shapes, unless every obstacle lies below the goals to which it is carried."""
    goals = [goal for goal in task.goals if goal.payload.mass and not goal.payload.shapes]
    if not (goals and task.collisions):
        return
    up = -task.gravity / np.linalg.norm(task.gravity) if task.gravity.any() else task.bases[0][:3, 2]
    lowest = min(target.pose[:3, 3] @ up for goal in goals for target in goal.targets)
    names = [
        f"'{obstacle.name}'"
        for obstacle in task.obstacles
        if any((triangles(shape)[0] @ up).max(initial=-math.inf) > lowest + 1e-6 for shape in obstacle.shapes)
    ]
    if names:
        yield _BARE_PAYLOAD.caution(None, f"The payload has no shapes, so it may pass through {listed(names, 'or')}")


def _ids(modules: Iterable[Module]) -> str:
    ids = list(dict.fromkeys(module.id for module in modules))
    return listed(ids) if ids else ""


@lru_cache(maxsize=4096)
def _length(module: Module) -> float:
    return sum(math.hypot(*segment.end[:3, 3]) for segment in module.segments)


@lru_cache(maxsize=4096)
def _lacks_shapes(module: Module) -> bool:
    """Whether it has none at all, or none between two of its own joints."""
    if not any(body.shapes for body in module.bodies):
        return _length(module) > SHORT
    return any(
        math.hypot(*segment.end[:3, 3]) > SHORT and not any(body.shapes for body in segment.bodies)
        for segment in module.segments[1:-1]
    )
