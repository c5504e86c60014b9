"""The files that `modsearch init` writes."""

import os
from pathlib import Path

from modsearch.errors import ModsearchError
from modsearch.files.output import write_file
from modsearch.formats.native.schemas import schema_text

_TEMPLATES = Path(__file__).with_name("templates")


def write_starter(folder: Path) -> list[Path]:
    """Write a task and a database with their schemas; if that would change a file, write nothing."""
    contents = {folder / name: (_TEMPLATES / name).read_bytes() for name in ("task.yaml", "modules.yaml")}
    contents[folder / "task.schema.json"] = schema_text("task").encode()
    contents[folder / "modules.schema.json"] = schema_text("database").encode()
    for path, content in contents.items():
        if os.path.lexists(path) and not (path.suffix == ".json" and _holds(path, content)):
            raise ModsearchError(f"{path}: exists already, so nothing was written; name another folder")
    for path, content in contents.items():
        write_file(path, content)
    return list(contents)


def _holds(path: Path, content: bytes) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK) and path.read_bytes() == content
