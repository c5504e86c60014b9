"""Whether a scene stays free all along a path, and not only at some postures on it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.scene import Cell, Scene
from modsearch.collision.solids import Solid, carried_solids, link_solids
from modsearch.geometry.shapes import Shape
from modsearch.kernels.motion.advancement import NodeKind
from modsearch.kernels.motion.sweeps import sweep
from modsearch.kernels.simd.lanes import WIDTH
from modsearch.robot.chain import Chain, Link

_KINDS = {"box": NodeKind.BOX, "cylinder": NodeKind.CYLINDER, "sphere": NodeKind.SPHERE, "hull": NodeKind.POINTS}
# m. Coal's tolerance, so that it finds every posture of a clear path free. As much again counts as touching.
_TOLERANCE = 1e-6


class _Forest(NamedTuple):
    """One tree of convex nodes for each solid, in that solid's frame.

    A row of `nodes` is a kind, the first of two children or of some `points`, and the number of points.
    `centres` and `halves` are the nodes' bounding boxes.
    """

    nodes: Array
    centres: Array
    halves: Array
    points: Array


_NO_TREE = _Forest(np.empty((0, 3), np.int64), *np.empty((3, 0, 3)))


class _Solids(NamedTuple):
    """The arm's solids in the order of their links, and then the cell's, as if they rode on link 0.

    `balls` hold each about its frame. `radii`, of the arm's alone, bound it as joints further in and its own joint turn
    it. `ends` and `slides` are the chain.
    """

    links: Array
    roots: Array
    poses: Array
    inverses: Array
    balls: Array
    radii: Array
    ends: Array
    slides: Array


class _Scratch(NamedTuple):
    """What compiled code writes on the way."""

    path: Array  # the ends of the stretches in the lanes
    changes: Array  # the most that each joint moves in one
    rates: Array  # how far a pair can move in each
    levers: Array  # (arm's solids + 1, n)
    bows: Array  # (arm's solids + 1, n + 1)
    q: Array  # each joint in the lanes, at both ends
    frames: Array  # each solid's axes and origin, at both ends
    boxes: Array  # the low and the high corner of a box round each solid, along the base's axes
    near: Array  # for each pair in their order, the lanes in which it is near
    wanted: Array  # which solids are tested
    posture: Array
    simplex: Array
    stack: Array


class World(NamedTuple):
    """A scene as compiled code reads it. `pairs` of a near solid and a far one, the arm's, are tried in `order`."""

    arm: _Forest
    cell: _Forest
    solids: _Solids
    pairs: Array
    order: Array
    scratch: _Scratch


def _world(arm: _Forest, cell: _Forest, solids: _Solids, pairs: Array) -> World:
    n, own, boxes = len(solids.slides), len(solids.radii), np.zeros((len(solids.links), 2, 3, WIDTH), np.float32)
    turns, roots = solids.poses[own:, :3, :3], solids.roots[own:]
    centres = solids.poses[own:, :3, 3:] + turns @ cell.centres[roots, :, None]
    reach = np.abs(turns) @ cell.halves[roots, :, None]
    boxes[own:, 0], boxes[own:, 1] = centres - reach, centres + reach
    scratch = _Scratch(
        np.zeros((WIDTH + 1, n)), np.zeros(n), np.zeros(WIDTH), np.zeros((own + 1, n)), np.zeros((own + 1, n + 1)),
        np.zeros((2 * n + 1, WIDTH), np.float32), np.zeros((8 * own, 3, WIDTH), np.float32),
        boxes.reshape(-1, 3, WIDTH), np.zeros(len(pairs), np.int64),
        np.zeros(len(solids.links), bool), np.zeros(n), np.zeros((6, 7)), np.zeros((256, 2), np.int64),
    )  # fmt: skip
    return World(arm, cell, solids, pairs, np.argsort(-pairs[:, 1], kind="stable"), scratch)


def _joints(chain: Chain) -> tuple[Array, Array]:
    return np.array([link.end for link in chain.links]), np.array([j.type == "prismatic" for j in chain.joints], int)


def empty_world(chain: Chain) -> World:
    """One in which nothing can collide."""
    (forest, none), poses = _joined([]), np.zeros((0, 4, 4))
    solids = _Solids(none, none, poses, poses, np.zeros(0), np.zeros((0, 2)), *_joints(chain))
    return _world(forest, forest, solids, np.zeros((0, 2), np.int64))


@lru_cache(maxsize=8)
def _laid_out(scene: Scene) -> tuple[World, Array]:
    chain, (cell, cell_roots) = scene.assembly.chain, _cell_forest(scene.cell)
    parts = [*map(_on_link, chain.links), *([_on_link(chain.links[-1], scene.carried)] if scene.carried else [])]
    arm, arm_roots = _joined([tree for trees, _ in parts for tree in trees])
    obstacles = np.linalg.inv(scene.base) @ np.reshape([s.pose for s in scene.cell.solids], (-1, 4, 4))
    poses = np.concatenate([scene.poses, obstacles])
    links = np.concatenate([scene.links, np.zeros(len(obstacles), int)])
    pairs = np.ascontiguousarray(np.argwhere(np.concatenate([scene.tested, scene.avoids.T])))
    balls = np.array([solid.radius for solid in (*scene.solids, *scene.cell.solids)], float)
    radii = np.concatenate([radii for _, radii in parts])
    roots = np.concatenate([arm_roots, cell_roots])
    solids = _Solids(links, roots, poses, np.linalg.inv(poses), balls, radii, *_joints(chain))
    margins = np.outer(pairs[:, 0] >= len(scene.solids), [scene.cell.margin, 0.0]) + _TOLERANCE
    return _world(arm, cell, solids, pairs), margins


class Clearance:
    """The continuous counterpart of a scene, with the same solids, pairs and margin. `margins` are as for `advance`."""

    def __init__(self, scene: Scene) -> None:
        world, self.margins = _laid_out(scene)
        # The order changes with use, and a detour depends on it.
        self.world = world._replace(order=world.order.copy())

    def clear(self, path: Array) -> bool:
        """Whether the straight moves through `path` (m ≥ 2, n) are free."""
        return bool(self.are_clear(path[None])[0])

    def are_clear(self, paths: Array) -> Array:
        """`clear` for each of several (k, m, n)."""
        return self._sweep(paths, np.zeros(0))

    def proves_free(self, path: Array) -> bool:
        """As `clear`, for postures (m ≥ 1, n) of which not even the first is known to be free."""
        return bool(self.spare(path[:1], 10 * _TOLERANCE).all()) and (len(path) == 1 or self.clear(path))

    def spare(self, postures: Array, most: float) -> Array:
        """For each pair, a distance beyond its margin of up to `most` (m) that all `postures` (m, n) keep."""
        gaps = np.full(len(self.margins), most)
        self._sweep(postures[:, None], gaps)
        return gaps

    def _sweep(self, paths: Array, gaps: Array) -> Array:
        is_clear = np.zeros(len(paths), bool)
        sweep(self.world, self.margins, np.array(paths, float, order="C"), is_clear, gaps)
        return is_clear


def _turning_radii(solid: Solid, pose: Array) -> tuple[float, float]:
    """Turning a sphere about its centre, or a cylinder about its axis, changes nothing."""
    if solid.kind == "sphere":
        return 0.0, 0.0
    upright = solid.kind == "cylinder" and np.hypot(pose[0, 2], pose[1, 2]) < 1e-9
    return solid.radius, 0.0 if upright else solid.radius


@lru_cache(maxsize=8)
def _cell_forest(cell: Cell) -> tuple[_Forest, Array]:
    return _joined(list(map(_tree, cell.solids)))


@lru_cache(maxsize=256)
def _on_link(link: Link, carried: tuple[Shape, ...] = ()) -> tuple[list[_Forest], Array]:
    """The trees and the turning radii (s, 2) of a link's solids, or of those that are `carried` on it."""
    solids, poses, _ = carried_solids(link, carried) if carried else link_solids(link)
    return list(map(_tree, solids)), np.reshape(list(map(_turning_radii, solids, poses)), (-1, 2))


def _joined(trees: Sequence[_Forest]) -> tuple[_Forest, Array]:
    """The trees as one forest, and their roots (s,)."""
    forest = _Forest(*map(np.concatenate, zip(_NO_TREE, *trees, strict=True)))
    sizes = np.array([(len(tree.nodes), len(tree.points)) for tree in trees], np.int64).reshape(-1, 2)
    firsts = sizes.cumsum(axis=0) - sizes
    forest.nodes[:, 1] += np.where(forest.nodes[:, 0] == NodeKind.BRANCH.value, *firsts.repeat(sizes[:, 0], axis=0).T)
    return _Forest(*map(np.ascontiguousarray, forest)), firsts[:, 0].copy()


def _tree(solid: Solid) -> _Forest:
    points = np.empty((0, 3)) if solid.piece is None else solid.piece.vertices
    if solid.piece is None or solid.kind == "hull":
        nodes = np.array([[_KINDS[solid.kind], 0, len(points)]], np.int64)
        return _Forest(nodes, np.zeros((1, 3)), solid.half[None], points)
    # The tree is complete, so that a whole level is split in one sort.
    triangles = _filled(points[solid.piece.faces])
    depth = len(triangles).bit_length() - 1
    middles, order = triangles.mean(axis=1), np.arange(2**depth)
    for level in range(depth):
        groups = order.reshape(2**level, -1)
        spots = middles[groups]
        keys = spots[np.arange(len(groups)), :, np.ptp(spots, axis=1).argmax(axis=1)]
        order = np.take_along_axis(groups, keys.argsort(axis=1, kind="stable"), axis=1).ravel()
    triangles = triangles[order]
    lows, highs = [triangles.min(axis=1)], [triangles.max(axis=1)]
    for _ in range(depth):
        lows.append(np.minimum(lows[-1][::2], lows[-1][1::2]))
        highs.append(np.maximum(highs[-1][::2], highs[-1][1::2]))
    low, high = np.concatenate(lows[::-1]), np.concatenate(highs[::-1])
    number = np.arange(len(low), dtype=np.int64)
    leaf = number - (2**depth - 1)
    kinds, firsts = np.where(leaf < 0, NodeKind.BRANCH, NodeKind.POINTS), np.where(leaf < 0, 2 * number + 1, 3 * leaf)
    nodes = np.stack([kinds, firsts, np.full(len(low), 3)], axis=1)
    return _Forest(nodes, (low + high) / 2, (high - low) / 2, triangles.reshape(-1, 3))


def _filled(triangles: Array) -> Array:
    """The same surface in 2ᵏ triangles (m, 3, 3). The longest are halved, which tightens their boxes."""
    wanted = 1 << (min(2 * len(triangles), len(triangles) + 20_000) - 1).bit_length()
    while (missing := wanted - len(triangles)) > 0:
        edges = np.linalg.norm(triangles - triangles[:, [1, 2, 0]], axis=2)
        chosen = np.argsort(-edges.max(axis=1), kind="stable")[: min(missing, len(triangles) // 8 + 1)]
        a, b, c = triangles[chosen[:, None], (edges[chosen].argmax(axis=1)[:, None] + [0, 1, 2]) % 3].swapaxes(0, 1)
        triangles[chosen] = np.stack([a, (a + b) / 2, c], axis=1)
        triangles = np.concatenate([triangles, np.stack([(a + b) / 2, b, c], axis=1)])
    return triangles
