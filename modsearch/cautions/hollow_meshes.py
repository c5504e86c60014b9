"""The caution for an arm inside a closed mesh, which collides only at its surface unless it is `solid`."""

from collections.abc import Iterator

import numpy as np

from modsearch.cautions.at_goal import ArmsAtGoal
from modsearch.collision.pairs import SINK
from modsearch.geometry.enclosure import inside_mesh, is_closed
from modsearch.results.cautions import Caution, Topic

_POSTURES = 5
_INSIDE = Topic(
    "inside_mesh", "work{s} inside a closed mesh at {goals}", "give that obstacle `solid: true` unless it is hollow"
)


def cautions_in_meshes(arms: ArmsAtGoal) -> Iterator[tuple[int, Caution]]:
    """Each arm that has its tool or a joint in such a mesh, with its number."""
    hollow = [
        (obstacle.name, shape)
        for obstacle in arms.task.obstacles
        if arms.task.collisions and not obstacle.solid
        for shape in obstacle.shapes
        if shape.mesh is not None and is_closed(shape.mesh)
    ]
    some = np.unique(np.linspace(0, arms.postures.shape[1] - 1, _POSTURES).round().astype(int))
    for arm, chain in enumerate(arms.chains if hollow else ()):
        points = np.array([chain.frames(q, arms.base)[1:, :3, 3] for q in arms.postures[arm, some]])
        # A joint may lie in the very surface that the arm stands on.
        joints = points[:, :-1][np.linalg.norm(points[:, :-1] - arms.base[:3, 3], axis=-1) > 2 * SINK]
        for name, shape in hollow:
            at_goal = name not in arms.goal.touches and inside_mesh(shape, points[:, -1]).any()
            if at_goal or inside_mesh(shape, joints).any():
                what = f"The goal '{arms.goal.name}'" if at_goal else f"At '{arms.goal.name}' the arm"
                finding = f"{what} is inside the closed mesh '{name}', of which only the surface collides"
                yield arm, _INSIDE.caution(arms.goal.name, finding)
                break
