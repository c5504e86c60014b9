"""Ways round obstacles: a first curve from a single bend or from RRT-Connect, and a local search for the quickest.

Curves are those of `durations`. Every one that is kept has been proved free, so the search may stop at any step.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.compiling import entry, inlined, inner
from modsearch.kernels.model.arm import mixed
from modsearch.kernels.model.drives import Drive
from modsearch.kernels.motion.durations import (
    MOST_CONTROLS,
    Timer,
    aim_line,
    allow_holding,
    curve_time,
    holds,
    on_curve,
)
from modsearch.kernels.motion.sweeps import first_hit

# rad or m: the longest edge of a tree.
_REACH = 1.0
_BENDS = 80
# m. A curve is checked as chords that leave it by no more than this; but as no more than so many a piece.
_SAG, _MOST_CHORDS = 5e-4, 48
# The weight of a curve's length beside its time. It calms the joints that have time to spare.
_CALM = 0.02
# The search adds controls up to so many, and drops one that gains less than this share.
_USUAL_CONTROLS, _WORTH_A_CONTROL = 7, 0.002
_ALL = -1
_SPEED = Drive.SPEED.value


class Workspace(NamedTuple):
    """The arrays of one search."""

    random: Array  # (1,) the generator's state
    nodes: Array  # (·, n) of both trees
    parents: Array  # for each node, the one before it, or -1
    sides: Array  # and its tree: 0 from the start, 1 from the end
    trial: Array  # (MOST_CONTROLS, n) controls that are being tried
    change: Array  # (n,) the last change to a control that gained
    units: Array  # (n,) the size of a large change
    chords: Array  # (·, n)
    proved: Array  # (MOST_CONTROLS, n) the last controls that were tested in full
    suspects: Array  # (1,) how many pairs have been in the way; they lead the world's order


def make_workspace(joints: int, rounds: int, seed: int) -> Workspace:
    """For up to so many `rounds` of RRT-Connect."""
    nodes, chords = 4 * rounds + 2, MOST_CONTROLS * _MOST_CHORDS
    trees = np.empty((nodes, joints)), np.empty(nodes, np.int64), np.empty(nodes, np.int64)
    rest = np.empty((MOST_CONTROLS, joints)), np.zeros(joints), np.zeros(joints), np.empty((chords, joints))
    return Workspace(np.array([seed % 2**64], np.uint64), *trees, *rest, rest[0].copy(), np.zeros(1, np.int64))


@inner
def _uniform(state: Any) -> float:
    state[0] += np.uint64(0x632BE59BD9B4E019)
    return (mixed(mixed(state[0], 0), 1) >> np.uint64(11)) * 2.0**-53


@inlined
def _normal(state: Any) -> float:
    return 2 * (_uniform(state) + _uniform(state) + _uniform(state) - 1.5)


@inner
def _measure_units(timer: Timer, space: Workspace, seconds: float) -> None:
    """Random changes go by how far each joint can swerve in a move of so many `seconds`."""
    mover = timer.mover
    for j in range(mover.n):
        usual = min((mover.upper[j] - mover.lower[j]) / 4, 0.3) if mover.prismatic[j] else 1.0
        space.units[j] = min(max(0.6 * seconds * mover.drives[j, _SPEED], 0.3 * usual), 1.2 * usual)


@inlined
def _in_range(timer: Timer, j: int, q: float) -> float:
    return min(max(q, timer.mover.lower[j]), timer.mover.upper[j])


@inner
def _copy(source: Any, first: int, target: Any, place: int, count: int) -> None:
    for k in range(count):
        for j in range(source.shape[1]):
            target[place + k, j] = source[first + k, j]


@inner
def _line_is_free(world: Any, margins: Any, timer: Timer, start: Any, end: Any) -> bool:
    aim_line(timer, start, end, False)
    for j in range(timer.mover.n):
        timer.ends[0, j], timer.ends[1, j] = start[j], end[j]
    return first_hit(world, margins, timer.ends, 2, len(world.pairs)) < 0 and holds(timer, timer.line, 3)


@inner
def _curve_is_free(
    world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, count: int, near: int
) -> bool:
    """With a control that is `near`, only for the suspects, and only the pieces that it and its neighbours shape."""
    first, last = (0, count - 2) if near <= 0 else (max(near - 3, 0), min(near + 2, count - 2))
    filled, levers = 0, world.scratch.levers
    for piece in range(first, last if len(world.pairs) else 0):
        sag = 0.0
        for j in range(timer.mover.n):
            sag += levers[-1, j] * abs(on_curve(controls, count, piece + 0.5, j)[2]) / 8
        chords = min(int(math.sqrt(sag / _SAG)) + 1, _MOST_CHORDS)
        for k in range(chords + (piece == last - 1)):
            for j in range(timer.mover.n):
                space.chords[filled, j] = on_curve(controls, count, piece + k / chords, j)[0]
            filled += 1
    hit = first_hit(world, margins, space.chords, filled, len(world.pairs) if near == _ALL else space.suspects[0])
    space.suspects[0] += hit >= space.suspects[0]
    return hit < 0 and (near != _ALL or holds(timer, controls, count))


@inner
def _cost(timer: Timer, controls: Any, count: int, floor: float) -> tuple[float, float]:
    """What the search makes least, and the time in it. The bounds rely on no curve being sought below `floor` (s)."""
    time, spread = curve_time(timer, controls, count, 1.0), 0.0
    for k in range(count - 1):
        squared = 0.0
        for j in range(timer.mover.n):
            squared += ((controls[k + 1, j] - controls[k, j]) / timer.mover.drives[j, _SPEED]) ** 2
        spread += math.sqrt(squared)
    return (max(time, 4 * floor - 3 * time) + _CALM * spread) * (1 + _WORTH_A_CONTROL * count), time


@inner
def _best_bend(world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, floor: float) -> int:
    """Try curves of one or two inner controls, ever wider, from the first control to the second. Returns how many
    controls the best has, or 0 if none is free.
    """
    trial, ends, random, best, found = space.trial, space.nodes, space.random, math.inf, 0
    _copy(controls, 0, ends, 0, 2)
    for attempt in range(_BENDS):
        size, count = 0.25 * 8 ** (attempt / _BENDS), 3 + attempt % 2
        _copy(ends, 0, trial, 0, 1)
        _copy(ends, 1, trial, count - 1, 1)
        for j in range(timer.mover.n):
            offset, lag = size * space.units[j] * _normal(random) * (_uniform(random) < 0.6), _normal(random)
            for k in range(1, count - 1):
                share = k / (count - 1) + 0.2 * lag * min(size, 1.0)
                own = offset * (1 + 0.4 * _normal(random))
                trial[k, j] = _in_range(timer, j, ends[0, j] + share * (ends[1, j] - ends[0, j]) + own)
        cost = _cost(timer, trial, count, floor)[0]
        if (
            cost < best
            and _curve_is_free(world, margins, timer, space, trial, count, 0)
            and _curve_is_free(world, margins, timer, space, trial, count, _ALL)
        ):
            best, found = cost, count
            _copy(trial, 0, controls, 0, count)
    return found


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
    return (1 + (share == 1)) * _line_is_free(world, margins, timer, nodes[node], nodes[count])


@inner
def _connect(world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, rounds: int) -> int:
    """RRT-Connect between the first two controls. Writes a free polyline to `space.chords`, and returns its corners."""
    nodes, random, q = space.nodes, space.random, space.change
    _copy(controls, 0, nodes, 0, 2)
    space.parents[0], space.parents[1], space.sides[0], space.sides[1] = -1, -1, 0, 1
    count, lead = 2, 0
    for turn in range(rounds):
        # The smaller tree is the one that is hemmed in, so it gets three turns in four.
        side = int(lead > 0) ^ int(turn % 4 == 3)
        around = int(_uniform(random) * count)
        around, is_near = side if space.sides[around] != side else around, _uniform(random) < 0.5
        size = 0.15 * _uniform(random) ** 2
        for j in range(len(q)):
            beyond = max(abs(nodes[0, j] - nodes[1, j]), 1.0) if timer.mover.prismatic[j] else math.pi
            low = _in_range(timer, j, min(nodes[0, j], nodes[1, j]) - beyond)
            width = _in_range(timer, j, max(nodes[0, j], nodes[1, j]) + beyond) - low
            # Short steps near the tree find the way out of tight places.
            offset = nodes[around, j] - low + width * size * _normal(random) if is_near else width * _uniform(random)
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
        _copy(space.nodes, node, space.chords, place, 1)
        node = space.parents[node]
    place, node = before, from_end
    while node >= 0 and place < len(space.chords):
        _copy(space.nodes, node, space.chords, place, 1)
        place, node = place + 1, space.parents[node]
    return place if node < 0 and before < len(space.chords) else 0


@inner
def _skip_corners(world: Any, margins: Any, timer: Timer, path: Any, count: int, corners: Any) -> int:
    """Write the corners of `path` that no free straight move skips, and return how many; 0 if they do not fit."""
    here, kept = 0, 1
    _copy(path, 0, corners, 0, 1)
    while here < count - 1:
        far = count - 1
        while far > here + 1 and not _line_is_free(world, margins, timer, path[here], path[far]):
            far -= 1
        if kept == len(corners):
            return 0
        _copy(path, far, corners, kept, 1)
        here, kept = far, kept + 1
    return kept


@inner
def _round_corners(
    world: Any, margins: Any, timer: Timer, space: Workspace, corners: Any, count: int, controls: Any
) -> int:
    """The controls of a free curve along the polyline, and how many. Each corner is cut as widely as it may be."""
    trial, filled = space.trial, 1
    _copy(corners, 0, controls, 0, 1)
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
            if _curve_is_free(world, margins, timer, space, trial, 3, _ALL):
                break
            share /= 3
        for place in range(3):
            for j in range(timer.mover.n):
                controls[filled + place, j] = 2 * trial[place, j] - trial[1, j]
        filled += 3
    for j in range(timer.mover.n * (count == 2)):
        controls[1, j] = (corners[0, j] + corners[1, j]) / 2
    filled += count == 2
    _copy(corners, count - 1, controls, filled, 1)
    return filled + 1


@inner
def _change_joint(timer: Timer, space: Workspace, count: int) -> None:
    """Change one joint all along `space.trial`: towards going straight, or so that it swerves more or less."""
    trial, random, n = space.trial, space.random, timer.mover.n
    along, across, style = 0.0, 0.0, _uniform(random)
    joint, other, pull = int(_uniform(random) * n), int(_uniform(random) * n), min(1.3 * _uniform(random) ** 2, 1.0)
    size = 0.03 * 20 ** _uniform(random) * space.units[other] * _normal(random)
    for k in range(1, count - 1):
        along = across = 0.0
        for j in range(n):
            weight = ((trial[count - 1, j] - trial[0, j]) / timer.mover.drives[j, _SPEED]) ** 4
            across += weight
            along += weight * (trial[k, j] - trial[0, j]) / (trial[count - 1, j] - trial[0, j] + 1e-300)
        share = min(max(along / (across + 1e-300), 0.0), 1.0)
        for j in range(n):
            if style < 0.7 and (j == joint or style < 0.1):
                straight = trial[0, j] + share * (trial[count - 1, j] - trial[0, j])
                trial[k, j] += pull * (straight - trial[k, j]) * (1.0 if j == joint else 0.5)
            if style > 0.4 and j == other:
                trial[k, j] = _in_range(timer, j, trial[k, j] + size)


@inner
def _mutate(timer: Timer, space: Workspace, controls: Any, count: int, again: int) -> tuple[int, int]:
    """Make `space.trial` a changed copy. Returns its controls, and the one that changed: `again`, if that is given."""
    trial, random, change = space.trial, space.random, space.change
    _copy(controls, 0, trial, 0, count)
    k, kind = again or 1 + int(_uniform(random) * (count - 2)), -1.0 if again else _uniform(random)
    if 0 <= kind < (0.3 if count > _USUAL_CONTROLS else 0.06) and count > 3:
        _copy(controls, k + 1, trial, k, count - k - 1)
        k, share = k - (k == count - 2), 0.5 * (_uniform(random) < 0.5) * (k < count - 2)
        for j in range(timer.mover.n):
            trial[k, j], change[j] = trial[k, j] + share * (controls[k, j] - trial[k, j]), 0.0
        return count - 1, k
    if kind > 0.9 and count < _USUAL_CONTROLS:
        # Two controls in the place of one make nearly the same curve.
        _copy(controls, k, trial, k + 1, count - k)
        back, ahead = 0.5 if k == 1 else 0.25, 0.5 if k == count - 2 else 0.25
        for j in range(timer.mover.n):
            trial[k, j] += back * (controls[k - 1, j] - controls[k, j])
            trial[k + 1, j] += ahead * (controls[k + 1, j] - controls[k, j])
        count, k = count + 1, k + (_uniform(random) < 0.5)
    elif kind > 0.55:
        _change_joint(timer, space, count)
        return count, 0
    size, joint = 0.02 * 30 ** _uniform(random), int(_uniform(random) * timer.mover.n)
    pull, along, style = _uniform(random) ** 2, _uniform(random), _uniform(random)
    for j in range(timer.mover.n):
        if again:
            change[j] *= 1.5
        elif style < 0.35:
            # Most joints have no part in the detour, and may go straight.
            between = trial[k - 1, j] + along * (trial[k + 1, j] - trial[k - 1, j])
            change[j] = pull * (between - trial[k, j]) * (style < 0.1 or j == joint or _uniform(random) < 0.3)
        else:
            change[j] = size * space.units[j] * _normal(random) * (j == joint or _uniform(random) < (style - 0.5) * 1.5)
        trial[k, j] = _in_range(timer, j, trial[k, j] + change[j])
    return count, k


@inner
def _shorten(
    world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, count: int, steps: int, floor: float
) -> tuple[int, float]:
    (cost, time), again = _cost(timer, controls, count, floor), 0
    proved, unproved, trust = (count, cost, time), 0, 1
    _copy(controls, 0, space.proved, 0, count)
    for left in range(steps + 10 * count, -1, -1):
        is_done = not left or abs(time - floor) <= 0.002 * floor
        if unproved >= (1 if is_done else trust):
            if _curve_is_free(world, margins, timer, space, controls, count, _ALL):
                proved, trust = (count, cost, time), min(2 * trust, 16)
                _copy(controls, 0, space.proved, 0, count)
            else:
                (count, cost, time), trust, again, is_done = proved, max(trust // 2, 1), 0, not left
                _copy(space.proved, 0, controls, 0, count)
            unproved = 0
        if is_done:
            break
        tried, k = _mutate(timer, space, controls, count, again)
        (new, seconds), again = _cost(timer, space.trial, tried, floor), 0
        if new < cost and _curve_is_free(world, margins, timer, space, space.trial, tried, k):
            _copy(space.trial, 0, controls, 0, tried)
            again, count, cost, time = k * (tried == count), tried, new, seconds
            unproved += 1
    return count, time


@entry
def find_way(
    world: Any, margins: Any, timers: Any, space: Workspace, controls: Any, count: int, easy: bool, rounds: int,
    steps: int, floor: float,
) -> tuple[int, float]:  # fmt: skip
    """Shorten the curve of `count` controls for so many `steps`, but to no less than `floor` (s).

    Two controls are a move without a curve yet, for which RRT-Connect gets so many `rounds`. The arm must be held all
    the way, and if `easy` with torque to spare. Returns the number of controls, or 0 if there is no way, and the time.
    """
    timer = timers[0]
    allow_holding(timer, controls[0], controls[count - 1], easy)
    _measure_units(timer, space, floor)
    if count == 2:
        _line_is_free(world, margins, timer, controls[0], controls[1])  # measures the levers
        count = _best_bend(world, margins, timer, space, controls, floor)
    corners = 0 if count else _connect(world, margins, timer, space, controls, rounds)
    if corners:
        corners = _skip_corners(world, margins, timer, space.chords, corners, space.nodes)
        count = corners and _round_corners(world, margins, timer, space, space.nodes, corners, controls)
    return _shorten(world, margins, timer, space, controls, count, steps, floor) if count else (0, math.inf)
