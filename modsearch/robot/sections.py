"""The places at which an arm yields, or is rated: its tubes, its joints' bearings and its connectors.

Each carries all the mass beyond it. So each is given with the mass of its own segment or link that it does *not* carry,
as a `weight` (4,): the first moment in kg·m, and then the mass in kg.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.robot.module import Module
from modsearch.robot.parts import Beam, Body


class Spring(NamedTuple):
    """A tube or a bearing, in its segment's frame. About its `middle` (3,), its compliance is diagonal."""

    middle: Array
    axis: Array  # a unit vector, (3,)
    along: float  # m/N along the axis: L / EA
    across: float  # m/N across it: L³ / 12 EI
    torsion: float  # rad/N·m about it: L / GJ
    bending: float  # rad/N·m across it: L / EI, or a bearing's tilt
    behind: Array  # the weight that it does not carry


@lru_cache(maxsize=4096)
def springs_of(module: Module, segment: int) -> tuple[Spring, ...]:
    """The bearing that carries a segment, if it tilts, and then the segment's tubes."""
    springs, behind = [], np.zeros(4)
    if segment and (tilt := module.joints[segment - 1].tilt_stiffness) < math.inf:
        springs.append(Spring(np.zeros(3), np.array([0.0, 0.0, 1.0]), 0.0, 0.0, 0.0, 1 / tilt, behind))
    bodies = module.segments[segment].bodies
    for body in bodies if any(body.beams for body in bodies) else ():
        beams = outward(body.beams, np.zeros(3))
        lengths = [math.dist(beam.start, beam.end) for beam in beams]
        behind = behind + weight_of([body])
        carried = np.zeros(4)
        for beam, length in zip(beams[::-1], lengths[::-1], strict=True):
            # A body's weight is spread along its tubes. A tube bends under its own as under half of it, 5/6 along.
            mass = body.mass * length / (sum(lengths) or 1.0)
            own = mass / 2 * np.append((beam.start + 5 * beam.end) / 6, 1.0)
            springs.append(_tube(beam, length, behind - carried - own))
            carried = carried + mass * np.append((beam.start + beam.end) / 2, 1.0)
    return tuple(springs)


def weight_of(bodies: Iterable[Body]) -> Array:
    """The weight (4,) of these bodies together."""
    return sum((body.mass * np.append(body.com, 1.0) for body in bodies), np.zeros(4))


def is_rated(module: Module) -> bool:
    """Whether one of the module's connectors states a rating."""
    return any(min(end.max_force, end.max_moment) < math.inf for end in (module.inlet, module.outlet))


def outward(beams: tuple[Beam, ...], root: Array) -> list[Beam]:
    """The tubes in the order and direction in which they lead away from `root`."""
    left, ordered = list(beams), []
    while left:
        gaps = [math.dist(end, root) for beam in left for end in (beam.start, beam.end)]
        number, backwards = divmod(next(k for k, gap in enumerate(gaps) if gap <= min(gaps) + 1e-9), 2)
        beam = left.pop(number)
        ordered.append(replace(beam, start=beam.end, end=beam.start) if backwards else beam)
        root = ordered[-1].end
    return ordered


def _tube(beam: Beam, length: float, behind: Array) -> Spring:
    bore = beam.diameter - 2 * beam.wall
    area, second_moment = (math.pi * (beam.diameter**2 - bore**2) / 4, math.pi * (beam.diameter**4 - bore**4) / 64)
    bending = length / (beam.youngs_modulus * second_moment)
    torsion = length / (beam.shear_modulus * 2 * second_moment)
    along, across = length / (beam.youngs_modulus * area), bending * length**2 / 12
    axis = (beam.end - beam.start) / max(length, 1e-300)
    return Spring((beam.start + beam.end) / 2, axis, along, across, torsion, bending, behind)
