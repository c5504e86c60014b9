"""The report as one file."""

import math
import os
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from modsearch.errors import expect
from modsearch.files.output import check_overwrite, write_file
from modsearch.metrics.ranking import make_ranking
from modsearch.report import heading, kit, sections
from modsearch.report.arms import Gallery
from modsearch.report.cell import cell_data
from modsearch.report.listing import Listing
from modsearch.report.packing import clipped, script_json
from modsearch.report.payloads import Payloads
from modsearch.results import kit_text
from modsearch.results.jobs import search_in_job
from modsearch.results.kit import Kit
from modsearch.results.result import Result, SearchResult, Summary
from modsearch.results.tables import search_title, summary_lines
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


def write_report(result: SearchResult | Kit, path: str | Path, *, run: str | Path | None = None) -> None:
    """Write a search or a kit as one HTML file of under 15 MB, which needs no network.

    Args:
        result: What `search`, `load_run`, `find_kit` or `load_kit` returned.
        path: The file. One that exists is replaced only if it is empty or ends in `.html` or `.htm`.
        run: The folder in which the search is stored. The page's commands then choose an arm by its rank there.
    """
    if not isinstance(result, Kit):
        expect(result, SearchResult, "the first argument", "a SearchResult from search or load_run, or a Kit")
    check_overwrite(path, (".html", ".htm"))
    folder = None if run is None else os.fspath(run)
    write_file(path, _kit_html(result) if isinstance(result, Kit) else report_html(result, folder))


class _Top(NamedTuple):
    """The words at the top of a page, as `heading` takes them, and any `cards` that come first."""

    title: str
    badges: list[heading.Badge]
    summary: str | None
    cautions: list[str]
    cards: str = ""


def report_html(search: SearchResult, run: str | None = None) -> str:
    """The page of a search."""
    top = _Top(
        search_title(search), heading.search_badges(search), " ".join(summary_lines(search)), search.caution_lines
    )
    jobs = [search_in_job(search, job) for job in range(len(search.tasks))] if search.others else [search]
    return _page(top, search, jobs, run, searched=True)


def view_html(task: Task, arm: Result | None = None) -> str:
    """The page of a task that has not been searched, with one arm in it or none."""
    unsearched = SearchResult(task, make_ranking(task.rank_by, None), Summary(0), (), compared=(arm,) if arm else ())
    top = _Top(task.name, [heading.arm_badge(arm)] if arm else [], None, [])
    return _page(top, unsearched, [unsearched], None, searched=False)


def _kit_html(found: Kit) -> str:
    summary = " ".join(kit_text.verdict_lines(found))
    top = _Top(kit_text.title(found), kit.badges(found), summary, kit_text.kit_cautions(found), kit.kit_cards(found))
    return _page(top, kit.overview(found), kit.views(found), None, searched=False)


def _page(top: _Top, search: SearchResult, jobs: list[SearchResult], run: str | None, *, searched: bool) -> str:
    """`jobs` has the arms of `search` in each of its tasks."""
    from plotly.offline import get_plotlyjs

    plotly = get_plotlyjs()
    omissions: list[str] = []
    room = MOST_BYTES - _RESERVED_BYTES - len(plotly.encode()) - len(top.cards.encode())
    data = _data(jobs[0], run, None, room, omissions) if len(jobs) == 1 else _data_by_job(jobs, run, room, omissions)
    return Template(_asset("page.html")).substitute(
        title=heading.title(top.title),
        verdict=heading.verdict(search, top.badges, top.summary, top.cautions),
        cards=top.cards + heading.cautions(search, top.cautions),
        ranking_title=sections.ranking_title(search),
        legend=sections.layouts_legend(search),
        plot_scope=sections.plot_scope(search),
        dropouts=sections.dropouts_card(search) if searched else "",
        basis=sections.basis(search, dict.fromkeys(omissions), searched),
        data=script_json(data | {"searched": searched}),
        style=_asset("page.css"),
        plotly=plotly,
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
    )


def _data_by_job(jobs: list[SearchResult], run: str | None, room: int, omissions: list[str]) -> dict[str, Any]:
    """The scripts draw one job at a time. Each gets an even share of the `room` that is left."""
    shown: list[dict[str, Any]] = []
    for number, job in enumerate(jobs):
        data = _data(job, run, number, room // (len(jobs) - number), omissions) | {"name": clipped(job.task.name)}
        if (room := room - len(script_json(data))) < 0 and shown:
            omissions.append(f"The first {len(shown)} of the {len(jobs)} jobs have a 3D view.")
            break
        shown.append(data)
    return {"format": FORMAT, "jobs": shown}


def _data(search: SearchResult, run: str | None, job: int | None, room: int, omissions: list[str]) -> dict[str, Any]:
    """What the scripts draw, for the only task or one `job`. Views get what the table and the cell leave of `room`."""
    listing = Listing(search, run, job)
    views = min(max(_POSTURES // max(len(search.task.goals), 1), _FEWEST_VIEWS), _MOST_VIEWS)
    places = listing.worth_a_view(views)
    table = listing.data(places, omissions, math.inf if job is None else room / 3)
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
