"""The lengths between joints that each decision adds, from which the walk bounds what is still to come."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from modsearch.geometry.poses import inverse, make_pose
from modsearch.robot.module import Module
from modsearch.robot.parts import Joint
from modsearch.space.automaton import TooManyStates, explore
from modsearch.space.decisions import FINISH, Decisions

Point = tuple[float, ...]
_ORIGIN = (0.0, 0.0, 0.0)
_MOST_NODES = 40_000
# m. Points are rounded so that equal runs share a node; a length is padded to cover that.
_DIGITS, _PAD = 8, 2e-8


class Measured(NamedTuple):
    """Decisions with the length (m) that each edge adds, in the order of the edges.

    Unless they are `exact`, a module adds its whole extent, as if all links lay in one line.
    """

    decisions: Decisions
    lengths: list[float]
    exact: bool


def anchored(module: Module) -> Module:
    """The same module with each joint's origin where its axis meets a neighbour's, which tightens the bounds."""
    if module.dof < 2:
        return module
    joints = []
    for number, joint in enumerate(module.joints):
        other = inverse(joint.pose) @ module.joints[number - 1 if number else 1].pose
        origin, axis = other[:3, 3], other[:3, 2]
        slant = axis[:2] @ axis[:2]
        height = origin[2] - axis[2] * (origin[:2] @ axis[:2] / slant if slant > 0.01 else 0.0)
        joints.append(replace(joint, pose=joint.pose @ make_pose((0, 0, height))))
    return replace(module, joints=tuple(joints))


def measure(decisions: Decisions, shapes: Mapping[Module, Module], exact: bool) -> Measured:
    """The lengths of `decisions`, whose modules have the geometry of their `shapes`.

    To be `exact`, each node is split by where the nearest chosen joint lies, if that makes few enough nodes.
    """
    backwards = cache(lambda module, point: _backwards(shapes[module], point))
    if exact:
        try:
            return _split(decisions, shapes, backwards)
        except TooManyStates:
            pass
    extents = {FINISH: 0.0}
    for module in shapes:
        closed, point = backwards(module, _ORIGIN)
        extents[module] = closed + math.hypot(*point)
    return Measured(decisions, [extents[module] for edges in decisions.edges for module in edges], False)


def _split(decisions: Decisions, shapes: Mapping[Module, Module], backwards: Any) -> Measured:
    """A node is also the head's last joint in the head's outlet, and the nearest chosen joint in the open inlet."""

    def step(node: Any, module: Module) -> tuple[float, Any]:
        number, head, point = node
        to = decisions.edges[number][module]
        if module is FINISH:
            return 0.0 if head is None else math.dist(head, point) + _PAD, (to, None, _ORIGIN)
        if head is not None:
            closed, point = backwards(module, point)
            return closed, (to, head, point)
        if not module.dof:
            return 0.0, (to, None, _ORIGIN)
        pivot = [*_pivot(shapes[module].joints[-1])[0], 1.0]
        return 0.0, (to, _rounded((inverse(shapes[module].segments[-1].end) @ pivot)[:3]), _ORIGIN)

    def moves(node: Any) -> Iterator[tuple[Any, Any]]:
        for module in decisions.edges[node[0]]:
            length, following = step(node, module)
            yield (module, length), following

    last = len(decisions.edges) - 1
    edges: Any = explore((0, None, _ORIGIN), moves, lambda node: node[0] == last, _MOST_NODES).edges
    split = Decisions(tuple({module: to for (module, _), to in own.items()} for own in edges))
    return Measured(split, [length for own in edges for _, length in own], True)


def _backwards(module: Module, point: Point) -> tuple[float, Point]:
    """Carry a point from a module's outlet to its inlet, as `kernels.bounds` does.

    Returns the lengths that the module's joints close, and the point, or the first joint if there is one.
    """
    closed = _PAD
    for number in range(module.dof, -1, -1):
        point = (module.segments[number].end @ [*point, 1.0])[:3].tolist()
        if number:
            pivot, play = _pivot(module.joints[number - 1])
            closed, point = closed + math.dist(point, pivot) + play, _ORIGIN
    return closed, _rounded(point)


def _pivot(joint: Joint) -> tuple[Point, float]:
    if joint.type == "revolute":
        return _ORIGIN, 0.0
    if joint.upper - joint.lower == math.inf:
        return _ORIGIN, 1e9
    return (0.0, 0.0, -(joint.lower + joint.upper) / 2), (joint.upper - joint.lower) / 2


def _rounded(point: Any) -> Point:
    return tuple(round(float(value), _DIGITS) + 0.0 for value in point)
