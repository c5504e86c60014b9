"""Convex hulls of points that may be flat, thin or nearly coplanar."""

from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.mechanics.force import unit

# Points are flat in a direction in which they spread by less than this share of their size.
_FLAT = 1e-9


def extreme_points(points: Array) -> Array:
    """Those of the points (k, d) that are vertices of their hull."""
    rounded = _rounded(points)[0]
    if rounded.shape[1] < 2:
        return points[[rounded.argmin(), rounded.argmax()] if rounded.size else [0]]
    return points[_hull(rounded).vertices]


def hull_volume(points: Array) -> float:
    """The volume of the hull of points (k, d); 0 if they are flat."""
    rounded, scales = _rounded(points)
    if len(scales) < points.shape[1]:
        return 0.0
    return float((_hull(rounded).volume if len(scales) > 1 else np.ptp(rounded)) * scales.prod())


def hull_faces(points: Array) -> tuple[Array, ...]:
    """The numbers of the points on each facet; in space, counter-clockwise as seen from outside."""
    (rounded, scales), dimension = _rounded(points), points.shape[1]
    if len(scales) < dimension:
        whole = around(rounded) if len(scales) == 2 else np.arange(len(points))
        return (whole,) if len(scales) == dimension - 1 else ()
    if dimension == 1:
        return tuple(np.arange(2)[:, None])
    hull = _hull(rounded)
    # The simplices that Qhull cuts one facet into share its equation exactly.
    planes, plane_of = np.unique(hull.equations, axis=0, return_inverse=True)
    faces = [np.unique(hull.simplices[plane_of.ravel() == number]) for number in range(len(planes))]
    if dimension != 3:
        return tuple(faces)
    mirrored = np.linalg.det(rounded.T @ points) < 0
    for face, normal in zip(faces, planes[:, :3] * (-1 if mirrored else 1), strict=True):
        first = unit(np.cross(normal, np.eye(3)[np.abs(normal).argmin()]))
        face[:] = face[around(rounded[face] @ np.transpose([first, np.cross(normal, first)]))]
    return tuple(faces)


def around(points: Array) -> Array:
    """The counter-clockwise order of a convex polygon's vertices (k, 2)."""
    x, y = (points - points.mean(axis=0)).T
    return np.argsort(np.arctan2(y, x))


def _rounded(points: Array) -> tuple[Array, Array]:
    """The points in their own flat, made round so that Qhull is precise, and the stretches."""
    rounded, scales, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    spread = scales > _FLAT * np.linalg.norm(points)
    return rounded[:, spread], scales[spread]


def _hull(rounded: Array) -> Any:
    from scipy.spatial import ConvexHull

    # Merge facets that are coplanar but for rounding (C-), and accept wide ones (Q12).
    return ConvexHull(rounded, qhull_options="C-1e-11 Q12")
