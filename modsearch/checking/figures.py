"""Figures of one module that are impossible, or likely to be in the wrong unit."""

import math
from collections.abc import Iterator

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.geometry.inertia import inertia_fault
from modsearch.geometry.triangles import triangles
from modsearch.robot.module import Module
from modsearch.robot.parts import Body, Joint

# Past these, a figure is more likely in the wrong unit than true.
LARGEST_MASS = 150.0  # kg
LARGEST_LENGTH = 5.0  # m
LARGEST_DENSITY = 25_000.0  # kg/m³, above every metal's
LARGEST_ANGLE = 4 * math.pi + 0.01  # rad
LARGEST_SPEED = {"revolute": 25.0, "prismatic": 15.0}  # rad/s, m/s
LARGEST_BACKLASH = {"revolute": 0.05, "prismatic": 0.005}  # rad, m
LARGEST_TILT = 0.5  # rad, under a moment as large as the peak torque
SMALLEST_MODULUS = 1e7  # Pa

# A kind of finding, and its message.
Faults = Iterator[tuple[str, str]]


def figure_faults(module: Module) -> Faults:
    """What is doubtful in `module` itself."""
    frames = [module.inlet.pose, *(joint.pose for joint in module.joints), module.outlet.pose]
    points = np.array([pose[:3, 3] for pose in frames])
    length = float(np.linalg.norm(points - points[0], axis=1).max())
    if module.mass > LARGEST_MASS:
        yield "unit", f"its mass is {module.mass:g} kg; is the figure in grams?"
    if length > LARGEST_LENGTH:
        yield "unit", f"it is {length:g} m long; is the figure in mm?"
    for name, connector, other in (("inlet", module.inlet, points[-1]), ("outlet", module.outlet, points[0])):
        across = other - connector.pose[:3, 3]
        distance = np.linalg.norm(across)
        # Within 30° of the other connector.
        if connector.type != "eef" and distance > 1e-3 and across @ connector.pose[:3, 2] > 0.866 * distance:
            yield "flipped", f"its {name}'s z axis points at its other connector, not out of the module"
    for body in module.bodies:
        prefix = f"body '{body.name}': " if len(module.bodies) > 1 else ""
        yield from ((kind, prefix + message) for kind, message in _body_faults(body, points))
    for joint in module.joints:
        prefix = f"joint '{joint.name}': " if module.dof > 1 else ""
        yield from ((kind, prefix + message) for kind, message in _joint_faults(joint))
    if module.kind in ("joint", "link"):
        if module.mass == 0:
            yield "unstated", "it has no mass"
        if not any(body.shapes for body in module.bodies):
            yield "unstated", "it has no collision shape, so it passes through everything"


def _body_faults(body: Body, points: Array) -> Faults:
    if fault := inertia_fault(body.mass, body.inertia):
        yield "inertia", f"its inertia is impossible: {fault}"
    volume = 0.0
    for shape in (*body.shapes, *body.visuals):
        try:
            vertices = triangles(shape, sides=8)[0]
        except ModsearchError as error:
            yield "mesh" if shape in body.shapes else "visual_mesh", str(error)
            continue
        sizes = np.ptp(vertices, axis=0)
        reach = max(sizes.max(), np.linalg.norm(vertices.mean(axis=0) - points[0]))
        if reach > LARGEST_LENGTH:
            fix = "if the file is in mm, give it 'scale: 0.001'" if shape.mesh else "is a figure in mm?"
            yield "unit", f"a {shape.kind} reaches {reach:.4g} m; {fix}"
        volume += float(sizes.prod())
        points = np.vstack([points, vertices.min(axis=0), vertices.max(axis=0)])
    if 0 < volume < body.mass / LARGEST_DENSITY and body.mass <= LARGEST_MASS:
        yield "unit", f"{body.mass:g} kg is more than any metal of its size weighs; is the figure in grams?"
    # Without shapes the module's size is not known, so allow it 0.25 m.
    size = float(np.linalg.norm(np.ptp(points, axis=0))) + (0.0 if volume else 0.25)
    if body.mass and (away := np.linalg.norm(points - body.com, axis=1).min()) > size:
        yield "unit", f"its centre of mass lies {away:.4g} m outside it; is the figure in mm?"
    if body.mass and (largest := body.inertia.diagonal().max()) > body.mass * size**2:
        yield ("unit", f"an inertia of {largest:.4g} kg·m² is too large for its mass and size; is it in kg·mm²?")
    for beam in body.beams:
        if (modulus := min(beam.youngs_modulus, beam.shear_modulus)) < SMALLEST_MODULUS:
            yield "unit", f"a beam has a modulus of {modulus:g} Pa; is the figure in GPa or MPa?"
        if beam.diameter > LARGEST_LENGTH / 5:
            yield "unit", f"a beam is {beam.diameter:g} m across; is the figure in mm?"


def _joint_faults(joint: Joint) -> Faults:
    turns = joint.type == "revolute"
    limit = max((value for value in (joint.upper, joint.lower) if math.isfinite(value)), key=abs, default=0.0)
    if turns and abs(limit) > LARGEST_ANGLE:
        yield "unit", f"its range has a limit of {limit:g} rad; for degrees write '{limit:g} deg'"
    if not turns and abs(limit) > LARGEST_LENGTH:
        yield "unit", f"its range has a limit of {limit:g} m; is the figure in mm?"
    # A quasi-direct drive without load turns at up to 700 rpm.
    for name, speed, times in (("speed limit", joint.max_speed, 1), ("no-load speed", joint.no_load_speed, 3)):
        if times * LARGEST_SPEED[joint.type] < speed < math.inf:
            unit, slip = ("rad/s", "rpm or °/s") if turns else ("m/s", "mm/s")
            yield "unit", f"its {name} is {speed:g} {unit}; is the figure in {slip}?"
    if joint.backlash > LARGEST_BACKLASH[joint.type]:
        fix = f"rad; for minutes of arc write '({joint.backlash:g} / 60) deg'" if turns else "m; is the figure in mm?"
        yield "unit", f"its backlash is {joint.backlash:g} {fix}"
    if turns and LARGEST_TILT * joint.tilt_stiffness < joint.peak_torque < math.inf:
        yield "unit", f"its tilt stiffness is {joint.tilt_stiffness:g} N·m/rad; is the figure per minute of arc?"
    if joint.continuous_torque is not None and joint.continuous_torque > joint.peak_torque:
        yield "figures", f"its continuous torque, {joint.continuous_torque:g}, is above its peak torque"
    if 0 in (joint.peak_torque, joint.max_speed, joint.max_acceleration) or joint.lower == joint.upper:
        yield "figures", "it cannot move: its range, or its limit on torque, speed or acceleration, is zero"
    if joint.peak_torque == math.inf:
        yield "unstated", "it has no peak torque, so it holds any load"
