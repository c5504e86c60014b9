"""Poses, torques and metrics of posture from Pinocchio, in float64, for many arms at once."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.mechanics import compliance as elastic
from modsearch.mechanics.loads import share_used, shifted_wrench, weight_per_kg
from modsearch.metrics.registry import BUILT_IN, ON_REQUEST, POSTURE_METRICS, is_defined
from modsearch.reference.metrics import FORMULAS, LoadedArms
from modsearch.reference.mobility import Freedom
from modsearch.reference.sections import Sections, has_sections, measure_sections, no_sections
from modsearch.robot.chain import Chain
from modsearch.robot.model import TCP, load_chains
from modsearch.tasks.task import Goal, Task


class Motionless(NamedTuple):
    """Arms (a) held at postures (t), in world axes: the TCP's `poses` (a, t, 4, 4), `jacobians` (a, t, 6, n), the
    torques that hold the bare arms (a, t, n), and their tubes, bearings and connectors."""

    poses: Array
    jacobians: Array
    gravity: Array
    sections: Sections
    freedom: Freedom

    def at(self, postures: slice | list[int]) -> "Motionless":
        """Only some of the postures."""
        sections = Sections._make(part[:, postures] for part in self.sections)
        poses, jacobians, gravity = (part[:, postures] for part in self[:3])
        return Motionless(poses, jacobians, gravity, sections, self.freedom)


class JointFigures(NamedTuple):
    """Figures (a, 1, n) of the arms' joints; `torque` is what the task allows, and `blind` 1 where the encoder is at
    the motor, and else 0."""

    lower: Array
    upper: Array
    torque: Array
    stiffness: Array
    backlash: Array
    blind: Array


class GoalStatics(NamedTuple):
    """Arms (a) at one goal's targets (t). `holding` and `working` (a, t, n) are the torques without and with the
    goal's force; `reached`, `in_range` and `held` (a, t) say which limits are met; `metrics` are (a, t).

    An arm is `held` if it is `driven`, which says that its joints suffice, and no connector is past its rating.
    `connector_loads` (a, t, c, 2) are the force and moment on each of `rated_connectors`, base first.
    """

    poses: Array
    holding: Array
    working: Array
    reached: Array
    in_range: Array
    held: Array
    metrics: dict[str, Array]
    driven: Array
    connector_loads: Array

    def at(self, targets: slice) -> "GoalStatics":
        """Only some of the targets."""
        metrics = {name: values[:, targets] for name, values in self.metrics.items()}
        return GoalStatics._make(metrics if part is self.metrics else np.asarray(part)[:, targets] for part in self)


def joint_figures(chains: Sequence[Chain], task: Task) -> JointFigures:
    """The limits and springs of arms with equally many joints."""
    numbers = {joint: k for k, joint in enumerate({joint for chain in chains for joint in chain.joints})}
    picks = np.array([list(map(numbers.__getitem__, chain.joints)) for chain in chains], int)
    joints = Chain((), tuple(numbers))
    figures = (
        joints.figures("lower"),
        joints.figures("upper"),
        task.torque_limits(joints.joints),
        joints.figures("stiffness"),
        joints.figures("backlash"),
        np.array([joint.encoder == "motor" for joint in joints.joints], float),
    )
    return JointFigures(*(figure[picks][:, None] for figure in figures))


def hold_still(chains: Sequence[Chain], base: Array, gravity: Array, postures: Array) -> Motionless:
    """Put arms with the same types of joint, mounted at `base`, in `postures` (a, t, n)."""
    arms, targets, n = postures.shape
    poses, jacobians = np.empty((arms, targets, 4, 4)), np.empty((arms, targets, 6, n))
    torques = np.empty(postures.shape)
    with_sections, frames = has_sections(chains), []
    gravity_torques, jacobian, aligned = (
        pin.computeGeneralizedGravity,
        pin.computeFrameJacobian,
        pin.LOCAL_WORLD_ALIGNED,
    )
    for arm, (model, data) in enumerate(load_chains(chains, gravity @ base[:3, :3])):
        if not arm:
            tcp, link_poses = model.getFrameId(TCP), data.oMi
            tool = data.oMf[tcp]
        for target, q in enumerate(postures[arm]):
            torques[arm, target] = gravity_torques(model, data, q)
            jacobians[arm, target] = jacobian(model, data, q, tcp, aligned).reshape(6, n)
            poses[arm, target] = tool.homogeneous
            if with_sections:
                frames += [link_poses[number].homogeneous for number in range(model.njoints)]
    tips, sections = base @ poses, no_sections(*postures.shape[:2])
    if frames:
        in_world = base @ np.reshape(frames, (*postures.shape[:2], -1, 4, 4))
        sections = measure_sections(chains, in_world, tips[..., :3, 3], gravity)
    turned = base[:3, :3] @ jacobians.reshape(arms, targets, 2, 3, n)
    return Motionless(tips, turned.reshape(jacobians.shape), torques, sections, Freedom(chains))


def measure_goal(
    still: Motionless, joints: JointFigures, postures: Array, goal: Goal, gravity: Array, asked: Collection[str] = ()
) -> GoalStatics:
    """How arms do at a goal; `still` and `postures` (a, t, n) are at its targets. Metrics on request are `asked`."""
    rotations, sections = still.poses[..., :3, :3], still.sections

    def in_world(vector: Array) -> Array:
        return rotations @ vector if goal.frame == "tool" else np.broadcast_to(vector, rotations.shape[:-1])

    def torques(wrench: Array) -> Array:
        return np.asarray(np.einsum("atij,ati->atj", still.jacobians, wrench))

    lifting = -weight_per_kg(rotations, goal.payload.com, gravity)
    wrench = np.concatenate([in_world(goal.wrench[:3]), in_world(goal.wrench[3:])], axis=-1)
    holding = still.gravity + goal.payload.mass * torques(lifting)
    working = holding + torques(wrench)
    peak, carrying = np.maximum(abs(holding), abs(working)), goal.payload.mass * lifting
    by_joints = np.einsum("atij,atj->ati", still.jacobians[..., :3, :], working * joints.blind / joints.stiffness)
    by_sections = np.einsum("atij,atj->ati", sections.compliance[..., :3, :], wrench + carrying)
    loaded = LoadedArms(
        still.poses,
        still.jacobians,
        -joints.torque - holding,
        joints.torque - holding,
        (elastic.joint_compliance(still.jacobians, joints.stiffness) + sections.compliance)[..., :3, :],
        lifting,
        wrench + carrying,
        in_world(np.zeros(3) if goal.direction is None else goal.direction),
        goal,
        share_used(peak, joints.torque),
        sections.sag - by_joints - by_sections,
        joints.backlash * joints.blind,
        postures,
        still.freedom,
    )
    names = [name for name in POSTURE_METRICS if is_defined(name, goal) and (name in asked or name not in ON_REQUEST)]
    metrics = {name: FORMULAS[name](loaded) for name in names}
    driven, loads = np.asarray((peak <= joints.torque + 1e-12).all(axis=-1)), _connector_loads(still, carrying, wrench)
    return GoalStatics(
        still.poses,
        holding,
        working,
        np.stack([target.met_by(still.poses[:, k]) for k, target in enumerate(goal.targets)], axis=1),
        np.asarray(((joints.lower <= postures) & (postures <= joints.upper)).all(axis=-1)),
        driven & (loads <= sections.ratings + 1e-12).all(axis=(-1, -2)),
        {name: np.where(values > BUILT_IN[name].unlimited, np.inf, values) for name, values in metrics.items()},
        driven,
        loads,
    )


def _connector_loads(still: Motionless, carrying: Array, wrench: Array) -> Array:
    """The sizes of force and moment (a, t, c, 2), each the greater with or without the goal's `wrench` (a, t, 6)."""
    points, holding = still.sections.points, still.sections.holding
    if not points.size:
        return still.sections.ratings
    at_tool = np.stack([carrying, carrying + wrench])[..., None, :]
    wrenches = holding + shifted_wrench(at_tool, still.poses[..., None, :3, 3], points)
    return np.asarray(np.linalg.norm(wrenches.reshape(2, *points.shape[:-1], 2, 3), axis=-1).max(axis=0))


def measure_task(
    chains: Sequence[Chain], base: Array, task: Task, postures: Array, asked: Collection[str] = ()
) -> list[GoalStatics]:
    """How arms with the same types of joint do at each goal; `postures` (a, all goals' targets, n).

    Of the metrics on request it gives those that are `asked` for, and those that the task limits.
    """
    asked = task.posture_metrics(asked)
    still, joints = hold_still(chains, base, task.gravity, postures), joint_figures(chains, task)
    measured: dict[int, GoalStatics] = {}
    # Many arms fill the arrays by themselves.
    for numbers in _alike_goals(task) if len(chains) < 100 else [[k] for k in range(len(task.goals))]:
        goals, spans = [task.goals[k] for k in numbers], [task.target_spans[k] for k in numbers]
        if len(goals) == 1:
            (goal,), (span,) = goals, spans
            measured[numbers[0]] = measure_goal(still.at(span), joints, postures[:, span], goal, task.gravity, asked)
            continue
        places, joined = [span.start for span in spans], replace(goals[0], targets=tuple(g.targets[0] for g in goals))
        together = measure_goal(still.at(places), joints, postures[:, places], joined, task.gravity, asked)
        measured |= {number: together.at(slice(k, k + 1)) for k, number in enumerate(numbers)}
    return [measured[number] for number in range(len(task.goals))]


def _alike_goals(task: Task) -> list[list[int]]:
    """The numbers of goals that differ only in their one pose. As one goal they take a tenth of the time."""
    groups: dict[object, list[int]] = {}
    for number, goal in enumerate(task.goals):
        load = (goal.payload.com, goal.payload.inertia, goal.wrench, goal.direction, goal.wanted_stiffness)
        key = goal.frame, goal.payload.mass, *(None if part is None else part.tobytes() for part in load)
        groups.setdefault(key if len(goal.targets) == 1 else number, []).append(number)
    return list(groups.values())


def at_worst(name: str, values: Array) -> Array:
    """The worst of a metric's values along the last axis."""
    return np.asarray(values.min(axis=-1) if BUILT_IN[name].higher_is_better else values.max(axis=-1))


def too_poor(task: Task, measured: GoalStatics) -> str | None:
    """A required metric for which the first arm's postures at one goal are not good enough, if any."""
    for requirement in task.require:
        if (name := requirement.metric) in measured.metrics:
            value = at_worst(name, measured.metrics[name][0])
            if value < requirement.low if BUILT_IN[name].higher_is_better else value > requirement.high:
                return name
    return None
