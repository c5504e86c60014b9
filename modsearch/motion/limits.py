"""The limits on a joint's speed and acceleration, and the least time that they allow."""

from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.robot.chain import Chain

# For joints that state no limit, so that every move takes some time; rad or m, and s.
SPEED_CEILING = 100.0
ACCELERATION_CEILING = 1e4
TURN = 2 * np.pi


class JointLimits(NamedTuple):
    """Each (n,): the range, the finite `speed` and `acceleration`, and whether the joint is revolute."""

    lower: Array
    upper: Array
    speed: Array
    acceleration: Array
    turns: Array

    @property
    def endless(self) -> Array:
        """Which joints turn without limit."""
        return self.turns & np.isinf(self.lower) & np.isinf(self.upper)

    def least_time(self, changes: Array) -> Array:
        """The least time (s) for changes of posture (..., n), from rest to rest, whatever the path."""
        distance = np.abs(changes)
        peak = np.minimum(self.speed, np.sqrt(distance * self.acceleration))
        return (distance / np.maximum(peak, 1e-300) + peak / self.acceleration).max(axis=-1, initial=0.0)

    def short_way(self, changes: Array) -> Array:
        """Changes (..., n) less the whole turns of the joints whose range holds more than half a turn."""
        wraps = self.turns & (self.upper - self.lower > np.pi)
        return changes - TURN * np.round(changes / TURN) * wraps


def joint_limits(chain: Chain) -> JointLimits:
    """A chain's limits, with the ceilings where it states none."""
    return JointLimits(
        chain.figures("lower"),
        chain.figures("upper"),
        np.nan_to_num(np.minimum(chain.figures("max_speed"), chain.figures("no_load_speed")), posinf=SPEED_CEILING),
        np.nan_to_num(chain.figures("max_acceleration"), posinf=ACCELERATION_CEILING),
        np.array([joint.type == "revolute" for joint in chain.joints], bool),
    )
