"""The image of a box under a linear map: a zonotope."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.mechanics.force import unit
from modsearch.mechanics.hulls import extreme_points
from modsearch.mechanics.polytope import Polytope
from modsearch.mechanics.vertices import TOLERANCE

_MOST_NORMALS = 200_000


@dataclass(frozen=True, eq=False)
class _Zonotope(Polytope):
    """The sum of segments, each of which is a row of `edges` (n, d) times the range in `ranges` (n, 2)."""

    edges: Array
    ranges: Array

    @cached_property
    def _closed(self) -> bool:
        return bool(np.isfinite(self.ranges).all())

    def _find_vertices(self) -> Array:
        # Adding one segment at a time stays precise where the set is nearly flat; meeting planes do not.
        if not self._closed or (np.diff(self.ranges) < 0).any():
            return np.empty((0, self.dimension))
        points = np.zeros((1, self.dimension))
        for edge, (low, high) in zip(self.edges, self.ranges, strict=True):
            points = extreme_points(np.concatenate((points + low * edge, points + high * edge)))
        return points


def zonotope(matrix: Array, lower: Array, upper: Array) -> Polytope:
    """The image under `matrix` (d, n) of the box from `lower` to `upper` (n,), which may be infinite."""
    matrix = np.asarray(matrix, float)
    axes, sizes, _ = np.linalg.svd(matrix)
    noise = TOLERANCE * sizes.max(initial=0.0)
    rank = int((sizes > noise).sum())
    span = axes[:, :rank]
    moves = np.linalg.norm(matrix, axis=0) > noise
    edges = unit(matrix.T[moves] @ span)
    normals = span.T
    if rank > 1:
        if comb(len(edges), rank - 1) > _MOST_NORMALS:
            raise ModsearchError(f"the image of {len(edges)} ranges in {rank} dimensions has too many faces")
        # Each face is parallel to rank − 1 independent edges.
        _, spread, bases = np.linalg.svd(edges[np.array(list(combinations(range(len(edges)), rank - 1)))])
        normals = bases[spread[:, -1] > TOLERANCE, -1] @ span.T
    normals = np.concatenate((normals, axes[:, rank:].T))
    rates = normals @ matrix
    # An edge within a face moves it by nothing, even if that edge has no end.
    rising, falling = rates > 10 * noise, rates < -10 * noise
    least = rates * np.where(rising, lower, np.where(falling, upper, 0.0))
    most = rates * np.where(rising, upper, np.where(falling, lower, 0.0))
    ends = np.array([lower, upper], float)[:, moves]
    return _Zonotope(normals, least.sum(axis=1), most.sum(axis=1), matrix.T[moves], ends.T)
