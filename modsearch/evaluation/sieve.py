"""Judging sets of arms by their stand-ins, and splitting only those that survive."""

import math
from collections import Counter

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.all_tasks import AllTasks
from modsearch.evaluation.ceilings import hopes_of
from modsearch.evaluation.motion_bounds import time_to_beat
from modsearch.evaluation.outcome import NO_GOAL, Band, Counts, Job, Outcome, closest, count_verdicts, whole
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import deciding_metric
from modsearch.kernels.protocol import VERDICT, Reason, passes
from modsearch.metrics.registry import BUILT_IN
from modsearch.space.options import MAX_DOF

# Sets that one job splits at each level. It hands back the others, so that no job runs long. Fewer, if they are timed.
_MOST_SPLIT, _MOST_TIMED = 4096, 64


class Sieve:
    """It serves one thread at a time."""

    def __init__(self, problem: Problem, tasks: AllTasks) -> None:
        self._problem, self._tasks, self._sets = problem, tasks, tasks.sets()
        self._metric = deciding_metric(problem.ranking)

    def sift(self, job: Job, band: Band) -> Outcome:
        """Verdicts on the sets that fail, and as the `rest`, all that is left: arms, and sets for a later job."""
        sets, ranking, rows = self._sets, self._problem.ranking, job.rows
        # Stiffness rests most on the first joint. A joint's load is known once those beyond it are chosen.
        from_base = self._metric is not None and BUILT_IN[self._metric].elastic
        most = _MOST_TIMED if "cycle_time" in ranking.built_in else _MOST_SPLIT
        rejections: Counts = Counter()
        rest, misses = [rows[:0]], closest(rows[:0], np.zeros(0, np.float32), 0)
        while len(rows):
            hopes = hopes_of(sets.relaxed, rows)
            enters = ranking.may_enter(hopes, job.cutoff)
            enters &= job.held is None or ranking.may_lead_layout(hopes, job.held)
            rejections["ranking", NO_GOAL] += whole(sets.sizes(rows[~enters]).sum())
            due = enters & ~sets.are_arms(rows) & (band.holds(hopes[:, ranking.sum_columns]) | (len(rest) == 1))
            rest.append(rows[enters & ~due])
            rows = rows[due]
            verdicts = self._judge(rows, job)
            self._drop_slow(rows, verdicts, job)
            failed = ~passes(verdicts["reason"])
            rejections += count_verdicts(verdicts[failed], sets.sizes(rows[failed]))
            if len(rest) == 2:
                misses = closest(rows[failed], verdicts["shortfall"][failed], job.misses)
            rest.append(rows[~failed][most:])
            rows = sets.split(rows[~failed][:most], from_base=from_base)
        nothing = self._problem.blank_finds(job.rows[:0])
        return Outcome(nothing, sets.strongest(misses[0]), misses[1], np.concatenate(rest), 0, +rejections)

    def drop_outscored(self, job: Job) -> tuple[Array, Outcome]:
        """Those of a job's arms that may reach its cutoff, and the outcome of the others."""
        verdicts = self._judge(job.rows, job)
        failed, none = ~passes(verdicts["reason"]), job.rows[:0]
        misses = closest(job.rows[failed], verdicts["shortfall"][failed], job.misses)
        return job.rows[~failed], Outcome(
            self._problem.blank_finds(none), *misses, none, 0, count_verdicts(verdicts[failed])
        )

    def _judge(self, rows: Array, job: Job) -> Array:
        """A VERDICT on each set, or arm, in the relaxed problem. One that cannot reach the cutoff is OUTSCORED."""
        relaxed, verdicts = self._sets.relaxed, np.zeros(len(rows), VERDICT)
        # Rows that are not judged pass.
        needs = np.full(len(rows), math.nan) if relaxed.reference else self._needs(rows, job)
        if relaxed.numbering.has_ranges:
            needs[relaxed.joints_with_virtual(rows) > MAX_DOF] = math.nan
        for need in np.unique(needs[~np.isnan(needs)]):
            verdicts[needs == need] = self._tasks.relaxed_verdicts(rows[needs == need], need)
        return verdicts

    def _drop_slow(self, rows: Array, verdicts: Array, job: Job) -> None:
        """Mark as OUTSCORED the sets that have passed, but whose arms are all too slow to be listed."""
        problem, passed = self._problem, np.flatnonzero(passes(verdicts["reason"]))
        to_beat = time_to_beat(problem.ranking, job.cutoff)
        if to_beat < math.inf and not problem.is_continuous:
            # With joints to spare, the bound is loose and costly.
            passed = passed[self._sets.relaxed.dofs(rows[passed]).sum(axis=1) <= problem.needed_joints]
            slow = passed[self._tasks.relaxed_least_times(rows[passed], to_beat) > to_beat]
            verdicts["reason"][slow], verdicts["goal"][slow] = Reason.OUTSCORED, NO_GOAL

    def _needs(self, rows: Array, job: Job) -> Array:
        """The value of the ranked metric that each row must reach; that can depend on its sums or its layout."""
        needs, ranking, cutoff = np.zeros(len(rows)), self._problem.ranking, job.cutoff
        if self._metric is None:
            return needs
        place, values = ranking.key_names.index(self._metric), self._sets.relaxed.blank_values(rows)
        keys = ranking.keys(values) if ranking.pareto else None
        for point in cutoff[np.argsort(-cutoff[:, place])]:
            if point[place] < math.inf:
                needs[... if keys is None else np.delete(point <= keys, place, axis=1).all(axis=1)] = -point[place]
        if job.held is not None:
            # The last entry is for layouts that are not listed yet.
            needs = np.maximum(
                needs, np.append(-ranking.keys(job.held)[:, place], 0)[ranking.same_layout(values, job.held)]
            )
        return needs
