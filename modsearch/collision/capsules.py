"""Capsules around and inside shapes, for screens that must never contradict the exact test."""

import itertools
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.convex import convex_pieces, face_planes, surface_axes
from modsearch.geometry.mesh import Mesh, Piece
from modsearch.geometry.poses import moved_points
from modsearch.geometry.shapes import Shape

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


class Capsule(NamedTuple):
    """All points within `radius` (m) of the segment from `start` (3,) to `end` (3,), which may coincide."""

    start: Array
    end: Array
    radius: float

    def moved(self, pose: Array) -> "Capsule":
        """The same capsule in the parent frame of `pose`."""
        return Capsule(moved_points(pose, self.start), moved_points(pose, self.end), self.radius)


class CapsulePair(NamedTuple):
    """`outer` holds one piece of a shape; `inner` lies within it, or is None.

    There is no inner capsule in a concave piece, which is only a surface, nor in one with a broken surface.
    """

    outer: Capsule
    inner: Capsule | None


def fit_capsules(shape: Shape) -> list[CapsulePair]:
    """One pair for a primitive, or for each piece of a module's mesh, in the frame of the shape's holder."""
    return [
        CapsulePair(outer.moved(shape.pose), inner and inner.moved(shape.pose))
        for outer, inner in _fit(shape.kind, tuple(shape.size), shape.mesh)
    ]


@lru_cache(maxsize=4096)
def _fit(kind: str, size: tuple[float, ...], mesh: Mesh | None) -> tuple[CapsulePair, ...]:
    if mesh is not None:
        return tuple(map(_fit_piece, mesh.pieces, convex_pieces(mesh)))
    origin, axes = np.zeros(3), np.eye(3)
    if kind == "sphere":
        ball = Capsule(origin, origin, size[0])
        return (CapsulePair(ball, ball),)
    if kind == "cylinder":
        radius, length = size
        edges = np.array([2 * radius, 2 * radius, length])
        outer = _around(np.array([[radius, 0, -length / 2], [radius, 0, length / 2]]), origin, axes[2])
    else:
        edges = np.array(size)
        outer = _around(_CORNERS * edges, origin, axes[edges.argmax()])
    reach = axes[edges.argmax()] * (edges.max() - edges.min()) / 2
    return (CapsulePair(outer, Capsule(-reach, reach, float(edges.min()) / 2)),)


def _fit_piece(piece: Piece, convex: bool) -> CapsulePair:
    points = piece.vertices
    centre, axes, _ = surface_axes(piece)
    outer = _around(points, _middle(points @ axes[:2].T) @ axes[:2], axes[2])
    return CapsulePair(outer, _within(piece, centre, axes[2]) if convex and _is_closed(piece) else None)


def _middle(points: Array) -> Array:
    """Nearly the centre of the smallest circle around points (n, 2)."""
    best = (points.min(axis=0) + points.max(axis=0)) / 2
    flat = points[:, 0] + 1j * points[:, 1]
    grid = np.array([complex(x, y) for x in (0, -1, 1) for y in (0, -1, 1)])
    centre, step = complex(*best), np.ptp(points, axis=0).max() / 8
    for _ in range(6):
        tries = centre + step * grid
        centre = tries[np.abs(flat - tries[:, None]).max(axis=1).argmin()]
        step /= 2
    return np.array([centre.real, centre.imag])


def _volume(radius: Array, length: Array) -> Array:
    return radius**2 * (length + 4 / 3 * radius)


def _around(points: Array, origin: Array, axis: Array) -> Capsule:
    """The least capsule on the line through `origin` along the unit `axis` that holds the points."""
    along = (points - origin) @ axis
    off = np.linalg.norm(points - origin - along[:, None] * axis, axis=1)
    ball = np.hypot(off, along - (along.max() + along.min()) / 2).max()
    radii = np.linspace(off.max(), ball, 12)
    caps = np.sqrt(np.maximum(radii[:, None] ** 2 - off**2, 0))
    low, high = (along + caps).min(axis=1), (along - caps).max(axis=1)
    # Where the ends cross, any point between them serves alone.
    low, high = np.minimum(low, (low + high) / 2), np.maximum(high, (low + high) / 2)
    best = _volume(radii, high - low).argmin()
    return Capsule(origin + low[best] * axis, origin + high[best] * axis, float(radii[best]))


def _within(piece: Piece, centre: Array, axis: Array) -> Capsule | None:
    """A large capsule on the given line, behind every face of a closed surface and so within its hull."""
    normals, centres, _ = face_planes(piece)
    gaps = np.einsum("ij,ij->i", normals, centres - centre)
    along = (piece.vertices - centre) @ axis
    places = np.linspace(along.min(), along.max(), 41)
    room = (np.abs(gaps) - places[:, None] * (normals @ axis * np.sign(gaps))).min(axis=1)
    radii = np.maximum(np.minimum(room, room[:, None]), 0)
    first, last = np.divmod(_volume(radii, np.abs(places - places[:, None])).argmax(), len(places))
    if radii[first, last] <= 0:
        return None
    return Capsule(centre + places[first] * axis, centre + places[last] * axis, float(radii[first, last]))


def _is_closed(piece: Piece) -> bool:
    """Whether the surface has no border, and is not merely doubled on itself."""
    same = np.unique(piece.vertices, axis=0, return_inverse=True)[1].ravel()
    faces = np.sort(same[piece.faces], axis=1).astype(np.int64)
    edges = faces[:, [0, 0, 1]] * len(same) + faces[:, [1, 2, 2]]
    return bool((np.unique(edges, return_counts=True)[1] == 2).all())
