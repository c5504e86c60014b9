"""The parts of a module. Every pose and point is in the module's frame, with all its joints at zero."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal
from unicodedata import normalize

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import moved_points
from modsearch.geometry.shapes import Shape

Gender = Literal["male", "female", "hermaphroditic"]
# Two connectors mate when the `plug` of one equals the `socket` of the other.
Fit = tuple[str, tuple[float, ...], str]

_PARTNER = {"male": "female", "female": "male", "hermaphroditic": "hermaphroditic"}


@dataclass(frozen=True, eq=False)
class Connector:
    """A flange whose z axis points out of the module. The types `base` and `eef` mark the arm's two ends.

    `max_force` (N) and `max_moment` (N·m) are its rating, as magnitudes.
    """

    type: str
    gender: Gender
    pose: Array
    size: tuple[float, ...] = ()
    name: str = ""
    max_force: float = math.inf
    max_moment: float = math.inf

    @property
    def plug(self) -> Fit:
        """What this connector is. An accent is the same whether it is composed or not."""
        return normalize("NFC", self.type), self.size, self.gender

    @property
    def socket(self) -> Fit:
        """What its partner must be."""
        return normalize("NFC", self.type), self.size, _PARTNER[self.gender]

    def __str__(self) -> str:
        size = " " + "×".join(f"{s:g}" for s in self.size) if self.size else ""
        return f"{self.gender} '{self.type}'{size}"


@dataclass(frozen=True, eq=False)
class Beam:
    """A round tube that bends: the ends of its centre line, `diameter` and `wall` in m, moduli in Pa."""

    start: Array
    end: Array
    diameter: float
    wall: float
    youngs_modulus: float
    shear_modulus: float

    def moved(self, pose: Array) -> "Beam":
        """The same beam in the parent frame of `pose`."""
        return replace(self, start=moved_points(pose, self.start), end=moved_points(pose, self.end))


@dataclass(frozen=True, eq=False)
class Body:
    """A rigid body behind `segment` of its module's joints.

    `mass` is in kg, `com` (3,) in m, and `inertia` (3, 3) in kg·m² about the centre of mass.
    `shapes` collide; `visuals`, where given, are drawn in their place.
    """

    name: str
    segment: int = 0
    mass: float = 0.0
    com: Array = field(default_factory=lambda: np.zeros(3))
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))
    shapes: tuple[Shape, ...] = ()
    visuals: tuple[Shape, ...] = ()
    beams: tuple[Beam, ...] = ()

    def moved(self, pose: Array) -> "Body":
        """The same body in the parent frame of `pose`."""
        rotation = pose[:3, :3]
        return replace(
            self,
            com=moved_points(pose, self.com),
            inertia=rotation @ self.inertia @ rotation.T,
            shapes=tuple(shape.moved(pose) for shape in self.shapes),
            visuals=tuple(shape.moved(pose) for shape in self.visuals),
            beams=tuple(beam.moved(pose) for beam in self.beams),
        )


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint that turns about, or slides along, the z axis of `pose`.

    `parent` and `child` name the two bodies that it joins. Figures are at the output, in rad and N·m, or in
    m and N for a prismatic joint; only `motor_inertia` is on the motor's side. None means not stated.
    `backlash` is the whole play, `tilt_stiffness` the bearing's across the axis (N·m/rad), and `no_load_speed` the
    speed at which no torque is left. An `encoder` at the output sees the spring and the play.
    """

    name: str
    type: Literal["revolute", "prismatic"]
    pose: Array
    parent: str = ""
    child: str = ""
    lower: float = -math.inf
    upper: float = math.inf
    peak_torque: float = math.inf
    continuous_torque: float | None = None
    max_speed: float = math.inf
    max_acceleration: float = math.inf
    stiffness: float | None = None
    gear_ratio: float = 1.0
    motor_inertia: float = 0.0
    coulomb_friction: float = 0.0
    viscous_friction: float = 0.0
    backlash: float = 0.0
    tilt_stiffness: float = math.inf
    no_load_speed: float = math.inf
    encoder: Literal["motor", "output"] = "motor"
