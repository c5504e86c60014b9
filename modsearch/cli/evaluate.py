"""`modsearch evaluate`."""

from modsearch.cli import listing, options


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
    json: options.JsonOption = False,
) -> None:
    """Judge one arm, and say why it fails."""
    loaded = options.task_from_options(task, db, base, motion=motion, collisions=collisions)
    arm = options.assembly_from_option(assembly, loaded, tool=tool, root=root, srdf=srdf)
    from modsearch.evaluation.single_arm import evaluate
    from modsearch.files.output import json_text

    result = evaluate(arm, loaded, rank_by=listing.metrics(rank_by), seed=seed)
    print(json_text(result.to_dict()) if json else result)
