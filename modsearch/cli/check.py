"""`modsearch check`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    db: Annotated[str, typer.Argument(metavar="DB", help="A built-in name, a native file or a CoBRA module set.")],
    graph: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw which modules mate, as .png, .svg, .pdf or .jpg.")
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw each module with its connector frames.")
    ] = None,
    only: Annotated[str | None, typer.Option(metavar="IDS", help="Draw only these ids, joined by commas.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say what is wrong or suspicious in a module database."""
    from collections import Counter

    from modsearch.checking.database import check_db
    from modsearch.errors import ModsearchError
    from modsearch.files.output import json_text, table_text

    if only is not None and not (graph or draw):
        raise ModsearchError("--only chooses what is drawn, so it needs --draw or --graph")
    checked = check_db(db)
    database, findings = checked.database, checked.findings
    if graph or draw:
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
        print(table_text(("level", "module", "finding"), rows, "<<<"), end="\n\n")

    def counted(counts: Counter[str]) -> str:
        return ", ".join(f"{n} {name.replace('_', ' ')}{'s' * (n > 1)}" for name, n in counts.items())

    modules = counted(Counter(module.kind for module in database)) or "no modules"
    print(f"{database.name} ({modules}): {counted(Counter(f.level for f in findings)) or 'nothing found'}")
