"""Writing results: strict JSON, aligned tables, CSV, and files that are replaced whole or not at all."""

import csv
import io
import json
import math
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from modsearch.errors import ModsearchError


def jsonable(value: Any) -> Any:
    """`value` as lists, dicts and numbers, with None for what is unknown or unlimited."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return value


def json_text(value: Any) -> str:
    """Strict JSON."""
    return json.dumps(jsonable(value), allow_nan=False)


def table_text(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "", *, compact: bool = False) -> str:
    """Columns of text. `align` has `<` or `>` for each column; those that it leaves out go right.

    A `compact` table lacks the columns that are empty, and has each row on one line.
    """
    lines, sides = [header, *rows], align.ljust(len(header), ">")
    if compact:
        used = [k for k in range(len(header)) if any(row[k] for row in lines[1:])]
        lines, sides = [[" ".join(line[k].split()) for k in used] for line in lines], "".join(sides[k] for k in used)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)).rstrip()
        for line in lines
    )


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which no text can be taken for a formula by a spreadsheet."""

    def cell(value: Any) -> Any:
        risky = isinstance(value, str) and (value[:1] in "\t\r" or value.lstrip()[:1] in "=+-@")
        return f"'{value}" if risky and value.strip() else jsonable(value)

    text = io.StringIO()
    csv.writer(text).writerows([cell(value) for value in row] for row in (header, *rows))
    return text.getvalue()


def tell(line: str) -> None:
    """Print a line on standard error, clear of any progress bar."""
    if (bars := sys.modules.get("tqdm")) is not None and getattr(bars.tqdm, "_instances", None):
        bars.tqdm.write(line if sys.stderr.isatty() else f"\n{line}", file=sys.stderr)
    else:
        print(line, file=sys.stderr, flush=True)


def check_overwrite(path: str | Path, suffixes: tuple[str, ...]) -> None:
    """Refuse to replace a file of another kind, such as the task itself."""
    if Path(path).suffix.lower() not in suffixes and os.path.isfile(path) and os.path.getsize(path):
        raise ModsearchError(f"{path}: exists and is not named {suffixes[0]}; write to another file")


def check_writable(path: str | Path, suffixes: tuple[str, ...]) -> None:
    """Refuse now what `check_overwrite` or `write_file` would refuse later, as far as that can be told."""
    check_overwrite(path, suffixes)
    if os.path.isdir(path):
        raise ModsearchError(f"{path}: cannot be written: it is a folder")
    if os.path.isfile(path) or not os.path.exists(path):  # a pipe or device is written where it is
        check_folder(os.path.dirname(os.path.realpath(path)), path)


def check_folder(folder: str | Path, label: str | Path) -> None:
    """Refuse a folder in which no file can be made, even after making it. `label` is what the user called it."""
    try:
        nearest = next(path for path in (Path(folder), *Path(folder).absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except (OSError, ValueError) as error:
        raise ModsearchError(f"{label}: cannot be written: {getattr(error, 'strerror', error)}") from None


def write_file(path: str | Path, content: str | bytes) -> None:
    """Write `content` (text as UTF-8), making folders as needed. A failure leaves an older file as it was."""
    path = Path(path)
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or device must not be replaced
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}.part")
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ModsearchError(f"{path}: cannot be written: {error.strerror}") from None
