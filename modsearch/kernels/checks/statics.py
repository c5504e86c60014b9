"""Torques at rest, and the metrics that depend on the posture, one posture a lane."""

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.kinematics import in_world, place_links
from modsearch.kernels.model.records import (
    DEFLECTION,
    FORCE,
    FORCE_ALONG,
    HUGE,
    METRICS,
    MISMATCH,
    SPARE_PAYLOAD,
    STIFFNESS,
    STIFFNESS_ALONG,
    Record,
)
from modsearch.kernels.simd.algebra import (
    TINY,
    Number,
    Vector,
    atan2,
    clamped,
    cross,
    dot,
    norm,
    rolled,
    sincos,
    spread,
    symmetric_times,
)
from modsearch.kernels.simd.lanes import (
    components,
    filled_like,
    larger,
    load,
    load3,
    select,
    smaller,
    sqrt,
    store,
    vector,
)

# Where no lever along a direction is this share of the longest lever, the pose is singular for it.
_SINGULAR = 0.1


@inner
def weigh(arm: Record, aim: Record, state: Record, metrics: int) -> None:
    """At `state.q`: every link's frame, the margins on torque and requirements, the `metrics` whose bits are
    set, and the `score` to make best. A margin is the unused share of a limit, negative when it is broken."""
    place_links(arm, state, True)
    like = load(state.q, 0)
    goal, tool = aim.goal, arm.n + 1
    gravity = spread(like, goal.gravity, 0)
    force, moment = (_in_goal_frame(arm, goal, state, goal.force), _in_goal_frame(arm, goal, state, goal.moment))
    payload_offset = in_world(state, tool, goal.payload_com, 0)
    mass, first_moment = goal.payload, (load3(state.origin, tool) + payload_offset) * goal.payload
    margin = filled_like(like, 1.0)
    for j in range(arm.n - 1, -1, -1):
        origin, axis = load3(state.origin, j + 1), load3(state.z, j + 1)
        first_moment = first_moment + in_world(state, j + 1, arm.moment, 3 * j + 3) + origin * arm.mass[j + 1]
        mass += arm.mass[j + 1]
        holding = dot(axis, gravity * -mass if arm.prismatic[j] else cross(gravity, first_moment - origin * mass))
        working = holding + dot(load3(state.linear, j), force) + dot(load3(state.angular, j), moment)
        margin = smaller(margin, 1 - larger(abs(holding), abs(working)) * (1 / max(arm.torque[j], 1e-9)))
        store(state.spare, 2 * j, arm.torque[j] - holding)
        store(state.spare, 2 * j + 1, arm.torque[j] + holding)
    store(state.torque_margin, 0, margin)
    store(state.require_margin, 0, 1.0)
    store(state.score, 0, margin)
    if metrics:
        direction = _in_goal_frame(arm, goal, state, goal.direction)
        if metrics & (1 << STIFFNESS) - 1:
            _forces(arm, goal, state, direction, payload_offset)
        if metrics >> STIFFNESS:
            weight = gravity * goal.payload
            _stiffnesses(arm, goal, state, metrics, direction, weight - force, cross(payload_offset, weight) - moment)
        _compare(arm, aim.settings, state, direction)


@inlined
def _in_goal_frame(arm: Record, goal: Record, state: Record, numbers: Record) -> Vector:
    return in_world(state, arm.n + 1, numbers, 0) if goal.in_tool else spread(load(state.q, 0), numbers, 0)


@inlined
def _forces(arm: Record, goal: Record, state: Record, direction: Vector, payload_offset: Vector) -> None:
    anywhere = along = lifted = filled_like(load(state.q, 0), HUGE)
    lift = -spread(along, goal.gravity, 0)
    lift_moment = cross(payload_offset, lift)
    for j in range(arm.n):
        column, above, below = load3(state.linear, j), load(state.spare, 2 * j), load(state.spare, 2 * j + 1)
        anywhere = smaller(smaller(above, below) / norm(column), anywhere)
        lever = dot(column, direction)
        along = smaller(select(lever > 0, above, below) / (abs(lever) + TINY), along)
        lever = dot(column, lift) + dot(load3(state.angular, j), lift_moment)
        lifted = smaller(select(lever > 0, above, below) / (abs(lever) + TINY), lifted)
    store(state.value, FORCE, anywhere)
    store(state.value, FORCE_ALONG, along)
    store(state.value, SPARE_PAYLOAD, lifted)


@inlined
def _stiffnesses(
    arm: Record, goal: Record, state: Record, metrics: int, direction: Vector, force: Vector, moment: Vector
) -> None:
    """From the translational compliance; `force` and `moment` act on the tool."""
    diagonal = off = turned = filled_like(force, 0.0)
    for j in range(arm.n):
        column = load3(state.linear, j)
        give = column * arm.spring[j]
        diagonal, off = diagonal + give * column, off + give * rolled(column)
        turned = turned + give * dot(load3(state.angular, j), moment)
    for k in range(arm.beam_count):
        beam = arm.beams[k]
        along, across, torsion, bending = beam.give[0], beam.give[1], beam.give[2], beam.give[3]
        axis = in_world(state, beam.link, beam.axis, 0)
        lever = load3(state.origin, arm.n + 1) - load3(state.origin, beam.link)
        lever = lever - in_world(state, beam.link, beam.middle, 0)
        swing = cross(axis, lever)
        a, b, c = axis * (along - across), lever * -bending, swing * (torsion - bending)
        diagonal = diagonal + a * axis + b * lever + c * swing + (dot(lever, lever) * bending + across)
        off = off + a * rolled(axis) + b * rolled(lever) + c * rolled(swing)
        turned = turned + cross(moment, lever) * bending + c * dot(axis, moment)
    store(state.value, STIFFNESS, 1 / larger(_largest_eigenvalue(diagonal, off), 1 / HUGE))
    store(state.value, STIFFNESS_ALONG, 1 / larger(dot(direction, symmetric_times(diagonal, off, direction)), 1 / HUGE))
    store(state.value, DEFLECTION, norm(symmetric_times(diagonal, off, force) + turned))
    if metrics >> MISMATCH & 1:
        store(state.value, MISMATCH, _mismatch(goal, diagonal, off))


@inlined
def _minors(diagonal: Vector, off: Vector) -> tuple[Number, Number]:
    """The sum of a symmetric matrix's principal 2×2 minors, and its determinant."""
    xx, yy, zz = components(diagonal)
    xy, yz, zx = components(off)
    determinant = xx * yy * zz + 2 * xy * yz * zx - dot(rolled(rolled(diagonal)), off * off)
    return dot(diagonal, rolled(diagonal)) - dot(off, off), determinant


@inlined
def _largest_eigenvalue(diagonal: Vector, off: Vector) -> Number:
    xx, yy, zz = components(diagonal)
    trace = xx + yy + zz + TINY
    diagonal, off = diagonal / trace - 1 / 3, off / trace
    size = sqrt((dot(diagonal, diagonal) + 2 * dot(off, off)) / 6 + 1e-20)
    cosine = clamped(_minors(diagonal / size, off / size)[1] * 0.5, -1.0, 1.0)
    return trace * (1 / 3 + 2 * size * sincos(atan2(sqrt(1 - cosine * cosine), cosine) / 3)[1])


@inlined
def _mismatch(goal: Record, diagonal: Vector, off: Vector) -> Number:
    """The mean of (λ + 1/λ)/2 - 1 over the eigenvalues of Wᵀ C W, which is padded with ones to 3×3."""
    like = components(diagonal)[0]
    u, v, w = spread(like, goal.wanted, 0), spread(like, goal.wanted, 3), spread(like, goal.wanted, 6)
    cu, cv, cw = (
        symmetric_times(diagonal, off, u),
        symmetric_times(diagonal, off, v),
        symmetric_times(diagonal, off, w),
    )
    xx, yy, zz = (
        dot(u, cu),
        dot(v, cv) + (1.0 if goal.wanted_rank < 2 else 0.0),
        dot(w, cw) + (1.0 if goal.wanted_rank < 3 else 0.0),
    )
    minors, determinant = _minors(vector(xx, yy, zz), vector(dot(u, cv), dot(v, cw), dot(w, cu)))
    regular = (determinant > xx * yy * zz * 1e-6) & (xx > 0)
    return select(regular, larger((xx + yy + zz + minors / determinant - 6) * (0.5 / goal.wanted_rank), 0.0), HUGE)


@inlined
def _compare(arm: Record, settings: Record, state: Record, direction: Vector) -> None:
    """The margin on the requirements, and the score: positive, and higher where the posture ranks better."""
    margin = load(state.require_margin, 0)
    for k in range(METRICS):
        if settings.limit[k]:
            share = load(state.value, k) / settings.limit[k]
            margin = smaller(margin, 1 - share if k >= DEFLECTION else share - 1)
    store(state.require_margin, 0, margin)
    rank = settings.rank
    if rank < 0:
        return
    score = load(state.value, rank)
    if rank >= DEFLECTION:
        score = 1 / (score + 1e-12)
    elif rank in (FORCE_ALONG, STIFFNESS_ALONG):
        # At a singular pose the structure takes the load, not the joints. That must not win the ranking.
        along = anywhere = filled_like(score, 0.0)
        for j in range(arm.n):
            column = load3(state.linear, j)
            along, anywhere = (larger(along, abs(dot(column, direction))), larger(anywhere, dot(column, column)))
        score = select(along * along < anywhere * _SINGULAR**2, load(state.value, rank - 1), score)
    store(state.score, 0, larger(score, 0.0))
