"""The sets of forces, wrenches and velocities that one posture allows."""

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.mechanics.box_image import zonotope
from modsearch.mechanics.force import NEGLIGIBLE, lever_arms
from modsearch.mechanics.polytope import Polytope


def force_polytope(jacobian: Array, lower: Array, upper: Array) -> Polytope:
    """All f that the tool can exert: lower ≤ Jᵀ f ≤ upper, with the torques (n,) left after the bias.

    The linear rows of the Jacobian (3, n) give the forces with zero moment; all six give the wrenches.
    """
    jacobian = np.asarray(jacobian, float)
    levers, least = lever_arms(jacobian)
    return Polytope((jacobian * (levers > least)).T, lower, upper)


def free_moment_polytope(jacobian: Array, lower: Array, upper: Array) -> Polytope:
    """The forces of a tool that is clamped to something that takes any moment; `jacobian` is (6, n)."""
    jacobian = np.asarray(jacobian, float)
    if jacobian.ndim != 2 or len(jacobian) != 6:
        raise ModsearchError(f"a free moment needs all six rows of the Jacobian, not {jacobian.shape}")
    # Only the combinations of torques that no moment can change still bound the force.
    _, sizes, combinations = np.linalg.svd(jacobian[3:])
    unaided = combinations[(sizes > NEGLIGIBLE).sum() :]
    levers = force_polytope(jacobian[:3], lower, upper).rows
    torques = zonotope(unaided, lower, upper)
    return Polytope(torques.rows @ unaided, torques.lower, torques.upper).preimage(levers)


def actuator_force_polytope(
    jacobian: Array, moment_arms: Array, lower: Array, upper: Array, bias: Array | float = 0.0
) -> Polytope:
    """The forces of an arm driven by muscles or cables: all f with Jᵀ f + bias = moment_arms @ F.

    `jacobian` is (d, n), `moment_arms` (n, m) and `bias` (n,); `lower` ≤ F ≤ `upper` (m,).
    """
    return zonotope(moment_arms, lower, upper).preimage(np.transpose(jacobian), bias)


def velocity_polytope(jacobian: Array, lower: Array, upper: Array) -> Polytope:
    """The tool's velocities for joint speeds from `lower` to `upper` (n,); rows left out are free to move."""
    return zonotope(jacobian, lower, upper)
