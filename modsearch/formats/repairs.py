"""Figures that simulators refuse, replaced by the nearest that they accept. Every repair is a warning."""

import math
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import warn
from modsearch.robot.chain import Chain
from modsearch.robot.parts import Joint

# Too small to show in a torque at 1e-6 N·m.
LEAST_MASS = 1e-9  # kg
LEAST_MOMENT = 1e-9  # kg·m²
NO_LIMIT = 1e6


class Inertial(NamedTuple):
    """`mass` (kg) at `com` (3,), with principal `moments` (kg·m²) about the columns of `axes` (3, 3)."""

    mass: float
    com: Array
    moments: Array
    axes: Array


def link_name(number: int) -> str:
    """The name of a chain's link in an export."""
    return f"link{number}" if number else "base_link"


def obstacle_name(number: int) -> str:
    """The name of an obstacle's link in an export, from 1."""
    return f"obstacle{number}"


def possible_inertial(chain: Chain, number: int) -> Inertial | None:
    """The inertia of a link, in its frame, as a real body could have it; None for a massless fixed link."""
    link = chain.links[number]
    if number == 0 and link.mass == 0:
        return None
    moments = np.linalg.eigvalsh((link.inertia + link.inertia.T) / 2)
    spreads = moments.sum() / 2 - moments
    where = f"{link_name(number)} ({', '.join(part.module.id for part in link.parts)})"
    if link.mass < LEAST_MASS:
        warn(f"{where} has no mass, which simulators refuse; the export gives it {LEAST_MASS:g} kg")
    elif spreads.min() < -LEAST_MOMENT:
        fixed = np.maximum(spreads, 0).sum() - np.maximum(spreads, 0)
        warn(
            f"{where} has an impossible inertia, with principal moments {_listed(moments)} kg·m²; "
            f"the export makes them {_listed(fixed)}"
        )
    elif moments.min() < LEAST_MOMENT:
        warn(f"{where} lacks rotational inertia; the export gives it at least {LEAST_MOMENT:g} kg·m²")
    return possible_body(link.mass, link.com, link.inertia)


def possible_body(mass: float, com: Array, inertia: Array) -> Inertial:
    """The nearest body whose mass has a positive spread, ∫x² dm, along each principal axis."""
    moments, axes = np.linalg.eigh((inertia + inertia.T) / 2)
    axes[:, 2] *= np.linalg.det(axes)
    spreads = np.maximum(moments.sum() / 2 - moments, LEAST_MOMENT / 2)
    return Inertial(max(mass, LEAST_MASS), com, spreads.sum() - spreads, axes)


def finite_range(joint: Joint, name: str) -> tuple[float, float]:
    """The joint's range, for a format that needs both ends."""
    if math.isinf(joint.lower) or math.isinf(joint.upper):
        warn(f"{name} lacks a position limit that the format requires; the export writes ±{NO_LIMIT:g}")
    return max(joint.lower, -NO_LIMIT), min(joint.upper, NO_LIMIT)


def is_unlimited(joint: Joint) -> bool:
    """Whether the joint has no limit on either side."""
    return math.isinf(joint.lower) and math.isinf(joint.upper)


def _listed(values: Array) -> str:
    return ", ".join(f"{value:.3g}" for value in values)
