"""What each move between two goals' postures promises, and the work that shows which of them are worth more work."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.motion.durations import SURE_SHARE
from modsearch.motion.legs import Leg, duration
from modsearch.motion.limits import TURN
from modsearch.motion.moves import Move, Moves, Stage
from modsearch.motion.promises import Promising
from modsearch.motion.time_bounds import TimeBounds, ends
from modsearch.tasks.task import Task

# s. More than any motion takes, so that a move which counts for so much comes after all others.
LAST_RESORT = 1e5
_GIVEN_UP = 1e9
# Once a leg has had a costly stage so often, each further move must promise this much more for it. Among thousands
# of moves, many are always a little more promising than the best is.
_FREELY = 6
_DOUBT = {Stage.CHECK: 0.0005, Stage.DETOUR: 0.005, Stage.SHORTEN: 0.005, Stage.POLISH: 0.01, Stage.TIME: 0.003}
# By what is known of its straight line, a move that has not been begun promises so many times its bound: a little
# more than it will once it has, or all the moves that tie would be begun.
_UNBEGUN = np.array([1.001, 1.001, 1.002]) / SURE_SHARE
# Two pockets between which so many detours were not found, and no way is known, are taken to be apart.
_FAILURES = 5
# A pair of postures is joined in only so many ways round.
_FIRST_WAYS = 3
# A longer way round must promise this much more for each rad, so that no joint spins for next to nothing.
_WINDING = 0.008
# With a straight move, those are checked whose routes take up to so many times as long.
_CHECKED_TOGETHER = 1.1


# What is known of a straight line. These are plain numbers, since numpy is slow with an enum.
_UNKNOWN, _FREE, _BLOCKED = range(3)


class _Transfer:
    """All the moves to one stop: from each alternative of the stop before to each of its own. Tables are (k, k')."""

    def __init__(self, moves: Moves, goals: tuple[int, int], sides: Sequence[tuple[Array, int]], least: Array) -> None:
        self._moves, self._goals, self._limits = moves, goals, moves.legs.limits
        (self._origins, left), (self._paths, entered) = sides
        self._starts, self._entries = self._origins[:, left], self._paths[:, entered]
        changes = self._entries - self._starts[:, None]
        self._turns = self._limits.nearest_turns(self._origins[:, None], self._paths, changes)
        self._changes = changes + TURN * self._turns
        self._least = np.maximum(least, self._limits.least_time(self._changes))
        self.lines = np.full(least.shape, _UNKNOWN if moves.legs.passages else _FREE)
        self._failures, self._joined = np.zeros(least.shape), np.zeros(least.shape, bool)
        self._worked: dict[tuple[int, int], list[Move]] = {}
        self._windings: dict[Move, float] = {}
        self._costly = Counter[Stage]()
        self._unbegun = _UNBEGUN
        self._pockets: dict[tuple[int, int], Array] = {}

    def ways(self, start: Array, before: int, option: int, shift: Array | None) -> Iterator[tuple[Array, Move, Array]]:
        """The moves to `option` from `start`, which is a copy of the option `before`.

        There is one for each copy of `option`, the most promising first, or for the one `shift`. With it come that
        shift, and its own.
        """
        entry = self._entries[option]
        shifts = self._limits.shifts(self._paths[option], entry, start) if shift is None else shift[None]
        changes = entry + shifts - start
        times = np.maximum(self._limits.least_time(changes), self._least[before, option])
        travel = np.abs(changes).sum(axis=1)
        travel -= travel.min()
        for k in np.argsort(times * (1 + _WINDING * travel), kind="stable").tolist():
            move, turns = self._moves.between(self._goals, start, entry + shifts[k], float(times[k]))
            self._windings.setdefault(move, 1 + _WINDING * float(travel[k]))
            yield shifts[k], move, turns

    def promise(self, move: Move) -> float:
        """s. What a move is expected to take, at best."""
        factor = self._unbegun[_UNKNOWN] if move.stage == Stage.CHECK else self._doubt(move.stage)
        factor /= SURE_SHARE if move.is_straight and move.stage == Stage.TIME else 1.0
        factor *= 1.0 if move.stage == Stage.NOTHING else self._windings[move]
        return float(move.least * factor + LAST_RESORT * move.last_resort)

    def advance(self, move: Move) -> None:
        """Do a move's next stage."""
        self._costly[move.stage] += 1
        straight, round_about = self._doubt(Stage.TIME), self._doubt(Stage.DETOUR)
        self._unbegun = _UNBEGUN * self._doubt(Stage.CHECK) * [min(straight, round_about), straight, round_about]
        move.advance()

    def promises(self) -> Array:
        """That of each pair's best move."""
        times = self._least * self._unbegun[self.lines]
        if self._failures.any() or not self._moves.may_search(self._goals, 0):
            is_blocked = self.lines == _BLOCKED
            times *= 1 + 0.02 * is_blocked * self._failures
            is_apart = (self._failures >= _FAILURES) & ~self._joined | (not self._moves.may_search(self._goals, 0))
            times += is_blocked * is_apart * (LAST_RESORT * (1 + self._failures) if self._may_search() else _GIVEN_UP)
        for pair, ways in self._worked.items():
            time = min(map(self.promise, ways))
            if LAST_RESORT <= time < math.inf:
                time += LAST_RESORT * self._failures[pair]
            times[pair] = min(time, _GIVEN_UP) if len(ways) == _FIRST_WAYS else time
        return np.asarray(times)

    def least(self, pair: tuple[int, int]) -> float:
        """s. No move between two alternatives is expected to take less."""
        return min(move.least for move in self._worked[pair]) if pair in self._worked else float(self._least[pair])

    def best(self, pair: tuple[int, int]) -> Move:
        """The most promising move between two alternatives."""
        if pair not in self._worked:
            shift = self._limits.shift_for(self._origins[pair[0]], self._paths[pair[1]], self._turns[pair])
            ways = self.ways(self._starts[pair[0]] + shift, *pair, None)
            self._worked[pair] = [move for _, move, _ in islice(ways, _FIRST_WAYS)]
        return min(self._worked[pair], key=self.promise)

    def work_on(self, pair: tuple[int, int]) -> None:
        """Advance its best move. If no detour is found, there may be none between any postures of the two pockets."""
        move = self.best(pair)
        is_search = move.stage == Stage.DETOUR
        self.advance(move)
        if is_search and (move.last_resort or move.least == math.inf):
            between = np.outer(self._pocket(0, pair[0]), self._pocket(1, pair[1]))
            self.check(between)
            self._failures += between
            if (between & (self._joined | (self.lines == _FREE))).any():
                self._joined |= between
        self._joined[pair] |= move.stage == Stage.SHORTEN

    def check(self, chosen: Array) -> None:
        """Test the straight moves of these pairs for collision, all at once."""
        before, option = np.nonzero(chosen & (self.lines == _UNKNOWN))
        is_free = self._are_free(self._starts[before], self._changes[before, option])
        self.lines[before, option] = np.where(is_free, _FREE, _BLOCKED)

    def _doubt(self, stage: Stage) -> float:
        return 1 + _DOUBT.get(stage, 0.0) * max(self._costly[stage] - _FREELY, 0)

    def _may_search(self) -> bool:
        return self._moves.may_search(self._goals, 0) or self._moves.may_search(self._goals, 1)

    def _are_free(self, starts: Array, changes: Array) -> Array:
        self._moves.legs.check_clock()
        if not (len(starts) and (passages := self._moves.legs.passages)):
            return np.ones(len(starts), bool)
        return passages.between(self._goals).are_clear(np.stack([starts, starts + changes], axis=1))

    def _pocket(self, side: int, option: int) -> Array:
        """Which alternatives of the stop before (`side` 0), or of this one, straight moves join with this one."""
        if (side, option) not in self._pockets:
            postures = (self._starts, self._entries)[side]
            inside, front = np.arange(len(postures)) == option, [option]
            while front:
                q, others = postures[front.pop()], np.flatnonzero(~inside)
                changes = postures[others] - q
                changes -= TURN * np.round(changes / TURN) * self._limits.endless
                reached = others[self._are_free(np.broadcast_to(q, changes.shape), changes)]
                inside[reached], front = True, front + reached.tolist()
            self._pockets.update({(side, k): inside for k in np.flatnonzero(inside).tolist()})
        return self._pockets[side, option]


class Prospects:
    """`transfers[k]` leads to stop k + 1. `paths` has those of the goals' alternatives that have been timed."""

    def __init__(self, moves: Moves, task: Task, postures: Sequence[Array]) -> None:
        self._legs, self._postures, self._stops = moves.legs, postures, task.itinerary
        self.bounds = TimeBounds(moves.timing, moves.legs.limits, task, postures)
        self.transfers = [
            _Transfer(moves, (a.goal, b.goal), [(postures[a.goal], ends(a)[1]), (postures[b.goal], ends(b)[0])], least)
            for (a, b), least in zip(pairwise(self._stops), self.bounds.moves, strict=True)
        ]
        self._with_paths = [k for k, stop in enumerate(self._stops) if postures[stop.goal].shape[1] > 1]
        self.paths: dict[tuple[int, int], tuple[Leg, Array] | str] = {}

    def path(self, goal: int, option: int) -> tuple[Leg, Array] | str:
        """See `Legs.follow`."""
        if (goal, option) not in self.paths:
            self.paths[goal, option] = self._legs.follow(goal, self._postures[goal][option])
        return self.paths[goal, option]

    def raise_bounds(self) -> Promising[None]:
        """Work on the quickest chain of moves, cheapest stage first, until it is whole or there is none.

        The search for a route goes stop by stop. Without this it would polish a first move before it saw that the
        last one is blocked.
        """
        bounds, changed = self.bounds, list(range(len(self.transfers)))
        while True:
            for k in changed:
                bounds.moves[k] = self.transfers[k].promises()
            time, options = bounds.quickest()
            if time >= _GIVEN_UP:
                return
            pairs = list(pairwise(options))
            if changed := [k for k, pair in enumerate(pairs) if self.transfers[k].lines[pair] == _UNKNOWN]:
                if time < LAST_RESORT:
                    yield time / _CHECKED_TOGETHER
                for k, times in enumerate(bounds.through()):
                    self.transfers[k].check((times <= _CHECKED_TOGETHER * time) & (k in changed))
                continue
            if any([self._time_stay(number, options[number]) for number in self._with_paths]):
                continue
            yield min(time, self._undoubted(time, pairs))
            best = [transfer.best(pair) for transfer, pair in zip(self.transfers, pairs, strict=True)]
            promised = [transfer.promise(move) for transfer, move in zip(self.transfers, best, strict=True)]
            if changed := [k for k, pair in enumerate(pairs) if min(promised[k], _GIVEN_UP) > bounds.moves[k][pair]]:
                continue
            k = min(range(len(best)), key=lambda k: best[k].stage, default=-1)
            if k < 0 or best[k].stage == Stage.NOTHING:
                return
            self.transfers[k].work_on(pairs[k])
            changed = [k]

    def _undoubted(self, time: float, pairs: list[tuple[int, int]]) -> float:
        """The `time` of a chain of moves, without the doubts that only steer the work."""
        own = zip(self.transfers, self.bounds.moves, pairs, strict=True)
        return time + sum(transfer.least(pair) - times[pair] for transfer, times, pair in own)

    def _time_stay(self, number: int, option: int) -> bool:
        """Time the path of an alternative at a stop. Says whether that raised its bound."""
        stop, stays = self._stops[number], self.bounds.stays[number]
        path, before = self.path(stop.goal, option), stays[option]
        stays[option] = math.inf if isinstance(path, str) else max(before, 0.0 if stop.again else duration(path[0]))
        return bool(stays[option] > before)
