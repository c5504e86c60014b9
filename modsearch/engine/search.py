"""The ranked search."""

import os
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from modsearch.engine.driver import Driver
from modsearch.engine.interrupts import Deadline
from modsearch.engine.progress import Progress
from modsearch.engine.workers import Workers
from modsearch.errors import ModsearchError, expect
from modsearch.evaluation.batch import Job
from modsearch.evaluation.conclusion import conclude, nearest_misses
from modsearch.evaluation.problem import MAX_MODULES, Problem, beam_count, check_arm_size, check_task, fit_task
from modsearch.metrics.ranking import Ranking, chosen_metrics, make_ranking
from modsearch.results.result import SearchResult, Summary
from modsearch.space.decisions import ends_first
from modsearch.space.space import Space
from modsearch.strategy.evolution import POPULATION
from modsearch.strategy.schedule import Layout, Schedule
from modsearch.tasks.task import Task


def search(
    task: Task,
    space: Space | None = None,
    rank_by: Any = None,
    top: int | None = 10,
    exhaustive: bool = False,
    n_jobs: int = -1,
    seed: int = 0,
    *,
    pareto: Any = None,
    time_limit: float | None = None,
    budget: int | None = None,
    out: str | os.PathLike[str] | None = None,
    plain: bool = False,
    progress: bool | None = None,
) -> SearchResult:
    """The `top` arms of `space` (all feasible ones if None) that do `task`, best first.

    `rank_by` is a metric, or a list whose later entries break ties: names, functions of a `Candidate`, or `Metric`s.
    With `pareto`, a list of metrics, the results are the whole front. `exhaustive` gives every assembly a verdict.
    After `time_limit` seconds, `budget` assemblies or Ctrl-C, the best so far are returned. `out` is a folder in
    which the run is stored, and from which the same call resumes. `plain` takes the slow reference path.
    `progress` shows a bar on standard error; by default, if that is a terminal.
    """
    check_task(task)
    _check_options(n_jobs, seed, time_limit, budget)
    space = task.space if space is None else space
    expect(space, Space, "the space", "a Space, such as Space(db)")
    ranking = make_ranking(chosen_metrics(rank_by, pareto, task.rank_by), top, pareto is not None)
    layout, problem = pose_problem(task, space, ranking)
    problem = replace(problem, seed=int(seed), exhaustive=exhaustive, plain=plain)
    if out is None and ranking.top is not None:
        problem = replace(problem, most_finds=max(ranking.top, POPULATION))
    with ExitStack() as stack:
        store = None
        if out is not None:
            from modsearch.runs.writer import RunWriter

            store = stack.enter_context(closing(RunWriter(out, problem, space)))
        if not problem.size:
            empty = SearchResult(problem.task, ranking, Summary(0), ())
            return store.finish(empty) if store else empty
        workers, schedule = Workers(problem, n_jobs), Schedule(problem, layout, budget)
        # Compile, or load the compiled code, before any clock starts and before several workers each would.
        workers.prepare(Job(schedule.walker.rows(0), schedule.ledger.bar()))
        if not workers.examiner.finisher.can_be_mounted(layout.heads()):
            schedule.rule_out_all()
        shown = sys.stderr.isatty() if progress is None else progress
        limited = time_limit is not None or budget is not None
        with closing(Progress(problem, schedule, shown=shown, limited=limited)) as bar:
            Driver(schedule, workers, store, Deadline(time_limit)).run(bar)
        closest = () if schedule.ledger.feasible else nearest_misses(workers.examiner, layout, schedule)
        result = conclude(problem, schedule.summary(), schedule.ledger.leaders(), closest)
        return store.finish(result) if store else result


def pose_problem(task: Task, space: Space, ranking: Ranking) -> tuple[Layout, Problem]:
    """The search's view of a task and a space."""
    decisions = ends_first(space.automaton)
    used = sorted({module for edges in space.automaton.edges for module in edges}, key=lambda module: module.id)
    if len(used) > MAX_MODULES:
        raise ModsearchError(f"a search takes at most {MAX_MODULES:,} modules, not {len(used):,}")
    joints = decisions.totals(max, lambda module: module.dof)[0]
    check_arm_size(joints, decisions.totals(max, lambda module: beam_count([module]))[0])
    modules, db = task.adjust_modules(used, space.db.known_ids), space.db
    problem = Problem(fit_task(task, ranking), modules, ranking, db.ignore_collisions, db.name, joints, space.size)
    return Layout(space, decisions, {module: number for number, module in enumerate(used)}), problem


def _check_options(n_jobs: Any, seed: Any, time_limit: Any, budget: Any) -> None:
    expect(seed, Integral, "the seed", "a whole number")
    if not isinstance(n_jobs, Integral) or not n_jobs or not -1024 <= int(n_jobs) <= 100_000:
        raise ModsearchError(f"the number of jobs is from 1 up, or -1 for all cores, not {n_jobs!r}")
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) >= 0):
        raise ModsearchError(f"the time limit is a number of seconds from 0 up, not {time_limit!r}")
    if budget is not None and not (isinstance(budget, Integral) and int(budget) >= 1):
        raise ModsearchError(f"the budget is a whole number of assemblies from 1 up, not {budget!r}")
