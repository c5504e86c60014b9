"""`modsearch report`."""

from typing import Annotated

import typer

from modsearch.cli import listing


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", help="The folder of a search or a kit stored with --out.")],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ] = "report.html",
    rank_by: listing.RankByOption = None,
    pareto: listing.ParetoOption = None,
    top: listing.TopOption = None,
    distinct: listing.DistinctOption = None,
) -> None:
    """Write a stored run as one HTML page that works offline."""
    listing.check_outputs(None, output)
    result = listing.stored_result(run, rank_by, pareto, top, distinct)
    from modsearch.report.page import write_report

    # `export` counts ranks by layout only as the run does.
    write_report(result, output, run=run if distinct is None else None)
    print(f"wrote {output}")
