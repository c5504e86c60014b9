"""`modsearch evaluate`."""

from modsearch.cli import choice, listing, options


def command(
    source: choice.SourceArgument,
    more: choice.MoreIds = None,
    rank: choice.RankOption = None,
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
    json: options.JsonOption = False,
) -> None:
    """Judge one arm, and say why it fails."""
    result = choice.choose(choice.Request.of(locals())).judged()
    from modsearch.files.output import json_text

    print(json_text(result.to_dict()) if json else result)
