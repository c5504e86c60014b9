"""Variants: one part, bolted on at another angle or mounted outlet first."""

import math
from dataclasses import replace
from typing import NamedTuple

from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.robot.module import Module

REVERSED = "@reversed"


class Variant(NamedTuple):
    """The outlet is turned by `angle` (rad) about its z axis, and then the module may be `reversed`.

    If `any_gender`, each end then takes the gender of the one whose place it takes.
    """

    angle: float | None = None
    reversed: bool = False
    any_gender: bool = False

    @property
    def suffix(self) -> str:
        """What it adds to the id."""
        return (f"@{math.degrees(self.angle):.6g}" if self.angle else "") + REVERSED * self.reversed

    def of(self, module: Module) -> Module:
        """The module, mounted in this way."""
        if self.angle is None and not self.reversed:
            return module
        purchase, id_ = module.purchase._replace(part=module.part, reversed=self.reversed), module.id + self.suffix
        pairs = tuple((_renamed(own, module.id, id_), other) for own, other in module.may_touch)
        if self.angle is not None:
            turn = make_pose(rotation=rotation_from_rpy((0, 0, self.angle)))
            module = replace(module, outlet=replace(module.outlet, pose=module.outlet.pose @ turn))
            purchase = purchase._replace(twist=(purchase.twist or 0.0) + self.angle)
        # The maker's own format knows the part only as it is sold.
        hrdf = () if self.suffix else module.hrdf
        module = replace(module, id=id_, purchase=purchase, may_touch=pairs, hrdf=hrdf)
        return _reversed(module, self.any_gender) if self.reversed else module


def _renamed(name: str, old: str, new: str) -> str:
    return new + name.removeprefix(old) if name == old or name.startswith(f"{old}/") else name


def _reversed(module: Module, any_gender: bool) -> Module:
    """As in CoBRA, a joint still moves what lies beyond it by +q about its z axis, so its range changes sign."""
    inlet, outlet = module.outlet, module.inlet
    if any_gender:
        inlet, outlet = replace(inlet, gender=outlet.gender), replace(outlet, gender=inlet.gender)
    joints = tuple(
        replace(joint, parent=joint.child, child=joint.parent, lower=-joint.upper + 0.0, upper=-joint.lower + 0.0)
        for joint in reversed(module.joints)
    )
    bodies = sorted((replace(b, segment=module.dof - b.segment) for b in module.bodies), key=lambda b: b.segment)
    return replace(module, inlet=inlet, outlet=outlet, joints=joints, bodies=tuple(bodies))
