"""Writing a result to files."""

import re
from pathlib import Path

from modsearch.errors import ModsearchError, expect
from modsearch.exporting.scene import stage
from modsearch.exporting.trajectory import trajectory_csv
from modsearch.files.output import check_overwrite, write_file
from modsearch.formats.export import SCENE_FORMATS, write_assembly, write_package
from modsearch.results.result import Result
from modsearch.tasks.task import Task

STEP = 0.001  # s


def export_scene(result: Result, task: Task, path: str | Path) -> list[Path]:
    """Write an arm in its cell, with its base pose, the payload, the obstacles and its posture at each goal.

    Args:
        result: From a search of `task`, or from `evaluate`.
        task: The task; of several, the job to show.
        path: Ends in `.xml` (MJCF with position servos), `.urdf` or `.srdf`. Without a suffix, it is the folder of
            a ROS 2 package.

    Returns:
        The files written.
    """
    result = _in_task(result, task)
    path = Path(path)
    if not path.suffix:
        return write_package(result.assembly, path, stage(result, task))
    if path.suffix.lower() not in SCENE_FORMATS:
        raise ModsearchError(f"{path}: a scene is written as {', '.join(SCENE_FORMATS)}, or to a folder for ROS 2")
    return write_assembly(result.assembly, path, staging=stage(result, task))


def export_trajectory(result: Result, task: Task, path: str | Path, *, step: float = STEP) -> None:
    """Write an arm's motion as CSV: times, postures, speeds, accelerations, torques and the payload's mass.

    Args:
        result: From a search of `task` with `motion`, or from `evaluate`.
        task: The task.
        path: The file.
        step: The time between two rows, in s.
    """
    result = _in_task(result, task)
    check_overwrite(path, (".csv",))
    write_file(path, trajectory_text(result, task, step))


def trajectory_text(result: Result, task: Task, step: float) -> str:
    """That file's content."""
    if result.trajectory is None or not result.assembly.dof:
        cause = result.reason or ("its task does not ask for `motion`" if result.assembly.dof else "it has no joint")
        raise ModsearchError(f"the arm has no trajectory: {cause}")
    return trajectory_csv(result, result.trajectory, task, step)


def _in_task(result: Result, task: Task) -> Result:
    expect(result, Result, "the first argument", "a Result, such as found.results[0]")
    expect(task, Task, "the task", "a Task from load_task or make_task")
    if result.jobs:
        named = [job for job in result.jobs if re.fullmatch(rf"{re.escape(task.name)}( \d+)?", str(job.name))]
        if len(named) != 1:
            raise ModsearchError(f"the result is for several jobs; give the one of its `jobs` that is '{task.name}'")
        (result,) = named
    if [goal.name for goal in result.goals] != [goal.name for goal in task.goals]:
        raise ModsearchError(f"the result does not belong to the task '{task.name}', whose goals are others")
    return result
