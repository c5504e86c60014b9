"""The evolutionary search under a budget: against the known optimum, and against random sampling."""

import numpy as np

import modsearch as ms
from benchmarks.inputs import shared_task
from benchmarks.measurement import Measurement
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.evaluation.outcome import Job
from modsearch.metrics.ranking import make_ranking
from modsearch.strategy.posing import pose_problem

_SEEDS = 10
_BUDGET = 20_000


def measure() -> list[Measurement]:
    task = shared_task("improv-three-goals")
    tenth = task.space.size // 10
    reached = sum(_best(task, "force", tenth, seed) >= 83.4 for seed in range(_SEEDS))
    figures = [Measurement(f"83.4 N within {tenth:,} arms", f"{reached} of {_SEEDS} seeds", "≥ 9 of 10", reached >= 9)]
    task = shared_task("improv-billions")
    for metric, unit, sense in (("stiffness", "N/m", 1), ("mass", "kg", -1)):
        bred = np.array([_best(task, metric, _BUDGET, seed) for seed in range(_SEEDS)])
        drawn = np.array([_best_at_random(task, metric, seed) for seed in range(_SEEDS)])
        wins = int((sense * bred > sense * drawn).sum())
        measured = f"{np.median(bred):,.5g} against {np.median(drawn):,.5g} {unit}; better for {wins} of {_SEEDS} seeds"
        figures.append(
            Measurement(f"billions by {metric}, {_BUDGET:,} arms", measured, "beats random sampling", wins >= 9)
        )
    return figures


def _best(task, metric, budget, seed) -> float:
    return ms.search(task, rank_by=metric, top=1, budget=budget, seed=seed, n_jobs=1).results[0].metrics[metric]


def _best_at_random(task, metric, seed) -> float:
    """The best of a uniform sample, judged by the same kernel."""
    ranking = make_ranking(metric, None)
    numbered, problem = pose_problem(task, task.space, ranking)
    rows = numbered.pack(problem, task.space.sample(_BUDGET, seed))
    finds = BatchEvaluator(problem).evaluate(Job(rows, np.zeros((0, 2)))).finds
    return finds.values[ranking.order(finds.values, finds.rows)[0], ranking.columns.index(metric)]
