"""Moves between postures, each worked out in stages, and only as far as the choice of a route needs."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.motion.durations import MOST_CONTROLS, SURE_SHARE
from modsearch.kernels.motion.ways import find_way
from modsearch.kernels.motion.workspace import make_workspace, with_room
from modsearch.motion.clearance import Clearance, World, empty_world
from modsearch.motion.curves import Curve, bent, line
from modsearch.motion.estimates import Ease, Timing
from modsearch.motion.legs import SAME, Leg, Legs, duration, is_clear
from modsearch.motion.limits import TURN
from modsearch.robot.chain import Chain

# m. What a detour keeps clear of obstacles, unless its ends are nearer than three times that.
_ROOM = 0.003
# Rounds of RRT-Connect for a blocked move: (at first, how often that may fail between two goals). The second level is
# tried only when nothing else is left. Each time that so many searches have failed, the next get as many rounds more.
_ROUNDS, _FAILURES_A_STEP = ((400, 18), (4000, 4)), 3


class Stage(IntEnum):
    """What a move needs next. The cheapest go first."""

    CHECK = 0
    DETOUR = 1
    SHORTEN = 2
    POLISH = 3
    TIME = 4
    NOTHING = 5


class _Pass(NamedTuple):
    """Over a detour, once it has a first curve."""

    starts: int  # fresh ones
    shakes: int  # for the best curve
    care: int  # with which that descends again, if any
    share: float  # of what the detour then loses to the straight move, what later passes seldom get rid of
    most: float  # that loss counts only up to this share of the straight move, since a bad start says little
    then: Stage


# A fresh start may find another side of an obstacle, so only a pass that none follows is trusted far.
_PASSES = (
    _Pass(0, 0, 0, 0.25, 0.8, Stage.SHORTEN),
    _Pass(1, 0, 1, 0.4, 0.8, Stage.SHORTEN),
    _Pass(3, 20, 1, 0.85, 1.0, Stage.POLISH),
    _Pass(0, 40, 2, 0.95, math.inf, Stage.TIME),
)
# A first curve that takes so many times as long as the straight move has probably gone round the wrong side.
_ASTRAY = 2.5


class Move:
    """From `start` to `end` (n,). It takes at `least` so many s, as far as is known, or infinitely many.

    Once it needs nothing more, `leg` has it timed, unless there is no way. A `last_resort` is unlikely to have one.
    """

    def __init__(self, moves: "Moves", goals: tuple[int, int], start: Array, end: Array, least: float) -> None:
        self._moves, self._goals, self.start, self.end = moves, goals, start, end
        self.least, self.stage, self.last_resort, self.is_straight = least, Stage.CHECK, False, False
        self.leg: Leg | None = None
        self._stages = self._work()

    def advance(self) -> None:
        """Do its next stage."""
        self._moves.legs.check_clock()
        self.stage = next(self._stages, Stage.NOTHING)
        if self.stage == Stage.NOTHING:
            self.least = math.inf if self.leg is None else duration(self.leg)

    def _work(self) -> Iterator[Stage]:
        legs, goals, start, end = self._moves.legs, self._goals, self.start, self.end
        if np.abs(end - start).max(initial=0.0) <= SAME:
            self.leg = []
            return
        first, last = (
            (legs.passages.lifted(goals, *side) for side in enumerate((start, end))) if legs.passages else (start, end)
        )
        if first is None or last is None:
            return
        clearance = legs.passages.between(goals) if legs.passages else None
        floor, ease, creeping = self._moves.timing.straight(goals, first, last)
        self.least = max(self.least, floor)
        is_free = ease != Ease.NOT_AT_ALL and (clearance is None or clearance.clear(np.array([first, last])))
        self.is_straight = is_free and ease == Ease.FREELY
        self.least = max(self.least, floor / SURE_SHARE * (not is_free))
        yield Stage.TIME if self.is_straight else Stage.DETOUR
        straight = cache(lambda: self._timed(first, _lines(first, last), last, None) if is_free else None)
        holds = legs.can_hold if self._moves.rests_differently else self._moves.timing.holds
        if not self.is_straight and holds(goals, start) and holds(goals, end):
            search = _Detours(self._moves, self._goals, np.array([first, last]), clearance, floor / SURE_SHARE)
            if search.begin(0) or straight() is None:
                yield from self._go_round(search, creeping if is_free else math.inf)
            # The samples of a curve are other chords of it than those that were checked.
            timed = (self._timed(first, [bent(curve)], last, clearance) for _, curve in search.found)
            self.leg = next(filter(None, timed), None)
        known = math.inf if self.leg is None else duration(self.leg)
        if creeping < known and (leg := straight()) is not None and duration(leg) <= known:
            self.leg = leg

    def _go_round(self, search: "_Detours", creeping: float) -> Iterator[Stage]:
        """`creeping` is the least time (s) without a detour."""
        if not search.found:
            self.last_resort = True
            yield Stage.DETOUR
            self.last_resort = False
            search.begin(1)
        least = self.least
        for each in _PASSES if search.found else ():
            self.least = max(least, min(search.improve(each), creeping))
            yield each.then

    def _timed(self, first: Array, curves: list[Curve], last: Array, clearance: Clearance | None) -> Leg | None:
        """These curves, with the lifts before and after them."""
        legs, dynamics = self._moves.legs, self._moves.legs.dynamics(self._goals)
        if self._moves.rests_differently and not dynamics.can_rest(np.array([self.start, self.end])):
            return None
        out, back = legs.timed(_lines(self.start, first), dynamics), legs.timed(_lines(last, self.end), dynamics)
        leg = legs.timed(curves, dynamics, clearance)
        return None if out is None or back is None or leg is None or not is_clear(leg, clearance) else out + leg + back


class Moves:
    """All the moves of one arm that have been asked for. `rests_differently` if the task has a rating for motion."""

    def __init__(self, chain: Chain, legs: Legs, timing: Timing, seed: int, *, rests_differently: bool) -> None:
        self.legs, self.timing, self.seed, self.rests_differently = legs, timing, seed, rests_differently
        self.failures = Counter[tuple[tuple[int, int], int]]()
        self._chain, self._known = chain, dict[object, Move]()

    def between(self, goals: tuple[int, int], start: Array, end: Array, least: float) -> tuple[Move, Array]:
        """The move that takes at `least` so many s, and the whole turns (n,) to add to its postures."""
        limits = self.legs.limits
        # Far from its limits a joint has the same moves, however many turns on it is.
        shift = TURN * np.rint(start / TURN) * limits.endless
        start, end = start - shift, end - shift
        if (key := (goals, np.rint(1e9 * np.concatenate([start, end])).tobytes())) not in self._known:
            self._known[key] = Move(self, goals, start, end, least)
        return self._known[key], shift

    def may_search(self, goals: tuple[int, int], level: int) -> bool:
        """Whether rounds of this level are left for detours between these goals."""
        return self.failures[goals, level] < _ROUNDS[level][1]

    def world(self, clearance: Clearance | None, ends: Array) -> tuple[World, Array]:
        """What a detour between these `ends` (2, n) must avoid, and by what margins."""
        if clearance is None:
            return empty_world(self._chain), np.zeros((0, 2))
        return clearance.world, clearance.margins + np.outer(clearance.spare(ends, 3 * _ROOM), [1 / 3, 1 / 3])


class _Detours:
    """The search for one. `found` has the times and controls of curves, those nearest to `floor` (s) first."""

    def __init__(
        self, moves: Moves, goals: tuple[int, int], ends: Array, clearance: Clearance | None, floor: float
    ) -> None:
        self._moves, self._goals, self._ends, self._floor = moves, goals, ends, floor
        self._world, self._easy = moves.world(clearance, ends), True
        self.found: list[tuple[float, Array]] = []
        # Each move has random numbers of its own, so it does not matter which others were worked out.
        digest = hashlib.sha256(repr((moves.seed, goals)).encode() + ends.round(3).tobytes()).digest()
        self._space = make_workspace(ends.shape[1], int.from_bytes(digest[:8]))

    def begin(self, level: int) -> bool:
        """Look for a first curve with the rounds of this level, if any are left."""
        rounds = _ROUNDS[level][0] * (1 + self._moves.failures[self._goals, level] // _FAILURES_A_STEP)
        for easy, share in ((True, 0.6), (False, 0.4)) if self._moves.may_search(self._goals, level) else ():
            self._easy = easy
            if self._run(self._ends, round(share * rounds)):
                return True
        self._moves.failures[self._goals, level] += 1
        return False

    def improve(self, each: _Pass) -> float:
        """Do a pass, and return the time (s) that the detour then promises."""
        for _ in range(each.starts + (self.found[0][0] > _ASTRAY * self._floor)):
            if self.found[0][0] > 1.01 * self._floor:
                self._run(self._ends, _ROUNDS[0][0])
        if each.care:
            self._run(self.found[0][1], 0, each.shakes, each.care)
        return self._floor + each.share * min(self.found[0][0] - self._floor, each.most * self._floor)

    def _run(self, begun: Array, rounds: int, shakes: int = 0, care: int = 0) -> bool:
        self._moves.legs.check_clock()
        controls = np.zeros((MOST_CONTROLS, begun.shape[1]))
        controls[: len(begun)] = begun
        timers, space = self._moves.timing.timers(self._goals), with_room(self._space, rounds)
        count, time = find_way(
            *self._world, timers, space, controls, len(begun), self._easy, rounds, shakes, care, self._floor
        )
        if count:
            self.found = sorted([(time, controls[:count]), *self.found], key=lambda each: abs(each[0] - self._floor))
        return bool(count)


def _lines(*corners: Array) -> list[Curve]:
    return [line(start, end) for start, end in pairwise(corners) if np.abs(end - start).max() > SAME]
