"""Triangle meshes, read from their file on first use."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError


class Piece(NamedTuple):
    """One set of triangles: `vertices` (n, 3) in m, already scaled, and `faces` (m, 3)."""

    vertices: Array
    faces: Array


class Mesh:
    """A mesh file with its scale. Pickling carries the triangles, so that workers need no shared disk."""

    def __init__(
        self, path: Path, scale: tuple[float, float, float] = (1.0, 1.0, 1.0), pieces: tuple[Piece, ...] | None = None
    ) -> None:
        self.path = path
        self.scale = scale
        self._pieces = pieces
        self._fault: ModsearchError | None = None

    @property
    def pieces(self) -> tuple[Piece, ...]:
        """The triangle sets: one per `Shape` of a VRML file, else one in all."""
        if self._pieces is None:
            from modsearch.geometry.mesh_files import read_mesh

            self._pieces = tuple(Piece(v * self.scale, f) for v, f in read_mesh(self.path))
        return self._pieces

    @cached_property
    def bounds(self) -> Array:
        """The least and the greatest coordinates of its triangles, (2, 3) in m."""
        points = np.concatenate([piece.vertices[np.unique(piece.faces)] for piece in self.pieces])
        return np.array([points.min(axis=0), points.max(axis=0)])

    def fault(self) -> ModsearchError | None:
        """Read the file, and return the error if that fails."""
        try:
            _ = self._fault or self.pieces
        except ModsearchError as error:
            self._fault = error
        return self._fault

    def __reduce__(self) -> tuple[Any, ...]:
        return Mesh, (self.path, self.scale, self.pieces)
