"""The arms that came closest, where none is feasible."""

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.evaluation.outcome import Outcome, closest
from modsearch.evaluation.single_arm import evaluate_row
from modsearch.metrics.registry import SUMS
from modsearch.results.result import Result
from modsearch.strategy.schedule import NumberedSpace, Schedule

_CLOSEST = 3
_GENERATIONS, _GENERATION_SIZE = 16, 160


def nearest_misses(evaluator: BatchEvaluator, numbered: NumberedSpace, schedule: Schedule) -> tuple[Result, ...]:
    """The arms that came closest, with why they fail.

    Bounds cut arms unseen, and the screen stops at an arm's first failing goal. So after a whole search, a short
    evolution without bounds looks for the least shortfall over all goals.
    """
    problem = evaluator.problem
    rows, shortfalls = schedule.tally.misses, np.zeros(len(schedule.tally.misses))
    if not problem.reference:
        evolution = numbered.evolution(problem, numbered.walk(problem, bounded=False))
        batch = evolution.tried.take_new(rows, len(rows))
        rows, shortfalls = rows[:0], shortfalls[:0]
        nothing = schedule.tally.candidates()
        for _ in range(_GENERATIONS if schedule.finished or not len(batch) else 1):
            missed = _shortfalls(evaluator, batch)
            evolution.learn(Outcome(nothing, batch, missed, batch[:0]))
            rows, shortfalls = closest(np.concatenate([rows, batch]), np.append(shortfalls, missed), _CLOSEST)
            batch = evolution.propose(_GENERATION_SIZE)
    return tuple(evaluate_row(evaluator, row) for row in rows[:_CLOSEST])


def _shortfalls(evaluator: BatchEvaluator, rows: Array) -> Array:
    """The screen's shortfall over all goals, and the shares by which sums break `require`."""
    problem = evaluator.problem
    verdicts = evaluator.screen.screen(rows, to_beat=np.inf, every_goal=True).verdicts
    shortfalls, sums = verdicts["shortfall"].astype(float), problem.blank_values(rows)
    for requirement in problem.task.require:
        if requirement.metric in SUMS:
            values = sums[:, problem.ranking.column(requirement.metric)]
            beyond = np.abs(values - np.clip(values, requirement.low, requirement.high))
            shortfalls += 0.5 * beyond / (beyond + np.abs(values) + 1e-9)
    return shortfalls
