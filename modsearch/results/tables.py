"""Results as text, CSV and HTML tables."""

import html
import math
import os
from collections.abc import Iterable
from itertools import islice

from modsearch.arrays import Array
from modsearch.files.output import csv_text, table_text
from modsearch.geometry.poses import rpy_from_rotation
from modsearch.metrics.text import format_figure, format_number, heading, json_key
from modsearch.results.cautions import cautions_block, listed, messages
from modsearch.results.jobs import in_job, named_goals
from modsearch.results.poses import pose_text
from modsearch.results.result import USUAL_METRICS, Rejection, Result, SearchResult
from modsearch.robot.layout import legend
from modsearch.tasks.buried import buried_goals
from modsearch.tasks.task import Task

_CHECKED = {
    "no_posture": "no posture found",
    "torque": "torque too low",
    "connector": "a connector past its rating",
    "require": "a requirement not met",
    "collision": "collision",
    "path": "the path cannot be followed",
    "motion": "no motion found",
    "ranking": "the postures found cannot enter the ranking",
    "confirmation": "failed the confirmation on Pinocchio",
}
_PROVEN = {
    "reach": "out of reach",
    "joints": "too few joints for its uncertainty",
    "torque": "last joint too weak",
    "require": "a requirement not met",
    "collision": "in an obstacle where it is mounted",
    "ranking": "cannot enter the ranking",
    "bounds": "out of reach, too weak, or cannot enter the ranking",
}
_STAGES = (
    "ranking",
    "bounds",
    "joints",
    "reach",
    "no_posture",
    "path",
    "torque",
    "connector",
    "require",
    "collision",
    "motion",
    "confirmation",
)


def rejection_text(rejection: Rejection) -> str:
    """A reason for dropping out, in words."""
    words = f"{_PROVEN[rejection.reason]} (bound)" if rejection.proven else _CHECKED[rejection.reason]
    if rejection.proven and rejection.reason == "collision" and rejection.goal is not None:
        words = "inside an obstacle (bound)"
    return words if rejection.goal is None else f"{rejection.goal}: {words}"


def shown_metrics(search: SearchResult) -> list[str]:
    """The metrics worth a column: the usual ones that have figures, and those that the task asks about."""
    arms = search.results or search.compared
    usual = [name for name in USUAL_METRICS if any(result.metrics.get(name) for result in arms)]
    return list(
        dict.fromkeys(
            [
                *usual,
                *search.ranking.names,
                *["to_buy"] * bool(search.task.owned),
                *(r.metric for task in search.tasks for r in task.require),
            ]
        )
    )


def summary_lines(search: SearchResult) -> list[str]:
    """What became of the space, in a sentence or two."""
    summary = search.summary
    parts = [
        f"{summary.checked:,} checked ({summary.feasible:,} feasible)",
        f"{summary.ruled_out:,} ruled out by a bound",
    ]
    parts += [] if search.complete else [f"{summary.not_visited:,} not visited"]
    verdict = "The search is complete." if search.complete else "The search is NOT complete: better arms may exist."
    lines = [f"{summary.space_size:,} assemblies: {', '.join(parts)}. {verdict}"]
    if not search.complete and search.bound is not None:
        name = search.ranking.names[0]
        gap = "" if search.gap is None else f", a gap of {search.gap:.2%}"
        article = "an" if name[0] in "aeiou" else "a"
        lines.append(f"No arm can do better than {article} {name} of {format_figure(name, search.bound)}{gap}.")
    return lines * bool(summary.space_size) + ([] if search.results else [why_none(search)])


def why_none(search: SearchResult) -> str:
    """For a search that lists no arm."""
    if not search.summary.space_size:
        return "The space is empty: no modules mate into an arm under these options and this stock."
    verdict = "None is feasible." if search.complete else "None was found feasible so far."
    return " ".join([verdict, *_what_stopped_them(search)])


def _what_stopped_them(search: SearchResult) -> list[str]:
    """Sentences on why no arm is feasible. Most arms are merely too short, so the commonest reason tells little."""
    findings = (
        f"in {task.name}, " * bool(search.others) + each.finding for task in search.tasks for each in buried_goals(task)
    )
    sentences = [f"{finding[0].upper()}{finding[1:]}." for finding in islice(findings, 3)]
    rejections, closest = search.summary.rejections, next((arm for arm in search.closest if not arm.feasible), None)
    if sentences and any(r.proven and r.reason == "collision" and r.goal is not None for r in rejections):
        return sentences
    # An arm is counted at the first goal that it fails, which may be one that better arms meet.
    met = {name for name, goal in named_goals(closest) if goal.q is not None and not goal.problem} if closest else set()
    if furthest := max(
        rejections, key=lambda r: (r.goal not in met, _STAGES.index(r.reason), r.assemblies), default=None
    ):
        sentences.append(f"The arms that got furthest ({furthest.assemblies:,}) ended at: {rejection_text(furthest)}.")
        if furthest.goal is not None and 2 * furthest.assemblies > sum(r.assemblies for r in rejections if r.goal):
            sentences.append(f"The goal '{furthest.goal}' rejected the most.")
    return sentences + ([f"The closest fails with: {closest.reason}."] if closest else [])


def search_title(search: SearchResult) -> str:
    """The task, or the tasks."""
    return f"One arm for {listed([task.name for task in search.tasks])}" if search.others else search.task.name


def search_text(search: SearchResult) -> str:
    """The ranking, where the rest dropped out, and the notes."""
    names = ", ".join(search.ranking.names)
    title = f"{search_title(search)}: " + (
        f"the Pareto front of {names}" if search.ranking.pareto else f"ranked by {names}"
    )
    title += ", the best arm of each layout" * (search.ranking.distinct and not search.ranking.pareto)
    blocks = ["\n".join([title, *summary_lines(search)])]
    if search.results or search.compared:
        header, rows = _cells(search)
        words = 1 + search.ranking.distinct
        blocks.append(
            "\n".join([table_text(header, rows, ">" * (len(header) - words) + "<" * words), *_legend(search)])
        )
        blocks += cautions_block(search.caution_lines)
    if search.closest:
        lines = [f"  {','.join(r.assembly.module_ids)}\n    {r.reason or 'feasible'}" for r in search.closest]
        blocks.append("\n".join(["Closest:", *lines]))
    blocks += ["\n".join(_compared_lines(search))] * bool(search.compared)
    if search.summary.rejections:
        rows = [[f"{r.assemblies:,}", rejection_text(r)] for r in search.summary.rejections]
        more = [["…", f"and {len(rows) - 12} rarer reasons; see --json"]] if len(rows) > 13 else rows[12:]
        blocks.append(table_text(["dropped", "why"], rows[:12] + more, "><"))
    return "\n\n".join(blocks + (["\n".join(search.notes)] if search.notes else []))


def search_html(search: SearchResult) -> str:
    """The ranking as an HTML table, for notebooks."""
    if not search.results:
        return f"<pre>{html.escape(search_text(search))}</pre>"
    header, rows = _cells(search)
    lines = [("th", header), *(("td", row) for row in rows)]
    table = "".join("<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in row) + "</tr>" for tag, row in lines)
    return f"<table>{table}</table>" + "".join(
        f"<p>{html.escape(p)}</p>"
        for p in [
            *_legend(search),
            *summary_lines(search),
            *search.caution_lines,
            *_compared_lines(search),
            *search.notes,
        ]
    )


def search_csv(search: SearchResult) -> str:
    """Every metric of every result at full precision; what is unknown or unlimited stays empty."""
    names = list(dict.fromkeys(name for result in search.results for name in result.metrics))
    rows = [
        [
            r.rank,
            ",".join(r.assembly.module_ids),
            *map(r.metrics.get, names),
            *_base_numbers(r.base),
            search.complete,
            1,
            r.layout,
            r.variants,
            *(number for job in r.jobs[1:] for number in _base_numbers(job.base)),
        ]
        for r in search.results
    ]
    base = [f"base_{name}" for name in ("x", "y", "z", "roll", "pitch", "yaw")]
    header = ["rank", "modules", *map(json_key, names), *base, "complete", "format", "layout", "variants"]
    return csv_text(header + [f"{name}_{job}" for job in range(2, len(search.tasks) + 1) for name in base], rows)


def result_text(result: Result) -> str:
    """One arm: its verdict, figures and postures."""
    lines = [
        ",".join(result.assembly.module_ids),
        "Feasible." if result.feasible else f"Not feasible. {result.reason}",
        "",
    ]
    figures = [[json_key(name), format_figure(name, value)] for name, value in result.metrics.items()]
    figures.append(["layout", result.layout])
    if result.jobs:
        lines += [table_text(["metric", "in the worst job"], figures, "<<"), ""]
        for job in result.jobs:
            lines += [f"{job.name}: base {pose_text(job.base)}", *(f"  {line}" for line in _goal_lines(job))]
    else:
        if max(map(abs, _base_numbers(result.base)[3:])) > 1e-9:
            figures.insert(0, ["", pose_text(result.base)])
        lines += [table_text(["base", _numbers(_base_numbers(result.base))], figures, "<<"), "", *_goal_lines(result)]
    lines += [f"\n{block}" for block in cautions_block(messages(result.cautions))]
    return "\n".join(lines + ([f"\nEstimated in this arm: {', '.join(result.estimated)}."] if result.estimated else []))


def _goal_lines(result: Result) -> list[str]:
    lines = []
    for goal in result.goals:
        lines.append(f"{goal.name}: {goal.problem or 'met'}")
        if goal.pose is not None:
            lines.append(f"  worst   {_numbers(_base_numbers(goal.pose))}")
        if goal.q is not None and goal.torque is not None:
            lines += [f"  q       {_numbers(goal.q)}", f"  torque  {_numbers(goal.torque)}"]
    return lines


def _cells(search: SearchResult) -> tuple[list[str], list[list[str]]]:
    names, placed = shown_metrics(search), [(job, task) for job, task in enumerate(search.tasks) if task.chooses_base]
    rows = [
        [
            str(result.rank or _short_name(result) + " (fails)" * (not result.feasible)),
            *(format_number(result.metrics.get(name, math.nan)) for name in names),
            *(_base_text(task, in_job(result, job).base) for job, task in placed),
            *(
                ["-" if result.variants is None else f"{result.variants:,}", result.layout]
                if search.ranking.distinct
                else []
            ),
            ",".join(result.assembly.module_ids),
        ]
        for result in (*search.results, *search.compared)
    ]
    more = ["base" + f" in {task.name}" * bool(search.others) for _, task in placed] + [
        "variants",
        "layout",
    ] * search.ranking.distinct
    return ["rank", *map(heading, names), *more, "modules"], rows


def _base_text(task: Task, base: Array) -> str:
    return pose_text(base) if task.base_regions else _numbers(_base_numbers(base))


def _legend(search: SearchResult) -> list[str]:
    text = legend(result.layout for result in (*search.results, *search.compared)) if search.ranking.distinct else ""
    return [text] if text else []


def _compared_lines(search: SearchResult) -> list[str]:
    """The verdict on each compared arm, and its cautions."""
    lines = []
    for result in search.compared:
        lines.append(f"{result.name} " + ("is feasible." if result.feasible else f"is NOT feasible: {result.reason}"))
        lines += [f"  {message}" for message in messages(result.cautions)]
    return lines


def _short_name(result: Result) -> str:
    return os.path.basename(result.name or "")


def _base_numbers(base: Array) -> list[float]:
    return [number + 0.0 for number in (*base[:3, 3].tolist(), *rpy_from_rotation(base[:3, :3]))]


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(f"{round(value, 3) + 0:g}" for value in values)
