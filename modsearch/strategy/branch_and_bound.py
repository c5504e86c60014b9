"""Branch and bound over a space: the bands, and the count of what was cut."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import NO_GOAL
from modsearch.evaluation.problem import Problem
from modsearch.kernels.bounds import walk
from modsearch.metrics.ranking import SUMS
from modsearch.robot.module import Module
from modsearch.space.decisions import Decisions
from modsearch.strategy.bound_tables import leading_sums, pack_graph, rank_weights
from modsearch.strategy.link_lengths import anchored, measure

# Each band aims to visit this many times the nodes of the one before, so that walking them again costs little.
_GROWTH = 2.0
_STEPS_PER_CALL = 4_000_000
# From this size on, exact lengths save more in the walk than they cost to work out.
_EXACT_FROM = 100_000_000
# With a stock, a cut range's size is not known, so a space up to this size is cut assembly by assembly.
_MOST_ITEMISED = 5_000_000


class Walker:
    """Yields the rows of a space that no bound rules out; best first where the ranking adds up (`banded`).

    `numbers` gives each of the space's modules its number in the problem. Without `bounded` nothing is cut.
    """

    def __init__(
        self,
        problem: Problem,
        decisions: Decisions,
        numbers: dict[Module, int],
        stock: dict[str, int],
        bounded: bool = True,
    ) -> None:
        self._problem, self._ranking = problem, problem.ranking
        shapes = [anchored(module) for module in problem.modules]
        exact = bounded and problem.size >= _EXACT_FROM
        measured = measure(decisions, {module: shapes[k] for module, k in numbers.items()}, exact)
        self._sizes = measured.decisions.sizes()
        self.width = decisions.totals(max, lambda module: 1)[0] + 1
        cursor = self._cursors = np.zeros(1, walk.CURSOR)
        cursor["depth"], cursor["low"], cursor["high"], cursor["to_beat"] = -2, -math.inf, -math.inf, math.inf
        cursor["lowest"], cursor["highest"], cursor["leading"] = -math.inf, math.inf, -1
        for requirement in problem.task.require if bounded else ():
            if requirement.metric in SUMS:
                cursor["lowest"][0, SUMS.index(requirement.metric)] = requirement.low
                cursor["highest"][0, SUMS.index(requirement.metric)] = requirement.high
        self.counts_cuts = self._sizes[0] == problem.size or self._sizes[0] <= _MOST_ITEMISED
        cursor["itemise"] = self.counts_cuts and self._sizes[0] != problem.size
        leading = leading_sums(problem, decisions, numbers) if bounded and not problem.lists_all else {}
        self.banded, self._weights = bool(leading), rank_weights(problem, leading)
        if leading and problem.ranking.pareto:
            cursor["compared"][0, list(leading)], cursor["leading"] = 1, next(iter(leading))
        task = problem.task if bounded else replace(problem.task, goals=())
        pieces = np.array([min(stock.get(module.id, self.width), self.width) for module in problem.modules], int)
        self._graph, cursor["prices"] = pack_graph(problem, task, measured, numbers, shapes, self._weights, pieces)
        cursor["exact"], cursor["unit"] = measured.exact, max(self._graph.edges["rank"].max(), 1e-3) * 1e-9
        self._stock = self._graph.stock.copy()
        self._frames = np.zeros(self.width + 1, walk.FRAME)
        self._cuts = np.zeros((2 * len(task.goals) + 1, len(self._sizes)), np.int64)
        self._visited, self._release = 0, 1.0

    @property
    def in_band(self) -> bool:
        """Whether the present band has more to walk."""
        return bool(self._cursors["depth"][0] != -2)

    @property
    def reached(self) -> float:
        """The rank up to which the present band goes."""
        return float(self._cursors["high"][0])

    def next_band(self) -> bool:
        """Start the next band; False if nothing is left that could be listed."""
        cursor = self._cursors[0]
        if cursor["high"] == -math.inf:
            high = self._graph.nodes[0]["priced"][0] + 1e-9 if self.banded else math.inf
        elif cursor["nearest"] == math.inf or cursor["nearest"] > cursor["to_beat"] + 1e-8:
            return False
        else:
            if self._visited:
                growth = max(cursor["visited"] / self._visited, 1.01)
                self._release *= min(max((_GROWTH - 1) / (growth - 1), 0.2), 2.0)
            self._release = min(self._release, 2.0)
            self._visited = int(cursor["visited"])
            released = np.cumsum(cursor["postponed"])
            wanted = min(max(self._release * self._visited, 200), released[-1])
            octave, part = divmod(int(np.searchsorted(released, wanted)) + 1, walk.BINS_PER_OCTAVE)
            step = (2.0**octave * (1 + part / walk.BINS_PER_OCTAVE) - 1) * cursor["unit"]
            high = max(cursor["high"] + step, cursor["nearest"])
        cursor["low"], cursor["high"], cursor["nearest"] = cursor["high"], high, math.inf
        cursor["depth"], cursor["visited"], cursor["postponed"] = -1, 0, 0
        return True

    def rows(self, count: int) -> Array:
        """Up to `count` more rows of the band. It returns within a fraction of a second, even with none."""
        rows = np.full((count, self.width), -1, np.int16)
        return rows[: walk.walk_rows(self._graph, self._cursors, self._frames, rows, self._cuts, _STEPS_PER_CALL)]

    def admits(self, rows: Array) -> Array:
        """Which of any sequences are assemblies that a band after the present one would yield."""
        cursors, admitted = self._cursors.copy(), np.zeros(len(rows), bool)
        cursors["low"], cursors["high"] = cursors["high"], math.inf
        graph = self._graph._replace(stock=self._stock.copy())
        walk.admit_rows(graph, cursors, np.zeros_like(self._frames), rows, admitted)
        return admitted

    def raise_bar(self, bar: Array) -> None:
        """From now on, cut what cannot pass `bar`."""
        if not (self.banded and len(bar)):
            return
        sums = np.zeros((len(bar), len(SUMS)))
        for place, name in enumerate(self._ranking.key_names):
            if name in SUMS:
                sums[:, SUMS.index(name)] = bar[:, place]
        if self._ranking.pareto:
            self._graph = self._graph._replace(front=sums)
        else:
            self._cursors["to_beat"] = sums[0] @ self._weights

    def cuts(self) -> Counter[tuple[str, int]]:
        """The assemblies ruled out so far, by bound and goal; too many, unless `counts_cuts`."""
        counts: Counter[tuple[str, int]] = Counter()
        for cut, node in zip(*np.nonzero(self._cuts), strict=True):
            kind = ("require", NO_GOAL) if cut == len(self._cuts) - 1 else (("reach", "torque")[cut % 2], int(cut) // 2)
            counts[kind] += int(self._cuts[cut, node]) * self._sizes[node]
        return counts
