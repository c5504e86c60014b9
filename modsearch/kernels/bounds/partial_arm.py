"""Sound bounds on what a partial assembly can reach and hold.

Reach: the origins of the joints are a chain of rigid lengths l. The distance d between its ends obeys
2 max(l) - Σ l ≤ d ≤ Σ l. Torque: a goal that fixes the tool's orientation fixes the last joint's load.
See docs/bounds.md.
"""

import math
from enum import IntEnum
from typing import Any

from modsearch.kernels.compiling import entry, inlined, inner
from modsearch.kernels.model.goals import PackedGoal
from modsearch.kernels.model.modules import PackedSegment
from modsearch.kernels.model.record import KernelRecord, f8, field, i8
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

_ORIGIN = (0.0, 0.0, 0.0)
_ROUNDING = 1e-7
_UNLIMITED = 1e9


class Phase(IntEnum):
    """Which end of a partial assembly is growing."""

    HEAD = 0  # The base, up to the first joint module.
    TAIL = 1  # The tool, back to the last joint.
    MIDDLE = 2  # The rest, backwards.


class PartialArm(KernelRecord):
    """What the bounds know of the modules chosen so far."""

    phase = field(i8)  # a Phase
    pose = field(f8, 12)  # of the head's outlet in the base; later of the tool in the inlet of the module chosen last
    mass = field(f8)  # of the tail, kg
    moment = field(f8, 3)  # the tail's mass times its centre of mass, in that inlet
    shoulder = field(f8, 3)  # the first joint, in the base
    head = field(f8, 3)  # the head's last joint, in the head's outlet
    point = field(f8, 3)  # the nearest chosen joint, or the tool, in that inlet
    total = field(f8)  # the sum of the known lengths between joints, m
    longest = field(f8)  # the longest of them
    far = field(f8)  # all lengths together must span this
    near = field(f8)  # and fold to this
    far_goal = field(i8)  # the goal that sets `far`
    near_goal = field(i8)  # the one that sets `near`
    weak_goal = field(i8)  # one that overloads the last joint, or -1


class Probe(KernelRecord):
    """A target, as far as the bounds need it."""

    pose = field(f8, 12)  # the nominal one
    distance = field(f8)  # a pose that meets it is within this distance of `pose`,
    angle = field(f8)  # within this angle,
    tilt = field(f8)  # and within this angle between the z axes
    yaw = field(f8)  # the angle by which the base may be turned about its z axis
    goal = field(i8)  # the number of its goal


@inlined
def begin(partial: PartialArm) -> None:
    """An assembly with no module yet."""
    partial.phase, partial.weak_goal = Phase.HEAD, -1
    partial.total = partial.longest = partial.far = partial.mass = 0.0
    partial.near = math.inf
    put_pose(partial.pose, 0, IDENTITY)


@inlined
def _pivot(segment: PackedSegment) -> tuple[Point, float]:
    """Where the origin of a segment's joint lies in the link after it, and by how much that can vary."""
    if not segment.prismatic:
        return _ORIGIN, 0.0
    if segment.upper - segment.lower == math.inf:
        return _ORIGIN, _UNLIMITED
    return (0.0, 0.0, -(segment.lower + segment.upper) / 2), (segment.upper - segment.lower) / 2


@inlined
def _add_length(partial: PartialArm, rigid: float, play: float) -> None:
    partial.total += rigid + play
    partial.longest = max(partial.longest, rigid)


@inner
def extend(segments: Any, first: int, last: int, probes: Any, goals: Any, partial: PartialArm) -> None:
    """Add the module whose segments run from `first` to `last`."""
    partial.total += segments[first].drift
    if partial.phase == Phase.HEAD:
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
        partial.phase = Phase.TAIL
        _set_spans(probes, partial, _ORIGIN)
        return
    point = point_at(partial.point, 0)
    for number in range(last, first - 1, -1):
        segment = segments[number]
        if number < last:
            pivot, play = _pivot(segment)
            if partial.phase == Phase.TAIL:
                tool = pose_at(partial.pose, 0)
                _set_spans(probes, partial, seen_from(tool, pivot, 1.0))
                partial.weak_goal = _overloading_goal(probes, goals, partial, tool, segment)
                partial.phase, partial.total = Phase.MIDDLE, partial.total + play
            else:
                _add_length(partial, length(plus(point, pivot, -1.0)), play)
            point = _ORIGIN
        end = pose_at(segment.end, 0)
        point = carried(end, point, 1.0)
        if partial.phase == Phase.TAIL:
            put_pose(partial.pose, 0, composed(end, pose_at(partial.pose, 0)))
            moment = carried(end, point_at(partial.moment, 0), partial.mass)
            put_point(partial.moment, 0, plus(moment, point_at(segment.moment, 0), 1.0))
            partial.mass += segment.mass
    put_point(partial.point, 0, point)


@entry
def try_module(segments: Any, first: int, last: int, probes: Any, goals: Any, partials: Any) -> None:
    """`extend`, for Python."""
    extend(segments, first, last, probes, goals, partials[0])


@inlined
def missing_length(partial: PartialArm, finished: bool, exact: bool) -> tuple[float, int]:
    """The length (m) that the modules still to come must add up to, at least, and the goal that needs it."""
    if partial.phase == Phase.HEAD:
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
def _set_spans(probes: Any, partial: PartialArm, wrist: Point) -> None:
    """The distances from the shoulder to a point of the tool that the goals demand, from the kindest base."""
    shoulder, size, lateral = point_at(partial.shoulder, 0), length(wrist), math.hypot(wrist[0], wrist[1])
    partial.far, partial.near = math.inf, -1.0
    for base in range(probes.shape[0]):
        far, near, far_goal, near_goal = 0.0, math.inf, 0, 0
        for k in range(probes.shape[1]):
            probe = probes[base, k]
            distance = probe.distance + min(probe.yaw, 2.0) * math.hypot(shoulder[0], shoulder[1])
            # The point is `radius` from a centre that the goal fixes to within `play`.
            for centre, radius, play in (
                (_ORIGIN, size, 0.0),
                ((0.0, 0.0, wrist[2]), lateral, abs(wrist[2]) * min(probe.tilt, 2.0)),
                (wrist, 0.0, size * min(probe.angle, 2.0)),
            ):
                apart = length(plus(carried(pose_at(probe.pose, 0), centre, 1.0), shoulder, -1.0))
                if abs(apart - radius) - play - distance > far:
                    far, far_goal = abs(apart - radius) - play - distance, probe.goal
                if apart + radius + play + distance < near:
                    near, near_goal = apart + radius + play + distance, probe.goal
        if far < partial.far:
            partial.far, partial.far_goal = far, far_goal
        if near > partial.near:
            partial.near, partial.near_goal = near, near_goal


@inner
def _overloading_goal(probes: Any, goals: Any, partial: PartialArm, tool: Pose, joint: PackedSegment) -> int:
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
def _least_load(probe: Probe, goal: PackedGoal, partial: PartialArm, tool: Pose, joint: PackedSegment) -> float:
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
