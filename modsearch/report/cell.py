"""What every arm's view shares: the obstacles, the goals and the bases."""

from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.geometry.mesh import Piece
from modsearch.geometry.poses import make_pose
from modsearch.geometry.shapes import Shape
from modsearch.geometry.triangles import triangles
from modsearch.report.goals import goal_facts, is_oriented
from modsearch.report.meshes import FEWEST_TRIANGLES, joined, mesh_data, shares, simplified, surface
from modsearch.report.packing import clipped, packed, spread
from modsearch.report.payloads import Payloads
from modsearch.tasks.task import Task

MOST_TRIANGLES, MOST_OBSTACLES = 24_000, 500
MOST_GOALS, MOST_PATH_POINTS, MOST_BASES = 200, 5_000, 200
# m. A flat region would be lost in the table that it lies on, and a line would not show.
_THINNEST = 0.004


def cell_data(task: Task, payloads: Payloads, omissions: list[str]) -> dict[str, Any]:
    """The obstacles as one mesh, and the goals' positions and all regions. What is left out is added to `omissions`."""
    goals = [task.goals[number] for number in spread(len(task.goals), MOST_GOALS)]
    if len(goals) < len(task.goals):
        omissions.append(f"The views mark {len(goals)} of the {len(task.goals):,} goals.")
    wanted = [len(goal.targets) for goal in goals]
    counts = shares(wanted, MOST_PATH_POINTS)
    if counts != wanted:
        omissions.append(f"The goals' paths are drawn through {sum(counts):,} of their {sum(wanted):,} poses.")
    marks = [
        {
            "name": clipped(goal.name),
            "at": goal.targets[goal.core.start].pose[:3, 3].round(6),
            "pose": goal.targets[goal.core.start].pose[:3].ravel().round(6),
            "oriented": is_oriented(goal),
            "payload": payloads.number(goal.payload.shapes),
            "facts": goal_facts(goal),
            "points": packed(np.array([goal.targets[k].pose[:3, 3] for k in spread(len(goal.targets), count)])),
        }
        for goal, count in zip(goals, counts, strict=True)
    ]
    obstacles = _obstacles(task, omissions)
    regions = [(goal.region, goal.targets[goal.core.start].pose) for goal in goals]
    bases = spread(len(task.bases), MOST_BASES)
    stands = [(each.region, task.bases[k]) for k in bases if (each := task.region_of(k))]
    return {
        "goals": marks,
        "bases": [task.bases[k][:3].ravel().round(6) for k in bases],
        "regions": mesh_data(joined([_region(region, pose) for region, pose in regions if region and region.size])),
        "placesBase": bool(task.base_regions),
        "baseRegions": mesh_data(joined([_region(region, pose, _THINNEST) for region, pose in stands if region.size])),
        "obstacles": [{"name": name, "vertices": len(mesh.vertices)} for name, mesh in obstacles],
        "mesh": mesh_data(joined([mesh for _, mesh in obstacles])),
    }


def _region(region: Any, centre: Array, thinnest: float = 0.0) -> Piece:
    pose = make_pose(centre[:3, 3], region.rotation)
    return Piece(*triangles(Shape(region.kind, tuple(max(size, thinnest) for size in region.size), pose), sides=16))


def _obstacles(task: Task, omissions: list[str]) -> list[tuple[str, Piece]]:
    found, unread = [], 0
    for obstacle in task.obstacles:
        try:
            found.append((clipped(obstacle.name), surface(obstacle.shapes or obstacle.visuals)))
        except ModsearchError:  # a search without collisions never opened the file
            unread += 1
    if unread:
        omissions.append(f"Obstacles whose mesh could not be read are not drawn: {unread:,}.")
    if bare := sum(not len(mesh.faces) for _, mesh in found):
        omissions.append(f"Obstacles without shapes are not drawn: {bare:,}.")
    found = [(name, mesh) for name, mesh in found if len(mesh.faces)]
    if len(found) > MOST_OBSTACLES:
        omissions.append(f"Of {len(found):,} obstacles, the {MOST_OBSTACLES} nearest to the base are drawn.")
        found = sorted(found, key=lambda item: _distance(item[1], task))[:MOST_OBSTACLES]
    wanted = [len(mesh.faces) for _, mesh in found]
    allowed = shares(wanted, MOST_TRIANGLES)
    drawn = [
        (name, simplified(mesh, max(most, FEWEST_TRIANGLES))) for (name, mesh), most in zip(found, allowed, strict=True)
    ]
    if allowed != wanted:
        left = sum(len(mesh.faces) for _, mesh in drawn)
        omissions.append(f"The obstacles are drawn with {left:,} of their {sum(wanted):,} triangles.")
    return drawn


def _distance(mesh: Piece, task: Task) -> float:
    """From the first base to the box about a mesh."""
    base = task.bases[0][:3, 3]
    return float(np.linalg.norm(base - np.clip(base, mesh.vertices.min(axis=0), mesh.vertices.max(axis=0))))
