"""Multistart inverse kinematics: one random start per lane. A lane that converges or stalls takes a new one."""

from typing import Any

import numpy as np

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.damped_least_squares import (
    CAUTION,
    FLOAT32_FLOOR,
    INSIDE,
    propose_step,
    reset_weights,
    reweigh,
    weigh_by_tolerance,
)
from modsearch.kernels.model.arm import mixed
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.tables import START_ROWS
from modsearch.kernels.model.work import Arm, State, Work
from modsearch.kernels.simd.algebra import wrapped
from modsearch.kernels.simd.lanes import ALL, WIDTH, filled_like, larger, least, load, select, smaller, sqrt, store
from modsearch.space.options import MAX_DOF

# Postures closer than this in every joint (rad) are the same one.
_SAME = 0.03
_ROWS_PER_ROUND = 97
# Steps of all lanes: at least, in round 0 and in the later ones; and at most. Between them, a solve goes on while
# the steps times the least error, over the arm's scale, stay under _PERSISTENCE. See docs/architecture.md.
_FIRST_STEPS, _ROUND_STEPS, _MOST_STEPS, _PERSISTENCE = 10, 24, 80, 2.6
# An error, over the arm's scale, below which a stalled lane gets a second chance.
_NEAR = 0.1


@inlined
def random_lanes(starts: Any, row: int, j: int) -> Any:
    """Numbers from -0.5 to 0.5 for joint `j`; the same for every arm, so no answer depends on the order of work."""
    return load(starts, row % START_ROWS * MAX_DOF + j) - 0.5


@inner
def find_postures(starts: Any, memo: Any, ring: Any, work: Work, target: int, round_: int) -> tuple[int, float]:
    """Put postures that meet the target in the lanes of `work.fast.q`, repeated to fill them.

    Returns how many differ, and if none the least error seen (m). Round 0 stops at its first find; each later
    round collects from new starts. Arms with the same kinematics share the answer.
    """
    arm, state = work.arm, work.fast
    key = mixed(mixed(arm.key, target), round_) | np.uint64(1)
    entry = memo[(key >> np.uint64(8)) & np.uint64(len(memo) - 1)]
    wrap = len(ring) - 1
    if entry.key != key or (entry.count and work.written - entry.position > len(ring)):
        entry.count, entry.gap = _solve(starts, work, round_)
        entry.key, entry.position = key, work.written
        for j in range(arm.n):
            for lane in range(entry.count):
                ring[work.written & wrap] = state.found[j, lane]
                work.written += 1
    if entry.count:
        for j in range(arm.n):
            first = entry.position + j * entry.count
            store(state.q, j, ring[first & wrap])
            for lane in range(1, entry.count):
                state.q[j, lane] = ring[(first + lane) & wrap]
    return entry.count, entry.gap


@inlined
def _solve(starts: Any, work: Work, round_: int) -> tuple[int, float]:
    arm, aim, state = work.arm, work.aim, work.fast
    previous = nearest = filled_like(load(state.q, 0), HUGE)
    age = filled_like(previous, 0.0)
    row, fresh, count, step = round_ * _ROWS_PER_ROUND, ALL, 0, 0
    budget = (_FIRST_STEPS if round_ == 0 else _ROUND_STEPS) * arm.hindrance
    while True:
        for j in range(arm.n):
            start = random_lanes(starts, row + step, j) * state.limits[4 * j + 3] + state.limits[4 * j + 2]
            store(state.q, j, select(fresh, start, load(state.proposed, j)))
        reset_weights(aim, state, fresh)
        if step >= budget:
            weigh_by_tolerance(arm, aim, state, fresh & 0xAAAA)
        previous, age = select(fresh, HUGE, previous), select(fresh, 0.0, age + 1)
        propose_step(arm, aim, state, FLOAT32_FLOOR, False)
        step += 1
        cost = load(state.cost, 0)
        nearest = smaller(sqrt(cost) - sqrt(load(state.allowance, 0)), nearest)
        cautious = load(state.caution, 0) > 0
        slow = ~(cost < previous * select(cautious, 0.95, filled_like(cost, 0.8))) & (age >= 2)
        met = (load(state.worst, 0) <= INSIDE) & (slow | (cost < (2e-4 * arm.scale) ** 2))
        # A lane that stalls near the target goes on cautiously. If it stalls again where it could still fit inside
        # the tolerances, it trades one against another.
        near = slow & ~met & ~cautious & (cost < load(state.allowance, 0) * 2 + (_NEAR * arm.scale) ** 2)
        trading = slow & ~met & cautious & (cost < load(state.allowance, 0) * 1.5) & (age < 100)
        store(state.caution, 0, select(near, CAUTION, load(state.caution, 0)))
        if trading:
            reweigh(aim, state, trading)
        previous, fresh = select(near | trading, HUGE, cost), (met | slow) & ~(near | trading)
        if met:
            count = _collect(arm, state, met, count)
            if round_ == 0 or count == WIDTH:
                break
        if step >= budget:
            # The nearer the miss, the longer it is worth looking.
            gap, effort = least(nearest) / arm.scale, step / arm.hindrance
            if count or effort * gap > _PERSISTENCE or effort >= _MOST_STEPS * (1 if gap > 0 else 3):
                break
    return count, max(least(nearest), 0.0)


@inlined
def _collect(arm: Arm, state: State, lanes: int, count: int) -> int:
    """Add the postures in `lanes` that are new to the `count` in `state.found`."""
    for lane in range(WIDTH):
        if lanes >> lane & 1 and count < WIDTH:
            apart = filled_like(load(state.q, 0), 0.0)
            for j in range(arm.n):
                offset = load(state.found, j) - state.q[j, lane]
                apart = larger(apart, abs(offset / arm.scale if arm.prismatic[j] else wrapped(offset)))
            if not (apart < _SAME) & ((1 << count) - 1):
                for j in range(arm.n):
                    state.found[j, count] = state.q[j, lane]
                count += 1
    return count
