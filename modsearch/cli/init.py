"""`modsearch init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where to write; made if need be.")] = Path(),
) -> None:
    """Write a commented task and database to start from."""
    from modsearch.formats.native.starter import write_starter

    paths = write_starter(folder)
    for path in paths:
        print(f"wrote {path}")
    print(f"next: modsearch search {shlex.quote(str(paths[0]))}")
