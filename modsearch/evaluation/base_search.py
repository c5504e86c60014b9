"""Choosing each arm's base in a region, from coarse to fine.

A cell is a box of places. An arm is first tried in it with virtual joints that let every goal choose its own place.
If it fails even so, the cell is dropped. Otherwise it is tried at one place of the cell, and the cell is split.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import Problem
from modsearch.kernels.protocol import VERDICT, Cells, Reason, Screen, Slot, passes
from modsearch.robot.numbering import numbers_in
from modsearch.space.options import MAX_DOF
from modsearch.tasks.base_region import BaseRegion, placed_bases

# The most cells that are split for one arm at each level; for one that has a place and looks for a better, the least.
_BEAM, _NARROW_BEAM = 24, 4
# m. A set of arms survives if it does in a cell this small.
_COARSE = 0.02
# m. What a turn of the base moves if the first joint can undo it: only the base's own shapes.
_FOOT = 0.05
_BLOCKED = -1e9
Judge = Callable[[Array, Cells], Array]


class Found(NamedTuple):
    """The numbers of `arms` that pass the screen at these `bases`, with their `merits`."""

    arms: Array
    bases: Array
    merits: Array


class BaseSearch:
    """`relaxed` judges rows in whole cells; without it no cell is dropped. `screen` judges them at single places."""

    def __init__(self, problem: Problem, screen: Screen, relaxed: Judge | None) -> None:
        self._problem, self._screen, self._relaxed = problem, screen, relaxed
        self._stands_freely = lru_cache(16_384)(problem.mounted_freely)
        self._yaw_lever = lru_cache(1024)(self._lever)

    def best(self, rows: Array, *, sets: bool = False) -> Array:
        """A VERDICT for each arm at its best base. `sets` get just one on whether they may have any."""
        verdicts, merits = _no_verdicts(len(rows)), np.full(len(rows), -math.inf)
        improves = self._problem.ranking.best is not None or self._problem.may_miss
        for number in range(len(self._problem.task.bases)):
            arms = np.flatnonzero((improves and not sets) | (merits == -math.inf))
            for found in self._levels(rows, arms, number, verdicts, goes_on=improves and not sets, sets=sets):
                order = np.lexsort((-found.merits, found.arms))
                firsts = order[np.unique(found.arms[order], return_index=True)[1]]
                better = firsts[found.merits[firsts] > merits[found.arms[firsts]]]
                verdicts["base"][found.arms[better]], merits[found.arms[better]] = (part[better] for part in found[1:])
                verdicts["reason"][found.arms] = Reason.OPEN
        return verdicts

    def others(self, row: Array) -> Iterator[int]:
        """Bases at which an arm passes the screen: far apart at first, and each level's best first."""
        for number in range(len(self._problem.task.bases)):
            for found in self._levels(row[None], np.zeros(1, int), number, _no_verdicts(1), goes_on=True, wide=True):
                yield from found.bases[np.argsort(-found.merits, kind="stable")].tolist()

    def _levels(
        self, rows: Array, arms: Array, number: int, faults: Array, *, goes_on: bool, sets: bool = False,
        wide: bool = False,
    ) -> Iterator[Found]:  # fmt: skip
        """What each level finds round base pose `number`. `faults` keeps each arm's nearest miss."""
        region = self._problem.task.region_of(number) or BaseRegion.at_one_pose()
        heads, placed = self._problem.heads_of(rows), np.zeros(len(rows), bool)
        steps = np.tile(region.steps, (len(rows), 1))
        steps[:, 3] *= [self._yaw_lever(head, number) for head in heads] if region.yaw else 0.0
        enough = np.maximum(self._problem.numbering.widths(rows).sum(axis=1), _COARSE)
        low, beam = np.tile(-region.limits, (len(arms), 1)), _BEAM if self._relaxed else _NARROW_BEAM
        high, level = -low, 0
        while len(arms):
            if self._relaxed and (wide_open := self._may_relax(rows[arms]) & (low < high).any(axis=1)).any():
                verdicts = self._relaxed(rows[arms[wide_open]], Cells(number, low[wide_open], high[wide_open]))
                # The miss is at least that near, but a single place's says more.
                _keep_nearest(faults, arms[wide_open], verdicts, 1.0)
                wide_open[wide_open] = ~passes(verdicts["reason"])
                arms, low, high = arms[~wide_open], low[~wide_open], high[~wide_open]
            crowded, places = np.bincount(arms, minlength=len(rows))[arms] > beam, region.place_in(low, high)
            sizes, bases = ((high - low) * steps[arms]).max(axis=1, initial=0), placed_bases(number, places)
            if sets:
                merits = np.where(crowded | ((sizes > 0) & (sizes <= enough[arms])), 0.0, -1.0)
                tried = merits < 0
                merits[tried] = self._merits(rows, arms[tried], number, places[tried], faults, every_goal=False)
            else:
                merits = np.zeros(len(arms))
                for tried, every_goal in ((crowded & ~placed[arms], True), (~crowded | placed[arms], False)):
                    merits[tried] = self._merits(rows, arms[tried], number, places[tried], faults, every_goal)
                self._mind_obstacles(heads, arms, Cells(number, low, high), bases, merits, faults)
            passed = merits >= 0
            yield Found(arms[passed], bases[passed], merits[passed])
            placed[arms[passed]], level = True, level + 1
            # Equal cells are kept in no order of place, so that they stay spread.
            order = np.lexsort((bases * 0x9E3779B97F4A7C1 >> 20, -merits, arms))
            most = np.where(placed & (not wide), max(beam >> max(level - 3, 0), _NARROW_BEAM) * goes_on, beam)
            kept = order[np.arange(len(order)) - np.searchsorted(arms[order], arms[order]) < most[arms[order]]]
            kept = kept[(low[kept] < high[kept]).any(axis=1)]
            arms, low, high = arms[kept], low[kept], high[kept]
            for _ in range(2):
                parents, low, high = region.halved(low, high, steps[arms])
                arms = arms[parents]

    def _merits(self, rows: Array, arms: Array, number: int, places: Array, faults: Array, every_goal: bool) -> Array:
        """At single places: from 0 up for an arm that passes, and else below, by how far it is from that."""
        if not len(arms):
            return np.zeros(0)
        cells = Cells(number, places, places)
        verdicts, _, values = self._screen.screen(rows[arms], every_goal=every_goal, cells=cells)
        verdicts["base"] = placed_bases(number, places)
        _keep_nearest(faults, arms, verdicts, 0.0)
        merits, passed = -1.0 - verdicts["shortfall"], passes(verdicts["reason"])
        if "coverage" in self._problem.ranking.built_in:
            merits[passed] = np.maximum(1 - verdicts["shortfall"][passed], 0)
        elif self._problem.ranking.best:
            merits[passed] = values[:, Slot.score]
        else:
            merits[passed] = (verdicts["reason"][passed] == Reason.FEASIBLE) + values[:, Slot.score].clip(0, 0.99)
        return np.asarray(merits, float)

    def _mind_obstacles(
        self, heads: list[tuple[int, ...]], arms: Array, cells: Cells, bases: Array, merits: Array, faults: Array
    ) -> None:
        """Take back the places at which the part that is fixed to the world stands in an obstacle."""
        task = self._problem.task
        for k in np.flatnonzero(merits >= 0).tolist() if task.collisions and task.obstacles else ():
            if not self._stands_freely(head := heads[arms[k]], int(bases[k])):
                corners = np.array(list(product(*map(set, zip(cells.low[k], cells.high[k], strict=True)))))
                partly = any(self._stands_freely(head, base) for base in placed_bases(cells.base, corners).tolist())
                merits[k] = -1.0 if partly else _BLOCKED
                _keep_nearest(faults, arms[[k]], np.array([(Reason.COLLISION, bases[k], 0, 0.01)], VERDICT), 0.0)

    def _may_relax(self, rows: Array) -> Array:
        return np.asarray(self._problem.joints_with_virtual(rows) + 4 <= MAX_DOF)

    def _lever(self, head: tuple[int, ...], number: int) -> float:
        """m. About how far one radian of yaw moves what matters."""
        task, pose = self._problem.task, np.eye(4)
        modules = [self._problem.modules[k] for k in numbers_in(np.array(head))]
        for module in modules:
            pose = pose @ module.segments[0].end
        turns = any(j.type == "revolute" and j.upper - j.lower >= 2 * math.pi for j in modules[-1].joints[:1])
        if turns and abs(pose[:2, 2:]).max() < 1e-6:
            return _FOOT
        return max([_FOOT, *(math.dist(goal.targets[0].pose[:3, 3], task.bases[number][:3, 3]) for goal in task.goals)])


def _no_verdicts(count: int) -> Array:
    return np.full(count, np.array((Reason.NO_POSTURE, 0, 0, math.inf), VERDICT))


def _keep_nearest(faults: Array, arms: Array, verdicts: Array, handicap: float) -> None:
    """For each arm that has not passed, keep the failing verdict of least shortfall."""
    verdicts = verdicts.copy()
    verdicts["shortfall"] += handicap
    nearer = (
        ~passes(verdicts["reason"])
        & ~passes(faults["reason"][arms])
        & (verdicts["shortfall"] < faults["shortfall"][arms])
    )
    order = np.flatnonzero(nearer)[np.argsort(verdicts["shortfall"][nearer], kind="stable")]
    firsts = order[np.unique(arms[order], return_index=True)[1]]
    faults[arms[firsts]] = verdicts[firsts]
