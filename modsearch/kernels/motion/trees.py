"""RRT-Connect, and the curve that rounds the corners of its polyline."""

import math
from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.motion.durations import MOST_CONTROLS, Timer
from modsearch.kernels.motion.workspace import (
    IN_FULL,
    Workspace,
    copy_rows,
    curve_is_free,
    in_range,
    line_is_free,
    normal,
    uniform,
)

# rad or m: the longest edge of a tree.
_REACH = 1.0
# In about so many rounds the samples spread over all the joints' ranges.
_SPREADING = 200


@inner
def _nearest(space: Workspace, count: int, side: int, q: Any) -> int:
    best, least = 0, math.inf
    for node in range(count):
        if space.sides[node] == side:
            squared = 0.0
            for j in range(len(q)):
                squared += (space.nodes[node, j] - q[j]) ** 2
            if squared < least:
                best, least = node, squared
    return best


@inner
def _grow(world: Any, margins: Any, timer: Timer, space: Workspace, count: int, node: int, q: Any) -> int:
    """Make node number `count` one step from `node` towards `q`. Returns 0 if blocked, 2 if it got there, or 1."""
    nodes, distance = space.nodes, 0.0
    for j in range(len(q)):
        distance += (q[j] - nodes[node, j]) ** 2
    share = min(max(_REACH / max(math.sqrt(distance), 1e-300), 1 / 16), 1.0)
    for j in range(len(q)):
        nodes[count, j] = nodes[node, j] + share * (q[j] - nodes[node, j])
    space.parents[count], space.sides[count] = node, space.sides[node]
    return (1 + (share == 1)) * line_is_free(world, margins, timer, nodes[node], nodes[count])


@inner
def connect(world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, rounds: int) -> int:
    """RRT-Connect between the first two controls. Writes a free polyline to `space.chords`, and returns its corners."""
    nodes, random, q = space.nodes, space.random, space.change
    copy_rows(controls, 0, nodes, 0, 2)
    space.parents[0], space.parents[1], space.sides[0], space.sides[1] = -1, -1, 0, 1
    count, lead = 2, 0
    for turn in range(rounds):
        # A way that is found far afield often goes round the wrong side, so the trees spread slowly.
        spread = min(0.25 + turn / _SPREADING, 1.0)
        # The smaller tree is the one that is hemmed in, so it gets three turns in four.
        side = int(lead > 0) ^ int(turn % 4 == 3)
        around = int(uniform(random) * count)
        around, is_near = side if space.sides[around] != side else around, uniform(random) < 0.5
        size = 0.15 * uniform(random) ** 2
        for j in range(len(q)):
            beyond = max(abs(nodes[0, j] - nodes[1, j]), 1.0) if timer.mover.prismatic[j] else math.pi
            beyond *= spread
            low = in_range(timer, j, min(nodes[0, j], nodes[1, j]) - beyond)
            width = in_range(timer, j, max(nodes[0, j], nodes[1, j]) + beyond) - low
            # Short steps near the tree find the way out of tight places.
            offset = nodes[around, j] - low + width * size * normal(random) if is_near else width * uniform(random)
            q[j] = low + min(max(offset, 0.0), width)
        if count + 17 > len(nodes) or not _grow(
            world, margins, timer, space, count, _nearest(space, count, side, q), q
        ):
            continue
        new, node, grown = count, _nearest(space, count, 1 - side, nodes[count]), 1
        count, lead = count + 1, lead + 1 - 2 * side
        while grown == 1 and count < len(nodes):
            grown = _grow(world, margins, timer, space, count, node, nodes[new])
            if grown:
                node, count, lead = count, count + 1, lead - 1 + 2 * side
        if grown == 2:
            return _trace(space, space.parents[node] if side else new, new if side else space.parents[node])
    return 0


@inlined
def _trace(space: Workspace, from_start: int, from_end: int) -> int:
    before, node = 0, from_start
    while node >= 0:
        before, node = before + 1, space.parents[node]
    place, node = before, from_start
    while node >= 0 and before < len(space.chords):
        place -= 1
        copy_rows(space.nodes, node, space.chords, place, 1)
        node = space.parents[node]
    place, node = before, from_end
    while node >= 0 and place < len(space.chords):
        copy_rows(space.nodes, node, space.chords, place, 1)
        place, node = place + 1, space.parents[node]
    return place if node < 0 and before < len(space.chords) else 0


@inner
def skip_corners(world: Any, margins: Any, timer: Timer, path: Any, count: int, corners: Any) -> int:
    """Write the corners of `path` that no free straight move skips, and return how many; 0 if they do not fit."""
    here, kept = 0, 1
    copy_rows(path, 0, corners, 0, 1)
    while here < count - 1:
        far = count - 1
        while far > here + 1 and not line_is_free(world, margins, timer, path[here], path[far]):
            far -= 1
        if kept == len(corners):
            return 0
        copy_rows(path, far, corners, kept, 1)
        here, kept = far, kept + 1
    return kept


@inner
def round_corners(
    world: Any, margins: Any, timer: Timer, space: Workspace, corners: Any, count: int, controls: Any
) -> int:
    """The controls of a free curve along the polyline, and how many. Each corner is cut as widely as it may be."""
    trial, filled = space.trial, 1
    copy_rows(corners, 0, controls, 0, 1)
    for k in range(1, count - 1):
        share = 0.5
        while True:
            # The curve is on the polyline halfway between the corner and the control on each side of it.
            for j in range(timer.mover.n):
                corner = trial[1, j] = corners[k, j]
                trial[0, j], trial[2, j] = (
                    corner + share / 2 * (corners[k - 1, j] - corner),
                    corner + share / 2 * (corners[k + 1, j] - corner),
                )
            if filled + 4 > MOST_CONTROLS or share < 1e-3:
                return 0
            if curve_is_free(world, margins, timer, space, trial, 3, IN_FULL):
                break
            share /= 3
        for place in range(3):
            for j in range(timer.mover.n):
                controls[filled + place, j] = 2 * trial[place, j] - trial[1, j]
        filled += 3
    for j in range(timer.mover.n * (count == 2)):
        controls[1, j] = (corners[0, j] + corners[1, j]) / 2
    filled += count == 2
    copy_rows(corners, count - 1, controls, filled, 1)
    return filled + 1
