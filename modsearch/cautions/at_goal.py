"""Cautions on arms at rest at a goal: their loads, their accuracy, and singular postures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from modsearch.arrays import Array
from modsearch.mechanics.kinematics import NEAR_SINGULAR
from modsearch.reference.statics import GoalStatics
from modsearch.results.cautions import Caution, Topic
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Chain
from modsearch.tasks.targets import ORIENTATION_PROJECTIONS, Target
from modsearch.tasks.task import Goal, Task

# A load across a joint's axis is large from this many times the joint's peak torque, or force.
LARGE_LOAD = 2.0
# rad. A tolerance wider than this lets the arm turn the tool away from a singularity.
_LOOSE = 0.5
# The best arm only just reaches the far end of a region or an uncertainty, and need go no further.
NEAR_SINGULAR_WITHIN = 4 * NEAR_SINGULAR

_SINGULAR = Topic("singular", "work{s} near a singularity at {goals}", "add `uncertainty` in position and orientation")
_SINGULAR_WITHIN = Topic(
    "singular", "come{s} close to a singularity round {goals}", "require a `speed`, or add `uncertainty` in orientation"
)
_INACCURATE = Topic(
    "position_error",
    "can be up to {figure:.3g} mm off at {goals}, beyond the tolerance",
    "limit `position_error` in `require`",
)
_OVERHEATING = Topic(
    "continuous_torque",
    "hold{s} up to {figure:.0%} of a joint's continuous torque at {goals}",
    "set `torque: {hold: continuous}`",
)
_UNRATED = Topic(
    "unrated",
    "load{s} an unrated joint across its axis at {goals}, with up to {figure:.1f} times what it can drive",
    "give its connectors' `max_moment` and `max_force` in `overrides`",
)

Drawn = Iterator[tuple[int, Caution]]


@dataclass(frozen=True, eq=False)
class ArmsAtGoal:
    """Arms (a) with the same types of joint, mounted at `base`, in `postures` (a, t, n) at a goal's targets."""

    task: Task
    goal: Goal
    assemblies: Sequence[Assembly]
    base: Array
    postures: Array
    jacobians: Array
    measured: GoalStatics

    @property
    def chains(self) -> list[Chain]:
        """Each arm's."""
        return [assembly.chain for assembly in self.assemblies]

    def figures(self, name: str) -> Array:
        """One field of `Joint` for every joint, (a, n); NaN where it is not stated."""
        return np.array([[getattr(joint, name) for joint in chain.joints] for chain in self.chains], float)

    def joint_name(self, arm: int, joint: int) -> str:
        """Its number from 1, and its module."""
        owners = [module.id for module in self.assemblies[arm].modules for _ in module.joints]
        return f"joint {joint + 1} ({owners[joint]})"


def cautions_at_goal(arms: ArmsAtGoal) -> Drawn:
    """Each caution with the number of its arm."""
    yield from _inaccurate(arms)
    if arms.postures.shape[-1]:
        for test in (_singular, _overheating, _unrated):
            yield from test(arms)


def _inaccurate(arms: ArmsAtGoal) -> Drawn:
    limits = [r.high for r in (*arms.task.require, *arms.goal.require) if r.metric == "position_error"]
    if min(limits, default=math.inf) < math.inf:
        return
    errors, tolerance = arms.measured.metrics["position_error"].max(axis=1), _position_tolerance(arms.goal.targets[0])
    for arm in np.flatnonzero(errors > max(tolerance, 1e-9)).tolist():
        finding = (
            f"At '{arms.goal.name}' springs and play can put the tool {1e3 * errors[arm]:.3g} mm off, "
            f"and the tolerance is {1e3 * tolerance:.3g} mm"
        )
        yield arm, _INACCURATE.caution(arms.goal.name, finding, 1e3 * errors[arm])


def _singular(arms: ArmsAtGoal) -> Drawn:
    """By the condition number of the Jacobian's rows that the goal constrains, scaled as `analyze` scales them."""
    target, jacobians = arms.goal.targets[0], arms.jacobians
    held = {t.projection for t in target.tolerances if t.high - max(t.low, 0.0) < _LOOSE} & {*ORIENTATION_PROJECTIONS}
    turns = [0, 1, 2] if "Theta_R" in held else sorted({"xyz".index(p[-1]) for p in held - {"tilt"}})
    turns = sorted({0, 1, *turns}) if "tilt" in held else turns
    ends = np.array([[link.end[:3, 3] for link in chain.links[1:]] for chain in arms.chains])
    lengths = np.linalg.norm(ends, axis=-1).sum(axis=1)
    about_tool = arms.measured.poses[..., :3, :3].swapaxes(-1, -2) @ jacobians[..., 3:, :]
    rows = [about_tool[..., turns, :] * np.where(lengths > 0, lengths, 1.0)[:, None, None, None]]
    rows += [jacobians[..., :3, :]] if _position_tolerance(target) < math.inf else []
    if not (constrained := np.concatenate(rows, axis=-2)).size:
        return
    gains = np.linalg.svd(constrained, compute_uv=False)
    gains = gains / np.maximum(gains[..., :1], 1e-300)
    if varied := arms.goal.region or arms.goal.uncertainty:
        # An arm that does all those poses with no means to tilt the tool, as a SCARA does, needs none.
        gains[..., 3:] = np.where(gains[..., 3:].max(axis=1, keepdims=True) < 1 / NEAR_SINGULAR, 1.0, gains[..., 3:])
    shares = gains.min(axis=(1, 2))
    topic, most = (_SINGULAR_WITHIN, NEAR_SINGULAR_WITHIN) if varied else (_SINGULAR, NEAR_SINGULAR)
    for arm in np.flatnonzero(shares < 1 / most).tolist():
        how = f"moves {1 / max(shares[arm], 1e-4):.0f} times less in one direction than in another"
        finding = f"At '{arms.goal.name}' the arm is near a singularity: the tool " + (
            how if shares[arm] > 1e-4 else "cannot move in some direction"
        )
        yield arm, topic.caution(arms.goal.name, finding, -shares[arm])


def _overheating(arms: ArmsAtGoal) -> Drawn:
    if arms.task.torque != "peak":
        return
    torques = np.maximum(abs(arms.measured.holding), abs(arms.measured.working)).max(axis=1)
    ratings = arms.figures("continuous_torque")
    shares = np.nan_to_num(torques / np.maximum(ratings, 1e-9))
    for arm, joint in _worst_joints(shares, 1.0):
        unit = "N·m" if arms.assemblies[arm].chain.joints[joint].type == "revolute" else "N"
        finding = (
            f"At '{arms.goal.name}' {arms.joint_name(arm, joint)} holds {torques[arm, joint]:.4g} {unit}, "
            f"and is rated {ratings[arm, joint]:.4g} continuous"
        )
        yield arm, _OVERHEATING.caution(arms.goal.name, finding, shares[arm, joint])


def _unrated(arms: ArmsAtGoal) -> Drawn:
    turns = [joint.type == "revolute" for joint in arms.assemblies[0].chain.joints]
    ratings = [
        [
            (min(m.inlet.max_moment, m.outlet.max_moment), min(m.inlet.max_force, m.outlet.max_force))
            for m in assembly.modules
            for _ in m.joints
        ]
        for assembly in arms.assemblies
    ]
    if not (unrated := np.isinf(np.where(turns, *np.array(ratings).transpose(2, 0, 1)))).any():
        return
    loads = cross_loads(arms)
    shares = unrated * loads / np.maximum(arms.figures("peak_torque"), 1e-9)
    for arm, joint in _worst_joints(shares, LARGE_LOAD):
        finding = (
            f"At '{arms.goal.name}' {arms.joint_name(arm, joint)} carries {loads[arm, joint]:.3g} "
            f"{'N·m' if turns[joint] else 'N'} across its axis, {shares[arm, joint]:.1f} times what it can drive, "
            "and states no rating"
        )
        yield arm, _UNRATED.caution(arms.goal.name, finding, shares[arm, joint])


def cross_loads(arms: ArmsAtGoal) -> Array:
    """The most that each joint carries across its axis, (a, n): a moment (N·m), or a force (N) if it slides."""
    goal, gravity, chains, poses = arms.goal, arms.task.gravity, arms.chains, arms.measured.poses
    joints, frames = chains[0].joints, [arms.base]
    for number, joint in enumerate(joints):
        q, move = arms.postures[..., number], np.tile(np.eye(4), (*arms.postures.shape[:2], 1, 1))
        if joint.type == "revolute":
            move[..., 0, 0] = move[..., 1, 1] = np.cos(q)
            move[..., 0, 1], move[..., 1, 0] = -np.sin(q), np.sin(q)
        else:
            move[..., 2, 3] = q
        frames.append(frames[-1] @ np.array([chain.links[number].end for chain in chains])[:, None] @ move)
    links = np.stack(frames[1:], axis=2)
    axes, points = links[..., :3, 2], links[..., :3, 3]
    # Σ m (x, 1) over all that lies beyond each joint.
    own = np.array([[link.mass * np.append(link.com, 1.0) for link in chain.links[1:]] for chain in chains])
    beyond = np.einsum("atnij,anj->atni", links, own)[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    beyond = beyond + (poses @ (goal.payload.mass * np.append(goal.payload.com, 1.0)))[:, :, None]
    weight = beyond[..., 3:] * gravity, np.cross(beyond[..., :3] - beyond[..., 3:] * points, gravity)
    turn = poses[:, :, None, :3, :3] if goal.frame == "tool" else np.eye(3)
    force = turn @ goal.wrench[:3]
    exerted = force, turn @ goal.wrench[3:] + np.cross(poses[:, :, None, :3, 3] - points, force)
    turns = np.array([joint.type == "revolute" for joint in joints])[:, None]
    idle = np.where(turns, weight[1], weight[0])
    both = np.array([idle, idle - np.where(turns, exerted[1], exerted[0])])
    return np.asarray(np.linalg.norm(np.cross(both, axes), axis=-1).max(axis=(0, 2)))


def _worst_joints(shares: Array, most: float) -> Iterator[tuple[int, int]]:
    """The arms with a joint whose share (a, n) is above `most`, each with its worst joint."""
    over = np.flatnonzero(shares.max(axis=1) > most * (1 + 1e-9))
    return zip(over.tolist(), shares[over].argmax(axis=1).tolist(), strict=True)


def _position_tolerance(target: Target) -> float:
    """m. How far the tool may stray from the middle of the target, in the direction in which that is least."""
    radii, slabs = ("r_sph", "r_cyl"), ("x", "y", "z")
    rooms = [
        t.high if t.projection in radii and t.low <= 0 else (t.high - t.low) / 2
        for t in target.tolerances
        if t.projection in radii + slabs
    ]
    return min(rooms, default=math.inf)
