"""Finding good arms early, which the sweep then has to beat: by evolution, and by trying simple arms first."""

import math
from collections.abc import Callable, Iterable, Iterator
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
        self._simple, self._simple_sent = self._simple_rounds(numbered), 0

    def add(self, job: Job, outcome: Outcome) -> None:
        """Take in the outcome of one of its own jobs."""
        if job.screen_only:
            self._shortlist.add(outcome)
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
        last, idle = np.zeros(0), 0
        while len(self.tried) < until:
            hoped = self._hoped_cutoff(idle, patience)
            last, idle = (last, idle + 1) if len(hoped) and self._is_no_gain(hoped, last) else (hoped, 0)
            if idle >= patience:
                break
            self._walk.tighten(self._tally.cutoff())
            count = min(
                max(len(self.tried) // 24, self._least_children(idle)), 8 * self._largest, until - len(self.tried)
            )
            rows = self._evolution.propose(count)
            yield from self._generation(rows)
            yield from self._check_early(patience)
            if len(rows) < max(count // 4, 1):
                break
        yield from self._shortlist.rounds()

    def _hoped_cutoff(self, idle: int, patience: float) -> Array:
        """The cutoff if all that wait were feasible, after so many `idle` generations."""
        return self._shortlist.hoped_cutoff() if self._shortlist.in_use else self._tally.cutoff()

    def _least_children(self, idle: int) -> int:
        # Until the cutoff is good, nearly every child is planned to the end.
        return 32 if self._problem.ranking.led_by_motion and len(self.tried) < 192 else 96

    def _cutoff(self) -> Array:
        """What a child must match to be tried."""
        return self._tally.cutoff()

    def _is_no_gain(self, cutoff: Array, last: Array) -> bool:
        return np.array_equal(cutoff, last)

    def _check_early(self, patience: float) -> Rounds:
        """Make sure of arms that wait, so that a search that is stopped has some to show."""
        if patience == math.inf and not len(self._tally.cutoff()):
            yield from self._shortlist.rounds()

    def try_simple_arms(self, until: Callable[[], int]) -> Rounds:
        """Go on through the arms of no link, of one, of two and so on, until `until()` rows have been sent in all."""
        while self._simple_sent < until() and (jobs := next(self._simple, None)) is not None:
            self.among_simple = True
            yield jobs
            yield from self._shortlist.rounds()
            self.among_simple, found = False, self._tally.candidates().rows
            self.tried.take_new(found, len(found))

    def _simple_rounds(self, numbered: NumberedSpace) -> Rounds:
        for walk in self._simple_walks(numbered, self._problem):
            while walk and (walk.in_band or walk.next_band()):
                yield self._walked(walk, self._largest)
                walk.tighten(self._tally.cutoff())

    def _simple_walks(self, numbered: NumberedSpace, problem: Problem) -> Iterable[BranchAndBound | None]:
        """Long runs of links make up nearly all of a space that allows them, and are seldom in its best arms."""
        most = numbered.decisions.totals(max, lambda module: module.kind == "link")[0]
        return (numbered.walk_with_links(problem, links) for links in range(most)) if most > problem.joints + 1 else ()

    def _walked(self, walk: BranchAndBound, count: int) -> Iterator[Job]:
        cutoff = self._tally.cutoff()
        walk.tighten(cutoff)
        for _ in range(_JOBS_A_ROUND):
            if walk.in_band:
                rows = self._problem.numbering.middle_members(walk.rows(count))
                self._simple_sent += max(len(rows), 1)
                yield Job(rows[self.tried.lacks(rows)], cutoff, screen_only=self._shortlist.in_use)

    def _generation(self, rows: Array) -> Rounds:
        if len(rows):
            blind = not self._evolution.has_feasible
            job = Job(rows, self._tally.cutoff(), POPULATION if blind else 32, blind, None, self._shortlist.in_use)
            parts = np.array_split(rows, -(-len(rows) // max(self._largest // 32, 32)))
            yield (job._replace(rows=part) for part in parts)

    def _admits(self, rows: Array) -> Array:
        if self._sets is None:
            return self._walk.admits(rows)
        values = self._problem.blank_values(rows)
        admitted = self._problem.ranking.may_enter(values, self._cutoff()) & self._problem.meets_requirements(values)
        admitted[admitted] = self._walk.admits(self._sets.widest(rows[admitted]))
        return admitted
