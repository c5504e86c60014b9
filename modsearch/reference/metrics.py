"""The formulas of the metrics of posture, from `mechanics`. `kernels/checks/metrics.py` has their twins."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.protocol import MOST_EXACT_PLAYS
from modsearch.mechanics.compliance import farthest, stiffness_along, stiffness_mismatch, weakest_stiffness
from modsearch.mechanics.force import force_along, force_radius, safety_factor
from modsearch.reference.mobility import Freedom
from modsearch.tasks.task import Goal


class LoadedArms(NamedTuple):
    """Arms (a) that hold a goal's payload at its targets (t). All is in world axes, and wrenches act at the TCP."""

    poses: Array  # of the TCP, (a, t, 4, 4)
    jacobians: Array  # (a, t, 6, n)
    lower: Array  # the least torque that each joint can add to holding, (a, t, n)
    upper: Array  # and the most
    compliance: Array  # the TCP's movement per unit of wrench, (a, t, 3, 6)
    lifting: Array  # the wrench that holds one kilogram at the payload's centre, (a, t, 6)
    load: Array  # the wrench that holds the payload and exerts the goal's force, (a, t, 6)
    direction: Array  # the goal's, (a, t, 3)
    goal: Goal
    torque_use: Array  # the share of its limit that each joint needs, with or without the goal's force, (a, t, n)
    unseen: Array  # how far all loads move the TCP through the springs that no encoder sees, (a, t, 3)
    play: Array  # each joint's backlash that its encoder does not see, (a, 1, n)
    postures: Array  # (a, t, n)
    freedom: Freedom

    @property
    def linear(self) -> Array:
        """The Jacobians' rows for the TCP's velocity, (a, t, 3, n)."""
        return self.jacobians[..., :3, :]


def _position_error(arms: LoadedArms) -> Array:
    # Each arm's joints with play come first, in their order.
    order = np.argsort(arms.play == 0, axis=-1, stable=True)[..., None, : (arms.play > 0).sum(axis=-1).max()]
    plays = np.take_along_axis(arms.linear * arms.play[..., None, :], order, axis=-1)
    return farthest(arms.unseen, plays, MOST_EXACT_PLAYS)


def _acceleration(arms: LoadedArms) -> Array:
    return arms.freedom.acceleration(arms.jacobians, arms.postures, arms.goal.payload, arms.lower, arms.upper)


# Each gives (a, t).
FORMULAS: dict[str, Callable[..., Array]] = {
    "force": lambda arms: force_radius(arms.linear, arms.lower, arms.upper),
    "force_along": lambda arms: force_along(arms.linear, arms.lower, arms.upper, arms.direction),
    "spare_payload": lambda arms: safety_factor(arms.jacobians, arms.lower, arms.upper, arms.lifting),
    "stiffness": lambda arms: weakest_stiffness(arms.compliance[..., :3]),
    "stiffness_along": lambda arms: stiffness_along(arms.compliance[..., :3], arms.direction),
    "stiffness_mismatch": lambda arms: stiffness_mismatch(arms.compliance[..., :3], arms.goal.wanted_stiffness),
    "deflection": lambda arms: np.linalg.norm(np.einsum("atij,atj->ati", arms.compliance, arms.load), axis=-1),
    "position_error": _position_error,
    "torque_margin": lambda arms: 1 - arms.torque_use.max(axis=-1, initial=0.0),
    "speed": lambda arms: arms.freedom.speed(arms.jacobians),
    "acceleration": _acceleration,
    "manipulability": lambda arms: arms.freedom.manipulability(arms.jacobians),
}
