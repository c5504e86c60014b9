"""The exact collision test, with coal: an arm against itself and against a cell's obstacles."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import coal
import numpy as np

from modsearch.arrays import Array
from modsearch.collision.pairs import SINK, pair_is_tested
from modsearch.collision.solids import Solid, link_solids, shape_solids
from modsearch.geometry.shapes import Shape
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Link

# m. Covers rounding in the bounding tests, and the tolerance within which coal calls two solids touching.
_ROUNDING = 2e-6
_IDENTITY = np.eye(4)
_MOST_MOUNTS = 4096


class Contact(NamedTuple):
    """Two things that collide: a module, and another module or an obstacle."""

    first: str
    second: str

    def __str__(self) -> str:
        return f"{self.first} hits {self.second}"


class Cell:
    """Named obstacles in the world, which moving shapes must clear by `margin` (m). Meshes stay concave."""

    def __init__(self, obstacles: Sequence[tuple[str, Sequence[Shape]]] = (), margin: float = 0.0) -> None:
        self.obstacles = tuple(obstacles)
        self.margin = margin
        named = [
            (name, solid)
            for name, shapes in self.obstacles
            for shape in shapes
            for solid in shape_solids(shape, hulls=False)
        ]
        self.solids = [solid for _, solid in named]
        self._names = [name for name, _ in named]
        self._places = [_place(solid.pose) for solid in self.solids]
        self._request = _request(margin)
        # A world point (x, y, z, 1) times this gives its coordinates in every obstacle's bounding box.
        poses = np.reshape([solid.pose for solid in self.solids], (-1, 4, 4))
        self._into_boxes = np.linalg.inv(poses)[:, :3].reshape(-1, 4).T.copy()
        self._halves = np.reshape([solid.half for solid in self.solids], -1)
        self._mounts: dict[tuple[Link, bytes], tuple[int, str] | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Cell, (self.obstacles, self.margin)

    def _mount_contact(self, link: Link, base: Array) -> tuple[int, str] | None:
        """The first solid of a fixed link that lies too deep in an obstacle, and the obstacle's name."""
        key = link, base.tobytes()
        if key not in self._mounts:
            if len(self._mounts) >= _MOST_MOUNTS:
                self._mounts.clear()
            solids, poses, _ = link_solids(link)
            contacts = (
                (number, name)
                for number, solid in enumerate(solids)
                for name, obstacle in zip(self._names, self.solids, strict=True)
                if _too_deep(solid, base @ poses[number], obstacle, base)
            )
            self._mounts[key] = next(contacts, None)
        return self._mounts[key]


class Scene:
    """An arm mounted at `base` (4, 4) in a cell. One scene serves one thread at a time.

    `solids` are the arm's, base first; `links` (s,) and `poses` (s, 4, 4) say where each rides, and
    `tested` (s, s) marks the pairs (nearer, farther) that self-collision looks at.
    """

    def __init__(self, assembly: Assembly, cell: Cell, base: Array | None = None) -> None:
        self.assembly = assembly
        self.cell = cell
        self.base = _IDENTITY if base is None else np.asarray(base, float)
        chain = assembly.chain
        shaped = [link_solids(link) for link in chain.links]
        self.solids = [solid for link in shaped for solid in link.solids]
        self.links = np.array([number for number, link in enumerate(shaped) for _ in link.solids], int)
        self.poses = np.concatenate([link.poses for link in shaped])
        radii, self._parts, before, after = np.concatenate([link.facts for link in shaped], axis=1)
        between = self.links - self.links[:, None]
        self.tested = pair_is_tested(assembly.ignore_collisions, between, after[:, None] * before)
        self._near = np.where(self.tested, (radii + radii[:, None] + _ROUNDING) ** 2, -1.0)
        self._near_cell = np.where(self.links, (radii + (cell.margin + _ROUNDING)) ** 2, -1.0)[:, None]
        self._steps = np.array(
            [_step(link, joint.type) for link, joint in zip(chain.links, chain.joints, strict=False)]
        ).reshape(-1, 4, 16)
        self._frames = np.empty((len(shaped), 4, 4))
        self._frames[0] = self.base
        self._rows = list(self._frames)
        self._mounted = cell._mount_contact(chain.links[0], self.base) if shaped[0].solids else None
        self._result = coal.CollisionResult()

    @property
    def mounted_freely(self) -> bool:
        """Whether the shapes fixed to the world stay out of the obstacles, as every free posture needs."""
        return self._mounted is None

    def at(self, goal: Any) -> "Scene":
        """The scene at a goal."""
        return self

    def free(self, q: Sequence[float] | Array) -> bool:
        """Whether the posture `q` (n,) touches neither the arm itself nor an obstacle."""
        return self._first_hit(q) is None

    def collision(self, q: Sequence[float] | Array) -> Contact | None:
        """One pair that collides in the posture `q` (n,), if any does."""
        if (hit := self._first_hit(q)) is None:
            return None
        solid, other = hit
        return Contact(self._name(solid), other if isinstance(other, str) else self._name(other))

    def _first_hit(self, q: Sequence[float] | Array) -> tuple[int, int | str] | None:
        if self._mounted is not None:
            return self._mounted
        world = self._world_poses(q)
        centres = world[:, :, 3].copy()
        solids, cell, result = self.solids, self.cell, self._result
        result.clear()
        places: list[Any] = [None] * len(solids)
        # Bounding spheres, against boxes and then each other, leave coal only a few pairs.
        if cell.solids:
            outside = np.maximum(np.abs(centres.dot(cell._into_boxes)) - cell._halves, 0.0)
            gaps = (outside * outside).reshape(len(solids), len(cell.solids), 3).dot(_ONES)
            for index in (gaps <= self._near_cell).ravel().nonzero()[0].tolist():
                a, b = divmod(index, len(cell.solids))
                if places[a] is None:
                    places[a] = _place(world[a])
                other = cell.solids[b].geometry
                if coal.collide(other, cell._places[b], solids[a].geometry, places[a], cell._request, result):
                    return a, cell._names[b]
        products = centres.dot(centres.T)
        gaps = products.diagonal() - products
        for index in (gaps + gaps.T <= self._near).ravel().nonzero()[0].tolist():
            a, b = divmod(index, len(solids))
            if places[a] is None:
                places[a] = _place(world[a])
            if places[b] is None:
                places[b] = _place(world[b])
            if coal.collide(solids[a].geometry, places[a], solids[b].geometry, places[b], _TOUCH, result):
                return b, a
        return None

    def _world_poses(self, q: Sequence[float] | Array) -> Array:
        terms: list[float] = []
        for value in q.tolist() if isinstance(q, np.ndarray) else q:
            terms += (1.0, math.cos(value), math.sin(value), value)
        moves = (np.array(terms).reshape(-1, 1, 4) @ self._steps).reshape(-1, 4, 4)
        rows = self._rows
        for number in range(len(moves)):
            rows[number].dot(moves[number], rows[number + 1])
        return self._frames.take(self.links, 0) @ self.poses

    def _name(self, solid: int) -> str:
        on_link = [place for link, place, _ in self.assembly.chain.parts() if link == self.links[solid]]
        place = on_link[int(self._parts[solid])]
        return f"module {place + 1} ({self.assembly.modules[place].id})"


def _request(margin: float) -> Any:
    request = coal.CollisionRequest()
    request.enable_contact = False
    # Without contacts, coal reports some deep overlaps of aligned solids as a distance within its tolerance.
    request.security_margin = max(margin, request.gjk_tolerance) if margin >= 0 else margin
    # The distance search may stop as soon as it has shown that the margin is kept.
    request.distance_upper_bound = max(margin, 0.0) + _ROUNDING
    return request


_ONES = np.ones(3)
_TOUCH = _request(0.0)
_SUNK = _request(-SINK - _ROUNDING)


def _place(pose: Array) -> Any:
    return coal.Transform3s(pose[:3, :3], pose[:3, 3])


@lru_cache(maxsize=4096)
def _step(link: Link, joint_type: str) -> Array:
    """The four matrices that, weighted by 1, cos q, sin q and q, give the next link's pose in this one's."""
    terms = np.zeros((4, 4, 4))
    if joint_type == "revolute":
        terms[0, 2, 2] = terms[0, 3, 3] = terms[1, 0, 0] = terms[1, 1, 1] = terms[2, 1, 0] = 1
        terms[2, 0, 1] = -1
    else:
        terms[0], terms[3, 2, 3] = _IDENTITY, 1
    return link.end @ terms


def _too_deep(solid: Solid, pose: Array, obstacle: Solid, base: Array) -> bool:
    """Whether a fixed solid at the world `pose` lies more than `SINK` in an obstacle."""

    def hits(request: Any, lift: Array) -> bool:
        place = coal.Transform3s(pose[:3, :3], pose[:3, 3] + lift)
        result = coal.CollisionResult()
        return bool(coal.collide(obstacle.geometry, _place(obstacle.pose), solid.geometry, place, request, result))

    if not hits(_TOUCH, np.zeros(3)):
        return False
    if "surface" not in (solid.kind, obstacle.kind):
        return hits(_SUNK, np.zeros(3))
    # Triangles have no depth to measure, so see whether a short lift along some axis frees the solid.
    axes = np.concatenate([base[:3, :3].T, _IDENTITY[:3, :3], obstacle.pose[:3, :3].T])
    return all(hits(_TOUCH, (SINK + 2 * _ROUNDING) * axis) for axis in (*axes, *-axes))
