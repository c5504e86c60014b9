"""An arm with its stiffness ellipses, seen square on to a plane of the world."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.instant import Instant
from modsearch.biomech.muscle_arm.stiffness import Form
from modsearch.mechanics import Ellipsoid, ellipsoid

UNSTABLE = "#d1242f"
_MOST_ELLIPSES = 200


@dataclass(frozen=True, eq=False)
class Viewport:
    """What pictures of one movement share: the two world axes seen, the ellipses' scale, and the frame.

    `scale` is in m per N/m, and `corners` (2, 2) are the frame's lower left and upper right in m.
    """

    form: Form
    view: tuple[int, ...]
    scale: float
    corners: Array

    @classmethod
    def around(cls, instants: Sequence[Instant], form: Form) -> "Viewport":
        """A viewport that holds these instants, with their stable ellipses."""
        task_axes = instants[0].controller.arm.axes
        points = np.concatenate([np.vstack((i.geometry.bones, i.geometry.path_points)) for i in instants])
        spread = np.mean([np.ptp(i.geometry.bones, axis=0) for i in instants], axis=0)
        unseen = np.argmin(spread + np.isin(range(3), task_axes) * (1 + spread.max()))
        view = tuple(axis for axis in range(3) if axis != unseen)
        majors = [np.nan_to_num(i.cases.ellipse_in(form).semi_axes[:, 0]) for i in instants]
        every, unstable = (np.concatenate(majors), np.concatenate([i.cases.unstable_in(form) for i in instants]))
        # An unstable ellipse can be of any size, so the largest of them may leave the frame.
        usual = np.median(every[unstable]) if unstable.any() else 0.0
        largest = max(every[~unstable].max(initial=0.0), usual) or 1.0
        viewport = cls(form, view, 0.5 * np.ptp(points, axis=0).max() / largest, np.zeros((2, 2)))
        seen = [points[:, view]]
        seen += [viewport._outlines(i)[a <= largest].reshape(-1, 2) for i, a in zip(instants, majors, strict=True)]
        low, high = np.concatenate(seen).min(axis=0), np.concatenate(seen).max(axis=0)
        margin = 0.06 * (high - low).max()
        return cls(form, view, viewport.scale, np.array([low - (margin, 2.5 * margin), high + margin]))

    def prepare(self, axes: Any) -> None:
        """Set the frame of matplotlib `axes`, and draw the ellipses' scale."""
        (left, bottom), (right, top) = self.corners
        labels = {f"{side}label": f"{'xyz'[axis]} (m)" for side, axis in zip("xy", self.view, strict=True)}
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", **labels)
        stiffness = float(f"{0.2 * (right - left) / self.scale:.1g}")
        x, y = left + 0.04 * (right - left), bottom + 0.04 * (top - bottom)
        axes.plot([x, x + stiffness * self.scale], [y, y], "k|-", lw=1)
        axes.annotate(
            f"{stiffness:g} N/m", (x + stiffness * self.scale, y), (5, 0), textcoords="offset points", va="center"
        )

    def draw(self, axes: Any, instant: Instant, colour: str) -> list[Any]:
        """Draw the bones, the muscles and an ellipse for each case; returns what it added."""
        geometry, owners = instant.geometry, instant.controller.arm.muscles.owners
        paths = np.split(geometry.path_points[:, self.view], np.flatnonzero(np.diff(owners)) + 1)
        outlines, unstable = self._outlines(instant), instant.cases.unstable_in(self.form)
        alpha = float(np.clip(40 / max(1, min(len(outlines), _MOST_ELLIPSES)), 0.15, 1))
        lines = (
            LineCollection(paths, colors="0.45", linewidths=0.6, alpha=float(np.clip(10 / len(paths), 0.2, 0.7))),
            LineCollection(list(outlines[~unstable][:_MOST_ELLIPSES]), colors=colour, linewidths=0.6, alpha=alpha),
            LineCollection(
                list(outlines[unstable][:_MOST_ELLIPSES]), colors=UNSTABLE, linewidths=0.6, linestyles="--", zorder=3
            ),
        )
        bones = axes.plot(*geometry.bones[:, self.view].T, "o-", color=colour, lw=3, ms=5, mfc="white", zorder=4)
        return [*(axes.add_collection(line, autolim=False) for line in lines), *bones]

    def _outlines(self, instant: Instant) -> Array:
        """(cases, points, 2): the ellipses, or the shadows of the ellipsoids."""
        shape = instant.cases.ellipse_in(self.form)
        seen = np.eye(3)[np.ix_(self.view, instant.controller.arm.axes)]
        spokes = np.nan_to_num(seen @ shape.axes * shape.semi_axes[:, None, :])
        shadow = ellipsoid(spokes @ spokes.transpose(0, 2, 1))
        outlines = Ellipsoid(np.sqrt(np.abs(shadow.radii)), shadow.axes).surface(48)
        return instant.geometry.bones[-1, self.view] + self.scale * outlines
