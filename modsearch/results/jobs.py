"""One arm's results in several tasks: as one result, and apart again."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from modsearch.metrics.ranking import Ranking
from modsearch.results.cautions import Caution
from modsearch.results.result import GoalResult, Result, SearchResult
from modsearch.tasks.jobs import goal_of_job
from modsearch.tasks.task import Task


def for_all_jobs(tasks: Sequence[Task], results: Sequence[Result], ranking: Ranking) -> Result:
    """The arm that has these `results` in the `tasks`, with the figures of its worst."""
    jobs = [replace(result, name=task.name) for task, result in zip(tasks, results, strict=True)]
    worst = ranking.worst_of([np.array([[job.metrics.get(n, math.nan) for n in ranking.columns]]) for job in jobs])[0]
    figures = {name: kind(worst[ranking.column(name)]) for name, kind in _kinds(jobs).items()}
    metrics = {name: value for name, value in figures.items() if not math.isnan(value)}
    reason = "; ".join(f"in {job.name}, {job.reason}" for job in jobs if job.reason) or None
    return with_jobs(replace(jobs[0], metrics=metrics, reason=reason, name=None), jobs)


def _kinds(jobs: Sequence[Result]) -> dict[str, type]:
    return {name: int if isinstance(value, int) else float for job in jobs for name, value in job.metrics.items()}


def with_jobs(result: Result, jobs: Sequence[Result]) -> Result:
    """The result with these jobs, and their cautions."""
    return replace(result, jobs=tuple(jobs), examine=partial(_cautions_of, tuple(jobs)))


def _cautions_of(jobs: Sequence[Result]) -> tuple[Caution, ...]:
    """Each names its job, unless it holds in all."""
    found: dict[Caution, None] = {}
    for job, name in ((job, str(job.name)) for job in jobs):
        for caution in job.cautions:
            if caution.goal is not None or not all(caution in other.cautions for other in jobs):
                goal = caution.goal and goal_of_job(name, caution.goal)
                caution = replace(caution, goal=goal, message=f"{name}: {caution.message}")
            found[caution] = None
    return tuple(sorted(found, key=lambda caution: caution.topic.place))


def named_goals(result: Result) -> list[tuple[str, GoalResult]]:
    """The arm at every goal of every job, under the names that rejections use."""
    in_jobs = [(goal_of_job(str(job.name), goal.name), goal) for job in result.jobs for goal in job.goals]
    return in_jobs or [(goal.name, goal) for goal in result.goals]


def in_job(result: Result, job: int) -> Result:
    """The arm in the job of this number, from 0. It keeps its rank, and its name."""
    if not result.jobs:
        return result
    return replace(result.jobs[job], rank=result.rank, name=result.name, variants=result.variants)


def search_in_job(search: SearchResult, job: int) -> SearchResult:
    """The same list, with each arm's base, postures and cautions in one job. Its figures stay those that rank it."""
    lists = {
        key: tuple(replace(in_job(arm, job), metrics=arm.metrics, reason=arm.reason) for arm in getattr(search, key))
        for key in ("results", "closest", "compared")
    }
    return replace(search, task=search.tasks[job], others=(), **lists)  # type: ignore[arg-type]
