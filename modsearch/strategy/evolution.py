"""Evolutionary search over valid assemblies, for good arms early where the sweep cannot finish."""

from collections.abc import Callable
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import Finds, Outcome, closest
from modsearch.evaluation.problem import Problem
from modsearch.robot.module import Module
from modsearch.robot.numbering import numbers_in
from modsearch.space.automaton import Automaton
from modsearch.strategy.lengths import Lengths
from modsearch.strategy.tried import Tried

POPULATION = 400
_ATTEMPTS = 12
_NEWCOMERS, _IMPROVED = 0.1, 0.85
# With ranges, the share of children in which only lengths change: while those are coarse, and once they are fine.
_ONLY_NUDGED = (0.05, 0.4)
_LINK_WEIGHTS = (1, 0.04, 0.02)


class Evolution:
    """Proposes rows that it has not proposed before, bred from the best that it has been told of.

    Feasible arms lead by the ranking, and the others follow by their shortfall. `admits` picks out the valid rows.
    Most rows are first `improved`, if there is a rule for that.
    """

    def __init__(
        self,
        problem: Problem,
        automaton: Automaton,
        numbers: dict[Module, int],
        width: int,
        admits: Callable[[Array], Array],
        improved: Callable[[Array], Array] | None = None,
    ) -> None:
        self._problem, self._width, self._admits, self._improved = problem, width, admits, improved
        self._random = np.random.default_rng(problem.seed % 2**64)
        self.tried = Tried()
        self.lengths = Lengths(problem.numbering, self._random)
        self._automaton, self._numbers = automaton, numbers
        # A large space consists almost wholly of arms with as many links as it allows.
        self._draws = [(weight, _ways(automaton, weight)) for weight in (_LINK_WEIGHTS if problem.sifts else (1,))]
        self._substitutes = _Substitutes(problem.modules)
        self._feasible = self._misses = np.zeros((0, width), problem.numbering.dtype)
        self._values, self._shortfalls = problem.blank_values(self._feasible), np.zeros(0, np.float32)
        self._news: list[Outcome] = []

    @property
    def has_feasible(self) -> bool:
        """Whether a feasible arm is among the parents."""
        return bool(len(self._feasible)) or any(len(outcome.finds.rows) for outcome in self._news)

    def learn(self, outcome: Outcome) -> None:
        """Take an outcome in; the order in which outcomes come does not matter."""
        self._news.append(outcome)
        if len(self._news) >= 64:
            self._parents()

    def demote(self, rows: Array) -> None:
        """Stop breeding from arms that were taken for feasible, and are not."""
        self._parents()
        failed = Tried()
        failed.take_new(rows, len(rows))
        kept = failed.lacks(self._feasible)
        self._feasible, self._values = self._feasible[kept], self._values[kept]

    def propose(self, count: int) -> Array:
        """Up to `count` new rows; none when it can find no more."""
        parents, batches = self._parents(), [self._feasible[:0]]
        for attempt in range(_ATTEMPTS):
            wanted = count - sum(map(len, batches))
            if not wanted:
                break
            if not len(parents) or attempt == 0 or attempt > _ATTEMPTS - 3:
                wanted = wanted if attempt or not len(parents) else int(wanted * _NEWCOMERS)
                rows = self.draw(wanted * (2 + attempt))
            else:
                rows = self._breed(parents, 4 * count, attempt)
            if self._improved:
                rows = np.where(self._random.random((len(rows), 1)) < _IMPROVED, self._improved(rows), rows)
            batches.append(self.tried.take_new(rows[self._admits(rows)], wanted))
        return np.concatenate(batches)

    def _parents(self) -> Array:
        """The population, best first."""
        news, self._news, ranking = self._news, [], self._problem.ranking
        finds: list[Finds] = [outcome.finds for outcome in news]
        rows = np.concatenate([self._feasible, *(found.rows for found in finds)])
        values = np.concatenate([self._values, *(found.values for found in finds)])
        kept = ranking.order(values, rows)
        kept = kept[self.lengths.varied(rows[kept])]
        # A search for distinct layouts breeds from many of them.
        kept = kept[ranking.standing(values[kept]) <= max(POPULATION // (2 * (ranking.top or POPULATION)), 3)][
            :POPULATION
        ]
        if ranking.pareto:
            kept, rest = kept[:0], np.arange(len(rows))
            while len(rest) and len(kept) < POPULATION:
                front = ranking.leaders(values[rest], rows[rest])
                kept, rest = np.append(kept, rest[front]), np.delete(rest, front)
        self._feasible, self._values = rows[kept], values[kept]
        misses = np.concatenate([self._misses, *(outcome.misses for outcome in news)])
        shortfalls = np.concatenate([self._shortfalls, *(outcome.shortfalls for outcome in news)])
        if not self._problem.numbering.has_ranges:
            self._misses, self._shortfalls = closest(misses, shortfalls, POPULATION)
            return np.concatenate([self._feasible, self._misses])[: max(POPULATION, len(kept))]
        # A weaker drive may do with other lengths, so misses that would be listed take turns with feasible arms.
        misses, shortfalls = closest(misses, shortfalls, len(misses))
        near = np.flatnonzero(self._admits(misses))
        near = near[self.lengths.varied(misses[near])][:POPULATION]
        self._misses, self._shortfalls = misses[near], shortfalls[near]
        turns = np.append(np.arange(len(kept)), np.arange(len(near)))
        return np.concatenate([self._feasible, self._misses])[np.argsort(turns, kind="stable")[:POPULATION]]

    def draw(self, count: int) -> Array:
        """Assemblies drawn at random, whatever the stock: uniformly, and in a large space also with fewer links."""
        parts = [self._draw(-(-count // len(self._draws)), *draw) for draw in self._draws]
        return self._problem.numbering.middle_members(np.stack(parts, axis=1).reshape(-1, self._width)[:count])

    def _draw(self, count: int, link_weight: float, weights: list[Any]) -> Array:
        rows, states = np.full((count, self._width), -1, np.int16), np.zeros(count, int)
        for place in range(self._width - 1):
            before = states.copy()
            for state in np.unique(before[before >= 0]):
                edges, here = self._automaton.edges[state], np.flatnonzero(before == state)
                options = np.array([(-1, -1), *((self._numbers[module], to) for module, to in edges.items())])
                ways = [self._automaton.accepting[state], *_weighed(edges, link_weight, weights)]
                shares = np.cumsum([way / weights[state] for way in ways])
                picks = np.searchsorted(shares, self._random.random(len(here)) * shares[-1], "right")
                rows[here, place], states[here] = options[picks].T
        return rows

    def _breed(self, parents: Array, count: int, boldness: int) -> Array:
        """Children of the best parents above all. As their neighbours run out, bolder changes take over."""
        random = self._random

        def pick(many: int) -> Array:
            return parents[(len(parents) * random.random(many) ** (3 if boldness < 4 else 1)).astype(int)]

        children, again = pick(count), np.arange(count)
        for _ in range(3 + boldness):
            children[again] = self._changed(children[again], pick(len(again)))
            again = again[random.random(len(again)) > 1 / (1.2 + 0.25 * boldness)]
            if len(again) < 8:
                break
        if (numbering := self._problem.numbering).has_ranges:
            unchanged = random.random((count, 1)) < _ONLY_NUDGED[self.lengths.are_fine]
            children = self.lengths.nudged(np.where(unchanged, pick(count), numbering.middle_members(children)))
        return children

    def _changed(self, rows: Array, mates: Array) -> Array:
        """Each row with one module replaced, added, removed or swapped, or with the end of a mate."""
        random, count, places = self._random, len(rows), np.arange(self._width)
        sizes, every = np.maximum((rows >= 0).sum(axis=1), 1), np.arange(len(rows))
        here, there = (random.integers(sizes)[:, None] for _ in range(2))
        kind = random.choice(6, (count, 1), p=[0.4, 0.05, 0.15, 0.15, 0.1, 0.15])
        replaces, any_module, adds, removes, swaps, crosses = (kind == k for k in range(6))
        source = places - (adds & (places > here)) + (removes & (places >= here))
        source = np.where(swaps & (places == here), there, np.where(swaps & (places == there), here, source))
        children = np.take_along_axis(rows, np.minimum(source, self._width - 1), axis=1)
        shift = (mates >= 0).sum(axis=1, keepdims=True) - sizes[:, None]
        tails = np.take_along_axis(
            mates, np.clip(places + shift * random.integers(2, size=(count, 1)), 0, self._width - 1), 1
        )
        children = np.where(crosses & (places >= here), tails, children)
        old = rows[every, here[:, 0]]
        alike = self.lengths.kept_in(self._substitutes.draw(numbers_in(old), random), old)
        new = np.where(replaces[:, 0], alike, random.integers(len(self._problem.modules), size=count))
        children = np.where((replaces | any_module | adds) & (places == here), new[:, None], children).astype(
            rows.dtype
        )
        children[:, -1] = -1
        children[np.logical_or.accumulate(children < 0, axis=1)] = -1
        return children


def _weighed(edges: dict[Module, int], link_weight: float, ways: list[Any]) -> list[Any]:
    return [ways[to] * (link_weight if module.kind == "link" else 1) for module, to in edges.items()]


def _ways(automaton: Automaton, link_weight: float) -> list[Any]:
    """For each state, the ways to finish, each weighted by `link_weight` for every link in it."""
    ways: list[Any] = [0] * len(automaton.edges)
    for state in reversed(range(len(ways))):
        ways[state] = automaton.accepting[state] + sum(_weighed(automaton.edges[state], link_weight, ways))
    return ways


class _Substitutes:
    """The modules that can take each other's place: those with the same connectors and kind."""

    def __init__(self, modules: tuple[Module, ...]) -> None:
        roles: dict[object, int] = {}
        groups = [roles.setdefault((m.kind, m.inlet.plug, m.outlet.plug), len(roles)) for m in modules]
        sizes = np.bincount(groups)
        self._by_group = np.argsort(groups, kind="stable")
        self._starts, self._sizes = (np.cumsum(sizes) - sizes)[groups], sizes[groups]

    def draw(self, numbers: Array, random: np.random.Generator) -> Array:
        """One for each of these modules."""
        picks = random.integers(4 * self._sizes.max(), size=len(numbers))
        return np.asarray(self._by_group[self._starts[numbers] + picks % self._sizes[numbers]])
