"""The forces that one posture has left."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from modsearch import mechanics
from modsearch.arrays import Array
from modsearch.mechanics.force import unit
from modsearch.reference.mobility import Freedom

AXES = ("+x", "-x", "+y", "-y", "+z", "-z")
# The sets that are images of a box have a face for nearly every choice of four joints.
MOST_JOINTS_FOR_IMAGES = 16


class Capacity(NamedTuple):
    """A figure, and the joint that limits it, counted from 1; None where the joints do not limit it."""

    value: float
    joint: int | None

    @classmethod
    def least(cls, by_joint: Array) -> "Capacity":
        """The least of what each joint allows."""
        joint = mechanics.limiting_joint(by_joint)
        return cls(np.inf, None) if joint is None else cls(float(by_joint[joint]), joint + 1)


@dataclass(frozen=True, eq=False)
class Strength:
    """Forces that the tool can exert on top of gravity and payload, in N and world axes.

    `wrench` (6,) is what the goal asks for, and `direction` (3,) the goal's direction, if it has one.
    `weight_per_kg` (6,) is the wrench that each kg of payload puts on the TCP.
    """

    posture: mechanics.Posture
    weight_per_kg: Array
    wrench: Array
    direction: Array | None
    freedom: Freedom

    @cached_property
    def polytope(self) -> mechanics.Polytope:
        """The forces with zero moment."""
        return mechanics.force_polytope(*self._arm(3))

    @cached_property
    def free_moment_polytope(self) -> mechanics.Polytope:
        """The forces if the surroundings take any moment."""
        return mechanics.free_moment_polytope(*self._arm(6))

    @cached_property
    def wrench_polytope(self) -> mechanics.Polytope:
        """The forces and moments together."""
        return mechanics.force_polytope(*self._arm(6))

    @property
    def force(self) -> Capacity:
        """The force in every direction; negative if the posture cannot be held."""
        return Capacity.least(mechanics.force_radius_by_joint(*self._arm(3)))

    @property
    def free_moment_force(self) -> float | None:
        """The force in every direction if the surroundings take any moment."""
        return self.free_moment_polytope.radius if len(self.posture.lower) <= MOST_JOINTS_FOR_IMAGES else None

    @property
    def weakest_direction(self) -> Array | None:
        """The unit vector along which the tool can exert only `force`."""
        if (joint := self.force.joint) is None or not np.isfinite(self.force.value):
            return None
        sign = -1 if self.posture.gravity_torque[joint - 1] < 0 else 1
        return sign * unit(self.posture.jacobian[:3, joint - 1])

    def along(self, direction: Array) -> Capacity:
        """The largest force along a world direction, with none sideways."""
        return Capacity.least(mechanics.force_along_by_joint(*self._arm(3), direction))

    @property
    def by_axis(self) -> dict[str, Capacity]:
        """The largest force along each world axis, both ways."""
        return dict(zip(AXES, map(self.along, np.kron(np.eye(3), [[1], [-1]])), strict=True))

    @property
    def spare_payload(self) -> Capacity:
        """The mass (kg) that could be added to the payload, leaving the goal's force aside."""
        return Capacity.least(mechanics.safety_factor_by_joint(*self._arm(6), -self.weight_per_kg))

    @property
    def safety_factor(self) -> Capacity | None:
        """How many times the tool could exert the goal's force and moment; None if it has neither."""
        if not self.wrench.any():
            return None
        return Capacity.least(mechanics.safety_factor_by_joint(*self._arm(6), self.wrench))

    @property
    def acceleration_torque(self) -> Array:
        """The torques (3, n) that accelerate arm and payload from rest by 1 m/s² along each world axis.

        The joints move as little as they can. An arm that can keep its tool from turning does so.
        """
        jacobian = self.posture.jacobian
        rows = 6 if self.freedom.steers.item() else 3
        return (self.posture.inertia @ mechanics.weighted_pseudoinverse(jacobian[:rows])[:, :3]).T

    @property
    def acceleration(self) -> Capacity:
        """The tool's acceleration (m/s²) from rest in every direction; 0 if it cannot move in one."""
        jacobian, lower, upper = self._arm(6)
        if not self.freedom.moves_every_way(jacobian[None, None]).item():
            return Capacity(0.0, None)
        return Capacity.least(mechanics.force_radius_by_joint(self.acceleration_torque, lower, upper))

    def to_dict(self) -> dict[str, Any]:
        """The figures by their keys in the JSON output."""
        capacities = {
            "force": self.force,
            "force_along": None if self.direction is None else self.along(self.direction),
            "spare_payload": self.spare_payload,
            "safety_factor": self.safety_factor,
            "acceleration": self.acceleration,
        }
        return {
            **{key: found.value if found else None for key, found in capacities.items()},
            "limiting_joints": {key: found.joint if found else None for key, found in capacities.items()},
            "weakest_direction": self.weakest_direction,
            "force_by_axis": {axis: found._asdict() for axis, found in self.by_axis.items()},
            "force_vertices": self.polytope.vertices if self.polytope.bounded else None,
            "force_faces": self.polytope.faces if self.polytope.bounded else None,
            "free_moment_force": self.free_moment_force,
            "acceleration_torque": self.acceleration_torque,
        }

    def _arm(self, rows: int) -> tuple[Array, Array, Array]:
        return self.posture.jacobian[:rows], self.posture.lower, self.posture.upper
