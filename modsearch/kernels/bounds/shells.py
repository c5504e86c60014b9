"""A sound bound on what one arm can reach, at a twentieth of the cost of failing to solve for it.

A joint's turning does not change the distance from a point on its axis to anything beyond it. So for each of 16
points on an axis, one per lane, there is a shell that holds a chosen point of the tool. The triangle inequality
carries the shells from one axis to the one before, through whichever point gives the tightest. For a point a
on one axis and the points b on the next:

    outer(a) = min over b of outer(b) + |a - b|,    inner(a) = max over b of inner(b) - |a - b| and |a - b| - outer(b).
"""

import math
from enum import IntEnum

import numpy as np

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.goals import PackedTarget
from modsearch.kernels.model.work import Work
from modsearch.kernels.scalar_poses import Point, Pose, carried, length, point_at, pose_at, put_point, seen_from
from modsearch.kernels.simd.algebra import norm, spread
from modsearch.kernels.simd.lanes import WIDTH, filled_like, larger, least, load, smaller, sqrt, store

# A lane's point: this share of the way from where the axis is nearest to the next one to where it is nearest to the
# one before, and then this many of the arm's scales further.
_POINTS = np.array(
    [[1, 0.6, 0.3] + [0] * 13, [0, 0, 0, -8, -2, -0.9, -0.55, -0.3, -0.12, 0, 0.12, 0.3, 0.55, 0.9, 2, 8]], np.float32
)
# rad. An orientation that is held to less than this helps to place the wrist.
_HELD = 0.3
# Covers float32, as a share of the arm's scale.
_PAD = 1e-4
_ORIGIN, _Z = (0.0, 0.0, 0.0), (0.0, 0.0, 1.0)


class Held(IntEnum):
    """How much of the tool a target fixes, and so which point of the tool the shells can hold."""

    ORIENTATION = 0  # A point on the last joint's axis.
    AXIS = 1  # The point on the tool's z axis that is nearest to that one.
    POSITION = 2  # The TCP.


@inner
def beyond_reach(work: Work, target: PackedTarget) -> float:
    """How far, at least, `target` lies outside the arm's reach, over the arm's scale; 0 if it may lie inside."""
    arm, state = work.arm, work.fast
    if not arm.n:
        return 0.0
    kind = Held.ORIENTATION if target.angle < _HELD else Held.AXIS if target.tilt < _HELD else Held.POSITION
    if not arm.shells >> kind & 1:
        _make_shells(work, kind)
        arm.shells |= 1 << kind
    wrist, along = point_at(arm.wrists, 3 * kind), load(state.shells, 3 * kind)
    play = target.distance + length(wrist) * min(target.angle if kind == Held.ORIENTATION else target.tilt, 2.0)
    centres = spread(along, state.place, 9) + spread(along, state.place, 6) * along
    apart = norm(centres - spread(along, carried(pose_at(target.pose, 0), wrist, 1.0), 0))
    room = least(smaller(load(state.shells, 3 * kind + 1) - apart, apart - load(state.shells, 3 * kind + 2)))
    return max(-(room + play) / arm.scale - _PAD, 0.0)


@inlined
def _foot(origin: Point, axis: Point, scale: float) -> float:
    """The height at which the z axis comes nearest to a line."""
    slant = axis[0] ** 2 + axis[1] ** 2
    run = -(origin[0] * axis[0] + origin[1] * axis[1]) / slant if slant > 1e-3 else 0.0
    return origin[2] + axis[2] * min(max(run, -4 * scale), 4 * scale)


@inlined
def _foot_before(place: Pose, scale: float) -> float:
    return _foot(seen_from(place, _ORIGIN, 1.0), seen_from(place, _Z, 0.0), scale)


@inlined
def _make_shells(work: Work, kind: int) -> None:
    """The first axis' points, and their outer and inner radii, for the point of the tool that `kind` fixes."""
    arm, state, place = work.arm, work.fast, work.exact.place
    tool = pose_at(place, 12 * arm.n)
    wrist = seen_from(tool, (0.0, 0.0, _foot_before(pose_at(place, 12 * arm.n - 12), arm.scale)), 1.0)
    wrist = wrist if kind == Held.ORIENTATION else (0.0, 0.0, wrist[2]) if kind == Held.AXIS else _ORIGIN
    put_point(arm.wrists, 3 * kind, wrist)
    along = outer = within = filled_like(load(state.q, 0), 0.0)
    scratch = state.shell_scratch
    origin, axis, count = carried(tool, wrist, 1.0), _Z, 1
    for j in range(arm.n - 1, -1, -1):
        x, y = along * axis[0] + origin[0], along * axis[1] + origin[1]
        store(scratch, 0, x * x + y * y)
        store(scratch, 1, along * axis[2] + origin[2])
        store(scratch, 2, outer)
        store(scratch, 3, within)
        here = pose_at(place, 12 * j)
        after = _foot(origin, axis, arm.scale)
        before = _foot_before(here, arm.scale) if j else after + 0.2 * arm.scale
        along = load(_POINTS, 0) * (before - after) + load(_POINTS, 1) * arm.scale + after
        outer, within = filled_like(along, math.inf), filled_like(along, 0.0)
        for k in range(count):
            rise = along - scratch[1, k]
            apart = sqrt(rise * rise + scratch[0, k])
            outer = smaller(apart + scratch[2, k], outer)
            within = larger(larger(scratch[3, k] - apart, apart - scratch[2, k]), within)
        if arm.prismatic[j]:
            play = min(arm.upper[j] - arm.lower[j], 1e9) / 2
            along, outer, within = along + state.limits[4 * j + 2], outer + play, within - play
        origin, axis, count = here[3], here[2], WIDTH
    store(state.shells, 3 * kind, along)
    store(state.shells, 3 * kind + 1, outer)
    store(state.shells, 3 * kind + 2, within)
