"""What a sampled motion asks of an arm, by finite differences and Pinocchio."""

from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.reference.legs import Leg
from modsearch.robot.chain import Chain
from modsearch.robot.masses import add_payload
from modsearch.robot.model import TCP, build_model
from modsearch.tasks.targets import rotation_vectors
from modsearch.tasks.task import Goal, Task

# Limits may be passed by this share, which covers the error of finite differences.
SLACK = 0.01
# The same for the one step in which the arm starts or stops.
_END_SLACK = 0.25
_TINY = 1e-6


class Demand(NamedTuple):
    """At some samples (m): which pass each limit, and the square (m, n) of each joint's torque under the worst load."""

    over: dict[str, Array]
    squares: Array


class Samples:
    """Postures `q` (samples, n) at times `t` (s). `tool` are the TCP's world poses.

    `steps` (samples + 1,) are the times from each sample's predecessor, and 0 beyond both ends.
    """

    def __init__(self, chain: Chain, task: Task, base: Array, t: Array, q: Array) -> None:
        self._chain, self._task, self._base = chain, task, base
        self._models: dict[bytes, tuple[Any, Any]] = {}
        self.t, self.q, self.tool = t, np.ascontiguousarray(q), _tool_poses(chain, base, q)
        self.steps = np.pad(np.diff(t), 1)
        turns = rotation_vectors(self.tool[1:, :3, :3] @ self.tool[:-1, :3, :3].transpose(0, 2, 1))
        self._slopes, self._travel, self._turns = (
            np.pad(change / np.diff(t)[:, None], ((1, 1), (0, 0)))
            for change in (np.diff(q, axis=0), np.diff(self.tool[:, :3, 3], axis=0), turns)
        )

    def passing(self, leg: Leg, at: Array) -> Demand:
        """If the arm is in the midst of `leg` at the samples `at`."""
        before, after = self.steps[at, None], self.steps[at + 1, None]
        acceleration = 2 * (self._slopes[at + 1] - self._slopes[at]) / np.maximum(before + after, 1e-300)
        demand = self._demand(leg, at, self._slopes[at] + acceleration * before / 2, acceleration, SLACK)
        speeds = {"speed": np.abs(self._slopes[at]) / self._chain.figures("max_speed")}
        limits = (self._task, leg.goal) if leg.kind == "path" else (self._task,)
        for name, rates, most in (
            ("the tool's speed", self._travel, min(each.max_tool_speed for each in limits)),
            ("the tool's turn rate", self._turns, min(each.max_tool_turn_rate for each in limits)),
        ):
            speeds[name] = np.linalg.norm(rates[at], axis=1, keepdims=True) / (most + _TINY)
        over = {name: share.max(axis=1) > 1 + SLACK for name, share in speeds.items()}
        return demand._replace(over=over | demand.over)

    def resting(self, leg: Leg, at: Array, *, starting: bool) -> Demand:
        """If `leg` starts from rest, or else comes to rest, at the samples `at`."""
        step = at + starting
        acceleration = self._slopes[step] / np.maximum(self.steps[step, None], 1e-300) * (1 if starting else -1)
        return self._demand(leg, at, 0 * acceleration, acceleration, _END_SLACK)

    def holding(self, leg: Leg, q: Array) -> Array:
        """The torques (n,) that hold the worst of a leg's loads still in the posture `q` (n,)."""
        return self._torques(leg, q[None], 0 * q[None], 0 * q[None])[0]

    def _demand(self, leg: Leg, at: Array, speed: Array, acceleration: Array, slack: float) -> Demand:
        chain, task = self._chain, self._task
        torques = self._torques(leg, self.q[at], speed, acceleration)
        limit = task.torque_limits(chain.joints, None if leg.kind == "pause" else task.moving_torque)
        shares = {
            "acceleration": np.abs(acceleration) / (chain.figures("max_acceleration") + _TINY),
            "torque": torques / (limit + _TINY) + np.abs(speed) / chain.figures("no_load_speed"),
        }
        return Demand({name: share.max(axis=1) > 1 + slack for name, share in shares.items()}, torques**2)

    def _torques(self, leg: Leg, q: Array, speed: Array, acceleration: Array) -> Array:
        """The largest (m, n) under any payload that may be carried, or under the goal's with its force."""
        figures = self._chain.figures
        drive = (
            figures("gear_ratio") ** 2 * figures("motor_inertia") * acceleration
            + figures("viscous_friction") * speed
            + figures("coulomb_friction") * np.sin(np.arctan(100 * speed))
        )
        states = list(zip(q, speed, acceleration, strict=True))
        models = list({id(pair): pair for pair in map(self._model, leg.carried)}.values())
        torques = [drive + np.reshape([pin.rnea(*pair, *state) for state in states], q.shape) for pair in models]
        if leg.kind != "move" and leg.goal.wrench.any():
            model, data = models[0]
            axes, tcp = pin.LOCAL if leg.goal.frame == "tool" else pin.LOCAL_WORLD_ALIGNED, model.getFrameId(TCP)
            jacobians = [pin.computeFrameJacobian(model, data, posture, tcp, axes) for posture in q]
            torques.append(torques[0] + leg.goal.wrench @ np.reshape(jacobians, (len(q), 6, model.nv)))
        return np.asarray(np.abs(torques).max(axis=0))

    def _model(self, goal: Goal) -> tuple[Any, Any]:
        load = goal.payload
        if (key := np.hstack([load.mass, load.com, np.ravel(load.inertia)]).tobytes()) not in self._models:
            model = build_model(self._chain, self._base, self._task.gravity)
            add_payload(model, model.getFrameId(TCP), load.mass, load.com, load.inertia)
            self._models[key] = model, model.createData()
        return self._models[key]


def _tool_poses(chain: Chain, base: Array, q: Array) -> Array:
    model = build_model(chain, base)
    data, tcp, poses = model.createData(), model.getFrameId(TCP), np.empty((len(q), 4, 4))
    for number, posture in enumerate(np.ascontiguousarray(q)):
        pin.forwardKinematics(model, data, posture)
        poses[number] = pin.updateFramePlacement(model, data, tcp).homogeneous
    return poses
