"""The arms of a kit, each with all that confirms it and apart from the search that found it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modsearch.evaluation.outcome import Finds
from modsearch.evaluation.problem import AdjustedTask, Problem
from modsearch.robot.assembly import Assembly
from modsearch.robot.owned import Owned, cost_to_buy, pieces_for
from modsearch.tasks.task import Task


class Arm(NamedTuple):
    """One feasible arm, as the only `finds` of a `problem` that has just its modules."""

    problem: Problem
    finds: Finds

    @classmethod
    def of(cls, problem: Problem, finds: Finds) -> "Arm":
        """The first of the `finds` of any problem."""
        row = finds.rows[0]
        entries, numbers = np.unique(row[row >= 0], return_inverse=True)
        first, *others = (
            AdjustedTask(each.task, tuple(map(each.numbering.module, entries.tolist())), {}) for each in problem.each
        )
        plain = problem.ranking, problem.rule, problem.database_name, problem.joints
        alone = Problem(first.task, first.modules, *plain, seed=problem.seed, others=tuple(others))
        rows = np.append(numbers, -1).astype(np.int16)[None]
        return cls(alone, alone.in_all([each._replace(rows=rows) for each in finds.take(np.zeros(1, int)).each]))

    def for_task(self, task: Task) -> "Arm | None":
        """The arm in a task that differs only in what it owns and may spend; None if it costs too much there."""
        problem, values = replace(self.problem, task=task), self.finds.values.copy()
        sums = problem.blank_values(self.finds.rows)
        values[:, problem.ranking.sum_columns] = sums[:, problem.ranking.sum_columns]
        return Arm(problem, self.finds._replace(values=values)) if problem.meets_requirements(sums)[0] else None

    @property
    def assembly(self) -> Assembly:
        """With the overrides of its first task."""
        return self.problem.assembly(self.finds.rows[0])

    def in_job(self, job: int) -> "Arm":
        """The same arm in one of several tasks."""
        return Arm(self.problem.each[job], self.finds.each[job])


def kit_cost(arms: Mapping[int, Arm], owned: Owned) -> float:
    """Of what must be bought to build each of these arms in turn."""
    return cost_to_buy(pieces_for(arm.assembly for arm in arms.values()), owned)
