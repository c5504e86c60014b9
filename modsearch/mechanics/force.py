"""Force capacity in closed form, for batches of postures.

`jacobian` is (..., d, n). `lower` and `upper` (..., n) are the torques left after the bias (gravity,
payload), and may be infinite. The tool *exerts* the force f, so lower ≤ Jᵀ f ≤ upper.
"""

import numpy as np

from modsearch.arrays import Array

# A lever arm counts as none below this share of the longest, or below a nanometre.
NEGLIGIBLE = 1e-6
_NO_LEVER = 1e-9


def force_radius(jacobian: Array, lower: Array, upper: Array) -> Array:
    """The force (N) left in every direction: negative if the pose cannot be held, inf if unlimited."""
    return force_radius_by_joint(jacobian, lower, upper).min(axis=-1, initial=np.inf)


def force_along(jacobian: Array, lower: Array, upper: Array, direction: Array) -> Array:
    """The largest force (N) along `direction` (..., d), with none sideways; inf where no joint limits it.

    It is never positive where the pose cannot be held.
    """
    return force_along_by_joint(jacobian, lower, upper, direction).min(axis=-1, initial=np.inf)


def safety_factor(jacobian: Array, lower: Array, upper: Array, load: Array) -> Array:
    """How many times the tool can exert `load` (..., d), a force or a wrench; inf for no load."""
    return safety_factor_by_joint(jacobian, lower, upper, load).min(axis=-1, initial=np.inf)


def force_radius_by_joint(jacobian: Array, lower: Array, upper: Array) -> Array:
    """What each joint alone allows of `force_radius`, (..., n)."""
    levers, least = lever_arms(np.asarray(jacobian, float))
    margin = np.minimum(upper, np.negative(lower))
    acts = levers > least
    return np.where(acts, margin / np.where(acts, levers, 1.0), np.where(margin < 0, -np.inf, np.inf))


def force_along_by_joint(jacobian: Array, lower: Array, upper: Array, direction: Array) -> Array:
    """What each joint alone allows of `force_along`, (..., n)."""
    return safety_factor_by_joint(jacobian, lower, upper, unit(direction))


def safety_factor_by_joint(jacobian: Array, lower: Array, upper: Array, load: Array) -> Array:
    """What each joint alone allows of `safety_factor`, (..., n)."""
    jacobian, load = np.asarray(jacobian, float), np.asarray(load, float)
    torque = np.einsum("...dn,...d->...n", jacobian, load)
    acts = np.abs(torque) > lever_arms(jacobian)[1] * np.linalg.norm(load, axis=-1, keepdims=True)
    times = np.where(acts, np.where(torque > 0, upper, lower) / np.where(acts, torque, 1.0), np.inf)
    return np.where(np.greater(lower, 0) | np.less(upper, 0), np.minimum(times, 0.0), times)


def limiting_joint(by_joint: Array) -> int | None:
    """The joint, counted from 0, that allows least in one posture's figures (n,); None if none limits."""
    return int(np.argmin(by_joint)) if np.min(by_joint, initial=np.inf) < np.inf else None


def lever_arms(jacobian: Array) -> tuple[Array, Array]:
    """The lengths of the columns (..., n), and the length (..., 1) up to which one counts as zero."""
    levers = np.sqrt(np.einsum("...dn,...dn->...n", jacobian, jacobian))
    return levers, NEGLIGIBLE * levers.max(axis=-1, keepdims=True, initial=_NO_LEVER / NEGLIGIBLE)


def unit(vectors: Array) -> Array:
    """Vectors (..., d) scaled to length 1; zero stays zero."""
    vectors = np.asarray(vectors, float)
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(length > 0, length, 1.0)
