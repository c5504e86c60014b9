"""Whether a scene stays free all along a path, and not only at some postures on it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.scene import Cell, Scene
from modsearch.collision.solids import Solid
from modsearch.kernels.motion.advancement import NodeKind, advance

_KINDS = {"box": NodeKind.BOX, "cylinder": NodeKind.CYLINDER, "sphere": NodeKind.SPHERE, "hull": NodeKind.POINTS}
# m. Coal's tolerance, so that it finds every posture of a clear path free.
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


class _Pairs(NamedTuple):
    """The pairs of a near solid (the arm's or the cell's) and a far one (the arm's), and the chain between.

    `radii` bound the far solid about its centre, as joints further in and its own joint turn it.
    """

    order: Array
    in_cell: Array
    links: Array
    roots: Array
    into_near: Array
    far_poses: Array
    radii: Array
    ends: Array
    slides: Array


class Clearance:
    """The continuous counterpart of a scene, with the same solids, pairs and margin."""

    def __init__(self, scene: Scene) -> None:
        chain, own = scene.assembly.chain, len(scene.solids)
        self._arm, arm_roots = _plant(scene.solids)
        self._cell, cell_roots = _cell_forest(scene.cell)
        # The obstacles follow the arm's solids, as if they rode on link 0.
        obstacles = np.linalg.inv(scene.base) @ np.reshape([s.pose for s in scene.cell.solids], (-1, 4, 4))
        poses = np.concatenate([scene.poses, obstacles])
        links = np.concatenate([scene.links, np.zeros(len(obstacles), int)])
        both = np.argwhere(np.concatenate([scene.tested, scene.avoids.T]))
        near, far = both.T
        radii = np.reshape(list(map(_turning_radii, scene.solids, scene.poses)), (-1, 2))
        self._pairs = _Pairs(
            np.argsort(-far, kind="stable"),
            near >= own,
            np.ascontiguousarray(links[both]),
            np.ascontiguousarray(np.concatenate([arm_roots, cell_roots])[both]),
            np.linalg.inv(poses)[near],
            poses[far],
            radii[far],
            np.array([link.end for link in chain.links]),
            np.array([joint.type == "prismatic" for joint in chain.joints], bool),
        )
        self._margins = np.where(near >= own, scene.cell.margin, 0.0) + _TOLERANCE

    def clear(self, path: Array, spare: Array | float = 0.0) -> bool:
        """Whether the straight moves through `path` (m ≥ 2, n) are free, with `spare` m for each pair."""
        hit = self._advance(path, self._margins + spare, self._margins)
        if hit >= 0:
            # What was in the way once is likely to be again.
            order = self._pairs.order
            place = (order == hit).argmax()
            order[0], order[place] = hit, order[0]
        return hit < 0

    def proves_free(self, path: Array) -> bool:
        """As `clear`, for postures (m ≥ 1, n) of which not even the first is known to be free."""
        return bool(self.spare(path[:1], 10 * _TOLERANCE).all()) and (len(path) == 1 or self.clear(path))

    def spare(self, postures: Array, most: float) -> Array:
        """For each pair, a distance beyond its margin of up to `most` (m) that all `postures` (m, n) keep."""
        gaps = np.full(len(self._margins), most)
        for q in postures:
            self._advance(q[None], self._margins, gaps)
        return gaps

    def _advance(self, path: Array, margins: Array, gaps: Array) -> int:
        return advance(self._arm, self._cell, self._pairs, margins, np.array(path, float, order="C"), gaps)


def _turning_radii(solid: Solid, pose: Array) -> tuple[float, float]:
    """Turning a sphere about its centre, or a cylinder about its axis, changes nothing."""
    if solid.kind == "sphere":
        return 0.0, 0.0
    upright = solid.kind == "cylinder" and np.hypot(pose[0, 2], pose[1, 2]) < 1e-9
    return solid.radius, 0.0 if upright else solid.radius


@lru_cache(maxsize=8)
def _cell_forest(cell: Cell) -> tuple[_Forest, Array]:
    return _plant(cell.solids)


def _plant(solids: Sequence[Solid]) -> tuple[_Forest, Array]:
    """The solids' trees as one forest, and their roots (s,)."""
    none = np.empty((0, 3))
    trees, roots, nodes, points = [_Forest(none.astype(np.int64), none, none, none)], [], 0, 0
    for solid in solids:
        tree = _tree(solid)
        tree.nodes[:, 1] += np.where(tree.nodes[:, 0] == NodeKind.BRANCH, nodes, points)
        trees.append(tree)
        roots.append(nodes)
        nodes, points = nodes + len(tree.nodes), points + len(tree.points)
    columns = (np.ascontiguousarray(np.concatenate(column)) for column in zip(*trees, strict=True))
    return _Forest(*columns), np.array(roots, np.int64)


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
