"""Poses, torques and metrics of posture from Pinocchio, in float64, for many arms at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.geometry.poses import moved_points
from modsearch.mechanics import compliance as elastic
from modsearch.mechanics.loads import weight_per_kg
from modsearch.metrics.registry import BUILT_IN, POSTURE_METRICS, is_defined
from modsearch.reference.metrics import FORMULAS, LoadedArms
from modsearch.robot.chain import Chain
from modsearch.robot.model import TCP, build_model, link_in_pinocchio
from modsearch.tasks.task import Goal, Task


class Motionless(NamedTuple):
    """Arms (a) held at postures (t), in world axes: the TCP's `poses` (a, t, 4, 4), `jacobians` (a, t, 6, n), the
    torques that hold the bare arms (a, t, n), and the beams' compliance at the TCP (a, t, 6, 6), or 0."""

    poses: Array
    jacobians: Array
    gravity: Array
    beams: Array | float

    def at(self, postures: slice) -> "Motionless":
        """Only some of the postures."""
        return Motionless._make(part if np.isscalar(part) else part[:, postures] for part in self)  # type: ignore[index]


class JointFigures(NamedTuple):
    """Figures (a, 1, n) of the arms' joints; `torque` is what the task allows."""

    lower: Array
    upper: Array
    torque: Array
    stiffness: Array


class GoalStatics(NamedTuple):
    """Arms (a) at one goal's targets (t). `holding` and `working` (a, t, n) are the torques without and with the
    goal's force; `reached`, `in_range` and `held` (a, t) say which limits are met; `metrics` are (a, t)."""

    poses: Array
    holding: Array
    working: Array
    reached: Array
    in_range: Array
    held: Array
    metrics: dict[str, Array]


def joint_figures(chains: Sequence[Chain], task: Task) -> JointFigures:
    """The limits and springs of arms with equally many joints."""
    numbers: dict[Any, int] = {}
    picks = np.array([[numbers.setdefault(j, len(numbers)) for j in chain.joints] for chain in chains], int)
    joints = Chain((), tuple(numbers))
    figures = (
        joints.figures("lower"),
        joints.figures("upper"),
        task.torque_limits(joints.joints),
        joints.figures("stiffness"),
    )
    return JointFigures(*(figure[picks][:, None] for figure in figures))


def hold_still(chains: Sequence[Chain], base: Array, gravity: Array, postures: Array) -> Motionless:
    """Put arms with the same types of joint, mounted at `base`, in `postures` (a, t, n)."""
    model = build_model(chains[0], None, gravity @ base[:3, :3])
    data, tcp = model.createData(), model.getFrameId(TCP)
    placements, inertias, tool, tool_poses = (model.jointPlacements, model.inertias, model.frames[tcp], data.oMf)
    poses, jacobians, torques = np.empty((*postures.shape[:2], 4, 4)), [], np.empty(postures.shape)
    beams: Any = 0.0
    loaded: list[Any] = list(chains[0].links)
    for arm, chain in enumerate(chains):
        # Overwriting one model's links costs a fifth of building each model anew.
        for number, link in enumerate(chain.links):
            if link is not loaded[number]:
                end, inertias[number] = link_in_pinocchio(link)
                if number < chain.dof:
                    placements[number + 1] = end
                else:
                    tool.placement = end
                loaded[number] = link
        elastic_links = [number for number, link in enumerate(chain.links) if link.beams]
        frames = []
        for target, q in enumerate(postures[arm]):
            torques[arm, target] = pin.computeGeneralizedGravity(model, data, q)
            jacobians.append(pin.computeFrameJacobian(model, data, q, tcp, pin.LOCAL_WORLD_ALIGNED))
            poses[arm, target] = tool_poses[tcp].homogeneous
            if elastic_links:
                frames.append([base @ data.oMi[number].homogeneous for number in elastic_links])
        if frames:
            beams = np.zeros((*postures.shape[:2], 6, 6)) if np.isscalar(beams) else beams
            tips = moved_points(base, poses[arm, :, :3, 3])
            beams[arm] = _beam_compliance([chain.links[k] for k in elastic_links], np.array(frames), tips)
    turned = base[:3, :3] @ np.reshape(jacobians, (*postures.shape[:2], 2, 3, model.nv))
    return Motionless(base @ poses, turned.reshape(*postures.shape[:2], 6, model.nv), torques, beams)


def _beam_compliance(links: list[Any], frames: Array, tips: Array) -> Array:
    carriers = frames[:, [number for number, link in enumerate(links) for _ in link.beams], :3]
    beams = [beam for link in links for beam in link.beams]
    start, end = (
        np.einsum("tbij,bj->tbi", carriers, np.array([[*getattr(beam, name), 1.0] for beam in beams]))
        for name in ("start", "end")
    )
    sections = np.array([(b.diameter, b.wall, b.youngs_modulus, b.shear_modulus) for b in beams]).T
    return np.asarray(elastic.beam_compliance(start, end, tips[:, None], *sections).sum(axis=1))


def measure_goal(still: Motionless, joints: JointFigures, postures: Array, goal: Goal, gravity: Array) -> GoalStatics:
    """How arms do at a goal; `still` and `postures` (a, t, n) are at its targets."""
    rotations = still.poses[..., :3, :3]

    def in_world(vector: Array) -> Array:
        return rotations @ vector if goal.frame == "tool" else np.broadcast_to(vector, rotations.shape[:-1])

    def torques(wrench: Array) -> Array:
        return np.asarray(np.einsum("atij,ati->atj", still.jacobians, wrench))

    lifting = -weight_per_kg(rotations, goal.payload.com, gravity)
    wrench = np.concatenate([in_world(goal.wrench[:3]), in_world(goal.wrench[3:])], axis=-1)
    holding = still.gravity + goal.payload.mass * torques(lifting)
    working = holding + torques(wrench)
    loaded = LoadedArms(
        still.poses,
        still.jacobians,
        -joints.torque - holding,
        joints.torque - holding,
        (elastic.joint_compliance(still.jacobians, joints.stiffness) + still.beams)[..., :3, :],
        lifting,
        wrench + goal.payload.mass * lifting,
        in_world(np.zeros(3) if goal.direction is None else goal.direction),
        goal,
    )
    metrics = {name: FORMULAS[name](loaded) for name in POSTURE_METRICS if is_defined(name, goal)}
    return GoalStatics(
        still.poses,
        holding,
        working,
        np.stack([target.met_by(still.poses[:, k]) for k, target in enumerate(goal.targets)], axis=1),
        np.asarray(((joints.lower <= postures) & (postures <= joints.upper)).all(axis=-1)),
        np.asarray((np.maximum(abs(holding), abs(working)) <= joints.torque + 1e-12).all(axis=-1)),
        {name: np.where(values > BUILT_IN[name].unlimited, np.inf, values) for name, values in metrics.items()},
    )


def measure_task(chains: Sequence[Chain], base: Array, task: Task, postures: Array) -> list[GoalStatics]:
    """How arms with the same types of joint do at each goal; `postures` (a, all goals' targets, n)."""
    still, joints = hold_still(chains, base, task.gravity, postures), joint_figures(chains, task)
    return [
        measure_goal(still.at(span), joints, postures[:, span], goal, task.gravity)
        for goal, span in zip(task.goals, task.target_spans, strict=True)
    ]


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
