"""The report as one file."""

import os
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from modsearch.errors import expect
from modsearch.files.output import check_overwrite, write_file
from modsearch.metrics.ranking import make_ranking
from modsearch.report import heading, sections
from modsearch.report.arms import Gallery
from modsearch.report.cell import cell_data
from modsearch.report.listing import Listing
from modsearch.report.packing import script_json
from modsearch.report.payloads import Payloads
from modsearch.results.result import Result, SearchResult, Summary
from modsearch.tasks.task import Task

FORMAT = 1
MOST_BYTES = 15_000_000
# The page's own markup, scripts and sentences, each of which has a greatest length.
_RESERVED_BYTES = 1_000_000
_MOST_VIEWS, _FEWEST_VIEWS, _POSTURES = 50, 10, 300
_SCRIPTS = (
    "elements", "kinematics", "differences", "ranking", "front", "traces", "labels", "controls", "scene", "panel",
    "details", "viewer", "start",
)  # fmt: skip


def write_report(result: SearchResult, path: str | Path, *, run: str | Path | None = None) -> None:
    """Write a search as one HTML file of under 15 MB, which needs no network.

    Args:
        result: What `search` or `load_run` returned.
        path: The file. One that exists is replaced only if it is empty or ends in `.html` or `.htm`.
        run: The folder in which the search is stored. The page's commands then choose an arm by its rank there.
    """
    expect(result, SearchResult, "the first argument", "a SearchResult from search or load_run")
    check_overwrite(path, (".html", ".htm"))
    write_file(path, report_html(result, None if run is None else os.fspath(run)))


def report_html(search: SearchResult, run: str | None = None) -> str:
    """The page of a search."""
    return _page(search, run, searched=True)


def view_html(task: Task, arm: Result | None = None) -> str:
    """The page of a task that has not been searched, with one arm in it or none."""
    unsearched = SearchResult(task, make_ranking(task.rank_by, None), Summary(0), (), compared=(arm,) if arm else ())
    return _page(unsearched, None, searched=False)


def _page(search: SearchResult, run: str | None, *, searched: bool) -> str:
    from plotly.offline import get_plotlyjs

    plotly = get_plotlyjs()
    omissions: list[str] = []
    data = _data(search, run, MOST_BYTES - _RESERVED_BYTES - len(plotly.encode()), omissions)
    return Template(_asset("page.html")).substitute(
        title=heading.title(search),
        verdict=heading.verdict(search, searched),
        cautions=heading.cautions(search),
        ranking_title=sections.ranking_title(search),
        legend=sections.layouts_legend(search),
        plot_scope=sections.plot_scope(search),
        dropouts=sections.dropouts_card(search) if searched else "",
        basis=sections.basis(search, omissions, searched),
        data=script_json(data | {"searched": searched}),
        style=_asset("page.css"),
        plotly=plotly,
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
    )


def _data(search: SearchResult, run: str | None, room: int, omissions: list[str]) -> dict[str, Any]:
    """What the scripts draw. The arms' views get what the table and the cell leave of `room` bytes."""
    listing = Listing(search, run)
    views = min(max(_POSTURES // max(len(search.task.goals), 1), _FEWEST_VIEWS), _MOST_VIEWS)
    places = listing.worth_a_view(views)
    table = listing.data(places, omissions)
    payloads = Payloads(search.task, omissions)
    data = {
        "format": FORMAT,
        "table": table,
        "abridged": len(table["rows"]) < len(search.results) and len(search.results),
        "cell": cell_data(search.task, payloads, omissions),
        "payloads": payloads.meshes,
    }
    gallery = Gallery(search, payloads, room - len(script_json(data)))
    ranked = [(search.results[place], place) for place in places]
    unranked = [(arm, place) for place, (_, arm) in enumerate(listing.unranked, len(search.results))]
    for result, place in [*ranked[:1], *unranked, *ranked[1:]]:
        if not gallery.add(result, place):
            break
    if len(gallery.arms) < (count := len(search.results) + len(search.closest) + len(search.compared)):
        omissions.append(f"{len(gallery.arms)} of the {count:,} arms have a 3D view.")
    omissions += gallery.omissions
    arms = sorted(gallery.arms, key=lambda arm: arm["place"])
    return data | {"arms": arms, "modules": gallery.modules}


def _asset(name: str) -> str:
    return (files("modsearch.report") / "assets" / name).read_text(encoding="utf-8")
