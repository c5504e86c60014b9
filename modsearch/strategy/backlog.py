"""What is left of the sets that have been sifted: smaller sets and single arms, each waiting for its band."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.ceilings import hopes_of
from modsearch.evaluation.outcome import NO_GOAL, Band, Job, Outcome
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import Sets
from modsearch.metrics.registry import SUMS
from modsearch.strategy.tally import Tally

_MOST_JOBS_A_ROUND = 64


class Backlog:
    """`largest` is the most rows in a job. With `screen_only`, arms get only the screen."""

    def __init__(self, problem: Problem, sets: Sets, tally: Tally, largest: int, *, screen_only: bool) -> None:
        self._problem, self._sets, self._tally, self._largest = problem, sets, tally, largest
        self._screen_only, self._sent = screen_only, 0
        self._rows: list[Array] = []

    def add(self, rows: Array) -> None:
        """Let rows wait."""
        self._rows += [rows] if len(rows) else []

    def rounds(self, band: Band) -> Iterator[Iterator[Job]]:
        """Deal with all that the band holds, the best first. Arms go before sets, since they can raise the cutoff."""
        ranking, sets, later = self._problem.ranking, self._sets, []
        while self._rows:
            rows, cutoff = np.concatenate(self._rows), self._tally.cutoff()
            hopes = hopes_of(sets.relaxed, rows)
            enters = ranking.may_enter(hopes, cutoff)
            self._drop(rows[~enters])
            due = enters & band.holds(hopes[:, ranking.columns_of(SUMS)])
            later.append(rows[enters & ~due])
            rows = rows[due][ranking.order(hopes[due], rows[due])]
            arms = sets.are_arms(rows)
            sifting = not arms.any()
            # Rounds are small at first, so that a cutoff exists early.
            count = min(max(self._sent // 2, 64), _MOST_JOBS_A_ROUND * self._largest)
            chosen = np.flatnonzero(arms != sifting)[:count]
            self._rows, self._sent = [], self._sent + len(chosen)
            self.add(np.delete(rows, chosen, axis=0))
            if len(chosen):
                size = max(self._largest // (16 if sifting else 4), 16)
                job = Job(rows, cutoff, band=band) if sifting else Job(rows, cutoff, screen_only=self._screen_only)
                yield (job._replace(rows=part) for part in np.array_split(rows[chosen], -(-len(chosen) // size)))
        for rows in later:
            self.add(rows)

    def _drop(self, rows: Array) -> None:
        if len(rows):
            none, rejections = rows[:0], Counter({("ranking", NO_GOAL): int(self._sets.sizes(rows).sum())})
            nothing = self._problem.blank_finds(none)
            self._tally.add(Outcome(nothing, none, np.zeros(0, np.float32), none, 0, rejections))
