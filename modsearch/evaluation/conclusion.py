"""From the arms that a search found to its result, with what the user should know about it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modsearch import clock
from modsearch.errors import warn
from modsearch.evaluation.confirmation import confirm
from modsearch.evaluation.examination import examined
from modsearch.evaluation.outcome import Finds
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sensitivity import ELASTIC_METRICS, stiffness_sensitivity
from modsearch.metrics.ranking import LAYOUT
from modsearch.metrics.registry import BUILT_IN, SCORE
from modsearch.results.cautions import listed
from modsearch.results.result import Rejection, Result, SearchResult, Summary
from modsearch.tasks.task import Task

# Is told how many arms are confirmed, and of how many, and says whether to confirm more.
GoOn = Callable[[int, int], bool]
# The first batch has so many goals of arms: the whole list of a usual task, and more if they are quick to confirm.
# Later ones take so many s.
_FIRST_BATCH, _BATCH_TIME = 400, 0.15


def conclude(
    problem: Problem, summary: Summary, candidates: Finds, nearest: tuple[Result, ...], by_layout: Mapping[float, int],
    go_on: GoOn = lambda *_: True, most_goals: int | None = None,
) -> SearchResult:  # fmt: skip
    """List the best of `candidates` that are confirmed, and add the notes. `by_layout` is the tally's.

    An arm that fails is counted under the reason `confirmation`. It may have kept others out, so then the cuts
    that rest on the ranking no longer count. Cautions are looked for at the first `most_goals` goals.
    """
    leaders, results, failed, skipped = _confirmed_leaders(problem, candidates, go_on, most_goals)
    if problem.ranking.distinct:
        layouts = leaders.values[:, problem.ranking.column(LAYOUT)].tolist()
        results = [replace(r, variants=by_layout[code] - 1) for r, code in zip(results, layouts, strict=True)]
    notes = []
    if skipped:
        summary, note = cut_short(summary, skipped)
        notes.append(note)
    if results and most_goals is not None and most_goals < max(len(task.goals) for task in problem.tasks):
        notes.append(f"For lack of time, cautions cover only the first {most_goals:,} goals; `evaluate` covers all.")
    if failed:
        rejection = Rejection("confirmation", None, failed, False)
        summary = replace(summary, feasible=summary.feasible - failed, rejections=(*summary.rejections, rejection))
        summary = summary if problem.lists_all else summary.without_ranking_cuts()
        notes.append("Some arms failed their confirmation, and arms that they kept off the list may be missing.")
    notes += estimates_note(results)
    if (
        set(problem.ranking.built_in) & ELASTIC_METRICS
        and len(results) > 1
        and any("stiffness" in r.estimated for r in results)
    ):
        notes.append(stiffness_sensitivity(problem, results))
    if (best := problem.ranking.best) and BUILT_IN[best].when_singular:
        score, value = (leaders.values[:, problem.ranking.column(name)] for name in (SCORE, best))
        if singular := [str(rank) for rank in np.flatnonzero(score < value * 0.999)[:10] + 1]:
            notes.append(
                f"At or near a singular pose the joints do not limit {best}; there the figure for every direction "
                f"ranks in its place. This holds for rank {', '.join(singular)}."
            )
    if results and problem.samples_bases:
        notes.append("Each arm was ranked at the best of a few bases in the region; others may give better figures.")
    notes += left_unchecked(problem.tasks, named=bool(problem.others)) if results else []
    found = tuple(results), nearest, tuple(notes)
    return SearchResult(problem.task, problem.ranking, summary, *found, others=problem.tasks[1:])


def estimates_note(results: Iterable[Result]) -> list[str]:
    """A note on the kinds of figure that are estimates in these arms, if any is."""
    estimated = sorted({key for m in {m for r in results for m in r.assembly.modules} for key in m.estimated})
    return [f"Estimated, not the maker's figures: {', '.join(estimated)}."] * bool(estimated)


def left_unchecked(tasks: Sequence[Task], *, named: bool) -> list[str]:
    """Notes on what these tasks did not ask to have checked, in which they may be `named`."""
    sentences = {
        "Collisions were not checked{}.": [t.name for t in tasks if not t.collisions],
        "The motion between goals was not checked{}; --motion does that.": [
            t.name for t in tasks if not t.motion and len(t.goals) > 1
        ],
    }
    return [text.format(f" in {listed(names)}" * named) for text, names in sentences.items() if names]


def cut_short(summary: Summary, skipped: int) -> tuple[Summary, str]:
    """The account in which so many feasible arms, for which there was no time, count as not visited; and a note."""
    counts: dict[str, Any] = {key: getattr(summary, key) - skipped for key in ("checked", "evaluated", "feasible")}
    note = f"The list was cut short: {skipped:,} more arms were found, but their last checks were not finished."
    return replace(summary, **counts, resumed=min(summary.resumed, counts["evaluated"])), note


def _confirmed_leaders(
    problem: Problem, candidates: Finds, go_on: GoOn, most_goals: int | None
) -> tuple[Finds, list[Result], int, int]:
    """The leaders that hold, their ranked results, and how many arms failed and were skipped, best first.

    The next in line takes the place of one that fails.
    """
    results: dict[int, Result] = {}
    left, failed = np.arange(len(candidates.rows)), set[str]()
    ids = problem.numbering.in_order_of_ids(candidates.rows)
    quick = problem.lists_all and not (problem.is_varied or any(t.collisions or t.motion for t in problem.tasks))
    size, stopped = max(_FIRST_BATCH * (20 if quick else 1) // max(len(problem.goal_names), 1), 1), False
    while True:
        leaders = left[problem.ranking.listed(candidates.values[left], ids[left])].tolist()
        if not (new := [arm for arm in leaders if arm not in results]) or stopped:
            kept = [arm for arm in leaders if arm in results]
            finds = candidates.take(np.array(kept, int))
            return finds, examined(problem, finds, [results[arm] for arm in kept], most_goals), len(failed), len(new)
        while new and not stopped:
            batch, new, start = new[:size], new[size:], clock.now()
            confirmed = confirm(problem, candidates.take(np.array(batch)))
            size = max(int(len(batch) * min(_BATCH_TIME / max(clock.now() - start, 1e-6), 4)), 1)
            for arm, result in zip(batch, confirmed, strict=True):
                if isinstance(result, Result):
                    results[arm] = result
                    continue
                name = ",".join(problem.assembly(candidates.rows[arm]).module_ids)
                warn(f"the assembly {name} failed its confirmation and is not listed: {result.detail}")
                left = left[left != arm]
                failed.add(name)
            stopped = bool(new) and not go_on(len(leaders) - len(new), len(leaders))
