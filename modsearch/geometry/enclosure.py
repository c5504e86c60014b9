"""Whether a mesh is closed, and which points lie inside it."""

from functools import lru_cache

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.mesh import Mesh
from modsearch.geometry.poses import moved_points, rotation_from_rpy
from modsearch.geometry.shapes import Shape

# Vertices are one if they differ by about this share of the mesh's size, which covers float32.
_SAME = 1e-6
# Rays go along z in these axes, so that none runs along an edge of a part drawn square to its own.
_ASKEW = rotation_from_rpy((0.4321, 0.7654, 0.2468))
_MOST_STRIPS = 256


def is_closed(mesh: Mesh) -> bool:
    """Whether the mesh's triangles, all pieces together, leave no hole."""
    return enclosure_of(mesh).closed


def inside_mesh(shape: Shape, points: Array) -> Array:
    """For `points` (m, 3) in the frame of the shape's holder, whether each lies inside it, (m,).

    Only a closed mesh has an inside here: for an open one, or a primitive, the answer is no.
    """
    points = np.reshape(points, (-1, 3))
    if shape.mesh is None or not is_closed(shape.mesh):
        return np.zeros(len(points), bool)
    return enclosure_of(shape.mesh).contains(moved_points(np.linalg.inv(shape.pose), points))


class Enclosure:
    """A mesh prepared for rays. It has `open_edges` that border a hole."""

    def __init__(self, mesh: Mesh) -> None:
        vertices, faces = _welded(mesh)
        starts, ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
        edges = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
        _, edge, counts = np.unique(edges, return_inverse=True, return_counts=True)
        self.open_edges = int((counts % 2).sum())
        self.closed = len(faces) > 0 and not self.open_edges
        self._wound = not np.bincount(edge, np.sign(ends - starts)).any()
        self._low, self._high = vertices.min(axis=0), vertices.max(axis=0)
        self._corners = (vertices @ _ASKEW)[faces]
        self._lows, self._highs = self._corners.min(axis=1), self._corners.max(axis=1)
        self._borders = np.linspace(self._lows[:, 0].min(initial=0), self._highs[:, 0].max(initial=0), _MOST_STRIPS)
        self._strips: dict[int, tuple[Array, Array, Array]] = {}

    def contains(self, points: Array) -> Array:
        """For `points` (m, 3) in the mesh's frame, whether each lies inside it, (m,)."""
        inside = ((points > self._low) & (points < self._high)).all(axis=1)
        for number in inside.nonzero()[0]:
            inside[number] = self._contains(points[number] @ _ASKEW)
        return inside

    def _contains(self, point: Array) -> bool:
        near, low, high = self._strip(min(max(int(self._borders.searchsorted(point[0])), 1), _MOST_STRIPS - 1))
        corners = self._corners[near[(low <= point[1]) & (point[1] <= high)]] - point
        x, y, z = corners.transpose(2, 0, 1)
        # Twice the area between the ray and the edge across from each corner.
        areas = x[:, [1, 2, 0]] * y[:, [2, 0, 1]] - y[:, [1, 2, 0]] * x[:, [2, 0, 1]]
        sides = (areas > 0).all(axis=1).astype(int) - (areas < 0).all(axis=1)
        crossings = int(sides[sides * (areas * z).sum(axis=1) > 0].sum())
        # Counting by side fills solids that overlap in one file, but needs every triangle wound the same way.
        return crossings != 0 if self._wound else crossings % 2 == 1

    def _strip(self, number: int) -> tuple[Array, Array, Array]:
        """The triangles between two borders in x, and where each starts and ends in y."""
        if number not in self._strips:
            left, right = self._borders[number - 1 : number + 1]
            near = np.flatnonzero((self._lows[:, 0] <= right) & (self._highs[:, 0] >= left))
            self._strips[number] = near, self._lows[near, 1], self._highs[near, 1]
        return self._strips[number]


enclosure_of = lru_cache(maxsize=64)(Enclosure)


def _welded(mesh: Mesh) -> tuple[Array, Array]:
    """All pieces' vertices (n, 3), each once, and the faces (m, 3) that keep three corners."""
    firsts = np.cumsum([0, *(len(piece.vertices) for piece in mesh.pieces)])
    vertices = np.concatenate([piece.vertices for piece in mesh.pieces]).astype(float)
    faces = np.concatenate([piece.faces + first for piece, first in zip(mesh.pieces, firsts, strict=False)])
    grid = _SAME * (np.ptp(vertices, axis=0).max() or 1.0)
    _, kept, same = np.unique(np.rint(vertices / grid + 0.137), axis=0, return_index=True, return_inverse=True)
    faces = same.ravel()[faces].astype(np.int64)
    faces = faces[(faces != faces[:, [1, 2, 0]]).all(axis=1)]
    _, once, counts = np.unique(np.sort(faces, axis=1), axis=0, return_index=True, return_counts=True)
    # Some files give every triangle twice, once for each side.
    return vertices[kept], faces[once] if (counts > 1).all() else faces
