"""The walker's equations of motion, by one planar Newton-Euler pass on symbols."""

from typing import NamedTuple

from modsearch.biomech.push_recovery.push import PLACES, push_point
from modsearch.biomech.push_recovery.symbolic import Symbolic, casadi
from modsearch.biomech.push_recovery.walker import GRAVITY, Point, Walker


class WalkerDynamics(NamedTuple):
    """`effort` (16) is the generalised force that the motion needs beyond contacts and push.

    The others (8 each) hold x and z of each contact point in turn.
    """

    effort: Symbolic
    position: Symbolic
    velocity: Symbolic
    acceleration: Symbolic


class _Frame(NamedTuple):
    """A segment's pitch and its two rates, and its joint's position and rates, in the world."""

    pitch: Symbolic
    cos: Symbolic
    sin: Symbolic
    spin: Symbolic
    spin_rate: Symbolic
    motion: tuple[Symbolic, Symbolic, Symbolic]

    def lever(self, point: Point) -> Symbolic:
        x, z = point
        return casadi.vertcat(self.cos * x + self.sin * z, self.cos * z - self.sin * x)

    def follow(self, point: Point) -> tuple[Symbolic, Symbolic, Symbolic]:
        lever = self.lever(point)
        across = casadi.vertcat(lever[1], -lever[0])
        position, velocity, acceleration = self.motion
        return (
            position + lever,
            velocity + self.spin * across,
            acceleration + self.spin_rate * across - self.spin**2 * lever,
        )


def inverse_dynamics(
    walker: Walker,
    q: Symbolic,
    v: Symbolic,
    a: Symbolic,
    contact_forces: Symbolic,
    pushes: Symbolic,
    gravity: float = GRAVITY,
) -> WalkerDynamics:
    """M(q) a + C(q, v) − Gᵀ λ − G_pushᵀ f, and the motion of the contact points.

    `contact_forces` (8) and `pushes` (6) hold x and z, in N, for each of `CONTACTS` and `PLACES`.
    With no velocity and no gravity, a jump in velocity for `a` and impulses for forces, it is the impact law.
    """
    frames: list[_Frame] = []
    for index, segment in enumerate(walker.segments, start=2):
        turn = [segment.sign * rate[index] for rate in (q, v, a)]
        motion = (q[:2], v[:2], a[:2])
        if segment.parent >= 0:
            parent = frames[segment.parent]
            turn = [parent.pitch + turn[0], parent.spin + turn[1], parent.spin_rate + turn[2]]
            motion = parent.follow(segment.mount)
        frames.append(_Frame(turn[0], casadi.cos(turn[0]), casadi.sin(turn[0]), turn[1], turn[2], motion))

    forces = [casadi.SX(2, 1) for _ in frames]
    moments = [part.inertia * frame.spin_rate for part, frame in zip(walker.segments, frames, strict=True)]

    def load(index: int, point: Point, force: Symbolic) -> None:
        lever = frames[index].lever(point)
        forces[index] = forces[index] + force
        moments[index] = moments[index] + lever[1] * force[0] - lever[0] * force[1]

    outside = (*walker.contacts, *(push_point(walker, place) for place in PLACES))
    for (index, point), force in zip(outside, casadi.vertsplit(casadi.vertcat(contact_forces, pushes), 2), strict=True):
        load(index, point, -force)
    for index, segment in reversed(list(enumerate(walker.segments))):
        acceleration = frames[index].follow(segment.com)[2]
        load(index, segment.com, segment.mass * (acceleration + casadi.vertcat(0, gravity)))
        if segment.parent >= 0:
            load(segment.parent, segment.mount, forces[index])
            moments[segment.parent] = moments[segment.parent] + moments[index]

    torques = (segment.sign * moment for segment, moment in zip(walker.segments, moments, strict=True))
    contacts = zip(*(frames[index].follow(point) for index, point in walker.contacts), strict=True)
    return WalkerDynamics(casadi.vertcat(forces[0], *torques), *(casadi.vertcat(*rate) for rate in contacts))
