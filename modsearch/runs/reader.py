"""Showing and re-ranking a stored run without searching again."""

import math
import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from typing import Any

from modsearch.errors import ModsearchError
from modsearch.evaluation.conclusion import conclude
from modsearch.evaluation.problem import Problem, fit_task
from modsearch.metrics.custom import Metric
from modsearch.metrics.ranking import Ranking, chosen_metrics, make_ranking
from modsearch.results.result import Result, SearchResult
from modsearch.runs import codec
from modsearch.runs.writer import FILE_NAME, check_format, read_fact, reporting, run_folder
from modsearch.strategy.tally import Ledger

_AS_STORED: Any = "as stored"


def load_run(
    run: str | os.PathLike[str], *, rank_by: Any = None, top: int | None = _AS_STORED, pareto: Any = None
) -> SearchResult:
    """The result of the search stored in the folder `run`, also while it is unfinished or still running.

    `rank_by`, `pareto` and `top` list its feasible arms another way. Their postures stay as they were found.
    """
    folder = run_folder(run)
    if not (folder / FILE_NAME).is_file():
        raise ModsearchError(f"{run}: no stored run; `modsearch search TASK --out {run}` makes one")
    with reporting(folder, "read"), closing(sqlite3.connect(folder / FILE_NAME, timeout=60)) as database:
        database.execute("BEGIN")
        if not check_format(database, folder):
            raise ModsearchError(f"{run}: the search has stored nothing yet")
        accounts = {name: read_fact(database, name) for name in reversed(read_fact(database, "searches"))}
        search = _fittest(accounts, chosen_metrics(rank_by, pareto, ()), pareto is not None)
        question, summary, closest = (accounts[search][key] for key in ("question", "summary", "closest"))
        fields = read_fact(database, "problem")
        names = database.execute("SELECT name FROM counted WHERE search = ?", (search,)).fetchall()
        # Ranges never change once written, so the writer need not wait while they are read.
        database.execute("COMMIT")
        own = tuple(Metric(_stored_only, higher, name) for name, higher in question["own"])
        searched = Ranking(question["names"], question["top"], question["pareto"], own)
        problem = Problem(ranking=_reranking(searched, rank_by, top, pareto), **fields)
        if fit_task(problem.task, problem.ranking).motion != problem.task.motion:
            raise ModsearchError(f"{run}: this run has no motions to rank by; search with --motion")
        ledger = None
        for name in names:
            (blob,) = database.execute("SELECT outcome FROM ranges WHERE name = ?", name).fetchall()[0]
            outcome = codec.outcome_from_bytes(blob)
            if problem.ranking.best not in (None, searched.best):
                figures, columns = outcome.finds.figures, searched.columns
                figures[:, columns.index("score")] = figures[:, columns.index(problem.ranking.best)]
            ledger = ledger or Ledger(problem, outcome.finds.rows.shape[1])
            ledger.add(outcome)
    numbers = {module.id: number for number, module in enumerate(problem.modules)}
    nearest = tuple(Result(problem.assembly([numbers[id_] for id_ in ids]), *rest) for ids, *rest in closest or ())
    result = conclude(
        problem, replace(summary, resumed=summary.evaluated), (ledger or Ledger(problem, 1)).leaders(), nearest
    )
    return _with_caveats(result, searched, question["lists_all"])


def _stored_only(_: Any) -> float:
    return math.nan


def _names(metrics: Any) -> tuple[str, ...]:
    names = metrics.split(",") if isinstance(metrics, str) else metrics if hasattr(metrics, "__iter__") else [metrics]
    if not all(isinstance(name, str) for name in names):
        raise ModsearchError("a stored run is ranked by the names of the metrics that it holds")
    return tuple(name.strip() for name in names)


def _fittest(accounts: dict[str, Any], metrics: Any, pareto: bool) -> str:
    """Of a run's searches, the latest first, the one that answers best; with no ranking asked for, the latest."""

    def fitness(search: str) -> tuple[bool, ...]:
        question, complete = accounts[search]["question"], not accounts[search]["summary"].not_visited
        same = (question["names"], question["pareto"]) == (_names(metrics), pareto)
        return same and complete, question["lists_all"] and complete, same

    return max(accounts, key=fitness) if metrics else next(iter(accounts))


def _reranking(searched: Ranking, rank_by: Any, top: int | None, pareto: Any) -> Ranking:
    names = _names(chosen_metrics(rank_by, pareto, searched.names))
    own: dict[str, Any] = {metric.name: metric for metric in searched.own}
    is_front = pareto is not None or (rank_by is None and searched.pareto)
    ranking = make_ranking([own.get(n, n) for n in names], searched.top if top is _AS_STORED else top, is_front)
    return replace(ranking, own=searched.own)


def _with_caveats(result: SearchResult, searched: Ranking, lists_all: bool) -> SearchResult:
    """Say where the stored search cannot vouch for another ranking."""
    ranking, summary, notes = result.ranking, result.summary, list(result.notes)
    longer = searched.top is not None and (ranking.top is None or ranking.top > searched.top)
    if (ranking.names, ranking.pareto) != (searched.names, searched.pareto) or longer:
        open_now = [r for r in summary.rejections if r.reason in ("ranking", "bounds")]
        if open_now and not lists_all:
            kept = tuple(r for r in summary.rejections if r not in open_now)
            summary = replace(
                summary, ruled_out=summary.ruled_out - sum(r.assemblies for r in open_now), rejections=kept
            )
            notes.append("The stored search stopped early for its own ranking. One with --exhaustive serves any other.")
        if ranking.best and (ranking.best != searched.best or not lists_all):
            notes.append(f"Not every posture was chosen for {ranking.best}; a search by it may find better figures.")
    return replace(result, summary=summary, notes=tuple(notes))
