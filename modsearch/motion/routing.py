"""The choice of one posture for each goal: a best-first search that works a move out only while it looks best."""

import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.motion.legs import Leg, duration
from modsearch.motion.moves import Move, Moves, Stage
from modsearch.motion.promises import Promising
from modsearch.motion.prospects import LAST_RESORT, Prospects
from modsearch.motion.time_bounds import ends
from modsearch.tasks.task import Task

# For each stop: the work after which the first whole route will do, and that after which the search gives up, or does
# if it had no hope. Listing the ways to a posture is one unit of work, and so is a stage of a move, but for its check.
_PATIENCE, _MOST_WORK, _LAST_WORK = 60, 1000, 100
_CHECK_WORK = 0.1
# The time still to go counts so much more than the time behind, so that of routes that tie, one is finished.
_GREED = 1.003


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

    def __init__(self, moves: Moves, task: Task, postures: Sequence[Array], fastest: bool) -> None:
        self._postures, self._fastest = postures, fastest
        self._limits, self._stops = moves.legs.limits, task.itinerary
        self._prospects = Prospects(moves, task, postures)
        self._bounds, self.paths = self._prospects.bounds, self._prospects.paths
        self._to_go: list[Array] = []
        self._quickest: list[int] = []
        self._last_visit = {stop.goal: number for number, stop in enumerate(self._stops)}
        self._queue: list[tuple[Any, ...]] = []
        self._ticket = itertools.count()
        self._settled: set[Any] = set()
        self._work = 0.0
        self._hurried = False
        self.stuck = 0

    def search(self) -> Promising[Route | None]:
        """The best route found through all the stops."""
        if self._fastest:
            yield from self._prospects.raise_bounds()
        self._to_go, self._quickest = self._bounds.to_go(), self._bounds.quickest()[1]
        if is_hopeless := self._to_go[0].min() >= LAST_RESORT:
            self._to_go = [np.where(times < math.inf, times, 0.0) for times in self._to_go]  # to find where it is stuck
        self._expand(Route())
        while self._queue and self._work < (_LAST_WORK if is_hopeless else _MOST_WORK) * len(self._stops):
            if self._fastest and not self._hurried and (time := self._queue[0][2][-1]) < LAST_RESORT:
                yield time / _GREED
            if (route := heapq.heappop(self._queue)[-1]()) is not None:
                return route
            if not self._hurried and self._work > _PATIENCE * len(self._stops):
                self._hurried = True
                self._queue = [(self._priority(*entry[2]), *entry[1:]) for entry in self._queue]
                heapq.heapify(self._queue)
        return None

    def _priority(self, rank: int, depth: int, time: float) -> tuple[Any, ...]:
        return time >= LAST_RESORT, rank, -depth * self._hurried, time

    def _push(self, route: Route, option: int, time: float, step: Callable[[], Any]) -> None:
        """Queue a step towards `option` of the route's next stop, which it reaches `time` after its end."""
        number = len(route.moves)
        options = {goal: choice.option for goal, choice in route.choices.items()}
        rank = 0 if self._fastest else sum((options | {self._stops[number].goal: option}).values())
        depth = 2 * number + (getattr(step, "func", None) == self._settle)
        facts = rank, depth, route.time + time + _GREED * self._to_go[number][option]
        if facts[-1] < math.inf:
            heapq.heappush(self._queue, (self._priority(*facts), next(self._ticket), facts, step))

    def _expand(self, route: Route) -> None:
        number = len(route.moves)
        self.stuck = max(self.stuck, number)
        stop = self._stops[number]
        known = route.choices.get(stop.goal)
        for option in [known.option] if known else range(len(self._postures[stop.goal])):
            if number:
                time = self._bounds.moves[number - 1][route.choices[self._stops[number - 1].goal].option, option]
                self._push(route, option, time, partial(self._branch, route, option))
            else:
                self._push(route, option, 0.0, partial(self._begin, option))

    def _begin(self, option: int) -> None:
        path, options = self._postures[self._stops[0].goal][option], self._quickest
        shifts = self._limits.shifts(path, path[ends(self._stops[0])[0]], None)
        if option == options[0]:
            # Not all copies are tried, so one must leave the room that the quickest chain of moves needs.
            chain = [self._postures[stop.goal][k] for stop, k in zip(self._stops, options, strict=True)]
            shifts = np.vstack([self._limits.shift_with_room(chain), shifts])
        for shift in shifts:
            self._arrive(Route(), Alternative(option, shift), [])

    def _branch(self, route: Route, option: int) -> None:
        number = len(route.moves)
        known, before = route.choices.get(self._stops[number].goal), route.choices[self._stops[number - 1].goal]
        transfer, self._work = self._prospects.transfers[number - 1], self._work + 1
        for shift, move, turns in transfer.ways(self._posture(route), before.option, option, known and known.shift):
            self._push(
                route,
                option,
                transfer.promise(move),
                partial(self._go, route, Alternative(option, shift), move, turns, move.stage),
            )

    def _go(self, route: Route, choice: Alternative, move: Move, turns: Array, stage: Stage) -> None:
        """One more stage of a move, unless another route has taken it beyond this `stage`."""
        number = len(route.moves)
        transfer = self._prospects.transfers[number - 1]
        if not self._is_open(route, choice):
            return
        if move.stage == stage != Stage.NOTHING:
            if stage == Stage.DETOUR and isinstance(self._prospects.path(self._stops[number].goal, choice.option), str):
                return
            self._work += _CHECK_WORK if stage == Stage.CHECK else 1
            transfer.advance(move)
        if move.stage != Stage.NOTHING:
            self._push(
                route, choice.option, transfer.promise(move), partial(self._go, route, choice, move, turns, move.stage)
            )
        elif move.leg is not None:
            leg, stop = [stretch._replace(q=stretch.q + turns) for stretch in move.leg], self._stops[number]
            for stretch in leg[-1:]:  # whole turns leave a rounding error
                stretch.q[-1] = self._postures[stop.goal][choice.option, ends(stop)[0]] + choice.shift
            self._arrive(route, choice, leg)

    def _arrive(self, route: Route, choice: Alternative, move: Leg) -> None:
        number = len(route.moves)
        stop = self._stops[number]
        path = self._prospects.path(stop.goal, choice.option)
        if isinstance(path, str):
            return
        time = duration(move) + (0.0 if stop.again else duration(path[0]))
        longer = Route((*route.moves, move), route.choices | {stop.goal: choice}, route.time + time + stop.dwell)
        self._push(
            route, choice.option, time - self._bounds.stays[number][choice.option], partial(self._settle, longer)
        )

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

    def _posture(self, route: Route) -> Array:
        stop = self._stops[len(route.moves) - 1]
        option, shift = route.choices[stop.goal]
        return self._postures[stop.goal][option, ends(stop)[1]] + shift
