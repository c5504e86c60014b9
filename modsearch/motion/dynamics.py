"""An arm with what it carries and exerts during one part of a motion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.motion.limits import joint_limits
from modsearch.robot.chain import Chain
from modsearch.robot.masses import add_payload
from modsearch.robot.model import TCP, build_model
from modsearch.tasks.task import Goal, Payload, Task


def load_key(payload: Payload) -> tuple[float, ...]:
    """Equal for equal payloads."""
    return (payload.mass, *np.ravel(payload.com).tolist(), *np.ravel(payload.inertia).tolist())


class Dynamics:
    """Torques for several load cases at once: each of `payloads`, and the first with the wrench of `path`.

    Postures, speeds and accelerations are (m, n), and torques (cases, m, n). `torque` (n,) is the limit in motion,
    before it falls with speed.
    """

    def __init__(
        self, chain: Chain, task: Task, base: Array | None, payloads: Sequence[Payload], path: Goal | None
    ) -> None:
        self.limits = joint_limits(chain)
        self.torque = task.torque_limits(chain.joints, task.moving_torque)
        self._at_rest = np.minimum(task.torque_limits(chain.joints), self.torque)
        self._fall = np.nan_to_num(self.torque, posinf=0.0) / chain.figures("no_load_speed")
        self.tool_limits = np.array([task.max_tool_speed, task.max_tool_turn_rate])
        if path is not None:
            self.tool_limits = np.minimum(self.tool_limits, [path.max_tool_speed, path.max_tool_turn_rate])
        self._pushing = path if path is not None and np.any(path.wrench) else None
        self._rotors = chain.figures("gear_ratio") ** 2 * chain.figures("motor_inertia")
        self._viscous = chain.figures("viscous_friction")
        self._coulomb = chain.figures("coulomb_friction")
        self._models: list[tuple[Any, Any]] = []
        for payload in payloads:
            model = build_model(chain, base, task.gravity)
            add_payload(model, model.getFrameId(TCP), payload.mass, payload.com, payload.inertia)
            self._models.append((model, model.createData()))
        self._tcp = self._models[0][0].getFrameId(TCP)

    def static(self, q: Array) -> Array:
        """The torques that hold the arm still."""
        return self._with_wrench(self._each(pin.computeGeneralizedGravity, q), q)

    def driving(self, q: Array, speed: Array, acceleration: Array) -> Array:
        """The torques that move the arm and its motors, before friction."""
        return self._with_wrench(self._each(pin.rnea, q, speed, acceleration), q) + self._rotors * acceleration

    def friction(self, speed: Array) -> Array:
        """Viscous and Coulomb friction (m, n), by CoBRA's formula."""
        return self._viscous * speed + self._coulomb * np.sin(np.arctan(100 * speed))

    def lost(self, speed: Array) -> Array:
        """How much of its limit (m, n) a joint has lost at these speeds."""
        return self._fall * np.abs(speed)

    def can_rest(self, q: Array) -> bool:
        """Whether the arm can stand in, and start from, each of the postures `q`."""
        return bool((np.abs(self.static(q)) <= self._at_rest).all())

    def tool_use(self, q: Array, speed: Array) -> Array:
        """The larger of the tool's speed and turn rate as a share of its limit, (m,)."""
        if np.isinf(self.tool_limits).all():
            return np.zeros(len(q))
        twists = (self._jacobians(q, pin.LOCAL) @ speed[:, :, None]).reshape(-1, 2, 3)
        return (np.linalg.norm(twists, axis=2) / self.tool_limits).max(axis=1)

    def tool_pose(self, q: Array) -> Array:
        """The world pose (4, 4) of the TCP in one posture (n,)."""
        model, data = self._models[0]
        pin.forwardKinematics(model, data, q)
        return pin.updateFramePlacement(model, data, self._tcp).homogeneous

    def _each(self, algorithm: Any, *arrays: Array) -> Array:
        rows = list(zip(*map(np.ascontiguousarray, arrays), strict=True))
        return np.array([[algorithm(model, data, *row) for row in rows] for model, data in self._models])

    def _with_wrench(self, torques: Array, q: Array) -> Array:
        if self._pushing is None:
            return torques
        axes = pin.LOCAL if self._pushing.frame == "tool" else pin.LOCAL_WORLD_ALIGNED
        return np.concatenate([torques, torques[:1] + self._pushing.wrench @ self._jacobians(q, axes)])

    def _jacobians(self, q: Array, axes: Any) -> Array:
        model, data = self._models[0]
        rows = [pin.computeFrameJacobian(model, data, row, self._tcp, axes) for row in np.ascontiguousarray(q)]
        return np.reshape(rows, (len(q), 6, -1))
