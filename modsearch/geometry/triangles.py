"""Shapes as triangles, for drawings."""

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import moved_points
from modsearch.geometry.shapes import Shape

_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def triangles(shape: Shape, *, sides: int = 24) -> tuple[Array, Array]:
    """Vertices (n, 3) in the frame of the shape's holder, and faces (m, 3), anticlockwise from outside.

    A round shape has `sides` vertices around its axis, all on its true surface.
    """
    if shape.mesh is not None:
        pieces = shape.mesh.pieces
        starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])])
        vertices = np.concatenate([piece.vertices for piece in pieces])
        faces = np.concatenate([piece.faces + start for piece, start in zip(pieces, starts, strict=True)])
        if np.prod(shape.mesh.scale) < 0:
            faces = faces[:, ::-1]
    elif shape.kind == "box":
        vertices, faces = _CORNERS * shape.size, np.concatenate([_SIDES[:, :3], _SIDES[:, [0, 2, 3]]])
    elif shape.kind == "cylinder":
        radius, length = shape.size
        vertices, faces = _revolved(np.full(2, radius), np.array([-0.5, 0.5]) * length, length / 2, sides)
    else:
        (radius,) = shape.size
        latitudes = np.linspace(-np.pi / 2, np.pi / 2, max(sides // 2, 2) + 1)[1:-1]
        vertices, faces = _revolved(radius * np.cos(latitudes), radius * np.sin(latitudes), radius, sides)
    return moved_points(shape.pose, vertices), faces


def _revolved(radii: Array, heights: Array, pole: float, sides: int) -> tuple[Array, Array]:
    """Rings about z from the lowest up, closed by a vertex at `-pole` and one at `pole`."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    rings = np.column_stack([x.ravel(), y.ravel(), np.repeat(heights, sides)])
    here = np.arange(len(rings)).reshape(-1, sides)
    ahead = np.roll(here, -1, axis=1)
    bottom, top = np.full(sides, len(rings)), np.full(sides, len(rings) + 1)
    groups = [
        (bottom, ahead[0], here[0]),
        (here[:-1], ahead[:-1], ahead[1:]),
        (here[:-1], ahead[1:], here[1:]),
        (top, here[-1], ahead[-1]),
    ]
    faces = np.concatenate([np.stack(group, axis=-1).reshape(-1, 3) for group in groups])
    return np.vstack([rings, (0, 0, -pole), (0, 0, pole)]), faces
