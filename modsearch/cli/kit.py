"""`modsearch kit`."""

from typing import Annotated

import typer

from modsearch.cli import listing, options


def command(
    tasks: Annotated[list[str], typer.Argument(metavar="TASK…", help="The jobs: task files, or built-in examples.")],
    own: options.OwnOption = None,
    db: options.DbOption = None,
    jobs: listing.JobsOption = -1,
    seed: listing.SeedOption = 0,
    time_limit: listing.TimeLimitOption = None,
    gap: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Stop once the kit is proven this near the cheapest: 0.05 is 5 %."),
    ] = None,
    out: listing.OutOption = None,
    dask: listing.DaskOption = None,
    report: listing.ReportOption = None,
    csv: Annotated[str | None, typer.Option(metavar="FILE", help="Also write the shopping list as CSV.")] = None,
    json: options.JsonOption = False,
    motion: options.MotionOption = None,
    collisions: options.CollisionsOption = None,
    use: options.UseOption = None,
    stock: options.StockOption = None,
    min_dof: options.MinDofOption = None,
    max_dof: options.MaxDofOption = None,
    min_links_between_joints: options.MinLinksBetweenJointsOption = None,
    max_links_between_joints: options.MaxLinksBetweenJointsOption = None,
    max_links_before_first_joint: options.MaxLinksBeforeFirstJointOption = None,
    max_links_after_last_joint: options.MaxLinksAfterLastJointOption = None,
    max_modules: options.MaxModulesOption = None,
) -> None:
    """Find the cheapest parts to buy so that an arm for each job can be built in turn."""
    narrowed = listing.space_flags(locals())
    from contextlib import nullcontext

    loaded = [
        options.task_from_options(task, db, motion=motion, collisions=collisions, own=own, **narrowed) for task in tasks
    ]
    listing.check_outputs(csv, report)
    from modsearch.engine.kit import find_kit
    from modsearch.engine.pools import dask_backend

    with dask_backend(dask) if dask else nullcontext():
        kit = find_kit(loaded, n_jobs=jobs, seed=seed, time_limit=time_limit, gap=gap, out=out, progress=True)
    listing.print_search(kit, json, csv, report, out)
