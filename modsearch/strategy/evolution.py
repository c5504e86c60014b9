"""Evolutionary search over valid assemblies, for good arms early where the sweep cannot finish."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import Finds, Outcome, closest
from modsearch.evaluation.problem import Problem
from modsearch.robot.module import Module
from modsearch.robot.numbering import numbers_in
from modsearch.space.automaton import Automaton

POPULATION = 400
_ATTEMPTS = 12
_NEWCOMERS, _IMPROVED = 0.1, 0.85
# The share of children in which only lengths change, and the longest such change and the shortest coarse one, in m.
_ONLY_NUDGED, _LONGEST_NUDGE, _COARSE_NUDGE = 0.2, 0.2, 0.04
# The most parents that differ only in their lengths.
_MOST_ALIKE = 3
_LINK_WEIGHTS = (1, 0.04, 0.02)


def row_hashes(rows: Array) -> Array:
    """A 64-bit hash of each row."""
    return np.asarray((rows + 1).astype(np.uint64) @ _hash_factors(rows.shape[1]))


@cache
def _hash_factors(width: int) -> Array:
    return np.random.default_rng(0).integers(0, 2**64, width, np.uint64) | np.uint64(1)


class Tried:
    """A set of rows, kept as sorted 64-bit hashes in a few runs of growing size."""

    def __init__(self) -> None:
        self._runs: list[Array] = []

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def lacks(self, rows: Array) -> Array:
        """Which rows are not in the set."""
        hashes, new = row_hashes(rows), np.ones(len(rows), bool)
        for run in self._runs:
            new &= run[np.searchsorted(run, hashes) % len(run)] != hashes
        return new

    def take_new(self, rows: Array, most: int) -> Array:
        """Add the first `most` distinct rows that the set lacks, and return them."""
        rows = rows[self.lacks(rows)]
        rows = rows[np.sort(np.unique(row_hashes(rows), return_index=True)[1])[:most]]
        run = np.sort(row_hashes(rows))
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")
        self._runs += [run] if len(run) else []
        return rows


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
        # Whether lengths may change by a little. Until then they keep to a coarse grid.
        self.is_fine = False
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
        kept = kept[self.varied(rows[kept])]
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
        near = near[self.varied(misses[near])][:POPULATION]
        self._misses, self._shortfalls = misses[near], shortfalls[near]
        turns = np.append(np.arange(len(kept)), np.arange(len(near)))
        return np.concatenate([self._feasible, self._misses])[np.argsort(turns, kind="stable")[:POPULATION]]

    def varied(self, rows: Array) -> Array:
        """Which of these rows are among the first few with their modules, lengths apart."""
        if not self._problem.numbering.has_ranges:
            return np.ones(len(rows), bool)
        hashes, earlier = row_hashes(self._problem.numbering.without_lengths(rows)), np.zeros(len(rows), int)
        order = np.argsort(hashes, kind="stable")
        earlier[order] = np.arange(len(rows)) - np.searchsorted(hashes[order], hashes[order])
        return earlier < _MOST_ALIKE

    def draw(self, count: int) -> Array:
        """Assemblies drawn at random, whatever the stock: uniformly, and in a large space also with fewer links."""
        parts = [self._draw(-(-count // len(self._draws)), *draw) for draw in self._draws]
        return self._problem.numbering.members_at(np.stack(parts, axis=1).reshape(-1, self._width)[:count], 0.5)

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
            children = self._nudged(
                np.where(random.random((count, 1)) < _ONLY_NUDGED, pick(count), numbering.members_at(children, 0.5))
            )
        return children

    def _nudged(self, rows: Array) -> Array:
        """Each row with some of its lengths changed, by amounts of one size, which may be any."""
        numbering, random = self._problem.numbering, self._random
        steps = np.maximum(numbering.step_lengths(rows), 1e-9)
        least = 2 if self.is_fine else np.maximum(_COARSE_NUDGE / steps, 2)
        sizes = least * np.maximum(_LONGEST_NUDGE / steps / least, 1) ** random.random((len(rows), 1))
        # Long changes end on a coarse grid, so that few members need to be made.
        members, grid = numbering.spans(rows)[0], 2 ** np.log2(sizes * 0.9).astype(int)
        changed = ((members + sizes * random.uniform(-1, 1, rows.shape)) / grid).round().astype(int) * grid
        return numbering.moved_to(rows, np.where(random.random(rows.shape) < 0.5, changed, members))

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
        alike = self._substitutes.draw(numbers_in(old), random)
        if (numbering := self._problem.numbering).has_ranges:
            # Another twist or section of a tube keeps its length.
            alike = np.where(numbering.is_range(old), numbering.moved_to(alike, numbering.spans(old)[0]), alike)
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
