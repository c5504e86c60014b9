"""`modsearch count`."""

from modsearch.cli import listing, options


def command(
    source: options.SourceArgument,
    db: options.DbOption = None,
    json: options.JsonOption = False,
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
    """Print the exact number of assemblies in a space."""
    size = options.space_from_arguments(source, db, **listing.space_flags(locals())).size
    print(f'{{"format": 1, "space_size": {size}}}' if json else size)
