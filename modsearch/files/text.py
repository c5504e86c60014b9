"""Files as people save them: any usual encoding, line ending and path separator."""

import codecs
import os
import stat
import unicodedata
from pathlib import Path

from modsearch.errors import ModsearchError

MAX_TEXT_BYTES = 16_000_000

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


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
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "")
    if not encoding and len(data) > 1 and data[:2].count(0) == 1:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    for attempt in [encoding] if encoding else ["utf-8", "cp1252"]:
        try:
            text = data.decode(attempt)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    raise ModsearchError(f"{path}: is not a text file; save it as UTF-8")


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
