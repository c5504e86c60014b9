"""The formulas of the metrics of posture, from `mechanics`. `kernels/checks/metrics.py` has their twins."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.mechanics.compliance import stiffness_along, stiffness_mismatch, weakest_stiffness
from modsearch.mechanics.force import force_along, force_radius, safety_factor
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

    @property
    def linear(self) -> Array:
        """The Jacobians' rows for the TCP's velocity, (a, t, 3, n)."""
        return self.jacobians[..., :3, :]


# Each gives (a, t).
FORMULAS: dict[str, Callable[..., Array]] = {
    "force": lambda arms: force_radius(arms.linear, arms.lower, arms.upper),
    "force_along": lambda arms: force_along(arms.linear, arms.lower, arms.upper, arms.direction),
    "spare_payload": lambda arms: safety_factor(arms.jacobians, arms.lower, arms.upper, arms.lifting),
    "stiffness": lambda arms: weakest_stiffness(arms.compliance[..., :3]),
    "stiffness_along": lambda arms: stiffness_along(arms.compliance[..., :3], arms.direction),
    "stiffness_mismatch": lambda arms: stiffness_mismatch(arms.compliance[..., :3], arms.goal.wanted_stiffness),
    "deflection": lambda arms: np.linalg.norm(np.einsum("atij,atj->ati", arms.compliance, arms.load), axis=-1),
}
