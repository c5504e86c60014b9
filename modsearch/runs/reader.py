"""Showing and re-ranking a stored run without searching again."""

import math
import os
from dataclasses import replace
from typing import Any

from modsearch.errors import ModsearchError
from modsearch.evaluation.conclusion import conclude
from modsearch.evaluation.problem import Problem, fit_task
from modsearch.metrics.custom import Metric
from modsearch.metrics.ranking import Ranking, chosen_metrics, make_ranking, own_name
from modsearch.metrics.registry import SCORE
from modsearch.results.result import SearchResult
from modsearch.runs.file import KIT, Account, closest_result, problem_fields, read_accounts, read_fact, reading
from modsearch.runs.members import with_members
from modsearch.runs.ranges import read_outcome
from modsearch.strategy.tally import Tally

_AS_STORED: Any = "as stored"
_ASKED = ("names", "top", "pareto", "lists_all", "distinct")


def load_run(
    run: str | os.PathLike[str],
    *,
    rank_by: Any = None,
    top: int | None = _AS_STORED,
    pareto: Any = None,
    distinct: str | None = None,
) -> SearchResult:
    """The result of the search stored in the folder `run`, also while it is unfinished or still running.

    Args:
        run: The folder that `search` was given as `out`.
        rank_by: Names of metrics by which to list its feasible arms instead. Their postures stay as they were found.
        top: How many arms to list; None for all. As many as the search listed, if not given.
        pareto: Names of metrics whose Pareto front to list instead.
        distinct: `layout` to list only the best arm of each layout, or `none`. As the search did, if None.

    Returns:
        The result. It is `complete` only if the stored search can vouch for this ranking.
    """
    with reading(run) as database:
        if read_fact(database, KIT) is not None:
            raise ModsearchError(f"{run}: this is the run of a kit, which has no ranking; `load_kit` reads it")
        accounts = read_accounts(database)
        search = _fittest(accounts, chosen_metrics(rank_by, pareto, ()), pareto is not None, distinct)
        question, summary, closest, _ = accounts[search]
        fields = problem_fields(read_fact(database, "problem"))
        names = database.execute("SELECT name FROM counted WHERE search = ?", (search,)).fetchall()
        # Ranges never change once written, so the writer need not wait while they are read.
        database.execute("COMMIT")
        searched = _searched(question)
        problem = Problem(ranking=_reranking(searched, rank_by, top, pareto, distinct), **fields)
        problem = with_members(database, problem)
        _check_metrics(run, problem, searched)
        tally = None
        for name in names:
            (blob,) = database.execute("SELECT outcome FROM ranges WHERE name = ?", name).fetchall()[0]
            outcome = read_outcome(blob, problem, question)
            if (best := problem.ranking.best) and best != searched.best:
                values = outcome.finds.values
                values[:, problem.ranking.column(SCORE)] = values[:, problem.ranking.column(best)]
            tally = tally or Tally(problem, outcome.finds.rows.shape[1])
            tally.add(outcome)
    nearest = tuple(closest_result(problem, fact) for fact in closest or ())
    tally = tally or Tally(problem, 1)
    result = conclude(
        problem, replace(summary, resumed=summary.evaluated), tally.candidates(), nearest, tally.by_layout
    )
    return _with_caveats(result, searched, question["lists_all"])


def _check_metrics(run: object, problem: Problem, searched: Ranking) -> None:
    """Refuse a ranking by what the run cannot know."""
    for each in problem.each:
        if fit_task(each.task, problem.ranking, problem.tasks).motion != each.task.motion:
            raise ModsearchError(f"{run}: this run has no motions to rank by; search with --motion")
        known = each.task.posture_metrics(searched.built_in)
        for missing in each.task.posture_metrics(problem.ranking.built_in) if each.is_varied else ():
            # It is worst somewhere among poses that the run has not kept.
            if missing not in known:
                raise ModsearchError(f"{run}: this run did not work out {missing} at all its poses; search by it")


def run_seed(run: str | os.PathLike[str]) -> int:
    """The seed of a stored run."""
    with reading(run) as database:
        jobs = read_fact(database, KIT)
        return int((jobs[0]["problem"] if jobs else read_fact(database, "problem"))["seed"])


def _searched(question: dict[str, Any]) -> Ranking:
    """The ranking of a stored search. Of the user's metrics it has only the values."""
    renamed = {name: own_name(name, set(question["names"]) - {name}) for name, _ in question["own"]}
    own = tuple(Metric(_stored_only, higher, renamed[name]) for name, higher in question["own"])
    names = tuple(renamed.get(n, n) for n in question["names"])
    return Ranking(names, question["top"], question["pareto"], own, question.get("distinct", False))


def _stored_only(_: Any) -> float:
    return math.nan


def _names(metrics: Any) -> tuple[str, ...]:
    names = metrics.split(",") if isinstance(metrics, str) else metrics if hasattr(metrics, "__iter__") else [metrics]
    if not all(isinstance(name, str) for name in names):
        raise ModsearchError("a stored run is ranked by the names of the metrics that it holds")
    return tuple(name.strip() for name in names)


def _fittest(accounts: dict[str, Account], metrics: Any, pareto: bool, distinct: str | None) -> str:
    """Of a run's searches, the latest first, the one that answers best; with no ranking asked for, the latest."""

    latest = next(iter(accounts.values()))
    if distinct is not None and not metrics:
        metrics, pareto = latest.question["names"], latest.question["pareto"]

    def fitness(search: str) -> tuple[bool, ...]:
        question, complete = accounts[search].question, not accounts[search].summary.not_visited
        same = (question["names"], question["pareto"]) == (_names(metrics), pareto)
        same &= distinct is None or question.get("distinct", False) == (distinct == "layout")
        return same and complete, question["lists_all"] and complete, same

    if metrics:
        return max(accounts, key=fitness)
    # Searching again, under a budget or in a new release, does not hide a finished search. A user's metric may differ.
    alike = [
        name
        for name, account in accounts.items()
        if account is latest
        or (
            not account.question["own"] and all(account.question.get(key) == latest.question.get(key) for key in _ASKED)
        )
    ]
    return max(alike, key=lambda name: not accounts[name].summary.not_visited)


def _reranking(searched: Ranking, rank_by: Any, top: int | None, pareto: Any, distinct: str | None) -> Ranking:
    names = _names(chosen_metrics(rank_by, pareto, searched.names))
    own: dict[str, Any] = {metric.name: metric for metric in searched.own}
    is_front = pareto is not None or (rank_by is None and searched.pareto)
    distinct = ("layout" if searched.distinct else "none") if distinct is None else distinct
    top = searched.top if top is _AS_STORED else top
    ranking = make_ranking([own.get(n, n) for n in names], top, is_front, distinct)
    return replace(ranking, own=searched.own)


def _with_caveats(result: SearchResult, searched: Ranking, lists_all: bool) -> SearchResult:
    """Say where the stored search cannot vouch for another ranking."""
    ranking, summary, notes = result.ranking, result.summary, list(result.notes)
    longer = searched.top is not None and (ranking.top is None or ranking.top > searched.top)
    longer |= ranking.distinct != searched.distinct and not ranking.pareto
    if (ranking.names, ranking.pareto) != (searched.names, searched.pareto) or longer:
        summary = replace(summary, open_bound=None)
        if not lists_all and summary.without_ranking_cuts() != summary:
            summary = summary.without_ranking_cuts()
            notes.append("The stored search stopped early for its own ranking. One with --exhaustive serves any other.")
        if ranking.best and (ranking.best != searched.best or not lists_all):
            notes.append(f"Not every posture was chosen for {ranking.best}; a search by it may find better figures.")
    return replace(result, summary=summary, notes=tuple(notes))
