"""The choice of one posture for each goal: a best-first search that plans a move only once it looks best."""

import heapq
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.motion.legs import Leg, Legs, duration
from modsearch.motion.limits import TURN, JointLimits
from modsearch.motion.time_bounds import ends, least_stay, times_to_go
from modsearch.tasks.task import Task

# Rounds of RRT-Connect for a blocked move: (at a time, in all that may fail). The second level is tried
# only when nothing else is left.
_ROUNDS = ((250, 1500), (1500, 1500))
# For each stop: the work on timed moves after which the first whole route will do, and the straight moves
# after which the search gives up.
_PATIENCE = 16
_DETOUR_WORK = 5
_MOST_MOVES = 1500
_MOST_COPIES = 16
# A guess at how much longer than the blocked straight move a detour takes.
_DETOUR_GUESS = 1.1


class Alternative(NamedTuple):
    """One of a goal's alternatives, with `shift` (n,) added to its postures: whole turns, in rad."""

    option: int
    shift: Array


@dataclass(frozen=True)
class Route:
    """The first `len(moves)` stops: the move to each, and the choice for each goal among them."""

    moves: tuple[Leg, ...] = ()
    choices: dict[int, Alternative] = field(default_factory=dict)
    time: float = 0.0


class Router:
    """Searches for a route. After a failure, `stuck` is the stop that was never completed."""

    def __init__(self, legs: Legs, task: Task, postures: Sequence[Array], seed: int, fastest: bool) -> None:
        self._legs, self._task, self._postures, self._fastest = legs, task, postures, fastest
        self._limits, self._stops = legs.limits, task.itinerary
        self._rng = np.random.default_rng(seed % 2**64)
        self._stays = [least_stay(legs.limits, task.goals[s.goal], s, postures[s.goal]) for s in self._stops]
        self._to_go = times_to_go(legs.limits, task, postures)
        self._last_visit = {stop.goal: number for number, stop in enumerate(self._stops)}
        self._queue: list[tuple[Any, ...]] = []
        self._ticket = itertools.count()
        self._settled: set[Any] = set()
        self._straights: dict[Any, Leg | None] = {}
        self._detours: dict[Any, tuple[Leg, int] | None] = {}
        self._rounds_left = [total for _, total in _ROUNDS]
        self._work = 0
        self._hurried = False
        self.paths: dict[tuple[int, int], tuple[Leg, Array] | str] = {}
        self.stuck = 0
        self.outrun = False

    def search(self, to_beat: float) -> Route | None:
        """The best route found through all the stops. It is `outrun` once all must take longer than `to_beat`."""
        self._expand(Route())
        while self._queue and len(self._straights) < _MOST_MOVES * len(self._stops):
            if all(entry[2][-1] > to_beat * _DETOUR_GUESS for entry in self._queue):
                self.outrun = True
                return None
            if (route := heapq.heappop(self._queue)[-1]()) is not None:
                return route
            if not self._hurried and self._work > _PATIENCE * len(self._stops):
                self._hurried = True
                self._queue = [(self._priority(*entry[2]), *entry[1:]) for entry in self._queue]
                heapq.heapify(self._queue)
        return None

    def _priority(self, last_resort: bool, rank: int, depth: int, time: float) -> tuple[Any, ...]:
        return last_resort, rank, -depth * self._hurried, time

    def _push(self, route: Route, option: int, time: float, step: Callable[[], Any], last_resort: bool = False) -> None:
        """Queue a step towards `option` of the route's next stop, which it reaches `time` after its end."""
        number = len(route.moves)
        options = {goal: choice.option for goal, choice in route.choices.items()}
        rank = 0 if self._fastest else sum((options | {self._stops[number].goal: option}).values())
        depth = 2 * number + (getattr(step, "func", None) == self._settle)
        facts = last_resort, rank, depth, route.time + time + self._to_go[number][option]
        heapq.heappush(self._queue, (self._priority(*facts), next(self._ticket), facts, step))

    def _expand(self, route: Route) -> None:
        number = len(route.moves)
        self.stuck = max(self.stuck, number)
        stop = self._stops[number]
        known = route.choices.get(stop.goal)
        here = self._posture(route) if number else None
        for option in [known.option] if known else range(len(self._postures[stop.goal])):
            path = self._postures[stop.goal][option]
            entry = path[ends(stop)[0]]
            shifts = known.shift[None] if known else _shifts(self._limits, path, entry, here)
            if here is None:
                for shift in shifts:
                    self._push(route, option, 0.0, partial(self._arrive, route, Alternative(option, shift), []))
                continue
            times = self._limits.least_time(entry + shifts - here)
            # Of equally quick moves, the shortest comes first.
            times += 1e-6 * np.abs(entry + shifts - here).sum(axis=1)
            for shift, time in zip(shifts, times, strict=True):
                self._push(route, option, time, partial(self._go_straight, route, Alternative(option, shift)))
            self._push(route, option, _DETOUR_GUESS * times.min(), partial(self._go_round, route, option, shifts, 0))

    def _go_straight(self, route: Route, choice: Alternative) -> None:
        if self._is_open(route, choice) and (leg := self._straight(route, choice)) is not None:
            self._arrive(route, choice, leg)

    def _straight(self, route: Route, choice: Alternative) -> Leg | None:
        goals, start, end = self._move(route, choice)
        if (key := (goals, start.tobytes(), end.tobytes())) not in self._straights:
            self._straights[key] = self._legs.straight(goals, start, end)
            self._work += bool(self._straights[key])
        return self._straights[key]

    def _go_round(self, route: Route, option: int, shifts: Array, level: int) -> None:
        nearest = Alternative(option, shifts[0])
        if not self._is_open(route, nearest):
            return
        goals, start, end = self._move(route, nearest)
        straight = self._straight(route, nearest)
        if straight is not None and not (straight and self._legs.is_strained(goals, start, end)):
            return
        if not (self._legs.can_hold(goals, start) and self._legs.can_hold(goals, end)):
            return
        targets = np.array([self._move(route, Alternative(option, shift))[2] for shift in shifts])
        rounds = _ROUNDS[level][0]
        if (key := (goals, start.tobytes(), targets.tobytes(), level)) not in self._detours:
            if self._rounds_left[level] < rounds or isinstance(self._path(goals[1], option), str):
                return
            self._detours[key] = self._legs.detour(goals, start, targets, self._rng, rounds)
            self._rounds_left[level] -= rounds * (self._detours[key] is None)
            self._work += _DETOUR_WORK
        if (found := self._detours[key]) is not None:
            self._arrive(route, Alternative(option, shifts[found[1]]), found[0])
        elif level == 0 and straight is None:
            time = float(self._limits.least_time(end - start))
            self._push(route, option, time, partial(self._go_round, route, option, shifts, 1), last_resort=True)

    def _arrive(self, route: Route, choice: Alternative, move: Leg) -> None:
        number = len(route.moves)
        stop = self._stops[number]
        path = self._path(stop.goal, choice.option)
        if isinstance(path, str):
            return
        time = duration(move) + (0.0 if stop.again else duration(path[0]))
        longer = Route((*route.moves, move), route.choices | {stop.goal: choice}, route.time + time + stop.dwell)
        self._push(route, choice.option, time - self._stays[number][choice.option], partial(self._settle, longer))

    def _settle(self, route: Route) -> Route | None:
        if len(route.moves) == len(self._stops):
            return route
        if (state := self._state(len(route.moves) - 1, route.choices)) not in self._settled:
            self._settled.add(state)
            self._expand(route)
        return None

    def _is_open(self, route: Route, choice: Alternative) -> bool:
        number = len(route.moves)
        goal = self._stops[number].goal
        failed = isinstance(self.paths.get((goal, choice.option)), str)
        return not failed and self._state(number, route.choices | {goal: choice}) not in self._settled

    def _state(self, number: int, choices: dict[int, Alternative]) -> Any:
        """All that the stops after this one depend on."""
        pending = {goal: choice for goal, choice in choices.items() if self._last_visit[goal] >= number}
        if len(pending) == 1 and self._last_visit[self._stops[number].goal] == number:
            pending = {g: c._replace(shift=c.shift * ~self._limits.endless) for g, c in pending.items()}
        return number, *((goal, c.option, *c.shift.tolist()) for goal, c in pending.items())

    def _path(self, goal: int, option: int) -> tuple[Leg, Array] | str:
        if (goal, option) not in self.paths:
            self.paths[goal, option] = self._legs.follow(goal, self._postures[goal][option])
        return self.paths[goal, option]

    def _posture(self, route: Route) -> Array:
        stop = self._stops[len(route.moves) - 1]
        option, shift = route.choices[stop.goal]
        return self._postures[stop.goal][option, ends(stop)[1]] + shift

    def _move(self, route: Route, choice: Alternative) -> tuple[tuple[int, int], Array, Array]:
        before, stop = self._stops[len(route.moves) - 1 : len(route.moves) + 1]
        end = self._postures[stop.goal][choice.option, ends(stop)[0]] + choice.shift
        return (before.goal, stop.goal), self._posture(route), end


def _shifts(limits: JointLimits, path: Array, entry: Array, here: Array | None) -> Array:
    """Whole turns (c, n) that keep `path` (m, n) in range, those that bring `entry` nearest `here` first."""
    wanted = np.zeros(len(entry)) if here is None else (here - entry) / TURN
    low = np.minimum(np.ceil((limits.lower - path.min(axis=0)) / TURN), 0)
    high = np.maximum(np.floor((limits.upper - path.max(axis=0)) / TURN), 0)
    low, high = np.where(limits.turns, low, 0), np.where(limits.turns, high, 0)
    nearest = np.clip(np.round(wanted), low, high)
    other = nearest + np.where((wanted > nearest) & (nearest < high) | (nearest == low), 1, -1)
    free = (low <= other) & (other <= high)
    copies = [nearest]
    # An endless joint starts where it was given. Its long way round is offered for one joint at a time.
    for j in np.flatnonzero(free & ~limits.endless)[:8]:
        copies += [np.where(np.arange(len(entry)) == j, other, copy) for copy in copies]
    if here is not None:
        copies += [np.where(np.arange(len(entry)) == j, other, nearest) for j in np.flatnonzero(limits.endless)]
    turns = np.array(copies)
    order = np.abs(turns - wanted).sum(axis=1).argsort(kind="stable")
    return TURN * turns[order[:_MOST_COPIES]] + 0.0
