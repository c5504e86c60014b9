"""The small functions that a step's program is made of, for the reference walker."""

from functools import cache

import numpy as np

from modsearch.biomech.push_recovery.dynamics import WalkerDynamics, inverse_dynamics
from modsearch.biomech.push_recovery.program import ElementFunction
from modsearch.biomech.push_recovery.push import pulse
from modsearch.biomech.push_recovery.symbolic import Symbolic, casadi, symbols
from modsearch.biomech.push_recovery.walker import COORDINATES, FRICTION, MIRROR, REFERENCE

# A pulse is its peak's x and z, its start and its duration; then comes a flag for each of the three places.
PUSH_SIZE = 7
RADAU_POINTS = np.array([(4 - 6**0.5) / 10, (4 + 6**0.5) / 10, 1.0])
# Row i integrates the parabola through the three points from 0 to point i.
RADAU_MATRIX = (RADAU_POINTS[:, None] ** [1, 2, 3] / [1, 2, 3]) @ np.linalg.inv(
    np.vander(RADAU_POINTS, increasing=True)
)


def driven_dynamics(
    state: list[Symbolic], forces: Symbolic, torque: Symbolic, time: Symbolic, push: Symbolic, extra: Symbolic
) -> WalkerDynamics:
    """The dynamics at `state`, (q, v, a), whose `effort` is zero where the equations of motion hold."""
    progress = casadi.fmin(casadi.fmax((time - push[2]) / push[3], 0), 1)
    pushes = casadi.kron(push[4:], push[:2] * pulse(progress) + extra)
    q, v, a = state
    dynamics = inverse_dynamics(REFERENCE, q, v, a, forces, pushes)
    return dynamics._replace(effort=dynamics.effort - casadi.vertcat(0, 0, 0, torque))


@cache
def instant() -> ElementFunction:
    """The equations of motion (16), the contact points' accelerations (8) and their heights (4).

    A recorded push enters as a straight line in time: x and z at time zero, then their slopes.
    """
    inputs = q, v, a, forces, torque_before, torque_after, begin, duration = symbols(16, 16, 16, 8, 13, 13, 1, 1)
    constants = within, progress, push, line = symbols(1, 1, PUSH_SIZE, 4)
    time = begin + progress * duration
    torque = (1 - within) * torque_before + within * torque_after
    dynamics = driven_dynamics([q, v, a], forces, torque, time, push, line[:2] + line[2:] * time)
    return ElementFunction.of(inputs, constants, dynamics.effort, dynamics.acceleration, dynamics.position[1::2])


@cache
def friction() -> ElementFunction:
    """The distance to both edges of each foot's friction cone (4), for forces or impulses."""
    (forces,) = symbols(8)
    feet = [forces[0:2] + forces[2:4], forces[4:6] + forces[6:8]]
    return ElementFunction.of([forces], [], *(FRICTION * foot[1] + sign * foot[0] for foot in feet for sign in (1, -1)))


@cache
def contact_motion() -> ElementFunction:
    """The contact points' positions less an offset along x (8), and their velocities (8)."""
    inputs = q, v, offset = symbols(16, 16, 1)
    dynamics = inverse_dynamics(REFERENCE, q, v, casadi.SX(16, 1), casadi.SX(8, 1), casadi.SX(6, 1))
    return ElementFunction.of(inputs, [], dynamics.position - offset * np.tile([1, 0], 4), dynamics.velocity)


@cache
def impact() -> ElementFunction:
    """M (v⁺ − v⁻) − Gᵀ Λ (16)."""
    inputs = q, before, after, impulses = symbols(16, 16, 16, 8)
    jump = inverse_dynamics(REFERENCE, q, casadi.SX(16, 1), after - before, impulses, casadi.SX(6, 1), 0.0)
    return ElementFunction.of(inputs, [], jump.effort)


@cache
def collocation() -> ElementFunction:
    """The defects (48) of 16 quantities at the three Radau points of an interval, given their rates."""
    inputs = start, *rest, duration = symbols(*[16] * 7, 1)
    (share,) = symbols(1)
    values, rates = casadi.horzcat(*rest[:3]), casadi.horzcat(*rest[3:])
    slopes = casadi.mtimes(values - casadi.repmat(start, 1, 3), np.linalg.inv(RADAU_MATRIX).T)
    return ElementFunction.of(inputs, [share], casadi.vec(slopes - share * duration * rates))


@cache
def product_sum() -> ElementFunction:
    """a b + c − d, which ties times, lengths and speeds together."""
    inputs = a, b, c, d = symbols(1, 1, 1, 1)
    return ElementFunction.of(inputs, [], a * b + c - d)


@cache
def effort() -> ElementFunction:
    """An interval's integral of squared relative torques, and a little of their rates, per step length."""
    inputs = before, after, duration, length = symbols(13, 13, 1, 1)
    (share,) = symbols(1)
    span = share * duration
    first, last = (torque / -REFERENCE.torque_limits[0] for torque in (before, after))
    squares = (casadi.sumsqr(first) + casadi.dot(first, last) + casadi.sumsqr(last)) / 3 * span
    return ElementFunction.of(inputs, [share], (100 * squares + 0.1 * casadi.sumsqr(last - first) / span) / length)


@cache
def poise() -> ElementFunction:
    """One instant's share of the cost that keeps the trunk upright, the arms down and the feet calm."""
    inputs = q, v, duration = symbols(16, 16, 1)
    (weight,) = symbols(1)

    def squares(values: Symbolic, *parts: str) -> Symbolic:
        return casadi.sumsqr(values[[i for i, name in enumerate(COORDINATES) if name.endswith(parts)]])

    trunk = ("pelvis", "lumbar", "thoracic", "neck")
    rate = 100 * squares(q, *trunk) + 2 * squares(v, *trunk) + 2 * squares(q, "shoulder")
    return ElementFunction.of(inputs, [weight], weight * duration * (rate + 0.1 * squares(v, "ankle")))


@cache
def periodicity() -> ElementFunction:
    """The weighted squares of the slack: the first state less the mirrored last one, but for x."""
    inputs = first_q, first_v, last_q, last_v = symbols(16, 16, 16, 16)
    (weights,) = symbols(2)
    positions, speeds = (first_q - last_q[MIRROR.tolist()])[1:], first_v - last_v[MIRROR.tolist()]
    cost = weights[0] * casadi.sumsqr(positions) + weights[1] * casadi.sumsqr(speeds)
    return ElementFunction.of(inputs, [weights], cost)


@cache
def tracking() -> ElementFunction:
    """One instant's share of the weighted squared distance to a recording, given as a line in time."""
    inputs = q, begin, duration = symbols(16, 1, 1)
    constants = weight, progress, importance, line = symbols(1, 1, 16, 32)
    error = q - line[:16] - line[16:] * (begin + progress * duration)
    return ElementFunction.of(inputs, constants, weight * duration * casadi.dot(importance, error**2))


@cache
def distance() -> ElementFunction:
    """The weighted squared distance of one quantity to its target."""
    value, target, weight = symbols(1, 1, 1)
    return ElementFunction.of([value], [target, weight], weight * (value - target) ** 2)
