"""One arm in one task, and why it fails."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from modsearch import clock
from modsearch.arrays import Array
from modsearch.errors import expect
from modsearch.evaluation import explanations
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.evaluation.confirmation import confirm, metric_columns
from modsearch.evaluation.examination import Examination
from modsearch.evaluation.failing_goal import try_goal
from modsearch.evaluation.one_task import OneTask
from modsearch.evaluation.outcome import NO_GOAL, Fault, Finds, Job
from modsearch.evaluation.problem import Problem, beam_count, check_arm_size, fit_task
from modsearch.kernels.protocol import Reason
from modsearch.metrics.ranking import make_ranking
from modsearch.metrics.registry import SUMS
from modsearch.results.jobs import for_all_jobs
from modsearch.results.result import GoalResult, Result
from modsearch.robot.assembly import Assembly
from modsearch.robot.owned import owned_parts
from modsearch.tasks.jobs import as_jobs
from modsearch.tasks.task import Task

_NO_TIME = "not examined within the time limit"


def evaluate(assembly: Assembly, task: Task | Sequence[Task], *, rank_by: Any = None, seed: int = 0) -> Result:
    """Judge one arm as a search would.

    Args:
        assembly: The arm, from `db.assemble`, a `Space` or a result.
        task: What it must do; or several tasks, of which it must do each.
        rank_by: The metrics, as for `search`, for which its postures are made best. The task's if None.
        seed: Seeds the random starts and the motion planner.

    Returns:
        Its figures and postures. If it fails, the result says at which goals, and by how much.
    """
    expect(assembly, Assembly, "the first argument", "an Assembly, such as db.assemble(ids)")
    tasks = as_jobs(task)
    ranking = make_ranking(tasks[0].rank_by if rank_by is None else rank_by, None)
    check_arm_size(assembly.dof, beam_count(assembly.modules))
    distinct = list(dict.fromkeys(assembly.modules))
    row, results = np.array([*map(distinct.index, assembly.modules), -1], np.int16), []
    for each in tasks:
        modules = each.adjust_modules(distinct, assembly.database_ids)
        if each.database is None:
            parts = {module.id: module.part for module in modules}
            each = replace(each, owned=owned_parts(None, ((parts.get(name, name), n) for name, n in each.owned)))
        names = assembly.ignore_collisions, assembly.database_name
        problem = Problem(fit_task(each, ranking, tasks), modules, ranking, *names, assembly.dof, seed=seed)
        results.append(evaluate_row(BatchEvaluator(problem), row))
    return for_all_jobs(tasks, results, ranking) if len(tasks) > 1 else results[0]


def evaluate_row(evaluator: BatchEvaluator, row: Array, deadline: float | None = None) -> Result:
    """The result for one row of a problem, feasible or not.

    Past the `deadline`, a time of `clock.now`, one goal at which the arm fails is explanation enough.
    """
    problem, no_cutoff = evaluator.problem, np.zeros((0, len(evaluator.problem.ranking.key_names)))
    if problem.others:
        results = [evaluate_row(BatchEvaluator(each), row, deadline) for each in problem.each]
        return for_all_jobs(problem.tasks, results, problem.ranking)
    (task,) = evaluator.tasks.each
    outcome = evaluator.evaluate(Job(row[None], no_cutoff), deadline)
    checked: Finds | Fault = outcome.finds
    if not len(outcome.finds.rows):
        # A second look, with every start, gives the cause and now and then a posture that the screen missed.
        blank = problem.blank_finds(row[None])
        checked = Fault(Reason.OPEN, next((goal for _, goal in outcome.rejections), NO_GOAL), _NO_TIME)
        with suppress(TimeoutError):
            checked = task.exact_checks.check(blank, blank.values[0], no_cutoff, deadline)
    if isinstance(checked, Finds):
        if isinstance(confirmed := confirm(problem, checked, all_metrics=True)[0], Result):
            return replace(confirmed, examine=Examination(problem, checked).later(0))
        checked = confirmed
    bases = range(len(problem.task.bases)) if task.bases is None else task.bases.best(row[None])["base"].tolist()
    failures = [_failure(task, row, base, checked, deadline) for base in bases]
    return min(failures, key=lambda result: sum((g.problem is not None) + (g.q is None) for g in result.goals))


def _failure(checks: OneTask, row: Array, base: int, fault: Fault, deadline: float | None) -> Result:
    problem, task = checks.problem, checks.problem.task
    assembly = problem.assembly(row)
    scene = problem.scene(assembly, base)
    tried: list[tuple[GoalResult, Any]] = [(GoalResult(goal.name, problem=_NO_TIME), None) for goal in task.goals]
    for number in sorted(range(len(tried)), key=lambda number: number != fault.goal):
        tried[number] = try_goal(problem, checks.exact_checks.solver, row, base, number, scene)
        if deadline is not None and clock.now() > deadline:
            break
    goals, measured = [goal for goal, _ in tried], [statics for _, statics in tried if statics is not None]
    columns = metric_columns(problem, problem.blank_values(row[None]), measured if len(measured) == len(goals) else [])
    metrics = {name: values[0] for name, values in columns.items()}
    problems = [f"{goal.name}: {goal.problem}" for goal in goals if goal.problem not in (None, "", _NO_TIME)]
    sums = {name: metrics[name] for name in SUMS if name in metrics}
    if unmet := explanations.unmet(task, sums if problems else metrics):
        problems.append(unmet)
    if not problems and fault.goal != NO_GOAL:
        goals[fault.goal] = goals[fault.goal]._replace(problem=fault.detail or None)
        problems.append(f"{goals[fault.goal].name}: {fault.detail}" if fault.detail else "")
    if skipped := sum(goal.problem == _NO_TIME for goal in goals):
        problems.append(f"{skipped:,} of its goals were {_NO_TIME}")
    reason = "; ".join(filter(None, problems)) or fault.detail or "no postures were found that meet all limits together"
    return Result(assembly, task.base_pose(base), metrics, tuple(goals), reason)
