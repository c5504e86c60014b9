"""One arm at one goal, exactly: coal on the close calls, and the dense sample of a region or an uncertainty."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.screens import make_screen
from modsearch.evaluation.witnesses import witness_rows
from modsearch.kernels.protocol import (
    MOST_BRANCHES,
    MOST_CONNECTED,
    SHARE_ROUNDING,
    Followed,
    Near,
    Postures,
    Reason,
    Screen,
    Slot,
    passes,
    worst_values,
)
from modsearch.metrics.registry import BUILT_IN, POSTURE_METRICS
from modsearch.tasks.cases import Case, Sample, sample_task
from modsearch.tasks.task import Goal, Requirement

# A path with more targets than this is followed only from a start that is free.
_SHORT = 64
# How many of a region's poses get a full search, so that the one called worst is not just poorly solved.
_MOST_REFINED = 48
# rad. Among varied postures, one so near to another adds nothing.
_ALIKE = 0.02
# A path is steered from at most so many starts.
_MOST_STEERED = 128
# The poses of a region that a glance takes in: corners, where most arms fail that do.
_GLANCED = 6

AllFree = Callable[[Array], bool]


class GoalPostures(NamedTuple):
    """One way to do a goal."""

    q: Array  # at its targets, (targets, n)
    values: Array  # the worst over all its poses, (SLOTS,)
    witnesses: Array | None = None  # see `witnesses`
    coverage: float = 1.0
    start: Array | None = None  # (n,) where the kernel begins it
    region: "GoalPostures | None" = None  # the worst of the goal's region, if this is its centre


class Miss(NamedTuple):
    """Why a goal is not done, the number of the case that shows it, and the share of its region that was done."""

    reason: Reason
    case: int
    coverage: float = 0.0


class GoalSolver:
    """`screen` serves a task that has only plain goals."""

    def __init__(self, problem: Problem, screen: Screen) -> None:
        self._problem, self._plain_screen = problem, screen

    @cached_property
    def sample(self) -> Sample:
        """The dense sample."""
        return sample_task(self._problem.task, dense=True, partial=self._problem.may_miss)

    @cached_property
    def screen(self) -> Screen:
        """The screen for its cases."""
        return make_screen(self._problem, self.sample.task) if self._problem.is_varied else self._plain_screen

    def solve(
        self, row: Array, base: int, number: int, scene: Any, most: int | None, *, to_the_end: bool = False
    ) -> list[GoalPostures] | Miss:
        """Up to `most` ways to do goal `number`, best first; several are picked for lying far apart.

        `scene` is the arm's, or None without collisions. With `to_the_end`, a region that may be missed in part is
        tried at every pose even if too many are missed.
        """
        goal, cases = self._problem.task.goals[number], self.sample.spans[number]
        dof = int(self._problem.dofs(row).sum())
        scene = scene and scene.at(goal)
        many = bool(goal.region or goal.uncertainty or self._problem.task.motion)
        ways = partial(self._ways, row, base, dof, scene and collision_test(scene, many=many))
        region = self._survey(number, ways, to_the_end) if goal.region else None
        if isinstance(region, Miss):
            return region
        options: Iterable[GoalPostures] = [region] if region else []
        reason = Reason.REQUIRE
        if region is None or self._problem.task.motion:
            reason, found = ways(cases[-1], varied=(most or 1) > 1)
            options = (self._option(number, followed, region) for followed in found)
        kept = list(islice(_within_caps(goal, options), most))
        kept[1:] = sorted(kept[1:], key=lambda option: -option.values[Slot.score])
        return kept or Miss(
            Reason.REQUIRE if caps_of(goal.require) and passes(reason) else _fault(reason, scene), cases[-1]
        )

    def connected(
        self, row: Array, base: int, scene: Any, options: Sequence[Sequence[GoalPostures]],
        chosen: Sequence[GoalPostures] = (), movable: Iterable[int] = (), size: float = 0.0,
    ) -> dict[int, list[GoalPostures]]:  # fmt: skip
        """More `options` for the goals at which the arm has joints to spare: those that make short moves, or those
        about `size` (rad) from the `chosen`, for the goals that are `movable`.
        """
        task, dof = self._problem.task, int(self._problem.dofs(row).sum())
        cases = [span[-1] for span in self.sample.spans]
        stops = tuple(cases[stop.goal] for stop in task.itinerary)
        is_redundant = dof > self._problem.needed_joints or any(len(own) >= MOST_BRANCHES for own in options)
        if not (is_redundant and len(set(stops)) > 1 and len(stops) <= MOST_CONNECTED):
            return {}
        begun: Any = {case: choice.start for case, choice in zip(cases, chosen, strict=False)}
        near, more = Near(begun, [cases[goal] for goal in movable], size) if chosen else None, {}
        for case, starts in self.screen.connected(row, base, stops, near).items():
            goal = task.goals[number := cases.index(case)]
            found = self.screen.postures(row, base, case, given=starts) if len(starts) else None
            ways = free_postures(found, dof, scene and collision_test(scene.at(goal), many=True)) if found else ()
            more[number] = list(
                _within_caps(goal, (self._option(number, way, options[number][0].region) for way in ways))
            )
        return more

    def glance(self, row: Array, base: int, scene: Any, cases: Sequence[int]) -> Miss | None:
        """As `solve`, but only at these cases, and then at the first few of each goal."""
        dof, goals, owners = int(self._problem.dofs(row).sum()), self._problem.task.goals, self.sample.owners
        test = cache(lambda number: scene and collision_test(scene.at(goals[number]), many=True))
        for case in dict.fromkeys([*cases, *(case for span in self.sample.spans for case in span[:_GLANCED])]):
            reason, followed = _first_way(partial(self._ways, row, base, dof, test(owners[case])), case)
            if followed is None and not getattr(self.sample.task.goals[case], "share", 0):
                return Miss(_fault(reason, scene), case)
        return None

    def _ways(
        self, row: Array, base: int, dof: int, all_free: AllFree | None, case: int, few: bool = False,
        varied: bool = False,
    ) -> tuple[Reason, Iterator[Followed]]:  # fmt: skip
        """The screen's word on a case, and the ways to do it."""
        found = self.screen.postures(row, base, case, few=few)
        return found.fault, free_postures(found, dof, all_free, varied=varied)

    def _option(self, number: int, followed: Followed, region: GoalPostures | None) -> GoalPostures:
        case: Any = self.sample.task.goals[self.sample.spans[number][-1]]
        if not isinstance(case, Case):
            return GoalPostures(followed.q, followed.values, start=followed.q[0])
        rows: list[Any] = [] if region is None else [region.witnesses]
        worst = np.unique(followed.worst_at)
        rows.append(self._witnesses(number, self.sample.spans[number][-1], followed, worst))
        values = worst_values([followed.values, (region or followed).values])
        coverage = region.coverage if region else 1.0
        return GoalPostures(followed.q[case.reported], values, np.concatenate(rows), coverage, followed.q[0], region)

    def _survey(self, number: int, ways: Any, to_the_end: bool) -> GoalPostures | Miss:
        """Try every pose of a region. The result has the postures at the worst one."""
        cases: Any = self.sample.task.goals
        done: dict[int, Followed] = {}
        missed, first_miss, allowed = 0.0, None, 1 - self._problem.task.least_coverage + SHARE_ROUNDING
        for case in self.sample.spans[number]:
            reason, followed = _first_way(ways, case)
            if followed is not None:
                done[case] = followed
                continue
            missed += cases[case].share
            first_miss = first_miss or Miss(_fault(reason, self._problem.task.collisions), case)
            if not cases[case].share:
                return first_miss._replace(case=case)
            if missed > allowed and not to_the_end:
                break
        coverage = max(round(1 - missed, 8), 0.0)
        if first_miss and missed > allowed:
            return first_miss._replace(coverage=coverage)
        worst = self._worst_case(done, ways)
        reported = np.arange(len(done[worst].q))[cases[worst].reported]
        rows = [self._witnesses(number, worst, done[worst], reported)]
        table = np.array([followed.values for followed in done.values()])
        values, order = worst_values(table), list(done)
        places = {(order[k], done[order[k]].worst_at[slot]) for slot, k in enumerate((table == values).argmax(axis=0))}
        rows += [self._witnesses(number, case, done[case], np.array([target])) for case, target in sorted(places)]
        return GoalPostures(done[worst].q[reported], values, np.concatenate(rows), coverage)

    def _worst_case(self, done: dict[int, Followed], ways: Any) -> int:
        """The case of least score. Those that seem to be it are searched in full, which updates `done`."""
        queue = [(followed.values[Slot.score], False, case) for case, followed in done.items()]
        heapq.heapify(queue)
        for _ in range(_MOST_REFINED):
            score, refined, case = queue[0]
            if refined:
                break
            best = next(ways(case)[1], None)
            if best is not None and best.values[Slot.score] > score:
                done[case] = best
            heapq.heapreplace(queue, (done[case].values[Slot.score], True, case))
        return queue[0][2]

    def _witnesses(self, number: int, case: int, followed: Followed, targets: Array) -> Array:
        tree: Any = self.sample.task.goals[case].targets
        return witness_rows(number, tree.poses[targets], followed.q[targets])


def _within_caps(goal: Goal, options: Iterable[GoalPostures]) -> Iterator[GoalPostures]:
    caps = caps_of(goal.require)
    return (option for option in options if all(low <= option.values[slot] <= high for slot, low, high in caps))


def _first_way(ways: Any, case: int) -> tuple[Reason, Followed | None]:
    """The screen's word on a case, and one way to do it: from a few postures, or failing those from all."""
    reason, found = ways(case, True)
    if (followed := next(found, None)) is None and reason != Reason.NO_POSTURE:
        reason, found = ways(case)
        followed = next(found, None)
    return reason, followed


def _fault(screened: Reason, collisions: Any) -> Reason:
    """Why no way was found, given the screen's word on the start."""
    return screened if not passes(screened) else Reason.COLLISION if collisions else Reason.PATH


def caps_of(requirements: Iterable[Requirement]) -> list[tuple[int, float, float]]:
    """Requirements that a metric be no *better* than a value: its slot, and the range that is poor enough."""
    caps = [
        (Slot[r.metric], *((-math.inf, r.high) if BUILT_IN[r.metric].higher_is_better else (r.low, math.inf)))
        for r in requirements
        if r.metric in POSTURE_METRICS
    ]
    return [(slot, low, high) for slot, low, high in caps if math.isfinite(low) or math.isfinite(high)]


def collision_test(scene: Any, *, many: bool = False) -> AllFree:
    """A test of postures (k, n). Where `many` will come, the compiled proof for paths spares coal most of them."""

    def by_coal(q: Array) -> bool:
        # A coarse pass first, since a path that collides does so over a stretch.
        return scene.mounted_freely and all(map(scene.free, q[32::32])) and all(map(scene.free, q))

    if not (many and scene.mounted_freely):
        return by_coal
    from modsearch.motion.clearance import Clearance

    clearance = Clearance(scene)

    def by_stretches(q: Array) -> bool:
        # No surface is near a shape that lies deep inside a filled mesh.
        if scene.cell.filled and not by_coal(q[:1]):
            return False
        stretches = (q[start : start + _SHORT] for start in range(0, len(q), _SHORT))
        return all(clearance.proves_free(part) or by_coal(part) for part in stretches)

    return by_stretches


def free_postures(found: Postures, dof: int, all_free: AllFree | None, *, varied: bool = False) -> Iterator[Followed]:
    """Those of a goal's postures that hold at all its targets and are free of collision, best first.

    If they are `varied`, each after the first is the farthest from those before. If none holds, the arm is steered.
    """
    is_done = False
    for follow, count in ((found.follow, len(found.starts)), (found.steer, _MOST_STEERED)):
        starts = found.starts[: count if follow and not is_done else 0, :dof]
        gaps = np.full(len(starts), math.inf)
        while len(gaps) and gaps[number := int(gaps.argmax())] > _ALIKE:
            start, gaps[number] = starts[number], 0.0
            if all_free and (found.targets > _SHORT or follow is found.steer) and not all_free(start[None]):
                continue
            if follow and (way := follow(number)) and (not all_free or all_free(way.q[way.close_calls, :dof])):
                is_done = True
                if varied:
                    gaps = np.minimum(gaps, np.abs(2 * np.sin((starts - start) / 2)).max(axis=1, initial=0.0))
                yield way._replace(q=way.q[:, :dof])
