"""From the arms that the search found to results: each is confirmed on its Pinocchio model in float64."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import warn
from modsearch.evaluation.exact_checks import Finisher
from modsearch.evaluation.outcome import Finds
from modsearch.evaluation.problem import Problem
from modsearch.metrics.custom import BUILT_IN
from modsearch.metrics.ranking import COLUMNS, KERNEL_COLUMNS
from modsearch.reference.statics import Measured, at_worst, measure_task
from modsearch.results.result import GoalResult, Result, Trajectory
from modsearch.robot.assembly import Assembly

# Postures measured in one go, which bounds the memory.
_BATCH = 20_000


def confirmed_results(problem: Problem, finds: Finds) -> list[Result]:
    """The results for sorted `finds`, ranked from 1. One that does not hold is left out with a warning."""
    assemblies = [problem.assembly(row) for row in finds.rows.tolist()]
    groups = defaultdict(list)
    for arm, (assembly, base) in enumerate(zip(assemblies, finds.bases.tolist(), strict=True)):
        groups[base, *[joint.type for joint in assembly.chain.joints]].append(arm)
    confirmed: dict[int, tuple[Any, ...]] = {}
    finisher, size = Finisher(problem, None), _BATCH // (finds.postures.shape[1] + 1) + 1
    for group in groups.values():
        for arms in (group[start : start + size] for start in range(0, len(group), size)):
            found = _confirm(problem, finisher, [assemblies[arm] for arm in arms], finds.take(np.array(arms)))
            confirmed.update(zip(arms, found, strict=True))
    results: list[Result] = []
    for arm, assembly in enumerate(assemblies):
        holds, metrics, goals = confirmed[arm]
        if not holds:
            warn(f"the assembly {','.join(assembly.module_ids)} failed its confirmation and is not listed")
            continue
        motion = finds.motions[arm]
        trajectory = None if motion is None else Trajectory(motion[:, 0], motion[:, 1:])
        base = problem.task.bases[finds.bases[arm]]
        results.append(Result(assembly, base, metrics, goals, None, len(results) + 1, trajectory))
    return results


def _confirm(
    problem: Problem, finisher: Finisher, assemblies: list[Assembly], finds: Finds
) -> Iterator[tuple[Any, ...]]:
    """For arms with one base pose and the same types of joint: whether each holds, its metrics and its goals."""
    task, base = problem.task, int(finds.bases[0])
    postures = finds.postures[:, :, : assemblies[0].dof]
    measured = measure_task([assembly.chain for assembly in assemblies], task.bases[base], task, postures)
    holds = np.ones(len(assemblies), bool)
    for at_goal in measured:
        holds &= (at_goal.reached & at_goal.in_range & at_goal.held).all(axis=1)
    if task.collisions:
        holds &= [all(map(finisher.scene(a, base).free, q)) for a, q in zip(assemblies, postures, strict=True)]
    columns = metric_columns(problem, finds.figures, measured)
    metrics = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    by_goal = [
        goal_results(goal.name, at_goal, postures[:, span])
        for goal, at_goal, span in zip(task.goals, measured, task.target_spans, strict=True)
    ]
    goals = zip(*by_goal, strict=True) if by_goal else [()] * len(assemblies)
    return zip(holds.tolist(), metrics, goals, strict=True)


def metric_columns(problem: Problem, figures: Array, measured: list[Measured]) -> dict[str, list[float]]:
    """Each known metric for each arm: those of the postures from `measured`, the rest from `figures`."""
    columns = {"dof": figures[:, COLUMNS.index("dof")].astype(int)}
    for name in (*BUILT_IN, *problem.ranking.columns[len(COLUMNS) :]):
        values = figures[:, problem.ranking.columns.index(name)]
        if name not in COLUMNS[KERNEL_COLUMNS]:
            columns = columns if np.isnan(values).all() else {**columns, name: columns.get(name, values)}
        elif measured and all(name in at_goal.metrics for at_goal in measured):
            values = at_worst(name, np.concatenate([at_goal.metrics[name] for at_goal in measured], axis=1))
            ranked = figures[:, COLUMNS.index(name)]
            # The figure that was ranked is reported where Pinocchio bears it out, so that ties stay ties.
            columns[name] = np.maximum(np.where(np.isclose(ranked, values, 1e-8, 0.0), ranked, values), 0.0)
    return {name: values.tolist() for name, values in columns.items()}


def goal_results(name: str, measured: Measured, postures: Array) -> list[GoalResult]:
    """Each arm at one goal; `postures` are (arms, targets, n)."""
    worst = np.arange(len(postures)), measured.metrics["force"].argmin(axis=1)
    paths = postures if postures.shape[1] > 1 else [None] * len(postures)
    return [
        GoalResult(name, q, torque, None, path)
        for q, torque, path in zip(postures[worst], measured.working[worst], paths, strict=True)
    ]
