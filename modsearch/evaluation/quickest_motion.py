"""One arm's motion through postures that do its goals, and how those postures are chosen."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.goal_solver import GoalPostures, GoalSolver
from modsearch.evaluation.problem import Problem
from modsearch.motion import Effort, Motion, NoMotion, Planner
from modsearch.motion.promises import Promising, changed
from modsearch.robot.assembly import Assembly

# Each round tries postures about so far (rad) from the chosen ones, and leaves the later ones about this much to gain.
_ROUNDS = ((0.5, 0.9), (0.3, 0.92), (0.7, 0.93), (0.2, 0.96), (0.12, 0.98), (0.06, 1.0))
# What all the rounds seldom gain on the first motion. A round that gains this share is repeated, up to so often.
_REFINED_SHARE, _WORTH_REPEATING, _MOST_REPEATS = 0.85, 0.015, 3

Options = Sequence[Sequence[GoalPostures]]


class Planned(NamedTuple):
    """A motion, and the way in which it does each goal."""

    motion: Motion
    chosen: list[GoalPostures]


class MotionSearch:
    """For the arm of one `row` at one `base`. Unless it `keeps_options`, it adds postures that connect."""

    def __init__(
        self, problem: Problem, solver: GoalSolver, row: Array, assembly: Assembly, base: int, scene: Any,
        options: list[list[GoalPostures]], *, keeps_options: bool,
    ) -> None:  # fmt: skip
        task, self.options, self._keeps_options = problem.task, options, keeps_options
        self._connected = partial(solver.connected, row, base, scene, options)
        self.planner = Planner(assembly, task, task.base_pose(base), scene, seed=problem.seed)
        self._fastest: Effort[Planned | NoMotion] | None = None

    def best_postures(self) -> Planned | NoMotion:
        """Through each goal's first option, unless only later ones connect."""
        planned = Effort(self._plan(self.options, fastest=False)).within(math.inf)
        if isinstance(planned, NoMotion):
            # With joints to spare, other postures may connect.
            planned = Effort(self._quickest()).within(math.inf)
        assert planned is not None
        return planned

    def fastest(self, to_beat: float) -> Planned | NoMotion | float:
        """The outcome, or what it promises once that is more than `to_beat` (s). It can then be asked again."""
        effort, self._fastest = self._fastest or Effort(self._quickest()), None
        if (outcome := effort.within(to_beat)) is not None:
            return outcome
        self._fastest = effort
        return float(effort.promise)

    def _quickest(self) -> Promising[Planned | NoMotion]:
        more = {} if self._keeps_options else self._connected()
        first = self._plan(_with(self.options, more), fastest=True)
        best = yield from changed(first, lambda time: time * (_REFINED_SHARE if more else 1))
        for size, share in _ROUNDS if more else ():
            if isinstance(best, Planned):
                best = self._refined(best, list(more), size)
                yield best.motion.cycle_time * share
        return best

    def _refined(self, best: Planned, movable: list[int], size: float) -> Planned:
        for repeat in range(_MOST_REPEATS):
            time, chosen = best.motion.cycle_time, [[choice] for choice in best.chosen]
            near = _with(chosen, self._connected(best.chosen, movable, size * 0.9**repeat))
            better = Effort(self._plan(near, fastest=True)).within(time * (1 - 1e-3))
            best = better if isinstance(better, Planned) and better.motion.cycle_time < time else best
            if best.motion.cycle_time > time * (1 - _WORTH_REPEATING):
                break
        return best

    def _plan(self, options: Options, *, fastest: bool) -> Promising[Planned | NoMotion]:
        postures = [np.array([choice.q for choice in choices]) for choices in options]
        motion = yield from self.planner.plan(postures, fastest=fastest)
        if not isinstance(motion, Motion):
            return motion
        return Planned(motion, [own[k] for own, k in zip(options, motion.choices, strict=True)])


def _with(options: Options, more: dict[int, list[GoalPostures]]) -> Options:
    return [[*choices, *more.get(goal, ())] for goal, choices in enumerate(options)]
