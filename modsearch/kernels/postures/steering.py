"""Following a path with joints to spare: where the least move would collide or pass a limit, a lane dodges.

A dodge is a move in the null space. It is kept up at the next targets and fades, so the lane gains room and the path
stays smooth.
"""

from typing import Any

from modsearch.kernels.checks.merit import advance_along_path, check_lanes
from modsearch.kernels.compiling import inner
from modsearch.kernels.ik.damped_least_squares import FLOAT32_FLOOR, reset_weights, within_limits
from modsearch.kernels.ik.multistart import random_lanes
from modsearch.kernels.model.arm import take_aim
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Work
from modsearch.kernels.protocol import MAX_PATH_STEP
from modsearch.kernels.simd.lanes import ALL, WIDTH, load, select, store

_DODGES, _FADING = 10, 0.8


@inner
def steer(tables: Tables, work: Work, base: int, whole: bool, history: Any) -> int:
    """Carry the lanes from the goal's first target to its last, and return those that get there.

    They pass the key targets or, for the `whole` path, all; then their postures go to `history` (targets, n, WIDTH).
    The lanes are left at their starts.
    """
    arm, aim, state = work.arm, work.aim, work.fast
    first, last = aim.goal.targets[0], aim.goal.targets[1]
    check_lanes(tables.obstacles, work, base, False)
    alive, longest = load(state.merit, 0) >= 0, MAX_PATH_STEP * (0.8 if whole else 1.6)
    for j in range(arm.n):
        store(state.found, j, load(state.q, j))
        store(state.held, j, load(state.q, j))
        store(state.drift, j, 0.0)
    for number in range(first, last):
        take_aim(tables.targets, tables.tolerances, base, number, aim)
        waiting = alive * (number > first and (whole or aim.target.key != 0))
        for dodge in range(_DODGES):
            if not waiting:
                break
            for j in range(arm.n):
                drift = load(state.drift, j) * _FADING
                if dodge:
                    drift = random_lanes(tables.starts, 300 + 7 * number + dodge, j) * (
                        2 * longest * min(dodge / 5, 1.0)
                    )
                store(state.drift, j, select(waiting, drift, load(state.drift, j)))
                move = load(state.drift, j) * (arm.scale if arm.prismatic[j] else 1.0)
                store(state.q, j, within_limits(arm, state, j, load(state.held, j) + move, True))
            reset_weights(aim, state, ALL)
            arrived = advance_along_path(arm, aim, state, FLOAT32_FLOOR, waiting)
            for j in range(arm.n):
                most = 1.2 * longest * (max(arm.scale, 0.1) if arm.prismatic[j] else 1.0)
                arrived &= abs(load(state.q, j) - load(state.held, j)) <= most
            check_lanes(tables.obstacles, work, base, False)
            arrived &= load(state.merit, 0) >= 0
            for j in range(arm.n):
                store(state.held, j, select(arrived, load(state.q, j), load(state.held, j)))
            waiting &= ~arrived
        alive &= ~waiting
        for k in range(arm.n * WIDTH * whole):
            history[number - first, k // WIDTH, k % WIDTH] = state.held[k // WIDTH, k % WIDTH]
    for j in range(arm.n):
        store(state.q, j, load(state.found, j))
    take_aim(tables.targets, tables.tolerances, base, first, aim)
    return alive
