"""Static loads within an arm. Wrenches are (force in N, moment in N·m), and everything is in world axes."""

import numpy as np

from modsearch.arrays import Array


def shifted_wrench(wrench: Array, source: Array, target: Array) -> Array:
    """Wrenches (..., 6) that act at the points `source` (..., 3), as they are felt at the points `target`."""
    force = wrench[..., :3]
    moment = wrench[..., 3:] + np.cross(np.subtract(source, target), force)
    return np.concatenate(np.broadcast_arrays(force, moment), axis=-1)


def weight_per_kg(rotations: Array, com: Array, gravity: Array) -> Array:
    """The wrenches (..., 6) that each kg of a payload puts on a TCP with the `rotations` (..., 3, 3).

    `com` (3,) is the payload's centre of mass in the TCP's frame. The arm holds it with the opposite wrench.
    """
    moment = np.cross(rotations @ com, gravity)
    return np.concatenate((np.broadcast_to(gravity, moment.shape), moment), axis=-1)


def reaction(point: Array, masses: Array, centres: Array, gravity: Array, tool: Array, wrench: Array) -> Array:
    """The wrench (6,) about `point` with which an arm at rest holds all that lies beyond a cut there.

    `masses` (k,) at `centres` (k, 3) lie beyond the cut, and the tool exerts `wrench` (6,) at `tool` (3,).
    """
    lifts = np.outer(masses, np.concatenate((np.negative(gravity), np.zeros(3))))
    held = shifted_wrench(lifts, np.reshape(centres, (-1, 3)), point).sum(axis=0)
    return held + shifted_wrench(np.asarray(wrench, float), tool, point)


def share_used(loads: Array, limits: Array) -> Array:
    """Magnitudes over their limits, which may be 0 or infinite."""
    return np.divide(loads, limits, out=np.where(loads > 1e-9, np.inf, 0.0), where=limits > 0)


def spread_load(start: Array, end: Array, weight: Array) -> Array:
    """The wrench (6,) at a cantilever's free `end` that moves it as `weight` (3,) spread along it does."""
    return np.concatenate((weight / 2, np.cross(weight, end - start) / 12))
