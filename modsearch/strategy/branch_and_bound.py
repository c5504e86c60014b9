"""Branch and bound over a space: the bands, and the count of what was cut."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.ceilings import hopes_of
from modsearch.evaluation.outcome import NO_GOAL, Band, Counts, whole
from modsearch.evaluation.problem import TO_BUY, Problem
from modsearch.kernels.bounds.walk import (
    AFTER_BAND,
    BEFORE_BAND,
    BINS_PER_OCTAVE,
    Cursor,
    CutCounts,
    Fate,
    Frame,
    admit_rows,
    walk_rows,
)
from modsearch.metrics.registry import SUMS
from modsearch.robot.module import Module
from modsearch.robot.numbering import numbers_in
from modsearch.space.decisions import Decisions
from modsearch.strategy.bound_tables import (
    bounded_cases,
    joints_needed,
    leading_sums,
    pack_graph,
    rank_weights,
    required_sums,
    sum_limits,
)
from modsearch.strategy.link_lengths import anchored, measure

# Each band aims to visit this many times the nodes of the one before, so that walking them again costs little.
# Arms cost more to check for a region or an uncertainty, so there it pays to overshoot the last one by less.
_GROWTH, _VARIED_GROWTH = 2.0, 1.4
# In a space above that size, a band is at most so many times as wide as the one before.
LARGE, _WIDENING = 1_000_000, 2.0
_STEPS_PER_CALL = 4_000_000
# From this size on, exact lengths save more in the walk than they cost to work out.
_EXACT_FROM = 100_000_000
# Intervals blur the lengths, so with ranges it takes so many times as many sets.
_IN_RANGES = 1000
# With a stock, a cut range's size is not known, so a space up to this size is cut assembly by assembly.
_MOST_ITEMISED = 5_000_000
# Sums this close count as equal. Results round them to nine decimals, and large ones lose more in adding.
_ROUNDING, _RELATIVE_ROUNDING = 2e-9, 1e-13


class Cuts(NamedTuple):
    """What a walk has left out. Unless `exact`, the counts include sequences that the stock does not allow."""

    by_bound: Counts  # assemblies that are proven infeasible
    exact: bool
    ranking: int  # those that the last band left out for their rank, also counted whatever the stock
    stock: int  # sequences that were cut for the stock itself


class BranchAndBound:
    """Yields the rows of a space that no bound rules out; best first where the ranking adds up (`banded`).

    `numbers` gives each of the space's modules its number in the problem. Without `bounded` nothing is cut.
    `stock` gives each limited module the name of its part, and the pieces of that. With `stand_ins`, which maps twins
    to their stand-in, or with ranges, the rows are sets.
    """

    def __init__(
        self,
        problem: Problem,
        decisions: Decisions,
        numbers: dict[Module, int],
        stock: Mapping[Module, tuple[str, int]],
        bounded: bool = True,
        stand_ins: Mapping[Module, Module] | None = None,
    ) -> None:
        arms, decisions = decisions, decisions.merged(stand_ins) if stand_ins else decisions
        problem = problem if bounded else replace(problem, ceilings={})
        self._problem, self._ranking = problem, problem.ranking
        shapes = [anchored(module) for module in problem.modules]
        self.width = decisions.row_width()
        self.sequences = decisions.sizes()[0]  # the size of the space without its stock
        self.paths = decisions.sizes(of_sets=True)[0]  # the same, but a set counts once
        exact = bounded and (self.paths // _IN_RANGES if problem.numbering.has_ranges else problem.size) >= _EXACT_FROM
        self.counts_cuts = self.sequences == problem.size or self.sequences <= _MOST_ITEMISED
        itemise = self.counts_cuts and self.sequences != problem.size
        self._most_uncertain, needed = joints_needed(problem) if bounded and not itemise else (0, 0)
        enough = decisions.with_count(lambda module: module.dof, needed) if needed else decisions
        measured = measure(
            enough, {module: shapes[k] for module, k in numbers.items()}, exact and bool(enough.edges[0])
        )
        self._sizes = measured.decisions.sizes()
        cursor = self._cursors = np.zeros(1, Cursor.layout)
        cursor["depth"], cursor["low"], cursor["high"], cursor["cutoff"] = AFTER_BAND, -math.inf, -math.inf, math.inf
        cursor["lowest"], cursor["highest"], cursor["leading"] = -math.inf, math.inf, -1
        if bounded:
            cursor["lowest"], cursor["highest"] = required_sums(problem)
        if problem.task.owned:
            cursor["lowest"][0, TO_BUY] = -math.inf  # the walk knows only the least that an arm needs
        cursor["itemise"] = itemise
        # A sum can vary far more among the arms than among their sets.
        leading = leading_sums(problem, arms, numbers) if bounded and not problem.lists_all else {}
        self.banded, self._weights = bool(leading), rank_weights(problem, leading)
        self._tie_breaks = sum(
            self._weights[k] * sum_limits(problem, arms, numbers, k)[1] for k in list(leading)[1:] if self._weights[k]
        )
        if leading and problem.ranking.pareto:
            cursor["compared"][0, list(leading)], cursor["leading"] = 1, next(iter(leading))
        tasks, self._owners = bounded_cases(problem) if bounded else ([replace(problem.task, goals=())], [])
        pieces = self._pieces(stock, numbers)
        packed = pack_graph(problem, tasks, measured, numbers, shapes, self._weights, *pieces)
        (self._graph, cursor["prices"], cursor["credit"]), cursor["buying"] = packed, self._weights[TO_BUY]
        ranks = self._graph.edges["rank"] + self._weights[TO_BUY] * self._graph.edges["surcharge"]
        cursor["exact"], cursor["unit"] = measured.exact, ranks.max(initial=1e-3) * 1e-9
        start = self._graph.nodes[0]
        cursor["rounding"] = max(_ROUNDING, _RELATIVE_ROUNDING * (start["highest"] + cursor["credit"][0]))
        cursor["sum_rounding"] = np.maximum(_ROUNDING, _RELATIVE_ROUNDING * (start["most"] + cursor["credit"][0]))
        self._stock, self._owned = self._graph.stock.copy(), self._graph.owned.copy()
        self._frames = np.zeros(self.width + 1, Frame.layout)
        nodes, by_goal = len(self._sizes), (len(self._owners), len(self._sizes))
        self._cuts = CutCounts(*(np.zeros(shape) for shape in (nodes, nodes, by_goal, by_goal)))
        self._growth = _VARIED_GROWTH if problem.is_varied else _GROWTH
        self._visited, self._release, self._width = 0, 1.0, 0.0

    def _pieces(self, stock: Mapping[Module, tuple[str, int]], numbers: dict[Module, int]) -> tuple[Array, Array]:
        """The graph's `parts` and `stock`. A part is counted at the place of its first module."""
        parts, firsts = np.arange(len(self._problem.modules)), dict[str, int]()
        pieces = np.full(len(parts), self.width)
        for module, (part, count) in stock.items():
            parts[numbers[module]] = firsts.setdefault(part, numbers[module])
            pieces[firsts[part]] = min(count, self.width)
        return parts, pieces

    @property
    def in_band(self) -> bool:
        """Whether the present band has more to walk."""
        return bool(self._cursors["depth"][0] != AFTER_BAND)

    @property
    def reached(self) -> float:
        """The rank up to which the present band goes."""
        return float(self._cursors["high"][0])

    @property
    def all_barred(self) -> bool:
        """Whether no first joint can meet the requirements."""
        return bool(self._problem.ceilings.get("require", np.ones(1)).max() < 1)

    @property
    def band(self) -> Band:
        """All that the bands so far hold."""
        return Band(self._weights, self.reached + float(self._cursors["rounding"][0]))

    def least_open(self, name: str, rank: float = -math.inf) -> float:
        """The least of a sum in any feasible arm beyond the bands before the present one, and beyond this `rank`."""
        start, place = self._graph.nodes[0], SUMS.index(name)
        least = max(start["least"][place], self._cursors["lowest"][0, place])
        least = max(least, start["least_bought"] - self._cursors["credit"][0]) if place == TO_BUY else least
        rank = max(rank, self._cursors["low"][0])
        return float(max(least, rank - self._tie_breaks) if self._weights[place] == 1 else least)

    def next_band(self) -> bool:
        """Start the next band; False if nothing is left that could be listed."""
        cursor = self._cursors[0]
        if cursor["closing"]:
            return False
        if cursor["high"] == -math.inf:
            high = self._graph.nodes[0]["priced"][0] + 1e-9 if self.banded else math.inf
        elif cursor["nearest"] == math.inf or cursor["nearest"] > cursor["cutoff"] + cursor["rounding"]:
            if not len(self._graph.front):
                return False
            # A front cuts ranges that earlier bands have begun, so one more pass has to count what it took.
            cursor["closing"], high = True, cursor["high"]
        else:
            if self._visited:
                growth = max(cursor["visited"] / self._visited, 1.01)
                self._release *= min(max((self._growth - 1) / (growth - 1), 0.2), 2.0)
            self._release = min(self._release, 2.0)
            self._visited = int(cursor["visited"])
            released = np.cumsum(cursor["postponed"])
            wanted = min(max(self._release * self._visited, 200), released[-1])
            octave, part = divmod(int(np.searchsorted(released, wanted)) + 1, BINS_PER_OCTAVE)
            step = (2.0**octave * (1 + part / BINS_PER_OCTAVE) - 1) * cursor["unit"]
            if self._problem.size > LARGE:
                # Near the root, one postponed node can hide much of the space, so bands may widen only gradually.
                step = min(step, _WIDENING * self._width)
            high = max(cursor["high"] + step, cursor["nearest"])
            self._width = max(high - cursor["high"], self._width / 2)
        cursor["low"], cursor["high"], cursor["nearest"] = cursor["high"], high, math.inf
        cursor["depth"], cursor["visited"], cursor["postponed"], cursor["position"] = BEFORE_BAND, 0, 0, 0
        self._graph.nodes["beyond"] = 0
        return True

    def rows(self, count: int) -> Array:
        """Up to `count` more rows of the band. It returns within a fraction of a second, even with none."""
        rows = np.full((count, self.width), -1, np.int16)
        count = walk_rows(self._graph, self._cursors, self._frames, rows, self._cuts, _STEPS_PER_CALL)
        return rows[:count].astype(self._problem.numbering.dtype, copy=False)

    def admits(self, rows: Array) -> Array:
        """Which of any sequences are assemblies that a band after the present one would yield.

        Members of a range can lie in later bands than the range does, so with ranges any band will do.
        """
        cursors, admitted = self._cursors.copy(), np.zeros(len(rows), bool)
        cursors["low"], cursors["high"] = -math.inf if self._problem.numbering.has_ranges else cursors["high"], math.inf
        graph = self._graph._replace(stock=self._stock.copy(), owned=self._owned.copy())
        if self._problem.has_base_region:
            # Over a region's many places, the bounds on reach pay only for whole ranges of arms.
            graph = graph._replace(probes=graph.probes[:, :0].copy())
        admit_rows(graph, cursors, np.zeros_like(self._frames), numbers_in(rows), admitted)
        return admitted

    def tighten(self, cutoff: Array) -> None:
        """From now on, cut what cannot pass `cutoff`."""
        if len(cutoff) and self._ranking.names[0] in self._problem.ceilings and not self._ranking.pareto:
            alone = np.arange(len(self._problem.modules))[:, None]
            beaten = self._ranking.keys(hopes_of(self._problem, alone))[:, 0] > cutoff[0, 0]
            self._graph.barred[:-1][beaten & (self._graph.barred[:-1] == Fate.KEPT)] = Fate.BEYOND
        if not (self.banded and len(cutoff)):
            return
        sums = np.zeros((len(cutoff), len(SUMS)))
        for place, name in enumerate(self._ranking.key_names):
            if self._ranking.is_sum(name):
                sums[:, SUMS.index(name)] = cutoff[:, place]
        if self._ranking.pareto:
            cursor, front = self._cursors[0], self._graph.front
            known = set(map(tuple, front["sums"].tolist()))
            new = [
                (point, cursor["low"], cursor["high"], cursor["position"])
                for point in sums.tolist()
                if tuple(point) not in known
            ]
            self._graph = self._graph._replace(front=np.array([*front, *new], front.dtype))
        else:
            self._cursors["cutoff"] = min(sums[0] @ self._weights, self._cursors["cutoff"][0])

    def cuts(self) -> Cuts:
        """What has been left out so far."""
        counts: Counts = Counter({("require", NO_GOAL): self._assemblies(self._cuts.require)})
        counts["joints", self._most_uncertain] = self.sequences - self._sizes[0]
        for reason, table in (("reach", self._cuts.reach), ("torque", self._cuts.torque)):
            for case in np.flatnonzero(table.any(axis=1)).tolist():
                counts[reason, self._owners[case]] += self._assemblies(table[case])
        beyond, stock = self._assemblies(self._graph.nodes["beyond"]), self._assemblies(self._cuts.stock)
        return Cuts(+counts, self.counts_cuts, beyond, stock)

    def _assemblies(self, times: Array) -> int:
        """The assemblies in the ranges that were cut `times` (nodes,) at each node."""
        nodes = np.flatnonzero(times)
        return sum(whole(times[node]) * self._sizes[node] for node in nodes.tolist())
