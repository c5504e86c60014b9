"""One step of damped least squares (Levenberg-Marquardt) in every lane.

With the weighted Jacobian J and error e of `pose_error`, the step is Δq = Jᵀ (J Jᵀ + λ I)⁻¹ e. The damping is
λ = 0.1 |e|² + caution · scale · |e| + a floor, so it fades as the error does.
"""

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.pose_error import ball_error, general_error
from modsearch.kernels.model.kinematics import place_links
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.work import Aim, Arm, State
from modsearch.kernels.simd.algebra import TURN, Number, Vector, clamped, dot, rolled, wrapped
from modsearch.kernels.simd.lanes import components, filled_like, larger, load, load3, select, sqrt, store, vector

# The finest tolerance (rad) that float32 can be held to. Finer ones are met afterwards, in float64.
FLOAT32_FLOOR = 3e-5
# The squared share of a tolerance that float32 may use, leaving room for its rounding.
INSIDE = 0.98
CAUTION = 0.5


@inner
def propose_step(arm: Arm, aim: Aim, state: State, floor: float, continuous: bool) -> None:
    """Measure the error at `state.q`, and put a better posture within the joint limits in `state.proposed`.

    A `continuous` step never jumps by a turn.
    """
    place_links(arm, state, False)
    zero = filled_like(load(state.q, 0), 0.0)
    linear = angular = zero + 1
    if aim.target.balls:
        linear, angular = ball_error(arm, aim, state, floor)
    else:
        general_error(arm, aim, state, floor)
    e, f = load3(state.error, 0), load3(state.error, 1)
    cost = load(state.cost, 0)
    # At the edge of the workspace an error remains, whose curvature only a cautious lane's damping matches.
    damping = cost * 0.1 + sqrt(cost) * load(state.caution, 0) * arm.scale + (floor * 0.3 + 1e-12) * arm.scale**2
    # J Jᵀ in 3×3 blocks: two symmetric ones, and the three rows of the one between them.
    top = bottom = vector(damping, damping, damping)
    top_off = bottom_off = row0 = row1 = row2 = vector(zero, zero, zero)
    for j in range(arm.n):
        v, w = load3(state.linear, j) * linear, load3(state.angular, j) * angular
        if arm.prismatic[j]:
            v = v * arm.scale
        q = load(state.q, j)
        low, high = q <= state.limits[4 * j], q >= state.limits[4 * j + 1]
        if low | high:
            # A joint that is pressed against its limit leaves the work to the others.
            slope = dot(v, e) + dot(w, f)
            pressed = (low & (slope < 0)) | (high & (slope > 0))
            v, w = select(pressed, 0.0, v), select(pressed, 0.0, w)
        store(state.linear, j, v)
        store(state.angular, j, w)
        x, y, z = components(v)
        top, top_off, bottom, bottom_off = (
            top + v * v,
            top_off + v * rolled(v),
            bottom + w * w,
            bottom_off + w * rolled(w),
        )
        row0, row1, row2 = row0 + w * x, row1 + w * y, row2 + w * z
    e, f = _solve(top, top_off, bottom, bottom_off, row0, row1, row2, e, f, damping)
    for j in range(arm.n):
        change = dot(load3(state.linear, j), e) + dot(load3(state.angular, j), f)
        if arm.prismatic[j]:
            change = change * arm.scale
        store(state.proposed, j, within_limits(arm, state, j, load(state.q, j) + change, continuous))


@inlined
def within_limits(arm: Arm, state: State, j: int, q: Number, continuous: bool) -> Number:
    """The nearest value of joint `j` that its limits allow."""
    lower, upper, middle = state.limits[4 * j], state.limits[4 * j + 1], state.limits[4 * j + 2]
    if not arm.prismatic[j]:
        if not continuous:
            q = wrapped(q - middle) + middle
        elif upper - lower > TURN + 1e-3:
            return q  # the whole path is shifted into the limits at its end
    return clamped(q, lower, upper)


@inlined
def _solve(
    top: Vector, top_off: Vector, bottom: Vector, bottom_off: Vector, row0: Vector, row1: Vector, row2: Vector,
    e: Vector, f: Vector, damping: Number,
) -> tuple[Vector, Vector]:  # fmt: skip
    """Solve the symmetric 6×6 system by L D Lᵀ. Rounding cannot take a pivot below the damping."""
    xx, yy, zz = components(top)
    xy, yz, zx = components(top_off)
    e0, e1, e2 = components(e)
    d0 = 1 / xx
    l1, l2, m0 = xy * d0, zx * d0, row0 * d0
    yz, row1, e1 = yz - l2 * xy, row1 - row0 * l1, e1 - e0 * l1
    d1 = 1 / larger(yy - l1 * xy, damping)
    l3, m1 = yz * d1, row1 * d1
    row2, e2 = row2 - row0 * l2 - row1 * l3, e2 - e0 * l2 - e1 * l3
    d2 = 1 / larger(zz - l2 * zx - l3 * yz, damping)
    m2 = row2 * d2
    xx, yy, zz = components(bottom - m0 * row0 - m1 * row1 - m2 * row2)
    xy, yz, zx = components(bottom_off - m0 * rolled(row0) - m1 * rolled(row1) - m2 * rolled(row2))
    f0, f1, f2 = components(f - m0 * e0 - m1 * e1 - m2 * e2)
    d3 = 1 / larger(xx, damping)
    l4, l5 = xy * d3, zx * d3
    yz, f1 = yz - l5 * xy, f1 - f0 * l4
    d4 = 1 / larger(yy - l4 * xy, damping)
    l6 = yz * d4
    f2 = (f2 - f0 * l5 - f1 * l6) / larger(zz - l5 * zx - l6 * yz, damping)
    f1 = f1 * d4 - l6 * f2
    f = vector(f0 * d3 - l4 * f1 - l5 * f2, f1, f2)
    e2 = e2 * d2 - dot(m2, f)
    e1 = e1 * d1 - dot(m1, f) - l3 * e2
    return vector(e0 * d0 - dot(m0, f) - l1 * e1 - l2 * e2, e1, e2), f


@inlined
def reset_weights(aim: Aim, state: State, lanes: int) -> None:
    """Give every tolerance the same say in these lanes, and drop their caution."""
    store(state.caution, 0, select(lanes, 0.0, load(state.caution, 0)))
    for k in range(aim.tolerance_count):
        store(state.weight, k, select(lanes, 1.0, load(state.weight, k)))


@inner
def weigh_by_tolerance(arm: Arm, aim: Aim, state: State, lanes: int) -> None:
    """Give a tolerance less say in these lanes the wider it is, which leads into other basins than equal weights do."""
    narrowest = HUGE
    for again in (False, True):
        for k in range(aim.tolerance_count):
            width = aim.tolerances[k].half * (arm.scale if aim.tolerances[k].angular else 1.0)
            narrowest = min(narrowest, width)
            if again:
                store(state.weight, k, select(lanes, max(narrowest / width, 0.01) ** 2, load(state.weight, k)))


@inlined
def reweigh(aim: Aim, state: State, lanes: int) -> None:
    """Shift weight from the tolerances with room to the one that is missed most (Lawson's method for minimax)."""
    worst = load(state.worst, 0)
    top = filled_like(worst, 0.0)
    for k in range(aim.tolerance_count):
        shifted = load(state.weight, k) * larger(sqrt(load(state.ratio, k) / worst), 0.02)
        store(state.weight, k, select(lanes, shifted, load(state.weight, k)))
        top = larger(top, shifted)
    for k in range(aim.tolerance_count):
        store(state.weight, k, select(lanes, larger(load(state.weight, k) / top, 1e-8), load(state.weight, k)))


@inner
def return_to_target(arm: Arm, aim: Aim, state: State, floor: float, lanes: int, steps: int, continuous: bool) -> int:
    """Step those of `lanes` that miss the target, at most `steps` times. Returns the ones that then meet it."""
    previous = filled_like(load(state.q, 0), HUGE)
    for _ in range(steps):
        propose_step(arm, aim, state, floor, continuous)
        cost = load(state.cost, 0)
        missing = lanes & ~(load(state.worst, 0) <= (INSIDE if floor else 1 - 1e-7))
        stalled = missing & (cost > previous * 0.7)
        if stalled:
            hopeless = stalled & (cost > load(state.allowance, 0) * 4) & (cost > previous * 0.98)
            lanes, missing = lanes & ~hopeless, missing & ~hopeless
            stalled &= cost < load(state.allowance, 0) * 4
            reweigh(aim, state, stalled)
            store(state.caution, 0, select(stalled, CAUTION, load(state.caution, 0)))
        if not missing:
            return lanes
        previous = select(stalled, HUGE, cost)
        for j in range(arm.n):
            store(state.q, j, select(missing, load(state.proposed, j), load(state.q, j)))
    return lanes & ~missing
