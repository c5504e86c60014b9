"""Steps of a walker drawn as sticks, side by side in slow motion."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.push import push_point
from modsearch.biomech.push_recovery.step import Step
from modsearch.plotting import save_gif

MOST_PANELS = 5
_FRAMES, _SLOWER = 32, 4


def save_animation(steps: Mapping[str, Step], path: Path) -> Path:
    """Write a GIF with one panel for each title; of too many, an even choice with the first and the last."""
    titles = list(steps)
    chosen = np.unique(np.linspace(0, len(titles) - 1, MOST_PANELS).round().astype(int))
    steps = {titles[index]: steps[titles[index]] for index in chosen}
    plot = Figure(figsize=(max(2.5 * len(steps), 4), 3.7), dpi=90, layout="constrained")
    strongest = max(np.hypot(*step.push.T).max() for step in steps.values())
    farthest = max(step.step_length for step in steps.values())
    panels = [
        _Panel(axes, title, step, strongest, farthest)
        for axes, (title, step) in zip(plot.subplots(1, len(steps), squeeze=False)[0], steps.items(), strict=True)
    ]
    caption = plot.supxlabel("t", fontsize=9, animated=True)
    longest = max(step.duration for step in steps.values())

    def frame(time: float) -> list[Artist]:
        caption.set_text(f"{time:.2f} s after toe-off; right side red, left blue")
        return [caption, *(artist for panel in panels for artist in panel.at(time))]

    return save_gif(plot, map(frame, np.linspace(0, longest, _FRAMES)), _SLOWER * longest / _FRAMES, path)


class _Panel:
    """One walker, with the push as an arrow whose length is its force."""

    def __init__(self, axes: Axes, title: str, step: Step, strongest: float, farthest: float) -> None:
        self._step, size = step, step.walker.height
        self._metres_per_newton = 0.25 * size / strongest if strongest else 0.0
        axes.set(xlim=(-0.38 * size, farthest + 0.25 * size), ylim=(-0.02 * size, 1.05 * size), aspect="equal")
        axes.set_title(title, fontsize=11)
        axes.set_xticks([0, step.step_length], ["0", f"{step.step_length:.3f} m"], fontsize=8)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_position("zero")
        axes.set_yticks([])
        self._limbs = LineCollection([], capstyle="round", joinstyle="round", animated=True)
        self._head = Circle((0, 0), 0.055 * size, facecolor="white", edgecolor="0.55", linewidth=2.5, animated=True)
        self._arrow = FancyArrowPatch(
            (0, 0),
            (1, 0),
            arrowstyle="-|>",
            color="#e08e0b",
            linewidth=2.5,
            mutation_scale=14,
            shrinkA=0,
            shrinkB=0,
            animated=True,
        )
        axes.add_collection(self._limbs, autolim=False)
        axes.add_patch(self._head)
        axes.add_patch(self._arrow)

    def at(self, elapsed: float) -> list[Artist]:
        """The artists, moved to `elapsed` seconds into the step."""
        step, walker = self._step, self._step.walker
        time = step.time[0] + min(elapsed, step.duration)
        q = step.postures(np.array([time]))[0]
        lines: list[tuple[str, list[Array]]] = []
        for index, segment in enumerate(walker.segments):
            points = [(0.0, 0.0), segment.com if segment.name == "head" else segment.tip]
            if segment.name.endswith("foot"):
                points += [walker.contacts[0][1], (0.0, 0.0)]
            lines.append((segment.name, [walker.locate(q, index, point) for point in points]))
        lines.sort(key=lambda line: _look(line[0]))
        _, colours, widths = zip(*(_look(name) for name, _ in lines), strict=True)
        self._limbs.set(segments=[np.array(points) for _, points in lines], color=colours, linewidth=widths)
        head = walker.index("head")
        self._head.set_center(tuple(walker.locate(q, head, walker.segments[head].com)))

        reach = self._metres_per_newton * np.array([np.interp(time, step.time, part) for part in step.push.T])
        if np.hypot(*reach) < 0.02 * walker.height:
            return [self._limbs, self._head]
        segment_index, (back, height) = push_point(walker, step.push_place)
        tip = walker.locate(q, segment_index, (back if reach[0] >= 0 else -back, height))
        self._arrow.set_positions(tuple(tip - reach), tuple(tip))
        return [self._limbs, self._head, self._arrow]


def _look(segment: str) -> tuple[int, str, float]:
    """A segment's layer, colour and width. The right side is nearest."""
    width = 1.6 if segment.endswith("arm") else 2.6
    if segment.startswith("left"):
        return 0, "#2e6fb0", width
    if segment.startswith("right"):
        return 2, "#c0392b", width
    return 1, "0.55", 3.0 if segment == "head" else 7.0
