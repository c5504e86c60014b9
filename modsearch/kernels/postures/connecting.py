"""Postures that connect: for each goal, some that lie near those of its neighbours in the motion.

Each lane holds a chain of one posture a goal. A chain starts from a posture of one goal, from which the solver goes on
to the next. Then its postures move through their null spaces, wherever that shortens the moves between them.
"""

import math
from enum import IntEnum
from typing import Any

from modsearch.kernels.checks.merit import check_lanes
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.damped_least_squares import FLOAT32_FLOOR, reset_weights, return_to_target, within_limits
from modsearch.kernels.ik.multistart import random_lanes
from modsearch.kernels.model.arm import take_aim
from modsearch.kernels.model.drives import Drive
from modsearch.kernels.model.placing import take_payload
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Work
from modsearch.kernels.motion.durations import Timer, aim_line, curve_time, wraps
from modsearch.kernels.motion.inverse_dynamics import joint_torques, take_sines
from modsearch.kernels.postures.choices import VARIED, Chains, add_choice, joint_distance
from modsearch.kernels.postures.goal import spare_joints
from modsearch.kernels.protocol import MOST_CONNECTED
from modsearch.kernels.simd.algebra import TURN, Number, wrapped
from modsearch.kernels.simd.lanes import ALL, WIDTH, filled_like, least, load, select, smaller, sqrt, store
from modsearch.space.options import MAX_DOF

# The batches of chains for a few stops, and the sweeps through each. Of each, so many chains are kept, or half
# as many if they are wary.
_BATCHES, _SWEEPS, _KEPT = 6, 24, 4
# The later ones start from so many tries at a fresh posture.
_SCATTERS = 4
# A wary chain tests each move at so many postures. Each that fails adds this share of the time, and more if by far.
_PROBES, _PENALTY = 5, 0.04
# m. A move does not take a posture nearer than this to a collision.
_ROOM = 0.006


class _Manner(IntEnum):
    BLIND = 0  # A move is random, and is kept anyway.
    HASTY = 1  # It is kept if it saves time.
    WARY = 2  # Likewise, but a straight move that seems blocked counts for more.
    EXACT = 3  # Likewise, and the times are those of the arm's dynamics.


@inner
def _aim_at(tables: Tables, work: Work, base: int, goal: int) -> None:
    work.aim.goal = tables.goals[base, goal]
    take_aim(tables.targets, tables.tolerances, base, work.aim.goal.targets[0], work.aim)
    take_payload(tables.capsules, work)


@inlined
def _change(timer: Timer, j: int, start: Number, end: Number) -> Number:
    return wrapped(end - start) if wraps(timer.mover, j) else end - start


@inner
def _measure_moves(
    tables: Tables, work: Work, timer: Timer, base: int, chains: Chains, place: int, q: Any, manner: int
) -> None:
    """Put into `standing` row 0 about how long the moves to and from a goal take, if it has the postures `q`.

    In a wary `manner`, the lanes' postures are overwritten.
    """
    total = filled_like(load(q, 0), 0.0)
    for stop in range(1, len(chains.stops)):
        before, after = chains.stops[stop - 1], chains.stops[stop]
        if (before == place) != (after == place):
            others, eighth = chains.lanes[before + after - place], total * 0
            for j in range(work.arm.n):
                distance = abs(_change(timer, j, load(q, j), load(others, j)))
                cruise = distance * (1 / timer.mover.drives[j, Drive.SPEED.value])
                squared = cruise * cruise + distance * (4 / chains.agility[j])
                eighth = eighth + squared * squared * squared * squared
            # The slowest joint counts most, and the others a little.
            time = sqrt(sqrt(sqrt(eighth)))
            for lane in range(WIDTH * (manner == _Manner.EXACT)):
                for j in range(work.arm.n):
                    timer.ends[0, j], timer.ends[1, j], timer.holding[j] = q[j, lane], others[j, lane], HUGE
                aim_line(timer, timer.ends[0], timer.ends[1], True)
                work.fast.standing[1, lane] = min(curve_time(timer, timer.line, 3, 1.0), 1e6)
            # The rough figure has no plateaus, so it leads on where the exact one does not.
            time = time * 0.15 + load(work.fast.standing, 1) if manner == _Manner.EXACT else time
            total = total + time
            for probe in range(_PROBES if manner >= _Manner.WARY and work.aim.settings.collisions else 0):
                for j in range(work.arm.n):
                    change = _change(timer, j, load(q, j), load(others, j))
                    store(work.fast.q, j, load(q, j) + change * ((probe + 0.5) / _PROBES))
                check_lanes(tables.obstacles, work, base, False)
                depth = smaller(-load(work.fast.merit, 0), 0.1)
                total = total + select(depth > 0, time * (depth * 20 + 1) * _PENALTY, 0.0)
    store(work.fast.standing, 0, total)


@inner
def _settle(tables: Tables, work: Work, base: int, chains: Chains, place: int, lanes: int) -> None:
    """Give the chains in `lanes` the postures of `work.fast.q` where those pass."""
    state, own, n = work.fast, chains.lanes[place], work.arm.n
    store(state.inner_gap, 0, 1.0)
    check_lanes(tables.obstacles, work, base, False)
    lanes &= (load(state.merit, 0) >= 0) & (load(state.inner_gap, 0) >= smaller(load(own, MAX_DOF) * 0.999, _ROOM))
    for j in range(n):
        store(own, j, select(lanes, load(state.q, j), load(own, j)))
    store(own, MAX_DOF, select(lanes, load(state.inner_gap, 0), load(own, MAX_DOF)))


@inner
def _go_on(tables: Tables, work: Work, base: int, chains: Chains, before: int, place: int) -> None:
    """Begin a goal's postures from those of the goal `before`; where that fails, with its nearest choice."""
    own, others, state = chains.lanes[place], chains.lanes[before], work.fast
    for lane in range(WIDTH):
        nearest = math.inf
        for choice in range(chains.counts[place]):
            apart = 0.0
            for j in range(work.arm.n):
                apart += joint_distance(work, j, chains.choices[place, choice, j] - others[j, lane]) ** 2
            for j in range(work.arm.n * (apart < nearest)):
                own[j, lane] = chains.choices[place, choice, j]
            nearest = min(nearest, apart)
    store(own, MAX_DOF, 0.0)
    if chains.spare[place]:
        _aim_at(tables, work, base, chains.goals[place])
        for j in range(work.arm.n):
            store(state.q, j, load(others, j))
        reset_weights(work.aim, state, ALL)
        arrived = return_to_target(work.arm, work.aim, state, FLOAT32_FLOOR, ALL, 30, False)
        _settle(tables, work, base, chains, place, arrived)


@inner
def _scatter(tables: Tables, work: Work, base: int, chains: Chains, place: int, row: int) -> None:
    """Solve a goal from anywhere, by the random numbers of this `row`. Its few choices lead only to some chains."""
    state = work.fast
    _aim_at(tables, work, base, chains.goals[place])
    for j in range(work.arm.n):
        far = load(chains.lanes[place], j) + random_lanes(tables.starts, row, j) * (
            work.arm.scale if work.arm.prismatic[j] else TURN
        )
        store(state.q, j, within_limits(work.arm, state, j, far, False))
    reset_weights(work.aim, state, ALL)
    _settle(
        tables, work, base, chains, place, return_to_target(work.arm, work.aim, state, FLOAT32_FLOOR, ALL, 30, False)
    )


@inner
def _move(
    tables: Tables, work: Work, timer: Timer, base: int, chains: Chains, stop: int, row: int, size: float, manner: int
) -> None:
    """Try one move of about this `size` (rad) at a stop, by the random numbers of this `row`.

    It goes partly towards a neighbour, and is kept if it saves time; but see `_Manner`.
    """
    arm, state, place = work.arm, work.fast, chains.stops[stop]
    own = chains.lanes[place]
    before, after = (
        chains.lanes[chains.stops[max(stop - 1, 0)]],
        chains.lanes[chains.stops[min(stop + 1, len(chains.stops) - 1)]],
    )
    back, ahead = random_lanes(tables.starts, row + 1, 0) + 0.5, random_lanes(tables.starts, row + 1, 1) + 0.5
    stride = (random_lanes(tables.starts, row + 1, 2) + 0.5) * (2 * size)
    _aim_at(tables, work, base, chains.goals[place])
    blind = manner == _Manner.BLIND
    _measure_moves(tables, work, timer, base, chains, place, own, manner)
    now = load(state.standing, 0)
    for j in range(arm.n):
        q = load(own, j)
        pull = (
            _change(timer, j, q, load(before, j)) * back * back + _change(timer, j, q, load(after, j)) * ahead * ahead
        )
        noise = random_lanes(tables.starts, row, j) * stride * (2 * arm.scale if arm.prismatic[j] else 2.0)
        store(state.q, j, within_limits(arm, state, j, q + noise + pull * (0.0 if blind else size), False))
    reset_weights(work.aim, state, ALL)
    lanes = return_to_target(arm, work.aim, state, FLOAT32_FLOOR, ALL, 8, False)
    for j in range(arm.n):
        store(state.held, j, load(state.q, j))
    _measure_moves(tables, work, timer, base, chains, place, state.held, manner)
    lanes &= ALL if blind else load(state.standing, 0) < now
    for j in range(arm.n):
        store(state.q, j, load(state.held, j))
    if lanes:
        _settle(tables, work, base, chains, place, lanes)


@inner
def _sweep(
    tables: Tables, work: Work, timer: Timer, base: int, chains: Chains, row: int, size: float, manner: int
) -> None:
    for stop in range(len(chains.stops)):
        if chains.spare[chains.stops[stop]]:
            _move(tables, work, timer, base, chains, stop, row + 2 * stop, size, manner)


@inner
def _measure_chains(tables: Tables, work: Work, timer: Timer, base: int, chains: Chains, manner: int) -> None:
    """As `_measure_moves`, for all goals."""
    total = filled_like(load(work.fast.q, 0), 0.0)
    for place in range(len(chains.goals)):
        _aim_at(tables, work, base, chains.goals[place])
        _measure_moves(tables, work, timer, base, chains, place, chains.lanes[place], manner)
        total = total + load(work.fast.standing, 0)
    store(work.fast.standing, 0, total)


@inner
def _breed(tables: Tables, work: Work, timer: Timer, base: int, chains: Chains) -> None:
    """Copies of the quickest chains take the places of the slowest."""
    _measure_chains(tables, work, timer, base, chains, _Manner.EXACT.value)
    times, taken = work.fast.standing, 0
    for _ in range(3):
        best = worst = -1
        for lane in range(WIDTH):
            if not taken >> lane & 1:
                best = lane if best < 0 or times[0, lane] < times[0, best] else best
                worst = lane if worst < 0 or times[0, lane] >= times[0, worst] else worst
        taken |= 1 << best | 1 << worst
        for place in range(len(chains.goals)):
            for j in range(MAX_DOF + 1):
                chains.lanes[place, j, worst] = chains.lanes[place, j, best]


@inner
def _keep_best(tables: Tables, work: Work, timer: Timer, base: int, chains: Chains, most: int, manner: int) -> None:
    """Add the postures of the quickest chains that are new, of up to `most`."""
    _measure_chains(tables, work, timer, base, chains, manner)
    total = load(work.fast.standing, 0)
    for _ in range(WIDTH):
        best, lane, added = total <= least(total), 0, False
        while not best >> lane & 1 and lane < WIDTH - 1:
            lane += 1
        for place in range(len(chains.goals)):
            count = chains.counts[place]
            for j in range(work.arm.n):
                work.exact.proposed[j, 0] = chains.lanes[place, j, lane]
            add_choice(work, chains, place, work.exact.proposed[:, 0], 0, 1)
            added |= chains.counts[place] > count
        total, most = select(1 << lane, 1e30, total), most - added
        if not most:
            return


@inner
def _measure_agility(timer: Timer, chains: Chains) -> None:
    mover, swing = timer.mover, timer.swing
    for lane in range(WIDTH):
        place = lane % len(chains.goals)
        for j in range(mover.n):
            swing.q[j, lane] = chains.choices[place, lane // len(chains.goals) % chains.counts[place], j]
    take_sines(mover, swing)
    for j in range(mover.n):
        for k in range(mover.n):
            store(swing.slope, k, 1.0 * (k == j))
        joint_torques(mover, swing, 0, 0.0, 1.0, 0.0, swing.push)
        inertia = 1e-12
        for lane in range(WIDTH):
            inertia += swing.push[j, lane] / WIDTH
        chains.agility[j] = (
            min(mover.drives[j, Drive.ACCELERATION.value], 0.7 * mover.drives[j, Drive.TORQUE.value] / inertia) + 1e-9
        )


@inner
def add_connected(tables: Tables, work: Work, timer: Timer, base: int, chains: Chains, thorough: bool) -> None:
    """Add to the choices that `find_choices` made those of short chains; if `thorough`, of wary ones too."""
    _measure_agility(timer, chains)
    stops = len(chains.stops)
    batches = _BATCHES if stops <= 8 else 2 * (stops <= MOST_CONNECTED)
    is_roomy = False
    for place in range(len(chains.goals) * thorough):
        _aim_at(tables, work, base, chains.goals[place])
        is_roomy |= spare_joints(work) > 0
    # The null space of a singular posture is one joint against another, which needs little search.
    for batch in range(batches + (3 * batches if is_roomy else thorough * batches // 2)):
        anchor, wary = batch % stops, batch >= batches
        place = chains.stops[anchor]
        for k in range(work.arm.n * WIDTH):
            choice = (k % WIDTH + batch // stops % 2 * (VARIED - WIDTH)) % chains.counts[place]
            chains.lanes[place, k // WIDTH, k % WIDTH] = chains.choices[place, choice, k // WIDTH]
        store(chains.lanes[place], MAX_DOF, 0.0)
        for attempt in range(_SCATTERS * (batch >= batches + stops and chains.spare[place] > 0)):
            _scatter(tables, work, base, chains, place, 97 * batch + 600 + attempt)
        for stop in range(anchor + 1, stops):
            _go_on(tables, work, base, chains, chains.stops[stop - 1], chains.stops[stop])
        for stop in range(anchor - 1, -1, -1):
            _go_on(tables, work, base, chains, chains.stops[stop + 1], chains.stops[stop])
        for sweep in range(_SWEEPS):
            size = 0.7 * 0.08 ** (sweep / _SWEEPS)
            manner = _Manner.BLIND if batch >= stops and sweep < 2 else _Manner.WARY if wary else _Manner.HASTY
            _sweep(tables, work, timer, base, chains, 97 * batch + 11 * sweep, size, manner.value)
        for sweep in range(_SWEEPS * wary):
            size = 0.5 * 0.1 ** (sweep / _SWEEPS)
            _sweep(tables, work, timer, base, chains, 97 * batch + 11 * sweep + 300, size, _Manner.EXACT.value)
            if sweep % 4 == 3 and sweep > _SWEEPS // 4:
                _breed(tables, work, timer, base, chains)
        _keep_best(
            tables, work, timer, base, chains, _KEPT // (1 + wary), (_Manner.EXACT if wary else _Manner.HASTY).value
        )


@inner
def add_neighbours(tables: Tables, work: Work, timer: Timer, base: int, chains: Chains, size: float) -> None:
    """Add to each goal's one choice others about `size` (rad) from it: at random, and then nearer to its neighbours."""
    _measure_agility(timer, chains)
    for place in range(len(chains.goals)):
        for j in range(work.arm.n):
            store(chains.lanes[place], j, chains.choices[place, 0, j])
        store(chains.lanes[place], MAX_DOF, 0.0)
    for sweep in range(12):
        manner = _Manner.BLIND if sweep == 0 else _Manner.HASTY if sweep < 3 else _Manner.EXACT
        _sweep(tables, work, timer, base, chains, int(1000 * size) + 11 * sweep, size / (1 + sweep % 3), manner.value)
        if sweep == 0 or sweep == 2 or sweep == 11:
            _keep_best(tables, work, timer, base, chains, 8, manner.value)
