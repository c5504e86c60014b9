"""Sets of arms. In a set's row, some places hold a stand-in for a group of twins, or several members of a range."""

import math
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import AdjustedTask, Problem
from modsearch.metrics.ranking import Ranking
from modsearch.metrics.registry import BUILT_IN, SUMS
from modsearch.robot.numbering import narrowed, numbers_in, renumbered
from modsearch.robot.stand_in import stand_in
from modsearch.tasks.task import Requirement

# An interval with up to so many members is split into them at once.
_FEW_MEMBERS = 3


class Sets:
    """The sets of a problem's `twins` and ranges. The twins' stand-ins are numbered on from its modules.

    No arm of a set does better in the problem than the set's row does in the `relaxed` problem.
    """

    def __init__(self, problem: Problem) -> None:
        self._first, twins = len(problem.modules), problem.twins
        first, *others = map(_with_stand_ins, problem.each)
        ceilings = {
            name: np.append(most, [most[list(group)].max() for group in twins])
            for name, most in problem.ceilings.items()
        }
        self.relaxed = replace(problem, **first._asdict(), others=tuple(others), twins=(), ceilings=ceilings)
        self._numbering = self.relaxed.numbering
        # Each table ends with an entry for the padding, -1.
        numbers = np.append(np.arange(self._first + len(twins)), -1).astype(np.int16)
        self._counts, self._widened, self._strongest = np.ones(len(numbers)), numbers.copy(), numbers.copy()
        self._members = np.full((len(numbers), max(map(len, twins), default=1)), -1, np.int16)
        for number, group in enumerate(twins, self._first):
            self._counts[number], self._members[number, : len(group)] = len(group), group
            self._widened[list(group)] = number
            self._strongest[number] = max(group, key=lambda k: sum(j.peak_torque for j in problem.modules[k].joints))

    def sizes(self, rows: Array) -> Array:
        """The arms in each set, as floats; see `whole`."""
        return np.asarray((self._counts[numbers_in(rows)] * self._members_of_ranges(rows)).prod(axis=1))

    def are_arms(self, rows: Array) -> Array:
        """Which rows are single arms."""
        return np.asarray(((numbers_in(rows) < self._first) & (self._members_of_ranges(rows) == 1)).all(axis=1))

    def widest(self, rows: Array) -> Array:
        """Each row with every twin's stand-in in its place."""
        return renumbered(rows, self._widened)

    def strongest(self, rows: Array) -> Array:
        """An arm of each set that is likely to fail no worse than the others."""
        return self._numbering.middle_members(renumbered(rows, self._strongest))

    def split(self, rows: Array, *, from_base: bool) -> Array:
        """The parts of sets. The first or the last stand-in gives way to its twins; if none, an interval is halved."""
        open_places = numbers_in(rows) >= self._first
        if self._numbering.has_ranges and not (twinned := open_places.any(axis=1)).all():
            return np.concatenate([self.split(rows[twinned], from_base=from_base), self._halved(rows[~twinned])])
        places = open_places.argmax(axis=1) if from_base else rows.shape[1] - 1 - open_places[:, ::-1].argmax(axis=1)
        members = self._members[rows[np.arange(len(rows)), places]]
        parents, chosen = np.nonzero(members >= 0)
        return _with_entries(rows[parents], places[parents], members[parents, chosen])

    def _halved(self, rows: Array) -> Array:
        first, count = self._numbering.spans(rows)
        places = (self._numbering.widths(rows) + 1e-12 * count).argmax(axis=1)
        numbers, first, count = (table[np.arange(len(rows)), places] for table in (numbers_in(rows), first, count))
        parts = np.where(count <= _FEW_MEMBERS, count, 2)
        parents, part = np.nonzero(np.arange(_FEW_MEMBERS) < parts[:, None])
        start, stop = (count[parents] * k // parts[parents] for k in (part, part + 1))
        entries = narrowed(numbers[parents], first[parents] + start, stop - start)
        return _with_entries(rows[parents].astype(np.int64), places[parents], entries)

    def _members_of_ranges(self, rows: Array) -> Array | int:
        return self._numbering.spans(rows)[1] if self._numbering.has_ranges else 1


def deciding_metric(ranking: Ranking) -> str | None:
    """The ranked metric of posture, if a set that falls short in it cannot be listed."""
    others = [name for name in ranking.names if not ranking.is_sum(name)]
    decides = others == [ranking.best] if ranking.pareto else ranking.names[0] == ranking.best
    return ranking.best if ranking.best and decides and BUILT_IN[ranking.best].relaxes else None


def _with_stand_ins(problem: Problem) -> AdjustedTask:
    named = {name for module in problem.modules for _, name in module.may_touch}
    stand_ins = tuple(stand_in([problem.modules[k] for k in group], named) for group in problem.twins)
    goals = tuple(replace(goal, require=_relaxed(goal.require)) for goal in problem.task.goals)
    # Twins are few, but a collision that no length or base avoids must not be found for each of them in turn.
    collisions = problem.task.collisions and problem.is_continuous
    task = replace(problem.task, goals=goals, require=_relaxed(problem.task.require), collisions=collisions)
    return AdjustedTask(task, problem.modules + stand_ins, problem.members)


def _with_entries(rows: Array, places: Array, entries: Array) -> Array:
    rows[np.arange(len(rows)), places] = entries
    return rows


def _relaxed(requirements: tuple[Requirement, ...]) -> tuple[Requirement, ...]:
    """The limits that a stand-in keeps whenever a member does."""
    kept = []
    for requirement in requirements:
        if requirement.metric == "coverage" or (requirement.metric in SUMS and BUILT_IN[requirement.metric].whole):
            kept.append(requirement)
        elif requirement.metric in SUMS:
            kept.append(replace(requirement, low=-math.inf))
        elif BUILT_IN[requirement.metric].relaxes:
            kept.append(replace(requirement, high=math.inf))
    return tuple(kept)
