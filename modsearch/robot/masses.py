"""Masses as Pinocchio takes them: a link's, and a payload's on a model."""

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.geometry.poses import Vector


def pinocchio_inertia(mass: float, com: Vector, inertia: Array | None) -> pin.Inertia:
    """`mass` (kg) at `com` (3,) in m, with `inertia` (3, 3) in kg·m² about it; None for a point mass."""
    body = pin.Inertia(float(mass), np.asarray(com, float), np.zeros((3, 3)))
    if inertia is not None:
        # The constructor would refuse the slightly negative moments that rounding gives a point mass.
        body.inertia = np.add(inertia, np.transpose(inertia)) / 2
    return body


def add_payload(model: pin.Model, frame: int, mass: float, com: Vector, inertia: Array | None) -> None:
    """Make `model` carry a payload at frame number `frame`, in whose axes `com` and `inertia` are."""
    holder = model.frames[frame]
    carried = holder.placement.act(pinocchio_inertia(mass, com, inertia))
    model.inertias[holder.parentJoint] = model.inertias[holder.parentJoint] + carried
