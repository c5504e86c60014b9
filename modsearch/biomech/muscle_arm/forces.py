"""Every set of muscle forces that produces given joint torques."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.programs import minimisers
from modsearch.biomech.muscle_arm.sampling import sample_slice
from modsearch.errors import ModsearchError
from modsearch.mechanics import Polytope
from modsearch.mechanics.vertices import candidate_count

# About a dozen muscles. The count of vertices nearly doubles with each one more.
_MOST_CANDIDATES = 150_000
_NOISE = 1e-10


@dataclass(frozen=True, eq=False)
class FeasibleForces:
    """All tensions f (m,) with −Rᵀ f = τ and `lower` ≤ f ≤ `upper`, for `moment_arms` R (m, n) and torque τ.

    Everything else is computed when first asked for. Forces are in N.
    """

    moment_arms: Array
    torque: Array
    lower: Array
    upper: Array

    @cached_property
    def particular(self) -> Array:
        """−(Rᵀ)⁺ τ, (m,): the smallest forces that give the torque, were muscles able to push."""
        return -np.linalg.pinv(self.moment_arms.T, rtol=_NOISE) @ self.torque

    @cached_property
    def null_space(self) -> Array:
        """N (m, k), an orthonormal basis of the changes in force that change no torque."""
        basis = _spaces(self.moment_arms.T)[1].T
        # The row of a muscle whose force the torque decides is rounding alone.
        return basis * (np.linalg.norm(basis, axis=1, keepdims=True) > _NOISE)

    @property
    def inequalities(self) -> tuple[Array, Array]:
        """Z (2m, k) and β (2m,): the feasible forces are `particular` + N z for all z with Z z ≤ β."""
        below, above = self._room
        return np.concatenate((-self.null_space, self.null_space)), np.concatenate((-below, above))

    @cached_property
    def vertices(self) -> Array | None:
        """The corners (v, m) of the set: none if it is empty, and None if they are too many to list."""
        if candidate_count(*self.null_space.shape) > _MOST_CANDIDATES:
            return None
        below, above = self._room
        if not self._spanned:
            corners = np.empty((0, self.null_space.shape[1]))
        elif self.null_space.size:
            corners = Polytope(self.null_space, below, above).vertices
        else:
            corners = np.empty((int((below <= 0).all() and (above >= 0).all()), 0))
        return np.clip(self.particular + corners @ self.null_space.T, self.lower, self.upper)

    @property
    def feasible(self) -> bool:
        """Whether any forces produce the torque."""
        return len(self._extreme_points) > 0

    @property
    def ranges(self) -> tuple[Array, Array]:
        """Each muscle's least and greatest feasible force, exactly: two arrays (m,)."""
        self._require_feasible()
        return self._extreme_points.min(axis=0), self._extreme_points.max(axis=0)

    def extremes(self, weights: Array) -> tuple[Array, Array]:
        """The exact least and greatest values (k,) of the linear quantities `weights` (k, m) @ f."""
        self._require_feasible()
        points = self._optima(weights) if self.vertices is None else self.vertices
        values = points @ weights.T
        return values.min(axis=0), values.max(axis=0)

    def sample(self, count: int, *, seed: int = 0) -> Array:
        """`count` independent sets of forces (count, m), uniform over the feasible set."""
        low, high = self.ranges
        inside = self._extreme_points.mean(axis=0)
        # A muscle with one possible force is set aside, so that what is left has an interior.
        free = high - low > 1e-7 * self.upper
        low, width = low[free], (high - low)[free]
        rows = _spaces(self.moment_arms.T[:, free])[0] * width
        samples = np.tile(inside, (count, 1))
        shares = sample_slice(rows, (inside[free] - low) / width, count, np.random.default_rng(seed))
        samples[:, free] = low + width * shares
        return np.clip(samples, self.lower, self.upper)

    @cached_property
    def _spanned(self) -> bool:
        """Whether the muscles could produce the torque if they had no bounds."""
        missing = np.abs(self.moment_arms.T @ self.particular + self.torque).max()
        return bool(missing <= 1e-9 * max(1.0, np.abs(self.torque).max()))

    @cached_property
    def _room(self) -> Array:
        """The bounds (2, m) on N z, with zero for what is only rounding."""
        room = np.array([self.lower, self.upper]) - self.particular
        return np.where(np.abs(room) < 1e-13 * self.upper.max(), 0.0, room)

    @cached_property
    def _extreme_points(self) -> Array:
        """Feasible forces among which every muscle has its least and its greatest."""
        return self._optima(np.eye(len(self.lower))) if self.vertices is None else self.vertices

    def _optima(self, weights: Array) -> Array:
        bounds = np.column_stack((self.lower, self.upper))
        found = minimisers(np.concatenate((weights, -weights)), -self.moment_arms.T, self.torque, bounds)
        return np.empty((0, len(bounds))) if found is None else found

    def _require_feasible(self) -> None:
        if not self.feasible:
            raise ModsearchError("no muscle forces produce this torque; test `feasible` first")


def _spaces(matrix: Array) -> list[Array]:
    """Orthonormal rows that span those of `matrix`, and rows that span its null space."""
    _, sizes, axes = np.linalg.svd(matrix)
    return np.split(axes, [(sizes > _NOISE * sizes.max(initial=0.0)).sum()])
