"""A space's decisions as a graph, each node with bounds on what is still to come.

The rank of an assembly is one weighted sum of its sums that never contradicts the ranking.
"""

import math
from typing import Any, NamedTuple

from modsearch.arrays import Array
from modsearch.kernels.compiling import entry
from modsearch.kernels.model.record import KernelRecord, f8, field, i8
from modsearch.metrics.registry import SUMS

SUM_COUNT, TO_BUY = len(SUMS), SUMS.index("to_buy")
PRICES = 8


class DecisionNode(KernelRecord):
    """The ways to finish a partial assembly."""

    first_edge = field(i8)  # where its edges start
    last_edge = field(i8)  # and the one after its last
    beyond = field(f8)  # the beginnings of arms for which the present band has left it out, for their rank
    priced = field(f8, PRICES)  # for each price of length, the least of rank minus price times length to come
    bought = field(f8, PRICES)  # the same if nothing were owned
    least_bought = field(f8)  # the least `to_buy` to come if nothing were owned
    highest = field(f8)  # the most rank to come
    span = field(f8)  # the most length to come, m
    least = field(f8, SUM_COUNT)  # the least of each sum to come
    most = field(f8, SUM_COUNT)  # and the most
    steps = field(f8)  # the edges in the tree of all those ways


class DecisionEdge(KernelRecord):
    """One decision."""

    module = field(i8)  # the module that it adds, or -1 if it ends the assembly
    to = field(i8)  # the node that it leads to
    members = field(f8)  # the modules for which that one stands, or 1
    rank = field(f8)  # what it adds to the rank
    sums = field(f8, SUM_COUNT)  # and to each sum
    pool = field(i8)  # of owned pieces, from which it takes one for nothing; or -1
    surcharge = field(f8)  # what it adds to `to_buy` once that pool is empty
    offset = field(f8)  # how many steps after its node a walk that cut nothing would take it


class FrontPoint(KernelRecord):
    """A point that has been on the Pareto front, and where the walk stood when it learnt of it."""

    sums = field(f8, SUM_COUNT)  # those that the front compares
    low = field(f8)  # the band's start
    high = field(f8)  # its end
    position = field(f8)  # the walk's place in it


class Graph(NamedTuple):
    """All that the walk reads."""

    nodes: Array  # DecisionNode; 0 is the start, and the last is the end
    edges: Array  # DecisionEdge
    first_segment: Array  # as in Tables
    segments: Array  # as in Tables
    probes: Array  # Probe (base poses, ·)
    goals: Array  # as in Tables
    parts: Array  # for each module, its place in `stock`
    stock: Array  # the pieces left of each part, counted down on the way
    owned: Array  # the pieces left in each pool, likewise; below 0 once some were bought
    barred: Array  # for each module, the Fate of arms whose first joint it is
    front: Array  # FrontPoint


@entry
def total_up(nodes: Any, edges: Any, lengths: Any, prices: Any, buying: float) -> None:
    """Fill in each node's bounds from the last node back, as shortest and longest paths.

    `buying` is the weight of `to_buy` in the rank.
    """
    for number in range(len(nodes) - 2, -1, -1):
        node = nodes[number]
        for k in range(PRICES):
            node.priced[k] = node.bought[k] = math.inf
        node.least_bought = math.inf
        for k in range(SUM_COUNT):
            node.least[k] = math.inf
        for own in range(node.first_edge, node.last_edge):
            edge, after = edges[own], nodes[edges[own].to]
            rank_bought = edge.rank + buying * edge.surcharge
            node.least_bought = min(node.least_bought, edge.sums[TO_BUY] + edge.surcharge + after.least_bought)
            node.highest = max(node.highest, rank_bought + after.highest)
            node.span = max(node.span, lengths[own] + after.span)
            edge.offset = node.steps + 1
            node.steps += after.steps + 1
            for k in range(PRICES):
                node.priced[k] = min(node.priced[k], edge.rank - prices[k] * lengths[own] + after.priced[k])
                node.bought[k] = min(node.bought[k], rank_bought - prices[k] * lengths[own] + after.bought[k])
            for k in range(SUM_COUNT):
                node.least[k] = min(node.least[k], edge.sums[k] + after.least[k])
                node.most[k] = max(node.most[k], edge.sums[k] + after.most[k])
