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

# The bit that obstacles share once the others are taken. It says only that a touch may be allowed.
SHARED_MARK = 1 << 62
_ALL_BITS = (1 << 63) - 1


class SolidKind(IntEnum):
    """A shape's kind. An obstacle that is a mesh is screened as its bounding box."""

    BOX = 0
    CYLINDER = 1
    SPHERE = 2
    OTHER = 3  # A piece of a mesh on the arm, or a shape whose contacts are left to coal.


class PackedCapsule(KernelRecord):
    """One capsule around a shape, and one inside it."""

    ends = field(f8, 12)  # the two ends of the outer one's axis, then those of the inner one's
    outer = field(f8)  # the outer radius
    inner = field(f8)  # the inner radius, or -1 if there is no inner capsule
    half_length = field(f8)  # of the outer one's axis
    link = field(i8)  # in an arm, the link that carries it
    level = field(i8)  # and the real joints before that
    parent = field(i8)  # whether its body holds the joint after it
    child = field(i8)  # whether its body holds the joint before it
    box = field(f8, 12)  # the shape's bounding box: three half edges, then its centre
    kind = field(i8)  # a SolidKind, which fills that box
    heights = field(f8, 4)  # in an arm, that box's least and greatest z: from the joint before it, then from the next
    tool = field(i8)  # in an arm, whether it is part of the tool or of the payload
    names = field(i8)  # a bit for each name in a `may_touch` that its body answers to
    may_touch = field(i8)  # the bits of the names that its body may touch


class PackedObstacle(KernelRecord):
    """One shape of an obstacle."""

    kind = field(i8)  # a SolidKind
    solid = field(i8)  # whether all inside it is obstacle; not so for a mesh's box
    pose = field(f8, 12)  # of its centre
    size = field(f8, 3)  # half the edges; or the radius twice, and half the length
    mark = field(i8)  # its obstacle's bit in PackedGoal.touches, or 0 if no goal may touch it


def pack_capsules(
    shape: Shape, holds_before: bool, holds_after: bool, names: int = 0, may_touch: int = 0
) -> list[tuple[object, ...]]:
    """The `PackedCapsule`s of a shape, in its holder's frame.

    If it may touch a name whose bit does not fit, it has no inner capsule, which leaves its contacts to coal.
    """
    from modsearch.collision.capsules import fit_capsules

    return [
        (
            np.concatenate([outer.start, outer.end, (inner or outer).start, (inner or outer).end]),
            outer.radius,
            inner.radius if inner and may_touch <= _ALL_BITS else -1.0,
            math.dist(outer.start, outer.end) / 2,
            0,
            0,
            holds_after,
            holds_before,
            flat_pose(centre @ np.diag([*half, 1.0])),
            SolidKind.OTHER if shape.mesh or may_touch > _ALL_BITS else SolidKind[shape.kind.upper()],
            np.zeros(4),
            False,
            names & _ALL_BITS,
            may_touch & _ALL_BITS,
        )
        for (outer, inner), (centre, half) in zip(fit_capsules(shape), _boxes(shape), strict=True)
    ]


def with_payloads(capsules: Array, goals: Array, task: Task) -> Array:
    """The modules' `capsules` and then the payloads'. Fills in `carried` and `touches` of the packed `goals`."""
    marks, spans = _marks(task), {tuple[Shape, ...](): (0, 0)}
    added: list[tuple[object, ...]] = []
    for number, goal in enumerate(task.goals if task.collisions else ()):
        if (shapes := goal.payload.shapes) not in spans:
            first = len(capsules) + len(added)
            added += [capsule for shape in shapes for capsule in pack_capsules(shape, False, False)]
            spans[shapes] = first, len(capsules) + len(added)
        if shapes or goal.touches:
            goals["carried"][:, number] = spans[shapes]
            goals["touches"][:, number] = sum({marks[name] for name in goal.touches})
    return np.concatenate([capsules, np.array(added, PackedCapsule.layout)])


def pack_obstacles(task: Task) -> Array:
    """Obstacles (bases, shapes), as each base pose sees them."""
    marks = _marks(task)
    shapes = [(shape, marks.get(o.name, 0)) for o in task.obstacles for shape in o.shapes] if task.collisions else []
    packed = [(*_pack_obstacle(shape.moved(inverse(base))), mark) for base in task.bases for shape, mark in shapes]
    return np.array(packed, PackedObstacle.layout).reshape(len(task.bases), len(shapes))


def _marks(task: Task) -> dict[str, int]:
    touched = dict.fromkeys(name for goal in task.goals for name in goal.touches)
    return {name: min(1 << number, SHARED_MARK) for number, name in enumerate(touched)}


def _boxes(shape: Shape) -> list[tuple[Array, Array]]:
    """The pose (4, 4) and half edges (3,) of the bounding box of a primitive, or of each piece of a mesh."""
    if shape.mesh is not None:
        ranges = [(piece.vertices.min(axis=0), piece.vertices.max(axis=0)) for piece in shape.mesh.pieces]
        return [(shape.pose @ make_pose((low + high) / 2), (high - low) / 2) for low, high in ranges]
    size = shape.size
    edges = size if shape.kind == "box" else (2 * size[0], 2 * size[0], size[1] if size[1:] else 2 * size[0])
    return [(shape.pose, np.divide(edges, 2))]


def _pack_obstacle(shape: Shape) -> tuple[object, ...]:
    if shape.mesh is not None:
        points = np.concatenate([piece.vertices for piece in shape.mesh.pieces])
        low, high = points.min(axis=0), points.max(axis=0)
        return SolidKind.BOX, False, flat_pose(shape.pose @ make_pose((low + high) / 2)), (high - low) / 2
    if shape.kind == "box":
        return SolidKind.BOX, True, flat_pose(shape.pose), np.divide(shape.size, 2)
    kind = SolidKind.CYLINDER if shape.kind == "cylinder" else SolidKind.SPHERE
    return kind, True, flat_pose(shape.pose), (shape.size[0], shape.size[0], shape.size[-1] / 2)
