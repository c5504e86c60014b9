"""A job of a search for distinct layouts, in which an arm must also beat the best of its own layout."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from modsearch.evaluation.outcome import NO_GOAL, Job, Outcome, joined
from modsearch.evaluation.problem import Problem


def evaluate_by_layout(problem: Problem, job: Job, evaluate: Callable[[Job], Outcome]) -> Outcome:
    """Evaluate the arms of each layout that the job `held` with that layout's best as their cutoff."""
    assert job.held is not None
    ranking, held, plain = problem.ranking, job.held, job._replace(held=None)
    values = problem.blank_values(job.rows)
    groups, cutoffs = ranking.same_layout(values, held), ranking.keys(held)
    found = held[:0] if job.found is None else job.found
    found_groups, hopeful = ranking.same_layout(found, held), ranking.may_lead_layout(values, held)
    # Arms of other layouts count towards the list together with those that are held.
    others = plain._replace(rows=job.rows[groups < 0], found=np.concatenate([held, found[found_groups < 0]]))
    outcomes = [evaluate(others)]
    for group in np.unique(groups[hopeful & (groups >= 0)]).tolist():
        rows, cutoff = job.rows[hopeful & (groups == group)], cutoffs[group : group + 1]
        outcomes.append(evaluate(plain._replace(rows=rows, cutoff=cutoff, found=found[found_groups == group])))
    misses, shortfalls, rest = (
        np.concatenate([getattr(outcome, name) for outcome in outcomes]) for name in ("misses", "shortfalls", "rest")
    )
    beaten = Counter({("ranking", NO_GOAL): int((~hopeful).sum())})
    return Outcome(
        joined([outcome.finds for outcome in outcomes]),
        misses,
        shortfalls,
        rest,
        sum(outcome.feasible for outcome in outcomes),
        sum((outcome.rejections for outcome in outcomes), beaten),
    )
