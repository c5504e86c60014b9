"""Sets of arms. In a set's row, some places hold a stand-in for a group of twins, any of which may take that place."""

import math
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import Problem
from modsearch.metrics.registry import BUILT_IN, SUMS
from modsearch.robot.stand_in import stand_in
from modsearch.tasks.task import Requirement


class Sets:
    """The sets of a problem's `twins`. Their stand-ins are numbered on from its modules.

    No arm of a set does better in the problem than the set's row does in the `relaxed` problem.
    """

    def __init__(self, problem: Problem) -> None:
        self._first, twins = len(problem.modules), problem.twins
        stand_ins = tuple(stand_in([problem.modules[k] for k in group]) for group in twins)
        goals = tuple(replace(goal, require=_relaxed(goal.require)) for goal in problem.task.goals)
        task = replace(problem.task, goals=goals, require=_relaxed(problem.task.require), collisions=False)
        ceilings = {
            name: np.append(most, [most[list(group)].max() for group in twins])
            for name, most in problem.ceilings.items()
        }
        self.relaxed = replace(problem, modules=problem.modules + stand_ins, task=task, twins=(), ceilings=ceilings)
        # Each table ends with an entry for the padding, -1.
        numbers = np.append(np.arange(self._first + len(twins)), -1).astype(np.int16)
        self._counts, self._widened, self._strongest = np.ones(len(numbers), int), numbers.copy(), numbers.copy()
        self._members = np.full((len(numbers), max(map(len, twins), default=1)), -1, np.int16)
        for number, group in enumerate(twins, self._first):
            self._counts[number], self._members[number, : len(group)] = len(group), group
            self._widened[list(group)] = number
            self._strongest[number] = max(group, key=lambda k: sum(j.peak_torque for j in problem.modules[k].joints))

    def sizes(self, rows: Array) -> Array:
        """The arms in each set."""
        return np.asarray(self._counts[rows].prod(axis=1))

    def are_arms(self, rows: Array) -> Array:
        """Which rows are single arms."""
        return np.asarray((rows < self._first).all(axis=1))

    def widest(self, rows: Array) -> Array:
        """The largest set that holds each row."""
        return np.asarray(self._widened[rows])

    def strongest(self, rows: Array) -> Array:
        """An arm of each set that is likely to fail no worse than the others."""
        return np.asarray(self._strongest[rows])

    def split(self, rows: Array, *, from_base: bool) -> Array:
        """The parts of sets, each with its first or its last stand-in replaced by the members."""
        open_places = rows >= self._first
        places = open_places.argmax(axis=1) if from_base else rows.shape[1] - 1 - open_places[:, ::-1].argmax(axis=1)
        members = self._members[rows[np.arange(len(rows)), places]]
        parents, chosen = np.nonzero(members >= 0)
        parts = rows[parents]
        parts[np.arange(len(parts)), places[parents]] = members[parents, chosen]
        return np.asarray(parts)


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
