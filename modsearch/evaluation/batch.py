"""Judging a batch of rows, cheapest test first: the kernel, then what only Python can do."""

import math
import time
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.exact_checks import Fault, Finisher
from modsearch.evaluation.outcome import NO_GOAL, RANKING, REASONS, Finds, Outcome, closest, joined
from modsearch.evaluation.problem import Problem
from modsearch.kernels.model.records import DEFLECTION, FEASIBLE, OPEN, POSTURE_METRICS
from modsearch.metrics.ranking import COLUMNS, KERNEL_COLUMNS, rounded

# The full search for an arm's postures can beat the screen's by a little.
_OPTIMISM = 1.02
# s. After so long a job hands in what it has, so that little is ever lost.
_SLICE = 1.5


class Job(NamedTuple):
    """Rows to judge against a `bar` (see `Ranking.bar`). The `misses` closest failures are reported;
    `every_goal` tries all goals of an arm, which tells better how close it is. A job that goes on
    from another has the figures of the arms `found` there."""

    rows: Array
    bar: Array
    misses: int = 4
    every_goal: bool = False
    found: Array | None = None


class Examiner:
    """One problem's kernel and scenes. It serves one thread at a time."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.kernel = make_kernel(problem)
        self.finisher = Finisher(problem, self.kernel)
        rivals = [replace(problem.ranking, names=(name,), pareto=False) for name in problem.ranking.rivals]
        self._rivals = [Examiner(replace(problem, ranking=ranking)) for ranking in rivals]

    def examine(self, job: Job, deadline: float | None = None) -> Outcome:
        """Judge a job's rows, or as many as a slice of time and the `deadline` (monotonic) allow.

        With those of its sequels, the outcome depends only on the problem and the job.
        """
        problem, rows = self.problem, job.rows
        bar = job.bar[:0] if problem.lists_all else job.bar
        verdicts, postures, screened = self.kernel.screen(
            rows, to_beat=self._score_to_beat(bar), every_goal=job.every_goal
        )
        passed = np.flatnonzero(verdicts["reason"] <= OPEN)
        figures = problem.blank_figures(rows[passed])
        figures[:, KERNEL_COLUMNS] = rounded(screened)
        finds = Finds(rows[passed], verdicts["base"][passed], postures, figures, np.full(len(passed), None))
        done = (verdicts["reason"][passed] == FEASIBLE) & self.finisher.needs_nothing_more(finds)
        verdicts["reason"][passed] = np.where(done, FEASIBLE, OPEN)
        screened_out = verdicts["reason"] > OPEN
        misses, shortfalls = closest(rows[screened_out], verdicts["shortfall"][screened_out], job.misses)
        parts = [finds.take(done)]
        if not done.all():
            found = parts[0].figures if job.found is None else np.concatenate([job.found, parts[0].figures])
            parts += self._finish(finds.take(~done), passed[~done], found, verdicts, bar, deadline)
        failed = verdicts["reason"] > OPEN
        late = rows[failed & ~screened_out & (verdicts["reason"] != RANKING)]
        finds = joined(parts)
        feasible = len(finds.rows)
        if problem.most_finds is not None and feasible > problem.most_finds:
            finds = finds.take(problem.ranking.order(finds.figures, finds.rows)[: problem.most_finds])
        return Outcome(
            self._with_rivals(finds),
            np.concatenate([misses, late]),
            np.concatenate([shortfalls, np.zeros(len(late), shortfalls.dtype)]),
            rows[verdicts["reason"] == OPEN],
            feasible,
            _count(verdicts[failed]),
        )

    def sequel(self, job: Job, outcome: Outcome) -> Job:
        """The job that goes on where `outcome` left off."""
        if self.problem.lists_all:
            return job._replace(rows=outcome.rest)
        found = outcome.finds.figures if job.found is None else np.concatenate([job.found, outcome.finds.figures])
        return job._replace(rows=outcome.rest, found=found)

    def _with_rivals(self, finds: Finds) -> Finds:
        """The finds, and the same arms again wherever their best postures for a rival metric give other figures."""
        if not self._rivals:
            return finds
        keys, parts = self.problem.ranking.keys, [finds]
        seen = {row.tobytes() + key.tobytes() for row, key in zip(finds.rows, keys(finds.figures), strict=True)}
        for rival in self._rivals:
            rest = finds.rows
            while len(rest):
                outcome = rival.examine(Job(rest, np.zeros((0, 2))))
                found, rest = outcome.finds, outcome.rest
                found.figures[:, COLUMNS.index("score")] = found.figures[:, COLUMNS.index(self.problem.ranking.best)]
                marks = [
                    row.tobytes() + key.tobytes() for row, key in zip(found.rows, keys(found.figures), strict=True)
                ]
                parts.append(found.take(np.array([mark not in seen for mark in marks], bool)))
                seen.update(marks)
        return joined(parts)

    def _score_to_beat(self, bar: Array) -> float:
        ranking = self.problem.ranking
        if ranking.pareto or not len(bar) or ranking.names[0] != ranking.best or not math.isfinite(bar[0, 0]):
            return -math.inf
        score = 1 / (bar[0, 0] + 1e-12) if POSTURE_METRICS.index(ranking.best) >= DEFLECTION else -bar[0, 0]
        return float(score / _OPTIMISM**2)

    def _finish(
        self, pending: Finds, places: Array, found: Array, verdicts: Array, bar: Array, deadline: float | None
    ) -> list[Finds]:
        """Finish the arms that may still be listed, the most promising first, and note their verdicts."""
        problem, ranking = self.problem, self.problem.ranking
        hopes = problem.blank_figures(pending.rows)
        for name in (ranking.best, "score") if ranking.best else ():
            better = _OPTIMISM if name == "score" or ranking.higher_is_better(name) else 1 / _OPTIMISM
            hopes[:, COLUMNS.index(name)] = pending.figures[:, COLUMNS.index(name)] * better
        if "cycle_time" in ranking.names and not problem.lists_all:
            hopes[:, COLUMNS.index("cycle_time")] = [self.finisher.soonest(row) for row in pending.rows]
        finished: list[Finds] = []
        enters, changed, pause = np.ones(len(hopes), bool), not problem.lists_all, math.inf
        for arm in ranking.order(hopes, pending.rows):
            if changed:
                found = found[ranking.leaders(found, np.zeros((len(found), 0)))]
                bars = np.unique(np.concatenate([bar, ranking.bar(found)]), axis=0)
                bar = bars if ranking.pareto else bars[:1]
                enters, changed = ranking.may_enter(hopes, bar), False
            if enters[arm]:
                if time.monotonic() > min(pause, math.inf if deadline is None else deadline):
                    break
                pause = min(pause, time.monotonic() + _SLICE)
            try:
                result: Finds | Fault = Fault(RANKING, NO_GOAL)
                if enters[arm]:
                    result = self.finisher.finish(pending.take(slice(arm, arm + 1)), hopes[arm], bar, deadline)
            except TimeoutError:
                break
            if isinstance(result, Fault):
                verdicts[places[arm]] = result.reason, 0, result.goal, 0.0
                continue
            verdicts["reason"][places[arm]] = FEASIBLE
            finished.append(result)
            if not problem.lists_all:
                found, changed = np.concatenate([found, result.figures]), True
        return finished


def make_kernel(problem: Problem) -> Any:
    """The compiled kernel, or the plain path that answers the same questions through Pinocchio."""
    if problem.plain:
        from modsearch.reference.screen import PlainKernel

        return PlainKernel(problem)
    from modsearch.kernels.screen import Kernel

    options = {"joints": problem.joints, "arms": problem.size, "seed": problem.seed}
    return Kernel(problem.modules, problem.task, problem.rule, best=problem.ranking.best, **options)


def _count(verdicts: Array) -> Counter[tuple[str, int]]:
    counts = np.bincount((verdicts["goal"] - NO_GOAL) * len(REASONS) + verdicts["reason"])
    codes = np.flatnonzero(counts).tolist()
    return Counter({(REASONS[k % len(REASONS)], k // len(REASONS) + NO_GOAL): int(counts[k]) for k in codes})
