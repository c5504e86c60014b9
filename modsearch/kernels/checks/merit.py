"""Whether the lanes' postures, which meet a goal's first target, do the whole job there, and how well."""

from typing import Any

from modsearch.kernels.checks.capsules import measure_gaps
from modsearch.kernels.checks.statics import measure_posture
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.damped_least_squares import FLOAT32_FLOOR, propose_step, reset_weights, return_to_target
from modsearch.kernels.model.arm import take_aim
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Aim, Arm, State, Work
from modsearch.kernels.protocol import MAX_PATH_STEP, Reason, Slot
from modsearch.kernels.simd.lanes import ALL, filled_like, larger, load, select, smaller, store


@inner
def check_lanes(obstacles: Any, work: Work, base: int, cautious: bool) -> None:
    """The `merit` and `reason` of each lane at the present target. `cautious` counts a close call as a hit."""
    arm, settings, state = work.arm, work.aim.settings, work.fast
    measure_posture(arm, work.aim, state, settings.needed)
    torque, required = load(state.torque_margin, 0), load(state.require_margin, 0)
    rated = load(state.connector_margin, 0)
    margin = smaller(smaller(required, rated), torque)
    reason = select(required < 0, Reason.REQUIRE.value, filled_like(margin, Reason.FEASIBLE.value))
    reason = select(torque < 0, Reason.TORQUE.value, select(rated < 0, Reason.CONNECTOR.value, reason))
    within_limits = margin >= 0
    if settings.collisions and within_limits:
        measure_gaps(obstacles, base, arm, settings, state)
        outer, within = load(state.outer_gap, 0), load(state.inner_gap, 0)
        reason = select(
            within_limits & (within < 0),
            Reason.COLLISION.value,
            select(within_limits & ~(outer > 0), Reason.OPEN.value, reason),
        )
        margin = smaller(margin, (outer if cautious else within) * (1 / arm.scale))
    store(state.merit, 0, select(margin >= 0, load(state.value, Slot.score), larger(margin, -HUGE)))
    store(state.reason, 0, reason)


@inlined
def advance_along_path(arm: Arm, aim: Aim, state: State, floor: float, lanes: int) -> int:
    """Move `lanes` on to the next target of a path. Returns those that get there without a jump."""
    for j in range(arm.n):
        store(state.before, j, load(state.q, j))
    # Aiming at the middle, and not just for the tolerance, keeps the joints' path smooth.
    for _ in range(1 if floor else 3):
        propose_step(arm, aim, state, floor, True)
        for j in range(arm.n):
            store(state.q, j, load(state.proposed, j))
    lanes = return_to_target(arm, aim, state, floor, lanes, 24, True)
    for j in range(arm.n):
        most = MAX_PATH_STEP * (2 if floor else 1) * (max(arm.scale, 0.1) if arm.prismatic[j] else 1.0)
        lanes &= abs(load(state.q, j) - load(state.before, j)) <= most
    return lanes


@inner
def check_path(tables: Tables, work: Work, base: int) -> None:
    """Carry the checked lanes along the goal's key targets, and leave each one's worst merit and its reason."""
    arm, aim, state = work.arm, work.aim, work.fast
    first, last = aim.goal.targets[0], aim.goal.targets[1]
    merit, reason = load(state.merit, 0), load(state.reason, 0)
    alive = merit >= 0
    merit = select(alive, merit, merit - 1)
    for j in range(arm.n):
        store(state.held, j, load(state.q, j))
    reset_weights(aim, state, ALL)
    for number in range(first + 1, last):
        if alive and tables.targets[base, number].key:
            take_aim(tables.targets, tables.tolerances, base, number, aim)
            for j in range(arm.n if aim.target.origin == 0 else 0):
                store(state.q, j, load(state.held, j))
            arrived = advance_along_path(arm, aim, state, FLOAT32_FLOOR, alive)
            check_lanes(tables.obstacles, work, base, False)
            lost = alive & ~(arrived & (load(state.merit, 0) >= 0))
            reason = select(lost, select(arrived, load(state.reason, 0), Reason.PATH.value), reason)
            alive &= ~lost
            merit = select(alive, smaller(merit, load(state.merit, 0)), merit)
            merit = select(lost, (number - last) / (last - first), merit)
    for j in range(arm.n):
        store(state.q, j, load(state.held, j))
    store(state.merit, 0, merit)
    # The targets between the key ones have not been screened for collisions.
    store(state.reason, 0, select(alive if aim.settings.collisions else 0, Reason.OPEN.value, reason))
    take_aim(tables.targets, tables.tolerances, base, first, aim)
