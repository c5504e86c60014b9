"""The search for a kit."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from modsearch.engine.driver import Driver
from modsearch.engine.ending import Ending
from modsearch.engine.interrupts import Deadline
from modsearch.engine.progress import KitProgress
from modsearch.engine.search import check_options
from modsearch.engine.workers import Workers
from modsearch.errors import ModsearchError, expect, noted_warnings
from modsearch.evaluation.hopeless import hopeless_goal
from modsearch.evaluation.outcome import Job
from modsearch.kit.conclusion import Findings, Undone, conclude_kit
from modsearch.kit.schedule import KitSchedule
from modsearch.kit.searches import Listing
from modsearch.metrics.registry import MOTION_METRICS
from modsearch.results.kit import Kit
from modsearch.results.result import Result, SearchResult
from modsearch.results.tables import why_none
from modsearch.robot.owned import owned_parts
from modsearch.strategy.closest import nearest_misses
from modsearch.tasks.jobs import as_jobs
from modsearch.tasks.task import Task

if TYPE_CHECKING:
    from modsearch.runs.kit import KitWriter


def find_kit(
    tasks: Task | Sequence[Task],
    owned: Mapping[str, int] | None = None,
    *,
    n_jobs: int = -1,
    seed: int = 0,
    time_limit: float | None = None,
    gap: float | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> Kit:
    """Find the cheapest parts to buy so that an arm for each task can be built, one at a time.

    After `time_limit`, `gap` or Ctrl-C, the best kit so far is returned, and it is not `complete`.

    Args:
        tasks: The jobs, on one database. Each arm comes from its own task's space.
        owned: The pieces that are there already, by part or module id. Those of the tasks if None.
        n_jobs: The number of worker processes; -1 for every core, once that pays.
        seed: Seeds the random starts, the evolution and the motion planner.
        time_limit: In seconds, without compiling and launching workers. The first task's if None.
        gap: Stop once the kit is proven within this share of the cheapest, such as 0.05. The first task's if None.
        out: A folder in which the run is stored, and from which the same call resumes.
        progress: Show a bar on standard error. If None, only where that is a terminal.

    Returns:
        The kit, with each job's arm. A job that no arm can do is left out of it, with the reason.
    """
    tasks = _jobs_of_kit(tasks, owned)
    time_limit = tasks[0].time_limit if time_limit is None else time_limit
    gap = tasks[0].gap if gap is None else gap
    check_options(n_jobs, seed, time_limit, None, gap)
    schedule, deadline = KitSchedule(tasks, int(seed), gap), Deadline(time_limit)
    with ExitStack() as stack:
        store = None
        if out is not None:
            from modsearch.runs.kit import KitWriter

            store = stack.enter_context(closing(KitWriter(out, schedule.listings)))
        workers = Workers(schedule.listings[0].problem, n_jobs)
        tasks = tuple(_prepared(listing, workers) for listing in schedule.listings)
        shown = sys.stderr.isatty() if progress is None else progress
        with closing(KitProgress(schedule, shown=shown, deadline=deadline)) as bar:
            _drive(schedule, workers, store, deadline, bar)
        ending = Ending(deadline)
        found = _findings(tasks, schedule, workers, ending.until)
        if store:
            store.finish(found)
    return conclude_kit(found, ending.goals_to_examine)


def _jobs_of_kit(tasks: Task | Sequence[Task], owned: Mapping[str, int] | None) -> tuple[Task, ...]:
    jobs = as_jobs(tasks)
    if owned is not None:
        expect(owned, Mapping, "`owned`", "a dict from part or id to pieces")
        try:
            parts = owned_parts(jobs[0].space.db, owned.items())
        except ModsearchError as error:
            raise ModsearchError(f"owned: {error}") from None
        jobs = tuple(replace(task, owned=parts) for task in jobs)
    # A task that ranks by a figure of the motion needs a motion, though the kit ranks by none.
    return tuple(replace(task, motion=True) if {*task.rank_by} & {*MOTION_METRICS} else task for task in jobs)


def _prepared(listing: Listing, workers: Workers) -> Task:
    """Compile for a job, and end its search if every arm must collide. Returns its task, with any warnings."""
    problem, numbered = listing.problem, listing.numbered
    if listing.schedule is None:
        return problem.task
    with noted_warnings() as noted:
        hopeless = hopeless_goal(problem, numbered.automaton, numbered.numbers)
    workers.turn_to(problem)
    workers.prepare(Job(listing.schedule.walk.rows(0), np.zeros((0, 2))))
    if hopeless is not None or (hopeless := workers.evaluator.tasks.unmountable(numbered.heads)) is not None:
        listing.schedule.rule_out_all(hopeless)
    return problem.task.warned(noted)


def _drive(
    schedule: KitSchedule, workers: Workers, store: "KitWriter | None", deadline: Deadline, bar: KitProgress
) -> None:
    """Go on until the schedule ends, time is up, or the user interrupts."""
    with suppress(KeyboardInterrupt):
        for search, jobs in schedule.rounds():
            if search is not None:
                workers.turn_to(search.problem)
                Driver(search, workers, store and store.of(search), deadline).work_through(jobs, bar)
            bar.update()
            if deadline.passed:
                break
    schedule.take_first_arms()
    schedule.take_single_arm()


def _findings(tasks: tuple[Task, ...], schedule: KitSchedule, workers: Workers, until: float | None) -> Findings:
    arms, single = schedule.arms, schedule.single
    jobs = tuple(arms.get(job) or _undone(listing, workers, until) for job, listing in enumerate(schedule.listings))
    complete = not schedule.waiting and schedule.bound == schedule.cost
    summary, arm = (single.summary(), single.best()) if single else (None, None)
    return Findings(tasks, jobs, schedule.bound if arms else None, complete, summary, arm)


def _undone(listing: Listing, workers: Workers, until: float | None) -> Undone:
    problem = listing.problem
    closest: tuple[Result, ...] = ()
    if listing.schedule is not None:
        workers.turn_to(problem)
        closest = nearest_misses(workers.evaluator, listing.numbered, listing.schedule, until)
    search = SearchResult(problem.task, problem.ranking, listing.summary(), (), closest)
    return Undone(why_none(search), closest[0] if closest else None)
