"""Whether a path keeps its distance, for a short stretch of it in each lane. See docs/motion.md.

Seen from one solid, every point of another moves along a chord, but for a *bow* that shrinks with the square of the
stretch. So a plane that parts the two by more than the bow at both ends parts them all the way. Where none is found,
conservative advancement decides.
"""

import math
from typing import Any

from modsearch.kernels.compiling import entry, inlined, inner
from modsearch.kernels.motion.advancement import NodeKind, advance, frame_at, room_at
from modsearch.kernels.scalar_poses import length
from modsearch.kernels.simd.algebra import TINY, Number, Vector, clamped, dot, norm, sincos
from modsearch.kernels.simd.lanes import (
    WIDTH,
    components,
    filled_like,
    larger,
    load,
    load3,
    smaller,
    sqrt,
    store,
    vector,
)

# m. Stretches are made so short that they bow by about this much.
_BOW = 0.003
_MOST_STRETCHES = 16 * WIDTH
# Covers float32, as a share of the distances.
_PAD = 2e-5


@inlined
def _axes(frames: Any, place: int) -> Any:
    return (
        load3(frames, 4 * place),
        load3(frames, 4 * place + 1),
        load3(frames, 4 * place + 2),
        load3(frames, 4 * place + 3),
    )


@inlined
def _column(like: Number, poses: Any, k: int, axis: int) -> Vector:
    return vector(filled_like(like, poses[k, 0, axis]), poses[k, 1, axis], poses[k, 2, axis])


@inlined
def _turned(frame: Any, a: Vector) -> Vector:
    x, y, z = components(a)
    return frame[0] * x + frame[1] * y + frame[2] * z


@inlined
def _seen(frame: Any, a: Vector) -> Vector:
    return vector(dot(frame[0], a), dot(frame[1], a), dot(frame[2], a))


@inlined
def _fixed(like: Number, poses: Any, k: int) -> Any:
    return (
        _column(like, poses, k, 0),
        _column(like, poses, k, 1),
        _column(like, poses, k, 2),
        _column(like, poses, k, 3),
    )


@inlined
def _within(frame: Any, poses: Any, k: int) -> Any:
    x, y, z, origin = _fixed(components(frame[0])[0], poses, k)
    return _turned(frame, x), _turned(frame, y), _turned(frame, z), frame[3] + _turned(frame, origin)


@inlined
def _row(like: Number, table: Any, row: int) -> Vector:
    return vector(filled_like(like, table[row, 0]), table[row, 1], table[row, 2])


@inner
def _want_solids(world: Any, pairs: int) -> None:
    wanted = world.scratch.wanted
    for solid in range(len(wanted)):
        wanted[solid] = pairs == len(world.pairs)
    for place in range(pairs if pairs < len(world.pairs) else 0):
        wanted[world.pairs[world.order[place], 0]] = wanted[world.pairs[world.order[place], 1]] = True


@inner
def _place_solids(world: Any, count: int) -> None:
    """The frames of the arm's `wanted` solids, in its base's, at both ends of the first `count` stretches, and the
    boxes round both.
    """
    solids, scratch = world.solids, world.scratch
    for j in range(len(solids.slides)):
        for lane in range(WIDTH):
            row = min(lane, count - 1)
            scratch.q[2 * j, lane], scratch.q[2 * j + 1, lane] = scratch.path[row, j], scratch.path[row + 1, j]
    for end in range(2):
        zero = filled_like(load(scratch.q, 0), 0.0)
        frame = (
            vector(zero + 1, zero, zero),
            vector(zero, zero + 1, zero),
            vector(zero, zero, zero + 1),
            vector(zero, zero, zero),
        )
        link = 0
        for solid in range(len(solids.radii)):
            if not scratch.wanted[solid]:
                continue
            while link < solids.links[solid]:
                (x, y, z, origin), q = _within(frame, solids.ends, link), load(scratch.q, 2 * link + end)
                s, c = sincos(q * (1 - solids.slides[link]))
                frame = x * c + y * s, y * c - x * s, z, origin + z * (q * solids.slides[link])
                link += 1
            x, y, z, origin = _within(frame, solids.poses, solid)
            place = 8 * solid + 4 * end
            store(scratch.frames, place, x)
            store(scratch.frames, place + 1, y)
            store(scratch.frames, place + 2, z)
            store(scratch.frames, place + 3, origin)
            centre = origin + _turned((x, y, z), _row(zero, world.arm.centres, solids.roots[solid]))
            reach = _turned((abs(x), abs(y), abs(z)), _row(zero, world.arm.halves, solids.roots[solid]))
            low, high = centre - reach, centre + reach
            if end:
                low, high = (
                    smaller(low, load3(scratch.boxes, 2 * solid)),
                    larger(high, load3(scratch.boxes, 2 * solid + 1)),
                )
            store(scratch.boxes, 2 * solid, low)
            store(scratch.boxes, 2 * solid + 1, high)


@inlined
def _nearest(forest: Any, node: int, point: Vector) -> Vector:
    """A node's point that is nearest to this one."""
    centre, kind = _row(components(point)[0], forest.centres, node), forest.nodes[node, 0]
    x, y, z = components(point - centre)
    a, b, c = forest.halves[node, 0], forest.halves[node, 1], forest.halves[node, 2]
    if kind == NodeKind.SPHERE:
        return centre + (point - centre) * smaller(filled_like(x, a) / norm(point - centre), 1.0)
    if kind == NodeKind.CYLINDER:
        share = smaller(filled_like(x, a) / sqrt(x * x + y * y + TINY), 1.0)
        return centre + vector(x * share, y * share, clamped(z, -c, c))
    return centre + vector(clamped(x, -a, a), clamped(y, -b, b), clamped(z, -c, c))


@inlined
def _extent(forest: Any, node: int, way: Vector) -> Number:
    """How far a node reaches along a unit vector."""
    x, y, z = components(abs(way))
    a, b, c = forest.halves[node, 0], forest.halves[node, 1], forest.halves[node, 2]
    kind, centre = forest.nodes[node, 0], dot(way, _row(x, forest.centres, node))
    if kind == NodeKind.SPHERE:
        return centre + a
    return centre + z * c + (sqrt(x * x + y * y) * a if kind == NodeKind.CYLINDER else x * a + y * b)


@inlined
def _boxes_meet(world: Any, p: int, need: float) -> int:
    """The lanes in which the boxes of pair `p` are within `need` of each other along every axis."""
    boxes, near, far = world.scratch.boxes, 2 * world.pairs[p, 0], 2 * world.pairs[p, 1]
    x, y, z = components(larger(load3(boxes, near) - load3(boxes, far + 1), load3(boxes, far) - load3(boxes, near + 1)))
    return larger(larger(x, y), z) <= need


@inlined
def _unparted(world: Any, p: int, need: float, among: int) -> int:
    """The lanes `among` these in which no plane was found that parts pair `p` by more than `need`."""
    solids, frames, stack = world.solids, world.scratch.frames, world.scratch.stack
    near, far = world.pairs[p, 0], world.pairs[p, 1]
    first, last = _axes(frames, 2 * far), _axes(frames, 2 * far + 1)
    like, in_cell, node = components(first[0])[0], near >= len(solids.radii), solids.roots[far]
    before = _fixed(like, solids.poses, near) if in_cell else _axes(frames, 2 * near)
    after = before if in_cell else _axes(frames, 2 * near + 1)
    forest, arm = world.cell if in_cell else world.arm, world.arm
    start, end = _seen(before, first[3] - before[3]), _seen(after, last[3] - after[3])
    middle, ball = (start + end) * 0.5, norm(end - start) * 0.5 + (solids.balls[far] + need)
    stack[0, 0], stack[0, 1] = solids.roots[near], among
    depth, failed = 1, 0
    while depth:
        depth -= 1
        own, lanes = stack[depth, 0], stack[depth, 1] & ~failed
        point = _nearest(forest, own, middle)
        lanes &= ~(dot(middle - point, middle - point) > ball * ball)
        if not lanes:
            continue
        other = point
        for _ in range(3):
            other = _nearest(arm, node, _seen(first, before[3] + _turned(before, point) - first[3]))
            other = start + _seen(before, _turned(first, other))
            point = _nearest(forest, own, other)
        way = (other - point) * (1 / norm(other - point))
        beyond = smaller(
            dot(way, start) - _extent(arm, node, -_seen(first, _turned(before, way))),
            dot(way, end) - _extent(arm, node, -_seen(last, _turned(after, way))),
        )
        lanes &= ~((beyond - _extent(forest, own, way) > need) & (dot(way, way) > 0.99))
        if lanes and forest.nodes[own, 0] == NodeKind.BRANCH:
            for child in range(2):
                stack[depth, 0], stack[depth, 1] = forest.nodes[own, 1] + child, lanes
                depth += 1
        else:
            failed |= lanes
    return failed


@inner
def _measure_levers(world: Any, path: Any, count: int) -> None:
    """No point of a solid is farther than its lever from a joint's axis, on this path. The last row has the longest."""
    solids, levers, slides = world.solids, world.scratch.levers, 0
    for j in range(len(solids.slides)):
        slides |= solids.slides[j]
    # Only a joint that slides makes them depend on the path.
    if not slides and len(solids.slides) and levers[-1, 0]:
        return
    for j in range(len(solids.slides)):
        levers[-1, j] = 0.0
    for solid in range(len(solids.radii)):
        reach, offset, last = solids.radii[solid, 0], frame_at(solids.poses, solid)[3], solids.links[solid]
        for j in range(last - 1, -1, -1):
            levers[solid, j] = (solids.radii[solid, 1] if j == last - 1 else reach) + math.hypot(offset[0], offset[1])
            travel = 0.0
            if solids.slides[j]:
                levers[solid, j] = 1.0
                for i in range(count):
                    travel = max(travel, abs(path[i, j]))
            reach, offset = reach + travel + length(offset), frame_at(solids.ends, j)[3]
            levers[-1, j] = max(levers[-1, j], levers[solid, j])
        world.scratch.bows[solid, last] = _PAD * (reach + length(offset))


@inlined
def _measure_bows(world: Any, solid: int, last: int) -> float:
    """For changes of up to `scratch.changes`, its bow as each link sees it; returns that for the base.

    Of two joints, an outer one with the lever l and an inner one that turns, the second derivative is at most l.
    """
    scratch, rate = world.scratch, 0.0
    for j in range(last - 1, -1, -1):
        own = scratch.levers[solid, j] * scratch.changes[j]
        bend = scratch.changes[j] * (2 * rate + own) * (1 - world.solids.slides[j])
        scratch.bows[solid, j], rate = scratch.bows[solid, j + 1] + bend / 8, rate + own
    return scratch.bows[solid, 0]


@inner
def _stretches_hit(world: Any, margins: Any, count: int, pairs: int) -> int:
    """As `first_hit`, for the `count` stretches of `scratch.path`."""
    solids, scratch = world.solids, world.scratch
    for j in range(len(solids.slides)):
        scratch.changes[j] = 0.0
        for i in range(count):
            scratch.changes[j] = max(scratch.changes[j], abs(scratch.path[i + 1, j] - scratch.path[i, j]))
    for solid in range(len(solids.radii)):
        if scratch.wanted[solid]:
            _measure_bows(world, solid, solids.links[solid])
    _place_solids(world, count)
    for place in range(pairs):
        p = world.order[place]
        near, far = world.pairs[p, 0], world.pairs[p, 1]
        need, own = (
            margins[p, 0] + _PAD * solids.balls[near],
            scratch.bows[near, 0] if near < len(solids.radii) else 0.0,
        )
        lanes, first = _boxes_meet(world, p, need + own + scratch.bows[far, 0]) & ((1 << count) - 1), 0
        lanes = lanes and _unparted(world, p, need + scratch.bows[far, solids.links[near]], lanes)
        while lanes >> first:
            last = first
            while lanes >> last & 1:
                last += 1
            if last > first and not advance(world, p, margins, first, last):
                # What was in the way once is likely to be again.
                for later in range(place, 0, -1):
                    world.order[later] = world.order[later - 1]
                world.order[0] = p
                return place
            first = last + 1
    return -1


@inner
def first_hit(world: Any, margins: Any, path: Any, count: int, pairs: int) -> int:
    """Test the straight moves through the first `count` of `path`, for the first so many `pairs` of `world.order`.

    Returns -1 if they are free. Otherwise a pair that may come within its margin goes to the front, from this place.
    """
    if not pairs:
        return -1
    scratch, dof, filled = world.scratch, len(world.solids.slides), 0
    _want_solids(world, pairs)
    _measure_levers(world, path, count)
    # Backwards, since the end of a move is what is least known to be free.
    for j in range(dof):
        scratch.path[0, j] = path[count - 1, j]
    for i in range(count - 1, 0, -1):
        for j in range(dof):
            scratch.changes[j] = abs(path[i, j] - path[i - 1, j])
        parts = min(int(math.sqrt(_measure_bows(world, -1, dof) / _BOW)) + 1, _MOST_STRETCHES)
        parts = -(-parts // WIDTH) * WIDTH if count == 2 else parts
        for part in range(1, parts + 1):
            filled += 1
            for j in range(dof):
                scratch.path[filled, j] = path[i - 1, j] + (1 - part / parts) * (path[i, j] - path[i - 1, j])
            if filled == WIDTH or (i == 1 and part == parts):
                hit = _stretches_hit(world, margins, filled, pairs)
                if hit >= 0:
                    return hit
                for j in range(dof):
                    scratch.path[0, j] = scratch.path[filled, j]
                filled = 0
    return -1


@inner
def mark_near(world: Any, margins: Any, pairs: int, distance: float) -> None:
    """Put into `scratch.near` the stretches on which each of the first so many `pairs` may be within `distance`."""
    _want_solids(world, pairs)
    _place_solids(world, WIDTH)
    for place in range(pairs):
        p = world.order[place]
        lanes = _boxes_meet(world, p, margins[p, 0] + distance)
        world.scratch.near[place] = lanes and _unparted(world, p, margins[p, 0] + distance, lanes)


@inner
def _lower_gaps(world: Any, margins: Any, q: Any, gaps: Any) -> None:
    scratch, most = world.scratch, 0.0
    for row in range(WIDTH + 1):
        for j in range(len(q)):
            scratch.path[row, j] = q[j]
    _measure_levers(world, scratch.path, 1)
    for p in range(len(gaps)):
        near, far = world.pairs[p, 0], world.pairs[p, 1]
        most = max(most, gaps[p] + scratch.bows[far, world.solids.links[far]] + _PAD * world.solids.balls[near])
    mark_near(world, margins, len(gaps), most)
    for place in range(len(gaps)):
        p = world.order[place]
        if scratch.near[place]:
            gaps[p] = min(gaps[p], room_at(world, p, q, margins[p, 0], margins[p, 1], gaps[p], False))


@entry
def sweep(world: Any, margins: Any, paths: Any, is_clear: Any, gaps: Any) -> None:
    """Mark the `paths` without a `first_hit`. One of a single posture only lowers `gaps` (pairs,) to its distances."""
    for k in range(len(paths)):
        is_clear[k] = paths.shape[1] > 1 and first_hit(world, margins, paths[k], paths.shape[1], len(world.pairs)) < 0
        if len(gaps):
            _lower_gaps(world, margins, paths[k, 0], gaps)
