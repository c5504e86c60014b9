"""Upper bounds on force and stiffness from the first joint, whose lever to each goal the base fixes.

With the lever r, force ≤ τ / r and stiffness ≤ k / r². See docs/bounds.md.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import Problem
from modsearch.kernels.model.target_packing import enclosure
from modsearch.metrics.registry import SCORE
from modsearch.robot.numbering import numbers_in
from modsearch.robot.parts import Joint
from modsearch.robot.stand_in import drift_of
from modsearch.tasks.task import Goal, Task

METRICS = ("force", "stiffness", "force_along", "stiffness_along")
_MOST_HEADS, _TARGETS_PER_GOAL, _PLACES = 2000, 12, 64
_ROUNDING = 1 + 1e-6


def find_ceilings(problem: Problem, heads: Iterable[Sequence[int]]) -> dict[str, Array]:
    """For each of METRICS that is ranked or required, its most (modules,) in an arm whose first joint is that module.

    `heads` are the beginnings of the arms, each up to its first joint. The entry `require` is 1 where that joint
    can meet the requirements, 0 where it cannot, and -1 for a module that is never the first joint.
    """
    task = problem.first_sample.task
    limits = [requirement for goal in task.goals for requirement in (*task.require, *goal.require)]
    names = [name for name in METRICS if name in {*problem.ranking.names, *(limit.metric for limit in limits)}]
    heads = list(islice(heads, _MOST_HEADS + 1 if names else 0))
    if not 0 < len(heads) <= _MOST_HEADS or not (goals := [g for g in task.goals if not getattr(g, "share", 0)]):
        return {}
    lows = [[max([0, *(r.low for r in (*task.require, *g.require) if r.metric == n)]) for n in names] for g in goals]
    probes = _probes(goals)
    most, allowed = np.zeros((len(problem.modules), len(names))), np.full(len(problem.modules), -1.0)
    for head in heads:
        if not problem.modules[head[-1]].dof:
            continue
        pose, allowed[head[-1]] = np.eye(4), max(allowed[head[-1]], 0)
        for number in head:
            pose = pose @ problem.modules[number].segments[0].end
        drift = sum(drift_of(problem.modules[number]) for number in head)
        for base, play, yaw in task.covering_bases(_PLACES):
            # A turn about another axis than the joint's changes its levers without limit.
            moved = drift + play if not yaw or abs(pose[:2, 2:]).max() < 1e-9 else math.inf
            values = _at_probes(task, problem.modules[head[-1]].joints[0], base @ pose, probes, names, moved)
            if (values >= np.array(lows)[probes[:, 0].astype(int)]).all():
                most[head[-1]], allowed[head[-1]] = np.maximum(most[head[-1]], values.min(axis=0)), 1
    return dict(zip(names, most.T, strict=True)) | {"require": allowed}


def lowest_ceilings(by_task: Iterable[dict[str, Array]]) -> dict[str, Array]:
    """Those of an arm that must do several tasks."""
    lowest: dict[str, Array] = {}
    for name, most in (item for ceilings in by_task for item in ceilings.items()):
        lowest[name] = np.minimum(lowest.get(name, most), most)
    return lowest


def hopes_of(problem: Problem, rows: Array) -> Array:
    """A table of values with the sums, and the ceilings of the ranked metrics. Nothing else is known."""
    values, ranking = problem.blank_values(rows), problem.ranking
    if ranked := [name for name in ranking.names if name in problem.ceilings]:
        joints = problem.dofs(rows) > 0
        firsts = numbers_in(rows)[np.arange(len(rows)), joints.argmax(axis=1)]
        for name in ranked:
            most = np.where(joints.any(axis=1), problem.ceilings[name][firsts], math.inf)
            for column in (name, SCORE) if name == ranking.best else (name,):
                values[:, ranking.column(column)] = np.where(most < 1e7, most, math.nan)
    return values


def _probes(goals: Sequence[Goal]) -> Array:
    """Rows of a goal's number, a position, its tolerance, and the goal's world direction or zeros."""
    rows = []
    for number, goal in enumerate(goals):
        fixed = goal.direction is not None and goal.frame == "world"
        direction = goal.direction / np.linalg.norm(goal.direction) if fixed else np.zeros(3)  # type: ignore[arg-type,operator]
        for k in set(np.linspace(0, len(goal.targets) - 1, _TARGETS_PER_GOAL).astype(int)):
            rows.append([number, *goal.targets[k].pose[:3, 3], enclosure(goal.targets[k])[0], *direction])
    return np.array(rows)


def _at_probes(task: Task, joint: Joint, pose: Array, probes: Array, names: Sequence[str], moved: float) -> Array:
    """The most (probes, names) that a joint allows within `moved` (m) of this world `pose`."""
    axis, slides = pose[:3, 2], joint.type == "prismatic"
    columns = np.tile(axis, (len(probes), 1)) if slides else np.cross(axis, probes[:, 1:4] - pose[:3, 3])
    play = 0.0 if slides and moved < math.inf else probes[:, 4] + moved
    longest = np.maximum(np.linalg.norm(columns, axis=1) - play, 0.0)
    along = np.maximum(np.abs((columns * probes[:, 5:]).sum(axis=1)) - play, 0.0)
    (torque,), stiffness = task.torque_limits([joint]), joint.stiffness or math.inf
    # Where gravity loads the joint, it can help in one direction with as much again.
    loaded = np.linalg.norm(axis @ task.gravity if slides else np.cross(axis, task.gravity)) > 1e-9
    formulas = {
        "force": (torque, longest),
        "force_along": (torque * (1 + loaded), along),
        "stiffness": (stiffness, longest**2),
        "stiffness_along": (stiffness, along**2),
    }
    return np.stack([formulas[name][0] * _ROUNDING / (formulas[name][1] + 1e-30) for name in names], axis=1)
