"""The walker: 14 segments in the sagittal plane, with x forward and z up.

The coordinates are the hip axis' x and z, the pelvis' pitch, and 13 joint angles. All angles are zero when
standing upright with hanging arms; forward lean, flexion and dorsiflexion are positive.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError

GRAVITY = 9.81
FRICTION = 0.8

JOINTS = (
    "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle",
    "lumbar", "thoracic", "neck", "right_shoulder", "right_elbow", "left_shoulder", "left_elbow",
)  # fmt: skip
COORDINATES = ("x", "z", "pelvis", *JOINTS)
CONTACTS = ("right_heel", "right_hallux", "left_heel", "left_hallux")
RIGHT_HEEL, RIGHT_HALLUX, LEFT_HEEL, LEFT_HALLUX = range(4)


def other_side(name: str) -> str:
    """`left_hip` for `right_hip` and the reverse; a name without a side stays."""
    side, _, part = name.partition("_")
    return {"right": f"left_{part}", "left": f"right_{part}"}.get(side, name)


# q[MIRROR] is the posture with left and right swapped.
MIRROR = np.array([COORDINATES.index(other_side(name)) for name in COORDINATES])

# Range (rad) and torque limits (N·m) at 1.80 m and 75 kg. The study states none, so these are our choice.
_LIMITS = {
    "hip": (-0.5, 1.6, -200, 200),
    "knee": (0.0, 2.0, -200, 200),
    "ankle": (-0.8, 0.5, -200, 60),
    "lumbar": (-0.3, 0.5, -200, 200),
    "thoracic": (-0.3, 0.3, -200, 200),
    "neck": (-0.4, 0.4, -30, 30),
    "shoulder": (-1.0, 1.5, -60, 60),
    "elbow": (0.0, 2.2, -50, 50),
}

# de Leva (1996), table 4, males of 1.741 m: length in m, then as fractions the mass, the centre of mass from
# the top end (the foot's from the heel), and the radius of gyration about the mediolateral axis.
_DE_LEVA = {
    "pelvis": (0.1457, 0.1117, 0.6115, 0.551),
    "middle_trunk": (0.2155, 0.1633, 0.4502, 0.383),
    "upper_trunk": (0.2421, 0.1596, 0.5066, 0.320),
    "head": (0.2429, 0.0694, 0.5002, 0.315),
    "thigh": (0.4222, 0.1416, 0.4095, 0.329),
    "shank": (0.4403, 0.0433, 0.4395, 0.246),
    "foot": (0.2581, 0.0137, 0.4415, 0.245),
    "upper_arm": (0.2817, 0.0271, 0.5772, 0.269),
    "forearm": (0.2689, 0.0162, 0.4574, 0.265),
    "hand": (0.0862, 0.0061, 0.7900, 0.513),
}
_STACKED = ("shank", "thigh", "pelvis", "middle_trunk", "upper_trunk", "head")
_SHOULDER_IN_UPPER_TRUNK = 0.705
_HEEL, _HALLUX = (-0.06, -0.07), (0.15, -0.07)

Point = tuple[float, float]


class BodySegment(NamedTuple):
    """A rigid part. Its frame is at its own joint; `mount` is that joint in the parent's frame.

    `sign` is +1 where a positive joint angle tips the segment's top forward. `tip` is its far end, and
    `inertia` is about `com`.
    """

    name: str
    parent: int
    sign: int
    mount: Point
    tip: Point
    mass: float
    com: Point
    inertia: float


@dataclass(frozen=True, kw_only=True)
class Walker:
    """A person, as a body of 14 segments that walks in a plane.

    Lengths, masses and limits all scale from the 1.80 m, 75 kg `REFERENCE`, so any walker moves as that one does, in
    the units given by the four `*_scale` ratios.

    Args:
        height: In m, from 0.8 to 2.5.
        mass: In kg, from 10 to 300.
    """

    height: float = 1.8
    mass: float = 75.0

    def __post_init__(self) -> None:
        if not 0.8 <= self.height <= 2.5:
            raise ModsearchError(f"the height must be between 0.8 and 2.5 m, not {self.height:g}")
        if not 10 <= self.mass <= 300:
            raise ModsearchError(f"the mass must be between 10 and 300 kg, not {self.mass:g}")

    @property
    def length_scale(self) -> float:
        """This walker's lengths over the reference's."""
        return self.height / 1.8

    @property
    def time_scale(self) -> float:
        """The same for times, under the same gravity."""
        return math.sqrt(self.length_scale)

    @property
    def force_scale(self) -> float:
        """The same for forces."""
        return self.mass / 75

    @property
    def torque_scale(self) -> float:
        """The same for torques."""
        return self.force_scale * self.length_scale

    @property
    def coordinate_scale(self) -> Array:
        """(16,): the same for the coordinates."""
        return np.array([self.length_scale] * 2 + [1.0] * 14)

    @property
    def position_limits(self) -> Array:
        """(2, 16): the lower and upper bounds of the coordinates, in m and rad."""
        base = [(-np.inf, np.inf), (0.6, 1.1), (-0.4, 0.5)]
        return np.hstack([np.transpose(base), _joint_limits()[:2]]) * self.coordinate_scale

    @property
    def speed_limits(self) -> Array:
        """(16,): the largest speed of each coordinate, in m/s and rad/s."""
        return 15 * self.coordinate_scale / self.time_scale

    @property
    def torque_limits(self) -> Array:
        """(2, 13): the lower and upper bounds of the joint torques, in N·m."""
        return _joint_limits()[2:] * self.torque_scale

    @cached_property
    def contacts(self) -> tuple[tuple[int, Point], ...]:
        """For each of `CONTACTS`, its segment and its place there."""
        feet = self.index("right_foot"), self.index("left_foot")
        size = self.length_scale
        return tuple((foot, (x * size, z * size)) for foot in feet for x, z in (_HEEL, _HALLUX))

    @cached_property
    def segments(self) -> tuple[BodySegment, ...]:
        """The 14 segments, parents first. Segment `i` is turned by coordinate `i + 2`."""
        size = self.length_scale
        stretch = (self.height + _HEEL[1] * size) / sum(_DE_LEVA[name][0] for name in _STACKED)
        segments: list[BodySegment] = []

        def measures(kind: str) -> tuple[float, float, float, float]:
            length, share, centre, radius = _DE_LEVA[kind]
            length *= self.height / 1.741 if kind == "foot" else stretch
            return length, share * self.mass, centre * length, share * self.mass * (radius * length) ** 2

        def add(side: str, kind: str, parent: int, sign: int, along: float = 1.0) -> int:
            length, mass, centre, inertia = measures(kind)
            tip, com = (0.0, -length), (0.0, -centre)
            if not side:
                tip, com = (0.0, length), (0.0, length - centre)
            elif kind == "foot":
                tip = (_HALLUX[0] * size, _HALLUX[1] * size)
                com = (centre + _HEEL[0] * size, _HEEL[1] * size / 2)
            elif kind == "forearm":
                hand_length, hand_mass, hand_centre, hand_inertia = measures("hand")
                gap, total = length + hand_centre - centre, mass + hand_mass
                inertia += hand_inertia + mass * hand_mass / total * gap**2
                tip, com, mass = (0.0, -length - hand_length), (0.0, -centre - gap * hand_mass / total), total
            mount = (0.0, segments[parent].tip[1] * along if along else 0.0)
            segments.append(BodySegment(side + kind, parent, sign, mount, tip, mass, com, inertia))
            return len(segments) - 1

        pelvis = add("", "pelvis", -1, 1, along=0)
        for side in ("right_", "left_"):
            shank = add(side, "shank", add(side, "thigh", pelvis, -1, along=0), 1)
            add(side, "foot", shank, -1)
        chest = add("", "upper_trunk", add("", "middle_trunk", pelvis, 1), 1)
        add("", "head", chest, 1)
        for side in ("right_", "left_"):
            add(side, "forearm", add(side, "upper_arm", chest, -1, _SHOULDER_IN_UPPER_TRUNK), -1)
        return tuple(segments)

    def index(self, name: str) -> int:
        """The place of a segment in `segments`."""
        return [segment.name for segment in self.segments].index(name)

    def locate(self, q: Array, segment: int, point: Point) -> Array:
        """(..., 2): where a point of a segment is in the world, for postures `q` of shape (..., 16)."""
        place = np.full(q.shape[:-1], complex(*point))
        while segment >= 0:
            part = self.segments[segment]
            place = place * np.exp(-1j * part.sign * q[..., segment + 2]) + complex(*part.mount)
            segment = part.parent
        return np.stack([place.real, place.imag], axis=-1) + q[..., :2]

    def contact_points(self, q: Array) -> Array:
        """(..., 4, 2): where the heels and halluxes are."""
        return np.stack([self.locate(q, *contact) for contact in self.contacts], axis=-2)


REFERENCE = Walker()


def _joint_limits() -> Array:
    return np.array([_LIMITS[name.rpartition("_")[2]] for name in JOINTS], dtype=float).T
