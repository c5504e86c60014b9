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

from modsearch.arrays import Array
from modsearch.evaluation.outcome import Band, Counts, Job, Outcome, whole
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import Sets
from modsearch.results.result import Summary, bound_on, gap_between
from modsearch.strategy.account import Flow, final_cuts
from modsearch.strategy.backlog import Backlog
from modsearch.strategy.branch_and_bound import LARGE
from modsearch.strategy.continuous_scout import ContinuousScout
from modsearch.strategy.gap import open_bound
from modsearch.strategy.numbered_space import NumberedSpace
from modsearch.strategy.scout import Rounds, Scout
from modsearch.strategy.shortlist import Shortlist
from modsearch.strategy.tally import Tally

# A space up to this size is swept at once. In a larger one, evolution goes first for a tenth of it, within the
# second limit, which bounds the memory of what it has tried.
_SWEPT_AT_ONCE, _MOST_BRED = 50_000, 16_000_000
# Best first finds nothing until it is nearly done. After so many rows, evolution gets this share beside it.
_PATIENCE, _SHARE = 50_000, 0.02
# Up to so many sets can be swept in minutes. Then evolution stops after so many generations without a gain. A front
# gains in nearly every one, so it also stops at `_SHARE` of the sets, if it has bred so many rows.
_FEW_SETS, _IDLE, _FEWEST_BRED = 100_000_000, 12, 20_000
# Simple arms get so many rows for each of the sweep's, up to a limit, until the gap is so small that the proof is near.
_SIMPLE_SHARE, _MOST_SIMPLE, _NEAR_PROOF = 4, 10_000_000, 0.25
# The neighbours that are tried, at most, of the arms to start from.
_NEIGHBOURS = 20_000
# In the sweep's work, an arm from the shortlist counts for so many rows.
_ROWS_A_CHECK = 200
_MOST_JOBS_A_ROUND, _MOST_WAITING = 512, 500_000


def schedule_version(problem: Problem) -> int:
    """Raise it for the problems in which a change moves rows to other jobs, since a stored run then lacks those."""
    # Since version 2, a large space is sifted, the first joint has ceilings, and figures that differ by noise tie.
    ranked = not problem.lists_all and (problem.size > LARGE or problem.ranking.best is not None)
    if problem.ranking.led_by_motion and not problem.lists_all:
        return 4  # Arms wait for their plans, and race.
    return 2 if ranked or not problem.ceilings.get("require", np.ones(1)).all() else 1


class Plan(NamedTuple):
    """What the user says about the order of the work, and its end."""

    budget: int | None = None  # the most rows that go out
    gap: float | None = None  # the share by which the first arm may be from the bound
    start_from: Array | None = None  # rows to try first


class Schedule:
    """Hands out rounds of jobs, and takes their outcomes."""

    def __init__(self, problem: Problem, numbered: NumberedSpace, plan: Plan, tally: Tally | None = None) -> None:
        self._problem, self._plan = problem, plan
        self._budget = plan.budget if plan.budget is not None and plan.budget < problem.size else math.inf
        self._sets = sets = Sets(problem) if problem.twins or problem.numbering.has_ranges else None
        self.walk = numbered.walk(problem, sets, bounded=not problem.reference)
        self.tally = tally or Tally(problem, self.walk.width)
        self._largest = largest = min(map(_largest_job, problem.each))
        kind = ContinuousScout if problem.is_continuous else Scout
        self._scout = kind(problem, numbered, self.walk, sets, self.tally, largest)
        self._shortlist = Shortlist(problem, self.tally, self.walk.width, for_motion=True)
        self._backlog = sets and Backlog(problem, sets, self.tally, largest, screen_only=self._shortlist.in_use)
        self._final_cuts: Counts | None = None
        self._swept = self._jobs = self._walked = self._met_again = 0
        self._scouting, self._settled, self._all_screened = False, -math.inf, False
        self._least_time = numbered.least_cycle_time(problem)

    @property
    def finished(self) -> bool:
        """Whether every assembly is accounted for."""
        return self._final_cuts is not None

    @property
    def is_sweeping(self) -> bool:
        """Whether the present round is the sweep's, whose pace foretells its end."""
        return not (self._scouting and self._sets)

    def add(self, job: Job, outcome: Outcome) -> None:
        """Take in the outcome of one of the present round's jobs."""
        # The sweep's bounds may have counted a simple arm that fails.
        self.tally.add(replace(outcome, rejections=Counter()) if self._scout.among_simple else outcome)
        if self._scouting:
            self._scout.add(job, outcome)
        elif self._backlog and job.band:
            self._backlog.add(outcome.rest)
        else:
            if job.screen_only or len(outcome.hopes):
                self._shortlist.add(outcome)
            if not self._problem.lists_all or self._budget < math.inf:
                self._scout.learn(job, outcome)

    def rule_out_all(self, goal: int) -> None:
        """End the search before it starts, since every arm collides at goal number `goal`, or where it is mounted."""
        self._final_cuts = Counter({("collision", goal): self._problem.size})

    def summary(self) -> Summary:
        """The account so far."""
        cuts = self._final_cuts
        if cuts is None:
            cuts = self.walk.cuts().by_bound if self.walk.counts_cuts else Counter()
        summary = self.tally.summary(cuts, banded=self.walk.banded)
        return summary if self.finished else replace(summary, open_bound=self.open_bound())

    def open_bound(self) -> float | None:
        """The best figure of the first metric that an arm without a verdict could have, if one is known."""
        ranking = self._problem.ranking
        if ranking.is_sum(ranking.names[0]):
            return open_bound(self._problem, self.walk.least_open(ranking.names[0], self._settled))
        return open_bound(self._problem, max(self._least_time, self._all_screened * self._shortlist.least_hope))

    def standing(self) -> tuple[float | None, float | None, float | None]:
        """The first arm's figure so far, the bound and the gap, as far as they are known."""
        state = self._problem.ranking, self.tally.best(), self.open_bound()
        return state[1], bound_on(*state), gap_between(*state)

    def rounds(self) -> Rounds:
        """Each round's jobs, made as they are asked for. All outcomes must be in before the next round."""
        for jobs in () if self.finished else self._all_rounds():
            if self._plan.gap is not None and (gap := self.standing()[2]) is not None and gap <= self._plan.gap:
                return
            yield jobs

    def _all_rounds(self) -> Rounds:
        problem, walk, scout = self._problem, self.walk, self._scout
        if self._plan.start_from is not None:
            yield from self._scouted(scout.start_from(self._plan.start_from[: self._room()]))
            yield from self._evolve(_NEIGHBOURS, 3)
        yield from self._scout_beside()
        if self._budget < math.inf:
            yield from self._evolve(_MOST_BRED)
            if problem.numbering.has_ranges:
                return  # A verdict on one set would spend any budget.
        elif not (walk.banded or problem.lists_all) and problem.size > _SWEPT_AT_ONCE:
            if self._sets and walk.paths <= _FEW_SETS:
                yield from self._evolve(min(problem.size // 10, max(int(_SHARE * walk.paths), _FEWEST_BRED)), _IDLE)
            else:
                yield from self._evolve(problem.size // 10, _IDLE if self._shortlist.by_hopes else math.inf)
        while True:
            walk.tighten(self.tally.cutoff())
            if not walk.in_band:
                yield from self._settle(walk.band)
                if walk.banded and self._sent > _PATIENCE and not len(self.tally.cutoff()):
                    yield from self._evolve(int(self._sent * _SHARE), 3)
                if not walk.next_band():
                    break
            if not self._room():
                yield from self._shortlist.rounds()
                return
            yield self._sweep()
            yield from self._scout_beside()
            if walk.banded and problem.sifts and self._swept > _PATIENCE:
                yield from self._scouted(scout.try_simple_arms(self._simple_rows))
            # A search that is stopped early should have arms to show, so none waits while the list has room.
            if not (walk.banded and len(self.tally.cutoff())):
                yield from self._settle(walk.band)
        yield from self._settle(walk.band._replace(high=math.inf))
        self.tally.close()
        bred = 0 if problem.sifts else len(scout.tried)
        flow = Flow(self._walked, bred, self._met_again, self.tally.evaluated)
        self._final_cuts = final_cuts(
            problem.size, walk.sequences, walk.cuts(), flow, has_ranges=problem.numbering.has_ranges
        )

    def _settle(self, band: Band) -> Rounds:
        """Give a verdict to every row of the band that is waiting for one."""
        has_ranges = self._problem.numbering.has_ranges
        for jobs in self._backlog.rounds(band) if self._backlog else ():
            if has_ranges and self._backlog and not self.walk.in_band:
                self._settled = min(self._backlog.least_rank, self._shortlist.least_rank(band))
            yield jobs
            yield from self._scout_beside()
            if self._shortlist.in_use and (band.high == math.inf or has_ranges or not len(self.tally.cutoff())):
                yield from self._check_shortlist()
        self._all_screened = self.walk.reached == math.inf and not self.walk.in_band
        yield from self._check_shortlist()
        self.walk.tighten(self.tally.cutoff())

    def _check_shortlist(self) -> Rounds:
        # Planned from the best of all hopes down, arms raise the bound.
        may_wait = self._shortlist.by_hopes and len(self.tally.cutoff()) and len(self._shortlist) < _MOST_WAITING
        for jobs in () if may_wait and not self._all_screened else self._shortlist.rounds():
            yield jobs
            yield from self._scout_beside()

    def _scout_beside(self) -> Rounds:
        work = self._swept + (self._backlog.sent if self._backlog else 0) + _ROWS_A_CHECK * self._shortlist.checked
        if isinstance(self._scout, ContinuousScout) and work >= self._scout.next_turn and self._budget == math.inf:
            gap = self.standing()[2]
            patience = 3 if gap is not None and gap < _NEAR_PROOF else _IDLE
            yield from self._scouted(self._scout.take_turn(work, _MOST_BRED, patience))

    def _evolve(self, until: int, patience: float = math.inf) -> Rounds:
        return self._scouted(self._scout.evolve(int(min(until, _MOST_BRED, self._budget - self._swept)), patience))

    def _scouted(self, rounds: Rounds) -> Rounds:
        # A set cannot leave out the few of its arms that evolution has tried, so those are judged again.
        self._scouting, self.tally.aside = True, self._problem.sifts
        yield from rounds
        self._scouting = self.tally.aside = False

    def _simple_rows(self) -> int:
        gap = self.standing()[2]
        return 0 if gap is not None and gap < _NEAR_PROOF else min(_SIMPLE_SHARE * self._swept, _MOST_SIMPLE)

    @property
    def _sent(self) -> int:
        return self._swept + len(self._scout.tried)

    def _room(self) -> int:
        return int(min(self._budget - self._sent, self._largest))

    def _sweep(self) -> Iterator[Job]:
        cutoff, tried, sets = self.tally.cutoff(), self._scout.tried, self._sets
        for _ in range(_MOST_JOBS_A_ROUND if self._problem.lists_all else min(4 + self._jobs // 3, _MOST_JOBS_A_ROUND)):
            if not (self.walk.in_band and self._room()):
                return
            # Jobs are small at first, so that a cutoff exists early.
            walked = self.walk.rows(min(max(self._sent // 4, 256), self._room()))
            rows = walked[tried.lacks(walked)] if len(tried) and not self._problem.sifts else walked
            arms = sets.are_arms(rows) if sets else np.ones(len(rows), bool)
            self._walked += len(walked) + (whole((sets.sizes(rows[~arms]) - 1).sum()) if sets else 0)
            self._met_again += len(walked) - len(rows)
            self._swept, self._jobs = self._swept + len(rows), self._jobs + 1
            if arms.all() or arms.any():
                yield Job(rows if arms.all() else rows[arms], cutoff, screen_only=self._shortlist.in_use)
            if not arms.all():
                # Lengths are narrowed from the backlog, where the best go first.
                high = -math.inf if self._problem.numbering.has_ranges and self.walk.banded else self.walk.band.high
                yield Job(rows[~arms], cutoff, band=self.walk.band._replace(high=high))


def _largest_job(problem: Problem) -> int:
    """The rows of a job, so that it takes about a tenth of a second whatever the task."""
    task = problem.task
    if problem.reference:
        return 2
    rows = 512 if task.motion or problem.ranking.own else 8192 if task.collisions or problem.ranking.best else 49152
    if task.base_regions:
        rows = min(rows, 2000 // (1 + problem.first_sample.task.target_count))
    elif problem.numbering.has_ranges:
        rows = min(rows, 2048)
    return max(min(rows, 200_000 // (1 + max(len(problem.first_sample.task.goals), task.target_count))), 16)
