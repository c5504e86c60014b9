"""What collides, as compiled code reads it: capsules on the arm, and obstacles."""

import math
from enum import IntEnum

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import inverse, make_pose
from modsearch.geometry.shapes import Shape
from modsearch.kernels.model.record import KernelRecord, f8, field, i8
from modsearch.kernels.model.tables import flat_pose
from modsearch.tasks.task import Task


class ObstacleKind(IntEnum):
    """An obstacle's shape. A mesh is screened as its bounding box."""

    BOX = 0
    CYLINDER = 1
    SPHERE = 2


class PackedCapsule(KernelRecord):
    """One capsule around a shape, and one inside it."""

    ends = field(f8, 12)  # the two ends of the outer one's axis, then those of the inner one's
    outer = field(f8)  # the outer radius
    inner = field(f8)  # the inner radius, or -1 if there is no inner capsule
    half_length = field(f8)  # of the outer one's axis
    link = field(i8)  # in an arm, the link that carries it
    parent = field(i8)  # whether its body holds the joint after it
    child = field(i8)  # whether its body holds the joint before it


class PackedObstacle(KernelRecord):
    """One shape of an obstacle."""

    kind = field(i8)  # an ObstacleKind
    solid = field(i8)  # whether all inside it is obstacle; not so for a mesh's box
    pose = field(f8, 12)  # of its centre
    size = field(f8, 3)  # half the edges; or the radius twice, and half the length


def pack_capsules(shape: Shape, holds_before: bool, holds_after: bool) -> list[tuple[object, ...]]:
    """The `PackedCapsule`s of a shape, in its holder's frame."""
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
