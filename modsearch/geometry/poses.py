"""Poses as 4×4 matrices. The pose of B in A maps B coordinates to A coordinates."""

import math
from collections.abc import Sequence

import numpy as np

from modsearch.arrays import Array

Vector = Sequence[float] | Array

# Mated connectors share origin and x axis, and have opposite y and z.
FLIP = np.diag([1.0, -1.0, -1.0, 1.0])


def rotation_from_rpy(rpy: Vector) -> Array:
    """Rz(yaw) Ry(pitch) Rx(roll), as in URDF; rad."""
    (sr, sp, sy), (cr, cp, cy) = map(math.sin, rpy), map(math.cos, rpy)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def rpy_from_rotation(rotation: Array) -> tuple[float, float, float]:
    """Roll, pitch and yaw (rad) that give `rotation` back to rounding, also at a pitch of ±90°."""
    r = rotation
    level = math.hypot(r[0, 0], r[1, 0])
    yaw = math.atan2(r[1, 0], r[0, 0]) if level > 1e-12 else 0.0
    # Roll is taken after undoing the yaw, so that it absorbs whatever a near-vertical pitch does to the yaw.
    s, c = math.sin(yaw), math.cos(yaw)
    roll = math.atan2(s * r[0, 2] - c * r[1, 2], c * r[1, 1] - s * r[0, 1])
    return roll, math.atan2(-r[2, 0], level), yaw


def rotation_from_quaternion(quaternion: Sequence[float]) -> Array:
    """The rotation (3, 3) of x, y, z, w, which need not have unit length."""
    x, y, z, w = np.array(quaternion) / math.hypot(*quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def rotation_with_z(axis: Vector) -> Array:
    """The smallest rotation that turns +z into `axis` (any length but zero)."""
    x, y, z = np.asarray(axis, float) / np.linalg.norm(axis)
    if z < 0:
        return rotation_with_z((-x, -y, -z)) @ FLIP[:3, :3]
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]])


def make_pose(position: Vector = (0.0, 0.0, 0.0), rotation: Array | None = None) -> Array:
    """A pose from a position (m) and a 3×3 rotation."""
    pose = np.eye(4)
    pose[:3, 3] = position
    if rotation is not None:
        pose[:3, :3] = rotation
    return pose


def inverse(pose: Array) -> Array:
    """The pose of A in B, from that of B in A."""
    return make_pose(-pose[:3, 3] @ pose[:3, :3], pose[:3, :3].T)


def moved_points(pose: Array, points: Array) -> Array:
    """Points (..., 3) given in the frame `pose`, expressed in that frame's parent."""
    return points @ pose[:3, :3].T + pose[:3, 3]
