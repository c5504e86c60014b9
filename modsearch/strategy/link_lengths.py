"""The lengths between joints that each decision adds, from which the walk bounds what is still to come."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from modsearch.geometry.poses import inverse, make_pose
from modsearch.kernels.bounds.partial_arm import PartialArm, Phase, Probe, try_module
from modsearch.kernels.model.goals import pack_goals
from modsearch.kernels.model.modules import pack_modules
from modsearch.kernels.model.tables import flat_pose
from modsearch.robot.module import Module
from modsearch.space.automaton import TooManyStates, explore
from modsearch.space.decisions import FINISH, Decisions
from modsearch.tasks.task import Task

Point = tuple[float, ...]
_ORIGIN = (0.0, 0.0, 0.0)
_MOST_NODES = 40_000
# m. Points are rounded so that equal runs share a node; a length is padded to cover that.
_DIGITS, _PAD = 8, 2e-8


class LinkLengths(NamedTuple):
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


def measure(decisions: Decisions, shapes: Mapping[Module, Module], exact: bool) -> LinkLengths:
    """The lengths of `decisions`, whose modules have the geometry of their `shapes`.

    To be `exact`, each node is split by where the nearest chosen joint lies, if that makes few enough nodes.
    """
    extend = _extender(shapes)
    if exact and _runs_of_links(decisions) <= _MOST_NODES:
        try:
            return _split(decisions, extend)
        except TooManyStates:
            pass
    extents = {FINISH: 0.0}
    for module in shapes:
        closed, point, _ = extend(module, Phase.MIDDLE, _ORIGIN)
        extents[module] = closed + math.hypot(*point)
    return LinkLengths(decisions, [extents[module] for edges in decisions.edges for module in edges], False)


def _runs_of_links(decisions: Decisions) -> int:
    """About as many as the nodes that a split would make."""
    runs = [1] * len(decisions.edges)
    for node, edges in reversed(list(enumerate(decisions.edges))):
        runs[node] += sum(runs[to] for module, to in edges.items() if module is not FINISH and not module.dof)
    return sum(runs)


def _split(decisions: Decisions, extend: Any) -> LinkLengths:
    """A node is also the head's last joint in the head's outlet, and the nearest chosen joint in the open inlet."""

    def step(node: Any, module: Module) -> tuple[float, Any]:
        number, head, point = node
        to = decisions.edges[number][module]
        if module is FINISH:
            return 0.0 if head is None else math.dist(head, point) + _PAD, (to, None, _ORIGIN)
        if head is not None:
            closed, point, _ = extend(module, Phase.MIDDLE, point)
            return closed, (to, head, point)
        if not module.dof:
            return 0.0, (to, None, _ORIGIN)
        return 0.0, (to, extend(module, Phase.HEAD, _ORIGIN)[2], _ORIGIN)

    def moves(node: Any) -> Iterator[tuple[Any, Any]]:
        for module in decisions.edges[node[0]]:
            length, following = step(node, module)
            yield (module, length), following

    last = len(decisions.edges) - 1
    edges: Any = explore((0, None, _ORIGIN), moves, lambda node: node[0] == last, _MOST_NODES).edges
    split = Decisions(tuple({module: to for (module, _), to in own.items()} for own in edges))
    return LinkLengths(split, [length for own in edges for _, length in own], True)


def _extender(shapes: Mapping[Module, Module]) -> Any:
    """The walk's own step, so that both measure alike."""
    task, numbers = Task((), collisions=False), {module: number for number, module in enumerate(shapes)}
    first, segments, *_ = pack_modules(list(shapes.values()), task)
    probes, goals, partial = np.zeros((1, 0), Probe.layout), pack_goals(task), np.zeros(1, PartialArm.layout)
    partial["pose"] = flat_pose(np.eye(4))

    @cache
    def extend(module: Module, phase: Phase, point: Point) -> tuple[float, Point, Point]:
        """The lengths that the module's joints close, and then `point` and `head` of the `PartialArm`."""
        partial["phase"], partial["point"], partial["total"] = phase, point, _PAD
        try_module(segments, first[numbers[module]], first[numbers[module] + 1] - 1, probes, goals, partial)
        return partial["total"].item(), _rounded(partial["point"][0].tolist()), _rounded(partial["head"][0].tolist())

    return extend


def _rounded(point: Any) -> Point:
    return tuple(round(float(value), _DIGITS) + 0.0 for value in point)
