"""Modules and a task as compiled code reads them. Units are SI, and the world's frame is that of the arm's base.

A pose is 12 numbers: its x, y and z axes, then its origin. A span is the first index and the one after the last.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.record import KernelRecord, f4, f8, field, i8

START_ROWS = 1024


class ToleranceKind(IntEnum):
    """The quantity that a tolerance limits. A target's tolerances are packed in this order."""

    BALL = 0  # The distance from the nominal position, from zero up.
    DISC = 1  # The distance from an axis through it, from zero up.
    SLAB = 2  # The offset along that axis.
    SHELL = 3  # As BALL, from above zero.
    TUBE = 4  # As DISC, from above zero.
    POLAR = 5  # The angle between the offset and the axis.
    AZIMUTH = 6  # The offset's angle round the axis.
    TURN_BALL = 7  # The angle of the turn from the nominal orientation, from zero up.
    TURN_SHELL = 8  # The same from above zero.
    TURN_SLAB = 9  # The rotation vector's part along the axis.
    TILT = 10  # The angle between the tool's z axis and the nominal one.


class ObstacleKind(IntEnum):
    """An obstacle's shape. A mesh is screened as its bounding box."""

    BOX = 0
    CYLINDER = 1
    SPHERE = 2


class PackedSegment(KernelRecord):
    """A rigid stretch of a module, in its own frame, with the joint at its end if there is one."""

    end = field(f8, 12)  # the pose of that joint, or of the outlet
    mass = field(f8)  # kg
    moment = field(f8, 3)  # mass times centre of mass, kg·m
    capsules = field(i8, 2)  # its span in Tables.capsules
    beams = field(i8, 2)  # its span in Tables.beams
    prismatic = field(i8)  # whether the joint slides
    lower = field(f8)  # the start of the joint's range, rad or m
    upper = field(f8)  # its end
    torque = field(f8)  # what the task allows the joint, N·m or N
    compliance = field(f8)  # one over the joint's stiffness


class PackedCapsule(KernelRecord):
    """One capsule around a shape, and one inside it."""

    ends = field(f8, 12)  # the two ends of the outer one's axis, then those of the inner one's
    outer = field(f8)  # the outer radius
    inner = field(f8)  # the inner radius, or -1 if there is no inner capsule
    half_length = field(f8)  # of the outer one's axis
    link = field(i8)  # in an arm, the link that carries it
    parent = field(i8)  # whether its body holds the joint after it
    child = field(i8)  # whether its body holds the joint before it


class PackedBeam(KernelRecord):
    """An elastic tube. About its middle, its compliance is diagonal."""

    middle = field(f8, 3)  # the middle of its centre line
    axis = field(f8, 3)  # that line's direction
    along = field(f8)  # L / EA, m/N
    across = field(f8)  # L³ / 12 EI, m/N
    torsion = field(f8)  # L / GJ, rad/N·m
    bending = field(f8)  # L / EI, rad/N·m
    link = field(i8)  # in an arm, the link that carries it


class PackedObstacle(KernelRecord):
    """One shape of an obstacle."""

    kind = field(i8)  # an ObstacleKind
    solid = field(i8)  # whether all inside it is obstacle; not so for a mesh's box
    pose = field(f8, 12)  # of its centre
    size = field(f8, 3)  # half the edges; or the radius twice, and half the length


class PackedTolerance(KernelRecord):
    """A quantity that must be within `half` of `middle`."""

    kind = field(i8)  # a ToleranceKind
    turns = field(i8)  # whether it limits the orientation
    angular = field(i8)  # whether the quantity is an angle
    middle = field(f8)  # m or rad
    half = field(f8)  # the interval's half-width
    edge = field(
        f8
    )  # the target's narrowest half-width; margins are shares of it, lest a wide one swallow a narrow one
    fence = field(i8)  # it is wide, or belongs to another nominal pose, so its middle is no place to aim for
    nominal = field(f8, 12)  # the pose from which the quantity is measured
    axes = field(f8, 9)  # the frame of measurement, with the tolerance's own direction as z
    centre = field(f8, 3)  # a point well inside the target


class PackedTarget(KernelRecord):
    """A toleranced pose."""

    pose = field(f8, 12)  # the nominal one
    tolerances = field(i8, 2)  # its span in Tables.tolerances
    balls = field(i8)  # it has only a BALL and perhaps a TURN_BALL, for which there is a quick formula
    freedom = field(i8)  # how many of the six directions it leaves free
    slack = field(f8)  # its widest tolerance, as an angle
    key = field(i8)  # whether the screen looks at this point of a path
    distance = field(f8)  # a pose that meets it is within this distance of `pose`,
    angle = field(f8)  # within this angle,
    tilt = field(f8)  # and within this angle between the z axes


class PackedGoal(KernelRecord):
    """What the arm carries and exerts at a goal."""

    targets = field(i8, 2)  # its span in Tables.targets
    gravity = field(f8, 3)  # m/s²
    payload = field(f8)  # kg
    payload_com = field(f8, 3)  # in the tool's frame
    force = field(f8, 3)  # that the tool exerts, N
    moment = field(f8, 3)  # likewise, N·m
    direction = field(f8, 3)  # the unit vector of the directional metrics, or zeros
    in_tool = field(i8)  # whether those three are in the tool's axes, and not the world's
    wanted = field(f8, 9)  # the columns of W, where W Wᵀ is the wanted stiffness
    wanted_rank = field(i8)  # how many of them are not zero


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
