"""The top of the page: what was asked of which modules, the verdict, and every warning and caution."""

import math
import os
import re

from modsearch.report.arms import some_of
from modsearch.report.packing import clipped
from modsearch.report.sections import estimated_modules, text
from modsearch.results.poses import point_text, pose_text
from modsearch.results.result import SearchResult
from modsearch.results.tables import summary_lines
from modsearch.tasks.task import Task

# More warnings than the first number are folded away, and more than the second only counted.
_MOST_OPEN, _MOST_WARNINGS, _WARNING_LENGTH = 5, 100, 600


def title(search: SearchResult) -> str:
    """The task's name."""
    return text(clipped(search.task.name) or "Search")


def verdict(search: SearchResult, searched: bool) -> str:
    """Badges for what a reader must not miss, the search's summary, and its inputs."""
    shown = "".join(
        f'<a class="badge {kind}" href="#{to}">{words}</a>' for kind, to, words in _badges(search, searched)
    )
    summary = " ".join(summary_lines(search)) if searched else "The task has not been searched."
    inputs = "".join(f"<div><dt>{name}</dt><dd>{text(value)}</dd></div>" for name, value in _inputs(search) if value)
    return f'<div class="badges">{shown}</div><p id="summary">{text(summary)}</p><dl id="inputs">{inputs}</dl>'


def cautions(search: SearchResult) -> str:
    """A card with the warnings and the table's lines of caution, or nothing."""
    warnings = [clipped(line, _WARNING_LENGTH) for line in _warnings(search)]
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        warnings[_MOST_WARNINGS:] = [f"There are {more:,} more; `modsearch check` lists those of a file."]
    parts = [f'<h2>Warnings</h2><ul id="warnings">{_items(warnings[:_MOST_OPEN])}</ul>'] * bool(warnings)
    if folded := warnings[_MOST_OPEN:]:
        parts.append(f"<details><summary>More warnings</summary><ul>{_items(folded)}</ul></details>")
    if lines := search.caution_lines:
        parts.append(f'<h2>Cautions</h2><ul id="cautions">{_items(lines)}</ul>')
    return f'<section id="doubts">{"".join(parts)}</section>' * bool(parts)


def _warnings(search: SearchResult) -> list[str]:
    """Those of the task, after what it leaves unchecked. A run of an older release stored none."""
    task, lines = search.task, []
    if not task.collisions:
        lines.append(
            "Collisions are not checked: an arm may pass through itself"
            + " and the obstacles" * bool(task.obstacles)
            + "."
        )
    elif ignored := [obstacle.name for obstacle in task.obstacles if not obstacle.shapes]:
        lines.append(f"These obstacles are not avoided, so an arm may pass through them: {some_of(ignored)}.")
    if failed := sum(each.assemblies for each in search.summary.rejections if each.reason == "confirmation"):
        lines.append(f"Arms that failed their confirmation on Pinocchio, and are not listed: {failed:,}.")
    return [*lines, *task.warnings]


def _badges(search: SearchResult, searched: bool) -> list[tuple[str, str, str]]:
    """Each with its colour and the place that explains it. Green is for a verdict that no warning qualifies."""
    task, warnings, badges = search.task, len(_warnings(search)), []
    fine = "plain" if warnings else "good"
    if searched:
        badges.append(
            (fine, "basis", "Search complete") if search.complete else ("warn", "basis", "Search not complete")
        )
        if not search.results:
            badges.append(("bad", "basis", "No feasible arm" if search.complete else "No feasible arm so far"))
    elif search.compared:
        badges.append(
            (fine, "arm-card", "Feasible") if search.compared[0].feasible else ("bad", "arm-card", "Not feasible")
        )
    if not task.collisions:
        badges.append(("bad", "doubts", "Collisions not checked"))
    elif not all(obstacle.shapes for obstacle in task.obstacles):
        badges.append(("bad", "doubts", "Obstacles not avoided"))
    for count, noun in ((warnings, "warning"), (len(search.caution_lines), "caution")):
        badges += [("warn", "doubts", f"{count:,} {noun}{'s' * (count > 1)}")] * bool(count)
    badges += [("warn", "basis", "Motion not checked")] * (searched and not task.motion and len(task.goals) > 1)
    return badges + [("warn", "basis", "Uses estimates")] * bool(estimated_modules(search))


def _inputs(search: SearchResult) -> list[tuple[str, str]]:
    task, arms = search.task, (*search.results[:1], *search.closest[:1])
    database = task.database.name if task.database else next((arm.assembly.database_name for arm in arms), "")
    source = os.path.basename(task.files[0]) if task.files else task.name
    return [("Task", clipped(source)), ("Modules", clipped(database)), ("Base", _mounting(task))]


def _mounting(task: Task) -> str:
    if len(task.bases) > 1:
        return f"{'at or near ' * bool(task.base_regions)}one of {len(task.bases):,}, given with each arm"
    if not (each := task.region_of(0)):
        return pose_text(task.bases[0])
    shape = [f"a {each.region.kind} of {point_text(each.region.size)} m"] * bool(each.region.size)
    turn = [f"±{math.degrees(each.yaw):.4g}° of yaw"] * bool(each.yaw)
    return f"chosen for each arm, within {' and '.join(shape + turn)} about {pose_text(task.bases[0])}"


def _items(lines: list[str]) -> str:
    marked = [re.sub("`([^`]+)`", r"<code>\1</code>", text(line)) for line in lines]
    return "".join(f"<li>{line}</li>" for line in marked)
