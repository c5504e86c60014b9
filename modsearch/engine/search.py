"""The ranked search."""

import math
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from modsearch.engine.concluding import conclude, nearest_misses
from modsearch.engine.examiner import Job
from modsearch.engine.problem import MAX_MODULES, Problem, beam_count, check_arm_size, fit_task
from modsearch.engine.progress import Progress
from modsearch.engine.ranking import Ranking, make_ranking
from modsearch.engine.result import SearchResult, Summary
from modsearch.engine.schedule import Layout, Schedule
from modsearch.engine.workers import Deadline, Workers
from modsearch.errors import ModsearchError
from modsearch.space.decisions import ends_first
from modsearch.space.space import Space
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
    _check_options(rank_by, pareto, n_jobs, time_limit, budget)
    space = task.space if space is None else space
    ranking = make_ranking(next(m for m in (pareto, rank_by, task.rank_by) if m is not None), top, pareto is not None)
    layout, problem = pose_problem(task, space, ranking)
    problem = replace(problem, seed=int(seed), exhaustive=exhaustive, plain=plain)
    with ExitStack() as stack:
        store = None
        if out is not None:
            from modsearch.engine.store import RunWriter

            store = stack.enter_context(closing(RunWriter(out, problem, space)))
        if not problem.size:
            empty = SearchResult(problem.task, ranking, Summary(0), ())
            return store.finish(empty) if store else empty
        schedule, workers = Schedule(problem, layout, budget), Workers(problem, n_jobs)
        # Compile, or load the compiled code, before any clock starts and before several workers each would.
        workers.examiner.examine(Job(schedule.walker.rows(0), schedule.ledger.bar()))
        shown = sys.stderr.isatty() if progress is None else progress
        limited = time_limit is not None or budget is not None
        with closing(Progress(problem, schedule, shown=shown, limited=limited)) as bar:
            _run(schedule, workers, store, Deadline(time_limit), bar)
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
    modules, db = tuple(map(task.adjust_module, used)), space.db
    problem = Problem(fit_task(task, ranking), modules, ranking, db.ignore_collisions, db.name, joints, space.size)
    return Layout(space, decisions, {module: number for number, module in enumerate(used)}), problem


def _check_options(rank_by: Any, pareto: Any, n_jobs: int, time_limit: float | None, budget: int | None) -> None:
    if rank_by is not None and pareto is not None:
        raise ModsearchError("ask for a ranking or for a Pareto front, not both")
    if not n_jobs or not -1024 <= n_jobs <= 100_000:
        raise ModsearchError(f"the number of jobs is from 1 up, or -1 for all cores, not {n_jobs}")
    if time_limit is not None and not 0 <= time_limit <= math.inf:
        raise ModsearchError(f"the time limit is a number of seconds from 0 up, not {time_limit}")
    if budget is not None and budget < 1:
        raise ModsearchError(f"the budget is a number of assemblies from 1 up, not {budget}")


def _run(schedule: Schedule, workers: Workers, store: Any, deadline: Deadline, bar: Progress) -> None:
    """Work through the schedule until it ends, time is up, or the user interrupts."""
    stored: deque[Any] = deque()
    serial = count()

    def new_jobs(jobs: Iterator[Job]) -> Iterator[tuple[Any, Job]]:
        # joblib draws from this in a thread of its own, so stored jobs are only noted here.
        for job in jobs:
            name = store.name(job) if store else next(serial)
            if store and store.has(name):
                stored.append(name)
            elif len(job.rows) or not (store and store.replaying):
                deadline.start()
                if len(job.rows):
                    yield name, job
            if deadline.passed:
                return

    try:
        for jobs in schedule.rounds():
            with closing(workers.run(new_jobs(jobs), deadline)) as outcomes:  # type: ignore[type-var]
                for name, outcome in outcomes:
                    with _uninterrupted():
                        while stored:
                            schedule.add(store.reuse(stored.popleft()))
                        schedule.add(outcome)
                        if store:
                            store.save(name, outcome, schedule.summary())
                    bar.update()
            with _uninterrupted():
                while stored:
                    schedule.add(store.reuse(stored.popleft()))
            bar.update()
            if deadline.passed:
                return
    except KeyboardInterrupt:
        return


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, so that the account is never half written."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or usual is not signal.default_int_handler:
        yield
        return
    pressed: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        raise KeyboardInterrupt
