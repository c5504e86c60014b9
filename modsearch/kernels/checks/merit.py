"""Whether postures that meet a goal's first target do the whole job there, and how well."""

import math
from typing import Any

from modsearch.kernels.checks.capsules import measure_gaps
from modsearch.kernels.checks.statics import weigh
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.damped_least_squares import FLOAT32_FLOOR, propose_step, reset_weights, return_to_target
from modsearch.kernels.model.arm import take_aim
from modsearch.kernels.model.records import (
    COLLISION,
    DEFLECTION,
    FEASIBLE,
    HUGE,
    MAX_PATH_STEP,
    METRICS,
    OPEN,
    PATH,
    REQUIRE,
    TORQUE,
    Record,
    Tables,
)
from modsearch.kernels.simd.algebra import TURN
from modsearch.kernels.simd.lanes import ALL, filled_like, larger, load, select, smaller, store


@inner
def judge(obstacles: Any, work: Record, base: int, cautious: bool) -> None:
    """The `merit` and `reason` of each lane at the present target. `cautious` counts a close call as a hit."""
    arm, settings, state = work.arm, work.aim.settings, work.fast
    weigh(arm, work.aim, state, settings.needed)
    torque, required = load(state.torque_margin, 0), load(state.require_margin, 0)
    margin = smaller(required, torque)
    reason = select(torque < 0, TORQUE, select(required < 0, REQUIRE, filled_like(margin, FEASIBLE)))
    passing = margin >= 0
    if settings.collisions and passing:
        measure_gaps(obstacles, base, arm, settings, state)
        outer, within = load(state.outer_gap, 0), load(state.inner_gap, 0)
        reason = select(passing & (within < 0), COLLISION, select(passing & ~(outer > 0), OPEN, reason))
        margin = smaller(margin, (outer if cautious else within) * (1 / arm.scale))
    store(state.merit, 0, select(margin >= 0, load(state.score, 0), larger(margin, -HUGE)))
    store(state.reason, 0, reason)


@inlined
def _advance(arm: Record, aim: Record, state: Record, floor: float, lanes: int) -> int:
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
def judge_path(tables: Tables, work: Record, base: int) -> None:
    """Carry the judged lanes along the goal's key targets, and leave each one's worst merit and its reason."""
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
            arrived = _advance(arm, aim, state, FLOAT32_FLOOR, alive)
            judge(tables.obstacles, work, base, False)
            lost = alive & ~(arrived & (load(state.merit, 0) >= 0))
            reason = select(lost, select(arrived, load(state.reason, 0), PATH), reason)
            alive &= ~lost
            merit = select(alive, smaller(merit, load(state.merit, 0)), merit)
            merit = select(lost, (number - last) / (last - first), merit)
    for j in range(arm.n):
        store(state.q, j, load(state.held, j))
    store(state.merit, 0, merit)
    # The targets between the key ones have not been screened for collisions.
    store(state.reason, 0, select(alive if aim.settings.collisions else 0, OPEN, reason))
    take_aim(tables.targets, tables.tolerances, base, first, aim)


@inner
def check_exactly(tables: Tables, work: Record, base: int, centred: bool, postures: Any) -> int:
    """Recheck the posture in `work.exact.q` in float64, and unless `work.start_only` along the goal's path.

    A `centred` one first moves to the middle of its tolerance.
    Writes a row of `postures` for each target, and `work.figures`: the worst of each metric, then of the score.
    Returns FEASIBLE, OPEN if the posture had to move so far that the collision screen no longer holds, or the fault.
    """
    arm, aim, state, figures = work.arm, work.aim, work.exact, work.figures
    first, last = aim.goal.targets[0], aim.goal.targets[0] + 1 if work.start_only else aim.goal.targets[1]
    for j in range(arm.n):
        postures[0, j] = state.q[j, 0] = min(max(state.q[j, 0], arm.lower[j]), arm.upper[j])
    for k in range(METRICS + 1):
        figures[k] = -math.inf if DEFLECTION <= k < METRICS else math.inf
    verdict = FEASIBLE
    for number in range(first, last):
        take_aim(tables.targets, tables.tolerances, base, number, aim)
        if number == first:
            reset_weights(aim, state, 1)
            if centred and not _advance(arm, aim, state, 0.0, 1):
                return PATH
        if not (
            return_to_target(arm, aim, state, 0.0, 1, 60, False)
            if number == first
            else _advance(arm, aim, state, 0.0, 1)
        ):
            return PATH
        weigh(arm, aim, state, aim.settings.known)
        # A hair of room, so that Pinocchio's rounding cannot disagree.
        if not state.torque_margin[0, 0] >= 1e-11:
            return TORQUE
        if not state.require_margin[0, 0] >= 0:
            return REQUIRE
        for j in range(arm.n):
            if number == first and aim.settings.collisions and abs(postures[0, j] - state.q[j, 0]) > 5e-5:
                verdict = OPEN
            postures[number - first, j] = state.q[j, 0]
        for k in range(METRICS):
            figures[k] = max(figures[k], state.value[k, 0]) if k >= DEFLECTION else min(figures[k], state.value[k, 0])
        figures[METRICS] = min(figures[METRICS], state.score[0, 0])
    return verdict if _shift_into_limits(arm, postures, last - first) else PATH


@inlined
def _shift_into_limits(arm: Record, postures: Any, count: int) -> bool:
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
