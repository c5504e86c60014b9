"""Staging a result: its keyframes, and the one payload that a model of it carries."""

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, warn
from modsearch.exporting.trajectory import states
from modsearch.formats.staging import Keyframe, Staging
from modsearch.motion.dynamics import Dynamics, load_key
from modsearch.reference.samples import Samples
from modsearch.results.result import Result
from modsearch.robot.masses import add_payload
from modsearch.robot.model import TCP, build_model
from modsearch.tasks.carrying import same_shapes
from modsearch.tasks.task import Payload, Task

# rad or m. A motion that starts this close to the first goal's posture needs no keyframe of its own.
_SAME = 1e-6
# Finite differences may pass a torque limit by this share.
_SLACK = 0.01


def stage(result: Result, task: Task) -> Staging:
    """A keyframe for each goal in order, and one more if the motion starts elsewhere, as it does with a stroke."""
    if missing := [goal for goal in result.goals if goal.q is None]:
        raise ModsearchError(f"a scene needs a posture at each goal, and '{missing[0].name}' has none: {result.reason}")
    if not result.feasible:
        warn(f"the arm is not feasible, so it may not hold its keyframes: {result.reason}")
    chain, named = result.assembly.chain, {goal.name: np.asarray(goal.q) for goal in result.goals}
    if result.trajectory is not None:
        start = result.trajectory.q[0]
        if not named or not np.allclose(start, next(iter(named.values())), 0, _SAME):
            named[next(name for k in range(len(named) + 1) if (name := "start" + "_" * k) not in named)] = start
    postures = np.reshape([*named.values()], (len(named), chain.dof))
    payload = _payload(result, task, postures)
    model = build_model(chain, result.base, task.gravity)
    add_payload(model, model.getFrameId(TCP), payload.mass, payload.com, payload.inertia)
    data, inertias, keyframes = model.createData(), np.zeros(chain.dof), []
    for name, q in named.items():
        keyframes.append(Keyframe(name, q, pin.computeGeneralizedGravity(model, data, q).copy()))
    for q in postures if len(postures) else np.zeros((1, chain.dof)):
        inertias = np.maximum(inertias, np.diag(np.reshape(pin.crba(model, data, q), (chain.dof, chain.dof))))
    always = all(same_shapes(goal.payload.shapes, payload.shapes) for goal in task.goals)
    moving, speed = _moving(result, task, payload), _tool_speed(result, task)
    return Staging(task, result.base, payload, always, tuple(keyframes), inertias, moving, speed)


def _tool_speed(result: Result, task: Task) -> float:
    if result.trajectory is None:
        return 0.0
    t, q = result.trajectory
    positions = Samples(result.assembly.chain, task, result.base, t, q).tool[:, :3, 3]
    return float((np.linalg.norm(np.diff(positions, axis=0), axis=1) / np.diff(t)).max(initial=0.0))


def _moving(result: Result, task: Task, payload: Payload) -> Array:
    """The most torque (n,) that the motion needs with this payload throughout."""
    if result.trajectory is None or not result.assembly.dof:
        return np.zeros(result.assembly.dof)
    dynamics = Dynamics(result.assembly.chain, task, result.base, [payload], None)
    q, speed, acceleration = states(result.trajectory, result.trajectory.t)
    return np.asarray(np.abs(dynamics.driving(q, speed, acceleration)[0] + dynamics.friction(speed)).max(axis=0))


def _payload(result: Result, task: Task, postures: Array) -> Payload:
    """A model has one mass. This is the heaviest of the goals' that the arm bears in all `postures` and in motion."""
    goals = sorted(task.goals, key=lambda goal: (-goal.payload.mass, not goal.payload.shapes))
    if len({load_key(goal.payload) for goal in goals}) < 2 or not result.assembly.dof:
        return goals[0].payload if goals else Payload()
    chain = result.assembly.chain
    for goal in goals:
        held = Dynamics(chain, task, result.base, [goal.payload], None).static(postures)[0]
        torques = np.vstack([held, _moving(result, task, goal.payload) / (1 + _SLACK)])
        if (np.abs(torques) <= chain.figures("peak_torque")).all():
            break
    warn(f"the goals' payloads differ, and a scene has one: the {goal.payload.mass:g} kg of '{goal.name}'")
    return goal.payload
