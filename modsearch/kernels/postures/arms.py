"""The entry points of the screen: batches of arms, and one arm's postures at one goal."""

import math
from typing import Any

from modsearch.kernels.checks.merit import check_lanes
from modsearch.kernels.checks.recheck import passing, recheck
from modsearch.kernels.checks.score import keep_worse, reset_values
from modsearch.kernels.compiling import entry, inlined, inner
from modsearch.kernels.model.arm import add_shapes, build_arm, take_aim
from modsearch.kernels.model.details import add_details
from modsearch.kernels.model.placing import take_payload
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Work
from modsearch.kernels.postures.goal import (
    Want,
    collect_postures,
    goal_beyond_reach,
    reach_goal,
    recheck_next,
    spare_joints,
)
from modsearch.kernels.postures.pool import best_entry, fetch, keep
from modsearch.kernels.postures.steering import steer
from modsearch.kernels.protocol import SHARE_ROUNDING, SLOTS, Reason, Slot
from modsearch.kernels.simd.lanes import WIDTH

_SCORE = Slot.score.value
_LONG_SLACK = 0.5  # rad
# A posture whose margin is no lower than this only just fails.
_NEAR_MISS = -0.25
# m. What a steered path tries to keep clear of obstacles.
_STEERING_ROOM = 0.004


@entry
def screen_rows(
    tables: Tables, works: Any, rows: Any, bases: Any, order: Any, to_beat: float, every_goal: bool, coverage: float,
    verdicts: Any, postures: Any, values: Any,
) -> int:  # fmt: skip
    """Give each row of module numbers a verdict at the best of these `bases`, and return how many arms passed.

    Those get the next place in `postures` (·, targets, joints) and `values` (·, SLOTS), with one spare
    place needed. An arm whose score cannot reach `to_beat` is not made best. `order` is the order in which goals
    are tried; a goal that rejects moves to its front, since neighbouring arms fail alike. It leaves out the
    cases that may be missed; see `Screen` for those and for `coverage`.
    """
    work, passed = works[0], 0
    # Coal must see every point of a path, and most starts fail there, so paths are followed when it asks.
    work.start_only = work.aim.settings.collisions
    for number in range(len(rows)):
        row, verdict = rows[number], verdicts[number]
        build_arm(tables.first_segment, tables.segments, row, work)
        verdict.reason, verdict.shortfall, is_open = Reason.NO_POSTURE, math.inf, False
        for base in bases:
            reason, goal, shortfall = _try_goals(tables, work, row, base, order, every_goal)
            if passing(reason) and len(order) < tables.goals.shape[1]:
                reason, goal, shortfall = _try_regions(tables, work, row, base, coverage)
            if passing(reason) and not work.aim.settings.unchecked:
                spare = passed + (passing(verdict.reason))
                reason, goal = _choose_postures(tables, work, row, base, to_beat, postures[spare], values[spare])
                is_open |= reason == Reason.OPEN
                if passing(reason) and spare > passed:
                    if values[spare, _SCORE] <= values[passed, _SCORE]:
                        continue
                    _copy_place(postures, values, spare, passed)
            if passing(reason) or (not passing(verdict.reason) and shortfall < verdict.shortfall):
                verdict.reason, verdict.goal, verdict.base, verdict.shortfall = reason, goal, base, shortfall
            if passing(reason) and work.aim.settings.rank < 0:
                break
        if passing(verdict.reason):
            verdict.reason = Reason.OPEN if is_open else Reason.FEASIBLE
            passed += 1
    return passed


@inlined
def _copy_place(postures: Any, values: Any, source: int, target: int) -> None:
    for k in range(SLOTS):
        values[target, k] = values[source, k]
    for k in range(postures.shape[1]):
        for j in range(postures.shape[2]):
            postures[target, k, j] = postures[source, k, j]


@inlined
def _ensure_shapes(tables: Tables, work: Work, row: Any, details: int) -> None:
    if work.arm.capsule_count < 0 and work.aim.settings.collisions:
        add_shapes(tables.first_segment, tables.segments, tables.capsules, row, work.arm)
    if work.arm.beam_count < 0 and details:
        add_details(tables.first_segment, tables.segments, tables.beams, row, work)


@inner
def _try_goal(tables: Tables, work: Work, row: Any, base: int, goal: int, at_start: bool) -> tuple[int, float]:
    """OPEN if a posture may pass, else the fault and a shortfall: up to 0.5 if the target is met, to 1 if not."""
    settings, pool = work.aim.settings, work.pool
    gap = reach_goal(tables, work, base, goal)
    if gap:
        return Reason.NO_POSTURE.value, 1 - 0.5 / (1 + gap)
    if at_start:
        work.aim.goal.targets[1] = work.aim.goal.targets[0] + 1
    _ensure_shapes(tables, work, row, settings.detailed)
    is_path = work.aim.goal.targets[1] > work.aim.goal.targets[0] + 1 and not work.aim.goal.is_case
    for want in (Want.ANY.value, Want.EVERY.value):
        collect_postures(tables, work, base, want)
        best = best_entry(pool, False)
        if pool.merit[best] >= 0:
            return Reason.OPEN.value, 0.0
        # With joints to spare, a near miss gets the second look that `evaluate` gives every arm.
        if spare_joints(work) <= 0 or work.arm.slack or pool.merit[best] < _NEAR_MISS - is_path:
            break
    return pool.reason[best], 0.5 - 0.5 / (1 - pool.merit[best])


@inlined
def _try_regions(tables: Tables, work: Work, row: Any, base: int, coverage: float) -> tuple[int, int, float]:
    """As `_try_goals`, for the cases that may be missed. If enough are done, the shortfall is the share missed."""
    owner, missed, most, required = -1, 0.0, 0.0, work.aim.settings.coverage
    for goal in range(tables.goals.shape[1]):
        case = tables.goals[base, goal]
        if not case.share:
            continue
        if case.owner != owner:
            owner, missed = case.owner, 0.0
        fault = Reason.NO_POSTURE.value
        if not goal_beyond_reach(tables, work, base, goal):
            fault = _try_goal(tables, work, row, base, goal, False)[0]
        if fault != Reason.OPEN:
            missed += case.share
            most = max(most, missed)
            if missed > 1 - max(required, coverage) + SHARE_ROUNDING:
                outscored = missed <= 1 - required + SHARE_ROUNDING
                return Reason.OUTSCORED.value if outscored else fault, goal, 0.5 - 0.5 * goal / tables.goals.shape[1]
    return Reason.OPEN.value, 0, most


@inlined
def _try_goals(tables: Tables, work: Work, row: Any, base: int, order: Any, every_goal: bool) -> tuple[int, int, float]:
    """The first fault and its goal, and a shortfall: up to 1 for each goal that fails or is not tried."""
    reason, failed, shortfall = Reason.OPEN, 0, 0.0
    for goal in range(0 if every_goal else tables.goals.shape[1]):
        gap = 0.0 if tables.goals[base, goal].share else goal_beyond_reach(tables, work, base, goal)
        if gap:
            return Reason.REACH, goal, len(order) - 0.5 / (1 + gap)
    # Strokes and spurs cost ten times as much as their starts, so the starts of all cases go first.
    has_cases = False
    for goal in order:
        has_cases |= tables.goals[base, goal].is_case != 0
    # Long virtual joints follow any of them, so there the starts say all.
    first, last = -len(order) if has_cases and not every_goal else 0, len(order)
    for step in range(first, 0 if first and work.arm.slack > _LONG_SLACK else last):
        place = step % len(order)
        goal = order[place]
        fault, miss = _try_goal(tables, work, row, base, goal, step < 0)
        if fault == Reason.OPEN:
            continue
        if not every_goal:
            for later in range(place, 0, -1):
                order[later] = order[later - 1]
            order[0] = goal
            return fault, goal, miss + len(order) - place - 1
        if reason == Reason.OPEN:
            reason, failed = fault, goal
        shortfall += miss
    return reason, failed, shortfall


@inlined
def _choose_postures(
    tables: Tables, work: Work, row: Any, base: int, to_beat: float, postures: Any, values: Any
) -> tuple[int, int]:
    """Choose and recheck one posture per goal. Returns the verdict, and the goal if it is a fault."""
    ranked, verdict = work.aim.settings.rank >= 0, Reason.FEASIBLE
    _ensure_shapes(tables, work, row, 1)
    reset_values(values)
    for goal in range(tables.goals.shape[1]):
        if tables.goals[base, goal].share:
            continue
        want = (
            Want.BEST
            if ranked and values[_SCORE] >= to_beat
            else Want.CLEAR
            if verdict == Reason.FEASIBLE
            else Want.ANY
        )
        span = tables.goals[base, goal].targets
        want = Want.ANY if want == Want.CLEAR and span[1] > span[0] + 1 else want
        while True:
            reach_goal(tables, work, base, goal)
            collect_postures(tables, work, base, want)
            reason = recheck_next(tables, work, base, want == Want.CLEAR, postures[span[0] :])
            if passing(reason):
                break
            if want == Want.EVERY:
                return reason, goal
            want = Want.EVERY
        if reason == Reason.OPEN:
            verdict = reason
        for slot in range(SLOTS):
            keep_worse(values, slot, work.values[slot])
    return verdict, 0


@entry
def list_postures(
    tables: Tables, works: Any, row: Any, base: int, goal: int, want: int, given: Any, reasons: Any, postures: Any,
    values: Any,
) -> int:  # fmt: skip
    """Write one arm's passing postures at a goal's first target, best first, as many as fit; return how many.

    If some are `given` (·, joints), only those are tried.
    If there is none, `reasons[0]` is the fault, and `postures[0, 0]` the posture that came closest, if any.
    """
    work = works[0]
    build_arm(tables.first_segment, tables.segments, row, work)
    _ensure_shapes(tables, work, row, 1)
    reasons[0], work.start_only = Reason.NO_POSTURE, True
    if reach_goal(tables, work, base, goal):
        return 0
    if len(given):
        _take_given(tables, work, base, given)
    else:
        collect_postures(tables, work, base, want)
    closest = best_entry(work.pool, False)
    for count in range(len(reasons)):
        reasons[count] = recheck_next(tables, work, base, False, postures[count])
        if not passing(reasons[count]):
            fetch(work.pool, closest, work.arm.n, work.exact, 0)
            for j in range(work.arm.n):
                postures[count, 0, j] = work.exact.q[j, 0]
            return count
        for k in range(SLOTS):
            values[count, k] = work.values[k]
    return len(reasons)


@inlined
def _take_given(tables: Tables, work: Work, base: int, given: Any) -> None:
    take_payload(tables.capsules, work)
    work.pool.count = 0
    for first in range(0, len(given), WIDTH):
        _fill_lanes(work, given, first)
        check_lanes(tables.obstacles, work, base, False)
        keep(work, min(WIDTH, len(given) - first))


@inlined
def _fill_lanes(work: Work, postures: Any, first: int) -> None:
    for lane in range(WIDTH):
        for j in range(work.arm.n):
            work.fast.q[j, lane] = postures[min(first + lane, len(postures) - 1), j]


@inlined
def _steered(tables: Tables, work: Work, base: int, history: Any, postures: Any) -> bool:
    """Look for a way along the path from `postures[0]`, with room to the obstacles if there is one, and write it."""
    settings, alive = work.aim.settings, 0
    solids, margin, settings.solids = settings.solids, settings.margin, True
    take_aim(tables.targets, tables.tolerances, base, work.aim.goal.targets[0], work.aim)
    for room in (_STEERING_ROOM, 0.0):
        if not alive:
            settings.margin = margin + room
            _fill_lanes(work, postures[:1], 0)
            alive = steer(tables, work, base, True, history)
    settings.solids, settings.margin, lane = solids, margin, 0
    while alive and not alive >> lane & 1:
        lane += 1
    for k in range(work.arm.n, len(postures) * work.arm.n):
        postures[k // work.arm.n, k % work.arm.n] = history[k // work.arm.n, k % work.arm.n, lane]
    return alive != 0


@entry
def follow_path(
    tables: Tables, works: Any, row: Any, base: int, goal: int, history: Any, postures: Any, clear: Any
) -> int:
    """Carry one arm from `postures[0]` through a goal's targets, and mark those that are `clear` of collision.

    With room for a `history`, as `steer` takes it, the arm is steered. See `recheck` for the rest.
    """
    work = works[0]
    build_arm(tables.first_segment, tables.segments, row, work)
    _ensure_shapes(tables, work, row, 1)
    work.aim.goal, work.start_only = tables.goals[base, goal], False
    take_payload(tables.capsules, work)
    if len(history) and not _steered(tables, work, base, history, postures):
        return Reason.PATH.value
    for j in range(work.arm.n):
        work.exact.q[j, 0] = postures[0, j]
    verdict = recheck(tables, work, base, False, len(history) > 0, postures)
    for first in range(0, len(postures) if passing(verdict) and work.aim.settings.collisions else 0, WIDTH):
        _fill_lanes(work, postures, first)
        check_lanes(tables.obstacles, work, base, False)
        for lane in range(min(WIDTH, len(postures) - first)):
            clear[first + lane] = work.fast.reason[0, lane] == Reason.FEASIBLE.value
            if work.aim.settings.solids and work.fast.reason[0, lane] == Reason.COLLISION.value:
                return Reason.COLLISION.value
    return verdict
