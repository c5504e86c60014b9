"""Torques at rest, one posture per lane.

Joint j, with axis z and origin o, carries the mass m with first moment h of all that lies beyond it, payload included:

    holding = z · (g × (h - m o)),  or -m z · g if it slides;      working = holding + Jᵀ (force, moment).

Both must be within the joint's limit. `loads` has the same for the connectors.
"""

from typing import Any

from modsearch.kernels.checks.loads import connector_margin, position_error
from modsearch.kernels.checks.metrics import compute_metrics
from modsearch.kernels.checks.score import compare
from modsearch.kernels.compiling import call_apart, inlined, inner
from modsearch.kernels.model.goals import PackedGoal
from modsearch.kernels.model.kinematics import in_world, place_links
from modsearch.kernels.model.work import Aim, Arm, State
from modsearch.kernels.protocol import Slot, slot_bits
from modsearch.kernels.simd.algebra import Vector, cross, dot, spread
from modsearch.kernels.simd.lanes import filled_like, larger, load, load3, smaller, store

MOBILITY = slot_bits("speed", "acceleration", "manipulability")


@inner
def measure_posture(arm: Arm, aim: Aim, state: State, metrics: int) -> None:
    """At `state.q`: every link's frame, the margins on torque, ratings and requirements, the `metrics` whose
    bits are set, and the score to make best. A margin is the unused share of a limit, negative if it is broken."""
    place_links(arm, state, True)
    like = load(state.q, 0)
    goal, tool = aim.goal, arm.n + 1
    gravity = spread(like, goal.gravity, 0)
    force, moment = (_in_goal_frame(arm, goal, state, goal.force), _in_goal_frame(arm, goal, state, goal.moment))
    payload_offset = in_world(state, tool, goal.payload_com, 0)
    mass, first_moment = goal.payload, (load3(state.origin, tool) + payload_offset) * goal.payload
    margin = filled_like(like, 1.0)
    for j in range(arm.n - 1, -2, -1):
        origin, axis = load3(state.origin, j + 1), load3(state.z, j + 1)
        first_moment = first_moment + in_world(state, j + 1, arm.moment, 3 * j + 3) + origin * arm.mass[j + 1]
        mass += arm.mass[j + 1]
        store(state.carried_mass, j + 1, mass)
        store(state.carried_moment, j + 1, first_moment)
        if j < 0:  # link 0 has no joint
            break
        holding = dot(axis, gravity * -mass if arm.prismatic[j] else cross(gravity, first_moment - origin * mass))
        working = holding + dot(load3(state.linear, j), force) + dot(load3(state.angular, j), moment)
        margin = smaller(margin, 1 - larger(abs(holding), abs(working)) * (1 / max(arm.torque[j], 1e-9)))
        store(state.working, j, working)
        store(state.above, j, arm.torque[j] - holding)
        store(state.below, j, arm.torque[j] + holding)
    store(state.torque_margin, 0, margin)
    store(state.connector_margin, 0, connector_margin(arm, state, gravity, force, moment))
    store(state.require_margin, 0, 1.0)
    store(state.value, Slot.torque_margin, margin)
    store(state.value, Slot.score, margin)
    if metrics:
        direction = _in_goal_frame(arm, goal, state, goal.direction)
        weight = gravity * goal.payload
        loads = weight - force, cross(payload_offset, weight) - moment
        compute_metrics(arm, goal, state, metrics, direction, payload_offset, loads)
        if metrics >> Slot.position_error & 1:
            store(state.value, Slot.position_error, position_error(arm, state, gravity, force, moment))
        if metrics & MOBILITY:
            call_apart(state.compute_mobility, (arm, aim, state))
        compare(arm, aim, state, direction)


@inlined
def _in_goal_frame(arm: Arm, goal: PackedGoal, state: State, numbers: Any) -> Vector:
    return in_world(state, arm.n + 1, numbers, 0) if goal.in_tool else spread(load(state.q, 0), numbers, 0)
