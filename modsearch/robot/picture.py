"""An arm as a small SVG picture and a table of its modules, for notebooks."""

import html
from typing import TYPE_CHECKING

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import moved_points
from modsearch.geometry.triangles import triangles

if TYPE_CHECKING:
    from modsearch.robot.assembly import Assembly

_SIZE = 240, 200  # px
_MARGIN = 8
_COLOURS = {"base": "#8a8f98", "joint": "#3d8fc4", "link": "#c9cdd3", "end_effector": "#e69f00"}


def table_html(header: list[str], rows: list[list[str]]) -> str:
    """A table in which all text stays text."""
    lines = [("th", header), *(("td", row) for row in rows)]
    cells = ("".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) for tag, row in lines)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def side_by_side(blocks: list[str]) -> str:
    """Blocks of HTML in a row that wraps."""
    cells = "".join(f"<div>{block}</div>" for block in blocks)
    return f'<div style="display:flex;flex-wrap:wrap;gap:16px;align-items:flex-start">{cells}</div>'


def assembly_html(assembly: "Assembly") -> str:
    """The arm with its joints at zero, or as near as their ranges allow, and its modules."""
    chain = assembly.chain
    rows = [[m.id, m.kind.replace("_", " "), f"{m.mass:.3f}", f"{m.cost:,.2f}"] for m in assembly.modules]
    rows.append(["total", f"{assembly.dof} joints", f"{assembly.mass:.3f}", f"{assembly.cost:,.2f}"])
    picture = arm_svg(assembly, np.clip(0.0, chain.figures("lower"), chain.figures("upper")))
    return side_by_side([picture, table_html(["module", "kind", "mass (kg)", "cost"], rows)])


def arm_svg(assembly: "Assembly", q: Array, base: Array | None = None) -> str:
    """The outline of each shape in the posture `q` (n,), seen from the side and a little above."""
    from scipy.spatial import ConvexHull

    frames = assembly.chain.frames(q, base)
    line = np.array([*((frames[k] @ part.pose)[:3, 3] for k, _, part in assembly.chain.parts()), frames[-1][:3, 3]])
    reach = line[np.hypot(*(line - line[0]).T[:2]).argmax()] - line[0]
    turn, tilt = np.arctan2(reach[1], reach[0]) + 0.4, 0.35
    right, away = np.array([np.cos(turn), np.sin(turn), 0]), np.array([-np.sin(turn), np.cos(turn), 0])
    up = np.array([0, 0, 1.0])
    view = np.column_stack([right, -np.cos(tilt) * up - np.sin(tilt) * away, np.cos(tilt) * away - np.sin(tilt) * up])
    solids = [
        (moved_points(frames[link], triangles(shape, sides=16)[0]) @ view, _COLOURS[part.module.kind])
        for link, _, part in assembly.chain.parts()
        for body in part.bodies
        for shape in body.shapes
    ]
    line = line @ view
    points = np.concatenate([line, *(corners for corners, _ in solids)])[:, :2]
    scale = ((np.array(_SIZE) - 2 * _MARGIN) / np.maximum(np.ptp(points, axis=0), 1e-6)).min()
    shift = np.array(_SIZE) / 2 - scale * (points.min(axis=0) + points.max(axis=0)) / 2

    def listed(corners: Array) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in corners[:, :2] * scale + shift)

    marks = [f'<polyline points="{listed(line)}" fill="none" stroke="#70747a" stroke-width="2"/>']
    for corners, colour in sorted(solids, key=lambda solid: -solid[0][:, 2].mean()):
        outline = corners[ConvexHull(corners[:, :2], qhull_options="QJ").vertices]
        marks.append(f'<polygon points="{listed(outline)}" fill="{colour}" stroke="#3a3e45" stroke-width="0.6"/>')
    x, y = line[-1, :2] * scale + shift
    marks.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="#009e73"/>')
    size = f'width="{_SIZE[0]}" height="{_SIZE[1]}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" aria-label="The arm">{"".join(marks)}</svg>'
