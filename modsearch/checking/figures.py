"""Figures of one module that are impossible, or likely to be in the wrong unit."""

import math
from collections.abc import Iterator

import numpy as np

from modsearch.errors import ModsearchError
from modsearch.geometry.inertia import inertia_fault
from modsearch.robot.module import Module
from modsearch.robot.parts import Body, Joint
from modsearch.robot.slips import module_slips

# A kind of finding, and its message.
Faults = Iterator[tuple[str, str]]


def figure_faults(module: Module) -> Faults:
    """What is doubtful in `module` itself."""
    frames = [module.inlet.pose, *(joint.pose for joint in module.joints), module.outlet.pose]
    points = np.array([pose[:3, 3] for pose in frames])
    yield from (("unit", slip) for slip in module_slips(module, meshes=True))
    for name, connector, other in (("inlet", module.inlet, points[-1]), ("outlet", module.outlet, points[0])):
        across = other - connector.pose[:3, 3]
        distance = np.linalg.norm(across)
        # Within 30° of the other connector.
        if connector.type != "eef" and distance > 1e-3 and across @ connector.pose[:3, 2] > 0.866 * distance:
            yield "flipped", f"its {name}'s z axis points at its other connector, not out of the module"
    for body in module.bodies:
        prefix = f"body '{body.name}': " if len(module.bodies) > 1 else ""
        yield from ((kind, prefix + message) for kind, message in _body_faults(body))
    for joint in module.joints:
        prefix = f"joint '{joint.name}': " if module.dof > 1 else ""
        yield from ((kind, prefix + message) for kind, message in _joint_faults(joint))
    if module.kind in ("joint", "link"):
        if module.mass == 0:
            yield "unstated", "it has no mass"
        if not any(body.shapes for body in module.bodies):
            yield "unstated", "it has no collision shape, so it passes through everything"


def _body_faults(body: Body) -> Faults:
    if fault := inertia_fault(body.mass, body.inertia):
        yield "inertia", f"its inertia is impossible: {fault}"
    for shape in (*body.shapes, *body.visuals):
        try:
            _ = shape.mesh and shape.mesh.pieces
        except ModsearchError as error:
            yield "mesh" if shape in body.shapes else "visual_mesh", str(error)


def _joint_faults(joint: Joint) -> Faults:
    if joint.continuous_torque is not None and joint.continuous_torque > joint.peak_torque:
        yield "figures", f"its continuous torque, {joint.continuous_torque:g}, is above its peak torque"
    if 0 in (joint.peak_torque, joint.max_speed, joint.max_acceleration) or joint.lower == joint.upper:
        yield "figures", "it cannot move: its range, or its limit on torque, speed or acceleration, is zero"
    if joint.peak_torque == math.inf:
        yield "unstated", "it has no peak torque, so it holds any load"
