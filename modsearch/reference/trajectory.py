"""The check of a sampled motion against its task, which shares nothing with the planner but the model."""

from itertools import chain as chained
from typing import Any

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.robot.chain import Chain
from modsearch.robot.masses import add_payload
from modsearch.robot.model import TCP, build_model
from modsearch.tasks.targets import rotation_vectors
from modsearch.tasks.task import Goal, Task

# rad or m. A sample this close to a reported posture is that posture.
_SAME = 1e-6
# Limits may be passed by this share, which covers the error of finite differences.
_SLACK = 0.01


def trajectory_fault(chain: Chain, task: Task, base: Array, postures: Array, t: Array, q: Array) -> str | None:
    """What is wrong with the postures `q` (samples, n) at the times `t` (s), apart from collisions, if anything.

    They must pass `postures` (all goals' targets, n) in the task's order, pause where it asks, and keep every limit.
    """
    if t[0] or (np.diff(t) <= 0).any():
        return "its times do not rise from 0"
    if (q < chain.figures("lower") - _SAME).any() or (q > chain.figures("upper") + _SAME).any():
        return "it leaves a joint's range"
    if not chain.dof:
        return None
    tool = _tool_poses(chain, base, q)
    now, before = 0, None
    for stop in task.itinerary:
        goal, path = task.goals[stop.goal], postures[task.target_spans[stop.goal]]
        marks = [np.abs(q - posture).max(axis=1) <= _SAME for posture in path[[0, -1]]]
        between = (target.met_by(tool) for target in goal.targets[1:-1])
        steps = [marks[not stop.at_start]] if stop.again else chained([marks[0]], between, [marks[1]])
        passed = [now]
        for met in steps:
            if not met[passed[-1] :].any():
                return f"it misses goal '{goal.name}'"
            passed.append(passed[-1] + int(met[passed[-1] :].argmax()))
        # A path with given times overshoots its end, and that stretch has only its own payload.
        carried = [goal] if before is None else [before] if before.times is not None else [before, goal]
        for first, last, goals, along in ((now, passed[1], carried, None), (passed[1], passed[-1], [goal], goal)):
            part = slice(first, last + 1)
            if limit := _broken_limit(chain, task, base, t[part], q[part], tool[part], goals, along):
                return f"it passes the limit on {limit} {'along' if along else 'on the way to'} goal '{goal.name}'"
        now, before = passed[-1], goal
        if stop.dwell and _longest_rest(t[now:], q[now:]) < stop.dwell - _SAME:
            return f"it does not pause at goal '{goal.name}'"
    return None


def _tool_poses(chain: Chain, base: Array, q: Array) -> Array:
    model = build_model(chain, base)
    data, tcp, poses = model.createData(), model.getFrameId(TCP), np.empty((len(q), 4, 4))
    for number, posture in enumerate(np.ascontiguousarray(q)):
        pin.forwardKinematics(model, data, posture)
        poses[number] = pin.updateFramePlacement(model, data, tcp).homogeneous
    return poses


def _longest_rest(t: Array, q: Array) -> float:
    """The longest unbroken time (s) in the first of the postures."""
    away = np.abs(q - q[0]).max(axis=1) > 2 * _SAME
    arrived = np.maximum.accumulate(np.where(np.append(True, away[:-1]), t, -np.inf))
    return float((t - arrived)[~away].max())


def _broken_limit(
    chain: Chain, task: Task, base: Array, t: Array, q: Array, tool: Array, goals: list[Goal], path: Goal | None
) -> str | None:
    """The limit that one move passes with the payload of any of `goals`, or one `path` with its force."""
    if len(t) < 5:
        return None
    steps = np.diff(t)
    slopes = np.diff(q, axis=0) / steps[:, None]
    speed = np.gradient(q, t, axis=0)[1:-1]
    acceleration = 2 * np.diff(slopes, axis=0) / (steps[1:] + steps[:-1])[:, None]
    drive = (
        chain.figures("gear_ratio") ** 2 * chain.figures("motor_inertia") * acceleration
        + chain.figures("viscous_friction") * speed
        + chain.figures("coulomb_friction") * np.sin(np.arctan(100 * speed))
    )
    states, torques = list(zip(np.ascontiguousarray(q[1:-1]), speed, acceleration, strict=True)), []
    for goal in goals:
        model = build_model(chain, base, task.gravity)
        add_payload(model, model.getFrameId(TCP), goal.payload.mass, goal.payload.com, goal.payload.inertia)
        data = model.createData()
        torques.append(drive + [pin.rnea(model, data, *state) for state in states])
    if path is not None:
        axes, tcp = pin.LOCAL if path.frame == "tool" else pin.LOCAL_WORLD_ALIGNED, model.getFrameId(TCP)
        jacobians = [pin.computeFrameJacobian(model, data, state[0], tcp, axes).reshape(6, -1) for state in states]
        torques.append(torques[0] + path.wrench @ np.array(jacobians))
    turns = rotation_vectors(tool[1:, :3, :3] @ tool[:-1, :3, :3].transpose(0, 2, 1))
    uses: dict[str, tuple[Array, Any]] = {
        "speed": (np.abs(slopes), chain.figures("max_speed")),
        "acceleration": (np.abs(acceleration), chain.figures("max_acceleration")),
        "torque": (np.abs(torques).max(axis=0), task.torque_limits(chain.joints)),
        "the tool's speed": (
            np.linalg.norm(np.diff(tool[:, :3, 3], axis=0), axis=1) / steps,
            min(task.max_tool_speed, (path or task).max_tool_speed),
        ),
        "the tool's turn rate": (
            np.linalg.norm(turns, axis=1) / steps,
            min(task.max_tool_turn_rate, (path or task).max_tool_turn_rate),
        ),
    }
    for name, (used, limit) in uses.items():
        over = used > limit * (1 + _SLACK) + _SAME
        # Differences mislead at the one sample where the arm stops and starts again, so it takes three in a row.
        if (over[:-2] & over[1:-1] & over[2:]).any():
            return name
    return None
