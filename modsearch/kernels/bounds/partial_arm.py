"""Sound bounds on what a partial assembly can reach and hold.

Reach: the origins of the joints are a chain of rigid lengths. It spans no more than their sum, and no less
than the longest minus the others. Torque: a goal that fixes the tool's orientation fixes the last joint's load.
"""

import math
from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.records import Record, f8, i8, record
from modsearch.kernels.scalar_poses import (
    IDENTITY,
    Point,
    Pose,
    carried,
    composed,
    length,
    plus,
    point_at,
    pose_at,
    put_point,
    put_pose,
    seen_from,
)

# Which end is growing: the base up to the first joint, the tool back to the last joint, or the rest backwards.
HEAD, TAIL, MIDDLE = range(3)

# `pose` is that of the head's outlet in the base, or of the tool in the inlet of the modules chosen last.
# `shoulder` is the first joint in the base, `head` the head's last joint in its outlet, and `point` the nearest
# chosen joint, or the tool, in that inlet. The lengths between joints must span `far` and fold to `near`.
PARTIAL = record(
    phase=i8, pose=(f8, 12), mass=f8, moment=(f8, 3), shoulder=(f8, 3), head=(f8, 3), point=(f8, 3),
    total=f8, longest=f8, far=f8, near=f8, far_goal=i8, near_goal=i8, weak_goal=i8,
)  # fmt: skip

# A target with how far a pose that meets it can be from `pose`: in m, in angle and in tilt.
PROBE = record(pose=(f8, 12), distance=f8, angle=f8, tilt=f8, goal=i8)

_ORIGIN = (0.0, 0.0, 0.0)
_ROUNDING = 1e-7
_UNLIMITED = 1e9


@inlined
def begin(partial: Record) -> None:
    """An assembly with no module yet."""
    partial.phase, partial.weak_goal = HEAD, -1
    partial.total = partial.longest = partial.far = partial.mass = 0.0
    partial.near = math.inf
    put_pose(partial.pose, 0, IDENTITY)


@inlined
def _pivot(segment: Record) -> tuple[Point, float]:
    """Where the origin of a segment's joint lies in the link after it, and by how much that can vary."""
    if not segment.prismatic:
        return _ORIGIN, 0.0
    if segment.upper - segment.lower == math.inf:
        return _ORIGIN, _UNLIMITED
    return (0.0, 0.0, -(segment.lower + segment.upper) / 2), (segment.upper - segment.lower) / 2


@inlined
def _add_length(partial: Record, rigid: float, play: float) -> None:
    partial.total += rigid + play
    partial.longest = max(partial.longest, rigid)


@inner
def extend(segments: Any, first: int, last: int, probes: Any, goals: Any, partial: Record) -> None:
    """Add the module whose segments run from `first` to `last`."""
    if partial.phase == HEAD:
        pose = composed(pose_at(partial.pose, 0), pose_at(segments[first].end, 0))
        put_pose(partial.pose, 0, pose if first == last else IDENTITY)
        if first == last:
            return
        for number in range(first, last):
            pivot, play = _pivot(segments[number])
            head = seen_from(pose_at(segments[number + 1].end, 0), pivot, 1.0)
            _add_length(partial, length(head) if number + 1 < last else 0.0, play)
            put_point(partial.head, 0, head)
        put_point(partial.shoulder, 0, pose[3])
        put_point(partial.point, 0, _ORIGIN)
        put_point(partial.moment, 0, _ORIGIN)
        partial.phase = TAIL
        _set_spans(probes, partial, _ORIGIN)
        return
    point = point_at(partial.point, 0)
    for number in range(last, first - 1, -1):
        segment = segments[number]
        if number < last:
            pivot, play = _pivot(segment)
            if partial.phase == TAIL:
                tool = pose_at(partial.pose, 0)
                _set_spans(probes, partial, seen_from(tool, pivot, 1.0))
                partial.weak_goal = _overloading_goal(probes, goals, partial, tool, segment)
                partial.phase, partial.total = MIDDLE, partial.total + play
            else:
                _add_length(partial, length(plus(point, pivot, -1.0)), play)
            point = _ORIGIN
        end = pose_at(segment.end, 0)
        point = carried(end, point, 1.0)
        if partial.phase == TAIL:
            put_pose(partial.pose, 0, composed(end, pose_at(partial.pose, 0)))
            moment = carried(end, point_at(partial.moment, 0), partial.mass)
            put_point(partial.moment, 0, plus(moment, point_at(segment.moment, 0), 1.0))
            partial.mass += segment.mass
    put_point(partial.point, 0, point)


@inlined
def missing_length(partial: Record, finished: bool, exact: bool) -> tuple[float, int]:
    """The length (m) that the modules still to come must add up to, at least, and the goal that needs it."""
    if partial.phase == HEAD:
        return 0.0, 0
    point, head = point_at(partial.point, 0), point_at(partial.head, 0)
    if finished:
        rigid = length(plus(point, head, -1.0))
        total, longest = partial.total + rigid, max(partial.longest, rigid)
    elif exact:
        total, longest = partial.total, partial.longest
    else:
        total, longest = partial.total + length(point) + length(head), max(partial.longest, length(point))
    short, long = partial.far - total, 2 * longest - total - partial.near
    return max(short, long) - _ROUNDING, partial.far_goal if short >= long else partial.near_goal


@inner
def _set_spans(probes: Any, partial: Record, wrist: Point) -> None:
    """The distances from the shoulder to a point of the tool that the goals demand, from the kindest base."""
    shoulder, size, lateral = point_at(partial.shoulder, 0), length(wrist), math.hypot(wrist[0], wrist[1])
    partial.far, partial.near = math.inf, -1.0
    for base in range(probes.shape[0]):
        far, near, far_goal, near_goal = 0.0, math.inf, 0, 0
        for k in range(probes.shape[1]):
            probe = probes[base, k]
            # The point is `radius` from a centre that the goal fixes to within `play`.
            for centre, radius, play in (
                (_ORIGIN, size, 0.0),
                ((0.0, 0.0, wrist[2]), lateral, abs(wrist[2]) * min(probe.tilt, 2.0)),
                (wrist, 0.0, size * min(probe.angle, 2.0)),
            ):
                apart = length(plus(carried(pose_at(probe.pose, 0), centre, 1.0), shoulder, -1.0))
                if abs(apart - radius) - play - probe.distance > far:
                    far, far_goal = abs(apart - radius) - play - probe.distance, probe.goal
                if apart + radius + play + probe.distance < near:
                    near, near_goal = apart + radius + play + probe.distance, probe.goal
        if far < partial.far:
            partial.far, partial.far_goal = far, far_goal
        if near > partial.near:
            partial.near, partial.near_goal = near, near_goal


@inner
def _overloading_goal(probes: Any, goals: Any, partial: Record, tool: Pose, joint: Record) -> int:
    """A goal that overloads the last joint, if every base has one; else -1."""
    weak = -1
    for base in range(probes.shape[0]):
        weak = -1
        for k in range(probes.shape[1]):
            if _least_load(probes[base, k], goals[base, probes[base, k].goal], partial, tool, joint) > joint.torque:
                weak = probes[base, k].goal
                break
        if weak < 0:
            break
    return weak


@inlined
def _least_load(probe: Record, goal: Record, partial: Record, tool: Pose, joint: Record) -> float:
    nominal, angle = pose_at(probe.pose, 0), min(probe.angle, 2.0)
    gravity = carried(tool, seen_from(nominal, point_at(goal.gravity, 0), 0.0), 0.0)
    force, moment = point_at(goal.force, 0), point_at(goal.moment, 0)
    if not goal.in_tool:
        force, moment = seen_from(nominal, force, 0.0), seen_from(nominal, moment, 0.0)
    force, moment = carried(tool, force, 0.0), carried(tool, moment, 0.0)
    if joint.prismatic:
        mass = partial.mass + goal.payload
        holding, working = -mass * gravity[2], force[2]
        holding_size, working_size = mass * length(gravity), length(force)
    else:
        first = plus(point_at(partial.moment, 0), carried(tool, point_at(goal.payload_com, 0), 1.0), goal.payload)
        lever = tool[3]
        holding = gravity[0] * first[1] - gravity[1] * first[0]
        working = lever[0] * force[1] - lever[1] * force[0] + moment[2]
        holding_size = math.hypot(first[0], first[1]) * length(gravity)
        working_size = math.hypot(lever[0], lever[1]) * length(force) + length(moment)
    # Turning by `angle` moves a unit vector by no more than that.
    idle, busy = (abs(holding) - angle * holding_size, abs(holding + working) - angle * (holding_size + working_size))
    return max(idle, busy) - _ROUNDING
