"""Toleranced poses: where the tool must be."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from modsearch.arrays import Array

Projection = Literal[
    "x", "y", "z", "r_cyl", "r_sph", "phi", "theta", "N_x", "N_y", "N_z", "Theta_R", "tilt"
]  # fmt: skip
ORIENTATION_PROJECTIONS = ("N_x", "N_y", "N_z", "Theta_R", "tilt")

DEFAULT_POSITION_TOLERANCE = 1e-3
DEFAULT_ORIENTATION_TOLERANCE = 0.01
# An interval of no width could not be met in floating point.
SLACK = 1e-12


@dataclass(frozen=True, eq=False)
class Tolerance:
    """One projection of the tool's offset from `nominal` (4, 4) must lie from `low` to `high` (m or rad).

    The projections are CoBRA's, taken in the frame whose world orientation is `axes` (3, 3), and `tilt`:
    the angle between the tool's z axis and the nominal one.
    """

    projection: Projection
    low: float
    high: float
    nominal: Array
    axes: Array

    def value(self, poses: Array) -> Array:
        """The projection of world poses (..., 4, 4)."""
        name = self.projection
        if name == "tilt":
            tool, wanted = poses[..., :3, 2], self.nominal[:3, 2]
            return np.arctan2(np.linalg.norm(np.cross(tool, wanted), axis=-1), tool @ wanted)
        if name in ORIENTATION_PROJECTIONS:
            turn = rotation_vectors(poses[..., :3, :3] @ self.nominal[:3, :3].T) @ self.axes
            return np.linalg.norm(turn, axis=-1) if name == "Theta_R" else turn[..., "xyz".index(name[-1])]
        offset = (poses[..., :3, 3] - self.nominal[:3, 3]) @ self.axes
        if name == "r_sph":
            return np.linalg.norm(offset, axis=-1)
        if name == "phi":
            return np.arctan2(offset[..., 1], offset[..., 0])
        if name in ("r_cyl", "theta"):
            radius = np.hypot(offset[..., 0], offset[..., 1])
            return radius if name == "r_cyl" else np.arctan2(radius, offset[..., 2])
        return offset[..., "xyz".index(name)]

    def excess(self, poses: Array) -> Array:
        """How far poses (..., 4, 4) lie outside the interval, in m or rad; 0 inside."""
        value = self.value(poses)
        return np.maximum(np.maximum(self.low - value, value - self.high) - SLACK, 0.0)


@dataclass(frozen=True, eq=False)
class Target:
    """A nominal world `pose` (4, 4), and the tolerances that the tool must meet. What none of them limits is free."""

    pose: Array
    tolerances: tuple[Tolerance, ...]

    def met_by(self, poses: Array) -> Array:
        """Whether world poses (..., 4, 4) meet every tolerance."""
        met = np.ones(poses.shape[:-2], bool)
        for tolerance in self.tolerances:
            met &= tolerance.excess(poses) == 0
        return met


def make_target(
    pose: Array,
    orientation: Literal["full", "axis", "free"] = "full",
    position_tolerance: float = DEFAULT_POSITION_TOLERANCE,
    orientation_tolerance: float = DEFAULT_ORIENTATION_TOLERANCE,
) -> Target:
    """A pose to be met within a distance (m) and an angle (rad) of its whole orientation or its z axis."""
    tolerances = [Tolerance("r_sph", 0.0, position_tolerance, pose, pose[:3, :3])]
    if orientation != "free" and orientation_tolerance < math.pi:
        projection: Projection = "Theta_R" if orientation == "full" else "tilt"
        tolerances.append(Tolerance(projection, 0.0, orientation_tolerance, pose, pose[:3, :3]))
    return Target(pose, tuple(tolerances))


def rotation_vectors(rotations: Array) -> Array:
    """Axis times angle (..., 3) of rotations (..., 3, 3); accurate from 0 to π."""
    r = rotations
    trace = np.trace(r, axis1=-2, axis2=-1)
    # This is 4 q qᵀ for the quaternion q = (x, y, z, w); its row with the largest diagonal is the safest.
    outer = np.empty((*r.shape[:-2], 4, 4))
    outer[..., :3, :3] = r + np.swapaxes(r, -1, -2) + (1 - trace)[..., None, None] * np.eye(3)
    outer[..., 3, :3] = outer[..., :3, 3] = r[..., [2, 0, 1], [1, 2, 0]] - r[..., [1, 2, 0], [2, 0, 1]]
    outer[..., 3, 3] = 1 + trace
    row = np.argmax(np.diagonal(outer, axis1=-2, axis2=-1), axis=-1)
    quaternion = np.take_along_axis(outer, row[..., None, None], axis=-2)[..., 0, :]
    vector, w = quaternion[..., :3], quaternion[..., 3:]
    length = np.linalg.norm(vector, axis=-1, keepdims=True)
    return vector * np.copysign(2 * np.arctan2(length, np.abs(w)), w) / np.maximum(length, 1e-300)
