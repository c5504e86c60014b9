"""Filling in a path: straight lines between its poses, with the orientation turning the short way."""

import math
from collections.abc import Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import make_pose, rotation_with_z
from modsearch.tasks.targets import rotation_vectors

STEP_LENGTH = 0.005  # m
STEP_ANGLE = 0.02  # rad
MAX_TARGETS = 50_000  # in one task


class BadPath(ValueError):
    """The leg that ends at the path's pose number `pose` cannot be filled in."""

    def __init__(self, pose: int, cause: str) -> None:
        super().__init__(cause)
        self.pose = int(pose)


def densify(poses: Sequence[Array], *, room: int, keep_repeats: Sequence[bool] | bool = False) -> tuple[Array, Array]:
    """Poses (m, 4, 4) at most one step apart, and where each lies among the given ones, (m,).

    A place of 2.5 is halfway from `poses[2]` to `poses[3]`. A pose equal to the one before is dropped,
    unless `keep_repeats` holds for that leg. More than `room` poses are refused.
    """
    given = np.array(poses)
    moves = np.diff(given[:, :3, 3], axis=0)
    turns = rotation_vectors(np.swapaxes(given[:-1, :3, :3], 1, 2) @ given[1:, :3, :3])
    angles = np.linalg.norm(turns, axis=1)
    if (half_turns := np.flatnonzero(angles > math.pi - 1e-6)).size:
        cause = "the tool turns by 180° on the way here, which it could do either way round; add a pose between"
        raise BadPath(half_turns[0] + 1, cause)
    with np.errstate(over="ignore"):
        needed = np.maximum(np.linalg.norm(moves, axis=1) / STEP_LENGTH, angles / STEP_ANGLE)
    repeats = (given[1:] == given[:-1]).all(axis=(1, 2))
    steps = np.where(repeats, keep_repeats, np.maximum(np.ceil(needed - 1e-9), 1))
    if (past := np.flatnonzero(np.cumsum([1, *steps]) > room)).size:
        raise BadPath(
            past[0],
            f"the task needs more than {MAX_TARGETS:,} poses, at one every {STEP_LENGTH * 1000:g} mm and "
            f"{STEP_ANGLE:g} rad of path; are the positions in metres?",
        )
    dense, places = [given[0]], [0.0]
    for leg, count in enumerate(map(int, steps)):
        for step in range(1, count):
            share = step / count
            rotation = given[leg, :3, :3] @ _rotation(share * turns[leg])
            dense.append(make_pose(given[leg, :3, 3] + share * moves[leg], rotation))
            places.append(leg + share)
        if count:
            dense.append(given[leg + 1])
            places.append(leg + 1.0)
    return np.array(dense), np.array(places)


def squared_up(pose: Array) -> Array:
    """The nearest pose with an exact rotation; a matrix that was typed to a few digits could never be met."""
    rotation = pose[:3, :3]
    if np.abs(rotation.T @ rotation - np.eye(3)).max() < 1e-14:
        return pose
    left, _, right = np.linalg.svd(rotation)
    return make_pose(pose[:3, 3], left @ right)


def without_roll(poses: Sequence[Array]) -> list[Array]:
    """The poses with their z axes kept, each reached from the one before by the smallest turn."""
    carried = [poses[0]]
    for pose in poses[1:]:
        before, axis = carried[-1][:3, :3], pose[:3, 2]
        if np.abs(before[:, 2] - axis).max() < 1e-12:
            carried.append(make_pose(pose[:3, 3], before))
            continue
        x, y, z = axis @ before
        angle, side = math.atan2(math.hypot(x, y), z), math.atan2(x, -y)
        turn = _rotation(angle * np.array([math.cos(side), math.sin(side), 0.0]))
        carried.append(make_pose(pose[:3, 3], before @ turn))
    return carried


def rotations_by(vectors: Array) -> Array:
    """The rotations (..., 3, 3) whose axes times angles are `vectors` (..., 3), by Rodrigues' formula."""
    angles = np.linalg.norm(vectors, axis=-1)[..., None, None]
    cross = np.cross(np.eye(3), vectors[..., None, :])
    return np.asarray(
        np.eye(3) + np.sinc(angles / math.pi) * cross + np.sinc(angles / math.tau) ** 2 / 2 * cross @ cross
    )


def _rotation(vector: Array) -> Array:
    """The rotation (3, 3) whose axis times angle is `vector`."""
    angle = float(np.linalg.norm(vector))
    if angle < 1e-15:
        return np.eye(3)
    axes, sin, cos = rotation_with_z(vector), math.sin(angle), math.cos(angle)
    return axes @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ axes.T
