"""What a load and gravity do to stiffness: the conservative congruence transformation."""

import numpy as np

from modsearch.arrays import Array


def geometric_stiffness(jacobian: Array, load: Array, *, turns_with_tool: bool = False) -> Array:
    """∂(Jᵀ w)/∂q, (..., n, n), for a serial arm of revolute and prismatic joints and a constant `load` w.

    `jacobian` (..., 6, n) and `load` (..., 6) are at the tool point in world axes, linear rows first. Two
    rows stand for a planar arm whose joints all turn about +z. With `turns_with_tool`, the load is constant
    in the tool's axes, not the world's.
    """
    columns, load = np.swapaxes(np.asarray(jacobian, float), -1, -2), np.asarray(load, float)
    if columns.shape[-1] == 2:
        columns, load = columns @ np.eye(2, 6) + np.eye(6)[5], load @ np.eye(2, 6)
    linear, angular = columns[..., :3], columns[..., 3:]
    # Entry [i, k] is the change in joint i's torque as joint k turns joint i's axis and lever.
    turned = np.swapaxes(angular, -1, -2)
    by_force = np.cross(linear, load[..., None, :3]) @ turned
    by_moment = np.cross(angular, load[..., None, 3:]) @ turned
    # A later joint k only moves the point of attack, which mirrors the force's term.
    stiffness = np.tril(by_force) + np.swapaxes(np.tril(by_force, -1), -1, -2) + np.tril(by_moment, -1)
    return stiffness - by_force - by_moment if turns_with_tool else stiffness


def loaded_compliance(jacobian: Array, stiffness: Array, added: Array) -> Array:
    """J (K + added)⁻¹ Jᵀ, (..., d, d), for joint springs `stiffness` (..., n), which may be infinite.

    `added` (..., n, n) is the derivative by q of the torque that the joints supply: that of the gravity
    torque, plus `geometric_stiffness` of what the tool exerts. Check `stability` before trusting the result.
    """
    root, relative = _relative(stiffness, added)
    scaled = jacobian * root[..., None, :]
    return scaled @ np.linalg.pinv(relative) @ np.swapaxes(scaled, -1, -2)


def stability(stiffness: Array, added: Array) -> Array:
    """The least share of the springs' stiffness that any motion keeps: 1 unloaded, unstable below 0."""
    relative = _relative(stiffness, added)[1]
    if not relative.shape[-1]:
        return np.ones(relative.shape[:-2])[()]
    return np.linalg.eigvalsh((relative + np.swapaxes(relative, -1, -2)) / 2)[..., 0]


def _relative(stiffness: Array, added: Array) -> tuple[Array, Array]:
    """K^-½, and K^-½ (K + added) K^-½, which stays finite for rigid joints."""
    root = np.atleast_1d(stiffness) ** -0.5
    return root, np.eye(np.shape(added)[-1]) + root[..., :, None] * added * root[..., None, :]
