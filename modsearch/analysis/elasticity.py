"""How far the tool yields in one posture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modsearch import mechanics
from modsearch.analysis.reactions import Structure
from modsearch.analysis.strength import Strength
from modsearch.arrays import Array
from modsearch.kernels.protocol import MOST_EXACT_PLAYS
from modsearch.mechanics.compliance import farthest
from modsearch.tasks.task import Goal


@dataclass(frozen=True, eq=False)
class Elasticity:
    """Compliances (6, 6) and movements (6,) of the tool in world axes, linear parts first; m, rad, N.

    `compliance` is that of the unloaded joints, bearings and tubes. `loaded_compliance` adds what gravity and the
    goal's force do to the joints, and is None if the posture is unstable: if `stability`, the least share of
    their stiffness that the joints keep, is not positive. `sag` is due to the arm's own weight, and
    `deflection` to the payload and the goal's force, both to first order. `along` and `mismatch` are None
    unless the goal has a direction or a wanted stiffness. `position_error` is how far the TCP can be from where
    the encoders put it.
    """

    compliance: Array
    loaded_compliance: Array | None
    stability: float
    sag: Array
    deflection: Array
    along: float | None
    mismatch: float | None
    position_error: float

    @property
    def stiffness(self) -> float:
        """N/m, in the softest direction."""
        return float(mechanics.weakest_stiffness(self.compliance[:3, :3]))

    @property
    def loaded_stiffness(self) -> float | None:
        """The same under load."""
        if self.loaded_compliance is None:
            return None
        linear = self.loaded_compliance[:3, :3]
        return float(mechanics.weakest_stiffness((linear + linear.T) / 2))

    @property
    def ellipsoid(self) -> mechanics.Ellipsoid:
        """The unloaded principal stiffnesses (N/m) and their directions."""
        return mechanics.stiffness_ellipsoid(self.compliance[:3, :3])

    def to_dict(self) -> dict[str, Any]:
        """The figures by their keys in the JSON output."""
        return {
            "compliance": self.compliance,
            "stiffness": self.stiffness,
            "stiffness_along": self.along,
            "stiffness_mismatch": self.mismatch,
            "principal_stiffness": self.ellipsoid.radii,
            "principal_directions": self.ellipsoid.axes.T,
            "loaded_compliance": self.loaded_compliance,
            "loaded_stiffness": self.loaded_stiffness,
            "stability": self.stability,
            "sag": np.linalg.norm(self.sag[:3]),
            "sag_vector": self.sag,
            "deflection": np.linalg.norm(self.deflection[:3]),
            "deflection_vector": self.deflection,
            "position_error": self.position_error,
        }


def elasticity_of(structure: Structure, strength: Strength, goal: Goal) -> Elasticity:
    """The figures of the posture that `structure` and `strength` describe."""
    posture, wrench, direction = strength.posture, strength.wrench, strength.direction
    weight = goal.payload.mass * strength.weight_per_kg
    jacobian, springs = posture.jacobian, structure.chain.figures("stiffness")
    passive, passive_sag = (a + b for a, b in zip(structure.tubes(), structure.bearings(), strict=True))
    compliance = mechanics.joint_compliance(jacobian, springs) + passive
    by_load = mechanics.geometric_stiffness(jacobian, wrench, turns_with_tool=goal.frame == "tool")
    added = posture.gravity_stiffness + by_load
    stability = float(mechanics.stability(springs, added))
    linear, wanted = compliance[:3, :3], goal.wanted_stiffness
    blind = np.array([joint.encoder == "motor" for joint in structure.chain.joints], float)
    unseen = (
        passive_sag - passive @ wrench - jacobian @ (blind * (posture.gravity_torque + wrench @ jacobian) / springs)
    )
    play = blind * structure.chain.figures("backlash")
    return Elasticity(
        compliance,
        mechanics.loaded_compliance(jacobian, springs, added) + passive if stability > 0 else None,
        stability,
        sag=passive_sag - jacobian @ (posture.gravity_torque / springs) - compliance @ weight,
        deflection=compliance @ (weight - wrench),
        along=None if direction is None else float(mechanics.stiffness_along(linear, direction)),
        mismatch=None if wanted is None else float(mechanics.stiffness_mismatch(linear, wanted)),
        position_error=float(farthest(unseen[:3], (jacobian[:3] * play)[:, play > 0], MOST_EXACT_PLAYS)),
    )
