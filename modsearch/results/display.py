"""One arm's result in a notebook."""

import html

from modsearch.metrics.text import format_figure, json_key
from modsearch.results.cautions import messages
from modsearch.results.result import Result
from modsearch.robot.picture import arm_svg, side_by_side, table_html

MOST_GOALS = 4


def verdict_html(result: Result) -> str:
    """The modules, the verdict and the cautions."""
    verdict = "Feasible." if result.feasible else f"Not feasible. {result.reason}"
    rank = f"Rank {result.rank}: " if result.rank else ""
    estimated = [f"Estimated in this arm: {', '.join(result.estimated)}."] * bool(result.estimated)
    lines = [rank + ", ".join(result.assembly.module_ids), verdict, *messages(result.cautions), *estimated]
    return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def postures_html(result: Result, numbers: list[int]) -> list[str]:
    """A picture of the arm at each of these goals that has a posture."""
    return [
        f"{arm_svg(result.assembly, goal.q, result.base)}<br>{html.escape(goal.name)}"
        for goal in (result.goals[number] for number in numbers)
        if goal.q is not None
    ]


def result_html(result: Result) -> str:
    """The verdict, the figures, and the arm at its first goals, those that it fails before the others."""
    figures = [[json_key(name), format_figure(name, value)] for name, value in result.metrics.items()]
    numbers = sorted(range(len(result.goals)), key=lambda number: not result.goals[number].problem)[:MOST_GOALS]
    pictures = postures_html(result, sorted(numbers))
    return verdict_html(result) + side_by_side([table_html(["metric", "at the worst goal"], figures), *pictures])
