"""What limits a joint in motion, as a row of figures."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.record import HUGE
from modsearch.robot.parts import Joint
from modsearch.tasks.task import Task

# For joints that state no limit, so that every move takes some time; rad or m, and s.
SPEED_CEILING = 100.0
ACCELERATION_CEILING = 1e4


class Drive(IntEnum):
    """The places in that row."""

    SPEED = 0
    ACCELERATION = 1
    TORQUE = 2  # In motion, before it falls with speed.
    FALL = 3  # By how much it does, per unit of speed.
    ROTOR = 4  # The motor's inertia at the output.
    COULOMB = 5
    VISCOUS = 6


def speed_limit(joint: Joint) -> float:
    """Finite."""
    speed = min(joint.max_speed, joint.no_load_speed)
    return speed if speed < np.inf else SPEED_CEILING


def acceleration_limit(joint: Joint) -> float:
    """Finite."""
    return joint.max_acceleration if joint.max_acceleration < np.inf else ACCELERATION_CEILING


def drive_figures(joints: Sequence[Joint], task: Task) -> Array:
    """(joints, Drive)."""
    rows = []
    for joint, torque in zip(joints, task.torque_limits(joints, task.moving_torque).tolist(), strict=True):
        limits = speed_limit(joint), acceleration_limit(joint), min(torque, HUGE)
        fall, rotor = torque / joint.no_load_speed if torque < HUGE else 0.0, joint.motor_inertia * joint.gear_ratio**2
        rows.append((*limits, fall, rotor, joint.coulomb_friction, joint.viscous_friction))
    return np.reshape(rows, (-1, len(Drive)))
