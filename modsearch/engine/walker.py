"""Branch and bound over a space: the tables of bounds, the bands, and the count of what was cut."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from modsearch.engine.outcome import NO_GOAL
from modsearch.engine.problem import Problem
from modsearch.engine.ranking import SUMS
from modsearch.geometry.poses import Array, inverse, make_pose
from modsearch.kernels import walk
from modsearch.kernels.bounds import PROBE
from modsearch.kernels.layout import flat_pose
from modsearch.kernels.packing import pack_goals, pack_modules
from modsearch.kernels.packing_targets import enclosure
from modsearch.modules.module import Module
from modsearch.space.decisions import FINISH, Decisions
from modsearch.tasks.task import Task

# Each band aims to visit this many times the nodes of the one before, so that walking them again costs little.
_GROWTH = 2.0
_STEPS_PER_CALL = 4_000_000
_PROBES_PER_PATH = 12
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
        self._sizes = decisions.sizes()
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
        nodes, edges = _pack_decisions(decisions, numbers, problem.module_sums)
        self._weights = (
            self._rank_weights(nodes[0]) if bounded and not problem.lists_all else np.zeros(len(SUMS))
        )
        self.banded = bool(self._weights.any())
        modules = [_anchored(module) for module in problem.modules]
        self._price_lengths(nodes, edges, np.array([*map(_length, modules), 0.0]))
        task = replace(problem.task, collisions=False, goals=problem.task.goals if bounded else ())
        self._graph = walk.Graph(
            nodes,
            edges,
            *pack_modules(modules, task)[:2],
            _probes(task),
            pack_goals(task),
            np.array(
                [min(stock.get(module.id, self.width), self.width) for module in problem.modules], np.int64
            ),
            np.zeros((0, len(SUMS))),
        )
        self._stock = self._graph.stock.copy()
        self._frames = np.zeros(self.width + 1, walk.FRAME)
        self._cuts = np.zeros((2 * len(task.goals) + 1, len(nodes)), np.int64)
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
        return rows[
            : walk.walk_rows(self._graph, self._cursors, self._frames, rows, self._cuts, _STEPS_PER_CALL)
        ]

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
            kind = (
                ("require", NO_GOAL)
                if cut == len(self._cuts) - 1
                else (("reach", "torque")[cut % 2], int(cut) // 2)
            )
            counts[kind] += int(self._cuts[cut, node]) * self._sizes[node]
        return counts

    def _rank_weights(self, root: np.void) -> Array:
        """The weights on mass, cost and joints of a sum that never contradicts the ranking."""
        ranking, weights, cursor = self._ranking, np.zeros(len(SUMS)), self._cursors[0]
        spreads = root["most"] - root["least"]
        leading = []
        for name in ranking.key_names:
            if name not in SUMS:
                leading = [] if ranking.pareto else leading
                break
            leading += [SUMS.index(name)] if spreads[SUMS.index(name)] > 1e-9 else []
        if not leading:
            return weights
        weights[leading[0]] = 1.0
        if ranking.pareto:
            cursor["compared"][leading], cursor["leading"] = 1, leading[0]
        elif len(leading) > 1:
            # If the first metric moves in steps, the second can break its ties inside half a step.
            steps = self._problem.module_sums[:, leading[0]] * 1e4
            if np.abs(steps - steps.round()).max() < 1e-7:
                weights[leading[1]] = (
                    np.gcd.reduce(steps.round().astype(np.int64)) * 0.5e-4 / spreads[leading[1]]
                )
        return weights

    def _price_lengths(self, nodes: Array, edges: Array, lengths: Array) -> None:
        ranks = self._problem.module_sums @ self._weights
        real = (lengths > 1e-6) & (lengths < 1e6) & (ranks > 0)
        rates = ranks[real] / lengths[real] if real.any() else np.zeros(1)
        prices = rates.min() * np.array([0, 1, 1.4, 2, 3, 5, 9, 20])
        cursor = self._cursors[0]
        cursor["prices"], cursor["unit"] = prices, max(ranks.max(), 1e-3) * 1e-9
        edges["rank"] = ranks[edges["module"]]
        for node in nodes[-2::-1]:
            own = edges[node["first_edge"] : node["last_edge"]]
            after, length = nodes[own["to"]], lengths[own["module"]]
            node["priced"] = (own["rank"][:, None] - prices * length[:, None] + after["priced"]).min(axis=0)
            node["highest"], node["span"] = (
                (own["rank"] + after["highest"]).max(),
                (length + after["span"]).max(),
            )


def _pack_decisions(decisions: Decisions, numbers: dict[Module, int], sums: Array) -> tuple[Array, Array]:
    pairs = [
        (-1 if module is FINISH else numbers[module], to)
        for own in decisions.edges
        for module, to in own.items()
    ]
    nodes, edges = np.zeros(len(decisions.edges), walk.NODE), np.zeros(len(pairs), walk.EDGE)
    edges["module"], edges["to"] = np.transpose(pairs)
    edges["sums"] = sums[edges["module"]]
    nodes["last_edge"] = np.cumsum([len(own) for own in decisions.edges])
    nodes["first_edge"][1:] = nodes["last_edge"][:-1]
    for node in nodes[-2::-1]:
        own = edges[node["first_edge"] : node["last_edge"]]
        after = nodes[own["to"]]
        node["least"], node["most"] = (
            (own["sums"] + after["least"]).min(axis=0),
            (own["sums"] + after["most"]).max(axis=0),
        )
    return nodes, edges


def _anchored(module: Module) -> Module:
    """The same module with each joint's origin where its axis meets a neighbour's, which tightens the bounds."""
    joints = list(module.joints)
    for number, joint in enumerate(joints if len(joints) > 1 else ()):
        other = inverse(joint.pose) @ module.joints[number - 1 if number else 1].pose
        origin, axis = other[:3, 3], other[:3, 2]
        slant = axis[:2] @ axis[:2]
        height = origin[2] - axis[2] * (origin[:2] @ axis[:2] / slant if slant > 0.01 else 0.0)
        joints[number] = replace(joint, pose=joint.pose @ make_pose((0, 0, height)))
    return replace(module, joints=tuple(joints)) if len(joints) > 1 else module


def _length(module: Module) -> float:
    """The most that a module adds to the lengths between joints (m), as `kernels.bounds` measures them."""
    total = float(np.linalg.norm(module.segments[0].end[:3, 3]))
    for joint, segment in zip(module.joints, module.segments[1:], strict=True):
        middle = play = 0.0
        if joint.type == "prismatic":
            limited = math.isfinite(joint.upper - joint.lower)
            middle, play = (
                ((joint.lower + joint.upper) / 2, (joint.upper - joint.lower) / 2) if limited else (0.0, 1e9)
            )
        total += math.dist(segment.end[:3, 3], (0, 0, -middle)) + play
    return total


def _probes(task: Task) -> Array:
    chosen = [
        (number, goal.targets[k])
        for number, goal in enumerate(task.goals)
        for k in sorted(set(np.linspace(0, len(goal.targets) - 1, _PROBES_PER_PATH).astype(int)))
    ]
    probes = [
        (flat_pose(inverse(base) @ t.pose), *enclosure(t), goal) for base in task.bases for goal, t in chosen
    ]
    return np.array(probes, PROBE).reshape(len(task.bases), len(chosen))
