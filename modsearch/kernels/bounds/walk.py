"""The walk of branch and bound: depth first within one band of ranks, cutting what the bounds rule out.

A partial assembly's `floor` is a lower bound on the rank of every feasible way to finish it:

    floor = rank so far + max over prices p of (least of (rank - p · length) to come + p · length still missing).

Owned pieces make that least too low, since it takes every such module for free. So it also counts as no less than
what it would be with nothing owned, minus the `credit`: the worth of the owned pieces that are left.

A band has the floors from `low` (exclusive) to `high`. Bands in rising order make the walk best first, in constant
memory. Each assembly is written, or counted with the range that is cut, in the one band that holds its floor. What
lies beyond the last band is counted there, so that the counts must add up to the space.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.bounds.graph import PRICES, SUM_COUNT, TO_BUY, DecisionEdge, DecisionNode, Graph
from modsearch.kernels.bounds.partial_arm import PartialArm, Phase, begin, extend, missing_length
from modsearch.kernels.compiling import entry, inlined, inner
from modsearch.kernels.model.record import KernelRecord, f8, field, i8
from modsearch.metrics.registry import SUMS

# Postponed nodes are counted by the logarithm of their distance from the band, in this many bins per octave.
BINS_PER_OCTAVE, OCTAVES = 4, 64
# The cursor's depth outside a band.
BEFORE_BAND, AFTER_BAND = -1, -2
_DOF = SUMS.index("dof")


class Fate(IntEnum):
    """What becomes of a partial assembly."""

    KEPT = 0
    DONE = 1  # Earlier bands have dealt with all of it.
    BEYOND = 2  # It belongs to a later band, or cannot enter the ranking.
    STOCK = 3  # It needs more pieces of a module than there are.
    REQUIRE = 4  # A sum, or what the first joint allows, must break a requirement.
    REACH = 5  # A goal is too far or too near.
    TORQUE = 6  # A goal overloads the last joint.


class Frame(KernelRecord):
    """One level of the walk's stack."""

    node = field(i8)  # where it stands in the graph
    edge = field(i8)  # the next edge to take from there
    module = field(i8)  # the module that it added, or -1
    head_length = field(i8)  # how many of the modules so far belong to the head
    first_joint = field(i8)  # the module of the first joint, or -1 before it
    members = field(f8)  # how many beginnings of arms it stands for; ranges can make too many for an integer
    rank = field(f8)  # so far
    floor = field(f8)  # see above
    credit = field(f8)  # likewise, in money
    pool = field(i8)  # that of the module that it added
    position = field(f8)  # its place in a walk that cut nothing
    sums = field(f8, SUM_COUNT)  # so far
    cut = field(i8)  # the Fate of a bound that it breaks, or KEPT
    goal = field(i8)  # the goal of that bound
    partial: PartialArm = field(PartialArm)  # its lengths and loads


class Cursor(KernelRecord):
    """The walk's settings, and where it stands."""

    depth = field(i8)  # of the stack, or BEFORE_BAND or AFTER_BAND
    low = field(f8)  # the band's start
    high = field(f8)  # its end
    position = field(f8)  # on a front, the furthest Frame.position in this band
    closing = field(i8)  # whether this band only counts what a front has left out
    cutoff = field(f8)  # the rank that an assembly may not exceed
    rounding = field(f8)  # ranks this close count as equal
    sum_rounding = field(f8, SUM_COUNT)  # likewise for each sum
    prices = field(f8, PRICES)  # of length, in rank per m
    credit = field(f8)  # the worth of all owned pieces
    buying = field(f8)  # the weight of `to_buy` in the rank
    lowest = field(f8, SUM_COUNT)  # the least that `require` allows each sum
    highest = field(f8, SUM_COUNT)  # and the most
    compared = field(i8, SUM_COUNT)  # which sums a front compares
    leading = field(i8)  # the one of them that is the rank, or -1 without a front
    itemise = field(i8)  # whether cuts are counted assembly by assembly, as a limited stock needs
    exact = field(i8)  # whether the nodes' lengths count each link whole, from the joint that is already chosen
    visited = field(i8)  # the nodes that this band has examined
    nearest = field(f8)  # the lowest floor that it has postponed
    unit = field(f8)  # the distance in rank of the first bin
    postponed = field(i8, BINS_PER_OCTAVE * OCTAVES)  # how many nodes it has postponed, by distance


class CutCounts(NamedTuple):
    """For how many beginnings of arms the ways to finish from each node were cut."""

    stock: Array  # (nodes,)
    require: Array  # (nodes,)
    reach: Array  # (goals, nodes)
    torque: Array  # (goals, nodes)


@inlined
def _start(frame: Frame, graph: Graph, cursor: Cursor) -> None:
    frame.node, frame.edge, frame.module, frame.head_length = 0, graph.nodes[0].first_edge, -1, 0
    frame.rank, frame.floor, frame.position, frame.cut = 0.0, -math.inf, 0.0, Fate.KEPT
    frame.first_joint, frame.members, frame.credit = -1, 1, cursor.credit
    for k in range(SUM_COUNT):
        frame.sums[k] = 0.0
    begin(frame.partial)


@inlined
def _take(graph: Graph, frame: Frame, pieces: int) -> None:
    """Take the frame's module from the stock and from what is owned, or with -1 put it back."""
    graph.stock[graph.parts[frame.module]] -= pieces
    graph.owned[frame.pool] -= pieces


@inlined
def _postpone(cursor: Cursor, floor: float) -> None:
    if floor <= cursor.cutoff + cursor.rounding:
        cursor.nearest = min(cursor.nearest, floor)
        # A float's exponent and first two binary digits are its logarithm, near enough.
        bits = np.float64(1 + (floor - cursor.high) / cursor.unit).view(np.int64)
        cursor.postponed[min((bits >> 50) - 4 * 1023, BINS_PER_OCTAVE * OCTAVES - 1)] += 1


@inlined
def _dominated(front: Any, cursor: Cursor, frame: Frame, node: DecisionNode) -> bool:
    """The closing band asks what was known in the band of the frame's floor, to find just what was left out."""
    then = frame.floor if cursor.closing else cursor.high
    for number in range(len(front)):
        point = front[number]
        no_worse, better = then > point.high or (then > point.low and frame.position > point.position), False
        for k in range(SUM_COUNT):
            if cursor.compared[k]:
                least = max(frame.sums[k] + node.least[k], frame.floor if k == cursor.leading else -math.inf)
                no_worse &= point.sums[k] <= least + cursor.sum_rounding[k] / 4
                better |= point.sums[k] < least - cursor.sum_rounding[k]
        if no_worse and better:
            return True
    return False


@inlined
def _descend(graph: Graph, cursor: Cursor, frames: Any, depth: int, edge: DecisionEdge) -> int:
    """Fill frame `depth + 1` by taking `edge`, and return its Fate."""
    parent, node = frames[depth], graph.nodes[edge.to]
    rank, limit = parent.rank + edge.rank, max(min(cursor.high, cursor.cutoff + cursor.rounding), cursor.low)
    credit, surcharge = parent.credit, 0.0
    if edge.pool >= 0 and graph.owned[edge.pool] > 0:
        credit -= edge.surcharge
    elif edge.pool >= 0:
        rank, surcharge = rank + cursor.buying * edge.surcharge, edge.surcharge
    allowance = cursor.buying * credit + cursor.rounding
    floor = max(parent.floor, rank + max(node.priced[0], node.bought[0] - allowance))
    in_stock = edge.module < 0 or graph.stock[graph.parts[edge.module]] > 0
    if floor > limit:
        if in_stock:
            _postpone(cursor, floor)
        return Fate.BEYOND
    if max(floor, rank + node.highest) <= cursor.low - cursor.rounding and not cursor.closing:
        return Fate.DONE
    first_joint = edge.module if parent.first_joint < 0 and edge.sums[_DOF] else parent.first_joint
    if graph.barred[first_joint] == Fate.BEYOND:
        return Fate.BEYOND
    frames[depth + 1] = parent
    frame = frames[depth + 1]
    frame.node, frame.edge, frame.module, frame.rank, frame.floor = edge.to, node.first_edge, edge.module, rank, floor
    frame.first_joint, frame.members = first_joint, parent.members * edge.members
    frame.credit, frame.pool = credit, edge.pool
    frame.sums[TO_BUY] += surcharge
    if graph.barred[first_joint] == Fate.REQUIRE:
        frame.cut = Fate.REQUIRE
    frame.head_length += edge.module >= 0 and parent.partial.phase == Phase.HEAD
    for k in range(SUM_COUNT):
        frame.sums[k] += edge.sums[k]
        too_high = frame.sums[k] + node.least[k] > cursor.highest[k] + cursor.sum_rounding[k]
        if too_high or frame.sums[k] + node.most[k] < cursor.lowest[k] - cursor.sum_rounding[k]:
            frame.cut = Fate.REQUIRE
    if frame.sums[TO_BUY] + node.least_bought - credit > cursor.highest[TO_BUY] + cursor.sum_rounding[TO_BUY]:
        frame.cut = Fate.REQUIRE
    if not in_stock:
        frame.cut = Fate.STOCK
    elif edge.module >= 0:
        first, last = graph.first_segment[edge.module], graph.first_segment[edge.module + 1] - 1
        extend(graph.segments, first, last, graph.probes, graph.goals, frame.partial)
    if frame.cut == Fate.KEPT:
        missing, goal = missing_length(frame.partial, edge.module < 0, cursor.exact)
        if missing > node.span:
            frame.cut, frame.goal = Fate.REACH, goal
        elif frame.partial.weak_goal >= 0:
            frame.cut, frame.goal = Fate.TORQUE, frame.partial.weak_goal
        elif missing > 0 and not cursor.itemise:
            # Length has a price, so a part that is short must still get heavier, or dearer.
            for k in range(1, PRICES):
                to_come = max(node.priced[k], node.bought[k] - allowance)
                frame.floor = max(frame.floor, rank + to_come + cursor.prices[k] * missing - cursor.rounding)
            if frame.floor > limit:
                _postpone(cursor, frame.floor)
                return Fate.BEYOND
    if cursor.leading >= 0:
        frame.position += edge.offset
        cursor.position = max(cursor.position, frame.position)
        if _dominated(graph.front, cursor, frame, node):
            cursor.visited += in_stock and frame.cut != Fate.KEPT
            return Fate.BEYOND
    cursor.visited += in_stock
    return Fate.KEPT if cursor.itemise and in_stock and edge.module >= 0 else frame.cut


@inner
def _write_row(frames: Any, depth: int, row: Any) -> None:
    head = frames[depth].head_length
    for place in range(depth):
        row[place] = frames[place + 1 if place < head else depth - place + head].module


@entry
def walk_rows(graph: Graph, cursors: Any, frames: Any, rows: Any, cuts: CutCounts, steps: int) -> int:
    """Go on with the band until `rows` is full or `steps` are taken, and return how many rows were written."""
    cursor, count = cursors[0], 0
    depth = cursor.depth
    if depth == BEFORE_BAND:
        _start(frames[0], graph, cursor)
        depth = 0
    while depth >= 0 and count < len(rows) and steps:
        frame = frames[depth]
        if frame.edge == graph.nodes[frame.node].last_edge:
            if frame.module >= 0:
                _take(graph, frame, -1)
            depth -= 1
            continue
        edge = graph.edges[frame.edge]
        frame.edge += 1
        steps -= 1
        fate, members = _descend(graph, cursor, frames, depth, edge), frame.members * edge.members
        if fate == Fate.BEYOND:
            graph.nodes[edge.to].beyond += members
        elif fate == Fate.KEPT and edge.module >= 0:
            depth += 1
            _take(graph, frames[depth], 1)
        elif fate == Fate.DONE or frames[depth + 1].floor <= cursor.low:
            continue
        elif fate == Fate.KEPT:
            _write_row(frames, depth, rows[count])
            count += 1
        elif fate == Fate.REACH:
            cuts.reach[frames[depth + 1].goal, edge.to] += members
        elif fate == Fate.TORQUE:
            cuts.torque[frames[depth + 1].goal, edge.to] += members
        elif fate == Fate.REQUIRE:
            cuts.require[edge.to] += members
        else:
            cuts.stock[edge.to] += members
    cursor.depth = depth if depth >= 0 else AFTER_BAND
    return count


@entry
def admit_rows(graph: Graph, cursors: Any, frames: Any, rows: Any, admitted: Any) -> None:
    """Mark the rows, which may be any sequences, that `walk_rows` would write in the cursor's band."""
    for number in range(len(rows)):
        row, size, depth = rows[number], 0, 0
        while row[size] >= 0:
            size += 1
        _start(frames[0], graph, cursors[0])
        kept = True
        while kept and depth <= size:
            frame = frames[depth]
            place = depth if frame.partial.phase == Phase.HEAD else size - 1 - depth + frame.head_length
            module, kept = row[place] if depth < size else -1, False
            for k in range(frame.edge, graph.nodes[frame.node].last_edge):
                if graph.edges[k].module == module:
                    kept = _descend(graph, cursors[0], frames, depth, graph.edges[k]) == Fate.KEPT
            if kept:
                depth += 1
                if module >= 0:
                    _take(graph, frames[depth], 1)
        admitted[number] = kept and frames[depth].floor > cursors[0].low
        for k in range(1, min(depth, size) + 1):
            _take(graph, frames[k], -1)
