"""From the goals of a task file to `Goal`s."""

import math

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import suggest
from modsearch.files.document import Document
from modsearch.files.values import BadValue
from modsearch.formats.native.goal_records import GoalRecord, Orientation
from modsearch.formats.native.requirement_records import read_requirements
from modsearch.formats.native.shape_records import MeshFiles
from modsearch.formats.native.task_records import TaskRecord
from modsearch.formats.native.variation_records import UncertaintyRecord
from modsearch.geometry.poses import make_pose
from modsearch.tasks.paths import MAX_TARGETS, STEP_ANGLE, STEP_LENGTH, BadPath, densify, squared_up, without_roll
from modsearch.tasks.sampling import INSIDE, OFFSETS, ON_BOUNDARY
from modsearch.tasks.targets import DEFAULT_ORIENTATION_TOLERANCE, DEFAULT_POSITION_TOLERANCE, make_target
from modsearch.tasks.task import Goal, Payload
from modsearch.tasks.variation import Uncertainty

_MOST_VARIED = 1_000_000
_GIVES = {"full": "a full orientation", "axis": "only an axis", "free": "no orientation"}


def read_goals(document: Document, task: TaskRecord, obstacles: list[str]) -> tuple[Goal, ...]:
    """The goals, each with its own name and with the task's defaults filled in. `obstacles` are their names."""
    goals, cases = [], 0
    room, meshes = MAX_TARGETS, MeshFiles(document.source("payload").folder)
    usual = task.payload.to_payload(document, ("payload",), meshes) if task.payload else Payload()
    meshes.folder = document.source("goals").folder
    names = item_names(document, "goals", [goal.name for goal in task.goals])
    for number, (name, record) in enumerate(zip(names, task.goals, strict=True)):
        payload = record.payload.to_payload(document, ("goals", number, "payload"), meshes) if record.payload else usual
        for place, touched in enumerate(record.touches):
            if touched not in obstacles:
                cause = f"there is no obstacle '{touched}'; {suggest(touched, obstacles)}"
                raise document.error(("goals", number, "touches", place), cause)
        with document.at("goals", number):
            goals.append(_goal(name, record, task, payload, room))
        room -= len(goals[-1].targets)
        if room < 0:
            raise document.error(("goals", number), f"a task may have at most {MAX_TARGETS:,} poses")
        if (cases := cases + _varied_poses(goals[-1])) > _MOST_VARIED:
            cause = (
                f"with this goal, the regions, strokes and uncertainties take more than the limit of {_MOST_VARIED:,} "
                "poses to check; join goals into one region, or shorten the strokes and uncertainties"
            )
            raise document.error(("goals", number), cause)
    return tuple(goals)


def item_names(document: Document, key: str, given: list[str], *, repeats: bool = False) -> list[str]:
    """The names of the items of the list `key`, with `goal 3` and the like for those that have none."""
    taken: set[str] = set()
    for number, name in enumerate(given):
        if name and name in taken and not repeats:
            raise document.error((key, number, "name"), f"two {key} are named '{name}'")
        taken.add(name)
    names = []
    for number, name in enumerate(given, 1):
        default = f"{key[:-1]} {number}"
        while default in taken:
            default += "'"
        names.append(name or default)
    return names


def _goal(name: str, goal: GoalRecord, task: TaskRecord, payload: Payload, room: int) -> Goal:
    if room < 1:
        raise BadValue(f"a task may have at most {MAX_TARGETS:,} poses")
    orientation, poses = _poses(goal, room)
    _check_variation(goal, orientation)
    if goal.approach:
        poses = goal.approach.around(poses)
    tolerances = [record for record in (goal.tolerance, task.tolerance) if record]
    distance = next((t.position for t in tolerances if t.position), DEFAULT_POSITION_TOLERANCE)
    angle = next((t.orientation for t in tolerances if t.orientation), DEFAULT_ORIENTATION_TOLERANCE)
    wanted = goal.wanted_stiffness or task.wanted_stiffness
    return Goal(
        name,
        tuple(make_target(pose, orientation, distance, angle) for pose in poses),
        payload,
        np.array([*goal.force, *goal.moment]),
        goal.frame,
        unit_or_none(goal.direction or task.direction or goal.force),
        np.array(wanted) if wanted else None,
        max_tool_speed=goal.max_tool_speed or math.inf,
        region=goal.region.to_region() if goal.region else None,
        uncertainty=_uncertainty([record for record in (goal.uncertainty, task.uncertainty) if record], orientation),
        approach=goal.approach,
        require=read_requirements(goal.require, at_goal=True),
        touches=tuple(dict.fromkeys(goal.touches)),
    )


def _varied_poses(goal: Goal) -> int:
    """About how many poses the exact check of a goal's region and uncertainty takes."""
    off = goal.uncertainty or Uncertainty(0.0, 0.0)
    spur = math.ceil(max(off.position / STEP_LENGTH, off.orientation / STEP_ANGLE) - 1e-9)
    if goal.region is None:
        return OFFSETS * spur
    return (INSIDE + ON_BOUNDARY) * (goal.core.stop + 2 * spur)


def _check_variation(goal: GoalRecord, orientation: Orientation) -> None:
    if orientation == "free" and goal.approach and goal.approach.in_tool:
        cause = (
            "this stroke has no direction, since the goal gives no orientation; give it an `axis`, or a world vector"
        )
        raise BadValue(cause, "approach")
    if goal.region and goal.region.tilt and orientation == "free":
        raise BadValue("the goal gives no orientation to tilt from; give it an `axis`", "region", "tilt")
    if goal.region and goal.region.roll and orientation != "full":
        raise BadValue("the goal leaves the roll free; to ask for every roll, give it an `rpy`", "region", "roll")


def _uncertainty(records: list[UncertaintyRecord], orientation: Orientation) -> Uncertainty | None:
    """The first record that gives each key decides. Only what the goal constrains is varied."""
    position = next((record.position for record in records if record.position is not None), 0.0)
    angle = next((record.orientation for record in records if record.orientation is not None), 0.0)
    angle = 0.0 if orientation == "free" else angle
    return Uncertainty(position, angle) if position or angle else None


def unit_or_none(vector: tuple[float, ...]) -> Array | None:
    """The direction (3,) of a vector, if it has one."""
    length = math.hypot(*vector)
    return np.array(vector) / length if length else None


def _poses(goal: GoalRecord, room: int) -> tuple[Orientation, list[Array]]:
    inherited = goal.orientation()
    if goal.path is None:
        return inherited[0], [squared_up(make_pose(goal.position, inherited[1]))]
    own = [waypoint.orientation() for waypoint in goal.path]
    kinds, rotations = zip(*(inherited if kind == "free" else (kind, r) for kind, r in own), strict=True)
    for number, kind in enumerate(kinds):
        if kind != kinds[0]:
            cause = f"this pose gives {_GIVES[kind]} and the first {_GIVES[kinds[0]]}; they must be alike"
            raise BadValue(cause, "path", number)
    poses = [squared_up(make_pose(w.position, r)) for w, r in zip(goal.path, rotations, strict=True)]
    try:
        return kinds[0], list(densify(without_roll(poses) if kinds[0] == "axis" else poses, room=room)[0])
    except BadPath as bad:
        raise BadValue(str(bad), "path", bad.pose) from None
