"""Speed, acceleration and manipulability, one posture per lane. `reference/mobility.py` has their twins.

Few tasks ask for these, so they are compiled apart, and only then.
"""

from typing import Any

import numpy as np

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.goals import PackedGoal
from modsearch.kernels.model.kinematics import in_world, place_links
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.work import Aim, Arm, State
from modsearch.kernels.protocol import ORDINARY_POSTURES, SINGULAR_SHARE, Slot, ordinary_angles
from modsearch.kernels.scalar_poses import length, point_at
from modsearch.kernels.simd.algebra import TINY, Number, Vector, cross, dot, norm
from modsearch.kernels.simd.lanes import filled_like, larger, least, load, load3, select, smaller, sqrt, store
from modsearch.space.options import MAX_DOF

_ANGLES = np.ravel(ordinary_angles(MAX_DOF))


def survey_arm(arm: Arm, state: State) -> None:
    """Find what the arm can do away from singularities: `arm.directions` and `arm.steers`. It overwrites `state`."""
    size = 0.0
    for link in range(1, arm.n + 1):
        size += length(point_at(state.place, 12 * link + 9))
    arm.size, arm.directions, arm.steers = size if size else 1.0, 0, False
    for posture in range(ORDINARY_POSTURES):
        for j in range(arm.n):
            store(state.q, j, _ANGLES[posture * arm.n + j])
        place_links(arm, state, False)
        _find_volumes(arm, state)
        directions = 0
        while directions < 3 and _spans(arm, state, directions + 1):
            directions += 1
        arm.directions = max(arm.directions, directions)
        if directions == 3 and arm.n >= 6 and least(_orthogonalise(arm, state, 6)) > SINGULAR_SHARE:
            arm.steers = True


def compute_mobility(arm: Arm, aim: Aim, state: State) -> None:
    """Store those of the three that the task asks for. The state is as for `compute_metrics`."""
    wanted = aim.settings.known
    _find_volumes(arm, state)
    volume = load(state.volumes, arm.directions) * (1.0 if arm.directions else 0.0)
    store(state.value, Slot.manipulability, select(_spans(arm, state, max(arm.directions, 1)), volume, 0.0))
    regular = _spans(arm, state, 3) if arm.directions == 3 else 0
    if wanted >> Slot.speed & 1:
        store(state.value, Slot.speed, select(regular, _speed(arm, state), 0.0))
    if wanted >> Slot.acceleration & 1:
        rows = 6 if arm.steers else 3
        regular &= _orthogonalise(arm, state, rows) > SINGULAR_SHARE
        store(state.value, Slot.acceleration, select(regular, _acceleration(arm, aim.goal, state, rows), 0.0))


@inner
def _find_volumes(arm: Arm, state: State) -> None:
    """The root of the summed squares of what each 0, 1, 2 and 3 of the linear columns span."""
    lengths = areas = volumes = filled_like(load(state.q, 0), 0.0)
    for i in range(arm.n):
        first = load3(state.linear, i)
        lengths = lengths + dot(first, first)
        for j in range(i):
            normal = cross(first, load3(state.linear, j))
            areas = areas + dot(normal, normal)
            for k in range(j):
                volume = dot(normal, load3(state.linear, k))
                volumes = volumes + volume * volume
    store(state.volumes, 0, 1.0)
    store(state.volumes, 1, sqrt(lengths))
    store(state.volumes, 2, sqrt(areas))
    store(state.volumes, 3, sqrt(volumes))


@inlined
def _spans(arm: Arm, state: State, directions: int) -> int:
    """The lanes in which the tool moves in so many directions, if it does in one fewer."""
    return load(state.volumes, directions) > load(state.volumes, directions - 1) * (SINGULAR_SHARE * arm.size)


@inlined
def _speed(arm: Arm, state: State) -> Number:
    """The distance to the nearest face of the tool's velocities. Each face is parallel to two columns."""
    nearest, noise = filled_like(load(state.q, 0), HUGE), load(state.volumes, 1) * SINGULAR_SHARE
    for i in range(arm.n):
        for j in range(i):
            normal = cross(load3(state.linear, i), load3(state.linear, j))
            normal, distance = normal / norm(normal), filled_like(nearest, 0.0)
            for k in range(arm.n):
                # A column within the face moves it by nothing, even if that joint's speed has no limit.
                if k != i and k != j:
                    rate = abs(dot(normal, load3(state.linear, k)))
                    distance = distance + select(rate > noise, rate * arm.speed[k], 0.0)
            nearest = select(dot(normal, normal) > 0.999, smaller(distance, nearest), nearest)
    return nearest


@inner
def _orthogonalise(arm: Arm, state: State, rows: int) -> Number:
    """Make the Jacobian's first `rows` orthonormal in `state.basis`, by Gram and Schmidt.

    Three more entries of each row undergo the same steps, from the first columns of the identity. Returns the volume
    that the angular rows span apart from the linear ones.
    """
    basis, n, width = state.basis, arm.n, arm.n + 3
    volume = filled_like(load(state.q, 0), 1.0)
    for row in range(rows):
        for j in range(n):
            entry = 3 * j + row % 3
            store(basis, row * width + j, load(state.linear, entry) if row < 3 else load(state.angular, entry))
        for j in range(3):
            store(basis, row * width + n + j, 1.0 if j == row else 0.0)
        for other in range(row + 1):
            share = filled_like(volume, TINY)
            for j in range(n):
                share = share + load(basis, row * width + j) * load(basis, other * width + j)
            # Against itself, a row is scaled to length 1.
            own, taken = (
                (1 / sqrt(share), filled_like(share, 0.0)) if other == row else (filled_like(share, 1.0), share)
            )
            for j in range(width):
                store(
                    basis, row * width + j, load(basis, row * width + j) * own - load(basis, other * width + j) * taken
                )
            if row >= 3:
                volume = volume / own
    return volume


@inlined
def _acceleration(arm: Arm, goal: PackedGoal, state: State, rows: int) -> Number:
    """The least spare torque over that which 1 m/s² takes in the joint's worst direction.

    For each axis, the pseudoinverse gives the joints' accelerations, and Newton and Euler their torques.
    """
    n, zero = arm.n, filled_like(load3(state.origin, 0), 0.0)
    for j in range(n):
        store(state.demand, j, TINY)
    for axis in range(3):
        linear = angular = zero  # of the link, at the TCP
        for j in range(n):
            rate = filled_like(load(state.q, 0), 0.0)
            for row in range(rows):
                rate = rate + load(state.basis, row * (n + 3) + j) * load(state.basis, row * (n + 3) + n + axis)
            store(state.rates, j, rate)
            linear, angular = linear + load3(state.linear, j) * rate, angular + load3(state.angular, j) * rate
        force, moment = _inertial_load(state, n, n + 1, goal.payload_moments, linear, angular)
        for j in range(n - 1, -1, -1):
            push, twist = _inertial_load(state, n, j + 1, arm.moments[j + 1], linear, angular)
            force, moment = force + push, moment + twist
            rate, along, about = load(state.rates, j), load3(state.linear, j), load3(state.angular, j)
            torque = dot(along, force) + dot(about, moment) + rate * arm.rotor[j]
            store(state.demand, j, load(state.demand, j) + torque * torque)
            linear, angular = linear - along * rate, angular - about * rate
    most = filled_like(load(state.q, 0), HUGE)
    for j in range(n):
        most = smaller(smaller(load(state.above, j), load(state.below, j)) / sqrt(load(state.demand, j)), most)
    return larger(most, 0.0)


@inlined
def _inertial_load(state: State, n: int, link: int, moments: Any, linear: Vector, angular: Vector) -> Any:
    """The force, and the moment about the TCP, that accelerate the mass `moments` (4, 4) in a link's frame."""
    lever = load3(state.origin, link) - load3(state.origin, n + 1)
    linear, first_moment = linear + cross(angular, lever), in_world(state, link, moments[3], 0)
    force = linear * moments[3, 3] + cross(angular, first_moment)
    x, y, z = load3(state.x, link), load3(state.y, link), load3(state.z, link)
    spread = in_world(state, link, moments[0], 0) * dot(x, angular)
    spread = spread + in_world(state, link, moments[1], 0) * dot(y, angular)
    spread = spread + in_world(state, link, moments[2], 0) * dot(z, angular)
    moment = angular * (moments[0, 0] + moments[1, 1] + moments[2, 2]) - spread
    return force, moment + cross(first_moment, linear) + cross(lever, force)
