"""Looking for postures that do one goal, with as much effort as the question needs."""

from enum import IntEnum
from typing import Any

from modsearch.kernels.bounds.shells import beyond_reach
from modsearch.kernels.checks.merit import check_lanes, check_path
from modsearch.kernels.checks.recheck import passing, recheck
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.multistart import find_postures
from modsearch.kernels.model.arm import take_aim
from modsearch.kernels.model.placing import take_payload
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Pool, Work
from modsearch.kernels.postures.null_space import climb, wander
from modsearch.kernels.postures.pool import SPENT, best_entry, fetch, keep
from modsearch.kernels.postures.steering import steer
from modsearch.kernels.protocol import Reason
from modsearch.kernels.simd.lanes import WIDTH, load, select, store

# A tolerance above this (rad) is room worth using for the ranking.
_LOOSE = 0.025
# Virtual joints with more travel than this (rad) give an arm as much room as a joint to spare.
_ROOMY = 1.0
_PATH_PROBES, _WANDERS = 4, 8
# The rounds of starts after the first that find all postures of a pose.
EVERY_ROUNDS = 5
# A path is steered from up to so many batches of starts, or until so many have had one that gets through.
_STEERED_BATCHES, _ENOUGH_BATCHES = 10, 3


class Want(IntEnum):
    """What is asked for at a goal."""

    ANY = 0  # A posture that may pass.
    CLEAR = 1  # One that surely does.
    BEST = 2  # The one with the best score.
    EVERY = 3  # All that can be found.


@inlined
def goal_beyond_reach(tables: Tables, work: Work, base: int, goal: int) -> float:
    """As `beyond_reach`, for a goal's target, a dozen of its path's, or the start of a case."""
    span = tables.goals[base, goal].targets
    last = span[0] if tables.goals[base, goal].is_case else span[1] - 1
    for number in range(last, span[0] - 1, -1 - (span[1] - span[0]) // 12):
        gap = beyond_reach(work, tables.targets[base, number])
        if gap:
            return gap
    return 0.0


@inner
def reach_goal(tables: Tables, work: Work, base: int, goal: int) -> float:
    """Aim at a goal. Returns 0 if a posture meets its first target, and if it is a path some others too;
    else the least error seen, over the arm's scale."""
    aim = work.aim
    aim.goal = tables.goals[base, goal]
    first, last = aim.goal.targets[0], aim.goal.targets[1] - 1
    for probe in range(_PATH_PROBES if last > first and not aim.goal.is_case else 0, -1, -1):
        number = first + (last - first) * probe // _PATH_PROBES
        take_aim(tables.targets, tables.tolerances, base, number, aim)
        count, gap = find_postures(tables.starts, tables.memo, tables.ring, work, base << 32 | number, 0)
        if not count:
            return max(gap / work.arm.scale, 1e-9)
    return 0.0


@inlined
def spare_joints(work: Work) -> int:
    """How many more real joints the arm has than its present target needs; negative if it has fewer."""
    return work.arm.levels[work.arm.n] + work.aim.target.freedom - 6


@inner
def collect_postures(tables: Tables, work: Work, base: int, want: int) -> None:
    """Fill the pool for the goal that `reach_goal` has just reached."""
    arm, aim, pool = work.arm, work.aim, work.pool
    first = aim.goal.targets[0]
    is_path = aim.goal.targets[1] > first + 1
    redundant = spare_joints(work) > 0 or arm.slack > _ROOMY
    take_payload(tables.capsules, work)
    pool.count, count, merit, cluttered = 0, 1, 0.0, False
    for round_ in range(8):
        if round_:
            count, _ = find_postures(tables.starts, tables.memo, tables.ring, work, base << 32 | first, round_)
        if count:
            check_lanes(tables.obstacles, work, base, False)
            if is_path:
                check_path(tables, work, base)
            keep(work, WIDTH if round_ == 0 else count)
        # More postures than a six-axis arm can have mean that they are not isolated.
        redundant |= count == WIDTH and not arm.slack
        best = best_entry(pool, False)
        merit = pool.merit[best]
        if _satisfied(pool, want):
            return
        # Free postures can lie in small pockets of a null space, which no climb from outside leads to.
        cluttered = redundant and (
            pool.reason[best] == Reason.COLLISION
            or (want == Want.EVERY and (aim.settings.collisions != 0 or merit < 0))
        )
        if round_ >= (7 if cluttered else _rounds(merit, redundant, is_path, want)):
            break
    if is_path and not aim.goal.is_case and want == Want.EVERY and redundant:
        _steer_from_best(tables, work, base)
    slack = aim.target.slack + arm.slack
    # A case is short, so what is better at its start is mostly better all along.
    if (is_path and not aim.goal.is_case) or not (redundant or (slack > _LOOSE if merit >= 0 else merit > -3 * slack)):
        return
    stride = 0.5 if redundant else min(slack, 0.5)
    stages = 3 + 2 * max(arm.n + aim.target.freedom - 6, 1) if not _takes_first(want) and aim.settings.rank >= 0 else 0
    if is_path and merit < 0:
        stages = max(stages, 2)  # a posture that only just passes at the start would not last
    for cautious in (False, True):
        if (
            (stages or merit < 0)
            if not cautious
            else (aim.settings.collisions and not is_path and (want == Want.CLEAR or want == Want.EVERY))
        ):
            for batch in range(4 if cluttered and (cautious or merit < 0) else 1):
                climb(tables, work, base, stride, stages, cautious, batch)
                if _satisfied(pool, want):
                    return
    if cluttered and want == Want.EVERY and aim.settings.collisions and not is_path and best_entry(pool, True) < 0:
        look_for_pockets(tables, work, base)


@inner
def look_for_pockets(tables: Tables, work: Work, base: int) -> None:
    """Add to the pool postures from all over the null space, which pass where the arm's very shapes fit."""
    settings = work.aim.settings
    solids, settings.solids = settings.solids, True
    for batch in range(_WANDERS):
        wander(tables, work, base, batch)
        keep(work, WIDTH)
    settings.solids = solids


@inlined
def _steer_from_best(tables: Tables, work: Work, base: int) -> None:
    """Add the starts from which a path can be followed by steering. They pass, and have the reason PATH."""
    state, settings, found = work.fast, work.aim.settings, 0
    solids, settings.solids = settings.solids, True
    for batch in range(_STEERED_BATCHES):
        if found == _ENOUGH_BATCHES:
            break
        wander(tables, work, base, batch)
        alive = steer(tables, work, base, False, state.ends)
        found += alive != 0
        check_lanes(tables.obstacles, work, base, False)
        # Those that need no steering stay first.
        store(state.merit, 0, select(alive, load(state.merit, 0) * 0, SPENT))
        store(state.reason, 0, Reason.PATH.value)
        keep(work, WIDTH)
    settings.solids = solids


@inlined
def _takes_first(want: int) -> bool:
    return want == Want.ANY or want == Want.CLEAR


@inlined
def _satisfied(pool: Pool, want: int) -> bool:
    entry = best_entry(pool, want == Want.CLEAR)
    return _takes_first(want) and entry >= 0 and pool.merit[entry] >= 0


@inlined
def _rounds(merit: float, redundant: bool, is_path: bool, want: int) -> int:
    """How many rounds of starts to collect. The nearer the best posture is to passing, the more."""
    if is_path:
        return 6 if redundant else 2
    if merit >= 0:
        return EVERY_ROUNDS if want == Want.EVERY else 3 if want == Want.BEST else 1
    return 3 if redundant or merit > -0.15 else 2 if merit > -0.6 else 1


@inner
def recheck_next(tables: Tables, work: Work, base: int, clear_first: bool, postures: Any) -> int:
    """Spend the pool's best passing postures until one holds in float64; see `recheck`.

    A posture that is to be ranked is centred in its tolerance if it holds there, so that equal arms tie exactly.
    Returns FEASIBLE or OPEN for that one, or the last fault if none is left.
    """
    pool, fault = work.pool, Reason.NO_POSTURE
    while True:
        entry = best_entry(pool, clear_first)
        if entry < 0:
            entry = best_entry(pool, False)
        if entry < 0:
            return fault
        if pool.merit[entry] < 0:
            return pool.reason[entry] if fault == Reason.NO_POSTURE else fault
        screened = pool.reason[entry]
        pool.merit[entry], pool.reason[entry] = SPENT, Reason.NO_POSTURE
        for centred in (True, False):
            if not centred or (work.aim.settings.rank >= 0 and work.aim.target.slack <= _LOOSE):
                fetch(pool, entry, work.arm.n, work.exact, 0)
                start_only, work.start_only = work.start_only, work.start_only or screened == Reason.PATH
                fault = recheck(tables, work, base, centred, False, postures)
                work.start_only = start_only
                if passing(fault):
                    return Reason.FEASIBLE if fault == screened == Reason.FEASIBLE else Reason.OPEN
