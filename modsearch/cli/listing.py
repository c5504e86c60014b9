"""The options that choose and print results."""

import os
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

import typer

from modsearch.cli import options
from modsearch.errors import ModsearchError, noted_warnings
from modsearch.space.options import Rules

if TYPE_CHECKING:
    from modsearch.results.kit import Kit
    from modsearch.results.result import SearchResult
    from modsearch.robot.assembly import Assembly
    from modsearch.tasks.task import Task

RankByOption = Annotated[
    str | None,
    typer.Option(
        "--rank-by",
        metavar="METRIC,…",
        help="mass, cost, dof, force, stiffness, cycle_time, …, or [max:]file.py:function. Later ones break ties.",
    ),
]
ParetoOption = Annotated[
    str | None, typer.Option("--pareto", metavar="METRIC,…", help="List the whole Pareto front of these metrics.")
]
TopOption = Annotated[str | None, typer.Option("--top", metavar="N|all", help="How many arms to list.")]
DistinctOption = Annotated[
    str | None, typer.Option("--distinct", metavar="layout|none", help="List only the best arm of each layout.")
]
SeedOption = Annotated[int, typer.Option("--seed", metavar="N", help="The seed of the random starts.")]
CompareOption = Annotated[
    list[str] | None,
    typer.Option(metavar="A", help="Score this arm too, given as for --assembly, beside the ranking. May be repeated."),
]
JobsOption = Annotated[int, typer.Option("--jobs", metavar="N", help="Workers; -1 for every core, once that pays.")]
TimeLimitOption = Annotated[
    float | None, typer.Option("--time-limit", metavar="S", help="Return the best so far after this many seconds.")
]
OutOption = Annotated[
    str | None, typer.Option("--out", metavar="RUN", help="Store the run in this folder; the same command resumes it.")
]
DaskOption = Annotated[str | None, typer.Option("--dask", metavar="ADDRESS", help="Work on this Dask scheduler.")]
ReportOption = Annotated[str | None, typer.Option("--report", metavar="FILE", help="Also write the HTML report.")]
CsvOption = Annotated[str | None, typer.Option("--csv", metavar="FILE", help="Also write the results as CSV.")]


def space_flags(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that describe the space."""
    return {name: arguments[name] for name in ("use", "stock", "max_modules", *(rule.name for rule in fields(Rules)))}


def metrics(text: str | None) -> list[Any] | None:
    """The metrics that a flag names."""
    from modsearch.metrics.loading import named_metric

    return None if text is None else [named_metric(name) for name in text.split(",")]


def compared_arms(texts: list[str] | None, task: "Task", **of_urdf: Any) -> "tuple[Task, dict[str, Assembly]]":
    """The task with any warnings about the arms of `--compare`, and those arms by name. `of_urdf` is for each URDF."""
    arms, urdfs = {}, [text for text in texts or () if text.lower().endswith(options.URDF_SUFFIXES)]
    if not urdfs and any(of_urdf.values()):
        raise ModsearchError("--tool, --root and --srdf are for a URDF file given as --compare")
    with noted_warnings() as noted:
        for number, text in enumerate(texts or (), 1):
            try:
                arm = options.assembly_from_option(text, task, **(of_urdf if text in urdfs else {}))
            except ModsearchError as error:
                raise ModsearchError(f"--compare: {str(error).removeprefix('--assembly: ')}") from None
            arms[text if os.path.isfile(text) else f"compared {number}"] = arm
    return task.warned(noted), arms


def top_count(text: str | None) -> int | None:
    """The number that `--top` gives; None for all."""
    if text is None or text.strip().lower() == "all":
        return None
    if not text.strip().isdecimal() or len(text) > 18:
        raise ModsearchError(f"--top takes a whole number from 1 up, or 'all', not '{text}'")
    return int(text)


def stored_result(
    run: str, rank_by: str | None, pareto: str | None, top: str | None, distinct: str | None = None
) -> "SearchResult | Kit":
    """A stored run, listed as the flags ask."""
    from modsearch.runs.kit import is_kit, load_kit
    from modsearch.runs.reader import load_run

    if is_kit(run):
        if (rank_by, pareto, top, distinct) != (None,) * 4:
            raise ModsearchError(f"{run}: this is the run of a kit, which has no ranking to change")
        return load_kit(run)
    count: dict[str, Any] = {} if top is None else {"top": top_count(top)}
    return load_run(run, rank_by=rank_by, pareto=pareto, distinct=distinct, **count)


def check_outputs(csv: str | None, report: str | None = None) -> None:
    """A slip in a file's name should not come out only after a long search."""
    from modsearch.files.output import check_writable

    for path, suffixes in ((csv, (".csv",)), (report, (".html", ".htm"))):
        if path:
            check_writable(path, suffixes)


def print_search(
    result: "SearchResult | Kit", as_json: bool, csv: str | None, report: str | None = None, run: str | None = None
) -> None:
    """Write the files of a search or a kit, and then print it. Each is tried whatever became of those before it."""
    from contextlib import ExitStack

    from modsearch.engine.ending import with_cautions
    from modsearch.files.output import json_text, write_file
    from modsearch.results.result import SearchResult

    result = with_cautions(result) if isinstance(result, SearchResult) else result
    with ExitStack() as last_first:
        last_first.callback(lambda: print(json_text(result.to_dict()) if as_json else result, flush=True))
        if report:
            from modsearch.report.page import write_report

            last_first.callback(write_report, result, report, run=run)
        if csv:
            write_file(csv, "\ufeff" + result.to_csv())
