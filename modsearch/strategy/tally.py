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
_FEASIBLE = ("feasible", NO_GOAL)


class Tally:
    """Adds up outcomes, in any order to the same effect, in memory that does not grow with the space.

    While `aside` is set, outcomes are of arms that may come again, and are counted apart. Until the tally is closed,
    the larger count stands.
    """

    def __init__(self, problem: Problem, width: int) -> None:
        self._problem = problem
        rows = np.zeros((0, width), np.int16)
        self._finds = [problem.blank_finds(rows)]
        self.misses, self._shortfalls = rows, np.zeros(0, np.float32)
        self._counts: list[Counts] = [Counter(), Counter()]
        self._layouts: list[Counter[float]] = [Counter(), Counter()]
        self.aside = False

    @property
    def by_layout(self) -> Counter[float]:
        """The feasible arms, by the code of their layout."""
        return self._layouts[0] | self._layouts[1]

    @property
    def feasible(self) -> int:
        """The feasible arms, listed or not."""
        return self._standing[_FEASIBLE]

    @property
    def evaluated(self) -> int:
        """The arms with a verdict."""
        return self._standing.total()

    @property
    def _standing(self) -> Counts:
        return max(self._counts, key=lambda counts: (counts[_FEASIBLE] >= self._shown(), counts.total()))

    def _shown(self) -> int:
        return min(max(counts[_FEASIBLE] for counts in self._counts), self._problem.ranking.top or 1)

    def close(self) -> None:
        """Forget the counts that were kept aside."""
        self._counts[1].clear()

    def add(self, outcome: Outcome) -> None:
        """Take one outcome in."""
        self._counts[self.aside].update({**outcome.rejections, _FEASIBLE: outcome.feasible})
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
                self._layouts[self.aside].update(values[once, ranking.column(LAYOUT)].tolist())
            if (ranking.top is not None or ranking.pareto or ranking.distinct) and len(self._finds) > 8:
                self.candidates()

    def candidates(self) -> Finds:
        """The arms to list and a few more, best first."""
        if len(self._finds) > 1:
            finds, ranking = joined(self._finds), self._problem.ranking
            finds = finds.take(self._problem.order(finds.values, finds.rows))
            # On a front, one arm may stand in several postures.
            marks = np.hstack([finds.rows, ranking.keys(finds.values)]) if ranking.pareto else finds.rows
            whole = np.ascontiguousarray(marks).view(f"V{marks.itemsize * marks.shape[1]}")
            finds = finds.take(np.unique(whole, return_index=True)[1])
            ids = self._problem.numbering.in_order_of_ids(finds.rows)
            self._finds = [finds.take(ranking.leaders(finds.values, ids, _SPARE))]
        return self._finds[0]

    def best(self) -> float | None:
        """The first arm's figure of the first metric, if there is an arm."""
        values, ranking = self.candidates().values, self._problem.ranking
        return float(values[0, ranking.column(ranking.names[0])]) if len(values) else None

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
        names = self._problem.goal_names
        failed = self._standing - Counter({_FEASIBLE: self.feasible})
        tested = Counter({key: count for key, count in failed.items() if key[0] not in PROVEN})
        bounded, checked = cuts + (failed - tested), self.feasible + tested.total()
        rejections = [
            Rejection("ranking" if why == "outscored" else why, None if goal == NO_GOAL else names[goal], count, proven)
            for counts, proven in ((tested, False), (bounded, True))
            for (why, goal), count in sorted(counts.items())
        ]
        rejections.sort(key=lambda rejection: -rejection.assemblies)
        evaluated = checked if banded else checked + bounded.total()
        return Summary(self._problem.size, checked, bounded.total(), evaluated, self.feasible, 0, tuple(rejections))
