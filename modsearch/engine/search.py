"""The ranked search."""

import math
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

from modsearch.engine.driver import Driver
from modsearch.engine.ending import Ending, stoppable
from modsearch.engine.interrupts import Deadline
from modsearch.engine.progress import Progress
from modsearch.engine.workers import Workers
from modsearch.errors import ModsearchError, expect, noted_warnings
from modsearch.evaluation.compared import compared_results
from modsearch.evaluation.conclusion import conclude
from modsearch.evaluation.hopeless import hopeless_goal
from modsearch.evaluation.outcome import Job
from modsearch.evaluation.problem import Problem
from modsearch.metrics.ranking import chosen_metrics, make_ranking
from modsearch.results.result import SearchResult, Summary
from modsearch.space.space import Space
from modsearch.strategy.closest import nearest_misses
from modsearch.strategy.evolution import POPULATION
from modsearch.strategy.numbered_space import NumberedSpace
from modsearch.strategy.posing import pose_problem
from modsearch.strategy.schedule import Plan, Schedule
from modsearch.tasks.jobs import as_jobs
from modsearch.tasks.task import Task


def search(
    task: Task | Sequence[Task],
    space: Space | None = None,
    rank_by: Any = None,
    top: int | None = 10,
    exhaustive: bool = False,
    n_jobs: int = -1,
    seed: int = 0,
    *,
    pareto: Any = None,
    distinct: str | None = None,
    time_limit: float | None = None,
    budget: int | None = None,
    gap: float | None = None,
    start_from: Any = None,
    out: str | os.PathLike[str] | None = None,
    compare: Any = None,
    plain: bool = False,
    progress: bool | None = None,
) -> SearchResult:
    """Find the best arms that can do a task.

    After `time_limit`, `budget`, `gap` or Ctrl-C, the best so far are returned, and the result is not `complete`.

    Args:
        task: From `load_task` or `make_task`; or several, of which one arm must do each. The first then gives the
            space and the ranking, and an arm's figures are those of its worst task.
        space: The arms to consider. The task's own if None.
        rank_by: A metric, or a list whose later entries break ties: names, functions of a `Candidate`, or `Metric`s.
            The task's if None.
        top: How many arms to list; None for every feasible one.
        exhaustive: Give every assembly a verdict, even if it cannot enter the list.
        n_jobs: The number of worker processes; -1 for every core, once that pays.
        seed: Seeds the random starts, the evolution and the motion planner.
        pareto: Two or more metrics, in place of `rank_by`, whose whole Pareto front is listed.
        distinct: `layout` to list only the best arm of each layout, or `none`. The task's if None.
        time_limit: In seconds, without compiling and launching workers. The task's if None.
        budget: The most assemblies to evaluate.
        gap: Stop once the first arm is proven within this share of the best, such as 0.02. The task's if None.
        start_from: Arms of the space, each an `Assembly` or its ids, to try first, with their neighbours.
        out: A folder in which the run is stored, and from which the same call resumes.
        compare: Arms to score on the same task, for `compared`: one, a list, or a dict by name. Each is an
            `Assembly`, its modules' ids, or the path of a URDF, an HRDF or a DH table.
        plain: Take the slow reference screen, on Pinocchio, in place of the compiled one.
        progress: Show a bar on standard error. If None, only where that is a terminal.

    Returns:
        The arms, best first, and what became of the rest of the space.
    """
    tasks = as_jobs(task)
    task = tasks[0]
    time_limit = task.time_limit if time_limit is None else time_limit
    gap = task.gap if gap is None else gap
    check_options(n_jobs, seed, time_limit, budget, gap)
    space = task.space if space is None else space
    expect(space, Space, "the space", "a Space, such as Space(db)")
    distinct = task.distinct if distinct is None else distinct
    ranking = make_ranking(chosen_metrics(rank_by, pareto, task.rank_by), top, pareto is not None, distinct)
    with noted_warnings() as noted:
        numbered, problem = pose_problem(task, space, ranking, tasks[1:])
        hopeless = hopeless_goal(problem, numbered.automaton, numbered.numbers)
        # A slip in one of these should not come out only after a long search.
        compared = compared_results(compare, tasks, space.db, chosen_metrics(rank_by, pareto, task.rank_by), seed)
    problem = replace(problem, task=problem.task.warned(noted))
    problem = replace(problem, seed=int(seed), exhaustive=exhaustive, reference=plain)
    if out is None and ranking.top is not None and not ranking.distinct:
        problem = replace(problem, most_finds=max(ranking.top, POPULATION))
    problem = numbered.with_shortcuts(problem, budgeted=budget is not None and budget < problem.size)
    plan = Plan(budget, gap, None if start_from is None else numbered.rows_of(problem, start_from))
    deadline, shown = Deadline(time_limit), sys.stderr.isatty() if progress is None else progress
    run = partial(_run, numbered, hopeless, n_jobs=n_jobs, plan=plan, deadline=deadline, out=out, shown=shown)
    result, finished = run(problem)
    if finished and any(rejection.reason == "confirmation" for rejection in result.summary.rejections):
        # An arm that only seemed feasible may have kept others out. This time none counts before it is confirmed.
        again, finished = run(replace(problem, confirm_each=True))
        result = again if finished and again.complete else result
    return replace(result, compared=compared)


def _run(
    numbered: NumberedSpace, hopeless: int | None, problem: Problem, *, n_jobs: int, plan: Plan,
    deadline: Deadline, out: str | os.PathLike[str] | None, shown: bool,
) -> tuple[SearchResult, bool]:  # fmt: skip
    """One pass through the space: its result, and whether it got to the end. No arm can do goal `hopeless`."""
    with ExitStack() as stack:
        store = None
        if out is not None:
            from modsearch.runs.writer import RunWriter

            budgeted = plan.start_from is not None or (plan.budget is not None and plan.budget < problem.size)
            store = stack.enter_context(closing(RunWriter(out, problem, numbered.space, budgeted=budgeted)))
        if not problem.size:
            summary = store.finish(Summary(0), ()) if store else Summary(0)
            return SearchResult(problem.task, problem.ranking, summary, (), others=problem.tasks[1:]), True
        workers, schedule = Workers(problem, n_jobs), Schedule(problem, numbered, plan)
        # Compile, or load the compiled code, before any clock starts and before several workers each would.
        workers.prepare(Job(schedule.walk.rows(0), schedule.tally.cutoff()))
        if hopeless is not None or (hopeless := workers.evaluator.tasks.unmountable(numbered.heads)) is not None:
            schedule.rule_out_all(hopeless)
        with closing(Progress(problem, schedule, shown=shown, deadline=deadline, budget=plan.budget)) as bar:
            Driver(schedule, workers, store, deadline).run(
                map(schedule.tally.with_layouts_held, schedule.rounds()), bar
            )
        ending = Ending(deadline)
        closest = () if schedule.tally.feasible else nearest_misses(workers.evaluator, numbered, schedule, ending.until)
        summary = store.finish(schedule.summary(), closest) if store else schedule.summary()
    # Whoever asks for every arm gets every one that was found, however late it is.
    until = None if problem.ranking.top is None and not problem.ranking.pareto else ending.until
    with stoppable("confirming", shown=shown, until=until) as go_on:
        tally = schedule.tally
        result = conclude(
            problem, summary, tally.candidates(), closest, tally.by_layout, go_on, ending.goals_to_examine
        )
    return result, schedule.finished


def check_options(n_jobs: Any, seed: Any, time_limit: Any, budget: Any, gap: Any) -> None:
    """Refuse what `search` cannot take for these."""
    if gap is not None and not (isinstance(gap, Real) and 0 <= float(gap) < math.inf):
        raise ModsearchError(f"the gap is a share from 0 up, such as 0.02 for 2 %, not {gap!r}")
    expect(seed, Integral, "the seed", "a whole number")
    if not isinstance(n_jobs, Integral) or not n_jobs or not -1024 <= int(n_jobs) <= 100_000:
        raise ModsearchError(f"the number of jobs is from 1 up, or -1 for all cores, not {n_jobs!r}")
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) >= 0):
        raise ModsearchError(f"the time limit is a number of seconds from 0 up, not {time_limit!r}")
    if budget is not None and not (isinstance(budget, Integral) and int(budget) >= 1):
        raise ModsearchError(f"the budget is a whole number of assemblies from 1 up, not {budget!r}")
