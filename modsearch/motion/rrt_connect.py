"""Ways round obstacles: RRT-Connect, and shortcuts through what it finds."""

from collections.abc import Callable

import numpy as np

from modsearch.arrays import Array
from modsearch.motion.limits import JointLimits

# Whether the straight moves through some postures (m, n) may be taken.
Valid = Callable[[Array], bool]

# rad or m: the longest edge of a tree.
_REACH = 1.0
_SHORTCUTS = 60


class _Tree:
    def __init__(self, roots: Array) -> None:
        self.nodes = np.array(roots)
        self.parents = [-1] * len(roots)

    def nearest(self, q: Array) -> int:
        offsets = self.nodes[: len(self.parents)] - q
        return int(np.einsum("ij,ij->i", offsets, offsets).argmin())

    def grow(self, node: int, q: Array, valid: Valid) -> int | None:
        """The new node one step from `node` towards `q`, if that step is valid."""
        here = self.nodes[node]
        distance = np.linalg.norm(q - here)
        reach = max(_REACH, distance / 16)
        new = q if distance <= reach else here + (q - here) * (reach / distance)
        if not valid(np.array([here, new])):
            return None
        if len(self.parents) == len(self.nodes):
            self.nodes = np.concatenate([self.nodes, self.nodes])
        self.nodes[len(self.parents)] = new
        self.parents.append(node)
        return len(self.parents) - 1

    def to_root(self, node: int) -> list[Array]:
        way = []
        while node >= 0:
            way.append(self.nodes[node])
            node = self.parents[node]
        return way


def connect(
    start: Array, ends: Array, limits: JointLimits, valid: Valid, rng: np.random.Generator, rounds: int
) -> Array | None:
    """Corners (m, n) of a valid way from `start` (n,) to one of `ends` (k, n), found within `rounds`."""
    known = np.concatenate([start[None], ends])
    beyond = np.where(limits.turns, np.pi, np.maximum(np.ptp(known, axis=0), 1.0))
    low = np.maximum(limits.lower, known.min(axis=0) - beyond)
    high = np.minimum(limits.upper, known.max(axis=0) + beyond)
    trees = _Tree(start[None]), _Tree(ends)
    for turn in range(rounds):
        # The smaller tree is the one that is hemmed in, so it gets three turns in four.
        side = int(len(trees[1].parents) < len(trees[0].parents)) ^ (turn % 4 == 3)
        tree, other = trees[side], trees[1 - side]
        if rng.random() < 0.5:
            q = low + (high - low) * rng.random(len(start))
        else:
            # Short steps near the tree find the way out of tight places.
            around = tree.nodes[rng.integers(len(tree.parents))]
            q = np.clip(around + (high - low) * rng.normal(0, 0.15 * rng.random() ** 2, len(start)), low, high)
        if (new := tree.grow(tree.nearest(q), q, valid)) is None:
            continue
        q = tree.nodes[new]
        node: int | None = other.nearest(q)
        while node is not None:
            if (other.nodes[node] == q).all():
                way = tree.to_root(new)[::-1] + other.to_root(node)[1:]
                return np.array(way[::-1] if side else way)
            node = other.grow(node, q, valid)
    return None


def shorten(corners: Array, limits: JointLimits, valid: Valid, roomy: Valid, rng: np.random.Generator) -> Array:
    """A quicker way with the same ends and few corners. `roomy` moves leave space to round them."""

    def cost(way: Array) -> float:
        return float(np.linalg.norm(np.diff(way, axis=0) / limits.speed, axis=1).sum())

    corners = _skip_corners(corners, roomy)
    for turn in range(_SHORTCUTS):
        if len(corners) < 3:
            break
        i = rng.integers(1, len(corners) - 1)
        before, corner, after = corners[i - 1 : i + 2]
        if turn % 6 == 5:
            first, second = rng.uniform(0.2, 0.8, 2)
            middle = [corner + first * (before - corner), corner + second * (after - corner)]
        else:
            # Pull some joints towards the straight move: most have no part in the detour.
            share = cost(corners[i - 1 : i + 1]) / max(cost(corners[i - 1 : i + 2]), 1e-300)
            pull = (rng.random(len(corner)) < 0.5) * min(rng.uniform(0.1, 1.5), 1.0)
            middle = [corner + pull * (before + share * (after - before) - corner)]
        way = np.array([before, *middle, after])
        gain = cost(corners[i - 1 : i + 2]) - cost(way)
        if gain > (0.03 if len(middle) > 1 else 0.001) * cost(corners) and roomy(way):
            corners = np.concatenate([corners[:i], middle, corners[i + 1 :]])
        if turn % 15 == 14:
            corners = _skip_corners(corners, roomy)
    # A corner that only a tight move can skip still costs more than that move.
    fewer = _skip_corners(corners, valid)
    return fewer if len(corners) > 5 or len(fewer) == 2 else corners


def _skip_corners(corners: Array, valid: Valid) -> Array:
    kept = [0]
    while (here := kept[-1]) < len(corners) - 1:
        farthest = (i for i in range(len(corners) - 1, here + 1, -1) if valid(corners[[here, i]]))
        kept.append(next(farthest, here + 1))
    return corners[kept]
