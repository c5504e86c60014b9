"""From a search's account to its result, with what the user should know about it."""

from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.batch import Examiner
from modsearch.evaluation.confirmation import confirmed_results
from modsearch.evaluation.outcome import Finds, Outcome, closest
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sensitivity import ELASTIC_METRICS, stiffness_sensitivity
from modsearch.evaluation.single_arm import evaluate_row
from modsearch.metrics.ranking import COLUMNS, SUMS
from modsearch.results.result import Result, SearchResult, Summary
from modsearch.strategy.schedule import Layout, Schedule

_CLOSEST = 3
_GENERATIONS, _GENERATION_SIZE = 16, 160


def conclude(problem: Problem, summary: Summary, leaders: Finds, nearest: tuple[Result, ...]) -> SearchResult:
    """Confirm the leaders and add the notes."""
    results = confirmed_results(problem, leaders)
    notes = []
    if estimated := sorted({key for m in {m for r in results for m in r.assembly.modules} for key in m.estimated}):
        notes.append(f"Estimated, not the maker's figures: {', '.join(estimated)}.")
    if "stiffness" in estimated and set(problem.ranking.names) & set(ELASTIC_METRICS) and len(results) > 1:
        notes.append(stiffness_sensitivity(problem, results))
    if (best := problem.ranking.best) and best.endswith("_along"):
        score, value = (leaders.figures[:, COLUMNS.index(name)] for name in ("score", best))
        if singular := [str(rank) for rank in np.flatnonzero(score < value * 0.999)[:10] + 1]:
            notes.append(
                f"At or near a singular pose the joints do not limit {best}; there the figure for every direction "
                f"ranks in its place. This holds for rank {', '.join(singular)}."
            )
    if results and not problem.task.collisions:
        notes.append("Collisions were not checked.")
    if results and not problem.task.motion and len(problem.task.goals) > 1:
        notes.append("The motion between goals was not checked; --motion does that.")
    return SearchResult(problem.task, problem.ranking, summary, tuple(results), nearest, tuple(notes))


def nearest_misses(examiner: Examiner, layout: Layout, schedule: Schedule) -> tuple[Result, ...]:
    """The arms that came closest, with why they fail.

    Bounds cut arms unseen, and the screen stops at an arm's first failing goal. So after a whole search, a short
    evolution without bounds looks for the least shortfall over all goals.
    """
    problem = examiner.problem
    rows, shortfalls = schedule.ledger.misses, np.zeros(len(schedule.ledger.misses))
    if not problem.plain:
        evolution = layout.evolution(problem, layout.walker(problem, bounded=False))
        batch = evolution.tried.take_new(rows, len(rows))
        rows, shortfalls = rows[:0], shortfalls[:0]
        nothing = schedule.ledger.leaders()
        for _ in range(_GENERATIONS if schedule.finished or not len(batch) else 1):
            missed = _shortfalls(examiner, batch)
            evolution.learn(Outcome(nothing, batch, missed, batch[:0]))
            rows, shortfalls = closest(np.concatenate([rows, batch]), np.append(shortfalls, missed), _CLOSEST)
            batch = evolution.propose(_GENERATION_SIZE)
    return tuple(replace(evaluate_row(examiner, row), rank=None) for row in rows[:_CLOSEST])


def _shortfalls(examiner: Examiner, rows: Array) -> Array:
    """The kernel's shortfall over all goals, and the shares by which sums break `require`."""
    problem = examiner.problem
    verdicts = examiner.kernel.screen(rows, to_beat=np.inf, every_goal=True).verdicts
    shortfalls, figures = verdicts["shortfall"].astype(float), problem.blank_figures(rows)
    for requirement in problem.task.require:
        if requirement.metric in SUMS:
            values = figures[:, SUMS.index(requirement.metric)]
            beyond = np.abs(values - np.clip(values, requirement.low, requirement.high))
            shortfalls += 0.5 * beyond / (beyond + np.abs(values) + 1e-9)
    return shortfalls
