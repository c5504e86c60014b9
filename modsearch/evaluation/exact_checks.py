"""The tests after the screen, one arm at a time: coal on the close calls, the motion, and users' metrics."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from modsearch import clock
from modsearch.arrays import Array
from modsearch.evaluation.base_search import BaseSearch
from modsearch.evaluation.goal_solver import GoalPostures, GoalSolver, Miss, caps_of
from modsearch.evaluation.motion_bounds import time_to_beat
from modsearch.evaluation.outcome import NO_GOAL, Fault, Finds
from modsearch.evaluation.problem import Problem
from modsearch.kernels.protocol import Reason, Screen, Slot, worst_values
from modsearch.metrics.custom import Candidate
from modsearch.metrics.ranking import rounded
from modsearch.metrics.registry import MOTION_METRICS, SCREEN_COLUMNS
from modsearch.robot.assembly import Assembly

if TYPE_CHECKING:
    from modsearch.evaluation.quickest_motion import MotionSearch

# How many postures of a goal, and of a path, the motion may choose from.
_CHOICES, _PATH_CHOICES = 16, 4
# Of the places in a region at which an arm passes the screen, so many are checked at most, or for the scout; and so
# many are compared for a metric that the screen does not know.
_MOST_PLACES, _FEW_PLACES, _PLACES_COMPARED = 24, 2, 8
# The plans of so many arms that wait again are kept. Any other begins anew, and comes to the same.
_MOST_LEFT = 128


class ExactChecks:
    """Decides about arms that passed the screen. `bases` finds them places, if the base has a region."""

    def __init__(self, problem: Problem, screen: Screen, bases: BaseSearch | None = None) -> None:
        self._problem, self._task, self._screen, self._base_search = problem, problem.task, screen, bases
        self.solver = GoalSolver(problem, screen)
        self._spans = problem.task.target_spans
        self._has_paths = problem.is_varied or any(len(goal.targets) > 1 for goal in problem.task.goals)
        self._motion_limits = [r for r in problem.task.require if r.metric in MOTION_METRICS]
        self._caps = caps_of(problem.task.require)
        self._goals_have_caps = any(caps_of(goal.require) for goal in problem.task.goals)
        self._left: dict[tuple[bytes, int], MotionSearch] = {}

    def needs_nothing_more(self, finds: Finds) -> Array:
        """Which arms are feasible as the screen left them, if it saw no close call."""
        if self._task.motion or self._problem.ranking.own or self._problem.is_varied or self._goals_have_caps:
            return np.zeros(len(finds.rows), bool)
        done = self._problem.meets_requirements(finds.values)
        if self._task.collisions and self._task.obstacles:
            done &= np.fromiter(
                map(self._problem.stands_freely, self._problem.heads_of(finds.rows), finds.bases.tolist()), bool
            )
        return done

    def check(
        self, screened: Finds, hope: Array, cutoff: Array, deadline: float | None, *, few_places: bool = False,
        defers: bool = False,
    ) -> Finds | Fault:  # fmt: skip
        """One arm at its best base pose. `hope` are its values at best. Raises TimeoutError past the `deadline`.

        If it `defers`, an arm that is too slow for the cutoff will come again.
        """
        assembly, ranking = self._problem.assembly(screened.rows[0]), self._problem.ranking
        results: list[Finds | Fault] = []
        enough = 1 if ranking.by_sums else math.inf
        if self._base_search and not ranking.by_sums:
            enough = _PLACES_COMPARED if self._problem.samples_bases else 1
        for base in self._bases(screened, _FEW_PLACES if few_places else _MOST_PLACES):
            if deadline is not None and results and clock.now() > deadline:
                raise TimeoutError
            # Where one place has failed, many will, and a fault at the last goal should not wait for the others.
            fault = self._base_search and results and self._problem.is_varied and self.glance(screened.rows[0], base)
            results.append(fault or self._at_base(screened, assembly, base, hope, cutoff, deadline, defers))
            if sum(isinstance(result, Finds) for result in results) >= enough:
                break
        if finds := [result for result in results if isinstance(result, Finds)]:
            return min(finds, key=lambda find: ranking.keys(find.values).tolist())
        return max((result for result in results if isinstance(result, Fault)), key=lambda fault: fault.reason)

    def glance(self, row: Array, base: int, cases: Sequence[int] = ()) -> Fault | None:
        """A small part of `check`, which finds most faults. It begins with these cases of the dense sample."""
        miss = self.solver.glance(row, base, self._problem.scene(self._problem.assembly(row), base), cases)
        return miss and Fault(miss.reason, int(self.solver.sample.owners[miss.case]), case=miss.case)

    def _bases(self, screened: Finds, most: int) -> Iterator[int]:
        if self._base_search is None:
            yield from range(len(self._task.bases))
            return
        tried = set()
        for base in chain(
            screened.bases[screened.bases >= 0].tolist(), self._base_search.others(screened.rows[0]), [0]
        ):
            if base not in tried:
                tried.add(base)
                yield base
            if len(tried) == most:
                return

    def can_be_mounted(self, heads: Iterable[Sequence[int]]) -> bool:
        """Whether any of these beginnings of arms stands free of the obstacles at any base pose."""
        if not (self._task.collisions and self._task.obstacles) or self._task.base_regions:
            return True
        bases, is_range = range(len(self._task.bases)), self._problem.numbering.is_range
        return any(
            is_range(np.array(head, int)).any() or self._problem.mounted_freely(head, base)
            for head in heads
            for base in bases
        )

    def _at_base(
        self, screened: Finds, assembly: Assembly, base: int, hope: Array, cutoff: Array, deadline: float | None,
        defers: bool,
    ) -> Finds | Fault:  # fmt: skip
        problem, task, row = self._problem, self._task, screened.rows[0]
        scene, values = problem.scene(assembly, base), problem.blank_values(screened.rows)
        if not problem.meets_requirements(values)[0]:
            return Fault(Reason.REQUIRE)
        if scene is not None and not scene.mounted_freely:
            return Fault(Reason.COLLISION, NO_GOAL, f"where it is mounted, {scene.collision(np.zeros(assembly.dof))}")
        postures = screened.postures[0, :, : assembly.dof]
        if (
            not (task.motion or problem.ranking.best or self._has_paths or self._goals_have_caps)
            and base == screened.bases[0]
        ):
            # Most close calls turn out to be free.
            as_screened = problem.meets_requirements(screened.values)[0] and not problem.reference
            if as_screened and all(
                scene is None or scene.at(g).free(q) for g, q in zip(task.goals, postures, strict=True)
            ):
                return self._with_own_metrics(screened, assembly)
        search = self._left.pop((row.tobytes(), base), None)
        options = search.options if search else self._options(row, base, scene, deadline)
        if isinstance(options, Fault):
            return options
        if any(goal.region for goal in task.goals):
            values[0, problem.ranking.column("coverage")] = min(choices[0].coverage for choices in options)
        chosen, motions = [choices[0] for choices in options], np.full(1, None)
        if task.motion:
            search = search or self._motion_search(row, assembly, base, scene, options)
            if isinstance(planned := self._plan(search, hope, cutoff, deadline), Fault):
                if defers and planned.reason == Reason.OUTSCORED and len(self._left) < _MOST_LEFT:
                    self._left[row.tobytes(), base] = search
                return planned
            motion = planned.motion
            chosen = [choice._replace(q=q) for choice, q in zip(planned.chosen, motion.postures, strict=True)]
            motions[0] = np.column_stack([motion.t, motion.q])
            self._put_motion(values, motion)
        values[0, problem.ranking.columns_of(SCREEN_COLUMNS)] = rounded(
            worst_values([choice.values for choice in chosen])
        )
        if not problem.meets_requirements(values)[0]:
            from modsearch.evaluation.explanations import unmet

            return Fault(
                Reason.REQUIRE, NO_GOAL, unmet(task, dict(zip(problem.ranking.columns, values[0], strict=True))) or ""
            )
        padded = np.zeros_like(screened.postures)
        for span, choice in zip(self._spans, chosen, strict=True):
            padded[0, span, : assembly.dof] = choice.q
        witnesses = np.full(1, None)
        if rows := [choice.witnesses for choice in chosen if choice.witnesses is not None]:
            witnesses[0] = np.concatenate(rows)
        find = Finds(screened.rows, np.array([base]), padded, values, motions, witnesses)
        return self._with_own_metrics(find, assembly)

    def _options(self, row: Array, base: int, scene: Any, deadline: float | None) -> list[list[GoalPostures]] | Fault:
        """The ways to do each goal."""
        options = []
        for goal, span in enumerate(self._spans):
            if deadline is not None and clock.now() > deadline:
                raise TimeoutError
            most = 1 if not self._task.motion else _CHOICES if span.stop == span.start + 1 else _PATH_CHOICES
            found = self.solver.solve(row, base, goal, scene, None if self._caps else most)
            if isinstance(found, Miss):
                return Fault(found.reason, goal, case=found.case)
            options.append(found)
        return [choices[:_CHOICES] for choices in options] if self._meet_caps(options) else Fault(Reason.REQUIRE)

    def _meet_caps(self, options: list[list[GoalPostures]]) -> bool:
        """A metric is its worst goal's, so narrow one goal to the postures that are poor enough."""
        for slot, low, high in self._caps:
            poor = [[choice for choice in choices if low <= choice.values[slot] <= high] for choices in options]
            if not any(poor):
                return False
            goal = max(range(len(poor)), key=lambda g: poor[g][0].values[Slot.score] if poor[g] else -math.inf)
            options[goal] = poor[goal]
        return True

    def _motion_search(self, *arguments: Any) -> "MotionSearch":
        from modsearch.evaluation.quickest_motion import MotionSearch

        return MotionSearch(self._problem, self.solver, *arguments, keeps_options=bool(self._caps))

    def _plan(self, search: "MotionSearch", hope: Array, cutoff: Array, deadline: float | None) -> Any:
        from modsearch.evaluation.quickest_motion import Planned
        from modsearch.motion import NoMotion

        ranking = self._problem.ranking
        search.planner.allow(deadline)
        allowed = min((r.high for r in self._motion_limits if r.metric == "cycle_time"), default=math.inf)
        to_beat = time_to_beat(ranking, cutoff, hope)
        fastest = partial(search.fastest, min(to_beat, allowed))
        if ranking.best is None or ranking.names[0] == "cycle_time":
            planned = fastest()
        elif isinstance(planned := search.best_postures(), Planned):
            self._put_motion(hope := hope[None].copy(), planned.motion)
            if any(not r.low <= hope[0, ranking.column(r.metric)] <= r.high for r in self._motion_limits):
                # The best postures are too far apart; others may keep the limit.
                planned = fastest()
        if isinstance(planned, float):
            too_slow = Fault(Reason.REQUIRE, NO_GOAL, f"cycle_time is more than the {allowed:.3g} s that are allowed")
            return Fault(Reason.OUTSCORED, hope=planned) if to_beat < allowed else too_slow
        return Fault(Reason.MOTION, planned.goal, planned.reason) if isinstance(planned, NoMotion) else planned

    def _put_motion(self, values: Array, motion: Any) -> None:
        values[0, self._problem.ranking.columns_of(MOTION_METRICS)] = [getattr(motion, name) for name in MOTION_METRICS]

    def _with_own_metrics(self, find: Finds, assembly: Assembly) -> Finds:
        if own := self._problem.ranking.own:
            from modsearch.robot.model import build_model

            base = self._task.base_pose(find.bases[0])
            paths = [find.postures[0, span, : assembly.dof].copy() for span in self._spans]
            model = build_model(assembly.chain, base, self._task.gravity)
            candidate = Candidate(assembly, model, tuple(q[0] if len(q) == 1 else q for q in paths), base.copy())
            find.values[0, self._problem.ranking.columns_of(metric.name for metric in own)] = [
                metric.of(candidate) for metric in own
            ]
        return find
