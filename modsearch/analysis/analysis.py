"""One arm on one task, in depth."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from modsearch.analysis.posture import PostureAnalysis, analyze_posture
from modsearch.analysis.text import figure_rows, number, posture_text
from modsearch.evaluation.single_arm import evaluate
from modsearch.plotting import plot_format, save_plot
from modsearch.results.cautions import cautions_block, messages
from modsearch.results.poses import pose_text
from modsearch.results.result import Result
from modsearch.robot.assembly import Assembly
from modsearch.tasks.task import Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Analysis:
    """One arm on one task, in depth. Get one from `analyze`.

    Attributes:
        task: The task.
        result: What `evaluate` returns for the arm.
        goals: For each goal the figures of its posture, in SI units and world axes; None if no posture reaches it.
    """

    task: Task
    result: Result
    goals: tuple[PostureAnalysis | None, ...]

    @property
    def estimated(self) -> dict[str, list[str]]:
        """The figures that are not a maker's, each with the ids of the modules that it concerns."""
        found: dict[str, list[str]] = {}
        for module in {module.id: module for module in self.result.assembly.modules}.values():
            for key in module.estimated:
                found.setdefault(key, []).append(module.id)
        return found

    def to_dict(self) -> dict[str, Any]:
        """The result's JSON data, in which every goal also has the figures of its posture."""
        data = self.result.to_dict()
        unknown = dict.fromkeys(("force_vertices", "compliance"))
        pairs = zip(data["goals"], self.goals, strict=True)
        goals = [brief | (found.to_dict() if found else unknown) | brief for brief, found in pairs]
        return data | {"goals": goals, "estimated_modules": self.estimated}

    def to_text(self) -> str:
        """What `modsearch analyze` prints."""
        result, arm = self.result, self.result.assembly
        verdict = "feasible" if result.feasible else f"not feasible: {result.reason}"
        head = [", ".join(arm.module_ids), f"{arm.dof} joints, {number(arm.mass, 'kg')}; {verdict}"]
        if self.task.chooses_base or not np.allclose(result.base, np.eye(4)):
            head.append(f"base at {pose_text(result.base)}")
        head += [f"estimated {key}: {', '.join(ids)}" for key, ids in self.estimated.items()]
        blocks = ["\n".join(head), *cautions_block(messages(result.cautions))]
        for goal, found in zip(result.goals, self.goals, strict=True):
            title = goal.name + (f": {goal.problem}" if goal.problem else "")
            blocks += [f"== {title}", *([posture_text(found)] if found else [])]
        return "\n\n".join(blocks)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"Analysis({self.result!r}, {self.task!r})"

    def _repr_html_(self) -> str:
        from modsearch.results.display import MOST_GOALS, postures_html, verdict_html
        from modsearch.robot.picture import side_by_side, table_html

        posed = {k: found for k, found in enumerate(self.goals) if found}
        shown = sorted(sorted(posed, key=lambda k: posed[k].strength.force.value)[:MOST_GOALS])
        columns = [{label: value for label, value, _ in figure_rows(posed[k])} for k in shown]
        labels = dict.fromkeys(label for column in columns for label in column)
        rows = [[label, *(column.get(label, "") for column in columns)] for label in labels]
        corner = f"the {len(shown)} weakest of {len(posed)} goals" if len(posed) > len(shown) else ""
        table = table_html([corner, *(self.result.goals[k].name for k in shown)], rows)
        return verdict_html(self.result) + side_by_side(postures_html(self.result, shown)) + table

    def figure(self, *, maps: bool = True) -> "Figure":
        """Draw a row for each goal, or for the weakest of many.

        Args:
            maps: Whether to add two slices of the workspace.

        Returns:
            The plot, as a matplotlib `Figure`.
        """
        from modsearch.analysis.drawing import draw

        return draw(self, maps)

    def save_plot(self, path: str | Path, *, maps: bool = True) -> None:
        """Write the plot to a file.

        Args:
            path: Ends in `.png`, `.svg`, `.pdf` or `.jpg`, which chooses the format.
            maps: Whether to add two slices of the workspace.
        """
        plot_format(path)  # refuse a wrong suffix before the slow drawing
        save_plot(self.figure(maps=maps), path)


def analyze(assembly: Assembly, task: Task, *, rank_by: Any = None, seed: int = 0) -> Analysis:
    """Work out force, stiffness, kinematics and loads in the postures that `evaluate` finds.

    Args:
        assembly: The arm. It need not be feasible.
        task: The goals, and the surroundings in which the arm does them.
        rank_by: The metrics for which the postures are chosen, as in `evaluate`; the task's if None.
        seed: Fixes the random starts of the inverse kinematics.

    Returns:
        The verdict, and the figures of each goal's posture.
    """
    return analyze_result(evaluate(assembly, task, rank_by=rank_by, seed=seed), task)


def analyze_result(result: Result, task: Task) -> Analysis:
    """The same for postures that have been found."""
    goals = tuple(
        None if found.q is None else analyze_posture(result.assembly, task, goal, result.base, found.q)
        for goal, found in zip(task.goals, result.goals, strict=True)
    )
    return Analysis(task, result, goals)
