"""Vector algebra and trigonometry on lanes."""

import math
from typing import Any

from numba.extending import overload

from modsearch.kernels.compiling import inlined
from modsearch.kernels.simd.lanes import (
    WIDTH,
    components,
    filled_like,
    larger,
    least,
    nearest_integer,
    select,
    smaller,
    sqrt,
    vector,
)

# Values that exist only in compiled code.
Number = Any
Vector = Any

TURN = 2 * math.pi
TINY = 1e-30


@inlined
def dot(a: Vector, b: Vector) -> Number:
    ax, ay, az = components(a)
    bx, by, bz = components(b)
    return ax * bx + ay * by + az * bz


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    ax, ay, az = components(a)
    bx, by, bz = components(b)
    return vector(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


@inlined
def norm(a: Vector) -> Number:
    """The length, never quite zero, so that it can be divided by."""
    return sqrt(dot(a, a) + TINY)


@inlined
def rolled(a: Vector) -> Vector:
    """(y, z, x). A symmetric matrix is kept as its diagonal and (xy, yz, zx); that of a aᵀ is `a * rolled(a)`."""
    x, y, z = components(a)
    return vector(y, z, x)


@inlined
def symmetric_times(diagonal: Vector, off: Vector, a: Vector) -> Vector:
    return diagonal * a + off * rolled(a) + rolled(rolled(off * a))


@inlined
def clamped(x: Number, low: float, high: float) -> Number:
    return smaller(larger(x, low), high)


@inlined
def wrapped(angle: Number) -> Number:
    """The same angle from -π to π."""
    return angle - nearest_integer(angle * (1 / TURN)) * TURN


@inlined
def spread(like: Number, numbers: Any, first: int) -> Vector:
    """Three scalars as a vector in every lane."""
    return vector(filled_like(like, numbers[first]), numbers[first + 1], numbers[first + 2])


@inlined
def combine(x: Vector, y: Vector, z: Vector, numbers: Any, first: int) -> Vector:
    """The vector whose components along `x`, `y` and `z` are three scalars."""
    return x * numbers[first] + y * numbers[first + 1] + z * numbers[first + 2]


def sincos(angle: Number) -> tuple[Number, Number]:
    """Sine and cosine; in float32 to 3e-7."""
    raise TypeError("only compiled code has lanes")


def atan2(y: Number, x: Number) -> Number:
    """The angle of (x, y); in float32 to 3e-7."""
    raise TypeError("only compiled code has lanes")


@overload(sincos, jit_options={"forceinline": True, "error_model": "numpy"}, strict=False)
def _sincos(angle: Any) -> Any:
    def series(angle: Number) -> tuple[Number, Number]:
        # The library's functions do not vectorise. On half the angle, short Taylor series suffice.
        h = wrapped(angle) * 0.5
        u = h * h
        s = h * (1 + u * (-1 / 6 + u * (1 / 120 + u * (-1 / 5040 + u * (1 / 362880 - u * (1 / 39916800))))))
        c = 1 / 40320 + u * (-1 / 3628800 + u * (1 / 479001600))
        c = 1 + u * (-1 / 2 + u * (1 / 24 + u * (-1 / 720 + u * c)))
        twice = s + s
        return twice * c, 1 - twice * s

    def library(angle: Number) -> tuple[Number, Number]:
        return filled_like(angle, math.sin(least(angle))), filled_like(angle, math.cos(least(angle)))

    return series if angle.width == WIDTH else library


@overload(atan2, jit_options={"error_model": "numpy"}, strict=False)
def _atan2(y: Any, x: Any) -> Any:
    def series(y: Number, x: Number) -> Number:
        ratio = smaller(abs(x), abs(y)) / larger(larger(abs(x), abs(y)), TINY)
        t = ratio / (1 + sqrt(1 + ratio * ratio))  # tan of half the angle, at most 0.42
        u = t * t
        angle = 2 * t * (1 + u * (-1 / 3 + u * (1 / 5 + u * (-1 / 7 + u * (1 / 9 + u * (-1 / 11 + u / 13))))))
        angle = select(abs(y) > abs(x), math.pi / 2 - angle, angle)
        angle = select(x < 0, math.pi - angle, angle)
        return select(y < 0, -angle, angle)

    def library(y: Number, x: Number) -> Number:
        return filled_like(y, math.atan2(least(y), least(x)))

    return series if y.width == WIDTH else library
