"""The report as one file."""

from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from modsearch.errors import expect
from modsearch.files.output import check_overwrite, write_file
from modsearch.report import sections
from modsearch.report.arms import Gallery
from modsearch.report.cell import cell_data
from modsearch.report.listing import Listing
from modsearch.report.packing import script_json
from modsearch.report.payloads import Payloads
from modsearch.results.result import Result, SearchResult

FORMAT = 1
MOST_BYTES = 15_000_000
# The page's own markup, scripts and sentences, each of which has a greatest length.
_RESERVED_BYTES = 1_000_000
_MOST_VIEWS, _FEWEST_VIEWS, _POSTURES = 50, 10, 300
_SCRIPTS = ("elements", "kinematics", "ranking", "front", "traces", "scene", "panel", "viewer", "start")


def write_report(result: SearchResult, path: str | Path) -> None:
    """Write a search as one HTML file of under 15 MB, which needs no network.

    Args:
        result: What `search` or `load_run` returned.
        path: The file. One that exists is replaced only if it is empty or ends in `.html` or `.htm`.
    """
    expect(result, SearchResult, "the first argument", "a SearchResult from search or load_run")
    check_overwrite(path, (".html", ".htm"))
    write_file(path, report_html(result))


def report_html(search: SearchResult) -> str:
    """The page."""
    from plotly.offline import get_plotlyjs

    plotly = get_plotlyjs()
    omissions: list[str] = []
    data = _data(search, MOST_BYTES - _RESERVED_BYTES - len(plotly.encode()), omissions)
    return Template(_asset("page.html")).substitute(
        title=sections.title(search),
        verdict=sections.verdict(search),
        cautions=sections.cautions(search),
        ranking_title=sections.ranking_title(search),
        plot_scope=sections.plot_scope(search),
        dropouts=sections.dropouts(search),
        basis=sections.basis(search, omissions),
        data=script_json(data),
        style=_asset("page.css"),
        plotly=plotly,
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
    )


def _data(search: SearchResult, room: int, omissions: list[str]) -> dict[str, Any]:
    """What the scripts draw. The arms' views get what the table and the cell leave of `room` bytes."""
    listing = Listing(search)
    views = min(max(_POSTURES // max(len(search.task.goals), 1), _FEWEST_VIEWS), _MOST_VIEWS)
    places = listing.worth_a_view(views)
    table = listing.data(places, omissions)
    payloads = Payloads(search.task, omissions)
    data = {
        "format": FORMAT,
        "table": table,
        "abridged": len(table["rows"]) < len(search.results) and len(search.results),
        "cell": cell_data(search.task, omissions),
        "payloads": payloads.meshes,
    }
    gallery = Gallery(search, payloads, room - len(script_json(data)))
    wanted: list[tuple[Result, int | None]] = [(search.results[place], place) for place in places]
    for result, place in wanted or [(arm, None) for arm in search.closest]:
        if not gallery.add(result, place):
            break
    if len(gallery.arms) < (count := len(search.results or search.closest)):
        omissions.append(f"{len(gallery.arms)} of the {count:,} arms have a 3D view.")
    omissions += gallery.omissions
    arms = sorted(gallery.arms, key=lambda arm: arm["place"] or 0)
    return data | {"arms": arms, "modules": gallery.modules}


def _asset(name: str) -> str:
    return (files("modsearch.report") / "assets" / name).read_text(encoding="utf-8")
