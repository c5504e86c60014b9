"""Taking arms through every task of a problem, stage by stage. An arm leaves at the first task that it fails."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

import numpy as np

from modsearch import clock
from modsearch.arrays import Array
from modsearch.evaluation.motion_bounds import motion_bounds
from modsearch.evaluation.one_task import OneTask
from modsearch.evaluation.outcome import NO_GOAL, Fault, Finds, Job
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import Sets
from modsearch.kernels.protocol import VERDICT, Reason, passes

_TARGETS_AT_ONCE = 64


class AllTasks:
    """Goals are numbered as in `Problem.goal_names`. Of the cases of dense samples, the tasks take turns."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.sets = cache(partial(Sets, problem))
        self.each = [OneTask(each, partial(_relaxed, self.sets, task)) for task, each in enumerate(problem.each)]
        # A dense sample and a motion take far longer than the other checks.
        self._quickest_first = sorted(
            range(len(self.each)), key=lambda task: (problem.tasks[task].motion, problem.each[task].is_varied)
        )

    def screened(self, job: Job, deadline: float | None) -> tuple[Array, Finds, Array]:
        """As `OneTask.screened`, and for the arms that pass, in which tasks they are still OPEN (arms, tasks)."""
        verdicts, finds = self.each[0].screened(job, deadline)
        left = np.flatnonzero(passes(verdicts["reason"]))
        by_task, is_open = [(left, finds)], [verdicts["reason"] == Reason.OPEN]
        verdicts = self._of_task(0, verdicts)
        for task, checks in enumerate(self.each[1:], 1):
            found, finds = checks.screened(job._replace(rows=job.rows[left]), deadline)
            verdicts, left = verdicts[: left[len(found)] if len(found) < len(left) else None], left[: len(found)]
            is_open.append(np.isin(np.arange(len(verdicts)), left[found["reason"] == Reason.OPEN]))
            verdicts[left] = self._of_task(task, found)
            left = left[passes(found["reason"])]
            by_task.append((left, finds))
        kept = [finds if len(own) == len(left) else finds.take(np.isin(own, left)) for own, finds in by_task]
        return verdicts, self._problem.in_all(kept), np.column_stack([own[left] for own in is_open])

    def relaxed_verdicts(self, rows: Array, need: float) -> Array:
        """See `RelaxedScreen.judge`."""
        verdicts = np.zeros(len(rows), VERDICT)
        for task, checks in enumerate(self.each):
            if (left := passes(verdicts["reason"])).any():
                verdicts[left] = self._of_task(task, checks.relaxed.judge(rows[left], need))
        return verdicts

    def _of_task(self, task: int, verdicts: Array) -> Array:
        """An arm that fails there is counted as short of every goal of the later tasks too."""
        if self._problem.others:
            own = verdicts["reason"] != Reason.OUTSCORED
            verdicts["goal"] = np.where(own, verdicts["goal"] + self._problem.first_goal(task), NO_GOAL)
            verdicts["shortfall"] += sum(len(each.first_sample.task.goals) for each in self._problem.each[task + 1 :])
        return verdicts

    def check(
        self, screened: Finds, is_open: Array, hope: Array, cutoff: Array, deadline: float | None, **options: bool
    ) -> Finds | Fault:
        """As `ExactChecks.check`, in the tasks in which the arm `is_open`."""
        by_task = list(screened.each)
        for task in (task for task in self._quickest_first if is_open[task]):
            found = self.each[task].exact_checks.check(by_task[task], hope, cutoff, deadline, **options)
            if isinstance(found, Fault):
                return self._fault_of(task, found)
            by_task[task] = found
        return self._problem.in_all(by_task)

    def glance(self, screened: Finds, cases: Sequence[int]) -> Fault | None:
        """As `ExactChecks.glance`, for one arm."""
        for task, (checks, finds) in enumerate(zip(self.each, screened.each, strict=True)):
            own = [case // len(self.each) for case in cases if case % len(self.each) == task]
            if fault := checks.exact_checks.glance(finds.rows[0], int(finds.bases[0]), own):
                return self._fault_of(task, fault)
        return None

    def _fault_of(self, task: int, fault: Fault) -> Fault:
        if fault.reason == Reason.OUTSCORED:
            return fault
        case = fault.case if fault.case < 0 else fault.case * len(self.each) + task
        return fault._replace(goal=fault.goal + self._problem.first_goal(task), case=case)

    def motion_bounds(self, rows: Array, to_beat: float, deadline: float | None) -> Array | None:
        """See that function. These are the worst task's; None if the `deadline` passes first."""
        bounds = np.zeros((len(rows), 2))
        step = max(_TARGETS_AT_ONCE // max(self._problem.task.target_count, 1), 1)
        for part in (slice(start, start + step) for start in range(0, len(rows), step)):
            if deadline is not None and clock.now() > deadline:
                return None
            bounds[part] = np.max([motion_bounds(t.problem, t.screen, rows[part], to_beat) for t in self.each], axis=0)
        return bounds

    def relaxed_least_times(self, rows: Array, to_beat: float) -> Array:
        """See `RelaxedScreen.least_times`, likewise."""
        return np.asarray(np.max([checks.relaxed.least_times(rows, to_beat) for checks in self.each], axis=0))

    def unmountable(self, heads: Callable[[], Iterable[Sequence[int]]]) -> int | None:
        """The goal number of a task in which none of these beginnings of arms stands free, if there is one."""
        blocked = (task for task, checks in enumerate(self.each) if not checks.exact_checks.can_be_mounted(heads()))
        return next((self._problem.first_goal(task) + NO_GOAL for task in blocked), None)


def _relaxed(sets: Callable[[], Sets], task: int) -> Problem:
    return sets().relaxed.each[task]
