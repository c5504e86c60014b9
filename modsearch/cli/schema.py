"""`modsearch schema`."""

from enum import StrEnum
from typing import Annotated

import typer


class Kind(StrEnum):
    """The files that have a schema."""

    TASK = "task"
    DATABASE = "database"


def command(
    kind: Annotated[Kind, typer.Argument(metavar="task|database", case_sensitive=False, help="Which file.")],
) -> None:
    """Print the JSON Schema of task or database files, for an editor."""
    from modsearch.formats.native.schemas import schema_text

    print(schema_text(kind.value), end="")
