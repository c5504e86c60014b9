"""Pinocchio models of chains."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.robot.chain import Chain, Link
from modsearch.robot.masses import pinocchio_inertia

TCP = "tcp"


def build_model(chain: Chain, base: Array | None = None, gravity: Array | None = None) -> pin.Model:
    """A model with `nq == dof`, joints `joint1`… and the frame `tcp`; link `k` rides on Pinocchio's joint `k`.

    Without `base` (4, 4) it is in the base's own frame. An unlimited joint is a plain revolute one with
    infinite limits, so that it takes one angle.
    """
    model = pin.Model()
    placement, inertia = link_in_pinocchio(chain.links[0])
    if base is not None:
        placement, inertia = pin.SE3(base) * placement, pin.SE3(base).act(inertia)
    if gravity is not None:
        model.gravity.linear = np.asarray(gravity, float)
    model.inertias[0] = inertia
    for number, (joint, link) in enumerate(zip(chain.joints, chain.links[1:], strict=True), 1):
        kind = pin.JointModelRZ() if joint.type == "revolute" else pin.JointModelPZ()
        model.addJoint(number - 1, kind, placement, f"joint{number}")
        model.addJointFrame(number)
        placement, inertia = link_in_pinocchio(link)
        model.inertias[number] = inertia
    model.addFrame(pin.Frame(TCP, chain.dof, model.nframes - 1, placement, pin.FrameType.OP_FRAME))
    model.lowerPositionLimit = chain.figures("lower")
    model.upperPositionLimit = chain.figures("upper")
    model.upperEffortLimit = chain.figures("peak_torque")
    model.lowerEffortLimit = -chain.figures("peak_torque")
    model.upperVelocityLimit = chain.figures("max_speed")
    model.lowerVelocityLimit = -chain.figures("max_speed")
    # Motor inertia stays out of `armature`, so that `rnea` is the rigid-body term alone.
    model.rotorInertia = chain.figures("motor_inertia")
    model.rotorGearRatio = chain.figures("gear_ratio")
    model.damping = chain.figures("viscous_friction")
    model.upperDryFrictionLimit = chain.figures("coulomb_friction")
    model.lowerDryFrictionLimit = -chain.figures("coulomb_friction")
    return model


def load_chains(
    chains: Sequence[Chain], gravity: Array | None = None, carried: pin.Inertia | None = None
) -> Iterator[tuple[pin.Model, pin.Data]]:
    """One model and its data, with the links of each of these chains in turn, and `carried` in the TCP's frame.

    The chains have the same types of joint. Overwriting the links costs a fifth of building each model anew.
    """
    if not chains:
        return
    model = build_model(chains[0], None, gravity)
    data, tool = model.createData(), model.frames[model.getFrameId(TCP)]
    placements, inertias, loaded = model.jointPlacements, model.inertias, list(chains[0].links)
    for chain in chains:
        for number, link in enumerate(chain.links):
            if link is not loaded[number]:
                end, inertias[number] = link_in_pinocchio(link)
                if number < chain.dof:
                    placements[number + 1] = end
                else:
                    tool.placement = end
                loaded[number] = link
        if carried is not None:
            end, own = link_in_pinocchio(chain.links[-1])
            inertias[chain.dof] = own + end.act(carried)
        yield model, data


@lru_cache(maxsize=4096)
def link_in_pinocchio(link: Link) -> tuple[pin.SE3, pin.Inertia]:
    """The pose of a link's end, and its inertia, both in the link's frame."""
    return pin.SE3(link.end), pinocchio_inertia(link.mass, link.com, link.inertia)
