"""Figures of a module that are more likely in the wrong unit than true. Every load looks for them, so this is quick."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from modsearch.errors import ModsearchError
from modsearch.geometry.poses import moved_points
from modsearch.geometry.shapes import Shape
from modsearch.robot.module import Module
from modsearch.robot.parts import Body, Joint

LARGEST_MASS = 150.0  # kg
LARGEST_LENGTH = 5.0  # m
LARGEST_DENSITY = 25_000.0  # kg/m³, above every metal's
LARGEST_ANGLE = 4 * math.pi + 0.01  # rad
# rad/s, m/s. A direct drive is faster, but its speed in rad/s is hardly a whole number.
LARGEST_SPEED = {"revolute": 25.0, "prismatic": 15.0}
LARGEST_DIRECT_SPEED = 160.0  # rad/s
LARGEST_BACKLASH = {"revolute": 0.05, "prismatic": 0.005}  # rad, m
LARGEST_TILT = 0.5  # rad, under a moment as large as the peak torque
SMALLEST_MODULUS = 1e7  # Pa
# kg. The meshes of a lighter body are not read just to judge its mass.
_PLAUSIBLE_MASS = 20.0

Point = Sequence[float]


def module_slips(module: Module, *, meshes: bool = False) -> Iterator[str]:
    """A sentence on each. Unless `meshes`, one is read only where its body's figures are in doubt without it."""
    frames = [module.inlet.pose, *(joint.pose for joint in module.joints), module.outlet.pose]
    points = [pose[:3, 3].tolist() for pose in frames]
    if module.mass > LARGEST_MASS:
        yield f"its mass is {module.mass:g} kg; is the figure in grams?"
    if (length := max(math.dist(point, points[0]) for point in points)) > LARGEST_LENGTH:
        yield f"it is {length:g} m long; is the figure in mm?"
    for body in module.bodies:
        prefix = f"body '{body.name}': " if len(module.bodies) > 1 else ""
        yield from (prefix + slip for slip in _body_slips(body, points, meshes))
    for joint in module.joints:
        prefix = f"joint '{joint.name}': " if module.dof > 1 else ""
        yield from (prefix + slip for slip in _joint_slips(joint))


def _body_slips(body: Body, points: list[Point], meshes: bool) -> Iterator[str]:
    shapes = (*body.shapes, *body.visuals)
    unread = not meshes and any(shape.mesh for shape in shapes)
    if unread and (body.mass > _PLAUSIBLE_MASS or any(_mass_slips(body, points, math.inf))):
        unread = False
    volume, corners = math.inf if unread else 0.0, list(points)
    for shape in shapes:
        with suppress(ModsearchError):  # a damaged mesh is reported where it is needed
            if shape.mesh and unread:
                continue
            low, high = _bounds(shape)
            sizes = [b - a for a, b in zip(low, high, strict=True)]
            middle = [(a + b) / 2 for a, b in zip(low, high, strict=True)]
            if (reach := max(*sizes, math.dist(middle, points[0]))) > LARGEST_LENGTH and (meshes or not shape.mesh):
                fix = "if the file is in mm, give it 'scale: 0.001'" if shape.mesh else "is a figure in mm?"
                yield f"a {shape.kind} reaches {reach:.4g} m; {fix}"
            volume += math.prod(sizes)
            corners += [low, high]
    yield from _mass_slips(body, corners, volume)
    for beam in body.beams:
        if (modulus := min(beam.youngs_modulus, beam.shear_modulus)) < SMALLEST_MODULUS:
            yield f"a beam has a modulus of {modulus:g} Pa; is the figure in GPa or MPa?"
        if beam.diameter > LARGEST_LENGTH / 5:
            yield f"a beam is {beam.diameter:g} m across; is the figure in mm?"


def _mass_slips(body: Body, points: list[Point], volume: float) -> Iterator[str]:
    """`points` span the body, and `volume` (m³) is that of the boxes around its shapes."""
    if not body.mass:
        return
    if 0 < volume < body.mass / LARGEST_DENSITY and body.mass <= LARGEST_MASS:
        yield f"{body.mass:g} kg is more than any metal of its size weighs; is the figure in grams?"
    # Without shapes the module's size is not known, so allow it 0.25 m.
    size = math.hypot(*(max(axis) - min(axis) for axis in zip(*points, strict=True)))
    size += 0.0 if 0 < volume < math.inf else 0.25
    com = body.com.tolist()
    if (away := min(math.dist(point, com) for point in points)) > size:
        yield f"its centre of mass lies {away:.4g} m outside it; is the figure in mm?"
    # A slip of unit is a factor of 1,000 or more; less is a careless default.
    if (largest := max(body.inertia.diagonal().tolist())) > 10 * body.mass * size * size:
        yield f"an inertia of {largest:.4g} kg·m² is too large for its mass and size; is it in kg·mm²?"


def _bounds(shape: Shape) -> tuple[Point, Point]:
    """The lowest and the highest corner of a box around the shape."""
    if shape.mesh is not None:
        points = [moved_points(shape.pose, piece.vertices) for piece in shape.mesh.pieces]
        lows, highs = zip(*((p.min(axis=0).tolist(), p.max(axis=0).tolist()) for p in points), strict=True)
        return [*map(min, zip(*lows, strict=True))], [*map(max, zip(*highs, strict=True))]
    low, high, size = [], [], shape.size
    for x, y, z, middle in shape.pose[:3].tolist():
        if shape.kind == "box":
            half = (abs(x) * size[0] + abs(y) * size[1] + abs(z) * size[2]) / 2
        else:
            half = size[0] * math.hypot(x, y) + abs(z) * size[1] / 2 if shape.kind == "cylinder" else size[0]
        low.append(middle - half)
        high.append(middle + half)
    return low, high


def _joint_slips(joint: Joint) -> Iterator[str]:
    turns = joint.type == "revolute"
    limit = max((value for value in (joint.upper, joint.lower) if math.isfinite(value)), key=abs, default=0.0)
    # From 10,000 up it stands for no limit.
    if turns and LARGEST_ANGLE < abs(limit) < 10_000 and not _is_whole(math.degrees(limit)):
        yield f"its range has a limit of {limit:g} rad; for degrees write '{limit:g} deg'"
    if not turns and abs(limit) > LARGEST_LENGTH:
        yield f"its range has a limit of {limit:g} m; is the figure in mm?"
    for name, speed in (("speed limit", joint.max_speed), ("no-load speed", joint.no_load_speed)):
        if not LARGEST_SPEED[joint.type] < speed < math.inf:
            continue
        if not turns:
            yield f"its {name} is {speed:g} m/s; is the figure in mm/s?"
        elif _is_whole(speed) or (speed > LARGEST_DIRECT_SPEED and not _is_whole(speed * 30 / math.pi)):
            yield f"its {name} is {speed:g} rad/s; for rpm or °/s write '{speed:g} rpm' or '{speed:g} deg'"
    if joint.backlash > LARGEST_BACKLASH[joint.type]:
        fix = f"rad; for minutes of arc write '{joint.backlash:g} arcmin'" if turns else "m; is the figure in mm?"
        yield f"its backlash is {joint.backlash:g} {fix}"
    if turns and LARGEST_TILT * joint.tilt_stiffness < joint.peak_torque < math.inf:
        yield f"its tilt stiffness is {joint.tilt_stiffness:g} N·m/rad; is the figure per minute of arc?"


def _is_whole(number: float) -> bool:
    """A figure that is whole in some unit was written in that unit."""
    return abs(number - round(number)) < 1e-6
