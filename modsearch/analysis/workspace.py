"""Reach and force over a slice of the workspace."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from modsearch.arrays import Array
from modsearch.collision.scene import Cell, Scene
from modsearch.errors import ModsearchError
from modsearch.evaluation.goal_solver import collision_test, free_postures
from modsearch.evaluation.problem import beam_count, check_arm_size
from modsearch.geometry.poses import make_pose, moved_points
from modsearch.kernels.protocol import Slot
from modsearch.kernels.screen import CompiledScreen
from modsearch.metrics.registry import BUILT_IN
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Chain
from modsearch.tasks.targets import make_target
from modsearch.tasks.task import Goal, Task

MOST_CELLS = 401
# m. How far a prismatic joint without an end stop is followed.
_OPEN_STROKE = 2.0


@dataclass(frozen=True, eq=False)
class WorkspaceMap:
    """A grid of the world points origin + across · axes[0] + up · axes[1], in m.

    `reached` (up, across) says where some posture within the joints' ranges comes within half a cell. `force`
    (up, across) is the most found in every direction (N); NaN where no posture is both held and free.
    """

    plane: Literal["vertical", "horizontal"]
    origin: Array
    axes: Array
    across: Array
    up: Array
    reached: Array
    force: Array

    def project(self, points: Array) -> Array:
        """World points (..., 3) in the map's coordinates (..., 2)."""
        return (points - self.origin) @ self.axes.T


def map_workspace(
    assembly: Assembly,
    task: Task,
    *,
    goal: int = 0,
    base: Array | None = None,
    plane: Literal["vertical", "horizontal"] = "vertical",
    cells: int = 45,
) -> WorkspaceMap:
    """A slice of `cells` by `cells` through goal number `goal`, with its payload and any orientation.

    The vertical slice also passes through the first joint. `base` (4, 4) defaults to the task's first.
    """
    if plane not in ("vertical", "horizontal") or not 3 <= cells <= MOST_CELLS:
        raise ModsearchError(f"a map is 'vertical' or 'horizontal', with 3 to {MOST_CELLS} cells a side")
    if not 0 <= goal < len(task.goals):
        raise ModsearchError(f"the task has {len(task.goals)} goals, counted from 0, and no goal {goal}")
    check_arm_size(assembly.dof, beam_count(assembly.modules))
    assembly, chosen = task.adjust(assembly), task.goals[goal]
    base = task.bases[0] if base is None else base
    shoulder, reach = moved_points(base, assembly.chain.links[0].end[:3, 3]), _reach(assembly.chain)
    origin, axes = _slice(plane, shoulder, chosen.targets[0].pose[:3, 3])
    steps = np.linspace(-reach, reach, cells)
    across, up = (middle + steps for middle in axes @ (shoulder - origin))
    points = origin + across[:, None] * axes[0] + up[:, None, None] * axes[1]
    tolerance = reach / (cells - 1)

    inside = np.linalg.norm(points - shoulder, axis=-1) <= reach + tolerance
    targets = (make_target(make_pose(point), "free", tolerance) for point in points[inside])
    goals = tuple(Goal("cell", (target,), chosen.payload) for target in targets)
    reached, force = np.zeros(inside.shape, bool), np.full(inside.shape, np.nan)
    if goals:
        probe = replace(task.mounted_at([base]), goals=goals, require=(), motion=False, stops=())
        reached[inside], force[inside] = _best_forces(assembly, probe)
    return WorkspaceMap(plane, origin, axes, across, up, reached, force)


def _reach(chain: Chain) -> float:
    """No posture takes the TCP further than this from the first joint."""
    strokes = [max(-joint.lower, joint.upper) for joint in chain.joints if joint.type == "prismatic"]
    links = sum(np.linalg.norm(link.end[:3, 3]) for link in chain.links[1:])
    return max(float(links + sum(_OPEN_STROKE if np.isinf(stroke) else stroke for stroke in strokes)), 0.01)


def _slice(plane: str, shoulder: Array, point: Array) -> tuple[Array, Array]:
    if plane == "horizontal":
        return point * (0, 0, 1), np.eye(2, 3)
    heading = np.arctan2(point[1] - shoulder[1], point[0] - shoulder[0])
    return shoulder * (1, 1, 0), np.array([[np.cos(heading), np.sin(heading), 0], [0, 0, 1]])


def _best_forces(assembly: Assembly, task: Task) -> tuple[Array, Array]:
    """For each goal: whether it is reached, and the force of the best posture that the search accepts."""
    rule, count = assembly.ignore_collisions, len(task.goals)
    screen = CompiledScreen(assembly.modules, task, rule, best="force", joints=assembly.dof, arms=1, seed=0)
    row = np.array([*range(len(assembly.modules)), -1], np.int16)
    scene = None
    if task.collisions:
        scene = Scene(assembly, Cell.of(task), task.bases[0])
    reached, force = np.zeros(count, bool), np.full(count, np.nan)
    for number in range(count):
        found = screen.postures(row, 0, number)
        reached[number] = found.closest is not None
        all_free = collision_test(scene.at(task.goals[number])) if scene else None
        if best := next(free_postures(found, assembly.dof, all_free), None):
            force[number] = best.values[Slot.force]
    return reached, np.where(force > BUILT_IN["force"].unlimited, np.inf, force)
