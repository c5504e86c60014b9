"""Reading a CoBRA task unchanged. What cannot be honoured is an error that names it."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.files.document import Document
from modsearch.files.text import resolve_path
from modsearch.formats.cobra.goal_reader import read_cobra_goals
from modsearch.formats.cobra.pose_reader import Frames
from modsearch.formats.cobra.task_placement import placement_in
from modsearch.formats.cobra.task_records import CobraTaskRecord
from modsearch.formats.native.base_records import refuse_buried_regions
from modsearch.formats.native.shape_records import MeshFiles, read_shapes
from modsearch.geometry.mesh_doubts import OBSTACLE_SIZES
from modsearch.robot.database import Database
from modsearch.tasks.targets import Target
from modsearch.tasks.task import Obstacle, Task

# m or rad. A base at the edge of its tolerance has been printed and read back.
_ROUNDING = 1e-9


def read_cobra_task(
    document: Document, database: Database | None, bases: Sequence[Array] = (), *, base_region: bool = False
) -> Task:
    """The task, mounted at its nominal base placement, or at one of `bases` (4, 4) if there are any.

    With `base_region`, it is mounted anywhere in a region inside the placement's tolerance.
    """
    record = document.parse(CobraTaskRecord)
    if record.objects:
        raise document.error(("objects",), "objects to be handled cannot be honoured; a task has only obstacles")
    with document.at("frames"):
        frames = Frames(record.frames)
    for place, constraint in enumerate(record.constraints):
        if constraint.type == "endEffector" and constraint.pose and constraint.pose.tolerance:
            cause = "an endEffector pose for the whole motion cannot be honoured; only a goal may have one"
            raise document.error(("constraints", place, "pose"), cause)
    goals, stops = read_cobra_goals(document, record, frames)
    everywhere = [*record.constraints, *(c for goal in record.goals for c in goal.constraints)]
    placements = _placements(document, record, frames)
    task = Task(
        goals=goals,
        name=record.header.taskName or record.header.ID,
        database=database,
        gravity=np.array(record.header.gravity),
        obstacles=_obstacles(document, record),
        margin=max((constraint.safety_margin for constraint in everywhere), default=0.0),
        motion=True,
        stops=stops,
        max_tool_speed=min((constraint.v_max for constraint in record.constraints), default=math.inf),
        max_tool_turn_rate=min((constraint.o_max for constraint in record.constraints), default=math.inf),
    )
    if base_region:
        return _in_region(document, task, placements)
    return task.mounted_at(_bases(document, placements, bases))


def _placements(document: Document, record: CobraTaskRecord, frames: Frames) -> dict[int, Target]:
    """By their places among the constraints."""
    placements = {}
    for place, constraint in enumerate(record.constraints):
        if constraint.type == "basePlacement" and constraint.pose:
            with document.at("constraints", place, "pose"):
                placements[place] = Target(frames.nominal(constraint.pose), frames.tolerances(constraint.pose))
    return placements


def _in_region(document: Document, task: Task, placements: dict[int, Target]) -> Task:
    if not placements:
        raise document.error(("constraints",), "there is no basePlacement whose tolerance could be the base's region")
    (place, first), *others = placements.items()
    for later, target in others:
        if not np.allclose(target.pose, first.pose, rtol=0, atol=1e-12):
            raise document.error(("constraints", later), "basePlacements about two poses cannot make one region")
    location = ("constraints", place, "pose")
    with document.at(*location):
        found = placement_in(Target(first.pose, tuple(t for each in placements.values() for t in each.tolerances)))
    if found.unused:
        document.warn(
            location, f"the region is less than the tolerance: the base does not {'; nor '.join(found.unused)}"
        )
    task = replace(task, bases=(found.centre,), base_regions=(found.region,) if found.region else ())
    refuse_buried_regions(document, task, [location])
    return task


def _bases(document: Document, placements: dict[int, Target], given: Sequence[Array]) -> tuple[Array, ...]:
    bases = tuple(given) or (next((target.pose for target in placements.values()), np.eye(4)),)
    for place, placement in placements.items():
        for base in bases:
            if broken := [each.projection for each in placement.tolerances if each.excess(base) > _ROUNDING]:
                where = ", ".join(f"{x:g}" for x in base[:3, 3])
                cause = f"the base at {where} is outside the basePlacement's tolerance on {', '.join(broken)}"
                if not len(given):
                    raise document.error(("constraints", place), f"{cause}; choose one inside it with --base")
                document.warn(("constraints", place), cause)
    return bases


def _obstacles(document: Document, record: CobraTaskRecord) -> tuple[Obstacle, ...]:
    on_task = [c.safety_margin for c in record.constraints if c.type == "collisionFree"]
    on_goals = [c.safety_margin for goal in record.goals for c in goal.constraints if c.type == "collisionFree"]
    if record.obstacles and not on_task and not on_goals:
        cause = "the task has no collisionFree constraint, so its obstacles are drawn but not avoided"
        document.warn(("obstacles",), cause)
    elif record.obstacles and max(on_goals, default=-1) > max(on_task, default=-1):
        document.warn(("goals",), "a goal's collisionFree constraint is applied to the whole task")
    meshes = MeshFiles(_mesh_folder(document, record))
    obstacles = []
    for number, obstacle in enumerate(record.obstacles):
        shapes = read_shapes(
            document, ("obstacles", number, "collision"), obstacle.collision, meshes, sizes=OBSTACLE_SIZES
        )
        visuals = read_shapes(document, ("obstacles", number, "visual"), obstacle.visual, meshes, visual=True)
        if len(visuals) < len(obstacle.visual):
            visuals = ()
        name = obstacle.name or obstacle.ID
        avoided = on_task or on_goals
        obstacles.append(Obstacle(name, shapes, visuals) if avoided else Obstacle(name, (), visuals or shapes))
    return tuple(obstacles)


def _mesh_folder(document: Document, record: CobraTaskRecord) -> Path:
    """The file's path without `<ID>.json`; if it was moved, the nearest folder that has its meshes."""
    folders = [document.folder.resolve(), *document.folder.resolve().parents]
    depth = record.header.ID.replace("\\", "/").strip("/").count("/")
    candidates = [*folders[depth : depth + 1], document.folder, *folders[1:3]]
    geometries = [geometry for obstacle in record.obstacles for geometry in obstacle.collision + obstacle.visual]
    files = {g.parameters.file for g in geometries if g.type == "mesh" and g.parameters}
    return max(candidates, key=lambda folder: sum(_is_file(folder, file) for file in files))


def _is_file(folder: Path, file: str) -> bool:
    return os.path.isfile(resolve_path(folder, file.removeprefix("package://")))
