"""The parts of the page that are static HTML: what the list is, where arms dropped out, and the caveats."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable

from modsearch.metrics.text import format_figure
from modsearch.report.arms import some_of
from modsearch.report.listing import MOST_ROWS
from modsearch.report.packing import SENTENCE_LENGTH, clipped
from modsearch.results.result import SearchResult
from modsearch.results.tables import rejection_text
from modsearch.robot.layout import legend
from modsearch.tasks.task import Task

_MOST_REASONS, _MOST_SENTENCES = 12, 20


def text(words: str) -> str:
    """Words as HTML, with U+FFFD for the control characters and half surrogate pairs that it cannot hold."""
    return html.escape(re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff]", "\ufffd", clipped(words, SENTENCE_LENGTH)))


def items(lines: Iterable[str]) -> str:
    """Sentences as the items of a list, with what stands in backticks as code."""
    marked = [re.sub("`([^`]+)`", r"<code>\1</code>", text(line)) for line in lines]
    return "".join(f"<li>{line}</li>" for line in marked)


def ranking_title(search: SearchResult) -> str:
    """What the list is."""
    names = ", ".join(search.ranking.names)
    ranked = f"Ranked by {names}" + ", the best arm of each layout" * search.ranking.distinct
    return text(f"The Pareto front of {names}" if search.ranking.pareto else ranked)


def layouts_legend(search: SearchResult) -> str:
    """What the signs in the arms' layouts mean."""
    return text(legend(arm.layout for arm in (*search.results[:MOST_ROWS], *search.closest, *search.compared)))


def plot_scope(search: SearchResult) -> str:
    """Which arms the plotted front is the front of."""
    ranking, count = search.ranking, len(search.results)
    if ranking.pareto:
        return text(f"The plot has only the arms on the front of {', '.join(ranking.names)}.")
    if not ranking.distinct and (ranking.top is None or count < ranking.top):
        return "The front is that of all feasible arms" + ("." if search.complete else " found so far.")
    return f"The front is that of the {count:,} listed here. A Pareto search finds the whole front."


def dropouts_card(search: SearchResult) -> str:
    """A bar for each fate of an assembly."""
    return f'<section id="dropouts" class="half"><h2>Where candidates dropped out</h2>{_dropouts(search)}</section>'


def _dropouts(search: SearchResult) -> str:
    summary = search.summary
    if not summary.space_size:
        return "<p>Nothing was tried. <code>modsearch check DB</code> finds modules that do not mate.</p>"
    reasons = sorted(summary.rejections, key=lambda rejection: -rejection.assemblies)
    fates = [
        ("bound" if r.proven else "checked", clipped(rejection_text(r), 200), r.assemblies)
        for r in reasons[:_MOST_REASONS]
    ]
    if rare := reasons[_MOST_REASONS:]:
        fates.append(("other", f"rarer reasons ({len(rare):,})", sum(r.assemblies for r in rare)))
    fates += [("other", "not visited", summary.not_visited)] * (not search.complete)
    fates.append(("feasible", "found feasible", summary.feasible))
    rows = []
    for kind, words, count in fates:
        # Whole numbers until the last step, since a space can be too large for a float.
        percent = 100 * count / summary.space_size
        share = "&lt;0.1" if count and percent < 0.1 else f"{percent:.1f}"
        bar = f'<div class="track"><div class="{kind}" style="width:{percent:.2f}%"></div></div>' * (count > 0)
        cells = f'<td>{text(words)}</td><td class="bar">{bar}</td><td class="number">{text(f"{count:,}")}</td>'
        rows.append(f'<tr>{cells}<td class="number muted">{share}%</td></tr>')
    return (
        f'<table>{"".join(rows)}</table><p class="hint">Each assembly counts once, at the first test that it '
        "failed. A bound rules arms out without trying them.</p>"
    )


def basis(search: SearchResult, omissions: Iterable[str], searched: bool) -> str:
    """What was asked, what was estimated, and what the page leaves out."""
    estimates = [f"{key}: {some_of(ids)}" for key, ids in sorted(estimated_modules(search).items())]
    if not estimates and (search.results or search.closest or search.compared):
        estimates = ["No figure of these arms' modules is marked as an estimate."]
    state = (
        "Every assembly was checked, or ruled out by a bound."
        if search.complete
        else f"{search.summary.not_visited:,} assemblies were not visited, so better arms may exist."
    )
    lists = {
        **{f"The task {text(task.name)}" if search.others else "The task": _task_lines(task) for task in search.tasks},
        "The search": [state] * searched + list(search.notes),
        "Estimated figures, by module": estimates,
        "Simplified on this page": list(omissions),
    }
    return "".join(
        f"<h3>{name}</h3><ul>{''.join(f'<li>{text(line)}</li>' for line in lines[:_MOST_SENTENCES])}</ul>"
        for name, lines in lists.items()
        if lines
    )


def estimated_modules(search: SearchResult) -> dict[str, dict[str, None]]:
    """For each kind of figure, the ids of the listed arms' modules in which it is an estimate."""
    modules = {m.id: m for arm in (*search.results, *search.closest, *search.compared) for m in arm.assembly.modules}
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for module in modules.values():
        for key in module.estimated:
            found[key][module.id] = None
    return found


def _task_lines(task: Task) -> list[str]:
    goals = (f"{goal.name} ({goal.payload.mass:g} kg)" if goal.payload.mass else goal.name for goal in task.goals)
    lines = [f"Goals: {some_of(goals)}." if task.goals else "There are no goals to reach."]
    lines += [f"Obstacles: {some_of(o.name for o in task.obstacles)}."] * bool(task.obstacles)
    factor = f", divided by {task.safety_factor:g}" * (task.safety_factor != 1)
    others = ((task.moving_torque, "in motion"), (task.rms_torque, "as the root mean square"))
    uses = "".join(f", its {rating} torque {when}" for rating, when in others if rating and task.motion)
    lines.append(f"Each joint may use its {task.torque} torque{' at rest' * bool(task.moving_torque)}{uses}{factor}.")
    lines += [f"Owned: {some_of(f'{count} × {part}' for part, count in task.owned)}."] * bool(task.owned)
    for need in task.require:
        ends = (("at least", need.low), ("at most", need.high))
        limits = [f"{words} {format_figure(need.metric, end)}" for words, end in ends if abs(end) < float("inf")]
        lines += [f"Required: {need.metric} {' and '.join(limits)}."] * bool(limits)
    return lines
