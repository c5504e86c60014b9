"""The tests after the kernel, one arm at a time: coal on the close calls, motion, and users' metrics."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import MOTION, NO_GOAL, RANKING, Finds
from modsearch.evaluation.problem import Problem
from modsearch.kernels.model.records import COLLISION, DEFLECTION, METRICS, PATH, POSTURE_METRICS, REQUIRE, Postures
from modsearch.metrics.custom import MOTION_METRICS, Candidate
from modsearch.metrics.ranking import COLUMNS, KERNEL_COLUMNS, rounded
from modsearch.robot.assembly import Assembly

# How many postures of a goal, and of a path, the motion may choose from.
_CHOICES, _PATH_CHOICES = 12, 4


class Fault(NamedTuple):
    """Why an arm is not listed: one of `REASONS`, the goal if it is one goal's fault, and perhaps a sentence."""

    reason: int
    goal: int
    detail: str = ""


class Choice(NamedTuple):
    """Postures (targets, n) that do a goal, and the kernel's figures for them."""

    q: Array
    figures: Array


class Finisher:
    """Decides about arms that passed the kernel's screens."""

    def __init__(self, problem: Problem, kernel: Any) -> None:
        self._problem, self._task, self._kernel = problem, problem.task, kernel
        self._spans = problem.task.target_spans
        self._has_paths = any(len(goal.targets) > 1 for goal in problem.task.goals)
        self._motion_limits = [r for r in problem.task.require if r.metric in MOTION_METRICS]
        self._mounts: dict[tuple[int, ...], bool] = {}

    def scene(self, assembly: Assembly, base: int) -> Any:
        """The arm in its cell, or None where collisions are off."""
        if not self._task.collisions:
            return None
        from modsearch.collision.scene import Scene

        return Scene(assembly, self._cell, self._task.bases[base])

    def needs_nothing_more(self, finds: Finds) -> Array:
        """Which arms are feasible as the kernel left them, if it saw no close call."""
        if self._task.motion or self._problem.ranking.own:
            return np.zeros(len(finds.rows), bool)
        done = self._problem.meets_requirements(finds.figures)
        if self._task.collisions and self._task.obstacles:
            heads = (self._problem.module_sums[finds.rows, 2] > 0).argmax(axis=1)
            for arm, (row, base, head) in enumerate(zip(finds.rows.tolist(), finds.bases, heads, strict=True)):
                key = (int(base), *(row[: head + 1] if finds.figures[arm, 2] else row))
                if key not in self._mounts:
                    self._mounts[key] = self.scene(self._problem.assembly(row), base).mounted_freely
                done[arm] &= self._mounts[key]
        return done

    def finish(self, screened: Finds, hope: Array, bar: Array, deadline: float | None) -> Finds | Fault:
        """One arm at its best base pose. `hope` are its figures at best. Raises TimeoutError past the `deadline`."""
        assembly, ranking = self._problem.assembly(screened.rows[0]), self._problem.ranking
        results = []
        for base in range(len(self._task.bases)):
            results.append(self._at_base(screened, assembly, base, hope, bar, deadline))
            if isinstance(results[-1], Finds) and set(ranking.names) <= set(COLUMNS[:3]):
                break
        if finds := [result for result in results if isinstance(result, Finds)]:
            return min(finds, key=lambda find: ranking.keys(find.figures).tolist())
        # The fault that came latest says most.
        return max(results, key=lambda fault: fault[0])

    def can_be_mounted(self, heads: Iterable[Sequence[int]]) -> bool:
        """Whether any of these beginnings of arms stands free of the obstacles at any base pose."""
        if not (self._task.collisions and self._task.obstacles):
            return True
        bases = range(len(self._task.bases))
        return any(self.scene(self._problem.assembly(head), base).mounted_freely for head in heads for base in bases)

    def soonest(self, row: Array) -> float:
        """A cycle time (s) that the arm cannot beat, known before any collision test or plan."""
        if self._has_paths or len(self._task.bases) > 1:
            return 0.0
        from modsearch.motion import least_cycle_time

        assembly = self._problem.assembly(row)
        found = (self._kernel.postures(row, 0, goal) for goal in range(len(self._spans)))
        return least_cycle_time(assembly, self._task, [each.starts[:, None, : assembly.dof] for each in found])

    @cached_property
    def _cell(self) -> Any:
        from modsearch.collision.scene import Cell

        return Cell([(obstacle.name, obstacle.shapes) for obstacle in self._task.obstacles], self._task.margin)

    def _at_base(
        self, screened: Finds, assembly: Assembly, base: int, hope: Array, bar: Array, deadline: float | None
    ) -> Finds | Fault:
        problem, task, row = self._problem, self._task, screened.rows[0]
        scene, figures = self.scene(assembly, base), problem.blank_figures(screened.rows)
        if not problem.meets_requirements(figures)[0]:
            return Fault(REQUIRE, NO_GOAL)
        if scene is not None and not scene.mounted_freely:
            return Fault(COLLISION, NO_GOAL, f"where it is mounted, {scene.collision(np.zeros(assembly.dof))}")
        postures = screened.postures[0, :, : assembly.dof]
        if not (task.motion or problem.ranking.best or self._has_paths) and base == screened.bases[0]:
            # Most close calls turn out to be free.
            as_screened = problem.meets_requirements(screened.figures)[0] and not problem.plain
            if as_screened and (scene is None or all(map(scene.free, postures))):
                return self._with_own_metrics(screened, assembly)
        options = []
        for goal, span in enumerate(self._spans):
            found = self._kernel.postures(row, base, goal)
            free = free_choices(found, assembly.dof, scene)
            most = 1 if not task.motion else _CHOICES if span.stop == span.start + 1 else _PATH_CHOICES
            options.append(list(islice(free, None if self._caps else most)))
            if not options[-1]:
                return Fault(found.fault if not len(found.starts) else PATH if scene is None else COLLISION, goal)
        if self._caps and not self._meet_caps(options):
            return Fault(REQUIRE, NO_GOAL)
        chosen, motions = [choices[0] for choices in options], np.full(1, None)
        if task.motion:
            motion = self._plan(assembly, base, scene, options, hope, bar, deadline)
            if isinstance(motion, Fault):
                return motion
            chosen = [Choice(q, c[k].figures) for q, c, k in zip(motion.postures, options, motion.choices, strict=True)]
            motions[0] = np.column_stack([motion.t, motion.q])
            figures[0, [COLUMNS.index("cycle_time"), COLUMNS.index("energy")]] = (motion.cycle_time, motion.energy)
        figures[0, KERNEL_COLUMNS] = rounded(worst_figures([choice.figures for choice in chosen]))
        if not problem.meets_requirements(figures)[0]:
            from modsearch.evaluation.explanations import unmet

            return Fault(REQUIRE, NO_GOAL, unmet(task, dict(zip(COLUMNS, figures[0], strict=False))) or "")
        padded = np.zeros_like(screened.postures)
        for span, choice in zip(self._spans, chosen, strict=True):
            padded[0, span, : assembly.dof] = choice.q
        return self._with_own_metrics(
            Finds(screened.rows, np.array([base], np.int16), padded, figures, motions), assembly
        )

    @cached_property
    def _caps(self) -> list[tuple[int, float]]:
        """Requirements that a metric be no *better* than a figure, as its number and that figure."""
        limits = [
            (k, r.low if k >= DEFLECTION else r.high)
            for r in self._task.require
            for k, name in enumerate(POSTURE_METRICS)
            if name == r.metric
        ]
        return [(k, limit) for k, limit in limits if math.isfinite(limit)]

    def _meet_caps(self, options: list[list[Choice]]) -> bool:
        """A metric is its worst goal's, so narrow one goal to the postures that are poor enough."""
        for k, limit in self._caps:
            poor = [
                [c for c in cs if (c.figures[k] >= limit if k >= DEFLECTION else c.figures[k] <= limit)]
                for cs in options
            ]
            if not any(poor):
                return False
            goal = max(range(len(poor)), key=lambda g: poor[g][0].figures[METRICS] if poor[g] else -math.inf)
            options[goal] = poor[goal]
        return True

    def _plan(
        self, assembly: Assembly, base: int, scene: Any, options: list[list[Choice]], hope: Array, bar: Array,
        deadline: float | None,
    ) -> Any:  # fmt: skip
        from modsearch.motion import Motion, NoMotion, least_cycle_time, plan_motion

        problem, ranking = self._problem, self._problem.ranking
        postures = [np.array([choice.q for choice in choices[:_CHOICES]]) for choices in options]
        hope = hope[None].copy()
        hope[0, COLUMNS.index("cycle_time")] = soonest = least_cycle_time(assembly, self._task, postures)
        if any(r.metric == "cycle_time" and soonest > r.high for r in self._motion_limits):
            return Fault(REQUIRE, NO_GOAL, f"cycle_time is at least {soonest:.3g} s, which is more than is allowed")
        if not ranking.may_enter(hope, bar)[0]:
            return Fault(RANKING, NO_GOAL)
        to_beat = bar[0, 0] if len(bar) and ranking.names[0] == "cycle_time" and not ranking.pareto else math.inf
        plan = partial(plan_motion, assembly, self._task, self._task.bases[base], scene, postures)
        fastest = ranking.best is None or ranking.names[0] == "cycle_time"
        motion = plan(seed=problem.seed, fastest=fastest, deadline=deadline, to_beat=to_beat)
        if isinstance(motion, Motion) and not fastest:
            hope[0, [COLUMNS.index("cycle_time"), COLUMNS.index("energy")]] = motion.cycle_time, motion.energy
            if any(not r.low <= hope[0, COLUMNS.index(r.metric)] <= r.high for r in self._motion_limits):
                # The best postures are too far apart; others may keep the limit.
                motion = plan(seed=problem.seed, fastest=True, deadline=deadline)
        if motion is None:
            return Fault(RANKING, NO_GOAL)
        return Fault(MOTION, motion.goal, motion.reason) if isinstance(motion, NoMotion) else motion

    def _with_own_metrics(self, find: Finds, assembly: Assembly) -> Finds:
        if own := self._problem.ranking.own:
            from modsearch.robot.model import build_model

            base = self._task.bases[find.bases[0]]
            paths = [find.postures[0, span, : assembly.dof].copy() for span in self._spans]
            model = build_model(assembly.chain, base, self._task.gravity)
            candidate = Candidate(assembly, model, tuple(q[0] if len(q) == 1 else q for q in paths), base.copy())
            find.figures[0, len(COLUMNS) :] = [metric.of(candidate) for metric in own]
        return find


def free_choices(found: Postures, dof: int, scene: Any) -> Iterator[Choice]:
    """Those of a goal's postures that hold along its path and that coal finds free, best first."""
    for number, start in enumerate(found.starts[:, :dof]):
        if (scene is None or scene.free(start)) and (followed := found.follow(number)):
            q = followed[0][:, :dof]
            # A coarse pass first, since a path that collides does so over a stretch.
            if scene is None or (all(map(scene.free, q[32::32])) and all(map(scene.free, q[1:]))):
                yield Choice(q, followed[1])


def worst_figures(by_goal: list[Array]) -> Array:
    """The kernel's figures at the worst goal."""
    table = np.reshape(by_goal, (-1, METRICS + 1))
    worst = table.min(axis=0, initial=math.inf)
    worst[DEFLECTION:METRICS] = table[:, DEFLECTION:METRICS].max(axis=0, initial=0.0)
    return worst
