"""Finding good arms early, which the sweep then has to beat: by evolution, and by trying simple arms first."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import Job, Outcome
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import Sets
from modsearch.metrics.registry import BUILT_IN
from modsearch.strategy.branch_and_bound import BranchAndBound
from modsearch.strategy.evolution import POPULATION
from modsearch.strategy.numbered_space import NumberedSpace
from modsearch.strategy.shortlist import Shortlist
from modsearch.strategy.tally import Tally

Rounds = Iterator[Iterator[Job]]
_JOBS_A_ROUND = 16
# While it breeds, a base is looked for at so many levels of its region.
_LEVELS = 3
# Of a generation of lengths, the best so many arms get a glance, and as many others.
_GLANCES = 4
# Lengths stay coarse until so many generations have gained nothing. With them, a gain below this share is none.
_COARSE_PATIENCE, _NO_GAIN = 5, 1e-3
# While it breeds, an arm is checked only after so many more rows, and if its figure is below this share of the best.
_ROWS_A_CHECK, _GAIN = 1500, 0.995


class Scout:
    """Breeds among the arms that `walk` has yet to come to. `largest` is the most rows in a job."""

    def __init__(
        self, problem: Problem, numbered: NumberedSpace, walk: BranchAndBound, sets: Sets | None, tally: Tally,
        largest: int,
    ) -> None:  # fmt: skip
        self._problem, self._walk, self._sets, self._tally, self._largest = problem, walk, sets, tally, largest
        # Where the strongest twins do best, evolution need only look for their skeleton.
        first = BUILT_IN.get(problem.ranking.names[0])
        strengthens = first and first.relaxes and not problem.ranking.pareto
        improved = (lambda rows: sets.strongest(sets.widest(rows))) if sets and strengthens else None
        self._evolution = numbered.evolution(problem, walk.width, self._admits, improved)
        self._shortlist = Shortlist(problem, tally, walk.width)
        self.tried = self._evolution.tried
        self.among_simple = False
        self._levels: int | None = None
        # While a generation of lengths is screened, the arms that pass.
        self._passed: list[Array] | None = None
        self._hoped, self._next_check = np.zeros(0), 0
        self._simple, self._simple_sent = self._simple_rounds(numbered), 0

    def add(self, job: Job, outcome: Outcome) -> None:
        """Take in the outcome of one of its own jobs."""
        if self._passed is not None:
            self._passed.append(outcome.rest)
            outcome = replace(outcome, rest=outcome.rest[:0])
        elif job.screen_only:
            self._shortlist.add(outcome.rest)
        self.learn(job, outcome)

    def learn(self, job: Job, outcome: Outcome) -> None:
        """Breed from the arms of any job."""
        if job.screen_only:
            self._evolution.learn(replace(outcome, finds=self._problem.blank_finds(outcome.rest)))
        elif self._shortlist.in_use:
            self._evolution.demote(outcome.misses)
        else:
            self._evolution.learn(outcome)

    def start_from(self, rows: Array) -> Rounds:
        """Try these arms. One that a bound rules out can still have good neighbours."""
        admitted = self._admits(rows)
        others = rows[~admitted]
        self._evolution.learn(Outcome(self._problem.blank_finds(rows[:0]), others, np.zeros(len(others)), rows[:0]))
        yield from self._generation(self.tried.take_new(rows[admitted], len(rows)))
        yield from self._shortlist.rounds()

    def evolve(self, until: int, patience: float = math.inf) -> Rounds:
        """Generations, until it has tried `until` rows in all, finds few new ones, or has not raised the cutoff
        for `patience` of them."""
        shortlist, last, idle = self._shortlist, np.zeros(0), 0
        self._levels = _LEVELS if self._problem.task.base_regions else None
        while len(self.tried) < until:
            cutoff = self._tally.cutoff()
            # Lengths fill a list with near copies of one arm, so at first only the best counts.
            top = 1 if self._problem.numbering.has_ranges and not self._evolution.is_fine else None
            hoped = shortlist.hoped_cutoff(top) if shortlist.in_use else cutoff
            last, idle = (last, idle + 1) if self._is_no_gain(hoped, last) else (hoped, 0)
            self._hoped = hoped if self._problem.is_continuous else self._hoped
            self._evolution.is_fine |= idle >= min(_COARSE_PATIENCE, patience - 1)
            if idle >= patience:
                break
            self._walk.tighten(cutoff)
            count = min(max(len(self.tried) // 24, 96), 8 * self._largest, until - len(self.tried))
            rows = self._evolution.propose(count)
            yield from self._generation(rows)
            if self._problem.is_continuous:
                yield from self._check_first()
            elif patience == math.inf and not len(self._tally.cutoff()):
                yield from shortlist.rounds()
            if len(rows) < max(count // 4, 1):
                break
        yield from shortlist.rounds()

    def _is_no_gain(self, cutoff: Array, last: Array) -> bool:
        share = _NO_GAIN * self._problem.numbering.has_ranges
        return bool(len(cutoff)) and cutoff.shape == last.shape and np.allclose(cutoff, last, share, 0)

    def _check_first(self) -> Rounds:
        """Now and then, make sure of the best arm that waits, so that a search that is stopped has it to show."""
        best, hope = self._tally.best(), self._shortlist.hoped_best()
        if hope is not None and (best is None or (len(self.tried) >= self._next_check and hope < _GAIN * best)):
            self._next_check = len(self.tried) + max(_ROWS_A_CHECK, len(self.tried) // 4)
            yield from self._shortlist.rounds(only_first=True)

    def try_simple_arms(self, until: Callable[[], int]) -> Rounds:
        """Go on through the arms of no link, of one, of two and so on, until `until()` rows have been sent in all.

        They stand at the centre of a base's region.
        """
        while self._simple_sent < until() and (jobs := next(self._simple, None)) is not None:
            self.among_simple = True
            yield jobs
            yield from self._shortlist.rounds()
            self.among_simple, found = False, self._tally.candidates().rows
            self.tried.take_new(found, len(found))

    def _simple_rounds(self, numbered: NumberedSpace) -> Rounds:
        """Long runs of links make up nearly all of a space that allows them, and are seldom in its best arms."""
        most, task = numbered.decisions.totals(max, lambda module: module.kind == "link")[0], self._problem.task
        # An arm at the centre of a base's region costs a hundredth as much as one that may stand anywhere.
        problem = replace(self._problem, task=task.mounted_at(task.bases)) if task.base_regions else self._problem
        counts = range(most if most > problem.joints + 1 else 0)
        walks = (numbered.walk_with_links(problem, links) for links in counts)
        for walk in walks if counts or not task.base_regions else [numbered.walk(problem)]:
            while walk and (walk.in_band or walk.next_band()):
                yield self._walked(walk)
                walk.tighten(self._tally.cutoff())

    def _walked(self, walk: BranchAndBound) -> Iterator[Job]:
        cutoff, levels = self._tally.cutoff(), 0 if self._problem.task.base_regions else None
        walk.tighten(cutoff)
        for _ in range(_JOBS_A_ROUND):
            if walk.in_band:
                # At a centre, rounds are small at first, so that an arm is known early.
                count = self._largest if levels is None else min(max(self._simple_sent // 64, 16), 1024)
                rows = self._problem.numbering.members_at(walk.rows(count), 0.5)
                self._simple_sent += max(len(rows), 1)
                yield Job(rows[self.tried.lacks(rows)], cutoff, screen_only=self._shortlist.in_use, levels=levels)

    def _generation(self, rows: Array) -> Rounds:
        if len(rows):
            blind = not self._evolution.has_feasible
            job = Job(rows, self._tally.cutoff(), POPULATION if blind else 32, blind, None, self._shortlist.in_use)
            job = job._replace(levels=self._levels)
            parts = np.array_split(rows, -(-len(rows) // max(self._largest // 32, 32)))
            glances = self._shortlist.in_use and self._problem.numbering.has_ranges
            self._passed = [rows[:0]] if glances else None
            yield (job._replace(rows=part) for part in parts)
            if self._passed:
                passed, self._passed = np.concatenate(self._passed), None
                yield from self._glance(passed)

    def _glance(self, rows: Array) -> Rounds:
        """Lengths are bred to the very edge of what the screen passes, so only arms that bear a closer look count."""
        rows = rows[self._problem.order(self._problem.blank_values(rows), rows)]
        rows = rows[self._evolution.varied(rows)]
        # The best are the likeliest to fail, so some come from all over.
        picks = np.append(np.arange(_GLANCES), np.linspace(0, len(rows) - 1, _GLANCES).astype(int))
        if len(rows := rows[np.unique(picks[picks < len(rows)])] if len(rows) else rows):
            job = Job(rows, self._tally.cutoff(), screen_only=True, levels=self._levels, glance=True)
            yield (job._replace(rows=part) for part in np.array_split(rows, -(-len(rows) // 2)))

    def _admits(self, rows: Array) -> Array:
        if self._sets is None:
            return self._walk.admits(rows)
        values = self._problem.blank_values(rows)
        admitted = self._problem.ranking.may_enter(values, self._hoped if len(self._hoped) else self._tally.cutoff())
        admitted &= self._problem.meets_requirements(values)
        admitted[admitted] = self._walk.admits(self._sets.widest(rows[admitted]))
        return admitted
