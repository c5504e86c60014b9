"""`modsearch show`."""

from typing import Annotated

import typer

from modsearch.cli import listing, options


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A folder that `search --out` or `kit --out` wrote.")],
    rank_by: listing.RankByOption = None,
    pareto: listing.ParetoOption = None,
    top: listing.TopOption = None,
    distinct: listing.DistinctOption = None,
    csv: listing.CsvOption = None,
    json: options.JsonOption = False,
) -> None:
    """Print or re-rank a stored run, finished or not."""
    listing.check_outputs(csv)
    listing.print_search(listing.stored_result(run, rank_by, pareto, top, distinct), json, csv)
