"""`modsearch export`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from modsearch.cli.options import AssemblyOption, BaseOption, DbOption, RootOption, SrdfOption, TaskArgument, ToolOption


def command(
    source: TaskArgument,
    assembly: AssemblyOption,
    output: Annotated[
        list[Path],
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="By suffix: .urdf, .xml (MJCF), .hrdf, .json (CoBRA) or .csv (parts list). May be repeated.",
        ),
    ],
    tool: ToolOption = None,
    root: RootOption = None,
    srdf: SrdfOption = None,
    db: DbOption = None,
    base: BaseOption = None,
) -> None:
    """Write one arm for a simulator or a controller, or list its parts."""
    from modsearch.cli.options import assembly_from_option, task_from_options
    from modsearch.errors import ModsearchError, warn
    from modsearch.formats.export import export_assembly

    task = task_from_options(source, db, base)
    arm = task.adjust(assembly_from_option(assembly, task, tool=tool, root=root, srdf=srdf))
    for path in output:
        for read in (source, db, assembly, srdf):
            if read and os.path.exists(read) and os.path.exists(path) and os.path.samefile(read, path):
                raise ModsearchError(f"{path}: is an input of this command; export to another file")
    for path in output:
        if path.suffix.lower() == ".json" and len(task.bases) > 1:
            warn(f"{path} gets the first of the task's {len(task.bases)} bases; choose another with --base")
        _, *meshes = export_assembly(arm, path, base=task.bases[0])
        print(f"wrote {path}" + (f", with {len(meshes)} mesh file(s) in {meshes[0].parent}" if meshes else ""))
