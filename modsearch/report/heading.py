"""The top of the page: what was asked of which modules, the verdict, and every warning and caution."""

import math
import os

from modsearch.report.arms import some_of
from modsearch.report.packing import clipped
from modsearch.report.sections import estimated_modules, items, text
from modsearch.results.poses import point_text, pose_text
from modsearch.results.result import Result, SearchResult
from modsearch.tasks.task import Task

# More warnings than the first number are folded away, and more than the second only counted.
_MOST_OPEN, _MOST_WARNINGS, _WARNING_LENGTH = 5, 100, 600


_UNSEARCHED = "The task has not been searched."
Badge = tuple[str, str, str]


def title(words: str) -> str:
    """What was searched for."""
    return text(clipped(words) or "Search")


def verdict(search: SearchResult, first: list[Badge], summary: str | None, caution_lines: list[str]) -> str:
    """Badges for what a reader must not miss, of which these are the `first`; any search's `summary`; the inputs."""
    warned = bool(_warnings(search))
    # Green is for a verdict that no warning qualifies.
    badges = [("plain" if kind == "good" and warned else kind, to, words) for kind, to, words in first]
    badges += _badges(search, len(caution_lines), summary is not None)
    shown = "".join(f'<a class="badge {kind}" href="#{to}">{words}</a>' for kind, to, words in badges)
    inputs = "".join(f"<div><dt>{name}</dt><dd>{text(value)}</dd></div>" for name, value in _inputs(search) if value)
    sentences = text(summary or _UNSEARCHED)
    return f'<div class="badges">{shown}</div><p id="summary">{sentences}</p><dl id="inputs">{inputs}</dl>'


def search_badges(search: SearchResult) -> list[Badge]:
    """Each with its colour, the place that explains it, and its words."""
    badges = [("good", "basis", "Search complete") if search.complete else ("warn", "basis", "Search not complete")]
    none = "No feasible arm" if search.complete else "No feasible arm so far"
    return badges + [("bad", "basis", none)] * (not search.results)


def arm_badge(arm: Result) -> Badge:
    """The same for one arm."""
    return ("good", "arm-card", "Feasible") if arm.feasible else ("bad", "arm-card", "Not feasible")


def cautions(search: SearchResult, lines: list[str]) -> str:
    """A card with the warnings and these `lines` of caution, or nothing."""
    warnings = [clipped(line, _WARNING_LENGTH) for line in _warnings(search)]
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        warnings[_MOST_WARNINGS:] = [f"There are {more:,} more; `modsearch check` lists those of a file."]
    parts = [f'<h2>Warnings</h2><ul id="warnings">{items(warnings[:_MOST_OPEN])}</ul>'] * bool(warnings)
    if folded := warnings[_MOST_OPEN:]:
        parts.append(f"<details><summary>More warnings</summary><ul>{items(folded)}</ul></details>")
    if lines:
        parts.append(f'<h2>Cautions</h2><ul id="cautions">{items(lines)}</ul>')
    return f'<section id="doubts">{"".join(parts)}</section>' * bool(parts)


def _warnings(search: SearchResult) -> list[str]:
    """Those of the tasks, after what they leave unchecked. A run of an older release stored none."""
    lines = [f"{task.name}: " * bool(search.others) + line for task in search.tasks for line in _unchecked(task)]
    if failed := sum(each.assemblies for each in search.summary.rejections if each.reason == "confirmation"):
        lines.append(f"Arms that failed their confirmation on Pinocchio, and are not listed: {failed:,}.")
    return [*lines, *dict.fromkeys(warning for task in search.tasks for warning in task.warnings)]


def _unchecked(task: Task) -> list[str]:
    if not task.collisions:
        obstacles = " and the obstacles" * bool(task.obstacles)
        return [f"Collisions are not checked: an arm may pass through itself{obstacles}."]
    ignored = [obstacle.name for obstacle in task.obstacles if not obstacle.shapes]
    return [f"These obstacles are not avoided, so an arm may pass through them: {some_of(ignored)}."] * bool(ignored)


def _badges(search: SearchResult, cautions: int, searched: bool) -> list[Badge]:
    tasks, badges = search.tasks, []
    if not all(task.collisions for task in tasks):
        badges.append(("bad", "doubts", "Collisions not checked"))
    elif not all(obstacle.shapes for task in tasks for obstacle in task.obstacles):
        badges.append(("bad", "doubts", "Obstacles not avoided"))
    for count, noun in ((len(_warnings(search)), "warning"), (cautions, "caution")):
        badges += [("warn", "doubts", f"{count:,} {noun}{'s' * (count > 1)}")] * bool(count)
    unplanned = any(not task.motion and len(task.goals) > 1 for task in tasks)
    badges += [("warn", "basis", "Motion not checked")] * (searched and unplanned)
    return badges + [("warn", "basis", "Uses estimates")] * bool(estimated_modules(search))


def _inputs(search: SearchResult) -> list[tuple[str, str]]:
    task, arms = search.task, (*search.results[:1], *search.closest[:1], *search.compared[: len(search.others)])
    database = task.database.name if task.database else next((arm.assembly.database_name for arm in arms), "")
    sources = some_of(os.path.basename(each.files[0]) if each.files else each.name for each in search.tasks)
    mountings = {_mounting(each) for each in search.tasks}
    base = mountings.pop() if len(mountings) == 1 else "differs by job, and is given with each arm"
    return [("Tasks" if search.others else "Task", sources), ("Modules", clipped(database)), ("Base", base)]


def _mounting(task: Task) -> str:
    if len(task.bases) > 1:
        return f"{'at or near ' * bool(task.base_regions)}one of {len(task.bases):,}, given with each arm"
    if not (each := task.region_of(0)):
        return pose_text(task.bases[0])
    shape = [f"a {each.region.kind} of {point_text(each.region.size)} m"] * bool(each.region.size)
    turn = [f"±{math.degrees(each.yaw):.4g}° of yaw"] * bool(each.yaw)
    return f"chosen for each arm, within {' and '.join(shape + turn)} about {pose_text(task.bases[0])}"
