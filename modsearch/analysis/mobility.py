"""How freely the tool moves in one posture."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modsearch import mechanics
from modsearch.analysis.strength import MOST_JOINTS_FOR_IMAGES
from modsearch.arrays import Array
from modsearch.mechanics.force import NEGLIGIBLE
from modsearch.mechanics.kinematics import NEAR_SINGULAR
from modsearch.reference.mobility import Freedom
from modsearch.robot.chain import Chain


@dataclass(frozen=True, eq=False)
class Mobility:
    """Kinematic measures of a chain at `q` (n,), where its Jacobian is `jacobian` (6, n).

    They count as many directions as the arm has in its best postures, so they tell planar and short arms
    apart too. For the whole pose, a rotation counts as the movement that it causes at the arm's length.
    """

    chain: Chain
    q: Array
    jacobian: Array
    freedom: Freedom

    @property
    def manipulability(self) -> float:
        """Of the tool's position."""
        return float(self.freedom.manipulability(self.jacobian[None, None]).item())

    @property
    def condition_number(self) -> float:
        """Of the tool's position; inf at a singularity."""
        return float(mechanics.condition_number(self.jacobian[:3], rank=self._ranks[0]))

    @property
    def pose_condition_number(self) -> float:
        """Of the tool's position and orientation."""
        return float(mechanics.condition_number(self._scaled(self.jacobian), rank=self._ranks[1]))

    @property
    def lost_directions(self) -> Array:
        """Near a singularity, the world directions (k, 3) in which the tool hardly moves; else none."""
        if not self._ranks[0] or self.condition_number < NEAR_SINGULAR:
            return np.empty((0, 3))
        return mechanics.lost_directions(self.jacobian[:3], 1 / NEAR_SINGULAR)

    @property
    def lost_motion(self) -> Array | None:
        """Near a singularity of the whole pose, the lost mix (6,) of translation and rotation."""
        if not self._ranks[1] or self.pose_condition_number < NEAR_SINGULAR:
            return None
        return mechanics.velocity_ellipsoid(self._scaled(self.jacobian)).axes[:, self._ranks[1] - 1]

    @property
    def redundancy(self) -> int:
        """The number of independent joint motions that leave the tool's pose unchanged here."""
        return round(mechanics.null_space_projector(self.jacobian).trace())

    @property
    def range_margin(self) -> Array:
        """Each joint's distance (rad or m) from its nearer end stop, (n,)."""
        return mechanics.range_margin(self.q, self.chain.figures("lower"), self.chain.figures("upper"))

    @cached_property
    def velocity_polytope(self) -> mechanics.Polytope:
        """The TCP's velocities (m/s), its turning left free."""
        speeds = self.freedom.top_speeds[0]
        return mechanics.velocity_polytope(self.jacobian[:3], -speeds, speeds)

    @property
    def speed(self) -> float | None:
        """The TCP's speed (m/s) in every direction."""
        return self.velocity_polytope.radius if self.chain.dof <= MOST_JOINTS_FOR_IMAGES else None

    def to_dict(self) -> dict[str, Any]:
        """The figures by their keys in the JSON output."""
        keys = (
            "jacobian", "manipulability", "condition_number", "pose_condition_number", "lost_directions",
            "lost_motion", "redundancy", "range_margin", "speed",
        )  # fmt: skip
        return {key: getattr(self, key) for key in keys}

    @cached_property
    def _ranks(self) -> tuple[int, int]:
        """The ranks of the position's and the pose's Jacobian away from singularities."""
        pose = np.linalg.svd(self._scaled(self.freedom.ordinary_jacobians[0]), compute_uv=False)
        return self.freedom.directions.item(), int((pose > NEGLIGIBLE * pose.max(initial=0.0)).sum(axis=1).max())

    def _scaled(self, jacobian: Array) -> Array:
        return jacobian * np.array([1.0, self.freedom.sizes.item()]).repeat(3)[:, None]
