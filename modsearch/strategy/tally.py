"""The running account of a search: the leaders, the nearest misses and the counts."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import NO_GOAL, Counts, Finds, Job, Outcome, closest, joined
from modsearch.evaluation.problem import Problem
from modsearch.metrics.ranking import LAYOUT
from modsearch.results.result import Rejection, Summary

_MISSES = 32
# Arms kept beyond the list, to take the place of any that fails its confirmation.
_SPARE = 32
# The verdicts on single arms that are proofs.
PROVEN = ("ranking", "reach")


class Tally:
    """Adds up outcomes, in any order to the same effect, in memory that does not grow with the space."""

    def __init__(self, problem: Problem, width: int) -> None:
        self._problem = problem
        rows = np.zeros((0, width), np.int16)
        self._finds = [problem.blank_finds(rows)]
        self.misses, self._shortfalls = rows, np.zeros(0, np.float32)
        self._rejections: Counts = Counter()
        self.feasible = self.evaluated = 0
        self.by_layout: Counter[float] = Counter()  # the feasible arms, by the code of their layout

    def add(self, outcome: Outcome) -> None:
        """Take one outcome in."""
        self.feasible += outcome.feasible
        self.evaluated += outcome.evaluated
        self._rejections.update(outcome.rejections)
        self.misses, self._shortfalls = closest(
            np.concatenate([self.misses, outcome.misses]),
            np.concatenate([self._shortfalls, outcome.shortfalls]),
            _MISSES,
        )
        if len(outcome.finds.rows):
            self._finds.append(outcome.finds)
            ranking = self._problem.ranking
            if ranking.distinct:
                # On a front, an arm can come in several postures.
                rows, values = outcome.finds.rows, outcome.finds.values
                once = np.unique(rows, axis=0, return_index=True)[1] if ranking.rivals else slice(None)
                self.by_layout.update(values[once, ranking.column(LAYOUT)].tolist())
            if (ranking.top is not None or ranking.pareto or ranking.distinct) and len(self._finds) > 8:
                self.candidates()

    def candidates(self) -> Finds:
        """The arms to list and a few more, best first."""
        finds = joined(self._finds)
        self._finds = [finds.take(self._problem.ranking.leaders(finds.values, finds.rows, _SPARE))]
        return self._finds[0]

    def cutoff(self) -> Array:
        """What a newcomer must match; see `Ranking.cutoff`."""
        values = self._finds[0].values[:0] if self._problem.lists_all else self.candidates().values
        return self._problem.ranking.cutoff(values)

    def with_layouts_held(self, jobs: Iterator[Job]) -> Iterator[Job]:
        """A round's jobs, which in a search for distinct layouts are told the best of each listed one."""
        ranking = self._problem.ranking
        if not ranking.distinct or ranking.pareto or self._problem.lists_all:
            return jobs
        values = self.candidates().values
        held = values[ranking.standing(values) == 0][: ranking.top]
        return (job._replace(held=held) for job in jobs) if len(held) else jobs

    def summary(self, cuts: Counts, *, banded: bool) -> Summary:
        """The account of these outcomes, and of the `cuts` by which bounds have ruled out whole ranges."""
        names = [goal.name for goal in self._problem.task.goals]
        tested = Counter({key: count for key, count in self._rejections.items() if key[0] not in PROVEN})
        bounded, checked = cuts + (self._rejections - tested), self.feasible + tested.total()
        rejections = [
            Rejection("ranking" if why == "outscored" else why, None if goal == NO_GOAL else names[goal], count, proven)
            for counts, proven in ((tested, False), (bounded, True))
            for (why, goal), count in sorted(counts.items())
        ]
        rejections.sort(key=lambda rejection: -rejection.assemblies)
        evaluated = checked if banded else checked + bounded.total()
        return Summary(self._problem.size, checked, bounded.total(), evaluated, self.feasible, 0, tuple(rejections))
