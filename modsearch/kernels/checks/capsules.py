"""The conservative collision screen, one posture per lane.

Every shape has a capsule around it and one inside it. Where `outer_gap` is positive nothing touches; where
`inner_gap` is negative something does. Between the two, coal decides. Shapes fixed to the world are not tested
against obstacles, as that does not depend on the posture.
"""

import math
from typing import Any

from modsearch.collision.pairs import CLEAR, FLUSH
from modsearch.kernels.checks.overlap import measure_overlap, put_obstacle, put_shape
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.kinematics import in_world
from modsearch.kernels.model.shapes import SHARED_MARK, PackedCapsule, PackedObstacle, SolidKind
from modsearch.kernels.model.work import MAX_CAPSULES, Arm, Settings, State
from modsearch.kernels.scalar_poses import length, plus, point_at
from modsearch.kernels.simd.algebra import Number, Vector, clamped, dot, norm, spread
from modsearch.kernels.simd.lanes import components, filled_like, larger, load, load3, smaller, sqrt, store, vector

# Covers float32 and the last correction of a posture, as a share of the arm's `scale`.
_PAD = 1e-3
_MOST_SAMPLES = 24


@inner
def measure_gaps(obstacles: Any, base: int, arm: Arm, settings: Settings, state: State) -> None:
    """Both gaps (m) at the frames that `measure_posture` left. Above zero they are only lower bounds."""
    outer = within = filled_like(load(state.q, 0), arm.scale)
    count, pad = min(arm.capsule_count + arm.carried_count, MAX_CAPSULES), _PAD * arm.scale
    if arm.capsule_count + arm.carried_count > MAX_CAPSULES:
        outer = -outer
    for i in range(count):
        capsule, carried = arm.capsules[i], i >= arm.capsule_count
        for k in range(4):
            end = in_world(state, capsule.link, capsule.ends, 3 * k) + load3(state.origin, capsule.link)
            store(state.ends, 4 * i + k, end)
        middle = (load3(state.ends, 4 * i) + load3(state.ends, 4 * i + 1)) * 0.5
        extent = capsule.half_length + capsule.outer + 2 * pad
        looks_closer = settings.solids and capsule.kind != SolidKind.OTHER
        for j in range(i):
            other = arm.capsules[j]
            if _holds(other, capsule) if carried else _exempt(settings, other, capsule):
                continue
            apart = (load3(state.ends, 4 * j) + load3(state.ends, 4 * j + 1)) * 0.5 - middle
            if not dot(apart, apart) < (extent + other.half_length + other.outer) ** 2:
                continue
            gap = _segment_distance(state, 4 * i, 4 * j) - (capsule.outer + other.outer)
            outer = smaller(outer, gap)
            if gap < 0 and capsule.inner >= 0 and other.inner >= 0:
                within = smaller(within, _segment_distance(state, 4 * i + 2, 4 * j + 2) - (capsule.inner + other.inner))
            if looks_closer and other.kind != SolidKind.OTHER and gap < 0:
                put_shape(state, 0, capsule)
                put_shape(state, 1, other)
                measure_overlap(state)
                within = smaller(within, load(state.solid_gap, 0))
        for k in range(obstacles.shape[1] if capsule.level or carried else 0):
            obstacle = obstacles[base, k]
            allowed = obstacle.mark & arm.touches if capsule.tool else 0
            if allowed and allowed != SHARED_MARK:
                continue
            if not _depth(obstacle, _seen_by(obstacle, middle)) < extent + settings.margin:
                continue
            nearest, spacing = _sampled_distance(obstacle, capsule, state, 4 * i, 0)
            # Between two samples a surface can come closer, but only as far as their free balls allow.
            gap = sqrt(larger(larger(nearest, 0.0) * nearest - spacing**2 / 4, 0.0)) + smaller(nearest, 0.0)
            gap = gap - (capsule.outer + settings.margin)
            outer = smaller(outer, gap)
            if gap < 0 and capsule.inner >= 0 and obstacle.solid and not allowed:
                nearest, _ = _sampled_distance(obstacle, capsule, state, 4 * i + 2, 6)
                within = smaller(within, nearest - (capsule.inner + settings.margin))
            if looks_closer and obstacle.solid and not allowed and gap < 0:
                put_obstacle(state, 0, obstacle)
                put_shape(state, 1, capsule)
                measure_overlap(state)
                within = smaller(within, load(state.solid_gap, 0) - settings.margin)
    store(state.outer_gap, 0, outer - pad)
    store(state.inner_gap, 0, within + pad)


@inlined
def _exempt(settings: Settings, first: PackedCapsule, second: PackedCapsule) -> bool:
    if (first.may_touch & second.names) | (second.may_touch & first.names):
        return True
    apart = second.level - first.level
    jointed = settings.skip_jointed and first.parent and second.child
    return apart == 0 or (apart == 1 and bool(settings.skip_adjacent or jointed or _axial_gap(first, second) >= CLEAR))


@inlined
def _holds(part: PackedCapsule, payload: PackedCapsule) -> bool:
    """Whether a part of the arm is exempt from the payload."""
    return part.tool != 0 or (payload.level - part.level == 1 and _axial_gap(part, payload) > FLUSH)


@inlined
def _axial_gap(first: PackedCapsule, second: PackedCapsule) -> float:
    """The gap between two shapes along the axis of the one joint between them, which no posture closes."""
    return max(second.heights[0] - first.heights[3], first.heights[2] - second.heights[1])


@inlined
def _segment_distance(state: State, i: int, j: int) -> Number:
    u, v = load3(state.ends, i + 1) - load3(state.ends, i), load3(state.ends, j + 1) - load3(state.ends, j)
    offset = load3(state.ends, i) - load3(state.ends, j)
    uu, uv, vv, uo, vo = dot(u, u) + 1e-14, dot(u, v), dot(v, v) + 1e-14, dot(u, offset), dot(v, offset)
    # Taking v out of u first keeps nearly parallel segments accurate.
    across = u - v * (uv / vv)
    s = clamped(-dot(across, offset) / (dot(across, across) + 1e-20), 0.0, 1.0)
    t = clamped((uv * s + vo) / vv, 0.0, 1.0)
    s = clamped((uv * t - uo) / uu, 0.0, 1.0)
    return norm(offset + u * s - v * t)


@inlined
def _seen_by(obstacle: PackedObstacle, point: Vector) -> Vector:
    like = components(point)[0]
    offset = point - spread(like, obstacle.pose, 9)
    x, y, z = spread(like, obstacle.pose, 0), spread(like, obstacle.pose, 3), spread(like, obstacle.pose, 6)
    return vector(dot(offset, x), dot(offset, y), dot(offset, z))


@inlined
def _depth(obstacle: PackedObstacle, point: Vector) -> Number:
    """The signed distance of a point in the obstacle's frame; negative inside."""
    x, y, z = components(abs(point))
    if obstacle.kind == SolidKind.BOX:
        x, y = x - obstacle.size[0], y - obstacle.size[1]
    elif obstacle.kind == SolidKind.CYLINDER:
        x, y = sqrt(x * x + y * y) - obstacle.size[0], filled_like(y, -1e9)
    else:
        return norm(point) - obstacle.size[0]
    z = z - obstacle.size[2]
    return norm(larger(vector(x, y, z), 0.0)) + smaller(larger(larger(x, y), z), 0.0)


@inlined
def _sampled_distance(
    obstacle: PackedObstacle, capsule: PackedCapsule, state: State, i: int, first: int
) -> tuple[Number, float]:
    """The least signed distance of evenly spaced points on a capsule's axis, and their spacing."""
    span = length(plus(point_at(capsule.ends, first), point_at(capsule.ends, first + 3), -1.0))
    pieces = max(min(math.ceil(span / (capsule.outer + 1e-6)), _MOST_SAMPLES), 1)
    point = _seen_by(obstacle, load3(state.ends, i))
    stride = (_seen_by(obstacle, load3(state.ends, i + 1)) - point) * (1 / pieces)
    nearest = filled_like(components(point)[0], 1e9)
    for k in range(pieces + 1):
        nearest = smaller(nearest, _depth(obstacle, point + stride * k))
    return nearest, span / pieces
