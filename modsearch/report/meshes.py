"""Shapes as triangle meshes that are small enough for a page."""

from collections.abc import Iterable, Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.mesh import Piece
from modsearch.geometry.poses import make_pose, rotation_with_z
from modsearch.geometry.shapes import Shape
from modsearch.geometry.triangles import triangles
from modsearch.report.packing import packed

# A box has this many, and nothing with fewer looks solid.
FEWEST_TRIANGLES = 12


def surface(shapes: Iterable[Shape]) -> Piece:
    """The shapes as one mesh, in the frame of their holder."""
    return joined([Piece(*triangles(shape)) for shape in shapes])


def joined(pieces: Sequence[Piece]) -> Piece:
    """Several meshes as one."""
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    faces = [piece.faces + start for piece, start in zip(pieces, starts, strict=False)]
    vertices = np.concatenate([np.empty((0, 3)), *(piece.vertices for piece in pieces)])
    return Piece(vertices, np.concatenate([np.empty((0, 3), int), *faces]))


def rod(end: Array, radius: float) -> list[Shape]:
    """A cylinder from the origin to `end` (3,), unless that is too short to see."""
    length = float(np.linalg.norm(end))
    if length < 1e-3 * radius:
        return []
    return [Shape("cylinder", (radius, length), make_pose(end / 2, rotation_with_z(end / length)))]


def simplified(mesh: Piece, most: int) -> Piece:
    """The mesh with at most `most` triangles, and without the vertices that none uses.

    The vertices in each cell of a grid merge into their mean, and the grid coarsens until the rest fits.
    """
    fitting, cells = mesh, 4 * np.sqrt(most)
    while len(fitting.faces) > most:
        fitting = _on_grid(mesh, max(int(cells), 1))
        cells *= min(0.85, np.sqrt(most / max(len(fitting.faces), 1)))
        # A coarser grid gains little from the first mesh's detail.
        mesh = fitting if len(fitting.faces) > 8 * most else mesh
    used, faces = np.unique(fitting.faces, return_inverse=True)
    return Piece(fitting.vertices[used], faces.reshape(-1, 3))


def shares(wanted: Sequence[int], total: int) -> list[int]:
    """Divide `total` so that small demands are met whole, and the large ones get the same."""
    given = list(wanted)
    for served, number in enumerate(sorted(range(len(given)), key=given.__getitem__)):
        given[number] = min(given[number], total // (len(given) - served))
        total -= given[number]
    return given


def mesh_data(mesh: Piece) -> dict[str, str]:
    """What the page's `unpackMesh` reads."""
    return {"vertices": packed(mesh.vertices), "faces": packed(mesh.faces, "<u4")}


def _on_grid(mesh: Piece, cells: int) -> Piece:
    vertices = mesh.vertices
    shares_of_box = (vertices - vertices.min(axis=0)) / np.maximum(np.ptp(vertices, axis=0), 1e-12)
    places = np.minimum((shares_of_box * cells).astype(np.int64), cells - 1)
    _, cell, counts = np.unique(places @ [1, cells, cells**2], return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(cell, column) for column in vertices.T]) / counts[:, None]
    faces = cell[mesh.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    _, firsts = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)
    return Piece(means, faces[firsts])
