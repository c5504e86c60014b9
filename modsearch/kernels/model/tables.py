"""Modules and a task as compiled code reads them. Units are SI, and the world's frame is that of the arm's base.

A pose is 12 numbers: its x, y and z axes, then its origin. A span is the first index and the one after the last.
"""

from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.record import KernelRecord, f4, field, i8

START_ROWS = 1024


class Memo(KernelRecord):
    """The answer of one round of inverse kinematics, for all arms with the same kinematics."""

    key = field(np.uint64)  # a hash of the kinematics, the target and the round; 0 if empty
    position = field(i8)  # where its postures start in Tables.ring
    count = field(np.int32)  # how many there are
    gap = field(f4)  # if none, the least error seen, m


class Tables(NamedTuple):
    """A problem as arrays."""

    first_segment: Array  # (modules + 1,): module m has the segments from entry m up to entry m + 1
    segments: Array  # PackedSegment
    capsules: Array  # PackedCapsule
    beams: Array  # PackedBeam
    goals: Array  # PackedGoal (base poses, goals)
    targets: Array  # PackedTarget (base poses, all goals' targets)
    tolerances: Array  # PackedTolerance (base poses, ·)
    obstacles: Array  # PackedObstacle (base poses, shapes)
    starts: Array  # float32 (START_ROWS · MAX_DOF, lanes), uniform from 0 to 1
    memo: Array  # Memo, a hash table
    ring: Array  # float32, a ring buffer of the memo's postures


def flat_pose(pose: Array) -> Array:
    """The 12 numbers of a 4×4 pose."""
    return pose[:3].T.ravel()
