"""`modsearch check`."""

from pathlib import Path
from typing import Annotated

import typer

from modsearch.cli import options


def command(
    source: options.SourceArgument,
    db: options.DbOption = None,
    base_region: options.BaseRegionOption = False,
    graph: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw which modules mate, as .png, .svg, .pdf or .jpg.")
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw each module with its connector frames.")
    ] = None,
    only: Annotated[str | None, typer.Option(metavar="IDS", help="Draw only these ids, joined by commas.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say what is wrong or suspicious in a module database, or in a task and its database."""
    from collections import Counter

    from modsearch.checking.database import Checked, check_db
    from modsearch.checking.task import CheckedTask, check_task_file
    from modsearch.errors import ModsearchError
    from modsearch.files.output import json_text, table_text
    from modsearch.robot.stand_in import members_of

    if only is not None and not (graph or draw):
        raise ModsearchError("--only chooses what is drawn, so it needs --draw or --graph")
    checked: Checked | CheckedTask
    if (document := options.task_document(source)) is not None:
        checked = check_task_file(document, db, base_region=base_region)
        task, database = checked.task, checked.task.database
    elif db is not None:
        raise ModsearchError(f"--db replaces a task's database, and '{source}' is a database itself")
    elif base_region:
        raise ModsearchError(f"--base-region is for a CoBRA task, and '{source}' is a database")
    else:
        checked = check_db(source)
        task, database = None, checked.database
    findings = checked.findings
    if graph or draw:
        if database is None:
            raise ModsearchError(f"{source} names no modules to draw; give a database with --db")
        from modsearch.checking.drawings import draw_graph, draw_modules

        drawn = database if only is None else database.subset(id_.strip() for id_ in only.split(","))
        for path, drawing in ((graph, draw_graph), (draw, draw_modules)):
            if path:
                drawing(drawn, path)
                typer.echo(f"wrote {path}", err=True)
    if as_json:
        print(json_text(checked.to_dict()))
        return
    if findings:
        rows = [(finding.level, finding.module or "-", finding.message) for finding in findings]
        print(table_text(("level", "module" if task is None else "about", "finding"), rows, "<<<"), end="\n\n")

    def counted(counts: Counter[str]) -> str:
        return ", ".join(f"{n:,} {name.replace('_', ' ')}{'s' * (n > 1)}" for name, n in counts.items())

    titles = []
    if task is not None:
        titles.append(f"{task.name} ({counted(Counter('goal' for _ in task.goals)) or 'no goals'})")
    if database is not None:
        kinds: Counter[str] = Counter()
        for module in database.modules:
            kinds[module.kind] += members_of(module)
        titles.append(f"{database.name} ({counted(kinds) or 'no modules'})")
    print(f"{' with '.join(titles)}: {counted(Counter(f.level for f in findings)) or 'nothing found'}")
