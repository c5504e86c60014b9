"""The choice between the compiled screen and its reference. Neither is loaded unless it is used."""

from typing import Any

from modsearch.evaluation.problem import Problem
from modsearch.kernels.protocol import Screen
from modsearch.tasks.task import Task


def make_screen(problem: Problem, task: Task, *, verdicts_only: bool = False) -> Screen:
    """A screen for the problem's modules, and for its task or a sample of that."""
    modules, best, ranked = problem.modules, problem.ranking.best, problem.ranking.built_in
    options: dict[str, Any] = {"best": best, "joints": problem.joints, "seed": problem.seed, "ranked": ranked}
    options["lookup"] = problem.numbering.module if problem.numbering.has_ranges else None
    if problem.reference:
        from modsearch.reference.screen import ReferenceScreen

        return ReferenceScreen(modules, task, **options)
    from modsearch.kernels.screen import CompiledScreen

    return CompiledScreen(modules, task, problem.rule, arms=problem.size, verdicts_only=verdicts_only, **options)
