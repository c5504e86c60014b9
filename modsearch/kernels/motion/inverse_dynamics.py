"""The torques that move an arm, by the recursive Newton-Euler algorithm. One posture per lane."""

from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.drives import Drive
from modsearch.kernels.model.record import KernelRecord, f4, f8, field, i8, lanes
from modsearch.kernels.scalar_poses import (
    IDENTITY,
    Pose,
    carried,
    composed,
    inner_product,
    jointed,
    plus,
    point_at,
    pose_at,
)
from modsearch.kernels.simd.algebra import Number, Vector, cross, dot, norm, sincos, spread, symmetric_times
from modsearch.kernels.simd.lanes import WIDTH, components, filled_like, larger, load, load3, store, vector
from modsearch.space.options import MAX_DOF

# A body is its mass, its first moment, and the diagonal and the rest (xy, yz, zx) of its inertia about its frame.
BODY = 10
MOST_LOADS = 2


class Mover(KernelRecord):
    """One arm on one move. Frames are those of `kernels/model/kinematics`."""

    n = field(i8)  # the number of joints
    loads = field(i8)  # how many payloads the move must bear
    place = field(f8, 12 * MAX_DOF + 12)  # the pose of each joint, then of the tool, in the link before it
    prismatic = field(i8, MAX_DOF)  # whether each joint slides
    lower = field(f8, MAX_DOF)  # the start of each joint's range
    upper = field(f8, MAX_DOF)  # its end
    drives = field(f8, MAX_DOF, len(Drive))  # what else limits it
    bodies = field(f8, MAX_DOF + 1 + MOST_LOADS, BODY)  # each link's; then the last one again, with each payload
    gravity = field(f8, 3)  # in the base's axes
    tool_limits = field(f8, 2)  # on the tool's speed and turn rate


class Swing(KernelRecord):
    """A point of a curve in each lane, and the torques there."""

    along = lanes(1)  # how many pieces from its start
    q = lanes(MAX_DOF)  # the posture
    slope = lanes(MAX_DOF)  # its first derivative along the curve
    bend = lanes(MAX_DOF)  # and its second
    sines = lanes(2 * MAX_DOF)  # each joint's sine and cosine
    wrenches = lanes(2 * MAX_DOF, 3)  # the force and the moment that each link needs
    static = lanes(MAX_DOF)  # the torques that hold the arm
    push = lanes(MAX_DOF)  # those for each unit of acceleration along the curve
    square = lanes(MAX_DOF)  # and for each unit of squared speed
    tool_use = lanes(1)  # the share of the tool's limits that a unit of speed takes


SWING = Swing.layout_for(f4, WIDTH)


@inner
def add_body(total: Any, pose: Pose, moments: Any) -> None:
    """Add to a body the one that has these `moments`, ∫ (x, 1)(x, 1)ᵀ dm (4, 4), in a frame at `pose`."""
    mass, first, origin = moments[3, 3], (moments[0, 3], moments[1, 3], moments[2, 3]), pose[3]
    turned = carried(pose, first, 0.0)
    total[0] += mass
    for a in range(3):
        total[1 + a] += turned[a] + mass * origin[a]
        for b in (a, (a + 1) % 3):
            second = turned[a] * origin[b] + origin[a] * turned[b] + mass * origin[a] * origin[b]
            for k in range(9):
                second += pose[k // 3][a] * moments[k // 3, k % 3] * pose[k % 3][b]
            if a == b:
                total[4 + (a + 1) % 3] += second
                total[4 + (a + 2) % 3] += second
            else:
                total[7 + a] -= second


@inner
def take_load(mover: Mover, number: int, moments: Any) -> None:
    """Make the payload with these `moments`, in the tool's frame, the last of the move's loads."""
    mover.loads, loaded = number + 1, mover.bodies[mover.n + 1 + number]
    for k in range(BODY):
        loaded[k] = mover.bodies[mover.n, k]
    add_body(loaded, pose_at(mover.place, 12 * mover.n), moments)


@inlined
def _body(mover: Mover, j: int, number: int) -> int:
    """The row of what joint `j` moves, under the load of this number."""
    return j + 1 if j + 1 < mover.n else j + 2 + number


@inner
def potential(mover: Mover, number: int, q: Any) -> float:
    """J. That of the moving links in the posture `q`, under the load of this number."""
    pose, moment = IDENTITY, (0.0, 0.0, 0.0)
    for j in range(mover.n):
        pose, body = (
            jointed(composed(pose, pose_at(mover.place, 12 * j)), q[j], mover.prismatic[j]),
            mover.bodies[_body(mover, j, number)],
        )
        moment = plus(moment, carried(pose, point_at(body, 1), body[0]), 1.0)
    return -inner_product(moment, point_at(mover.gravity, 0))


@inner
def take_sines(mover: Mover, swing: Swing) -> None:
    """Those of `swing.q`, which `joint_torques` needs."""
    for j in range(mover.n):
        s, c = sincos(load(swing.q, j) * (1 - mover.prismatic[j]))
        store(swing.sines, 2 * j, s)
        store(swing.sines, 2 * j + 1, c)


@inlined
def _inwards(a: Vector, place: Any, first: int, s: Number, c: Number) -> Vector:
    """From a link's axes into those of the next."""
    like = components(a)[0]
    x, y = dot(a, spread(like, place, first)), dot(a, spread(like, place, first + 3))
    return vector(x * c + y * s, y * c - x * s, dot(a, spread(like, place, first + 6)))


@inlined
def _outwards(a: Vector, place: Any, first: int, s: Number, c: Number) -> Vector:
    x, y, z = components(a)
    u, v = x * c - y * s, x * s + y * c
    return spread(x, place, first) * u + spread(x, place, first + 3) * v + spread(x, place, first + 6) * z


@inner
def joint_torques(
    mover: Mover, swing: Swing, number: int, weight: float, pushed: float, moving: float, out: Any
) -> None:
    """Under load `number` and `weight` times gravity, at speed `moving` and acceleration `pushed` along the curve."""
    zero = filled_like(load(swing.q, 0), 0.0)
    turn = spin = velocity = vector(zero, zero, zero)
    acceleration, z = spread(zero, mover.gravity, 0) * -weight, vector(zero, zero, zero + 1)
    for j in range(mover.n):
        rate, s, c = load(swing.slope, j) * moving, load(swing.sines, 2 * j), load(swing.sines, 2 * j + 1)
        change = load(swing.slope, j) * pushed + load(swing.bend, j) * moving**2
        store(out, j, change * mover.drives[j, Drive.ROTOR.value])
        offset = spread(zero, mover.place, 12 * j + 9)
        if mover.prismatic[j]:
            offset = offset + spread(zero, mover.place, 12 * j + 6) * load(swing.q, j)
        sweep = cross(turn, offset)
        acceleration = _inwards(acceleration + cross(spin, offset) + cross(turn, sweep), mover.place, 12 * j, s, c)
        velocity = _inwards(velocity + sweep, mover.place, 12 * j, s, c)
        turn, spin = _inwards(turn, mover.place, 12 * j, s, c), _inwards(spin, mover.place, 12 * j, s, c)
        if mover.prismatic[j]:
            velocity, acceleration = velocity + z * rate, acceleration + cross(turn, z) * (2 * rate) + z * change
        else:
            turn, spin = turn + z * rate, spin + cross(turn, z) * rate + z * change
        body = mover.bodies[_body(mover, j, number)]
        first, diagonal, off = spread(zero, body, 1), spread(zero, body, 4), spread(zero, body, 7)
        store(swing.wrenches, 2 * j, acceleration * body[0] + cross(spin, first) + cross(turn, cross(turn, first)))
        moment = symmetric_times(diagonal, off, spin) + cross(turn, symmetric_times(diagonal, off, turn))
        store(swing.wrenches, 2 * j + 1, moment + cross(first, acceleration))
    velocity = velocity + cross(turn, spread(zero, mover.place, 12 * mover.n + 9))
    store(
        swing.tool_use, 0, larger(norm(velocity) * (1 / mover.tool_limits[0]), norm(turn) * (1 / mover.tool_limits[1]))
    )
    force = moment = vector(zero, zero, zero)
    for j in range(mover.n - 1, -1, -1):
        force, moment = force + load3(swing.wrenches, 2 * j), moment + load3(swing.wrenches, 2 * j + 1)
        store(out, j, load(out, j) + components(force if mover.prismatic[j] else moment)[2])
        if mover.prismatic[j]:
            moment = moment + cross(z * load(swing.q, j), force)
        s, c = load(swing.sines, 2 * j), load(swing.sines, 2 * j + 1)
        force = _outwards(force, mover.place, 12 * j, s, c)
        moment = _outwards(moment, mover.place, 12 * j, s, c) + cross(spread(zero, mover.place, 12 * j + 9), force)
