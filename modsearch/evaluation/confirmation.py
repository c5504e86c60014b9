"""The last check of an arm that is to be listed: all that the task asks, on its Pinocchio model and with coal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.explanations import unmet
from modsearch.evaluation.outcome import NO_GOAL, Fault, Finds
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.witnesses import witnessed
from modsearch.kernels.protocol import Reason
from modsearch.metrics.registry import BUILT_IN, ON_REQUEST, POSTURE_METRICS
from modsearch.reference.contacts import free_samples
from modsearch.reference.statics import GoalStatics, at_worst, measure_task
from modsearch.reference.trajectory import trajectory_fault
from modsearch.results.jobs import for_all_jobs
from modsearch.results.result import GoalResult, Result, Trajectory
from modsearch.robot.assembly import Assembly
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Goal

# Postures measured in one go, which bounds the memory.
_BATCH = 20_000
_ROUNDING = 1e-6
# The most goals for which all metrics are given, whether they were asked for or not.
_FEW_GOALS = 100


def confirm(problem: Problem, finds: Finds, *, all_metrics: bool = False) -> list[Result | Fault]:
    """For each of `finds`, its result without a rank, or what does not hold."""
    if problem.others:
        by_task = [confirm(*pair, all_metrics=all_metrics) for pair in zip(problem.each, finds.each, strict=True)]
        return [_in_all_tasks(problem, results) for results in zip(*by_task, strict=True)]
    assemblies = [problem.assembly(row) for row in finds.rows.tolist()]
    # Of a region, the witnesses hold the worst poses only for the metrics that the search worked out.
    all_metrics &= len(problem.task.goals) <= _FEW_GOALS and not problem.is_varied
    asked = ON_REQUEST if all_metrics else problem.ranking.built_in
    confirmed: dict[int, Result | Fault] = {}
    for arms in alike_groups(problem, assemblies, finds):
        results = _confirm_alike(problem, [assemblies[arm] for arm in arms], finds.take(np.array(arms)), asked)
        confirmed.update(zip(arms, results, strict=True))
    return [confirmed[arm] for arm in range(len(assemblies))]


def _in_all_tasks(problem: Problem, results: Sequence[Result | Fault]) -> Result | Fault:
    for task, result in zip(problem.tasks, results, strict=True):
        if isinstance(result, Fault):
            return result._replace(detail=f"in {task.name}, {result.detail}")
    return for_all_jobs(problem.tasks, [result for result in results if isinstance(result, Result)], problem.ranking)


def alike_groups(problem: Problem, assemblies: list[Assembly], finds: Finds) -> Iterator[list[int]]:
    """The numbers of arms that can be measured together."""
    groups = defaultdict(list)
    # In the order of their rows, neighbours share most links, which then need not be loaded anew.
    for arm in np.lexsort(finds.rows.T[::-1]).tolist():
        assembly, base = assemblies[arm], int(finds.bases[arm])
        # Each arm has witnesses of its own, so those go one by one.
        alone = arm if problem.is_varied else None
        groups[base, alone, *[joint.type for joint in assembly.chain.joints]].append(arm)
    size = _BATCH // (finds.postures.shape[1] + 1) + 1
    for group in groups.values():
        yield from (group[start : start + size] for start in range(0, len(group), size))


def _confirm_alike(
    problem: Problem, assemblies: list[Assembly], finds: Finds, asked: Sequence[str]
) -> Iterator[Result | Fault]:
    """For arms with one base pose and the same types of joint."""
    task, base = problem.task, int(finds.bases[0])
    pose = task.base_pose(base)
    postures = finds.postures[:, :, : assemblies[0].dof]
    stated, moved = task, postures
    if finds.witnesses[0] is not None:
        task, everywhere = witnessed(task, postures[0], finds.witnesses[0])
        postures = everywhere[None]
    measured = measure_task([assembly.chain for assembly in assemblies], pose, task, postures, asked)
    faults: dict[int, str] = {}
    for goal, at_goal in zip(task.goals, measured, strict=True):
        for arm in np.flatnonzero(~(at_goal.reached & at_goal.in_range & at_goal.held).all(axis=1)).tolist():
            faults[arm] = f"its posture at goal '{goal.name}' misses the goal, or passes a limit or a rating"
    columns = metric_columns(problem, finds.values, measured)
    limited = [(requirement, np.array(columns.get(requirement.metric, []))) for requirement in task.require]
    for goal, at_goal in zip(task.goals, measured, strict=True):
        limited += [(r, at_worst(r.metric, at_goal.metrics[r.metric])) for r in goal.require]
    for requirement, values in limited:
        # Two correct formulas differ in the last digits.
        inside = np.isclose(values, np.clip(values, requirement.low, requirement.high), _ROUNDING, 1e-12)
        for arm in np.flatnonzero(~inside).tolist():
            faults[arm] = str(unmet(replace(task, require=(requirement,)), {requirement.metric: values[arm]}))
    by_goal = [
        goal_results(goal, at_goal, postures[:, span], tried.targets)
        for goal, tried, at_goal, span in zip(stated.goals, task.goals, measured, task.target_spans, strict=True)
    ]
    goals = zip(*by_goal, strict=True) if by_goal else [()] * len(assemblies)
    rows = zip(assemblies, zip(*columns.values(), strict=True), goals, finds.motions, strict=True)
    for arm, (assembly, row, at_goals, motion) in enumerate(rows):
        trajectory = None if motion is None else Trajectory(motion[:, 0], motion[:, 1:])
        metrics, fault = dict(zip(columns, row, strict=True)), faults.get(arm)
        if not fault and (task.collisions or task.motion):
            scene = problem.scene(assembly, base)
            at_rest = (
                scene and scene.at(g).free(q)
                for g, span in zip(stated.goals, task.target_spans, strict=True)
                for q in postures[arm, span]
            )
            if scene is not None and not all(at_rest):
                fault = "one of its postures collides"
            elif task.motion:
                fault = _moving_fault(problem, assembly, base, moved[arm], trajectory, metrics)
        if fault:
            yield Fault(Reason.CONFIRMATION, NO_GOAL, fault)
        else:
            yield Result(assembly, pose, metrics, at_goals, None, None, trajectory)


def _moving_fault(
    problem: Problem, assembly: Assembly, base: int, postures: Array, trajectory: Trajectory | None,
    metrics: dict[str, float],
) -> str | None:  # fmt: skip
    """Anything wrong with the motion through the `postures` (all goals' targets, n)."""
    task, scene = problem.task, problem.scene(assembly, base)
    if trajectory is None or trajectory.t[-1] != metrics.get("cycle_time"):
        return "it has no motion that takes its cycle time"
    free = None if scene is None else partial(free_samples, scene, task)
    fault = trajectory_fault(assembly.chain, task, task.base_pose(base), postures, *trajectory, free)
    return fault and f"its motion is wrong: {fault}"


def metric_columns(problem: Problem, values: Array, measured: list[GoalStatics]) -> dict[str, list[float]]:
    """Each known metric for each arm: those of the postures from `measured`, the rest from `values`."""
    columns, own = {}, [metric.name for metric in problem.ranking.own]
    for name in (*(name for name in BUILT_IN if name not in own), *own):
        found = values[:, problem.ranking.column(name)]
        if name == "to_buy" and not (name in own or problem.task.owned or problem.asks_for(name)):
            continue  # it would only repeat the cost
        if name in own or name not in POSTURE_METRICS:
            if not np.isnan(found).all():
                columns[name] = found.astype(int) if name in BUILT_IN and BUILT_IN[name].whole else found
        elif measured and all(name in at_goal.metrics for at_goal in measured):
            worst = at_worst(name, np.concatenate([at_goal.metrics[name] for at_goal in measured], axis=1))
            # The value that was ranked is reported where Pinocchio bears it out, so that ties stay ties.
            columns[name] = np.maximum(np.where(np.isclose(found, worst, 1e-8, 0.0), found, worst), 0.0)
    return {name: column.tolist() for name, column in columns.items()}


def goal_results(goal: Goal, measured: GoalStatics, postures: Array, tried: Sequence[Target]) -> list[GoalResult]:
    """Each arm at one goal. `postures` (arms, targets, n) are at the targets `tried`, which begin with the goal's."""
    postures, core = postures[:, : len(goal.targets)], goal.core
    worst = np.arange(len(postures)), core.start + measured.metrics["force"][:, core].argmin(axis=1)
    paths = postures if postures.shape[1] > 1 else [None] * len(postures)
    pose = tried[core.start].pose if goal.region else None
    return [
        GoalResult(goal.name, q, torque, None, path, pose)
        for q, torque, path in zip(postures[worst], measured.working[worst], paths, strict=True)
    ]
