"""Figures of a task that are more likely in the wrong unit than true."""

import math
from collections.abc import Iterator

import numpy as np

from modsearch.arrays import Array
from modsearch.files.values import Location
from modsearch.geometry.shapes import Shape
from modsearch.robot.slips import LARGEST_LENGTH, LARGEST_MASS, LARGEST_SPEED, module_slips
from modsearch.tasks.overrides import overridden
from modsearch.tasks.task import Goal, Payload, Task

_FARTHEST_GOAL, _FARTHEST_OBSTACLE = 10.0, 50.0  # m
_LARGEST_ALLOWANCE = 0.5  # m, of a margin or a tolerance
_STRONGEST_GRAVITY = 100.0  # m/s²
_SOFTEST_JOINT = 10.0  # N·m/rad
_IN_MM = "is the figure in mm?"

# The keys of a native task file that lead to the figure, and what is doubtful about it.
Slips = Iterator[tuple[Location, str]]


def task_slips(task: Task) -> Slips:
    """What is doubtful in `task`, apart from its database and its meshes."""
    bases = np.array([base[:3, 3] for base in task.bases])
    payloads = set()
    for number, goal in enumerate(task.goals):
        yield from ((("goals", number, *keys), cause) for keys, cause in _goal_slips(goal, bases))
        if goal.payload not in payloads:
            payloads.add(goal.payload)
            yield from ((("goals", number, "payload"), cause) for cause in _payload_slips(goal.payload))
    for number, obstacle in enumerate(task.obstacles):
        for shape in obstacle.shapes:
            # A floor or a wall may be wide, but is thin, and passes near the arm.
            if min(edges := _edges(shape)) > 2 and max(edges) > 20:
                yield ("obstacles", number), f"the {shape.kind} is {max(edges):g} m across; {_IN_MM}"
            elif not shape.mesh and (away := _distance(shape.pose, bases)) > max(_FARTHEST_OBSTACLE, max(edges) / 2):
                yield ("obstacles", number), f"it lies {away:.4g} m from the base; {_IN_MM}"
    for number, each in enumerate(task.base_regions):
        if each and (size := max(each.region.size, default=0.0)) > LARGEST_LENGTH:
            yield ("base", number, "region"), f"the base's region measures {size:g} m; is the figure in cm or mm?"
    if task.margin >= _LARGEST_ALLOWANCE:
        yield ("margin",), f"the margin is {task.margin:g} m; {_IN_MM}"
    if (gravity := math.hypot(*task.gravity)) > _STRONGEST_GRAVITY:
        yield ("gravity",), f"gravity is {gravity:g} m/s²; is the figure in mm/s²?"
    if task.joint_stiffness is not None and task.joint_stiffness < _SOFTEST_JOINT:
        yield ("joint_stiffness",), f"{task.joint_stiffness:g} N·m/rad is very soft; is it per degree, or in kN·m?"
    yield from _speed_slips(task.max_tool_speed)
    yield from _override_slips(task)


def _goal_slips(goal: Goal, bases: Array) -> Slips:
    if (away := max(_distance(goal.targets[k].pose, bases) for k in (0, -1))) > _FARTHEST_GOAL:
        yield (), f"it lies {away:.4g} m from the base; is its position, or the base's, in mm?"
    if goal.region and (size := max(goal.region.size, default=0.0)) > LARGEST_LENGTH:
        yield ("region",), f"the region measures {size:g} m; {_IN_MM}"
    if goal.uncertainty and (angle := goal.uncertainty.orientation) >= 1 and float(angle).is_integer():
        yield ("uncertainty",), f"the uncertainty is {angle:g} rad; for degrees write '{angle:g} deg'"
    yield from _speed_slips(goal.max_tool_speed)


def tolerance_slips(position: float | None, orientation: float | None) -> Slips:
    """What is doubtful in a tolerance as it is stated, in m and rad."""
    if position and position >= _LARGEST_ALLOWANCE:
        yield ("position",), f"the tolerance is {position:g} m; {_IN_MM}"
    if orientation and (orientation > 3.2 or float(orientation).is_integer()):
        yield ("orientation",), f"the tolerance is {orientation:g} rad; for degrees write '{orientation:g} deg'"


def _payload_slips(payload: Payload) -> Iterator[str]:
    if payload.mass > LARGEST_MASS:
        yield f"the payload weighs {payload.mass:g} kg; is the figure in grams?"
    reach = [math.hypot(*payload.com), *(max(*_edges(s), math.hypot(*s.pose[:3, 3])) for s in payload.shapes)]
    if max(reach) > LARGEST_LENGTH:
        yield f"the payload reaches {max(reach):.4g} m; {_IN_MM}"
    if payload.mass and (largest := payload.inertia.diagonal().max()) > payload.mass * LARGEST_LENGTH:
        yield f"the payload's inertia of {largest:.4g} kg·m² is too large for its mass; is it in kg·mm²?"


def _speed_slips(speed: float) -> Slips:
    if LARGEST_SPEED["prismatic"] < speed < math.inf:
        yield ("max_tool_speed",), f"the tool's speed limit is {speed:g} m/s; is the figure in mm/s?"


def _override_slips(task: Task) -> Slips:
    """Those that a module has only with its overrides."""
    if task.database is None:
        return
    for override in (override for override in task.overrides if override.module in task.database):
        module = task.database[override.module]
        known, changed = set(module_slips(module)), overridden(task, module, override)
        yield from ((("overrides", module.id), cause) for cause in module_slips(changed) if cause not in known)


def _edges(shape: Shape) -> tuple[float, ...]:
    if shape.kind == "box":
        return shape.size
    return (2 * shape.size[0], *shape.size[1:]) if shape.size else (0.0,)


def _distance(pose: Array, bases: Array) -> float:
    return float(np.linalg.norm(bases - pose[:3, 3], axis=1).min())
