"""The exact collision test, with coal: an arm against itself and against a cell's obstacles."""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import coal
import numpy as np

from modsearch.arrays import Array
from modsearch.collision.cell import Cell
from modsearch.collision.pairs import CLEAR, FLUSH, exempt_pairs, pair_is_tested
from modsearch.collision.queries import ROUNDING, TOUCH, placed
from modsearch.collision.solids import carried_solids, link_solids, solid_owners
from modsearch.geometry.enclosure import inside_mesh
from modsearch.geometry.poses import moved_points
from modsearch.geometry.shapes import Shape
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Link

if TYPE_CHECKING:
    from modsearch.tasks.task import Goal

__all__ = ["Cell", "Contact", "Scene"]

_IDENTITY = np.eye(4)
_ONES = np.ones(3)


class Contact(NamedTuple):
    """Two things that collide: a module or the payload, and another module or an obstacle."""

    first: str
    second: str

    def __str__(self) -> str:
        return f"{self.first} hits {self.second}"


class Scene:
    """An arm mounted at `base` (4, 4) in a cell. One scene serves one thread at a time.

    `solids` are the arm's, base first, and then those of the shapes `carried`; `links` (s,) and `poses` (s, 4, 4)
    say where each rides. `tested` (s, s) marks the pairs (nearer, farther) that self-collision looks at.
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
        self._facts = np.concatenate([link.facts for link in shaped], axis=1)
        self._own, self.carried, self._touches = len(self.solids), tuple[Shape, ...](), tuple[str, ...]()
        self._bare: Scene | None = None
        self._variants: dict[tuple[tuple[Shape, ...], tuple[str, ...]], Scene] = {}
        between, (before, after) = self.links - self.links[:, None], self._facts[2:4]
        self.tested = pair_is_tested(assembly.ignore_collisions, between, after[:, None] * before)
        if assembly.ignore_collisions != "rigid_via_joint":
            self.tested &= (between != 1) | (self._axial_gaps() < CLEAR)
        if any(module.may_touch for module in assembly.modules):
            self.tested &= ~exempt_pairs([owner for link in chain.links for owner in solid_owners(link)])
        self._set_ranges(self.links[:, None] > 0)
        self._steps = np.array(
            [_step(link, joint.type) for link, joint in zip(chain.links, chain.joints, strict=False)]
        ).reshape(-1, 4, 16)
        self._frames = np.empty((len(shaped), 4, 4))
        self._frames[0] = self.base
        self._rows = list(self._frames)
        self._mounted = cell.mount_contact(chain.links[0], self.base) if shaped[0].solids else None
        self._result = coal.CollisionResult()

    @property
    def mounted_freely(self) -> bool:
        """Whether the shapes fixed to the world stay out of the obstacles, as every free posture needs."""
        return self._mounted is None

    @property
    def avoids(self) -> Array:
        """For each solid, which of the cell's it must keep the margin from, (s, the cell's solids)."""
        return np.broadcast_to(self._near_cell >= 0, (len(self.solids), len(self.cell.solids)))

    def at(self, goal: "Goal") -> "Scene":
        """The scene at a goal and on its stroke: with its payload's shapes and its `touches`."""
        return self.holding(goal.payload.shapes, goal.touches)

    def holding(self, shapes: tuple[Shape, ...], touches: tuple[str, ...] = ()) -> "Scene":
        """The arm with a payload of these `shapes` alone; it and the tool may touch the obstacles in `touches`."""
        bare = self._bare or self
        if not (shapes or touches):
            return bare
        if (shapes, touches) not in bare._variants:
            scene = bare._variants[shapes, touches] = copy.copy(bare)
            scene._bare = bare
            scene._take(shapes, touches)
        return bare._variants[shapes, touches]

    def free(self, q: Sequence[float] | Array) -> bool:
        """Whether the posture `q` (n,) touches neither the arm itself nor an obstacle."""
        return self._first_hit(q) is None

    def collision(self, q: Sequence[float] | Array) -> Contact | None:
        """One pair that collides in the posture `q` (n,), if any does."""
        if (hit := self._first_hit(q)) is None:
            return None
        solid, other = hit
        return Contact(self._name(solid), other if isinstance(other, str) else self._name(other))

    def touching(self, q: Sequence[float] | Array, pairs: Iterable[Sequence[int]]) -> bool:
        """Whether any of these `pairs` of solids touch in the posture `q` (n,), be they tested or not."""
        world, solids = self._world_poses(q), self.solids
        self._result.clear()
        return any(
            math.dist(world[a, :3, 3], world[b, :3, 3]) <= solids[a].radius + solids[b].radius + ROUNDING
            and coal.collide(
                solids[a].geometry, placed(world[a]), solids[b].geometry, placed(world[b]), TOUCH, self._result
            )
            for a, b in pairs
        )

    def _take(self, shapes: tuple[Shape, ...], touches: tuple[str, ...]) -> None:
        """Turn a copy of the bare scene into one that holds something."""
        chain, own = self.assembly.chain, self._own
        carried, tool = carried_solids(chain.links[-1], shapes), self._tool()
        self.solids, self.carried, self._touches = [*self.solids, *carried.solids], shapes, touches
        self.links = np.append(self.links, np.full(len(carried.solids), chain.dof))
        self.poses = np.concatenate([self.poses, carried.poses])
        self._facts = np.concatenate([self._facts, carried.facts], axis=1)
        self._in_hand = np.append(tool, np.ones(len(carried.solids), bool))
        tested, self.tested = self.tested, np.zeros((len(self.solids),) * 2, bool)
        self.tested[:own, :own] = tested
        flush = (self.links[:own, None] == chain.dof - 1) & (self._axial_gaps()[:own, own:] > FLUSH)
        self.tested[:own, own:] = ~(tool[:, None] | flush)
        moving = (self.links > 0) | (np.arange(len(self.solids)) >= own)
        touched = np.array([name in touches for name in self.cell.names], bool)
        self._set_ranges(moving[:, None] & ~(self._in_hand[:, None] & touched))

    def _tool(self) -> Array:
        """Which solids (s,) are the tool: those of the last module or, if that has none, of the last link."""
        last = self.assembly.modules[-1]
        if not any(body.shapes for body in last.bodies):
            return self.links == self.assembly.dof
        first = self.assembly.dof - last.dof
        is_last_part = self._facts[1] == len(self.assembly.chain.links[first].parts) - 1
        return (self.links > first) | ((self.links == first) & is_last_part)

    def _axial_gaps(self) -> Array:
        """For pairs (nearer, farther) across one joint, the gap along its axis that no posture closes, (s, s)."""
        low, high, low_at_next, high_at_next = self._facts[4:]
        joints = self.assembly.chain.joints
        if any(joint.type == "prismatic" for joint in joints):
            travel = np.array([(0, 0), *((j.lower, j.upper) if j.type == "prismatic" else (0, 0) for j in joints)])
            low, high = low + travel[self.links, 0], high + travel[self.links, 1]
        return np.maximum(low - high_at_next[:, None], low_at_next[:, None] - high)

    def _set_ranges(self, avoids: Array) -> None:
        """The squared distances of centres within which coal is asked; -1 for a pair that is not tested."""
        radii = self._facts[0]
        self._near = np.where(self.tested, (radii + radii[:, None] + ROUNDING) ** 2, -1.0)
        self._near_cell = np.where(avoids, (radii[:, None] + (self.cell.margin + ROUNDING)) ** 2, -1.0)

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
            outside = np.maximum(np.abs(centres.dot(cell.into_boxes)) - cell.halves, 0.0)
            gaps = (outside * outside).reshape(len(solids), len(cell.solids), 3).dot(_ONES)
            for index in (gaps <= self._near_cell).ravel().nonzero()[0].tolist():
                a, b = divmod(index, len(cell.solids))
                if places[a] is None:
                    places[a] = placed(world[a])
                other = cell.solids[b].geometry
                if coal.collide(other, cell.places[b], solids[a].geometry, places[a], cell.request, result):
                    return a, cell.names[b]
        products = centres.dot(centres.T)
        gaps = products.diagonal() - products
        for index in (gaps + gaps.T <= self._near).ravel().nonzero()[0].tolist():
            a, b = divmod(index, len(solids))
            if places[a] is None:
                places[a] = placed(world[a])
            if places[b] is None:
                places[b] = placed(world[b])
            if coal.collide(solids[a].geometry, places[a], solids[b].geometry, places[b], TOUCH, result):
                return b, a
        return self._first_swallowed(world) if cell.filled and solids else None

    def _first_swallowed(self, world: Array) -> tuple[int, str] | None:
        """A solid that touches no surface lies wholly on one side of it, so one point of it tells which."""
        points = [moved_points(pose, solid.points()) for pose, solid in zip(world, self.solids, strict=True)]
        owners = np.repeat(np.arange(len(points)), [len(some) for some in points])
        for name, shape in self.cell.filled:
            for solid in owners[inside_mesh(shape, np.concatenate(points))].tolist():
                moves = self.links[solid] or solid >= self._own
                if moves and not (name in self._touches and self._in_hand[solid]):
                    return solid, name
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
        if solid >= self._own:
            return "the payload"
        on_link = [place for link, place, _ in self.assembly.chain.parts() if link == self.links[solid]]
        place = on_link[int(self._facts[1, solid])]
        return f"module {place + 1} ({self.assembly.modules[place].id})"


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
