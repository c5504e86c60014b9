"""Hill climbing where the arm or the goal leaves room: in the null space, and inside the tolerance.

Each lane tries a random move, returns to the target, and keeps the move if the merit rose. That needs no
gradient, so it serves every metric, limit and collision gap, with their corners.
"""

from modsearch.kernels.checks.merit import check_lanes, check_path
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.damped_least_squares import FLOAT32_FLOOR, reset_weights, return_to_target, within_limits
from modsearch.kernels.ik.multistart import random_lanes
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Arm, State, Work
from modsearch.kernels.postures.pool import fetch, keep
from modsearch.kernels.simd.algebra import Number
from modsearch.kernels.simd.lanes import ALL, WIDTH, filled_like, least, load, select, smaller, store

_TRIES_PER_STAGE, _STROLL = 6, 18


@inner
def climb(tables: Tables, work: Work, base: int, stride: float, stages: int, cautious: bool, batch: int) -> None:
    """Climb from the pool's best postures with moves of about `stride` (rad), and add the results to the pool.

    Each `batch` starts further down the pool, with other moves.
    It goes on for `stages` once a posture passes, and gives up when none will at the present rate.
    """
    arm, aim, state = work.arm, work.aim, work.fast
    _take_best(work, 2 * WIDTH * batch)
    check_lanes(tables.obstacles, work, base, cautious)
    merit = load(state.merit, 0)
    step = filled_like(merit, stride)
    for j in range(arm.n):
        store(state.held, j, load(state.q, j))
    earlier = latest = -1e9
    for stage in range(stages + 12):
        for attempt in range(_TRIES_PER_STAGE):
            arrived = _move(tables, work, 700 + 131 * batch + stage * _TRIES_PER_STAGE + attempt, step)
            check_lanes(tables.obstacles, work, base, cautious)
            better = arrived & (load(state.merit, 0) > merit)
            merit = select(better, load(state.merit, 0), merit)
            step = smaller(step * select(better, 1.5, filled_like(step, 0.8)), stride)
            for j in range(arm.n):
                store(state.held, j, select(better, load(state.q, j), load(state.held, j)))
            if not stages and merit >= 0:
                break
        best = -least(-merit)
        if best >= 0:
            stages -= 1
            if stages <= 0:
                break
        elif best + 2 * (best - earlier) < 0:
            break
        earlier, latest = latest, best
        if stage:
            store(state.standing, 0, merit)
            store(state.standing, 1, step)
            _replace_worst(arm, state)
            merit, step = load(state.standing, 0), load(state.standing, 1)
    for j in range(arm.n):
        store(state.q, j, load(state.held, j))
    check_lanes(tables.obstacles, work, base, False)
    if aim.goal.targets[1] > aim.goal.targets[0] + 1:
        check_path(tables, work, base)
    keep(work, WIDTH)


@inner
def wander(tables: Tables, work: Work, base: int, batch: int) -> None:
    """Leave checked postures from all over the null space in the lanes. Each `batch` starts further down the pool.

    A lane climbs until it passes, and then strolls among the postures that do. Unlike `climb`, it ignores the others.
    """
    arm, state = work.arm, work.fast
    _take_best(work, WIDTH * batch)
    check_lanes(tables.obstacles, work, base, False)
    merit = smaller(load(state.merit, 0), 0.0)
    for j in range(arm.n):
        store(state.held, j, load(state.q, j))
    for attempt in range(_STROLL):
        arrived = _move(tables, work, 1500 + _STROLL * batch + attempt, filled_like(merit, 0.7 / (1 + attempt % 3)))
        check_lanes(tables.obstacles, work, base, False)
        arrived &= load(state.merit, 0) >= merit
        merit = select(arrived, smaller(load(state.merit, 0), 0.0), merit)
        for j in range(arm.n):
            store(state.held, j, select(arrived, load(state.q, j), load(state.held, j)))
    for j in range(arm.n):
        store(state.q, j, load(state.held, j))
    check_lanes(tables.obstacles, work, base, False)


@inlined
def _move(tables: Tables, work: Work, row: int, step: Number) -> int:
    """Try postures about `step` (rad) from those held, by this `row` of random numbers. Returns the lanes on target."""
    arm, state = work.arm, work.fast
    for j in range(arm.n):
        move = random_lanes(tables.starts, row, j) * step * (2 * arm.scale if arm.prismatic[j] else 2.0)
        store(state.q, j, within_limits(arm, state, j, load(state.held, j) + move, False))
    reset_weights(work.aim, state, ALL)
    return return_to_target(arm, work.aim, state, FLOAT32_FLOOR, ALL, 5, False)


@inlined
def _take_best(work: Work, skipped: int) -> None:
    """Fill the lanes with the pool's best postures after those `skipped`, going round again if there are too few."""
    pool = work.pool
    for entry in range(pool.count):
        place = 0
        for other in range(pool.count):
            place += pool.merit[other] > pool.merit[entry] or (pool.merit[other] == pool.merit[entry] and other < entry)
        for lane in range((place - skipped) % pool.count, WIDTH, pool.count):
            fetch(pool, entry, work.arm.n, work.fast, lane)


@inlined
def _replace_worst(arm: Arm, state: State) -> None:
    """Restart the three worst lanes from the best one."""
    best = 0
    for lane in range(WIDTH):
        if state.standing[0, lane] > state.standing[0, best]:
            best = lane
    for _ in range(3):
        worst = 0
        for lane in range(WIDTH):
            if state.standing[0, lane] < state.standing[0, worst]:
                worst = lane
        state.standing[0, worst], state.standing[1, worst] = state.standing[0, best], state.standing[1, best]
        for j in range(arm.n):
            state.held[j, worst] = state.held[j, best]
