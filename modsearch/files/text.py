"""Files as people save them: any usual encoding, line ending and path separator."""

import json
import os
import stat
import unicodedata
from pathlib import Path

from modsearch.errors import ModsearchError

MAX_TEXT_BYTES = 16_000_000


def read_bytes(path: str | Path, *, limit: int = MAX_TEXT_BYTES) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            raise ModsearchError(f"{path}: is a folder, not a file")
        if status.st_size <= limit:
            with open(path, "rb") as file:
                data = file.read(status.st_size + 1 if status.st_size else limit + 1)  # a pipe has no size
            if len(data) <= limit:
                return data
    except FileNotFoundError:
        raise ModsearchError(f"{path}: no such file") from None
    except (OSError, ValueError) as error:
        raise ModsearchError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    raise ModsearchError(f"{path}: is larger than the limit of {limit / 1e6:g} MB")


def read_text(path: str | Path, *, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with `\\n` ending its lines."""
    return decode(read_bytes(path, limit=limit), path)


def decode(data: bytes, path: str | Path) -> str:
    """The text of `data`, which was read from `path`."""
    from charset_normalizer import from_bytes

    # Unicode if the bytes are valid as such, else Windows-1252. No sample is scored (`chunk_size=0`):
    # letter statistics misread short files of figures and symbols.
    encodings = [json.detect_encoding(data).removesuffix("-sig"), "cp1252"]
    match = from_bytes(data, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False).best()
    # The second is UTF-8's byte-order mark, as it reads when the rest of the file is not UTF-8.
    if match is None or "\0" in (text := str(match)) or text.startswith("ï»¿"):
        raise ModsearchError(f"{path}: is not a text file; save it as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def resolve_path(folder: str | Path, text: str) -> Path:
    """The path that a file in `folder` means by `text`. It need not exist.

    A file that was written on Windows or macOS may use `\\`, another letter case or decomposed accents.
    """
    path = Path(folder, os.path.expanduser(text.replace("\\", "/").replace("\0", "\ufffd")))
    if os.path.exists(path):
        return path
    found = Path(path.anchor)
    for part in path.parts[bool(path.anchor) :]:
        if not os.path.exists(found / part):
            try:
                (part,) = (name for name in os.listdir(found) if _folded(name) == _folded(part))
            except (OSError, ValueError):
                return path
        found /= part
    return found


def builtin_folder() -> Path:
    """The folder of the built-in databases: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "module_dbs"
    return inside if inside.is_dir() else package.parent / "module_dbs"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
