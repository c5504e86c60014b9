"""Packing modules and a task into the arrays that compiled code reads."""

import math
from collections.abc import Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.pairs import holds_joints
from modsearch.errors import ModsearchError
from modsearch.geometry.poses import inverse, make_pose
from modsearch.geometry.shapes import Shape
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.tables import (
    ObstacleKind,
    PackedBeam,
    PackedCapsule,
    PackedGoal,
    PackedObstacle,
    PackedSegment,
    flat_pose,
)
from modsearch.robot.module import Module
from modsearch.robot.parts import Beam
from modsearch.tasks.task import Goal, Task


def pack_modules(modules: Sequence[Module], task: Task) -> tuple[Array, Array, Array, Array]:
    """`first_segment`, `segments`, `capsules` and `beams` for modules that the task has adjusted."""
    first = np.cumsum([0, *(module.dof + 1 for module in modules)])
    segments = np.zeros(first[-1], PackedSegment.layout)
    capsules: list[tuple[object, ...]] = []
    beams: list[tuple[object, ...]] = []
    for start, module in zip(first, modules, strict=False):
        for number, segment in enumerate(module.segments):
            packed, before = segments[start + number], (len(capsules), len(beams))
            packed["end"] = flat_pose(segment.end)
            for body in segment.bodies:
                packed["mass"] += body.mass
                packed["moment"] += body.mass * body.com
                beams += map(_pack_beam, body.beams)
                for shape in body.shapes if task.collisions else ():
                    capsules += _pack_capsules(shape, *holds_joints(module, body))
            packed["capsules"], packed["beams"] = (before[0], len(capsules)), (before[1], len(beams))
        limits = task.torque_limits(module.joints)
        for packed, joint, limit in zip(segments[start:], module.joints, limits, strict=False):
            packed["prismatic"], packed["lower"], packed["upper"] = (
                joint.type == "prismatic",
                joint.lower,
                joint.upper,
            )
            packed["torque"], packed["compliance"] = min(limit, HUGE), 1 / (joint.stiffness or math.inf)
    return first, segments, np.array(capsules, PackedCapsule.layout), np.array(beams, PackedBeam.layout)


def _pack_capsules(shape: Shape, holds_before: bool, holds_after: bool) -> list[tuple[object, ...]]:
    from modsearch.collision.capsules import fit_capsules

    return [
        (
            np.concatenate([outer.start, outer.end, (inner or outer).start, (inner or outer).end]),
            outer.radius,
            inner.radius if inner else -1.0,
            math.dist(outer.start, outer.end) / 2,
            0,
            holds_after,
            holds_before,
        )
        for outer, inner in fit_capsules(shape)
    ]


def _pack_beam(beam: Beam) -> tuple[object, ...]:
    length = math.dist(beam.start, beam.end)
    bore = beam.diameter - 2 * beam.wall
    area, second_moment = (math.pi * (beam.diameter**2 - bore**2) / 4, math.pi * (beam.diameter**4 - bore**4) / 64)
    bending = length / (beam.youngs_modulus * second_moment)
    torsion = length / (beam.shear_modulus * 2 * second_moment)
    along, across = length / (beam.youngs_modulus * area), bending * length**2 / 12
    axis = (beam.end - beam.start) / max(length, 1e-300)
    return (beam.start + beam.end) / 2, axis, along, across, torsion, bending, 0


def pack_goals(task: Task) -> Array:
    """Goals (bases, goals), as each base pose sees them."""
    packed = np.zeros((len(task.bases), len(task.goals)), PackedGoal.layout)
    for row, base in zip(packed, task.bases, strict=True):
        for record, goal, span in zip(row, task.goals, task.target_spans, strict=True):
            _pack_goal(record, goal, base[:3, :3])
            record["targets"], record["gravity"] = (span.start, span.stop), task.gravity @ base[:3, :3]
    return packed


def _pack_goal(packed: np.void, goal: Goal, base: Array) -> None:
    turn = np.eye(3) if goal.frame == "tool" else base
    packed["in_tool"], packed["payload"], packed["payload_com"] = (
        goal.frame == "tool",
        goal.payload.mass,
        goal.payload.com,
    )
    packed["force"], packed["moment"] = goal.wrench[:3] @ turn, goal.wrench[3:] @ turn
    if goal.direction is not None:
        packed["direction"] = goal.direction @ turn / np.linalg.norm(goal.direction)
    if goal.wanted_stiffness is not None:
        values, axes = np.linalg.eigh(goal.wanted_stiffness)
        kept = values > 1e-9 * values[-1]
        packed["wanted"] = (axes * np.sqrt(values * kept + 0.0).real).T[::-1].dot(base).ravel()
        packed["wanted_rank"] = kept.sum()


def pack_obstacles(task: Task) -> Array:
    """Obstacles (bases, shapes), as each base pose sees them."""
    shapes = [shape for obstacle in task.obstacles for shape in obstacle.shapes] if task.collisions else []
    packed = [_pack_obstacle(shape.moved(inverse(base))) for base in task.bases for shape in shapes]
    return np.array(packed, PackedObstacle.layout).reshape(len(task.bases), len(shapes))


def _pack_obstacle(shape: Shape) -> tuple[object, ...]:
    if shape.mesh is not None:
        points = np.concatenate([piece.vertices for piece in shape.mesh.pieces])
        low, high = points.min(axis=0), points.max(axis=0)
        return ObstacleKind.BOX, False, flat_pose(shape.pose @ make_pose((low + high) / 2)), (high - low) / 2
    if shape.kind == "box":
        return ObstacleKind.BOX, True, flat_pose(shape.pose), np.divide(shape.size, 2)
    kind = ObstacleKind.CYLINDER if shape.kind == "cylinder" else ObstacleKind.SPHERE
    return kind, True, flat_pose(shape.pose), (shape.size[0], shape.size[0], shape.size[-1] / 2)


def check_size(what: str, count: int, most: int) -> None:
    """Refuse what the fixed-size records cannot hold."""
    if count > most:
        raise ModsearchError(f"{what}: {count} is more than the limit of {most}")
