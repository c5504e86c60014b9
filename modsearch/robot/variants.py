"""Variants: one part, bolted on at another angle or mounted outlet first."""

import math
from dataclasses import replace
from typing import NamedTuple

from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.robot.module import Module
from modsearch.robot.parts import Body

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
        """What it adds to the id. `Module.body_names` takes it off again."""
        return (f"@{math.degrees(self.angle):.6g}" if self.angle else "") + REVERSED * self.reversed

    def of(self, module: Module) -> Module:
        """The module, mounted in this way."""
        if self.angle is not None:
            module = _turned(module, self.angle)
        if self.reversed:
            module = _reversed(module, self.any_gender)
        if not self.suffix:
            return module
        return replace(module, id=module.id + self.suffix, purchase=module.purchase._replace(part=module.part))


def _turned(module: Module, angle: float) -> Module:
    outlet = replace(module.outlet, pose=module.outlet.pose @ make_pose(rotation=rotation_from_rpy((0, 0, angle))))
    purchase = module.purchase._replace(twist=(module.purchase.twist or 0.0) + angle)
    return replace(module, outlet=outlet, purchase=purchase)


def _reversed(module: Module, any_gender: bool) -> Module:
    """As in CoBRA, a joint still moves what lies beyond it by +q about its z axis, so its range changes sign."""
    inlet, outlet = module.outlet, module.inlet
    if any_gender:
        inlet, outlet = replace(inlet, gender=outlet.gender), replace(outlet, gender=inlet.gender)
    joints = tuple(
        replace(joint, parent=joint.child, child=joint.parent, lower=-joint.upper + 0.0, upper=-joint.lower + 0.0)
        for joint in reversed(module.joints)
    )
    bodies = sorted((_from_outlet(body, module.dof) for body in module.bodies), key=lambda body: body.segment)
    purchase = module.purchase._replace(mounting=", ".join(filter(None, (module.purchase.mounting, "outlet first"))))
    return replace(module, inlet=inlet, outlet=outlet, joints=joints, bodies=tuple(bodies), purchase=purchase)


def _from_outlet(body: Body, dof: int) -> Body:
    """A beam starts at its end nearer the base."""
    beams = tuple(replace(beam, start=beam.end, end=beam.start) for beam in reversed(body.beams))
    return replace(body, segment=dof - body.segment, beams=beams)
