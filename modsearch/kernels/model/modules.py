"""Modules as compiled code reads them; see `tables` for the conventions."""

import math
from collections.abc import Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.pairs import holds_joints
from modsearch.kernels.model.record import HUGE, KernelRecord, f8, field, i8
from modsearch.kernels.model.shapes import PackedCapsule, pack_capsules
from modsearch.kernels.model.tables import flat_pose
from modsearch.robot.module import Module
from modsearch.robot.parts import Beam
from modsearch.tasks.task import Task


class PackedSegment(KernelRecord):
    """A rigid stretch of a module, in its own frame, with the joint at its end if there is one."""

    end = field(f8, 12)  # the pose of that joint, or of the outlet
    mass = field(f8)  # kg
    moment = field(f8, 3)  # mass times centre of mass, kg·m
    capsules = field(i8, 2)  # its span in Tables.capsules
    beams = field(i8, 2)  # its span in Tables.beams
    prismatic = field(i8)  # whether the joint slides
    lower = field(f8)  # the start of the joint's range, rad or m
    upper = field(f8)  # its end
    torque = field(f8)  # what the task allows the joint, N·m or N
    compliance = field(f8)  # one over the joint's stiffness


class PackedBeam(KernelRecord):
    """An elastic tube. About its middle, its compliance is diagonal."""

    middle = field(f8, 3)  # the middle of its centre line
    axis = field(f8, 3)  # that line's direction
    along = field(f8)  # L / EA, m/N
    across = field(f8)  # L³ / 12 EI, m/N
    torsion = field(f8)  # L / GJ, rad/N·m
    bending = field(f8)  # L / EI, rad/N·m
    link = field(i8)  # in an arm, the link that carries it


def pack_modules(modules: Sequence[Module], task: Task) -> tuple[Array, Array, Array, Array]:
    """`first_segment`, `segments`, `capsules` and `beams` for modules that the task has adjusted."""
    first = np.cumsum([0, *(module.dof + 1 for module in modules)])
    segments = np.zeros(first[-1], PackedSegment.layout)
    capsules: list[tuple[object, ...]] = []
    beams: list[tuple[object, ...]] = []
    for start, module in zip(first, modules, strict=False):
        for number, segment in enumerate(module.segments):
            packed, before = segments[start + number], (len(capsules), len(beams))
            packed["end"] = flat_pose(segment.end)
            for body in segment.bodies:
                packed["mass"] += body.mass
                packed["moment"] += body.mass * body.com
                beams += map(_pack_beam, body.beams)
                for shape in body.shapes if task.collisions else ():
                    capsules += pack_capsules(shape, *holds_joints(module, body))
            packed["capsules"], packed["beams"] = (before[0], len(capsules)), (before[1], len(beams))
        limits = task.torque_limits(module.joints)
        for packed, joint, limit in zip(segments[start:], module.joints, limits, strict=False):
            packed["prismatic"], packed["lower"], packed["upper"] = (
                joint.type == "prismatic",
                joint.lower,
                joint.upper,
            )
            packed["torque"], packed["compliance"] = min(limit, HUGE), 1 / (joint.stiffness or math.inf)
    return first, segments, np.array(capsules, PackedCapsule.layout), np.array(beams, PackedBeam.layout)


def _pack_beam(beam: Beam) -> tuple[object, ...]:
    length = math.dist(beam.start, beam.end)
    bore = beam.diameter - 2 * beam.wall
    area, second_moment = (math.pi * (beam.diameter**2 - bore**2) / 4, math.pi * (beam.diameter**4 - bore**4) / 64)
    bending = length / (beam.youngs_modulus * second_moment)
    torsion = length / (beam.shear_modulus * 2 * second_moment)
    along, across = length / (beam.youngs_modulus * area), bending * length**2 / 12
    axis = (beam.end - beam.start) / max(length, 1e-300)
    return (beam.start + beam.end) / 2, axis, along, across, torsion, bending, 0
