"""The walk through a space: depth first within one band of the ranking, cutting what the bounds rule out.

A node's `floor` is a lower bound on the ranking of every feasible assembly below it. The assemblies of a band
are those from `low` (exclusive) to `high`; bands in rising order make the walk best first, in constant memory.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.bounds.partial_arm import HEAD, PARTIAL, begin, extend, missing_length
from modsearch.kernels.compiling import entry, inlined, inner
from modsearch.kernels.model.records import Record, f8, i8, record

PRICES = 8
# Postponed nodes are counted by the logarithm of their distance from the band, in this many bins an octave.
BINS_PER_OCTAVE, OCTAVES = 4, 64

# What becomes of a node. A cut has a number from 0: two for each goal (reach, torque), then one for `require`.
KEPT, POSTPONED, DROPPED = -1, -2, -3

# `priced[k]` is the least rank minus `prices[k]` times length still to come, `span` the most length.
NODE = record(first_edge=i8, last_edge=i8, priced=(f8, PRICES), highest=f8, span=f8, least=(f8, 3), most=(f8, 3))
EDGE = record(module=i8, to=i8, rank=f8, sums=(f8, 3))
FRAME = record(node=i8, edge=i8, module=i8, head_length=i8, rank=f8, floor=f8, sums=(f8, 3), cut=i8, partial=PARTIAL)

# `to_beat` is the rank that an assembly may not exceed. With a `front`, `compared` marks its sums, of which
# number `leading` is the rank. `itemise` counts cuts assembly by assembly, as a limited stock needs.
# `exact` says that the nodes' lengths count each link whole, from the joint that is already chosen.
CURSOR = record(
    depth=i8, low=f8, high=f8, to_beat=f8, prices=(f8, PRICES), lowest=(f8, 3), highest=(f8, 3),
    compared=(i8, 3), leading=i8, itemise=i8, exact=i8, visited=i8, nearest=f8, unit=f8,
    postponed=(i8, BINS_PER_OCTAVE * OCTAVES),
)  # fmt: skip

_ROUNDING = 2e-9


class Graph(NamedTuple):
    """A space's decisions with their bounds. `stock` counts down the pieces of each module."""

    nodes: Array
    edges: Array
    first_segment: Array
    segments: Array
    probes: Array
    goals: Array
    stock: Array
    front: Array


@inlined
def _start(frame: Record, graph: Graph) -> None:
    frame.node, frame.edge, frame.module, frame.head_length = 0, graph.nodes[0].first_edge, -1, 0
    frame.rank, frame.floor, frame.cut = 0.0, -math.inf, KEPT
    frame.sums[0] = frame.sums[1] = frame.sums[2] = 0.0
    begin(frame.partial)


@inlined
def _postpone(cursor: Record, floor: float) -> int:
    if floor > cursor.to_beat + _ROUNDING:
        return DROPPED
    cursor.nearest = min(cursor.nearest, floor)
    # A float's exponent and first two binary digits are its logarithm, near enough.
    bits = np.float64(1 + (floor - cursor.high) / cursor.unit).view(np.int64)
    cursor.postponed[min((bits >> 50) - 4 * 1023, BINS_PER_OCTAVE * OCTAVES - 1)] += 1
    return POSTPONED


@inlined
def _dominated(front: Any, cursor: Record, frame: Record, node: Record) -> bool:
    for member in range(len(front)):
        no_worse, better = True, False
        for k in range(3):
            if cursor.compared[k]:
                least = max(frame.sums[k] + node.least[k], frame.floor if k == cursor.leading else -math.inf)
                no_worse &= front[member, k] <= least + _ROUNDING / 4
                better |= front[member, k] < least - _ROUNDING
        if no_worse and better:
            return True
    return False


@inlined
def _descend(graph: Graph, cursor: Record, frames: Any, depth: int, edge: Record) -> int:
    """Fill frame `depth + 1` by taking `edge`, and say what becomes of it."""
    parent, node = frames[depth], graph.nodes[edge.to]
    rank, limit = parent.rank + edge.rank, min(cursor.high, cursor.to_beat + _ROUNDING)
    floor = max(parent.floor, rank + node.priced[0])
    if edge.module >= 0 and graph.stock[edge.module] <= 0:
        return DROPPED
    if floor > limit:
        return _postpone(cursor, floor)
    if max(floor, rank + node.highest) <= cursor.low - _ROUNDING:
        return DROPPED
    frames[depth + 1] = parent
    frame = frames[depth + 1]
    frame.node, frame.edge, frame.module, frame.rank, frame.floor = (edge.to, node.first_edge, edge.module, rank, floor)
    frame.head_length += edge.module >= 0 and parent.partial.phase == HEAD
    cut = frame.cut
    for k in range(3):
        frame.sums[k] += edge.sums[k]
        too_high = frame.sums[k] + node.least[k] > cursor.highest[k] + _ROUNDING
        if too_high or frame.sums[k] + node.most[k] < cursor.lowest[k] - _ROUNDING:
            cut = 2 * graph.goals.shape[1]
    if edge.module >= 0:
        first, last = graph.first_segment[edge.module], graph.first_segment[edge.module + 1] - 1
        extend(graph.segments, first, last, graph.probes, graph.goals, frame.partial)
    missing, goal = missing_length(frame.partial, edge.module < 0, cursor.exact)
    if cut == KEPT:
        weak = frame.partial.weak_goal
        cut = 2 * goal if missing > node.span else 2 * weak + 1 if weak >= 0 else KEPT
    if cut != KEPT:
        frame.cut = cut
        return cut if edge.module < 0 or not cursor.itemise else KEPT
    if missing > 0 and not cursor.itemise:
        # Length has a price, so a part that is short must still get heavier, or dearer.
        for k in range(1, PRICES):
            frame.floor = max(frame.floor, rank + node.priced[k] + cursor.prices[k] * missing - _ROUNDING)
        if frame.floor > limit:
            return _postpone(cursor, frame.floor)
    return DROPPED if _dominated(graph.front, cursor, frame, node) else KEPT


@inner
def _write_row(frames: Any, depth: int, row: Any) -> None:
    head = frames[depth].head_length
    for place in range(depth):
        row[place] = frames[place + 1 if place < head else depth - place + head].module


@entry
def walk_rows(graph: Graph, cursors: Any, frames: Any, rows: Any, cuts: Any, steps: int) -> int:
    """Go on with the band until `rows` is full or `steps` are taken, and return how many rows were written.

    `cuts[cut, node]` counts each cut once over all bands. The cursor's depth is -1 before a band and -2 after it.
    """
    cursor, count = cursors[0], 0
    depth = cursor.depth
    if depth == -1:
        _start(frames[0], graph)
        depth = 0
    while depth >= 0 and count < len(rows) and steps:
        frame = frames[depth]
        if frame.edge == graph.nodes[frame.node].last_edge:
            if frame.module >= 0:
                graph.stock[frame.module] += 1
            depth -= 1
            continue
        edge = graph.edges[frame.edge]
        frame.edge += 1
        steps -= 1
        fate = _descend(graph, cursor, frames, depth, edge)
        if fate < KEPT:
            continue
        cursor.visited += 1
        if fate == KEPT and edge.module >= 0:
            graph.stock[edge.module] -= 1
            depth += 1
        elif frames[depth + 1].floor > cursor.low:
            if fate == KEPT:
                _write_row(frames, depth, rows[count])
                count += 1
            else:
                cuts[fate, edge.to] += 1
    cursor.depth = depth if depth >= 0 else -2
    return count


@entry
def admit_rows(graph: Graph, cursors: Any, frames: Any, rows: Any, admitted: Any) -> None:
    """Mark the rows, which may be any sequences, that `walk_rows` would write in the cursor's band."""
    for number in range(len(rows)):
        row, size, depth = rows[number], 0, 0
        while row[size] >= 0:
            size += 1
        _start(frames[0], graph)
        fate = KEPT
        while fate == KEPT and depth <= size:
            frame = frames[depth]
            place = depth if frame.partial.phase == HEAD else size - 1 - depth + frame.head_length
            module, fate = row[place] if depth < size else -1, DROPPED
            for k in range(frame.edge, graph.nodes[frame.node].last_edge):
                if graph.edges[k].module == module:
                    fate = _descend(graph, cursors[0], frames, depth, graph.edges[k])
            if fate == KEPT:
                depth += 1
                if module >= 0:
                    graph.stock[module] -= 1
        admitted[number] = fate == KEPT and frames[depth].floor > cursors[0].low
        for k in range(1, min(depth, size) + 1):
            graph.stock[frames[k].module] += 1


@entry
def total_up(nodes: Any, edges: Any, lengths: Any, prices: Any) -> None:
    """Fill in each node's bounds on what is still to come, from the last node back."""
    for number in range(len(nodes) - 2, -1, -1):
        node = nodes[number]
        for k in range(PRICES):
            node.priced[k] = math.inf
        for k in range(3):
            node.least[k] = math.inf
        for own in range(node.first_edge, node.last_edge):
            edge, after = edges[own], nodes[edges[own].to]
            node.highest, node.span = (
                max(node.highest, edge.rank + after.highest),
                max(node.span, lengths[own] + after.span),
            )
            for k in range(PRICES):
                node.priced[k] = min(node.priced[k], edge.rank - prices[k] * lengths[own] + after.priced[k])
            for k in range(3):
                node.least[k] = min(node.least[k], edge.sums[k] + after.least[k])
                node.most[k] = max(node.most[k], edge.sums[k] + after.most[k])
