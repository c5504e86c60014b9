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

    `estimated` has one entry per link, as for a module. `tool_link` names the body that is the TCP's frame, if one is.
    `may_touch` has the pairs of bodies, by name, that are not tested against each other.
    """

    name: str
    joints: tuple[Joint, ...]
    links: tuple[tuple[Body, ...], ...]
    tool: Array
    cost: float = 0.0
    source: str = ""
    estimated: tuple[tuple[str, ...], ...] = ()
    tool_link: str = ""
    may_touch: frozenset[frozenset[str]] = frozenset()

    def to_database(self, prefix: str) -> Database:
        """A base, a module for each joint with the link that it moves, and a massless tool."""
        names = ["base", *(joint.name for joint in self.joints), "tool"]
        if len(set(names)) < len(names):
            names[1:-1] = (f"joint{number}" for number in range(1, len(names) - 1))
        ids = [f"{prefix}-{name}" for name in names]
        cuts = [np.eye(4), *(joint.pose for joint in self.joints), self.tool, self.tool]
        types = ["base", *ids[1:], "eef"]
        titles = [*names[:-1], f"the tool is the link '{self.tool_link}'" if self.tool_link else "tool"]
        pairs = self._pairs(ids)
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
                name=f"{self.name or prefix}: {titles[number]}",
                source=self.source,
                estimated=self.estimated[number] if number < len(self.estimated) else (),
                may_touch=tuple(pairs.get(number, ())),
            )
            modules.append(module)
        # Neighbouring links of such an arm overlap at their joint by design.
        return Database(tuple(modules), self.name or prefix, "rigid_via_joint")

    def _pairs(self, ids: list[str]) -> dict[int, list[tuple[str, str]]]:
        """For each link, its module's `may_touch`: only pairs that would otherwise be tested."""
        numbers = {body.name: number for number, link in enumerate(self.links) for body in link if body.shapes}
        pairs: dict[int, list[tuple[str, str]]] = {}
        for pair in sorted(sorted(pair) for pair in self.may_touch if pair <= numbers.keys()):
            near, far = sorted(pair, key=numbers.__getitem__)
            if numbers[far] - numbers[near] > 1:
                pairs.setdefault(numbers[near], []).append((near, f"{ids[numbers[far]]}/{far}"))
        return pairs
