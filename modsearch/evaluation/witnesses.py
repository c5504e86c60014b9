"""The poses of a region or an uncertainty at which an arm does worst, kept so that Pinocchio can confirm them.

A row is the number of a goal, a world pose (16 numbers) and the posture there. A region's rows begin with the goal's
targets at its worst pose. The rest are where each metric is worst.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.tasks.cases import TargetTree
from modsearch.tasks.task import Task


class Witnessed(NamedTuple):
    """One arm's task, with its witnesses as further targets. A goal's begin with those that a result gives."""

    task: Task
    postures: Array  # (all those targets, n)


def witness_rows(goal: int, poses: Array, postures: Array) -> Array:
    """The rows for poses (k, 4, 4) and their postures (k, n)."""
    return np.column_stack([np.full(len(poses), goal), poses.reshape(-1, 16), postures])


def witnessed(task: Task, postures: Array, witnesses: Array) -> Witnessed:
    """`postures` (all goals' targets, n) belong to a region's centre only if the motion goes through it."""
    goals, parts = [], []
    for number, (goal, span) in enumerate(zip(task.goals, task.target_spans, strict=True)):
        rows = witnesses[witnesses[:, 0] == number]
        targets, q = TargetTree(goal.targets[0], rows[:, 1:17].reshape(-1, 4, 4))[:], rows[:, 17:]
        if goal.region is None:
            targets, q = (*goal.targets, *targets), np.concatenate([postures[span], q])
        elif task.motion:
            targets, q = (*targets, *goal.targets), np.concatenate([q, postures[span]])
        goals.append(replace(goal, targets=targets))
        parts.append(q)
    return Witnessed(replace(task, goals=tuple(goals)), np.concatenate(parts))
