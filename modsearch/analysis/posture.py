"""Everything about one arm in one posture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modsearch import mechanics
from modsearch.analysis.elasticity import Elasticity, elasticity_of
from modsearch.analysis.mobility import Mobility
from modsearch.analysis.reactions import Reaction, Structure
from modsearch.analysis.strength import Strength
from modsearch.arrays import Array
from modsearch.files.output import jsonable
from modsearch.geometry.poses import Vector
from modsearch.mechanics.force import unit
from modsearch.mechanics.loads import share_used, weight_per_kg
from modsearch.reference.mobility import Freedom
from modsearch.robot.assembly import Assembly
from modsearch.robot.model import build_model
from modsearch.tasks.task import Goal, Task

# Less than this share of the joints' stiffness left under load is worth a warning.
_SOFTENED = 0.5


@dataclass(frozen=True, eq=False)
class PostureAnalysis:
    """An arm at rest at `q` (n,), doing `goal`. Everything is in SI units and world axes.

    `frames` (n + 2, 4, 4) are the poses of the links and then of the TCP. `torque` (n,) holds arm and payload
    and exerts the goal's force; `idle_torque` only holds.
    """

    assembly: Assembly
    goal: Goal
    q: Array
    frames: Array
    torque: Array
    idle_torque: Array
    torque_limits: Array
    strength: Strength
    elasticity: Elasticity
    mobility: Mobility
    reactions: tuple[Reaction, ...]

    @property
    def peak_torque(self) -> Array:
        """Each joint's greater effort, with or without the goal's force, as a magnitude (n,)."""
        return np.maximum(np.abs(self.torque), np.abs(self.idle_torque))

    @property
    def torque_use(self) -> Array:
        """`peak_torque` as a share of each joint's limit (n,)."""
        return share_used(self.peak_torque, self.torque_limits)

    @property
    def warnings(self) -> list[str]:
        """What an engineer should look at, a sentence each."""
        found = []
        for k in np.flatnonzero(self.torque_use > 1):
            units = "N·m" if self.assembly.chain.joints[k].type == "revolute" else "N"
            job = "exert the goal's force"
            need = abs(self.torque[k])
            if abs(self.idle_torque[k]) > self.torque_limits[k]:
                job = "hold the arm's own weight" + (" and the payload" if self.goal.payload.mass else "")
                need = abs(self.idle_torque[k])
            limit = self.torque_limits[k]
            found.append(f"joint {k + 1} cannot {job}: it needs {need:.4g} {units} and has {limit:.4g}")
        found += [f"joint {k + 1} is outside its range" for k in np.flatnonzero(self.mobility.range_margin < -1e-9)]
        found += [
            f"the connector {place.name} carries {place.use:.0%} of its rating"
            for place in self.reactions
            if (place.use or 0) > 1
        ]
        if (stability := self.elasticity.stability) <= 0:
            found.append("the posture is unstable: the load overcomes the joints' stiffness")
        elif stability < _SOFTENED:
            found.append(f"the load leaves the joints only {stability:.0%} of their stiffness")
        return found + self._singularity()

    def to_dict(self) -> dict[str, Any]:
        """The figures as strict JSON data: None for what is unknown or unlimited."""
        torques = {key: getattr(self, key) for key in ("torque", "idle_torque", "torque_limits", "torque_use")}
        return jsonable(
            {"name": self.goal.name, "q": self.q, "tool_pose": self.frames[-1], **torques}
            | self.strength.to_dict()
            | self.elasticity.to_dict()
            | self.mobility.to_dict()
            | {"reactions": [place.to_dict() for place in self.reactions], "warnings": self.warnings}
        )

    def _singularity(self) -> list[str]:
        if len(lost := self.mobility.lost_directions):
            directions = " or ".join(map(direction_text, lost))
            return [
                f"near a singularity: the tool can hardly move along {directions}, "
                "so the structure and not the joints limits force and stiffness that way"
            ]
        if (motion := self.mobility.lost_motion) is None:
            return []
        parts = [
            f"{verb} {direction_text(unit(part))}"
            for verb, part in (("turn about", motion[3:]), ("move along", motion[:3]))
            if np.linalg.norm(part) > 0.3
        ]
        return [f"near a singularity: the tool can hardly {' and '.join(parts)}" + " at once" * (len(parts) > 1)]


def analyze_posture(assembly: Assembly, task: Task, goal: Goal, base: Array, q: Vector) -> PostureAnalysis:
    """The arm mounted at `base` (4, 4), with the goal's payload and force; `q` need not meet the goal."""
    assembly = task.adjust(assembly)
    chain, payload = assembly.chain, goal.payload
    limits = task.torque_limits(chain.joints)
    posture = mechanics.posture_of(
        build_model(chain, base, task.gravity),
        q,
        payload=payload.mass,
        payload_com=payload.com,
        payload_inertia=payload.inertia,
        torque_limits=limits,
    )
    q = np.asarray(q, float)
    axes = posture.pose[:3, :3] if goal.frame == "tool" else np.eye(3)
    wrench = (np.reshape(goal.wrench, (2, 3)) @ axes.T).ravel()
    direction = None if goal.direction is None else axes @ goal.direction
    freedom, per_kg = Freedom([chain]), weight_per_kg(posture.pose[:3, :3], payload.com, task.gravity)
    strength = Strength(posture, per_kg, wrench, direction, freedom)
    structure = Structure(chain, chain.frames(q, base), payload, task.gravity)
    return PostureAnalysis(
        assembly,
        goal,
        q,
        structure.frames,
        torque=posture.gravity_torque + wrench @ posture.jacobian,
        idle_torque=posture.gravity_torque,
        torque_limits=limits,
        strength=strength,
        elasticity=elasticity_of(structure, strength, goal),
        mobility=Mobility(chain, q, posture.jacobian, freedom),
        reactions=structure.reactions(wrench),
    )


def direction_text(vector: Array) -> str:
    """A unit vector to two decimals."""
    return "(" + ", ".join(f"{value + 0.0:g}" for value in np.round(vector, 2)) + ")"
