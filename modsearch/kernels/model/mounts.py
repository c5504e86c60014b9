"""Mounts: massless modules that carry an arm from its base pose to a place in the base's region."""

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.modules import PackedSegment
from modsearch.kernels.model.record import HUGE
from modsearch.robot.telescope import OVERTRAVEL
from modsearch.tasks.base_region import BaseRegion


def pack_mounts(base: Array, region: BaseRegion, low: Array, high: Array) -> Array:
    """The segments (n, ·) for the cells from places `low` to `high` (n, 4), round the world pose `base`.

    A virtual joint spans each direction in which any of the cells has a width.
    """
    middle, half = (low + high) / 2, (high - low) * region.steps * (0.5 + OVERTRAVEL)
    directions = np.flatnonzero(half.any(axis=0))
    axes = base[:3, :3].T @ region.region.rotation
    frames = [np.roll(axes, 2 - k, axis=1) if k < 3 else np.eye(3) for k in directions]
    segments = np.zeros((len(low), len(frames) + 1), PackedSegment.layout)
    cosine, sine = np.cos(middle[:, 3] * region.steps[3]), np.sin(middle[:, 3] * region.steps[3])
    yawed = np.tile(np.eye(3), (len(low), 1, 1))
    yawed[:, 0, 0], yawed[:, 0, 1], yawed[:, 1, 0], yawed[:, 1, 1] = cosine, -sine, sine, cosine
    for place, (before, after) in enumerate(zip([np.eye(3), *frames], [*frames, yawed], strict=True)):
        segments["end"][:, place, :9] = (before.T @ after).swapaxes(-1, -2).reshape(-1, 9)
    segments["end"][:, 0, 9:] = region.offsets(middle) @ base[:3, :3]
    joints = segments[:, :-1]
    joints["lower"], joints["upper"] = -half[:, directions], half[:, directions]
    joints["prismatic"], joints["virtual"], joints["torque"], joints["speed"] = directions < 3, True, HUGE, HUGE
    return segments
