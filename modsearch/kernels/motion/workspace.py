"""What the searches for a detour share: their arrays, random numbers, and the tests of lines and curves."""

import math
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.arm import mixed
from modsearch.kernels.motion.durations import MOST_CONTROLS, Timer, aim_line, holds, on_curve
from modsearch.kernels.motion.program import Program, make_program
from modsearch.kernels.motion.sweeps import first_hit

# m. A curve is checked as chords that leave it by no more than this; but as no more than so many a piece.
_SAG, _MOST_CHORDS = 5e-4, 48
# In the place of a control's number: the whole curve, for all pairs and for the torques.
IN_FULL = -1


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
    program: Program


def _trees(joints: int, rounds: int) -> tuple[Array, Array, Array]:
    nodes = 4 * rounds + 2
    return np.empty((nodes, joints)), np.empty(nodes, np.int64), np.empty(nodes, np.int64)


def with_room(space: Workspace, rounds: int) -> Workspace:
    """The same search, with trees for up to so many `rounds` of RRT-Connect."""
    nodes, parents, sides = _trees(len(space.units), rounds)
    return space._replace(nodes=nodes, parents=parents, sides=sides)


def make_workspace(joints: int, seed: int) -> Workspace:
    """Without room for trees."""
    trees, chords = _trees(joints, 0), MOST_CONTROLS * _MOST_CHORDS
    rest = np.empty((MOST_CONTROLS, joints)), np.zeros(joints), np.zeros(joints), np.empty((chords, joints))
    random = np.array([seed % 2**64], np.uint64)
    return Workspace(random, *trees, *rest, rest[0].copy(), np.zeros(1, np.int64), make_program(joints))


@inner
def uniform(state: Any) -> float:
    state[0] += np.uint64(0x632BE59BD9B4E019)
    return (mixed(mixed(state[0], 0), 1) >> np.uint64(11)) * 2.0**-53


@inlined
def normal(state: Any) -> float:
    return 2 * (uniform(state) + uniform(state) + uniform(state) - 1.5)


@inlined
def in_range(timer: Timer, j: int, q: float) -> float:
    return min(max(q, timer.mover.lower[j]), timer.mover.upper[j])


@inner
def copy_rows(source: Any, first: int, target: Any, place: int, count: int) -> None:
    for k in range(count):
        for j in range(source.shape[1]):
            target[place + k, j] = source[first + k, j]


@inner
def line_is_free(world: Any, margins: Any, timer: Timer, start: Any, end: Any) -> bool:
    aim_line(timer, start, end, False)
    for j in range(timer.mover.n):
        timer.ends[0, j], timer.ends[1, j] = start[j], end[j]
    return first_hit(world, margins, timer.ends, 2, len(world.pairs)) < 0 and holds(timer, timer.line, 3)


@inner
def curve_is_free(
    world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, count: int, near: int
) -> bool:
    """Unless `near` is IN_FULL, only for the suspects, and only round the control of that number if it is not 0."""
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
    hit = first_hit(world, margins, space.chords, filled, len(world.pairs) if near == IN_FULL else space.suspects[0])
    space.suspects[0] += hit >= space.suspects[0]
    return hit < 0 and (near != IN_FULL or holds(timer, controls, count))
