"""Evaluating a batch of rows, cheapest test first: the screen, then the exact checks."""

import math
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from modsearch import clock
from modsearch.arrays import Array
from modsearch.evaluation.all_tasks import AllTasks
from modsearch.evaluation.by_layout import evaluate_by_layout
from modsearch.evaluation.motion_bounds import time_to_beat
from modsearch.evaluation.outcome import NO_GOAL, Fault, Finds, Job, Outcome, closest, count_verdicts, joined
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import deciding_metric
from modsearch.kernels.protocol import Reason, passes
from modsearch.metrics.registry import MOTION_METRICS, SCORE

if TYPE_CHECKING:
    from modsearch.evaluation.sieve import Sieve

# s. After so long a job hands in what it has, so that little is ever lost.
_SLICE = 1.5


class BatchEvaluator:
    """One problem's screens and scenes. It serves one thread at a time."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.tasks = AllTasks(problem)
        names = problem.ranking.names
        rivals = [
            replace(problem.ranking, names=tuple(dict.fromkeys((name, *names))), pareto=False)
            for name in problem.ranking.rivals
        ]
        self._rivals = [BatchEvaluator(replace(problem, ranking=ranking)) for ranking in rivals]

    def evaluate(self, job: Job, deadline: float | None = None) -> Outcome:
        """Evaluate a job's rows, or as many as a slice of time and the `deadline` (of `clock.now`) allow.

        With those of its sequels, the outcome depends only on the problem and the job. A job that is `screen_only`
        has no sequel, so it raises TimeoutError if it cannot be finished.
        """
        if job.band is not None:
            return self._sieve.sift(job, job.band)
        if job.held is not None:
            return evaluate_by_layout(self.problem, job, lambda part: self.evaluate(part, deadline))
        if self.problem.reference or not (
            self.problem.sifts and len(job.cutoff) and deciding_metric(self.problem.ranking)
        ):
            return self._evaluate_arms(job, deadline)
        # Asking for a posture that reaches the cutoff takes a fraction of the time of finding the best one.
        rows, dropped = self._sieve.drop_outscored(job)
        return dropped.merged(self._evaluate_arms(job._replace(rows=rows), deadline))

    @cached_property
    def _sieve(self) -> "Sieve":
        from modsearch.evaluation.sieve import Sieve

        return Sieve(self.problem, self.tasks)

    def _evaluate_arms(self, job: Job, deadline: float | None) -> Outcome:
        problem, rows = self.problem, job.rows
        job = job._replace(cutoff=job.cutoff[:0]) if problem.lists_all else job
        verdicts, finds, is_open = self.tasks.screened(job, deadline)
        if len(verdicts) < len(rows) and job.screen_only:
            raise TimeoutError
        rows, unseen = rows[: len(verdicts)], rows[len(verdicts) :]
        is_open |= job.screen_only
        passed, done = np.flatnonzero(passes(verdicts["reason"])), is_open.sum(axis=1) == 0
        if problem.confirm_each:
            is_open[done] = np.c_[[isinstance(result, Fault) for result in _confirm(problem, finds.take(done))]]
            done = is_open.sum(axis=1) == 0
        verdicts["reason"][passed] = np.where(done, Reason.FEASIBLE, Reason.OPEN)
        screened_out = ~passes(verdicts["reason"])
        misses, shortfalls = closest(rows[screened_out], verdicts["shortfall"][screened_out], job.misses)
        parts, faults = [finds.take(done)], dict[int, Fault]()
        if not (done.all() or job.screen_only):
            found = parts[0].values if job.found is None else np.concatenate([job.found, parts[0].values])
            pending = finds.take(~done), is_open[~done], passed[~done]
            parts += self._check_exactly(*pending, found, verdicts, faults, job, deadline)
        for place, arm in enumerate(passed.tolist() if job.glance is not None else ()):
            if fault := self.tasks.glance(finds.take(slice(place, place + 1)), job.glance or ()):
                faults[arm] = fault
        waits = job.screen_only and problem.ranking.led_by_motion
        hopes = self._hopes_of_open(rows, verdicts, job.cutoff, deadline) if waits else np.zeros(0)
        if job.defers and (fault := faults.get(0)) and fault.reason in (Reason.RANKING, Reason.OUTSCORED):
            faults, hopes = {}, np.array([max(fault.hope, job.cutoff[0, 0])])
        for arm, fault in faults.items():
            verdicts[arm] = fault.reason, 0, fault.goal, 0.0
        failed = ~passes(verdicts["reason"])
        late = rows[failed & ~screened_out & ~np.isin(verdicts["reason"], (Reason.RANKING, Reason.OUTSCORED))]
        finds = joined(parts)
        feasible = len(finds.rows)
        if problem.most_finds is not None and feasible > problem.most_finds:
            finds = finds.take(problem.order(finds.values, finds.rows)[: problem.most_finds])
        return Outcome(
            self._with_rivals(finds),
            np.concatenate([misses, late]),
            np.concatenate([shortfalls, np.zeros(len(late), shortfalls.dtype)]),
            np.concatenate([rows[verdicts["reason"] == Reason.OPEN], unseen]),
            feasible,
            count_verdicts(verdicts[failed]),
            tuple(fault.case for fault in faults.values() if fault.case >= 0 and problem.is_continuous),
            hopes,
        )

    def _hopes_of_open(self, rows: Array, verdicts: Array, cutoff: Array, deadline: float | None) -> Array:
        """The first metric at best of the arms that stay OPEN. Those that cannot reach the cutoff become OUTSCORED."""
        ranking, arms = self.problem.ranking, np.flatnonzero(verdicts["reason"] == Reason.OPEN)
        if (bounds := self.tasks.motion_bounds(rows[arms], time_to_beat(ranking, cutoff), deadline)) is None:
            raise TimeoutError
        hopes = bounds[:, MOTION_METRICS.index(ranking.names[0])]
        beaten = hopes > cutoff[:, 0].min(initial=math.inf)
        verdicts["reason"][arms[beaten]], verdicts["goal"][arms[beaten]] = Reason.OUTSCORED, NO_GOAL
        return hopes[~beaten]

    def sequel(self, job: Job, outcome: Outcome) -> Job:
        """The job that goes on where `outcome` left off."""
        if self.problem.lists_all:
            return job._replace(rows=outcome.rest)
        found = outcome.finds.values if job.found is None else np.concatenate([job.found, outcome.finds.values])
        return job._replace(rows=outcome.rest, found=found)

    def _with_rivals(self, finds: Finds) -> Finds:
        """The finds, and the same arms again wherever their best postures for a rival metric give other values."""
        if not self._rivals:
            return finds
        ranking, keys, parts = self.problem.ranking, self.problem.ranking.keys, [finds]
        seen = {row.tobytes() + key.tobytes() for row, key in zip(finds.rows, keys(finds.values), strict=True)}
        for rival in self._rivals:
            rest = finds.rows
            while len(rest):
                outcome = rival.evaluate(Job(rest, np.zeros((0, 2))))
                found, rest = outcome.finds, outcome.rest
                found.values[:, ranking.column(SCORE)] = found.values[:, ranking.column(str(ranking.best))]
                marks = [row.tobytes() + key.tobytes() for row, key in zip(found.rows, keys(found.values), strict=True)]
                parts.append(found.take(np.array([mark not in seen for mark in marks], bool)))
                seen.update(marks)
        return joined(parts)

    def _check_exactly(
        self,
        pending: Finds,
        is_open: Array,
        places: Array,
        found: Array,
        verdicts: Array,
        faults: dict[int, Fault],
        job: Job,
        deadline: float | None,
    ) -> list[Finds]:
        """Check the arms that may still be listed, the most promising first, and note their verdicts and faults."""
        problem, ranking, cutoff = self.problem, self.problem.ranking, job.cutoff
        check = partial(self.tasks.check, few_places=job.levels is not None, defers=job.defers)
        sums = problem.blank_values(pending.rows)
        hopes = sums.copy()
        for name in (ranking.best, SCORE) if ranking.best else ():
            better = problem.optimism ** (1 if name == SCORE or ranking.higher_is_better(name) else -1)
            hopes[:, ranking.column(name)] = pending.values[:, ranking.column(name)] * better
        if "coverage" in ranking.built_in:
            hopes[:, ranking.column("coverage")] = pending.values[:, ranking.column("coverage")]
        if (timed := [name for name in MOTION_METRICS if name in ranking.built_in]) and not problem.lists_all:
            bounds = self.tasks.motion_bounds(pending.rows, time_to_beat(ranking, cutoff), deadline)
            if bounds is None:
                return []
            hopes[:, ranking.columns_of(timed)] = bounds[:, list(map(MOTION_METRICS.index, timed))]
        finished: list[Finds] = []
        hoped_keys, sum_keys = ranking.keys(hopes), ranking.keys(sums)
        enters = enters_by_sums = np.ones(len(hopes), bool)
        changed, pause = not problem.lists_all, math.inf
        # Lengths tie by the hundred. They come in the order of the list, so once they could fill it, none can follow.
        fills = problem.numbering.has_ranges and ranking.by_sums and not (problem.lists_all or ranking.distinct)
        for arm in problem.order(hopes, pending.rows):
            if fills and len(finished) == ranking.top:
                enters = enters_by_sums = np.zeros(len(hopes), bool)
                changed = False
            if changed:
                found = found[ranking.leaders(found, np.zeros((len(found), 0)))]
                cutoffs = np.concatenate([cutoff, ranking.cutoff(found)])
                cutoff = np.unique(cutoffs, axis=0) if ranking.pareto else cutoffs[np.lexsort(cutoffs.T[::-1])[:1]]
                enters, changed = ranking.within(hoped_keys, cutoff) & ranking.may_lead_layout(hopes, found), False
                enters_by_sums = enters if ranking.by_sums else ranking.within(sum_keys, cutoff)
                enters_by_sums = enters_by_sums & ranking.may_lead_layout(sums, found)
            if enters[arm]:
                if clock.now() > min(pause, math.inf if deadline is None else deadline):
                    break
                pause = min(pause, clock.now() + _SLICE)
            try:
                result: Finds | Fault = Fault(Reason.OUTSCORED if enters_by_sums[arm] else Reason.RANKING)
                if enters[arm]:
                    result = check(pending.take(slice(arm, arm + 1)), is_open[arm], hopes[arm], cutoff, deadline)
            except TimeoutError:
                break
            if problem.confirm_each and isinstance(result, Finds):
                (confirmed,) = _confirm(problem, result)
                result = confirmed if isinstance(confirmed, Fault) else result
            if isinstance(result, Fault):
                faults[places[arm]] = result
                continue
            verdicts["reason"][places[arm]] = Reason.FEASIBLE
            finished.append(result)
            if not problem.lists_all:
                found, changed = np.concatenate([found, result.values]), True
        return finished


def _confirm(problem: Problem, finds: Finds) -> list[Any]:
    """See `confirmation`, which workers load only if they need it."""
    from modsearch.evaluation import confirmation

    return confirmation.confirm(problem, finds)
