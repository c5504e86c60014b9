"""A serial limb pulled by muscles or cables. SI units; prismatic joints have m and N for rad and N·m."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from modsearch.arrays import Array

Plant = Literal["physical", "published"]
NullSpace = Literal["free", "hold"]


@dataclass(frozen=True, eq=False)
class PassiveTorque:
    """A torque that the joint's angle alone decides, such as a spacesuit's: a polynomial plus a table.

    `polynomial` holds the coefficients of powers of (q − rest), constant first. `table` is (k, 2): rising
    angles and their torques, joined by straight lines and level beyond its ends.
    """

    joint: int
    rest: float = 0.0
    polynomial: tuple[float, ...] = ()
    table: Array | None = None

    def torque(self, angle: float) -> float:
        """N·m on the joint, positive towards larger angles."""
        torque = 0.0
        for coefficient in reversed(self.polynomial):
            torque = torque * (angle - self.rest) + coefficient
        return torque if self.table is None else torque + float(np.interp(angle, *self.table.T))

    def slope(self, angle: float) -> float:
        """∂torque/∂angle, N·m/rad."""
        slope = sum(k * c * (angle - self.rest) ** (k - 1) for k, c in enumerate(self.polynomial) if k)
        if self.table is not None and self.table[0, 0] <= angle < self.table[-1, 0]:
            after = int(np.searchsorted(self.table[:, 0], angle, side="right"))
            run, rise = self.table[after] - self.table[after - 1]
            slope += rise / run
        return float(slope)


@dataclass(frozen=True, eq=False)
class ArmJoints:
    """What acts in the n joints besides the muscles. Arrays are (n,); an absent limit is infinite."""

    names: tuple[str, ...]
    lower: Array
    upper: Array
    limit_torque: Array
    limit_sharpness: Array
    viscosity: Array
    friction: Array
    passive: tuple[PassiveTorque, ...] = ()


@dataclass(frozen=True, eq=False)
class Muscles:
    """m muscles or cables, each a path of straight pieces through points fixed to the segments.

    Point i lies at `points[i]` (m) in the frame of Pinocchio's joint `carriers[i]`, 0 being the ground, and
    belongs to muscle `owners[i]`; a muscle's points are consecutive. The other arrays are (m,). At tension f
    a muscle's stiffness is short_range · f / optimal_length + fixed_stiffness, in N/m.
    """

    names: tuple[str, ...]
    points: Array
    carriers: Array
    owners: Array
    min_force: Array
    max_force: Array
    optimal_length: Array
    short_range: Array
    fixed_stiffness: Array

    def stiffness(self, forces: Array) -> Array:
        """The diagonal of K_m, (..., m) in N/m, at tensions (..., m) in N."""
        return self.short_range * forces / self.optimal_length + self.fixed_stiffness


@dataclass(frozen=True, kw_only=True)
class Reaching:
    """A straight movement of the hand, and the gains that track it. The defaults are the study's.

    The hand goes to `goal` (m, in the task's axes) or, without one, `distance` m in the direction `gamma`
    (rad, from the first task axis towards the second). A `null_space` of None holds the posture only under
    gravity.
    """

    gamma: float = np.pi
    distance: float = 0.3
    goal: tuple[float, ...] | None = None
    duration: float = 2.0
    kp: float = 50.0
    kd: float = 5.0
    null_space: NullSpace | None = None


@dataclass(frozen=True, eq=False)
class MuscleArm:
    """A limb with its muscles. Get one from `load_muscle_arm` or `make_muscle_arm`.

    Attributes:
        name: What summaries call it.
        skeleton: A `pinocchio.Model` with nq == n, the gravity, and a frame named "hand".
        joints: The n joints.
        muscles: The muscles.
        axes: The world axes (0 for x) along which the hand is controlled: the d coordinates of the task.
        start: The starting posture (n,), in rad.
        reaching: The movement that it makes by default.
    """

    name: str
    skeleton: Any
    joints: ArmJoints
    muscles: Muscles
    axes: tuple[int, ...]
    start: Array
    reaching: Reaching = field(default_factory=Reaching)

    @property
    def dof(self) -> int:
        """The number of joints."""
        return len(self.joints.names)

    @property
    def gravity(self) -> Array:
        """(3,) in world axes, m/s²."""
        return np.array(self.skeleton.gravity.linear)
