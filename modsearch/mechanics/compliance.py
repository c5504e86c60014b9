"""Unloaded compliance at the tool, and the figures taken from it, for batches of postures.

A wrench w *on* the tool moves it by C w. Compliances in series add, and stay defined at singularities.
"""

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.mechanics.force import NEGLIGIBLE, unit

# m/N. Less than this is rounding, as from a joint whose axis passes through the tool.
_RIGID = 1e-20


def joint_compliance(jacobian: Array, stiffness: Array) -> Array:
    """J K⁻¹ Jᵀ, (..., d, d), from `jacobian` (..., d, n) and joint springs (..., n); inf is rigid."""
    jacobian = np.asarray(jacobian, float)
    return (jacobian / np.atleast_1d(stiffness)[..., None, :]) @ np.swapaxes(jacobian, -1, -2)


def beam_compliance(
    start: Array,
    end: Array,
    tool: Array,
    diameter: Array | float,
    wall: Array | float,
    youngs_modulus: Array | float,
    shear_modulus: Array | float,
) -> Array:
    """What a round tube adds to the compliance at the point `tool`: (..., 6, 6), linear rows first.

    The three points are (..., 3) in m, and the result is in their axes. The tube is an Euler-Bernoulli beam
    that stretches, bends and twists but does not shear. A wall of half the diameter or more makes it a rod.
    """
    start, end = np.asarray(start, float), np.asarray(end, float)
    outer = np.asarray(diameter, float)
    inner = np.maximum(outer - 2 * np.asarray(wall), 0.0)
    area, second_moment = np.pi * (outer**2 - inner**2) / 4, np.pi * (outer**4 - inner**4) / 64
    length = np.linalg.norm(end - start, axis=-1)
    stretch, bend = length / (youngs_modulus * area), length / (youngs_modulus * second_moment)
    twist = length / (shear_modulus * 2 * second_moment)
    # At a beam's midpoint, forces cause no rotation and moments no translation.
    return spring_compliance((start + end) / 2, unit(end - start), tool, stretch, bend * length**2 / 12, twist, bend)


def spring_compliance(
    middle: Array, axis: Array, tool: Array, stretch: Array | float, shift: Array | float, twist: Array | float,
    bend: Array | float,
) -> Array:  # fmt: skip
    """What a spring at `middle` that is round about the unit `axis` adds at `tool`, all (..., 3): (..., 6, 6).

    It yields by `stretch` along the axis and `shift` across it (m/N), and by `twist` and `bend` likewise (rad/N·m).
    """
    stretch, shift, twist, bend = (np.asarray(each)[..., None, None] for each in (stretch, shift, twist, bend))
    along = axis[..., :, None] * axis[..., None, :]
    across = np.eye(3) - along
    turning, shifting = bend * across + twist * along, stretch * along + shift * across
    lever = cross_matrix(tool - middle)
    coupling = turning @ lever
    linear = shifting - lever @ coupling

    compliance = np.empty((*linear.shape[:-2], 6, 6))
    compliance[..., :3, :3] = linear
    compliance[..., 3:, :3] = coupling
    compliance[..., :3, 3:] = np.swapaxes(coupling, -1, -2)
    compliance[..., 3:, 3:] = turning
    return compliance


def weakest_stiffness(compliance: Array) -> Array:
    """The stiffness (N/m) in the softest direction of translational compliances (..., 3, 3); inf if rigid."""
    return _reciprocal(np.linalg.eigvalsh(compliance)[..., -1], _RIGID)


def stiffness_along(compliance: Array, direction: Array) -> Array:
    """Force over movement (N/m) along `direction` (..., 3), the tool being free; inf where nothing yields."""
    direction = unit(direction)
    movement = np.einsum("...i,...ij,...j->...", direction, compliance, direction)
    return _reciprocal(movement, _least(compliance))


def stiffness_mismatch(compliance: Array, wanted: Array) -> Array:
    """How far compliances (..., 3, 3) are from the stiffness `wanted` (3, 3): 0 for a match, inf if singular.

    It is the mean of (λ + 1/λ)/2 − 1 over the principal ratios λ of wanted to actual stiffness, so twice too
    stiff and twice too soft both give 0.25. Directions in which `wanted` is zero are left out.
    """
    sizes, axes = np.linalg.eigh(wanted)
    if not sizes[-1] > 0 or sizes[0] < -NEGLIGIBLE * sizes[-1]:
        raise ModsearchError("a wanted stiffness must be positive in some direction and negative in none")
    counted = sizes > 1e-9 * sizes[-1]
    root = axes[:, counted] * np.sqrt(sizes[counted])
    ratios = np.linalg.eigvalsh(root.T @ compliance @ root)
    inverses = _reciprocal(ratios, _least(compliance)[..., None] * sizes[counted][0])
    return np.maximum((ratios + inverses).mean(axis=-1) / 2 - 1, 0.0)


def farthest(offset: Array, plays: Array, most_exact: int) -> Array:
    """The greatest length of `offset` (..., 3) plus or minus half of each column of `plays` (..., 3, n).

    Every choice of signs is tried for the first `most_exact` columns. Each further one adds half its length.
    """
    halves = np.swapaxes(plays, -1, -2) / 2
    count = min(halves.shape[-2], most_exact)
    most = np.zeros(offset.shape[:-1])
    signs = 1 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)
    for some in np.array_split(signs, 1 + len(signs) // 64):
        corners = offset[..., None, :] + some @ halves[..., :count, :]
        most = np.maximum(most, np.linalg.norm(corners, axis=-1).max(axis=-1))
    return np.asarray(most + np.linalg.norm(halves[..., count:, :], axis=-1).sum(axis=-1))


def cross_matrix(vectors: Array) -> Array:
    """The matrices (..., 3, 3) that take x to vectors × x."""
    matrix = np.zeros((*vectors.shape, 3))
    matrix[..., [2, 0, 1], [1, 2, 0]] = vectors
    matrix[..., [1, 2, 0], [2, 0, 1]] = -vectors
    return matrix


def _least(compliance: Array) -> Array:
    # Compliance goes with the square of a lever arm.
    return np.maximum(NEGLIGIBLE**2 * np.einsum("...ii->...", compliance), _RIGID)


def _reciprocal(values: Array, least: Array | float) -> Array:
    counts = values > least
    return np.where(counts, 1 / np.where(counts, values, 1.0), np.inf)[()]
