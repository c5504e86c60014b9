"""Measures of a Jacobian (..., d, n), redundancy, and the room left in the joints."""

import numpy as np

from modsearch.arrays import Array
from modsearch.mechanics.ellipsoids import velocity_ellipsoid
from modsearch.mechanics.force import NEGLIGIBLE

# From this condition number on, a posture counts as near a singularity.
NEAR_SINGULAR = 50.0


def manipulability(jacobian: Array, *, rank: int | None = None) -> Array:
    """The product of the min(d, n) singular values, (...): √det(J Jᵀ), or √det(Jᵀ J) for few joints.

    With `rank`, only that many count: 2 for an arm that moves in a plane.
    """
    sizes = np.linalg.svd(jacobian, compute_uv=False)[..., :rank]
    return sizes.prod(axis=-1) * (sizes.shape[-1] > 0)


def condition_number(jacobian: Array, *, rank: int | None = None) -> Array:
    """The largest over the least of the singular values that `manipulability` counts; inf if singular."""
    sizes = np.linalg.svd(jacobian, compute_uv=False)[..., :rank]
    most, least = sizes.max(axis=-1, initial=0.0), sizes.min(axis=-1, initial=np.inf)
    regular = (least > NEGLIGIBLE * most) & (most > 0)
    return np.where(regular, most / np.where(regular, least, 1.0), np.inf)[()]


def lost_directions(jacobian: Array, share: float = NEGLIGIBLE) -> Array:
    """The directions (k, d) in which one posture's tool moves at most `share` as easily as in its best."""
    shape = velocity_ellipsoid(jacobian)
    return shape.axes.T[shape.radii <= share * shape.radii[0]]


def weighted_pseudoinverse(jacobian: Array, weight: Array | None = None) -> Array:
    """W⁻¹ Jᵀ (J W⁻¹ Jᵀ)⁻¹, (..., n, d): the joint speeds of least q̇ᵀ W q̇ for a velocity of the tool.

    `weight` (..., n, n) is symmetric and positive definite; the identity if absent. At a singularity the
    result gives the nearest velocity that is possible.
    """
    if weight is None:
        return np.linalg.pinv(jacobian, rtol=1e-10)
    root = np.swapaxes(np.linalg.inv(np.linalg.cholesky(weight)), -1, -2)
    return root @ np.linalg.pinv(jacobian @ root, rtol=1e-10)


def null_space_projector(jacobian: Array, weight: Array | None = None) -> Array:
    """I − J⁺ J, (..., n, n), with the weighted J⁺: the part of a joint motion that leaves the tool still."""
    return np.eye(np.shape(jacobian)[-1]) - weighted_pseudoinverse(jacobian, weight) @ jacobian


def range_margin(q: Array, lower: Array, upper: Array) -> Array:
    """Each joint's distance (rad or m) from its nearer limit, (..., n): below 0 outside, inf if unlimited."""
    return np.minimum(np.subtract(q, lower), np.subtract(upper, q))
