"""Where compiled code and other things that can be made again are kept."""

import os
import tempfile
from functools import cache
from pathlib import Path


@cache
def cache_folder() -> Path:
    """A writable folder: `$MODSEARCH_CACHE`, else the user's cache, else a private temporary one."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    private = Path(tempfile.gettempdir()) / f"modsearch-{os.getuid()}"
    for folder in (Path(os.environ.get("MODSEARCH_CACHE") or Path(home) / "modsearch"), private):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        # Compiled code is run from here, so a folder that someone else planted in /tmp will not do.
        if folder != private or folder.lstat().st_uid == os.getuid():
            return folder
    return Path(tempfile.mkdtemp(prefix="modsearch-"))
