"""Goals that lie inside obstacles."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from modsearch.geometry.depth import depths
from modsearch.tasks.cases import TargetTree, sample_task
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Task

# m. A goal on an obstacle's very surface is not inside it.
_ROUNDING = 1e-6
# Each point inside a mesh costs a pass over its triangles, so only so many of a goal's are tried.
_MOST_IN_A_MESH = 24


class Buried(NamedTuple):
    """The `target` of goal number `goal` lies `depth` (m) inside an obstacle, as `finding` says in words."""

    goal: int
    target: Target
    depth: float
    finding: str


def buried_goals(task: Task, *, regions: bool = True) -> Iterator[Buried]:
    """Each goal, with its path and its stroke, in each obstacle that it does not name in `touches`.

    Without `regions`, only a region's centre counts. A mesh has an inside only if it is `solid`.
    """
    if not (task.collisions and task.obstacles):
        return
    sample = sample_task(task, dense=False)
    for number, goal in enumerate(task.goals):
        targets = list(goal.targets)
        for case in sample.spans[number] if regions and goal.region else ():
            tree = sample.task.goals[case].targets
            targets += tree[: tree.trunk] if isinstance(tree, TargetTree) else tree
        points = np.array([target.pose[:3, 3] for target in targets])
        some = np.union1d(np.linspace(0, len(points) - 1, _MOST_IN_A_MESH).astype(int), [goal.core.start])
        for obstacle in (obstacle for obstacle in task.obstacles if obstacle.name not in goal.touches):
            deep = np.zeros(len(points))
            for shape in (shape for shape in obstacle.shapes if obstacle.solid or shape.mesh is None):
                tried = slice(None) if shape.mesh is None else some
                deep[tried] = np.maximum(deep[tried], depths(shape, points[tried]))
            if (depth := float(deep.max())) > _ROUNDING:
                own, on_stroke = deep[goal.core.start : goal.core.stop].max(), deep[: len(goal.targets)].max()
                part = "" if own == depth else "the approach of " if on_stroke == depth else "part of the region of "
                finding = f"{part}the goal '{goal.name}' lies {depth:.3g} m inside the obstacle '{obstacle.name}'"
                yield Buried(number, targets[int(deep.argmax())], depth, finding)
