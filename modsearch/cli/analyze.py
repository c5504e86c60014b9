"""`modsearch analyze`."""

from typing import Annotated

import typer

from modsearch.cli import listing, options

PlotOption = Annotated[
    str | None, typer.Option("--plot", metavar="FILE", help="Also draw it, as .png, .svg, .pdf or .jpg.")
]


def command(
    task: options.TaskArgument,
    assembly: options.AssemblyOption,
    tool: options.ToolOption = None,
    root: options.RootOption = None,
    srdf: options.SrdfOption = None,
    db: options.DbOption = None,
    base: options.BaseOption = None,
    rank_by: listing.RankByOption = None,
    seed: listing.SeedOption = 0,
    motion: options.MotionOption = None,
    collisions: options.CollisionsOption = None,
    plot: PlotOption = None,
    json: options.JsonOption = False,
) -> None:
    """Show one arm's force, stiffness, kinematics and loads at each goal."""
    from modsearch.analysis.analysis import analyze
    from modsearch.files.output import json_text
    from modsearch.plotting import plot_format

    if plot is not None:
        plot_format(plot)
    loaded = options.task_from_options(task, db, base, motion=motion, collisions=collisions)
    arm = options.assembly_from_option(assembly, loaded, tool=tool, root=root, srdf=srdf)
    analysis = analyze(arm, loaded, rank_by=listing.metrics(rank_by), seed=seed)
    print(json_text(analysis.to_dict()) if json else analysis.to_text(), flush=True)
    if plot is not None:
        analysis.save_plot(plot)
