"""Whether arms reach the goals from anywhere in the base's region, worked out once for all that move alike."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.base_search import BaseSearch
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.screens import make_screen
from modsearch.kernels.protocol import VERDICT
from modsearch.metrics.ranking import make_ranking
from modsearch.robot.numbering import renumbered
from modsearch.robot.ranges import Range
from modsearch.robot.stand_in import kinematics_of

_MOST_KEPT = 200_000

# Skeletons pay where there are so many joint modules to each kind of kinematics.
_SHARING = 1.5


def skeleton_test(problem: Problem) -> Callable[[Array], Array] | None:
    """What gives rows the VERDICT on their skeletons, if enough of them share one."""
    joints = [module for module in problem.modules if module.dof]
    return _Skeletons(problem).verdicts if len(joints) >= _SHARING * len(set(map(kinematics_of, joints))) else None


class _Skeletons:
    """A skeleton is an arm without loads and shapes, in which the first module with its kinematics takes each place."""

    def __init__(self, problem: Problem) -> None:
        goals = tuple(replace(goal, wrench=np.zeros(6), require=()) for goal in problem.task.goals)
        require = tuple(limit for limit in problem.task.require if limit.metric == "coverage")
        task = replace(problem.task, goals=goals, gravity=np.zeros(3), require=require, collisions=False)
        bare = replace(problem, task=task, ranking=make_ranking("coverage" if problem.may_miss else "mass", None))
        screen = make_screen(bare, bare.first_sample.task, verdicts_only=True)
        self._search = BaseSearch(bare, screen, lambda rows, cells, _: screen.screen(rows, cells=cells).verdicts)
        firsts: dict[object, int] = {}
        kinds = (module if isinstance(module, Range) else kinematics_of(module) for module in problem.modules)
        self._firsts = np.array([*(firsts.setdefault(kind, number) for number, kind in enumerate(kinds)), -1], np.int16)
        self._known: dict[bytes, np.void] = {}

    def verdicts(self, rows: Array) -> Array:
        """A VERDICT for each row's skeleton."""
        if len(self._known) > _MOST_KEPT:
            self._known.clear()
        skeletons = renumbered(rows, self._firsts).astype(np.int64)
        names = [row.tobytes() for row in skeletons]
        if new := {name: row for row, name in enumerate(names) if name not in self._known}:
            self._known.update(zip(new, self._search.best(skeletons[list(new.values())], any_base=True), strict=True))
        return np.array([self._known[name] for name in names], VERDICT)
