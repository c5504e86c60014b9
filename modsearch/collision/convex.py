"""Which pieces of a module's mesh collide as solid hulls, and which as surfaces."""

from functools import lru_cache

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.mesh import Mesh, Piece

# A piece is convex if, for each pair, no more than that share of rays finds a dent deeper than that share
# of the piece's width.
_DENTS = ((0.1, 0.02), (0.02, 0.1))
_RAYS = 200
_BATCH = 2048


@lru_cache(maxsize=1024)
def convex_pieces(mesh: Mesh) -> tuple[bool, ...]:
    """For each of `mesh.pieces`, whether it is solid and convex, or nearly so."""
    return tuple(_is_convex(piece) for piece in mesh.pieces)


def face_planes(piece: Piece) -> tuple[Array, Array, Array]:
    """The unit normals (m, 3), centres (m, 3) and areas (m,) of the faces that have an area."""
    corners = piece.vertices[piece.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    doubled = np.linalg.norm(normals, axis=1)
    real = doubled > 1e-12 * doubled.max(initial=0.0)
    return normals[real] / doubled[real, None], corners[real].mean(axis=1), doubled[real] / 2


def surface_axes(piece: Piece) -> tuple[Array, Array, Array]:
    """The centre (3,) of a piece's surface, its principal axes as rows, and its rising spread along them."""
    _, centres, areas = face_planes(piece)
    if not len(areas):
        centres, areas = piece.vertices, np.ones(len(piece.vertices))
    shares = areas / areas.sum()
    centre = shares @ centres
    variances, axes = np.linalg.eigh((centres - centre).T * shares @ (centres - centre))
    return centre, axes.T, np.sqrt(np.maximum(variances, 0))


def _is_convex(piece: Piece) -> bool:
    """Rays from the centre of a convex piece leave it through faces that have every vertex behind them.

    Winding and inner faces play no part, and real files get both wrong.
    """
    centre, axes, spread = surface_axes(piece)
    if spread[0] <= 1e-5 * spread[2]:
        return False
    points = (piece.vertices - centre) @ axes.T / spread
    height = (np.arange(_RAYS) + 0.5) / _RAYS * 2 - 1
    ring = np.sqrt(1 - height**2) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(_RAYS))
    rays = np.stack([ring.real, ring.imag, height], axis=1)
    reach, normals = np.zeros(_RAYS), rays.copy()
    for start in range(0, len(piece.faces), _BATCH):
        corners = points[piece.faces[start : start + _BATCH]].swapaxes(0, 1)
        sides = np.cross(corners, corners[[1, 2, 0]])
        volumes = np.einsum("ij,ij->i", sides[0], corners[2])
        sides *= np.sign(volumes)[:, None]
        first, second, third = rays @ sides.swapaxes(1, 2)
        ray, face = np.nonzero((first > 0) & (second > 0) & (third > 0))
        outward = sides.sum(axis=0)[face]
        lengths = np.abs(volumes[face]) / np.einsum("ij,ij->i", outward, rays[ray])
        np.maximum.at(reach, ray, lengths)
        last = lengths == reach[ray]
        normals[ray[last]] = outward[last]
    low, high = np.zeros(_RAYS), np.zeros(_RAYS)
    for start in range(0, len(points), _BATCH):
        levels = points[start : start + _BATCH] @ normals.T
        low, high = np.minimum(low, levels.min(axis=0)), np.maximum(high, levels.max(axis=0))
    dents = (high - reach * np.einsum("ij,ij->i", normals, rays)) / (high - low)
    return all((dents > depth).mean() <= share for share, depth in _DENTS)
