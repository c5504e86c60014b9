"""The arrays that the rest of this package takes, from any Pinocchio model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, suggest
from modsearch.geometry.poses import Vector

if TYPE_CHECKING:
    import pinocchio as pin


@dataclass(frozen=True, eq=False)
class Posture:
    """An arm at rest with its payload, in world axes. Get one from `posture_of`.

    `pose` (4, 4) and `jacobian` (6, n), linear rows first, are the tool's. `gravity_torque` (n,) holds arm
    and payload, and `gravity_stiffness` (n, n) is its derivative by q. `inertia` (n, n) includes the
    motors'. `lower` and `upper` (n,) are the torques that are left.
    """

    pose: Array
    jacobian: Array
    gravity_torque: Array
    gravity_stiffness: Array
    inertia: Array
    lower: Array
    upper: Array


def posture_of(
    model: "pin.Model",
    q: Vector,
    frame: str = "tcp",
    *,
    payload: float = 0.0,
    payload_com: Vector = (0.0, 0.0, 0.0),
    payload_inertia: Array | None = None,
    gravity: Vector | None = None,
    torque_limits: Vector | None = None,
) -> Posture:
    """The model at `q`: one angle or length per joint, or Pinocchio's own configuration vector.

    The payload (kg) has its centre (m) and its inertia about that (kg·m²) in the axes of `frame`. `gravity`
    and `torque_limits` replace the model's, which is left unchanged.
    """
    import pinocchio as pin

    from modsearch.robot.masses import add_payload

    if not model.existFrame(frame):
        raise ModsearchError(f"the model has no frame '{frame}'; {suggest(frame, [f.name for f in model.frames])}")
    q = np.asarray(q, float)
    if q.shape not in ((model.nq,), (model.nv,)) or not np.isfinite(q).all():
        raise ModsearchError(f"the model needs {model.nv} finite joint values, not {q.tolist()}")
    if len(q) != model.nq:
        q = pin.integrate(model, pin.neutral(model), q)

    model = model.copy()
    # A URDF often has a link and a joint of one name.
    number = max(k for k, candidate in enumerate(model.frames) if candidate.name == frame)
    tool = model.frames[number]
    add_payload(model, number, payload, payload_com, payload_inertia)
    if gravity is not None:
        model.gravity.linear = np.asarray(gravity, float)

    data, n = model.createData(), model.nv
    if not n:
        none, square = np.zeros(0), np.zeros((0, 0))
        return Posture(tool.placement.homogeneous, np.zeros((6, 0)), none, square, square, none, none)
    # Pinocchio hands back views into `data`, and drops the axes of length 1.
    jacobian = np.array(pin.computeFrameJacobian(model, data, q, number, pin.LOCAL_WORLD_ALIGNED)).reshape(6, n)
    pin.framesForwardKinematics(model, data, q)
    pose = np.array(data.oMf[number].homogeneous)
    torque = np.array(pin.computeGeneralizedGravity(model, data, q)).reshape(n)
    gradient = np.array(pin.computeGeneralizedGravityDerivatives(model, data, q)).reshape(n, n)
    inertia = np.triu(np.reshape(pin.crba(model, data, q), (n, n)))
    # `crba` has already added the motors where the model states them as armature.
    motors = np.where(model.armature > 0, 0.0, model.rotorInertia * model.rotorGearRatio**2)
    inertia += np.triu(inertia, 1).T + np.diag(motors)
    limits = np.asarray(model.upperEffortLimit if torque_limits is None else torque_limits, float)
    return Posture(pose, jacobian, torque, gradient, inertia, -limits - torque, limits - torque)
