"""Hand position and muscle lengths, with their first and second derivatives in closed form.

A joint with world twist (v, ω) moves a point p at v + ω × p. That velocity is in turn rotated by every
joint i at or before joint j, so ∂²p/∂q_i∂q_j = ω_i × ∂p/∂q_j.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.model import MuscleArm, Muscles


@dataclass(frozen=True, eq=False)
class Geometry:
    """The geometry of an arm at joint angles q (n,), for d task axes and m muscles."""

    q: Array
    x: Array  # (d,) the hand
    jacobian: Array  # (d, n) ∂x/∂q
    hand_hessians: Array  # (d, n, n) ∂²x/∂q²
    lengths: Array  # (m,)
    moment_arms: Array  # (m, n) R = ∂l/∂q, so that τ = −Rᵀ f
    length_hessians: Array  # (m, n, n) ∂²l/∂q²
    bones: Array  # (n + 1, 3) each joint and then the hand, in the world
    path_points: Array  # (points, 3) of the muscles, in the world


def geometry_at(arm: MuscleArm, q: Array) -> Geometry:
    """Everything about `arm` that depends on the joint angles alone."""
    q = np.array(q, float)
    skeleton, axes = arm.skeleton, list(arm.axes)
    data = skeleton.createData()
    twists = pin.computeJointJacobians(skeleton, data, q).reshape(6, -1).T
    frame = skeleton.getFrameId("hand")
    hand = np.array(pin.updateFramePlacement(skeleton, data, frame).translation)
    moved_by = np.arange(arm.dof) < skeleton.frames[frame].parentJoint
    first, second = _point_derivatives(twists, hand[None], moved_by[None])
    points = _world_points(arm.muscles, data)
    return Geometry(
        q,
        hand[axes],
        first[0].T[axes],
        np.moveaxis(second[0], -1, 0)[axes],
        *_lengths(arm.muscles, twists, points),
        np.array([*(pose.translation for pose in list(data.oMi)[1:]), hand]),
        points,
    )


def _world_points(muscles: Muscles, data: Any) -> Array:
    poses = np.array([pose.homogeneous for pose in data.oMi])[muscles.carriers]
    return np.einsum("pab,pb->pa", poses[:, :3, :3], muscles.points) + poses[:, :3, 3]


def _point_derivatives(twists: Array, points: Array, moved_by: Array) -> tuple[Array, Array]:
    """∂p/∂q (k, n, 3) and ∂²p/∂q² (k, n, n, 3) of k points, over the joints that `moved_by` (k, n) marks."""
    linear, angular = twists[:, :3], twists[:, 3:]
    first = (linear + np.cross(angular, points[:, None])) * moved_by[..., None]
    turning = angular * moved_by[..., None]
    i, j = np.indices((len(twists),) * 2)
    return first, np.cross(turning[:, np.minimum(i, j)], first[:, np.maximum(i, j)])


def _lengths(muscles: Muscles, twists: Array, points: Array) -> tuple[Array, Array, Array]:
    begins = np.flatnonzero(muscles.owners[:-1] == muscles.owners[1:])
    outward = muscles.carriers[begins] <= muscles.carriers[begins + 1]
    near, far = begins + ~outward, begins + outward
    # Seen from a piece's near end, only the joints that it crosses move its far end.
    joints = np.arange(len(twists))
    crossed = (muscles.carriers[near, None] <= joints) & (joints < muscles.carriers[far, None])
    first, second = _point_derivatives(twists, points[far], crossed)
    spans = points[far] - points[near]
    lengths = np.linalg.norm(spans, axis=1)
    # A piece whose ends meet has no direction, and pulls on nothing.
    inverse = np.divide(1.0, lengths, out=np.zeros_like(lengths), where=lengths > 1e-12)
    directions = spans * inverse[:, None]
    rates = np.einsum("ka,kia->ki", directions, first)
    swing = first @ first.transpose(0, 2, 1) - rates[:, :, None] * rates[:, None]
    hessians = np.einsum("ka,kija->kij", directions, second) + swing * inverse[:, None, None]
    firsts = np.searchsorted(muscles.owners[begins], np.arange(len(muscles.names)))
    return np.add.reduceat(lengths, firsts), np.add.reduceat(rates, firsts), np.add.reduceat(hessians, firsts)
