"""`modsearch search`."""

from typing import Annotated, Any

import typer

from modsearch.cli import listing, options


def command(
    tasks: Annotated[
        list[str],
        typer.Argument(
            metavar="TASK…", help="A task file, native or CoBRA's, or a built-in example; or several for one arm."
        ),
    ],
    db: options.DbOption = None,
    base: options.BaseOption = None,
    base_region: options.BaseRegionOption = False,
    rank_by: listing.RankByOption = None,
    pareto: listing.ParetoOption = None,
    top: listing.TopOption = "10",
    distinct: listing.DistinctOption = None,
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Give every assembly a verdict.")] = False,
    jobs: listing.JobsOption = -1,
    seed: listing.SeedOption = 0,
    time_limit: listing.TimeLimitOption = None,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="Return the best so far after this many assemblies.")
    ] = None,
    gap: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Stop once the first arm is proven this near the best: 0.02 is 2 %."),
    ] = None,
    start_from: Annotated[
        list[str] | None, typer.Option(metavar="IDS", help="Try this arm, and its neighbours, first. May be repeated.")
    ] = None,
    out: listing.OutOption = None,
    dask: listing.DaskOption = None,
    compare: listing.CompareOption = None,
    tool: options.ToolOption = None,
    root: options.RootOption = None,
    srdf: options.SrdfOption = None,
    report: listing.ReportOption = None,
    csv: listing.CsvOption = None,
    json: options.JsonOption = False,
    plain: Annotated[bool, typer.Option("--plain", help="Take the slow reference path through Pinocchio.")] = False,
    motion: options.MotionOption = None,
    collisions: options.CollisionsOption = None,
    use: options.UseOption = None,
    stock: options.StockOption = None,
    own: options.OwnOption = None,
    min_dof: options.MinDofOption = None,
    max_dof: options.MaxDofOption = None,
    min_links_between_joints: options.MinLinksBetweenJointsOption = None,
    max_links_between_joints: options.MaxLinksBetweenJointsOption = None,
    max_links_before_first_joint: options.MaxLinksBeforeFirstJointOption = None,
    max_links_after_last_joint: options.MaxLinksAfterLastJointOption = None,
    max_modules: options.MaxModulesOption = None,
) -> None:
    """Rank the arms that can do a task, or each of several."""
    narrowed = listing.space_flags(locals())
    from contextlib import nullcontext

    flags: dict[str, Any] = {"motion": motion, "collisions": collisions, "base_region": base_region, "own": own}
    loaded = options.task_from_options(tasks[0], db, base, **flags, **narrowed)
    others = [options.task_from_options(task, db, base, **flags) for task in tasks[1:]]
    listing.check_outputs(csv, report)
    loaded, compared = listing.compared_arms(compare, loaded, tool=tool, root=root, srdf=srdf)
    from modsearch.engine.pools import dask_backend
    from modsearch.engine.search import search

    with dask_backend(dask) if dask else nullcontext():
        result = search(
            [loaded, *others],
            rank_by=listing.metrics(rank_by),
            pareto=listing.metrics(pareto),
            top=listing.top_count(top),
            distinct=distinct,
            exhaustive=exhaustive,
            n_jobs=jobs,
            seed=seed,
            time_limit=time_limit,
            budget=budget,
            gap=gap,
            start_from=[ids.split(",") for ids in start_from] if start_from else None,
            out=out,
            compare=compared,
            plain=plain,
            progress=True,
        )
    listing.print_search(result, json, csv, report, out)
