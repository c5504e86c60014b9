"""How far the tool is from its target, as a weighted least-squares error.

Tolerance k asks for a move e_k of the tool: towards its middle, or if it is a fence, only until it is met. With
the weights w_k, and P_k the projection on the directions that it holds,

    cost = Σ w_k |e_k|²,    L Lᵀ = Σ w_k P_k,    error = L⁻¹ Σ w_k e_k,    and J becomes Lᵀ J,

for position and orientation apart. Angles are multiplied by the arm's scale. `ratio` is 0 well inside a tolerance
and 1 at its edge, so a lane meets the target where the `worst` ratio is at most 1.
"""

from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.goals import PackedTolerance, ToleranceKind
from modsearch.kernels.model.work import Aim, Arm, State
from modsearch.kernels.simd.algebra import TINY, Number, Vector, atan2, cross, dot, norm, rolled, spread, wrapped
from modsearch.kernels.simd.lanes import ALL, components, filled_like, larger, load, load3, select, sqrt, store, vector

# How far inside a fence a pull aims, as a share of its `edge`.
_INSET = 0.2
_HOLD_ALL = sum(1 << ToleranceKind[name] for name in ("BALL", "DISC", "TURN_BALL", "TILT"))


@inlined
def _turn_to(state: State, tool: int, nominal: Any) -> tuple[Vector, Number]:
    """The axis times the sine, and the cosine, of the turn from the tool's orientation to `nominal`."""
    like = load(state.q, 0)
    x, y, z = load3(state.x, tool), load3(state.y, tool), load3(state.z, tool)
    u, v, w = spread(like, nominal, 0), spread(like, nominal, 3), spread(like, nominal, 6)
    return (cross(x, u) + cross(y, v) + cross(z, w)) * 0.5, (dot(x, u) + dot(y, v) + dot(z, w) - 1) * 0.5


@inlined
def ball_error(arm: Arm, aim: Aim, state: State, floor: float) -> tuple[Number, Number]:
    """The error for one or two balls. Returns the factors on the linear and angular rows.

    `floor` is the smallest half-width, as an angle, that this precision can resolve.
    """
    tool, weight = arm.n + 1, load(state.weight, 0)
    offset = spread(weight, aim.target.pose, 9) - load3(state.origin, tool)
    half = max(aim.tolerances[0].half, floor * arm.scale)
    squared = dot(offset, offset)
    cost, worst, allowance = weight * squared, squared * (1 / half**2), weight * half**2
    linear, angular = sqrt(weight), filled_like(weight, 0.0)
    store(state.ratio, 0, worst)
    store(state.error, 0, offset * linear)
    store(state.error, 1, filled_like(offset, 0.0))
    if aim.tolerance_count == 2:
        sine, cosine = _turn_to(state, tool, aim.target.pose)
        chord = sine * sqrt(2 / larger(1 + cosine, 1e-3))
        # The sine vanishes at 180° too, and the cosine is too coarse near 0°.
        squared = larger(dot(chord, chord), 2 - 2 * cosine - 1e-4)
        half = max(aim.tolerances[1].half, floor)
        weight = load(state.weight, 1) * arm.scale**2
        angular, ratio = sqrt(weight), squared * (1 / half**2)
        cost, worst, allowance = cost + weight * squared, larger(worst, ratio), allowance + weight * half**2
        store(state.ratio, 1, ratio)
        store(state.error, 1, chord * angular)
    store(state.cost, 0, cost)
    store(state.worst, 0, worst)
    store(state.allowance, 0, allowance)
    return linear, angular


@inner
def general_error(arm: Arm, aim: Aim, state: State, floor: float) -> None:
    """The error for any tolerances. The Jacobian's columns are reshaped in place to match it."""
    zero = filled_like(load(state.q, 0), 0.0)
    cost, worst, allowance, cautious = zero, zero, zero, load(state.caution, 0) > 0
    for part in range(2):
        diagonal = off = pulls = vector(zero, zero, zero)
        unit = arm.scale if part else 1.0
        for k in range(aim.tolerance_count):
            tolerance = aim.tolerances[k]
            if tolerance.turns != part:
                continue
            if part:
                pull, normal, miss, lever = _turn_pull(arm, tolerance, state)
            else:
                pull, normal, miss, lever = _place_pull(arm, tolerance, state)
            # A ball holds every direction, a disc or a tilt all but its normal, and the rest only their normal.
            everywhere = 1.0 if _HOLD_ALL >> tolerance.kind & 1 else 0.0
            finest = floor * arm.scale / unit / lever
            half, edge = larger(finest, tolerance.half), larger(finest, tolerance.edge)
            # A cautious lane has failed to meet all middles, so there each tolerance is a fence: it pulls until met.
            fence = ALL if tolerance.fence else cautious
            needed = larger(1 - (half - _INSET * edge) / (abs(miss) + TINY), 0.0)
            pull = select(fence, pull * needed, pull)
            weight = load(state.weight, k) * select(fence & (needed <= 0), 0.02 * unit**2, zero + unit**2)
            along = normal * (weight * (1 - 2 * everywhere))
            diagonal, off = diagonal + along * normal + weight * everywhere, off + along * rolled(normal)
            pulls = pulls + pull * weight
            ratio = larger(1 + (abs(miss) - half) / edge, 0.0)
            ratio = ratio * ratio
            store(state.ratio, k, ratio)
            cost, worst = cost + weight * dot(pull, pull), larger(worst, ratio)
            room = select(fence, edge, half) * lever
            allowance = allowance + weight * room * room
        _reshape(arm, state, part, diagonal, off, pulls)
    store(state.cost, 0, cost)
    store(state.worst, 0, worst)
    store(state.allowance, 0, allowance)


@inlined
def _place_pull(arm: Arm, tolerance: PackedTolerance, state: State) -> tuple[Vector, Vector, Number, Number]:
    """The move that a tolerance on position asks for, its normal, its miss, and the metres to a unit of miss."""
    one = filled_like(load(state.q, 0), 1.0)
    tool, axis = load3(state.origin, arm.n + 1), spread(one, tolerance.axes, 6)
    offset, home = tool - spread(one, tolerance.nominal, 9), spread(one, tolerance.centre, 0) - tool
    height = dot(offset, axis)
    radial = offset - axis * height
    distance, radius = norm(offset), norm(radial)
    inward = select(load(state.caution, 0) > 0, -offset, home)
    if tolerance.kind == ToleranceKind.BALL:
        return inward, axis * 0.0, distance, one
    if tolerance.kind == ToleranceKind.DISC:
        return inward - axis * dot(inward, axis), axis, radius, one
    normal, value, lever = axis, height, one
    if tolerance.kind == ToleranceKind.SHELL:
        normal, value = offset / distance, distance
    elif tolerance.kind == ToleranceKind.TUBE:
        normal, value = radial / radius, radius
    elif tolerance.kind == ToleranceKind.POLAR:
        normal = (radial * (height / radius) - axis * radius) / distance
        value, lever = atan2(radius, height), distance
    elif tolerance.kind != ToleranceKind.SLAB:
        normal, lever = cross(axis, radial) / radius, radius
        value = atan2(dot(offset, spread(one, tolerance.axes, 3)), dot(offset, spread(one, tolerance.axes, 0)))
    miss = wrapped(tolerance.middle - value) if tolerance.kind == ToleranceKind.AZIMUTH else tolerance.middle - value
    return normal * (miss * lever), normal, miss, larger(lever, 1e-6)


@inlined
def _turn_pull(arm: Arm, tolerance: PackedTolerance, state: State) -> tuple[Vector, Vector, Number, Number]:
    """As `_place_pull`, for a tolerance on orientation."""
    one = filled_like(load(state.q, 0), 1.0)
    z, wanted = load3(state.z, arm.n + 1), spread(one, tolerance.nominal, 6)
    sine, cosine = (
        (cross(z, wanted), dot(z, wanted))
        if tolerance.kind == ToleranceKind.TILT
        else _turn_to(state, arm.n + 1, tolerance.nominal)
    )
    angle, direction = atan2(norm(sine), cosine), sine / norm(sine)
    if tolerance.kind == ToleranceKind.TILT:
        return direction * angle, z, angle, one
    if tolerance.kind == ToleranceKind.TURN_BALL:
        return direction * angle, z * 0.0, angle, one
    if tolerance.kind == ToleranceKind.TURN_SHELL:
        return direction * (angle - tolerance.middle), direction, angle - tolerance.middle, one
    turn, axis = direction * -angle, spread(one, tolerance.axes, 6)
    # The rate of a rotation vector is not the angular velocity; this is the gradient of one component.
    normal = axis + cross(turn, axis) * 0.5 + cross(turn, cross(turn, axis)) * (1 / 12 + angle * angle / 600)
    miss = tolerance.middle - dot(turn, axis)
    return normal * miss, normal, miss, one


@inlined
def _reshape(arm: Arm, state: State, part: int, diagonal: Vector, off: Vector, pulls: Vector) -> None:
    """With the tolerances' weight matrix as L Lᵀ, turn columns into Lᵀ J and the error into L⁻¹ `pulls`."""
    xx, yy, zz = components(diagonal)
    xy, yz, zx = components(off)
    least_pivot = (xx + yy + zz) * 1e-6 + 1e-24
    a = sqrt(larger(xx, 0.0) + least_pivot)
    b, c = xy / a, zx / a
    d = sqrt(larger(yy - b * b, 0.0) + least_pivot)
    e = (yz - b * c) / d
    f = sqrt(larger(zz - c * c - e * e, 0.0) + least_pivot)
    x, y, z = components(pulls)
    x = x / a
    y = (y - b * x) / d
    store(state.error, part, vector(x, y, (z - c * x - e * y) / f))
    columns = state.angular if part else state.linear
    for j in range(arm.n):
        x, y, z = components(load3(columns, j))
        store(columns, j, vector(a * x + b * y + c * z, d * y + e * z, f * z))
