"""Where a base may stand, and the lattice of places in it from which a search chooses."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.pairs import SINK
from modsearch.geometry.depth import depths
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.tasks.variation import Region

if TYPE_CHECKING:
    from modsearch.tasks.task import Task

# The lattice's steps in m and rad. It has at most so many of them to each side, so a large region has wider ones.
_STEPS, MOST_STEPS = np.array([1e-3, 1e-3, 1e-3, math.radians(0.1)]), 2047
# A base is one integer: its pose's number in the low bits, and then its place, in two's complement.
_NUMBER_BITS, _PLACE_BITS = 15, 12
_SHIFTS = _NUMBER_BITS + _PLACE_BITS * np.arange(4)


def placed_bases(number: int, places: Array) -> Array:
    """The bases (n,) at these places (n, 4) in the region of base pose `number`. At its centre, that is `number`."""
    return np.asarray(number + ((places % (1 << _PLACE_BITS)) << _SHIFTS).sum(axis=1))


def split_base(base: Any) -> tuple[Any, Array]:
    """The number of a base's pose, and its place (4,); or those of each in an array."""
    places = ((np.asarray(base)[..., None] >> _SHIFTS) + MOST_STEPS) % (1 << _PLACE_BITS) - MOST_STEPS
    return base % (1 << _NUMBER_BITS), places


@dataclass(frozen=True, eq=False)
class BaseRegion:
    """The base stands anywhere in `region`, which is centred on its pose, turned by up to `yaw` (rad) either way.

    A place is a row of four whole numbers: the steps along the region's three axes, and those of the yaw.
    """

    region: Region
    yaw: float = 0.0

    @classmethod
    def at_one_pose(cls) -> "BaseRegion":
        """The region of a base that cannot move."""
        return cls(Region("point"))

    @cached_property
    def halves(self) -> Array:
        """How far it goes to each side, (4,)."""
        kind, size = self.region.kind, self.region.size
        if kind == "cylinder":
            return np.array([size[0], size[0], size[1] / 2, self.yaw])
        return np.array([*(np.divide(size, 2) if kind == "box" else [max(size, default=0.0)] * 3), self.yaw])

    @cached_property
    def limits(self) -> Array:
        """The steps to each side, (4,)."""
        return np.minimum(np.ceil(self.halves / _STEPS - 1e-6), MOST_STEPS).astype(np.int64)

    @cached_property
    def steps(self) -> Array:
        """Their sizes, (4,)."""
        return np.asarray(self.halves / np.maximum(self.limits, 1))

    def holds(self, places: Array) -> Array:
        """Which of these places (n, 4), whole or not, lie inside."""
        round_axes = {"cylinder": 2, "sphere": 3}.get(self.region.kind, 0)
        shares = places[:, :round_axes] / np.maximum(self.limits[:round_axes], 1)
        return np.asarray((shares**2).sum(axis=1) <= 1 + 1e-12)

    def place_in(self, low: Array, high: Array) -> Array:
        """For cells of places from `low` to `high` (n, 4), the middle; if that is outside, the innermost place."""
        middle = (low + high) // 2
        return np.where(self.holds(middle)[:, None], middle, np.clip(0, low, high))

    def halved(self, low: Array, high: Array, steps: Array) -> tuple[Array, Array, Array]:
        """The halves of cells that reach into the region: the number of each one's cell, its `low` and its `high`.

        Each is cut across its longest side, for which a step counts as `steps` (n, 4) metres.
        """
        sides = (high - low) * steps
        cut = np.eye(4, dtype=bool)[sides.argmax(axis=1)] & (sides > 0)
        middle, parents = (low + high) // 2, np.tile(np.arange(len(low)), 2)
        low, high = np.vstack([low, np.where(cut, middle + 1, low)]), np.vstack([np.where(cut, middle, high), high])
        kept = np.append(np.ones(len(sides), bool), sides.any(axis=1)) & self.holds(np.clip(0, low, high))
        return parents[kept], low[kept], high[kept]

    def covering(self, most: int) -> tuple[Array, float]:
        """Up to `most` places (n, 4) without yaw, and the distance (m) within which they cover the region."""
        high = self.limits[None] * (1, 1, 1, 0)
        low = -high
        while 2 * len(low) <= most and (low < high).any():
            _, low, high = self.halved(low, high, self.steps)
        return (low + high) / 2, float(np.linalg.norm((high - low + 1)[:, :3] * self.steps[:3], axis=1).max() / 2)

    def offsets(self, places: Array) -> Array:
        """From the centre to places (n, 4), in world axes, (n, 3)."""
        return np.asarray((places * self.steps)[:, :3] @ self.region.rotation.T)

    def pose(self, centre: Array, place: Array) -> Array:
        """The world pose (4, 4) at a place, for a base whose own is `centre`."""
        position = (centre[:3, 3] + self.offsets(place[None])[0]).round(12) + 0.0
        return make_pose(position, centre[:3, :3] @ rotation_from_rpy((0, 0, place[3] * self.steps[3])))

    def place_of(self, centre: Array, pose: Array) -> Array | None:
        """Where a world pose lies, in steps that need not be whole; None if it is outside."""
        turn = centre[:3, :3].T @ pose[:3, :3]
        own = np.append((pose[:3, 3] - centre[:3, 3]) @ self.region.rotation, math.atan2(turn[1, 0], turn[0, 0]))
        place = own / np.where(self.steps, self.steps, 1.0)
        inside = turn[2, 2] > 1 - 1e-12 and (abs(own) <= self.halves + 1e-9).all() and self.holds(place[None])[0]
        return place if inside else None

    def outline(self) -> Array:
        """Places (n, 4) all over it, with its corners or points of its rim."""
        shares = np.array(list(product(np.linspace(-1, 1, 5), repeat=3)))
        if round_axes := {"cylinder": 2, "sphere": 3}.get(self.region.kind, 0):
            shares[:, :round_axes] /= np.maximum(np.linalg.norm(shares[:, :round_axes], axis=1, keepdims=True), 1)
        return np.unique(np.column_stack([shares * self.limits[:3], np.zeros(len(shares))]), axis=0)


def sunk_depths(task: "Task", points: Array) -> dict[str, Array]:
    """For each obstacle with an inside, how much deeper (m) than a base may stand the points (n, 3) lie in it."""
    found: dict[str, Array] = {}
    for obstacle in task.obstacles if task.collisions else ():
        for shape in (shape for shape in obstacle.shapes if obstacle.solid or shape.mesh is None):
            found[obstacle.name] = np.maximum(found.get(obstacle.name, -SINK), depths(shape, points) - SINK)
    return found


def burying_obstacle(task: "Task", base: int) -> str | None:
    """The obstacle in which all of the region of base number `base` lies, if there is one."""
    if (region := task.region_of(base)) is None:
        return None
    points = task.bases[base][:3, 3] + region.offsets(region.outline())
    return next((name for name, deep in sunk_depths(task, points).items() if deep.min() > 1e-9), None)
