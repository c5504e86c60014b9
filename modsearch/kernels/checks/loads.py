"""What connectors, tubes and bearings carry, one posture per lane: the use of ratings, and the tool's displacement.

A cut at the point c holds the mass m with first moment h beyond it, while the tool at p exerts (force, moment):

    F = force - m g,      M = moment + (p - c) × force + g × (h - m c).
"""

from typing import Any

from modsearch.kernels.compiling import inlined
from modsearch.kernels.model.kinematics import in_world
from modsearch.kernels.model.work import Arm, State
from modsearch.kernels.protocol import MOST_EXACT_PLAYS
from modsearch.kernels.simd.algebra import Number, Vector, cross, dot, norm
from modsearch.kernels.simd.lanes import filled_like, larger, load, load3, sqrt, store


@inlined
def _held(state: State, link: int, behind: Any, point: Vector, gravity: Vector) -> tuple[Vector, Vector]:
    """The force and moment at `point` that hold a link and all beyond it, but for the weight `behind`."""
    mass = load(state.carried_mass, link) - behind[3]
    first_moment = load3(state.carried_moment, link) - in_world(state, link, behind, 0)
    first_moment = first_moment - load3(state.origin, link) * behind[3]
    return gravity * -mass, cross(gravity, first_moment - point * mass)


@inlined
def connector_margin(arm: Arm, state: State, gravity: Vector, force: Vector, moment: Vector) -> Number:
    """The least unused share of a rating, with or without the force and moment that the tool exerts."""
    most = filled_like(load(state.q, 0), 0.0)
    for k in range(arm.connector_count):
        connector = arm.connectors[k]
        point = load3(state.origin, connector.link) + in_world(state, connector.link, connector.point, 0)
        lift, turn = _held(state, connector.link, connector.behind, point, gravity)
        push, twist = lift + force, turn + moment + cross(load3(state.origin, arm.n + 1) - point, force)
        most = larger(most, larger(dot(lift, lift), dot(push, push)) * connector.per_rating[0] ** 2)
        most = larger(most, larger(dot(turn, turn), dot(twist, twist)) * connector.per_rating[1] ** 2)
    return 1 - sqrt(most)


@inlined
def position_error(arm: Arm, state: State, gravity: Vector, force: Vector, moment: Vector) -> Number:
    """How far the springs that no encoder sees move the tool, with each joint at the worse end of its play."""
    moved, plays = filled_like(force, 0.0), 0
    rest = filled_like(load(state.q, 0), 0.0)
    for j in range(arm.n):
        column = load3(state.linear, j)
        moved = moved + column * (load(state.working, j) * arm.unseen_compliance[j])
        if arm.play[j] and plays < MOST_EXACT_PLAYS:
            store(state.plays, plays, column * arm.play[j])
            moved, plays = moved - column * (arm.play[j] / 2), plays + 1
        elif arm.play[j]:
            rest = rest + norm(column) * (arm.play[j] / 2)
    for k in range(arm.beam_count):
        beam = arm.beams[k]
        axis = in_world(state, beam.link, beam.axis, 0)
        middle = load3(state.origin, beam.link) + in_world(state, beam.link, beam.middle, 0)
        lever = load3(state.origin, arm.n + 1) - middle
        push, twist = _held(state, beam.link, beam.behind, middle, gravity)
        push, twist = push + force, twist + moment + cross(lever, force)
        turn = twist * beam.bending + axis * (dot(axis, twist) * (beam.torsion - beam.bending))
        moved = moved + push * beam.across + axis * (dot(axis, push) * (beam.along - beam.across)) + cross(turn, lever)
    most = dot(moved, moved)
    # A Gray code visits every corner, and moves one joint at a time.
    for step in range(1, 1 << plays):
        joint = 0
        while not step >> joint & 1:
            joint += 1
        moved = moved + load3(state.plays, joint) * (1 - (step >> joint & 2))
        most = larger(most, dot(moved, moved))
    return sqrt(most) + rest
