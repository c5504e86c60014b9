"""`modsearch evaluate`."""

import os
from itertools import takewhile

from modsearch.cli import choice, listing, options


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
    json: options.JsonOption = False,
) -> None:
    """Judge one arm, in a task or in several, and say why it fails."""
    further = list(takewhile(_is_task, more or ())) if assembly is not None else []
    request = choice.Request.of(locals() | {"more": (more or [])[len(further) :]})
    chosen = choice.choose(request)
    chosen.name_job()
    if further:
        from modsearch.evaluation.single_arm import evaluate

        tasks = [chosen.task, *(request.read_task(name, db) for name in further)]
        result = evaluate(chosen.assembly, tasks, rank_by=chosen.rank_by, seed=chosen.seed)
    else:
        result = chosen.judged()
    from modsearch.files.output import json_text

    print(json_text(result.to_dict()) if json else result)


def _is_task(word: str) -> bool:
    """The other words that can follow the first task are ids, pasted after --assembly."""
    from modsearch.formats.load_task import example_tasks

    return os.path.isfile(word) or word.lower() in example_tasks()
