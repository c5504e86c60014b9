"""Evaluating a batch of rows, cheapest test first: the screen, then the exact checks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from modsearch import clock
from modsearch.arrays import Array
from modsearch.evaluation.base_search import BaseSearch
from modsearch.evaluation.by_layout import evaluate_by_layout
from modsearch.evaluation.exact_checks import ExactChecks
from modsearch.evaluation.outcome import NO_GOAL, Fault, Finds, Job, Outcome, closest, count_verdicts, joined
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.screens import make_screen
from modsearch.kernels.protocol import SLOTS, Cells, Reason, Screened, passes
from modsearch.metrics.ranking import rounded
from modsearch.metrics.registry import SCORE, SCREEN_COLUMNS, score_of
from modsearch.tasks.base_region import split_base

if TYPE_CHECKING:
    from modsearch.evaluation.sieve import Sieve

# s. After so long a job hands in what it has, so that little is ever lost.
_SLICE = 1.5
# Before a deadline the screen takes rows in parts: at first so many targets, then about so many s.
_FIRST_PART, _PART_TIME = 500, 0.05


class BatchEvaluator:
    """One problem's screen and scenes. It serves one thread at a time."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.screen = make_screen(problem, problem.first_sample.task)
        self.bases = self._base_search() if problem.task.base_regions else None
        self.exact_checks = ExactChecks(problem, self.screen, self.bases)
        self._owners = problem.first_sample.owners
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
        if self.problem.reference or not (self.problem.sifts and len(job.cutoff) and self._sieve.metric):
            return self._evaluate_arms(job, deadline)
        # Asking for a posture that reaches the cutoff takes a fraction of the time of finding the best one.
        rows, dropped = self._sieve.drop_outscored(job)
        return dropped.merged(self._evaluate_arms(job._replace(rows=rows), deadline))

    @cached_property
    def _sieve(self) -> "Sieve":
        from modsearch.evaluation.sieve import Sieve

        return Sieve(self.problem)

    def _base_search(self) -> BaseSearch:
        if self.problem.reference:
            return BaseSearch(self.problem, self.screen, None)
        return BaseSearch(self.problem, self.screen, self._sieve.in_cells, self._sieve.skeletons)

    def _evaluate_arms(self, job: Job, deadline: float | None) -> Outcome:
        problem, rows = self.problem, job.rows
        cutoff = job.cutoff[:0] if problem.lists_all else job.cutoff
        verdicts, postures, screened = self._screen(job, cutoff, deadline)
        if len(verdicts) < len(rows) and job.screen_only:
            raise TimeoutError
        rows, unseen = rows[: len(verdicts)], rows[len(verdicts) :]
        if problem.is_varied:
            verdicts["goal"] = np.where(verdicts["reason"] == Reason.OUTSCORED, NO_GOAL, self._owners[verdicts["goal"]])
        passed = np.flatnonzero(passes(verdicts["reason"]))
        finds = problem.blank_finds(rows[passed])._replace(bases=verdicts["base"][passed])
        if not problem.is_varied:
            finds = finds._replace(postures=postures)
        if not problem.may_miss:
            finds.values[:, problem.ranking.columns_of(SCREEN_COLUMNS)] = rounded(screened)
        done = (verdicts["reason"][passed] == Reason.FEASIBLE) & self.exact_checks.needs_nothing_more(finds)
        if problem.confirm_each:
            done[done] = [not isinstance(result, Fault) for result in _confirm(problem, finds.take(done))]
        verdicts["reason"][passed] = np.where(done, Reason.FEASIBLE, Reason.OPEN)
        screened_out = ~passes(verdicts["reason"])
        misses, shortfalls = closest(rows[screened_out], verdicts["shortfall"][screened_out], job.misses)
        parts, faults = [finds.take(done)], dict[int, Fault]()
        if not (done.all() or job.screen_only):
            found = parts[0].values if job.found is None else np.concatenate([job.found, parts[0].values])
            parts += self._check_exactly(
                finds.take(~done), passed[~done], found, verdicts, faults, job._replace(cutoff=cutoff), deadline
            )
        for arm in passed.tolist() if job.glance is not None else ():
            if fault := self.exact_checks.glance(rows[arm], int(verdicts["base"][arm]), job.glance or ()):
                faults[arm] = fault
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
        )

    def slices(self, rows: Array) -> Iterator[Array]:
        """The rows in parts, each of which the caller is done with in a moment."""
        done, size = 0, max(_FIRST_PART // max(self.problem.first_sample.task.target_count, 1), 1)
        size = 1 if self.bases else size
        while done < len(rows):
            start = clock.now()
            yield rows[done : done + size]
            done += size
            size = max(int(size * min(_PART_TIME / max(clock.now() - start, 1e-6), 4)), 1)

    def _screen(self, job: Job, cutoff: Array, deadline: float | None) -> Screened:
        """The first of the job's rows, as far as the `deadline` allows."""
        to_beat, coverage = self._score_to_beat(cutoff), self._coverage_to_beat(cutoff)
        screen = partial(self.screen.screen, to_beat=to_beat, every_goal=job.every_goal, coverage=coverage)
        if self.bases and len(job.rows) and job.levels != 0:
            screen = partial(self._screen_in_regions, partial(self.bases.best, levels=job.levels), screen)
        if deadline is None or not len(job.rows):
            return screen(job.rows)
        parts: list[Screened] = []
        for rows in self.slices(job.rows):
            parts.append(screen(rows, goes_on=bool(parts)))
            # A job of the usual length is left whole.
            if clock.now() > deadline + 2 * _PART_TIME:
                break
        return Screened(*map(np.concatenate, zip(*parts, strict=True)))

    def _screen_in_regions(self, search: Any, screen: Any, rows: Array, goes_on: bool = False) -> Screened:
        """Each arm at the best base that is found for it."""
        verdicts = search(rows)
        postures = np.zeros((len(rows), self.problem.first_sample.task.target_count, self.problem.joints))
        values, placed = np.zeros((len(rows), SLOTS)), np.flatnonzero(passes(verdicts["reason"]))
        numbers, places = split_base(verdicts["base"][placed])
        for number in np.unique(numbers).tolist():
            arms, own = placed[numbers == number], places[numbers == number]
            found = screen(rows[arms], cells=Cells(number, own, own))
            found.verdicts["base"], held = verdicts["base"][arms], arms[passes(found.verdicts["reason"])]
            verdicts[arms], postures[held], values[held] = found
        passed = passes(verdicts["reason"])
        return Screened(verdicts, postures[passed], values[passed])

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

    def _score_to_beat(self, cutoff: Array) -> float:
        ranking = self.problem.ranking
        if ranking.pareto or not len(cutoff) or ranking.names[0] != ranking.best or not math.isfinite(cutoff[0, 0]):
            return -math.inf
        higher = ranking.higher_is_better(ranking.names[0])
        return float(score_of(-cutoff[0, 0] if higher else cutoff[0, 0], higher) / self.problem.optimism**2)

    def _coverage_to_beat(self, cutoff: Array) -> float:
        ranking = self.problem.ranking
        leads = ranking.names[0] == "coverage" and "coverage" in ranking.built_in and not ranking.pareto
        return -cutoff[0, 0] if len(cutoff) and leads else 0.0

    def _check_exactly(
        self,
        pending: Finds,
        places: Array,
        found: Array,
        verdicts: Array,
        faults: dict[int, Fault],
        job: Job,
        deadline: float | None,
    ) -> list[Finds]:
        """Check the arms that may still be listed, the most promising first, and note their verdicts and faults."""
        problem, ranking, cutoff = self.problem, self.problem.ranking, job.cutoff
        check = partial(self.exact_checks.check, few_places=job.levels is not None)
        sums = problem.blank_values(pending.rows)
        hopes = sums.copy()
        for name in (ranking.best, SCORE) if ranking.best else ():
            better = problem.optimism ** (1 if name == SCORE or ranking.higher_is_better(name) else -1)
            hopes[:, ranking.column(name)] = pending.values[:, ranking.column(name)] * better
        if problem.may_miss and not problem.task.chooses_base:
            # The screen counts in float32.
            hopes[:, ranking.column("coverage")] = np.minimum(
                1.0 + 1e-6 - verdicts["shortfall"][places].astype(float), 1
            )
        if "cycle_time" in ranking.names and not problem.lists_all:
            hopes[:, ranking.column("cycle_time")] = [self.exact_checks.soonest(row) for row in pending.rows]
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
                    result = check(pending.take(slice(arm, arm + 1)), hopes[arm], cutoff, deadline)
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
