"""Choosing each arm's base in a region, from coarse to fine.

A cell is a box of places. An arm is first tried in it with virtual joints that let every goal choose its own place.
If it fails even so, the cell is dropped. Otherwise it is tried at one place of the cell, and the cell is split.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import Problem
from modsearch.geometry.triangles import triangles
from modsearch.kernels.protocol import VERDICT, Cells, Reason, Screen, Slot, passes
from modsearch.metrics.ranking import earlier_equals
from modsearch.robot.numbering import numbers_in
from modsearch.space.options import MAX_DOF
from modsearch.tasks.base_region import BaseRegion, placed_bases, split_base

# The most cells that are split for one arm at each level; for one that has a place and looks for a better, the least.
_BEAM, _NARROW_BEAM = 32, 4
# m. A set of arms survives if it does in a cell this small.
_COARSE = 0.02
# The levels in which the beam stays wide. It narrows at once where this share of a crowd of cells survives.
_WIDE_LEVELS, _FUTILE = 6, 0.9
# m. The least that one radian of yaw counts for, where it matters at all.
_LEAST_LEVER = 0.05
# The merits of a near miss, and of a cell in which the base stands in an obstacle at every corner.
_MISSED, _BLOCKED = -1.0, -1e9
# Gives a VERDICT on rows in their cells. It may fail those whose ranked metric cannot clearly beat the third array.
Judge = Callable[[Array, Cells, Array], Array]


class _Found(NamedTuple):
    """The numbers of `arms` that pass the screen at these `bases`, with their `merits`."""

    arms: Array
    bases: Array
    merits: Array


class _Batch:
    """Rows, each with the VERDICT at its best base so far, or else that of its nearest miss."""

    def __init__(self, problem: Problem, rows: Array) -> None:
        self.rows, self.heads, self.merits = rows, problem.heads_of(rows), np.full(len(rows), -math.inf)
        self.verdicts = np.full(len(rows), np.array((Reason.NO_POSTURE, 0, 0, math.inf), VERDICT))

    def keep_best(self, found: _Found) -> None:
        firsts = _least(found.arms, -found.merits)
        arms, bases, merits = (part[firsts[found.merits[firsts] > self.merits[found.arms[firsts]]]] for part in found)
        self.verdicts["reason"][arms], self.verdicts["base"][arms], self.merits[arms] = Reason.OPEN, bases, merits

    def keep_misses(self, arms: Array, verdicts: Array) -> None:
        nearer = ~passes(verdicts["reason"]) & (verdicts["shortfall"] < self.verdicts["shortfall"][arms])
        nearer &= self.merits[arms] < 0
        firsts = np.flatnonzero(nearer)[_least(arms[nearer], verdicts["shortfall"][nearer])]
        self.verdicts[arms[firsts]] = verdicts[firsts]


class BaseSearch:
    """`screen` judges rows at single places, and `relaxed` in whole cells; without that no cell is dropped.

    If there is a `first` test, only rows that pass it get so far, and the base of its verdict is tried first.
    """

    def __init__(
        self, problem: Problem, screen: Screen, relaxed: Judge | None, first: Callable[[Array], Array] | None = None
    ) -> None:
        self._problem, self._screen, self._relaxed, self._first = problem, screen, relaxed, first
        self._beam = _BEAM if relaxed else _NARROW_BEAM
        self._yaw_levers = lru_cache(1024)(self._levers)

    def best(self, rows: Array, *, any_base: bool = False, sets: bool = False, levels: int | None = None) -> Array:
        """A VERDICT for each arm at its best base, or at `any_base` that will do. `sets` pass if they may have one.

        It goes through only so many `levels`, if that is given.
        """
        batch, hopeful, problem = _Batch(self._problem, rows), np.ones(len(rows), bool), self._problem
        improves = not (any_base or sets) and (problem.ranking.best is not None or problem.may_miss)
        if self._first:
            first = self._first(rows)
            hopeful, (numbers, places) = passes(first["reason"]), split_base(first["base"])
            batch.verdicts[~hopeful] = first[~hopeful]
            for number in np.unique(numbers[hopeful]).tolist():
                arms = np.flatnonzero(hopeful & (numbers == number))
                merits = self._merits(batch, arms, Cells(number, places[arms], places[arms]), sets=sets)
                batch.keep_best(_Found(*(part[merits >= 0] for part in (arms, first["base"][arms], merits))))
        for number in range(len(problem.task.bases)):
            arms = np.flatnonzero(hopeful & (improves | (batch.merits < 0)))
            for found in islice(self._levels(batch, arms, number, _NARROW_BEAM * improves, sets=sets), levels):
                batch.keep_best(found)
        return batch.verdicts

    def others(self, row: Array) -> Iterator[int]:
        """Bases at which an arm passes the screen: far apart at first, and each level's best first."""
        for number in range(len(self._problem.task.bases)):
            for found in self._levels(_Batch(self._problem, row[None]), np.zeros(1, int), number, self._beam):
                yield from found.bases[np.argsort(-found.merits, kind="stable")].tolist()

    def _levels(self, batch: _Batch, arms: Array, number: int, beam: int, *, sets: bool = False) -> Iterator[_Found]:
        """What each level finds round base pose `number`. Once an arm has a place, its beam narrows to `beam`."""
        problem, region = self._problem, self._region(number)
        steps, placed = np.tile(region.steps, (len(batch.rows), 1)), np.zeros(len(batch.rows), bool)
        levers = [self._yaw_levers(head, number) if region.yaw else (0.0, 0.0) for head in batch.heads]
        steps[:, 3], turned_feet = region.steps[3] * np.reshape(levers, (-1, 2)).T
        coarse = np.maximum(problem.numbering.widths(batch.rows).sum(axis=1), _COARSE)
        high, level = np.tile(region.limits, (len(arms), 1)), 0
        low, narrowed = -high, np.zeros(len(placed), bool)
        while len(arms):
            alive = self._survivors(batch, arms, Cells(number, low, high))
            survivors = np.bincount(arms, alive, len(placed))
            futile = survivors > np.maximum(_FUTILE * np.bincount(arms, minlength=len(placed)), 3 * self._beam)
            arms, low, high = arms[alive], low[alive], high[alive]
            crowded, merits = survivors[arms] > self._beam, np.zeros(len(arms))
            small = (low < high).any(axis=1) & (((high - low) * steps[arms]).max(axis=1) <= coarse[arms])
            # Where only some cells can go on, all goals are tried, to tell which of them come nearest.
            guided = crowded & ~placed[arms]
            for tried, every_goal in [(~(crowded | small), False)] if sets else [(guided, True), (~guided, False)]:
                merits[tried] = self._merits(
                    batch, arms[tried], Cells(number, low[tried], high[tried]), every_goal, sets
                )
            bases = placed_bases(number, region.place_in(low, high))
            yield _Found(*(part[merits >= 0] for part in (arms, bases, merits)))
            placed[arms[merits >= 0]], level = True, level + 1
            most = np.where(placed, beam and max(self._beam >> max(level - _WIDE_LEVELS, 0), beam), self._beam)
            narrowed |= futile & ~placed
            most[narrowed] = np.minimum(most[narrowed], 2 * _NARROW_BEAM)
            # Equal cells are kept in no order of place, so that they stay spread.
            order = np.lexsort((bases * 0x9E3779B97F4A7C1 >> 20, -merits, arms))
            kept = order[earlier_equals(arms[order]) < most[arms[order]]]
            # Where the first joint undoes the yaw, that matters only to an arm that collides, or may yet.
            touching = (placed | (batch.verdicts["reason"] == Reason.COLLISION)) & problem.task.collisions
            steps[:, 3] = np.maximum(steps[:, 3], turned_feet * touching)
            kept = kept[((high - low) * steps[arms])[kept].any(axis=1)]
            arms, low, high = arms[kept], low[kept], high[kept]
            for _ in range(2):
                parents, low, high = region.halved(low, high, steps[arms])
                arms = arms[parents]

    def _survivors(self, batch: _Batch, arms: Array, cells: Cells) -> Array:
        """Which arms may have a place in their cells."""
        rows, alive = batch.rows[arms], np.ones(len(arms), bool)
        tried = (cells.low < cells.high).any(axis=1) & (self._problem.joints_with_virtual(rows) + 4 <= MAX_DOF)
        if self._relaxed and tried.any():
            verdicts = self._relaxed(
                rows[tried], Cells(cells.base, cells.low[tried], cells.high[tried]), batch.merits[arms[tried]]
            )
            # A miss at a single place says more, whatever its size.
            verdicts["shortfall"] += 1
            batch.keep_misses(arms[tried], verdicts)
            alive[tried] = passes(verdicts["reason"])
        return alive

    def _merits(self, batch: _Batch, arms: Array, cells: Cells, every_goal: bool = False, sets: bool = False) -> Array:
        """At one place of each cell: from 0 up for an arm that passes, and else below, the more the farther off."""
        if not len(arms):
            return np.zeros(0)
        task, ranking = self._problem.task, self._problem.ranking
        places = self._region(cells.base).place_in(cells.low, cells.high)
        screened = self._screen.screen(batch.rows[arms], every_goal=every_goal, cells=Cells(cells.base, places, places))
        verdicts, scores = screened.verdicts, screened.values[:, Slot.score]
        verdicts["base"] = placed_bases(cells.base, places)
        merits, passed = _MISSED - verdicts["shortfall"].astype(float), passes(verdicts["reason"])
        if "coverage" in ranking.built_in:
            scores = np.maximum(1 - verdicts["shortfall"][passed], 0)
        elif not ranking.best:
            scores = (verdicts["reason"][passed] == Reason.FEASIBLE) + scores.clip(0, 0.99)
        merits[passed] = scores
        for k in np.flatnonzero(passed).tolist() if task.collisions and task.obstacles and not sets else ():
            if not self._problem.stands_freely(head := batch.heads[arms[k]], int(verdicts["base"][k])):
                corners = np.array(list(product(*map(set, zip(cells.low[k], cells.high[k], strict=True)))))
                partly = any(
                    self._problem.stands_freely(head, base) for base in placed_bases(cells.base, corners).tolist()
                )
                merits[k], verdicts["reason"][k] = _MISSED if partly else _BLOCKED, Reason.COLLISION
        batch.keep_misses(arms, verdicts)
        return np.asarray(merits)

    def _region(self, number: int) -> BaseRegion:
        return self._problem.task.region_of(number) or BaseRegion.at_one_pose()

    def _levers(self, head: tuple[int, ...], number: int) -> tuple[float, float]:
        """m. About how far one radian of yaw moves the goals, or 0 if the first joint can undo it; and the foot."""
        task, pose, foot = self._problem.task, np.eye(4), _LEAST_LEVER
        modules = [self._problem.modules[k] for k in numbers_in(np.array(head))]
        for segment in (module.segments[0] for module in modules):
            for shape in (shape.moved(pose) for body in segment.bodies for shape in body.shapes):
                foot = max(foot, float(np.linalg.norm(triangles(shape)[0][:, :2], axis=1).max(initial=0)))
            pose = pose @ segment.end
        turns = any(j.type == "revolute" and j.upper - j.lower >= 2 * math.pi for j in modules[-1].joints[:1])
        away = [math.dist(goal.targets[0].pose[:3, 3], task.bases[number][:3, 3]) for goal in task.goals]
        return 0.0 if turns and abs(pose[:2, 2:]).max() < 1e-6 else max([_LEAST_LEVER, *away]), foot


def _least(arms: Array, values: Array) -> Array:
    """For each arm among these, the index of its least value."""
    order = np.argsort(values, kind="stable")
    return np.asarray(order[np.unique(arms[order], return_index=True)[1]])
