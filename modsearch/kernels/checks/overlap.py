"""A proof that two boxes, cylinders or spheres overlap, where their inner capsules give none. One pair per lane.

Both solids are shrunk by a depth. If a point of one then lies within twice that depth of the other, the real ones
overlap. Any point is a proof, so a few accelerated alternating projections may look for one without converging.
"""

from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.kinematics import in_world
from modsearch.kernels.model.shapes import PackedCapsule, PackedObstacle, SolidKind
from modsearch.kernels.model.work import State
from modsearch.kernels.scalar_poses import length, point_at
from modsearch.kernels.simd.algebra import TINY, Number, Vector, clamped, dot, norm, spread
from modsearch.kernels.simd.lanes import filled_like, load, load3, smaller, sqrt, store

# m. The first finds shallow overlaps, and the second tells a climb how deep one is.
_SHALLOW, _DEEP = 4e-4, 4e-3
_STEPS, _MOMENTUM = 8, 0.7
# m. Farther than any solid reaches.
_FAR = 50.0


@inner
def put_shape(state: State, place: int, capsule: PackedCapsule) -> None:
    """Make a shape of the arm the solid number `place`, 0 or 1."""
    for k in range(3):
        half = length(point_at(capsule.box, 3 * k))
        state.solid_sizes[4 * place + k] = half
        store(state.solids, 4 * place + k, in_world(state, capsule.link, capsule.box, 3 * k) * (1 / max(half, TINY)))
    store(
        state.solids, 4 * place + 3, in_world(state, capsule.link, capsule.box, 9) + load3(state.origin, capsule.link)
    )
    state.solid_sizes[4 * place + 3] = capsule.kind


@inlined
def put_obstacle(state: State, place: int, obstacle: PackedObstacle) -> None:
    """Likewise for an obstacle."""
    for k in range(4):
        state.solid_sizes[4 * place + k] = obstacle.size[k] if k < 3 else obstacle.kind
        store(state.solids, 4 * place + k, spread(load(state.q, 0), obstacle.pose, 3 * k))


@inner
def measure_overlap(state: State) -> None:
    """Put into `state.solid_gap` a figure that the distance of the two solids is at most; negative if they overlap."""
    sizes, point = state.solid_sizes, load3(state.solids, 7)
    gap = filled_like(load(state.q, 0), _FAR)
    for most in (_SHALLOW, _DEEP):
        depth = min(most, sizes[0], sizes[1], sizes[2], sizes[4], sizes[5], sizes[6])
        near = far = point
        for step in range(_STEPS + 2):
            # The last two steps begin at the corner of each that lies deepest towards the other's face.
            if step == _STEPS:
                point = near + (far - near) * (_FAR / (norm(far - near) + 1e-6))
            elif step > _STEPS:
                towards = _nearest(state, 0, far, depth) - far
                point = _nearest(state, 4, far + towards * (_FAR / (norm(towards) + 1e-6)), depth)
            own = _nearest(state, 0, point, depth)
            other = _nearest(state, 4, own, depth)
            gap = smaller(gap, norm(other - own) - 2 * depth)
            if step < _STEPS:
                point, near, far = other + (other - far) * (_MOMENTUM if step else 0.0), own, other
        point = far
        if not gap < 0:
            break
    store(state.solid_gap, 0, gap)


@inlined
def _nearest(state: State, first: int, point: Vector, depth: float) -> Vector:
    """The nearest point of the solid that begins at row `first`, once that is shrunk by `depth`."""
    sizes: Any = state.solid_sizes
    u, v, w = load3(state.solids, first), load3(state.solids, first + 1), load3(state.solids, first + 2)
    offset = point - load3(state.solids, first + 3)
    x, y, z = dot(offset, u), dot(offset, v), dot(offset, w)
    if sizes[first + 3] == SolidKind.BOX.value:
        x, y = _within(x, sizes[first] - depth), _within(y, sizes[first + 1] - depth)
    else:
        across = x * x + y * y
        radius = sqrt(across + z * z if sizes[first + 3] == SolidKind.SPHERE.value else across)
        share = smaller(filled_like(x, sizes[first] - depth) / (radius + TINY), 1.0)
        x, y, z = x * share, y * share, z * share if sizes[first + 3] == SolidKind.SPHERE.value else z
    return load3(state.solids, first + 3) + u * x + v * y + w * _within(z, sizes[first + 2] - depth)


@inlined
def _within(value: Number, half: float) -> Number:
    return clamped(value, -half, half)
