"""What is left of the sets that have been sifted: smaller sets and single arms, each waiting for its band."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.ceilings import hopes_of
from modsearch.evaluation.outcome import NO_GOAL, Band, Job, Outcome, whole
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import Sets
from modsearch.strategy.tally import Tally
from modsearch.strategy.tried import row_hashes

_MOST_JOBS_A_ROUND = 64
# Rows whose hopes are worked out at once, which bounds the memory.
_CHUNK = 32_768


class Backlog:
    """`largest` is the most rows in a job. With `screen_only`, arms get only the screen."""

    def __init__(self, problem: Problem, sets: Sets, tally: Tally, largest: int, *, screen_only: bool) -> None:
        self._problem, self._sets, self._tally, self._largest = problem, sets, tally, largest
        self._screen_only, self.sent = screen_only, 0
        self._new: list[Array] = []
        # No row of the band that waits, or is out, has a lower rank.
        self.least_rank = -math.inf
        # Batches of rows beyond the band, with their ranks and the keys of their hopes.
        self._later: list[tuple[Array, Array, Array]] = []

    def add(self, rows: Array) -> None:
        """Let rows wait."""
        self._new += [rows] if len(rows) else []

    def rounds(self, band: Band) -> Iterator[Iterator[Job]]:
        """Deal with all that the band holds, the best first. Arms go before sets, since they can raise the cutoff."""
        waiting = [batch for batch in self._later if batch[1].min() <= band.high]
        self._later = [batch for batch in self._later if batch[1].min() > band.high]
        due: list[tuple[Array, Array, Array]] = []
        while True:
            cutoff = self._tally.cutoff()
            for rows, ranks, keys in (*waiting, *self._weighed(band)):
                enters = self._enter(rows, keys, cutoff)
                now, later = enters & (ranks <= band.high), enters & (ranks > band.high)
                due += [(rows[now], ranks[now], keys[now])] if now.any() else []
                self._later += [(rows[later], ranks[later], keys[later])] if later.any() else []
            if not due:
                return
            rows, ranks, keys = map(np.concatenate, zip(*due, strict=True))
            enters = self._enter(rows, keys, cutoff)
            rows, ranks, keys, waiting = rows[enters], ranks[enters], keys[enters], []
            # Rounds are small at first, so that a cutoff exists early.
            count = min(max(self.sent // 2, 64), _MOST_JOBS_A_ROUND * self._largest)
            self.least_rank, part = ranks.min(initial=band.high), band
            if self._problem.numbering.has_ranges and len(rows) > count // 4:
                # A band of the walk can hold millions of lengths, so it is taken in parts.
                part = band._replace(high=np.partition(ranks, count // 4)[count // 4])
            arms, near = self._sets.are_arms(rows), ranks <= part.high
            sifting = not (arms & near).any()
            chosen = np.flatnonzero((arms != sifting) & near)
            # The hashes make the order that of the rows themselves, whichever worker was first.
            chosen = chosen[np.lexsort((row_hashes(rows[chosen]), *keys[chosen].T[::-1]))[:count]]
            left = np.delete(np.arange(len(rows)), chosen)
            due = [(rows[left], ranks[left], keys[left])] * bool(len(left))
            self.sent += len(chosen)
            if len(chosen):
                size = max(self._largest // (16 if sifting else 4), 16)
                job = Job(rows, cutoff, band=part) if sifting else Job(rows, cutoff, screen_only=self._screen_only)
                yield (job._replace(rows=some) for some in np.array_split(rows[chosen], -(-len(chosen) // size)))

    def _weighed(self, band: Band) -> Iterator[tuple[Array, Array, Array]]:
        """The new rows in batches, with their ranks and keys."""
        new, self._new, ranking = self._new, [], self._problem.ranking
        rows = np.concatenate(new) if new else np.zeros(0)
        for start in range(0, len(rows), _CHUNK):
            hopes = hopes_of(self._sets.relaxed, part := rows[start : start + _CHUNK])
            yield part, hopes[:, ranking.sum_columns] @ band.weights, ranking.keys(hopes)

    def _enter(self, rows: Array, keys: Array, cutoff: Array) -> Array:
        """Which rows can still be listed. The others are counted."""
        enters = self._problem.ranking.within(keys, cutoff)
        if not enters.all():
            none, rejections = rows[:0], Counter({("ranking", NO_GOAL): whole(self._sets.sizes(rows[~enters]).sum())})
            nothing = self._problem.blank_finds(none)
            self._tally.add(Outcome(nothing, none, np.zeros(0, np.float32), none, 0, rejections))
        return enters
