"""A fixed arm as its readers leave it, and its cut into modules."""

from dataclasses import dataclass, replace

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import FLIP
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.parts import Body, Connector, Joint


@dataclass(frozen=True, eq=False)
class FixedArm:
    """`n` joints, the bodies of the `n + 1` links, and the TCP, in the base's frame with every joint at 0.

    `estimated` has one entry per link, as for a module.
    """

    name: str
    joints: tuple[Joint, ...]
    links: tuple[tuple[Body, ...], ...]
    tool: Array
    cost: float = 0.0
    source: str = ""
    estimated: tuple[tuple[str, ...], ...] = ()

    def to_database(self, prefix: str) -> Database:
        """A base, a module for each joint with the link that it moves, and a massless tool."""
        names = ["base", *(joint.name for joint in self.joints), "tool"]
        if len(set(names)) < len(names):
            names[1:-1] = (f"joint{number}" for number in range(1, len(names) - 1))
        ids = [f"{prefix}-{name}" for name in names]
        cuts = [np.eye(4), *(joint.pose for joint in self.joints), self.tool, self.tool]
        types = ["base", *ids[1:], "eef"]
        modules = []
        for number, (id_, link) in enumerate(zip(ids, (*self.links, ()), strict=True)):
            bodies, joints = (link or (Body(names[number]),), self.joints[number - 1 : number] if number else ())
            if joints:
                housing = Body(f"{id_} housing")
                joints = (replace(joints[0], parent=housing.name, child=bodies[0].name),)
                bodies = (housing, *(replace(body, segment=1) for body in bodies))
            module = Module(
                id_,
                Connector(types[number], "female", cuts[number] @ FLIP),
                Connector(types[number + 1], "male", cuts[number + 1]),
                bodies,
                joints,
                cost=0.0 if number else self.cost,
                name=f"{self.name or prefix}: {names[number]}",
                source=self.source,
                estimated=self.estimated[number] if number < len(self.estimated) else (),
            )
            modules.append(module)
        # Neighbouring links of such an arm overlap at their joint by design.
        return Database(tuple(modules), self.name or prefix, "rigid_via_joint")
