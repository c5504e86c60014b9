"""The entry points of the screen: batches of arms, and one arm's postures at one goal."""

import math
from typing import Any

from modsearch.kernels.checks.merit import check_exactly
from modsearch.kernels.compiling import entry, inlined
from modsearch.kernels.model.arm import add_shapes, build_arm
from modsearch.kernels.model.records import (
    DEFLECTION,
    FEASIBLE,
    METRICS,
    NO_POSTURE,
    OPEN,
    REACH,
    STIFFNESS,
    Record,
    Tables,
)
from modsearch.kernels.postures.goal import ANY, BEST, CLEAR, EVERY, gather, goal_beyond_reach, reach_goal, settle_next
from modsearch.kernels.postures.pool import best_entry, fetch


@entry
def screen_rows(
    tables: Tables, works: Any, rows: Any, order: Any, to_beat: float, every_goal: bool,
    verdicts: Any, postures: Any, figures: Any,
) -> int:  # fmt: skip
    """Give each row of module numbers a verdict, and return how many arms passed.

    Those get the next place in `postures` (·, targets, joints) and `figures` (·, metrics + 1), with one spare
    place needed. An arm whose score cannot reach `to_beat` is not made best. `order` is the order in which goals
    are tried; a goal that rejects moves to its front, since neighbouring arms fail alike.
    """
    work, passed = works[0], 0
    # Coal must see every point of a path, and most starts fail there, so paths are followed when it asks.
    work.start_only = work.aim.settings.collisions
    for number in range(len(rows)):
        row, verdict = rows[number], verdicts[number]
        build_arm(tables.first_segment, tables.segments, row, work)
        verdict.reason, verdict.shortfall, is_open = NO_POSTURE, math.inf, False
        for base in range(len(tables.goals)):
            reason, goal, shortfall = _try_goals(tables, work, row, base, order, every_goal)
            if reason <= OPEN:
                spare = passed + (verdict.reason <= OPEN)
                reason, goal = _settle_goals(tables, work, row, base, to_beat, postures[spare], figures[spare])
                is_open |= reason == OPEN
                if reason <= OPEN and spare > passed:
                    if figures[spare, METRICS] <= figures[passed, METRICS]:
                        continue
                    _copy_place(postures, figures, spare, passed)
            if reason <= OPEN or (verdict.reason > OPEN and shortfall < verdict.shortfall):
                verdict.reason, verdict.goal, verdict.base, verdict.shortfall = reason, goal, base, shortfall
            if reason <= OPEN and work.aim.settings.rank < 0:
                break
        if verdict.reason <= OPEN:
            verdict.reason = OPEN if is_open else FEASIBLE
            passed += 1
    return passed


@inlined
def _copy_place(postures: Any, figures: Any, source: int, target: int) -> None:
    for k in range(METRICS + 1):
        figures[target, k] = figures[source, k]
    for k in range(postures.shape[1]):
        for j in range(postures.shape[2]):
            postures[target, k, j] = postures[source, k, j]


@inlined
def _ensure_shapes(tables: Tables, work: Record, row: Any) -> None:
    if work.arm.beam_count < 0:
        add_shapes(tables.first_segment, tables.segments, tables.capsules, tables.beams, row, work.arm)


@inlined
def _try_goals(
    tables: Tables, work: Record, row: Any, base: int, order: Any, every_goal: bool
) -> tuple[int, int, float]:
    """The first fault and its goal, and a shortfall: up to 1 for each goal that fails or is not tried."""
    settings, pool = work.aim.settings, work.pool
    reason, failed, shortfall = OPEN, 0, 0.0
    for goal in range(0 if every_goal else len(order)):
        gap = goal_beyond_reach(tables, work, base, goal)
        if gap:
            return REACH, goal, len(order) - 0.5 / (1 + gap)
    for place in range(len(order)):
        goal, fault = order[place], NO_POSTURE
        gap = reach_goal(tables, work, base, goal)
        miss = 1 - 0.5 / (1 + gap)
        if not gap:
            if settings.collisions or settings.needed >> STIFFNESS:
                _ensure_shapes(tables, work, row)
            gather(tables, work, base, ANY)
            best = best_entry(pool, False)
            if pool.merit[best] >= 0:
                continue
            fault, miss = pool.reason[best], 0.5 - 0.5 / (1 - pool.merit[best])
        if not every_goal:
            for later in range(place, 0, -1):
                order[later] = order[later - 1]
            order[0] = goal
            return fault, goal, miss + len(order) - place - 1
        if reason == OPEN:
            reason, failed = fault, goal
        shortfall += miss
    return reason, failed, shortfall


@inlined
def _settle_goals(
    tables: Tables, work: Record, row: Any, base: int, to_beat: float, postures: Any, figures: Any
) -> tuple[int, int]:
    """Choose and recheck one posture a goal. Returns the verdict, and the goal if it is a fault."""
    ranked, verdict = work.aim.settings.rank >= 0, FEASIBLE
    _ensure_shapes(tables, work, row)
    for k in range(METRICS + 1):
        figures[k] = 0.0 if DEFLECTION <= k < METRICS else math.inf
    for goal in range(tables.goals.shape[1]):
        want = BEST if ranked and figures[METRICS] >= to_beat else CLEAR if verdict == FEASIBLE else ANY
        span = tables.goals[base, goal].targets
        want = ANY if want == CLEAR and span[1] > span[0] + 1 else want
        while True:
            reach_goal(tables, work, base, goal)
            gather(tables, work, base, want)
            reason = settle_next(tables, work, base, want == CLEAR, postures[span[0] :])
            if reason <= OPEN:
                break
            if want == EVERY:
                return reason, goal
            want = EVERY
        verdict = max(verdict, reason)
        for k in range(METRICS + 1):
            worse = max(figures[k], work.figures[k]) if DEFLECTION <= k < METRICS else min(figures[k], work.figures[k])
            figures[k] = worse
    return verdict, 0


@entry
def list_postures(
    tables: Tables, works: Any, row: Any, base: int, goal: int, reasons: Any, postures: Any, figures: Any
) -> int:
    """Write one arm's passing postures at a goal's first target, best first, as many as fit; return how many.

    If there is none, `reasons[0]` is the fault, and `postures[0, 0]` the posture that came closest, if any.
    """
    work = works[0]
    build_arm(tables.first_segment, tables.segments, row, work)
    _ensure_shapes(tables, work, row)
    reasons[0], work.start_only = NO_POSTURE, True
    if reach_goal(tables, work, base, goal):
        return 0
    gather(tables, work, base, EVERY)
    closest = best_entry(work.pool, False)
    for count in range(len(reasons)):
        reasons[count] = settle_next(tables, work, base, False, postures[count])
        if reasons[count] > OPEN:
            fetch(work.pool, closest, work.arm.n, work.exact, 0)
            for j in range(work.arm.n):
                postures[count, 0, j] = work.exact.q[j, 0]
            return count
        for k in range(METRICS + 1):
            figures[count, k] = work.figures[k]
    return len(reasons)


@entry
def follow_path(tables: Tables, works: Any, row: Any, base: int, goal: int, postures: Any) -> int:
    """Carry one arm from `postures[0]` along a goal's path; see `check_exactly`."""
    work = works[0]
    build_arm(tables.first_segment, tables.segments, row, work)
    _ensure_shapes(tables, work, row)
    work.aim.goal, work.start_only = tables.goals[base, goal], False
    for j in range(work.arm.n):
        work.exact.q[j, 0] = postures[0, j]
    return check_exactly(tables, work, base, False, postures)
