"""Where compiled code and other things that can be made again are kept."""

import atexit
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from modsearch.files.output import tell

_NOTICE = "Compiling for this processor; this happens once for each kind of task, and takes about a minute."
_announced = False
_shared_mark: Path | None = None


@cache
def cache_folder() -> Path:
    """A writable folder: `$MODSEARCH_CACHE`, else the user's cache, else a private temporary one. May raise OSError."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if _is_writable(usual := Path(os.environ.get("MODSEARCH_CACHE") or Path(home) / "modsearch")):
        return usual
    private = Path(tempfile.gettempdir()) / f"modsearch-{os.getuid()}"
    # Compiled code is run from here, so a folder that someone else planted in /tmp will not do.
    if _is_writable(private) and private.lstat().st_uid == os.getuid():
        return private
    return Path(tempfile.mkdtemp(prefix="modsearch-"))


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def announce_compiling() -> None:
    """Say that code is being compiled, unless this process, or one that shares its notice, has said so."""
    global _announced
    first, _announced = not _announced, True
    if first and _claim():
        tell(_NOTICE)


def share_notice(mark: Path | None = None) -> Path | None:
    """The file by which a process and its workers agree who gives the notice. Workers pass in their parent's."""
    global _shared_mark
    if mark is not None:
        _shared_mark = mark
    elif _shared_mark is None:
        with suppress(OSError):
            _shared_mark = cache_folder() / f"notice-{os.urandom(8).hex()}"
            atexit.register(_remove, _shared_mark)
            if _announced:
                _claim()
    return _shared_mark


def _claim() -> bool:
    try:
        if _shared_mark is not None:
            _shared_mark.touch(exist_ok=False)
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True


def _remove(mark: Path) -> None:
    with suppress(OSError):
        mark.unlink()
