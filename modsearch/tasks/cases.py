"""Regions, uncertainties and strokes spelt out as cases: plain goals that a screen can solve one by one.

A region has a case for each of its poses. A case starts at the goal's own pose and backs out along the stroke. Each
offset of an uncertainty is a short spur from there, which the arm must follow from the same posture.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.tasks.paths import STEP_ANGLE, STEP_LENGTH, rotations_by
from modsearch.tasks.sampling import offsets, region_poses
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Goal, Task

# What a pose on a region's boundary counts for in `coverage`, beside one inside: next to nothing, but not nothing.
_BOUNDARY_WEIGHT = 1e-3
_AXES = 12


class TargetTree(Sequence[Target]):
    """Targets with the tolerances of `like` at world `poses` (m, 4, 4). The first `trunk` of them are a path.

    The arm gets to target `k` from target `origins[k]`.
    """

    def __init__(self, like: Target, poses: Array, trunk: int | None = None, origins: Array | None = None) -> None:
        self.like, self.poses, self.trunk = like, poses, len(poses) if trunk is None else trunk
        self.origins = np.arange(-1, len(poses) - 1) if origins is None else origins

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self[k] for k in range(*index.indices(len(self))))
        pose = self.poses[index]
        return Target(pose, tuple(replace(each, nominal=pose, axes=pose[:3, :3]) for each in self.like.tolerances))


@dataclass(frozen=True, eq=False)
class Case(Goal):
    """One way in which goal number `owner` must be done.

    `reported` picks from its targets those of that goal. A case with a `share` of its region's coverage may be missed.
    """

    owner: int = 0
    reported: Array | slice | None = None
    share: float = 0.0


class Sample(NamedTuple):
    """A task whose goals are cases. Goal `g` of the original has those in `spans[g]`; the last is at its own pose."""

    task: Task
    spans: list[range]

    @property
    def owners(self) -> Array:
        """The number of each case's goal."""
        return np.repeat(np.arange(len(self.spans)), [len(span) for span in self.spans])


def is_varied(goal: Goal) -> bool:
    """Whether a goal is more than its targets in their order."""
    return bool(goal.region or goal.uncertainty or goal.approach)


def origins_of(targets: Sequence[Target]) -> Array:
    """For each target, the number of the one from which the arm gets there; -1 for the first."""
    return targets.origins if isinstance(targets, TargetTree) else np.arange(-1, len(targets) - 1)


def sample_task(task: Task, *, dense: bool, partial: bool = False) -> Sample:
    """A few cases for the screen, or the `dense` sample that includes them. If `partial`, arms may miss some."""
    cases: list[Goal] = []
    spans = []
    for number, goal in enumerate(task.goals):
        own = list(_cases(goal, number, dense, partial, task.motion)) if is_varied(goal) else [goal]
        spans.append(range(len(cases), len(cases) + len(own)))
        cases += own
    return Sample(replace(task, goals=tuple(cases), stops=()) if any(map(is_varied, task.goals)) else task, spans)


def _cases(goal: Goal, owner: int, dense: bool, partial: bool, motion: bool) -> Iterator[Case]:
    keys = {field.name: getattr(goal, field.name) for field in fields(Goal)}
    keys |= {"region": None, "uncertainty": None, "approach": None, "owner": owner}
    like, core = goal.targets[0], goal.targets[goal.core]
    steps = goal.approach.steps if goal.approach else 0
    reported = np.abs(np.arange(-steps, steps + 1)) if len(core) == 1 else slice(len(goal.targets))
    rolls = any(tolerance.projection == "Theta_R" for tolerance in like.tolerances)
    spurs = offsets(goal.uncertainty, rolls=rolls) if goal.uncertainty else np.zeros((0, 6))
    length = max(np.abs(spurs[:, :3]).max(initial=0) / STEP_LENGTH, np.abs(spurs[:, 3:]).max(initial=0) / STEP_ANGLE)

    def case(pose: Array, moves: Array, share: float = 0.0) -> Case:
        if len(core) > 1:
            trunk = np.array([target.pose for target in goal.targets])
        else:
            trunk = np.concatenate([pose[None], goal.approach.retreat(pose)]) if goal.approach else pose[None]
        tree: Any = _with_spurs(like, trunk, moves, math.ceil(length - 1e-9))
        return Case(**keys | {"targets": tree}, reported=reported, share=share)

    centre = core[0].pose
    if goal.region is None:
        yield case(centre, spurs if dense else spurs[: _AXES + 8])
        return
    first, boundary, inside = region_poses(goal.region, centre)
    poses = np.concatenate([first[:-1], *([boundary, inside] if dense or partial else []), first[-1:]])
    weights = np.full(len(poses), _BOUNDARY_WEIGHT if partial else 0.0)
    if partial:
        # The motion goes through the centre.
        weights[-1 - len(inside) : -1], weights[-1] = 1.0, 0.0 if motion else _BOUNDARY_WEIGHT
        weights /= weights.sum()
    for number in np.argsort(-weights[:-1], kind="stable"):
        moves = spurs[_AXES + (2 * number + np.arange(2)) % (len(spurs) - _AXES)] if len(spurs) else spurs
        if len(spurs) and (away := poses[number, :3, 3] - centre[:3, 3]).any():
            moves[0, :3] = away * np.linalg.norm(moves[0, :3]) / np.linalg.norm(away)
        extreme = dense and number < len(first)
        yield case(poses[number], np.concatenate([moves, spurs[: _AXES + 20]]) if extreme else moves, weights[number])
    yield case(centre, spurs[:_AXES], weights[-1])


def _with_spurs(like: Target, trunk: Array, moves: Array, steps: int) -> TargetTree:
    """The first 20 spurs leave from the trunk's start; the others from all along it, and above all from its ends."""
    if not (steps and len(moves := moves[moves.any(axis=1)])):
        return TargetTree(like, trunk)
    along = (
        np.clip(np.arange(len(moves)) * 0.618 % 1 * 2 - 0.5, 0, 1) * (len(trunk) - 1) * (np.arange(len(moves)) >= 20)
    )
    roots = along.round().astype(int)
    parts = np.arange(1, steps + 1)[:, None] / steps * moves[:, None]
    poses = np.repeat(trunk[roots, None], steps, axis=1)
    poses[..., :3, 3] += parts[..., :3]
    poses[..., :3, :3] = poses[..., :3, :3] @ rotations_by(parts[..., 3:])
    origins = np.arange(-1, len(trunk) + len(moves) * steps - 1)
    origins[len(trunk) :: steps] = roots
    return TargetTree(like, np.concatenate([trunk, poses.reshape(-1, 4, 4)]), len(trunk), origins)
