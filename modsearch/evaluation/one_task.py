"""The screen and the exact checks of one task."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from modsearch import clock
from modsearch.arrays import Array
from modsearch.evaluation.base_search import BaseSearch
from modsearch.evaluation.exact_checks import ExactChecks
from modsearch.evaluation.outcome import NO_GOAL, Finds, Job
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.screens import make_screen
from modsearch.kernels.protocol import SLOTS, Cells, Reason, Screened, passes
from modsearch.metrics.ranking import rounded
from modsearch.metrics.registry import SCREEN_COLUMNS, score_of
from modsearch.tasks.base_region import split_base

if TYPE_CHECKING:
    from modsearch.evaluation.relaxed_screen import RelaxedScreen

# Before a deadline the screen takes rows in parts: at first so many targets, then about so many s.
_FIRST_PART, _PART_TIME = 500, 0.05


class OneTask:
    """For a problem of one task. `relax` gives the relaxed problem of its sets, if that is ever needed."""

    def __init__(self, problem: Problem, relax: Callable[[], Problem]) -> None:
        self.problem, self._relax = problem, relax
        self.screen = make_screen(problem, problem.first_sample.task)
        self.bases = self._base_search() if problem.task.base_regions else None
        self.exact_checks = ExactChecks(problem, self.screen, self.bases)

    @cached_property
    def relaxed(self) -> "RelaxedScreen":
        """What judges sets."""
        from modsearch.evaluation.relaxed_screen import RelaxedScreen

        return RelaxedScreen(self._relax())

    def _base_search(self) -> BaseSearch:
        if self.problem.reference:
            return BaseSearch(self.problem, self.screen, None)
        return BaseSearch(self.problem, self.screen, self.relaxed.in_cells, self.relaxed.skeletons)

    def screened(self, job: Job, deadline: float | None) -> tuple[Array, Finds]:
        """A VERDICT on the first of the job's rows, as far as the `deadline` allows, and the arms that pass.

        One that needs the exact checks is OPEN. If it may miss some of a region, its coverage is the most it can have.
        """
        problem = self.problem
        verdicts, postures, screened = self._screen(job, deadline)
        if problem.is_varied:
            owners = problem.first_sample.owners
            verdicts["goal"] = np.where(verdicts["reason"] == Reason.OUTSCORED, NO_GOAL, owners[verdicts["goal"]])
        passed = np.flatnonzero(passes(verdicts["reason"]))
        finds = problem.blank_finds(job.rows[passed])._replace(bases=verdicts["base"][passed])
        if not problem.is_varied:
            finds = finds._replace(postures=postures)
        if not problem.may_miss:
            finds.values[:, problem.ranking.columns_of(SCREEN_COLUMNS)] = rounded(screened)
        done = (verdicts["reason"][passed] == Reason.FEASIBLE) & self.exact_checks.needs_nothing_more(finds)
        if problem.may_miss and not problem.task.chooses_base:
            # The screen counts in float32.
            most = np.minimum(1.0 + 1e-6 - verdicts["shortfall"][passed].astype(float), 1)
            finds.values[:, problem.ranking.column("coverage")] = most
        verdicts["reason"][passed] = np.where(done, Reason.FEASIBLE, Reason.OPEN)
        return verdicts, finds

    def slices(self, rows: Array) -> Iterator[Array]:
        """The rows in parts, each of which the caller is done with in a moment."""
        done, size = 0, max(_FIRST_PART // max(self.problem.first_sample.task.target_count, 1), 1)
        size = 1 if self.bases else size
        while done < len(rows):
            start = clock.now()
            yield rows[done : done + size]
            done += size
            size = max(int(size * min(_PART_TIME / max(clock.now() - start, 1e-6), 4)), 1)

    def _screen(self, job: Job, deadline: float | None) -> Screened:
        to_beat, coverage = self._score_to_beat(job.cutoff), self._coverage_to_beat(job.cutoff)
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
