"""One arm's motion through postures that do its goals, and how those postures are chosen."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.goal_solver import GoalPostures, GoalSolver
from modsearch.evaluation.problem import Problem
from modsearch.motion import Motion, NoMotion, Planner
from modsearch.robot.assembly import Assembly

# Each round tries postures about so far (rad) from the chosen ones, and leaves the later ones about this much to gain.
_ROUNDS = ((0.5, 0.9), (0.3, 0.94), (0.15, 0.97), (0.07, 1.0))
# What all the rounds seldom gain on the first motion. A round that gains this share is repeated, up to so often.
_REFINED_SHARE, _WORTH_REPEATING, _MOST_REPEATS = 0.85, 0.015, 3

Options = Sequence[Sequence[GoalPostures]]


class Planned(NamedTuple):
    """A motion, and the way in which it does each goal."""

    motion: Motion
    chosen: list[GoalPostures]


class MotionSearch:
    """For the arm of one `row` at one `base`. Past the `deadline`, TimeoutError is raised."""

    def __init__(
        self, problem: Problem, solver: GoalSolver, row: Array, assembly: Assembly, base: int, scene: Any,
        deadline: float | None,
    ) -> None:  # fmt: skip
        task = problem.task
        self._connected = partial(solver.connected, row, base, scene)
        self._planner = Planner(assembly, task, task.base_pose(base), scene, seed=problem.seed, deadline=deadline)

    def best_postures(self, options: Options, *, keeps_options: bool) -> Planned | NoMotion:
        """Through each goal's first option, unless only later ones connect."""
        planned = self._plan(options, fastest=False)
        if isinstance(planned, NoMotion):
            # With joints to spare, other postures may connect.
            return self.fastest(options, math.inf, keeps_options=keeps_options) or planned
        assert planned is not None
        return planned

    def fastest(self, options: Options, to_beat: float, *, keeps_options: bool) -> Planned | NoMotion | None:
        """None if it cannot take `to_beat` (s) or less. Unless it `keeps_options`, it adds postures that connect."""
        more = {} if keeps_options else self._connected(options, None, 0.0)
        best = self._plan(_with(options, more), fastest=True, to_beat=to_beat / (_REFINED_SHARE if more else 1))
        if not (more and isinstance(best, Planned)):
            return best
        for size, share in _ROUNDS:
            best = self._refined(options, best, size)
            if best.motion.cycle_time * share > to_beat:
                return None
        return best

    def _refined(self, options: Options, best: Planned, size: float) -> Planned:
        for repeat in range(_MOST_REPEATS):
            time, chosen = best.motion.cycle_time, [[choice] for choice in best.chosen]
            near = _with(chosen, self._connected(options, best.chosen, size * 0.9**repeat))
            better = self._plan(near, fastest=True, to_beat=time * (1 - 1e-3))
            best = better if isinstance(better, Planned) and better.motion.cycle_time < time else best
            if best.motion.cycle_time > time * (1 - _WORTH_REPEATING):
                break
        return best

    def _plan(self, options: Options, *, fastest: bool, to_beat: float = math.inf) -> Planned | NoMotion | None:
        postures = [np.array([choice.q for choice in choices]) for choices in options]
        motion = self._planner.plan(postures, fastest=fastest, to_beat=to_beat)
        if not isinstance(motion, Motion):
            return motion
        return Planned(motion, [own[k] for own, k in zip(options, motion.choices, strict=True)])


def _with(options: Options, more: dict[int, list[GoalPostures]]) -> Options:
    return [[*choices, *more.get(goal, ())] for goal, choices in enumerate(options)]
