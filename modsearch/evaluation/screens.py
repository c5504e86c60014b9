"""The choice between the compiled screen and its reference. Neither is loaded unless it is used."""

from modsearch.evaluation.problem import Problem
from modsearch.kernels.protocol import Screen
from modsearch.tasks.task import Task


def make_screen(problem: Problem, task: Task) -> Screen:
    """A screen for the problem's modules, and for its task or a sample of that."""
    modules, best, ranked = problem.modules, problem.ranking.best, problem.ranking.built_in
    if problem.reference:
        from modsearch.reference.screen import ReferenceScreen

        return ReferenceScreen(modules, task, best=best, joints=problem.joints, seed=problem.seed, ranked=ranked)
    from modsearch.kernels.screen import CompiledScreen

    return CompiledScreen(
        modules,
        task,
        problem.rule,
        best=best,
        joints=problem.joints,
        arms=problem.size,
        seed=problem.seed,
        ranked=ranked,
    )
