"""Uniform samples from a box cut by linear equations, by coordinate hit-and-run after rounding."""

import numpy as np

from modsearch.geometry.poses import Array

# Chains forget their common start within about five sweeps of a rounded set; this leaves a wide margin.
_SWEEPS = 20
_BLOCK = 2000


def sample_slice(basis: Array, inside: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` points (count, m), uniform over the points inside + basis · z that lie in the unit cube.

    `basis` is (m, k) of rank k, and `inside` (m,) lies strictly within the cube. Each point ends a chain of
    its own, so the points are independent.
    """
    if not basis.size:
        return np.tile(inside, (count, 1))
    centre, directions = _rounded(basis, inside)
    sizes = np.diff([*range(0, count, _BLOCK), count])
    return np.concatenate([np.empty((0, len(inside))), *(_walk(centre, directions, n, rng) for n in sizes)])


def _rounded(basis: Array, point: Array) -> tuple[Array, Array]:
    """The set's analytic centre, and directions (m, k) along which it is about equally wide."""
    for _ in range(200):
        weights = np.hypot(1 / point, 1 / (1 - point))
        directions = np.linalg.qr(basis * weights[:, None])[0] / weights[:, None]
        step = directions.T @ (1 / point - 1 / (1 - point))
        size = np.linalg.norm(step)
        if size < 1e-3:
            break
        # A Newton step on the logarithmic barrier; this damping keeps it inside.
        point = point + directions @ step / (1 + size)
    return point, directions


def _walk(centre: Array, directions: Array, count: int, rng: np.random.Generator) -> Array:
    points = np.tile(centre[:, None], (1, count))
    # Coordinate i leaves the cube after (wall − point) / direction; a tiny entry stands in for zero.
    inverses = 1 / np.where(np.abs(directions) < 1e-100, 1e-100, directions).T[:, :, None]
    ahead = inverses > 0
    for _ in range(_SWEEPS):
        for axis in rng.permutation(len(inverses)):
            room = (ahead[axis] - points) * inverses[axis]
            behind = (~ahead[axis] - points) * inverses[axis]
            low, high = behind.max(axis=0), room.min(axis=0)
            points += directions[:, axis, None] * (low + (high - low) * rng.random(count))
            np.clip(points, 0.0, 1.0, out=points)
    return points.T
