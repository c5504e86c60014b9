"""The running account of a search: the leaders, the nearest misses and the counts."""

from collections import Counter

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import NO_GOAL, Finds, Outcome, closest, joined
from modsearch.evaluation.problem import Problem
from modsearch.results.result import Rejection, Summary

Counts = Counter[tuple[str, int]]
_MISSES = 32


class Ledger:
    """Adds up outcomes, in any order to the same effect, in memory that does not grow with the space."""

    def __init__(self, problem: Problem, width: int) -> None:
        self._problem = problem
        rows = np.zeros((0, width), np.int16)
        targets = sum(len(goal.targets) for goal in problem.task.goals)
        postures = np.zeros((0, targets, problem.joints))
        self._finds = [Finds(rows, np.zeros(0, np.int16), postures, problem.blank_figures(rows), np.full(0, None))]
        self.misses, self._shortfalls = rows, np.zeros(0, np.float32)
        self._rejections: Counts = Counter()
        self.feasible = self.examined = 0

    def add(self, outcome: Outcome) -> None:
        """Take one outcome in."""
        self.feasible += outcome.feasible
        self.examined += outcome.examined
        self._rejections.update(outcome.rejections)
        self.misses, self._shortfalls = closest(
            np.concatenate([self.misses, outcome.misses]),
            np.concatenate([self._shortfalls, outcome.shortfalls]),
            _MISSES,
        )
        if len(outcome.finds.rows):
            self._finds.append(outcome.finds)
            ranking = self._problem.ranking
            if (ranking.top is not None or ranking.pareto) and len(self._finds) > 8:
                self.leaders()

    def leaders(self) -> Finds:
        """The arms to list, best first."""
        finds = joined(self._finds)
        self._finds = [finds.take(self._problem.ranking.leaders(finds.figures, finds.rows))]
        return self._finds[0]

    def bar(self) -> Array:
        """What a newcomer must match; see `Ranking.bar`."""
        figures = self._finds[0].figures[:0] if self._problem.lists_all else self.leaders().figures
        return self._problem.ranking.bar(figures)

    def summary(self, cuts: Counts | None, *, finished: bool, banded: bool) -> Summary:
        """The account, with the walk's `cuts` if it could count them.

        What a `finished` search has not counted, a bound has ruled out.
        """
        size, names = self._problem.size, [goal.name for goal in self._problem.task.goals]
        tested = Counter({key: count for key, count in self._rejections.items() if key[0] not in ("ranking", "reach")})
        checked = self.feasible + tested.total()
        bounded = (cuts or Counter()) + (self._rejections - tested)
        if finished:
            bounded["bounds" if cuts is None else "ranking", NO_GOAL] += size - checked - bounded.total()
        rejections = [
            Rejection(reason, None if goal == NO_GOAL else names[goal], count, counts is bounded)
            for counts in (tested, bounded)
            for (reason, goal), count in sorted(counts.items())
            if count
        ]
        rejections.sort(key=lambda rejection: -rejection.assemblies)
        evaluated = checked if banded else checked + bounded.total()
        return Summary(size, checked, bounded.total(), evaluated, self.feasible, 0, tuple(rejections))
