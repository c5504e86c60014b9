"""A space in the order that suits bounds: the base up to the first joint, then from the tool backwards.

Once both ends are chosen, the distance that the rest must span and the load on the last joint are known.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from modsearch.robot.module import Module
from modsearch.robot.stand_in import members_of
from modsearch.space.automaton import Automaton, explore

# The last decision of every assembly.
FINISH: Any = "finish"


@dataclass(frozen=True)
class Decisions:
    """Node 0 is the start, and the last node the end. `edges[n]` maps a module, or FINISH, to a later node."""

    edges: tuple[dict[Module, int], ...]

    def totals(self, best: Any, weight: Any) -> list[Any]:
        """For each node, the `best` (min or max) sum of `weight(module)` over the ways to finish."""
        weights = {module: 0 if module is FINISH else weight(module) for edges in self.edges for module in edges}
        totals = [0] * len(self.edges)
        for node in reversed(range(len(self.edges))):
            totals[node] = best((weights[m] + totals[to] for m, to in self.edges[node].items()), default=0)
        return totals

    def row_width(self) -> int:
        """The places in a row of module numbers: those of the longest arm, and one for the -1 that ends it."""
        return int(self.totals(max, lambda module: 1)[0]) + 1

    def sizes(self, *, of_sets: bool = False) -> list[int]:
        """For each node, the number of ways to finish, whatever the stock: of arms, or else `of_sets` of them."""
        sizes = [1] * len(self.edges)
        for node in reversed(range(len(self.edges) - 1)):
            sizes[node] = sum((of_sets or members_of(module)) * sizes[to] for module, to in self.edges[node].items())
        return sizes

    def merged(self, stand_ins: Mapping[Module, Module]) -> "Decisions":
        """The same graph with one edge for each group of twins, which `stand_ins` maps to their stand-in."""
        return Decisions(tuple({stand_ins.get(module, module): to for module, to in own.items()} for own in self.edges))

    def with_count(self, weight: Callable[[Module], int], count: int, *, exactly: bool = False) -> "Decisions":
        """Only the assemblies whose modules' `weight` adds up to at least `count`, or `exactly` to it."""
        end = len(self.edges) - 1

        def moves(node: Any) -> Iterator[tuple[Module, Any]]:
            number, missing = node
            for module, to in self.edges[number].items():
                left = missing if module is FINISH else missing - weight(module)
                if not (left > 0 and module is FINISH) and not (left < 0 and exactly):
                    yield module, (to, max(left, 0))

        edges = explore((0, count), moves, lambda node: node[0] == end, (count + 1) * len(self.edges)).edges
        return Decisions(edges if edges[0] else ({}, {}))


def ends_first(automaton: Automaton) -> Decisions:
    """The same assemblies, each along one path. Going backwards, a node is the state after the first joint
    and the set of states from which the modules chosen so far complete an assembly."""
    arrivals: list[list[tuple[Module, int]]] = [[] for _ in automaton.edges]
    downstream = [frozenset([state]) for state in range(len(automaton.edges))]
    for state, edges in reversed(list(enumerate(automaton.edges))):
        for module, following in edges.items():
            arrivals[following].append((module, state))
        downstream[state] = downstream[state].union(*(downstream[to] for to in set(edges.values())))
    accepting = frozenset(state for state, accepts in enumerate(automaton.accepting) if accepts)

    def moves(node: Any) -> Iterator[tuple[Module, Any]]:
        if node is FINISH:
            return
        head, states = node
        if head in (accepting if states is None else states):
            yield FINISH, FINISH
        if states is None:
            for module, to in automaton.edges[head].items():
                yield module, (to, accepting & downstream[to] if module.dof else None)
            return
        earlier: dict[Module, set[int]] = {}
        for state in states:
            for module, before in arrivals[state]:
                if before in downstream[head]:
                    earlier.setdefault(module, set()).add(before)
        for module in sorted(earlier, key=lambda module: module.id):
            yield module, (head, frozenset(earlier[module]))

    return Decisions(explore((0, None), moves, lambda node: node is FINISH).edges)
