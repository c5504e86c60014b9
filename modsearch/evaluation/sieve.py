"""Judging sets of arms by their stand-ins, and splitting only those that survive."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.base_search import BaseSearch
from modsearch.evaluation.ceilings import hopes_of
from modsearch.evaluation.outcome import NO_GOAL, Band, Counts, Job, Outcome, closest, count_verdicts, whole
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import Sets
from modsearch.evaluation.skeletons import skeleton_test
from modsearch.kernels.protocol import VERDICT, Cells, Reason, passes
from modsearch.kernels.screen import CompiledScreen
from modsearch.metrics.noise import significant
from modsearch.metrics.registry import BUILT_IN
from modsearch.space.options import MAX_DOF
from modsearch.tasks.task import Requirement

# Sets that one job splits at each level. It hands back the others, so that no job runs long.
_MOST_SPLIT = 4096
# A base is moved only where the ranked metric can grow by this factor.
_WORTH_MOVING = 1.003


class Sieve:
    """It serves one thread at a time."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._sets = problem, Sets(problem)
        ranking = problem.ranking
        others = [name for name in ranking.names if not ranking.is_sum(name)]
        decides = others == [ranking.best] if ranking.pareto else ranking.names[0] == ranking.best
        # The ranked metric, if a set that falls short in it cannot be listed.
        self.metric = ranking.best if ranking.best and decides and BUILT_IN[ranking.best].relaxes else None

    @cached_property
    def _screen(self) -> CompiledScreen:
        relaxed = self._sets.relaxed
        task = relaxed.first_sample.task
        if self.metric:
            task = replace(task, require=(*task.require, Requirement(self.metric, low=1e-30)))
        return CompiledScreen(
            relaxed.modules, task, relaxed.rule, best=None, joints=relaxed.joints, arms=relaxed.size, seed=relaxed.seed,
            verdicts_only=True, lookup=relaxed.numbering.module if relaxed.numbering.has_ranges else None,
        )  # fmt: skip

    @cached_property
    def skeletons(self) -> Callable[[Array], Array] | None:
        """The first test of a search for bases, of arms or of sets."""
        return skeleton_test(self._sets.relaxed)

    @cached_property
    def _bases(self) -> BaseSearch:
        return BaseSearch(self._sets.relaxed, self._screen, self._as_demanded, self.skeletons)

    def _as_demanded(self, rows: Array, cells: Cells, _: Array) -> Array:
        return self._screen.screen(rows, cells=cells).verdicts

    def in_cells(self, rows: Array, cells: Cells, scores: Array) -> Array:
        """A VERDICT on each arm, whose goals may each choose a place in its cell to beat its score so far."""
        if not self.metric or "coverage" in self._problem.ranking.built_in:
            return self._as_demanded(rows, cells, scores)
        verdicts, needs = np.zeros(len(rows), VERDICT), significant(np.maximum(scores, 0) * _WORTH_MOVING)
        for need in np.unique(needs):
            self._screen.demand(self.metric, need)
            own = needs == need
            verdicts[own] = self._screen.screen(rows[own], cells=Cells(cells.base, cells.low[own], cells.high[own]))[0]
        return verdicts

    def sift(self, job: Job, band: Band) -> Outcome:
        """Verdicts on the sets that fail, and as the `rest`, all that is left: arms, and sets for a later job."""
        sets, ranking, rows = self._sets, self._problem.ranking, job.rows
        # Stiffness rests most on the first joint. A joint's load is known once those beyond it are chosen.
        from_base = self.metric is not None and BUILT_IN[self.metric].elastic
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
            failed = ~passes(verdicts["reason"])
            rejections += count_verdicts(verdicts[failed], sets.sizes(rows[failed]))
            if len(rest) == 2:
                misses = closest(rows[failed], verdicts["shortfall"][failed], job.misses)
            rest.append(rows[~failed][_MOST_SPLIT:])
            rows = sets.split(rows[~failed][:_MOST_SPLIT], from_base=from_base)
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
            binds, own = self.metric and self._screen.demand(self.metric, need / relaxed.optimism), rows[needs == need]
            found = self._bases.best(own, sets=True) if relaxed.task.base_regions else self._screen.screen(own).verdicts
            found["goal"] = relaxed.first_sample.owners[found["goal"]] if relaxed.task.goals else NO_GOAL
            outscored = (found["reason"] == Reason.REQUIRE) & bool(binds)
            found["reason"][outscored], found["goal"][outscored] = Reason.OUTSCORED, NO_GOAL
            verdicts[needs == need] = found
        return verdicts

    def _needs(self, rows: Array, job: Job) -> Array:
        """The value of the ranked metric that each row must reach; that can depend on its sums or its layout."""
        needs, ranking, cutoff = np.zeros(len(rows)), self._problem.ranking, job.cutoff
        if self.metric is None:
            return needs
        place, values = ranking.key_names.index(self.metric), self._sets.relaxed.blank_values(rows)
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
