"""The vertices of an overlap of slabs. Rows here have unit length, and bounds may be infinite."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, islice, product
from math import comb

import numpy as np

from modsearch.arrays import Array

# A point meets a bound to within this share of its own size.
TOLERANCE = 1e-10
_SINGULAR = 1e-10
_CHUNK = 4096


def candidate_count(count: int, dimension: int) -> int:
    """How many points `corner_points` tries for `count` slabs."""
    return comb(count, dimension) * 2**dimension


def corner_points(rows: Array, lower: Array, upper: Array) -> tuple[Array, float]:
    """The points (k, d) where d bounding planes meet inside every slab, each once.

    Also the largest determinant of d rows, which shows without further work that the rows span the space.
    """
    count, dimension = rows.shape
    normals = np.concatenate((-rows, rows))
    offsets = np.concatenate((-lower, upper))
    # Nothing meets a plane at infinity, and NaN says so without a warning.
    levels = np.concatenate((lower, upper))
    levels[np.isinf(levels)] = np.nan

    found, widest, simple = [], 0.0, True
    for subsets, corners in _tables(count, dimension):
        inverses, determinants = _inverses(rows, subsets)
        points = (levels.take(corners) @ inverses).reshape(-1, dimension).T
        slack = normals @ points
        slack -= offsets[:, None]
        tolerance = np.full(dimension, TOLERANCE) @ np.abs(points)
        inside = (slack.max(axis=0) <= tolerance).nonzero()[0]
        touching = np.count_nonzero(slack.take(inside, axis=1) >= -10 * tolerance.take(inside))
        simple = simple and touching == dimension * len(inside)
        found.append(points.T.take(inside, axis=0))
        widest = max(widest, determinants.max())
    if not found:
        return np.empty((0, dimension)), 0.0
    points = found[0] if len(found) == 1 else np.concatenate(found)
    # A vertex is found more than once only where more than d planes touch it.
    return points if simple else distinct(points), widest


def hull_points(normals: Array, offsets: Array, inside: Array) -> Array:
    """The vertices of the bounded set normals · x ≤ offsets by Qhull, given a point well `inside` it."""
    from scipy.spatial import HalfspaceIntersection

    return distinct(HalfspaceIntersection(np.column_stack((normals, -offsets)), inside).intersections)


def distinct(points: Array) -> Array:
    """Points (k, d) without those that repeat an earlier one to rounding."""
    tolerance = 100 * TOLERANCE * np.abs(points).sum(axis=1)
    new = np.ones(len(points), bool)
    for number, point in enumerate(points):
        if new[number]:
            new[number + 1 :] &= np.abs(points[number + 1 :] - point).max(axis=1) > tolerance[number]
    return points[new]


def _inverses(rows: Array, subsets: Array) -> tuple[Array, Array]:
    """The transposed inverses (t, d, d) of subsets of rows, NaN if singular, and each |determinant|."""
    if rows.shape[1] == 3:
        # By cofactors: LAPACK's overhead per matrix would be most of the time of a force polytope.
        a, b, c, d, blocks = rows.take(subsets)
        cofactors = a * b - c * d
        determinants = np.vecdot(cofactors[:, 0], blocks[:, 0])
        sizes = np.abs(determinants)
        determinants[sizes < _SINGULAR] = np.nan
        return cofactors / determinants[:, None, None], sizes
    blocks = rows[subsets]
    sizes = np.abs(np.linalg.det(blocks))
    inverses = np.full(blocks.shape, np.nan)
    inverses[sizes >= _SINGULAR] = np.linalg.inv(blocks[sizes >= _SINGULAR])
    return inverses.transpose(0, 2, 1), sizes


def _tables(count: int, dimension: int) -> Iterator[tuple[Array, Array]] | tuple[tuple[Array, Array], ...]:
    small = candidate_count(count, dimension) <= 16 * _CHUNK
    return _kept_tables(count, dimension) if small else _new_tables(count, dimension)


@lru_cache(maxsize=64)
def _kept_tables(count: int, dimension: int) -> tuple[tuple[Array, Array], ...]:
    return tuple(_new_tables(count, dimension))


def _new_tables(count: int, dimension: int) -> Iterator[tuple[Array, Array]]:
    """In chunks: the indices that `_inverses` takes, and those (t, 2^d, d) of each corner's bounds."""
    choices = combinations(range(count), dimension)
    sides = count * np.array(list(product((0, 1), repeat=dimension)))
    while chunk := list(islice(choices, max(1, 4 * _CHUNK >> dimension))):
        subsets = np.array(chunk)
        corners = subsets[:, None, :] + sides
        if dimension == 3:
            entries = 3 * subsets[:, :, None] + np.arange(3)
            shifts = ((1, 1), (2, 2), (1, 2), (2, 1), (0, 0))
            subsets = np.array([np.roll(entries, (-row, -column), (1, 2)) for row, column in shifts])
        yield subsets, corners
