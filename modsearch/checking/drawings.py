"""Pictures of a database: which modules mate, and each module with its frames."""

import math
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from modsearch.arrays import Array
from modsearch.checking.database import GROUND, TOOL, connector_graph, usable_ids
from modsearch.errors import ModsearchError
from modsearch.geometry.triangles import triangles
from modsearch.plotting import save_plot
from modsearch.robot.database import Database
from modsearch.robot.module import Module

MAX_PANELS = 200
MAX_DRAWN_TRIANGLES = 100_000

_FAULTY = "#c62828"
_AXIS_COLOURS = ("#d62728", "#2ca02c", "#1f4fd6")
_BODY_COLOURS = np.array([(0.72, 0.76, 0.82), (0.95, 0.78, 0.5)])
# Rows: the page's right, the page's up, and towards the viewer.
_VIEW = np.array([(0.819, 0.574, 0.0), (-0.242, 0.346, 0.906), (0.52, -0.742, 0.423)])


def draw_graph(db: Database, path: Path) -> None:
    """The connector graph: modules with equal flanges in one box, between what they mount on and offer."""
    graph = connector_graph(db)
    usable = usable_ids(graph)
    groups: dict[tuple[Any, Any, str], list[str]] = {}
    for start, end, id_ in graph.edges(keys=True):
        groups.setdefault((start, end, db[id_].kind), []).append(id_)
    _refuse_crowd(len(groups))
    plot = Figure(figsize=(12, 0.9 + 0.72 * max(len(groups), 1)))
    axes = plot.add_axes((0, 0, 1, 1), xlim=(0, 12), ylim=(max(len(groups), 1) - 0.3, -1.3))
    axes.set_axis_off()
    palette = [colormaps["tab10"](number) for number in (0, 1, 2, 4, 5, 6, 8, 9)]
    colours = {node: palette[(number - 2) % 8] for number, node in enumerate(graph)} | {GROUND: "0.4", TOOL: "0.4"}

    def box(x: float, y: float, text: str, colour: Any, size: int) -> None:
        style = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": colour, "linewidth": 1.5}
        axes.text(x, y, text, ha="center", va="center", size=size, bbox=style, parse_math=False)

    for row, ((_, _, kind), ids) in enumerate(groups.items()):
        listed = textwrap.fill(", ".join(ids), 62, max_lines=2, placeholder=" …", break_on_hyphens=False)
        fits = ids[0] in usable
        title = f"{len(ids)} {kind.replace('_', ' ')}{'s' * (len(ids) > 1)}{'' if fits else ', in no arm'}"
        box(6, row, f"{title}\n{listed}", "0.6" if fits else _FAULTY, 8)
    for side, (x, heading) in enumerate(((1.1, "mounts on"), (10.9, "offers"))):
        axes.text(x, -0.9, heading, ha="center", weight="bold")
        nodes = {key[side]: [row for row, k in enumerate(groups) if k[side] == key[side]] for key in groups}
        heights = np.linspace(-0.5, len(groups) - 0.5, 2 * len(nodes) + 1)[1::2]
        for y, node in zip(heights, sorted(nodes, key=lambda node: sum(nodes[node]) / len(nodes[node])), strict=True):
            for row in nodes[node]:
                axes.plot([x, x + (0.8, -0.8)[side], (3.7, 8.3)[side], 6], [y, y, row, row], color=colours[node])
            box(x, y, _flange_name(node), colours[node], 9)
    axes.text(6, -0.9, f"modules of {db.name}", ha="center", weight="bold", parse_math=False)
    save_plot(plot, path)


def draw_modules(db: Database, path: Path) -> None:
    """A panel per module: its shapes, connector frames and joint axes, with its joints at zero."""
    _refuse_crowd(len(db.modules))
    columns = max(math.ceil(math.sqrt(len(db.modules))), 2)
    rows = max(math.ceil(len(db.modules) / columns), 1)
    height = 2.6 * rows + 0.5
    plot = Figure(figsize=(2.6 * columns, height))
    for number, module in enumerate(db.modules):
        row, column = divmod(number, columns)
        bottom = (0.5 + 2.6 * (rows - row - 1)) / height
        _draw_module(plot.add_axes(((column + 0.04) / columns, bottom, 0.92 / columns, 2.3 / height)), module)
    legend = "x red, y green, z blue; joint axes dashed.\nA connector's z must point out of its module."
    plot.text(0.5, 0.1 / height, legend, ha="center", size=9)
    save_plot(plot, path)


def _draw_module(axes: Any, module: Module) -> None:
    corners, colours = [np.zeros((0, 3, 3))], [np.zeros((0, 3))]
    for body in module.bodies:
        for shape in body.visuals or body.shapes:
            with suppress(ModsearchError):  # a damaged mesh is among the findings
                vertices, faces = triangles(shape)
                corners.append(vertices[faces[:: len(faces) // MAX_DRAWN_TRIANGLES + 1]] @ _VIEW.T)
                colours.append(np.tile(_BODY_COLOURS[body.segment % 2], (len(corners[-1]), 1)))
    seen = np.concatenate(corners)
    normals = np.cross(seen[:, 1] - seen[:, 0], seen[:, 2] - seen[:, 0])
    light = 0.65 + 0.35 * np.abs(normals @ (0.3, 0.5, 0.81)) / (np.linalg.norm(normals, axis=1) + 1e-300)
    order = np.argsort(seen[:, :, 2].mean(axis=1))
    shaded = (np.concatenate(colours) * light[:, None])[order]
    axes.add_collection(PolyCollection(list(seen[order, :, :2]), facecolors=shaded, edgecolors="face", lw=0.2))

    ends = (("in", module.inlet.pose), ("tcp" if module.outlet.type == "eef" else "out", module.outlet.pose))
    origins = np.array([_VIEW @ pose[:3, 3] for pose in (module.inlet.pose, module.outlet.pose)])
    points = np.vstack([seen.reshape(-1, 3), origins])[:, :2]
    span = float(np.ptp(points, axis=0).max()) or 0.1
    for name, pose in ends:
        origin, directions = (_VIEW @ pose[:3, 3])[:2], (_VIEW @ pose[:3, :3])[:2].T * span
        for direction, colour, length in zip(directions, _AXIS_COLOURS, (0.18, 0.18, 0.3), strict=True):
            _arrow(axes, origin, length * direction, colour, span)
        axes.text(*origin + 0.44 * directions[2], name, ha="center", va="center", size=9, color=_AXIS_COLOURS[2])
    for joint in module.joints:
        line = (joint.pose[:3, 3] + np.outer((-0.3, 0.3), span * joint.pose[:3, 2])) @ _VIEW.T
        axes.plot(line[:, 0], line[:, 1], "k--", linewidth=0.9)
    x, y = (points.min(axis=0) + points.max(axis=0)) / 2
    axes.set(xlim=(x - 0.98 * span, x + 0.98 * span), ylim=(y - 0.98 * span, y + 0.98 * span), aspect="equal")
    apart = np.linalg.norm(module.outlet.pose[:3, 3] - module.inlet.pose[:3, 3])
    axes.set_title(module.id[:34], size=10, y=1, pad=0, parse_math=False)
    axes.text(0.5, 0, f"{apart:.3g} m, {module.mass:.3g} kg", ha="center", size=7, transform=axes.transAxes)
    axes.set_axis_off()


def _arrow(axes: Any, start: Array, step: Array, colour: str, span: float) -> None:
    axes.arrow(*start, *step, color=colour, width=0.008 * span, head_width=0.04 * span, lw=0, zorder=3)


def _flange_name(node: Any) -> str:
    if node in (GROUND, TOOL):
        return f"the {node}"
    type_, size, gender = node
    sizes = " " + "×".join(f"{number:g}" for number in size) if size else ""
    return f"{type_[:24]}{sizes}" + ("" if gender == "female" else f"\nfor a {gender} inlet")


def _refuse_crowd(count: int) -> None:
    if count > MAX_PANELS:
        raise ModsearchError(f"a picture holds at most {MAX_PANELS} entries, not {count}; choose some with --only")
