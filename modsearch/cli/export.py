"""`modsearch export`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from modsearch.cli import choice, listing, options
from modsearch.errors import ModsearchError, warn

OutputOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="By suffix: .urdf, .srdf, .xml (MJCF), .hrdf, .json (CoBRA), .csv (modules), .txt (order). Repeatable.",
    ),
]
OrderOption = Annotated[
    Path | None, typer.Option("--order", metavar="FILE", help="The list to order from, by part: .csv or .txt.")
]
SceneOption = Annotated[
    bool, typer.Option("--scene", help="Add the base pose, the payload, the obstacles and a keyframe for each goal.")
]
TrajectoryOption = Annotated[
    Path | None, typer.Option("--trajectory", metavar="FILE", help="The motion as CSV; planned now if there is none.")
]
StepOption = Annotated[float, typer.Option("--step", metavar="S", help="The time between the trajectory's rows.")]
Ros2Option = Annotated[Path | None, typer.Option("--ros2", metavar="FOLDER", help="A ROS 2 description package.")]


def command(
    source: choice.SourceArgument,
    more: choice.MoreIds = None,
    rank: choice.RankOption = None,
    job: choice.JobOption = None,
    assembly: options.AssemblyOption = None,
    output: OutputOption = None,
    scene: SceneOption = False,
    trajectory: TrajectoryOption = None,
    step: StepOption = 0.001,
    ros2: Ros2Option = None,
    order: OrderOption = None,
    task: choice.TaskOption = None,
    tool: options.ToolOption = None,
    root: options.RootOption = None,
    srdf: options.SrdfOption = None,
    db: options.DbOption = None,
    base: options.BaseOption = None,
    base_region: options.BaseRegionOption = False,
    rank_by: listing.RankByOption = None,
    pareto: choice.ParetoOption = None,
    seed: choice.SeedOption = None,
    motion: options.MotionOption = None,
    collisions: options.CollisionsOption = None,
) -> None:
    """Write one arm for a simulator, a controller or an order. With no file named, print the order.

    For a kit, the order is its shopping list, unless --job names one of its arms.
    """
    chosen = choice.choose(choice.Request.of(locals()))
    from modsearch.files.output import write_file
    from modsearch.formats.export import SCENE_FORMATS, format_suffix, write_assembly, write_order, write_package
    from modsearch.formats.order import order_csv, order_text
    from modsearch.results.kit_text import shopping_text
    from modsearch.results.poses import pose_text

    outputs = {path: format_suffix(path) for path in output or ()}
    _check_files([*outputs, *filter(None, (trajectory, order, ros2))], [source, db, assembly, srdf, *chosen.task.files])
    if scene and not (ros2 or {*outputs.values()} & {*SCENE_FORMATS}):
        raise ModsearchError("--scene needs a model to add to, such as -o scene.xml, or --ros2")
    if trajectory and trajectory.suffix.lower() != ".csv":
        raise ModsearchError(f"{trajectory}: a trajectory is written as .csv")
    if trajectory and motion is False:
        raise ModsearchError("--trajectory needs the motion that --no-motion turns off")
    # Only a kit's arms differ by job; one arm for all differs only in its cell.
    if scene or trajectory or ".json" in outputs.values() or (chosen.kit and (outputs or ros2)):
        chosen.name_job()
    arm, bases, staging = chosen.task.adjust(chosen.assembly), chosen.task.bases, None
    if scene or trajectory:
        from modsearch.exporting.files import trajectory_text
        from modsearch.exporting.scene import stage

        if trajectory and not chosen.task.motion:
            chosen = chosen.with_motion()
            if not scene:
                warn("the motion is planned only now, and may take other postures; --scene here gives a scene to fit")
        result = chosen.posed()
        bases, staging = (result.base,), stage(result, chosen.task) if scene else None
        if trajectory:
            write_file(trajectory, trajectory_text(result, chosen.task, step))
            print(f"wrote {trajectory}")
    elif chosen.task.base_regions and ".json" in outputs.values():
        result = chosen.judged()
        bases = (result.base,)
        if not result.feasible:
            warn(f"no place in the base's region was found from which the arm can do the task: {result.reason}")
    if chosen.task.base_regions and (scene or trajectory or ".json" in outputs.values()):
        print(f"the base stands at {pose_text(bases[0])}")
    for path, suffix in outputs.items():
        if suffix == ".json" and len(bases) > 1:
            warn(f"{path} gets the first of the task's {len(bases)} bases; choose another with --base")
        _, *meshes = write_assembly(arm, path, base=bases[0], staging=staging)
        print(f"wrote {path}" + (f", with {len(meshes)} mesh file(s) in {meshes[0].parent}" if meshes else ""))
    if ros2:
        print(f"wrote {ros2}, with {len(write_package(arm, ros2, staging))} files")
    sheet, csv = (f"{shopping_text(kit)}\n", kit.to_csv()) if (kit := chosen.kit) else (order_text(arm), order_csv(arm))
    if order:
        write_order(order, sheet, csv)
        print(f"wrote {order}")
    if not (outputs or trajectory or ros2 or order):
        print(sheet, end="")


def _check_files(written: list[Path], read: list[str | None]) -> None:
    places = [os.path.realpath(path) for path in written]
    for path, place in zip(written, places, strict=True):
        if any(
            name and os.path.exists(name) and os.path.exists(path) and os.path.samefile(name, path) for name in read
        ):
            raise ModsearchError(f"{path}: is an input of this command; export to another file")
        if places.count(place) > 1:
            raise ModsearchError(f"{path}: is named for two outputs")
