"""What each joint, connector and tube of an arm at rest carries."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import moved_points
from modsearch.mechanics import beam_compliance, reaction
from modsearch.mechanics.compliance import spring_compliance
from modsearch.mechanics.loads import share_used, shifted_wrench, spread_load
from modsearch.robot.chain import Chain
from modsearch.robot.parts import Body, Connector
from modsearch.robot.sections import outward
from modsearch.tasks.task import Payload


@dataclass(frozen=True, eq=False)
class Reaction:
    """The wrench (6,) about `point` (3,), in world axes, with which the base's side holds the tool's side.

    `wrench` includes what the tool exerts, and `idle_wrench` does not. The ratings are in N and N·m.
    """

    kind: Literal["joint", "connector"]
    name: str
    point: Array
    wrench: Array
    idle_wrench: Array
    max_force: float = math.inf
    max_moment: float = math.inf

    @property
    def peak(self) -> Array:
        """The magnitudes of force and moment (2,), each the greater with or without the goal's force."""
        return np.linalg.norm(np.reshape((self.wrench, self.idle_wrench), (2, 2, 3)), axis=-1).max(axis=0)

    @property
    def use(self) -> float | None:
        """The greater of force and moment as a share of its rating; None without a rating."""
        ratings = np.array([self.max_force, self.max_moment])
        return float(share_used(self.peak, ratings).max()) if np.isfinite(ratings).any() else None

    def to_dict(self) -> dict[str, Any]:
        """The figures by their keys in the JSON output."""
        loads = {"force": self.wrench[:3], "moment": self.wrench[3:]}
        peaks = dict(zip(("peak_force", "peak_moment"), self.peak, strict=True))
        ratings = {"max_force": self.max_force, "max_moment": self.max_moment, "use": self.use}
        return {"kind": self.kind, "name": self.name, "point": self.point, **loads, **peaks, **ratings}


@dataclass(frozen=True, eq=False)
class Structure:
    """A chain whose links and tool have the world poses `frames` (n + 2, 4, 4), under gravity."""

    chain: Chain
    frames: Array
    payload: Payload
    gravity: Array

    def reactions(self, wrench: Array) -> tuple[Reaction, ...]:
        """At every connector and joint, base first, while the tool exerts `wrench` (6,)."""
        found = []
        first_body = 0
        before: list[Connector] = []
        holder = "mount"

        def add(kind: Any, name: str, point: Array, rated: list[Connector]) -> None:
            idle = self._holding(point, first_body)
            ratings = np.min([(c.max_force, c.max_moment) for c in rated] or [(np.inf, np.inf)], axis=0)
            exerting = idle + shifted_wrench(wrench, self._tool, point)
            found.append(Reaction(kind, name, point, exerting, idle, *map(float, ratings)))

        for link, _, part in self.chain.parts():
            point, module = (self.frames[link] @ part.pose)[:3, 3], part.module
            if part.segment:
                add("joint", f"joint {link} ({module.id})", point, [])
            else:
                add("connector", f"{holder} → {module.id}", point, [*before, module.inlet])
                before, holder = [module.outlet], module.id
            first_body += len(module.segments[part.segment].bodies)
        add("connector", f"{holder} → payload", self._tool, before)
        return tuple(found)

    def tubes(self) -> tuple[Array, Array]:
        """What the elastic tubes add at the tool: to the compliance (6, 6), and to the sag (6,)."""
        compliance, sag = np.zeros((6, 6)), np.zeros(6)
        for number, (body, inlet) in enumerate(self._bodies):
            beams = outward(body.beams, inlet)
            lengths = np.array([np.linalg.norm(beam.end - beam.start) for beam in beams])
            if not lengths.any():
                continue
            load = -self._holding(self._tool, number + 1)
            # A body's own weight is spread evenly along its tubes.
            for beam, length in zip(reversed(beams), lengths[::-1], strict=True):
                weight = body.mass * length / lengths.sum() * self.gravity
                section = beam.diameter, beam.wall, beam.youngs_modulus, beam.shear_modulus
                own = beam_compliance(beam.start, beam.end, self._tool, *section)
                spread = shifted_wrench(spread_load(beam.start, beam.end, weight), beam.end, self._tool)
                compliance += own
                sag += own @ (load + spread)
                load += shifted_wrench(np.append(weight, np.zeros(3)), (beam.start + beam.end) / 2, self._tool)
        return compliance, sag

    def bearings(self) -> tuple[Array, Array]:
        """The same for the joints' bearings, which tilt across their axes."""
        compliance, sag = np.zeros((6, 6)), np.zeros(6)
        first_bodies = np.cumsum([len(link.bodies) for link in self.chain.links])
        for joint, frame, first_body in zip(self.chain.joints, self.frames[1:], first_bodies, strict=False):
            if joint.tilt_stiffness < math.inf:
                own = spring_compliance(frame[:3, 3], frame[:3, 2], self._tool, 0, 0, 0, 1 / joint.tilt_stiffness)
                compliance += own
                sag -= own @ self._holding(self._tool, first_body)
        return compliance, sag

    @property
    def _tool(self) -> Array:
        return self.frames[-1, :3, 3]

    @cached_property
    def _bodies(self) -> list[tuple[Body, Array]]:
        """Every body in the world, base first, with the point at which its part begins."""
        return [
            (body.moved(self.frames[link]), (self.frames[link] @ part.pose)[:3, 3])
            for link, _, part in self.chain.parts()
            for body in part.bodies
        ]

    def _holding(self, point: Array, first_body: int) -> Array:
        """The wrench about `point` that holds the payload and the bodies from number `first_body` on."""
        bodies = [body for body, _ in self._bodies[first_body:]]
        masses = np.array([self.payload.mass, *(body.mass for body in bodies)])
        centres = np.array([moved_points(self.frames[-1], self.payload.com), *(body.com for body in bodies)])
        return reaction(point, masses, centres, self.gravity, self._tool, np.zeros(6))
