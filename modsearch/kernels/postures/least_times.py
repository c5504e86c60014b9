"""Lower bounds on the cycle time and the energy of arms, from their postures alone. See docs/bounds.md."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from modsearch.arrays import Array
from modsearch.kernels.compiling import entry, inner
from modsearch.kernels.model.arm import add_shapes, build_arm
from modsearch.kernels.model.details import add_details
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Work
from modsearch.kernels.motion.durations import Timer, aim_line, least_time
from modsearch.kernels.motion.inverse_dynamics import BODY, Mover, add_body, potential, take_load
from modsearch.kernels.postures.choices import Chains, find_choices
from modsearch.kernels.postures.connecting import add_connected, add_neighbours
from modsearch.kernels.scalar_poses import IDENTITY, composed, pose_at, put_pose

# The planner moves postures on from those that are found here. That seldom takes the time below this share, for each
# joint to spare.
_REFINED_SHARE = 0.88


class Asked(IntEnum):
    """Of `bound_motions`."""

    BOUNDS = 0
    ALL_CHOICES = 1  # all postures that the planner could use
    NEAR_CHOICES = 2  # some near the first of each goal


class Routes(NamedTuple):
    """Room for the search of the best route, by stop and choice."""

    moves: Array  # (stops, choices, choices) the least time from the stop before
    is_timed: Array  # whether that knows the torques
    to_go: Array  # (stops, choices)
    onward: Array  # the next stop's choice


@inner
def _build_mover(tables: Tables, row: Any, mover: Mover) -> None:
    mover.n, place, pose = 0, 0, IDENTITY
    for k in range(BODY):
        mover.bodies[0, k] = 0.0
    while row[place] >= 0:
        last = tables.first_segment[row[place] + 1] - 1
        for number in range(tables.first_segment[row[place]], last + 1):
            segment, j = tables.segments[number], mover.n
            add_body(mover.bodies[j], pose, segment.moments)
            pose = composed(pose, pose_at(segment.end, 0))
            put_pose(mover.place, 12 * j, pose)
            if number < last:
                mover.prismatic[j], mover.lower[j], mover.upper[j] = segment.prismatic, segment.lower, segment.upper
                for k in range(len(segment.drive)):
                    mover.drives[j, k] = segment.drive[k]
                for k in range(BODY):
                    mover.bodies[j + 1, k] = 0.0
                mover.n, pose = j + 1, IDENTITY
        place += 1


@inner
def _take_loads(tables: Tables, base: int, chains: Chains, stop: int, mover: Mover) -> None:
    """Those of the move to a stop."""
    first = tables.goals[base, chains.goals[chains.stops[max(stop - 1, 0)]]]
    second = tables.goals[base, chains.goals[chains.stops[stop]]]
    take_load(mover, 0, first.payload_moments)
    for k in range(16):
        if first.payload_moments[k >> 2, k & 3] != second.payload_moments[k >> 2, k & 3]:
            take_load(mover, 1, second.payload_moments)
    for k in range(3):
        mover.gravity[k] = first.gravity[k]


@inner
def _best_route(chains: Chains, routes: Routes) -> tuple[float, int]:
    """Its sum of `routes.moves`, and its first choice."""
    stops, best = len(chains.stops), 0
    for stop in range(stops - 1, -1, -1):
        for a in range(chains.counts[chains.stops[stop]]):
            least = math.inf if stop < stops - 1 else 0.0
            for b in range(chains.counts[chains.stops[stop + 1]] if stop < stops - 1 else 0):
                if routes.moves[stop + 1, a, b] + routes.to_go[stop + 1, b] < least:
                    least, routes.onward[stop, a] = routes.moves[stop + 1, a, b] + routes.to_go[stop + 1, b], b
            routes.to_go[stop, a] = least
            best = a if not stop and least < routes.to_go[0, best] else best
    return routes.to_go[0, best], best


@inner
def _least_energy(tables: Tables, timer: Timer, base: int, chains: Chains, routes: Routes) -> float:
    """The joints do at least the work that lifts the arm and its load."""
    for stop in range(1, len(chains.stops)):
        before, place = chains.stops[stop - 1], chains.stops[stop]
        _take_loads(tables, base, chains, stop, timer.mover)
        for b in range(chains.counts[place]):
            routes.to_go[0, b] = potential(timer.mover, 0, chains.choices[place, b])
        for a in range(chains.counts[before]):
            start = potential(timer.mover, 0, chains.choices[before, a])
            for b in range(chains.counts[place]):
                routes.moves[stop, a, b] = max(routes.to_go[0, b] - start, 0.0)
    return _best_route(chains, routes)[0]


@inner
def _least_time(tables: Tables, timer: Timer, base: int, chains: Chains, routes: Routes, to_beat: float) -> float:
    """By speeds and accelerations; then, as long as the best route could beat `to_beat`, by its moves' torques."""
    for stop in range(1, len(chains.stops)):
        before, place = chains.stops[stop - 1], chains.stops[stop]
        for a in range(chains.counts[before]):
            for b in range(chains.counts[place]):
                least = aim_line(timer, chains.choices[before, a], chains.choices[place, b], True)
                routes.moves[stop, a, b], routes.is_timed[stop, a, b] = least * (least >= 1e-3), False
    while True:
        (time, a), is_known = _best_route(chains, routes), True
        for stop in range(1, len(chains.stops) if time <= to_beat else 0):
            b = routes.onward[stop - 1, a]
            if not routes.is_timed[stop, a, b]:
                start, end = chains.choices[chains.stops[stop - 1], a], chains.choices[chains.stops[stop], b]
                _take_loads(tables, base, chains, stop, timer.mover)
                routes.moves[stop, a, b], routes.is_timed[stop, a, b] = least_time(timer, start, end, True), True
                is_known = False
            a = b
        if is_known:
            return time


@inner
def _begin(tables: Tables, work: Work, timer: Timer, row: Any, base: int, chains: Chains) -> None:
    build_arm(tables.first_segment, tables.segments, row, work)
    if work.aim.settings.collisions:
        add_shapes(tables.first_segment, tables.segments, tables.capsules, row, work.arm)
    add_details(tables.first_segment, tables.segments, tables.beams, row, work)
    _build_mover(tables, row, timer.mover)
    _take_loads(tables, base, chains, 0, timer.mover)


@entry
def bound_motions(
    tables: Tables, works: Any, timers: Any, rows: Any, base: int, chains: Chains, routes: Routes, asked: int,
    to_beat: float, size: float, bounds: Any,
) -> None:  # fmt: skip
    """Write each arm's least time in motion and least energy to `bounds` (rows, 2); infinite if it has no postures.

    If choices are `asked` for instead, they are left in `chains`; near ones lie about `size` (rad) from those there.
    All this is one entry because it is mostly the same code, which takes long to compile.
    """
    work, timer, settings = works[0], timers[0], works[0].aim.settings
    # Moves end near obstacles, where the capsules alone say too little.
    solids, settings.solids = settings.solids, True
    for number in range(len(rows)):
        _begin(tables, work, timer, rows[number], base, chains)
        bounds[number, 0] = bounds[number, 1] = math.inf
        if asked == Asked.NEAR_CHOICES:
            add_neighbours(tables, work, timer, base, chains, size)
        elif find_choices(tables, work, base, chains, asked == Asked.ALL_CHOICES):
            share = 1.0
            for place in range(len(chains.goals)):
                share = min(share, _REFINED_SHARE ** chains.spare[place])
            if share < 1:
                add_connected(tables, work, timer, base, chains, asked == Asked.ALL_CHOICES)
            if asked == Asked.BOUNDS:
                bounds[number, 0] = share * _least_time(tables, timer, base, chains, routes, to_beat / share)
                bounds[number, 1] = _least_energy(tables, timer, base, chains, routes) if share == 1 else 0.0
    settings.solids = solids
