"""`modsearch view`."""

import os
from typing import Annotated

import typer

from modsearch.cli import listing, options


def command(
    task: options.TaskArgument,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ] = "view.html",
    assembly: options.AssemblyOption = None,
    tool: options.ToolOption = None,
    root: options.RootOption = None,
    srdf: options.SrdfOption = None,
    db: options.DbOption = None,
    base: options.BaseOption = None,
    base_region: options.BaseRegionOption = False,
    seed: listing.SeedOption = 0,
    motion: options.MotionOption = None,
    collisions: options.CollisionsOption = None,
) -> None:
    """Draw a task's cell, goals and regions before any search, with one arm in it if given."""
    from dataclasses import replace

    from modsearch.errors import noted_warnings
    from modsearch.files.output import check_writable, write_file

    loaded = options.task_from_options(task, db, base, motion=motion, collisions=collisions, base_region=base_region)
    result = None
    check_writable(output, (".html", ".htm"))
    if assembly is not None:
        from modsearch.evaluation.single_arm import evaluate

        with noted_warnings() as noted:
            arm = options.assembly_from_option(assembly, loaded, tool=tool, root=root, srdf=srdf)
            result = evaluate(arm, loaded, seed=seed)
        loaded, result = loaded.warned(noted), replace(result, name=assembly if os.path.isfile(assembly) else None)
    from modsearch.report.page import view_html

    write_file(output, view_html(loaded, result))
    print(f"wrote {output}")
