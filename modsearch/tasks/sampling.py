"""Poses that stand for a region, and offsets that stand for an uncertainty. They never depend on the seed.

Arms fail at the extremes, so those come first and are over-represented.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.tasks.paths import rotations_by
from modsearch.tasks.variation import Region, Uncertainty

INSIDE, ON_BOUNDARY, OFFSETS = 512, 256, 1000


class RegionPoses(NamedTuple):
    """World poses (·, 4, 4) in a region."""

    first: Array  # a few at the extremes, for the screen; the last is the centre
    boundary: Array  # more extremes, and poses on its faces and edges, with the orientation at its limit
    inside: Array  # spread evenly through it


def region_poses(region: Region, centre: Array) -> RegionPoses:
    """The poses of a region round the world pose `centre` (4, 4)."""

    def poses(points: Array, tilts: Array, headings: Array, rolls: Array) -> Array:
        """`tilts` and `rolls` are shares of their limits, and `headings` shares of a turn."""
        leans = np.stack([np.cos(math.tau * headings), np.sin(math.tau * headings), 0 * headings], axis=1)
        turned = rotations_by(leans * (tilts * region.tilt)[:, None]) @ rotations_by(
            np.outer(rolls, (0, 0, region.roll))
        )
        placed = np.tile(centre, (len(points), 1, 1))
        placed[:, :3, :3], placed[:, :3, 3] = centre[:3, :3] @ turned, centre[:3, 3] + points @ region.rotation.T
        return placed

    corners, middles = _extremes(region)
    count = np.arange(max(len(corners) + len(middles), 8))
    points = np.resize(np.concatenate([corners, middles]), (len(count), 3))
    first = poses(points, np.ones(len(count)), count * 0.382, 1.0 - 2 * (count % 2))
    mixed = np.array([(*c, h / 8, r) for c, h, r in product(corners, range(8 if region.tilt else 1), (-1, 1))])
    u, v = np.split(_even(ON_BOUNDARY + INSIDE, 6), [ON_BOUNDARY])
    boundary = [
        poses(mixed[:, :3], np.ones(len(mixed)), mixed[:, 3], mixed[:, 4]),
        poses(_points(region, _snapped(region, u[:, :3])), np.ones(len(u)), u[:, 4], np.clip(4 * u[:, 5] - 2, -1, 1)),
    ]
    # Even over the cap of directions, whose area grows as 1 - cos(tilt).
    tilts = np.arccos(1 - v[:, 3] * (1 - math.cos(region.tilt))) / (region.tilt or 1)
    inside = poses(_points(region, v[:, :3]), tilts, v[:, 4], 2 * v[:, 5] - 1)
    return RegionPoses(_distinct(np.concatenate([first, centre[None]])), _distinct(np.concatenate(boundary)), inside)


def offsets(uncertainty: Uncertainty, *, rolls: bool) -> Array:
    """Offsets (·, 6) at the limits of an uncertainty: a move in world axes (m), and a rotation vector in the tool's.

    The first 12 are along the six axes, either way. Without `rolls`, none turns about the tool's z axis.
    """
    u = _even(OFFSETS, 4)
    turns = _on_sphere(u[:, 2] if rolls else np.full(len(u), 0.5), u[:, 3])
    axes = np.kron(np.eye(6), [[1], [-1]]) * (1, 1, 1, 1, 1, rolls)
    units = np.concatenate([axes, np.hstack([_on_sphere(u[:, 0], u[:, 1]), turns])])
    return np.asarray(units * np.repeat([uncertainty.position, uncertainty.orientation], 3))


def _even(count: int, dimensions: int) -> Array:
    """Points of low discrepancy in the unit cube: Halton's sequence, with each number's digits mirrored."""
    numbers, columns = np.arange(1, count + 1)[:, None], []
    for base in (2, 3, 5, 7, 11, 13)[:dimensions]:
        powers = base ** np.arange(10)
        columns.append((numbers // powers % base / powers / base).sum(axis=1))
    return np.stack(columns, axis=1)


def _on_sphere(height: Array, heading: Array) -> Array:
    z = 2 * height - 1
    return np.stack(
        [np.sqrt(1 - z * z) * np.cos(math.tau * heading), np.sqrt(1 - z * z) * np.sin(math.tau * heading), z], 1
    )


def _points(region: Region, u: Array) -> Array:
    """Map the unit cube evenly onto the shape. A round shape's first coordinate is its radius."""
    if region.kind == "sphere":
        return np.asarray(region.size[0] * np.cbrt(u[:, :1]) * _on_sphere(u[:, 1], u[:, 2]))
    if region.kind == "cylinder":
        rim = region.size[0] * np.sqrt(u[:, :1]) * _on_sphere(np.full(len(u), 0.5), u[:, 2])
        return np.asarray(rim + np.outer(u[:, 1] - 0.5, (0, 0, region.size[1])))
    return (u - 0.5) * (region.size or 0.0)


def _snapped(region: Region, u: Array) -> Array:
    """The same points, each moved onto a face or an edge."""
    u, number = u.copy(), np.arange(len(u))
    if region.kind == "box":
        sides = np.flatnonzero(region.size)
        # Runs of seven, since a shorter period would fall in step with the sequence.
        choices = [[side] for side in sides] + [[a, b] for a, b in product(sides, sides) if a < b and len(sides) == 3]
        for place, chosen in enumerate(choices if len(sides) > 1 else []):
            rows = np.ix_(number // 7 % len(choices) == place, chosen)
            u[rows] = u[rows].round()
    elif region.kind == "cylinder":
        u[number % 7 < 5, 0] = 1
        u[number % 7 > 1, 1] = u[number % 7 > 1, 1].round()
    else:
        u[:, 0] = 1
    return u


def _extremes(region: Region) -> tuple[Array, Array]:
    """The shape's corners, or points that serve as such, and the middles of its faces."""
    corners, middles = np.array(list(product((-1.0, 1.0), repeat=3))), np.kron(np.eye(3), [[1], [-1]])
    if region.kind == "sphere":
        return corners * region.size[0] / math.sqrt(3), middles * region.size[0]
    if region.kind == "cylinder":
        radius, half = region.size[0], region.size[1] / 2
        return corners * (radius / math.sqrt(2), radius / math.sqrt(2), half), middles * (radius, radius, half)
    half_edges = np.divide(region.size or 0.0, 2)
    return _distinct(corners * half_edges), _distinct(middles * half_edges)


def _distinct(items: Array) -> Array:
    """The items in their order, each where it comes last."""
    flat = items[::-1].reshape(len(items), -1).round(12) + 0.0
    return items[np.sort(len(items) - 1 - np.unique(flat, axis=0, return_index=True)[1])]
