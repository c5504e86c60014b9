"""A stand-in for neighbouring members of a range: the lightest, with a virtual joint that slides out to the others."""

import math
from dataclasses import dataclass, replace

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import FLIP, make_pose, rotation_with_z
from modsearch.geometry.shapes import Shape
from modsearch.robot.module import Module
from modsearch.robot.parts import Beam, Body, Joint
from modsearch.robot.stand_in import StandIn

# A virtual joint goes so much farther each way, as a share of its travel, since a solver finds limits hard.
OVERTRAVEL = 0.15
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Telescope(StandIn):
    """Its one joint is virtual: rigid, without a limit on force, and free to take another value in every posture."""


def telescope(one: Module, other: Module, moment: float) -> Telescope:
    """For these two members and all between them, whose first moments differ by up to `moment` (kg·m).

    It keeps only the shapes and beams that every member has too, so it is as free and as stiff as any.
    """
    short, long = sorted((one, other), key=lambda module: (module.mass, math.hypot(*module.segments[0].end[:3, 3])))
    # A reversed range moves its inlet, so all is seen from there.
    (near,), (far,) = short.segments, long.segments
    inlet, outlet, stretch = (
        replace(short.inlet, pose=FLIP),
        replace(short.outlet, pose=near.end),
        (far.end - near.end)[:3, 3],
    )
    travel = float(np.linalg.norm(stretch))
    pose = make_pose(near.end[:3, 3], rotation_with_z(stretch / travel) if travel else np.eye(3))
    joint = Joint("virtual", "prismatic", pose, lower=-OVERTRAVEL * travel, upper=(1 + OVERTRAVEL) * travel)
    bodies, at_outlet = [], []
    for body, grown in zip(near.bodies, far.bodies, strict=True):
        shapes = list(zip(body.shapes, grown.shapes, strict=True))
        beams = tuple(own for own, longer in zip(body.beams, grown.beams, strict=True) if _is_part_of(own, longer))
        bodies.append(replace(body, shapes=tuple(a for a, b in shapes if _lies_in(a, b, np.zeros(3))), beams=beams))
        if carried := tuple(a for a, b in shapes if not _lies_in(a, b, np.zeros(3)) and _lies_in(a, b, stretch)):
            at_outlet.append(Body(body.name, 1, shapes=carried))
    spread = ((long.mass - short.mass, moment), (0.0, 0.0))
    return Telescope(short.id, inlet, outlet, (*bodies, *at_outlet), (joint,), may_touch=short.may_touch, spread=spread)


def _lies_in(shape: Shape, other: Shape, move: Array) -> bool:
    """Whether a shape, once moved, lies in another of its kind and orientation."""
    apart = abs((other.pose[:3, 3] - shape.pose[:3, 3] - move) @ shape.pose[:3, :3])
    growth = np.subtract(other.size, shape.size) + _ROUNDING
    if shape.kind == "box":
        return bool((apart <= growth / 2).all())
    if shape.kind == "cylinder":
        return bool(math.hypot(*apart[:2]) <= growth[0] and apart[2] <= growth[1] / 2)
    return bool(math.hypot(*apart) <= (growth[0] if shape.kind == "sphere" else _ROUNDING))


def _is_part_of(beam: Beam, other: Beam) -> bool:
    stretches = (other.start, beam.start), (beam.start, beam.end), (beam.end, other.end)
    return sum(math.dist(*ends) for ends in stretches) <= math.dist(other.start, other.end) + _ROUNDING
