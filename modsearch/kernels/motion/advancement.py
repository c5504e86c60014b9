"""Conservative advancement, compiled: a proof that a whole path in joint space keeps its distance.

Two convex solids are at least as far apart as their extents along any one direction, so the bounds here
hold however well the search for the best direction (GJK) converges. Vectors and frames are those of
`scalar_poses`. `modsearch.motion.clearance` lays out the arrays.
"""

import math
from enum import IntEnum
from typing import Any

import numpy as np

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.scalar_poses import carried, composed, inner_product, jointed, mix

_MOST_STEPS = 1_000_000
# The rows of `scratch.simplex` after its three corners. Each has a difference of two solids' points, the near solid's
# point, and how far along a stretch the far one's is. CONTACT has a direction instead of the difference.
_NEW, _BLEND, CONTACT = 3, 4, 5


class NodeKind(IntEnum):
    """A node in a solid's tree of bounding boxes."""

    BRANCH = 0  # It has two children.
    BOX = 1
    CYLINDER = 2
    SPHERE = 3
    POINTS = 4  # The convex hull of some points.


@inner
def _row(table: Any, row: int) -> Any:
    return table[row, 0], table[row, 1], table[row, 2]


@inner
def frame_at(poses: Any, k: int) -> Any:
    """One of the poses (·, 4, 4)."""
    return (
        (poses[k, 0, 0], poses[k, 1, 0], poses[k, 2, 0]),
        (poses[k, 0, 1], poses[k, 1, 1], poses[k, 2, 1]),
        (poses[k, 0, 2], poses[k, 1, 2], poses[k, 2, 2]),
        (poses[k, 0, 3], poses[k, 1, 3], poses[k, 2, 3]),
    )


@inlined
def _support(forest: Any, node: int, way: Any) -> Any:
    """A node's farthest point along `way`; a sphere counts as its centre."""
    kind, first, count = _row(forest.nodes, node)
    if kind == NodeKind.POINTS:
        best, most = first, -np.inf
        for index in range(first, first + count):
            level = inner_product(_row(forest.points, index), way)
            if level > most:
                best, most = index, level
        return _row(forest.points, best)
    centre = _row(forest.centres, node)
    if kind == NodeKind.SPHERE:
        return centre
    x, y, z = _row(forest.halves, node)
    if kind == NodeKind.CYLINDER:
        scale = x / max(math.sqrt(way[0] ** 2 + way[1] ** 2), 1e-100)
        x, y = scale * way[0], scale * way[1]
    corner = math.copysign(x, way[0]), math.copysign(y, way[1]), math.copysign(z, way[2])
    return mix(1.0, centre, 1.0, corner)


@inlined
def _foremost(forest: Any, node: int, frame: Any, way: Any) -> Any:
    """The point of a node at this `frame` that lies least far along `way`."""
    back = -inner_product(way, frame[0]), -inner_product(way, frame[1]), -inner_product(way, frame[2])
    return carried(frame, _support(forest, node, back), 1.0)


@inlined
def _from_box(forest: Any, node: int, point: Any) -> Any:
    """The way to `point` from the nearest point of a node's bounding box."""
    x, y, z = mix(1.0, point, -1.0, _row(forest.centres, node))
    a, b, c = _row(forest.halves, node)
    return x - min(max(x, -a), a), y - min(max(y, -b), b), z - min(max(z, -c), c)


@inner
def _nearest(simplex: Any, count: int, new: Any) -> Any:
    """The point nearest the origin on the faces that `new` spans with the simplex, which it updates.

    What rides in the last columns of row _NEW goes with `new`, and is blended likewise into row _BLEND.
    """
    best, least, first, second, shares = new, inner_product(new, new), -1, -1, (0.0, 0.0)
    for i in range(count):
        a = mix(1.0, _row(simplex, i), -1.0, new)
        aa, an = inner_product(a, a), -inner_product(a, new)
        if 0 < an < aa:
            point = mix(1.0, new, an / aa, a)
            if inner_product(point, point) < least:
                best, least, first, second = point, inner_product(point, point), i, -1
                shares = an / aa, 0.0
        for j in range(i):
            b = mix(1.0, _row(simplex, j), -1.0, new)
            ab, bb, bn = inner_product(a, b), inner_product(b, b), -inner_product(b, new)
            area, s, t = aa * bb - ab * ab, an * bb - bn * ab, bn * aa - an * ab
            if s > 0 and t > 0 and s + t < area:
                point = mix(1.0, new, 1 / area, mix(s, a, t, b))
                if inner_product(point, point) < least:
                    best, least, first, second = point, inner_product(point, point), i, j
                    shares = s / area, t / area
    simplex[_NEW, 0], simplex[_NEW, 1], simplex[_NEW, 2] = new
    for k in range(3, 7):
        own = simplex[_NEW, k]
        simplex[_BLEND, k] = own + shares[0] * (simplex[first, k] - own) + shares[1] * (simplex[second, k] - own)
    count = 0
    for kept in (second, first, _NEW):
        if kept >= 0:
            for k in range(7):
                simplex[count, k] = simplex[kept, k]
            count += 1
    return best, count


@inlined
def _gap(
    near: Any, a: int, far: Any, b: int, frames: Any, is_swept: bool, margin: float, touching: float, enough: float,
    simplex: Any,
) -> Any:  # fmt: skip
    """A lower bound on the distance beyond `margin` between two nodes, and the direction that shows it."""
    margin += near.halves[a, 0] * (near.nodes[a, 0] == NodeKind.SPHERE)
    margin += far.halves[b, 0] * (far.nodes[b, 0] == NodeKind.SPHERE)
    branch = near.nodes[a, 0] == NodeKind.BRANCH or far.nodes[b, 0] == NodeKind.BRANCH
    centre = carried(frames[0], _row(far.centres, b), 1.0)
    v = _from_box(near, a, centre)
    if inner_product(v, v) < 1e-18:
        if branch:
            return 0.0, v
        v = 1.0, 0.0, 0.0
    lower, normal, count = -np.inf, v, 0
    length = math.sqrt(inner_product(v, v))
    for turn in range(64):
        way = mix(1 / length, v, 0.0, v)
        own, other, along = _support(near, a, way), _foremost(far, b, frames[0], way), 0.0
        if is_swept:
            later = _foremost(far, b, frames[1], way)
            other, along = (later, 1.0) if inner_product(later, way) < inner_product(other, way) else (other, 0.0)
            simplex[_NEW, 3], simplex[_NEW, 4], simplex[_NEW, 5], simplex[_NEW, 6] = own[0], own[1], own[2], along
        new = mix(1.0, other, -1.0, own)
        if inner_product(new, way) - margin > lower:
            lower, normal = inner_product(new, way) - margin, way
        # Splitting a branch is cheaper than finding its best direction.
        if lower >= enough or branch or (turn and lower >= (0.98 if is_swept else 0.9) * (length - margin)):
            break
        v, count = _nearest(simplex, count, new)
        before, length = length, math.sqrt(inner_product(v, v))
        if length <= margin + touching or (turn and length >= before):
            break
    return lower, normal


@inner
def room_at(world: Any, p: int, q: Any, margin: float, touching: float, enough: float, aimed: bool) -> float:
    """How far (m) the points of pair `p` may move against each other from `q`, or 0 if within `touching`.

    With `aimed`, one joint lies between them, and only its movement towards the gap counts.
    """
    solids, inner_solid, outer_solid = world.solids, world.pairs[p, 0], world.pairs[p, 1]
    first, frame = solids.links[inner_solid], frame_at(solids.inverses, inner_solid)
    for j in range(first, solids.links[outer_solid]):
        frame = jointed(composed(frame, frame_at(solids.ends, j)), q[j], solids.slides[j])
    axis, frame = frame[2], composed(frame, frame_at(solids.poses, outer_solid))
    return room_between(world, p, (frame, frame), False, margin, touching, enough, aimed, axis)


@inner
def room_between(
    world: Any, p: int, frames: Any, is_swept: bool, margin: float, touching: float, enough: float, aimed: bool,
    axis: Any,
) -> float:  # fmt: skip
    """As `room_at`, with the far solid at the first of two `frames`, in the near one's.

    If it `is_swept`, it fills the hull of both, and the least distance is sought. The CONTACT is then where that is.
    """
    solids, simplex, stack = world.solids, world.scratch.simplex, world.scratch.stack
    inner_solid, outer_solid, first = world.pairs[p, 0], world.pairs[p, 1], solids.links[world.pairs[p, 0]]
    near, far = world.cell if inner_solid >= len(solids.radii) else world.arm, world.arm
    stack[0, 0], stack[0, 1] = solids.roots[inner_solid], solids.roots[outer_solid]
    depth, room, wanted = 1, np.inf, enough
    while depth:
        depth -= 1
        a, b = stack[depth, 0], stack[depth, 1]
        gap, normal = _gap(near, a, far, b, frames, is_swept, margin, touching, wanted, simplex)
        split_a, split_b = near.nodes[a, 0] == NodeKind.BRANCH, far.nodes[b, 0] == NodeKind.BRANCH
        if gap <= touching:
            gap = 0.0
        elif aimed:
            along = abs(inner_product(axis, normal))
            gap /= max(along if solids.slides[first] else math.sqrt(max(1 - along * along, 0.0)), 1e-7)
        if gap >= wanted:
            room = min(room, gap)
        elif not (split_a or split_b):
            if gap == 0:
                return 0.0
            # Half the least distance will do, and spares most of the tree.
            room, wanted = min(room, gap), gap if is_swept else gap / 2
            for k in range(7 * is_swept):
                simplex[CONTACT, k] = normal[k] if k < 3 else simplex[_BLEND, k]
        else:
            size_a, size_b = _row(near.halves, a), _row(far.halves, b)
            split_a = split_a and not (split_b and inner_product(size_b, size_b) > inner_product(size_a, size_a))
            child = near.nodes[a, 1] if split_a else far.nodes[b, 1]
            flip = 0
            if split_a:
                centre = carried(frames[0], _row(far.centres, b), 1.0)
                one, two = _from_box(near, child, centre), _from_box(near, child + 1, centre)
                flip = int(inner_product(one, one) < inner_product(two, two))
            # The nearer child goes on top.
            for other in (flip, 1 - flip):
                stack[depth, 0] = child + other if split_a else a
                stack[depth, 1] = b if split_a else child + other
                depth += 1
    return room


@inner
def advance(world: Any, p: int, margins: Any, first: int, last: int) -> bool:
    """Whether pair `p` keeps its margin on the straight moves from row `first` to row `last` of `scratch.path`.

    `margins[p]` has that margin, and how near to it the pair is given up, since steps get ever shorter there.
    """
    scratch, far = world.scratch, world.pairs[p, 1]
    path, q, rates = scratch.path, scratch.posture, scratch.rates
    inner_link, outer_link, left = world.solids.links[world.pairs[p, 0]], world.solids.links[far], 0.0
    for i in range(first, last):
        rates[i] = 0.0
        for j in range(inner_link, outer_link):
            rates[i] += scratch.levers[far, j] * abs(path[i + 1, j] - path[i, j])
        left += rates[i]
    done, steps = 0.0, 0
    for i in range(first, last):
        while done < rates[i]:
            for j in range(inner_link, outer_link):
                q[j] = path[i, j] + done / rates[i] * (path[i + 1, j] - path[i, j])
            enough, near = max(left - done, 2 * margins[p, 1]), margins[p, 1]
            room = room_at(world, p, q, margins[p, 0], near, enough, outer_link == inner_link + 1)
            done, steps = done + room, steps + 1
            if room == 0 or steps > _MOST_STEPS:
                return False
        done, left = done - rates[i], left - rates[i]
    return True
