"""An arm that fails somewhere, at one goal: its best posture there, and what is wrong with it in words."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation import explanations
from modsearch.evaluation.confirmation import goal_results
from modsearch.evaluation.goal_solver import GoalSolver, Miss
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.witnesses import witnessed
from modsearch.kernels.protocol import Postures, Reason
from modsearch.reference.ik import follow
from modsearch.reference.statics import GoalStatics, at_worst, measure_task
from modsearch.results.result import GoalResult
from modsearch.robot.chain import Chain
from modsearch.tasks.cases import TargetTree
from modsearch.tasks.targets import rotation_vectors
from modsearch.tasks.task import Goal, Task


def try_goal(
    problem: Problem, solver: GoalSolver, row: Array, base: int, number: int, scene: Any
) -> tuple[GoalResult, GoalStatics | None]:
    """The result at goal `number`, and its statics if every target was met."""
    task, goal, chain = problem.task, problem.task.goals[number], problem.assembly(row).chain
    solved = solver.solve(row, base, number, scene, 1, to_the_end=True)
    if not isinstance(solved, Miss):
        alone, q = replace(task, goals=(goal,), motion=False), solved[0].q
        if (rows := solved[0].witnesses) is not None:
            alone, q = witnessed(alone, q, rows * np.append(0, np.ones(rows.shape[1] - 1)))
        (measured,) = measure_task([chain], task.base_pose(base), alone, q[None])
        return goal_results(goal, measured, q[None], alone.goals[0].targets)[0], measured
    case = solver.sample.task.goals[solved.case]
    found = solver.screen.postures(row, base, solved.case)
    result, statics = _explain(found, chain, task.only(case), task.base_pose(base), scene and scene.at(goal), goal)
    if goal.region:
        pose = case.targets[0].pose
        place = f"at ({', '.join(f'{round(x, 3) + 0:g}' for x in pose[:3, 3])}) in its region"
        if getattr(case, "share", 0):
            place = f"it does {solved.coverage:.1%} of its region; {place.removesuffix(' in its region')}"
        result = result._replace(problem=f"{place}, {result.problem}", pose=pose)
    return result, statics


def _explain(
    found: Postures, chain: Chain, task: Task, base: Array, scene: Any, goal: Goal
) -> tuple[GoalResult, GoalStatics | None]:
    """`task` has only the case of `goal` that fails."""
    (case,) = task.goals
    tree = case.targets if isinstance(case.targets, TargetTree) else None
    if found.closest is None:
        return GoalResult(
            goal.name, problem=explanations.out_of_reach(chain, base, case.targets[: 1 if tree else None])
        ), None
    q = follow(chain, base, case.targets, found.closest[: chain.dof])
    followed = replace(case, targets=case.targets[: len(q)])
    (measured,) = measure_task([chain], base, replace(task, goals=(followed,)), q[None])
    contact = next(filter(None, map(scene.collision, q)), None) if scene else None
    problem = explanations.overload(chain, task, measured) or explanations.unmet_at_goal(task, measured)
    problem = problem or (contact and f"every posture found collides; in the best one, {contact}")
    if tree and len(q) < len(tree) and (found.fault == Reason.PATH or not problem):
        problem = _stuck(tree, len(q), goal)
    elif len(q) < len(case.targets) and (found.fault == Reason.PATH or not problem):
        problem = (
            f"no posture was found that follows the path beyond point {len(q)} of {len(case.targets)} without a jump"
        )
    elif not problem:
        values = {r.metric: float(at_worst(r.metric, measured.metrics[r.metric][0])) for r in goal.require}
        problem = explanations.unmet(task, values) or "no posture was found that meets all limits together"
    if tree:
        return GoalResult(goal.name, q[0], measured.working[0, 0], problem), None
    result = goal_results(followed, measured, q[None], followed.targets)[0]._replace(problem=problem)
    return result, measured if len(q) == len(case.targets) else None


def _stuck(tree: TargetTree, target: int, goal: Goal) -> str:
    """What the arm cannot do without a jump, if it cannot go on to this target."""
    if target < tree.trunk:
        is_path = goal.core.stop - goal.core.start > 1
        way = "the path" if is_path else "the approach"
        return f"no posture was found that follows {way} beyond point {target} of {tree.trunk} without a jump"
    root = target
    while root >= tree.trunk:
        root = tree.origins[root]
    move = 1000 * (tree.poses[target, :3, 3] - tree.poses[root, :3, 3])
    turn = math.degrees(np.linalg.norm(rotation_vectors(tree.poses[target, :3, :3] @ tree.poses[root, :3, :3].T)))
    offsets = [f"({', '.join(f'{round(x, 1) + 0:g}' for x in move)}) mm"] * bool(move.any()) + [f"{turn:.2g}°"] * (
        turn > 1e-6
    )
    return f"it cannot follow without a jump if the goal is off by {' and '.join(offsets)}"
