"""The formulas of the metrics of posture, one posture per lane. `reference/metrics.py` has their twins.

The longer ones have their own files, `loads` and `mobility`.
"""

from modsearch.kernels.compiling import inlined
from modsearch.kernels.model.goals import PackedGoal
from modsearch.kernels.model.kinematics import in_world
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.work import Arm, State
from modsearch.kernels.protocol import Slot, slot_bits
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

_CAPACITIES = slot_bits("force", "force_along", "spare_payload")
_STIFFNESSES = slot_bits("stiffness", "stiffness_along", "deflection", "stiffness_mismatch")


@inlined
def compute_metrics(
    arm: Arm, goal: PackedGoal, state: State, wanted: int, direction: Vector, payload_offset: Vector,
    loads: tuple[Vector, Vector],
) -> None:  # fmt: skip
    """Store at least the metrics whose bits are set in `wanted`, each in its slot of `state.value`.

    The state has the frames, the Jacobian and the spare torques. In world axes, `direction` is the goal's,
    `payload_offset` runs from the TCP to the payload's centre, and `loads` are the force and moment on the tool.
    """
    if wanted & _CAPACITIES:
        _capacities(arm, goal, state, direction, payload_offset)
    if wanted & _STIFFNESSES:
        _stiffnesses(arm, goal, state, wanted, direction, loads[0], loads[1])


@inlined
def _capacities(arm: Arm, goal: PackedGoal, state: State, direction: Vector, payload_offset: Vector) -> None:
    """Each is the least, over the joints, of the spare torque over the lever that a unit load has on the joint.

    With the Jacobian's columns (v, w), that lever is |v| for a force in the worst direction, v · d for one along d,
    and -g · v + (r × -g) · w for a kilogram at the offset r.
    """
    anywhere = along = lifted = filled_like(load(state.q, 0), HUGE)
    lift = -spread(along, goal.gravity, 0)
    lift_moment = cross(payload_offset, lift)
    for j in range(arm.n):
        column, above, below = load3(state.linear, j), load(state.above, j), load(state.below, j)
        anywhere = smaller(smaller(above, below) / norm(column), anywhere)
        lever = dot(column, direction)
        along = smaller(select(lever > 0, above, below) / (abs(lever) + TINY), along)
        lever = dot(column, lift) + dot(load3(state.angular, j), lift_moment)
        lifted = smaller(select(lever > 0, above, below) / (abs(lever) + TINY), lifted)
    store(state.value, Slot.force, anywhere)
    store(state.value, Slot.force_along, along)
    store(state.value, Slot.spare_payload, lifted)


@inlined
def _stiffnesses(
    arm: Arm, goal: PackedGoal, state: State, wanted: int, direction: Vector, force: Vector, moment: Vector
) -> None:
    """From the translational compliance C = Σ v vᵀ / k over the joints, plus that of tubes and bearings.

    stiffness = 1 / λ_max(C), stiffness_along = 1 / dᵀ C d, and deflection = |C force + what `moment` turns|.
    """
    diagonal = off = turned = filled_like(force, 0.0)
    for j in range(arm.n):
        column = load3(state.linear, j)
        yielding = column * arm.compliance[j]
        diagonal, off = diagonal + yielding * column, off + yielding * rolled(column)
        turned = turned + yielding * dot(load3(state.angular, j), moment)
    for k in range(arm.beam_count):
        beam = arm.beams[k]
        along, across, torsion, bending = beam.along, beam.across, beam.torsion, beam.bending
        axis = in_world(state, beam.link, beam.axis, 0)
        lever = load3(state.origin, arm.n + 1) - load3(state.origin, beam.link)
        lever = lever - in_world(state, beam.link, beam.middle, 0)
        swing = cross(axis, lever)
        a, b, c = axis * (along - across), lever * -bending, swing * (torsion - bending)
        diagonal = diagonal + a * axis + b * lever + c * swing + (dot(lever, lever) * bending + across)
        off = off + a * rolled(axis) + b * rolled(lever) + c * rolled(swing)
        turned = turned + cross(moment, lever) * bending + c * dot(axis, moment)
    store(state.value, Slot.stiffness, 1 / larger(_largest_eigenvalue(diagonal, off), 1 / HUGE))
    store(
        state.value,
        Slot.stiffness_along,
        1 / larger(dot(direction, symmetric_times(diagonal, off, direction)), 1 / HUGE),
    )
    store(state.value, Slot.deflection, norm(symmetric_times(diagonal, off, force) + turned))
    if wanted >> Slot.stiffness_mismatch & 1:
        store(state.value, Slot.stiffness_mismatch, _mismatch(goal, diagonal, off))


@inlined
def _minors(diagonal: Vector, off: Vector) -> tuple[Number, Number]:
    """The sum of a symmetric matrix's principal 2×2 minors, and its determinant."""
    xx, yy, zz = components(diagonal)
    xy, yz, zx = components(off)
    determinant = xx * yy * zz + 2 * xy * yz * zx - dot(rolled(rolled(diagonal)), off * off)
    return dot(diagonal, rolled(diagonal)) - dot(off, off), determinant


@inlined
def _largest_eigenvalue(diagonal: Vector, off: Vector) -> Number:
    """By the trigonometric solution of the characteristic cubic."""
    xx, yy, zz = components(diagonal)
    trace = xx + yy + zz + TINY
    diagonal, off = diagonal / trace - 1 / 3, off / trace
    size = sqrt((dot(diagonal, diagonal) + 2 * dot(off, off)) / 6 + 1e-20)
    cosine = clamped(_minors(diagonal / size, off / size)[1] * 0.5, -1.0, 1.0)
    return trace * (1 / 3 + 2 * size * sincos(atan2(sqrt(1 - cosine * cosine), cosine) / 3)[1])


@inlined
def _mismatch(goal: PackedGoal, diagonal: Vector, off: Vector) -> Number:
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
