"""`modsearch list`."""

from typing import Annotated

import typer

from modsearch.cli import listing, options


def command(
    source: options.SourceArgument,
    db: options.DbOption = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=0, max=2**62, help="Stop after this many.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print each assembly as a JSON list.")] = False,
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
    """Print a space's assemblies, one per line."""
    space = options.space_from_arguments(source, db, **listing.space_flags(locals()))
    from itertools import islice
    from json import dumps

    for assembly in islice(space, limit):
        print(dumps(assembly.module_ids) if json else ",".join(assembly.module_ids))
