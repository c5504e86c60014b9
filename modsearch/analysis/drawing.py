"""The plot of an analysis."""

from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from modsearch.analysis.arm_drawing import draw_ellipsoid, draw_polytope, draw_torques, skeleton
from modsearch.analysis.posture import PostureAnalysis
from modsearch.analysis.workspace import WorkspaceMap, map_workspace

if TYPE_CHECKING:
    from modsearch.analysis.analysis import Analysis

MOST_GOALS = 8
_BLOCKED = "#d0d3d8"


def draw(analysis: "Analysis", maps: bool) -> Figure:
    """A row for each goal, or for the weakest of many, and with `maps` two slices through the weakest."""
    result, goals = analysis.result, analysis.goals
    maps = maps and bool(goals)
    forces = [found.strength.force.value if found else np.inf for found in goals]
    weakest_first = np.argsort(forces, kind="stable")
    rows = sorted(weakest_first[:MOST_GOALS])
    heights = [4.0 if goals[number] else 0.5 for number in rows] + [5.0] * maps
    plot = Figure(figsize=(13, sum(heights) + 0.8), layout="constrained")
    verdict = "feasible" if result.feasible else f"not feasible: {result.reason}"
    if len(goals) > len(rows):
        verdict += f" (the {len(rows)} weakest of {len(goals)} goals are drawn)"
    _title(plot, ", ".join(result.assembly.module_ids), verdict, fontsize=10)

    if not heights:
        return plot
    strips = plot.subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    for strip, number in zip(strips, rows, strict=False):
        goal, found = result.goals[number], goals[number]
        _title(strip, goal.name + (f": {goal.problem}" if goal.problem else ""), fontweight="bold")
        if found:
            grid = strip.add_gridspec(1, 3, width_ratios=(3, 3, 2))
            draw_polytope(strip.add_subplot(grid[0], projection="3d"), found)
            draw_ellipsoid(strip.add_subplot(grid[1], projection="3d"), found)
            draw_torques(strip.add_subplot(grid[2]), found)
    if maps:
        _draw_maps(strips[-1], analysis, int(weakest_first[0]))
    return plot


def _draw_maps(strip: Any, analysis: "Analysis", number: int) -> None:
    result, goal = analysis.result, analysis.task.goals[number]
    slices = [
        map_workspace(result.assembly, analysis.task, goal=number, base=result.base, plane=plane)
        for plane in ("vertical", "horizontal")
    ]
    forces = np.concatenate([found.force[np.isfinite(found.force)] for found in slices])
    # The force soars next to the joints' axes, which would leave one colour for all the rest.
    top = max(np.percentile(forces, 90), 1e-3) if len(forces) else 1.0
    panels = strip.subplots(1, 2)
    for axes, found in zip(panels, slices, strict=True):
        image = _draw_map(axes, found, analysis.goals[number], goal.targets[0].pose[:3, 3], top)
    strip.colorbar(image, ax=panels, label="force in every direction (N)", extend="max", shrink=0.8)
    blocked = Patch(color=_BLOCKED, label="within reach, but too weak or colliding")
    strip.legend(handles=[blocked, *panels[0].lines], loc="outside lower center", ncols=3, frameon=False)
    carrying = f"{goal.payload.mass:g} kg" if goal.payload.mass else "no payload"
    _title(strip, f"Reach and force through '{goal.name}', with {carrying}, in any orientation", fontweight="bold")


def _draw_map(axes: Any, found: WorkspaceMap, posture: PostureAnalysis | None, goal: Any, top: float) -> Any:
    blocked = np.where(found.reached & np.isnan(found.force), 1.0, np.nan)
    cells = {"shading": "nearest", "rasterized": True}
    axes.pcolormesh(found.across, found.up, blocked, cmap=ListedColormap([_BLOCKED]), **cells)
    image = axes.pcolormesh(found.across, found.up, np.minimum(found.force, top), vmin=0, vmax=top, **cells)
    if posture:
        line = found.project(skeleton(posture))
        axes.plot(*line.T, color="#d55e00", linewidth=2, marker=".", label="the arm, projected")
    axes.plot(*found.project(goal), "*", color="white", markeredgecolor="black", markersize=14, label="the goal")
    if found.plane == "vertical":
        axes.set(title="Vertical slice", xlabel="from the base towards the goal (m)", ylabel="z (m)")
    else:
        axes.set(title=f"Horizontal slice at z = {found.origin[2]:.3g} m", xlabel="x (m)", ylabel="y (m)")
    axes.title.set_fontsize(10)
    axes.set_aspect("equal")
    return image


def _title(plot: Any, *lines: str, **style: Any) -> None:
    # A dollar sign in a user's name must not start a formula.
    plot.suptitle("\n".join(fill(line, 130, max_lines=3) for line in lines), parse_math=False, **style)
