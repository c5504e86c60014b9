"""Which rows are evaluated, and when: the sweep through the space, with evolution before or beside it.

Work goes out in rounds, and the cutoff changes only between rounds. The plan depends on the outcomes alone, never on
the clock or the workers, so every way of running a search gives one answer, and a stored run can be replayed.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modsearch.evaluation.outcome import NO_GOAL, Counts, Job, Outcome
from modsearch.evaluation.problem import Problem
from modsearch.metrics.registry import SUMS
from modsearch.results.result import Summary
from modsearch.robot.module import Module
from modsearch.space.decisions import Decisions
from modsearch.space.space import Space
from modsearch.strategy.account import Flow, final_cuts
from modsearch.strategy.branch_and_bound import LARGE, BranchAndBound
from modsearch.strategy.evolution import POPULATION, Evolution
from modsearch.strategy.shortlist import Shortlist
from modsearch.strategy.tally import Tally

# A space up to this size is swept at once. In a larger one, evolution goes first for a tenth of it, within the
# second limit, which bounds the memory of what it has tried.
_SWEPT_AT_ONCE, _MOST_BRED = 50_000, 16_000_000
# Best first finds nothing until it is nearly done. After so many rows, evolution gets this share beside it.
_PATIENCE, _SHARE = 50_000, 0.02
_MOST_JOBS_A_ROUND = 512


def schedule_version(problem: Problem) -> int:
    """Raise it for the problems in which a change moves rows to other jobs, since a stored run then lacks those."""
    # Since version 2, the bands of a large space widen gradually.
    version = 2 if problem.size > LARGE and not problem.lists_all and problem.ranking.names[0] in SUMS else 1
    # Figures of posture that differ only by noise now tie, which moves the cutoffs.
    return version + (problem.ranking.best is not None and not problem.lists_all)


class NumberedSpace(NamedTuple):
    """A space, its decisions, and the number of each of its modules in the problem."""

    space: Space
    decisions: Decisions
    numbers: dict[Module, int]

    def walk(self, problem: Problem, *, bounded: bool = True) -> BranchAndBound:
        """A fresh walk."""
        return BranchAndBound(problem, self.decisions, self.numbers, dict(self.space.options.stock), bounded)

    def heads(self, state: int = 0) -> Iterator[list[int]]:
        """The beginnings of the arms up to their first joint: what is fixed to the world."""
        if self.space.automaton.accepting[state]:
            yield []
        for module, following in self.space.automaton.edges[state].items():
            yield from ([self.numbers[module], *rest] for rest in ([[]] if module.dof else self.heads(following)))

    def evolution(self, problem: Problem, walk: BranchAndBound) -> Evolution:
        """A fresh evolution among the rows that `walk` has yet to come to."""
        return Evolution(problem, self.space.automaton, self.numbers, walk.width, walk.admits)


class Schedule:
    """Hands out rounds of jobs, and takes their outcomes. At most `budget` rows go out."""

    def __init__(self, problem: Problem, numbered: NumberedSpace, budget: int | None = None) -> None:
        self._problem, self._budget = problem, problem.size if budget is None else budget
        self.walk = numbered.walk(problem, bounded=not problem.reference)
        self.tally = Tally(problem, self.walk.width)
        self._shortlist = Shortlist(problem, self.tally, self.walk.width)
        self._final_cuts: Counts | None = None
        self._evolution = numbered.evolution(problem, self.walk)
        self._sent = self._jobs = self._walked = self._met_again = 0
        self._largest = _largest_job(problem)

    @property
    def finished(self) -> bool:
        """Whether every assembly is accounted for."""
        return self._final_cuts is not None

    def add(self, job: Job, outcome: Outcome) -> None:
        """Take in the outcome of one of the present round's jobs."""
        self.tally.add(outcome)
        if job.screen_only:
            self._shortlist.add(outcome.rest)
            self._evolution.learn(replace(outcome, finds=self._problem.blank_finds(outcome.rest)))
        elif self._shortlist.in_use:
            self._evolution.demote(outcome.misses)
        elif not self._problem.lists_all or self._budget < self._problem.size:
            self._evolution.learn(outcome)

    def rule_out_all(self, goal: int = NO_GOAL) -> None:
        """End the search before it starts, since no arm can be mounted, or be free at goal number `goal`."""
        self._final_cuts = Counter({("collision", goal): self._problem.size})

    def summary(self) -> Summary:
        """The account so far."""
        cuts = self._final_cuts
        if cuts is None:
            cuts = self.walk.cuts().by_bound if self.walk.counts_cuts else Counter()
        return self.tally.summary(cuts, banded=self.walk.banded)

    def rounds(self) -> Iterator[Iterator[Job]]:
        """Each round's jobs, made as they are asked for. All outcomes must be in before the next round."""
        problem, walk = self._problem, self.walk
        if self.finished:
            return
        if self._budget < problem.size:
            yield from self._evolve(min(self._budget, _MOST_BRED))
        elif not (walk.banded or problem.lists_all) and problem.size > _SWEPT_AT_ONCE:
            yield from self._evolve(min(problem.size // 10, _MOST_BRED))
        while True:
            walk.tighten(self.tally.cutoff())
            if not walk.in_band:
                yield from self._shortlist.rounds()
                walk.tighten(self.tally.cutoff())
                if walk.banded and self._sent > _PATIENCE and not len(self.tally.cutoff()):
                    yield from self._evolve(min(int(self._sent * _SHARE), _MOST_BRED, self._budget), 3)
                if not walk.next_band():
                    flow = Flow(self._walked, len(self._evolution.tried), self._met_again, self.tally.evaluated)
                    self._final_cuts = final_cuts(problem.size, walk.sequences, walk.cuts(), flow)
                    return
            if self._sent >= self._budget and self._budget < problem.size:
                yield from self._shortlist.rounds()
                return
            yield self._sweep()
            yield from self._fill_list()

    def _fill_list(self) -> Iterator[Iterator[Job]]:
        """A search that is stopped early should have arms to show, so none waits while the list has room."""
        if self._shortlist.in_use and not len(self.tally.cutoff()):
            yield from self._shortlist.rounds()

    def _job_size(self) -> int:
        """Small at first, so that a cutoff exists early."""
        return max(min(self._sent // 4, self._largest), min(256, self._largest))

    def _room(self) -> int:
        return self._budget - self._sent if self._budget < self._problem.size else self._largest

    def _sweep(self) -> Iterator[Job]:
        cutoff, tried = self.tally.cutoff(), self._evolution.tried
        for _ in range(_MOST_JOBS_A_ROUND if self._problem.lists_all else min(4 + self._jobs // 3, _MOST_JOBS_A_ROUND)):
            if not (self.walk.in_band and self._room()):
                return
            walked = self.walk.rows(min(self._job_size(), self._room()))
            rows = walked[tried.lacks(walked)] if len(tried) else walked
            self._walked, self._met_again = self._walked + len(walked), self._met_again + len(walked) - len(rows)
            self._sent, self._jobs = self._sent + len(rows), self._jobs + 1
            yield Job(rows, cutoff, screen_only=self._shortlist.in_use)

    def _evolve(self, until: int, patience: float = math.inf) -> Iterator[Iterator[Job]]:
        """Generations, until evolution has tried `until` rows in all, finds few new ones, or has not
        raised the cutoff for `patience` of them."""
        evolution, shortlist, hoped, idle = self._evolution, self._shortlist, np.zeros(0), 0
        while len(evolution.tried) < until and self._room():
            cutoff = self.tally.cutoff()
            last, hoped = hoped, shortlist.hoped_cutoff() if shortlist.in_use else cutoff
            idle = idle + 1 if len(hoped) and np.array_equal(hoped, last) else 0
            if idle >= patience:
                break
            self.walk.tighten(cutoff)
            count = min(max(len(evolution.tried) // 24, 96), 8 * self._largest, until - len(evolution.tried))
            rows = evolution.propose(min(count, self._budget - self._sent))
            if not len(rows):
                break
            self._sent += len(rows)
            blind = not evolution.has_feasible
            parts = np.array_split(rows, -(-len(rows) // max(self._largest // 32, 32)))
            yield (Job(part, cutoff, POPULATION if blind else 32, blind, None, shortlist.in_use) for part in parts)
            if patience == math.inf:
                yield from self._fill_list()
            if len(rows) < count // 4:
                break
        yield from shortlist.rounds()


def _largest_job(problem: Problem) -> int:
    """The rows of a job, so that it takes about a tenth of a second whatever the task."""
    task = problem.task
    if problem.reference:
        return 2
    rows = 512 if task.motion or problem.ranking.own else 8192 if task.collisions or problem.ranking.best else 49152
    return max(min(rows, 200_000 // (1 + max(len(problem.first_sample.task.goals), task.target_count))), 16)
