"""How much a ranking rests on estimated stiffness."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import Problem
from modsearch.metrics.ranking import LAYOUT, Ranking
from modsearch.metrics.registry import BUILT_IN, SCORE
from modsearch.reference.statics import at_worst, hold_still, joint_figures, measure_goal
from modsearch.results.result import Result
from modsearch.tasks.task import Task

ELASTIC_METRICS = {name for name, row in BUILT_IN.items() if row.elastic}
_TOP = 10


def stiffness_sensitivity(problem: Problem, results: list[Result]) -> str:
    """Whether the top arms, in their postures, keep their order when each module's estimate is halved or doubled."""
    results, ranking = results[:_TOP], problem.ranking
    estimates = sorted({m.id for r in results for m in r.assembly.modules if m.dof and "stiffness" in m.estimated})
    cases = [("", 1.0), *((id_, factor) for id_ in estimates for factor in (0.5, 2.0))]
    jobs = zip(*(result.jobs or (result,) for result in results), strict=True)
    tables = [_values(task, ranking, arms, cases) for task, arms in zip(problem.tasks, jobs, strict=True)]
    values = np.array([ranking.worst_of(by_task) for by_task in zip(*tables, strict=True)])
    if ranking.best is not None:
        values[..., ranking.column(SCORE)] = values[..., ranking.column(ranking.best)]
    ranks = np.arange(len(results))[:, None]
    if ranking.distinct:
        values[..., ranking.column(LAYOUT)] = ranks.T
    orders = [replace(ranking, top=None).leaders(table, ranks).tolist() for table in values]
    changes = {case: order for case, order in zip(cases, orders, strict=True) if order != orders[0]}
    if not changes:
        return f"The top {len(results)} keep their order when each estimated stiffness is halved or doubled."
    upsets = [case for case, order in changes.items() if order[0] != orders[0][0]]
    first = f"the first place changes with {_named(upsets)}" if upsets else "the first stays first"
    return (
        f"The order of the top {len(results)} changes with the estimated stiffness of {_named(list(changes))}; {first}."
    )


def _values(task: Task, ranking: Ranking, results: Sequence[Result], cases: list[tuple[str, float]]) -> Array:
    """A table of values for each case: a module's id, and the factor on its stiffness."""
    values = np.tile([[r.metrics.get(name, np.nan) for name in ranking.columns] for r in results], (len(cases), 1, 1))
    for arm, result in enumerate(results):
        chain = result.assembly.chain
        postures = np.concatenate([[goal.q] if goal.path is None else goal.path for goal in result.goals])[None]
        still, joints = hold_still([chain], result.base, task.gravity, postures), joint_figures([chain], task)
        owners = [module.id for module in result.assembly.modules for _ in module.joints]
        for case, (id_, factor) in enumerate(cases):
            changed = joints._replace(stiffness=joints.stiffness * [factor if o == id_ else 1 for o in owners])
            measured = [
                measure_goal(still.at(span), changed, postures[:, span], goal, task.gravity)
                for goal, span in zip(task.goals, task.target_spans, strict=True)
            ]
            for name in set(ranking.built_in) & ELASTIC_METRICS:
                along = np.concatenate([at_goal.metrics[name][0] for at_goal in measured])
                values[case, arm, ranking.column(name)] = at_worst(name, along)
    return values


def _named(cases: list[tuple[str, float]]) -> str:
    ways: dict[str, list[str]] = {}
    for id_, factor in cases:
        ways.setdefault(id_, []).append("halved" if factor < 1 else "doubled")
    return ", ".join(f"{id_} ({' or '.join(words)})" for id_, words in ways.items())
