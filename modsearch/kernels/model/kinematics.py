"""Forward kinematics and Jacobians, one posture per lane.

Link j + 1 has the frame T(j+1) = T(j) · place(j) · Rz(q_j), or · Tz(q_j) if the joint slides. With its z axis z and its
origin o, and the tool at p, the Jacobian's column is (z × (p - o), z), or (z, 0) if the joint slides.
"""

from typing import Any

from modsearch.kernels.compiling import inlined
from modsearch.kernels.model.work import Arm, State
from modsearch.kernels.simd.algebra import Vector, combine, cross, sincos, spread
from modsearch.kernels.simd.lanes import filled_like, load, load3, store


@inlined
def place_links(arm: Arm, state: State, every_axis: bool) -> None:
    """From `state.q`, the frames of link 1 to n and then of the tool, and the Jacobian's columns.

    Without `every_axis` only the tool gets its x and y.
    """
    n, place, like = arm.n, state.place, load(state.q, 0)
    x, y, z, origin = (spread(like, place, 0), spread(like, place, 3), spread(like, place, 6), spread(like, place, 9))
    for j in range(n):
        if arm.prismatic[j]:
            origin = origin + z * load(state.q, j)
        else:
            s, c = sincos(load(state.q, j))
            x, y = x * c + y * s, y * c - x * s
        if every_axis:
            store(state.x, j + 1, x)
            store(state.y, j + 1, y)
        store(state.z, j + 1, z)
        store(state.origin, j + 1, origin)
        k = 12 * j + 12
        origin = origin + x * place[k + 9] + y * place[k + 10] + z * place[k + 11]
        x, y, z = combine(x, y, z, place, k), combine(x, y, z, place, k + 3), combine(x, y, z, place, k + 6)
    store(state.x, n + 1, x)
    store(state.y, n + 1, y)
    store(state.z, n + 1, z)
    store(state.origin, n + 1, origin)
    for j in range(n):
        axis = load3(state.z, j + 1)
        if arm.prismatic[j]:
            store(state.linear, j, axis)
            store(state.angular, j, filled_like(axis, 0.0))
        else:
            store(state.linear, j, cross(axis, origin - load3(state.origin, j + 1)))
            store(state.angular, j, axis)


@inlined
def in_world(state: State, link: int, numbers: Any, first: int) -> Vector:
    """A direction given in a link's frame (n + 1 is the tool's) by three scalars, in world axes."""
    return combine(load3(state.x, link), load3(state.y, link), load3(state.z, link), numbers, first)
