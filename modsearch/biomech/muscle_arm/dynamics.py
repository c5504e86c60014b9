"""The equations of motion M q̈ + f = D τ. D is the identity, except in the published plant."""

from typing import NamedTuple

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.model import ArmJoints, MuscleArm, Plant

# Friction reaches its full size over about this speed (rad/s), so that the equations stay smooth.
_SLIP_SPEED = 0.01
# A trial step of the integrator may land far past a limit; its torque must stay finite there.
_LARGEST_EXPONENT = 50.0


class Terms(NamedTuple):
    """The dynamics at one state, for n joints and d task axes."""

    inertia: Array  # (n, n) M
    bias: Array  # (n,) f: Coriolis and gravity, less the limit, passive and viscous torques
    from_limits: Array  # (n,) the joint limits' part of −f
    x: Array  # (d,) the hand
    jacobian: Array  # (d, n) J
    drift: Array  # (d,) J̇ q̇


class ArmDynamics:
    """Evaluates an arm's dynamics in Pinocchio. It holds scratch data, so each thread needs its own."""

    def __init__(self, arm: MuscleArm, plant: Plant = "physical") -> None:
        self.arm = arm
        self.transmission = np.eye(arm.dof) - (np.eye(arm.dof, k=1) if plant == "published" else 0)
        self._data = arm.skeleton.createData()
        self._hand = arm.skeleton.getFrameId("hand")
        self._axes = np.array(arm.axes)
        self._still = np.zeros(arm.dof)

    def hand(self, q: Array) -> tuple[Array, Array]:
        """The hand's position (d,) and Jacobian (d, n)."""
        skeleton, data = self.arm.skeleton, self._data
        jacobian = pin.computeFrameJacobian(skeleton, data, q, self._hand, pin.LOCAL_WORLD_ALIGNED)
        position = pin.updateFramePlacement(skeleton, data, self._hand).translation
        return position[self._axes], jacobian.reshape(6, -1)[self._axes]

    def terms(self, q: Array, qdot: Array) -> Terms:
        """The dynamics at joint angles and speeds (n,)."""
        skeleton, data, joints = self.arm.skeleton, self._data, self.arm.joints
        below, above = _limit_torques(joints, q)
        from_limits = self.transmission @ (below - above)
        resisting = joints.viscosity * qdot + joints.friction * np.tanh(qdot / _SLIP_SPEED)
        for passive in joints.passive:
            resisting[passive.joint] -= passive.torque(q[passive.joint])
        bias = pin.nonLinearEffects(skeleton, data, q, qdot) - from_limits + self.transmission @ resisting
        inertia = np.array(pin.crba(skeleton, data, q), ndmin=2)
        pin.forwardKinematics(skeleton, data, q, qdot, self._still)
        drift = pin.getFrameClassicalAcceleration(skeleton, data, self._hand, pin.LOCAL_WORLD_ALIGNED).linear
        return Terms(inertia, bias, from_limits, *self.hand(q), drift[self._axes])

    def acceleration(self, terms: Terms, torque: Array) -> Array:
        """q̈ (n,) under the commanded torque (n,)."""
        return np.linalg.solve(terms.inertia, self.transmission @ torque - terms.bias)

    def load(self, q: Array) -> tuple[Array, Array]:
        """The torque (n,) that holds gravity and the added passive torques, and its slope (n, n) by q."""
        skeleton, data = self.arm.skeleton, self._data
        torques, slopes = np.zeros((2, len(q)))
        for passive in self.arm.joints.passive:
            torques[passive.joint] += passive.torque(q[passive.joint])
            slopes[passive.joint] += passive.slope(q[passive.joint])
        return (
            pin.computeGeneralizedGravity(skeleton, data, q) - torques,
            pin.computeGeneralizedGravityDerivatives(skeleton, data, q) - np.diag(slopes),
        )


def _limit_torques(joints: ArmJoints, q: Array) -> Array:
    """The sizes (2, n) of the torques that push each joint off its lower and its upper limit."""
    depth = joints.limit_sharpness * np.array([joints.lower - q, q - joints.upper])
    return joints.limit_torque * np.exp(np.minimum(depth, _LARGEST_EXPONENT))
