"""Estimated shapes for an arm of which only the centre line is known."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import make_pose
from modsearch.geometry.shapes import Shape

# In radii: the length of centre line kept between links that are not neighbours, which lets them bend by 120°,
# and that left bare at the arm's foot and at its tool, which must be able to come up to a surface.
_APART, _FOOT, _TIP = 4.0, 2.0, 1.25
# The radius of the rod that runs on where a capsule is cut short, as a share of the capsule's.
_ROD = 1 / 8
_TINY = 1e-9


def link_capsules(lines: Sequence[Array], radius: float) -> list[tuple[Shape, ...]]:
    """Capsules of `radius` (m), made of cylinders and spheres, round each link's centre line (k, 3).

    The lines follow on from each other, the fixed link's first. Only neighbouring links' shapes overlap.
    """
    marks = [np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()) for line in lines]
    lengths = np.array([along[-1] for along in marks])
    starts, shapes = lengths.cumsum() - lengths, []

    def kept(link: int, size: float) -> tuple[float, float]:
        room = np.maximum(_APART * size - lengths, 0) / 2
        low = room[link - 1] if link > 1 else 0.0
        high = lengths[link] - (room[link + 1] if lengths[link + 2 :].sum() > _TIP * _ROD * radius else 0.0)
        return max(low, _FOOT * radius - starts[link]), min(high, lengths.sum() - _TIP * size - starts[link])

    for link, (line, along) in enumerate(zip(lines, marks, strict=True)):
        thick, thin = kept(link, radius), kept(link, _ROD * radius)
        corners, rod = _stretch(line, along, *thick), _stretch(line, along, *thin) if thin != thick else []
        balls = [Shape("sphere", (radius,), make_pose(corner)) for corner in corners]
        if not corners and len(rod) == 1:
            # A link of no length bridges the gap between its neighbours' rods.
            balls = [Shape("sphere", (_APART / 2 * _ROD * radius,), make_pose(rod[0]))]
        shapes.append((*_cylinders(corners, radius), *balls, *_cylinders(rod, _ROD * radius)))
    return shapes


def _stretch(line: Array, along: Array, low: float, high: float) -> list[Array]:
    """The corners of a line between two distances `along` it."""
    if low > high + _TINY:
        return []
    places = np.unique(np.clip(along, low, max(low, high)).round(9))
    return [np.array([np.interp(place, along, column) for column in line.T]) for place in places]


def _cylinders(corners: list[Array], radius: float) -> list[Shape]:
    cylinders = []
    for start, end in pairwise(corners):
        length = float(np.linalg.norm(end - start))
        z = (end - start) / length
        x = np.cross(np.eye(3)[np.abs(z).argmin()], z)
        x /= np.linalg.norm(x)
        pose = make_pose((start + end) / 2, np.column_stack([x, np.cross(z, x), z]))
        cylinders.append(Shape("cylinder", (radius, length), pose))
    return cylinders
