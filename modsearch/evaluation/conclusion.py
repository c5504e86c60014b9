"""From the arms that a search found to its result, with what the user should know about it."""

from dataclasses import replace

import numpy as np

from modsearch.errors import warn
from modsearch.evaluation.confirmation import confirm
from modsearch.evaluation.examination import Examination
from modsearch.evaluation.outcome import Finds
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sensitivity import ELASTIC_METRICS, stiffness_sensitivity
from modsearch.metrics.registry import BUILT_IN, SCORE
from modsearch.results.result import Rejection, Result, SearchResult, Summary


def conclude(problem: Problem, summary: Summary, candidates: Finds, nearest: tuple[Result, ...]) -> SearchResult:
    """List the best of `candidates` that are confirmed, and add the notes.

    An arm that fails is counted under the reason `confirmation`. It may have kept others out, so then the cuts
    that rest on the ranking no longer count.
    """
    leaders, results, failed = _confirmed_leaders(problem, candidates)
    notes = []
    if failed:
        rejection = Rejection("confirmation", None, failed, False)
        summary = replace(summary, feasible=summary.feasible - failed, rejections=(*summary.rejections, rejection))
        summary = summary if problem.lists_all else summary.without_ranking_cuts()
        notes.append("Some arms failed their confirmation, and arms that they kept off the list may be missing.")
    if estimated := sorted({key for m in {m for r in results for m in r.assembly.modules} for key in m.estimated}):
        notes.append(f"Estimated, not the maker's figures: {', '.join(estimated)}.")
    if "stiffness" in estimated and set(problem.ranking.built_in) & ELASTIC_METRICS and len(results) > 1:
        notes.append(stiffness_sensitivity(problem, results))
    if (best := problem.ranking.best) and BUILT_IN[best].when_singular:
        score, value = (leaders.values[:, problem.ranking.column(name)] for name in (SCORE, best))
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


def _confirmed_leaders(problem: Problem, candidates: Finds) -> tuple[Finds, list[Result], int]:
    """The leaders that hold, their ranked results, and how many arms failed. The next in line moves up."""
    results: dict[int, Result] = {}
    left, failed = np.arange(len(candidates.rows)), set[str]()
    while True:
        leaders = left[problem.ranking.leaders(candidates.values[left], candidates.rows[left])].tolist()
        if not (new := [arm for arm in leaders if arm not in results]):
            listed = candidates.take(np.array(leaders, int))
            later = Examination(problem, listed).later
            return listed, [results[arm].ranked(k + 1, later(k)) for k, arm in enumerate(leaders)], len(failed)
        for arm, result in zip(new, confirm(problem, candidates.take(np.array(new))), strict=True):
            if isinstance(result, Result):
                results[arm] = result
                continue
            ids = ",".join(problem.assembly(candidates.rows[arm]).module_ids)
            warn(f"the assembly {ids} failed its confirmation and is not listed: {result.detail}")
            left = left[left != arm]
            failed.add(ids)
