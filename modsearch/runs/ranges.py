"""The stored form of one job's outcome: a NumPy archive, whose checksums reveal damage."""

import io
import json
import math
from collections import Counter
from typing import Any

import numpy as np

from modsearch.evaluation.confirmation import metric_columns
from modsearch.evaluation.outcome import NO_GOAL, Finds, Outcome
from modsearch.evaluation.problem import Problem
from modsearch.metrics.ranking import Ranking, rounded
from modsearch.metrics.registry import POSTURE_METRICS
from modsearch.reference.statics import measure_task
from modsearch.runs.file import cuts_rest_on_postures, task_prefix


def outcome_bytes(outcome: Outcome, ranking: Ranking) -> bytes:
    """An outcome, with the names of its columns."""
    arrays: dict[str, Any] = {"rows": outcome.finds.rows}
    for task, finds in enumerate(outcome.finds.each):
        own = {"bases": finds.bases, "postures": finds.postures, "figures": finds.values}
        own |= {f"motion{arm}": motion for arm, motion in enumerate(finds.motions) if motion is not None}
        own |= {f"witnesses{arm}": rows for arm, rows in enumerate(finds.witnesses) if rows is not None}
        arrays |= {task_prefix(task) + name: array for name, array in own.items()}
    arrays |= {name: getattr(outcome, name) for name in ("misses", "shortfalls", "rest", "feasible")}
    arrays |= {"hard_cases": np.array(outcome.hard_cases)} if outcome.hard_cases else {}
    arrays |= {"hopes": outcome.hopes} if len(outcome.hopes) else {}
    counts = json.dumps([[*key, count] for key, count in sorted(outcome.rejections.items())]).encode()
    archive = io.BytesIO()
    np.savez(archive, **arrays, rejections=counts, columns=json.dumps(ranking.columns).encode())
    return archive.getvalue()


def read_outcome(blob: bytes, problem: Problem, question: dict[str, Any]) -> Outcome:
    """A stored outcome of a search with this `question`, with its values in the columns of `problem`."""
    arrays = dict(np.load(io.BytesIO(blob), allow_pickle=False))
    counts = Counter({(reason, goal): count for reason, goal, count in json.loads(arrays["rejections"].item())})
    if "columns" in arrays:
        stored = json.loads(arrays["columns"].item())
    else:
        # Format 1 named the columns once per search, and did not tell which cuts by rank were proven.
        stored = list(question["columns"])
        if cuts_rest_on_postures(question):
            counts += Counter({("outscored", NO_GOAL): counts.pop(("ranking", NO_GOAL), 0)})
    # A built-in metric may since have taken the name of one of the user's.
    stored[len(stored) - len(question["own"]) :] = [metric.name for metric in problem.ranking.own]
    finds = problem.in_all([_finds(arrays, task_prefix(task), each, stored) for task, each in enumerate(problem.each)])
    hard = tuple(map(int, arrays.get("hard_cases", ())))
    own = arrays["misses"], arrays["shortfalls"], arrays["rest"], int(arrays["feasible"])
    return Outcome(finds, *own, counts, hard, arrays.get("hopes", np.zeros(0)))


def _finds(arrays: dict[str, Any], prefix: str, problem: Problem, columns: list[str]) -> Finds:
    """Those in one task, whose arrays have this prefix and these columns."""
    finds = problem.blank_finds(arrays["rows"])
    finds = finds._replace(bases=arrays[f"{prefix}bases"], postures=arrays[f"{prefix}postures"])
    for name in arrays:
        for kind, column in ((f"{prefix}motion", finds.motions), (f"{prefix}witnesses", finds.witnesses)):
            if name.startswith(kind):
                column[int(name.removeprefix(kind))] = arrays[name]
    for name, column in zip(columns, arrays[f"{prefix}figures"].T, strict=True):
        if name in problem.ranking.columns:
            finds.values[:, problem.ranking.column(name)] = column
    ranked = [name for name in problem.ranking.built_in if name in POSTURE_METRICS]
    _measure(problem, finds, [name for name in ranked if np.isnan(finds.values[:, problem.ranking.column(name)]).all()])
    return finds


def _measure(problem: Problem, finds: Finds, names: list[str]) -> None:
    """Work out metrics that are newer than the run, or that it did not ask for, in its postures."""
    for arm in range(len(finds.rows) if names else 0):
        chain, task = problem.assembly(finds.rows[arm]).chain, problem.task
        postures = finds.postures[arm, None, :, : chain.dof]
        measured = measure_task([chain], task.base_pose(finds.bases[arm]), task, postures, names)
        columns = metric_columns(problem, finds.values[arm, None], measured)
        finds.values[arm, problem.ranking.columns_of(names)] = rounded(
            np.array([columns.get(n, [math.nan])[0] for n in names])
        )
