"""The screen of one task's relaxed problem, which judges sets of arms, and cells of bases."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.base_search import BaseSearch
from modsearch.evaluation.motion_bounds import motion_bounds
from modsearch.evaluation.outcome import NO_GOAL
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.screens import make_screen
from modsearch.evaluation.sets import deciding_metric
from modsearch.evaluation.skeletons import skeleton_test
from modsearch.kernels.protocol import VERDICT, Cells, Reason, Screen
from modsearch.kernels.screen import CompiledScreen
from modsearch.metrics.noise import significant
from modsearch.tasks.task import Requirement

# A base is moved only where the ranked metric can grow by this factor.
_WORTH_MOVING = 1.003
# A heavier twin can be a counterweight, so an arm may take only this share of the time of its set.
_AGAINST_TWINS = 0.95


class RelaxedScreen:
    """It serves one thread at a time."""

    def __init__(self, relaxed: Problem) -> None:
        self._relaxed, self._metric = relaxed, deciding_metric(relaxed.ranking)

    @cached_property
    def _screen(self) -> CompiledScreen:
        relaxed = self._relaxed
        task = relaxed.first_sample.task
        if self._metric:
            task = replace(task, require=(*task.require, Requirement(self._metric, low=1e-30)))
        return CompiledScreen(
            relaxed.modules, task, relaxed.rule, best=None, joints=relaxed.joints, arms=relaxed.size, seed=relaxed.seed,
            verdicts_only=True, lookup=relaxed.numbering.module if relaxed.numbering.has_ranges else None,
        )  # fmt: skip

    @cached_property
    def skeletons(self) -> Callable[[Array], Array] | None:
        """The first test of a search for bases, of arms or of sets."""
        return skeleton_test(self._relaxed)

    @cached_property
    def _bases(self) -> BaseSearch:
        return BaseSearch(self._relaxed, self._screen, self._as_demanded, self.skeletons)

    def _as_demanded(self, rows: Array, cells: Cells, _: Array) -> Array:
        return self._screen.screen(rows, cells=cells).verdicts

    def in_cells(self, rows: Array, cells: Cells, scores: Array) -> Array:
        """A VERDICT on each arm, whose goals may each choose a place in its cell to beat its score so far."""
        if not self._metric or "coverage" in self._relaxed.ranking.built_in:
            return self._as_demanded(rows, cells, scores)
        verdicts, needs = np.zeros(len(rows), VERDICT), significant(np.maximum(scores, 0) * _WORTH_MOVING)
        for need in np.unique(needs):
            self._screen.demand(self._metric, need)
            own = needs == need
            verdicts[own] = self._screen.screen(rows[own], cells=Cells(cells.base, cells.low[own], cells.high[own]))[0]
        return verdicts

    @cached_property
    def _timing_screen(self) -> Screen:
        """Its postures are true ones, unlike those of a screen for verdicts."""
        return make_screen(self._relaxed, self._relaxed.first_sample.task)

    def least_times(self, rows: Array, to_beat: float) -> Array:
        """A cycle time (s) that no arm of each set of twins beats. One above `to_beat` need not be the highest."""
        return _AGAINST_TWINS * motion_bounds(self._relaxed, self._timing_screen, rows, to_beat / _AGAINST_TWINS)[:, 0]

    def judge(self, rows: Array, need: float) -> Array:
        """A VERDICT on each set, or arm. One that cannot reach this `need` of the ranked metric is OUTSCORED."""
        relaxed = self._relaxed
        binds = self._metric and self._screen.demand(self._metric, need / relaxed.optimism)
        found = self._bases.best(rows, sets=True) if relaxed.task.base_regions else self._screen.screen(rows).verdicts
        found["goal"] = relaxed.first_sample.owners[found["goal"]] if relaxed.task.goals else NO_GOAL
        outscored = (found["reason"] == Reason.REQUIRE) & bool(binds)
        found["reason"][outscored], found["goal"][outscored] = Reason.OUTSCORED, NO_GOAL
        return found
