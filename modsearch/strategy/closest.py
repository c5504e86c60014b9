"""The arms that came closest, where none is feasible."""

import math
from contextlib import suppress

import numpy as np

from modsearch import clock
from modsearch.arrays import Array
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.evaluation.one_task import OneTask
from modsearch.evaluation.outcome import Outcome, closest
from modsearch.evaluation.single_arm import evaluate_row
from modsearch.metrics.registry import SUMS
from modsearch.results.result import Result
from modsearch.strategy.numbered_space import NumberedSpace
from modsearch.strategy.schedule import Schedule

_CLOSEST = 3
_GENERATIONS, _GENERATION_SIZE = 16, 160


def nearest_misses(
    evaluator: BatchEvaluator, numbered: NumberedSpace, schedule: Schedule, deadline: float | None = None
) -> tuple[Result, ...]:
    """The arms that came closest, with why they fail; fewer after Ctrl-C or the `deadline`, a time of `clock.now`."""
    results: list[Result] = []
    with suppress(KeyboardInterrupt):
        # Half of the time is kept for the explanations.
        halfway = math.inf if deadline is None else (clock.now() + deadline) / 2
        for row in _closest_rows(evaluator, numbered, schedule, halfway)[:_CLOSEST]:
            results.append(evaluate_row(evaluator, row, deadline))
            if deadline is not None and clock.now() > deadline:
                break
    # A search that was stopped at once may not have come to arms that turn out feasible. Those are no misses.
    return tuple(result for result in results if not result.feasible)


def _closest_rows(evaluator: BatchEvaluator, numbered: NumberedSpace, schedule: Schedule, deadline: float) -> Array:
    """Bounds cut arms unseen, and the screen stops at an arm's first failing goal. So after a whole search, a short
    evolution without bounds looks for the least shortfall over all goals.
    """
    problem, rows = evaluator.problem, schedule.tally.misses
    if problem.reference:
        return rows
    evolution = numbered.evolution(problem, rows.shape[1], numbered.walk(problem, bounded=False).admits)
    batch = evolution.tried.take_new(rows, len(rows))
    rows, shortfalls, nothing = rows[:0], np.zeros(0), schedule.tally.candidates()
    for _ in range(_GENERATIONS if schedule.finished or not len(batch) else 1):
        parts = [np.zeros(0)]
        for part in evaluator.tasks.each[0].slices(batch):
            parts.append(np.sum([_shortfalls(task, part) for task in evaluator.tasks.each], axis=0))
            if clock.now() > deadline:
                break
        missed = np.concatenate(parts)
        batch = batch[: len(missed)]
        evolution.learn(Outcome(nothing, batch, missed, batch[:0]))
        rows, shortfalls = closest(np.concatenate([rows, batch]), np.append(shortfalls, missed), _CLOSEST)
        if len(rows) and clock.now() > deadline:
            break
        batch = evolution.propose(_GENERATION_SIZE)
    return rows


def _shortfalls(task: OneTask, rows: Array) -> Array:
    """The screen's shortfall over all goals, and the shares by which sums break `require`."""
    problem = task.problem
    verdicts = task.screen.screen(rows, to_beat=np.inf, every_goal=True).verdicts
    shortfalls, sums = verdicts["shortfall"].astype(float), problem.blank_values(rows)
    for requirement in problem.task.require:
        if requirement.metric in SUMS:
            values = sums[:, problem.ranking.column(requirement.metric)]
            beyond = np.abs(values - np.clip(values, requirement.low, requirement.high))
            shortfalls += 0.5 * beyond / (beyond + np.abs(values) + 1e-9)
    return shortfalls
