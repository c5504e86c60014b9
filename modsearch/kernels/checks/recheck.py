"""The recheck of one posture in float64, by the same source that screened it in float32."""

import math
from typing import Any

from modsearch.kernels.checks.merit import advance_along_path
from modsearch.kernels.checks.score import keep_worse, reset_values
from modsearch.kernels.checks.statics import measure_posture
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.damped_least_squares import reset_weights, return_to_target
from modsearch.kernels.model.arm import take_aim
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Arm, Work
from modsearch.kernels.protocol import MAX_PATH_STEP, SLOTS, Reason, passes
from modsearch.kernels.simd.algebra import TURN

passing = inlined(passes)


@inner
def recheck(tables: Tables, work: Work, base: int, centred: bool, seeded: bool, postures: Any) -> int:
    """Recheck the posture in `work.exact.q` in float64, and unless `work.start_only` along the goal's path.

    A `centred` one first moves to the middle of its tolerance. A `seeded` path stays near the `postures` that it has.
    Writes a row of `postures` for each target, and `work.values`: the worst of each metric and of the score.
    Returns FEASIBLE, OPEN if the posture had to move so far that the collision screen no longer holds, or the fault.
    """
    arm, aim, state, values = work.arm, work.aim, work.exact, work.values
    first, last = aim.goal.targets[0], aim.goal.targets[0] + 1 if work.start_only else aim.goal.targets[1]
    for j in range(arm.n):
        postures[0, j] = state.q[j, 0] = min(max(state.q[j, 0], arm.lower[j]), arm.upper[j])
    reset_values(values)
    verdict = Reason.FEASIBLE
    for number in range(first, last):
        take_aim(tables.targets, tables.tolerances, base, number, aim)
        if number == first:
            reset_weights(aim, state, 1)
            if centred and not advance_along_path(arm, aim, state, 0.0, 1):
                return Reason.PATH
        else:
            for j in range(arm.n):
                state.q[j, 0] = postures[number - first if seeded else aim.target.origin, j]
        if not (
            return_to_target(arm, aim, state, 0.0, 1, 60, False)
            if number == first
            else advance_along_path(arm, aim, state, 0.0, 1)
        ):
            return Reason.PATH
        for j in range(arm.n * (seeded and number > first)):
            if abs(state.q[j, 0] - postures[aim.target.origin, j]) > MAX_PATH_STEP * (
                max(arm.scale, 0.1) if arm.prismatic[j] else 1
            ):
                return Reason.PATH
        measure_posture(arm, aim, state, aim.settings.known)
        # A hair of room, so that Pinocchio's rounding cannot disagree.
        if not state.torque_margin[0, 0] >= 1e-11:
            return Reason.TORQUE
        if not state.connector_margin[0, 0] >= 1e-11:
            return Reason.CONNECTOR
        if not state.require_margin[0, 0] >= 0:
            return Reason.REQUIRE
        for j in range(arm.n):
            if number == first and aim.settings.collisions and abs(postures[0, j] - state.q[j, 0]) > 5e-5:
                verdict = Reason.OPEN
            postures[number - first, j] = state.q[j, 0]
        for slot in range(SLOTS):
            if keep_worse(values, slot, state.value[slot, 0]) or number == first:
                work.worst_at[slot] = number - first
    return verdict if _shift_into_limits(arm, postures, last - first) else Reason.PATH


@inlined
def _shift_into_limits(arm: Arm, postures: Any, count: int) -> bool:
    """Add whole turns to joints that have more than one, so that the path fits their limits."""
    for j in range(arm.n):
        low, high = math.inf, -math.inf
        for k in range(count):
            low, high = min(low, postures[k, j]), max(high, postures[k, j])
        shift = 0.0
        if low < arm.lower[j]:
            shift = TURN * math.ceil((arm.lower[j] - low) / TURN)
        elif high > arm.upper[j]:
            shift = -TURN * math.ceil((high - arm.upper[j]) / TURN)
        if low + shift < arm.lower[j] or high + shift > arm.upper[j]:
            return False
        for k in range(count):
            postures[k, j] += shift
    return True
