"""One point or pose at a time in compiled code, as tuples. A pose is its x, y and z axes, then its origin."""

import math
from typing import Any

from modsearch.kernels.compiling import inlined

Point = tuple[float, float, float]
Pose = tuple[Point, Point, Point, Point]

IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0))


@inlined
def point_at(numbers: Any, first: int) -> Point:
    return numbers[first], numbers[first + 1], numbers[first + 2]


@inlined
def put_point(numbers: Any, first: int, point: Point) -> None:
    numbers[first], numbers[first + 1], numbers[first + 2] = point


@inlined
def pose_at(numbers: Any, first: int) -> Pose:
    x, y = point_at(numbers, first), point_at(numbers, first + 3)
    return x, y, point_at(numbers, first + 6), point_at(numbers, first + 9)


@inlined
def put_pose(numbers: Any, first: int, pose: Pose) -> None:
    put_point(numbers, first, pose[0])
    put_point(numbers, first + 3, pose[1])
    put_point(numbers, first + 6, pose[2])
    put_point(numbers, first + 9, pose[3])


@inlined
def plus(a: Point, b: Point, times: float) -> Point:
    """a + times · b."""
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@inlined
def mix(s: float, a: Point, t: float, b: Point) -> Point:
    """s · a + t · b."""
    return s * a[0] + t * b[0], s * a[1] + t * b[1], s * a[2] + t * b[2]


@inlined
def inner_product(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def length(a: Point) -> float:
    return math.sqrt(inner_product(a, a))


@inlined
def carried(pose: Pose, a: Point, weight: float) -> Point:
    """A direction (weight 0), a point (1) or a first moment (its mass), in the parent frame of `pose`."""
    x, y, z, origin = pose
    return plus(plus(plus((x[0] * a[0], x[1] * a[0], x[2] * a[0]), y, a[1]), z, a[2]), origin, weight)


@inlined
def seen_from(pose: Pose, a: Point, weight: float) -> Point:
    """The inverse of `carried`."""
    offset = plus(a, pose[3], -weight)
    return inner_product(pose[0], offset), inner_product(pose[1], offset), inner_product(pose[2], offset)


@inlined
def composed(a: Pose, b: Pose) -> Pose:
    return carried(a, b[0], 0.0), carried(a, b[1], 0.0), carried(a, b[2], 0.0), carried(a, b[3], 1.0)


@inlined
def jointed(pose: Pose, q: float, slides: int) -> Pose:
    """A joint's frame once it has turned about its z axis, or slid along it."""
    x, y, z, origin = pose
    if slides:
        return x, y, z, plus(origin, z, q)
    c, s = math.cos(q), math.sin(q)
    return mix(c, x, s, y), mix(-s, x, c, y), z, origin
