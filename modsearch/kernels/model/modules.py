"""Modules as compiled code reads them; see `tables` for the conventions."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.pairs import exempt_from, holds_joints
from modsearch.kernels.model.drives import Drive, drive_figures
from modsearch.kernels.model.record import HUGE, KernelRecord, f8, field, i8
from modsearch.kernels.model.shapes import PackedCapsule, pack_capsules
from modsearch.kernels.model.tables import flat_pose
from modsearch.robot.chain import mass_moments
from modsearch.robot.module import Module
from modsearch.robot.parts import Connector
from modsearch.robot.sections import is_rated, springs_of
from modsearch.robot.stand_in import StandIn
from modsearch.robot.telescope import Telescope
from modsearch.tasks.task import Task


class PackedSegment(KernelRecord):
    """A rigid stretch of a module, in its own frame, with the joint at its end if there is one."""

    end = field(f8, 12)  # the pose of that joint, or of the outlet
    mass = field(f8)  # kg
    moment = field(f8, 3)  # mass times centre of mass, kg·m
    spread = field(f8, 2)  # for a `StandIn`, how far a member's mass and moment can differ
    drift = field(f8)  # and how far its end can lie from this one's, m
    capsules = field(i8, 2)  # its span in Tables.capsules
    beams = field(i8, 2)  # its span in Tables.beams
    prismatic = field(i8)  # whether the joint slides
    virtual = field(i8)  # whether it is a virtual joint, which stands for other lengths or base poses
    lower = field(f8)  # the start of the joint's range, rad or m
    upper = field(f8)  # its end
    torque = field(f8)  # what the task allows the joint, N·m or N
    compliance = field(f8)  # one over the joint's stiffness
    unseen_compliance = field(f8)  # the same, or 0 if the encoder is at the output
    play = field(f8)  # likewise its backlash
    speed = field(f8)  # its top speed
    rotor = field(f8)  # its motor's inertia at the output
    per_rating = field(f8, 2)  # one over the rated force and moment of the inlet, if the segment begins there
    outlet_per_rating = field(f8, 2)  # likewise of the outlet, if it ends there
    moments = field(f8, 4, 4)  # ∫ (x, 1)(x, 1)ᵀ dm, if inertias are asked for
    drive = field(f8, len(Drive))  # what limits the joint in motion, likewise


class PackedBeam(KernelRecord):
    """A `Spring`: an elastic tube, or a bearing that tilts."""

    middle = field(f8, 3)  # the middle of its centre line
    axis = field(f8, 3)  # that line's direction
    along = field(f8)  # L / EA, m/N
    across = field(f8)  # L³ / 12 EI, m/N
    torsion = field(f8)  # L / GJ, rad/N·m
    bending = field(f8)  # L / EI, rad/N·m
    behind = field(f8, 4)  # the first moment and mass of its segment, or in an arm its link, that it does not carry
    link = field(i8)  # in an arm, the link that carries it


class PackedConnector(KernelRecord):
    """A pair of mated connectors of which one at least is rated, in its link's frame."""

    point = field(f8, 3)  # where they meet
    per_rating = field(f8, 2)  # one over the lower rated force, and moment
    behind = field(f8, 4)  # as for a beam
    link = field(i8)  # likewise


def touch_bits(modules: Sequence[Module]) -> dict[str, int]:
    """A bit for each name that these modules may touch."""
    return {name: 1 << k for k, name in enumerate(sorted({name for m in modules for _, name in m.may_touch}))}


def pack_modules(
    modules: Sequence[Module], task: Task, *, inertias: bool = False, bits: Mapping[str, int] | None = None
) -> tuple[Array, Array, Array, Array]:
    """`first_segment`, `segments`, `capsules` and `beams` for modules that the task has adjusted.

    If they join others that are packed already, they need the `touch_bits` of those.
    """
    first = np.cumsum([0, *(module.dof + 1 for module in modules)])
    segments = np.zeros(first[-1], PackedSegment.layout)
    capsules: list[tuple[object, ...]] = []
    beams: list[tuple[object, ...]] = []
    bits = touch_bits(modules) if bits is None else bits
    for start, module in zip(first, modules, strict=False):
        for number, segment in enumerate(module.segments):
            packed, before = segments[start + number], (len(capsules), len(beams))
            packed["end"] = flat_pose(segment.end)
            beams += [(*spring, 0) for spring in springs_of(module, number)]
            if isinstance(module, StandIn):
                packed["spread"], packed["drift"] = module.spread[number], module.drift
            if inertias:
                packed["moments"] = mass_moments(module, number)
            for body in segment.bodies:
                packed["mass"] += body.mass
                packed["moment"] += body.mass * body.com
                for shape in body.shapes if task.collisions else ():
                    names = set(module.body_names(body)), exempt_from(module, body)
                    marks = (sum(bits.get(name, 0) for name in some) for some in names)
                    capsules += pack_capsules(shape, *holds_joints(module, body), *marks)
            packed["capsules"], packed["beams"] = (before[0], len(capsules)), (before[1], len(beams))
        segments[start]["virtual"] = virtual = isinstance(module, Telescope)
        limits = task.torque_limits(module.joints, "peak" if virtual else None)
        for packed, joint, limit in zip(segments[start:], module.joints, limits, strict=False):
            packed["prismatic"], packed["lower"], packed["upper"] = (
                joint.type == "prismatic",
                joint.lower,
                joint.upper,
            )
            packed["torque"], packed["compliance"] = min(limit, HUGE), 1 / (joint.stiffness or math.inf)
            if joint.encoder == "motor":
                packed["unseen_compliance"], packed["play"] = packed["compliance"], joint.backlash
            packed["speed"] = min(joint.max_speed, joint.no_load_speed, HUGE)
            packed["rotor"] = joint.motor_inertia * joint.gear_ratio**2
        if inertias:
            segments["drive"][start : start + module.dof] = drive_figures(module.joints, task)
        if is_rated(module):
            segments[start]["per_rating"] = _per_rating(module.inlet)
            segments[start + module.dof]["outlet_per_rating"] = _per_rating(module.outlet)
    return first, segments, np.array(capsules, PackedCapsule.layout), np.array(beams, PackedBeam.layout)


def _per_rating(connector: Connector) -> list[float]:
    return [1 / max(rating, 1e-9) for rating in (connector.max_force, connector.max_moment)]
