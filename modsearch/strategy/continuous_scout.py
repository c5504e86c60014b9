"""The scout for ranges and base regions. Their proof can take any time, so it takes turns with the sweep."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import Job, Outcome
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import Sets
from modsearch.strategy.branch_and_bound import BranchAndBound
from modsearch.strategy.numbered_space import NumberedSpace
from modsearch.strategy.scout import Rounds, Scout
from modsearch.strategy.tally import Tally

# The rows of the sweep before the first turn: with ranges, and with a base region and one target.
_FIRST_TURN, _FIRST_TURN_IN_REGION = 15_000, 120_000
# A base is looked for at so many levels of its region. So many arms are tried at its centre for each row of the sweep.
_LEVELS, _AT_CENTRE = 3, 100
# A turn is as long as if the sweep had sent at least so many rows.
_LEAST_WORK = 200
# Of a generation of lengths, the best so many arms get a glance, and as many others.
_GLANCES = 6
# A glance takes in so many of the cases at which arms have failed most often.
_HARD_CASES = 16
# Lengths stay coarse until so many generations have gained nothing. A gain below this share is none.
_COARSE_PATIENCE, _NO_GAIN = 8, 1e-3
# An arm that waits is checked only after so many more rows, and if its figure is below this share of the best.
_ROWS_A_CHECK, _GAIN = 1000, 0.995


class ContinuousScout(Scout):
    """Its `next_turn` comes when the sweep has sent so many rows."""

    def __init__(
        self, problem: Problem, numbered: NumberedSpace, walk: BranchAndBound, sets: Sets | None, tally: Tally,
        largest: int,
    ) -> None:  # fmt: skip
        super().__init__(problem, numbered, walk, sets, tally, largest)
        self._has_ranges, self._has_region = problem.numbering.has_ranges, problem.has_base_region
        self._levels = self._shortlist.levels = _LEVELS if self._has_region else None
        # While a generation of lengths is screened, the arms that pass.
        self._passed: list[Array] | None = None
        self._hoped, self._next_check = np.zeros(0), 0
        self._failed_at: Counter[int] = Counter()
        # Where arms are costly, or there is no order of the best, it goes first.
        turns = [0] * (problem.is_varied or (self._has_region and not walk.banded)) + [_FIRST_TURN] * self._has_ranges
        turns += [_FIRST_TURN_IN_REGION // max(*(task.target_count for task in problem.tasks), 1)] * self._has_region
        self.next_turn = math.inf if problem.lists_all else min(turns)

    def take_turn(self, work: int, until: int, patience: int) -> Rounds:
        """Breed as `evolve` does. The next turn comes when the sweep's `work` has doubled."""
        work = max(work, _FIRST_TURN if self._has_ranges else _LEAST_WORK)
        self.next_turn = 2 * work
        if self._has_region and not self._has_ranges:
            yield from self.try_simple_arms(lambda: _AT_CENTRE * work)
        yield from self.evolve(until, patience)

    def add(self, job: Job, outcome: Outcome) -> None:
        """See `Scout`."""
        if self._passed is not None:
            self._passed.append(outcome.rest)
            outcome = replace(outcome, rest=outcome.rest[:0])
        super().add(job, outcome)

    def learn(self, job: Job, outcome: Outcome) -> None:
        """See `Scout`."""
        self._failed_at.update(outcome.hard_cases)
        super().learn(job, outcome)

    def _hoped_cutoff(self, idle: int, patience: float) -> Array:
        # Lengths fill a list with near copies of one arm, so at first only the best counts.
        self._evolution.lengths.are_fine |= idle >= min(_COARSE_PATIENCE, patience - 1) or not self._has_ranges
        top = None if self._evolution.lengths.are_fine else 1
        self._hoped = self._shortlist.hoped_cutoff(top) if self._shortlist.in_use else self._tally.cutoff()
        return self._hoped

    def _least_children(self, idle: int) -> int:
        """A weaker drive may work with only a few lengths, so the search for it widens while nothing is gained."""
        return super()._least_children(idle) * (1 + idle * (not self._evolution.lengths.are_fine))

    def _cutoff(self) -> Array:
        return self._hoped if len(self._hoped) else self._tally.cutoff()

    def _is_no_gain(self, cutoff: Array, last: Array) -> bool:
        return cutoff.shape == last.shape and np.allclose(cutoff, last, _NO_GAIN, 0)

    def _check_early(self, patience: float) -> Rounds:
        best, hope = self._tally.best(), self._shortlist.hoped_best()
        if hope is not None and (best is None or (len(self.tried) >= self._next_check and hope < _GAIN * best)):
            self._next_check = len(self.tried) + max(_ROWS_A_CHECK, len(self.tried) // 4)
            yield from self._shortlist.rounds(only_first=True)

    def _simple_walks(self, numbered: NumberedSpace, problem: Problem) -> Iterable[BranchAndBound | None]:
        """An arm at the centre of its base's region costs a hundredth as much as one that may stand anywhere."""
        if not self._has_region:
            return super()._simple_walks(numbered, problem)
        centred = problem.with_tasks(lambda task: task.mounted_at(task.bases))
        return super()._simple_walks(numbered, centred) or [numbered.walk(centred)]

    def _walked(self, walk: BranchAndBound, count: int) -> Iterator[Job]:
        # At a centre, rounds are small at first, so that an arm is known early.
        jobs = super()._walked(walk, min(max(self._simple_sent // 64, 16), 1024) if self._has_region else count)
        return (job._replace(levels=0 if self._has_region else None) for job in jobs)

    def _generation(self, rows: Array) -> Rounds:
        self._passed = [rows[:0]] if self._shortlist.in_use and self._has_ranges else None
        for jobs in super()._generation(rows):
            yield (job._replace(levels=self._levels) for job in jobs)
        passed, self._passed = np.concatenate(self._passed or [rows[:0]]), None
        if len(passed):
            yield self._glances(passed)

    def _glances(self, rows: Array) -> Iterator[Job]:
        """Lengths are bred to the very edge of what the screen passes, so only arms that bear a closer look count."""
        rows = rows[self._problem.order(self._problem.blank_values(rows), rows)]
        rows = rows[self._evolution.lengths.varied(rows)]
        # The best are the likeliest to fail, so some come from all over.
        picks = np.append(np.arange(_GLANCES), np.linspace(0, len(rows) - 1, _GLANCES).astype(int))
        rows = rows[np.unique(picks[picks < len(rows)])]
        hard = tuple(sorted(self._failed_at, key=lambda case: (-self._failed_at[case], case))[:_HARD_CASES])
        job = Job(rows, self._tally.cutoff(), screen_only=True, levels=self._levels, glance=hard)
        return (job._replace(rows=part) for part in np.array_split(rows, -(-len(rows) // 2)))
