"""Convex polytopes in any dimension. Unbounded, flat and empty ones are results like any other."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.mechanics.force import NEGLIGIBLE
from modsearch.mechanics.hulls import around, hull_faces, hull_volume
from modsearch.mechanics.vertices import TOLERANCE, candidate_count, corner_points, hull_points

# Up to here, trying every meeting of planes is quick, and it needs no interior point.
_MOST_CANDIDATES = 60_000


@dataclass(frozen=True, eq=False)
class Polytope:
    """All x with lower ≤ rows @ x ≤ upper: `rows` is (m, d), and the bounds (m,) may be infinite.

    Everything else is computed when first asked for.
    """

    rows: Array
    lower: Array
    upper: Array

    def __post_init__(self) -> None:
        for name in ("rows", "lower", "upper"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), float))
        if self.rows.ndim != 2 or not self.lower.shape == self.upper.shape == self.rows.shape[:1]:
            raise ModsearchError(
                f"a polytope needs rows (m, d) and bounds (m,), not {self.rows.shape}, "
                f"{self.lower.shape} and {self.upper.shape}"
            )

    @classmethod
    def from_halfspaces(cls, normals: Array, offsets: Array) -> "Polytope":
        """All x with normals @ x ≤ offsets. Where they come in opposite pairs, the constructor is quicker."""
        return cls(normals, np.full(len(offsets), -np.inf), offsets)

    @property
    def dimension(self) -> int:
        """That of the space."""
        return self.rows.shape[1]

    @cached_property
    def vertices(self) -> Array:
        """(k, d), counter-clockwise in the plane. An empty or unbounded set has none."""
        points = self._find_vertices()
        if self.dimension == 2 and len(points):
            return points[around(points)]
        return points

    @cached_property
    def empty(self) -> bool:
        """Whether no point meets every bound."""
        if self._slabs is None:
            return True
        if self.contains(np.zeros(self.dimension)):
            return False
        return not len(self.vertices) if self._closed else self._maximise(np.zeros(self.dimension)).status == 2

    @property
    def bounded(self) -> bool:
        """Whether the set is finite in every direction, as an empty one is."""
        return self.empty or self._closed

    @cached_property
    def halfspaces(self) -> tuple[Array, Array]:
        """Unit outward normals (h, d) and offsets (h,) of every finite bound, redundant ones included."""
        rows, lower, upper = self._slabs or (np.eye(1, self.dimension), np.ones(1), -np.ones(1))
        normals, offsets = np.concatenate((-rows, rows)), np.concatenate((-lower, upper))
        return normals[offsets < np.inf], offsets[offsets < np.inf]

    @cached_property
    def faces(self) -> tuple[Array, ...]:
        """The numbers of each facet's vertices; in space, counter-clockwise as seen from outside."""
        return hull_faces(self.vertices) if len(self.vertices) else ()

    @cached_property
    def triangles(self) -> Array:
        """The faces of a polytope in space as vertex numbers (t, 3), for drawing."""
        fans = [(face[0], face[k], face[k + 1]) for face in self.faces for k in range(1, len(face) - 1)]
        return np.array(fans, int).reshape(-1, 3)

    @cached_property
    def volume(self) -> float:
        """The area in the plane. 0 if empty or flat, inf if unbounded."""
        if not self.bounded:
            return np.inf
        return 0.0 if self.empty else hull_volume(self.vertices)

    @property
    def radius(self) -> float:
        """That of the largest ball about the origin; negative if the origin is outside."""
        return float(self.halfspaces[1].min(initial=np.inf)) if self._slabs else -np.inf

    @cached_property
    def largest_ball(self) -> tuple[Array | None, float]:
        """The centre and radius of the largest ball anywhere inside; no centre if infinite or absent."""
        normals, offsets = self.halfspaces
        lifted = Polytope.from_halfspaces(np.column_stack((normals, np.ones(len(normals)))), offsets)
        best = lifted._maximise(np.eye(self.dimension + 1)[-1])
        if best.status:
            return None, np.inf
        if best.x[-1] < -NEGLIGIBLE * np.abs(best.x).max():
            return None, -np.inf
        return best.x[:-1], max(float(best.x[-1]), 0.0)

    def support(self, direction: Array) -> float:
        """The largest direction · x over the set: inf if it has no end that way, -inf if empty."""
        if self.bounded:
            return float((self.vertices @ direction).max(initial=-np.inf))
        best = self._maximise(np.asarray(direction, float))
        return np.inf if best.status else float(-best.fun)

    def contains(self, points: Array) -> Array:
        """Whether points (..., d) lie in the set, to rounding."""
        normals, offsets = self.halfspaces
        tolerance = 10 * TOLERANCE * np.abs(points).sum(axis=-1, keepdims=True)
        return (points @ normals.T - offsets <= tolerance).all(axis=-1)

    def clipped(self, size: float) -> "Polytope":
        """The part within ±`size` on every axis: a way to draw an unbounded set."""
        edge = np.full(self.dimension, size)
        rows = np.concatenate((self.rows, np.eye(self.dimension)))
        return Polytope(rows, np.concatenate((self.lower, -edge)), np.concatenate((self.upper, edge)))

    def preimage(self, matrix: Array, shift: Array | float = 0.0) -> "Polytope":
        """All y for which matrix @ y + shift lies in the set; `matrix` is (d, k)."""
        rows = self.rows @ matrix
        noise = TOLERANCE * np.abs(matrix).max(initial=0.0) * np.abs(self.rows).sum(axis=1)
        rows[np.abs(rows).max(axis=1, initial=0.0) <= noise] = 0.0
        used = self.rows @ np.broadcast_to(shift, self.dimension)
        return Polytope(rows, self.lower - used, self.upper - used)

    @cached_property
    def _slabs(self) -> tuple[Array, Array, Array] | None:
        """The bounds with unit rows, less zero rows; None if one of those is broken."""
        rows, lower, upper = self.rows, self.lower, self.upper
        lengths = np.sqrt(np.vecdot(rows, rows))
        if not lengths.all():
            acts = lengths > 0
            if (lower[~acts] > 0).any() or (upper[~acts] < 0).any():
                return None
            rows, lower, upper, lengths = rows[acts], lower[acts], upper[acts], lengths[acts]
        return rows / lengths[:, None], lower / lengths, upper / lengths

    @cached_property
    def _closed(self) -> bool:
        """Whether the bounds leave no direction open: their normals span the space with positive weights."""
        normals = self.halfspaces[0]
        if self._slabs is None or np.linalg.matrix_rank(normals, rtol=NEGLIGIBLE) < self.dimension:
            return False
        rows, lower, upper = self._slabs
        if np.linalg.matrix_rank(rows[np.isfinite(upper - lower)], rtol=NEGLIGIBLE) == self.dimension:
            return True
        from scipy.optimize import linprog

        zero = np.zeros(self.dimension)
        return linprog(np.zeros(len(normals)), A_eq=normals.T, b_eq=zero, bounds=(1, None)).status == 0

    def _find_vertices(self) -> Array:
        none = np.empty((0, self.dimension))
        if self._slabs is None:
            return none
        rows, lower, upper = self._slabs
        if candidate_count(*rows.shape) > _MOST_CANDIDATES and self.dimension > 1:
            centre, radius = self.largest_ball if self._closed else (None, 0.0)
            if centre is None:
                return none
            if radius > NEGLIGIBLE * np.abs(centre).max():
                return hull_points(*self.halfspaces, centre)
        points, widest = corner_points(rows, lower, upper)
        plainly_closed = widest > 1e-3 and (upper - lower).max() < np.inf
        return points if plainly_closed or self._closed else none

    def _maximise(self, direction: Array) -> Any:
        from scipy.optimize import linprog

        normals, offsets = self.halfspaces
        # Presolve can call an unbounded problem infeasible.
        return linprog(-direction, A_ub=normals, b_ub=offsets, bounds=(None, None), options={"presolve": False})
