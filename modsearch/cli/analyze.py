"""`modsearch analyze`."""

from typing import Annotated

import typer

from modsearch.cli import choice, listing, options

PlotOption = Annotated[
    str | None, typer.Option("--plot", metavar="FILE", help="Also draw it, as .png, .svg, .pdf or .jpg.")
]


def command(
    source: choice.SourceArgument,
    more: choice.MoreIds = None,
    rank: choice.RankOption = None,
    job: choice.JobOption = None,
    assembly: options.AssemblyOption = None,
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
    plot: PlotOption = None,
    json: options.JsonOption = False,
) -> None:
    """Show one arm's force, stiffness, kinematics and loads at each goal."""
    request = choice.Request.of(locals())
    from modsearch.analysis.analysis import analyze_result
    from modsearch.files.output import json_text
    from modsearch.plotting import plot_format

    if plot is not None:
        plot_format(plot)
    chosen = choice.choose(request)
    chosen.name_job()
    analysis = analyze_result(chosen.judged(), chosen.task)
    print(json_text(analysis.to_dict()) if json else analysis.to_text(), flush=True)
    if plot is not None:
        analysis.save_plot(plot)
